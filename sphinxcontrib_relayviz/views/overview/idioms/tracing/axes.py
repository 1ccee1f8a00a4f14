"""Follows labelled axes back through reshapes and transposes, to tell what became of what.

Label the axes of a (2, 8, 48) tensor "batch", "token" and "feature". If it was reshaped from
(2, 8, 6, 8), which was transposed from (2, 6, 8, 8), then the 6 and the last 8 are "feature".
"""

from collections.abc import Iterable, Iterator, Sequence
from math import prod
from typing import NamedTuple

from .....graph import Dim
from .attributes import axis_of, permutation, shape_of
from .paths import LONGEST_PATH, RESHAPES, Test
from .tensors import Tensor


class Factor(NamedTuple):
    """A whole axis, or one of several that a reshape has merged into an axis."""

    size: Dim
    label: str


#: The factors of each axis of a tensor, outermost first.
Layout = tuple[tuple[Factor, ...], ...]


def labelled(tensor: Tensor, labels: Iterable[str]) -> Layout:
    return tuple((Factor(*each),) for each in zip(shape_of(tensor), labels, strict=False))


def labels_of(axis: Iterable[Factor]) -> set[str]:
    return {factor.label for factor in axis}


def size_of(axes: Iterable[Iterable[Factor]], label: str) -> int:
    """The product of the factors with this label. 0 if one of them is symbolic."""
    sizes = [factor.size for axis in axes for factor in axis if factor.label == label]
    return prod(size if isinstance(size, int) else 0 for size in sizes)


def follow(start: Tensor, layout: Layout, passes: Test) -> Iterator[tuple[Tensor, Layout]]:
    """Each activation that ``start`` is computed from by operators that pass, with its layout."""
    pending, seen = [(start, layout)], {start}
    for tensor, layout in pending:
        yield tensor, layout
        for operand in tensor.data if len(pending) < LONGEST_PATH and passes(tensor) else ():
            if operand not in seen and (found := _before(tensor, layout, operand)) is not None:
                seen.add(operand)
                pending.append((operand, found))


def _before(tensor: Tensor, layout: Layout, operand: Tensor) -> Layout | None:
    """The layout of an operand, given that of the result. None where it cannot be told."""
    given, result = operand.shape, tensor.shape
    if given is None or result is None or len(result) != len(layout):
        return None
    if tensor.op == "permute_dims":
        order = permutation(tensor)
        return tuple(layout[order.index(axis)] for axis in range(len(order))) if order else None
    if tensor.op in RESHAPES:
        return _reshaped(layout, result, given)
    if not tensor.operator.moves:
        is_broadcast = [n for n in given if n != 1] != [n for n in result if n != 1]
        return None if is_broadcast else _reshaped(layout, result, given)
    return None if tensor.op == "layout_transform" else _moved(tensor, layout, len(given))


def _moved(tensor: Tensor, layout: Layout, rank: int) -> Layout | None:
    """Slices and the like keep their axes, but a stack adds one and an index takes one away."""
    if rank == len(layout):
        return layout
    axis = axis_of(tensor, max(rank, len(layout)), 0)
    if tensor.op == "stack":
        return layout[:axis] + layout[axis + 1 :]
    if tensor.name in ("take", "slice") and rank == len(layout) + 1:
        return (*layout[:axis], (), *layout[axis:])
    return None


def _reshaped(layout: Layout, old: Sequence[Dim], new: Sequence[Dim]) -> Layout | None:
    """The layout of the same elements in the shape ``new``.

    Runs of axes with equal products are paired from the back, then from the front. What remains
    is one more pair, so no arithmetic on symbolic sizes is needed.
    """
    if old == new:
        return layout
    back = _equal_runs(old[::-1], new[::-1])
    old_rest, new_rest = (len(s) - sum(run[n] for run in back) for n, s in enumerate((old, new)))
    front = _equal_runs(old[:old_rest], new[:new_rest])
    middle = (old_rest - sum(n for n, _ in front), new_rest - sum(n for _, n in front))
    result: list[tuple[Factor, ...]] = []
    taken = 0
    for merged, made in (*front, middle, *reversed(back)):
        factors = [factor for axis in layout[taken : taken + merged] for factor in axis]
        if (axes := _shared_out(factors, new[len(result) : len(result) + made])) is None:
            return None
        result += axes
        taken += merged
    return tuple(result)


def _equal_runs(old: Sequence[Dim], new: Sequence[Dim]) -> list[tuple[int, int]]:
    """The lengths of the shortest runs of sizes, from the start, that have equal products."""
    runs = []
    while old and new:
        if old[0] == new[0]:
            run: tuple[int, int] | None = 1, 1
        elif 1 in (old[0], new[0]):
            run = (1, 0) if old[0] == 1 else (0, 1)
        else:
            ours, theirs = _running_products(old), _running_products(new)
            common = ours.keys() & theirs.keys()
            run = (ours[min(common)], theirs[min(common)]) if common else None
        if not run:
            break
        runs.append(run)
        old, new = old[run[0] :], new[run[1] :]
    return runs


def _running_products(sizes: Sequence[Dim]) -> dict[int, int]:
    """For the product of each run of known sizes from the start, the length of that run."""
    products: dict[int, int] = {}
    product = 1
    for length, size in enumerate(sizes, 1):
        if not isinstance(size, int):
            break
        products.setdefault(product := product * size, length)
    return products


def _shared_out(factors: list[Factor], sizes: Sequence[Dim]) -> list[tuple[Factor, ...]] | None:
    """Share some factors out among axes of these sizes, in order."""
    if len(sizes) == 1:
        return [tuple(factors)]
    factors = [factor for factor in factors if factor.size != 1]
    if len(labels := labels_of(factors)) <= 1:
        return [tuple(Factor(size, label) for label in labels if size != 1) for size in sizes]
    axes: list[tuple[Factor, ...]] = []
    outermost = next((axis for axis, size in enumerate(sizes) if size != 1), 0)
    for size in reversed(sizes[outermost + 1 :]):
        if (axis := _take_innermost(factors, size)) is None:
            return None
        axes.insert(0, axis)
    return [*[()] * outermost, tuple(factors), *axes] if sizes else None


def _take_innermost(factors: list[Factor], size: Dim) -> tuple[Factor, ...] | None:
    """Take an axis of this size off the end of ``factors``, splitting one if it is too large."""
    axis: list[Factor] = []
    while size != 1 and factors:
        last = factors.pop()
        if last.size == size:
            return last, *axis
        if not isinstance(size, int) or not isinstance(last.size, int) or not size * last.size:
            return None
        if last.size % size == 0:
            factors.append(Factor(last.size // size, last.label))
            return Factor(size, last.label), *axis
        if size % last.size:
            return None
        axis.insert(0, last)
        size //= last.size
    return tuple(axis) if size == 1 else None
