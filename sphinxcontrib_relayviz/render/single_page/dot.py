"""A whole drawing as DOT, and as one PDF page or PNG image.

Graphviz lays out each picture alone. We move the results to their places, and it draws them there.
"""

import re
from collections.abc import Iterator
from math import sqrt

from ..dot import lettering
from ..dot.source import dot_graph, titled_graph
from ..layout.engine import Engine
from ..layout.metrics import TEXT_SIZE, TITLE_SIZE
from ..palette import colour
from ..paper.sections import Section
from .panels import Panel, SinglePage, arrange, every_part, parts_of, wrapped

#: A point is drawn as two pixels, unless the image would pass one of the limits.
_PIXELS_PER_POINT = 2
_LONGEST_SIDE, _MOST_PIXELS = 32_000, 80_000_000
_SMALLEST_LEGIBLE_SCALE = 0.75
#: PDF readers need not show a page of over 200 inches, or 14,400 points.
_LONGEST_PAGE = 14_000
_INVISIBLE = 'shape=point width=0 style=invis label=""'

# Graphviz starts a line for each statement, and no label can hold a bare quote after "pos=".
_COORDINATES = re.compile(r'(?<=[\t\[])(pos|bb|lp|xlp|head_lp|tail_lp)="([-+\d.,;es!\s\\]*)"')
_POINT = re.compile(r"(-?[\d.]+(?:e[-+]?\d+)?),(-?[\d.]+(?:e[-+]?\d+)?)")
_STATEMENT = re.compile(
    r"^\t+(?:[a-z]+\d+(?: -> [a-z]+\d+)?(?=\s*[\[;])|subgraph cluster_\d+)", re.MULTILINE
)


def dot_graphs(sections: list[Section]) -> str:
    """A graph for each picture. They are of a drawing for the target ``dot``."""
    parts = every_part([parts_of(section, "dot") for section in sections])
    return "\n".join(titled_graph(each.body, wrapped([*each.above, *each.below])) for each in parts)


def printed_page(sections: list[Section], format: str, engine: Engine) -> tuple[bytes, bool]:
    """The PDF or PNG, and whether its text is large enough to read."""
    groups = [parts_of(section, "dot") for section in sections]
    placed = [engine.run(dot_graph(part.body), "dot").decode() for part in every_part(groups)]
    boxes = [_bounds(source) for source in placed]
    page = arrange(groups, [(right - left, top - bottom) for left, bottom, right, top in boxes])
    scale = _png_scale(page) if format == "png" else _pdf_scale(page)
    parts = [
        "digraph {",
        f'graph [layout=nop2 notranslate=true pad=0 margin=0 dpi="{72 * scale:.3f}"]',
        # The page is as large as what stands on it.
        f'corner [pos="0,0" {_INVISIBLE}]',
        f'opposite [pos="{page.width:.0f},{-page.height:.0f}" {_INVISIBLE}]',
    ]
    for index, (panel, source, box) in enumerate(zip(page.panels, placed, boxes, strict=True)):
        x, y = panel.x + panel.inset[0] - box[0], -panel.y - panel.inset[1] - box[3]
        parts += [*_lines(panel, index), _subgraph(source, index, x, y)]
    legible = format != "png" or scale >= _SMALLEST_LEGIBLE_SCALE
    return engine.run("\n".join([*parts, "}"]), format), legible


def _png_scale(page: SinglePage) -> float:
    longest, area = (
        max(page.width, page.height),
        page.width * page.height,
    )
    return min(_PIXELS_PER_POINT, _LONGEST_SIDE / longest, sqrt(_MOST_PIXELS / area))


def _pdf_scale(page: SinglePage) -> float:
    return min(1, _LONGEST_PAGE / max(page.width, page.height))


def _bounds(placed: str) -> list[float]:
    """Left, bottom, right and top. The graph's own come before those of its frames."""
    box = next(numbers for name, numbers in _COORDINATES.findall(placed) if name == "bb")
    return [float(number) for number in box.split(",")]


def _lines(panel: Panel, index: int) -> Iterator[str]:
    for row, (text, middle, is_title) in enumerate(panel.lines):
        x, y, label = panel.x + panel.width / 2, -panel.y - middle, lettering.text(text)
        size, ink = (TITLE_SIZE, "text") if is_title else (TEXT_SIZE, "muted")
        yield (
            f'line_{index}_{row} [pos="{x:.1f},{y:.1f}" shape=plain fontname="{lettering.FONT}" '
            f'fontsize={size} fontcolor="{colour(ink)}" '
            f"label=<{f'<b>{label}</b>' if is_title else label}>]"
        )


def _subgraph(placed: str, index: int, x: float, y: float) -> str:
    """The graph moved by ``x`` and ``y``, with names that no other picture has."""

    def moved(point: re.Match[str]) -> str:
        return f"{float(point[1]) + x:.2f},{float(point[2]) + y:.2f}"

    def attribute(match: re.Match[str]) -> str:
        unbroken = re.sub(r"\\\r?\n", "", match[2])
        return f'{match[1]}="{_POINT.sub(moved, unbroken)}"'

    body = _COORDINATES.sub(attribute, placed[placed.index("{") :])
    return _STATEMENT.sub(lambda match: re.sub(r"\d+", rf"\g<0>_{index}", match[0]), body)
