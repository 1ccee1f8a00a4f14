"""The places that hold each element of a layout."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from math import prod

from ...indexing import Layout, variables_in
from .formulas import column, value
from .window import Window


@dataclass(frozen=True, eq=False)
class Places:
    """A table with a column for each axis, and a row for each replica of each element.

    The rows go through all elements of the window for one replica, and then for the next.
    """

    window: Window
    columns: dict[str, Sequence[int]]

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def rows(self, names: Sequence[str]) -> list[tuple[int, ...]]:
        count = len(next(iter(self.columns.values())))
        return list(zip(*(self.columns[each] for each in names), strict=True)) or [()] * count

    def of(self, element: int, names: Sequence[str]) -> list[tuple[int, ...]]:
        """An element's distinct places, in order."""
        columns = (self.columns[name][element :: self.window.size] for name in names)
        return sorted(set(zip(*columns, strict=True)))

    def elements_at(self, place: tuple[int, ...]) -> Sequence[int]:
        return self._elements.get(place, ())

    @cached_property
    def _elements(self) -> dict[tuple[int, ...], list[int]]:
        found: dict[tuple[int, ...], list[int]] = {}
        for row, place in enumerate(self.rows(self.names)):
            found.setdefault(place, []).append(row % self.window.size)
        return found


@lru_cache(maxsize=8)
def places(layout: Layout, window: Window, symbols: tuple[tuple[str, int], ...]) -> Places:
    values, shape = dict(symbols), window.shape
    flat = [0]
    for size, indices in zip(shape, window.ranges, strict=True):
        flat = [start * size + index for start in flat for index in indices]
    used = set().union(*(variables_in(axis.formula) for axis in layout.axes))
    rows: list[tuple[int, ...]]
    if "flat" in used:
        names, rows = ["flat"], list(zip(flat))
    else:
        names, rows = [f"i{at}" for at in range(len(shape))], list(product(*window.ranges))
    replicas = list(product(*(range(value(each, values)) for each in layout.replicas)))
    columns: dict[str, Sequence[int]] = {}
    for axis in layout.axes:
        varies = any(name.startswith("r") for name in variables_in(axis.formula))
        found: list[int] = []
        for replica in replicas if varies else replicas[:1]:
            given = values | {f"r{at}": each for at, each in enumerate(replica)}
            found += column(axis.formula, names, rows, given)
        columns[axis.name] = found if varies else found * len(replicas)
    return Places(window, columns)


def replica_count(layout: Layout, symbols: dict[str, int]) -> int:
    return prod(value(each, symbols) for each in layout.replicas)
