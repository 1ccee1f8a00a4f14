"""Which units of an open repeat have each edge of its picture."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import groupby

from ..graph.model import Vertex
from ..wording import some

#: An edge's source, target and kind.
EdgeKey = tuple[int, int, str]
_MOST_RANGES = 6


class Turns:
    """The edges of a repeat that stands open, where one unit's cards stand for all of them.

    With no label, an edge into a series is for its first unit, and one out of it is from its last.
    Any other edge, and any edge of units that stand side by side, is there for each unit.
    """

    def __init__(self, units: Sequence[Sequence[Vertex]], parallel: bool) -> None:
        self.unit_of = {vertex: turn for turn, unit in enumerate(units) for vertex in unit}
        self._times, self._parallel = len(units), parallel
        #: For each edge and way ("to", "from", "in" or "on"), the units that have it.
        self._having: dict[tuple[EdgeKey, str], set[int]] = defaultdict(set)
        #: For each edge out of the repeat, the units that it leaves and the vertices that it meets.
        self._leaving: dict[EdgeKey, list[tuple[int, Vertex]]] = defaultdict(list)

    def is_loop(self, source: Vertex, user: Vertex) -> bool:
        ours, theirs = self.unit_of.get(source), self.unit_of.get(user)
        return ours is not None and theirs is not None and ours != theirs

    def note(self, edge: EdgeKey, source: Vertex, user: Vertex | None) -> None:
        start, end = self.unit_of.get(source), self.unit_of.get(user) if user else None
        if end is not None:
            self._having[edge, "to" if start is None else "in" if start == end else "on"].add(end)
        elif start is not None:
            self._having[edge, "from"].add(start)
            self._leaving[edge] += [(start, user)] if user else []

    def pair(self, other: Turns, edges: dict[EdgeKey, str]) -> None:
        """Says which units an edge to another repeat joins, unless each of them meets each."""
        for edge, ends in self._leaving.items():
            pairs = {(start, other.unit_of[user]) for start, user in ends if user in other.unit_of}
            if len(pairs) == len({a for a, _ in pairs}) * len({b for _, b in pairs}):
                continue
            if edge[2] == "removed" or other._having.pop((edge, "to"), None) is None:
                continue
            self._having.pop((edge, "from"), None)
            listed = some([f"{a + 1} to {b + 1}" for a, b in sorted(pairs)], _MOST_RANGES)
            in_step = pairs == {(unit, unit) for unit in range(max(self._times, other._times))}
            said = "unit by unit" if in_step else f"units {listed}"
            edges[edge] = ", ".join(filter(None, (edges[edge], said)))

    def label(self, edges: dict[EdgeKey, str], cards: Collection[int]) -> set[EdgeKey]:
        """Says which units have each edge. Returns the loops that go without saying."""
        every = set(range(self._times))
        usual = {"in": every, "on": every - {0}, "to": {0}, "from": {self._times - 1}}
        if self._parallel:
            usual |= {"to": every, "from": every}
        plain: dict[str, list[EdgeKey]] = defaultdict(list)
        for (edge, way), units in self._having.items():
            if edge[2] == "removed":
                continue
            if units == usual[way]:
                plain[way].append(edge)
            else:
                which = "each" if units == every else _numbered(units)
                said = f"{'to' if way == 'on' else way} {which}"
                edges[edge] = ", ".join(filter(None, (edges[edge], said)))
        # The next unit takes the last card's result wherever the first takes what comes in.
        implied = {(max(cards), target, "loop") for _, target, _ in plain["to"]}
        loops = {edge for edge, way in self._having if way == "on" and edge[2] == "loop"}
        return loops if loops == implied == set(plain["on"]) else set()


def _numbered(units: Collection[int]) -> str:
    runs = [
        [unit + 1 for _, unit in run]
        for _, run in groupby(enumerate(sorted(units)), lambda pair: pair[1] - pair[0])
    ]
    ranges = [f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"unit{'s' * (len(units) > 1)} {some(ranges, _MOST_RANGES)}"
