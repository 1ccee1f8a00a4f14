"""The parts of a tab as HTML. A graph and its text are not among them: ``sheets.py`` has those."""

import json
import zlib
from base64 import b64encode
from collections.abc import Sequence
from functools import lru_cache
from html import escape

from ...views.wording import printable
from ..parts import Chart, Code, Legend, Note, Part, Table
from ..svg.markup import chart_svg, frame_svg, scaled_width, with_attributes
from .listings import code_html

#: A row's name is set in by this for each row that holds it.
_INDENT = "\N{NO-BREAK SPACE}" * 4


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
    """An attribute with a chart's data and frames, deflated and in base64."""
    if not chart.data:
        return ""
    frames = [
        {"loop": each.loop, "value": each.value, "turns": each.turns, "data": each.data}
        | {"svg": frame_svg(chart, each) if each.shapes else ""}
        for each in chart.frames
    ]
    return f' data-packed="{_packed(json.dumps({"data": chart.data, "frames": frames}))}"'


@lru_cache(maxsize=16)
def _packed(text: str) -> str:
    """Cached, since a sheet is written several times over."""
    return b64encode(zlib.compress(text.encode())).decode()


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
