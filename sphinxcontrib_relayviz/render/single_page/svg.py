"""A whole drawing as one self-contained SVG."""

import re
from html import escape

from ...views.wording import printable
from ..layout.metrics import TEXT_SIZE, TITLE_SIZE
from ..palette import standalone_css
from ..paper.sections import Section
from .panels import Part, arrange, every_part, parts_of


def svg_page(sections: list[Section], alt: str) -> str:
    """They are of a drawing for the target ``svg``."""
    groups = [parts_of(section, "svg") for section in sections]
    bodies = [part.body for part in every_part(groups)]
    if list(every_part(groups)) == [Part([], sections[0].picture, [])]:
        return f"{bodies[0]}\n"
    style = f"<style>{standalone_css()}</style>"
    width, height, panels = arrange(groups, [_size(body) for body in bodies])
    size = f'width="{width:.0f}" height="{height:.0f}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="rv-picture" {size} '
        f'viewBox="0 0 {width:.0f} {height:.0f}" role="img" '
        f'aria-label="{escape(printable(alt))}">{style}<rect class="rv-paper" {size}/>'
    ]
    for panel, body in zip(panels, bodies, strict=True):
        parts.append(f'<g transform="translate({panel.x:.0f} {panel.y:.0f})">')
        for text, middle, is_title in panel.lines:
            baseline = middle + 0.35 * (TITLE_SIZE if is_title else TEXT_SIZE)
            place = f'x="{panel.width / 2:g}" y="{baseline:.0f}"' + ' class="rv-title"' * is_title
            parts.append(f"<text {place}>{escape(text)}</text>")
        x, y = panel.inset
        parts.append(body.replace(style, "", 1).replace("<svg ", f'<svg x="{x:g}" y="{y:g}" ', 1))
        parts.append("</g>")
    return "".join(parts) + "</svg>\n"


def _size(svg: str) -> tuple[float, float]:
    width, height = re.findall(r'viewBox="0 0 (\S+) (\S+)"', svg.partition(">")[0])[0]
    return float(width), float(height)
