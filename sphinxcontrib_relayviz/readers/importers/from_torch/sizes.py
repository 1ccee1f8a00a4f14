"""torch's symbolic sizes as ours, with those that the option `shapes` fixes as numbers."""

import operator
from collections.abc import Mapping, Sequence
from functools import partial, reduce
from typing import Any

from ....errors import OptionError
from ....graph import Dim
from ..sizes import Shapes, symbol_sizes, written
from ..symbols import Size, Symbols

#: By the name of sympy's or torch's class.
_OPERATORS = {
    "Add": operator.add,
    "Mul": operator.mul,
    "FloorDiv": operator.floordiv,
    "CleanDiv": operator.floordiv,
    "Mod": operator.mod,
    "PythonMod": operator.mod,
}
#: The lower bound that torch records for a size that its author gave no range. It runs such a
#: program on sizes of 0 and 1 all the same.
_UNSTATED_LOWER_BOUND = 2


def _expression(size: Any) -> Any:
    """A number, or a sympy expression."""
    return size if isinstance(size, int) else size.node.expr


class TorchSizes:
    def __init__(
        self,
        symbols: Symbols,
        inputs: Mapping[str, Sequence[Any]],
        ranges: Mapping[Any, Any],
        shapes: Shapes,
    ) -> None:
        """``inputs`` has each input's shape, and ``ranges`` is the program's range constraints."""
        self._symbols = symbols
        formulas = {name: list(map(_expression, shape)) for name, shape in inputs.items()}
        declared = {name: list(map(_dim, shape)) for name, shape in formulas.items()}
        fixed = symbol_sizes(shapes, declared)
        _check_fixed_sizes(declared, shapes)
        self._ranges = {str(formula): bounds for formula, bounds in ranges.items()}
        for formula, size in fixed.items():
            self._check_range(formula, size, declared)
        free = {
            s for shape in formulas.values() for f in shape for s in getattr(f, "free_symbols", ())
        }
        self._open = sorted(str(symbol) for symbol in free if str(symbol) not in fixed)
        self._known: dict[Any, Size] = {
            symbol: symbols.named(str(symbol)) if str(symbol) in self._open else fixed[str(symbol)]
            for symbol in sorted(free, key=str)
        }

    def _check_range(self, formula: str, size: int, declared: Mapping[str, list[Dim]]) -> None:
        if formula not in self._ranges:
            return
        lower, upper = _bounds(self._ranges[formula])
        # For the `n` of `2 * n`, the range that its author stated is recorded for the product.
        is_stated = upper is not None and any(formula in dims for dims in declared.values())
        lowest = 0 if lower == _UNSTATED_LOWER_BOUND and not is_stated else lower
        if size < lowest or (upper is not None and size > upper):
            users = (
                f"{name} is {written(dims)}"
                for name, dims in declared.items()
                if formula in str(dims)
            )
            allowed = f"at least {lower}" if upper is None else f"from {lower} to {upper}"
            raise OptionError(
                f"{formula} was exported as {allowed}, so it cannot be {size} ({next(users, '')})",
                "shapes",
                "Give a size in that range, or export the program with a wider one.",
            )

    def bounds(self) -> dict[str, dict[str, int]]:
        """The attributes in which TVM's importer keeps the ranges of the open symbols."""
        pairs = {name: _bounds(self._ranges[name]) for name in self._open if name in self._ranges}
        attrs = {
            "tir_var_lower_bound": {name: lower for name, (lower, _) in pairs.items()},
            "tir_var_upper_bound": {
                n: upper for n, (_, upper) in pairs.items() if upper is not None
            },
        }
        return {name: bounds for name, bounds in attrs.items() if bounds}

    def is_known(self, size: Any) -> bool:
        """Whether it follows from the sizes of the inputs, and of the tensors met so far."""
        return self._known.keys() >= getattr(_expression(size), "free_symbols", set())

    def shape(self, tensor: Any) -> tuple[Size, ...]:
        return tuple(map(self.size, tensor.shape))

    def size(self, size: Any) -> Size:
        """A symbol that only a run can tell, or a formula that TVM cannot write, is unknown."""
        return self._converted(_expression(size))

    def _converted(self, formula: Any) -> Size:
        if isinstance(formula, int) or formula.is_Integer:
            return int(formula)
        if formula not in self._known:
            self._known[formula] = self._computed(formula)
        return self._known[formula]

    def _computed(self, formula: Any) -> Size:
        kind, tir = type(formula).__name__, self._symbols.tir
        function = {"Max": tir.max, "Min": tir.min, **_OPERATORS}.get(kind)
        terms = formula.args
        if kind == "Pow" and terms[1].is_Integer and 0 < terms[1] < 10:
            function, terms = operator.mul, terms[:1] * int(terms[1])
        if function is None or any(each.is_Number and not each.is_Integer for each in terms):
            fixed = {
                s: size for s, size in self._known.items() if isinstance(size, int) and s.is_Symbol
            }
            value = formula.subs(fixed)
            return int(value) if value.is_Integer else self._symbols.unknown()
        # sympy puts the number first, and TVM's own sizes have it last.
        terms = sorted(terms, key=lambda each: each.is_Number) if kind in ("Add", "Mul") else terms
        return reduce(partial(self._symbols.apply, function), map(self._converted, terms))


def _dim(formula: Any) -> Dim:
    return int(formula) if isinstance(formula, int) or formula.is_Integer else str(formula)


def _bounds(bounds: Any) -> tuple[int, int | None]:
    """The upper one is None if it is infinite."""
    lower, upper = (int(each) if each.is_Integer else None for each in (bounds.lower, bounds.upper))
    return lower or 0, upper


def _check_fixed_sizes(declared: Mapping[str, list[Dim]], shapes: Shapes) -> None:
    for name in filter(declared.__contains__, shapes):
        pairs = zip(declared[name], shapes[name], strict=True)
        if any(isinstance(own, int) and own != given for own, given in pairs):
            raise OptionError(
                f"the input {name} was exported as {written(declared[name])}, "
                f"so it cannot be {written(shapes[name])}",
                "shapes",
                "Export the program with that shape, or with dynamic_shapes.",
            )
