"""Whole tensors and the simple operations between them, wherever blocks and loops begin or end."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .terms import BufferFacts

_SAME = "exp exp2 log log2 log10 log1p sqrt rsqrt erf tanh sigmoid silu sin cos tan asin acos atan"
_SAME += " sinh cosh asinh acosh atanh atan2 floor ceil round trunc isnan isinf isfinite"
#: Relax's name for each of TIR's scalar operations.
ELEMENTWISE = {
    **{name: name for name in _SAME.split()},
    "Add": "add",
    "Sub": "subtract",
    "Mul": "multiply",
    "Div": "divide",
    "pow": "power",
    "FloorDiv": "floor_divide",
    "FloorMod": "floor_mod",
    "Mod": "mod",
    "fmod": "mod",
    "Min": "minimum",
    "Max": "maximum",
    "fabs": "abs",
    "nearbyint": "round",
    "EQ": "equal",
    "NE": "not_equal",
    "LT": "less",
    "LE": "less_equal",
    "GT": "greater",
    "GE": "greater_equal",
    "Select": "where",
    "Cast": "astype",
    "And": "logical_and",
    "Or": "logical_or",
    "Not": "logical_not",
    "LShift": "left_shift",
    "RShift": "right_shift",
    **{name: f"bitwise_{name[7:].lower()}" for name in ("BitwiseAnd", "BitwiseOr", "BitwiseXor")},
    **{name: name for name in ("bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_not")},
    "BitwiseNot": "bitwise_not",
}
#: How far back to look for the one value that another is made from.
REACH = 24


@dataclass(eq=False)
class TensorValue:
    """A tensor, and the operation that makes it."""

    #: ``parameter``, ``constant``, an operator's name, or empty for work of no known kind.
    op: str
    args: tuple[TensorValue, ...] = ()
    #: A parameter's position, a constant's number, how many elements a reduction combines, or
    #: what tells one rearrangement from another.
    detail: Any = None
    dtype: str = ""
    #: The first buffer in global memory to hold it.
    memory: BufferFacts | None = None
    #: True for a rearrangement into or out of a cache.
    is_cached: bool = False
    #: True for a product that is summed over only a part of an axis, as after ``rfactor``.
    is_partial: bool = False
    #: True for a product whose operands were padded to round their sizes up.
    is_padded: bool = False
    #: The nearest value through which all of its data comes, and how many such there are.
    source: TensorValue | None = None
    level: int = 0

    def elements(self) -> int:
        return self.memory.elements() if self.memory else 0

    def without(self, *ops: str) -> TensorValue:
        """The value before any of these operations."""
        value = self
        while value.op in ops and value.args:
            value = value.args[0]
        return value


class ValueTable:
    """Makes equal values one object."""

    def __init__(self) -> None:
        self._values: dict[tuple[Any, ...], TensorValue] = {}

    def make(self, op: str, *args: TensorValue, detail: Any = None, dtype: str = "") -> TensorValue:
        key = op, args, detail, dtype
        if key not in self._values:
            data = [each for each in args if each.op != "constant"]
            dtype = dtype or (data[-1].dtype if data else "")
            source = data[0] if data else None
            for other in data[1:]:
                source = _common_source(source, other)
            level = source.level + 1 if source else 0
            self._values[key] = TensorValue(op, args, detail, dtype, source=source, level=level)
        return self._values[key]

    def unknown(self, *args: TensorValue) -> TensorValue:
        """Work of no known kind. Where it follows more of the same, the two are one."""
        inputs = (inner for each in args for inner in (each.args if not each.op else [each]))
        return TensorValue("", tuple(dict.fromkeys(e for e in inputs if e.op != "constant")))


def _common_source(one: TensorValue | None, other: TensorValue | None) -> TensorValue | None:
    for _ in range(2 * REACH):
        if one is None or other is None or one is other:
            break
        one, other = (one.source, other) if one.level >= other.level else (one, other.source)
    return one if one is other else None
