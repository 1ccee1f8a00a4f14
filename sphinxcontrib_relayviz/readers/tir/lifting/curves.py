"""Recognises a function of one tensor by its results on a sample row, however it is written."""

import math
import operator
from collections.abc import Callable, Sequence
from statistics import fmean, pvariance

from .values import REACH, TensorValue

Row = Sequence[float]

_ROW = (-7.0, -2.5, -0.7, 0.3, 1.1, 1.9, 3.2, 8.0)
#: As a share of the largest result. It allows for an epsilon, and for rounded constants.
_TOLERANCE = 5e-4
#: The operations in which such a function can end.
_LAST = {"multiply", "divide", "subtract", "where", "log"}
_UNCHANGING = {"astype", "reshape", "broadcast_to"}


def _sigmoid(x: float) -> float:
    return 1 / (1 + math.exp(-x))


_SCALAR: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name) for name in ("exp", "log", "log1p", "sqrt", "erf", "tanh")},
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "abs": abs,
    "divide": operator.truediv,
    "power": math.pow,
    "maximum": max,
    "minimum": min,
    "less": operator.lt,
    "less_equal": operator.le,
    "sigmoid": _sigmoid,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "rsqrt": lambda x: 1 / math.sqrt(x),
    "where": lambda test, then, otherwise: then if test else otherwise,
}
_ACTIVATIONS: dict[str, Callable[[float], float]] = {
    "gelu": lambda x: x / 2 * (1 + math.erf(x / math.sqrt(2))),
    "gelu_tanh": lambda x: x / 2 * (1 + math.tanh((2 / math.pi) ** 0.5 * (x + 0.044715 * x**3))),
    "silu": lambda x: x * _sigmoid(x),
    "sigmoid": _sigmoid,
    "relu": lambda x: max(x, 0),
    "abs": abs,
    "negative": operator.neg,
    "softplus": lambda x: math.log1p(math.exp(x)),
}


def recognise(value: TensorValue, masked: bool = False) -> tuple[str, TensorValue] | None:
    """The function that makes a value, and its operand. ``masked`` overlooks a causal mask."""
    found: list[tuple[str, TensorValue]] = []
    source = value.source if value.op in _LAST else None
    for _ in range(REACH):
        if source is None:
            break
        evaluator = _RowEvaluator(source, masked)
        try:
            results = evaluator.row(value)
        except (KeyError, ArithmeticError, ValueError):
            # What lies further back passes through the same operation.
            if evaluator.is_stuck:
                break
        else:
            if name := _name(results, evaluator.count):
                found.append((name, source))
        source = source.source
    if not found:
        return None
    # The largest function wins (a variance ends in a mean), from its nearest operand.
    name, source = next(each for each in found if each[0] == found[-1][0])
    if name.endswith("softmax") and source.op == "subtract" and source.args[1].op == "max":
        source = source.args[0]
    return name, source


class _RowEvaluator:
    """Evaluates values, given that one of them is the sample row."""

    def __init__(self, operand: TensorValue, masked: bool) -> None:
        self._rows: dict[TensorValue, Row] = {operand: _ROW}
        self._unchanging = _UNCHANGING | ({"tril", "triu"} if masked else set())
        #: How many elements each reduction combines; 0 until there is one.
        self.count = 0.0
        self.is_stuck = False

    def row(self, value: TensorValue) -> Row:
        if value not in self._rows:
            self._rows[value] = self._compute(value)
        return self._rows[value]

    def _compute(self, value: TensorValue) -> Row:
        if value.op == "constant" and value.detail != "varying" and value.detail[0] is not None:
            return [value.detail[0]] * len(_ROW)
        is_reduction = value.op in {"sum", "max"}
        is_known = is_reduction or value.op in _SCALAR or value.op in self._unchanging
        is_rounded = value.op == "astype" and "float" not in value.dtype
        if not is_known or is_rounded or len(self._rows) > 2 * REACH:
            self.is_stuck = True
            raise KeyError(value.op)
        self._rows[value] = ()
        args = [self.row(each) for each in value.args]
        if value.op in self._unchanging:
            return args[0]
        if not is_reduction:
            return list(map(_SCALAR[value.op], *args))
        if self.count and not math.isclose(self.count, value.detail):
            raise ValueError(value.op)
        # Each element of the row stands for an equal share of those that are reduced.
        self.count = value.detail
        return [max(args[0]) if value.op == "max" else fmean(args[0]) * self.count] * len(_ROW)


def _name(results: Row, count: float) -> str:
    if count:
        mean, variance = fmean(_ROW), float(pvariance(_ROW))
        total = fmean(map(math.exp, _ROW)) * count
        functions: dict[str, Callable[[float], float]] = {
            "mean": lambda x: mean,
            "variance": lambda x: variance,
            "softmax": lambda x: math.exp(x) / total,
            "log_softmax": lambda x: x - math.log(total),
            "layer_norm": lambda x: (x - mean) / math.sqrt(variance),
            "rms_norm": lambda x: x / math.sqrt(variance + mean**2),
        }
    else:
        slope = results[0] / _ROW[0]
        leaky = {"leakyrelu": lambda x: max(x, slope * x)} if 1e-3 < slope < 1 else {}
        functions = _ACTIVATIONS | leaky
    errors = {}
    for name, function in functions.items():
        expected = list(map(function, _ROW))
        worst = max(abs(a - b) for a, b in zip(results, expected, strict=True))
        errors[name] = worst / max(map(abs, expected))
    best = min(errors, key=errors.__getitem__)
    return best if errors[best] <= _TOLERANCE else ""
