"""Checks cached SVG, and gives it the ids and URLs of the page that it goes into."""

import re
from collections.abc import Callable, Mapping
from html import escape, unescape

from ..palette import standalone_css

_ATTRIBUTE = (
    r"(?:class|id|role|aria-label|viewBox|width|height|[xyrd]|[rc][xy]|data-[a-z]+)="
    r'"[^"<>]*"|href="#rv-ID-\d+"|xmlns="http://www\.w3\.org/2000/svg"'
)
_ELEMENT = "svg|g|a|title|rect|circle|path|text|tspan"
_FOREIGN = re.compile(rf"<(?!/(?:{_ELEMENT})>|(?:{_ELEMENT})(?: (?:{_ATTRIBUTE}))*/?>)")
_BLOCK_LINK = re.compile(r'<a href="#rv-ID-(\d+)">')
_ANCHOR = re.compile(r'<rect class="rv-anchor" id="([^"]*)" data-cell="(\d+)"')
_DOCS_LINK = re.compile(r'<a data-docs="([^"]*)">(.*?)</a>')


def is_inert(svg: str, standalone: bool) -> bool:
    """Whether it holds only the shapes and text that we write. A cache may be tampered with."""
    if standalone:
        svg = svg.replace(f"<style>{standalone_css()}</style>", "", 1)
    return svg.startswith("<svg ") and svg.endswith("</svg>") and not _FOREIGN.search(svg)


def for_page(svg: str, block_url: Callable[[int], str], links: Mapping[str, str]) -> str:
    """``block_url`` gives a picture's URL, escaped, by its number. ``links`` has operators'."""

    def link(match: re.Match[str]) -> str:
        url = links.get(unescape(match[1]))
        return match[2] if url is None else f'<a href="{escape(url)}">{match[2]}</a>'

    svg = _BLOCK_LINK.sub(lambda m: f'<a class="rv-opens" href="{block_url(int(m[1]))}">', svg)
    return _DOCS_LINK.sub(link, svg)


def anchors_in(svg: str) -> list[tuple[str, int]]:
    """Each id that marks a card, with the vertex that is meant."""
    return [(unescape(name), int(vertex)) for name, vertex in _ANCHOR.findall(svg)]


def with_attributes(svg: str, attributes: Mapping[str, str]) -> str:
    """With these on its outermost element, in place of any of the same names."""
    tag, _, rest = svg.partition(">")
    for name, value in attributes.items():
        tag = re.sub(f' {name}="[^"]*"', "", tag) + f' {name}="{escape(value)}"'
    return f"{tag}>{rest}"


def scaled_width(svg: str, width: str, scale: int) -> str:
    """``width``, or else the picture's own, times ``scale`` per cent."""
    natural = re.search(r' width="(\d+)"', svg)
    length = re.fullmatch(r"([\d.]+)(.*)", width or (natural[1] if natural else ""))
    return f"{float(length[1]) * scale / 100:g}{length[2] or 'px'}" if length else "100%"
