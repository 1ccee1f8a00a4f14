"""Finds the exact set of elements that an access touches, without running all of its iterations.

An index is a sum of terms, and most terms have one loop each. So the loops fall into small groups
that share no term. Each group is enumerated alone, and the groups' results are added pairwise with
repeats dropped. For ``A[i0 * 32 + i1, k]`` in a product of 1024³ iterations, with ``i0`` fixed,
that is 32 values and then 32 × 1024 sums: the loop over ``j`` costs nothing.

A condition is one more sum, with limits. So is the number of the thread or iteration that touches
an element, which is kept as a set of bits for each element.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from operator import add
from typing import NamedTuple, TypeAlias

from ...indexing import Formula, variables_in
from .formulas import Bound, Sum, as_sum, table, value

#: The most iterations of one group of loops, and the most sums of one pair of groups. Each takes
#: about a microsecond, so this keeps an access under a second.
MOST_POINTS = 1 << 19

Point: TypeAlias = tuple[int, ...]
_Limits: TypeAlias = tuple[tuple[int, int], ...]


class TooLarge(Exception):
    """The loops that are not fixed have too many iterations that must be told apart."""


class Space(NamedTuple):
    """The values of an access's variables."""

    ranges: Mapping[str, range]
    #: Those of the symbols and of the loops that are fixed.
    values: Mapping[str, int]


@dataclass(frozen=True, eq=False)
class _Group:
    """What some loops that share terms add to each of the sums."""

    rows: frozenset[Point]
    least: Point
    most: Point


@dataclass(frozen=True, eq=False)
class Reach:
    """The elements touched. Equal problems get the same object, so it can key a cache."""

    #: For each, a set of bits: bit ``n`` is set if the owner of number ``n`` touches it.
    owners: Mapping[Point, int]


def spans(formulas: Sequence[Formula], space: Space) -> list[range]:
    """From the least value of each formula to its greatest. Raises TooLarge."""
    if not all(space.ranges.values()):
        return [range(0) for _ in formulas]
    constants, groups = _split(formulas, space)
    return [range(least, most + 1) for least, most in _extremes(constants, groups)]


def reach(
    indices: Sequence[Bound], conditions: Sequence[Bound], owner: Formula, space: Space
) -> Reach:
    """The values of ``indices`` wherever they and the conditions are in bounds. Raises TooLarge.

    ``owner`` numbers the iteration, from 0.
    """
    if not all(space.ranges.values()):
        return _NOTHING
    bounds = [*indices, *(each for each in conditions if not _always_holds(each, space))]
    constants, groups = _split([*(each.formula for each in bounds), owner], space)
    limits = tuple(
        (
            least if bound.least is None else max(least, bound.least),
            most if bound.most is None else min(most, bound.most),
        )
        for bound, (least, most) in zip(bounds, _extremes(constants, groups), strict=False)
    )
    return _added(constants, groups, limits, len(indices))


_NOTHING = Reach({})


def _always_holds(bound: Bound, space: Space) -> bool:
    (span,) = spans([bound.formula], space)
    is_above = bound.least is None or bound.least <= span[0]
    return is_above and (bound.most is None or span[-1] <= bound.most)


def _split(formulas: Sequence[Formula], space: Space) -> tuple[Point, tuple[_Group, ...]]:
    """The constant of each formula, and the groups of loops that add to those."""
    sums = [_folded(as_sum(formula), space) for formula in formulas]
    joined: list[set[str]] = []
    for term in dict.fromkeys(term for each in sums for term, _ in each.terms):
        loops = set(_variables(term) & space.ranges.keys())
        apart = [each for each in joined if each.isdisjoint(loops)]
        joined = [*apart, loops.union(*(each for each in joined if each not in apart))]
    groups = []
    for loops in joined:
        parts = tuple(
            " + ".join(f"({t}) * {n}" for t, n in each.terms if _variables(t) & loops) or "0"
            for each in sums
        )
        used = sorted(set().union(*map(_variables, parts)) & space.values.keys())
        ranges = tuple((name, space.ranges[name]) for name in sorted(loops))
        groups.append(_enumerated(parts, ranges, tuple((n, space.values[n]) for n in used)))
    return tuple(each.constant for each in sums), tuple(groups)


@lru_cache(maxsize=4096)
def _variables(formula: Formula) -> frozenset[str]:
    return frozenset(variables_in(formula))


def _folded(whole: Sum, space: Space) -> Sum:
    """The sum with its terms that have no free loop added to its constant."""
    constant, terms = whole.constant, []
    for term, factor in whole.terms:
        if _variables(term).isdisjoint(space.ranges):
            constant += factor * value(term, space.values)
        else:
            terms.append((term, factor))
    return Sum(constant, tuple(terms))


@lru_cache(maxsize=256)
def _enumerated(
    parts: tuple[Formula, ...],
    ranges: tuple[tuple[str, range], ...],
    values: tuple[tuple[str, int], ...],
) -> _Group:
    if prod(len(each) for _, each in ranges) > MOST_POINTS:
        raise TooLarge
    rows = frozenset(table(parts, dict(ranges), dict(values)))
    columns = list(zip(*rows, strict=True))
    return _Group(rows, tuple(map(min, columns)), tuple(map(max, columns)))


def _extremes(constants: Point, groups: Sequence[_Group]) -> list[tuple[int, int]]:
    return [
        (constant + sum(g.least[at] for g in groups), constant + sum(g.most[at] for g in groups))
        for at, constant in enumerate(constants)
    ]


@lru_cache(maxsize=64)
def _added(constants: Point, groups: tuple[_Group, ...], limits: _Limits, rank: int) -> Reach:
    """The last sum is the owner's number. Those from ``rank`` on are conditions."""
    # Small groups first, and of those the ones that conditions thin out.
    pending = sorted(groups, key=lambda g: (g.least[rank:-1] == g.most[rank:-1], len(g.rows)))
    first_owner = _extremes(constants, groups)[-1][0]
    found = _within({constants[:-1]: 1}, pending, limits, rank)
    for position, group in enumerate(pending, 1):
        steps: dict[Point, int] = {}
        for row in group.rows:
            steps[row[:-1]] = steps.get(row[:-1], 0) | 1 << (row[-1] - group.least[-1])
        steps = _usable(steps, found, pending[position:], limits)
        if len(found) * len(steps) > MOST_POINTS:
            raise TooLarge
        found = _within(_pairwise(found, steps), pending[position:], limits, rank)
    merged: dict[Point, int] = {}
    for point, owners in found.items():
        merged[point[:rank]] = merged.get(point[:rank], 0) | owners << first_owner
    return Reach(merged)


def _usable(
    steps: dict[Point, int], found: Mapping[Point, int], later: Sequence[_Group], limits: _Limits
) -> dict[Point, int]:
    """The steps that can end within the limits, from some point that has been found."""
    columns = zip(*found, strict=True)
    room = [
        (lo - max(each), hi - min(each)) for each, (lo, hi) in zip(columns, limits, strict=False)
    ]
    return _within(steps, later, tuple(room), len(room)) if found else {}


def _within(
    points: dict[Point, int], later: Sequence[_Group], limits: _Limits, rank: int
) -> dict[Point, int]:
    """The points that the ``later`` groups can still bring within the limits.

    A condition that those groups add nothing to is settled, and no longer tells points apart.
    """
    for at, (least, most) in enumerate(limits):
        low, high = (sum(getattr(g, end)[at] for g in later) for end in ("least", "most"))
        first, last = least - high, most - low
        points = {point: owners for point, owners in points.items() if first <= point[at] <= last}
        if at >= rank and low == high and first != last:
            settled: dict[Point, int] = {}
            for point, owners in points.items():
                key = (*point[:at], first, *point[at + 1 :])
                settled[key] = settled.get(key, 0) | owners
            points = settled
    return points


def _pairwise(found: Mapping[Point, int], steps: Mapping[Point, int]) -> dict[Point, int]:
    sums: dict[Point, int] = {}
    for step, shifts in steps.items():
        moved = {owners: _shifted(owners, shifts) for owners in set(found.values())}
        for point, owners in found.items():
            key = tuple(map(add, point, step))
            sums[key] = sums.get(key, 0) | moved[owners]
    return sums


def _shifted(owners: int, shifts: int) -> int:
    """Every sum of a number in one set of bits and a number in the other."""
    few, many = sorted((owners, shifts), key=int.bit_count)
    total = 0
    for shift in members(few):
        total |= many << shift
    return total


def members(bits: int) -> Iterator[int]:
    """The numbers in a set of bits, from the least."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
