"""Keep underlines and tables in shape when the text in them changes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from docutils.utils import column_width

from .text import LinePart, TextEdit


@dataclass(frozen=True)
class Heading:
    title: LinePart
    #: The overline and the underline, where it has them.
    rules: tuple[LinePart, ...]
    #: The line above which a label goes, and whether text stands right above that.
    top: LinePart
    crowded: bool = False

    def resize(self, edits: Sequence[TextEdit]) -> list[TextEdit]:
        """The edits that keep the overline and underline as long as the title, after `edits`."""
        within = [edit for edit in edits if edit.start < edit.end]  # not a label above it
        old, new = column_width(self.title.text), column_width(self.title.edited(within))
        if not self.rules or old == new:
            return []
        length = len(self.rules[0].text)
        inset = len(self.rules) == 2 or length == old
        length = length + new - old if inset else max(length, new)
        return [TextEdit(rule.start, rule.end, rule.text[0] * length) for rule in self.rules]


class TableCell(NamedTuple):
    """A cell's rows and columns, without its borders. `bottom` and `right` are exclusive."""

    top: int
    bottom: int
    left: int
    right: int


@dataclass(frozen=True)
class TextTable:
    rows: tuple[LinePart, ...]
    cells: tuple[TableCell, ...]
    #: A simple table has no right border, and its last column may overflow.
    ruled: bool = True

    def lines(self, cell: TableCell) -> list[LinePart]:
        return [self._slice(row, cell) for row in self.rows[cell.top : cell.bottom]]

    def realign(self, edits: Sequence[TextEdit]) -> list[TextEdit]:
        """`edits`, with those inside this table replaced by edits of whole rows."""
        inside = {edit for edit in edits for row in self.rows if row.start <= edit.start <= row.end}
        if not inside:
            return list(edits)
        growth: dict[int, int] = {}
        for cell in sorted(self.cells, key=lambda cell: cell.right):
            for line in self.lines(cell):
                if (text := line.edited(inside)) != line.text:
                    padding = self.ruled and line.text.endswith(" ")
                    lack = column_width(text.rstrip()) + padding - _width(cell, growth)
                    growth[cell.right] = growth.get(cell.right, 0) + max(lack, 0)
        rows = [
            TextEdit(row.start, row.end, self._redraw(number, inside, growth))
            for number, row in enumerate(self.rows)
        ]
        return [edit for edit in edits if edit not in inside] + rows

    def _redraw(self, number: int, edits: set[TextEdit], growth: dict[int, int]) -> str:
        row, drawn, column = self.rows[number], "", 0
        cells = [cell for cell in self.cells if cell.top <= number < cell.bottom]
        for cell in sorted(cells, key=lambda cell: cell.left):
            text = self._slice(row, cell).edited(edits).rstrip()
            drawn += _border(row, column, cell.left, growth) + text
            drawn += " " * (_width(cell, growth) - column_width(text))
            column = cell.right
        if self.ruled or not cells:
            drawn += _border(row, column, column_width(row.text), growth)
        return drawn if row.text.endswith(" ") else drawn.rstrip()

    def _slice(self, row: LinePart, cell: TableCell) -> LinePart:
        last = not self.ruled and cell.right >= len(self.rows[0].text.rstrip())
        return row.cut(_index(row, cell.left), None if last else _index(row, cell.right))


def _width(cell: TableCell, growth: dict[int, int]) -> int:
    grown = sum(more for edge, more in growth.items() if cell.left < edge <= cell.right)
    return cell.right - cell.left + grown


def _border(row: LinePart, left: int, right: int, growth: dict[int, int]) -> str:
    """The rule or gap between two columns, stretched where a cell's edge has moved."""
    text = row.text[_index(row, left) : _index(row, right)].ljust(right - left)
    for edge in sorted(growth, reverse=True):
        # Markdown's rules end in padding and alignment marks.
        if left < edge <= right and (rule := re.search(r"[-=](?=:? *$)", text[: edge - left])):
            text = text[: rule.start()] + rule[0] * growth[edge] + text[rule.start() :]
    return text


def _index(row: LinePart, column: int) -> int:
    """The index of the character at a display column."""
    if row.text.isascii():
        return column
    width = 0
    for index, character in enumerate(row.text):
        step = column_width(character)
        if width >= column and step:
            return index
        width += step
    return len(row.text)
