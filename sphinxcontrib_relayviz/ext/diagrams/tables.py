"""``view: table`` as a table of the document, whose rows lead to their blocks in a picture."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from docutils import nodes
from sphinx.addnodes import tabular_col_spec

from ...render.drawing import Costs, TableRow
from ...views.wording import printable
from .drawings import Finished
from .latex import in_small_type

#: A block's name is set in by this for each block around it. Every builder keeps such spaces.
_INDENT = "\N{NO-BREAK SPACE}" * 4
#: The block and its result. The columns after them hold numbers.
_COLUMNS_OF_WORDS = 2
#: On paper, a longer cell is broken into lines.
_WIDEST_COLUMN = 32


class RowLinks(NamedTuple):
    """Each is by the diagram's position on its page."""

    #: For a table: for each tab of its first step, how the ids of the blocks start.
    prefixes: Mapping[int, dict[int, str]]
    #: For a picture: the ids that it must have, each with a block's first vertex, size and tab.
    anchors: Mapping[int, dict[str, tuple[int, int, int]]]


def link_rows(page: Sequence[Finished]) -> RowLinks:
    """A table leads to the page's first picture of the same graph, if there is one."""
    links = RowLinks(defaultdict(dict), defaultdict(dict))
    tabs = [
        (index, number, (finished.graph, tab.label, tab.costs.order), tab.costs)
        for index, finished in enumerate(page)
        for number, tab in enumerate(finished.drawing.steps[0].tabs)
        if tab.costs.order
    ]
    pictures = {same: (index, tab) for index, tab, same, costs in tabs[::-1] if not costs.rows}
    for index, number, same, costs in tabs:
        if costs.rows and same in pictures:
            picture, tab = pictures[same]
            prefix = links.prefixes[index][number] = f"rv{picture + 1}-block-{tab}"
            for row in costs.rows:
                if row.vertex is not None:
                    links.anchors[picture][_id(prefix, row)] = row.vertex, row.size, tab
    return links


def _id(prefix: str, row: TableRow) -> str:
    return f"{prefix}-{row.vertex}-{row.size}"


def table_nodes(costs: Costs, prefix: str = "") -> list[nodes.Element]:
    """``prefix`` is from ``link_rows``."""
    texts = ([_INDENT * row.depth + row.cells[0], *row.cells[1:]] for row in costs.rows)
    columns = zip(costs.columns, *texts, strict=True)
    widths = [max(map(len, cells)) + 4 for cells in columns]
    group = nodes.tgroup("", *(nodes.colspec(colwidth=each) for each in widths), cols=len(widths))
    group += nodes.thead("", _row(TableRow(0, list(costs.columns)), ""))
    group += nodes.tbody("", *(_row(row, prefix) for row in costs.rows))
    table = nodes.table("", group, classes=["rv-table", "longtable"], align="center")
    return in_small_type(tabular_col_spec(spec=_on_paper(widths)), table)


def _on_paper(widths: list[int]) -> str:
    """Shares of the page's width, since TeX would let a long name push the numbers off it."""
    shares = [min(width, _WIDEST_COLUMN) for width in widths]
    return "".join(
        rf">{{\ragged{'left' if index >= _COLUMNS_OF_WORDS else 'right'}\arraybackslash}}"
        rf"\X{{{share}}}{{{sum(shares)}}}"
        for index, share in enumerate(shares)
    )


def _row(row: TableRow, prefix: str) -> nodes.row:
    name, *others = (nodes.Text(printable(cell)) for cell in row.cells)
    is_link = prefix and row.vertex is not None
    first = (
        nodes.reference("", "", name, refid=_id(prefix, row), internal=True) if is_link else name
    )
    texts = [nodes.paragraph("", _INDENT * row.depth, first)]
    texts += (nodes.paragraph("", "", each) for each in others)
    entries = [nodes.entry("", each) for each in texts]
    for index, entry in enumerate(entries):
        entry["classes"].append("text-left" if index < _COLUMNS_OF_WORDS else "text-right")
    return nodes.row("", *entries)
