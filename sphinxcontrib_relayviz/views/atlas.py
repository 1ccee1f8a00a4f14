"""Flow to atlas: the first picture, and one more for each distinct block that can be opened."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TypeVar

from ..graph import Node
from .blocks import DOMINANT, split
from .bodies import Block, Bodies, Body, Item, cells_of
from .cards import cell_card, region_title
from .flow import Cell, Flow, Region
from .naming import Names
from .ordering import post_order
from .scene import Card, Group, Scene, Span
from .sketch import Sketch
from .summary import block_card, ends_card, likeness, states_within

#: A block of at most this many cells opens straight into its operators.
_FLAT = 28
_BLOCK_BUDGET = 16
#: So few closed cards say too little for a first picture.
_TOO_FEW = 3
_MOST_LOOSE_INPUTS = 3

Style = Callable[[Node], tuple[tuple[str, str], ...]]
_Part = TypeVar("_Part", Card, Group)


@dataclass
class Atlas:
    #: The first picture, then the others in the order in which a reader meets them.
    scenes: list[Scene]
    titles: list[str]
    #: What the cards' spans count in.
    cells: list[Cell]
    #: The names of the units of repeats, by their first cell and size.
    unit_names: dict[tuple[int, int], str]

    def locate(self, cell: int) -> tuple[int, int]:
        """The scene, and the card in it, that shows this cell most closely."""
        spans = (span for scene in self.scenes for span in scene.spans())
        functions = {(s.opens, s.base) for s in spans if s.opens is not None and s.base is not None}
        for number, base in [(0, 0), *sorted(functions)]:
            while found := _covering(self.scenes[number], cell - base):
                index, span = found
                if span.opens is None or span.base is not None:
                    return number, index
                number, base = span.opens, cell - (cell - base - span.at) % span.size
        raise LookupError(f"no card shows cell {cell}")


def _covering(scene: Scene, offset: int) -> tuple[int, Span] | None:
    parts: tuple[Card | Group, ...] = (*scene.cards, *scene.groups)
    for index, part in enumerate(parts):
        if (span := part.span) and 0 <= offset - span.at < span.size * span.times:
            return index, span
    return None


def compose(flow: Flow, attrs: str, budget: int | None, style: Style | None = None) -> Atlas:
    """``budget`` is about how many cards an overview may have. None opens everything."""
    return _Composer(flow, attrs, budget, style).atlas()


class _Composer:
    def __init__(self, flow: Flow, attrs: str, budget: int | None, style: Style | None) -> None:
        self.flow, self.attrs, self.budget, self.style = flow, attrs, budget, style
        self.bodies, self.names = Bodies(flow), Names(flow.cells)
        self.cells = [cell for body in self.bodies.of.values() for cell in body.cells]
        self.place = {cell: index for index, cell in enumerate(self.cells)}
        self.scenes: dict[int, Scene] = {}
        self.titles: list[str] = [""]
        self.numbers: dict[Scene | Region, int] = {}
        self.waiting: list[Region] = []
        self.unit_names: dict[tuple[int, int], str] = {}
        self.runs: dict[Block, list[Block]] = {}

    def atlas(self) -> Atlas:
        shown = self._shown_first()
        self._note_hidden_states(shown)
        sketch = Sketch(self.bodies, self.flow.form)
        called = {cell.opens for cell in self.cells}
        for region in shown:
            framed = len(shown) > 1 or region in called or region.function.backend
            group = sketch.frame(self._group(region, None), region) if framed else None
            self._add_body(sketch, self.bodies.of[region], group, self.budget, 0)
        self.scenes[0] = sketch.scene()
        for region in self.waiting:
            body, sketch = self.bodies.of[region], Sketch(self.bodies, self.flow.form)
            small = self.budget is None or len(body.block.cells) <= _FLAT
            base = self.place[body.cells[0]]
            self._add_body(sketch, body, None, None if small else _BLOCK_BUDGET, base)
            self.scenes[self.numbers[region]] = sketch.scene()
        return self._in_reading_order()

    def _shown_first(self) -> list[Region]:
        """The functions of the first picture: the roots, and whatever no card would open."""
        bodies = self.bodies.of
        self.callees = {
            region: [cell.opens for cell in body.cells if cell.opens in bodies]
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
            cells = self.bodies.of[region].cells
            for cell in cells:
                cell.holds = within.get(cell.opens, ())
            if region not in shown:
                within[region] = states_within(cells)
        self.shown = set(shown)

    def _add_body(
        self, sketch: Sketch, body: Body, group: int | None, budget: int | None, base: int
    ) -> None:
        items = self._parts(body.block, budget)
        holder = {cell: item for item in items for cell in cells_of(item)} if budget else {}
        users = self.bodies.users
        for _, run in groupby(body.inputs, lambda c: holder.get(next(iter(users[c]), c))):
            cells = list(run)
            if budget and len(cells) > _MOST_LOOSE_INPUTS:
                span = Span(self.place[cells[0]] - base, len(cells))
                sketch.add(replace(ends_card(cells), group=group, span=span), cells, leaf=False)
            else:
                self._add_items(sketch, cells, group, None, base, named=True)
        self._add_items(sketch, items, group, budget, base, named=True, eager=base == 0)
        self._add_items(sketch, body.outputs, group, None, base, named=True)

    def _parts(self, block: Block, budget: int | None) -> Sequence[Item]:
        """What a block shows when it is opened. With no budget, its cells and functions."""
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
        return likeness(unit), self.style and tuple(self.style(c.node) for c in unit.cells)

    def _uniform(self, block: Block) -> bool:
        return block.kind == "repeat" and len(self._runs(block)) == 1

    def _add_items(
        self,
        sketch: Sketch,
        items: Sequence[Item],
        group: int | None,
        budget: int | None,
        base: int,
        named: bool,
        eager: bool = False,
    ) -> None:
        opened = _to_open(items, budget, eager) if budget else {}
        for item in items:
            if isinstance(item, Cell):
                sketch.add(self._cell_card(item, group, base, named), [item], leaf=True)
            elif budget is None or item in opened:
                self._add_open(sketch, item, group, opened.get(item), base, named, eager)
            else:
                varies = item.kind == "repeat" and not self._uniform(item)
                card = block_card(item, self.bodies, self.names, varies)
                span = self._span(item, base, card.title)
                sketch.add(replace(card, group=group, span=span), item.cells, leaf=False)

    def _add_open(
        self,
        sketch: Sketch,
        block: Block,
        parent: int | None,
        budget: int | None,
        base: int,
        named: bool,
        eager: bool,
    ) -> None:
        uniform = self._uniform(block)
        frame = self._group(block.region, parent) if block.region else Group("", parent)
        if budget and block.kind != "run":
            card = block_card(block, self.bodies, self.names, varies=not uniform)
            caveats = [line.text for line in card.lines if line.kind == "caveat"]
            title = ", ".join([f"{card.title} {card.aside}".strip(), *caveats])
            span = self._span(block, base, card.title) if uniform else None
            frame = replace(frame, title=title, span=span)
        group = sketch.frame(frame) if frame.title else parent
        shown = self._stand_in(block, block.items[0]) if uniform else block
        if budget and len(shown.cells) <= budget:
            budget = None
        items = self._parts(shown, budget)
        self._add_items(sketch, items, group, budget, base, named and not uniform, eager)
        if uniform:
            sketch.repeat([cells_of(unit) for unit in block.items])

    def _group(self, region: Region, parent: int | None) -> Group:
        return Group(region_title(region), parent, region.function.backend, region.mark)

    def _cell_card(self, cell: Cell, group: int | None, base: int, named: bool) -> Card:
        span = Span(self.place[cell] - base)
        body = self.bodies.called_by(cell)
        if body and cell.opens and (self.budget or cell.opens not in self.shown):
            if cell.opens not in self.numbers:
                self.numbers[cell.opens] = self._number(region_title(cell.opens))
                self.waiting.append(cell.opens)
            span = span._replace(opens=self.numbers[cell.opens], base=self.place[body.cells[0]])
        style = self.style(cell.node) if self.style else ()
        return replace(cell_card(cell, self.attrs, named), group=group, span=span, style=style)

    def _span(self, block: Block, base: int, title: str) -> Span:
        shown, times = block, 1
        if self._uniform(block):
            times = len(block.items)
            # The first unit may share inputs that others don't, and the last leave results unused.
            shown = self._stand_in(block, block.items[(times - 1) // 2])
        sketch = Sketch(self.bodies, self.flow.form)
        budget = None if len(shown.cells) <= _FLAT else _BLOCK_BUDGET
        start = self.place[shown.cells[0]]
        self._add_items(sketch, self._parts(shown, budget), None, budget, start, named=False)
        scene = sketch.scene()
        if (number := self.numbers.get(scene)) is None:
            number = self.numbers[scene] = self._number(title)
            self.scenes[number] = scene
        elif not self.titles[number].startswith(title):
            self.titles[number] = self.titles[number].removesuffix(_ALIKE) + _ALIKE
        return Span(self.place[block.cells[0]] - base, len(shown.cells), times, number)

    def _stand_in(self, repeat: Block, unit: Item) -> Block:
        """Make ready one unit of a uniform repeat to be drawn for all."""
        assert isinstance(unit, Block)
        for other in repeat.items:
            cells = cells_of(other)
            key = self.place[cells[0]], len(cells)
            if isinstance(other, Block) and key not in self.unit_names:
                function = other.region and other.region.function.name
                self.unit_names[key] = function or self.names.name(cells, exact=True)
        for other in (repeat.items[0], repeat.items[-1]):
            self.names.stand_for(unit.cells, cells_of(other))
        return unit

    def _number(self, title: str) -> int:
        self.titles.append(title)
        return len(self.titles) - 1

    def _in_reading_order(self) -> Atlas:
        order: dict[int, int] = {}
        pending = [0]
        while pending:
            if (old := pending.pop()) not in order:
                order[old] = len(order)
                spans = sorted(self.scenes[old].spans(), key=lambda span: -span.at)
                pending += [span.opens for span in spans if span.opens is not None]

        def renumber(part: _Part) -> _Part:
            if part.span is None or part.span.opens is None:
                return part
            return replace(part, span=part.span._replace(opens=order[part.span.opens]))

        scenes = [
            replace(s, cards=tuple(map(renumber, s.cards)), groups=tuple(map(renumber, s.groups)))
            for s in map(self.scenes.__getitem__, order)
        ]
        names = {key: name for key, name in self.unit_names.items() if name}
        return Atlas(scenes, [self.titles[old] for old in order], self.cells, names)


_ALIKE = ", and blocks like it"


def _repeat(units: Sequence[Item]) -> Block:
    only = units[0]
    return only if len(units) == 1 and isinstance(only, Block) else Block.of("repeat", units)


def _to_open(items: Sequence[Item], budget: int, eager: bool) -> dict[Block, int]:
    """The blocks that would hide too much if closed, each with the budget that is left for it."""
    total = sum(len(cells_of(item)) for item in items)
    blocks = [item for item in items if isinstance(item, Block)]
    chosen = [block for block in blocks if len(block.cells) >= DOMINANT * total]
    if not chosen and eager and len(items) <= _TOO_FEW:
        chosen = [block for block in blocks if block.kind != "run"]
    # Less by one, so that blocks within blocks cannot open for ever.
    left = budget - 1 - (len(items) - len(chosen))
    if not chosen or (left < 4 * len(chosen) and len(items) > 1):
        return {}
    size = sum(len(block.cells) for block in chosen)
    return {block: max(left * len(block.cells) // size, 3) for block in chosen}
