"""Formulas for one element of a tensor, such as ``Σ_k A[i, k] * B[k, j]``."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..values import TensorValue
from .axes import Change, Digits, axes_after, narrowed
from .indices import FALSE, all_of, conjuncts, negated, substituted
from .polynomials import ONE, ZERO, Atom, Index, as_index

#: The reduction that each operation makes, by Relax's names.
REDUCTIONS = {
    "add": "sum",
    "maximum": "max",
    "minimum": "min",
    "multiply": "prod",
    "logical_and": "all",
    "logical_or": "any",
}
#: Hand-written kernels start a maximum from a number such as -1e30, and not from the very lowest.
_HUGE = 1e30
_LARGEST_HALF = 65504


@dataclass(eq=False)
class Tensor:
    """A whole tensor that a formula reads."""

    #: Its node in the graph of operators.
    value: TensorValue
    shape: tuple[Index, ...]
    #: If it is known: the formula of its element at ``coordinates``.
    formula: Formula | None = None
    coordinates: tuple[Index, ...] = ()

    def at(self, indices: Sequence[Index]) -> Formula:
        """Its formula for the element at these indices."""
        assert self.formula is not None
        return with_axes(self.formula, placing(self.coordinates, indices))


class Reduced(NamedTuple):
    """What a reduction keeps of the statement that it comes from."""

    origin: Any = None
    #: How many axes of extent 1 it names. They tell a 1 × 1 convolution from a matrix product.
    unit_axes: int = 0
    #: The dimensions of its operand that those index. They tell batch norm from instance norm.
    unit_dimensions: tuple[int, ...] = ()


@dataclass(eq=False)
class Formula:
    """A scalar that depends on some axes.

    ============== ===========================================================================
    ``op``         Stands for
    ============== ===========================================================================
    ``position``   ``indices[0]``, a number or a function of the axes alone.
    ``element``    ``tensor[indices]``.
    ``take``       The same, with ``args`` as the indices in the dimensions ``detail``.
    ``choice``     ``args[0]`` where all the tests in ``indices`` hold, and else ``args[1]``.
    a reduction    ``args[0]`` reduced over the ``bound`` axes, where those tests hold.
    ``undefined``  What a buffer holds before it is written.
    empty          Work of no known kind on ``args``, which varies with ``indices``.
    any other      That elementwise operator of Relax.
    ============== ===========================================================================
    """

    op: str
    args: tuple[Formula, ...] = ()
    indices: tuple[Index, ...] = ()
    dtype: str = ""
    tensor: Tensor | None = None
    bound: Digits = ()
    detail: Any = None
    #: The axes that it depends on, and those together with all that it reduces over.
    free: frozenset[Atom] = field(init=False)
    axes: frozenset[Atom] = field(init=False)
    depth: int = field(init=False)

    def __post_init__(self) -> None:
        own = frozenset().union(*[each.axes for each in self.indices])
        self.free = own.union(*[each.free for each in self.args]).difference(self.bound)
        self.axes = own.union(self.bound, *[each.axes for each in self.args])
        self.depth = 1 + max([each.depth for each in self.args], default=0)

    @property
    def number(self) -> Any:
        """Its value if it is a plain number, and else None."""
        return self.indices[0].number if self.op == "position" else None

    @property
    def is_constant(self) -> bool:
        """True for a number, or a function of symbolic sizes alone."""
        return self.op == "position" and not self.free

    @property
    def is_reduction(self) -> bool:
        return isinstance(self.detail, Reduced)


UNDEFINED = Formula("undefined")


def placing(coordinates: Sequence[Index], indices: Sequence[Index]) -> Change:
    """The change that puts these indices in place of a tensor's coordinates."""
    pairs = zip(coordinates, indices, strict=True)
    return {axis: index for each, index in pairs if (axis := each.atom)}


def position(index: Index) -> Formula:
    return Formula("position", indices=(index,))


def element(tensor: Tensor, indices: Sequence[Index]) -> Formula:
    return Formula("element", (), tuple(indices), tensor.value.dtype, tensor)


def elementwise(op: str, *args: Formula, dtype: str = "") -> Formula:
    return Formula(op, args, dtype=dtype or next((e.dtype for e in args[::-1] if e.dtype), ""))


def choice(tests: Sequence[Index], then: Formula, otherwise: Formula) -> Formula:
    """A choice by position alone. A constant is always the ``otherwise``."""
    tests = conjuncts(tests)
    if not tests or FALSE in tests:
        return otherwise if tests else then
    opposite = conjuncts([negated(all_of(tests))])
    if otherwise.op == "choice" and not set(opposite).isdisjoint(otherwise.indices):
        # Where these tests fail, some of the next ones are known to hold.
        left = [each for each in otherwise.indices if each not in opposite]
        otherwise = choice(left, *otherwise.args)
    if then.is_constant and not otherwise.is_constant and otherwise is not UNDEFINED:
        tests, then, otherwise = opposite, otherwise, then
    if then.op == "choice" and _is_same_filler(then.args[1], otherwise):
        tests, then = conjuncts([*tests, *then.indices]), then.args[0]
    return Formula("choice", (then, otherwise), tests, then.dtype or otherwise.dtype)


def assuming(formula: Formula, tests: Sequence[Index]) -> Formula:
    """A choice as it is where some tests are known to hold."""
    if formula.op != "choice" or set(tests).isdisjoint(formula.indices):
        return formula
    return choice([each for each in formula.indices if each not in tests], *formula.args)


def _is_same_filler(one: Formula, other: Formula) -> bool:
    return one is other or (one.is_constant and other.is_constant and one.indices == other.indices)


def is_identity(formula: Formula, reducer: str, dtype: str) -> bool:
    """True for the number that changes nothing under a reduction: 0 for ``sum``."""
    if (number := formula.number) is None:
        return False
    if reducer not in {"max", "min"}:
        return bool(number == (reducer in {"prod", "all"}))
    if found := re.fullmatch(r"(u?)int(\d+)", dtype):
        count = 2 ** int(found[2])
        low = 0 if found[1] else -count // 2
        return bool(number == (low if reducer == "max" else low + count - 1))
    limit = _LARGEST_HALF if dtype == "float16" else _HUGE
    return bool(number <= -limit if reducer == "max" else number >= limit)


def identity(reducer: str) -> Formula:
    extremes = {"max": float("-inf"), "min": float("inf")}
    return position(as_index(extremes.get(reducer, int(reducer in {"prod", "all"}))))


def unguarded(formula: Formula, reducer: str) -> tuple[tuple[Index, ...], Formula]:
    """The tests outside which a formula adds nothing to a reduction, and what it is within them."""
    if formula.op == "choice" and is_identity(formula.args[1], reducer, formula.dtype):
        tests, inner = unguarded(formula.args[0], reducer)
        return (*formula.indices, *tests), inner
    if reducer == "sum" and formula.op in {"multiply", "astype"}:
        found = [unguarded(each, reducer) for each in formula.args]
        if tests := tuple(test for each, _ in found for test in each):
            return tests, replace(formula, args=tuple(each for _, each in found))
    return (), formula


def reduction(
    op: str, axes: Digits, tests: Sequence[Index], body: Formula, detail: Reduced
) -> Formula:
    """A reduction, without the padding of its axes, and with any constant factor outside it."""
    inner, body = unguarded(body, op)
    change, left = narrowed(axes, [*tests, *inner])
    axes, body = axes_after(axes, change), with_axes(body, change)
    if FALSE in left:
        return identity(op)
    scale, body = _unscaled(body) if op == "sum" else (ONE, body)
    if body.op == op and body.is_reduction and _is_partial(body, axes):
        total = reduction(
            op, (*axes, *body.bound), [*left, *body.indices], body.args[0], body.detail
        )
    elif axes or detail.unit_axes:
        total = Formula(op, (body,), left, body.dtype, bound=axes, detail=detail)
    else:
        total = choice(left, body, identity(op))
    return total if scale == ONE else elementwise("multiply", total, position(scale))


def _unscaled(formula: Formula) -> tuple[Index, Formula]:
    """The constant factors of a product or a quotient, and the rest of it."""
    if formula.op == "divide" and formula.args[1].number and "float" in formula.dtype:
        scale, rest = _unscaled(formula.args[0])
        return scale * (1 / formula.args[1].number), rest
    if formula.op != "multiply":
        return ONE, formula
    for constant, other in (formula.args, formula.args[::-1]):
        if constant.is_constant and constant.indices[0] != ZERO:
            scale, rest = _unscaled(other)
            return scale * constant.indices[0], rest
    (first, left), (second, right) = map(_unscaled, formula.args)
    return (
        (ONE, formula)
        if first == second == ONE
        else (first * second, replace(formula, args=(left, right)))
    )


def _is_partial(inner: Formula, outer: Digits) -> bool:
    """False for a sum over the rows or columns of a product, which is a second operator."""
    factors = inner.args[0].args if inner.args[0].op == "multiply" else ()
    return all(factor.free.issuperset(outer) for factor in factors)


def rebuilt(formula: Formula, args: Sequence[Formula], change: Change) -> Formula:
    """The same operation on other operands, with its own axes changed, and simplified again."""
    indices = tuple([substituted(each, change) for each in formula.indices])
    if formula.op == "choice":
        return choice(indices, *args)
    bound = axes_after(formula.bound, change)
    if formula.is_reduction:
        return reduction(formula.op, bound, indices, args[0], formula.detail)
    return Formula(
        formula.op, tuple(args), indices, formula.dtype, formula.tensor, bound, formula.detail
    )


def with_axes(root: Formula, change: Change) -> Formula:
    """A formula with some of its axes replaced."""
    done: dict[Formula, Formula] = {}

    def changed(formula: Formula) -> Formula:
        if formula.axes.isdisjoint(change):
            return formula
        if formula not in done:
            done[formula] = rebuilt(formula, [changed(each) for each in formula.args], change)
        return done[formula]

    return changed(root)


def expanded(formula: Formula, is_wanted: Callable[[Formula], bool]) -> Formula:
    """A product or a choice, with the wanted formulas in place of the elements that have them."""
    if formula.op == "element" and (tensor := formula.tensor) and tensor.formula:
        return (
            expanded(tensor.at(formula.indices), is_wanted)
            if is_wanted(tensor.formula)
            else formula
        )
    if formula.op not in {"multiply", "astype", "choice"}:
        return formula
    args = [expanded(each, is_wanted) for each in formula.args]
    return formula if tuple(args) == formula.args else rebuilt(formula, args, {})


def parts(root: Formula) -> Iterator[Formula]:
    """A formula and all within it, left to right. A shared part comes once."""
    seen, stack = set(), [root]
    while stack:
        if (formula := stack.pop()) not in seen:
            seen.add(formula)
            yield formula
            stack += reversed(formula.args)


def indices_in(root: Formula) -> list[Index]:
    """The indices and tests of a formula, without the values that it computes from its axes."""
    return [index for each in parts(root) if each.op != "position" for index in each.indices]
