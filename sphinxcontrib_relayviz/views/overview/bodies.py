"""Puts each function's vertices in one line, in which every block will be an unbroken stretch."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ..graph.model import SINKS, SOURCES, Region, Vertex, ViewGraph
from ..ordering import depths, post_order

#: A value with this many users is wiring that all blocks share, such as a mask.
WIDELY_SHARED = 5
#: More such values than this are the architecture itself, as in a densely connected net.
MOST_SHARED = 4


@dataclass(eq=False, slots=True)
class Block:
    #: ``function``; ``branches``: it forks and joins; ``run``: it does not; ``repeat``.
    kind: str
    #: Vertices and function bodies. For a repeat, its units, which are blocks.
    items: Sequence[Item]
    vertices: list[Vertex]
    region: Region | None = None

    @classmethod
    def of(cls, kind: str, items: Sequence[Item], region: Region | None = None) -> Block:
        return cls(kind, items, [vertex for item in items for vertex in vertices_of(item)], region)


Item: TypeAlias = Vertex | Block


def vertices_of(item: Item) -> Sequence[Vertex]:
    return item.vertices if isinstance(item, Block) else (item,)


@dataclass
class Body:
    """A function that stands apart."""

    inputs: list[Vertex]
    block: Block
    outputs: list[Vertex]

    @property
    def vertices(self) -> list[Vertex]:
        return [*self.inputs, *self.block.vertices, *self.outputs]


class Bodies:
    def __init__(self, view_graph: ViewGraph) -> None:
        self._members: dict[Region, list[Vertex | Region]] = defaultdict(list)
        for vertex in view_graph.vertices:
            member: Vertex | Region = vertex
            for region in vertex.region.lineage():
                known = region in self._members
                self._members[region].append(member)
                if known:
                    break
                member = region
        apart = [region for region in self._members if region.parent is None]
        #: What each vertex needs: its operands, and what the function that it calls captures.
        self.sources = {vertex: vertex.sources() for vertex in view_graph.vertices}
        self._add_captured_values(view_graph, apart)
        self.users: dict[Vertex, list[Vertex]] = {vertex: [] for vertex in view_graph.vertices}
        for vertex, sources in self.sources.items():
            for source in sources:
                self.users[source].append(vertex)
        self._keep_order = view_graph.form != "dataflow"
        self.of = {region: self._body(region) for region in apart}

    def called_by(self, vertex: Vertex) -> Body | None:
        return self.of.get(vertex.opens) if vertex.opens else None

    def _add_captured_values(self, view_graph: ViewGraph, apart: list[Region]) -> None:
        if len(apart) == 1:
            return
        own: dict[Region, list[Vertex]] = {region: [] for region in apart}
        for vertex in view_graph.vertices:
            own[vertex.region.outermost].append(vertex)
        callees = {r: [c.opens for c in vertices if c.opens in own] for r, vertices in own.items()}
        captured: dict[Region | None, list[Vertex]] = {}
        for region in post_order(apart, callees):
            for vertex in own[region]:
                self.sources[vertex] += [
                    c for c in captured.get(vertex.opens, ()) if c is not vertex
                ]
            needed = dict.fromkeys(
                source for vertex in own[region] for source in self.sources[vertex]
            )
            captured[region] = [
                vertex for vertex in needed if vertex.region.outermost is not region
            ]

    def _body(self, region: Region) -> Body:
        members = self._members[region]
        if self._keep_order:
            return Body([], Block.of("function", self._items(members), region), [])
        vertices = [member for member in members if isinstance(member, Vertex)]
        inputs = [vertex for vertex in vertices if vertex.node.kind in SOURCES]
        outputs = [vertex for vertex in vertices if vertex.node.kind in SINKS]
        ends = {*inputs, *outputs}
        block = self._block(region, [member for member in members if member not in ends])
        place = {vertex: index for index, vertex in enumerate(block.vertices)}
        inputs.sort(
            key=lambda vertex: min((place.get(u, -1) for u in self.users[vertex]), default=-1)
        )
        return Body(inputs, block, outputs)

    def _items(self, members: Iterable[Vertex | Region]) -> list[Item]:
        return [m if isinstance(m, Vertex) else self._block(m, self._members[m]) for m in members]

    def _block(self, region: Region, members: Sequence[Vertex | Region]) -> Block:
        items = self._items(members)
        holder = {vertex: item for item in items for vertex in vertices_of(item)}
        sources: dict[Item, list[Item]] = {}
        results, unfed = [], []
        for item in items:
            vertices = vertices_of(item)
            needed = [source for vertex in vertices for source in self.sources[vertex]]
            held = dict.fromkeys(holder[source] for source in needed if source in holder)
            sources[item] = [source for source in held if source is not item]
            if any(user not in holder for vertex in vertices for user in self.users[vertex]):
                results.append(item)
            if not needed and not any(vertex.operands for vertex in vertices):
                unfed.append(item)
        return Block.of("function", _line_up(sources, results, unfed), region)


def _line_up(
    sources: Mapping[Item, list[Item]], results: list[Item], unfed: list[Item]
) -> list[Item]:
    """Depth first and longest path first, so that each branch ends just before its join."""
    depth = depths(sources)
    for each in sources.values():
        if len(each) > 1:
            each.sort(key=lambda source: -depth[source])
    uses = Counter(source for each in sources.values() for source in each)
    shared = [item for item, count in uses.items() if count >= WIDELY_SHARED and depth[item] < 8]
    # Otherwise the first unit of a repeat would hold these, and be unlike the others.
    hoisted = [item for few in (unfed, shared) if len(few) <= MOST_SHARED for item in few]
    ends = results or [item for item in sources if not uses[item]]
    place = {item: index for index, item in enumerate(post_order(hoisted + ends, sources))}
    # What leads to no result stands right after what it needs.
    for item in post_order(sources, sources):
        if item not in place:
            place[item] = max((place.get(source, -1) for source in sources[item]), default=-1)
    return sorted(place, key=place.__getitem__)
