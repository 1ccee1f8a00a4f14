"""What the card of a closed block says."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence

from .bodies import Block, Bodies, cells_of
from .cards import region_title, states_of
from .families import FAMILIES, family_of
from .flow import SINKS, SOURCES, Cell
from .naming import Names
from .scene import Card, Line
from .wording import count, title_of, type_text

MARK_SIGNS = {"added": "+", "removed": "−", "changed": "~"}
_MOST_SWATCHES = 24
_LONGEST_LAYER = 8
_LIST_WIDTH = 52

_ASPECTS: dict[str, Callable[[Cell], Hashable]] = {
    "shapes": lambda cell: (cell.type, *[node.type for _, node in cell.folded()]),
    "attributes": lambda cell: (
        *cell.node.attrs.items(),
        *cell.node.notes,
        *[node.value for _, node in cell.folded()],
    ),
}


def block_card(block: Block, bodies: Bodies, names: Names, varies: bool) -> Card:
    unit = block.items[-1] if block.kind == "repeat" else block
    assert isinstance(unit, Block)
    title = block_title(block, bodies, names)
    lines = [Line(text) for text in (_contents(unit, title, _size(block)), _fused(unit)) if text]
    if block.kind == "repeat":
        caveats = (varies and _what_varies(block), _side_by_side(block, bodies) and "side by side")
        lines += [Line(text, "caveat") for text in caveats if text]
    if result := type_text(block.cells[-1].type):
        lines.append(Line(result, "type"))
    marks = Counter(cell.mark for cell in block.cells)
    if tally := "  ".join(f"{sign}{marks[m]}" for m, sign in MARK_SIGNS.items() if marks[m]):
        lines.append(Line(tally, "was"))
    backends = {backend_of(cell) for cell in block.cells}
    fused = bool(block.region and block.region.function.kind == "fused") and "fused" not in title
    return Card(
        "repeat" if block.kind == "repeat" else "block",
        title,
        f"×{len(block.items):,}" if block.kind == "repeat" else "fused" * fused,
        tuple(lines),
        _main_family(unit),
        states=_block_states(block.cells, marks),
        swatches=_swatches(unit.cells),
        backend=backends.pop() if len(backends) == 1 else "",
    )


def block_title(block: Block, bodies: Bodies, names: Names) -> str:
    if block.region:
        function = block.region.function
        if function.name or function.composite or function.backend:
            return region_title(block.region)
    if name := names.name(block.cells):
        return name
    if block.kind == "repeat":
        first, last = (
            block_title(unit, bodies, names)
            for unit in (block.items[0], block.items[-1])
            if isinstance(unit, Block)
        )
        return last if first == last else _shape_of(block.items[-1], bodies)
    return _shape_of(block, bodies)


def backend_of(cell: Cell) -> str:
    return cell.region.backend or (cell.opens.function.backend if cell.opens else "")


def states_within(cells: Iterable[Cell]) -> tuple[str, ...]:
    found = {state for cell in cells for state in states_of(cell)}
    return tuple(sorted({"differs" if state in MARK_SIGNS else state for state in found}))


def _block_states(cells: Sequence[Cell], marks: Counter[str]) -> tuple[str, ...]:
    """A block that came or went as a whole looks like a card that did."""
    whole = next((mark for mark in ("added", "removed") if marks[mark] == len(cells)), "differs")
    return tuple(whole if state == "differs" else state for state in states_within(cells))


def _shape_of(block: Block | Cell, bodies: Bodies) -> str:
    """A name for a block whose weights give none."""
    cells = _live(cells_of(block))
    if isinstance(block, Block) and block.kind == "branches":
        joins = [cell for cell in cells if len(set(cell.sources())) > 1]
        if joins and len(cells) - cells.index(joins[-1]) <= 2:
            ways, title = len(set(joins[-1].sources())), title_of(joins[-1].node)
            if title == "add" and any(_skips(s, joins[-1], cells) for s in joins[-1].sources()):
                return "residual block"
            if title == "add" or "concat" in title:
                return f"{ways}-way {title}"
    if listed := _listed(cells):
        return listed
    if isinstance(block, Block) and block.region:
        return region_title(block.region)
    return count(len(cells), "operator")


def _skips(source: Cell, join: Cell, cells: Sequence[Cell]) -> bool:
    """Whether the value comes straight from before the block's other branch."""
    return source not in cells or any(source in c.sources() for c in cells if c is not join)


def _live(cells: Sequence[Cell]) -> Sequence[Cell]:
    return [cell for cell in cells if cell.mark != "removed"] or cells


def _listed(cells: Sequence[Cell]) -> str:
    text = " · ".join(title_of(cell.node) for cell in cells[:_LIST_WIDTH])
    return text if len(text) <= _LIST_WIDTH else ""


def _size(block: Block) -> str:
    if block.kind != "repeat":
        return count(len(_live(block.cells)), "operator")
    sizes = sorted(len(_live(cells_of(unit))) for unit in block.items)
    return f"{sizes[0]:,}–" * (sizes[0] < sizes[-1]) + f"{count(sizes[-1], 'operator')} each"


def _contents(block: Block, title: str, size: str) -> str:
    cells = _live(block.cells)
    if listed := _listed(cells):
        return "" if listed == title else listed
    heavy = [cell for cell in cells if family_of(cell.node) == "linear"]
    tally = Counter(title_of(cell.node) for cell in heavy or cells)
    facts = [f"{number:,} {name}" for name, number in tally.most_common(2)]
    if len(", ".join(facts)) > _LIST_WIDTH - 14:
        del facts[1:]
    if title.endswith(" operators"):
        return ", ".join(facts)
    return f"{size}: {', '.join(facts)}" + ", …" * (len(facts) < len(set(map(_title, cells))))


def _title(cell: Cell) -> str:
    return title_of(cell.node)


def _fused(block: Block) -> str:
    regions = {cell.region for cell in block.cells if cell.region.function.kind == "fused"}
    return f"in {len(regions):,} fused functions" if len(regions) > 1 else ""


def _swatches(cells: Sequence[Cell]) -> tuple[str, ...]:
    """A dash for each operator in turn or, where they are many, each family's share."""
    families = [family_of(cell.node) for cell in cells]
    if len(families) <= _MOST_SWATCHES:
        return tuple(families) if len(families) > 1 else ()
    families.sort(key=FAMILIES.index)
    return tuple(families[i * len(families) // _MOST_SWATCHES] for i in range(_MOST_SWATCHES))


def _main_family(block: Block) -> str:
    if block.kind == "branches" or len(block.cells) > _LONGEST_LAYER:
        return "block"
    families = [family_of(cell.node) for cell in block.cells]
    return next((family for family in ("linear", "reduce") if family in families), families[0])


def _what_varies(repeat: Block) -> str:
    units = [cells_of(unit) for unit in repeat.items]
    if len({wiring(cells) for cells in units}) > 1:
        return "structure and shapes vary" if _varies(units, "shapes", set) else "structure varies"
    found = [aspect for aspect in _ASPECTS if _varies(units, aspect, tuple)]
    return f"{' and '.join(found)} vary" if found else ""


def _varies(
    units: Sequence[Sequence[Cell]], aspect: str, gather: Callable[[Iterable[Hashable]], object]
) -> bool:
    first = gather(map(_ASPECTS[aspect], units[0]))
    return any(gather(map(_ASPECTS[aspect], cells)) != first for cells in units[1:])


def wiring(cells: Sequence[Cell]) -> Hashable:
    """The operators and the edges between them, whatever comes from outside."""
    place = {cell: index for index, cell in enumerate(cells)}
    return tuple(
        (
            cell.node.kind,
            cell.node.op,
            cell.node.label,
            *(
                (place.get(s), m) if s in place else None
                for _, s, m in cell.operands
                if type(s) is Cell
            ),
        )
        for cell in cells
    )


def likeness(unit: Block) -> object:
    """Equal for the units that one picture can stand for."""
    around = unit.region or unit.cells[0].region
    return wiring(unit.cells), tuple(
        (
            _ASPECTS["shapes"](cell),
            _ASPECTS["attributes"](cell),
            [source.type for source in cell.sources()],
            states_of(cell),
            cell.opens,
            cell.was and _ASPECTS["shapes"](cell.was),
            cell.region is not around and region_title(cell.region),
            backend_of(cell),
        )
        for cell in unit.cells
    )


def _side_by_side(repeat: Block, bodies: Bodies) -> bool:
    first, second = (cells_of(unit) for unit in repeat.items[:2])
    return set(first).isdisjoint(source for cell in second for source in bodies.sources[cell])


def ends_card(cells: Sequence[Cell]) -> Card:
    """One card for many inputs, or many outputs."""
    kind = cells[0].node.kind
    assert kind in SOURCES | SINKS
    titles = list(dict.fromkeys(title_of(cell.node) for cell in cells))
    types = {type_text(cell.type) for cell in cells}
    result = Line(types.pop(), "type") if len(types) == 1 else Line("shapes vary", "caveat")
    return Card(
        kind,
        titles[0] if len(titles) == 1 else f"{titles[0]} … {titles[-1]}",
        f"×{len(cells):,}",
        (result,) if result.text else (),
        states=states_within(cells),
    )
