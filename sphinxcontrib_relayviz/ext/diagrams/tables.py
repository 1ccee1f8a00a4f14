"""``view: table`` as a table of the document."""

from collections.abc import Sequence

from docutils import nodes

from ...render.drawing import Costs
from ...views.wording import printable

#: A block's name is set in by this for each block around it. Every builder keeps such spaces.
_INDENT = "\N{NO-BREAK SPACE}" * 4


def table_nodes(costs: Costs) -> nodes.table:
    rows = [[_INDENT * row.depth + row.cells[0], *row.cells[1:]] for row in costs.rows]
    group = nodes.tgroup(cols=len(costs.columns))
    for cells in zip(costs.columns, *rows, strict=True):
        group += nodes.colspec(colwidth=max(map(len, cells)) + 1)
    group += nodes.thead("", _row(costs.columns))
    group += nodes.tbody("", *map(_row, rows))
    return nodes.table("", group, classes=["rv-table", "longtable"], align="center")


def _row(cells: Sequence[str]) -> nodes.row:
    paragraphs = (nodes.paragraph("", printable(cell)) for cell in cells)
    return nodes.row("", *(nodes.entry("", each) for each in paragraphs))
