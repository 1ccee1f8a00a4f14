"""A picture of grids as SVG shapes."""

from __future__ import annotations

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

from ...views.grids.model import NO_ELEMENT, Grid, GridPicture, Panel
from ..layout.metrics import text_width
from .arrangement import (
    LINE_HEIGHT,
    MAP_SIZE,
    TICK_HEIGHT,
    TICK_SIZE,
    TITLE_HEIGHT,
    Arrangement,
    Placed,
    Size,
    chip_width,
    facts_text,
    has_map,
    heading_lines,
    use_text,
)
from .cells import Scale, lettered, moved, painted, quoted, words
from .hooks import Hooked, hooks_of
from .shapes import Box, outline
from .strips import key_strip, nest_strip

_MARGIN, _GAP = 6, 14
#: Keys wrap at the width of the grids, but never below this.
_NARROWEST = 520


class Painting(NamedTuple):
    shapes: str
    size: Size
    #: For each grid, where the cells of each of its panels start.
    origins: list[list[tuple[int, int]]]
    #: For each grid, whether its hooks are among the shapes.
    has_hooks: list[bool]


def paint(picture: GridPicture, arranged: Arrangement, hooked: Hooked) -> Painting:
    width = max(arranged.flow.size.width, _NARROWEST)
    nest = nest_strip(picture.nest)
    keys = key_strip([e for e in picture.keys if arranged.scale.font or not e.needs_labels], width)
    width = max(arranged.flow.size.width, nest.size.width, keys.size.width)
    top = _MARGIN + (nest.size.height + _GAP if nest.shapes else 0)
    bottom = top + arranged.flow.size.height
    left = _MARGIN + (width - arranged.flow.size.width) // 2
    corners = [(left + x, top + y) for x, y in arranged.flow.corners]
    hooks = hooks_of(arranged, hooked)
    buffers: dict[str, list[str]] = {}
    for placed, (x, y), own in zip(arranged.grids, corners, hooks, strict=True):
        hook = "data-inverse" if placed.grid.is_inverse else "data-buffer"
        hook = "data-close-up" if placed.grid.is_close_up else hook
        name = f'{hook}="{quoted(placed.grid.buffer)}"'
        drawn = moved(x, y, _grid(placed, arranged.scale) + own)
        buffers.setdefault(name, []).append(f'<g class="rv-grid">{drawn}</g>')
    shapes = [
        moved(_MARGIN + (width - nest.size.width) // 2, _MARGIN, nest.shapes),
        *(f"<g {name}>{''.join(grids)}</g>" for name, grids in buffers.items()),
        moved(_MARGIN + (width - keys.size.width) // 2, bottom + _GAP, keys.shapes),
    ]
    height = bottom + (_GAP + keys.size.height if keys.shapes else 0) + _MARGIN
    origins = [
        [(x + dx, y + dy) for dx, dy in placed.origins]
        for placed, (x, y) in zip(arranged.grids, corners, strict=True)
    ]
    return Painting(
        "".join(shapes), Size(width + 2 * _MARGIN, height), origins, list(map(bool, hooks))
    )


def _grid(placed: Placed, scale: Scale) -> str:
    grid, paints = placed.grid, tuple(placed.grid.paints)
    parts = list(_heading(grid, placed.margin))
    parts += _axis_names(placed, scale)
    for panel, (x, y) in zip(grid.panels, placed.origins, strict=True):
        shapes = painted(panel.paints, len(panel.columns), paints, scale)
        shapes += _cell_labels(grid, panel, scale) + "".join(_ticks(panel, scale))
        if "written" in grid.use:
            shapes += _written_frame(panel, scale)
        parts.append(moved(x, y, shapes))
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
        yield moved(x, TITLE_HEIGHT + 2, _map(grid))
        x += MAP_SIZE + 6
    for number, line in enumerate(heading_lines(grid)):
        yield words(x, TITLE_HEIGHT + LINE_HEIGHT * number + 11, line, "rv-left")


def _map(grid: Grid) -> str:
    """The whole buffer in small, with the window on it. ``grid_frames.js`` can move that."""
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
    yield f'<g class="rv-numbers" font-size="{TICK_SIZE}">{"".join(columns)}'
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
