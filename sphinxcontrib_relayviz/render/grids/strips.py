"""The strips above and below a picture's grids: its loops, and the keys to its colours."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

from ...views.grids.model import Key, NestEntry, Paint
from ..layout.metrics import text_width
from .arrangement import PAGE_WIDTH, TICK_SIZE, Size, flow, text_width_of
from .cells import colour_classes, corner, hatching, lettered, moved, quoted, words
from .shapes import Box, outline

_CHIP_HEIGHT, _SWATCH_HEIGHT = 18, 15


class Piece(NamedTuple):
    shapes: str
    size: Size


def nest_strip(entries: Sequence[NestEntry]) -> Piece:
    return _in_rows(list(_nest(entries)), 4, PAGE_WIDTH)


def key_strip(keys: Sequence[Key], width: int) -> Piece:
    return _in_rows([piece for key in keys for piece in _key(key, width)], 18, width)


def _in_rows(pieces: Sequence[Piece], gap: int, width: int) -> Piece:
    """The pieces in centred rows."""
    found = flow([each.size for each in pieces], gap, width, row_gap=5)
    ends = {y: x + piece.size.width for (x, y), piece in zip(found.corners, pieces, strict=True)}
    shapes = (
        moved(x + (found.size.width - ends[y]) // 2, y, piece.shapes)
        for (x, y), piece in zip(found.corners, pieces, strict=True)
    )
    return Piece("".join(shapes), found.size)


def _nest(entries: Sequence[NestEntry]) -> Iterator[Piece]:
    """The loops from the outermost, each on a chip that says what part it plays."""
    for number, (name, text, role, is_nested) in enumerate(entries):
        start = 10 if number else 0
        dots = 16 if role == "colours" else 0
        width = ceil(text_width(name, 11, bold=True) + text_width(f" {text}")) + 12 + dots
        shapes = words(3, 13, "›" if is_nested else "·") if number else ""
        shapes += f'<rect x="{start}" width="{width}" height="{_CHIP_HEIGHT}" rx="4"/>'
        for hue in range(4 if dots else 0):
            x, y = start + 6 + hue % 2 * 6, 3 + hue // 2 * 6
            shapes += f'<g class="rv-hue-{hue} rv-tone-3"><path d="M{x} {y}h6v6h-6z"/></g>'
        label = f'<tspan class="rv-loop-name">{quoted(name)}</tspan> {quoted(text)}'
        shapes += f'<text x="{start + dots + (width - dots) / 2:g}" y="13">{label}</text>'
        yield Piece(f'<g class="rv-loop-{role}">{shapes}</g>', Size(start + width, _CHIP_HEIGHT))


def _key(key: Key, most: int) -> Iterator[Piece]:
    """A titled strip of swatches with their values in them. Without a title, words follow each."""
    if not key.entries:
        width = ceil(text_width_of(key.title))
        yield Piece(words(width / 2, 11, key.title), Size(width, _SWATCH_HEIGHT))
    elif not key.title:
        for look, text in key.entries:
            shapes = _swatch(look, 0, _SWATCH_HEIGHT) + words(20, 11, text, "rv-left")
            yield Piece(shapes, Size(20 + ceil(text_width_of(text)), _SWATCH_HEIGHT))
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
        yield Piece(shapes + lettered(labels, TICK_SIZE), size)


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
