"""Finds the norms, activations and softmax among a kernel's operators, by the one table of them."""

from collections import defaultdict
from typing import Any, NamedTuple

from .....operators import expressions
from .....operators.expressions import Expression
from .....operators.matching import Match, find
from ..algebra.evaluation import estimate, evaluate
from ..values import TensorValue

#: Casts between these change no definition.
_FLOATS = {"float16", "bfloat16", "float32", "float64"}
#: No definition ends in one of these, so there is no need to look.
_NEVER_LAST = {"tensor", "number", "along", "sum", "max", "min", "exp", "sqrt", "rsqrt", "erf"}


class Named(NamedTuple):
    """An operator, with the values that it takes and its attributes."""

    name: str
    operands: tuple[TensorValue, ...]
    attrs: tuple[tuple[str, Any], ...] = ()


class Definitions:
    """Brings values to the form of ``operators.expressions``, and asks what they are."""

    def __init__(self) -> None:
        self._expressions: dict[TensorValue, Expression] = {}
        #: The values of each expression. They differ only in their type of float.
        self._values: dict[Expression, list[TensorValue]] = defaultdict(list)

    def ending_in(self, value: TensorValue) -> Named | None:
        """The largest definition whose result is this value."""
        expression = self._expression(value)
        if expression.op in _NEVER_LAST or (match := find(expression)) is None:
            return None
        candidates = self._values.get(match.operand, [])
        weights = [self._values[each][0] for each in match.parameters]
        alike = [each for each in candidates if each.dtype == value.dtype]
        # A function that works in a wider type than it takes and gives has both casts in it.
        if not candidates or (value.op == "astype" and not alike):
            return None
        operand = (alike or candidates)[0]
        attrs = (("axis", match.axes),) if match.axes else ()
        return Named(match.name, (operand, *weights, *self._constants(match)), attrs)

    def _constants(self, match: Match) -> list[TensorValue]:
        """The bounds of a clip and the slope of a leaky ReLU, which follow the data."""
        numbers = (arg for each in match.inside for arg in each.args if arg.op == "number")
        found = sorted({each.value: each for each in numbers}.items())
        if match.name == "leakyrelu":
            found = [each for each in found if 0 < each[0] < 1]
        is_plain = len(found) == {"clip": 2, "leakyrelu": 1}.get(match.name)
        return [self._values[each][0] for _, each in found] if is_plain else []

    def _expression(self, root: TensorValue) -> Expression:
        stack = [root]
        while stack:
            value = stack[-1]
            if missing := [each for each in value.args if each not in self._expressions]:
                stack += missing
                continue
            if stack.pop() not in self._expressions:
                shape = [estimate(each) for each in value.shape]
                args = [self._expressions[each] for each in value.args]
                found = _translated(value, args, shape) or expressions.tensor(shape)
                self._expressions[value] = found
                self._values[found].append(value)
        return self._expressions[root]


def _translated(value: TensorValue, args: list[Expression], shape: list[int]) -> Expression | None:
    if value.op == "constant":
        number = evaluate(value.detail[0], {})
        return None if number is None else expressions.number(number)
    if value.op == "astype":
        return args[0] if {value.dtype, value.args[0].dtype} <= _FLOATS else None
    if value.op == "reshape":
        return expressions.reshape(args[0], shape)
    if value.op == "permute_dims":
        order = value.attr("axes")
        return expressions.along(args[0], [order.index(at) for at in range(len(order))], shape)
    if value.op == "broadcast_to":
        places = enumerate(args[0].shape, len(shape) - len(args[0].shape))
        return expressions.along(args[0], [at if e != 1 else None for at, e in places], shape)
    if value.op in expressions.REDUCTIONS:
        return expressions.reduce(value.op, args[0], value.attr("axis"))
    is_whole_number = value.op == "divide" and "int" in value.dtype
    return None if is_whole_number else expressions.apply(value.op, *args)
