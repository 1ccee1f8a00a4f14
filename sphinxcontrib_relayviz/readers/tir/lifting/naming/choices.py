"""Choices that depend on the position alone: pads, dilations, joins and triangles."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..algebra.axes import Change, Run, as_run, axes_after, narrowed
from ..algebra.evaluation import as_dim
from ..algebra.formulas import Formula, elementwise, position, with_axes
from ..algebra.indices import all_of, negated
from ..algebra.polynomials import ONE, ZERO, Index
from ..values import TensorValue
from .placed import Layout, digits_of, shape_of

if TYPE_CHECKING:
    from .namer import Namer


def by_position(namer: Namer, formula: Formula, layout: Layout) -> TensorValue | None:
    """The operator that a choice is, in a layout with one axis for each dimension. Else None."""
    if formula.op != "choice":
        return None
    if not formula.args[1].is_constant:
        return _concat(namer, formula, layout)
    return _triangle(namer, formula, layout) or _pad(namer, formula, layout)


def as_where(formula: Formula) -> Formula:
    """Any choice, as a ``where`` on a constant mask."""
    return elementwise("where", position(all_of(formula.indices)), *formula.args)


def _box(tests: tuple[Index, ...], layout: Layout) -> tuple[Change, Layout] | None:
    """The part of a tensor where some tests hold, if each bounds one dimension. Else None."""
    if any(len(each.axes) != 1 for each in tests):
        return None
    change, left = narrowed(digits_of(layout), tests)
    return None if left else (change, tuple(axes_after(each, change) for each in layout))


def _runs(change: Change, layout: Layout) -> list[Run]:
    """For each dimension, the indices that a box takes."""
    indices = (change.get(each[0], each[0].index) if each else ZERO for each in layout)
    return [run for each in indices if (run := as_run(each))]


def _pad(namer: Namer, formula: Formula, layout: Layout) -> TensorValue | None:
    if (box := _box(formula.indices, layout)) is None:
        return None
    change, inner = box
    value = namer.whole(with_axes(formula.args[0], change), inner)
    # What leaves elements out is a mask, and what reads past an edge is a fault.
    if value.op in {"", "strided_slice", "broadcast_to", "constant"} and not value.is_stored:
        return None
    runs, shape, filler = _runs(change, layout), shape_of(layout), formula.args[1].indices[0]
    if any(run.step != ONE for run in runs):
        if filler != ZERO:
            return None
        spread = [run.step * (size - 1) + 1 for run, size in zip(runs, value.shape, strict=True)]
        strides = tuple(as_dim(run.step) for run in runs)
        value = namer.values.make("dilate", [value], spread, strides=strides)
    if value.shape == shape:
        return value
    ends = zip(runs, value.shape, shape, strict=True)
    widths = (each for run, old, new in ends for each in (run.start, new - old - run.start))
    return namer.values.make(
        "pad", [value], shape, detail=filler, pad_width=tuple(map(as_dim, widths))
    )


def _concat(namer: Namer, formula: Formula, layout: Layout) -> TensorValue | None:
    test, *others = formula.indices
    if others or not test.atom or test.atom.op != ">=0":
        return None
    pieces = []
    for holds, branch in zip((test, negated(test)), formula.args, strict=True):
        if (box := _box((holds,), layout)) is None:
            return None
        is_first = all(run.start == ZERO for run in _runs(box[0], layout))
        pieces.append((not is_first, namer.whole(with_axes(branch, box[0]), box[1])))
    axis = next(at for at, each in enumerate(layout) if test.axes.issuperset(each) and each)
    args: list[TensorValue] = []
    for _, piece in sorted(pieces, key=lambda each: each[0]):
        is_part = piece.op == "concat" and piece.attr("axis") == axis and not piece.is_stored
        args += piece.args if is_part else [piece]
    return namer.values.make("concat", args, shape_of(layout), axis=axis)


def _triangle(namer: Namer, formula: Formula, layout: Layout) -> TensorValue | None:
    """``tril`` or ``triu``: zero on one side of a diagonal of the last two dimensions."""
    test = formula.indices[0].atom
    if len(formula.indices) > 1 or not test or test.op != ">=0" or formula.args[1].number != 0:
        return None
    if len(layout) < 2 or not all(layout[-2:]):
        return None
    (row,), (column,) = layout[-2:]
    offset = test.args[0].offset()
    for name, sign in (("tril", 1), ("triu", -1)):
        if test.args[0] - offset == (row.index - column.index) * sign:
            value = namer.whole(formula.args[0], layout)
            return namer.values.make(name, [value], value.shape, k=as_dim(offset * sign))
    return None
