"""A diagram as a notebook's output: the viewer, a plain image and a listing."""

import re
from base64 import b64encode
from dataclasses import replace
from html import escape
from uuid import uuid4

from ..conflicts import conflicts
from ..errors import Diagnostic
from ..options import html_options
from ..render.drawing import Drawing
from ..render.html.assets import assets
from ..render.html.viewer import to_html
from ..render.layout.engine import Engine
from ..render.paper.sections import sections
from ..render.pipeline import draw
from ..render.single_page.printed import png_page
from ..render.single_page.svg import svg_page
from ..render.svg.markup import size_of
from ..views.wording import printable
from .console import captioned_listing
from .envelope import sealed
from .figure import Figure

#: The figure's classes. The last two keep Jupyter from reading a name with dollar signs as
#: mathematics.
_CLASSES = "relay-graph rv-notebook tex2jax_ignore mathjax_ignore"
_STYLE = ".rv-notebook figcaption { margin-top: 0.5em; text-align: center; }"


def display(figure: Figure) -> list[Diagnostic]:
    """Makes the figure the output of the running cell, and returns the warnings."""
    from IPython.display import publish_display_data

    series, view = figure.series, figure.view
    with Engine() as engine:
        drawing = draw(series, view, "html", engine)
        text = captioned_listing(figure, draw(series, view, "text", engine))
        if view.view == "text":  # An image of text could be neither searched nor copied.
            publish_display_data({"text/plain": text})
            return conflicts(figure.options) + drawing.warnings
        # One image cannot go on over pages, so it has the blocks only if they are asked for.
        blocks = figure.options.get("blocks", "none")
        still = draw(series, replace(view, blocks=blocks), "svg", engine)
    svg = svg_page(sections(still, blocks), drawing.alt)
    png, _ = png_page(svg)
    width = round(size_of(svg)[0])
    alt = escape(printable(figure.options.get("alt", drawing.alt)))
    # The HTML has the SVG, which is a tenth of the size of the PNG. The PNG is there for LaTeX.
    image = f'<img src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}" alt="{alt}"/>'
    # The id is random, since a counter would start again with each kernel and clash with old
    # outputs.
    name, caption = f"rv{uuid4().hex[:12]}", _caption(figure)
    plain = f"{image}<div>{caption}</div>" if caption else image
    html = sealed(name, _viewer(figure, drawing, name), plain)
    publish_display_data(
        {"text/html": html, "image/png": b64encode(png).decode(), "text/plain": text},
        {"image/png": {"width": width}},
    )
    return conflicts(figure.options) + drawing.warnings


def _viewer(figure: Figure, drawing: Drawing, prefix: str) -> str:
    """The viewer's HTML with its own styles and script, since any other output may be cleared."""
    options = figure.options
    viewer = to_html(drawing, prefix, {}, **html_options(options))
    # JupyterLab would take a block's link for a file to open. The script needs none.
    viewer = re.sub(r"<a [^>]*>|</a>", "", viewer)
    classes = [_CLASSES, f"align-{options.get('align', 'default')}", options.get("class", "")]
    if caption := _caption(figure):
        caption = f"<figcaption>{caption}</figcaption>"
    style, script = assets().values()
    return (
        f'<style>{style}{_STYLE}</style><figure class="{escape(" ".join(classes).strip())}">'
        f"{viewer}{caption}</figure><script>{script}</script>"
    )


def _caption(figure: Figure) -> str:
    runs = ((tag, escape(printable(text))) for tag, text in figure.caption())
    return "".join(f"<{tag}>{text}</{tag}>" if tag else text for tag, text in runs)
