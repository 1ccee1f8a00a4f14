"""Finds which diagram of the old build each one of the new build is."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from difflib import SequenceMatcher

from .manifest import Diagram

#: What two diagrams that are one have in common, from the surest sign to the least sure.
_SIGNS: tuple[Callable[[Diagram], Hashable], ...] = (
    lambda d: d.name and ("name", d.name),
    lambda d: (d.page, *d.code, d.graph, repr(sorted(d.options.items()))),
    lambda d: d.graph and (*d.code, d.graph, repr(sorted(d.options.items()))),
)
#: These count only where one diagram of each build has them.
_UNIQUE_SIGNS: tuple[Callable[[Diagram], Hashable], ...] = (
    lambda d: bool(d.code) and (d.page, *d.code, repr(sorted(d.options.items()))),
    lambda d: bool(d.code) and (d.page, *d.code),
    lambda d: d.graph and (d.page, d.graph),
    lambda d: tuple(d.code),
)
#: Code that has less than this in common is another diagram's.
_ALIKE = 0.5


def pair(old: Sequence[Diagram], new: Sequence[Diagram]) -> dict[int, int]:
    """For positions in ``new``, those in ``old``."""
    pairs: dict[int, int] = {}

    def unpaired() -> tuple[list[int], list[int]]:
        taken = set(pairs.values())
        return [i for i in range(len(old)) if i not in taken], [
            i for i in range(len(new)) if i not in pairs
        ]

    for sign in (*_SIGNS, *_UNIQUE_SIGNS):
        left, right = unpaired()
        earlier = _grouped((sign(old[i]), i) for i in left)
        for key, later in _grouped((sign(new[i]), i) for i in right).items():
            if key and (sign in _SIGNS or len(later) == len(earlier[key]) == 1):
                pairs.update(zip(later, earlier[key], strict=False))
    anchors = {i: was for i, was in pairs.items() if old[was].page == new[i].page}
    earlier = _gaps(old, {was: was for was in anchors.values()}, set(pairs.values()))
    for gap, later in _gaps(new, anchors, set(pairs)).items():
        pairs.update(_within_gap({i: old[i] for i in earlier[gap]}, {i: new[i] for i in later}))
    return pairs


def _grouped(items: Iterable[tuple[Hashable, int]]) -> dict[Hashable, list[int]]:
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for key, index in items:
        groups[key].append(index)
    return groups


def _gaps(
    diagrams: Sequence[Diagram], anchors: dict[int, int], paired: set[int]
) -> dict[Hashable, list[int]]:
    """The unpaired ones, by their page and by the old place of the nearest paired one above."""
    above: dict[str, int] = {}
    found: list[tuple[Hashable, int]] = []
    for index, diagram in enumerate(diagrams):
        if index in anchors:
            above[diagram.page] = anchors[index]
        elif index not in paired:
            found.append(((diagram.page, above.get(diagram.page)), index))
    return _grouped(found)


def _within_gap(old: dict[int, Diagram], new: dict[int, Diagram]) -> dict[int, int]:
    """The likest code first. If as many are left on both sides, they keep their order."""
    scores = (
        (SequenceMatcher(None, was.code, now.code).ratio(), -later, -earlier)
        for earlier, was in old.items()
        for later, now in new.items()
        if was.code
    )
    pairs: dict[int, int] = {}
    for score, later, earlier in sorted(scores, reverse=True):
        if score >= _ALIKE and -later not in pairs and -earlier not in pairs.values():
            pairs[-later] = -earlier
    left, right = [i for i in old if i not in pairs.values()], [i for i in new if i not in pairs]
    if len(left) == len(right):
        rest = zip(right, left, strict=True)
        pairs.update((now, was) for now, was in rest if not (new[now].name and old[was].name))
    return pairs
