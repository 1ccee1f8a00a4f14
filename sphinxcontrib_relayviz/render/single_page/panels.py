"""Places all of a drawing's pictures on one page, for files that cannot open a block or a tab."""

import re
from collections.abc import Iterator, Sequence
from math import ceil, inf, sqrt
from textwrap import wrap
from typing import NamedTuple

from ..layout.metrics import (
    LINE_HEIGHT,
    TEXT_SIZE,
    TITLE_HEIGHT,
    TITLE_SIZE,
    WIDEST_FONT,
    text_width,
)
from ..paper.grids import Grid, GridCell, code_grid, legend_grid, table_grid
from ..paper.sections import Section

Size = tuple[float, float]

_MARGIN = 8
_BETWEEN_BLOCKS, _BETWEEN_STEPS, _BELOW_TITLE = 24, 48, 6
#: Steps stand side by side up to this width.
_WIDEST_ROW = 2400
_SHORTEST_TITLE_LINE, _LONGEST_TITLE_LINE = 40, 70


class Part(NamedTuple):
    """A picture, with the sentences above and below it."""

    above: list[str]
    body: str
    below: Sequence[str] = ()


class SectionParts(NamedTuple):
    #: One under the other: the first picture, and its legend.
    column: list[Part]
    #: Its blocks and its code.
    others: list[Part]


class TextLine(NamedTuple):
    text: str
    #: Its middle, from the top of its panel.
    y: float
    is_title: bool


class Panel(NamedTuple):
    """A part in its place. ``x`` and ``y`` are its top left corner."""

    x: float
    y: float
    lines: list[TextLine]
    width: float
    #: Where the picture starts, from that corner.
    inset: Size


class SinglePage(NamedTuple):
    width: float
    height: float
    #: In the order of `every_part`.
    panels: list[Panel]


def parts_of(section: Section, target: str) -> SectionParts:
    """``target`` is that of the drawing: ``svg`` or ``dot``."""
    costs = section.costs
    grid = table_grid(costs) if costs.rows else Grid([[GridCell("")]])
    above = list(filter(None, (*section.headings, section.moved)))
    column = [Part(above, section.picture or grid.body(target))]
    if costs.legend and section.picture:
        column.append(Part([], legend_grid(costs).body(target)))
    column[-1] = column[-1]._replace(below=list(filter(None, (costs.totals, section.note))))
    others = [Part([title], body) for title, body in section.blocks]
    for title, language, text, note in section.code:
        others.append(Part([title], code_grid(text, language == "diff").body(target), [note]))
    return SectionParts(column, others)


def every_part(groups: Sequence[SectionParts]) -> Iterator[Part]:
    return (part for column, others in groups for part in (*column, *others))


def wrapped(sentences: Sequence[str], width: float = 0) -> list[str]:
    """About as wide as the picture. A long one breaks after the step's name and its counts."""
    fitting = int(width / text_width("n", TITLE_SIZE, bold=True))
    most = min(max(fitting, _SHORTEST_TITLE_LINE), _LONGEST_TITLE_LINE)
    return [
        line
        for text in sentences
        for phrase in (re.split(r"(?<=:) (?!\[)| (?=\()", text) if len(text) > most else [text])
        for line in wrap(phrase, most)
    ]


def arrange(groups: Sequence[SectionParts], sizes: Sequence[Size]) -> SinglePage:
    """``sizes`` has the width and height of each picture of `every_part`."""
    panels = map(_panel, every_part(groups), sizes)
    steps = [
        _step(_column([next(panels) for _ in column]), *(next(panels) for _ in others))
        for column, others in groups
    ]
    whole = _rows(steps, _WIDEST_ROW, _BETWEEN_STEPS)
    return SinglePage(
        whole.width + 2 * _MARGIN, whole.height + 2 * _MARGIN, _moved(whole, _MARGIN, _MARGIN)
    )


def _panel(part: Part, size: Size) -> SinglePage:
    above, below = wrapped(part.above, size[0]), wrapped(part.below, size[0])
    top = TITLE_HEIGHT * len(above) + _BELOW_TITLE * bool(above)
    bottom = top + ceil(size[1]) + _BELOW_TITLE * bool(below)
    lines = [TextLine(text, (row + 0.5) * TITLE_HEIGHT, True) for row, text in enumerate(above)]
    for row, text in enumerate(below):
        lines.append(TextLine(text, bottom + (row + 0.5) * LINE_HEIGHT, False))
    widths = (text_width(text, TITLE_SIZE if bold else TEXT_SIZE, bold) for text, _, bold in lines)
    width = ceil(max(size[0], WIDEST_FONT * max(widths, default=0)))
    panel = Panel(0, 0, lines, width, ((width - size[0]) // 2, top))
    return SinglePage(width, bottom + LINE_HEIGHT * len(below), [panel])


def _column(parts: Sequence[SinglePage]) -> SinglePage:
    width, height, panels = max(part.width for part in parts), 0.0, []
    for part in parts:
        panels += _moved(part, (width - part.width) // 2, height)
        height += part.height
    return SinglePage(width, height, panels)


def _step(first: SinglePage, *blocks: SinglePage) -> SinglePage:
    """The blocks go in rows beside the first picture or below it, as best fills a screen."""
    if not blocks:
        return first
    side = sqrt(sum(block.width * block.height for block in blocks))
    choices = (
        _rows([first, _rows(blocks, width, _BETWEEN_BLOCKS)], beside, _BETWEEN_BLOCKS)
        for beside in (inf, 0)
        for width in (first.width, *(side * tenths / 10 for tenths in range(10, 31)))
    )
    return min(choices, key=lambda page: page.width + 2 * page.height)


def _rows(parts: Sequence[SinglePage], widest: float, gap: float) -> SinglePage:
    x = y = width = height = 0.0
    panels = []
    for part in parts:
        if x and x + part.width > widest:
            x, y = 0, height + gap
        panels += _moved(part, x, y)
        width, height = max(width, x + part.width), max(height, y + part.height)
        x += part.width + gap
    return SinglePage(width, height, panels)


def _moved(part: SinglePage, x: float, y: float) -> list[Panel]:
    return [panel._replace(x=panel.x + x, y=panel.y + y) for panel in part.panels]
