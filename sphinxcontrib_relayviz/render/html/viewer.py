"""A drawing as HTML. A small one stands whole in its page; a large one, only its first picture."""

from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from html import escape
from itertools import accumulate
from typing import Any

from ..compact import compact_json, with_member
from ..drawing import Drawing
from ..svg.markup import anchors_in
from .listings import text_html
from .sheets import Sheet, Unfolded, sheets_of
from .stock import packed, step_outlines, stock_of

#: For an id, the block that a link to it opens: its first vertex, its size and, unless it is in
#: the first, its tab. All are in the first step.
Targets = Mapping[str, Sequence[int]]

#: In characters of markup: the largest diagram that stands whole in its page, and how much of a
#: larger one's text does.
_MOST_IN_PAGE, _MOST_TEXT_IN_PAGE = 150_000, 60_000


def to_html(
    drawing: Drawing,
    prefix: str,
    links: Mapping[str, str],
    *,
    alt: str = "",
    width: str = "",
    scale: int = 100,
    targets: Targets | None = None,
) -> str:
    """Markup that needs no other file: a large diagram's other pictures are packed into it."""
    return to_html_and_files(
        drawing, prefix, links, folder=None, alt=alt, width=width, scale=scale, targets=targets
    )[0]


def to_html_and_files(
    drawing: Drawing,
    prefix: str,
    links: Mapping[str, str],
    *,
    folder: str | None,
    figure_width: str = "",
    alt: str = "",
    width: str = "",
    scale: int = 100,
    targets: Targets | None = None,
) -> tuple[str, dict[str, str]]:
    """The markup, and by name the files to write into a folder directly under ``_static``.

    ``folder`` is the URL of that folder. ``prefix`` is unique on the page. ``links`` has the URL
    of each operator that has one. ``figure_width`` is that of a figure that text flows round.
    """
    sheets = sheets_of(drawing, width, scale)
    outline: dict[str, Any] = {"steps": step_outlines(drawing, sheets)}
    if widths := [sheet.pictures[0].size[0] for sheet in sheets if sheet.graph and sheet.text]:
        outline["widestWithText"] = max(widths)
    anchors = "".join(_anchor(name, *place) for name, place in (targets or {}).items())
    # What the first sheet has besides a graph is in the page in any case.
    has_more = len(sheets) > 1 or sheets[0].graph
    if not has_more or _size(drawing, sheets) <= _MOST_IN_PAGE:
        data = with_member(compact_json(outline), "stock", stock_of(drawing, sheets))
        content = anchors + Unfolded(drawing, sheets, prefix).html(links, alt)
        return _viewer(content, data, figure_width), {}

    files: dict[str, str] = {}
    unfolded, page = Unfolded(drawing, sheets, prefix if folder is None else "rv"), ""
    stock = packed(drawing, sheets, links)
    if folder is None:
        outline["packed"] = stock
        more = '<p class="rv-more">The rest of this diagram needs JavaScript.</p>'
    else:
        script = f'document.currentScript.dataset.packed = "{stock}";\n'
        outline["url"] = f"{folder}/{_add(files, script, 'js')}"
        page = escape(f"{folder}/{_add(files, _whole_page(unfolded, alt), 'html')}")
        more = f'<p class="rv-more"><a href="{page}">The whole diagram</a></p>'
    first = sheets[0]
    canvas = unfolded.canvas(first, 0, links, alt, page) if first.graph else ""
    sheet = first.html(canvas, _start_of_text(first, more), more, alt)
    content = anchors + "".join(_absent_anchors(sheets)) + sheet
    return _viewer(content, compact_json(outline), figure_width), files


def _size(drawing: Drawing, sheets: Sequence[Sheet]) -> int:
    details = {sheet.graph.details for sheet in sheets if sheet.graph}
    others = (sheet.html("", sheet.listing) for sheet in sheets)
    return sum(map(len, (*drawing.bodies(), *details, *others)))


def _viewer(content: str, outline: str, figure_width: str) -> str:
    """``outline`` is the JSON that the script starts from."""
    width = f' data-figure-width="{escape(figure_width)}"' if figure_width else ""
    # Not a script of JSON: themes that swap pages in place would run that as JavaScript.
    data = escape(outline, quote=False)
    # Sphinx's search leaves out of its summaries only scripts, styles and this class.
    return (
        f'<div class="rv-viewer"{width}><div class="rv-static headerlink">{content}</div>'
        f"<template>{data}</template></div>"
    )


def _anchor(name: str, vertex: int, size: int = 1, sheet: int = 0) -> str:
    return (
        f'<span class="rv-anchor" id="{escape(name)}" data-cell="{vertex}" data-size="{size}" '
        f'data-sheet="{sheet}"></span>'
    )


def _absent_anchors(sheets: Sequence[Sheet]) -> Iterator[str]:
    """The ids of the cards that are not in the page, so that links to them arrive."""
    seen = {picture.body for picture in sheets[0].pictures[:1]}
    for sheet in sheets:
        for picture in sheet.pictures:
            if picture.body not in seen:
                seen.add(picture.body)
                for name, vertex in anchors_in(picture.body):
                    yield _anchor(name, vertex, 1, sheet.number)


def _start_of_text(sheet: Sheet, more: str) -> str:
    kept = sum(size <= _MOST_TEXT_IN_PAGE for size in accumulate(map(len, sheet.lines)))
    if sheet.graph and sheet.text and kept < len(sheet.lines):
        return text_html(sheet.text, sheet.lines[:kept], more)
    return sheet.listing


def _whole_page(unfolded: Unfolded, alt: str) -> str:
    """A page that holds the whole of a large diagram, for readers without JavaScript."""
    title = escape(alt or unfolded.drawing.alt)
    content = unfolded.html({}, alt, only_diffs=True)
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width"><meta name="robots" content="noindex">'
        f'<title>{title}</title><link rel="stylesheet" href="../pygments.css">'
        '<link rel="stylesheet" href="../relayviz.css"></head><body><figure class="relay-graph">'
        f'<div class="rv-viewer">{content}</div></figure></body></html>\n'
    )


def _add(files: dict[str, str], text: str, suffix: str) -> str:
    name = f"{sha256(text.encode()).hexdigest()[:20]}.{suffix}"
    files[name] = text
    return name
