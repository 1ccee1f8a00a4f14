"""TIR expressions as plain Python, which is quick to compare and can be evaluated."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from ....graph import Dim, Type
from ....private.tvm import ffi
from ..syntax import captions, ir

#: The value of every symbolic size when a term is evaluated. No tile size divides it.
SYMBOL = 1009
#: Larger terms keep only their loads, so that functions of terms may recurse.
_MAX_DEPTH, _MAX_SIZE = 60, 5000

_SYNONYMS = {"if_then_else": "Select", "shift_left": "LShift", "shift_right": "RShift"}
_SIGNS = {"Add": "+", "Sub": "-", "Mul": "*", "FloorDiv": "//", "FloorMod": "%", "Div": "//"}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, name.lower()) for name in ("Add", "Sub", "Mul", "LShift", "RShift")},
    **{name: getattr(operator, name.lower()) for name in ("EQ", "NE", "LT", "LE", "GT", "GE")},
    **dict.fromkeys(("FloorMod", "Mod"), operator.mod),
    "FloorDiv": operator.floordiv,
    "Div": lambda a, b: a // b if isinstance(a + b, int) else a / b,
    "Min": min,
    "Max": max,
    "And": lambda a, b: a and b,
    "Or": lambda a, b: a or b,
    "Not": operator.not_,
    "Select": lambda test, then, otherwise: then if test else otherwise,
    "sqrt": math.sqrt,
}


@dataclass(frozen=True, eq=False, slots=True)
class Term:
    """An expression. One table makes equal terms one object."""

    #: ``number``, ``variable``, ``load``, ``opaque``, or the name of TVM's class or intrinsic.
    op: str
    args: tuple[Term, ...]
    #: The number, the variable's own number, or the `BufferFacts` that is loaded.
    leaf: Any
    dtype: str
    variables: frozenset[int]
    has_load: bool
    depth: int
    size: int


class BufferFacts(NamedTuple):
    """The storage, shape and scope of a buffer or a tensor."""

    #: The same for all views of one storage.
    key: int
    shape: tuple[Term, ...]
    dtype: str
    #: True outside global memory.
    is_cache: bool

    def elements(self) -> int:
        return math.prod(map(extent_of, self.shape))


class TermTable:
    """Makes the terms of one function."""

    def __init__(self, storage: Callable[[Any], Any] = ir.storage) -> None:
        self._storage = storage
        self._terms: dict[tuple[Any, ...], Term] = {}
        self._keys: dict[Any, int] = {}
        # By identity. Each entry keeps its object alive, or the address could be used again.
        self._converted: dict[int, tuple[Any, Term]] = {}
        self._memories: dict[int, tuple[Any, BufferFacts]] = {}
        #: An identifier for each symbolic size; empty for the variable of a loop or an axis.
        self.names: list[str] = []
        #: For the axis of a block, the loops that the block binds.
        self.behind: dict[int, frozenset[int]] = {}
        #: Counts the lanes of any vector.
        self.lane = self.counter()

    def make(self, op: str, *args: Term, leaf: Any = None, dtype: str = "") -> Term:
        key = op, args, leaf, type(leaf), dtype
        if (term := self._terms.get(key)) is None:
            variables = frozenset([leaf] if op == "variable" else ())
            variables = variables.union(*(each.variables for each in args))
            depth = 1 + max((each.depth for each in args), default=0)
            size = 1 + sum(each.size for each in args)
            if op != "load" and (depth > _MAX_DEPTH or size > _MAX_SIZE):
                found = (load for each in args for load in loads(each))
                op, args, depth, size = "opaque", tuple(dict.fromkeys(found))[:_MAX_SIZE], 1, 1
            has_load = op == "load" or any(each.has_load for each in args)
            term = self._terms[key] = Term(op, args, leaf, dtype, variables, has_load, depth, size)
        return term

    def number(self, value: float | Fraction) -> Term:
        return self.make("number", leaf=value)

    def counter(self) -> Term:
        """A new variable for a loop or an axis."""
        self.names.append("")
        return self.make("variable", leaf=len(self.names) - 1)

    def bind(self, variable: Any, term: Term) -> None:
        if ffi().identity(variable) in self._converted:
            # Two stages or loops share the variable, and may share expressions of it too.
            kept = self._converted.items()
            self._converted = {key: each for key, each in kept if ir.kind(each[0]) == "Var"}
        self._converted[ffi().identity(variable)] = variable, term

    def memory(self, holder: Any) -> BufferFacts:
        identity = ffi().identity(holder)
        if identity not in self._memories:
            key = self._keys.setdefault(self._storage(holder), len(self._keys))
            if ir.is_buffer(holder) or ir.kind(holder) == "Tensor":
                shape = tuple(map(self.term, ir.members(holder.shape)))
                if (lanes := _lanes(holder)) > 1 and shape:
                    shape = (*shape[:-1], self._times(shape[-1], lanes))
                dtype = str(holder.dtype).removesuffix(f"x{lanes}")
                memory = BufferFacts(key, shape, dtype, bool(captions.scope(holder)))
            else:
                memory = BufferFacts(key, (), "", False)
            self._memories[identity] = holder, memory
        return self._memories[identity][1]

    def load(self, holder: Any, *indices: Term) -> Term:
        """A buffer of vectors is taken as one of their elements, so each lane has its place."""
        memory = self.memory(holder)
        if memory.shape and indices and (lanes := _lanes(holder)) > 1:
            indices = (*indices[:-1], self.make("Add", self._times(indices[-1], lanes), self.lane))
        return self.make("load", *indices, leaf=memory, dtype=memory.dtype)

    def _times(self, term: Term, factor: int) -> Term:
        if term.op == "number":
            return self.number(term.leaf * factor)
        return self.make("Mul", term, self.number(factor))

    def term(self, root: Any) -> Term:
        identity = ffi().identity
        stack: list[tuple[Any, list[Any] | None]] = [(root, None)]
        while stack:
            expr, operands = stack.pop()
            if operands is not None:
                args = [self._converted[identity(each)][1] for each in operands]
                self._converted[identity(expr)] = expr, self._convert(expr, args)
            elif identity(expr) not in self._converted:
                operands = [each for each in ir.operands(expr) if ir.is_object(each)]
                if ir.kind(expr) == "Let":
                    self._converted[identity(expr.var)] = expr.var, self.term(expr.value)
                stack += [(expr, operands), *((each, None) for each in operands)]
        return self._converted[identity(root)][1]

    def replaced(self, term: Term, by: Mapping[Term, Term]) -> Term:
        if term in by or not term.args:
            return by.get(term, term)
        args = (self.replaced(each, by) for each in term.args)
        return self.make(term.op, *args, leaf=term.leaf, dtype=term.dtype)

    def text(self, term: Term) -> str:
        """A size as Python. Raises ValueError if it depends on more than symbolic sizes."""
        if term.op == "number":
            return str(term.leaf)
        if term.op == "variable" and self.names[term.leaf]:
            return self.names[int(term.leaf)]
        if term.op in {"Min", "Max"}:
            return f"{term.op.lower()}({', '.join(map(self.text, term.args))})"
        if term.op not in _SIGNS:
            raise ValueError(term.op)
        return f" {_SIGNS[term.op]} ".join(map(self.operand_text, term.args))

    def operand_text(self, term: Term) -> str:
        return f"({self.text(term)})" if term.op in _SIGNS else self.text(term)

    def type(self, memory: BufferFacts) -> Type:
        return Type(shape=tuple(map(self._dim, memory.shape)), dtype=memory.dtype)

    def _dim(self, term: Term) -> Dim:
        try:
            return int(term.leaf) if term.op == "number" else self.text(term)
        except ValueError:
            return "?"

    def _convert(self, expr: Any, args: list[Term]) -> Term:
        match name := ir.kind(expr):
            case "IntImm" | "FloatImm":
                return self.number(expr.value)
            case "Var" if not ir.is_pointer(expr):
                return self._symbol(str(expr.name))
            case "Load":
                return self.load(ir.target(expr), *args)
            case "Cast":
                dtype = ir.dtype(expr).partition("x")[0]
                is_index = "int" in dtype and not args[0].has_load and "int" in ir.dtype(expr.value)
                return args[0] if is_index else self.make(name, *args, dtype=dtype)
            case "Broadcast":
                return args[0]
            case "Let":
                return args[1]
            case "Ramp":
                return self.make("Add", args[0], self.make("Mul", self.lane, args[1]))
            case "Call":
                name = ir.called(expr)
        return args[0] if name == "likely" else self.make(_SYNONYMS.get(name, name), *args)

    def _symbol(self, name: str) -> Term:
        if not name.isidentifier():
            name = re.sub(r"\W|^(?=\d)|^$", "_", name)
        while name in self.names:
            name += "_"
        self.names.append(name)
        return self.make("variable", leaf=len(self.names) - 1)


def _lanes(holder: Any) -> int:
    found = re.search(r"\dx(\d+)$", str(holder.dtype))
    return int(found[1]) if found else 1


def parts(root: Term) -> Iterator[Term]:
    """The term and all within it, left to right, short of the indices of loads."""
    seen, stack = set(), [root]
    while stack:
        if (term := stack.pop()) not in seen:
            seen.add(term)
            yield term
            stack += () if term.op == "load" else reversed(term.args)


def loads(root: Term) -> list[Term]:
    return [term for term in parts(root) if term.op == "load"] if root.has_load else []


def flattened(term: Term, *ops: str) -> list[Term]:
    """The operands of a nest of these operations: the addends of a sum, say."""
    if term.op not in ops:
        return [term]
    return [each for arg in term.args for each in flattened(arg, *ops)]


def evaluate(term: Term, point: Mapping[int, int]) -> Any:
    """The value where variables are as in ``point``, or else `SYMBOL`. None if it needs data."""
    if term.op == "number":
        return term.leaf
    if term.op == "variable":
        return point.get(term.leaf, SYMBOL)
    args = [evaluate(each, point) for each in term.args]
    if None in args:
        return None
    try:
        if term.op == "Cast":
            return int(args[0]) if "int" in term.dtype else float(args[0])
        return _FUNCTIONS[term.op](*args) if term.op in _FUNCTIONS else None
    except (ArithmeticError, ValueError):
        return None


def extent_of(term: Term) -> int:
    """A size as a number, to compare with others."""
    size = evaluate(term, {})
    return SYMBOL if size is None else int(size)
