"""The grid of a layout's logical tile, whose cells say who holds them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from functools import cached_property

from ...indexing import ADDRESS
from ..wording import count
from . import banks
from .colours import Colouring, values_text
from .kernels import type_text
from .model import MOST_LABELLED_CELLS, Elements, Grid, Key, Paint, in_slices
from .tiles import BANK, BANKS, LINE, Tile, bits_of

#: What stands before an axis's value in a cell. Any other axis has its first letter.
_PREFIXES = {
    **dict.fromkeys(("tx", "tid_in_wg", "thread"), "T"),
    **dict.fromkeys(("warpid", "wid_in_wg"), "W"),
    **dict.fromkeys(("laneid", "TLane"), "L"),
    "wgid": "G",
    "TCol": "C",
}
#: What a value of an axis of threads is called.
_NOUNS = {"laneid": "lane", "warpid": "warp", "wid_in_wg": "warp", "wgid": "warpgroup"}
#: With more columns than this, an address in each cell would not fit a page.
MOST_LABELLED_COLUMNS = 32


class LayoutGrid:
    def __init__(
        self,
        tile: Tile,
        colours: Sequence[str],
        moved: Set[int],
        colouring: Colouring | None = None,
    ) -> None:
        """``colouring`` is that of a larger tile, which this one is a part of."""
        self.tile, self.moved = tile, moved
        self.is_labelled = tile.window.size <= MOST_LABELLED_CELLS
        names = list(colours) or self._default_colours()
        values = [range(BANKS) if n == BANK else sorted(set(tile.columns[n])) for n in names]
        self.colouring = colouring or Colouring(names, values)

    def _default_colours(self) -> list[str]:
        tile = self.tile
        if tile.threads:
            varying = [name for name in tile.threads if self._varies(name)] or tile.threads
            # Without labels, lanes alone are noise: the hue then tells the warps apart.
            return varying[-1:] if self.is_labelled else varying
        if tile.is_index_map:
            return self._tile_axes() or [tile.dimensions[self._first_long_dimension()]]
        return [BANK] if tile.has_banks else tile.axes[:1]

    def _varies(self, name: str) -> bool:
        """Whether it differs from element to element, and not only between replicas."""
        return len(set(self.tile.columns[name][: self.tile.window.size])) > 1

    def _tile_axes(self) -> list[str]:
        """For a map that cuts a matrix into slices: the axes that number those."""
        leading = self.tile.axes[:-2] if len(self.tile.dimensions) <= 2 else []
        return [name for name in leading if self._varies(name)]

    def _first_long_dimension(self) -> int:
        return next((at for at, size in enumerate(self.tile.window.sizes) if size > 1), 0)

    @cached_property
    def holders(self) -> list[str]:
        """The axes that say who holds an element. Pointing at a cell lights all that they hold."""
        tile = self.tile
        if tile.is_index_map:
            return list(self.colouring.names)
        return tile.threads or ([BANK] if tile.has_banks else tile.axes[:-1] or tile.axes)

    @cached_property
    def elements(self) -> Elements:
        tile = self.tile
        others = [e for e in (*tile.axes, LINE) if e in tile.columns and e not in self.holders]
        held = tile.by_element(self.holders)
        sets = {each: number for number, each in enumerate(dict.fromkeys(held))}
        numbers = {row: n for n, row in enumerate(sorted({row for each in sets for row in each}))}
        first_row = dict(
            zip(reversed(tile.elements), reversed(range(len(tile.elements))), strict=True)
        )
        rows = [first_row.get(element, 0) for element in range(tile.window.size)]
        return Elements(
            tile.window,
            {number: _place_text(self.holders, row) for row, number in numbers.items()},
            [tuple(numbers[row] for row in each) for each in sets],
            list(map(sets.__getitem__, held)),
            {name: list(map(tile.columns[name].__getitem__, rows)) for name in others},
        )

    @cached_property
    def paints(self) -> list[Paint]:
        """Those of the elements. In a labelled grid, each holder's cells share an outline."""
        coloured = self.tile.by_element(self.colouring.names)
        outlined = (
            self.elements.set_of if self.is_labelled and self.tile.threads else [0] * len(coloured)
        )
        keys = list(zip(coloured, outlined, strict=True))
        known = {key: self._paint(*key) for key in dict.fromkeys(keys)}
        paints = list(map(known.__getitem__, keys))
        for element in self.moved:
            paints[element] = paints[element]._replace(is_changed=True)
        return paints

    def _paint(self, values: Sequence[tuple[int, ...]], holder: int) -> Paint:
        if not values:
            return Paint()
        return self.colouring.paint(list(map(self.colouring.owner_of, values)))._replace(
            group=holder
        )

    def _in_runs(self) -> list[Paint]:
        """The paints, with one label for each run of addresses."""
        tile, paints = self.tile, list(self.paints)
        addresses = [each[0][0] if each else None for each in tile.by_element([ADDRESS])]
        for run in banks.runs(addresses, tile.window.sizes[-1], banks.vector_length(tile)):
            if (first := addresses[run.start]) is not None:
                lines = banks.address_lines(tile, first, first + len(run) - 1)
                paints[run.start : run.stop] = (paints[at]._replace(lines=lines) for at in run)
        return paints

    @cached_property
    def _places(self) -> list[tuple[tuple[int, ...], ...]]:
        return self.tile.by_element(self.tile.axes)

    def hooks(self, element: int) -> Mapping[str, str]:
        found = {"owners": "; ".join(_place_text(self.tile.axes, e) for e in self._places[element])}
        return found | {"changed": ""} if element in self.moved else found

    def element_label(self, element: int) -> tuple[str, ...]:
        """An element's index or, where that would be long, its position in row-major order."""
        window = self.tile.window
        is_short = len(window.shape) <= 2 or not window.is_whole or not self.tile.is_index_map
        return (",".join(map(str, window.index_of(element))) if is_short else str(element),)

    def _label(self, element: int) -> tuple[str, ...]:
        tile, found = self.tile, self._places[element]
        if not found:
            return ()
        if tile.is_index_map:
            return self.element_label(element)
        if tile.has_banks:
            return banks.address_lines(tile, found[0][0], found[0][0])
        texts = {
            name: self._prefix(name) + values_text(sorted(set(values)))
            for name, values in zip(tile.axes, zip(*found, strict=True), strict=True)
        }
        first = texts.pop(self.holders[-1])
        return (first, " ".join(texts.values())) if texts else (first,)

    def _prefix(self, name: str) -> str:
        if name == ADDRESS:
            return "r" if self.tile.threads else ""
        is_taken = (
            sum(_PREFIXES.get(e, e[0]) == _PREFIXES.get(name, name[0]) for e in self.tile.axes) > 1
        )
        return name if is_taken else _PREFIXES.get(name, name[0])

    def grid(self) -> Grid:
        tile, window = self.tile, self.tile.window
        is_wide = (
            tile.has_banks and len(window.plane) == 2 and window.sizes[-1] > MOST_LABELLED_COLUMNS
        )
        panels, paints = in_slices(
            window, self._in_runs() if is_wide and self.is_labelled else self.paints
        )
        notes = [*window.crop_note(tile.wanted), banks.conflicts(tile) if tile.has_banks else ""]
        return Grid(
            tile.buffer.name,
            tile.buffer.name or ("Before" if tile.is_index_map else ""),
            [self.description()],
            panels,
            paints,
            self.elements,
            self.hooks if self.is_labelled else None,
            self._label if self.is_labelled else None,
            self._axis_names(),
            notes=list(filter(None, notes)),
            panels_in_a_row=window.slices_in_a_row,
        )

    def _axis_names(self) -> tuple[str, str]:
        names = [
            self.tile.layout.dimensions[at]
            for at in self.tile.window.plane
            if self.tile.is_index_map
        ]
        return (names[0], names[1]) if len(names) == 2 else ("", "".join(names))

    def description(self) -> str:
        """Such as ``8×16 over 32 lanes, 4 each``."""
        tile = self.tile
        parts = [type_text(tile.window.shape, tile.dtype, tile.buffer.scope)]
        if tile.has_banks and not bits_of(tile.dtype):
            parts.append(f"taken as {tile.bits}-bit elements")
        if tile.threads and tile.is_complete:
            parts += self._spread()
        parts += [f"{count(tile.replicas, 'replica')} of each element"] if tile.replicas > 1 else []
        parts += [f"at {name} = {value}" for name, value in tile.fixed.items()]
        return ", ".join(parts)

    def _spread(self) -> list[str]:
        tile = self.tile
        held = Counter(
            row[: len(tile.threads)] for row in set(tile.rows([*tile.threads, *tile.axes]))
        )
        shares = sorted(set(held.values()))
        nouns = [count(len(set(tile.columns[e])), _NOUNS[e]) for e in tile.threads if e in _NOUNS]
        is_lanes = tile.threads[-1] == "laneid" and len(nouns) == len(tile.threads)
        is_threads = _PREFIXES.get(tile.threads[-1]) == "T"
        who = (
            " of ".join(reversed(nouns))
            if is_lanes
            else count(len(held), "thread" if is_threads else "holder")
        )
        each = str(shares[0]) if len(shares) == 1 else f"{shares[0]} to {shares[-1]}"
        return [f"over {who}", f"{each} each"]

    def keys(self) -> list[Key]:
        tile, keys = self.tile, self.colouring.keys()
        if not self.is_labelled:
            return keys
        if tile.is_index_map:
            is_index = "," in self.element_label(0)[0] or len(tile.dimensions) == 1
            words = ",".join(tile.dimensions) if is_index else "its position in row-major order"
            return [*keys, Key(f"In each cell: {words}, before the map", [])]
        if tile.has_banks or tile.axes == [ADDRESS]:
            return [
                *keys,
                Key(f"In each cell: the address{', and b the bank' * tile.has_banks}", []),
            ]
        names = {ADDRESS: f"the register, {ADDRESS}"} if tile.threads else {}
        said = (
            f"{self._prefix(each)} is {names.get(each, each)}".removeprefix(" is ")
            for each in tile.axes
        )
        return [*keys, Key(f"In each cell: {'; '.join(said)}", [])]


def _place_text(names: Sequence[str], values: Sequence[int]) -> str:
    return " ".join(f"{name}={value}" for name, value in zip(names, values, strict=True))
