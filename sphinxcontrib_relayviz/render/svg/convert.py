"""An SVG file as PDF or PNG.

Typst does it: one wheel for both formats on every platform, whose PDF has selectable text and is
the same from run to run. It letters in the host's fonts where it has those that we name.
"""

from functools import cache
from pathlib import Path
from typing import Literal

import font_roboto
import typst

from ...errors import RelayvizError
from .markup import size_of

#: A page that is the picture and nothing else. The picture is data, so no text in it is run.
_DOCUMENT = b"""
#set page(width: auto, height: auto, margin: 0pt)
#image(bytes(sys.inputs.svg), format: "svg", width: float(sys.inputs.width) * 1pt)
"""
_POINTS_PER_INCH = 72


def to_pdf(svg: str, scale: float) -> bytes:
    """A PDF of one page, with ``scale`` points for each of the picture's pixels."""
    return _compiled(svg, "pdf", scale, None)


def to_png(svg: str, scale: float) -> bytes:
    """An image with ``scale`` pixels for each of the picture's."""
    return _compiled(svg, "png", 1, _POINTS_PER_INCH * scale)


def _compiled(svg: str, format: Literal["pdf", "png"], scale: float, ppi: float | None) -> bytes:
    inputs = {"svg": svg, "width": f"{size_of(svg)[0] * scale:.3f}"}
    try:
        compiler = typst.Compiler(_DOCUMENT, font_paths=_fonts(), sys_inputs=inputs)
        # A fixed date keeps a PDF the same from one build to the next.
        data = compiler.compile(format=format, ppi=ppi, timestamp=0, pdf_tags=False)
    except typst.TypstError as error:
        raise RelayvizError(f"cannot make a {format.upper()} of the picture: {error}") from None
    assert isinstance(data, bytes)
    return data


@cache
def _fonts() -> typst.Fonts:
    return typst.Fonts(font_paths=[Path(font_roboto.__file__).parent])
