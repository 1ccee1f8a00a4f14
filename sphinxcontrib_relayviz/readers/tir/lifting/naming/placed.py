"""Tensors whose dimensions are indexed by known axes, and the moves that line them up."""

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from ..algebra.axes import Digits, extent_of
from ..algebra.polynomials import Atom, Index
from ..values import TensorValue, ValueTable

#: The digits that index each dimension of a tensor.
Layout = tuple[Digits, ...]


class Placed(NamedTuple):
    """A tensor as an operand: the formula ``A[i, 4 * j + k]`` is ``A`` at ``((i,), (j, k))``."""

    value: TensorValue
    layout: Layout

    @property
    def digits(self) -> Digits:
        return digits_of(self.layout)


def digits_of(layout: Iterable[Digits]) -> Digits:
    return tuple(axis for dimension in layout for axis in dimension)


def shape_of(layout: Iterable[Digits]) -> tuple[Index, ...]:
    return tuple(map(extent_of, layout))


def among(digits: Iterable[Atom], kept: Collection[Atom]) -> Digits:
    return tuple(each for each in digits if each in kept)


def restricted(layout: Layout, kept: Collection[Atom]) -> Layout:
    """A layout without the other axes. A dimension that has none left goes too."""
    found = tuple(among(each, kept) for each in layout)
    return tuple(new for new, old in zip(found, layout, strict=True) if new or not old)


def separated(layout: Layout, groups: Sequence[Collection[Atom]]) -> Layout:
    """A layout with its dimensions cut, so that each group has all of a dimension or none."""
    found: list[Digits] = []
    for dimension in layout:
        runs = groupby(dimension, key=lambda axis: [axis in each for each in groups])
        found += [tuple(run) for _, run in runs] or [()]
    return tuple(found)


def arranged(values: ValueTable, placed: Placed, layout: Layout, is_implied: bool) -> TensorValue:
    """A tensor in another layout of the same digits."""
    value, order = placed.value, digits_of(layout)
    if placed.digits == order:
        return values.reshaped(value, shape_of(layout), is_implied)
    if sorted(map(hash, placed.layout)) != sorted(map(hash, layout)):
        return _relaid(values, placed, layout)
    left: list[Digits | None] = list(placed.layout)
    axes = []
    for dimension in layout:
        axes.append(left.index(dimension))
        left[axes[-1]] = None
    return values.make("permute_dims", [value], shape_of(layout), axes=tuple(axes))


def _relaid(values: ValueTable, placed: Placed, layout: Layout) -> TensorValue:
    """A transpose between reshapes, which cut dimensions up and join them again."""
    order = digits_of(layout)
    runs: list[Digits] = []
    for axis in placed.digits:
        if runs and order.index(axis) == order.index(runs[-1][-1]) + 1:
            runs[-1] += (axis,)
        else:
            runs.append((axis,))
    wanted = tuple(sorted(runs, key=lambda run: order.index(run[0])))
    cut = Placed(values.reshaped(placed.value, shape_of(runs), True), tuple(runs))
    return values.reshaped(arranged(values, cut, wanted, True), shape_of(layout), True)


def aligned(values: ValueTable, placed: Placed, layout: Layout) -> TensorValue:
    """An operand in a form that NumPy would broadcast to this layout."""
    own = set(placed.digits)
    wanted = tuple(among(each, own) for each in layout)
    padding = len(wanted) - len(placed.layout)
    if padding >= 0 and wanted == ((),) * padding + placed.layout:
        return placed.value
    return arranged(values, placed, wanted, True)


def filling(values: ValueTable, placed: Placed, layout: Layout, is_implied: bool) -> TensorValue:
    """A tensor in a layout that may have further digits, along which it is repeated."""
    own = set(placed.digits)
    if len(own) == len(digits_of(layout)):
        return arranged(values, placed, layout, is_implied)
    cut = separated(layout, [own])
    if len(cut) == len(layout):
        return values.make("broadcast_to", [aligned(values, placed, layout)], shape_of(layout))
    source = arranged(values, placed, tuple(among(each, own) for each in layout), True)
    kinds = {
        tuple(is_own for is_own, _ in groupby(axis in own for axis in each))
        for each in layout
        if len(among(each, own)) not in (0, len(each))
    }
    name = "repeat" if kinds == {(True, False)} else "tile" if kinds == {(False, True)} else ""
    if name:
        return values.make(name, [source], shape_of(layout))
    whole = values.make("broadcast_to", [aligned(values, placed, cut)], shape_of(cut))
    return values.reshaped(whole, shape_of(layout), True)
