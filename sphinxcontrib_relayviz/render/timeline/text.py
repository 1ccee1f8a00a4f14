"""A timeline for a terminal."""

from collections.abc import Iterator
from math import ceil

from ...views.timeline.model import Row, TimelineView

#: In columns.
_WIDEST_AXIS, _WIDEST_CALL, _WIDEST_TITLE = 48, 3, 28
_HEIGHTS = " ▁▂▃▄▅▆▇█"
#: A tensor's first column differs from its others, so that neighbours in a storage stay apart.
_START, _LIFE, _FREE = "█", "▒", "·"


def timeline_text(view: TimelineView) -> str:
    columns = _columns(len(view.live))
    highest = max(*view.live, 1)
    levels = (max(view.live[call] for call in column) / highest for column in columns)
    profile = "".join(_HEIGHTS[ceil(level * (len(_HEIGHTS) - 1))] for level in levels)
    mark = "".join("▲" if view.peak_at in column else " " for column in columns).rstrip()
    where = f", in {view.peak_title}" if view.peak_title else ""
    lines = [
        *((_title(row), "".join(_cells(row, columns)), _sizes(row)) for row in view.rows),
        ("live bytes", profile, ""),
        ("", mark, f"peak {view.peak}{where}"),
    ]
    width = max(len(title) for title, _, _ in lines)
    return "\n".join(f"{title:>{width}} {cells} {end}".rstrip() for title, cells, end in lines)


def _columns(calls: int) -> list[range]:
    """The calls that each column stands for."""
    if calls <= _WIDEST_AXIS:
        repeats = min(_WIDEST_AXIS // calls, _WIDEST_CALL)
        return [range(call, call + 1) for call in range(calls) for _ in range(repeats)]
    each = ceil(calls / _WIDEST_AXIS)
    return [range(start, min(start + each, calls)) for start in range(0, calls, each)]


def _cells(row: Row, columns: list[range]) -> Iterator[str]:
    for previous, column in zip([None, *columns], columns, strict=False):
        bars = [bar for bar in row.bars if bar.first < column.stop and column.start <= bar.last]
        starts = column != previous and any(bar.first in column for bar in bars)
        yield _START if starts else _LIFE if bars else _FREE


def _title(row: Row) -> str:
    return row.title if len(row.title) <= _WIDEST_TITLE else f"{row.title[: _WIDEST_TITLE - 1]}…"


def _sizes(row: Row) -> str:
    return row.bars[0].size if len(row.bars) == 1 and not row.capacity else row.aside
