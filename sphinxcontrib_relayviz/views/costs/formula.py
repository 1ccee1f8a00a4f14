"""Sizes that may depend on symbols, as polynomials."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from typing import TypeAlias

from ...errors import RelayvizError
from ...graph import ANY

#: Limits that no model comes near. Without them, a short file could overflow a float, or take
#: gigabytes: a product of sixteen sums has 65,536 terms.
_LARGEST_NUMBER, _MOST_TERMS, _MOST_FACTORS, _LONGEST_FACTOR = 10**60, 1024, 64, 100_000

Coefficient: TypeAlias = int | Fraction
#: The factors of a term, sorted. Each is a symbol, or the text of what is no polynomial.
Factors: TypeAlias = tuple[str, ...]


@dataclass(frozen=True)
class Formula:
    """A sum of terms, with a symbol in at least one. The highest degree comes first."""

    terms: tuple[tuple[Factors, Coefficient], ...]

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(self.terms)

    def __add__(self, other: Size) -> Size:
        return sum_of((self, other))

    def __mul__(self, other: Size | Fraction) -> Size:
        counts = len(self.terms), len(terms_of(other))
        if min(counts) > 1 and counts[0] * counts[1] > _MOST_TERMS:
            raise _refusal(f"a product of its symbolic sizes has more than {_MOST_TERMS:,} terms")
        terms: dict[Factors, Coefficient] = {}
        for left, a in self.terms:
            for right, b in terms_of(other):
                factors = tuple(sorted(left + right))
                terms[factors] = terms.get(factors, 0) + a * b
        return _size(terms)

    __radd__, __rmul__ = __add__, __mul__

    def __str__(self) -> str:
        """The formula as a Python expression."""
        terms = (" * ".join([str(c)] * (c != 1 or not f) + list(f)) for f, c in self.terms)
        return " + ".join(terms).replace("+ -", "- ")


Size: TypeAlias = int | Formula


def symbol(name: str) -> Formula:
    if len(name) > _LONGEST_FACTOR:
        raise _refusal(f"one of its symbolic sizes is longer than {_LONGEST_FACTOR:,} characters")
    return Formula((((name,), 1),))


def checked(size: Size) -> Size:
    """The size itself. Raises RelayvizError if it is too large to be a real one."""
    for factors, coefficient in terms_of(size):
        if not -_LARGEST_NUMBER <= coefficient <= _LARGEST_NUMBER:
            raise _refusal(f"its sizes come to more than {_LARGEST_NUMBER:.0e}")
        if len(factors) > _MOST_FACTORS:
            raise _refusal(f"one of its sizes multiplies more than {_MOST_FACTORS} symbols")
    return size


def _refusal(cause: str) -> RelayvizError:
    return RelayvizError(f"this graph is too large to count: {cause}")


def terms_of(size: Size | Fraction) -> tuple[tuple[Factors, Coefficient], ...]:
    return size.terms if isinstance(size, Formula) else (((), size),)


def sum_of(sizes: Iterable[Size]) -> Size:
    terms: dict[Factors, Coefficient] = {}
    for size in sizes:
        for factors, coefficient in terms_of(size):
            terms[factors] = terms.get(factors, 0) + coefficient
    return _size(terms)


def symbols_in(size: Size) -> list[str]:
    return sorted({factor for factors, _ in terms_of(size) for factor in factors})


def at_one(size: Size) -> int:
    """Its value where every factor is 1."""
    return size if isinstance(size, int) else int(sum(each for _, each in size.terms))


def covers(size: Size, other: Size) -> bool:
    """True if it is surely no smaller than the other, for all positive sizes."""
    if isinstance(size, int) and isinstance(other, int):
        return size >= other
    difference = size + other * -1
    return at_one(difference) >= 0 and all(c >= 0 for factors, c in terms_of(difference) if factors)


def evaluate(text: str, values: Mapping[str, Size]) -> Size:
    """The size that TVM prints as ``text``. Symbols that ``values`` lacks stay symbols."""
    if text in values:
        return values[text]
    try:
        return checked(_evaluate(_parsed(text), values))
    except (SyntaxError, ValueError, ZeroDivisionError, RecursionError, MemoryError):
        return symbol(text)  # Such as an importer's name, with a space in it.


@lru_cache(maxsize=1024)
def _parsed(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def _evaluate(tree: ast.expr, values: Mapping[str, Size]) -> Size:
    match tree:
        case ast.Constant(int(number)):
            return number
        case ast.Name() | ast.Attribute():
            name = ast.unparse(tree)
            return values.get(name, symbol(name))
        case ast.UnaryOp(ast.USub(), operand):
            return _evaluate(operand, values) * -1
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_evaluate(left, values), _evaluate(right, values))
        case ast.Call(function, arguments) if arguments:
            name, sizes = ast.unparse(function), [_evaluate(each, values) for each in arguments]
            if name.rpartition(".")[2] in ("min", "max"):
                return reduce(smaller if name.endswith("min") else larger, sizes)
            if name.rpartition(".")[2] in ("int32", "int64"):
                return sizes[0]
    raise ValueError("it is no size")


def larger(left: Size, right: Size) -> Size:
    if covers(left, right) or covers(right, left):
        return left if covers(left, right) else right
    return symbol(f"max({left}, {right})")


def smaller(left: Size, right: Size) -> Size:
    if covers(left, right) or covers(right, left):
        return right if covers(left, right) else left
    return symbol(f"min({left}, {right})")


def _quotient(left: Size, right: Size) -> Size:
    if isinstance(right, int) and all(c % right == 0 for factors, c in terms_of(left) if factors):
        return _size({factors: each // right for factors, each in terms_of(left)})
    return symbol(f"({_operand(left)} // {_operand(right)})")


def _remainder(left: Size, right: Size) -> Size:
    if isinstance(left, int) and isinstance(right, int):
        return left % right
    return symbol(f"({_operand(left)} % {_operand(right)})")


def _operand(size: Size) -> str:
    return f"({size})" if " " in str(size) else str(size)


def _size(terms: Mapping[Factors, Coefficient]) -> Size:
    kept = sorted(((f, c) for f, c in terms.items() if c), key=lambda t: (-len(t[0]), t[0]))
    return checked(Formula(tuple(kept)) if kept and kept[0][0] else int(terms.get((), 0)))


def without_unknowns(size: Size) -> Size:
    """With each size that only a run can tell as 1, and what is worked out from one as 0."""
    terms: dict[Factors, Coefficient] = {}
    for factors, coefficient in terms_of(size):
        known = tuple(factor for factor in factors if factor != ANY)
        if not any(ANY in factor for factor in known):
            terms[known] = terms.get(known, 0) + coefficient
    return _size(terms)


_OPERATORS: dict[type, Callable[[Size, Size], Size]] = {
    ast.Add: operator.add,
    ast.Sub: lambda left, right: left + right * -1,
    ast.Mult: operator.mul,
    ast.FloorDiv: _quotient,
    ast.Mod: _remainder,
}
