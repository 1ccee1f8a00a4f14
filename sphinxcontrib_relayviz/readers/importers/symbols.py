"""The sizes of a model that is being imported, as plain values that compare with ``==``."""

import importlib
import importlib.util
from collections.abc import Callable
from typing import Any, TypeAlias

from ...graph import Dim
from ...private.tvm import ffi
from ..common.objects import UNNAMED_SIZE, StructuralCache, class_name, dimension

#: A number, or the key under which `Symbols` holds an expression.
Size: TypeAlias = int | str
#: No size of a real tensor is larger, and products of two such stay within 64 bits.
_LARGEST_SIZE = 2**31


def _first_module(*names: str) -> Any:
    return importlib.import_module(next(filter(importlib.util.find_spec, names)))


class Symbols:
    """Gives equal expressions of TVM's one key, and does arithmetic on keys and numbers."""

    def __init__(self) -> None:
        self.tir = _first_module("tvm.tirx", "tvm.tir")
        analyzer = _first_module("tvm.sym", "tvm.arith").Analyzer
        self._simplifier = analyzer()
        #: Takes each symbol to be at least 1, which is good for a sign and not for a formula.
        self._signs = analyzer()
        self._expressions: dict[str, Any] = {}
        self._dims: dict[str, Dim] = {}
        self._keys = StructuralCache(self._new_key)
        self._named: dict[str, str] = {}
        self._variables: set[int] = set()
        self._unknown: set[str] = set()
        self._results: dict[tuple[object, ...], Size] = {}

    def named(self, name: str) -> str:
        """The symbol with this name."""
        import tvm

        if name not in self._named:
            variable = self.tir.Var(name, "int64")
            self._variables.add(ffi().identity(variable))
            self._signs.bind(
                variable, tvm.ir.Range(self.expression(1), self.expression(_LARGEST_SIZE))
            )
            self._named[name] = self._keys(variable)
        return self._named[name]

    def unknown(self) -> str:
        """A new symbol, which is drawn as ``?``."""
        key = self.named(f"{UNNAMED_SIZE}{len(self._unknown)}")
        self._unknown.add(key)
        return key

    def is_unknown(self, size: Size) -> bool:
        """Whether it is one of the symbols that `unknown` has made."""
        return size in self._unknown

    def find(self, name: str) -> str | None:
        """The symbol with this name, if there is one already."""
        return self._named.get(name)

    def is_key(self, text: str) -> bool:
        return text in self._expressions

    def expression(self, size: Size) -> Any:
        return self._expressions[size] if isinstance(size, str) else self.tir.IntImm("int64", size)

    def dim(self, size: Size) -> Dim:
        """The size as a picture writes it."""
        if isinstance(size, str) and size not in self._dims:
            self._dims[size] = dimension(self._expressions[size])
        return self._dims[size] if isinstance(size, str) else size

    def size(self, expression: Any) -> Size | None:
        """None for Relay's ``Any``, and for an expression in symbols that are not ours."""
        if isinstance(expression, int) or class_name(expression) == "IntImm":
            return int(expression)
        if class_name(expression) == "Any":
            return None
        return self._keys(expression) or None

    def _new_key(self, expression: Any) -> str:
        used = self.tir.analysis.undefined_vars(expression)
        if not self._variables.issuperset(map(ffi().identity, used)):
            return ""
        key = f"size#{len(self._expressions)}"
        self._expressions[key] = expression
        return key

    def apply(self, function: Callable[[Any, Any], Any], left: Size, right: Size) -> Size:
        """The result of an operator of Python's, such as `operator.add`, or of TIR's."""
        if (function, left, right) not in self._results:
            result = function(self.expression(left), self.expression(right))
            size = self.size(self._simplifier.simplify(result))
            self._results[function, left, right] = self.unknown() if size is None else size
        return self._results[function, left, right]

    def is_negative(self, size: Size) -> bool | None:
        """None if that depends on the symbols."""
        if isinstance(size, int):
            return size < 0
        bound = self._signs.const_int_bound(self.expression(size))
        return False if bound.min_value >= 0 else True if bound.max_value < 0 else None
