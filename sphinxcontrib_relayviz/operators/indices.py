"""Follows indices through an expression, to check that each element meets only its own row.

An expression that passes is a plain formula of one element, its row and some weights, which
``evaluation`` can then compare with the definitions. ``x[i, j] / sum(x[j, :])`` does not pass.
"""

from __future__ import annotations

from collections.abc import Iterable
from math import prod
from typing import Any, NamedTuple

from .expressions import REDUCTIONS, Expression, Shape

#: A stretch of a tensor's flat index, as its extent and stride. A stride of 0 is a broadcast.
#: The axes of a tensor of the shape (2, 3) are the spans (2, 3) and (3, 1).
Span = tuple[int, int]
#: For each axis of a value, the spans of some tensor that it runs through, outermost first.
Layout = tuple[tuple[Span, ...], ...]
#: A formula as nested tuples, which can be a key: ``("x",)``, ``("weight", 0)``, ``("number",
#: 0.5)``, ``("add", a, b)``, or ``("sum", a, spans)`` with the spans of ``x`` that it reduces.
Term = tuple[Any, ...]

#: No definition has this many operations, even with each shared value written out again.
_LARGEST_TERM = 400


class Misaligned(Exception):
    """Elements meet that have different indices, or the indices cannot be followed."""


class Formula(NamedTuple):
    """A value in terms of one operand."""

    term: Term
    #: Where the elements of the operand, and of each weight, are in this value.
    layouts: dict[Expression, Layout]
    #: How many operations the term has.
    size: int = 1


class Follower:
    """Turns expressions into formulas of one operand. Every other tensor counts as a weight."""

    def __init__(self, operand: Expression) -> None:
        self.operand = operand
        #: The weights, in the order of their numbers in the terms.
        self.weights: list[Expression] = []
        self._formulas = {operand: Formula(("x",), {operand: own_layout(operand.shape)})}

    def formula(self, value: Expression, depth: int = 0) -> Formula:
        """Raises ``Misaligned`` if it is no formula of an element and its row."""
        if value not in self._formulas:
            if depth > _LARGEST_TERM // 8:
                raise Misaligned
            args = [self.formula(each, depth + 1) for each in value.args]
            self._formulas[value] = self._combine(value, args)
        return self._formulas[value]

    def _combine(self, value: Expression, args: list[Formula]) -> Formula:
        if value.op == "number":
            return Formula(("number", value.value), {})
        if value.op == "tensor":
            self.weights.append(value)
            return Formula(("weight", len(self.weights) - 1), {value: own_layout(value.shape)})
        if value.op in REDUCTIONS:
            return self._reduce(value, args[0])
        if value.op in ("reshape", "along"):
            move = _reshaped if value.op == "reshape" else _placed
            layouts = {key: move(each, value) for key, each in args[0].layouts.items()}
            return args[0]._replace(layouts=layouts)
        return _elementwise(value, args)

    def _reduce(self, value: Expression, arg: Formula) -> Formula:
        if (layout := arg.layouts.get(self.operand)) is None:
            raise Misaligned
        axes = [axis for axis in value.axes if axis is not None]
        spans = [span for axis in axes for span in layout[axis]]
        if any(not stride for _, stride in spans):
            raise Misaligned
        term = arg.term
        if term[0] == value.op:  # A sum of sums is one sum, over the axes of both.
            term, spans = term[1], [*spans, *term[2]]
        layouts = {
            key: tuple(() if axis in axes else each for axis, each in enumerate(layout))
            for key, layout in arg.layouts.items()
        }
        return Formula((value.op, term, as_set(spans)) if spans else term, layouts, arg.size + 1)


def own_layout(shape: Shape) -> Layout:
    """Where a tensor's elements are in that tensor itself."""
    return tuple(
        () if each == 1 else ((each, prod(shape[axis + 1 :])),) for axis, each in enumerate(shape)
    )


def joined(spans: Iterable[Span]) -> tuple[Span, ...]:
    """The same spans, with neighbours that continue each other made one."""
    found: list[Span] = []
    for extent, stride in spans:
        if found and found[-1][1] == extent * stride:
            found[-1] = (found[-1][0] * extent, stride)
        elif extent != 1:
            found.append((extent, stride))
    return tuple(found)


def as_set(spans: Iterable[Span]) -> tuple[Span, ...]:
    """One spelling for the elements that these spans reach, in whatever order they do."""
    return joined(sorted((span for span in spans if span[1]), key=lambda span: -span[1]))


def paired(one: Iterable[Span], other: Iterable[Span]) -> list[tuple[int, int, int]]:
    """Cuts two runs of spans at the same places. Each piece is an extent and its two strides."""
    first, second, pieces = list(one), list(other), []
    while first and second:
        extent = min(first[-1][0], second[-1][0])
        pieces.append((extent, _take(first, extent), _take(second, extent)))
    if first or second:
        raise Misaligned
    return pieces[::-1]


def _take(spans: list[Span], extent: int) -> int:
    """Removes the innermost ``extent`` of the last span, and returns its stride."""
    whole, stride = spans.pop()
    if not extent or whole % extent:
        raise Misaligned
    if whole > extent:
        spans.append((whole // extent, stride * extent))
    return stride


def _reshaped(layout: Layout, value: Expression) -> Layout:
    left = list(joined(span for axis in layout for span in axis))
    axes = []
    for wanted in reversed(value.shape):
        spans: list[Span] = []
        while wanted != 1:
            extent = min(left[-1][0], wanted) if left else 0
            if not extent or wanted % extent:
                raise Misaligned
            spans.insert(0, (extent, _take(left, extent)))
            wanted //= extent
        axes.append(tuple(spans))
    if left:
        raise Misaligned
    return tuple(reversed(axes))


def _placed(layout: Layout, value: Expression) -> Layout:
    axes = [joined([(each, 0)]) for each in value.shape]
    moved = [(spans, axis) for spans, axis in zip(layout, value.axes, strict=True) if spans]
    for spans, axis in moved:
        if axis is None or prod(extent for extent, _ in spans) != value.shape[axis]:
            raise Misaligned
        axes[axis] = spans
    if len({axis for _, axis in moved}) < len(moved):  # A diagonal.
        raise Misaligned
    return tuple(axes)


def _elementwise(value: Expression, args: list[Formula]) -> Formula:
    layouts: dict[Expression, Layout] = {}
    for arg, formula in zip(value.args, args, strict=True):
        for key, own in formula.layouts.items():
            layout = own if arg.shape == value.shape else _broadcast(own, value.shape)
            if layouts.setdefault(key, layout) != layout:
                layouts[key] = tuple(map(_agreed, layouts[key], layout))
    if (size := 1 + sum([each.size for each in args])) > _LARGEST_TERM:
        raise Misaligned
    return Formula((value.op, *[each.term for each in args]), layouts, size)


def _broadcast(layout: Layout, shape: Shape) -> Layout:
    padded = ((),) * (len(shape) - len(layout)) + layout
    return tuple(spans or joined([(each, 0)]) for spans, each in zip(padded, shape, strict=True))


def _agreed(one: tuple[Span, ...], other: tuple[Span, ...]) -> tuple[Span, ...]:
    """The spans of an axis on which two values meet. A broadcast agrees with anything."""
    pieces = paired(one, other)
    if any(first and second and first != second for _, first, second in pieces):
        raise Misaligned
    return joined((extent, first or second) for extent, first, second in pieces)
