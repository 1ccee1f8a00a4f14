"""A whole drawing as one HTML page with the viewer. It needs no other file."""

from html import escape

from ...views.wording import printable
from ..drawing import Drawing
from ..html.assets import assets
from ..html.listings import pygments_css
from ..html.viewer import to_html

_STYLE = """
body { max-width: 90rem; margin: 1rem auto; padding: 0 1rem; }
:root { color-scheme: light dark; }
"""


def html_page(drawing: Drawing, title: str) -> str:
    """The drawing is for the target ``html``. The page is light or dark as the system is."""
    style, script = assets().values()
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(printable(title))}</title>"
        f"<style>{style}{_STYLE}{pygments_css()}</style></head>"
        f'<body data-theme="auto"><figure class="relay-graph">{to_html(drawing, "rv", {})}</figure>'
        f"<script>{script}</script></body></html>\n"
    )
