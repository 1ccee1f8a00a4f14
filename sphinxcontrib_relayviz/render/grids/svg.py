"""A picture of grids as SVG shapes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape
from math import ceil, prod
from typing import NamedTuple

from ...views.grids.model import NO_ELEMENT, Grid, GridPicture, Key, NestEntry, Paint, Panel
from ...views.wording import printable
from ..layout.metrics import text_width
from .arrangement import (
    LINE_HEIGHT,
    MAP_SIZE,
    PAGE_WIDTH,
    TICK_HEIGHT,
    TICK_SIZE,
    TITLE_HEIGHT,
    Arrangement,
    Placed,
    Size,
    chip_width,
    facts_text,
    flow,
    has_map,
    heading_lines,
    text_width_of,
    use_text,
)
from .cells import Scale, colour_classes, corner, hatching, lettered, painted, words
from .shapes import Box, outline

_MARGIN, _GAP = 6, 14
_CHIP_HEIGHT, _SWATCH_HEIGHT = 18, 15
#: Keys wrap at the width of the grids, but never below this.
_NARROWEST = 520
#: Each hook lists its owners, which on a large buffer can outweigh the rest of the page. Windows on
#: buffers of more elements than this have hooks only while those take at most so many bytes.
_ALWAYS_HOOKED, _MOST_HOOK_BYTES = 128 * 128, 70_000


class Painting(NamedTuple):
    shapes: str
    size: Size
    #: For each grid, where the cells of each of its panels start.
    origins: list[list[tuple[int, int]]]


class _Piece(NamedTuple):
    shapes: str
    size: Size


def paint(picture: GridPicture, arranged: Arrangement, *, with_hooks: bool = True) -> Painting:
    width = max(arranged.flow.size.width, _NARROWEST)
    nest = _in_rows(list(_nest(picture.nest)), 4, PAGE_WIDTH)
    keys = _in_rows([piece for key in picture.keys for piece in _key(key, width)], 18, width)
    width = max(arranged.flow.size.width, nest.size.width, keys.size.width)
    top = _MARGIN + (nest.size.height + _GAP if nest.shapes else 0)
    bottom = top + arranged.flow.size.height
    left = _MARGIN + (width - arranged.flow.size.width) // 2
    corners = [(left + x, top + y) for x, y in arranged.flow.corners]
    hooks = _all_hooks(arranged) if with_hooks else [""] * len(corners)
    buffers: dict[str, list[str]] = {}
    for placed, (x, y), own in zip(arranged.grids, corners, hooks, strict=True):
        hook = "data-inverse" if placed.grid.is_inverse else "data-buffer"
        hook = "data-close-up" if placed.grid.is_close_up else hook
        name = f'{hook}="{_quoted(placed.grid.buffer)}"'
        buffers.setdefault(name, []).append(_moved(x, y, _grid(placed, arranged.scale) + own))
    shapes = [
        _moved(_MARGIN + (width - nest.size.width) // 2, _MARGIN, nest.shapes),
        *(f"<g {name}>{''.join(grids)}</g>" for name, grids in buffers.items()),
        _moved(_MARGIN + (width - keys.size.width) // 2, bottom + _GAP, keys.shapes),
    ]
    height = bottom + (_GAP + keys.size.height if keys.shapes else 0) + _MARGIN
    origins = [
        [(x + dx, y + dy) for dx, dy in placed.origins]
        for placed, (x, y) in zip(arranged.grids, corners, strict=True)
    ]
    return Painting("".join(shapes), Size(width + 2 * _MARGIN, height), origins)


def _moved(x: int, y: int, shapes: str) -> str:
    return f'<g transform="translate({x} {y})">{shapes}</g>' if shapes else ""


def _quoted(text: str) -> str:
    return escape(printable(text))


def _in_rows(pieces: Sequence[_Piece], gap: int, width: int) -> _Piece:
    """The pieces in centred rows."""
    found = flow([each.size for each in pieces], gap, width, row_gap=5)
    ends = {y: x + piece.size.width for (x, y), piece in zip(found.corners, pieces, strict=True)}
    shapes = (
        _moved(x + (found.size.width - ends[y]) // 2, y, piece.shapes)
        for (x, y), piece in zip(found.corners, pieces, strict=True)
    )
    return _Piece("".join(shapes), found.size)


def _grid(placed: Placed, scale: Scale) -> str:
    grid, paints = placed.grid, tuple(placed.grid.paints)
    parts = list(_heading(grid, placed.margin))
    parts += _axis_names(placed, scale)
    for panel, (x, y) in zip(grid.panels, placed.origins, strict=True):
        shapes = painted(panel.paints, len(panel.columns), paints, scale)
        shapes += _cell_labels(grid, panel, scale) + "".join(_ticks(panel, scale))
        if "written" in grid.use:
            shapes += _written_frame(panel, scale)
        parts.append(_moved(x, y, shapes))
    for number, line in enumerate(placed.notes):
        y = placed.notes_top + LINE_HEIGHT * number + 11
        parts.append(words(placed.margin, y, line, "rv-left"))
    return "".join(parts)


def _written_frame(panel: Panel, scale: Scale) -> str:
    """What is written has a heavy frame, which needs no colour."""
    box = Box(0, 0, len(panel.columns), len(panel.rows))
    return f'<path class="rv-written" d="{outline([box], scale.width, scale.height)}"/>'


def _heading(grid: Grid, x: int) -> Iterator[str]:
    if grid.title:
        yield words(x, 13, grid.title, "rv-title rv-left")
    beside = x + (ceil(text_width(grid.title, 13, bold=True)) + 6 if grid.title else 0)
    if grid.use:
        text = use_text(grid)
        kind = "rv-chip-solid" if "written" in grid.use else "rv-chip-open"
        yield (
            f'<g class="{kind}" font-size="10"><rect x="{beside}" y="1" width="{chip_width(text)}" '
            f'height="15" rx="7.5"/>{words(beside + chip_width(text) / 2, 12, text)}</g>'
        )
    else:
        yield words(beside, 13, facts_text(grid), "rv-left")
    if has_map(grid):
        yield _moved(x, TITLE_HEIGHT + 2, _map(grid))
        x += MAP_SIZE + 6
    for number, line in enumerate(heading_lines(grid)):
        yield words(x, TITLE_HEIGHT + LINE_HEIGHT * number + 11, line, "rv-left")


def _map(grid: Grid) -> str:
    """The whole buffer in small, with the window on it."""
    window = grid.elements.window
    sides = [(window.ranges[at], window.shape[at]) for at in window.plane]
    (rows, height), (columns, width) = [(range(1), 1), *sides][-2:]
    most = max(height, width)
    full = [max(round((MAP_SIZE - 5) * size / most), 6) for size in (width, height)]
    parts = [
        max(len(part) / size * side, 2)
        for part, size, side in zip((columns, rows), (width, height), full, strict=True)
    ]
    x, y = (
        min(part.start / size * side, side - length)
        for part, size, side, length in zip(
            (columns, rows), (width, height), full, parts, strict=True
        )
    )
    return (
        f'<rect class="rv-map" width="{full[0]}" height="{full[1]}"/><rect class="rv-map-window" '
        f'x="{x:.1f}" y="{y:.1f}" width="{parts[0]:.1f}" height="{parts[1]:.1f}"/>'
    )


def _axis_names(placed: Placed, scale: Scale) -> Iterator[str]:
    grid, (x, y) = placed.grid, placed.origins[0]
    down, across = grid.axes
    has_titles = any(panel.title for panel in grid.panels)
    if across:
        above = y - TICK_HEIGHT - LINE_HEIGHT * has_titles - 3
        yield words(x, above, f"{across} →", "rv-axis rv-left")
    if down:
        name = words(0, 0, f"← {down}", "rv-axis rv-right")
        yield f'<g transform="translate(9 {y}) rotate(-90)">{name}</g>'


def _ticks(panel: Panel, scale: Scale) -> Iterator[str]:
    """The numbers of the rows and columns, of as many as have room, and the panel's title."""
    if panel.title:
        yield words(0, -TICK_HEIGHT - 3, panel.title, "rv-slice rv-left")
    widest = max(text_width(each, TICK_SIZE) for each in (panel.columns[0], *panel.columns[-8:]))
    across = _step(widest + (3 if scale.width >= widest + 3 else 10), scale.width)
    down = _step(TICK_SIZE + (1 if scale.height > TICK_SIZE else 6), scale.height)
    columns = (
        words((at + 0.5) * scale.width, -4, text)
        for at, text in enumerate(panel.columns)
        if text and at % across == 0
    )
    rows = (
        words(-4, (at + 0.5) * scale.height + 3.2, text)
        for at, text in enumerate(panel.rows)
        if text and at % down == 0
    )
    yield f'<g font-size="{TICK_SIZE}">{"".join(columns)}'
    yield f'<g class="rv-row-numbers">{"".join(rows)}</g></g>'


def _step(needed: float, cell: int) -> int:
    """A power of two, as tiles are."""
    return 1 << max(ceil(needed / cell) - 1, 0).bit_length()


def _cell_labels(grid: Grid, panel: Panel, scale: Scale) -> str:
    if not (scale.font and grid.labels):
        return ""
    labels = [
        (lines, (x + 0.5) * scale.width, (y + 0.5) * scale.height)
        for at, element in enumerate(panel.elements)
        if element != NO_ELEMENT and (lines := grid.labels(element))
        for y, x in [divmod(at, len(panel.columns))]
    ]
    return lettered(labels, scale.font)


def _all_hooks(arranged: Arrangement) -> list[str]:
    found, room = [], _MOST_HOOK_BYTES
    for placed in arranged.grids:
        is_small = prod(placed.grid.elements.window.shape) <= _ALWAYS_HOOKED
        hooks, size = [], 0
        for hook in _hooks(placed, arranged.scale):
            hooks.append(hook)
            if (size := size + len(hook)) > room and not is_small:
                hooks, size = [], 0
                break
        room -= size
        found.append("".join(hooks))
    return found


def _hooks(placed: Placed, scale: Scale) -> Iterator[str]:
    """An invisible square on each cell, with its index and its owners."""
    grid = placed.grid
    if grid.hooks is None:
        return
    for panel, (left, top) in zip(grid.panels, placed.origins, strict=True):
        placing = f"translate({left} {top}) scale({scale.width} {scale.height})"
        yield f'<g class="rv-hooks" transform="{placing}">'
        for at, element in enumerate(panel.elements):
            if element != NO_ELEMENT:
                y, x = divmod(at, len(panel.columns))
                index = ",".join(map(str, grid.elements.window.index_of(element)))
                given = "".join(f' data-{k}="{_quoted(v)}"' for k, v in grid.hooks(element).items())
                yield f'<path data-index="{index}"{given} d="M{x} {y}h1v1h-1z"/>'
        yield "</g>"


def _nest(entries: Sequence[NestEntry]) -> Iterator[_Piece]:
    """The loops from the outermost, each on a chip that says what part it plays."""
    for number, (name, text, role) in enumerate(entries):
        start = 10 if number else 0
        dots = 16 if role == "colours" else 0
        width = ceil(text_width(name, 11, bold=True) + text_width(f" {text}")) + 12 + dots
        shapes = words(3, 13, "›") if number else ""
        shapes += f'<rect x="{start}" width="{width}" height="{_CHIP_HEIGHT}" rx="4"/>'
        for hue in range(4 if dots else 0):
            x, y = start + 6 + hue % 2 * 6, 3 + hue // 2 * 6
            shapes += f'<g class="rv-hue-{hue} rv-tone-3"><path d="M{x} {y}h6v6h-6z"/></g>'
        label = f'<tspan class="rv-loop-name">{_quoted(name)}</tspan> {_quoted(text)}'
        shapes += f'<text x="{start + dots + (width - dots) / 2:g}" y="13">{label}</text>'
        yield _Piece(f'<g class="rv-loop-{role}">{shapes}</g>', Size(start + width, _CHIP_HEIGHT))


def _key(key: Key, most: int) -> Iterator[_Piece]:
    """A titled strip of swatches with their values in them. Without a title, words follow each."""
    if not key.entries:
        width = ceil(text_width_of(key.title))
        yield _Piece(words(width / 2, 11, key.title), Size(width, _SWATCH_HEIGHT))
    elif not key.title:
        for look, text in key.entries:
            shapes = _swatch(look, 0, _SWATCH_HEIGHT) + words(20, 11, text, "rv-left")
            yield _Piece(shapes, Size(20 + ceil(text_width_of(text)), _SWATCH_HEIGHT))
    else:
        start = ceil(text_width(key.title, bold=True)) + 6
        step = max(ceil(max(text_width(text, TICK_SIZE) for _, text in key.entries)) + 4, 14)
        step = max(step, min(20, (most - start) // len(key.entries)))
        shapes = words(start - 6, 11, key.title, "rv-key-title rv-right")
        shapes += "".join(
            _swatch(e, start + n * step, step) for n, (e, _) in enumerate(key.entries)
        )
        labels = [
            ((text,), start + (n + 0.5) * step, 7.5) for n, (_, text) in enumerate(key.entries)
        ]
        size = Size(start + step * len(key.entries), _SWATCH_HEIGHT)
        yield _Piece(shapes + lettered(labels, TICK_SIZE), size)


def _swatch(look: Paint, x: int, width: int) -> str:
    box = Box(x, 0, width, _SWATCH_HEIGHT)
    path = outline([box])
    shapes = (
        f'<g class="{colour_classes(look.colour)}"><path d="{path}"/></g>' if look.colour else ""
    )
    if look.texture:
        shapes += f'<path class="rv-hatch rv-hatch-{look.texture}" d="{hatching(box)}"/>'
    if look.is_changed:
        shapes += f'<path class="rv-moved" d="{corner(x + width, 0, 7)}"/>'
    return f'{shapes}<path class="rv-rules" d="{path}"/>'
