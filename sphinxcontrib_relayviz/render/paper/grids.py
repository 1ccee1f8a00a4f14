"""Text in rows and columns, as a picture: a table, a legend or code."""

from collections.abc import Sequence
from html import escape
from math import ceil
from typing import NamedTuple
from unicodedata import east_asian_width

from ..dot import lettering
from ..drawing import Costs
from ..layout.metrics import LINE_HEIGHT, TEXT_SIZE, WIDEST_FONT, shown, text_width
from ..palette import colour, standalone_css

_MONOSPACE = "DejaVu Sans Mono,Liberation Mono,Menlo,Consolas,Courier New,monospace"
_MONOSPACE_ADVANCE = 0.61
_PADDING, _SWATCH_WIDTH = 5, 18
_LONGEST_LINE_OF_CODE = 120
_DIFF_COLOURS = {"+": "added-line", "-": "removed-line"}


class GridCell(NamedTuple):
    text: str
    at_right: bool = False
    bold: bool = False
    #: Names in the palette. A cell with a ``swatch`` is a box of that colour.
    ink: str = "text"
    swatch: str = ""


class Grid(NamedTuple):
    rows: list[list[GridCell]]
    is_code: bool = False

    def body(self, target: str) -> str:
        """As the pictures of a drawing for ``svg`` or ``dot`` are."""
        return self._svg() if target == "svg" else self._dot()

    def _width(self, cell: GridCell) -> float:
        if cell.swatch:
            return _SWATCH_WIDTH
        if self.is_code:
            return columns_of(cell.text) * TEXT_SIZE * _MONOSPACE_ADVANCE
        return WIDEST_FONT * text_width(cell.text, bold=cell.bold)

    def _svg(self) -> str:
        widths = [ceil(max(map(self._width, cells))) for cells in zip(*self.rows, strict=True)]
        step = LINE_HEIGHT + (0 if self.is_code else _PADDING)
        width = sum(widths) + 2 * _PADDING * len(widths)
        height = step * len(self.rows) + 2 * _PADDING
        parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" class="rv-picture" width="{width}" '
            f'height="{height}" viewBox="0 0 {width} {height}"><style>{standalone_css()}</style>'
            f'<rect class="rv-paper" width="{width}" height="{height}"/>'
        ]
        for row, cells in enumerate(self.rows):
            x, y = _PADDING, _PADDING + row * step
            for cell, room in zip(cells, widths, strict=True):
                parts.append(self._svg_cell(cell, x + room * cell.at_right, y))
                x += room + 2 * _PADDING
        return f"{''.join(parts)}</svg>"

    def _svg_cell(self, cell: GridCell, x: int, y: int) -> str:
        if cell.swatch:
            paint = f'fill="{colour(cell.swatch)}" stroke="{colour(f"{cell.swatch}-line")}"'
            return f'<rect x="{x}" y="{y}" width="{_SWATCH_WIDTH}" height="{LINE_HEIGHT}" {paint}/>'
        style = f"fill:{colour(cell.ink)};text-anchor:{'end' if cell.at_right else 'start'}"
        style += ";font-weight:bold" * cell.bold + f";font-family:{_MONOSPACE}" * self.is_code
        place = f'x="{x}" y="{y + TEXT_SIZE}" xml:space="preserve"'
        return f'<text {place} style="{style}">{escape(cell.text)}</text>'

    def _dot(self) -> str:
        rows = "".join(f"<tr>{''.join(map(_dot_cell, cells))}</tr>" for cells in self.rows)
        font, spacing = (_MONOSPACE, 0) if self.is_code else (lettering.FONT, _PADDING)
        table = f'<table border="0" cellpadding="1" cellspacing="{spacing}">{rows}</table>'
        return f'\tn0 [shape=plain fontname="{font}" fontsize={TEXT_SIZE} label=<{table}>]\n'


def _dot_cell(cell: GridCell) -> str:
    if cell.swatch:
        paint = f'bgcolor="{colour(cell.swatch)}" color="{colour(f"{cell.swatch}-line")}"'
        return f'<td border="1" width="{_SWATCH_WIDTH}" {paint}> </td>'
    # Not `lettering.text`, which cuts a line to what a card can hold.
    text = (
        escape(cell.text).replace("&#x27;", "&#39;").replace("\\", "\\\\").replace("]", "&#93;")
        or " "
    )
    text = f"<b>{text}</b>" if cell.bold else text
    side = "right" if cell.at_right else "left"
    return f'<td align="{side}"><font color="{colour(cell.ink)}">{text}</font></td>'


def columns_of(text: str) -> int:
    """How wide it is in a terminal."""
    return sum(1 + (east_asian_width(character) in "WF") for character in text)


def table_grid(costs: Costs) -> Grid:
    """The block and its result stand at the left, and the numbers at the right."""

    def row(cells: Sequence[str], depth: int, bold: bool) -> list[GridCell]:
        texts = ["    " * depth + cells[0], *cells[1:]]
        return [GridCell(shown(text), index > 1, bold) for index, text in enumerate(texts)]

    body = (row(each.cells, each.depth, False) for each in costs.rows)
    return Grid([row(costs.columns, 0, True), *body])


def legend_grid(costs: Costs) -> Grid:
    cells = []
    for shade, words in costs.legend:
        cells += [GridCell("", swatch=shade)] * bool(shade)
        cells.append(GridCell(shown(words), bold=not shade))
    return Grid([cells])


def code_grid(text: str, is_diff: bool) -> Grid:
    rows = []
    for line in text.split("\n"):
        ink = _DIFF_COLOURS.get(line[:1], "text") if is_diff else "text"
        for start in range(0, len(line) or 1, _LONGEST_LINE_OF_CODE):
            part = line[start : start + _LONGEST_LINE_OF_CODE]
            rows.append([GridCell("        " * bool(start) + part, ink=ink)])
    return Grid(rows, is_code=True)
