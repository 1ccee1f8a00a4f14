"""Finds the names that a mistyped one is likeliest to mean."""

from bisect import bisect_left
from collections.abc import Iterable
from difflib import get_close_matches

_NEIGHBOURS = 40


class SimilarNames:
    """Finds close names quickly, by comparing only those that begin or end most alike."""

    def __init__(self, names: Iterable[str]) -> None:
        self._forwards = sorted(names)
        self._backwards = sorted(name[::-1] for name in self._forwards)

    def close_to(self, name: str) -> list[str]:
        endings = (each[::-1] for each in _around(self._backwards, name[::-1]))
        return get_close_matches(name, {*_around(self._forwards, name), *endings}, cutoff=0.75)


def _around(names: list[str], name: str) -> list[str]:
    start = max(min(bisect_left(names, name), len(names) - _NEIGHBOURS) - _NEIGHBOURS, 0)
    return names[start : start + 2 * _NEIGHBOURS]
