"""Indices as numbers and as text."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from .....graph import ANY, Dim
from .....operators import expressions
from .polynomials import Atom, Index

#: The most points to go through one by one. Beyond that, an operator goes without its name.
MOST_POINTS = 1 << 16

#: What each operation does to numbers, by the name of TVM's class or intrinsic.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, name.lower()) for name in ("Add", "Sub", "Mul", "LShift", "RShift")},
    **{name: getattr(operator, name.lower()) for name in ("EQ", "NE", "LT", "LE", "GT", "GE")},
    **{name: getattr(math, name) for name in ("sqrt", "exp", "log", "pow", "fabs", "trunc")},
    **dict.fromkeys(("FloorMod", "Mod"), operator.mod),
    "FloorDiv": operator.floordiv,
    "Div": lambda a, b: a // b if isinstance(a + b, int) else a / b,
    "Min": min,
    "Max": max,
    "And": lambda a, b: a and b,
    "Or": lambda a, b: a or b,
    "Not": operator.not_,
    "Select": lambda test, then, otherwise: then if test else otherwise,
    "rsqrt": lambda x: 1 / math.sqrt(x),
    "floor": lambda x: float(math.floor(x)),
    "ceil": lambda x: float(math.ceil(x)),
    **dict.fromkeys(("round", "nearbyint"), lambda x: float(round(x))),
    # The rest are the operations that `indices` makes.
    "ratio": operator.truediv,
    "float": float,
    "int": int,
    ">=0": lambda x: x >= 0,
    "==0": lambda x: x == 0,
}
_SIGNS = {"FloorDiv": "//", "FloorMod": "%"}


def evaluate(index: Index, point: Mapping[Atom, int]) -> Any:
    """An index where the axes have these values. None if it has no value that we can tell.

    Each symbolic size is stood in for by a large prime of its own.
    """
    try:
        return _value(index, point)
    except (LookupError, ArithmeticError, ValueError):
        return None


def _value(index: Index, point: Mapping[Atom, int]) -> Any:
    total: Any = 0
    for monomial, term in index.terms.items():
        for atom in monomial:
            if atom.op == "axis":
                term *= point[atom]
            elif atom.op == "size":
                term *= expressions.extent(atom.name)
            else:
                term *= FUNCTIONS[atom.op](*[_value(each, point) for each in atom.args])
        total += term
    return total


def estimate(size: Index) -> int:
    """A size as a number, to put sizes in order. It proves nothing about a symbolic one."""
    return int(evaluate(size, {}) or 0)


def can_enumerate(axes: Sequence[Atom]) -> bool:
    extents = [axis.extent.number for axis in axes]
    return None not in extents and math.prod(extents) <= MOST_POINTS


def every_point(axes: Sequence[Atom]) -> Iterator[dict[Atom, int]]:
    """All values of axes that pass ``can_enumerate``, with the last axis running fastest."""
    ranges = [range(axis.extent.number) for axis in axes]
    return (dict(zip(axes, each, strict=True)) for each in product(*ranges))


def as_dim(size: Index) -> Dim:
    """A size as a number, or as Python in symbolic sizes."""
    if size.number is not None:
        return int(size.number)
    if any(atom.op not in {"size", *_SIGNS} for atom in size.atoms()):
        return ANY
    terms = []
    for monomial, coefficient in sorted(size.terms.items(), key=lambda each: not each[0]):
        scale = [str(coefficient)] if coefficient != 1 or not monomial else []
        terms.append(" * ".join([*map(_atom_text, monomial), *scale]))
    return " + ".join(terms).replace("+ -", "- ")


def _atom_text(atom: Atom) -> str:
    if atom.op == "size":
        return atom.name
    texts = (str(as_dim(each)) for each in atom.args)
    return "(" + f" {_SIGNS[atom.op]} ".join(f"({e})" if " " in e else e for e in texts) + ")"
