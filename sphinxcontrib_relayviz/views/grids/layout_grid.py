"""The grid of a layout's logical tile, whose cells say who holds them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from functools import cached_property

from ...indexing import ADDRESS
from . import banks, layout_words
from .colours import Colouring
from .layout_words import place_text
from .model import MOST_LABELLED_CELLS, Elements, Grid, Hooks, Key, Paint, cut_if_slender, in_slices
from .tiles import BANK, BANKS, LINE, Tile

#: With more columns than this, a label in each cell would not fit a page.
MOST_LABELLED_COLUMNS = 32


class LayoutGrid:
    """Colours the elements of a tile. The inverse grids take their colours and hooks from it."""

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
        first_row = {element: row for row, element in reversed(list(enumerate(tile.elements)))}
        rows = [first_row.get(element, 0) for element in range(tile.window.size)]
        return Elements(
            tile.window,
            {number: place_text(self.holders, row) for row, number in numbers.items()},
            [tuple(numbers[row] for row in each) for each in sets],
            list(map(sets.__getitem__, held)),
            {name: list(map(tile.columns[name].__getitem__, rows)) for name in others},
        )

    @cached_property
    def paints(self) -> list[Paint]:
        """Those of the elements. In a labelled grid, each holder's cells share an outline."""
        coloured = self.tile.by_element(self.colouring.names)
        is_outlined = self.is_labelled and self.tile.threads
        outlined = self.elements.set_of if is_outlined else [0] * len(coloured)
        keys = list(zip(coloured, outlined, strict=True))
        known = {key: self._paint(*key) for key in dict.fromkeys(keys)}
        paints = list(map(known.__getitem__, keys))
        for element in self.moved:
            paints[element] = paints[element]._replace(is_changed=True)
        return paints

    def _paint(self, values: Sequence[tuple[int, ...]], holder: int) -> Paint:
        if not values:
            return Paint()
        owners = list(map(self.colouring.owner_of, values))
        return self.colouring.paint(owners)._replace(group=holder)

    def _in_runs(self) -> list[Paint]:
        """The paints, with one label for each run of addresses."""
        tile, paints = self.tile, list(self.paints)
        addresses = [each[0][0] if each else None for each in tile.by_element([ADDRESS])]
        for run in banks.runs(
            addresses, tile.window.sizes[tile.window.plane[1]], banks.vector_length(tile)
        ):
            if (first := addresses[run.start]) is not None:
                lines = banks.address_lines(tile, first, first + len(run) - 1)
                paints[run.start : run.stop] = (paints[at]._replace(lines=lines) for at in run)
        return paints

    @cached_property
    def _places(self) -> list[tuple[tuple[int, ...], ...]]:
        return self.tile.by_element(self.tile.axes)

    @cached_property
    def hooks(self) -> Hooks:
        elements = range(self.tile.window.size)
        return Hooks(list(map(self._hook, elements)), elements)

    def _hook(self, element: int) -> Mapping[str, str]:
        found = {"owners": "; ".join(place_text(self.tile.axes, e) for e in self._places[element])}
        return found | {"changed": ""} if element in self.moved else found

    def _label(self, element: int) -> tuple[str, ...]:
        if not (places := self._places[element]):
            return ()
        if self.tile.is_index_map:
            return layout_words.element_label(self.tile, element)
        return layout_words.place_label(self.tile, places, self.holders[-1])

    @property
    def is_wide(self) -> bool:
        """Whether it has too many columns for a label in each cell."""
        window = self.tile.window
        return len(window.plane) == 2 and window.sizes[window.plane[1]] > MOST_LABELLED_COLUMNS

    @property
    def has_runs(self) -> bool:
        """Whether its runs of addresses have a label each, as its cells have no room for theirs."""
        return self.is_labelled and self.is_wide and self.tile.has_banks and self.tile.replicas == 1

    def grid(self) -> Grid:
        tile, window = self.tile, self.tile.window
        panels, paints = in_slices(window, self._in_runs() if self.has_runs else self.paints)
        notes = [*window.crop_note(tile.wanted), banks.conflicts(tile) if tile.has_banks else ""]
        return Grid(
            tile.buffer.name,
            tile.buffer.name or ("Before" if tile.is_index_map else ""),
            [layout_words.description(tile)],
            cut_if_slender(panels),
            paints,
            self.elements,
            self.hooks if self.is_labelled else None,
            self._label if self.is_labelled else None,
            window.plane_names(tile.dimensions) if tile.is_index_map else ("", ""),
            notes=list(filter(None, notes)),
            panels_in_a_row=window.slices_in_a_row,
        )

    def keys(self) -> list[Key]:
        labels = Key(layout_words.labels_key(self.tile), [], needs_labels=not self.has_runs)
        return [*self.colouring.keys(), *([labels] if self.is_labelled else [])]
