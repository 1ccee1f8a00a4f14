"""Places all of a drawing's pictures on one page, for files that cannot open a block or a tab."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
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
from ..paper.sections import Section
from ..paper.typeset import Cell, Typeset, typeset_code, typeset_legend, typeset_table
from ..parts import Chart, Legend, Note, Picture, Table
from ..svg.markup import chart_svg
from ..text.terminal import printable_lines

Size = tuple[float, float]

_MARGIN = 8
_BETWEEN_BLOCKS, _BETWEEN_STEPS, _BELOW_TITLE = 24, 48, 6
#: Steps stand side by side up to this width.
_WIDEST_ROW = 2400
#: And so do the charts of one tab, up to the width of a wide window.
_WIDEST_CHARTS = 1400
_SHORTEST_TITLE_LINE, _LONGEST_TITLE_LINE = 40, 70
#: `text_width` measures no more of a line than a card would show, which is 72 characters.
_SHORTEST_NOTE_LINE, _LONGEST_NOTE_LINE = 50, 72


class Captioned(NamedTuple):
    """A picture, with the sentences above and below it."""

    above: list[str]
    body: str
    below: Sequence[str] = ()


class SectionPictures(NamedTuple):
    #: Rows that stand one under the other: the first picture or some charts, then a legend.
    rows: list[list[Captioned]]
    #: Its blocks and its code.
    others: list[Captioned]


class TextLine(NamedTuple):
    text: str
    #: Its middle, from the top of its panel.
    y: float
    is_title: bool


class Panel(NamedTuple):
    """A captioned picture in its place. ``x`` and ``y`` are its top left corner."""

    x: float
    y: float
    lines: list[TextLine]
    width: float
    #: Where the picture starts, from that corner.
    inset: Size


class SinglePage(NamedTuple):
    width: float
    height: float
    #: In the order of `every_picture`.
    panels: list[Panel]


def pictures_of(section: Section, target: str) -> SectionPictures:
    """Every part of a section as a captioned picture. ``target`` is ``svg`` or ``dot``."""
    others = [Captioned([title], body) for title, body in section.blocks]
    for code in section.code:
        body = typeset_code(code.text, code.language == "diff").body(target)
        others.append(Captioned([code.title], body, [code.note]))
    rows = _top_rows(section, target)
    if others and not (section.headings or section.top or section.note):
        rows = [[others.pop(0)]]
    return SectionPictures(rows, others)


def _top_rows(section: Section, target: str) -> list[list[Captioned]]:
    """Headings and notes become captions: of the picture before them, or else of the first."""
    blank = Typeset([[Cell("")]]).body(target)
    rows: list[list[Captioned]] = []
    above = list(section.headings)

    def add_note(words: str) -> None:
        if len(rows[-1]) > 1:  # It speaks of all the charts, and not of the last.
            rows.append([Captioned([], blank)])
        last = rows[-1][0]
        rows[-1] = [last._replace(below=[*last.below, words])]

    for previous, part in pairwise((None, *section.top)):
        assert part is not None
        if isinstance(part, Note):
            (add_note if rows else above.append)(part.text)
        elif not isinstance(part, Chart):
            rows.append([Captioned([] if rows else above, body_of(part, target))])
        else:
            if not rows and above:
                rows.append([Captioned(above, blank)])
            if not isinstance(previous, Chart):
                rows.append([])
            rows[-1].append(Captioned([part.title], body_of(part, target)))
    rows = rows or [[Captioned(above, blank)]]
    if section.note:
        add_note(section.note)
    return rows


def body_of(part: Picture | Chart | Table | Legend, target: str) -> str:
    """The part as one picture. DOT cannot hold a chart's shapes, so it gets the chart's text."""
    match part:
        case Picture():
            return part.body
        case Chart() if target == "svg":
            return chart_svg(part)
        case Chart():
            return typeset_code(printable_lines(part.text), is_diff=False).body(target)
        case Table():
            return typeset_table(part).body(target)
        case Legend():
            return typeset_legend(part).body(target)


def every_picture(groups: Sequence[SectionPictures]) -> Iterator[Captioned]:
    return (each for rows, others in groups for row in (*rows, others) for each in row)


def wrapped(sentences: Sequence[str], width: float = 0) -> list[str]:
    """Titles in lines about as wide as the picture. A long one breaks after the step's name."""
    fitting = int(width / text_width("n", TITLE_SIZE, bold=True))
    most = min(max(fitting, _SHORTEST_TITLE_LINE), _LONGEST_TITLE_LINE)
    return [
        line
        for text in sentences
        for phrase in (re.split(r"(?<=:) (?!\[)| (?=\()", text) if len(text) > most else [text])
        for line in wrap(phrase, most)
    ]


def arrange(groups: Sequence[SectionPictures], sizes: Sequence[Size]) -> SinglePage:
    """Places the pictures on one page. ``sizes`` has the size of each of `every_picture`."""
    panels = map(_panel, every_picture(groups), sizes)
    steps = []
    for rows, others in groups:
        lines = [
            _rows([next(panels) for _ in row], _WIDEST_CHARTS, _BETWEEN_BLOCKS) for row in rows
        ]
        steps.append(_step(_column(lines), *(next(panels) for _ in others)))
    whole = _rows(steps, _WIDEST_ROW, _BETWEEN_STEPS)
    return SinglePage(
        whole.width + 2 * _MARGIN, whole.height + 2 * _MARGIN, _moved(whole, _MARGIN, _MARGIN)
    )


def _panel(part: Captioned, size: Size) -> SinglePage:
    letters = max(int(size[0] / text_width("n")), _SHORTEST_NOTE_LINE)
    above = wrapped(part.above, size[0])
    below = [line for note in part.below for line in wrap(note, min(letters, _LONGEST_NOTE_LINE))]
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
