"""Finds the stretches of a sequence that repeat back to back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from operator import eq
from typing import NamedTuple

_WINDOWS = (1, 2, 4, 16, 64, 256)
_PERIODS_PER_WINDOW = 6


class Tandem(NamedTuple):
    """From ``start`` to ``stop``, each symbol equals the one ``period`` before it."""

    start: int
    stop: int
    period: int

    @property
    def times(self) -> int:
        return (self.stop - self.start) // self.period


def tandems(symbols: Sequence[Hashable]) -> Iterator[Tandem]:
    """Maximal repeats, which may overlap. Linear, as only the likeliest periods are tried."""
    codes: dict[Hashable, int] = {}
    text = "".join(chr(codes.setdefault(symbol, len(codes))) for symbol in symbols)
    for period in _likely_periods(text):
        start = 0
        for same, run in groupby(map(eq, text, text[period:])):
            length = len(list(run))
            unit = text[start : start + period]
            # A unit that is itself a repeat is found at its own period.
            if same and length >= period and (unit * 2).find(unit, 1) == period:
                yield Tandem(start, start + length + period, period)
            start += length


def _likely_periods(text: str) -> list[int]:
    """The commonest distances from a window of symbols to the last window like it."""
    periods: set[int] = set()
    for width in _WINDOWS:
        last_seen: dict[str, int] = {}
        distances: Counter[int] = Counter()
        for index in range(len(text) - width + 1):
            window = text[index : index + width]
            if window in last_seen:
                distances[index - last_seen[window]] += 1
            last_seen[window] = index
        if not distances:
            break
        periods.update(distance for distance, _ in distances.most_common(_PERIODS_PER_WINDOW))
    return sorted(periods)
