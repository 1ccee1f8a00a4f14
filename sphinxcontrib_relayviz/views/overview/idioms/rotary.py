"""A rotary embedding: it turns each pair of features by an angle that depends on the position.

    x * cos + join(-x₂, x₁) * sin
    join(x₁ * cos - x₂ * sin, x₂ * cos + x₁ * sin)

x₁ and x₂ are the two halves of the last axis, or its even and odd features. The turn may go either
way. The tables may be weights or inputs; where the graph computes them, that is checked too.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from ..idiom import Match, Mismatch, require
from ..operations import Operation
from .tracing import paths
from .tracing.attributes import axis_of, last_axis_range, shape_of
from .tracing.site import Site
from .tracing.tensors import Tensor


class Rotation(NamedTuple):
    #: The tensor whose features are turned.
    source: Tensor
    #: The cosines and the sines, each as often as it is read.
    tables: tuple[Tensor, ...]


class _Term(NamedTuple):
    """``sign * value * table``"""

    sign: int
    value: Tensor
    table: Tensor


class _Half(NamedTuple):
    """The first or the second feature of each pair."""

    whole: Tensor
    is_second: bool
    is_interleaved: bool


def find_rotary(site: Site, result: Tensor) -> Match:
    rotation = read_rotation(result)
    ends = {paths.before(each, paths.keeps_order) for each in (rotation.source, *rotation.tables)}
    inner = paths.cone(result, lambda tensor: tensor not in ends).inner
    operation = Operation("rotary", shape_of(rotation.source), shape_of(result))
    return Match(site.enclose_exactly(result, inner), operations=[operation])


def read_rotation(result: Tensor) -> Rotation:
    """The rotation that ends in this sum or concatenation."""
    readings = _pairwise(result) if result.name == "concat" else _with_turned_copy(result)
    for source, cos, sin, *again in readings:
        if _are_cosine_and_sine(cos, sin):
            return Rotation(source, (cos, sin, *again))
    raise Mismatch("it does not turn pairs of features by a cosine and a sine")


def _with_turned_copy(result: Tensor) -> Iterator[tuple[Tensor, ...]]:
    for straight, crossed in _sums_of_products(result):
        join = crossed.value
        if straight.sign < 0 or join.name != "concat" or len(join.operands) != 2:
            continue
        (first_sign, first), (second_sign, second) = map(paths.signed, join.operands)
        high, low = _half(first), _half(second)
        if first_sign == second_sign or not (low and high and _are_partners(low, high)):
            continue
        if paths.same(low.whole, straight.value) and low.is_interleaved == _interleaves(join):
            yield straight.value, straight.table, crossed.table


def _pairwise(join: Tensor) -> Iterator[tuple[Tensor, ...]]:
    """A third operand of the concatenation would be features that are not turned."""
    require(len(join.operands) > 1, "it joins nothing")
    for (a, b), (c, d) in product(*map(_sums_of_products, join.operands[:2])):
        # a - b is the first feature of each pair, and c + d the second.
        if min(a.sign, c.sign) < 0 or b.sign == d.sign:
            continue
        low, high = _half(a.value), _half(b.value)
        pairs = (a.value, d.value), (b.value, c.value), (a.table, c.table), (b.table, d.table)
        if low and high and _are_partners(low, high) and all(paths.same(*each) for each in pairs):
            _interleaves(join)
            yield low.whole, a.table, b.table, c.table, d.table


def _sums_of_products(total: Tensor) -> Iterator[tuple[_Term, _Term]]:
    """Each way to read a tensor as the sum of two products."""
    sign, total = paths.signed(total)
    if total.name in ("add", "subtract") and len(total.operands) == 2:
        signs = sign, -sign if total.name == "subtract" else sign
        first, second = map(_products, signs, total.operands)
        for terms in product(first, second):
            yield from (terms, terms[::-1])


def _products(sign: int, tensor: Tensor) -> Iterator[_Term]:
    own_sign, tensor = paths.signed(tensor)
    for value, table in paths.binary(tensor, "multiply"):
        (value_sign, value), (table_sign, table) = paths.signed(value), paths.signed(table)
        if not value.is_constant:
            yield _Term(sign * own_sign * value_sign * table_sign, value, table)


def _half(piece: Tensor) -> _Half | None:
    if piece.name not in ("slice", "take"):
        return None
    whole = piece.first_operand
    (*rows, width), shape = shape_of(whole), shape_of(piece)
    if list(shape[: len(rows)]) != rows or not (found := last_axis_range(piece)):
        return None
    start, stride = found
    is_interleaved = stride == 2 or width == 2
    second = 1 if is_interleaved else shape[-1]
    is_half = start in (0, second) and stride in (1, 2)
    return _Half(whole, start == second, is_interleaved) if is_half else None


def _are_partners(low: _Half, high: _Half) -> bool:
    is_ordered = high.is_second and not low.is_second
    return (
        is_ordered
        and low.is_interleaved == high.is_interleaved
        and paths.same(low.whole, high.whole)
    )


def _interleaves(join: Tensor) -> bool:
    """Whether a join takes a feature from each operand in turn. It must be on the last axis."""
    shape = shape_of(join)
    require(axis_of(join, len(shape), -1) == len(shape) - 1, "it does not join features")
    return shape[-1] == 2


def _are_cosine_and_sine(cos: Tensor, sin: Tensor) -> bool:
    """Whether two tables may be the cosines and the sines of the same angles."""
    if paths.same(cos, sin) or cos.number is not None or sin.number is not None:
        return False
    first, second = _wave(cos), _wave(sin)
    if {first.name, second.name} & {"cos", "sin"}:
        are_waves = (first.name, second.name) == ("cos", "sin")
        return are_waves and paths.same(first.first_operand, second.first_operand)
    return not any(each.is_data and each.operands for each in (first, second))


def _wave(table: Tensor) -> Tensor:
    """What a table is made of, before it is scaled, repeated, sliced or looked up in."""
    while table.operands:
        scaled = [value for value, by in paths.binary(table, "multiply") if by.number is not None]
        is_twice = table.name == "concat" and paths.same(table.first_operand, table.operands[-1])
        if not (scaled or is_twice or table.name == "take" or paths.rearranges(table)):
            break
        table = (scaled or table.operands)[0]
    return table
