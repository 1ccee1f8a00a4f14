"""The one table of definitions: each activation, norm and softmax, written as its equation.

To teach us an activation, add a line to ``ACTIVATIONS``. It is then recognised however it is
spelled, in operators, in fused functions and in kernels.
"""

import math
import operator
from collections.abc import Callable
from math import erf, exp, expm1, inf, log, log1p, pi, sqrt, tanh
from typing import NamedTuple

#: A function of one number.
Curve = Callable[[float], float]


class Activation(NamedTuple):
    """A function of each element by itself."""

    #: Relax's name for the operator, if it has one.
    name: str
    #: What a card calls it. Empty for a function that is no activation, but is spelled like one.
    title: str
    #: Its result, from an element and any constants that the model chooses.
    equation: Callable[..., float]
    #: Reads those constants off a function, on the assumption that it is this activation.
    constants: Callable[[Curve], tuple[float, ...]] = lambda f: ()
    #: Whether it deserves the name with those constants: a slope of 1 makes no leaky ReLU.
    allows: Callable[..., bool] = lambda *constants: True


class Row(NamedTuple):
    """The elements that one reduction combines, as far as the definitions need to know them."""

    length: float
    mean: float
    mean_square: float
    #: The logarithm of the sum of their exponentials.
    log_sum_exp: float

    @property
    def variance(self) -> float:
        return self.mean_square - self.mean**2


class RowFunction(NamedTuple):
    """A function of an element and of the row that it is in."""

    name: str
    title: str
    equation: Callable[[float, Row], float]
    #: A norm may add an epsilon to what it divides by, and may be scaled and shifted by weights.
    is_norm: bool = False


def sigmoid(x: float) -> float:
    return 1 / (1 + exp(-x)) if x > 0 else exp(x) / (1 + exp(x))


def softplus(x: float) -> float:
    return max(x, 0) + log1p(exp(-abs(x)))


def clip(x: float, low: float, high: float) -> float:
    return min(max(x, low), high)


def elu(x: float, alpha: float) -> float:
    return x if x > 0 else alpha * expm1(x)


#: Beyond the bounds of any clip.
_FAR = 1e30

# fmt: off
ACTIVATIONS = (
    Activation("relu", "ReLU", lambda x: max(x, 0)),
    Activation("relu6", "ReLU6", lambda x: clip(x, 0, 6)),
    Activation("squared_relu", "ReLU²", lambda x: max(x, 0) ** 2),
    Activation("leakyrelu", "leaky ReLU", lambda x, a: max(x, a * x), lambda f: (-f(-1),), lambda a: 0 < a < 0.99),
    Activation("elu", "ELU", elu, lambda f: (-f(-50),), lambda alpha: alpha > 0),
    Activation("selu", "SELU", lambda x: 1.05070099 * elu(x, 1.67326324)),
    Activation("gelu", "GELU", lambda x: x / 2 * (1 + erf(x / sqrt(2)))),
    Activation("gelu_tanh", "GELU", lambda x: x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x**3)))),
    Activation("quick_gelu", "quick GELU", lambda x: x * sigmoid(1.702 * x)),
    Activation("silu", "SiLU", lambda x: x * sigmoid(x)),
    Activation("mish", "Mish", lambda x: x * tanh(softplus(x))),
    Activation("hardswish", "hard swish", lambda x: x * clip(x + 3, 0, 6) / 6),
    Activation("hardsigmoid", "hard sigmoid", lambda x, a: clip(a * x + 0.5, 0, 1), lambda f: (f(1) - 0.5,), lambda a: 0.16 < a < 0.21),
    Activation("sigmoid", "sigmoid", sigmoid),
    Activation("log_sigmoid", "log sigmoid", lambda x: -softplus(-x)),
    Activation("tanh", "tanh", tanh),
    Activation("softplus", "softplus", softplus),
    Activation("softsign", "softsign", lambda x: x / (1 + abs(x))),
    Activation("clip", "clip", clip, lambda f: (f(-_FAR), f(_FAR)), lambda low, high: -_FAR / 10 < low < high < _FAR / 10),
    Activation("abs", "", abs),
)

#: The first stands for every norm that subtracts the mean. Its axes tell which one it is.
ROW_FUNCTIONS = (
    RowFunction("layer_norm", "layer norm", lambda x, row: (x - row.mean) / sqrt(row.variance), is_norm=True),
    RowFunction("rms_norm", "RMS norm", lambda x, row: x / sqrt(row.mean_square), is_norm=True),
    RowFunction("l2_normalize", "L2 norm", lambda x, row: x / sqrt(row.mean_square * row.length), is_norm=True),
    RowFunction("softmax", "softmax", lambda x, row: exp(x - row.log_sum_exp)),
    RowFunction("log_softmax", "log softmax", lambda x, row: x - row.log_sum_exp),
    RowFunction("mean", "mean", lambda x, row: row.mean),
    RowFunction("variance", "variance", lambda x, row: row.variance),
)
# fmt: on


def prelu(x: float, slope: float) -> float:
    """A leaky ReLU whose slope is a weight."""
    return x if x > 0 else slope * x


def stored_batch_norm(x: float, mean: float, variance: float) -> float:
    """Batch norm at inference, where the statistics are weights."""
    return (x - mean) / sqrt(variance)


#: The title of each norm and activation, by name. ``norm`` and ``activation`` are the words for
#: those that are in no table.
NORM_TITLES = {
    **{each.name: each.title for each in ROW_FUNCTIONS if each.is_norm},
    **{f"{kind}_norm": f"{kind} norm" for kind in ("batch", "group", "instance")},
    "norm": "norm",
}
ACTIVATION_TITLES = {
    **{each.name: each.title for each in ACTIVATIONS if each.title},
    "prelu": "PReLU",
    "activation": "activation",
}


def _log(x: float) -> float:
    return log(x) if x else -inf


#: What an expression may apply to each element, by Relax's names.
SCALAR_FUNCTIONS: dict[str, Callable[..., float]] = {
    **{each.name: each.equation for each in ACTIVATIONS},
    **{name: getattr(math, name) for name in ("exp", "expm1", "log1p", "log2", "sqrt", "erf")},
    **{name: getattr(math, name) for name in ("sin", "cos", "sinh", "cosh")},
    "log": _log,
    "exp2": lambda x: math.pow(2, x),
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
    "power": math.pow,
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x,
    "rsqrt": lambda x: 1 / sqrt(x),
    "sign": lambda x: (x > 0) - (x < 0),
    "maximum": max,
    "minimum": min,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "logical_and": lambda a, b: bool(a and b),
    "logical_or": lambda a, b: bool(a or b),
    "logical_not": operator.not_,
    "where": lambda test, then, otherwise: then if test else otherwise,
    "ewise_fma": lambda a, b, c: a * b + c,
}
