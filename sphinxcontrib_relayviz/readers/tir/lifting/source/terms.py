"""TIR expressions as plain Python, which is quick to compare and can be evaluated."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from .....graph import Dim, Type
from .....private.tvm import ffi
from ...syntax import captions, ir
from ..algebra.evaluation import FUNCTIONS

#: The value of every symbolic size when a term is evaluated. No tile size divides it.
SYMBOL = 1009
#: Larger terms keep only their loads, so that functions of terms may recurse.
_MAX_DEPTH, _MAX_SIZE = 60, 5000

_SYNONYMS = {"if_then_else": "Select", "shift_left": "LShift", "shift_right": "RShift"}
_SIGNS = {"Add": "+", "Sub": "-", "Mul": "*", "FloorDiv": "//", "FloorMod": "%", "Div": "//"}


@dataclass(eq=False, slots=True)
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

    @property
    def is_one(self) -> bool:
        return self.op == "number" and self.leaf == 1


class BufferFacts(NamedTuple):
    """The storage, shape and scope of a buffer or a tensor."""

    #: The same for all views of one storage.
    key: int
    shape: tuple[Term, ...]
    dtype: str
    #: True outside global memory.
    is_cache: bool
    #: False for a view whose indices do not count through its storage row by row from the start.
    is_plain: bool = True
    #: How many scalars each of its elements has. ``shape`` and ``dtype`` are those of the scalars.
    lanes: int = 1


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
        #: For the axis of a block, the loops that the block binds to it.
        self.behind: dict[int, frozenset[int]] = {}
        #: The views that stand for a region of another buffer, as ``match_buffer`` makes them.
        self.matched: set[Any] = set()
        #: Counts the lanes of any vector.
        self.lane = self.counter()

    def make(self, op: str, *args: Term, leaf: Any = None, dtype: str = "") -> Term:
        key = op, args, leaf, type(leaf), dtype
        if (term := self._terms.get(key)) is None:
            variables = frozenset([leaf] if op == "variable" else ())
            depth, size, has_load = 1, 1, op == "load"
            for each in args:
                variables |= each.variables
                depth, size = max(depth, each.depth + 1), size + each.size
                has_load = has_load or each.has_load
            if op != "load" and (depth > _MAX_DEPTH or size > _MAX_SIZE):
                found = (load for each in args for load in loads(each))
                op, args, depth, size = "opaque", tuple(dict.fromkeys(found))[:_MAX_SIZE], 1, 1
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
            known = len(self._keys)
            key = self._keys.setdefault(self._storage(holder), known)
            if (is_buffer := ir.is_buffer(holder)) or ir.kind(holder) == "Tensor":
                shape = tuple(map(self.term, ir.members(holder.shape)))
                dtype, lanes = _scalar_type(str(holder.dtype))
                if lanes > 1 and shape:
                    shape = (*shape[:-1], self._times(shape[-1], lanes))
                is_plain = not (is_buffer and self._is_displaced(holder, key < known))
                memory = BufferFacts(
                    key, shape, dtype, bool(captions.scope(holder)), is_plain, lanes
                )
            else:
                memory = BufferFacts(key, (), "", False)
            self._memories[identity] = holder, memory
        return self._memories[identity][1]

    def _is_displaced(self, buffer: Any, is_view: bool) -> bool:
        if self.matched and buffer in self.matched:
            return True
        # A parameter's own strides and offset may be variables, and move no index.
        if not is_view:
            return False
        arrangement = [*ir.members(ir.field(buffer, "strides")), ir.field(buffer, "elem_offset")]
        return any(e is not None and ir.integer(e) != 0 for e in arrangement)

    def load(self, holder: Any, *indices: Term) -> Term:
        """A load. A buffer of vectors is taken as one of scalars, so each lane has its place."""
        memory = self.memory(holder)
        if memory.shape and indices and (lanes := memory.lanes) > 1:
            indices = (*indices[:-1], self.make("Add", self._times(indices[-1], lanes), self.lane))
        return self.make("load", *indices, leaf=memory, dtype=memory.dtype)

    def _times(self, term: Term, factor: int) -> Term:
        if term.op == "number":
            return self.number(term.leaf * factor)
        return self.make("Mul", term, self.number(factor))

    def term(self, root: Any) -> Term:
        identity = ffi().identity
        if known := self._converted.get(identity(root)):
            return known[1]
        if ir.kind(root) == "IntImm":
            return self.number(ir.field(root, "value"))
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
            case "Broadcast" | "Let":
                return args[name == "Let"]
            case "Ramp":
                return self.make("Add", args[0], self.make("Mul", self.lane, args[1]))
            case "Call":
                name = ir.called(expr)
        return args[0] if name == "likely" else self.operation(_SYNONYMS.get(name, name), *args)

    def operation(self, op: str, *args: Term) -> Term:
        """An operation in its plainest spelling: ``a if a > b else b`` is ``max(a, b)``."""
        if op == "fma":
            return self.make("Add", self.make("Mul", *args[:2]), args[2])
        if op == "Select" and (test := args[0]).op in {"GT", "GE", "LT", "LE"} and test.has_load:
            high, low = test.args if test.op[0] == "G" else test.args[::-1]
            if args[1:] in {(high, low), (low, high)}:
                return self.make("Max" if args[1] is high else "Min", *args[1:])
        return self.make(op, *args)

    def _symbol(self, name: str) -> Term:
        if not name.isidentifier():
            name = re.sub(r"\W|^(?=\d)|^$", "_", name)
        while name in self.names:
            name += "_"
        return self.symbol(name)

    def symbol(self, text: str) -> Term:
        """A size that is written so in Python."""
        self.names.append(text)
        return self.make("variable", leaf=len(self.names) - 1)


def _scalar_type(dtype: str) -> tuple[str, int]:
    """``float32x4`` as ``float32`` and 4."""
    found = re.fullmatch(r"(.*\d)x(\d+)", dtype)
    return (found[1], int(found[2])) if found else (dtype, 1)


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
        return FUNCTIONS[term.op](*args) if term.op in FUNCTIONS else None
    except (ArithmeticError, ValueError):
        return None


def extent_of(term: Term) -> int:
    """A size as a number, to compare with others in a count. It proves no two sizes equal."""
    size = evaluate(term, {})
    return SYMBOL if size is None else int(size)
