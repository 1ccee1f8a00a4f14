"""Finds the stretches of a list that repeat back to back, such as ``ababa`` in ``xababay``."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from operator import eq
from typing import NamedTuple

#: The lengths of the pieces whose distances suggest periods. A short piece finds short units, and
#: a long one finds units that have repeats inside them. Each length costs one pass over the list.
_WINDOWS = (1, 2, 4, 16, 64, 256)
#: How many periods each window may suggest. With fewer, a model with many kinds of stage loses
#: the repeats of the rarer ones. Each one more costs a pass over the list.
_PERIODS_PER_WINDOW = 6


class Stretch(NamedTuple):
    """From ``start`` to ``stop``, each symbol equals the one ``period`` after it, if any."""

    start: int
    stop: int
    period: int

    @property
    def times(self) -> int:
        """How many whole periods it has."""
        return (self.stop - self.start) // self.period


def periodic_stretches(symbols: Sequence[Hashable]) -> Iterator[Stretch]:
    """The longest stretches of two periods or more. They may overlap.

    Only the likeliest periods are tried, which keeps the time linear.
    """
    codes: dict[Hashable, int] = {}
    text = "".join(chr(codes.setdefault(symbol, len(codes))) for symbol in symbols)
    for period in _likely_periods(text):
        start = 0
        for same, run in groupby(map(eq, text, text[period:])):
            length = len(list(run))
            unit = text[start : start + period]
            # A unit that is itself a repeat is found at its own period.
            if same and length >= period and (unit * 2).find(unit, 1) == period:
                yield Stretch(start, start + length + period, period)
            start += length


def _likely_periods(text: str) -> list[int]:
    """The commonest distances from a window of symbols to the last window like it."""
    periods: set[int] = set()
    for width in _WINDOWS:
        last_seen: dict[str, int] = {}
        distances = []
        for index in range(len(text) - width + 1):
            window = text[index : index + width]
            if window in last_seen:
                distances.append(index - last_seen[window])
            last_seen[window] = index
        if not distances:
            break
        commonest = Counter(distances).most_common(_PERIODS_PER_WINDOW)
        periods.update(distance for distance, _ in commonest)
    return sorted(periods)
