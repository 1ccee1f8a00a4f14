"""Finds the definition that an expression computes, and the operand that it is a function of."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from heapq import heappop, heappush
from math import prod
from typing import NamedTuple

from .definitions import SCALAR_FUNCTIONS
from .evaluation import subterms, verdict
from .expressions import REDUCTIONS, Expression, Shape, is_symbol
from .indices import Follower, Formula, Misaligned, Span, Term, as_set, joined, own_layout, paired

#: How far back to look for a definition's operand: through so many operations in all, and so many
#: values that everything after them depends on. The longest spellings that we know take 25 and 6.
_MOST_OPERATIONS, _MOST_OPERANDS = 48, 8
#: One of these by itself is no definition, so there is no need to look.
_NOTHING_ALONE = frozenset({"add", "subtract", "reshape", "along", "sqrt", "rsqrt", "exp"})
#: A formula with one of these bends its operand as activations do.
_BENDS = frozenset(
    {"relu", "relu6", "clip", "maximum", "minimum", "where", "leakyrelu", "elu", "selu"}
    | {"sigmoid", "tanh", "erf", "exp", "softplus", "silu", "gelu", "gelu_tanh", "hardsigmoid"}
    | {"sin", "cos"}
)
#: Each function of a run with its operands: numbers, and None for the tensor.
_Run = tuple[tuple[str, tuple[float | None, ...]], ...]


class Match(NamedTuple):
    """A definition that an expression computes."""

    #: Its name in ``definitions``.
    name: str
    operand: Expression
    #: Its scale, shift, mean and variance, as far as it has them, or the slope of a PReLU.
    parameters: tuple[Expression, ...] = ()
    #: The operand's axes that it reduces. A group norm takes only a part of one of them.
    axes: tuple[int, ...] = ()
    #: The values after the operand that it is made of, the result among them.
    inside: frozenset[Expression] = frozenset()


def find(result: Expression) -> Match | None:
    """The largest definition that ends in this value."""
    return next(iter(matches(result)), None)


def matches(result: Expression) -> list[Match]:
    """The definitions that end in this value, largest first: a layer norm ends in an RMS norm."""
    found: list[Match] = []
    hopeless = _hopeless_lengths(_straight_run(result))
    operands = _operands(result) if len(hopeless) < _MOST_OPERANDS else ()
    for operand, inside in operands:
        if len(inside) in hopeless or (len(inside) == 1 and result.op in _NOTHING_ALONE):
            continue
        match = _match(result, operand, inside)
        # A softmax of x + 1 is also one of x, but the addition is no part of it.
        if match and (not found or _says_more(match, found[-1])):
            found.append(match)
    return [] if found and _subtracts_other_maxima(found[-1]) else found[::-1]


def _subtracts_other_maxima(match: Match) -> bool:
    """Whether a softmax first subtracts maxima that differ along its row.

    That is a softmax of the difference, but it would be read as the usual one, with its bug hidden.
    """
    if match.name not in ("softmax", "log_softmax") or match.operand.op != "subtract":
        return False
    shape, source = match.operand.shape, match.operand.args[1]
    varies = [axis - len(source.shape) for axis, size in enumerate(source.shape) if size != 1]
    if source.op == "along":
        places = zip(source.axes, source.args[0].shape, strict=True)
        varies = [at - len(source.shape) for at, size in places if at is not None and size != 1]
    while source.op in ("reshape", "along"):
        source = source.args[0]
    return source.op == "max" and any(axis - len(shape) in varies for axis in match.axes)


def general_match(result: Expression) -> Match | None:
    """A ``norm`` or an ``activation`` that ends in this value, whether or not it is in a table.

    Both read their operand more than once. A norm divides it by a statistic of its own elements.
    """
    found = None
    if result.op not in ("multiply", "divide", "where", "add") or _straight_run(result):
        return None
    for operand, inside in _operands(result):
        follower = Follower(operand)
        try:
            term = follower.formula(result).term
        except Misaligned:
            break
        match = Match(_general_name(term), operand, tuple(follower.weights), inside=inside)
        is_failed_softmax = match.name == "norm" and operand.op == "exp"
        is_no_larger = found and _reductions(match) <= _reductions(found)
        if not match.name or is_failed_softmax or is_no_larger:
            break
        found = match
    return found


def _general_name(term: Term) -> str:
    parts = list(subterms(term))
    ops = [part[0] for part in parts]
    if ops.count("x") < 2:
        return ""
    if term[0] == "add":  # Such as the snake of vocoders, x + sin²(αx) / α.
        is_pointwise = ("x",) in term[1:] and REDUCTIONS.isdisjoint(ops)
        return "activation" if is_pointwise and not _BENDS.isdisjoint(ops) else ""
    if REDUCTIONS.isdisjoint(ops):
        return "" if _BENDS.isdisjoint(ops) else "activation"
    divisors = (part for each in parts if (divisor := _divisor(each)) for part in subterms(divisor))
    return "norm" if "exp" not in ops and any(part[0] in REDUCTIONS for part in divisors) else ""


def _divisor(term: Term) -> Term | None:
    """What a term divides by, if anything."""
    is_inverse = term[0] == "power" and term[2][0] == "number" and term[2][1] < 0
    if is_inverse or term[0] in ("rsqrt", "reciprocal"):
        return tuple(term[1])
    return tuple(term[2]) if term[0] == "divide" else None


def _straight_run(result: Expression) -> _Run:
    """The functions of one tensor and some numbers that lead to a value, last first."""
    run: list[tuple[str, tuple[float | None, ...]]] = []
    value = result
    while len(run) < _MOST_OPERANDS and value.op in SCALAR_FUNCTIONS:
        operands = tuple([each.value if each.op == "number" else None for each in value.args])
        if operands.count(None) != 1:
            break
        run.append((value.op, operands))
        value = value.args[operands.index(None)]
    return tuple(run)


@lru_cache(maxsize=4096)
def _hopeless_lengths(run: _Run) -> frozenset[int]:
    """The lengths at which the end of a run is no definition.

    A run has no indices to follow, and a long chain repeats a few runs. So this spares most of
    the search there.
    """
    lengths = set()
    for length in range(1, len(run) + 1):
        term: Term = ("x",)
        for op, operands in reversed(run[:length]):
            term = (op, *(term if each is None else ("number", each) for each in operands))
        if not verdict(term):
            lengths.add(length)
    return frozenset(lengths)


def _says_more(larger: Match, smaller: Match) -> bool:
    return larger.name != smaller.name or _reductions(larger) > _reductions(smaller)


def _reductions(match: Match) -> int:
    return sum(each.op in REDUCTIONS for each in match.inside)


def _operands(result: Expression) -> Iterator[tuple[Expression, frozenset[Expression]]]:
    """The values through which all of its data comes, nearest first, each with all after it."""
    inside: list[Expression] = []
    queue: list[tuple[int, int, Expression]] = []
    seen: set[Expression] = set()
    value, operands = result, 0
    while value.args and len(inside) < _MOST_OPERATIONS and operands < _MOST_OPERANDS:
        inside.append(value)
        for arg in value.args:
            if arg.largest == result.largest and arg not in seen:
                seen.add(arg)
                heappush(queue, (-arg.depth, len(seen), arg))
        value = heappop(queue)[2]
        if not queue:
            operands += 1
            yield value, frozenset(inside)


def _match(result: Expression, operand: Expression, inside: frozenset[Expression]) -> Match | None:
    follower = Follower(operand)
    try:
        formula = follower.formula(result)
        if operand not in formula.layouts or not (found := verdict(formula.term)):
            return None
        weights = tuple(follower.weights[each] for each in found.weights)
        weighted = {axis for each in weights for axis in _axes_of(each, formula, operand)}
    except Misaligned:
        return None
    row: tuple[Span, ...] = next((p[2] for p in subterms(formula.term) if p[0] in REDUCTIONS), ())
    whole, partly = _axes_in(row, operand.shape)
    name = found.name
    if name == "layer_norm":
        # A group is a run of neighbouring channels, so it ends where the whole axis does.
        starts = {prod(operand.shape[axis + 1 :]) for axis in partly}
        if not all(any(low <= at < low * extent for extent, low in row) for at in starts):
            return None
        name = _standardising_norm(operand.shape, whole, partly, weighted)
    elif partly or not _has_usual_axes(name, operand.shape, whole, weighted):
        return None
    elif name == "rms_norm" and _is_over_positions(operand.shape, whole, weighted):
        name = "norm"
    if not name or not _keeps_order(name, result, operand, formula, row):
        return None
    return Match(name, operand, weights, tuple(sorted(whole | partly)), inside)


def _keeps_order(
    name: str, result: Expression, operand: Expression, formula: Formula, row: tuple[Span, ...]
) -> bool:
    """Whether the result has each element of the operand, or each row's statistic, in its place."""
    found = joined(span for axis in formula.layouts[operand] for span in axis)
    if name in ("mean", "variance"):
        return found == as_set(found) and as_set(found + row) == joined([(prod(operand.shape), 1)])
    # A group norm's result may be left in its groups.
    is_shaped = name == "group_norm" or result.shape == operand.shape
    return is_shaped and found == joined([(prod(operand.shape), 1)])


def _axes_of(weight: Expression, formula: Formula, operand: Expression) -> set[int]:
    """The axes of the operand along which a weight varies."""
    pairs = zip(formula.layouts[weight], formula.layouts[operand], strict=True)
    spans = [(extent, at) for axes in pairs for extent, own, at in paired(*axes) if own]
    return set.union(*_axes_in(as_set(spans), operand.shape))


def _axes_in(spans: Collection[Span], shape: Shape) -> tuple[set[int], set[int]]:
    """The axes that some spans take in whole, and those that they take a part of."""
    whole, partly = set(), set()
    for axis, own in enumerate(own_layout(shape)):
        for (length, low), (extent, stride) in ((a, b) for a in own for b in spans):
            if stride <= low and low * length <= stride * extent:
                whole.add(axis)
            elif stride < low * length and low < stride * extent:
                partly.add(axis)
    return whole, partly


def _has_usual_axes(name: str, shape: Shape, reduced: set[int], weighted: set[int]) -> bool:
    """Whether the axes suit a definition that is not told from others by its axes."""
    if name == "rms_norm":
        return _is_features(shape, reduced)
    return len(weighted) <= 1 if name in ("batch_norm", "prelu") else True


def _is_over_positions(shape: Shape, reduced: set[int], weighted: set[int]) -> bool:
    """Whether a norm takes each channel by itself, as filter response normalisation does."""
    return _standardising_norm(shape, reduced, set(), weighted) == "instance_norm"


def _is_features(shape: Shape, reduced: set[int]) -> bool:
    """Whether these axes can be the features of one sample: the channels, or the last ones."""
    axes = [axis for axis, each in enumerate(shape) if each != 1]
    if 0 in reduced and len(shape) > 1:
        return False
    return reduced == {1} or sorted(reduced) == axes[-len(reduced) :]


def _standardising_norm(
    shape: Shape, reduced: set[int], partly: set[int], weighted: set[int]
) -> str:
    """Which norm subtracts the mean over these axes and has weights along those. Empty if none.

    The batch is the first axis, and the channels are the second or the last. With a batch
    of one, a batch norm is an instance norm, and that is how torch's instance norm is imported.
    """
    rank = len(shape)
    sample = {axis for axis in range(1, rank) if shape[axis] != 1}
    # A style scales the channels of each sample in its own way. One scale for a row is no style.
    weighted = weighted - {0} if len(weighted) > 1 else weighted
    for channel in (1, rank - 1) if rank > 1 else ():
        positions = sample - {channel}
        if not weighted <= {channel} or reduced - {0} != positions:
            continue
        if partly:
            is_grouped = partly == {channel} and 0 not in reduced and (positions or weighted)
            return "group_norm" if is_grouped else ""
        if 0 in reduced:
            return "batch_norm"
        # Over one axis and with no weights, it is also a layer norm, which is the commoner. But a
        # model fixes the number of its features, so an axis that is left open is one of time.
        is_time = not is_symbol(shape[channel]) and any(is_symbol(shape[a]) for a in positions)
        if weighted or len(positions) > 1 or is_time:
            return "instance_norm"
    if partly or not _is_features(shape, reduced) or not weighted <= reduced:
        return ""
    is_one_group = len(reduced) > 1 and reduced == sample and len(weighted) == 1
    return "group_norm" if is_one_group else "layer_norm"
