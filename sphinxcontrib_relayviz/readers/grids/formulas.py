"""TIR's integer expressions as formulas that need no TVM."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ...indexing import Formula
from ..common.objects import variable_name
from ..tir.syntax import ir

#: Named values are written out in place, so a chain of them can double in length with each link.
#: Real indices stay far below this.
_LONGEST = 6000

_OPERATORS = {
    "Add": "({0} + {1})",
    "Sub": "({0} - {1})",
    "Mul": "({0} * {1})",
    "FloorDiv": "({0} // {1})",
    "FloorMod": "({0} % {1})",
    "Div": "div({0}, {1})",
    "Mod": "({0} - div({0}, {1}) * {1})",
    "Min": "min({0}, {1})",
    "Max": "max({0}, {1})",
    "EQ": "({0} == {1})",
    "NE": "({0} != {1})",
    "LT": "({0} < {1})",
    "LE": "({0} <= {1})",
    "GT": "({0} > {1})",
    "GE": "({0} >= {1})",
    "And": "({0} and {1})",
    "Or": "({0} or {1})",
    "Not": "(not {0})",
    "Cast": "{0}",
    **dict.fromkeys(("Broadcast", "likely"), "{0}"),
    **dict.fromkeys(("Select", "if_then_else"), "({1} if {0} else {2})"),
    **dict.fromkeys(("LShift", "shift_left"), "({0} << {1})"),
    **dict.fromkeys(("RShift", "shift_right"), "({0} >> {1})"),
    **dict.fromkeys(("BitwiseAnd", "bitwise_and"), "({0} & {1})"),
    **dict.fromkeys(("BitwiseOr", "bitwise_or"), "({0} | {1})"),
    **dict.fromkeys(("BitwiseXor", "bitwise_xor"), "({0} ^ {1})"),
    **dict.fromkeys(("BitwiseNot", "bitwise_not"), "(-1 - {0})"),
}
#: The operators whose result can leave the range of a narrow or unsigned type.
_WRAPPING = {"Add", "Sub", "Mul", "Cast", "LShift", "shift_left", "BitwiseNot", "bitwise_not"}

#: Stands for the position in a vector, until the access that holds it has a loop for that.
LANE = "lane"


class Unknown(Exception):
    """A value that cannot be known without running the program. Its text follows "depends on"."""


class FormulaWriter:
    """Writes expressions as formulas, given what each of their variables stands for."""

    def __init__(self, load: Callable[[Any], Formula] | None = None) -> None:
        """``load`` gives the value of a buffer's element, or raises Unknown."""
        self.values: dict[Any, Formula | Unknown] = {}
        #: The names of the variables that nothing gave a value to, in order.
        self.symbols: list[str] = []
        #: The variable and the extent of each dimension of ``threadIdx``, from the slowest.
        self.threads: list[tuple[Formula, Formula]] = []
        self._load = load

    def bind(self, variable: Any, value: Any) -> None:
        self.values[variable] = self.attempt(value)

    def attempt(self, expr: Any) -> Formula | Unknown:
        try:
            return self(expr)
        except Unknown as unknown:
            return unknown

    def all(self, exprs: Iterable[Any]) -> tuple[Formula, ...]:
        return tuple(map(self, exprs))

    def __call__(self, expr: Any) -> Formula:
        """Raises Unknown."""
        if (number := ir.integer(expr)) is not None:
            return str(number) if number >= 0 else f"({number})"
        if len(formula := self._write(expr)) > _LONGEST:
            raise Unknown("a formula that is too long to follow")
        return formula

    def _write(self, expr: Any) -> Formula:
        match name := ir.kind(expr):
            case "Var":
                return self._variable(expr)
            case "IterVar":
                return self._variable(expr.var)
            case "Let":
                self.bind(expr.var, expr.value)
                return self(expr.body)
            case "Ramp":
                return f"({self(expr.base)} + {self(expr.stride)} * {LANE})"
            case "Load" if self._load:
                return self._load(expr)
            case "Call":
                return self._call(expr)
        return self._operator(name, expr)

    def _variable(self, variable: Any) -> Formula:
        if variable not in self.values:
            self.values[variable] = f"s{len(self.symbols)}"
            self.symbols.append(variable_name(variable))
        return known(self.values[variable])

    def _call(self, call: Any) -> Formula:
        name = ir.called(call)
        if name == "tvm_warp_shuffle" and self.threads:
            return self._shuffled(*self.all(ir.operands(call)[1:4]))
        if name not in _OPERATORS:
            raise Unknown(f"a call to {ir.callee_name(call)}")
        return self._operator(name, call)

    def _shuffled(self, value: Formula, lane: Formula, width: Formula) -> Formula:
        """A value as another lane of the warp has it. TIRx takes a warp's number from lane 0."""
        variables, extents = zip(*self.threads, strict=True)
        other = f"({flattened(variables, extents)} // {width} * {width} + {lane} % {width})"
        return substituted(value, dict(zip(variables, unflattened(other, extents), strict=True)))

    def _operator(self, name: str, expr: Any) -> Formula:
        if name not in _OPERATORS:
            raise Unknown("a value that is no integer")
        formula = _OPERATORS[name].format(*self.all(ir.operands(expr)))
        return _wrapped(formula, ir.dtype(expr)) if name in _WRAPPING else formula


def _wrapped(formula: Formula, dtype: str) -> Formula:
    """The value as its type holds it. Signed integers of 32 bits and more never overflow in TIR."""
    if dtype.startswith("bool") or dtype == "uint1":
        return f"({formula} != 0)"
    if not (found := re.match(r"(u?)int(\d+)", dtype)):
        raise Unknown("a value that is no integer")
    size = 1 << int(found[2])
    if found[1]:
        return f"({formula} % {size})"
    return formula if int(found[2]) >= 32 else f"(({formula} + {size // 2}) % {size} - {size // 2})"


def known(value: Formula | Unknown) -> Formula:
    if isinstance(value, Unknown):
        raise Unknown(*value.args)
    return value


def plus(one: Formula, other: Formula) -> Formula:
    return other if one == "0" else one if other == "0" else f"({one} + {other})"


def minus(one: Formula, other: Formula) -> Formula:
    return "0" if one == other else one if other == "0" else f"({one} - {other})"


def times(*factors: Formula) -> Formula:
    number = 1
    for factor in filter(str.isdecimal, factors):
        number *= int(factor)
    others = [factor for factor in factors if not factor.isdecimal()]
    if not others or not number:
        return str(number)
    shown = others if number == 1 else [*others, str(number)]
    return shown[0] if len(shown) == 1 else f"({' * '.join(shown)})"


def flattened(indices: Sequence[Formula], shape: Sequence[Formula]) -> Formula:
    """An index's position in row-major order."""
    flat = "0"
    for dimension, index in enumerate(indices):
        flat = plus(flat, times(index, *shape[dimension + 1 :]))
    return flat


def unflattened(flat: Formula, shape: Sequence[Formula]) -> tuple[Formula, ...]:
    """The index at a position in row-major order. One past the end stays out of range."""
    indices = []
    for dimension, size in enumerate(shape):
        stride = times(*shape[dimension + 1 :])
        index = flat if stride == "1" else f"({flat} // {stride})"
        indices.append(f"({index} % {size})" if dimension else index)
    return tuple(indices)


def substituted(formula: Formula, values: dict[str, Formula]) -> Formula:
    return re.sub(r"\b[a-z]+\d*\b", lambda name: values.get(name[0], name[0]), formula)
