"""Checks cached SVG, and gives it the ids and URLs of the page that it goes into."""

import re
from collections.abc import Mapping
from html import escape, unescape

from ..palette import standalone_css

_ATTRIBUTE = (
    r"(?:class|id|role|aria-label|viewBox|width|height|[xyrd]|[rc][xy]|data-[a-z]+)="
    r'"[^"<>]*"|href="#rv-ID-\d+"|xmlns="http://www\.w3\.org/2000/svg"'
)
_ELEMENT = "svg|g|a|title|rect|circle|path|text|tspan"
_FOREIGN = re.compile(rf"<(?!/(?:{_ELEMENT})>|(?:{_ELEMENT})(?: (?:{_ATTRIBUTE}))*/?>)")
_DOCS_LINK = re.compile(r'<a data-docs="([^"]*)">(.*?)</a>')


def is_inert(svg: str, standalone: bool) -> bool:
    """Whether it holds only the shapes and text that we write. A cache may be tampered with."""
    if standalone:
        svg = svg.replace(f"<style>{standalone_css()}</style>", "", 1)
    return svg.startswith("<svg ") and svg.endswith("</svg>") and not _FOREIGN.search(svg)


def for_page(svg: str, prefix: str, links: Mapping[str, str]) -> str:
    """``prefix`` starts the ids of this diagram's blocks. ``links`` has operators' URLs."""

    def link(match: re.Match[str]) -> str:
        url = links.get(unescape(match[1]))
        return match[2] if url is None else f'<a href="{escape(url)}">{match[2]}</a>'

    return _DOCS_LINK.sub(link, svg.replace('href="#rv-ID-', f'href="#{escape(prefix)}-'))


def adjusted(svg: str, alt: str, width: str, scale: int) -> str:
    """With the figure options applied. ``width`` is a CSS length, or a number of pixels."""
    tag, _, rest = svg.partition(">")
    if alt:
        tag = re.sub(r' aria-label="[^"]*"', "", tag) + f' aria-label="{escape(alt)}"'
    if width or scale != 100:
        tag += f' style="width:{scaled_width(tag, width, scale)}"'
    return f"{tag}>{rest}"


def scaled_width(svg: str, width: str, scale: int) -> str:
    """``width``, or else the picture's own, times ``scale`` per cent."""
    natural = re.search(r' width="(\d+)"', svg)
    length = re.fullmatch(r"([\d.]+)(.*)", width or (natural[1] if natural else ""))
    return f"{float(length[1]) * scale / 100:g}{length[2] or 'px'}" if length else "100%"
