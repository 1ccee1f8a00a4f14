"""One form for the many ways to write a reduction's loops."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..algebra.axes import (
    MOST_CHANGES,
    Change,
    Digits,
    axes_after,
    coefficients,
    composed,
    splitting,
)
from ..algebra.evaluation import estimate
from ..algebra.formulas import REDUCTIONS, Formula, indices_in, with_axes
from ..algebra.indices import substituted
from ..algebra.polynomials import ZERO, Atom, Index, as_index, in_order, new_axis
from ..source.scalars import operator_name
from ..source.spaces import Assignment
from ..source.terms import Term, TermTable, flattened, loads

#: Deeper terms are not compared, since shared parts could make that take very long.
_DEEPEST_START = 6


class Summed(NamedTuple):
    """What a reduction runs over."""

    axes: Digits
    addend: Formula


def accumulated(store: Assignment, table: TermTable) -> tuple[str, Term] | None:
    """For ``target = target + x``: the operation, and ``x``. None for any other assignment."""
    value, target = store.value, store.target
    if value.op == "Sub" and value.args[0] is target:
        value = table.make("Add", target, table.make("Mul", value.args[1], table.number(-1)))
    terms = flattened(value, value.op) if operator_name(value.op) in REDUCTIONS else []
    rest = [each for each in terms if each is not target]
    is_read = any(load.leaf.key == target.leaf.key for each in rest for load in loads(each))
    if is_read or len(rest) != len(terms) - 1:
        return None
    addend = rest[0]
    for term in rest[1:]:
        addend = table.make(value.op, addend, term)
    return operator_name(value.op), addend


def finer_axes(indices: Sequence[Index]) -> Change:
    """Splits that show the reduced part of an axis, such as ``c % 2`` in ``S[c // 2] += X[c]``."""
    change: Change = {}
    for _ in range(MOST_CHANGES):
        axes = frozenset().union(*(each.axes for each in indices))
        if not (found := splitting(axes, indices)):
            break
        change, indices = composed(change, found), [substituted(e, found) for e in indices]
    return change


def hidden_axes(change: Change, written: Collection[Atom]) -> Digits:
    """The new axes of ``finer_axes`` that the target's indices no longer have."""
    return tuple(each for each in axes_after(in_order(change), change) if each not in written)


def forwards(summed: Summed) -> Summed:
    """The same reduction, with each axis turned round that every index runs backwards."""
    change = {}
    for axis in summed.axes:
        indices = (each for each in indices_in(summed.addend) if axis in each.axes)
        scales = [(coefficients(each) or {}).get(axis, ZERO) for each in indices]
        if scales and all(estimate(each) < 0 for each in scales):
            change[axis] = axis.extent - 1 - axis.index
    return summed._replace(addend=with_axes(summed.addend, change))


def with_start(summed: Summed, start: Formula, reducer: str) -> Summed | None:
    """A reduction that takes in its start, where that is one of its own terms. Else None.

    ``m = x[0]`` may be followed by a loop over the rest, or for a maximum over the whole row.
    """
    axes, addend = summed
    if (start.op, start.depth) != (addend.op, addend.depth) or start.depth > _DEEPEST_START:
        return None
    if axes and _is_same(with_axes(addend, dict.fromkeys(axes, ZERO)), start):
        return summed if reducer in {"max", "min"} else None
    if len(axes) != 1 or not _is_same(with_axes(addend, {axes[0]: as_index(-1)}), start):
        return None
    longer = new_axis(axes[0].extent + 1)
    return Summed(tuple(longer.axes), with_axes(addend, {axes[0]: longer - 1}))


def _is_same(one: Formula, other: Formula) -> bool:
    heads = [(e.op, e.tensor, e.indices, e.dtype, e.bound, len(e.args)) for e in (one, other)]
    return bool(one.op) and heads[0] == heads[1] and all(map(_is_same, one.args, other.args))
