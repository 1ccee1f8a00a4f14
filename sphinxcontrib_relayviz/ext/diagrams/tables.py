"""A table as docutils nodes. The rows of ``view: table`` lead to their blocks in a picture."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from docutils import nodes
from sphinx.addnodes import tabular_col_spec

from ...render.parts import GraphPictures, Table, TableRow
from ...views.wording import printable
from .drawings import Finished

#: A block's name is indented by this for each block around it. Every builder keeps such spaces.
_INDENT = "\N{NO-BREAK SPACE}" * 4
#: On paper, a longer cell is broken into lines.
_WIDEST_COLUMN = 32


class RowLinks(NamedTuple):
    """How the tables of a page link to its pictures. Both maps go by a diagram's position."""

    #: For a table: for each tab of its first step, how the ids of the blocks start.
    prefixes: Mapping[int, dict[int, str]]
    #: For a picture: the ids that it must have, each with a block's first vertex, size and tab.
    anchors: Mapping[int, dict[str, tuple[int, int, int]]]


def link_rows(page: Sequence[tuple[Finished, str]]) -> RowLinks:
    """Link each table to the page's first picture of the same graph and step, if there is one.

    ``page`` has each diagram of the page, with its option ``step``.
    """
    links = RowLinks(defaultdict(dict), defaultdict(dict))
    parts = [
        (index, number, (finished.graph, step, tab.label, part.order), part)
        for index, (finished, step) in enumerate(page)
        for number, tab in enumerate(finished.drawing.steps[0].tabs)
        for part in tab.parts
        if isinstance(part, GraphPictures | Table) and part.order
    ]
    pictures = {
        same: (index, tab) for index, tab, same, part in parts[::-1] if not isinstance(part, Table)
    }
    for index, number, same, part in parts:
        if isinstance(part, Table) and same in pictures:
            picture, tab = pictures[same]
            prefix = links.prefixes[index][number] = f"rv{picture + 1}-block-{tab}"
            for row in part.rows:
                if row.vertex is not None:
                    links.anchors[picture][_id(prefix, row)] = row.vertex, row.size, tab
    return links


def _id(prefix: str, row: TableRow) -> str:
    return f"{prefix}-{row.vertex}-{row.size}"


def table_node(table: Table, prefix: str = "") -> nodes.table:
    """The table as a node. With a ``prefix`` from ``link_rows``, its rows link to their blocks."""
    widths, words = _widths(table), table.columns_of_words
    group = nodes.tgroup("", *(nodes.colspec(colwidth=each) for each in widths), cols=len(widths))
    group += nodes.thead("", _row(TableRow(0, list(table.columns)), "", words))
    group += nodes.tbody("", *(_row(row, prefix, words) for row in table.rows))
    return nodes.table("", group, classes=["rv-table", "longtable"], align="center")


def latex_columns(table: Table) -> tabular_col_spec:
    """A column spec that gives each column a fixed share of the page's width.

    Left to itself, TeX would let a long name push the numbers off the page.
    """
    shares = [min(width, _WIDEST_COLUMN) for width in _widths(table)]
    return tabular_col_spec(
        spec="".join(
            rf">{{\ragged{'left' if index >= table.columns_of_words else 'right'}\arraybackslash}}"
            rf"\X{{{share}}}{{{sum(shares)}}}"
            for index, share in enumerate(shares)
        )
    )


def _widths(table: Table) -> list[int]:
    """The width of each column, in characters."""
    texts = ([_INDENT * row.depth + row.cells[0], *row.cells[1:]] for row in table.rows)
    return [max(map(len, cells)) + 4 for cells in zip(table.columns, *texts, strict=True)]


def _row(row: TableRow, prefix: str, columns_of_words: int) -> nodes.row:
    name, *others = (nodes.Text(printable(cell)) for cell in row.cells)
    is_link = prefix and row.vertex is not None
    first = (
        nodes.reference("", "", name, refid=_id(prefix, row), internal=True) if is_link else name
    )
    texts = [nodes.paragraph("", _INDENT * row.depth, first)]
    texts += (nodes.paragraph("", "", each) for each in others)
    entries = [nodes.entry("", each) for each in texts]
    for index, entry in enumerate(entries):
        entry["classes"].append("text-left" if index < columns_of_words else "text-right")
    return nodes.row("", *entries)
