"""Finds the running index of an ``argmax`` or an ``argmin``."""

from collections.abc import Sequence

from ..source.spaces import Assignment
from ..source.terms import Term, flattened


def arg_extreme(store: Assignment, stores: Sequence[Assignment]) -> tuple[str, Term] | None:
    """The operator and its operand, for ``index = index if best > x[k] else k``.

    ``best`` must be the running maximum or minimum of that same ``x[k]``.
    """
    value = store.value
    if value.op != "Select" or store.target not in value.args[1:]:
        return None
    keeps = value.args[1] is store.target
    comparison, *ties = flattened(value.args[0], "Or")
    if comparison.op not in {"GT", "GE", "LT", "LE"} or not all(
        _is_tie(e, comparison) for e in ties
    ):
        return None
    high, low = comparison.args if comparison.op[0] == "G" else comparison.args[::-1]
    for other in (
        each for each in stores if each.space is store.space or each.space == store.space
    ):
        if other.target in (high, low) and {*other.value.args} == {high, low}:
            operand = low if other.target is high else high
            wanted = "Max" if (other.target is high) == keeps else "Min"
            if other.value.op == wanted and _counts_along(value.args[1 + keeps], operand, store):
                return f"arg{wanted.lower()}", operand
    return None


def _is_tie(test: Term, comparison: Term) -> bool:
    """True for a test that holds only where the two sides of the comparison are equal."""
    return any(e.op == "EQ" and {*e.args} == {*comparison.args} for e in flattened(test, "And"))


def _counts_along(index: Term, operand: Term, store: Assignment) -> bool:
    """True if the index is the one axis along which the operand is searched."""
    searched = operand.variables & store.space.axes.keys() - store.target.variables
    return index.op == "variable" and searched == {index.leaf}
