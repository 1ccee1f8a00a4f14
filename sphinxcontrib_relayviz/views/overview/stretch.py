"""A stretch of a function's line of items, and the measures by which it is cut into blocks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from ...graph import Type
from ..families import family_of
from ..graph.model import Vertex
from .bodies import MOST_SHARED, WIDELY_SHARED, Block, Bodies, Item, vertices_of


class Part(NamedTuple):
    """The items from ``start`` to ``stop``. A repeat has ``units``."""

    start: int
    stop: int
    units: tuple[Part, ...] = ()


class Stretch:
    def __init__(self, items: Sequence[Item], bodies: Bodies) -> None:
        self.items, self._bodies = items, bodies
        self.vertices = [vertex for item in items for vertex in vertices_of(item)]
        self._offsets = [0, *accumulate(len(vertices_of(item)) for item in items)]
        self._symbols = [_symbol(vertex) for vertex in self.vertices]
        self._place = {vertex: i for i, item in enumerate(items) for vertex in vertices_of(item)}
        #: For each value, the other items that use it.
        self._uses: dict[Vertex, list[int]] = defaultdict(list)
        for vertex, index in self._place.items():
            for source in bodies.sources[vertex]:
                if self._place.get(source) != index:
                    self._uses[source].append(index)
        self.crossings = self.count_crossings(from_outside=True)

    def count_crossings(self, from_outside: bool) -> list[int]:
        """For the gap before each item, how many values pass over the item before that gap."""
        local: list[tuple[int, int]] = []
        shared: list[tuple[int, int]] = []
        for source, uses in self._uses.items():
            start = self._place.get(source, uses[0] - 1 if from_outside else uses[-1])
            if uses[-1] > start + 1:
                wide = len(uses) >= WIDELY_SHARED and uses[-1] - start > len(self.items) / 2
                (shared if wide else local).append((start, uses[-1]))
        changes = [0] * (len(self.items) + 1)
        for start, end in local if len(shared) <= MOST_SHARED else local + shared:
            changes[start + 2] += 1
            changes[end + 1] -= 1
        return list(accumulate(changes))

    def segments(self, crossings: Sequence[int]) -> list[Part]:
        """Cut wherever nothing passes over: each part has one way in and one way out."""
        cuts = [index for index, count in enumerate(crossings) if not count]
        return [Part(start, stop) for start, stop in pairwise(cuts)]

    def vertices_in(self, part: Part) -> list[Vertex]:
        return self.vertices[self._offsets[part.start] : self._offsets[part.stop]]

    def size(self, part: Part) -> int:
        return self._offsets[part.stop] - self._offsets[part.start]

    def symbols(self, part: Part) -> tuple[Hashable, ...]:
        """What the part does, whatever its shapes."""
        return tuple(self._symbols[self._offsets[part.start] : self._offsets[part.stop]])

    def result(self, part: Part) -> Type | None:
        return self.vertices[self._offsets[part.stop] - 1].type

    def families(self, part: Part) -> set[str]:
        return {family_of(vertex.node) for vertex in self.vertices_in(part)}

    def forks(self, part: Part) -> bool:
        """Whether two of its items use the same value."""
        if part.stop - part.start < 2:
            return False
        user: dict[Vertex, int] = {}
        return any(
            user.setdefault(source, self._place[vertex]) != self._place[vertex]
            for vertex in self.vertices_in(part)
            for source in self._bodies.sources[vertex]
            if self._place.get(source) != self._place[vertex]
        )

    def item(self, part: Part, as_block: bool = False) -> Item:
        if part.units:
            units = [self.item(unit, as_block=True) for unit in part.units]
            return Block("repeat", units, self.vertices_in(part))
        items = self.items[part.start : part.stop]
        if len(items) == 1 and (isinstance(items[0], Block) or not as_block):
            return items[0]
        return Block("branches" if self.forks(part) else "run", items, self.vertices_in(part))


def _symbol(vertex: Vertex) -> Hashable:
    node = vertex.node
    name = f"{node.op or node.kind} {node.label.rstrip('0123456789_')}"
    return name, node.attrs.get("kernel_size"), node.attrs.get("groups", 1) != 1
