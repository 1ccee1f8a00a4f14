"""A whole drawing as one self-contained SVG."""

import re
from html import escape

from ...views.wording import printable
from ..drawing import Drawing
from ..layout.metrics import TITLE_HEIGHT, TITLE_SIZE
from ..palette import standalone_css
from .panels import arrange, titled


def svg_page(drawing: Drawing) -> str:
    """``drawing`` is for the target ``svg``."""
    titles, bodies = zip(*titled(drawing), strict=True)
    if titles == ("",):
        return f"{bodies[0]}\n"
    style = f"<style>{standalone_css()}</style>"
    width, height, panels = arrange(drawing, [_size(body) for body in bodies])
    size = f'width="{width:.0f}" height="{height:.0f}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="rv-picture" {size} '
        f'viewBox="0 0 {width:.0f} {height:.0f}" role="img" '
        f'aria-label="{escape(printable(drawing.alt))}">{style}<rect class="rv-paper" {size}/>'
    ]
    for panel, body in zip(panels, bodies, strict=True):
        parts.append(f'<g transform="translate({panel.x:.0f} {panel.y:.0f})">')
        for row, line in enumerate(panel.title):
            place = f'x="{panel.width / 2:g}" y="{TITLE_SIZE + row * TITLE_HEIGHT}"'
            parts.append(f'<text class="rv-title" {place}>{escape(line)}</text>')
        x, y = panel.inset
        parts.append(body.replace(style, "", 1).replace("<svg ", f'<svg x="{x:g}" y="{y:g}" ', 1))
        parts.append("</g>")
    return "".join(parts) + "</svg>\n"


def _size(svg: str) -> tuple[float, float]:
    width, height = re.findall(r'viewBox="0 0 (\S+) (\S+)"', svg.partition(">")[0])[0]
    return float(width), float(height)
