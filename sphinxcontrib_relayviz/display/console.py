"""A diagram as a listing on standard output."""

import sys

from ..conflicts import conflicts
from ..errors import Diagnostic
from ..render.drawing import Drawing
from ..render.layout.engine import Engine
from ..render.pipeline import draw
from ..render.text.whole import listing
from ..views.wording import printable
from .figure import Figure


def print_listing(figure: Figure) -> list[Diagnostic]:
    """Prints the figure as text, and returns the warnings."""
    with Engine() as engine:
        drawing = draw(figure.series, figure.view, "text", engine)
    text, encoding = captioned_listing(figure, drawing), sys.stdout.encoding or "utf-8"
    # A listing has × in it, and a terminal may not.
    print(text.encode(encoding, "backslashreplace").decode(encoding), end="\n\n")
    return conflicts(figure.options) + drawing.warnings


def captioned_listing(figure: Figure, drawing: Drawing) -> str:
    caption = printable("".join(text for _, text in figure.caption()))
    return "\n".join(filter(None, (caption, listing(drawing, figure.view.blocks))))
