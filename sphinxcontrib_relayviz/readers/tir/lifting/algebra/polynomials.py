"""Indices as polynomials, so that two spellings of one index are equal.

The unknowns are atoms: loop axes, symbolic sizes, and operations such as ``//`` on other indices.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import count
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

Number: TypeAlias = int | float | Fraction
#: A product of atoms, in the order of their serial numbers.
Monomial: TypeAlias = tuple["Atom", ...]

#: A larger product is not multiplied out: that of sixteen sums would have 65,536 terms.
_MOST_TERMS = 256

_serials = count()


class Atom:
    """An unknown of a polynomial. Two are equal only if they are one object."""

    __slots__ = ("__weakref__", "args", "axes", "extent", "name", "op", "serial")

    def __init__(
        self, op: str, args: tuple[Index, ...] = (), extent: Index | None = None, name: str = ""
    ) -> None:
        #: ``axis``, ``size``, or the operation on ``args``.
        self.op, self.args, self.name = op, args, name
        #: An axis counts from 0 up to this, which depends on sizes alone.
        self.extent = ONE if extent is None else extent
        self.serial = next(_serials)
        own = [self] if op == "axis" else []
        self.axes: frozenset[Atom] = frozenset(own).union(*[each.axes for each in args])

    @property
    def index(self) -> Index:
        index = Index({(self,): 1})
        index._axes = self.axes
        return index


class Index:
    """A sum of monomials, each with a coefficient. A condition is an index that is 0 or 1."""

    __slots__ = ("_axes", "_hash", "terms")

    def __init__(self, terms: dict[Monomial, Number]) -> None:
        self.terms = terms if all(terms.values()) else {m: c for m, c in terms.items() if c}
        self._axes: frozenset[Atom] | None = None
        self._hash: int | None = None

    @property
    def axes(self) -> frozenset[Atom]:
        if self._axes is None:
            self._axes = frozenset().union(*[a.axes for m in self.terms for a in m])
        return self._axes

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Index) and self.terms == other.terms

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset(self.terms.items()))
        return self._hash

    def __add__(self, other: Index | Number) -> Index:
        terms = dict(self.terms)
        for monomial, each in as_index(other).terms.items():
            terms[monomial] = terms.get(monomial, 0) + each
        return Index(terms)

    def __neg__(self) -> Index:
        return self * -1

    def __sub__(self, other: Index | Number) -> Index:
        return self + other * -1

    def __mul__(self, other: Index | Number) -> Index:
        if not isinstance(other, Index):
            return Index({monomial: each * other for monomial, each in self.terms.items()})
        if len(self.terms) * len(other.terms) > _MOST_TERMS:
            return operation("Mul", self, other)
        terms: dict[Monomial, Number] = {}
        for left, first in self.terms.items():
            for right, second in other.terms.items():
                monomial = tuple(in_order(left + right)) if left and right else left + right
                terms[monomial] = terms.get(monomial, 0) + first * second
        return Index(terms)

    @property
    def number(self) -> Any:
        """Its value if it is a constant, and else None."""
        terms = self.terms
        return terms.get(()) if len(terms) == 1 else None if terms else 0

    @property
    def atom(self) -> Atom | None:
        """The atom that it consists of, if it is just that."""
        if len(self.terms) != 1:
            return None
        ((monomial, coefficient),) = self.terms.items()
        return monomial[0] if len(monomial) == 1 and coefficient == 1 else None

    def atoms(self) -> Iterator[Atom]:
        """Its atoms, and all within those."""
        for atom in (atom for monomial in self.terms for atom in monomial):
            yield atom
            for arg in atom.args:
                yield from arg.atoms()

    def part(self, axes: Iterable[Atom]) -> Index:
        """The terms that depend on any of these axes."""
        wanted = frozenset(axes)
        return Index({m: c for m, c in self.terms.items() if any(a.axes & wanted for a in m)})

    def offset(self) -> Index:
        """The terms that depend on no axis."""
        return Index({m: c for m, c in self.terms.items() if not any(a.axes for a in m)})


def as_index(value: Index | Number) -> Index:
    return value if isinstance(value, Index) else Index({(): value})


ZERO, ONE = as_index(0), as_index(1)

_atoms: WeakValueDictionary[Any, Atom] = WeakValueDictionary()


def new_axis(extent: Index) -> Index:
    """The index of a new axis. One of extent 1 is just 0, so no index has such an axis."""
    return ZERO if extent == ONE else Atom("axis", extent=extent).index


def size(name: str) -> Index:
    if (atom := _atoms.get(name)) is None:
        atom = _atoms[name] = Atom("size", name=name)
    return atom.index


def operation(op: str, *args: Index) -> Index:
    """An atom for an operation, as it is. ``indices`` has the forms that simplify."""
    if (atom := _atoms.get((op, args))) is None:
        atom = _atoms[op, args] = Atom(op, args)
    return atom.index


def in_order(atoms: Iterable[Atom]) -> list[Atom]:
    """The atoms from oldest to newest. The order of a set would differ from run to run."""
    return sorted(atoms, key=lambda atom: atom.serial)


def product(factors: Iterable[Index]) -> Index:
    first, *rest = [*factors] or [ONE]
    return math.prod(rest, start=first)


def divided(dividend: Index, divisor: Index) -> tuple[Index, Index]:
    """A quotient and a remainder: the terms that are multiples of the divisor, and the others."""
    if len(divisor.terms) == 1:
        ((lead, scale),) = divisor.terms.items()
        terms = dividend.terms.items()
        whole = ((_without(m, lead), c) for m, c in terms if c % scale == 0)
        quotient = Index({m: c // scale for m, c in whole if m is not None})
        return quotient, dividend - quotient * divisor
    quotient = ZERO
    for axes in dict.fromkeys(tuple(a for a in m if a.axes) for m in dividend.terms):
        same = {m: c for m, c in dividend.terms.items() if tuple(a for a in m if a.axes) == axes}
        quotient += _long_division(Index(same), divisor) or ZERO
    return quotient, dividend - quotient * divisor


def exact_quotient(dividend: Index, divisor: Index) -> Index | None:
    """``dividend / divisor`` if that leaves nothing over, and else None."""
    quotient, remainder = divided(dividend, divisor)
    return quotient if remainder == ZERO else None


def _long_division(dividend: Index, divisor: Index) -> Index | None:
    quotient = ZERO
    while dividend.terms and divisor.terms:
        lead, top = (max(each.terms, key=_degree) for each in (divisor, dividend))
        monomial = _without(top, lead)
        if monomial is None or dividend.terms[top] % divisor.terms[lead]:
            return None
        term = Index({monomial: dividend.terms[top] // divisor.terms[lead]})
        quotient, dividend = quotient + term, dividend - term * divisor
    return quotient


def _degree(monomial: Monomial) -> tuple[int, list[int]]:
    return len(monomial), [atom.serial for atom in reversed(monomial)]


def _without(monomial: Monomial, factors: Monomial) -> Monomial | None:
    """A monomial divided by another. None if it lacks one of those factors."""
    left = list(monomial)
    for atom in factors:
        if atom not in left:
            return None
        left.remove(atom)
    return tuple(left)
