"""The part of a buffer that is drawn, and how it is cut into slices of two dimensions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from ..wording import shape_text

#: Past these, cells are under two pixels wide on a page, and the picture takes long to make.
MOST_CELLS, LONGEST_SIDE = 128 * 256, 256
#: More slices than this fill a page, unless they are tiny.
MOST_SLICES = 32
#: A buffer of up to this many elements is always drawn whole.
_SMALL = 1024
#: A window this thin that must be cropped is cropped short, or its cells would be a hairline.
_THIN, _LONGEST_THIN = 8, 32
#: A vector longer than this is wrapped into rows of this length.
_ROW = 32


class Slice(NamedTuple):
    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    #: The positions of its elements in the window, which may not fill its last row.
    positions: range


class Window(NamedTuple):
    """A box within a buffer. Its elements count in row-major order."""

    shape: tuple[int, ...]
    ranges: tuple[range, ...]

    @classmethod
    def whole(cls, shape: Sequence[int]) -> Window:
        return cls(tuple(shape), tuple(map(range, shape)))

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(map(len, self.ranges))

    @property
    def size(self) -> int:
        return prod(self.sizes)

    @property
    def is_whole(self) -> bool:
        return self.sizes == self.shape

    @property
    def plane(self) -> tuple[int, ...]:
        """The dimensions of a slice: the last two, passing over those that the buffer lacks."""
        long = [at for at, size in enumerate(self.shape) if size > 1]
        is_matrix = len(self.shape) == 2 and max(self.shape) <= _ROW
        return tuple(long[-2:] if long and not is_matrix else range(len(self.shape))[-2:])

    @property
    def slices_in_a_row(self) -> int:
        """If the slices count along several dimensions, how many lie along the last."""
        sizes = [n for at, n in enumerate(self.sizes) if at not in self.plane and n > 1]
        return sizes[-1] if len(sizes) > 1 else 0

    def plane_names(self, dimensions: Sequence[str]) -> tuple[str, str]:
        """Of the names of all dimensions, those of a slice's rows and of its columns."""
        down, across = ["", "", *(dimensions[at] for at in self.plane)][-2:]
        return down, across

    def index_of(self, position: int) -> tuple[int, ...]:
        found = []
        for values in reversed(self.ranges):
            position, offset = divmod(position, len(values))
            found.append(values[offset])
        return tuple(reversed(found))

    def text(self) -> str:
        """Such as ``[0:32, 4]``."""
        parts = (f"{e.start}" if len(e) == 1 else f"{e.start}:{e.stop}" for e in self.ranges)
        return f"[{', '.join(parts)}]"

    def cropped(self, most_cells: int = MOST_CELLS, longest: int = LONGEST_SIDE) -> Window:
        """The window, or as much from its start as can be drawn."""
        ranges, plane = list(self.ranges), self.plane
        sides = sorted(len(ranges[at]) for at in plane)
        fits = is_small(self.shape) or len(sides) < 2 or sides[1] <= longest
        if fits and self.size <= min(_SMALL, most_cells):
            return self
        if not fits and sides[0] < _THIN:
            longest = min(longest, _LONGEST_THIN)
        cells, slices = most_cells, MOST_SLICES
        for at in reversed(plane):
            ranges[at] = ranges[at][: min(longest * (_ROW if len(plane) == 1 else 1), cells)]
            cells //= len(ranges[at])
        slices = min(slices, cells)
        for at in reversed([each for each in range(len(ranges)) if each not in plane]):
            ranges[at] = ranges[at][:slices]
            slices //= len(ranges[at])
        return self._replace(ranges=tuple(ranges))

    def corner(self, rows: int, columns: int) -> Window:
        """The first rows and columns of the first slice."""
        sizes = dict(zip(reversed(self.plane), (columns, rows), strict=False))
        return self._replace(
            ranges=tuple(e[: sizes.get(at, 1)] for at, e in enumerate(self.ranges))
        )

    def crop_note(self, wanted: Window) -> list[str]:
        if wanted == self:
            return []
        return [
            f"Cropped to {self.text()}: {shape_text(self.sizes)} of {shape_text(wanted.sizes)}."
        ]

    def slices(self) -> Iterator[Slice]:
        plane = self.plane
        others = [values for at, values in enumerate(self.ranges) if at not in plane]
        size = prod(len(self.ranges[at]) for at in plane)
        rows, columns = _numbered([self.ranges[at] for at in plane])
        for number, fixed in enumerate(product(*others)):
            values = iter(fixed)
            parts = [":" if at in plane else str(next(values)) for at in range(len(self.ranges))]
            is_named = prod(self.shape) > prod(self.shape[at] for at in plane)
            title = f"[{', '.join(parts)}]" if is_named else ""
            yield Slice(title, rows, columns, range(number * size, (number + 1) * size))


def _numbered(plane: Sequence[range]) -> tuple[list[str], list[str]]:
    """The numbers of the rows and of the columns. A wrapped vector's two add up to its index."""
    if len(plane) == 2:
        return list(map(str, plane[0])), list(map(str, plane[1]))
    values = plane[0] if plane else range(1)
    if len(values) <= _ROW:
        return [""], [str(each) if plane else "" for each in values]
    return list(map(str, values[::_ROW])), [f"+{each}" for each in range(_ROW)]


def is_small(shape: Sequence[int]) -> bool:
    return prod(shape) <= _SMALL
