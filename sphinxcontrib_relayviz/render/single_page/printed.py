"""A whole drawing's SVG as one PDF page or PNG image, within what their readers can open."""

from math import sqrt

from ..svg.convert import to_pdf, to_png
from ..svg.markup import size_of

#: An SVG's pixel is drawn as two, unless the image would pass one of the limits.
_SHARPNESS = 2
_LONGEST_SIDE, _MOST_PIXELS = 32_000, 80_000_000
_SMALLEST_LEGIBLE_SCALE = 0.75
#: PDF readers need not show a page of over 200 inches, or 14,400 points.
_LONGEST_PAGE = 14_000


def pdf_page(svg: str) -> bytes:
    return to_pdf(svg, min(1, _LONGEST_PAGE / max(size_of(svg))))


def png_page(svg: str, sharpness: float = _SHARPNESS) -> tuple[bytes, bool]:
    """The image, and whether its text is large enough to read."""
    width, height = size_of(svg)
    scale = min(sharpness, _LONGEST_SIDE / max(width, height), sqrt(_MOST_PIXELS / width / height))
    return to_png(svg, scale), scale >= _SMALLEST_LEGIBLE_SCALE
