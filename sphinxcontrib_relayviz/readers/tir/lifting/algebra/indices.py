"""Division, comparison and substitution of indices, simplified by the ranges of their axes.

Every rule is exact. Where none applies, the operation stays in the index as an atom.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import lru_cache, reduce

from .evaluation import FUNCTIONS, evaluate
from .polynomials import ONE, ZERO, Atom, Index, as_index, divided, exact_quotient, operation

TRUE, FALSE = ONE, ZERO
#: A bound is found by replacing one atom at a time. Real indices need a dozen replacements.
_MOST_REPLACEMENTS = 100
#: How many results of the slower functions to keep. A kernel asks for a few hundred.
_REMEMBERED = 4096
_CONDITIONS = {">=0", "==0", "And", "Or", "Not", "EQ", "NE", "LT", "LE", "GT", "GE"}


def lowest(index: Index) -> Index | None:
    """A lower bound that depends on no axis. None if we find none."""
    return _bounded(index, lambda atom: bool(atom.axes))


def highest(index: Index) -> Index | None:
    """An upper bound that depends on no axis. None if we find none."""
    return None if (found := lowest(-index)) is None else -found


@lru_cache(maxsize=_REMEMBERED)
def is_nonnegative(index: Index) -> bool:
    """True if we can prove that an index is never below 0. Symbolic sizes are at least 1."""
    if index.number is not None:
        return bool(index.number >= 0)
    low = lowest(index)
    low = low and _bounded(low, lambda atom: atom.op != "size")
    if low is None or any(each < 0 for monomial, each in low.terms.items() if monomial):
        return False
    # It is a whole number, though its bound may not be.
    return sum(low.terms.values()) > -1


def is_within(index: Index, extent: Index) -> bool:
    """True if we can prove that ``0 <= index < extent``."""
    return is_nonnegative(index) and is_nonnegative(extent - index - 1)


def _bounded(index: Index, is_unwanted: Callable[[Atom], bool]) -> Index | None:
    """A lower bound, found by replacing each unwanted atom with an end of its range."""
    for _ in range(_MOST_REPLACEMENTS):
        found = ((m, atom) for m in index.terms for atom in m if is_unwanted(atom))
        monomial, atom = next(found, ((), None))
        if atom is None:
            return index
        others = list(monomial)
        others.remove(atom)
        coefficient = index.terms[monomial]
        end = _end(atom, is_low=coefficient > 0)
        if end is None or not all(map(_is_never_negative, others)):
            return None
        index += Index({tuple(others): coefficient}) * (end - atom.index)
    return None


def _is_never_negative(atom: Atom) -> bool:
    if atom.op == "FloorDiv":
        return is_nonnegative(atom.args[0])
    return atom.op in {"axis", "size", "FloorMod"}


def _end(atom: Atom, is_low: bool) -> Index | None:
    """The lowest or highest value of an atom."""
    if atom.op in {"axis", "FloorMod"}:
        return ZERO if is_low else (atom.args[1] if atom.args else atom.extent) - 1
    if atom.op != "FloorDiv" or atom.args[1].axes:
        return None
    dividend, divisor = atom.args
    if dividend.axes:
        end = lowest(dividend) if is_low else highest(dividend)
        return end and floor_div(end, divisor)
    if divisor.number is None:
        return ZERO if is_low and is_nonnegative(dividend) else None
    return (dividend - divisor + 1 if is_low else dividend) * Fraction(1, divisor.number)


def floor_div(dividend: Index, divisor: Index) -> Index:
    return _division(dividend, divisor)[0]


def floor_mod(dividend: Index, divisor: Index) -> Index:
    return _division(dividend, divisor)[1]


@lru_cache(maxsize=_REMEMBERED)
def _division(dividend: Index, divisor: Index) -> tuple[Index, Index]:
    if divisor.axes or is_float(dividend) or not is_nonnegative(divisor - 1):
        return operation("FloorDiv", dividend, divisor), operation("FloorMod", dividend, divisor)
    quotient, rest = divided(dividend, divisor)
    if divisor.number is not None:
        carried = rest.terms.get((), 0) // divisor.number
        quotient, rest = quotient + carried, rest - divisor * carried
    for borrowed in (0, 1):
        if is_within(rest + divisor * borrowed, divisor):
            return quotient - borrowed, rest + divisor * borrowed
    whole, left = _nested_division(rest, divisor) or _factored_division(rest, divisor)
    return quotient + whole, left


def _nested_division(dividend: Index, divisor: Index) -> tuple[Index, Index] | None:
    """``x // a // b`` as ``x // (a * b)``, and ``x % (a * b) % b`` as ``x % b``."""
    if (atom := dividend.atom) is None or atom.op not in {"FloorDiv", "FloorMod"}:
        return None
    inner, first = atom.args
    if first.axes:
        return None
    if atom.op == "FloorDiv":
        return floor_div(inner, first * divisor), operation("FloorMod", dividend, divisor)
    if (times := exact_quotient(first, divisor)) is None:
        return None
    return floor_mod(floor_div(inner, divisor), times), floor_mod(inner, divisor)


def _factored_division(dividend: Index, divisor: Index) -> tuple[Index, Index]:
    """``(8 * a + b) // 16`` as ``a // 2``, where ``b < 8``."""
    whole = divisor.number or 1
    for factor in sorted({math.gcd(int(each), whole) for each in dividend.terms.values()})[::-1]:
        high, low = divided(dividend, as_index(factor))
        if 1 < factor < whole and is_within(low, as_index(factor)):
            quotient, rest = _division(high, as_index(whole // factor))
            return quotient, rest * factor + low
    return operation("FloorDiv", dividend, divisor), operation("FloorMod", dividend, divisor)


def recombined(index: Index) -> Index:
    """An index with each ``x // d * d + x % d`` in it turned back into ``x``."""
    for monomial, coefficient in index.terms.items():
        for atom in (each for each in monomial if each.op == "FloorMod"):
            scale = Index({tuple(each for each in monomial if each is not atom): coefficient})
            dividend, divisor = atom.args
            high = floor_div(dividend, divisor) * divisor * scale
            if high.terms and all(index.terms.get(m) == c for m, c in high.terms.items() if m):
                return recombined(index - high + (dividend - atom.index) * scale)
    return index


def at_least_zero(index: Index) -> Index:
    """The condition ``index >= 0``, in one spelling for all that are equivalent."""
    if is_nonnegative(index):
        return TRUE
    if is_nonnegative(-index - 1):
        return FALSE
    offset = index.offset()
    varying = index - offset
    for sign in (1, -1):
        if (atom := (varying * sign).atom) and atom.op == "FloorDiv" and not atom.args[1].axes:
            dividend, divisor = atom.args
            slack = ZERO if sign > 0 else divisor - 1
            return at_least_zero(dividend * sign + offset * divisor + slack)
    common = as_index(math.gcd(*map(int, varying.terms.values())) or 1)
    return operation(">=0", floor_div(varying, common) + floor_div(offset, common))


def is_zero(index: Index) -> Index:
    """The condition ``index == 0``."""
    if (atom := index.atom) and atom.op == "FloorMod":
        return operation("==0", index)
    return both(at_least_zero(index), at_least_zero(-index))


def both(one: Index, other: Index) -> Index:
    if FALSE in (one, other):
        return FALSE
    return other if one == TRUE else one if other == TRUE else operation("And", one, other)


def either(one: Index, other: Index) -> Index:
    if TRUE in (one, other):
        return TRUE
    return other if one == FALSE else one if other == FALSE else operation("Or", one, other)


def negated(test: Index) -> Index:
    if (atom := test.atom) is None:
        return operation("Not", test) if test.number is None else as_index(int(not test.number))
    if atom.op == ">=0":
        return at_least_zero(-atom.args[0] - 1)
    if atom.op in {"And", "Or"}:
        return (either if atom.op == "And" else both)(*map(negated, atom.args))
    return atom.args[0] if atom.op == "Not" else operation("Not", test)


def conjuncts(tests: Iterable[Index]) -> tuple[Index, ...]:
    """The simple conditions that must all hold, without those that always do."""
    found: list[Index] = []
    for test in tests:
        if (atom := test.atom) and atom.op == "And":
            found += conjuncts(atom.args)
        elif test != TRUE:
            found.append(test)
    return tuple(dict.fromkeys(found))


def all_of(tests: Iterable[Index]) -> Index:
    return reduce(both, tests, TRUE)


def is_float(index: Index) -> bool:
    if any(isinstance(each, float) for each in index.terms.values()):
        return True
    atoms = (atom for monomial in index.terms for atom in monomial)
    return any(
        atom.op in {"float", "ratio"} or any(map(is_float, atom.args))
        for atom in atoms
        if atom.op not in {"int", *_CONDITIONS}
    )


def _extreme(one: Index, other: Index, op: str) -> Index:
    for low, high in ((one, other), (other, one)):
        if is_nonnegative(high - low):
            return low if op == "Min" else high
    return operation(op, one, other)


def _selected(test: Index, then: Index, otherwise: Index) -> Index:
    if test.number is None:
        return operation("Select", test, then, otherwise)
    return then if test.number else otherwise


def _ratio(dividend: Index, divisor: Index) -> Index:
    if divisor.number:
        return dividend * float(1 / divisor.number)
    return operation("ratio", dividend, divisor)


_ON_ANY: dict[str, Callable[..., Index]] = {
    "Add": lambda a, b: recombined(a + b),
    "Sub": lambda a, b: recombined(a - b),
    "Mul": lambda a, b: a * b,
    "And": both,
    "Or": either,
    "Not": negated,
    "Select": _selected,
    "ratio": _ratio,
}
_ON_INTEGERS: dict[str, Callable[..., Index]] = {
    "FloorDiv": floor_div,
    "FloorMod": floor_mod,
    ">=0": at_least_zero,
    "==0": is_zero,
    "int": lambda a: a,
    "GE": lambda a, b: at_least_zero(a - b),
    "GT": lambda a, b: at_least_zero(a - b - 1),
    "LE": lambda a, b: at_least_zero(b - a),
    "LT": lambda a, b: at_least_zero(b - a - 1),
    "EQ": lambda a, b: is_zero(a - b),
    "NE": lambda a, b: negated(is_zero(a - b)),
    "Min": lambda a, b: _extreme(a, b, "Min"),
    "Max": lambda a, b: _extreme(a, b, "Max"),
}


def applied(op: str, *args: Index) -> Index:
    """An operation on indices, by its name in ``evaluation.FUNCTIONS``."""
    if op in _ON_ANY:
        return _ON_ANY[op](*args)
    has_float = any(map(is_float, args))
    if op == "Div" and has_float:
        return _ratio(*args)
    if op in {"Div", "Mod"} and not has_float and is_nonnegative(args[0]):
        op = f"Floor{op}"
    if op in _ON_INTEGERS and not has_float:
        return _ON_INTEGERS[op](*args)
    found = operation(op, *args)
    if op in FUNCTIONS and all(each.number is not None for each in args):
        number = evaluate(found, {})
        return found if number is None else as_index(number)
    return found


def substituted(index: Index, by: Mapping[Atom, Index]) -> Index:
    """An index with some axes replaced, and simplified again."""
    if index.axes.isdisjoint(by):
        return index
    if (atom := index.atom) is not None:
        return (
            by[atom] if atom in by else applied(atom.op, *[substituted(e, by) for e in atom.args])
        )
    total = ZERO
    for monomial, coefficient in index.terms.items():
        term = as_index(coefficient)
        for atom in monomial:
            term *= substituted(atom.index, by)
        total += term
    return recombined(total)
