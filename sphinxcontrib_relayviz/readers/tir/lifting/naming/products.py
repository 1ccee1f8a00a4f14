"""Matrix products: ``out[b, i, j] = Σ_k left[b, i, k] * right[b, k, j]``.

There may be any number of axes of each sort, in any order, and ``i`` or ``j`` may be missing.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ..algebra.axes import Digits
from ..algebra.formulas import Formula, expanded, reduction
from ..values import TensorValue
from .placed import Layout, Placed, among, digits_of, restricted, shape_of
from .windows import is_padding

if TYPE_CHECKING:
    from .namer import Namer


class Contraction(NamedTuple):
    """Which dimensions of a product play which part."""

    #: In each operand, those that are summed over.
    summed: tuple[tuple[int, ...], tuple[int, ...]]
    #: In the result, those that come from the left operand alone, and from the right one alone.
    rows: tuple[int, ...]
    columns: tuple[int, ...]
    #: The order of the digits in the operands and the result. It tells two products apart.
    wiring: tuple[tuple[int, ...], ...]


def matmul(namer: Namer, formula: Formula, context: Layout) -> Placed | None:
    """The matrix product that a sum of products is. None if it is none."""
    body = expanded(formula.args[0], is_padding)
    if body is not formula.args[0]:
        # The zeros that round a product's sizes up add nothing to it.
        bare = reduction("sum", formula.bound, formula.indices, body, formula.detail)
        if bare.op == "sum" and (found := _matmul(namer, bare, context)):
            return found
    return _matmul(namer, formula, context)


def _matmul(namer: Namer, formula: Formula, context: Layout) -> Placed | None:
    summed = formula.bound
    if formula.indices or formula.args[0].op != "multiply":
        return None
    inner = (*context, *((axis,) for axis in summed))
    left, right = (namer.place(_narrow(each), inner) for each in formula.args[0].args)
    if not all(_is_whole(each, summed) for each in (left, right)):
        return None
    if among(left.digits, summed) != among(right.digits, summed):
        return None
    layout = restricted(context, formula.free)
    rows, columns = set(left.digits) - set(right.digits), set(right.digits) - set(left.digits)
    if left.layout == right.layout:
        # Element meets like element, as in a square: that is a multiply and a sum.
        return None
    if rows and columns and [each for each in layout if each][-1][-1] in rows:
        left, right, rows, columns = right, left, columns, rows
    layout, order = _result_layout(left, right, summed, layout), left.digits + right.digits
    detail = Contraction(
        (_dimensions(left.layout, summed), _dimensions(right.layout, summed)),
        _dimensions(layout, tuple(rows)),
        _dimensions(layout, tuple(columns)),
        tuple(tuple(map(order.index, each)) for each in (*left.layout, *right.layout, *layout)),
    )
    args = [left.value, right.value]
    attrs = _transposes(detail, args)
    value = namer.values.make("matmul", args, shape_of(layout), formula.dtype, detail, **attrs)
    return Placed(value, layout)


def _narrow(factor: Formula) -> Formula:
    """A factor before its cast to the type of the sum."""
    return factor.args[0] if factor.op == "astype" else factor


def _is_whole(factor: Placed, summed: Digits) -> bool:
    """True if the sum runs over the whole of a factor's dimensions, and that factor is data."""
    value = factor.value
    if not set(factor.digits).issuperset(summed):
        return False
    if not _is_together(factor, summed):
        return False
    if value.is_stored or value.op == "parameter":
        return True
    cut = value.attr("axes") or value.attr("axis") if value.op in {"strided_slice", "flip"} else ()
    is_cut = not set(cut).isdisjoint(_dimensions(factor.layout, summed))
    return not is_cut and value.op not in {"", "roll", "constant", "pad", "where"}


def _is_together(factor: Placed, summed: Digits) -> bool:
    """False if summed digits share a dimension with others and lie apart, as in a mixed-up tile."""
    if all(len(among(each, summed)) in (0, len(each)) for each in factor.layout):
        return True
    places = [at for at, each in enumerate(factor.digits) if each in summed]
    return places[-1] - places[0] < len(places)


def _result_layout(left: Placed, right: Placed, summed: Digits, wanted: Layout) -> Layout:
    """The wanted layout, unless that has the rows or the columns out of their order."""
    rows, columns = (set(a.digits) - set(b.digits) for a, b in ((left, right), (right, left)))
    order = digits_of(wanted)
    if all(among(order, e) == among(f.digits, e) for e, f in ((rows, left), (columns, right))):
        return wanted
    kept = set(left.digits).difference(summed)
    found = (*restricted(left.layout, kept), *restricted(right.layout, columns))
    return tuple(each for each in found if each)


def _dimensions(layout: Layout, digits: Digits) -> tuple[int, ...]:
    return tuple(at for at, each in enumerate(layout) if among(each, digits))


def _transposes(found: Contraction, args: list[TensorValue]) -> dict[str, bool]:
    """Relay's flags for the operands that are not summed along NumPy's dimension."""
    ranks = [len(each.shape) for each in args]
    flags = {
        "transpose_a": found.summed[0] == (ranks[0] - 2,),
        "transpose_b": ranks[1] > 1 and found.summed[1] == (ranks[1] - 1,),
    }
    return {name: True for name, is_set in flags.items() if is_set}
