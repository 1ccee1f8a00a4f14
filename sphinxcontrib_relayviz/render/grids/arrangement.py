"""Where a picture's grids and their panels stand, for cells of a given size."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from ...views.grids.model import Grid, GridPicture, Panel
from ..layout.metrics import text_width
from .cells import Scale

#: The width of a page's text in common themes. A wider picture is shrunk, and its labels with it.
PAGE_WIDTH = 740
TICK_SIZE, TICK_HEIGHT, LINE_HEIGHT, TITLE_HEIGHT = 9, 13, 14, 19
#: The longer side of the small map that shows where a window lies in its buffer.
MAP_SIZE = 30
_BETWEEN_PANELS, _BETWEEN_GRIDS, _BETWEEN_ROWS = 12, 22, 14
_SHORTEST_NOTE = 190


class Size(NamedTuple):
    width: int
    height: int


class Flow(NamedTuple):
    """Things in rows."""

    corners: list[tuple[int, int]]
    size: Size
    rows: int


def flow(
    sizes: Sequence[Size], gap: int, width: int = PAGE_WIDTH, row_gap: int | None = None
) -> Flow:
    corners: list[tuple[int, int]] = []
    x = y = right = bottom = 0
    rows = 1
    for size in sizes:
        if x and x + size.width > width:
            x, y, rows = 0, bottom + (gap if row_gap is None else row_gap), rows + 1
        corners.append((x, y))
        right, bottom = max(right, x + size.width), max(bottom, y + size.height)
        x += size.width + gap
    return Flow(corners, Size(right, bottom), rows)


class Placed(NamedTuple):
    """One grid, with all that is in it placed from its own upper left corner."""

    grid: Grid
    #: Where the cells of each panel start.
    origins: list[tuple[int, int]]
    #: The room for the numbers of the rows.
    margin: int
    notes: list[str]
    #: Where the notes start.
    notes_top: int
    size: Size


def chip_width(text: str) -> int:
    return ceil(text_width(text, 10)) + 12


def use_text(grid: Grid) -> str:
    return "read or written" if grid.use == "unknown" else grid.use


def facts_text(grid: Grid) -> str:
    """A layout's facts, which start a line of their own if it has no title."""
    text = ", ".join(grid.facts)
    return text if grid.title else text[:1].upper() + text[1:]


def has_map(grid: Grid) -> bool:
    return bool(grid.use) and not grid.elements.window.is_whole


def heading_lines(grid: Grid) -> list[str]:
    """What stands below the title. A layout's facts stand beside it."""
    if not grid.use:
        return []
    window = [grid.elements.window.text()] if has_map(grid) else []
    return [*grid.facts[:1], *window, *grid.facts[1:]]


def _heading_size(grid: Grid, lines: int) -> Size:
    beside = chip_width(use_text(grid)) if grid.use else text_width_of(facts_text(grid))
    title = text_width(grid.title, 13, bold=True) + 8 + beside
    below = max(map(text_width_of, heading_lines(grid)), default=0)
    width = max(title, below + (MAP_SIZE + 8 if has_map(grid) else 0))
    return Size(ceil(width), TITLE_HEIGHT + LINE_HEIGHT * lines + 3)


def text_width_of(text: str, size: int = 11) -> float:
    """The width of a line of any length. A card's lines are cut short, and these are not."""
    return sum(text_width(text[start : start + 64], size) for start in range(0, len(text), 64))


def _panel_size(panel: Panel, grid: Grid, scale: Scale, margin: int, top: int) -> Size:
    width = max(
        len(panel.columns) * scale.width,
        ceil(text_width(panel.title, 10)),
        ceil(text_width(grid.axes[1], 10)),
    )
    return Size(margin + width, top + len(panel.rows) * scale.height)


def place(grid: Grid, scale: Scale, heading_height: int) -> Placed:
    numbers = [each for panel in grid.panels for each in (panel.rows[0], panel.rows[-1])]
    margin = ceil(max(text_width(each, TICK_SIZE) for each in numbers)) + 4
    has_titles = any(panel.title for panel in grid.panels)
    top = TICK_HEIGHT + LINE_HEIGHT * has_titles
    left, above = (LINE_HEIGHT if name else 0 for name in grid.axes)
    sizes = [_panel_size(each, grid, scale, margin, top) for each in grid.panels]
    panels = flow(sizes, _BETWEEN_PANELS, _even_width(grid, sizes, PAGE_WIDTH - left), 8)
    heading = _heading_size(grid, heading_height)
    width = max(left + panels.size.width, left + margin + heading.width)
    origins = [(left + x + margin, heading.height + above + y + top) for x, y in panels.corners]
    if grid.notes:
        width = max(width, left + margin + _SHORTEST_NOTE)
    notes = [line for note in grid.notes for line in _wrapped(note, width - left - margin)]
    bottom = heading.height + above + panels.size.height
    height = bottom + (LINE_HEIGHT * len(notes) + 4 if notes else 0)
    return Placed(grid, origins, left + margin, notes, bottom + 4, Size(width, height))


def _even_width(grid: Grid, sizes: Sequence[Size], most: int) -> int:
    """The width of a row of panels. Slices of two dimensions form a table, if that fits."""
    step = sizes[0].width + _BETWEEN_PANELS
    fitting = max((most + _BETWEEN_PANELS) // step, 1)
    count = grid.panels_in_a_row
    if not 1 < count <= fitting:
        count = ceil(len(sizes) / ceil(len(sizes) / fitting))
    return max(count * step - _BETWEEN_PANELS, sizes[0].width) if len(set(sizes)) == 1 else most


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, max(int(width * len(text) / text_width_of(text)) - 1, 20))


class Arrangement(NamedTuple):
    scale: Scale
    grids: list[Placed]
    flow: Flow


def arrange(picture: GridPicture, scale: Scale) -> Arrangement:
    lines = max(len(heading_lines(grid)) for grid in picture.grids)
    placed = [place(grid, scale, lines) for grid in picture.grids]
    sizes = [each.size for each in placed]
    found = flow(sizes, _BETWEEN_GRIDS, row_gap=_BETWEEN_ROWS)
    if found.rows > 1:
        found = min(found, _stacked(sizes), key=lambda each: each.size.height)
    return Arrangement(scale, placed, found)


def _stacked(sizes: Sequence[Size]) -> Flow:
    """Rows in which low grids that follow one another stand in a column, beside the tall ones."""
    tallest = max(each.height for each in sizes)
    columns: list[Size] = []
    places: list[tuple[int, int]] = []
    for size in sizes:
        top = columns[-1].height + _BETWEEN_ROWS if columns else tallest
        if top + size.height > tallest:
            columns, top = [*columns, size], 0
        columns[-1] = Size(max(columns[-1].width, size.width), top + size.height)
        places.append((len(columns) - 1, top))
    found = flow(columns, _BETWEEN_GRIDS, row_gap=_BETWEEN_ROWS)
    corners = [(found.corners[at][0], found.corners[at][1] + top) for at, top in places]
    return Flow(corners, found.size, max(found.rows, 2))
