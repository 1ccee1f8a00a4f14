"""Relax's operators as another release printed them, where this one lacks them or an argument."""

import ast
from collections.abc import Callable, Iterator
from typing import Any

from ..common.objects import plain
from ..importers.reasons import unimported_card
from ..importers.relax_builder import opaque_call
from .edits import Edit, functions_with, replacing
from .tvmscript_releases import script_object, takes_keyword

#: The global by which an edited script calls `lacking_operator`.
LACKING_OPERATOR = "lacking_operator"
#: `argument_edits` deals with these, which are no attributes.
_TYPE_KEYWORDS = ("ty_args", "sinfo_args")


def operator_edits(program: ast.stmt) -> Iterator[tuple[str, Edit]]:
    """The edits that let this release parse the program's operators, each with a note or none."""
    import tvm

    for binding, call, name in _operator_calls(program):
        if script_object(name) is None:
            operator, result = f"relax{name[1:]}", ast.unparse(binding.annotation)
            yield "", replacing(call.func, f"{LACKING_OPERATOR}({operator!r}, {result})")
            continue
        for each in call.keywords:
            if each.arg and each.arg not in _TYPE_KEYWORDS and not takes_keyword(name, each.arg):
                note = f"TVM {tvm.__version__} has no {each.arg} for {name}, so that is left out."
                yield note, replacing(each, "**{}")


def _operator_calls(program: ast.stmt) -> Iterator[tuple[ast.AnnAssign, ast.Call, str]]:
    """Each line such as ``y: R.Tensor(…) = R.exp(x)``, with its call and what that calls."""
    for function in functions_with(program, "R.function"):
        for node in ast.walk(function):
            if isinstance(node, ast.AnnAssign) and isinstance(node.value, ast.Call):
                name = ast.unparse(node.value.func)
                if name.startswith("R.") and node.lineno == node.end_lineno:
                    yield node, node.value, name


def lacking_operator(name: str, result_type: Any) -> Callable[..., Any]:
    """A function that makes a marked call of an operator that this release does not have."""
    from tvm import relax

    def call(*operands: Any, **attributes: Any) -> Any:
        tensors = {key: each for key, each in attributes.items() if isinstance(each, relax.Expr)}
        attrs = {key: plain(each) for key, each in attributes.items() if key not in tensors}
        card = unimported_card(name, attrs, (), (), "this release has no such operator")
        given = list(map(relax.utils.convert_to_expr, (*operands, *tensors.values())))
        return opaque_call(card, given, result_type() if callable(result_type) else result_type)

    return call
