"""Nearest and linear resizes, checked at every position along each dimension."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..algebra.axes import as_run
from ..algebra.evaluation import can_enumerate, evaluate, every_point
from ..algebra.formulas import Formula, Tensor, parts
from ..algebra.polynomials import ONE, ZERO, Index, product
from ..values import TensorValue
from .moves import index_tables
from .placed import Layout, shape_of

if TYPE_CHECKING:
    from .namer import Namer

#: Where position ``i`` of ``m`` lies among the ``n`` positions of the source.
_COORDINATES: tuple[Callable[[int, int, int], float], ...] = (
    lambda i, n, m: (i + 0.5) * n / m - 0.5,
    lambda i, n, m: (i + 0.5) * n / m,
    lambda i, n, m: i * n / m,
    lambda i, n, m: i * (n - 1) / max(m - 1, 1),
)
#: How far from there the index is, if it is rounded down, to the nearest, or up.
_ROUNDINGS = ((-1, 0), (-0.5, 0.5), (0, 1))
#: A kernel works its coordinates out in float32, and some add a little before they round.
_SLACK = 1e-3

#: The weight of the element at each set of indices.
_Weights = dict[tuple[Index, ...], Index]


def resize(namer: Namer, formula: Formula, layout: Layout) -> TensorValue | None:
    """The resize that a formula is. None if it is none."""
    elements = [each for each in parts(formula) if each.tensor]
    source = elements[0].tensor if elements else None
    if source is None or any(each.tensor is not source for each in elements):
        return None
    if not any(_is_scaled(index) for index in elements[0].indices) or len(source.shape) != len(
        layout
    ):
        return None
    weights = _weights(formula)
    if not weights or not all(index_tables(each, layout) for each in weights):
        return None
    shares = [_shares(weights, at) for at in range(len(layout))]
    if not _is_separable(weights, shares):
        return None
    moved = [
        at
        for at, each in enumerate(shares)
        if [*each] != [_own(layout, at)] or source.shape[at] != shape_of(layout)[at]
    ]
    if not all(_interpolates(shares[at], source, layout, at) for at in moved):
        return None
    rank = len(layout) - 2 if len(moved) <= len(layout) - 2 else len(moved)
    method = "linear" if len(weights) > 1 else "nearest_neighbor"
    name, detail = f"resize{rank}d", tuple(weights)
    return (
        namer.values.make(
            name, [source.value], shape_of(layout), formula.dtype, detail, method=method
        )
        if 1 <= rank <= 3
        else None
    )


def _own(layout: Layout, at: int) -> Index:
    return layout[at][0].index if layout[at] else ZERO


def _is_scaled(index: Index) -> bool:
    """True for an index that is worked out in floating point, or as ``i * 2 // 3``."""
    if as_run(index):
        return False
    divisions = (atom.args[0] for atom in index.atoms() if atom.op == "FloorDiv")
    return any(atom.op == "int" for atom in index.atoms()) or any(not e.atom for e in divisions)


def _weights(formula: Formula) -> _Weights | None:
    """A formula as a weighted sum of elements. None if it is not linear in them."""
    if formula.op == "element":
        return {formula.indices: ONE}
    if formula.op == "astype":
        return _weights(formula.args[0])
    if formula.op == "multiply":
        scale, other = sorted(formula.args, key=lambda each: each.op != "position")
        found = _weights(other) if scale.op == "position" else None
        return found and {key: each * scale.indices[0] for key, each in found.items()}
    if formula.op not in {"add", "subtract"}:
        return None
    left, right = map(_weights, formula.args)
    if left is None or right is None:
        return None
    sign = 1 if formula.op == "add" else -1
    return {key: left.get(key, ZERO) + right.get(key, ZERO) * sign for key in left | right}


def _shares(weights: _Weights, at: int) -> dict[Index, Index]:
    """The total weight of each index in one dimension."""
    found: dict[Index, Index] = defaultdict(lambda: ZERO)
    for indices, weight in weights.items():
        found[indices[at]] += weight
    return {index: _rounded(weight) for index, weight in found.items()}


def _rounded(index: Index) -> Index:
    """A polynomial without the specks that sums of floating-point coefficients leave."""
    return Index({monomial: round(float(each), 9) for monomial, each in index.terms.items()})


def _is_separable(weights: _Weights, shares: list[dict[Index, Index]]) -> bool:
    """True if each weight is the product of one for each dimension."""
    if len(weights) != math.prod(map(len, shares)):
        return False
    errors = (
        weight - product(share[index] for share, index in zip(shares, indices, strict=True))
        for indices, weight in weights.items()
    )
    return all(abs(float(each)) < 1e-6 for error in errors for each in error.terms.values())


def _interpolates(shares: dict[Index, Index], source: Tensor, layout: Layout, at: int) -> bool:
    old, new = source.shape[at].number, shape_of(layout)[at].number
    if old is None or len(shares) > 2 or not can_enumerate(layout[at]):
        return False
    centres = []
    for point in every_point(layout[at]):
        pairs = [
            (evaluate(index, point), evaluate(share, point)) for index, share in shares.items()
        ]
        if (
            any(None in each for each in pairs)
            or abs(sum(share for _, share in pairs) - 1) > _SLACK
        ):
            return False
        if abs(pairs[0][0] - pairs[-1][0]) > 1 or not all(0 <= index < old for index, _ in pairs):
            return False
        centres.append(sum(index * share for index, share in pairs))
    return any(
        all(
            min(where(i, old, new) + low, old - 1) - _SLACK
            <= centre
            <= max(where(i, old, new) + high, 0) + _SLACK
            for i, centre in enumerate(centres)
        )
        for where in _COORDINATES
        for low, high in (_ROUNDINGS if len(shares) == 1 else [(0, 0)])
    )
