"""Chooses the size of a picture's cells."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import ceil

from ...views.grids.model import MOST_LABELLED_CELLS, NO_ELEMENT, GridPicture
from .arrangement import PAGE_WIDTH, Arrangement, arrange
from .cells import FONT_SIZES, Scale, label_size, least_for_labels

#: Shrinking this far still leaves the smallest labels legible, which is better than none.
_WIDEST_LABELLED = 790
#: A picture that is no taller is seen whole in a window, with its heading.
_WINDOW_HEIGHT = 640
_CELL_SIZES = (26, 22, 18, 16, 14, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2)
#: One row of grids reads better than two, as long as a cell still holds a label of two digits.
_LEAST_IN_ONE_ROW = 11
#: Rather than have smaller cells than this, a picture may be as tall as a printed page.
_LEAST_WITHOUT_SCROLLING, _TALLEST = 8, 960
#: One row is not worth cells that are smaller than they could be by more than this factor.
_MOST_SHRINKING_FOR_ONE_ROW = 1.5


def best_arrangement(picture: GridPicture) -> Arrangement:
    """With a label in each cell if those fit, and else with the largest cells that fit a window."""
    for scale in _labelled_scales(picture):
        found = arrange(picture, scale)
        if found.flow.rows == 1 and _panels_fit(found) and found.flow.size.height <= _TALLEST:
            return found
        if scale.font == FONT_SIZES[-1] and _panels_fit(found, _WIDEST_LABELLED):
            return found
    tried = [arrange(picture, _scale(picture, size)) for size in _CELL_SIZES]
    fitting = [each for each in tried if _panels_fit(each)] or tried[-1:]
    return _best_of(_with_labels(picture, fitting) or fitting)


def _best_of(fitting: Sequence[Arrangement]) -> Arrangement:
    """They come from the largest cells to the smallest, and none is too wide."""
    low = [each for each in fitting if each.flow.size.height <= _WINDOW_HEIGHT]
    if low and low[0].scale.width >= _LEAST_WITHOUT_SCROLLING:
        least = max(_LEAST_IN_ONE_ROW, low[0].scale.width / _MOST_SHRINKING_FOR_ONE_ROW)
        return next((e for e in low if e.flow.rows == 1 and e.scale.width >= least), low[0])
    tall = (each for each in fitting if each.flow.size.height <= _TALLEST)
    return next((each for each in tall if each.scale.width <= _LEAST_IN_ONE_ROW), fitting[-1])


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
