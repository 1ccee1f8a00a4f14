"""How many times a statement runs."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from .....graph import Dim
from ..algebra.evaluation import MOST_POINTS
from ..source.spaces import Space
from ..source.terms import Term, TermTable, evaluate, extent_of


class UncountableError(Exception):
    """Its message says why a statement's runs cannot be counted."""


class Limit(NamedTuple):
    """A bound on the points that count: only those where ``term < bound`` do."""

    term: Term
    bound: Term


class Product(NamedTuple):
    """A number times some symbolic sizes."""

    number: Fraction = Fraction(1)
    sizes: tuple[Term, ...] = ()

    def times(self, *terms: Term) -> Product:
        known = math.prod(term.leaf for term in terms if term.op == "number")
        return Product(self.number * known, (*self.sizes, *(t for t in terms if t.op != "number")))

    def estimate(self) -> Fraction:
        return self.number * math.prod(map(extent_of, self.sizes))


def total(products: Iterable[Product], table: TermTable) -> Dim:
    """The sum as a number, or as Python in symbolic sizes."""
    sums: dict[tuple[str, ...], Fraction] = {}
    for number, sizes in products:
        key = tuple(sorted(map(table.operand_text, sizes)))
        sums[key] = sums.get(key, Fraction()) + number
    if not any(sums):
        return int(sums.get((), 0))
    texts = []
    for key, number in sums.items():
        text = " * ".join(key if key and number.numerator == 1 else (str(number.numerator), *key))
        texts.append(text if number.denominator == 1 else f"{text} // {number.denominator}")
    return " + ".join(texts)


def step_of(index: Term, axis: int) -> int | None:
    """How far the index moves as this axis goes from 0 to 1. None if that depends on data."""
    origin = dict.fromkeys(index.variables, 0)
    first, second = evaluate(index, origin), evaluate(index, origin | {axis: 1})
    return None if first is None or second is None else int(second - first)


def points(space: Space, limits: Sequence[Limit], skipped: set[int], table: TermTable) -> Product:
    """The points of a space within the limits, but for the ``skipped`` axes."""
    if space.doubt:
        raise UncountableError(space.doubt)
    count = _count_in_block(space, limits, skipped, table)
    return count._replace(number=count.number * space.share)


def _count_in_block(
    space: Space, limits: Sequence[Limit], skipped: set[int], table: TermTable
) -> Product:
    count = _count(space, limits, skipped, table)
    if (loops := space.loops) is None:
        return count
    if loops.axes == space.axes:
        return count
    # A block's loops may cover only a part of its axes. Tests that only undo the rounding up of
    # a split say no more than those axes do.
    guards = tuple(each for each in loops.guards if _as_limit(each, loops.axes) is None)
    try:
        covered = _count(Space(loops.axes, guards), (), skipped, table)
    except UncountableError:
        if guards:
            raise
        return count
    return covered if covered.estimate() < count.estimate() else count


def _count(space: Space, limits: Sequence[Limit], skipped: set[int], table: TermTable) -> Product:
    axes = space.axes
    factors = {frozenset([a]): Product().times(e) for a, e in axes.items() if a not in skipped}
    tests = []
    for guard in sorted(space.guards, key=lambda each: len(each.variables)):
        limit = _as_limit(guard, axes)
        if not (limit and _apply(limit, factors, axes)):
            tests.append(guard)
    ragged = {axis for axis, extent in axes.items() if extent.variables & axes.keys()}
    if tests or ragged:
        # Go through the points of the axes that are tied together.
        tied = ragged.union(*(each.variables for each in (*tests, *map(axes.__getitem__, ragged))))
        tied = tied.union(*(group for group in factors if group & tied))
        tests = [guard for guard in space.guards if guard in tests or guard.variables <= tied]
        factors = {group: each for group, each in factors.items() if not group & tied}
        factors[frozenset(tied)] = Product(Fraction(_enumerate(tied, axes, tests)))
    else:
        for limit in limits:
            _apply(limit, factors, axes)
    count = Product(
        math.prod((each.number for each in factors.values()), start=Fraction(1)),
        tuple(size for each in factors.values() for size in each.sizes),
    )
    try:
        total([count], table)
    except ValueError:
        raise UncountableError("a loop whose length varies") from None
    return count


def _as_limit(guard: Term, axes: Mapping[int, Term]) -> Limit | None:
    is_limit = guard.op == "LT" and not guard.args[1].variables & axes.keys()
    return Limit(*guard.args) if is_limit and guard.args[0].variables & axes.keys() else None


def _apply(limit: Limit, factors: dict[frozenset[int], Product], axes: Mapping[int, Term]) -> bool:
    """Cut the count of a limit's axes down to its bound. False if it skips or repeats values."""
    group = frozenset(limit.term.variables & axes.keys())
    parts = [each for each in factors if each & group]
    last = evaluate(limit.term, {axis: extent_of(axes[axis]) - 1 for axis in group})
    first = evaluate(limit.term, dict.fromkeys(group, 0))
    if not parts or frozenset().union(*parts) != group or last is None:
        return False
    if first != 0 or last + 1 != math.prod(extent_of(axes[axis]) for axis in group):
        return False
    bounded = Product().times(limit.bound)
    now = math.prod(factors[each].estimate() for each in parts)
    if bounded.estimate() < now:
        for each in parts:
            del factors[each]
        factors[group] = bounded
    return True


def _enumerate(tied: set[int], axes: Mapping[int, Term], tests: Sequence[Term]) -> int:
    error = UncountableError("a condition on its loops" if tests else "a loop whose length varies")
    if not tied <= axes.keys():
        raise error
    found: list[dict[int, int]] = [{}]
    for axis in (each for each in axes if each in tied):
        extents = [evaluate(axes[axis], point) for point in found]
        if not axes[axis].variables <= tied or None in extents or sum(extents) > MOST_POINTS:
            raise error
        pairs = zip(found, extents, strict=True)
        found = [{**point, axis: at} for point, extent in pairs for at in range(extent)]
    outcomes = [[evaluate(test, point) for test in tests] for point in found]
    if None in itertools.chain(*outcomes):
        raise error
    return sum(map(all, outcomes))
