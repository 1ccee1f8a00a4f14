"""A layout with its shape, its element type and the part of it that is drawn."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import compress
from math import prod

from ...errors import OptionError
from ...indexing import ADDRESS, Buffer, Indexing, Layout
from ...shapes import bare_shape
from ..wording import count, shape_text, some
from .kernels import require_symbols, sizes
from .places import places, replica_count
from .window import MOST_CELLS, Window

#: Shared memory has this many banks of this many bits. One word of each makes a line.
BANKS, WORD_BITS = 32, 32
#: A swizzle keeps this many bits together: the widest load of one thread.
VECTOR_BITS = 128
BANK, LINE = "bank", "line"
#: Replicas multiply the work, so a layout with many is cropped to fewer cells.
_MOST_PLACES = 8 * MOST_CELLS
#: Axes of threads, from the widest group to the single thread. Any other comes before these.
_NESTING = ("wgid", "warpid", "wid_in_wg", "tx", "tid_in_wg", "thread", "laneid")


def shape_of(
    buffer: Buffer, kernel: Indexing, symbols: dict[str, int], shapes: str
) -> tuple[int, ...]:
    """The shape to draw a layout in: the author's, if it fits, or else its own."""
    assert buffer.layout
    own, fits = sizes(buffer.shape, kernel, symbols), buffer.layout.fits
    given, size = bare_shape(shapes) or own, prod(own)
    if 0 in given:
        raise OptionError(f"the shape {shape_text(given)} has no elements", "shapes")
    is_fit = {
        "size": prod(given) == size,
        "multiple": prod(given) % size == 0,
        "rank": len(given) == len(own),
        "none": given == own,
    }
    if is_fit[fits]:
        return given
    if fits == "rank":
        reason = f"this index map takes {count(len(own), 'dimension')}"
        remedy = f"Give a size for each of {', '.join(buffer.layout.dimensions)}, as in {_x(own)}."
    elif fits == "none":
        reason, remedy = f"this layout is for {shape_text(own)}", f"Give {_x(own)}, or no shape."
    else:
        reason = f"it has {prod(given):,} elements, and this layout has {size:,}"
        remedy = f"Shapes that fit are {some(_shapes_of_size(size, own), 8)}."
    raise OptionError(f"the shape {shape_text(given)} does not fit: {reason}", "shapes", remedy)


def _x(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape))


def _shapes_of_size(size: int, own: Sequence[int]) -> list[str]:
    """The layout's own shape, and then those of two dimensions, the squarest first."""
    rows = [each for each in range(min(int(size**0.5), MOST_CELLS), 0, -1) if size % each == 0]
    pairs = [pair for each in rows for pair in ((each, size // each), (size // each, each))]
    return list(dict.fromkeys(map(_x, [own, *pairs])))


def bits_of(dtype: str) -> int:
    """The width of an element in memory. 0 for a type that does not say."""
    found = re.fullmatch(r"[a-z]+(\d+)\w*?(?:x(\d+))?", dtype)
    return int(found[1]) * int(found[2] or 1) if found else 8 if dtype == "bool" else 0


def dimension_names(layout: Layout, rank: int) -> Sequence[str]:
    return layout.dimensions or [f"i{dimension}" for dimension in range(rank)]


class Tile:
    """A table with a row for each place that holds an element of the window."""

    def __init__(
        self,
        buffer: Buffer,
        kernel: Indexing,
        symbols: dict[str, int],
        shape: tuple[int, ...],
        dtype: str,
        at: Mapping[str, int],
        corner: tuple[int, int] | None = None,
    ) -> None:
        """With ``corner``, it has only so many rows and columns of its first slice."""
        assert buffer.layout
        self.buffer, self.layout, self.symbols = buffer, buffer.layout, symbols
        formulas = [*(axis.formula for axis in self.layout.axes), *self.layout.replicas]
        require_symbols(formulas, kernel, symbols)
        self.dtype = dtype or buffer.dtype
        self.dimensions = dimension_names(self.layout, len(shape))
        self.axes = [axis.name for axis in self.layout.axes]
        self.replicas = replica_count(self.layout, symbols)
        #: For each name in ``at`` whose value nothing here has, the values that it can have.
        self.misses: dict[str, Sequence[int]] = {}
        self.wanted = Window(shape, tuple(self._wanted(shape, at)))
        self.wanted = self.wanted.corner(*corner) if corner else self.wanted
        self.window = self.wanted.cropped(min(MOST_CELLS, max(_MOST_PLACES // self.replicas, 1)))
        self.columns = self._columns()
        #: The element of each row.
        self.elements: Sequence[int] = list(range(self.window.size)) * self.replicas
        self.is_complete = self.window.is_whole
        #: The entries of ``at`` that leave something out.
        self.fixed = {n: v for n, v in at.items() if n in self.dimensions and n not in self.misses}
        for name in (each for each in at if each in self.axes or each in (BANK, LINE)):
            self._keep(name, at[name])
        self._rows: dict[tuple[str, ...], list[tuple[int, ...]]] = {}

    def _wanted(self, shape: tuple[int, ...], at: Mapping[str, int]) -> list[range]:
        ranges = []
        for name, size in zip(self.dimensions, shape, strict=True):
            if name in at and at[name] not in range(size):
                self.misses[name] = range(size)
            is_fixed = name in at and name not in self.misses
            ranges.append(range(at[name], at[name] + 1) if is_fixed else range(size))
        return ranges

    def _columns(self) -> dict[str, Sequence[int]]:
        found = places(self.layout, self.window, tuple(self.symbols.items()))
        columns = dict(found.columns)
        if self.is_index_map:
            indices = zip(*map(self.window.index_of, range(self.window.size)), strict=True)
            return dict(zip(self.dimensions, indices, strict=True)) | columns
        if self.has_banks:
            words = [address * self.bits // WORD_BITS for address in columns[ADDRESS]]
            columns[BANK] = [word % BANKS for word in words]
            columns[LINE] = [word // BANKS for word in words]
        return columns

    def _keep(self, name: str, wanted: int) -> None:
        if name not in self.columns:
            return
        if not any(kept := [each == wanted for each in self.columns[name]]):
            self.misses[name] = sorted(set(self.columns[name]))
            return
        self.columns = {axis: list(compress(each, kept)) for axis, each in self.columns.items()}
        self.elements, self.is_complete = list(compress(self.elements, kept)), False
        self.fixed[name] = wanted

    @property
    def is_index_map(self) -> bool:
        return self.layout.fits == "rank"

    @property
    def has_banks(self) -> bool:
        """Whether it is, or may be, a layout of shared memory."""
        scope = self.buffer.scope
        return self.axes == [ADDRESS] and (not scope or scope.startswith("shared"))

    @cached_property
    def bits(self) -> int:
        """An element's width. With no type given, a swizzle tells it, or else it is a word."""
        unit = self.layout.swizzle_unit
        return bits_of(self.dtype) or (max(VECTOR_BITS // unit, 1) if unit > 1 else WORD_BITS)

    @cached_property
    def threads(self) -> list[str]:
        """The axes that count threads, from the widest."""
        names = (axis.name for axis in self.layout.axes if axis.is_thread)
        return sorted(names, key=lambda name: _NESTING.index(name) if name in _NESTING else -1)

    def rows(self, names: Sequence[str]) -> list[tuple[int, ...]]:
        """Each row's values on these axes. It is at 0 on an axis that the layout does not have."""
        if (key := tuple(names)) not in self._rows:
            zeros = [0] * len(self.elements)
            columns = [self.columns.get(name, zeros) for name in names]
            self._rows[key] = list(zip(*columns, strict=True)) if names else [()] * len(zeros)
        return self._rows[key]

    def by_element(self, names: Sequence[str]) -> list[tuple[tuple[int, ...], ...]]:
        """For each element of the window, its distinct values on these axes, in order."""
        rows = self.rows(names)
        if self.replicas == 1 and len(rows) == self.window.size:
            return list(zip(rows))
        found: list[set[tuple[int, ...]]] = [set() for _ in range(self.window.size)]
        for element, row in zip(self.elements, rows, strict=True):
            found[element].add(row)
        return [tuple(sorted(each)) for each in found]

    def moved_from(self, earlier: Tile) -> set[int]:
        """The elements that lie elsewhere in a tile of the same window."""
        names = list(dict.fromkeys([*self.axes, *earlier.axes]))
        pairs = zip(self.by_element(names), earlier.by_element(names), strict=True)
        return {element for element, (now, before) in enumerate(pairs) if now != before}
