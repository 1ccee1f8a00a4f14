"""Evaluates formulas. They may come from a saved graph, so nothing but arithmetic is allowed."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import product
from types import CodeType
from typing import Any, NamedTuple

from ...errors import OptionError
from ...indexing import Formula, variables_in

_ALLOWED = (
    *(ast.Expression, ast.BinOp, ast.BoolOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.Load),
    *(ast.Add, ast.Sub, ast.Mult, ast.FloorDiv, ast.Mod, ast.USub, ast.Not, ast.And, ast.Or),
    *(ast.LShift, ast.RShift, ast.BitAnd, ast.BitOr, ast.BitXor),
    *(ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE),
)
#: No integer of TIR's is wider, and Python would shift until its memory ran out.
_MOST_SHIFT = 63


def _div(number: int, divisor: int) -> int:
    return number // divisor if (number < 0) == (divisor < 0) else -(-number // divisor)


_FUNCTIONS = {"min": min, "max": max, "div": _div}


class Sum(NamedTuple):
    """A formula as a constant plus multiples of terms that are no sums themselves."""

    constant: int
    terms: tuple[tuple[Formula, int], ...] = ()


class Bound(NamedTuple):
    """A condition in the form ``least <= formula <= most``. None is no limit."""

    formula: Formula
    least: int | None
    most: int | None


def value(formula: Formula, values: Mapping[str, int]) -> int:
    return table([formula], {}, values)[0][0]


def table(
    formulas: Sequence[Formula], ranges: Mapping[str, Sequence[int]], values: Mapping[str, int]
) -> list[tuple[int, ...]]:
    """A row of the formulas' values for each combination of ``ranges``, in row-major order."""
    return _run(f"({''.join(f'{_safe(each)}, ' for each in formulas)})", ranges, values)


def column(
    formula: Formula,
    names: Sequence[str],
    rows: Sequence[tuple[int, ...]],
    values: Mapping[str, int],
) -> list[int]:
    """The formula's value for each row, which has a value for each of ``names``."""
    return _evaluated(_comprehension(_safe(formula), tuple(names)), {**values, "rows": rows})


def _run(source: str, ranges: Mapping[str, Sequence[int]], values: Mapping[str, int]) -> list[Any]:
    scope = {**values, "rows": product(*ranges.values())}
    return _evaluated(_comprehension(source, tuple(ranges)), scope)


def _evaluated(code: CodeType, scope: Mapping[str, Any]) -> list[Any]:
    try:
        found: list[Any] = eval(code, {"__builtins__": {}, **_FUNCTIONS, **scope})
    except (ArithmeticError, ValueError, NameError, TypeError) as error:
        raise OptionError(f"an index cannot be worked out: {error}") from None
    return found


@lru_cache(maxsize=1024)
def _comprehension(source: str, names: tuple[str, ...]) -> CodeType:
    targets = "".join(f"{name}, " for name in names)
    return compile(f"[{source} for ({targets}) in rows]", "<formula>", "eval")


@lru_cache(maxsize=4096)
def _safe(formula: Formula) -> str:
    return f"({ast.unparse(_parsed(formula))})"


@lru_cache(maxsize=4096)
def _parsed(formula: Formula) -> ast.expr:
    try:
        tree = ast.parse(formula, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise OptionError(f"the index {formula[:80]!r} cannot be read") from None
    for node in list(ast.walk(tree)):
        if not _is_arithmetic(node):
            raise OptionError(f"the index {formula[:80]!r} is not integer arithmetic")
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.LShift):
            node.right = _bounded_shift(node.right)
    return tree.body


def _bounded_shift(amount: ast.expr) -> ast.expr:
    if isinstance(amount, ast.Constant) and amount.value in range(_MOST_SHIFT + 1):
        return amount
    return ast.BinOp(amount, ast.BitAnd(), ast.Constant(_MOST_SHIFT))


def _is_arithmetic(node: ast.AST) -> bool:
    match node:
        case ast.Constant():
            return type(node.value) is int
        case ast.Name():
            return node.id in _FUNCTIONS or variables_in(node.id) == {node.id}
        case ast.Call():
            return isinstance(node.func, ast.Name) and node.func.id in _FUNCTIONS
    return isinstance(node, _ALLOWED)


@lru_cache(maxsize=4096)
def as_sum(formula: Formula) -> Sum:
    terms: dict[Formula, int] = {}
    constant = 0
    pending = [(_parsed(formula), 1)]
    while pending:
        node, factor = pending.pop()
        match node:
            case ast.Constant(value=int(number)):
                constant += factor * number
            case ast.UnaryOp(op=ast.USub()):
                pending.append((node.operand, -factor))
            case ast.BinOp(op=ast.Add() | ast.Sub() as op):
                sign = 1 if isinstance(op, ast.Add) else -1
                pending += (node.left, factor), (node.right, sign * factor)
            case ast.BinOp(op=ast.Mult(), right=ast.Constant(value=int(number))):
                pending.append((node.left, factor * number))
            case ast.BinOp(op=ast.Mult(), left=ast.Constant(value=int(number))):
                pending.append((node.right, factor * number))
            case _:
                term = ast.unparse(node)
                terms[term] = terms.get(term, 0) + factor
    return Sum(constant, tuple(sorted(each for each in terms.items() if each[1])))


_LIMITS: dict[type, tuple[int | None, int | None]] = {
    ast.Lt: (None, -1),
    ast.LtE: (None, 0),
    ast.Gt: (1, None),
    ast.GtE: (0, None),
    ast.Eq: (0, 0),
}


@lru_cache(maxsize=4096)
def as_bounds(condition: Formula) -> tuple[Bound, ...]:
    """Bounds that all hold exactly where the condition does."""
    match node := _parsed(condition):
        case ast.BoolOp(op=ast.And()):
            return tuple(bound for each in node.values for bound in as_bounds(ast.unparse(each)))
        case ast.Compare(ops=[op], comparators=[right]) if type(op) in _LIMITS:
            difference = f"({ast.unparse(node.left)}) - ({ast.unparse(right)})"
            return (Bound(difference, *_LIMITS[type(op)]),)
    return (Bound(f"1 if ({condition}) else 0", 1, 1),)
