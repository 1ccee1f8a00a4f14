"""Composes the first picture, and one more for each distinct block that can be opened."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from ....operators import names_where
from ...graph.model import Region, ViewGraph
from ...scene.builder import SceneBuilder
from ...scene.cards import region_title, vertex_card
from ...scene.model import Card, Extent, Frame, Scene, SceneSet
from ...scene.stubs import note_tangle
from ..blocks import Block, Path
from ..comparison.likeness import Likeness, Style, representative
from ..role import Role
from ..tree import MOST_WITHOUT_BLOCKS
from ..wording.caveats import Caveats
from ..wording.summary import Summaries
from ..wording.titles import Names, describe
from .boxes import SINGLE_OPERATIONS, Box
from .catalogue import Catalogue
from .functions import Functions
from .opening import Opener

__all__ = ["Composer", "Style", "compose"]

#: A layer, formula or side value of up to this many vertices opens straight into its operators.
#: With fewer, a quantised layer would open into one card for itself. More are too tall to read.
_MOST_OPERATORS_OF_A_LAYER = 48
#: About how many cards the picture of a block has. With more, an open panel outgrows the window.
#: With fewer, a transformer's layer does not fit in one picture.
_CARDS_FOR_A_BLOCK = 18
_COMMUTING = names_where(lambda row: row.commutes)
_NO_NAMES = Names(Block("function"))


def compose(
    view_graph: ViewGraph, attrs: str, budget: int | None, style: Style | None = None
) -> SceneSet:
    """All the pictures of a view graph. The first has about ``budget`` cards, or with None, all."""
    functions = Functions(view_graph, is_overview=budget is not None)
    return Composer(functions, attrs, style).scene_set(budget or 0)


class _Canvas(NamedTuple):
    """Where cards are being added."""

    builder: SceneBuilder
    names: Names
    #: The position of the vertex that extents count from.
    base: int
    frame: int | None = None
    #: Whether the picture is of one block only, so that its cards may name their vertices.
    named: bool = False

    @property
    def units(self) -> int:
        """How many blocks a card stands for here: one for each unit of the open repeats around."""
        return self.builder.units_shown(self.frame)


class Composer:
    """Turns trees of blocks into scenes. The blocks that are ``wanted`` stand open."""

    def __init__(
        self, functions: Functions, attrs: str, style: Style | None, wanted: Collection[Block] = ()
    ) -> None:
        self._functions, self._attrs, self._style, self._wanted = functions, attrs, style, wanted
        bodies, trees = functions.bodies, functions.trees
        self._likeness = Likeness(bodies, trees.edgeless, style)
        self._caveats = Caveats(bodies, trees.roles)
        self._opener = Opener(bodies, self._likeness, self._caveats.variations, trees.edgeless)
        self._summaries = Summaries(bodies, trees, self._caveats, attrs)
        self._catalogue = Catalogue()
        self._plans: dict[tuple[Region, int], Box] = {}
        self._is_sketching = False

    def sketch(self, budget: int) -> SceneSet:
        """The first picture alone, to be measured. What its cards open is not worked out."""
        self._is_sketching = True
        scene = self._first(budget)
        self._is_sketching = False
        return SceneSet([scene], [""], self._functions.vertices, {})

    def scene_set(self, budget: int) -> SceneSet:
        """The first picture, with about ``budget`` cards, and all that can be opened from it."""
        functions = self._functions
        self._catalogue.scenes[0] = self._first(budget)
        for region, number in self._catalogue.functions:
            builder = self._builder(is_flat=region not in functions.names)
            base = functions.start(functions.roots[region])
            self._add_function(builder, region, None, _CARDS_FOR_A_BLOCK, base)
            self._catalogue.scenes[number] = builder.scene()
        return self._catalogue.scene_set(functions.vertices)

    def _first(self, budget: int) -> Scene:
        functions = self._functions
        builder = self._builder(is_flat=not functions.is_overview)
        called = {callee for callees in functions.bodies.callees.values() for callee in callees}
        for region in functions.shown:
            is_plain = not (region in called or region.function.backend or region.mark == "changed")
            needs_frame = len(functions.shown) > 1 or not is_plain
            frame = builder.frame(_frame(region, None), region) if needs_frame else None
            self._add_function(builder, region, frame, budget, 0)
        return note_tangle(builder.scene()) if functions.is_overview else builder.scene()

    def _builder(self, is_flat: bool) -> SceneBuilder:
        functions, bodies = self._functions, self._functions.bodies
        edgeless = () if is_flat else functions.trees.edgeless
        return SceneBuilder(bodies.sources, bodies.users, functions.form, edgeless)

    def _add_function(
        self, builder: SceneBuilder, region: Region, frame: int | None, budget: int, base: int
    ) -> None:
        root, names = self._functions.roots[region], self._functions.names.get(region)
        canvas = _Canvas(builder, names or _NO_NAMES, base, frame, named=True)
        if not names:
            self._add_operators(canvas, [root])
            return
        if (region, budget) not in self._plans:
            is_first = region in self._functions.shown
            self._plans[region, budget] = self._opener.plan([root], budget, self._wanted, is_first)
        self._add_boxes(canvas, self._plans[region, budget].inside, [()])

    def _add_operators(self, canvas: _Canvas, blocks: Sequence[Block]) -> None:
        """Add a card for each vertex of these equal blocks, and a frame for each function."""
        for parts in zip(*(block.parts or [block] for block in blocks), strict=True):
            part = parts[0]
            if part.vertex:
                shown = representative([each.vertices[0] for each in parts])
                card = vertex_card(shown, self._attrs, canvas.named)
                canvas.builder.add(self._placed_leaf(card, part, canvas), part.vertices, shown)
            elif part.region:
                frame = canvas.builder.frame(_frame(part.region, canvas.frame))
                self._add_operators(canvas._replace(frame=frame), parts)
            else:
                self._add_operators(canvas, parts)

    def _placed_leaf(self, card: Card, leaf: Block, canvas: _Canvas) -> Card:
        """The card of one vertex, with its frame, its extent and the author's style."""
        functions, vertex = self._functions, leaf.vertices[0]
        extent = Extent(functions.start(leaf) - canvas.base)
        callee = vertex.opens
        is_elsewhere = functions.is_overview or callee not in functions.shown
        if callee and callee in functions.roots and is_elsewhere:
            number = 0 if self._is_sketching else self._catalogue.number_function(callee)
            extent = extent._replace(opens=number, base=functions.start(functions.roots[callee]))
        style = self._style(vertex.node) if self._style else ()
        return replace(card, group=canvas.frame, extent=extent, style=style)

    def _placed_block(self, card: Card, blocks: Sequence[Block], canvas: _Canvas) -> Card:
        """The card of closed blocks, with its frame, its extent and the author's style."""
        block = blocks[0]
        vertex = block.core and block.core.vertex
        return replace(
            card,
            group=canvas.frame,
            extent=self._extent(blocks, canvas, card.title),
            style=self._style(vertex.node) if self._style and vertex else (),
            units=len(block.parts) if block.is_repeat else 1,
        )

    def _add_boxes(self, canvas: _Canvas, boxes: Sequence[Box], withins: Sequence[Path]) -> None:
        """``withins`` has, for each block of a box, the path that its name need not repeat."""
        for box in boxes:
            if box.inside:
                self._add_open(canvas, box, withins)
            else:
                self._add_closed(canvas, box, withins)

    def _add_closed(self, canvas: _Canvas, box: Box, withins: Sequence[Path]) -> None:
        block, builder = box.block, canvas.builder
        # In an open repeat, the card stands for the same block of the other units too.
        same = box.blocks[: canvas.units]
        box.card = box.card or self._summaries.card(box.blocks, canvas.names, withins, len(same))
        if block.vertex:
            card = self._placed_leaf(box.card, block, canvas)
        else:
            card = self._placed_block(box.card, box.blocks, canvas)
        if others := same[1:]:
            twins = [(self._functions.start(b) - canvas.base, len(b.vertices)) for b in others]
            card = replace(card, twins=tuple(twins))
        core = (block.core or block).vertex
        # A kernel's operands are numbered, unless all that it does is to add or multiply them.
        has_order = not (core and core.opens and block.names <= _COMMUTING)
        if has_order and block.core and core and not block.is_end and len(core.sources()) > 1:
            builder.label_operands(core)
        is_leaf = has_order and all(each.vertex for each in same)
        calls = [each.vertex for each in box.blocks if each.vertex] if is_leaf else []
        vertices = [vertex for each in same for vertex in each.vertices]
        builder.add(card, vertices, representative(calls) if calls else None)

    def _add_open(self, canvas: _Canvas, box: Box, withins: Sequence[Path]) -> None:
        blocks, region, builder = box.blocks, box.block.region, canvas.builder
        if region and not (box.is_frameless and builder.is_repeat(canvas.frame)):
            canvas = canvas._replace(frame=builder.frame(_frame(region, canvas.frame)))
        elif not box.is_frameless:
            canvas = canvas._replace(frame=self._add_frame(canvas, box, withins))
        if box.is_stacked:
            withins = [unit.path for each in blocks for unit in each.parts]
        elif not box.is_frameless:
            withins = [each.path or within for each, within in zip(blocks, withins, strict=True)]
        self._add_boxes(canvas, box.inside, withins)

    def _add_frame(self, canvas: _Canvas, box: Box, withins: Sequence[Path]) -> int:
        """Add the frame of a block that stands open, and return its number."""
        blocks, block, builder = box.blocks, box.block, canvas.builder
        titles = {canvas.names.title(b, w) for b, w in zip(blocks, withins, strict=True)}
        title = titles.pop() if len(titles) == 1 else describe(block)
        if not block.is_repeat:
            return builder.frame(Frame(title, canvas.frame))
        times = len(block.parts)
        words = [self._caveats.was(blocks), *self._caveats.of(block, box.is_stacked)]
        heading = ", ".join([f"{title} ×{times:,}", *filter(None, words)])
        if not box.is_stacked:
            return builder.frame(Frame(heading, canvas.frame))
        backend = block.parts[0].region.function.backend if block.parts[0].region else ""
        extent = self._extent(blocks, canvas, title)
        frame = builder.frame(Frame(heading, canvas.frame, backend, extent=extent, units=times))
        repeats = blocks[: canvas.units]
        units = [[v for each in repeats for v in each.parts[at].vertices] for at in range(times)]
        builder.repeat(frame, units, block.kind == "parallel")
        return frame

    def _extent(self, blocks: Sequence[Block], canvas: _Canvas, title: str) -> Extent:
        """The extent of a card or frame for these blocks. This composes the picture it opens."""
        block = blocks[0]
        at = self._functions.start(block) - canvas.base
        if block.kind == "inputs" and all(part.vertex for part in block.parts):
            return Extent(at, len(block.vertices))
        is_uniform = self._likeness.is_uniform(block)
        times = len(block.parts) if is_uniform else 1
        size = len(block.vertices) // times
        if self._is_sketching:
            return Extent(at, size, times, opens=0)
        # The cards of an open repeat open what is in its first unit, unless all units agree.
        shown = list(blocks[:: canvas.units])
        if len(blocks) > len(shown) and self._likeness.are_equal(blocks):
            shown = list(blocks)
        if is_uniform:
            shown = [unit for each in shown for unit in each.parts]
            self._name_units(shown, block.path)
        scene = self._scene(shown, canvas.names, are_units=is_uniform)
        return Extent(at, size, times, self._catalogue.number(scene, title))

    def _name_units(self, units: Sequence[Block], repeat_path: Path) -> None:
        for unit in units:
            module = ".".join(unit.path) if unit.path != repeat_path else ""
            if name := (unit.region and unit.region.function.name) or module:
                self._catalogue.unit_names[self._functions.start(unit), len(unit.vertices)] = name

    def _scene(self, blocks: list[Block], names: Names, are_units: bool) -> Scene:
        """The one picture of these equal blocks, which may be the units of a repeat."""
        is_flat = _opens_into_operators(blocks[0])
        builder = self._builder(is_flat)
        canvas = _Canvas(builder, names, self._functions.start(blocks[0]))
        if is_flat:
            self._add_operators(canvas, blocks)
        else:
            top = self._opener.plan(blocks, _CARDS_FOR_A_BLOCK)
            self._add_boxes(canvas, top.inside, [each.path for each in blocks])
        if are_units:
            builder.follow(blocks[0].vertices, blocks[1].vertices)
        return note_tangle(builder.scene())


def _frame(region: Region, parent: int | None) -> Frame:
    return Frame(region_title(region), parent, region.function.backend, region.mark)


def _opens_into_operators(block: Block) -> bool:
    """Whether the picture of a block has a card for each vertex, and none for inner blocks."""
    size = len(block.vertices)
    if block.kind in SINGLE_OPERATIONS or block.is_atom or block.role is not Role.MAIN:
        return size <= _MOST_OPERATORS_OF_A_LAYER
    if size > MOST_WITHOUT_BLOCKS or block.is_repeat:
        return False
    if all(part.vertex for part in block.parts):
        return True
    has_idioms = any(each.kind in ("idiom", "group") for each in block.walk())
    lesser = sum(1 for each in block.walk() if each.vertex and each.role is not Role.MAIN)
    return not has_idioms and 2 * lesser <= size
