"""Finds which diagram of the old build each one of the new build is."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from difflib import SequenceMatcher

from .manifest import Diagram

#: Keys that an old and a new diagram share if they are the same diagram, from the surest to the
#: least sure.
_SIGNS: tuple[Callable[[Diagram], Hashable], ...] = (
    lambda d: d.name and ("name", d.name),
    lambda d: (d.page, *d.code, d.graph, repr(sorted(d.options.items()))),
    lambda d: d.graph and (*d.code, d.graph, repr(sorted(d.options.items()))),
)
#: Weaker keys, which pair two diagrams only if no others have the same key.
_UNIQUE_SIGNS: tuple[Callable[[Diagram], Hashable], ...] = (
    lambda d: bool(d.code) and (d.page, *d.code, repr(sorted(d.options.items()))),
    lambda d: bool(d.code) and (d.page, *d.code),
    lambda d: d.graph and (d.page, d.graph),
    lambda d: tuple(d.code),
)
#: Two blocks with less than this share of their lines in common are not paired by their code.
_ALIKE = 0.5


def pair(old: Sequence[Diagram], new: Sequence[Diagram]) -> dict[int, int]:
    """For each diagram of ``new`` that has a counterpart in ``old``, the positions of the two."""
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
    """The unpaired diagrams, grouped by page and by the nearest paired diagram above them."""
    above: dict[str, int] = {}
    found: list[tuple[Hashable, int]] = []
    for index, diagram in enumerate(diagrams):
        if index in anchors:
            above[diagram.page] = anchors[index]
        elif index not in paired:
            found.append(((diagram.page, above.get(diagram.page)), index))
    return _grouped(found)


def _within_gap(old: dict[int, Diagram], new: dict[int, Diagram]) -> dict[int, int]:
    """Pair the diagrams that lie between the same two neighbours in both builds.

    Those with the most similar code are paired first. If equally many are then left on both sides,
    they are paired in order.
    """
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
