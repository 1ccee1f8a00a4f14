"""Says which units of an open repeat have each edge, where one unit's cards stand for them all.

With no label, an edge into a sequence is for its first unit, and one out of it is from its last.
Any other edge, and any edge of units that stand side by side, is there for each unit.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from ..graph.model import Vertex
from ..wording import some
from .ranges import number_ranges

#: An edge's source card, target card and kind.
EdgeKey = tuple[int, int, str]
#: How an edge lies: into the repeat, out of it, within one unit, or from one unit to the next.
_Way = Literal["to", "from", "in", "next"]
#: A label lists this many pairs of units. More would make the picture too wide.
_MOST_PAIRS = 6


class OpenRepeat:
    """Collects the edges of each unit, and then adds words to the labels in ``edges``."""

    def __init__(self, units: Sequence[Sequence[Vertex]], is_parallel: bool) -> None:
        self.unit_of = {vertex: number for number, unit in enumerate(units) for vertex in unit}
        self._times, self._is_parallel = len(units), is_parallel
        self._units_having: dict[tuple[EdgeKey, _Way], set[int]] = defaultdict(set)
        #: For each edge out of the repeat, the units that it leaves and the vertices that it meets.
        self._leaving: dict[EdgeKey, list[tuple[int, Vertex]]] = defaultdict(list)

    def is_loop(self, source: Vertex, user: Vertex) -> bool:
        """Whether the two vertices are in different units of this repeat."""
        ours, theirs = self.unit_of.get(source), self.unit_of.get(user)
        return ours is not None and theirs is not None and ours != theirs

    def note(self, edge: EdgeKey, source: Vertex, user: Vertex | None) -> None:
        """Record one edge of the graph that ``edge`` stands for. A port is a ``user`` of None."""
        start, end = self.unit_of.get(source), self.unit_of.get(user) if user else None
        if end is not None:
            way: _Way = "to" if start is None else "in" if start == end else "next"
            self._units_having[edge, way].add(end)
        elif start is not None:
            self._units_having[edge, "from"].add(start)
            self._leaving[edge] += [(start, user)] if user else []

    def label_edges_to(self, other: OpenRepeat, edges: dict[EdgeKey, str]) -> None:
        """Say which units an edge to another repeat joins, unless each of them meets each."""
        for edge, ends in self._leaving.items():
            pairs = {(start, other.unit_of[user]) for start, user in ends if user in other.unit_of}
            if len(pairs) == len({a for a, _ in pairs}) * len({b for _, b in pairs}):
                continue
            if edge[2] == "removed" or other._units_having.pop((edge, "to"), None) is None:
                continue
            self._units_having.pop((edge, "from"), None)
            listed = some([f"{a + 1} to {b + 1}" for a, b in sorted(pairs)], _MOST_PAIRS)
            is_matched = pairs == {(unit, unit) for unit in range(max(self._times, other._times))}
            _add_words(edges, edge, "unit by unit" if is_matched else f"units {listed}")

    def label_edges(self, edges: dict[EdgeKey, str], last_card: int) -> set[EdgeKey]:
        """Say which units have each edge. Returns the loops that go without saying."""
        every = set(range(self._times))
        usual = {"in": every, "next": every - {0}, "to": {0}, "from": {self._times - 1}}
        if self._is_parallel:
            usual |= {"to": every, "from": every}
        plain: dict[_Way, list[EdgeKey]] = defaultdict(list)
        for (edge, way), units in self._units_having.items():
            if edge[2] == "removed":
                continue
            if units == usual[way]:
                plain[way].append(edge)
            else:
                which = "each" if units == every else _numbered(units)
                _add_words(edges, edge, f"{'to' if way == 'next' else way} {which}")
        # The next unit takes the last card's result wherever the first takes what comes in.
        implied = {(last_card, target, "loop") for _, target, _ in plain["to"]}
        loops = {edge for edge, way in self._units_having if way == "next" and edge[2] == "loop"}
        if not loops == implied == set(plain["next"]):
            return set()
        # The first unit's label, such as "1st", would be read as that of the others too.
        labels = ((edges[edge], edges[last_card, edge[1], "loop"]) for edge in plain["to"])
        return loops if all(_place(first) == _place(later) for first, later in labels) else set()


def _place(label: str) -> str:
    """The part of an edge's label that says which operand it is, without any tuple's member."""
    place = label.rpartition(" → ")[2]
    return "" if place.startswith((".", "member")) else place


def _add_words(edges: dict[EdgeKey, str], edge: EdgeKey, words: str) -> None:
    edges[edge] = f"{edges[edge]}, {words}" if edges[edge] else words


def _numbered(units: set[int]) -> str:
    """Words such as ``units 1–3, 5`` for these units, which count from 0."""
    numbers = number_ranges([unit + 1 for unit in sorted(units)])
    return f"units {numbers}" if len(units) > 1 else f"unit {numbers}"
