"""Windows that slide over a tensor, as those of convolutions and pools do."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from ..algebra.axes import Digits, Run, as_run, extent_of
from ..algebra.evaluation import estimate
from ..algebra.formulas import Formula, parts
from ..algebra.indices import TRUE, at_least_zero, floor_mod, is_nonnegative, is_zero, lowest
from ..algebra.polynomials import ONE, ZERO, Atom, Index, new_axis
from ..values import TensorValue

if TYPE_CHECKING:
    from .namer import Namer


class Operand(NamedTuple):
    """A tensor, and the indices at which a reduction reads it."""

    value: TensorValue
    indices: tuple[Index, ...]


class Window(NamedTuple):
    """One dimension of ``data[stride * place + dilation * tap - left]``."""

    place: Run
    tap: Run
    left: Index
    #: More than 1 if zeros are put between the data's elements, as in a transposed convolution.
    spread: Index

    @property
    def slides(self) -> bool:
        return bool(self.place.digits and self.tap.digits)


def operand(namer: Namer, factor: Formula) -> Operand | None:
    """A factor as one read of a tensor. That may be an elementwise function of several."""
    while factor.op == "astype":
        factor = factor.args[0]
    if factor.op == "element" and factor.tensor:
        return Operand(factor.tensor.value, factor.indices)
    main = max(parts(factor), key=lambda each: len(each.free) if each.op == "element" else -1)
    if main.op != "element" or not main.tensor:
        return None
    coordinates = [new_axis(each) for each in main.tensor.shape]
    by = {index: new for index, new in zip(main.indices, coordinates, strict=True) if index.axes}
    inner = _in_coordinates(factor, by, {})
    if not inner.free.isdisjoint(factor.free) or len(inner.free) != sum(
        e != ZERO for e in coordinates
    ):
        return None
    return Operand(namer.tensor(inner, coordinates), main.indices)


def _in_coordinates(
    formula: Formula, by: dict[Index, Index], done: dict[Formula, Formula]
) -> Formula:
    if formula not in done:
        args = tuple(_in_coordinates(each, by, done) for each in formula.args)
        indices = tuple(by.get(each, each) for each in formula.indices)
        done[formula] = replace(formula, args=args, indices=indices)
    return done[formula]


def usual_dimensions(rank: int) -> Iterator[range]:
    """Where the spatial dimensions are, after the batch and the channels, or between them."""
    if 3 <= rank <= 5:
        yield from (range(2, rank), range(1, rank - 1))


def is_padding(formula: Formula) -> bool:
    """True for the formula of a pad or a dilation."""
    return formula.op == "choice" and formula.args[1].is_constant


def windows(
    data: Operand, dimensions: Sequence[int], taps: Collection[Atom], tests: Sequence[Index]
) -> list[Window] | None:
    """The window along each of these dimensions.

    None unless the tests stop exactly the reads that fall outside the data, and the places go on
    until no further window fits.
    """
    found, left = [], set(tests)
    for at in dimensions:
        window = _window(data.indices[at], data.value.shape[at], taps, left)
        if window is None:
            return None
        found.append(window)
    return None if left else found


def _window(index: Index, size: Index, taps: Collection[Atom], tests: set[Index]) -> Window | None:
    """The tests that it accounts for are taken out of the set."""
    spread, offset = ONE, index.offset()
    if (atom := (index - offset).atom) and atom.op == "FloorDiv":
        spread = atom.args[1]
        index = atom.args[0] + offset * spread
        if spread.number is None or not _take(tests, [is_zero(floor_mod(index, spread))]):
            return None
    inner = index.part(taps)
    place, tap = as_run(index - inner - index.offset()), as_run(inner)
    if place is None or tap is None or estimate(place.step) < 1:
        return None
    last = (size - 1) * spread
    # Between two elements of spread data there are only zeros, so a bound may lie anywhere there.
    gaps = range(spread.number)
    is_bounded = _take(tests, [at_least_zero(index + each) for each in gaps]) and _take(
        tests, [at_least_zero(last + each - index) for each in gaps]
    )
    first, end = lowest(index), lowest(-index)
    if not is_bounded or first is None or end is None:
        return None
    is_complete = is_nonnegative(-first) and is_nonnegative(place.step - end - last - 1)
    is_single = not place.digits and is_nonnegative(-first)
    return Window(place, tap, -first, spread) if is_complete or is_single or spread != ONE else None


def _take(tests: set[Index], spellings: list[Index]) -> bool:
    """Remove a condition from a set. False if it is not there, and may fail."""
    is_met = TRUE in spellings or not tests.isdisjoint(spellings)
    tests.difference_update(spellings)
    return is_met


def plain_digits(data: Operand, at: int) -> Digits | None:
    """The digits of an index that goes through its whole dimension in order. Else None."""
    run = as_run(data.indices[at])
    is_plain = run and (run.start, run.step, extent_of(run.digits)) == (
        ZERO,
        ONE,
        data.value.shape[at],
    )
    return run.digits if run and is_plain else None
