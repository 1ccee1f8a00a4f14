"""Paints the cells of one panel: their colours, lines, outlines, textures and labels."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache
from html import escape
from math import ceil
from typing import NamedTuple, TypeVar

from ...views.grids.model import GREY, Colour, Paint
from ...views.wording import printable
from ..layout.metrics import text_width
from .shapes import Box, boxes, filled, outline

_Kind = TypeVar("_Kind", bound=Hashable)

#: The sizes of a label's first line, from the best. A second line is in the smallest.
FONT_SIZES = (11, 10, 9, 8)
#: Below these sizes in pixels, lines between cells, outlines and corner marks hide the colours.
_LEAST_FOR_LINES, _LEAST_FOR_OUTLINES, _LEAST_FOR_CORNERS = 6, 5, 9
#: More regions than this in a panel are a texture, and their outlines and labels only noise.
_MOST_REGIONS = 1100
_HATCH_STEP = 5


class Scale(NamedTuple):
    """The size of a cell, in pixels."""

    width: int
    height: int
    #: The size of the first line in each cell, if each has a label of its own.
    font: int = 0


def words(x: float, y: float, text: str, classes: str = "") -> str:
    given = f' class="{classes}"' if classes else ""
    return f'<text{given} x="{round(x, 1):g}" y="{round(y, 1):g}">{escape(printable(text))}</text>'


def moved(x: int, y: int, shapes: str) -> str:
    return f'<g transform="translate({x} {y})">{shapes}</g>' if shapes else ""


def quoted(text: str) -> str:
    return escape(printable(text))


def colour_classes(colour: Colour) -> str:
    return f"rv-hue-{'grey' if colour.hue == GREY else colour.hue} rv-tone-{colour.shade}"


class _Cells(NamedTuple):
    numbers: tuple[int, ...]
    columns: int
    paints: tuple[Paint, ...]

    def by(self, kind_of: Callable[[Paint], _Kind | None]) -> dict[_Kind, list[Box]]:
        """Boxes around neighbours of one kind. None and False are no kind."""
        kinds = list(map(kind_of, self.paints))
        numbers = {kind: number for number, kind in enumerate(dict.fromkeys(kinds))}
        if not any(numbers):
            return {}
        found = boxes(self.numbers, self.columns, tuple(map(numbers.__getitem__, kinds)))
        return {kind: found[number] for kind, number in numbers.items() if kind and number in found}


@lru_cache(maxsize=128)
def painted(numbers: tuple[int, ...], columns: int, paints: tuple[Paint, ...], scale: Scale) -> str:
    """The cells, from the origin. Each of ``numbers`` is a position in ``paints``."""
    cells = _Cells(numbers, columns, paints)
    fills = "".join(
        f'<g class="{colour_classes(colour)}">{filled(found)}</g>'
        for colour, found in cells.by(lambda paint: None if paint.second else paint.colour).items()
    )
    fills += "".join(_halves(cells))
    parts = [f'<g transform="scale({scale.width} {scale.height})">{fills}</g>'] if fills else []
    parts += _lines(len(numbers), columns, scale)
    parts += _textures(cells, scale)
    parts += _changes(cells, scale)
    parts += _regions(cells, scale)
    return "".join(parts)


def _halves(cells: _Cells) -> Iterator[str]:
    """Cells with two owners, each cut along its diagonal."""
    pairs = cells.by(lambda paint: paint.second and paint.colour and (paint.colour, paint.second))
    for (first, second), found in pairs.items():
        units = found if sum(e.width * e.height for e in found) > _MOST_REGIONS else _units(found)
        upper = "".join(f"M{x} {y}h{w}l-{w} {h}z" for x, y, w, h in units)
        lower = "".join(f"M{x + w} {y}v{h}h-{w}z" for x, y, w, h in units)
        for colour, path in ((first, upper), (second, lower)):
            yield f'<g class="{colour_classes(colour)}"><path d="{path}"/></g>'


def _units(found: Sequence[Box]) -> list[Box]:
    return [
        Box(e.x + x, e.y + y, 1, 1) for e in found for y in range(e.height) for x in range(e.width)
    ]


def _lines(count: int, columns: int, scale: Scale) -> Iterator[str]:
    """The lines between the cells, and around them. A wrapped vector's last row may be short."""
    rows, rest = divmod(count, columns)
    width, height = columns * scale.width, rows * scale.height
    if min(scale[:2]) >= _LEAST_FOR_LINES:
        across = "".join(f"M0 {y * scale.height}h{width}" for y in range(1, rows + bool(rest)))
        down = "".join(
            f"M{x * scale.width} 0v{height + (scale.height if x < rest else 0)}"
            for x in range(1, columns)
        )
        yield f'<path class="rv-rules" d="{across}{down}"/>'
    tail = f"H{rest * scale.width}v{scale.height}" if rest else ""
    yield f'<path class="rv-bounds" d="M0 0h{width}v{height}{tail}H0z"/>'


def _textures(cells: _Cells, scale: Scale) -> Iterator[str]:
    for texture, found in cells.by(lambda paint: paint.texture).items():
        path = "".join(hatching(_in_pixels(each, scale)) for each in found[:_MOST_REGIONS])
        if len(found) > _MOST_REGIONS:
            yield _flat(found, scale, colour_classes(Colour(GREY, 0)))
        else:
            yield f'<path class="rv-hatch rv-hatch-{texture}" d="{path}"/>'


def _flat(found: Sequence[Box], scale: Scale, classes: str) -> str:
    return (
        f'<g class="{classes}" transform="scale({scale.width} {scale.height})">{filled(found)}</g>'
    )


def _in_pixels(box: Box, scale: Scale) -> Box:
    return Box(
        box.x * scale.width,
        box.y * scale.height,
        box.width * scale.width,
        box.height * scale.height,
    )


def hatching(box: Box) -> str:
    """Diagonal lines across a box in pixels, which meet those of its neighbours."""
    x, y, width, height = box
    lines = []
    for total in range(
        (x + y) // _HATCH_STEP * _HATCH_STEP + _HATCH_STEP, x + y + width + height, _HATCH_STEP
    ):
        left, right = max(x, total - y - height), min(x + width, total - y)
        lines.append(f"M{left} {total - left}l{right - left}-{right - left}")
    return "".join(lines)


def corner(x: int, y: int, size: int) -> str:
    """The mark of a change, in the upper right corner that is at this point."""
    return f"M{x - size} {y}h{size}v{size}z"


def _changes(cells: _Cells, scale: Scale) -> Iterator[str]:
    """A corner on each cell that changed. Where that is too small to see, the others are paler."""
    if not any(paint.is_changed for paint in cells.paints):
        return
    if min(scale[:2]) < _LEAST_FOR_CORNERS:
        yield _flat(cells.by(lambda paint: not paint.is_changed).get(True, []), scale, "rv-veil")
    elif changed := cells.by(lambda paint: paint.is_changed).get(True):
        size = min(7, scale.width // 2, scale.height // 2)
        path = "".join(
            corner((e.x + 1) * scale.width, e.y * scale.height, size) for e in _units(changed)
        )
        yield f'<path class="rv-moved" d="{path}"/>'


def _regions(cells: _Cells, scale: Scale) -> Iterator[str]:
    """An outline around each owner's cells, with its label unless each cell has its own."""
    regions = cells.by(lambda paint: (paint.lines, paint.group) if paint.lines else None)
    every = [box for found in regions.values() for box in found]
    if not every or len(every) > _MOST_REGIONS:
        return
    sides = (min(box.width * scale.width, box.height * scale.height) for box in every)
    if sum(side >= _LEAST_FOR_OUTLINES for side in sides) * 2 > len(every):
        yield f'<path class="rv-regions" d="{outline(every, scale.width, scale.height)}"/>'
    if not scale.font:
        labelled = [
            (lines, _in_pixels(box, scale))
            for (lines, _), found in regions.items()
            for box in found
        ]
        yield from _region_labels([each for each in labelled if each[0][0]])


def least_for_labels(numbers: tuple[int, ...], columns: int, paints: tuple[Paint, ...]) -> int:
    """The side of the smallest square cell with which every region has room for its label."""
    regions = _Cells(numbers, columns, paints).by(lambda paint: paint.lines)
    sides = (
        max(width / box.width, height / box.height)
        for lines, found in regions.items()
        for width, height in [label_size(lines, FONT_SIZES[-1])]
        for box in found
    )
    return ceil(max(sides, default=0))


def _region_labels(labelled: Sequence[tuple[tuple[str, ...], Box]]) -> Iterator[str]:
    """In one size. If few fit there are none: labels on some regions only would single them out."""
    for font in FONT_SIZES:
        fitting = [(shown, box) for lines, box in labelled if (shown := _fitted(lines, box, font))]
        is_last = font == FONT_SIZES[-1]
        if fitting and len(fitting) >= len(labelled) * (0.7 if is_last else 1):
            yield lettered([(lines, x + w / 2, y + h / 2) for lines, (x, y, w, h) in fitting], font)
            return


def _fitted(lines: tuple[str, ...], box: Box, font: int) -> tuple[str, ...]:
    """As many of the lines as fit."""
    for count in range(len(lines), 0, -1):
        width, height = label_size(lines[:count], font)
        if width <= box.width and height <= box.height:
            return lines[:count]
    return ()


def label_size(lines: Sequence[str], font: int) -> tuple[float, float]:
    small = FONT_SIZES[-1]
    widths = [text_width(line, small if at else font) for at, line in enumerate(lines)]
    return max(widths, default=0) + 1.5, font + 1 + (small + 2) * (len(lines) - 1)


def lettered(labels: Sequence[tuple[Sequence[str], float, float]], font: int) -> str:
    """Labels of one or two lines, each about its centre."""
    small, firsts, seconds = FONT_SIZES[-1], [], []
    for lines, x, y in labels:
        rise = (small + 2) / 2 if len(lines) > 1 else 0
        firsts.append(words(x, y - rise + 0.36 * font, lines[0]))
        seconds += [words(x, y + font / 2 + 1 + 0.36 * small, line) for line in lines[1:]]
    rest = f'<g class="rv-second" font-size="{small}">{"".join(seconds)}</g>' if seconds else ""
    return f'<g class="rv-first" font-size="{font}">{"".join(firsts)}</g>{rest}'
