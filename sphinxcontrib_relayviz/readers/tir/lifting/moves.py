"""How a load's indices rearrange a tensor."""

import math
from collections.abc import Mapping, Set
from typing import Any

from .terms import Term, evaluate, extent_of, flattened, loads, parts

#: Where indices are tried, as shares of each axis's extent. They differ from axis to axis.
_SHARES = (0.618, 0.271, 0.853, 0.414, 0.997, 0.137, 0.733)
#: How far to follow an axis. Fused with others, it may take some steps to move an index.
_FLIP_TRIALS = 16


def rearrangement(load: Term, target: Term, axes: Mapping[int, Term]) -> str:
    """The operator that ``target = load`` is: ``copy`` for none, and empty for no known one."""
    source, result = load.leaf, target.leaf
    if any(index.has_load for index in load.args):
        return "take"
    if load.args == target.args and source.shape == result.shape:
        return "copy"
    if load.args != target.args and _is_permutation(load, target):
        return "permute_dims"
    taken, given = _long_dimensions(load), _long_dimensions(target)
    if len(set(taken)) == len(taken) and set(taken) <= set(given):
        if [each for each in given if each in taken] != taken:
            return "permute_dims"
        return "reshape" if len(taken) == len(given) else "broadcast_to"
    if any(_is_fractional(index) for index in load.args):
        return f"resize{len(load.args) - 2}d" if 3 <= len(load.args) <= 5 else ""
    if is_flipped(load, axes):
        return "flip" if source.elements() == result.elements() else "strided_slice"
    ops = {term.op for index in load.args for term in parts(index)}
    if source.elements() == result.elements():
        points = [_point(axes, turn) for turn in range(len(_SHARES))]
        if all(_offset(load, at) == _offset(target, at) is not None for at in points):
            return "reshape" if ops & {"FloorDiv", "FloorMod", "Mul"} else "strided_slice"
        return "layout_transform" if ops & {"FloorDiv", "Mul"} else ""
    is_simple = all(len(index.variables & axes.keys()) <= 1 for index in load.args)
    if is_simple and ops <= {"variable", "number", "Add", "Sub", "Mul"}:
        return "strided_slice"
    if is_simple and result.elements() > source.elements():
        return "repeat" if "FloorDiv" in ops else "tile" if "FloorMod" in ops else ""
    return ""


def start(load: Term, axes: Mapping[int, Term]) -> tuple[Any, ...]:
    """The indices of a few elements, which tell one rearrangement of a tensor from another."""
    points = [dict.fromkeys(axes, 0), {axis: extent_of(size) - 1 for axis, size in axes.items()}]
    return tuple(evaluate(index, point) for point in points for index in load.args)


def is_flipped(load: Term, axes: Mapping[int, Term]) -> bool:
    """True if some index falls as an axis rises."""
    origin = dict.fromkeys(axes, 0)
    for index in load.args:
        subtracted = (
            term.args[1] if term.op == "Sub" else term
            for term in parts(index)
            if term.op == "Sub" or (term.op == "Mul" and (evaluate(term.args[1], {}) or 0) < 0)
        )
        for axis in {axis for term in subtracted for axis in term.variables & axes.keys()}:
            values = [evaluate(index, {**origin, axis: at}) for at in range(_FLIP_TRIALS)]
            if None not in values and min(values) < values[0]:
                return True
    return False


def is_dilation(term: Term) -> bool:
    """True for a term that spreads a tensor out, with zeros between its elements."""
    tests = (each.args[0] for each in parts(term) if each.op == "Select")
    return any(
        part.op == "EQ" and part.args[0].op == "FloorMod" and not part.has_load
        for test in tests
        for part in flattened(test, "And")
    )


def windows(load: Term, places: Set[int], taps: Set[int]) -> tuple[int, ...]:
    """The dimensions along which a window slides: their index is a place plus a tap."""
    found = []
    for dimension, index in enumerate(load.args):
        addends = [each.variables for each in flattened(index, "Add", "Sub", "FloorDiv")]
        placed = [each for each in addends if each & places]
        if any(each & taps and any(not each & other for other in placed) for each in addends):
            found.append(dimension)
    return tuple(found)


def overlaps(load: Term, axes: Mapping[int, Term]) -> bool:
    """True if an index without division reaches one element from several points."""
    last = {axis: extent_of(size) - 1 for axis, size in axes.items()}
    for index in load.args:
        if {term.op for term in parts(index)} <= {"variable", "number", "Add", "Sub", "Mul"}:
            reach = evaluate(index, last) - evaluate(index, dict.fromkeys(axes, 0))
            if math.prod(last[axis] + 1 for axis in index.variables & axes.keys()) > reach + 1:
                return True
    return False


def choices(term: Term) -> tuple[list[Term], list[Term]]:
    """The tests of a choice that is made by position alone, and what it chooses among."""
    if term.op != "Select" or term.args[0].has_load:
        return [], [term]
    (first, left), (second, right) = map(choices, term.args[1:])
    return [term.args[0], *first, *second], [*left, *right]


def upper_bounds(term: Term, target: Term) -> dict[int, Term]:
    """Where ``target = term`` is padded at the end of a dimension: the size without the padding."""
    tests, options = choices(term)
    if not tests or loads(options[-1]):
        return {}
    return {
        target.args.index(test.args[0]): test.args[1]
        for test in flattened(tests[0], "And")
        if test.op == "LT" and test.args[0] in target.args
        if not test.args[1].variables & target.variables
    }


def _is_permutation(load: Term, target: Term) -> bool:
    pairs = [set(zip(each.args, each.leaf.shape, strict=False)) for each in (load, target)]
    return pairs[0] == pairs[1] and len(pairs[0]) == len(load.args) == len(target.args)


def _long_dimensions(load: Term) -> list[tuple[Term, Term]]:
    pairs = zip(load.args, load.leaf.shape, strict=False)
    return [(index, size) for index, size in pairs if size.op != "number" or size.leaf != 1]


def _is_fractional(index: Term) -> bool:
    return any(term.op == "Cast" and "float" in term.dtype for term in parts(index))


def _point(axes: Mapping[int, Term], turn: int) -> dict[int, int]:
    return {
        axis: int(extent_of(size) * _SHARES[(turn + place * 3) % len(_SHARES)])
        for place, (axis, size) in enumerate(axes.items())
    }


def _offset(load: Term, point: Mapping[int, int]) -> int | None:
    offset = 0
    for index, size in zip(load.args, load.leaf.shape, strict=False):
        if (at := evaluate(index, point)) is None:
            return None
        offset = offset * extent_of(size) + at
    return offset


def triangle(test: Term, target: Term) -> str:
    """``tril`` or ``triu`` if a test compares the column with the row; else empty."""
    if test.op not in {"LE", "LT", "GE", "GT"} or len(target.args) < 2:
        return ""
    row, column = (index.variables for index in target.args[-2:])
    low, high = (each.variables for each in test.args[:: 1 if test.op[0] == "L" else -1])
    return "tril" if low & column and high & row else "triu" if low & row and high & column else ""
