"""Places all of a drawing's pictures on one page, for files that cannot open a block or a tab."""

import re
from collections.abc import Iterator, Sequence
from math import ceil, inf, sqrt
from textwrap import wrap
from typing import NamedTuple

from ...views.wording import printable
from ..drawing import Drawing
from ..layout.metrics import TITLE_HEIGHT, TITLE_SIZE, WIDEST_FONT, text_width
from ..text.headings import heading

Size = tuple[float, float]

_MARGIN = 8
_BETWEEN_BLOCKS, _BETWEEN_STEPS, _BELOW_TITLE = 24, 48, 6
#: Steps stand side by side up to this width.
_WIDEST_ROW = 2400
_SHORTEST_TITLE_LINE, _LONGEST_TITLE_LINE = 40, 70


class Panel(NamedTuple):
    """A picture under its title. ``x`` and ``y`` are the top left corner of the title."""

    x: float
    y: float
    title: list[str]
    width: float
    #: Where the picture starts, from that corner.
    inset: Size


class SinglePage(NamedTuple):
    width: float
    height: float
    #: In the order of `titled`.
    panels: list[Panel]


def titled(drawing: Drawing) -> Iterator[tuple[str, str]]:
    """The title and the body of every picture, step by step."""
    for step in drawing.steps:
        for number, (title, body) in enumerate(step.pictures):
            yield printable(f"[{number}] {title}" if number else heading(step)), body


def title_lines(title: str, width: float = 0) -> list[str]:
    """About as wide as the picture. A long one breaks after the step's name and its counts."""
    fitting = int(width / text_width("n", TITLE_SIZE, bold=True))
    most = min(max(fitting, _SHORTEST_TITLE_LINE), _LONGEST_TITLE_LINE)
    phrases = re.split(r"(?<=:) | (?=\()", title) if len(title) > most else [title]
    return [line for phrase in phrases for line in wrap(phrase, most)]


def arrange(drawing: Drawing, sizes: Sequence[Size]) -> SinglePage:
    """``sizes`` has the width and height of each picture of `titled`."""
    titles = (title for title, _ in titled(drawing))
    parts = map(_titled_picture, titles, sizes)
    steps = [_step(*(next(parts) for _ in step.pictures)) for step in drawing.steps]
    whole = _rows(steps, _WIDEST_ROW, _BETWEEN_STEPS)
    return SinglePage(
        whole.width + 2 * _MARGIN, whole.height + 2 * _MARGIN, _moved(whole, _MARGIN, _MARGIN)
    )


def _titled_picture(title: str, size: Size) -> SinglePage:
    lines = title_lines(title, size[0])
    widths = (WIDEST_FONT * text_width(line, TITLE_SIZE, bold=True) for line in lines)
    width = ceil(max([size[0], *widths]))
    top = TITLE_HEIGHT * len(lines) + _BELOW_TITLE * bool(lines)
    panel = Panel(0, 0, lines, width, ((width - size[0]) // 2, top))
    return SinglePage(width, top + ceil(size[1]), [panel])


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
