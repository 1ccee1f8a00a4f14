"""Nodes that TVM's converters accept, and turn into something that the model does not do.

A picture of that would be false, so such a node is drawn as not imported.
"""

import math
from functools import partial
from typing import Any

from ..reasons import NotImported
from .description import arguments, operator_name

#: By operator, the arguments that its converter never reads.
_IGNORED_ARGUMENTS = {
    "aten.add": ("alpha",),
    "aten.sub": ("alpha",),
    "aten.rsub": ("alpha",),
    "aten.elu": ("scale", "input_scale"),
    "aten.avg_pool2d": ("divisor_override",),
    "aten.avg_pool3d": ("divisor_override",),
}
_ONE_DRAW = "its converter puts a constant in place of the random numbers"
_MISREAD_OPERATORS = {
    "aten.randn": _ONE_DRAW,
    "aten.randn_like": _ONE_DRAW,
    "aten.exponential": _ONE_DRAW,
    "aten._upsample_bilinear2d_aa": "its converter leaves out the antialiasing",
}
#: torch decomposes SELU to an ELU with this alpha, scale and input scale.
_SELU_CONSTANTS = (1.6732632, 1.0507010, 1.0)
#: The converter of ``aten.instance_norm`` always takes this epsilon.
_USUAL_EPSILON = 1e-5


def converter_name(node: Any) -> str:
    """The overload whose converter reads the node truly: its own, or SELU's for a scaled ELU."""
    return "selu.default" if _is_selu(node) else str(node.target.__name__)


def _is_selu(node: Any) -> bool:
    if operator_name(node) != "aten.elu":
        return False
    _, *constants = (value for _, value, _ in arguments(node))
    return all(map(partial(math.isclose, rel_tol=1e-6), constants, _SELU_CONSTANTS))


def check_reading(node: Any) -> None:
    """Raise NotImported if the node's converter would misread it."""
    name = operator_name(node)
    if _is_selu(node):
        return
    if name in _MISREAD_OPERATORS:
        raise NotImported(_MISREAD_OPERATORS[name])
    for argument, _, is_default in arguments(node) if name in _IGNORED_ARGUMENTS else ():
        if argument in _IGNORED_ARGUMENTS[name] and not is_default:
            raise NotImported(f"its converter ignores {argument}")


def check_dtype(made: str, expected: str) -> None:
    """Raise NotImported if only one of the two is floating, as where TVM divides as integers."""
    if made and ("float" in made) != ("float" in expected):
        raise NotImported(f"its converter gives {made}, where the model has {expected}")


def is_better_whole(node: Any) -> bool:
    """Whether TVM converts the node truly as it is, and less plainly once it is decomposed.

    An instance norm would become a batch norm of a reshaped tensor, with the batch among its axes.
    """
    if operator_name(node) != "aten.instance_norm":
        return False
    given = {argument: value for argument, value, _ in arguments(node)}
    return bool(given["use_input_stats"] and given["eps"] == _USUAL_EPSILON)
