"""The author's own numbers: which vertices each was measured on, and their sums."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from math import fsum
from typing import NamedTuple

from ...errors import Diagnostic
from ...selector import parse_selectors
from ..graph.model import Region, Vertex
from ..graph.selection.hints import why_not
from ..graph.selection.select import names_of, select_groups


class Measurement(NamedTuple):
    value: float
    #: One vertex, or those of a function or a module that was measured as a whole.
    vertices: frozenset[Vertex]
    #: The last of those in program order.
    last: Vertex
    #: The name or selector under which the author gave it.
    key: str


class Metric:
    """One metric on one program."""

    def __init__(self, name: str, numbers: Mapping[str, float], vertices: Sequence[Vertex]) -> None:
        self.name = name
        #: A warning for each of its keys that matches nothing, under a key of its own.
        self.unmatched: dict[str, Diagnostic] = {}
        self._vertices = [v for v in vertices if v.mark != "removed" and not v.in_kernel]
        self._named: dict[str, dict[Vertex, None]] = defaultdict(dict)
        self._bodies: dict[Region, list[Vertex]] = defaultdict(list)
        for vertex in self._vertices:
            self._bodies[vertex.region.outermost].append(vertex)
            for each in names_of(vertex):
                self._named[each][vertex] = None
        found: dict[frozenset[Vertex], Measurement] = {}
        #: Each measurement under the last of its vertices, the largest first.
        self._ending_at: dict[Vertex, list[Measurement]] = defaultdict(list)
        for key, value in numbers.items():
            for group in self._groups(key):
                found[frozenset(group)] = Measurement(value, frozenset(group), group[-1], key)
        for measurement in sorted(found.values(), key=lambda each: -len(each.vertices)):
            self._ending_at[measurement.last].append(measurement)
        self._sums_of_bodies: dict[Region, float | None] = {}

    def _groups(self, key: str) -> list[list[Vertex]]:
        """The groups of vertices that each get the key's number. It warns if there are none."""
        try:
            selectors = parse_selectors(key)
        except ValueError as error:
            self._warn(key, f"is no name: {error}.")
            return []
        # A profile has thousands of plain names, and each must not search the whole program.
        candidates = list(self._named.get(key, ())) or self._vertices
        groups = [group for each in selectors for group in select_groups(each, candidates)]
        if not groups:
            self._warn(key, f"matches nothing.{why_not(selectors[0], self._vertices)}")
        return groups

    def _warn(self, key: str, words: str) -> None:
        message = f"metrics {key!r}, of {self.name!r}, {words}"
        self.unmatched[f"metrics {self.name} {key}"] = Diagnostic(
            "option", message, option="metrics"
        )

    @cached_property
    def whole(self) -> float | None:
        """The sum over the whole program. None if nothing in it was measured."""
        return self.of(v for v in self._vertices if v.region.outermost.root)

    def of(self, vertices: Iterable[Vertex]) -> float | None:
        """The sum of what was measured within these. None if nothing was.

        A number for a module takes in those for its parts, as a profiler's does.
        """
        within = dict.fromkeys(vertices)
        inside = [
            each
            for vertex in within
            for each in self._ending_at.get(vertex, ())
            if each.vertices <= within.keys()
        ]
        values, counted = [], set[Vertex]()
        for each in sorted(inside, key=lambda each: -len(each.vertices)):
            if not each.vertices <= counted:
                values.append(each.value)
                counted |= each.vertices
        called = (self._of_body(v.opens) for v in within if v.opens and v not in counted)
        values += [each for each in called if each is not None]
        return fsum(values) if values else None

    def _of_body(self, region: Region) -> float | None:
        if region not in self._sums_of_bodies:
            self._sums_of_bodies[region] = None  # First, as it may call itself.
            self._sums_of_bodies[region] = self.of(self._bodies.get(region, ()))
        return self._sums_of_bodies[region]

    def ending_in(self, vertices: Sequence[Vertex]) -> Iterator[Measurement]:
        """Those that end among these vertices, but were measured on others too."""
        within = set(vertices)
        for vertex in vertices:
            yield from (m for m in self._ending_at.get(vertex, ()) if not m.vertices <= within)


def rounded_metric(value: float) -> str:
    """To three digits, or to a whole number if it has more."""
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e15 else f"{value:.3g}"


def exact_metric(value: float) -> str:
    return f"{value:,.10g}"


def share_of(value: float, whole: float | None) -> float:
    """0 where it is no part of the whole, as when signs differ."""
    return value / whole if whole and 0 < value / whole <= 1 + 1e-9 else 0
