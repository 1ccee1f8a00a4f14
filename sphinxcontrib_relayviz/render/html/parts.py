"""The parts of a tab as HTML. A graph and its text are not among them: ``sheets.py`` has those."""

import json
import re
import zlib
from base64 import b64encode
from collections.abc import Sequence
from functools import lru_cache
from html import escape

from ...views.wording import printable
from ..parts import Chart, Code, Frame, Legend, Note, Part, Table
from ..svg.markup import chart_svg, frame_svg, scaled_width, with_attributes
from .listings import code_html

#: A row's name is set in by this for each row that holds it.
_INDENT = "\N{NO-BREAK SPACE}" * 4
#: Where a frame's text is cut into pieces: at each group of its SVG, and each list of its JSON.
_PIECE = re.compile(r'(?=<g |"\w+":[\[{])')


def part_html(part: Part) -> str:
    match part:
        case Code():
            return code_html(part)
        case Table():
            return _table(part)
        case Legend():
            keys = (
                key_html(colour, "", words) if colour else f"<span>{_text(words)}</span>"
                for colour, words in part.keys
            )
            return f'<p class="rv-legend">{" ".join(keys)}</p>'
        case Note():
            return f'<p class="rv-{part.role}">{_text(part.text)}</p>'
    raise TypeError(f"a sheet places a {type(part).__name__} itself")


def charts_html(charts: Sequence[Chart], width: str, scale: int, alt: str) -> str:
    """Charts side by side. The other arguments are the figure's options.

    ``width`` is for a chart that stands alone, and ``alt`` for the first.
    """
    width = width if len(charts) == 1 else ""
    pieces: list[str] = []
    for chart in charts:
        svg = chart_svg(chart)
        if width or scale != 100:
            svg = with_attributes(svg, {"width": scaled_width(svg, width, scale)})
        if alt and not pieces:
            svg = with_attributes(svg, {"aria-label": alt})
        title = f'<p class="rv-chart-title">{_text(chart.title)}</p>' if chart.title else ""
        pieces.append(f'<div class="rv-chart"{_for_script(chart)}>{title}{svg}</div>')
    return f'<div class="rv-charts">{"".join(pieces)}</div>'


def _for_script(chart: Chart) -> str:
    """An attribute with a chart's data and frames, as ``grid_data.d.ts`` describes it."""
    if not chart.data:
        return ""
    frames = tuple((each, frame_svg(chart, each) if each.shapes else "") for each in chart.frames)
    return f' data-packed="{_packed(chart.data, frames)}"'


@lru_cache(maxsize=16)
def _packed(data: str, frames: tuple[tuple[Frame, str], ...]) -> str:
    """Cached, since a sheet is written several times over.

    Frames have most of their text in common, but too far apart for deflate to see. So each distinct
    piece is given once.
    """
    pieces: dict[str, int] = {}

    def numbered(text: str) -> list[int]:
        return [pieces.setdefault(each, len(pieces)) for each in _PIECE.split(text) if each]

    packed = {
        "data": numbered(data),
        "frames": [
            {"loop": each.loop, "value": each.value, "turns": each.turns}
            | {"svg": numbered(svg), "data": numbered(each.data)}
            for each, svg in frames
        ],
        "pieces": list(pieces),
    }
    return b64encode(zlib.compress(json.dumps(packed, separators=(",", ":")).encode())).decode()


def key_html(colour: str, sign: str, words: str) -> str:
    """A swatch with its words, for a legend or for the marks of a step."""
    return f'<span class="rv-key rv-key-{escape(colour)}"><b>{sign}</b> {_text(words)}</span>'


def _table(table: Table) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        sides = ("left" if at < table.columns_of_words else "right" for at in range(len(cells)))
        written = (
            f'<{tag} class="text-{side}">{_text(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{''.join(written)}</tr>"

    body = (
        row([_INDENT * each.depth + each.cells[0], *each.cells[1:]], "td") for each in table.rows
    )
    return (
        f'<div class="rv-rows"><table class="rv-table"><thead>{row(table.columns, "th")}</thead>'
        f"<tbody>{''.join(body)}</tbody></table></div>"
    )


def _text(words: str) -> str:
    return escape(printable(words))
