"""Axes as the digits of an index, and changes of axes that undo a schedule's splits and fuses.

In ``i * 8 + j`` with ``j < 8``, the axes ``i`` and ``j`` are *digits*: together they count through
a range one by one. An index such as ``f // 8`` becomes such a sum once ``f`` is split in two.
"""

from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from .evaluation import estimate
from .indices import (
    at_least_zero,
    conjuncts,
    floor_div,
    floor_mod,
    is_nonnegative,
    is_zero,
    substituted,
)
from .polynomials import (
    ONE,
    ZERO,
    Atom,
    Index,
    exact_quotient,
    in_order,
    new_axis,
    product,
)

#: Axes that make up one index, outermost first. A dimension of size 1 has none.
Digits = tuple[Atom, ...]
#: What replaces each of some axes.
Change = dict[Atom, Index]

#: Fusing and splitting can undo each other for ever. Real schedules need a few changes per axis.
MOST_CHANGES = 32


class Run(NamedTuple):
    """The index ``start + step * (the digits as one number)``."""

    start: Index
    step: Index
    digits: Digits


def extent_of(digits: Iterable[Atom]) -> Index:
    return product(axis.extent for axis in digits)


def coefficients(index: Index) -> dict[Atom, Index] | None:
    """The coefficient of each axis, largest first. None unless the index is linear in them."""
    found: dict[Atom, Index] = {}
    for monomial, number in index.terms.items():
        if varying := [atom for atom in monomial if atom.axes]:
            if len(varying) > 1 or varying[0].op != "axis":
                return None
            sizes = tuple(atom for atom in monomial if not atom.axes)
            found[varying[0]] = found.get(varying[0], ZERO) + Index({sizes: number})
    return dict(sorted(found.items(), key=lambda each: -abs(estimate(each[1]))))


def as_run(index: Index) -> Run | None:
    """An index as equal steps from a start. None if it skips unevenly, repeats or is not linear."""
    if (axis := index.atom) and axis.op == "axis":
        return Run(ZERO, ONE, (axis,))
    if (found := coefficients(index)) is None:
        return None
    if any(found[high] != found[low] * low.extent for high, low in pairwise(found)):
        return None
    return Run(index.offset(), [ONE, *found.values()][-1], tuple(found))


def whole_digits(index: Index, extent: Index) -> Digits | None:
    """The digits of an index that counts from 0 up to this extent. None for any other index."""
    run = as_run(index)
    is_whole = run and (run.start, run.step) == (ZERO, ONE) and extent_of(run.digits) == extent
    return run.digits if run and is_whole else None


def spread(value: Index, digits: Digits) -> Change:
    """What each digit must be for them to spell this value."""
    change = {}
    for axis in reversed(digits[1:]):
        change[axis], value = floor_mod(value, axis.extent), floor_div(value, axis.extent)
    return {**change, digits[0]: value} if digits else {}


def composed(first: Change, second: Change) -> Change:
    return {**second, **{axis: substituted(each, second) for axis, each in first.items()}}


def axes_after(axes: Iterable[Atom], change: Change) -> Digits:
    """The axes that take the place of these, in the same order."""
    found: list[Atom] = []
    for axis in axes:
        index = change.get(axis, axis.index)
        found += coefficients(index) or in_order(index.axes)
    return tuple(dict.fromkeys(found))


def narrowing(axes: Collection[Atom], tests: Iterable[Index]) -> Change:
    """A change to an axis that takes just the values that pass one of the tests. Empty if none.

    Under ``i * 4 + j < 10``, ``i`` and ``j`` become the digits of one axis of extent 10.
    """
    for atom in filter(None, (test.atom for test in tests if test.axes.issubset(axes))):
        inner = atom.args[0].atom if atom.op == "==0" else None
        run = as_run((inner or atom).args[0]) if atom.op in {">=0", "==0"} else None
        if run is None or not run.digits or run.step not in (ONE, -ONE):
            continue
        total = extent_of(run.digits)
        if inner is not None:
            step = inner.args[1]
            start = floor_mod(-run.start * run.step, step)
            extent = floor_div(total - start + step - 1, step)
        elif run.step == ONE:
            start, step, extent = -run.start, ONE, total + run.start
        else:
            start, step, extent = ZERO, ONE, run.start + 1
        if is_nonnegative(start) and is_nonnegative(total - extent):
            return spread(new_axis(extent) * step + start, run.digits)
    return {}


def narrowed(axes: Sequence[Atom], tests: Sequence[Index]) -> tuple[Change, tuple[Index, ...]]:
    """A change of the axes that makes as many tests hold as it can, and the tests that are left."""
    change: Change = {}
    left = conjuncts(tests)
    for _ in range(MOST_CHANGES):
        if not (found := narrowing(axes, left)):
            break
        change, axes = composed(change, found), axes_after(axes, found)
        left = conjuncts(substituted(each, found) for each in left)
    return change, left


def splitting(axes: Collection[Atom], indices: Iterable[Index]) -> Change:
    """A split of one axis in two that lets a ``//`` or ``%`` simplify. Empty if there is none."""
    for dividend, divisor in _divisions(indices):
        for axis, scale in (coefficients(dividend.part(axes)) or {}).items():
            inner = exact_quotient(divisor, scale)
            outer = inner and exact_quotient(axis.extent, inner)
            if inner and outer and axis in axes and min(estimate(inner), estimate(outer)) > 1:
                return {axis: new_axis(outer) * inner + new_axis(inner)}
    return {}


def fusing(axes: Collection[Atom], indices: Iterable[Index]) -> Change:
    """A fuse of the digits that a ``//`` or ``%`` cuts across. Empty if there are none."""
    for dividend, divisor in _divisions(indices):
        run = as_run(dividend) if dividend.axes.issubset(axes) else None
        if run and len(run.digits) > 1 and exact_quotient(extent_of(run.digits), divisor):
            return spread(new_axis(extent_of(run.digits)), run.digits)
    return {}


def _divisions(indices: Iterable[Index]) -> Iterable[tuple[Index, ...]]:
    """The operands of each ``//`` and ``%``. One with an offset shifts, which no split undoes."""
    atoms = (atom for index in indices for atom in index.atoms() if atom.axes)
    found = (atom.args for atom in atoms if atom.op in {"FloorDiv", "FloorMod"})
    return (args for args in found if not args[1].axes and args[0].offset() == ZERO)


def inverted(
    indices: Sequence[Index], tests: Sequence[Index], coordinates: Sequence[Index]
) -> tuple[Change, list[Index]] | None:
    """For a store at some indices under some tests: which iteration writes a given element.

    It gives each axis in terms of the coordinates, and the tests under which any iteration does.
    None if two iterations write one element, or if we cannot tell.
    """
    if (renamed := _renaming(indices, coordinates)) is not None:
        return renamed, [substituted(each, renamed) for each in tests]
    axes = tuple(in_order(frozenset().union(*(each.axes for each in indices))))
    change: Change = {}
    for _ in range(MOST_CHANGES):
        if all(coefficients(each) is not None for each in indices):
            break
        if not (
            found := narrowing(axes, tests) or splitting(axes, indices) or fusing(axes, indices)
        ):
            return None
        change, axes = composed(change, found), axes_after(axes, found)
        indices = [substituted(each, found) for each in indices]
        tests = conjuncts(substituted(each, found) for each in tests)
    solved: Change = {}
    reached: list[Index] = []
    for index, coordinate in zip(indices, coordinates, strict=True):
        if not index.axes.isdisjoint(solved) or not _solve(index, coordinate, solved, reached):
            return None
    if not solved.keys() >= set(axes):
        return None
    return composed(change, solved), [*reached, *(substituted(each, solved) for each in tests)]


def _renaming(indices: Sequence[Index], coordinates: Sequence[Index]) -> Change | None:
    """The answer for the usual store, which has one whole axis for each dimension. Else None."""
    renamed = {}
    for index, coordinate in zip(indices, coordinates, strict=True):
        axis, own = index.atom, coordinate.atom
        if axis and own and axis.op == "axis" and axis.extent == own.extent and axis not in renamed:
            renamed[axis] = coordinate
        elif index.terms or coordinate.terms:
            return None
    return renamed


def _solve(index: Index, coordinate: Index, solved: Change, tests: list[Index]) -> bool:
    """Add the axes of ``index == coordinate``, and the tests for it to hold. False if we cannot."""
    if (found := coefficients(index)) is None:
        return False
    falling = [axis for axis, scale in found.items() if estimate(scale) < 0]
    start = sum((found[axis] * (axis.extent - 1) for axis in falling), index.offset())
    steps = {axis: -scale if axis in falling else scale for axis, scale in found.items()}
    rest, outer = coordinate - start, None
    tests.append(at_least_zero(rest))
    for axis, step in steps.items():
        if outer is not None and not is_nonnegative(outer - step * axis.extent):
            return False
        digit, rest, outer = floor_div(rest, step), floor_mod(rest, step), step
        tests.append(at_least_zero(axis.extent - 1 - digit))
        solved[axis] = axis.extent - 1 - digit if axis in falling else digit
    tests.append(is_zero(rest))
    return True
