"""Pools: the maximum or the mean of a window, in each channel by itself."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

from ..algebra.axes import Digits, extent_of
from ..algebra.evaluation import as_dim, can_enumerate, estimate, evaluate, every_point
from ..algebra.formulas import Formula, expanded, parts, unguarded
from ..algebra.indices import all_of, conjuncts
from ..algebra.polynomials import ONE, Atom, Index, in_order
from .placed import Layout, Placed, digits_of, shape_of
from .windows import Operand, Window, is_padding, operand, plain_digits, usual_dimensions, windows

if TYPE_CHECKING:
    from .namer import Namer

#: How far a divisor may be from the count, as a share of it: 1 / 9 is rounded in float16.
_TOLERANCE = 1e-3


class _Span(NamedTuple):
    """The windows along one dimension."""

    dimension: int
    #: How many elements a window has. None if that varies from place to place.
    length: Index | None
    #: What else it may be right to divide by: for each way to count, the count at each place.
    counts: tuple[tuple[int, ...], ...]


class _Pool(NamedTuple):
    name: str
    spans: tuple[_Span, ...]


def pool(namer: Namer, formula: Formula, context: Layout) -> Placed | None:
    """The max pool that a reduction is, or the sums of an average pool. None if it is neither."""
    if formula.op not in {"sum", "max"}:
        return None
    body = formula.args[0]
    for each in dict.fromkeys([expanded(body, is_padding), body]):
        tests, bare = unguarded(each, formula.op)
        if not _has_window(bare, formula.bound) or (data := operand(namer, bare)) is None:
            continue
        for dimensions in _options(data, formula):
            if found := _pool(
                namer, formula, data, dimensions, conjuncts([*formula.indices, *tests])
            ):
                return found
    return None


def _has_window(formula: Formula, taps: Digits) -> bool:
    indices = (index for each in parts(formula) if each.op == "element" for index in each.indices)
    return any(_slides(each, taps) for each in indices)


def _slides(index: Index, taps: Digits) -> bool:
    return not index.axes.isdisjoint(taps) and not index.axes.issubset(taps)


def _options(data: Operand, formula: Formula) -> Iterator[Sequence[int]]:
    """The dimensions that may be the spatial ones."""
    sliding = [at for at, each in enumerate(data.indices) if _slides(each, formula.bound)]
    if len(data.indices) == 5 and sliding == [2, 3] and not formula.detail.unit_axes:
        yield sliding  # The channels are packed, as in NCHW4c.
    yield from (each for each in usual_dimensions(len(data.indices)) if set(sliding) <= set(each))
    # A window along one dimension of a matrix may as well be a group of channels.
    if 1 < len(sliding) <= 3:
        yield sliding


def _pool(
    namer: Namer, formula: Formula, data: Operand, dimensions: Sequence[int], tests: Sequence[Index]
) -> Placed | None:
    taps = formula.bound
    own = [tuple(in_order(each.axes.difference(taps))) for each in data.indices]
    found = windows(data, dimensions, taps, tests)
    if found is not None and all(each.spread == ONE for each in found):
        name, spans = "", [_span(at, e, data) for at, e in zip(dimensions, found, strict=True)]
        for at, window in zip(dimensions, found, strict=True):
            own[at] = window.place.digits
        attrs: dict[str, Any] = {
            "pool_size": tuple(as_dim(extent_of(each.tap.digits)) for each in found),
            "strides": tuple(as_dim(each.place.step) for each in found),
        }
    elif adaptive := _adaptive_spans(data, dimensions, taps, tests):
        name, spans, attrs = "adaptive_", adaptive, {}
    else:
        return None
    layout = [own[at] if at in dimensions else plain_digits(data, at) for at in range(len(own))]
    known = tuple(each for each in layout if each is not None)
    used = [axis for at in dimensions for axis in data.indices[at].axes if axis in taps]
    digits = digits_of(known)
    if (
        len(known) < len(layout)
        or len({*digits, *taps}) < len(digits) + len(taps)
        or len(used) != len(taps)
    ):
        return None
    kind = "max" if formula.op == "max" else "avg"
    detail = _Pool(f"{name}{kind}_pool{len(dimensions)}d", tuple(spans))
    # Until it is divided by its count, a sum over windows is no operator that has a name.
    op = detail.name if kind == "max" else ""
    return Placed(
        namer.values.make(op, [data.value], shape_of(known), detail=detail, **attrs), known
    )


def _span(dimension: int, window: Window, data: Operand) -> _Span:
    """A window's length, and its counts without the padding, or without what overhangs that."""
    length, size = extent_of(window.tap.digits), data.value.shape[dimension].number
    places = extent_of(window.place.digits).number
    if None in (length.number, size, places, window.left.number):
        return _Span(dimension, length, ())
    left, stride, step = (
        window.left.number,
        estimate(window.place.step),
        abs(estimate(window.tap.step)),
    )
    taps = range(-left, length.number * step - left, step)
    bounds = [(0, size), *((-left, size + right) for right in range(length.number * step))]
    counts = (
        tuple(sum(low <= place * stride + tap < high for tap in taps) for place in range(places))
        for low, high in bounds
    )
    return _Span(dimension, length, tuple(dict.fromkeys(counts)))


def _adaptive_spans(
    data: Operand, dimensions: Sequence[int], taps: Digits, tests: Sequence[Index]
) -> list[_Span] | None:
    """For ``m`` windows over ``n`` elements, each from ``⌊p·n/m⌋`` to ``⌈(p + 1)·n/m⌉``."""
    spans, left = [], set(tests)
    for at in dimensions:
        index, size = data.indices[at], data.value.shape[at].number
        places, inner = (
            in_order(index.axes.difference(taps)),
            in_order(index.axes.intersection(taps)),
        )
        if size is None or len(places) > 1 or not can_enumerate([*places, *inner]):
            return None
        own = [each for each in tests if each.axes <= index.axes]
        left.difference_update(own)
        count, test, lengths = extent_of(places).number, all_of(own), []
        for number, place in enumerate(every_point(places)):
            points = [place | each for each in every_point(inner)]
            read = [evaluate(index, each) for each in points if evaluate(test, each)]
            if read != list(range(number * size // count, -(-(number + 1) * size // count))):
                return None
            lengths.append(len(read))
        spans.append(_Span(at, None, (tuple(lengths),)))
    return None if left else spans


def average(namer: Namer, formula: Formula, operands: list[Placed]) -> Placed | None:
    """The average pool that the sums of windows make, if they are divided by their counts."""
    if formula.op not in {"divide", "floor_divide", "multiply"}:
        return None
    at = int(formula.op == "multiply" and formula.args[0].op == "position")
    (total, layout), scale = operands[at], formula.args[1 - at]
    if total.is_implied and _long(total.shape) == _long(total.args[0].shape):
        # A flattened buffer has lost its dimensions of size 1.
        total, long = total.args[0], [each for each in layout if each]
        layout = tuple(() if each == ONE else long.pop(0) for each in total.shape)
    if total.op or not isinstance(total.detail, _Pool) or scale.op != "position":
        return None
    if not _divides(scale.indices[0], formula.op == "multiply", total.detail.spans, layout):
        return None
    detail = total.detail, scale.indices[0]
    attrs = dict(total.attrs)
    return Placed(
        namer.values.make(total.detail.name, total.args, total.shape, "", detail, **attrs), layout
    )


def _long(shape: Sequence[Index]) -> list[Index]:
    return [each for each in shape if each != ONE]


def _divides(scale: Index, is_inverse: bool, spans: Sequence[_Span], layout: Layout) -> bool:
    def agrees(point: dict[Atom, int], count: int) -> bool:
        number = evaluate(scale, point)
        ratio = number and (number * count if is_inverse else number / max(count, 1))
        return ratio is not None and abs(ratio - 1) <= _TOLERANCE

    lengths = [estimate(each.length) for each in spans if each.length is not None]
    if not scale.axes and len(lengths) == len(spans) and agrees({}, math.prod(lengths)):
        return True
    places = digits_of(layout[each.dimension] for each in spans)
    if not can_enumerate(places):
        return False
    return any(
        all(map(agrees, every_point(places), map(math.prod, product(*counts))))
        for counts in product(*(each.counts for each in spans))
    )
