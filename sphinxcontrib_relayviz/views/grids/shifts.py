"""Finds the values of a fixed loop whose pictures differ only in where their windows lie.

In ``A[i_0 * 32 + i_1, k]``, each value of ``i_0`` touches the same pattern 32 rows further down. So
one picture serves them all, and a reader can step through thousands of values at no cost. A value
at which a predicate cuts the tile short has a pattern of its own.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ...indexing import Access, Formula, variables_in
from .formulas import Bound, as_sum, column
from .nest import Choice, Nest
from .reach import Space, TooLarge, spans
from .window import is_small

#: What a bound does at one value of the loop, unless it holds for only some iterations.
_ALWAYS, _NEVER = "always", "never"


class Shifts(NamedTuple):
    """Each sequence has an entry for each of the loop's values."""

    #: Values with equal entries have the same picture, apart from where its windows lie.
    patterns: Sequence[Hashable]
    #: By buffer and dimension: where the window lies, counted from any one point.
    origins: Mapping[int, Sequence[Sequence[int]]]


class _Entangled(Exception):
    """The loop does more than add an offset, as in ``(outer * 256 + thread) // 48``."""


class _Moving(NamedTuple):
    """A formula as what the loop adds at each of its values, and the span of the rest."""

    offsets: Sequence[int]
    rest: range

    def against(self, least: int | None, most: int | None) -> Iterator[int | str]:
        """For each value, whether the formula is within the limits. The offset, if only partly."""
        for offset in self.offsets:
            low, high = self.rest[0] + offset, self.rest[-1] + offset
            if (least is not None and high < least) or (most is not None and low > most):
                yield _NEVER
            elif (least is None or low >= least) and (most is None or high <= most):
                yield _ALWAYS
            else:
                yield offset


def shifts_of(
    nest: Nest, choice: Choice, name: str, values: Sequence[int], buffers: Sequence[int]
) -> Shifts:
    """For these values of the fixed loop ``name``, with the other loops as ``choice`` has them."""
    running = choice._replace(
        fixed={each: value for each, value in choice.fixed.items() if each != name},
        shortened=tuple(each for each in choice.shortened if each != name),
    )
    columns: list[Sequence[Hashable]] = [[0] * len(values)]
    origins = {}
    try:
        for buffer in buffers:
            own = (each for each in nest.accesses if each.buffer == buffer)
            moves = [_AccessMoves(nest, each, running, name, values) for each in own]
            origins[buffer] = _origins(nest.shape(buffer), moves, len(values))
            columns += (each for move in moves for each in move.pattern(origins[buffer]))
    except (_Entangled, TooLarge):
        return Shifts(values, {})
    return Shifts(list(zip(*columns, strict=True)), origins)


class _AccessMoves:
    """What one loop's values do to one access. Raises _Entangled or TooLarge."""

    def __init__(
        self, nest: Nest, access: Access, running: Choice, name: str, values: Sequence[int]
    ) -> None:
        iterations = nest.iterations(access, running)
        ranges = dict(iterations.space.ranges)
        own = [e for e in access.loops if e in nest.loops_named(name) and e not in access.together]
        self._variable = f"v{own[0]}" if own else ""
        if len(own) > 1 or (own and ranges.pop(self._variable, None) != nest.values(name)):
            raise _Entangled
        if not all(ranges.values()):
            raise _Entangled
        self._space, self._values = Space(ranges, iterations.space.values), values
        self.has_place = bool(access.place)
        self.indices = list(map(self._moving, access.indices))
        self._shape = nest.shape(access.buffer)
        self._conditions = [each for each in iterations.conditions if self._moves(each.formula)]
        self._others = list(filter(self._moves, (iterations.owner, *access.place.values())))

    def _moves(self, formula: Formula) -> bool:
        return self._variable in variables_in(formula)

    def _moving(self, formula: Formula) -> _Moving:
        whole = as_sum(formula)
        moving, rest = ["0"], [str(whole.constant)]
        for term, factor in whole.terms:
            if self._moves(term) and not variables_in(term).isdisjoint(self._space.ranges):
                raise _Entangled
            (moving if self._moves(term) else rest).append(f"({term}) * {factor}")
        rows = [(value,) for value in self._values]
        offsets = column(" + ".join(moving), [self._variable or "_"], rows, self._space.values)
        return _Moving(offsets, *spans([" + ".join(rest)], self._space))

    def in_buffer(self) -> list[list[int | str]]:
        """By dimension and value, whether the index lies within the buffer."""
        pairs = zip(self.indices, self._shape, strict=False)
        return [list(index.against(0, size - 1)) for index, size in pairs]

    def pattern(self, origins: Sequence[Sequence[int]]) -> Iterator[Sequence[Hashable]]:
        """Columns with an entry for each value. Where all agree, so do the cells in the window."""
        for index, origin in zip(self.indices, origins, strict=False):
            yield [offset - start for offset, start in zip(index.offsets, origin, strict=True)]
        yield from self.in_buffer()
        yield from map(self._holds, self._conditions)
        yield from (self._moving(each).offsets for each in self._others)

    def _holds(self, condition: Bound) -> list[int | str]:
        return list(self._moving(condition.formula).against(condition.least, condition.most))


def _origins(shape: Sequence[int], moves: Sequence[_AccessMoves], count: int) -> list[list[int]]:
    """By dimension and value: the first access's offset where the window follows it, or else 0.

    A window stays where it is in a buffer that is drawn whole, and is clipped at a buffer's edge.
    """
    indexed = [each for each in moves if each.indices]
    if not indexed or is_small(shape) or any(each.has_place for each in moves):
        return [[0] * count for _ in shape]
    inside = [each.in_buffer() for each in indexed]
    columns = (each for access in inside for each in access)
    misses = [_NEVER in at_value for at_value in zip(*columns, strict=True)]
    return [
        [
            offset if not misses[at] and all(e[dimension][at] == _ALWAYS for e in inside) else 0
            for at, offset in enumerate(index.offsets)
        ]
        for dimension, index in enumerate(indexed[0].indices)
    ]
