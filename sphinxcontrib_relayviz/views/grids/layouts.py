"""The view ``layout``: a layout alone, an index map, or the layouts of a kernel's buffers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf, prod
from typing import TYPE_CHECKING, NamedTuple

from ...errors import Diagnostic, OptionError
from ...indexing import Buffer, Indexing
from ...shapes import bare_shape, parse_values
from ..wording import count, shape_text, some
from .inverse_grids import inverse_grid
from .kernels import colour_names, is_drawable, missing_symbols, range_text, symbol_values
from .layout_grid import LayoutGrid
from .model import MOST_LABELLED_CELLS, GridPicture, Key, Paint
from .tiles import BANKS, WORD_BITS, Tile, shape_of
from .window import MOST_CELLS

if TYPE_CHECKING:
    from ...options import ViewOptions

_MOST_BUFFERS = 12
#: The rows and columns of a large tile that are also drawn with labels.
_CORNER = (8, 16)


class LayoutPictures(NamedTuple):
    #: One for each buffer.
    by_element: list[GridPicture]
    #: For those that have an inverse of their own.
    by_place: list[GridPicture]
    summary: str
    #: How many elements moved.
    moved: int
    notes: list[str]
    #: A warning for each name in the options that nothing here has.
    unmatched: dict[str, Diagnostic]


def layout_pictures(
    kernel: Indexing, earlier: Indexing | None, options: ViewOptions
) -> LayoutPictures:
    """Raises OptionError."""
    buffers, notes = _chosen_buffers(kernel, options)
    tiles = [_tile(buffer, kernel, options) for buffer in buffers]
    by_element, by_place, moves = [], [], []
    for tile in tiles:
        before = _earlier_tile(tile, earlier, options) if earlier else None
        moved = tile.moved_from(before) if before else set()
        moves += [(len(moved), tile.window.size)] if before else []
        colours = [name for name in colour_names(options.color_by) if name in tile.columns]
        forward = LayoutGrid(tile, colours, moved)
        pictures = _pictures(forward)
        by_element += [pictures[0], *_close_up(forward, kernel)]
        by_place += pictures[1:]
    if tiles[0].is_index_map and not bare_shape(options.shapes):
        shape = shape_text(tiles[0].window.shape)
        notes.append(f"An index map has no shape of its own. This one is drawn on {shape}.")
    summary = _summary(moves) if earlier else ""
    unmatched = dict(_unmatched(tiles, options))
    return LayoutPictures(by_element, by_place, summary, sum(n for n, _ in moves), notes, unmatched)


def _pictures(forward: LayoutGrid) -> list[GridPicture]:
    """The picture of the elements, and that of the places if it has one of its own."""
    grid, name = forward.grid(), forward.tile.buffer.name
    marks = [Key("", [(Paint(is_changed=True), "moved")])] if forward.moved else []
    alt = f"The layout of {name}" if name else "A layout"
    own = GridPicture(f"{alt}: {grid.facts[0]}", [grid], forward.keys() + marks)
    if (found := inverse_grid(forward)) is None:
        return [own]
    inverse, keys = found
    if forward.tile.is_index_map:
        alt = f"An index map from {grid.facts[0]} to {inverse.facts[0]}"
        return [GridPicture(alt, [grid, inverse], own.keys)]
    return [own, GridPicture(f"{alt}, {inverse.facts[0]}", [inverse], keys + marks)]


def _close_up(whole: LayoutGrid, kernel: Indexing) -> list[GridPicture]:
    """For a tile too large for labels: its corner with them, in the same colours."""
    tile = whole.tile
    has_labels = whole.has_runs or (whole.is_labelled and not whole.is_wide)
    if has_labels or tile.is_index_map or tile.layout.is_row_major or tile.fixed:
        return []
    size = (_CORNER[0], BANKS * WORD_BITS // max(tile.bits, 16)) if tile.has_banks else _CORNER
    corner = Tile(tile.buffer, kernel, tile.symbols, tile.window.shape, tile.dtype, {}, size)
    close = LayoutGrid(corner, whole.colouring.names, set(), whole.colouring)
    words = f"its corner {corner.window.text()}, enlarged"
    grid = replace(close.grid(), facts=[words], hooks=None, notes=(), is_close_up=True)
    return [GridPicture(words.capitalize(), [grid], close.keys()[-1:])]


def _chosen_buffers(kernel: Indexing, options: ViewOptions) -> tuple[list[Buffer], list[str]]:
    """Those with a layout of their own come first. A large one that is row-major says nothing."""
    if not kernel.name:
        return list(kernel.buffers), []
    symbols = symbol_values(kernel, options.shapes)

    def size(buffer: Buffer) -> float:
        is_known = not missing_symbols(buffer.shape, kernel, symbols)
        return prod(shape_of(buffer, kernel, symbols, "")) if is_known else inf

    def is_dull(buffer: Buffer) -> bool:
        """In shared memory even a row-major tile has banks to show."""
        most = MOST_CELLS if buffer.scope.startswith("shared") else MOST_LABELLED_CELLS
        return _is_row_major(buffer) and size(buffer) > most

    known = [each for each in kernel.buffers if each.layout and is_drawable(each)]
    if not known:
        raise OptionError(f"{kernel.name} has no buffer whose layout is known", "view")
    known.sort(key=lambda each: (_is_row_major(each), not each.scope.startswith("shared")))
    drawn = [each for each in known if not is_dull(each)] or known[:1]
    plain = [each for each in known if each not in drawn]
    left_out = {
        "Row-major, and not drawn": plain,
        "Not drawn, for want of room": drawn[_MOST_BUFFERS:],
        "Layout not known yet": [each for each in kernel.buffers if not each.layout],
    }
    notes = [
        f"{why}: {some([e.name for e in each], 12)}." for why, each in left_out.items() if each
    ]
    return drawn[:_MOST_BUFFERS], notes


def _is_row_major(buffer: Buffer) -> bool:
    return bool(buffer.layout and buffer.layout.is_row_major)


def _tile(buffer: Buffer, kernel: Indexing, options: ViewOptions, shape: str = "") -> Tile:
    symbols = symbol_values(kernel, options.shapes)
    found = shape_of(buffer, kernel, symbols, shape or options.shapes)
    # A kernel's buffers have types of their own.
    dtype = "" if kernel.name else options.dtype
    return Tile(buffer, kernel, symbols, found, dtype, parse_values(options.at))


def _earlier_tile(tile: Tile, earlier: Indexing, options: ViewOptions) -> Tile | None:
    """The same elements in the step before, if it has them."""
    shape = "x".join(map(str, tile.window.shape))
    for buffer in (e for e in earlier.buffers if e.name == tile.buffer.name and e.layout):
        try:
            before = _tile(buffer, earlier, options, "" if earlier.name else shape)
        except OptionError:
            return None
        return before if before.window == tile.window else None
    return None


def _summary(moves: Sequence[tuple[int, int]]) -> str:
    if not moves:
        return "The shapes differ, so no element is marked"
    moved, total = map(sum, zip(*moves, strict=True))
    return f"{moved:,} of {count(total, 'element')} moved" if moved else "No element moved"


def _unmatched(tiles: Sequence[Tile], options: ViewOptions) -> Iterator[tuple[str, Diagnostic]]:
    axes = list(dict.fromkeys(name for tile in tiles for name in tile.columns))
    for name in (each for each in colour_names(options.color_by) if each not in axes):
        message = f"color-by {name!r} is no axis of this layout, which has {', '.join(axes)}"
        yield f"color-by {name}", Diagnostic("option", message, option="color-by")
    names = list(dict.fromkeys([*axes, *(name for tile in tiles for name in tile.dimensions)]))
    for name, number in parse_values(options.at).items():
        having = [tile for tile in tiles if name in tile.columns or name in tile.dimensions]
        if not having:
            message = (
                f"at {name!r} is no axis or dimension of this layout, which has {', '.join(names)}"
            )
            yield f"at {name}", Diagnostic("option", message, option="at")
        elif all(name in tile.misses for tile in having):
            message = (
                f"at {name}={number} holds nothing: {name} is {range_text(having[0].misses[name])}"
            )
            yield f"at {name}", Diagnostic("option", message, option="at")
