"""Text in rows and columns, as a picture: a table, a legend or code."""

from collections.abc import Sequence
from html import escape
from math import ceil
from textwrap import wrap
from typing import NamedTuple
from unicodedata import east_asian_width

from ..dot import lettering
from ..layout.metrics import LINE_HEIGHT, TEXT_SIZE, WIDEST_FONT, shown, text_width
from ..palette import MONOSPACE, colour
from ..parts import Legend, Table
from ..svg.markup import svg_element

_MONOSPACE_ADVANCE = 0.61
_PADDING, _SWATCH_WIDTH = 5, 18
_LONGEST_LINE_OF_CODE = 120
_DIFF_COLOURS = {"+": "added-line", "-": "removed-line"}


class Cell(NamedTuple):
    text: str
    at_right: bool = False
    bold: bool = False
    #: Names in the palette. A cell with a ``swatch`` is a box of that colour.
    ink: str = "text"
    swatch: str = ""


class Typeset(NamedTuple):
    rows: list[list[Cell]]
    is_code: bool = False

    def body(self, target: str) -> str:
        """The text as a picture: SVG for the target ``svg``, and DOT's statements for ``dot``."""
        return self._svg() if target == "svg" else self._dot()

    def _width(self, cell: Cell) -> float:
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
        parts = []
        for row, cells in enumerate(self.rows):
            x, y = _PADDING, _PADDING + row * step
            for cell, room in zip(cells, widths, strict=True):
                parts.append(self._svg_cell(cell, x + room * cell.at_right, y))
                x += room + 2 * _PADDING
        words = (cell.text for cell in self.rows[0] if cell.text)
        return svg_element(width, height, "".join(parts), ", ".join(words))

    def _svg_cell(self, cell: Cell, x: int, y: int) -> str:
        if cell.swatch:
            paint = f'fill="{colour(cell.swatch)}" stroke="{colour(f"{cell.swatch}-line")}"'
            return f'<rect x="{x}" y="{y}" width="{_SWATCH_WIDTH}" height="{LINE_HEIGHT}" {paint}/>'
        style = f"fill:{colour(cell.ink)};text-anchor:{'end' if cell.at_right else 'start'}"
        style += ";font-weight:bold" if cell.bold else ""
        style += f";font-family:{escape(MONOSPACE)}" if self.is_code else ""
        return f'<text x="{x}" y="{y + TEXT_SIZE}" style="{style}">{escape(cell.text)}</text>'

    def _dot(self) -> str:
        rows = "".join(f"<tr>{''.join(map(_dot_cell, cells))}</tr>" for cells in self.rows)
        monospace = MONOSPACE.replace('"', "")
        font, spacing = (monospace, 0) if self.is_code else (lettering.FONT, _PADDING)
        table = f'<table border="0" cellpadding="1" cellspacing="{spacing}">{rows}</table>'
        return f'\tn0 [shape=plain fontname="{font}" fontsize={TEXT_SIZE} label=<{table}>]\n'


def _dot_cell(cell: Cell) -> str:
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


def typeset_table(table: Table) -> Typeset:
    first_number = table.columns_of_words

    def row(cells: Sequence[str], depth: int, bold: bool) -> list[Cell]:
        texts = ["    " * depth + cells[0], *cells[1:]]
        return [Cell(shown(text), index >= first_number, bold) for index, text in enumerate(texts)]

    body = (row(each.cells, each.depth, False) for each in table.rows)
    return Typeset([row(table.columns, 0, True), *body])


def typeset_legend(legend: Legend) -> Typeset:
    cells = []
    for shade, words in legend.keys:
        cells += [Cell("", swatch=shade)] * bool(shade)
        cells.append(Cell(shown(words), bold=not shade))
    return Typeset([cells])


def typeset_code(text: str, is_diff: bool) -> Typeset:
    rows: list[list[Cell]] = []
    for line in text.split("\n"):
        ink = _DIFF_COLOURS.get(line[:1], "text") if is_diff else "text"
        # The rest of a long line is set in further than a nested line would be.
        indent = min(len(line) - len(line.lstrip("+- ")), _LONGEST_LINE_OF_CODE // 2) + 8
        parts = wrap(line, _LONGEST_LINE_OF_CODE, subsequent_indent=" " * indent)
        rows += ([Cell(part, ink=ink)] for part in parts or [""])
    return Typeset(rows, is_code=True)
