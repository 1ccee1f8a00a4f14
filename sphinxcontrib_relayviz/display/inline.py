"""Diagrams with no Sphinx behind them: a notebook's output, or a terminal's."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING
from uuid import uuid4

from ..options import html_options
from ..render.drawing import Drawing
from ..render.html.assets import assets
from ..render.html.viewer import to_html
from ..render.layout.engine import Engine
from ..render.text.headings import listing
from .figure import Figure

if TYPE_CHECKING:
    from ..render.pipeline import Target

#: With those that keep Jupyter from reading a name with dollar signs as mathematics.
_CLASSES = "relay-graph rv-notebook tex2jax_ignore mathjax_ignore"
#: An output clips what hangs out of it, as a card's details do from a short diagram.
_STYLE = (
    ".rv-notebook:has(.rv-details) { min-height: 580px; }"
    ".rv-notebook figcaption { margin-top: 0.5em; text-align: center; }"
)
#: The inline reST that captions commonly hold. Each group is named for its HTML element.
_MARKUP = re.compile(
    r"``(?P<code>.+?)``"
    r"|(?::[\w:.+-]+:)?`(?P<span>[^`]+?)(?: <[^`]+>)?`_{0,2}"
    r"|(?<![\w*])(?:\*\*(?P<strong>\S.*?)\*\*|\*(?P<em>[^\s*].*?)(?<!\s)\*)(?![\w*])"
)


def in_notebook() -> bool:
    """A shell with no kernel is IPython in a terminal."""
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


def display(figure: Figure) -> list[str]:
    """Returns the warnings."""
    from IPython.display import publish_display_data

    drawing = _draw(figure, "html")
    text = _listing(figure, _draw(figure, "text"))
    publish_display_data({"text/html": _html(figure, drawing), "text/plain": text})
    return [warning.text() for warning in drawing.warnings]


def print_listing(figure: Figure) -> list[str]:
    """Returns the warnings."""
    drawing = _draw(figure, "text")
    text, encoding = _listing(figure, drawing), sys.stdout.encoding or "utf-8"
    # A listing has × in it, and a terminal may not.
    print(text.encode(encoding, "backslashreplace").decode(encoding), end="\n\n")
    return [warning.text() for warning in drawing.warnings]


def _draw(figure: Figure, target: Target) -> Drawing:
    from ..render.pipeline import draw

    with Engine() as engine:
        return draw(figure.series, figure.view, target, engine)


def _listing(figure: Figure, drawing: Drawing) -> str:
    caption = "".join(text for _, text in _caption(figure))
    return "\n".join(filter(None, (caption, listing(drawing))))


def _html(figure: Figure, drawing: Drawing) -> str:
    """Whole in itself, since any other output may be cleared."""
    options = figure.options
    # A counter would start again with the kernel, beside the outputs of the last one.
    viewer = to_html(drawing, f"rv{uuid4().hex[:12]}", {}, **html_options(options))
    # JupyterLab would take a block's link for a file to open. The script needs none.
    viewer = re.sub(r"<a [^>]*>|</a>", "", viewer)
    classes = [_CLASSES, f"align-{options.get('align', 'default')}", options.get("class", "")]
    caption = "".join(
        f"<{tag}>{escape(text)}</{tag}>" if tag else escape(text) for tag, text in _caption(figure)
    )
    if caption:
        caption = f"<figcaption>{caption}</figcaption>"
    style, script = assets().values()
    return (
        f'<style>{style}{_STYLE}</style><figure class="{escape(" ".join(classes).strip())}">'
        f"{viewer}{caption}</figure><script>{script}</script>"
    )


def _caption(figure: Figure) -> Iterator[tuple[str, str]]:
    """Runs of text, each with its element. Only Sphinx knows where a role leads."""
    caption, done = figure.options.get("caption", ""), 0
    for match in _MARKUP.finditer(caption):
        yield "", caption[done : match.start()]
        yield match.lastgroup or "", match[match.lastgroup or 0]
        done = match.end()
    yield "", caption[done:]
