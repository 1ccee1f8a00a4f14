"""Chooses the size of a picture's cells, and where its grids and their panels stand."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

from ...views.grids.model import MOST_LABELLED_CELLS, NO_ELEMENT, Grid, GridPicture, Panel
from ..layout.metrics import text_width
from .cells import FONT_SIZES, Scale, label_size, least_for_labels

#: The width of a page's text in common themes. A wider picture is shrunk, and its labels with it.
PAGE_WIDTH = 740
#: Shrinking this far still leaves the smallest labels legible, which is better than none.
_WIDEST_LABELLED = 790
#: A picture that is no taller is seen whole in a window, with its heading.
_WINDOW_HEIGHT = 640
_CELL_SIZES = (26, 22, 18, 16, 14, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2)
#: One row of grids reads better than two, as long as a cell still holds a label of two digits.
_LEAST_IN_ONE_ROW = 11
#: Rather than have smaller cells than this, a picture may be as tall as a printed page.
_LEAST_WITHOUT_SCROLLING, _TALLEST = 8, 960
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
    window = grid.elements.window
    return (
        [*grid.facts[:1], *([window.text()] if has_map(grid) else []), *grid.facts[1:]]
        if grid.use
        else []
    )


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


def best_arrangement(picture: GridPicture) -> Arrangement:
    """With a label in each cell if those fit, and else with the largest cells that fit a window."""
    for scale in _labelled_scales(picture):
        found = arrange(picture, scale)
        is_last = scale.font == FONT_SIZES[-1]
        if _panels_fit(found, _WIDEST_LABELLED if is_last else PAGE_WIDTH) and (
            found.flow.rows == 1 or is_last
        ):
            return found
    tried = [arrange(picture, _scale(picture, size)) for size in _CELL_SIZES]
    fitting = [each for each in tried if _panels_fit(each)] or tried[-1:]
    fitting = _with_labels(picture, fitting) or fitting
    low = [each for each in fitting if each.flow.size.height <= _WINDOW_HEIGHT]
    in_one_row = [e for e in low if e.flow.rows == 1 and e.scale.width >= _LEAST_IN_ONE_ROW]
    if in_one_row and in_one_row[0].scale.width * 1.5 >= low[0].scale.width:
        return in_one_row[0]
    if low and low[0].scale.width >= _LEAST_WITHOUT_SCROLLING:
        return low[0]
    tall = (e for e in fitting if e.scale.width <= _LEAST_IN_ONE_ROW)
    return next((e for e in tall if e.flow.size.height <= _TALLEST), fitting[-1])


def _with_labels(picture: GridPicture, arrangements: Sequence[Arrangement]) -> list[Arrangement]:
    """Of small grids, the arrangements that fit a page and leave every region its label."""
    if any(grid.size > MOST_LABELLED_CELLS or grid.labels for grid in picture.grids):
        return []
    least = max(
        least_for_labels(panel.paints, len(panel.columns), tuple(grid.paints))
        for grid in picture.grids
        for panel in grid.panels
    )
    return [e for e in arrangements if e.scale.width >= least and e.flow.size.height <= _TALLEST]


def _panels_fit(found: Arrangement, width: int = PAGE_WIDTH) -> bool:
    return all(
        x + len(panel.columns) * found.scale.width <= width
        for each in found.grids
        for (x, _), panel in zip(each.origins, each.grid.panels, strict=True)
    )


def _scale(picture: GridPicture, size: int) -> Scale:
    """Square cells, unless runs of them have labels that need more height."""
    grid = picture.grids[0]
    lines = max((paint.lines for paint in grid.paints), key=len) if grid.labels else ()
    return Scale(size, max(size, ceil(label_size(lines, 9)[1]) + 5) if lines else size)


def _labelled_scales(picture: GridPicture) -> Iterator[Scale]:
    labels = set()
    for grid in picture.grids:
        if grid.labels is None:
            return
        elements = {each for panel in grid.panels for each in panel.elements} - {NO_ELEMENT}
        labels |= set(map(grid.labels, elements))
    for font in FONT_SIZES:
        widths, heights = zip(*(label_size(each or ("",), font) for each in labels), strict=True)
        # The largest cells have room to spare, and the smallest none.
        for spare in (7, 3) if font > FONT_SIZES[-1] else (1,):
            width, height = ceil(max(widths)) + spare, ceil(max(heights)) + 3 + spare // 2
            is_square = len(picture.grids) > 1
            yield Scale(max(width, 20), max(height, min(width, 24)) if is_square else height, font)
