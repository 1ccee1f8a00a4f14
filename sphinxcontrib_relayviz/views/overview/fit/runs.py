"""Joins neighbours that have no structure in common into runs, where they cannot all have cards."""

import heapq
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from math import ceil

from ..blocks import Block, VertexSources, reads_among
from ..role import Role

#: How many parts a run should have where a great many are cut up. A longer run would be cut up
#: again when it is opened. Shorter ones make a first picture of many cards that say nothing.
_PARTS_IN_A_RUN = 24
#: Many parts become this many runs at least, if there is room. Fewer show no shape at all.
_FEWEST_RUNS = 4
#: With more parts than this, no one of them is worth a card, and they are cut evenly. With a lower
#: limit, a long model's large blocks would hide in runs. A higher one only takes time.
_MOST_TO_WEIGH = 200
#: Even runs may each read all the others. With more of them, the edges are a thicket. With fewer,
#: a reader has more levels to open.
_MOST_EVEN_RUNS = 12
#: How much a heavy operation, and then a repeat or idiom, counts for beside a light operator.
_HEAVY_FACTOR = _STRUCTURE_FACTOR = 3
#: How much more it costs to join a part that a skip starts at, or two that have no edge.
_SKIP_FACTOR, _NO_EDGE_FACTOR = 2, 8


def join_runs(parts: Sequence[Block], most: int, sources: VertexSources) -> list[Block]:
    """The same vertices, in order, as about ``most`` blocks. Inputs and outputs stay apart."""
    inner = sum(not part.is_end for part in parts)
    # Inputs and outputs take a third of the room at most, as they share rows.
    room = max(most - min(len(parts) - inner, most // 3), 2)
    if inner <= room:
        return list(parts)
    if inner > _MOST_TO_WEIGH:
        return _even_runs(parts, min(room, _MOST_EVEN_RUNS))
    if inner > 2 * room:
        room = min(room, max(ceil(inner / _PARTS_IN_A_RUN), _FEWEST_RUNS))
    starts = _Joiner(parts, sources).starts_after(inner - room)
    stops = [*starts[1:], len(parts)]
    return [as_run(parts[start:stop]) for start, stop in zip(starts, stops, strict=True)]


def as_run(parts: Sequence[Block]) -> Block:
    """One block for these neighbours."""
    return Block.of("run", parts) if len(parts) > 1 else parts[0]


def _even_runs(parts: Sequence[Block], room: int) -> list[Block]:
    runs: list[Block] = []
    length = _PARTS_IN_A_RUN * ceil(len(parts) / (room * _PARTS_IN_A_RUN))
    for is_end, each in groupby(parts, lambda part: part.is_end):
        same = list(each)
        pieces = (same[at : at + length] for at in range(0, len(same), length))
        runs += same if is_end else map(as_run, pieces)
    return runs


class _Joiner:
    """Joins, again and again, the two neighbouring runs whose union hides least.

    A run goes by the position of its first part.
    """

    def __init__(self, parts: Sequence[Block], sources: VertexSources) -> None:
        self._parts, self._reads = parts, reads_among(parts, sources)
        self._readers = Counter(source for read in self._reads.values() for source in read)
        #: For each run: where it stops, or 0 once it is joined; the run before; and what it says.
        self._stop = list(range(1, len(parts) + 1))
        self._before = list(range(-1, len(parts) - 1))
        self._worth = list(map(_worth, parts))
        self._queue: list[tuple[int, int, int, int]] = []
        for left in range(len(parts)):
            self._offer(left)

    def starts_after(self, joins: int) -> list[int]:
        """Where the runs start after so many joins."""
        stop = self._stop
        while joins > 0 and self._queue:
            _, left, right, end = heapq.heappop(self._queue)
            if stop[left] != right or stop[right] != end:
                continue  # One of the two has been joined since.
            stop[left], stop[right] = end, 0
            self._worth[left] += self._worth[right]
            if end < len(stop):
                self._before[end] = left
            joins -= 1
            self._offer(self._before[left])
            self._offer(left)
        return [start for start, end in enumerate(stop) if end]

    def _offer(self, left: int) -> None:
        """Queue the joining of a run with the next one, unless either is an input or output."""
        parts, right = self._parts, self._stop[left]
        if left < 0 or right >= len(parts) or parts[left].is_end or parts[right].is_end:
            return
        cost, last = self._worth[left] + self._worth[right], parts[right - 1]
        if last not in self._reads[parts[right]]:
            cost *= _NO_EDGE_FACTOR
        elif self._readers[last] > 1:
            cost *= _SKIP_FACTOR
        heapq.heappush(self._queue, (cost, left, right, self._stop[right]))


def _worth(part: Block) -> int:
    """How much a part's own card tells a reader."""
    operations = len(part.operations) if part.role is Role.MAIN else 0
    is_simple = part.is_atom or part.kind in ("bundle", "layer", "formula", "side")
    return (1 + _HEAVY_FACTOR * part.heavy + operations) * (1 if is_simple else _STRUCTURE_FACTOR)
