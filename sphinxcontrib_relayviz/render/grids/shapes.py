"""Turns the cells of a panel into few rectangles, and rectangles into short paths."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple


class Box(NamedTuple):
    """A rectangle, in cells."""

    x: int
    y: int
    width: int
    height: int

    def transposed(self) -> Box:
        return Box(self.y, self.x, self.height, self.width)


@lru_cache(maxsize=128)
def boxes(cells: tuple[int, ...], width: int, kinds: tuple[int, ...]) -> Mapping[int, list[Box]]:
    """Rectangles that cover the cells, by kind. A cell holds a position in ``kinds``."""
    found: dict[int, list[Box]] = defaultdict(list)
    #: The row at which each run of the last row began: by its kind, start and length.
    began: dict[tuple[int, int, int], int] = {}
    rows = [cells[start : start + width] for start in range(0, len(cells), width)]
    for y, row in enumerate([*rows, ()]):
        if 0 < y < len(rows) and row == rows[y - 1]:
            continue
        runs, x = {}, 0
        for kind, run in groupby(map(kinds.__getitem__, row)):
            length = len(list(run))
            runs[kind, x, length] = began.pop((kind, x, length), y)
            x += length
        for (kind, x, length), top in began.items():
            found[kind].append(Box(x, top, length, y - top))
        began = runs
    return found


def outline(found: Sequence[Box], width: int = 1, height: int = 1) -> str:
    """The boxes as a path, with cells of this size."""
    return "".join(
        f"M{e.x * width} {e.y * height}h{e.width * width}v{e.height * height}h-{e.width * width}z"
        for e in found
    )


#: With fewer boxes than this, dashes would save next to nothing.
_FEWEST_FOR_DASHES = 64


def filled(found: Sequence[Box]) -> str:
    """Paths that fill the boxes, in units of cells, in as few bytes as we can.

    Boxes that repeat at even steps are the dashes of one thick line. A layout is periodic, so that
    shrinks 16,000 boxes to some hundred lines.
    """
    plain = f'<path d="{outline(found)}"/>'
    if len(found) < _FEWEST_FOR_DASHES:
        return plain
    across, down = _dashed(found, "h"), _dashed([each.transposed() for each in found], "v")
    return min(plain, across, down, key=len)


def _dashed(found: Sequence[Box], direction: str) -> str:
    rows: dict[tuple[int, int, int], list[int]] = defaultdict(list)
    for x, y, width, height in found:
        rows[y, width, height].append(x)
    lines: dict[tuple[int, int, int], list[str]] = defaultdict(list)
    for (y, width, height), starts in rows.items():
        for run in _even_runs(sorted(starts)):
            start = f"{run.start}", f"{y + height / 2:g}"
            point = " ".join(start if direction == "h" else reversed(start))
            gap = run.step - width if len(run) > 1 else 1
            lines[width, gap, height].append(f"M{point}{direction}{run[-1] - run.start + width}")
    return "".join(
        f'<path class="rv-dashes" stroke-width="{height}" stroke-dasharray="{width} {gap}" '
        f'd="{"".join(each)}"/>'
        for (width, gap, height), each in lines.items()
    )


def _even_runs(values: Sequence[int]) -> Iterator[range]:
    at = 0
    while at < len(values):
        step = values[at + 1] - values[at] if at + 1 < len(values) else 1
        end = at + 1
        while end < len(values) and values[end] - values[end - 1] == step:
            end += 1
        yield range(values[at], values[end - 1] + 1, step)
        at = end
