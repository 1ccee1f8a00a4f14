"""A layout's grids by place: thread by register, line by bank, or an index map's result."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from math import ceil
from typing import NamedTuple

from ...indexing import ADDRESS
from ..wording import count, shape_text
from . import banks
from .colours import Colouring, values_text
from .formulas import value
from .layout_grid import MOST_LABELLED_COLUMNS, LayoutGrid
from .layout_words import element_label
from .model import (
    MOST_LABELLED_CELLS,
    NO_ELEMENT,
    Grid,
    Key,
    Numbering,
    Paint,
    Panel,
    cut_if_slender,
    cut_panels,
)
from .tiles import BANK, BANKS, LINE, WORD_BITS, Tile
from .window import LONGEST_SIDE, MOST_CELLS, MOST_SLICES, Window

#: Side by side, panels of labelled cells fit a page with about this many columns in all.
_COLUMNS_ON_A_PAGE = 26
#: Four unlabelled panels of up to this many columns fit side by side, and so many rows fit a page.
_WIDEST_CUT_PANEL, _TALLEST_PANEL = 64, 128
#: Places in between are drawn as unused, unless they outnumber the used ones by this much.
_MOST_UNUSED = 4


class _Table(NamedTuple):
    """A panel, with an element or ``NO_ELEMENT`` in each cell."""

    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    elements: Sequence[int]


def inverse_grid(forward: LayoutGrid) -> tuple[Grid, list[Key]] | None:
    """The grid and its keys. None for plain memory, where it would only repeat the addresses."""
    tile = forward.tile
    if tile.is_index_map:
        return _mapped(forward), []
    if tile.has_banks:
        return _by_bank(forward)
    return _by_holder(forward) if tile.threads or len(tile.axes) > 1 else None


def _by_holder(forward: LayoutGrid) -> tuple[Grid, list[Key]]:
    tile, holders = forward.tile, forward.holders
    memory = [name for name in tile.axes if name not in holders]
    outer, down, across = tile.rows(holders[:-1]), tile.rows(holders[-1:]), tile.rows(memory)
    groups, rows, columns = sorted(set(outer)), _with_gaps(down), _with_gaps(across)
    shown = columns[:LONGEST_SIDE]
    rows_shown = rows[: 2 * MOST_CELLS // len(shown)]
    groups_shown = groups[: min(MOST_SLICES, max(2 * MOST_CELLS // (len(rows) * len(shown)), 1))]
    places = list(zip(outer, down, across, strict=True))
    held = _first_at(places, tile)
    tables = [
        _Table(
            ", ".join(f"{name} {each}" for name, each in zip(holders, group, strict=False)),
            _texts(rows_shown),
            _texts(shown),
            [held.get(place, NO_ELEMENT) for place in product([group], rows_shown, shown)],
        )
        for group in groups_shown
    ]
    is_cropped = (groups_shown, rows_shown, shown) != (groups, rows, columns)
    across_name = "register" if tile.threads and memory == [ADDRESS] else ", ".join(memory)
    grid = _side_by_side(_grid(forward, tables, forward.paints, held, is_cropped))
    title = f"{'thread' if tile.threads else holders[-1]} by {across_name or 'element'}"
    keys = [*forward.colouring.keys(), *_index_key(grid)]
    return replace(grid, facts=[title], axes=(holders[-1], across_name)), keys


def _by_bank(forward: LayoutGrid) -> tuple[Grid, list[Key]]:
    """Cells have the colour of their logical column, so a conflict is one colour in one bank."""
    tile, window = forward.tile, forward.tile.window
    per_line = max(BANKS * WORD_BITS // tile.bits, 1)
    addresses = tile.columns[ADDRESS]
    held = _first_at(addresses, tile)
    lines = range(min(addresses) // per_line, max(addresses) // per_line + 1)
    shown = lines[: 2 * MOST_CELLS // per_line]
    elements = [
        held.get(e, NO_ELEMENT) for e in range(shown.start * per_line, shown.stop * per_line)
    ]
    starts = (divmod(column * tile.bits, WORD_BITS) for column in range(per_line))
    table = _Table(
        "", list(map(str, shown)), ["" if rest else str(n) for n, rest in starts], elements
    )
    # Elements that share a word share a colour, as they do where the colour is the bank.
    columns = window.ranges[-1] if window.ranges else range(1)
    per_word = max(WORD_BITS // tile.bits, 1)
    colouring = Colouring(["column"], [columns[::per_word]])
    by_column = [Paint(colouring.colour(at // per_word)) for at in range(len(columns))]
    paints = by_column * (window.size // len(columns))
    for element in forward.moved:
        paints[element] = paints[element]._replace(is_changed=True)
    if has_runs := per_line > MOST_LABELLED_COLUMNS and len(elements) <= MOST_LABELLED_CELLS:
        _label_runs(paints, elements, per_line, tile)
    grid = _side_by_side(_grid(forward, [table], paints, held, shown != lines))
    keys = [*colouring.keys(), *_index_key(grid, has_runs)]
    return replace(grid, facts=["line by bank"], axes=(LINE, BANK)), keys


def _label_runs(paints: list[Paint], elements: Sequence[int], width: int, tile: Tile) -> None:
    """Give the paints of each run of neighbouring elements one label, such as ``3, 8–15``."""
    length = tile.window.sizes[-1]
    # A gap between the rows keeps a run within one of them.
    spaced = [None if each == NO_ELEMENT else each + each // length for each in elements]
    for run in banks.runs(spaced, width, banks.vector_length(tile)):
        if (first := elements[run.start]) != NO_ELEMENT:
            *row, column = tile.window.index_of(first)
            label = ", ".join([*map(str, row), values_text(range(column, column + len(run)))])
            for element in range(first, first + len(run)):
                paints[element] = paints[element]._replace(lines=(label,))


def _mapped(forward: LayoutGrid) -> Grid:
    tile = forward.tile
    sizes = tile.symbols | {f"n{at}": size for at, size in enumerate(tile.window.shape)}
    used = [range(min(tile.columns[e]), max(tile.columns[e]) + 1) for e in tile.axes]
    shape = [
        max(value(axis.extent, sizes), e.stop)
        for axis, e in zip(tile.layout.axes, used, strict=True)
    ]
    whole = [range(min(each.start, 0), size) for each, size in zip(used, shape, strict=True)]
    wanted = Window(tuple(shape), tuple(whole if tile.is_complete else used))
    window, held = wanted.cropped(), _first_at(tile.rows(tile.axes), tile)
    elements = [held.get(index, NO_ELEMENT) for index in product(*window.ranges)]
    tables = [
        _Table(*each[:3], elements[each.positions.start : each.positions.stop])
        for each in window.slices()
    ]
    grid = _grid(forward, tables, forward.paints, held, is_cropped=False)
    padding = wanted.size - len(held) if tile.is_complete else 0
    facts = shape_text(shape) + (
        f", with {count(padding, 'element')} of padding" if padding else ""
    )
    return replace(
        grid,
        title="After",
        panels=cut_if_slender(grid.panels),
        facts=[facts],
        axes=window.plane_names(tile.axes),
        notes=[*window.crop_note(wanted), *grid.notes],
        panels_in_a_row=window.slices_in_a_row,
    )


def _first_at(places: Sequence[Hashable], tile: Tile) -> dict[Hashable, int]:
    """The first element that each place holds."""
    return dict(zip(reversed(places), reversed(tile.elements), strict=True))


def _with_gaps(rows: Sequence[tuple[int, ...]]) -> list[tuple[int, ...]]:
    used = sorted(set(rows))
    if len(used[0]) != 1 or used[-1][0] - used[0][0] >= _MOST_UNUSED * len(used):
        return used
    return list(zip(range(used[0][0], used[-1][0] + 1)))


def _texts(rows: Sequence[tuple[int, ...]]) -> list[str]:
    return [",".join(map(str, each)) for each in rows]


def _side_by_side(grid: Grid) -> Grid:
    """With its tall panels cut into lower ones, as many of which as fit stand in a row."""
    height, width = len(grid.panels[0].rows), len(grid.panels[0].columns)
    if grid.size > MOST_LABELLED_CELLS:
        most = max(_TALLEST_PANEL, height // 4) if width <= _WIDEST_CUT_PANEL else height
    else:
        columns = len(grid.panels) * (width + 1)
        fitting = (n for n in (8, 16) if ceil(height / n) * columns <= _COLUMNS_ON_A_PAGE)
        most = next(fitting, 32)
    return replace(grid, panels=cut_panels(grid.panels, most))


def _grid(
    forward: LayoutGrid,
    tables: Sequence[_Table],
    paints: Sequence[Paint],
    held: Mapping[Hashable, int],
    is_cropped: bool,
) -> Grid:
    tile, numbering = forward.tile, Numbering()
    numbers = list(map(numbering.__getitem__, paints))
    # `NO_ELEMENT` finds this. An element that is not drawn may lie there, unless all are drawn.
    numbers.append(numbering[Paint(texture="padding" if tile.is_complete else "")])
    panels = [
        Panel(*each[:3], tuple(map(numbers.__getitem__, each.elements)), each.elements)
        for each in tables
    ]
    is_labelled = sum(len(each.elements) for each in tables) <= MOST_LABELLED_CELLS
    return Grid(
        tile.buffer.name,
        tile.buffer.name,
        [],
        panels,
        list(numbering),
        forward.elements,
        forward.hooks if is_labelled else None,
        partial(element_label, tile) if is_labelled else None,
        is_inverse=True,
        notes=list(_notes(tile, held, is_cropped)),
    )


def _notes(tile: Tile, held: Mapping[Hashable, int], is_cropped: bool) -> Iterator[str]:
    if is_cropped:
        yield "Cropped to the first places."
    if tile.window != tile.wanted:
        yield f"Only the elements {tile.window.text()} are drawn."
    if len(held) < len(set(zip(tile.elements, tile.rows(tile.axes), strict=True))):
        yield "Some places hold several elements, of which the first is drawn."


def _index_key(grid: Grid, has_runs: bool = False) -> list[Key]:
    return (
        [Key("In each cell: the element's logical index", [], needs_labels=not has_runs)]
        if grid.labels
        else []
    )
