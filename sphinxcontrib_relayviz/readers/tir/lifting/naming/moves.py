"""Reads that move elements: slices, flips, gathers, and pads that repeat a tensor's own edge."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ..algebra.axes import Run, as_run, extent_of
from ..algebra.evaluation import as_dim, can_enumerate, estimate, evaluate, every_point
from ..algebra.formulas import Formula
from ..algebra.indices import is_within
from ..algebra.polynomials import ONE, ZERO, Index
from ..values import TensorValue, ValueTable
from .placed import Layout, Placed, aligned, digits_of, restricted, shape_of

if TYPE_CHECKING:
    from .namer import Namer

#: Where each kind of padding takes the element at ``i`` from, in a dimension of size ``n``.
_PAD_MODES: dict[str, Callable[[int, int], int]] = {
    "replicate": lambda i, n: min(max(i, 0), n - 1),
    "reflect": lambda i, n: abs(i) if i < n else 2 * n - 2 - i,
    "symmetric": lambda i, n: -1 - i if i < 0 else i if i < n else 2 * n - 1 - i,
    "circular": lambda i, n: i % n,
}


def read(namer: Namer, formula: Formula, context: Layout) -> Placed | None:
    """An element whose indices each take equal steps along axes of their own. Else None."""
    assert formula.tensor is not None
    indices, shape = list(formula.indices), formula.tensor.shape
    runs = [run for each in indices if (run := as_run(each))]
    if len(runs) != len(indices):
        return None
    layout = tuple(run.digits for run in runs)
    if len(set(digits_of(layout))) != len(digits_of(layout)):
        return None
    cut = [
        at
        for at, (run, size) in enumerate(zip(runs, shape, strict=True))
        if (run.start, run.step, extent_of(run.digits)) != (ZERO, ONE, size)
        if formula.op != "take" or at not in formula.detail
    ]
    if not all(is_within(indices[at], shape[at]) for at in cut):
        return None
    value = _sliced(namer.values, formula.tensor.value, runs, cut)
    return (
        Placed(value, layout)
        if formula.op == "element"
        else _take(namer, formula, Placed(value, layout), context)
    )


def _sliced(values: ValueTable, value: TensorValue, runs: list[Run], cut: list[int]) -> TensorValue:
    if not cut:
        return value
    shape = [extent_of(runs[at].digits) if at in cut else e for at, e in enumerate(value.shape)]
    if tuple(shape) == value.shape and all(runs[at].step == -ONE for at in cut):
        return values.make("flip", [value], shape, axis=tuple(cut))
    begin = tuple(runs[at].start for at in cut)
    strides = tuple(runs[at].step for at in cut)
    end = tuple(runs[at].start + runs[at].step * shape[at] for at in cut)
    ranges = {"begin": begin, "end": end, "strides": strides}
    attrs: dict[str, Any] = {name: tuple(map(as_dim, each)) for name, each in ranges.items()}
    return values.make(
        "strided_slice", [value], shape, detail=(begin, end), axes=tuple(cut), **attrs
    )


def _take(namer: Namer, formula: Formula, table: Placed, context: Layout) -> Placed | None:
    if len(formula.args) > 1:
        args = [table.value, *(namer.place(each, context).value for each in formula.args)]
        layout = restricted(context, formula.free)
        value = namer.values.make("index_tensor", args, shape_of(layout), detail=formula)
        return Placed(value, layout)
    (axis,), (index,) = formula.detail, formula.args
    while index.op == "astype" and "int" in index.args[0].dtype:
        index = index.args[0]
    ids = namer.place(index, context)
    own = tuple(each for each in ids.digits if each not in table.digits)
    if own == ids.digits:
        name, layout = "take", (*table.layout[:axis], *ids.layout, *table.layout[axis + 1 :])
        args = [table.value, ids.value]
    elif set(ids.digits) >= set(table.digits):
        name, layout = "gather_elements", (*table.layout[:axis], own, *table.layout[axis + 1 :])
        args = [table.value, aligned(namer.values, ids, layout)]
    else:
        return None
    return Placed(namer.values.make(name, args, shape_of(layout), axis=axis), layout)


def index_tables(indices: Sequence[Index], layout: Layout) -> list[list[int] | None] | None:
    """For indices that each follow the same dimension of the result: all the values of each.

    A dimension whose index is just that of the result has None. None if they are no such indices.
    """
    if len(indices) != len(layout):
        return None
    tables: list[list[int] | None] = []
    for index, digits in zip(indices, layout, strict=True):
        if index == (digits[0].index if digits else ZERO):
            tables.append(None)
        elif index.axes.issubset(digits) and can_enumerate(digits):
            tables.append([evaluate(index, point) for point in every_point(digits)])
        else:
            return None
    return None if any(None in each for each in tables if each) else tables


def reflected_pad(namer: Namer, formula: Formula, layout: Layout) -> TensorValue | None:
    """A pad that reflects, repeats or wraps round the tensor's edges, or a roll. Else None."""
    if formula.op != "element" or not formula.tensor or all(map(as_run, formula.indices)):
        return None
    tables, source = index_tables(formula.indices, layout), formula.tensor
    if tables is None:
        return None
    shape = shape_of(layout)
    moved = []
    for table, old, new in zip(tables, source.shape, shape, strict=True):
        if table is not None and old.number is not None:
            moved.append((table, estimate(old)))
        elif table is not None or old != new:
            return None
    if all(table == list(range(size)) for table, size in moved):
        return source.value
    if shape == source.shape:
        is_roll = all(t == [(t[0] + at) % n for at in range(n)] for t, n in moved)
        return (
            namer.values.make("roll", [source.value], shape, detail=str(moved)) if is_roll else None
        )
    if all(len(table) % size == 0 and table[0] == 0 for table, size in moved if len(table) > size):
        # Wrapped round from its start, it is tiled.
        modes = [each for each in _PAD_MODES if each != "circular"]
    else:
        modes = list(_PAD_MODES)
    for mode in modes:
        if all(_is_padded(table, size, _PAD_MODES[mode]) for table, size in moved):
            return namer.values.make("pad", [source.value], shape, detail=str(moved), pad_mode=mode)
    return None


def _is_padded(table: list[int], size: int, source: Callable[[int, int], int]) -> bool:
    return any(
        all(found == source(at - left, size) for at, found in enumerate(table))
        for left in range(len(table) - size + 1)
    )
