"""Composes the first picture, and one more for each distinct block that can be opened."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ...graph.model import Region, Vertex, ViewGraph
from ...ordering import post_order
from ...scene.builder import SceneBuilder
from ...scene.cards import region_title, vertex_card
from ...scene.model import Card, Extent, Frame, Scene, SceneSet
from ...scene.stubs import note_tangle
from ..blocks import Block, Path
from ..bodies import Bodies
from ..role import Role
from ..structure.groups import Wish
from ..structure.likeness import Likeness, Style, representative
from ..tree import Trees
from ..wording.contents import caveats
from ..wording.summary import Summaries, states_within
from ..wording.titles import Names, describe
from .catalogue import Catalogue
from .cut import STEPS, Cutter, Slot

__all__ = ["Composer", "Style", "compose"]

#: A block of at most this many vertices opens straight into its operators, and a step of more.
_FLAT, _FLAT_STEP = 28, 48
_BLOCK_BUDGET = 18
_COMMUTING = frozenset({"add", "multiply"})
_NO_NAMES = Names(Block("function"))


def compose(
    view_graph: ViewGraph, attrs: str, budget: int | None, style: Style | None = None
) -> SceneSet:
    """``budget`` is about how many cards an overview may have. None opens everything."""
    return Composer(view_graph, attrs, style, overview=budget is not None).scene_set(budget or 0)


class _Canvas(NamedTuple):
    """Where cards are being added."""

    builder: SceneBuilder
    names: Names
    #: The vertex that extents count from.
    base: int
    frame: int | None = None
    #: Whether the cards stand for one vertex each, so that they may name it.
    named: bool = False


class Composer:
    def __init__(
        self,
        view_graph: ViewGraph,
        attrs: str,
        style: Style | None,
        *,
        overview: bool,
        wishes: Sequence[Wish] = (),
    ) -> None:
        self._form, self._attrs, self._style = view_graph.form, attrs, style
        self._overview = overview
        bodies = self._bodies = Bodies(view_graph)
        self.trees = Trees(bodies, wishes)
        self._shown = self._shown_first()
        self._note_hidden_states()
        #: The functions that have blocks inside. The others are drawn operator by operator.
        self.names: dict[Region, Names] = {}
        self.roots: dict[Region, Block] = {}
        for region, vertices in bodies.vertices.items():
            if overview and (region in self._shown or len(vertices) > _FLAT):
                self.roots[region] = self.trees.of(region)
                self.names[region] = Names(self.roots[region])
            else:
                self.roots[region] = bodies.flat(region)
        self._vertices = [vertex for root in self.roots.values() for vertex in root.vertices]
        self._place = {vertex: index for index, vertex in enumerate(self._vertices)}
        self._likeness = Likeness(bodies, self.trees.edgeless, style)
        self._cutter = Cutter(self._likeness, bodies, self.trees.edgeless)
        self._summaries = Summaries(bodies, self.trees, attrs)
        self._catalogue = Catalogue()
        #: The blocks that the author wants open, to be given before any picture is asked for.
        self.wanted: set[Block] = set()
        self._cuts: dict[tuple[Region, int], Slot] = {}
        self._sketching = False

    def sketch(self, budget: int) -> SceneSet:
        """The first picture alone, to be measured. What its cards open is not worked out."""
        self._sketching = True
        scene = self._first(budget)
        self._sketching = False
        return SceneSet([scene], [""], self._vertices, {})

    def scene_set(self, budget: int) -> SceneSet:
        self._catalogue.scenes[0] = self._first(budget)
        for region, number in self._catalogue.functions:
            root = self.roots[region]
            builder = self._builder(flat=region not in self.names)
            self._add_function(builder, region, None, _BLOCK_BUDGET, self._start(root))
            self._catalogue.scenes[number] = builder.scene()
        return self._catalogue.scene_set(self._vertices)

    def _first(self, budget: int) -> Scene:
        builder = self._builder(flat=not self._overview)
        called = {callee for callees in self._bodies.callees.values() for callee in callees}
        for region in self._shown:
            framed = len(self._shown) > 1 or region in called or region.function.backend
            frame = (
                builder.frame(_frame(region, None), region)
                if framed or region.mark == "changed"
                else None
            )
            self._add_function(builder, region, frame, budget, 0)
        return note_tangle(builder.scene()) if self._overview else builder.scene()

    def _builder(self, flat: bool) -> SceneBuilder:
        quiet = () if flat else self.trees.edgeless
        return SceneBuilder(self._bodies.sources, self._bodies.users, self._form, quiet)

    def _shown_first(self) -> list[Region]:
        """The functions of the first picture: the roots, and whatever no card would open."""
        callees = self._bodies.callees
        reached = set(post_order((region for region in callees if region.root), callees))
        return [
            region
            for region in callees
            if region.root
            or region not in reached
            or (not self._overview and region.function.kind != "tir")
        ]

    def _note_hidden_states(self) -> None:
        within: dict[Region | None, tuple[str, ...]] = {}
        for region in post_order(self._bodies.callees, self._bodies.callees):
            vertices = self._bodies.vertices[region]
            for vertex in vertices:
                if vertex.opens:
                    vertex.holds = within.get(vertex.opens, ())
            if region not in self._shown:
                within[region] = states_within(vertices)

    def _start(self, block: Block) -> int:
        return self._place[block.vertices[0]]

    def _add_function(
        self,
        builder: SceneBuilder,
        region: Region,
        frame: int | None,
        budget: int,
        base: int,
    ) -> None:
        root = self.roots[region]
        canvas = _Canvas(builder, self.names.get(region, _NO_NAMES), base, frame, named=True)
        if region in self.names:
            if (region, budget) not in self._cuts:
                first = region in self._shown
                self._cuts[region, budget] = self._cutter.cut([root], budget, self.wanted, first)
            self._add_slots(canvas, self._cuts[region, budget].inside, [()])
        else:
            self._add_operators(canvas, [root])

    def _add_operators(self, canvas: _Canvas, blocks: Sequence[Block]) -> None:
        """A card for each vertex of these equal blocks, and a frame for each function."""
        for parts in zip(*(block.parts or [block] for block in blocks), strict=True):
            part = parts[0]
            if vertex := part.vertex:
                shown = representative([each.vertices[0] for each in parts])
                card = vertex_card(shown, self._attrs, canvas.named)
                canvas.builder.add(self._placed(card, vertex, canvas), [vertex], shown)
            else:
                frame = part.region and canvas.builder.frame(_frame(part.region, canvas.frame))
                self._add_operators(canvas._replace(frame=frame) if part.region else canvas, parts)

    def _placed(self, card: Card, vertex: Vertex, canvas: _Canvas) -> Card:
        extent = Extent(self._place[vertex] - canvas.base)
        callee = vertex.opens
        if callee and callee in self.roots and (self._overview or callee not in self._shown):
            number = 0 if self._sketching else self._catalogue.number_function(callee)
            extent = extent._replace(opens=number, base=self._start(self.roots[callee]))
        style = self._style(vertex.node) if self._style else ()
        return replace(card, group=canvas.frame, extent=extent, style=style)

    def _add_slots(self, canvas: _Canvas, slots: Sequence[Slot], withins: Sequence[Path]) -> None:
        """``withins`` has, for each block of a slot, the path that its name need not repeat."""
        for slot in slots:
            if slot.inside:
                self._add_open(canvas, slot, withins)
                continue
            block = slot.blocks[0]
            # In the other units of an open repeat, it stands for their vertices too.
            same = slot.blocks[: canvas.builder.units_shown(canvas.frame)]
            if slot.card is None:
                slot.card = self._summaries.card(slot.blocks, canvas.names, withins, len(same))
            card = slot.card
            if block.vertex:
                card = self._placed(card, block.vertex, canvas)
            else:
                vertex = block.core and block.core.vertex
                card = replace(
                    card,
                    group=canvas.frame,
                    extent=self._extent(slot.blocks, canvas, card.title),
                    style=self._style(vertex.node) if self._style and vertex else (),
                    units=len(block.parts) if block.is_repeat else 1,
                )
            core = (block.core or block).vertex
            ordered = not (core and core.opens and block.names <= _COMMUTING)
            if block.core and core and ordered and not block.is_end and len(core.sources()) > 1:
                canvas.builder.label_operands(core)
            vertices = [vertex for each in same for vertex in each.vertices]
            if twins := [
                (self._start(each) - canvas.base, len(each.vertices)) for each in same[1:]
            ]:
                card = replace(card, twins=tuple(twins))
            is_leaf = ordered and all(each.vertex for each in same)
            calls = [each.vertex for each in slot.blocks if each.vertex] if is_leaf else []
            canvas.builder.add(card, vertices, representative(calls) if calls else None)

    def _add_open(self, canvas: _Canvas, slot: Slot, withins: Sequence[Path]) -> None:
        blocks, block, builder = slot.blocks, slot.blocks[0], canvas.builder
        if block.region and not (slot.bare and builder.is_repeat(canvas.frame)):
            canvas = canvas._replace(frame=builder.frame(_frame(block.region, canvas.frame)))
        elif not slot.bare:
            titles = {canvas.names.title(b, w) for b, w in zip(blocks, withins, strict=True)}
            title = titles.pop() if len(titles) == 1 else describe(block)
            frame = Frame(title, canvas.frame)
            if block.is_repeat:
                notes = caveats(block, self.trees.roles, shown=slot.stacked)
                frame = replace(frame, title=", ".join([f"{title} ×{len(block.parts):,}", *notes]))
            if slot.stacked:
                backend = block.parts[0].region.function.backend if block.parts[0].region else ""
                extent = self._extent(blocks, canvas, title)
                frame = replace(frame, extent=extent, units=len(block.parts), backend=backend)
            repeats = blocks[: builder.units_shown(canvas.frame)]
            canvas = canvas._replace(frame=builder.frame(frame))
            if slot.stacked:
                turns = [
                    [v for each in repeats for v in each.parts[turn].vertices]
                    for turn in range(len(block.parts))
                ]
                builder.repeat(canvas.frame, turns, block.kind == "parallel")
        if slot.stacked:
            withins = [unit.path for each in blocks for unit in each.parts]
        elif not slot.bare:
            withins = [each.path or within for each, within in zip(blocks, withins, strict=True)]
        self._add_slots(canvas, slot.inside, withins)

    def _extent(self, blocks: Sequence[Block], canvas: _Canvas, title: str) -> Extent:
        block = blocks[0]
        at = self._start(block) - canvas.base
        if block.kind == "inputs" and all(part.vertex for part in block.parts):
            return Extent(at, len(block.vertices))
        if self._sketching:
            times = len(block.parts) if self._likeness.is_uniform(block) else 1
            return Extent(at, len(block.vertices) // times, times, opens=0)
        # The cards of an open repeat open what is in its first unit.
        shown, times = list(blocks[:: canvas.builder.units_shown(canvas.frame)]), 1
        if len(blocks) > len(shown) and self._likeness.are_equal(blocks):
            shown = list(blocks)
        carried: Sequence[Block] = ()
        if self._likeness.is_uniform(block):
            shown, times = [unit for each in shown for unit in each.parts], len(block.parts)
            carried = block.parts[:2]
            for unit in shown:
                function = unit.region and unit.region.function.name
                if name := function or (".".join(unit.path) * (unit.path != block.path)):
                    self._catalogue.unit_names[self._start(unit), len(unit.vertices)] = name
        number = self._catalogue.number(self._scene(shown, canvas.names, carried), title)
        return Extent(at, len(shown[0].vertices), times, number)

    def _scene(self, blocks: list[Block], names: Names, units: Sequence[Block]) -> Scene:
        """The picture of these equal blocks. If they are ``units``, these are the first two."""
        block = blocks[0]
        builder = self._builder(flat := _is_flat(block))
        canvas = _Canvas(builder, names, self._start(block))
        if flat:
            self._add_operators(canvas, blocks)
        else:
            top = self._cutter.cut(blocks, _BLOCK_BUDGET)
            self._add_slots(canvas, top.inside, [each.path for each in blocks])
        if units:
            builder.follow(units[0].vertices, units[1].vertices)
        return note_tangle(builder.scene())


def _frame(region: Region, parent: int | None) -> Frame:
    return Frame(region_title(region), parent, region.function.backend, region.mark)


def _is_flat(block: Block) -> bool:
    """Whether it opens straight into its operators."""
    size = len(block.vertices)
    if block.kind in STEPS or block.is_atom or block.role is not Role.MAIN:
        return size <= _FLAT_STEP
    if size > _FLAT or block.is_repeat:
        return False
    idioms = any(each.kind in ("idiom", "group") for each in block.walk())
    lesser = sum(1 for each in block.walk() if each.vertex and each.role is not Role.MAIN)
    return all(part.vertex for part in block.parts) or not (idioms or 2 * lesser > size)
