"""Turns the formula of a tensor's element into operators on whole tensors."""

from collections.abc import Sequence
from typing import Any

from ..algebra.axes import MOST_CHANGES, axes_after, fusing, splitting
from ..algebra.formulas import (
    Formula,
    choice,
    identity,
    indices_in,
    parts,
    reduction,
    with_axes,
)
from ..algebra.polynomials import Index
from ..values import TensorValue, ValueTable, unknown
from . import choices, convolutions, moves, pools, products, resizes
from .placed import (
    Layout,
    Placed,
    aligned,
    among,
    arranged,
    digits_of,
    filling,
    restricted,
    separated,
    shape_of,
)
from .unrolled import rolled


class Namer:
    """Names the formulas of one function."""

    def __init__(self) -> None:
        self.values = ValueTable()
        #: For the statement of each transposed convolution: the sizes whose product is its count.
        self.counts: dict[Any, tuple[Index, ...]] = {}
        self._placed: dict[Formula, Placed] = {}

    def tensor(self, formula: Formula, coordinates: Sequence[Index]) -> TensorValue:
        """The tensor that has this formula for its element at the coordinates."""
        return self.whole(formula, tuple((axis,) if (axis := e.atom) else () for e in coordinates))

    def whole(self, formula: Formula, layout: Layout) -> TensorValue:
        """The tensor of this layout whose elements a formula gives."""
        if all(len(each) <= 1 for each in layout):
            for find in (choices.by_position, moves.reflected_pad, resizes.resize):
                if found := find(self, formula, layout):
                    return found
        formula, layout = _without_divisions(formula, layout)
        if formula.op == "position":
            return self.constant(formula, layout)
        placed = self.place(formula, layout)
        return filling(self.values, placed, layout, is_implied=formula.op != "element")

    def constant(self, formula: Formula, layout: Layout) -> TensorValue:
        detail = formula.indices[0], layout if formula.free else ()
        return self.values.make("constant", (), shape_of(layout), detail=detail)

    def place(self, formula: Formula, context: Layout) -> Placed:
        """A formula as a tensor over the axes that it depends on. ``context`` has all of them."""
        if formula not in self._placed:
            self._placed[formula] = self._place(formula, context)
        return self._placed[formula]

    def _place(self, formula: Formula, context: Layout) -> Placed:
        own = restricted(context, formula.free) if formula.free else ()
        found: Placed | None
        if formula.op == "position":
            return Placed(self.constant(formula, own), own)
        if formula.op in {"element", "take"}:
            found = moves.read(self, formula, context) or self._apart(formula, own)
        elif formula.op == "choice":
            found = self._apart(formula, own) or self._mask(formula, context)
        elif formula.is_reduction:
            found = self._product_or_pool(formula, context) or self._reduction(formula, context)
        elif formula.op not in {"", "undefined"}:
            found = self._unrolled(formula, context) or self._elementwise(formula, context)
        else:
            found = None
        return found or self._unknown(formula, own, context)

    def _unknown(self, formula: Formula, own: Layout, context: Layout) -> Placed:
        inputs = [formula.tensor.value] if formula.tensor else []
        if formula.bound:
            inputs += (each.tensor.value for each in parts(formula) if each.tensor)
        else:
            inputs += (self.place(each, context).value for each in formula.args)
        return Placed(unknown(inputs, shape_of(own), formula.dtype), own)

    def _apart(self, formula: Formula, own: Layout) -> Placed | None:
        """A pad, a join or a resize that is the operand of something else."""
        layout = separated(own, [{axis} for axis in formula.free])
        for find in (choices.by_position, moves.reflected_pad, resizes.resize):
            if found := find(self, formula, layout):
                return Placed(found, layout)
        return None

    def _mask(self, formula: Formula, context: Layout) -> Placed:
        return self._elementwise(choices.as_where(formula), context)

    def _elementwise(self, formula: Formula, context: Layout) -> Placed:
        operands = [self.place(each, context) for each in formula.args]
        if pool := pools.average(self, formula, operands):
            return pool
        if (negated := _negated(formula)) is not None:
            value, layout = operands[negated]
            return Placed(self.values.make("negative", [value], value.shape), layout)
        layout = _common_layout(operands, formula, context)
        args = [aligned(self.values, each, layout) for each in operands]
        return Placed(self.values.make(formula.op, args, shape_of(layout), formula.dtype), layout)

    def _unrolled(self, formula: Formula, context: Layout) -> Placed | None:
        found = rolled(formula)
        return self._product_or_pool(found, context) if found else None

    def _product_or_pool(self, formula: Formula, context: Layout) -> Placed | None:
        if (inner := rolled(formula.args[0])) and inner.op == formula.op:
            # Its loop was partly unrolled.
            formula = reduction(formula.op, formula.bound, formula.indices, inner, formula.detail)
        if formula.op == "sum" and formula.args[0].op == "multiply":
            return (
                convolutions.convolution(self, formula, context)
                or products.matmul(self, formula, context)
                or convolutions.filter_without_channels(self, formula, context)
            )
        return pools.pool(self, formula, context)

    def _reduction(self, formula: Formula, context: Layout) -> Placed | None:
        body = choice(formula.indices, formula.args[0], identity(formula.op))
        if not body.free.issuperset(formula.bound):
            return None
        operand = self.place(body, (*context, *((axis,) for axis in formula.bound)))
        layout = separated(operand.layout, [formula.bound])
        units = [at for at in formula.detail.unit_dimensions if layout[at : at + 1] == ((),)]
        axes = [at for at, each in enumerate(layout) if at in units or among(each, formula.bound)]
        if not axes:
            return operand
        kept = tuple(each for at, each in enumerate(layout) if at not in axes)
        source = arranged(self.values, operand, layout, True)
        dtype = "int64" if formula.op.startswith("arg") else ""
        value = self.values.make(formula.op, [source], shape_of(kept), dtype, axis=tuple(axes))
        return Placed(value, kept)


def _without_divisions(formula: Formula, layout: Layout) -> tuple[Formula, Layout]:
    """The same formula in finer axes, so that as many indices as can be are sums of digits."""
    for _ in range(MOST_CHANGES):
        indices = indices_in(formula)
        change = splitting(formula.axes, indices)
        for each in (each for each in parts(formula) if each.bound and not change):
            change = change or fusing(each.bound, indices)
        if not change:
            break
        formula = with_axes(formula, change)
        layout = tuple(axes_after(each, change) for each in layout)
    return formula, layout


def _negated(formula: Formula) -> int | None:
    """For ``0 - x`` and ``x * -1``, which TIR has in place of ``-x``: which operand ``x`` is."""
    numbers = [each.number for each in formula.args]
    if formula.op == "subtract" and numbers[0] == 0:
        return 1
    return 1 - numbers.index(-1) if formula.op == "multiply" and -1 in numbers else None


def _common_layout(operands: list[Placed], formula: Formula, context: Layout) -> Layout:
    """The layout of an elementwise result: that of an operand, if one has all of its axes."""
    order = among(digits_of(context), formula.free)
    complete = [each for each in operands if len(each.digits) == len(order)]
    best = max(complete, key=lambda each: (each.digits == order, len(each.layout)), default=None)
    layout = best.layout if best else restricted(context, formula.free)
    return separated(layout, [set(each.digits) for each in operands])
