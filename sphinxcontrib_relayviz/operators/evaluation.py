"""Compares a formula with the definitions by evaluating both, so that its spelling is no matter.

The samples take in each constant of the formula, and both sides of it. Indices play no part
here: ``indices`` has checked those.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import permutations, product
from typing import NamedTuple

from . import definitions
from .definitions import ACTIVATIONS, ROW_FUNCTIONS, SCALAR_FUNCTIONS, Activation, Row, RowFunction
from .expressions import REDUCTIONS
from .indices import Term

Numbers = Sequence[float]

#: The error that is allowed, as a share of the result. With less, constants that were rounded to
#: float16 would be refused. With much more, 0.05 would pass for the 0.044715 of GELU.
_TOLERANCE = 5e-4
#: What rounding in Python's own arithmetic may leave of a zero, as a share of the operand.
_ROUNDING = 1e-14
#: How much an epsilon may change a norm of numbers near 1. An epsilon of 0.01 just passes.
_EPSILON_TOLERANCE = 1e-2
#: Below this, no spelling of an activation overflows, not even with a cube in an exponent.
_OVERFLOW = 12
#: Activations differ most from each other just below zero.
_FIRST_POINT = -0.37
_POINTS = (
    *(step / 4 + 0.013 for step in range(-32, 32)),
    *(sign * 1.3 * 10.0**power for sign in (1, -1) for power in (-3, -2, -1, 1, 2, 3, 5)),
)
#: A row with a variance near 1, and a mean that is not 0. Its largest element is the first.
_ROW = (2.3, -1.6, -0.7, -0.2, 0.4, 0.9, 1.3, 1.7)
#: Weights that differ from each other and along the row. They are positive, as variances are.
_WEIGHTS = tuple(tuple(0.6 + (3 * i + 5 * k) % 11 / 4 for i in range(8)) for k in range(4))


class Verdict(NamedTuple):
    """The definition that a formula agrees with."""

    name: str
    #: The numbers of the formula's weights, in the order in which the operator takes them.
    weights: tuple[int, ...] = ()


@lru_cache(maxsize=4096)
def verdict(term: Term) -> Verdict | None:
    """What a formula is, or None if it agrees with no definition."""
    parts = list(subterms(term))
    weights = len({part for part in parts if part[0] == "weight"})
    rows = {part[2] for part in parts if part[0] in REDUCTIONS}
    constants = {part[1] for part in parts if part[0] == "number" and math.isfinite(part[1])}
    if len(rows) > 1 or weights > len(_WEIGHTS):
        return None
    try:
        if rows:
            count = math.prod(extent for extent, _ in rows.pop())
            return _row_function(term, count, weights, constants)
        return _weighted(term, weights, constants) if weights else _activation(term, constants)
    except (ArithmeticError, ValueError, TypeError):  # It has no value somewhere; ours all do.
        return None


def subterms(term: Term) -> Iterator[Term]:
    """A term and all that are in it."""
    pending = [term]
    while pending:
        yield (part := pending.pop())
        if part[0] not in ("number", "weight"):
            pending += part[1:2] if part[0] in REDUCTIONS else part[1:]


def _evaluate(term: Term, x: Numbers, weights: Sequence[Numbers] = (), count: int = 0) -> Numbers:
    """The formula at each sample. With a ``count``, the samples are a row of that length."""
    op = term[0]
    if op == "x":
        return x
    if op == "number":
        return [float(term[1])] * len(x)
    if op == "weight":
        return weights[int(term[1])]
    if op in REDUCTIONS:
        return [_reduced(op, _evaluate(term[1], x, weights, count), count)] * len(x)
    args = [_evaluate(each, x, weights, count) for each in term[1:]]
    return [_applied(SCALAR_FUNCTIONS[op], each) for each in zip(*args, strict=True)]


def _applied(function: Callable[..., float], args: Numbers) -> float:
    """As in floating point, a bad value does no harm in a branch that is not taken."""
    try:
        return function(*args)
    except OverflowError:
        return math.inf
    except (ZeroDivisionError, ValueError):
        return math.nan


def _reduced(op: str, row: Numbers, count: int) -> float:
    """The first sample stands for one element of the row, and the others share the rest.

    So one element can outweigh all others, however long the row, and a stray 1 in a sum shows.
    """
    if op in ("max", "min"):
        return max(row) if op == "max" else min(row)
    total = row[0] + sum(row[1:]) * (count - 1) / (len(row) - 1)
    return total / count if op == "mean" else total


def _points(constants: set[float]) -> list[float]:
    """The usual samples, and some on both sides of wherever a constant may put a corner."""
    corners = {abs(each) for each in constants if 1e-30 < abs(each) < 1e30}
    corners |= {a / b for a in corners | {1.0} for b in corners}
    sides = (0.99, 1.01, -0.99, -1.01)
    return [*_POINTS, *(each * side for each in sorted(corners) for side in sides)]


def _activation(term: Term, constants: set[float]) -> Verdict | None:
    def curve(x: float) -> float:
        return _evaluate(term, [x])[0]

    # Most formulas are no activation, and one sample shows it.
    first = [(_FIRST_POINT, curve(_FIRST_POINT))]
    if not (candidates := [e for e in ACTIVATIONS if _error(e, curve, first) <= _TOLERANCE]):
        return None
    points = _points(constants)
    # Where a spelling overflows, as log(1 + exp(x)) does, it is still that function.
    samples = [
        (x, y)
        for x, y in zip(points, _evaluate(term, points), strict=True)
        if math.isfinite(y) or abs(x) < _OVERFLOW
    ]
    # Free constants always fit best, but a clip from 0 to 6 is a ReLU6.
    ranked = [
        (len(each.constants(curve)), error, each.name)
        for each in candidates
        if (error := _error(each, curve, samples)) <= _TOLERANCE
    ]
    return Verdict(min(ranked)[2]) if ranked else None


def _error(
    activation: Activation, curve: definitions.Curve, samples: list[tuple[float, float]]
) -> float:
    """The worst relative error over the samples, or infinity once it is beyond the tolerance."""
    constants = activation.constants(curve)
    if not activation.allows(*constants):
        return math.inf
    worst = 0.0
    for x, y in samples:
        expected = activation.equation(x, *constants)
        # Near its zeros, a function's error is measured against the size of its operand.
        error = abs(y - expected) / (abs(expected) + max(min(abs(x), 1), _TOLERANCE))
        # A zero must be one: max(x, 1e-9) guards a division, and is no ReLU.
        if not error <= _TOLERANCE or (expected == 0 and abs(y) > _ROUNDING * abs(x)):
            return math.inf
        worst = max(worst, error)
    return worst


def _agree(found: Numbers, expected: Numbers, tolerance: float = _TOLERANCE) -> bool:
    allowed = tolerance * max(map(abs, expected))
    return all(abs(a - b) <= allowed for a, b in zip(found, expected, strict=True))


def _weighted(term: Term, weights: int, constants: set[float]) -> Verdict | None:
    """PReLU, or batch norm with stored statistics: the pointwise functions that take weights."""
    scales = [1.0, 100.0, *(abs(each) for each in constants if 1 < abs(each) < 1e30)]
    rows = [[each * scale for each in _ROW] for scale in scales]
    if weights == 1:
        slopes = [each - 1.5 for each in _WEIGHTS[0]]
        expected = [list(map(definitions.prelu, row, slopes)) for row in rows]
        found = [_evaluate(term, row, [slopes]) for row in rows]
        return Verdict("prelu", (0,)) if all(map(_agree, found, expected)) else None
    # Large variances, beside which the epsilon vanishes.
    values = [[100 * each for each in weight] for weight in _WEIGHTS]
    found = [_evaluate(term, row, values) for row in rows]
    for *affine, mean, variance in permutations(range(weights)):
        cores: list[Numbers] = [
            list(map(definitions.stored_batch_norm, row, values[mean], values[variance]))
            for row in rows
        ]
        for scale, shift in _affine_roles(affine):
            if all(map(_agree, found, [_affine(core, values, scale, shift) for core in cores])):
                order = (scale, shift, mean, variance)
                return Verdict("batch_norm", tuple(each for each in order if each is not None))
    return None


def _affine_roles(weights: Sequence[int]) -> Iterator[tuple[int | None, int | None]]:
    """Each way to take all of these weights as a scale and a shift. Either may be missing."""
    for scale, shift in product([None, *weights], repeat=2):
        if sorted(each for each in (scale, shift) if each is not None) == sorted(weights):
            yield scale, shift


def _affine(
    core: Numbers, weights: Sequence[Numbers], scale: int | None, shift: int | None
) -> Numbers:
    if scale is not None:
        core = [a * b for a, b in zip(core, weights[scale], strict=True)]
    return core if shift is None else [a + b for a, b in zip(core, weights[shift], strict=True)]


def _row_function(term: Term, count: int, weights: int, constants: set[float]) -> Verdict | None:
    reach = max([1e3, *(2 * abs(each) for each in constants if abs(each) < 1e30)])
    for function in ROW_FUNCTIONS:
        if function.is_norm:
            for scale, shift in _affine_roles(range(weights)):
                # Some models store their scale less 1, so that it starts at 0.
                bases = (0,) if scale is None else (0, 1)
                if any(_is_norm(term, function, count, reach, (scale, shift), b) for b in bases):
                    roles = tuple(each for each in (scale, shift) if each is not None)
                    return Verdict(function.name, roles)
        elif not weights and _is_exactly(term, function, count):
            return Verdict(function.name)
    return None


def _expected(function: RowFunction, row: Numbers, count: int) -> Numbers:
    top = max(row)
    statistics = Row(
        count,
        mean=_reduced("mean", row, count),
        mean_square=_reduced("mean", [each * each for each in row], count),
        log_sum_exp=top + math.log(_reduced("sum", [math.exp(each - top) for each in row], count)),
    )
    return [function.equation(each, statistics) for each in row]


def _is_exactly(term: Term, function: RowFunction, count: int) -> bool:
    """Whether the two agree on flat and peaked rows, as far from zero as ``exp`` allows."""
    rows = (
        [each * scale + offset for each in _ROW]
        for scale, offset in ((1, 0), (0.01, 0), (1, -8), (40, 0), (-3, 100))
    )
    return all(
        _agree(_evaluate(term, row, (), count), _expected(function, row, count)) for row in rows
    )


def _is_norm(
    term: Term,
    norm: RowFunction,
    count: int,
    reach: float,
    roles: tuple[int | None, int | None],
    base: float,
) -> bool:
    """Whether a formula is that norm, times ``base`` plus its scale, plus its shift.

    It must be exact on large numbers, where an epsilon vanishes, and close on those near 1.
    """
    scales = [[base + each for each in weight] for weight in _WEIGHTS]
    for scale, tolerance in ((reach, _TOLERANCE), (-reach, _TOLERANCE), (1, _EPSILON_TOLERANCE)):
        row = [each * scale for each in _ROW]
        core = _expected(norm, row, count)
        found = _evaluate(term, row, _WEIGHTS, count)
        # The shift is taken off first, or it would hide an error in a small result.
        if (shift := roles[1]) is not None:
            found = [a - b for a, b in zip(found, _WEIGHTS[shift], strict=True)]
        if not _agree(found, _affine(core, scales, roles[0], None), tolerance):
            return False
    # An epsilon guards against dividing by zero. One that is subtracted does not.
    tiny = [each * 1e-9 for each in _ROW]
    return all(map(math.isfinite, _evaluate(term, tiny, _WEIGHTS, count)))
