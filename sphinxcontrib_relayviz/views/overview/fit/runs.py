"""Joins neighbours that have no structure in common, where there is no room for them all."""

import heapq
from collections.abc import Sequence
from itertools import groupby

from ..blocks import Block
from ..role import Role

#: The size to aim for, in parts, when a great many are cut up.
_RUN = 24
_TOO_MANY_TO_WEIGH, _MOST_IN_A_TANGLE = 200, 12


def join_runs(parts: Sequence[Block], most: int) -> list[Block]:
    """The same vertices, in order, as about ``most`` blocks. Inputs and outputs stay apart."""
    inner = [index for index, part in enumerate(parts) if not part.is_end]
    room = max(most - min(len(parts) - len(inner), most // 3), 2)
    if len(inner) <= room:
        return list(parts)
    if len(inner) > _TOO_MANY_TO_WEIGH:
        return _even_runs(parts, min(room, _MOST_IN_A_TANGLE))
    if len(inner) > 2 * room:
        room = min(room, max(-(-len(inner) // _RUN), min(room, 4)))
    starts = _starts(parts, len(inner) - room)
    return [
        parts[start] if stop - start == 1 else Block.of("run", parts[start:stop])
        for start, stop in zip(starts, [*starts[1:], len(parts)], strict=True)
    ]


def _even_runs(parts: Sequence[Block], room: int) -> list[Block]:
    """Among so many, no one part is worth a card."""
    runs: list[Block] = []
    step = _RUN * -(-len(parts) // (room * _RUN))
    for is_end, each in groupby(parts, lambda part: part.is_end):
        same = list(each)
        pieces = (same[at : at + step] for at in range(0, len(same), step))
        runs += same if is_end else (Block.of("run", p) if len(p) > 1 else p[0] for p in pieces)
    return runs


def _starts(parts: Sequence[Block], joins: int) -> list[int]:
    """Join, so many times, the neighbours whose union hides least."""
    place = {part: index for index, part in enumerate(parts)}
    readers = [0] * len(parts)
    for part in parts:
        for source in part.reads:
            if source in place:
                readers[place[source]] += 1
    stop = list(range(1, len(parts) + 1))
    before = list(range(-1, len(parts) - 1))
    # A repeat or an idiom says more than its size in loose operators does.
    worth = [
        (1 + 3 * part.heavy + len(part.operations) * (part.role is Role.MAIN))
        * (1 if part.is_atom or part.kind in ("bundle", "layer", "formula", "side") else 3)
        for part in parts
    ]

    def entry(left: int) -> tuple[int, int, int, int]:
        right = stop[left]
        follows = parts[right - 1] in parts[right].reads
        # The end of a skip, or of one branch among several, is worth seeing.
        penalty = 1 if follows and readers[right - 1] == 1 else 2 if follows else 8
        return (worth[left] + worth[right]) * penalty, left, right, stop[right]

    def can_join(left: int) -> bool:
        return (
            left >= 0
            and stop[left] < len(parts)
            and not (parts[left].is_end or parts[stop[left]].is_end)
        )

    queue = [entry(left) for left in range(len(parts)) if can_join(left)]
    heapq.heapify(queue)
    while joins > 0 and queue:
        _, left, right, end = heapq.heappop(queue)
        if stop[left] != right or stop[right] != end:
            continue
        stop[left], stop[right] = end, 0
        worth[left] += worth[right]
        if end < len(parts):
            before[end] = left
        joins -= 1
        for each in (before[left], left):
            if can_join(each):
                heapq.heappush(queue, entry(each))
    return [index for index, end in enumerate(stop) if end]
