"""Checks cached SVG, and makes it ready for the page or the file that it goes into."""

import re
from collections.abc import Callable, Mapping
from html import escape, unescape

from ...views.wording import printable
from ..palette import standalone_css
from ..parts import Chart, Frame

_ATTRIBUTE = (
    r"(?:class|id|role|aria-[a-z]+|tabindex|viewBox|transform|width|height|points|font-size"
    r"|stroke-width|stroke-dasharray"
    r'|[xyrd]|[rcd][xy]|[xy][12]|data-[a-z-]+)="[^"<>]*"'
    r'|href="#rv-ID-\d+"|xmlns="http://www\.w3\.org/2000/svg"'
)
_ELEMENT = "svg|g|a|title|rect|circle|line|polygon|polyline|path|text|tspan"
_FOREIGN = re.compile(rf"<(?!/(?:{_ELEMENT})>|(?:{_ELEMENT})(?: (?:{_ATTRIBUTE}))*/?>)")
_BLOCK_LINK = re.compile(r'<a href="#rv-ID-(\d+)">')
_ANCHOR = re.compile(r'<rect class="rv-anchor" id="([^"]*)" data-cell="(\d+)"')
_CHART_LOOK = re.compile(r'<svg [^>]*class="rv-picture rv-chart-([\w-]+)"')
_DOCS_LINK = re.compile(r'<a data-docs="([^"]*)">(.*?)</a>')
_PICTURE = re.compile(r"<svg .*?</svg>", re.DOTALL)
_LINK_TARGET = re.compile(r'(<a(?: class="rv-opens")?) href="')


def svg_element(width: float, height: float, content: str, alt: str, *classes: str) -> str:
    """A picture's outermost element. The page or ``svg_file`` gives it its style sheet."""
    names = " ".join(("rv-picture", *classes))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="{escape(names)}" '
        f'width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'role="img" aria-label="{escape(printable(alt))}">{content}</svg>'
    )


def chart_svg(chart: Chart) -> str:
    return svg_element(chart.width, chart.height, chart.shapes, chart.alt, f"rv-chart-{chart.look}")


def frame_svg(chart: Chart, frame: Frame) -> str:
    alt = f"{chart.alt}. Stepped to {frame.loop}={frame.value}"
    return svg_element(frame.width, frame.height, frame.shapes, alt, f"rv-chart-{chart.look}")


def svg_file(svg: str) -> str:
    """The picture as a file that needs no other: with its style sheet, on white paper."""
    tag, _, rest = svg.partition(">")
    width, height = size_of(svg)
    style = standalone_css(*sorted(set(_CHART_LOOK.findall(svg))))
    paper = f'<rect class="rv-paper" width="{width:g}" height="{height:g}"/>'
    # Only browsers know CSS's `white-space`. Other readers would drop the spaces that indent.
    return f'{tag} xml:space="preserve"><style>{style}</style>{paper}{rest}'


def size_of(svg: str) -> tuple[float, float]:
    """A picture's own width and height, in pixels."""
    width, height = re.findall(r'viewBox="0 0 (\S+) (\S+)"', svg[: svg.index(">")])[0]
    return float(width), float(height)


def is_inert(svg: str) -> bool:
    """Whether the SVG holds only the shapes and text that we write. A cache may be altered."""
    return svg.startswith("<svg ") and svg.endswith("</svg>") and not _FOREIGN.search(svg)


def for_page(svg: str, block_url: Callable[[int], str], links: Mapping[str, str]) -> str:
    """The picture with its links filled in.

    ``block_url`` gives a block's URL, escaped, by its number. ``links`` has those of operators.
    """

    def link(match: re.Match[str]) -> str:
        url = links.get(unescape(match[1]))
        return match[2] if url is None else f'<a href="{escape(url)}">{match[2]}</a>'

    svg = _BLOCK_LINK.sub(lambda m: f'<a class="rv-opens" href="{block_url(int(m[1]))}">', svg)
    return _DOCS_LINK.sub(link, svg)


def with_xlinks(html: str) -> str:
    """The markup with the links in its pictures spelled ``xlink:href``.

    The instant navigation of Material themes assigns to every ``href`` of the page that it loads,
    and in SVG that throws.
    """
    return _PICTURE.sub(lambda svg: _LINK_TARGET.sub(r'\1 xlink:href="', svg[0]), html)


def anchors_in(svg: str) -> list[tuple[str, int]]:
    """Each id that marks a card, with the vertex that is meant."""
    return [(unescape(name), int(vertex)) for name, vertex in _ANCHOR.findall(svg)]


def with_attributes(svg: str, attributes: Mapping[str, str]) -> str:
    """The SVG with these attributes on its outermost element, in place of any that it had."""
    tag, _, rest = svg.partition(">")
    for name, value in attributes.items():
        tag = re.sub(f' {name}="[^"]*"', "", tag) + f' {name}="{escape(value)}"'
    return f"{tag}>{rest}"


def scaled_width(svg: str, width: str, scale: int) -> str:
    """A CSS length: ``width``, or else the picture's own width, times ``scale`` per cent."""
    natural = re.search(r' width="(\d+)"', svg)
    length = re.fullmatch(r"([\d.]+)(.*)", width or (natural[1] if natural else ""))
    return f"{float(length[1]) * scale / 100:g}{length[2] or 'px'}" if length else "100%"
