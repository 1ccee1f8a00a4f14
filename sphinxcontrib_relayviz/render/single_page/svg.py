"""A whole drawing as one self-contained SVG."""

from html import escape

from ...views.wording import printable
from ..layout.metrics import TEXT_SIZE, TITLE_SIZE
from ..paper.sections import Section
from ..svg.markup import size_of, svg_element, svg_file
from .panels import Captioned, SectionPictures, arrange, every_picture, pictures_of


def svg_page(sections: list[Section], alt: str) -> str:
    """The sections are of a drawing for the target ``svg``."""
    return _page([pictures_of(section, "svg") for section in sections], alt) + "\n"


def titled_svg(body: str, title: str) -> str:
    """One picture as a file, under its title if it has one."""
    return _page([SectionPictures([[Captioned([title], body)]], [])], title)


def _page(groups: list[SectionPictures], alt: str) -> str:
    pictures = list(every_picture(groups))
    if len(pictures) == 1 and not any((*pictures[0].above, *pictures[0].below)):
        return svg_file(pictures[0].body)
    width, height, panels = arrange(groups, [size_of(each.body) for each in pictures])
    parts = []
    for panel, picture in zip(panels, pictures, strict=True):
        parts.append(f'<g transform="translate({panel.x:.0f} {panel.y:.0f})">')
        for text, middle, is_title in panel.lines:
            baseline = middle + 0.35 * (TITLE_SIZE if is_title else TEXT_SIZE)
            look = ' class="rv-title"' if is_title else ""
            place = f'x="{panel.width / 2:g}" y="{baseline:.0f}"'
            parts.append(f"<text {place}{look}>{escape(printable(text))}</text>")
        x, y = panel.inset
        parts += [picture.body.replace("<svg ", f'<svg x="{x:g}" y="{y:g}" ', 1), "</g>"]
    return svg_file(svg_element(round(width), round(height), "".join(parts), alt))
