"""Puts each function's cells in one line, in which every block will be an unbroken stretch."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from .flow import SINKS, SOURCES, Cell, Flow, Region
from .ordering import depths, post_order

#: A value with this many users is wiring that all blocks share, such as a mask.
WIDELY_SHARED = 5
#: More such values than this are the architecture itself, as in a densely connected net.
MOST_SHARED = 4


@dataclass(eq=False, slots=True)
class Block:
    #: ``function``; ``branches``: it forks and joins; ``run``: it does not; ``repeat``.
    kind: str
    #: Cells and function bodies. For a repeat, its units, which are blocks.
    items: Sequence[Item]
    cells: list[Cell]
    region: Region | None = None

    @classmethod
    def of(cls, kind: str, items: Sequence[Item], region: Region | None = None) -> Block:
        return cls(kind, items, [cell for item in items for cell in cells_of(item)], region)


Item: TypeAlias = Cell | Block


def cells_of(item: Item) -> Sequence[Cell]:
    return item.cells if isinstance(item, Block) else (item,)


@dataclass
class Body:
    """A function that stands apart."""

    inputs: list[Cell]
    block: Block
    outputs: list[Cell]

    @property
    def cells(self) -> list[Cell]:
        return [*self.inputs, *self.block.cells, *self.outputs]


class Bodies:
    def __init__(self, flow: Flow) -> None:
        self._members: dict[Region, list[Cell | Region]] = defaultdict(list)
        for cell in flow.cells:
            member: Cell | Region = cell
            for region in cell.region.lineage():
                known = region in self._members
                self._members[region].append(member)
                if known:
                    break
                member = region
        apart = [region for region in self._members if region.parent is None]
        #: What each cell needs: its operands, and what the function that it calls captures.
        self.sources = {cell: cell.sources() for cell in flow.cells}
        self._add_captured_values(flow, apart)
        self.users: dict[Cell, list[Cell]] = {cell: [] for cell in flow.cells}
        for cell, sources in self.sources.items():
            for source in sources:
                self.users[source].append(cell)
        self._keep_order = flow.form != "dataflow"
        self.of = {region: self._body(region) for region in apart}

    def called_by(self, cell: Cell) -> Body | None:
        return self.of.get(cell.opens) if cell.opens else None

    def _add_captured_values(self, flow: Flow, apart: list[Region]) -> None:
        if len(apart) == 1:
            return
        own: dict[Region, list[Cell]] = {region: [] for region in apart}
        for cell in flow.cells:
            own[cell.region.outermost].append(cell)
        callees = {r: [c.opens for c in cells if c.opens in own] for r, cells in own.items()}
        captured: dict[Region | None, list[Cell]] = {}
        for region in post_order(apart, callees):
            for cell in own[region]:
                self.sources[cell] += [c for c in captured.get(cell.opens, ()) if c is not cell]
            needed = dict.fromkeys(source for cell in own[region] for source in self.sources[cell])
            captured[region] = [cell for cell in needed if cell.region.outermost is not region]

    def _body(self, region: Region) -> Body:
        members = self._members[region]
        if self._keep_order:
            return Body([], Block.of("function", self._items(members), region), [])
        cells = [member for member in members if isinstance(member, Cell)]
        inputs = [cell for cell in cells if cell.node.kind in SOURCES]
        outputs = [cell for cell in cells if cell.node.kind in SINKS]
        ends = {*inputs, *outputs}
        block = self._block(region, [member for member in members if member not in ends])
        place = {cell: index for index, cell in enumerate(block.cells)}
        inputs.sort(key=lambda cell: min((place.get(u, -1) for u in self.users[cell]), default=-1))
        return Body(inputs, block, outputs)

    def _items(self, members: Iterable[Cell | Region]) -> list[Item]:
        return [m if isinstance(m, Cell) else self._block(m, self._members[m]) for m in members]

    def _block(self, region: Region, members: Sequence[Cell | Region]) -> Block:
        items = self._items(members)
        holder = {cell: item for item in items for cell in cells_of(item)}
        sources: dict[Item, list[Item]] = {}
        results, unfed = [], []
        for item in items:
            cells = cells_of(item)
            needed = [source for cell in cells for source in self.sources[cell]]
            held = dict.fromkeys(holder[source] for source in needed if source in holder)
            sources[item] = [source for source in held if source is not item]
            if any(user not in holder for cell in cells for user in self.users[cell]):
                results.append(item)
            if not needed and not any(cell.operands for cell in cells):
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
