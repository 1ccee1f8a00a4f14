"""Finds the loop in a sum or a maximum that is written out term by term."""

from ..algebra.formulas import Formula, Reduced, reduction
from ..algebra.grids import as_grid
from ..algebra.polynomials import Index, as_index, new_axis

_REDUCERS = {"add": "sum", "maximum": "max"}
#: A 7 × 7 window has 49. A sum of shared parts can have exponentially many.
_MOST_TERMS = 256


def rolled(formula: Formula) -> Formula | None:
    """``a[0] * b[0] + a[1] * b[1]`` as ``Σ_k a[k] * b[k]``. None unless its terms form a grid."""
    if formula.op not in _REDUCERS:
        return None
    terms = _terms(formula, formula.op)
    forms = [_form(each) for each in terms]
    if forms[0] is None or any(each != forms[0] for each in forms):
        return None
    vectors = [[index for part in _leaves(each) for index in part.indices] for each in terms]
    offsets = [tuple((a - b).number for a, b in zip(e, vectors[0], strict=True)) for e in vectors]
    if any(None in each for each in offsets) or not (grid := as_grid(sorted(offsets))):
        return None
    indices = [index + offset for index, offset in zip(vectors[0], min(offsets), strict=True)]
    axes = [new_axis(as_index(count)) for count, _ in grid]
    for axis, (_, steps) in zip(axes, grid, strict=True):
        indices = [index + axis * each for index, each in zip(indices, steps, strict=True)]
    bound = tuple(atom for each in axes if (atom := each.atom))
    return reduction(_REDUCERS[formula.op], bound, (), _reindexed(terms[0], indices), Reduced())


def _terms(formula: Formula, op: str) -> list[Formula]:
    found: list[Formula] = []
    stack = [formula]
    while stack and len(found) < _MOST_TERMS:
        if (each := stack.pop()).op == op:
            stack += reversed(each.args)
        else:
            found.append(each)
    return [formula] if stack else found


def _form(formula: Formula, depth: int = 0) -> object:
    """All that tells one term from another, its indices aside. None for one that cannot roll."""
    if formula.op == "element":
        return formula.tensor
    if formula.op not in {"multiply", "astype"} or depth > 2:
        return None
    args = [_form(each, depth + 1) for each in formula.args]
    return None if None in args else (formula.op, formula.dtype, *args)


def _leaves(formula: Formula) -> list[Formula]:
    return [leaf for each in formula.args for leaf in _leaves(each)] or [formula]


def _reindexed(formula: Formula, indices: list[Index]) -> Formula:
    """A term with its indices taken, in order, from the front of a list."""
    args = tuple(_reindexed(each, indices) for each in formula.args)
    own = tuple(indices.pop(0) for _ in formula.indices)
    return Formula(formula.op, args, own, formula.dtype, formula.tensor)
