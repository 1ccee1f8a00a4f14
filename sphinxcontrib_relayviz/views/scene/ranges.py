"""Writes a list of numbers briefly."""

from collections.abc import Sequence
from itertools import groupby

from ..wording import some

#: A label lists this many ranges. More would make the picture too wide, and fewer say too little.
_MOST_RANGES = 6


def number_ranges(numbers: Sequence[int], prefix: str = "") -> str:
    """Text such as ``1–3, 5`` for the numbers 1, 2, 3 and 5, with ``prefix`` before each range."""
    ranges = []
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *others = (number for _, number in pairs)
        ranges.append(f"{prefix}{first}–{others[-1]}" if others else f"{prefix}{first}")
    return some(ranges, _MOST_RANGES)
