"""A count that may be known only within bounds."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

from ...graph import ANY
from .formula import Formula, Size, larger, smaller, sum_of, symbols_in, without_unknowns

#: The cause of doubt in a count of parameters where some of the weights were guessed.
GUESSED = "which parameters are weights"


class Amount(NamedTuple):
    least: Size
    #: None if it has no known limit.
    most: Size | None
    #: Why the two may differ, or ``GUESSED``.
    causes: tuple[str, ...] = ()

    @property
    def number(self) -> int | None:
        """Its value, if that is exact and has no symbol in it."""
        is_exact = self.least == self.most and not self.is_guessed
        return self.least if is_exact and isinstance(self.least, int) else None

    @property
    def is_guessed(self) -> bool:
        return GUESSED in self.causes


ZERO = Amount(0, 0)


def exactly(size: Size) -> Amount:
    """A lower bound after all, if it depends on a size that only a run can tell."""
    if isinstance(size, Formula) and any(ANY in factor for factor in symbols_in(size)):
        return at_least(size, "a size that only a run can tell, counted as 1")
    return Amount(size, size) if size else ZERO


def at_least(size: Size, cause: str) -> Amount:
    return Amount(without_unknowns(size), None, (cause,))


def total(amounts: Iterable[Amount]) -> Amount:
    parts = [each for each in amounts if each is not ZERO]
    if len(parts) < 2:
        return parts[0] if parts else ZERO
    least = sum_of([each.least for each in parts])
    if not (causes := _causes(parts)):
        return Amount(least, least)
    limits = [each.most for each in parts if each.most is not None]
    return Amount(least, sum_of(limits) if len(limits) == len(parts) else None, causes)


def one_of(branches: Sequence[Amount]) -> Amount:
    """What it comes to when one of the branches runs."""
    least = reduce(smaller, (each.least for each in branches))
    limits = [each.most for each in branches if each.most is not None]
    most = reduce(larger, limits) if len(limits) == len(branches) else None
    if least == most:
        return exactly(least)
    return Amount(least, most, tuple(dict.fromkeys(("a branch", *_causes(branches)))))


def _causes(amounts: Sequence[Amount]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(cause for each in amounts for cause in each.causes))
