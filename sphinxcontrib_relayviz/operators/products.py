"""The definitions of products, which go by their indices: a sum of ``left[...] * right[...]``.

=====================  =====================================================================
``matmul``             ``out[b, i, j] += left[b, i, k] * right[b, k, j]``, with any number of
                       axes of each sort, in any order. ``i`` or ``j`` may be missing.
``conv2d``             ``out[n, o, s·i, …] += left[n, c, s·i + d·k, …] * right[o, c, k, …]``.
                       The window may run backwards, as in the textbook convolution.
``conv2d_transpose``   ``out[n, o, s·i + d·k, …] += left[n, c, i, …] * right[c, o, k, …]``
``einsum``             Any other in which each index is a plain variable, such as a trace.
=====================  =====================================================================
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

#: The coefficient of each variable in an index. The key None holds its offset.
Index = Mapping[Any, int]
Access = Sequence[Index]


def product_name(
    result: Access,
    left: Access,
    right: Access,
    sizes: Mapping[Hashable, object],
    dilated: bool = False,
) -> str:
    """The operator that these indices define, or nothing if they define none.

    ``sizes`` has the extent of each variable. ``dilated`` says that zeros were put between the
    elements of the data, which makes a convolution a transposed one.
    """
    result, left, right = (_without_units(each, sizes) for each in (result, left, right))
    if all(_is_plain(index) for index in (*result, *left, *right)):
        return _contraction(result, left, right)
    for data, weight in ((left, right), (right, left)):
        if rank := _windows(result, data, weight):
            return f"conv{rank}d" + ("_transpose" if dilated else "")
        # With its result and its data exchanged, a transposed convolution is a convolution.
        if not dilated and (rank := _windows(data, result, weight)):
            return f"conv{rank}d_transpose"
    return ""


def einsum_indices(equation: str) -> tuple[list[str], str]:
    """The letters of each operand of an einsum, and those of its result. ``...`` becomes ``.``."""
    operands, arrow, kept = equation.replace(" ", "").replace("...", ".").partition("->")
    if not arrow:
        once = sorted(each for each in operands if each.isalpha() and operands.count(each) == 1)
        kept = "".join([".", *once] if "." in operands else once)
    return operands.split(","), kept


def einsum_name(equation: str) -> str:
    """``matmul`` for an einsum that is one. A transpose or an outer product is just ``einsum``."""
    operands, kept = einsum_indices(equation)
    if len(operands) != 2:
        return "einsum"
    result, left, right = ([{letter: 1} for letter in each] for each in (kept, *operands))
    return _contraction(result, left, right) or "einsum"


def _without_units(access: Access, sizes: Mapping[Hashable, object]) -> Access:
    """A variable that is always 0 indexes nothing."""
    return [{v: n for v, n in index.items() if n and sizes.get(v) != 1} for index in access]


def _is_plain(index: Index) -> bool:
    return not index or (None not in index and list(index.values()) == [1])


def _variables(access: Access) -> list[Hashable]:
    return [variable for index in access for variable in index if variable is not None]


def _contraction(result: Access, left: Access, right: Access) -> str:
    kept, first, second = map(_variables, (result, left, right))
    if len(set(kept)) < len(kept) or not set(kept) <= {*first, *second}:
        return ""
    summed = {*first, *second} - set(kept)
    has_diagonal = len(set(first)) < len(first) or len(set(second)) < len(second)
    is_matmul = summed and summed <= set(first) & set(second) and not has_diagonal
    return "matmul" if is_matmul else "einsum"


def _windows(result: Access, data: Access, weight: Access) -> int:
    """Along how many axes the weight slides over the data. 0 if that is no convolution."""
    kept, read, taps = map(_variables, (result, data, weight))
    if any(len(set(each)) < len(each) for each in (kept, read, taps)):
        return 0
    places, summed = set(kept) - set(taps), {*read, *taps} - set(kept)
    if not places <= set(read) or not summed <= set(read) & set(taps):
        return 0
    if not all(map(_is_plain, result)) or not all(_is_tap(index, summed) for index in weight):
        return 0
    sliding = [index for index in data if not _is_plain(index)]
    is_window = all(_is_window(index, places, summed) for index in sliding)
    return len(sliding) if is_window and len(sliding) <= 3 else 0


def _is_tap(index: Index, summed: set[Hashable]) -> bool:
    """Whether a weight's index is a variable, or a summed one that runs backwards."""
    variables = _variables([index])
    is_flipped = len(variables) == 1 and variables[0] in summed and index[variables[0]] == -1
    return is_flipped or _is_plain(index)


def _is_window(index: Index, places: set[Hashable], summed: set[Hashable]) -> bool:
    """Whether it adds a multiple of a place in the result and one of a tap, or has just one."""
    variables = set(_variables([index]))
    place, tap = variables & places, variables & summed
    is_forwards = all(index[each] > 0 for each in place)
    return variables == place | tap and len(place) <= 1 and len(tap) <= 1 and is_forwards
