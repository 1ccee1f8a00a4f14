"""A row of ``view: table``. It stands apart so that reading a cached drawing imports little."""

from typing import NamedTuple


class TableRow(NamedTuple):
    depth: int
    cells: list[str]
    #: The block's first vertex, and how many it has.
    vertex: int | None = None
    size: int = 1
