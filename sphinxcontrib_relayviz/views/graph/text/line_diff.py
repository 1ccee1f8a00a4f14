"""Compares two prints of a function line by line. Renumbered variables are no difference."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher

#: A variable, or the number of a constant in the metadata. Strings are matched to be passed over.
_VARIABLES = {
    "relay": re.compile(r'"[^"]*"|(%[\w.:/]*\w|meta\[[\w.]+\]\[\d+\])'),
    "python": re.compile(
        r'(metadata\["[\w.]+"\]\[\d+\])|"[^"]*"|(?<![\w.])(?<!def )([A-Za-z_]\w*)(?![\w(=])'
    ),
}
_NUMBERING = re.compile(r"[\d_]*\]?$")

Pairs = list[tuple[int, int]]


def same_lines(
    old: Sequence[str],
    new: Sequence[str],
    language: str,
    old_hints: Sequence[Hashable],
    new_hints: Sequence[Hashable],
) -> Pairs:
    """The positions of the lines that say the same, in order.

    Lines with equal hints are preferred as pairs, which tells one layer's lines from the next's.
    """
    pattern = _VARIABLES.get(language)
    old_masks, old_names = _masked(old, pattern)
    new_masks, new_names = _masked(new, pattern)
    hinted = _aligned(
        list(zip(old_masks, old_hints, strict=True)), list(zip(new_masks, new_hints, strict=True))
    )
    pairs: Pairs = []
    a = b = 0
    for next_a, next_b in (*hinted, (len(old), len(new))):
        if a < next_a and b < next_b:
            pairs += [(a + i, b + j) for i, j in _aligned(old_masks[a:next_a], new_masks[b:next_b])]
        pairs.append((next_a, next_b))
        a, b = next_a + 1, next_b + 1
    # Those of both signatures are themselves, even where the signature's line has changed.
    parameters = _parameters(old, old_names) & _parameters(new, new_names)
    return list(_equally_wired(pairs[:-1], old_names, new_names, parameters))


def _masked(
    lines: Sequence[str], pattern: re.Pattern[str] | None
) -> tuple[list[str], list[list[str]]]:
    """Each line with no numbers on its variables, and those variables."""
    names: list[list[str]] = []

    def mask(match: re.Match[str]) -> str:
        if not match.lastindex:
            return match[0]
        names[-1].append(match[0])
        return _NUMBERING.sub("", match[0])

    masks = []
    for line in lines:
        names.append([])
        masks.append(pattern.sub(mask, line) if pattern else line)
    return masks, names


def _aligned(old: Sequence[Hashable], new: Sequence[Hashable]) -> Pairs:
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    return [(a + offset, b + offset) for a, b, size in blocks for offset in range(size)]


def _equally_wired(
    pairs: Pairs, old_names: list[list[str]], new_names: list[list[str]], parameters: set[str]
) -> Iterator[tuple[int, int]]:
    """Leave out the pairs that read other variables, and not the same ones under new numbers."""
    became = {name: name for name in parameters}
    was = dict(became)
    for a, b in pairs:
        names = list(zip(old_names[a], new_names[b], strict=True))
        for old, new in names:
            if old not in became and new not in was:
                became[old], was[new] = new, old
        if all(became.get(old) == new for old, new in names):
            yield a, b


def _parameters(lines: Sequence[str], names: list[list[str]]) -> set[str]:
    return set(next((n for line, n in zip(lines, names, strict=True) if "def " in line), ()))
