"""Expressions of whole tensors: the one form in which a computation is compared with a definition.

Written-out operators, fused functions and lifted kernels are all brought to this form. It keeps
their constants, the axes that they reduce, and which element meets which. RMS norm is::

    x = tensor((4, 8))
    squares = reduce("mean", apply("multiply", x, x), (1,), keepdims=True)
    apply("multiply", x, apply("rsqrt", apply("add", squares, number(1e-6))))
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count, zip_longest
from math import isqrt, prod

from ..graph import Dim
from .definitions import SCALAR_FUNCTIONS

Shape = tuple[int, ...]
REDUCTIONS = frozenset({"sum", "mean", "max", "min"})


@dataclass(eq=False, slots=True)
class Expression:
    """A tensor and the operation that makes it. Two are the same only if they are one object."""

    #: ``tensor``, ``number``, ``reshape``, ``along``, a reduction, or a function of each element.
    op: str
    #: A symbolic size is stood in for by a number: see ``extent``.
    shape: Shape
    args: tuple[Expression, ...] = ()
    #: The axes that a reduction combines, or those of ``along``.
    axes: tuple[int | None, ...] = ()
    value: float = 0.0
    #: The length of the longest path to it from a tensor or a number.
    depth: int = 0
    #: The elements and the rank of the largest tensor that it is made from. This tells the data
    #: from a scale or a bias, which are smaller.
    largest: tuple[int, int] = (0, 0)


def tensor(shape: Sequence[Dim]) -> Expression:
    """An input, a weight, or the result of any work that these expressions cannot spell."""
    extents = _extents(shape)
    return Expression("tensor", extents, largest=(prod(extents), len(extents)))


def number(value: float) -> Expression:
    return Expression("number", (), value=float(value))


def size(dim: Dim) -> Expression:
    """The length of an axis as a number, such as the ``n`` that a sum is divided by."""
    return number(extent(dim))


def apply(op: str, *args: Expression) -> Expression | None:
    """A function of each element, by Relax's name, with NumPy's broadcasting.

    None if we cannot evaluate that function, or the shapes do not fit.
    """
    if op not in SCALAR_FUNCTIONS or not args:
        return None
    shape = args[0].shape
    for other in args[1:]:
        if other.shape and other.shape != shape:
            pairs = list(zip_longest(shape[::-1], other.shape[::-1], fillvalue=1))
            if any(a != b and 1 not in (a, b) for a, b in pairs):
                return None
            shape = tuple(b if a == 1 else a for a, b in reversed(pairs))
    return _made(op, shape, args)


def reduce(op: str, arg: Expression, axes: Sequence[int], keepdims: bool = False) -> Expression:
    """The ``sum``, ``mean``, ``max`` or ``min`` over the whole of each of these axes."""
    reduced = tuple(sorted({axis % len(arg.shape) for axis in axes})) if arg.shape else ()
    ones = tuple(1 if axis in reduced else each for axis, each in enumerate(arg.shape))
    kept = _made(op, ones, (arg,), reduced)
    if keepdims:
        return kept
    return reshape(kept, [each for axis, each in enumerate(ones) if axis not in reduced])


def reshape(arg: Expression, shape: Sequence[Dim]) -> Expression:
    """The same elements in the same order."""
    extents = _extents(shape)
    return arg if extents == arg.shape else _made("reshape", extents, (arg,))


def along(arg: Expression, axes: Sequence[int | None], shape: Sequence[Dim]) -> Expression:
    """A transpose or a broadcast. ``axes`` has the axis of the result that indexes each of its own.

    In a result with the indices ``(i, j)``, ``S[i]`` has the axes ``(0,)``, and ``A[j, i]`` has
    ``(1, 0)``. An axis of size 1 may have None.
    """
    return _made("along", _extents(shape), (arg,), tuple(axes))


def _made(
    op: str, shape: Shape, args: tuple[Expression, ...], axes: tuple[int | None, ...] = ()
) -> Expression:
    depth = 1 + max([each.depth for each in args])
    return Expression(op, shape, args, axes, 0.0, depth, max([each.largest for each in args]))


def _extents(shape: Sequence[Dim]) -> Shape:
    return tuple([each if isinstance(each, int) else extent(each) for each in shape])


#: The numbers that stand in for symbols so far.
_symbols: set[int] = set()


def _unused_prime() -> int:
    """Large, so that it is none of the model's own sizes, and several percent from recent ones."""
    start = 100_000 + 7_000 * (len(_symbols) % 64)
    primes = (n for n in count(start) if all(n % k for k in range(2, isqrt(n) + 1)))
    return next(n for n in primes if n not in _symbols)


@cache
def extent(dim: Dim) -> int:
    """A size as a number. Each symbol gets a prime of its own, so it divides nothing else."""
    if isinstance(dim, int):
        return dim
    if "*" in dim and re.fullmatch(r"\w+( ?\* ?\w+)+", dim):
        return prod(extent(factor.strip()) for factor in dim.split("*"))
    if dim.isdecimal():
        return int(dim)
    _symbols.add(prime := _unused_prime())
    return prime


def is_symbol(extent: int) -> bool:
    """Whether this number stands in for a symbol."""
    return extent in _symbols
