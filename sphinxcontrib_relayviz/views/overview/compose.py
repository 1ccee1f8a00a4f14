"""Composes the first picture, and one more for each distinct block that can be opened."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TypeVar

from ...graph import Node
from ..graph.model import Region, Vertex, ViewGraph
from ..ordering import post_order
from ..scene.builder import SceneBuilder
from ..scene.cards import region_title, vertex_card
from ..scene.model import Card, Extent, Frame, Scene, SceneSet
from .blocks import DOMINANT, split
from .bodies import Block, Bodies, Body, Item, vertices_of
from .naming import Names
from .summary import block_card, ends_card, likeness, states_within

#: A block of at most this many vertices opens straight into its operators.
_FLAT = 28
_BLOCK_BUDGET = 16
#: So few closed cards say too little for a first picture.
_TOO_FEW = 3
_MOST_LOOSE_INPUTS = 3

Style = Callable[[Node], tuple[tuple[str, str], ...]]
_Part = TypeVar("_Part", Card, Frame)


def compose(
    view_graph: ViewGraph, attrs: str, budget: int | None, style: Style | None = None
) -> SceneSet:
    """``budget`` is about how many cards an overview may have. None opens everything."""
    return _Composer(view_graph, attrs, budget, style).scene_set()


class _Composer:
    def __init__(
        self, view_graph: ViewGraph, attrs: str, budget: int | None, style: Style | None
    ) -> None:
        self.view_graph, self.attrs, self.budget, self.style = view_graph, attrs, budget, style
        self.bodies, self.names = Bodies(view_graph), Names(view_graph.vertices)
        self.vertices = [vertex for body in self.bodies.of.values() for vertex in body.vertices]
        self.place = {vertex: index for index, vertex in enumerate(self.vertices)}
        self.scenes: dict[int, Scene] = {}
        self.titles: list[str] = [""]
        self.numbers: dict[Scene | Region, int] = {}
        self.waiting: list[Region] = []
        self.unit_names: dict[tuple[int, int], str] = {}
        self.runs: dict[Block, list[Block]] = {}

    def scene_set(self) -> SceneSet:
        shown = self._shown_first()
        self._note_hidden_states(shown)
        builder = self._builder()
        called = {vertex.opens for vertex in self.vertices}
        for region in shown:
            framed = len(shown) > 1 or region in called or region.function.backend
            group = builder.frame(self._group(region, None), region) if framed else None
            self._add_body(builder, self.bodies.of[region], group, self.budget, 0)
        self.scenes[0] = builder.scene()
        for region in self.waiting:
            body, builder = self.bodies.of[region], self._builder()
            small = self.budget is None or len(body.block.vertices) <= _FLAT
            base = self.place[body.vertices[0]]
            self._add_body(builder, body, None, None if small else _BLOCK_BUDGET, base)
            self.scenes[self.numbers[region]] = builder.scene()
        return self._in_reading_order()

    def _builder(self) -> SceneBuilder:
        return SceneBuilder(self.bodies.sources, self.bodies.users, self.view_graph.form)

    def _shown_first(self) -> list[Region]:
        """The functions of the first picture: the roots, and whatever no card would open."""
        bodies = self.bodies.of
        self.callees = {
            region: [vertex.opens for vertex in body.vertices if vertex.opens in bodies]
            for region, body in bodies.items()
        }
        roots = [region for region in bodies if region.root]
        reached = set(post_order(roots, self.callees))
        return [
            region
            for region in bodies
            if region.root
            or region not in reached
            or (self.budget is None and region.function.kind != "tir")
        ]

    def _note_hidden_states(self, shown: list[Region]) -> None:
        within: dict[Region | None, tuple[str, ...]] = {}
        for region in post_order(self.callees, self.callees):
            vertices = self.bodies.of[region].vertices
            for vertex in vertices:
                vertex.holds = within.get(vertex.opens, ())
            if region not in shown:
                within[region] = states_within(vertices)
        self.shown = set(shown)

    def _add_body(
        self, builder: SceneBuilder, body: Body, group: int | None, budget: int | None, base: int
    ) -> None:
        items = self._parts(body.block, budget)
        holder = {vertex: item for item in items for vertex in vertices_of(item)} if budget else {}
        users = self.bodies.users
        for _, run in groupby(body.inputs, lambda c: holder.get(next(iter(users[c]), c))):
            vertices = list(run)
            if budget and len(vertices) > _MOST_LOOSE_INPUTS:
                extent = Extent(self.place[vertices[0]] - base, len(vertices))
                builder.add(
                    replace(ends_card(vertices), group=group, extent=extent), vertices, leaf=False
                )
            else:
                self._add_items(builder, vertices, group, None, base, named=True)
        self._add_items(builder, items, group, budget, base, named=True, eager=base == 0)
        self._add_items(builder, body.outputs, group, None, base, named=True)

    def _parts(self, block: Block, budget: int | None) -> Sequence[Item]:
        """What a block shows when it is opened. With no budget, its vertices and functions."""
        if block.kind != "repeat":
            items = block.items
            return items if budget is None else split(items, budget, self.bodies, self.names)
        if budget is None:
            units = [unit for unit in block.items if isinstance(unit, Block)]
            return [item for unit in units for item in ([unit] if unit.region else unit.items)]
        if len(runs := self._runs(block)) <= budget:
            return runs
        step = -(-len(block.items) // min(budget, -(-len(runs) // budget)))
        return [_repeat(block.items[at : at + step]) for at in range(0, len(block.items), step)]

    def _runs(self, repeat: Block) -> list[Block]:
        """Its units, with equal neighbours joined. One run means that all are equal."""
        if repeat not in self.runs:
            units = [unit for unit in repeat.items if isinstance(unit, Block)]
            runs = self.runs[repeat] = [_repeat(list(run)) for _, run in groupby(units, self._look)]
            self.runs.update((run, [run]) for run in runs if run.kind == "repeat")
        return self.runs[repeat]

    def _look(self, unit: Block) -> object:
        return likeness(unit), self.style and tuple(self.style(c.node) for c in unit.vertices)

    def _uniform(self, block: Block) -> bool:
        return block.kind == "repeat" and len(self._runs(block)) == 1

    def _add_items(
        self,
        builder: SceneBuilder,
        items: Sequence[Item],
        group: int | None,
        budget: int | None,
        base: int,
        named: bool,
        eager: bool = False,
    ) -> None:
        opened = _to_open(items, budget, eager) if budget else {}
        for item in items:
            if isinstance(item, Vertex):
                builder.add(self._vertex_card(item, group, base, named), [item], leaf=True)
            elif budget is None or item in opened:
                self._add_open(builder, item, group, opened.get(item), base, named, eager)
            else:
                varies = item.kind == "repeat" and not self._uniform(item)
                card = block_card(item, self.bodies, self.names, varies)
                extent = self._extent(item, base, card.title)
                builder.add(replace(card, group=group, extent=extent), item.vertices, leaf=False)

    def _add_open(
        self,
        builder: SceneBuilder,
        block: Block,
        parent: int | None,
        budget: int | None,
        base: int,
        named: bool,
        eager: bool,
    ) -> None:
        uniform = self._uniform(block)
        frame = self._group(block.region, parent) if block.region else Frame("", parent)
        if budget and block.kind != "run":
            card = block_card(block, self.bodies, self.names, varies=not uniform)
            caveats = [line.text for line in card.lines if line.kind == "caveat"]
            title = ", ".join([f"{card.title} {card.aside}".strip(), *caveats])
            extent = self._extent(block, base, card.title) if uniform else None
            frame = replace(frame, title=title, extent=extent)
        group = builder.frame(frame) if frame.title else parent
        shown = self._stand_in(block, block.items[0]) if uniform else block
        if budget and len(shown.vertices) <= budget:
            budget = None
        items = self._parts(shown, budget)
        self._add_items(builder, items, group, budget, base, named and not uniform, eager)
        if uniform:
            builder.repeat([vertices_of(unit) for unit in block.items])

    def _group(self, region: Region, parent: int | None) -> Frame:
        return Frame(region_title(region), parent, region.function.backend, region.mark)

    def _vertex_card(self, vertex: Vertex, group: int | None, base: int, named: bool) -> Card:
        extent = Extent(self.place[vertex] - base)
        body = self.bodies.called_by(vertex)
        if body and vertex.opens and (self.budget or vertex.opens not in self.shown):
            if vertex.opens not in self.numbers:
                self.numbers[vertex.opens] = self._number(region_title(vertex.opens))
                self.waiting.append(vertex.opens)
            extent = extent._replace(
                opens=self.numbers[vertex.opens], base=self.place[body.vertices[0]]
            )
        style = self.style(vertex.node) if self.style else ()
        return replace(
            vertex_card(vertex, self.attrs, named), group=group, extent=extent, style=style
        )

    def _extent(self, block: Block, base: int, title: str) -> Extent:
        shown, times = block, 1
        if self._uniform(block):
            times = len(block.items)
            # The first unit may share inputs that others don't, and the last leave results unused.
            shown = self._stand_in(block, block.items[(times - 1) // 2])
        builder = self._builder()
        budget = None if len(shown.vertices) <= _FLAT else _BLOCK_BUDGET
        start = self.place[shown.vertices[0]]
        self._add_items(builder, self._parts(shown, budget), None, budget, start, named=False)
        scene = builder.scene()
        if (number := self.numbers.get(scene)) is None:
            number = self.numbers[scene] = self._number(title)
            self.scenes[number] = scene
        elif not self.titles[number].startswith(title):
            self.titles[number] = self.titles[number].removesuffix(_ALIKE) + _ALIKE
        return Extent(self.place[block.vertices[0]] - base, len(shown.vertices), times, number)

    def _stand_in(self, repeat: Block, unit: Item) -> Block:
        """Make ready one unit of a uniform repeat to be drawn for all."""
        assert isinstance(unit, Block)
        for other in repeat.items:
            vertices = vertices_of(other)
            key = self.place[vertices[0]], len(vertices)
            if isinstance(other, Block) and key not in self.unit_names:
                function = other.region and other.region.function.name
                self.unit_names[key] = function or self.names.name(vertices, exact=True)
        for other in (repeat.items[0], repeat.items[-1]):
            self.names.stand_for(unit.vertices, vertices_of(other))
        return unit

    def _number(self, title: str) -> int:
        self.titles.append(title)
        return len(self.titles) - 1

    def _in_reading_order(self) -> SceneSet:
        order: dict[int, int] = {}
        pending = [0]
        while pending:
            if (old := pending.pop()) not in order:
                order[old] = len(order)
                extents = sorted(self.scenes[old].extents(), key=lambda extent: -extent.at)
                pending += [extent.opens for extent in extents if extent.opens is not None]

        def renumber(part: _Part) -> _Part:
            if part.extent is None or part.extent.opens is None:
                return part
            return replace(part, extent=part.extent._replace(opens=order[part.extent.opens]))

        scenes = [
            replace(s, cards=tuple(map(renumber, s.cards)), groups=tuple(map(renumber, s.groups)))
            for s in map(self.scenes.__getitem__, order)
        ]
        names = {key: name for key, name in self.unit_names.items() if name}
        return SceneSet(scenes, [self.titles[old] for old in order], self.vertices, names)


_ALIKE = ", and blocks like it"


def _repeat(units: Sequence[Item]) -> Block:
    only = units[0]
    return only if len(units) == 1 and isinstance(only, Block) else Block.of("repeat", units)


def _to_open(items: Sequence[Item], budget: int, eager: bool) -> dict[Block, int]:
    """The blocks that would hide too much if closed, each with the budget that is left for it."""
    total = sum(len(vertices_of(item)) for item in items)
    blocks = [item for item in items if isinstance(item, Block)]
    chosen = [block for block in blocks if len(block.vertices) >= DOMINANT * total]
    if not chosen and eager and len(items) <= _TOO_FEW:
        chosen = [block for block in blocks if block.kind != "run"]
    # Less by one, so that blocks within blocks cannot open for ever.
    left = budget - 1 - (len(items) - len(chosen))
    if not chosen or (left < 4 * len(chosen) and len(items) > 1):
        return {}
    size = sum(len(block.vertices) for block in chosen)
    return {block: max(left * len(block.vertices) // size, 3) for block in chosen}
