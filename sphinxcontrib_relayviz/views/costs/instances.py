"""One card often stands for several parts of the program: its instances.

A card in a repeat has one in each unit, and a card in a block's picture has one in each block that
shares that picture.
"""

from collections import defaultdict

from ..scene.model import Card, Extent, SceneSet


def scene_starts(scene_set: SceneSet) -> dict[int, list[int]]:
    """For each scene, where the vertices of each block that it shows start."""
    starts: dict[int, list[int]] = defaultdict(list, {0: [0]})
    # While a first picture is being fitted its blocks have no scenes yet, and all open scene 0.
    extents = [[e for e in scene.extents() if e.opens] for scene in scene_set.scenes]
    twins = [{card.extent: card.twins for card in scene.cards} for scene in scene_set.scenes]
    pending, seen = [(0, 0)], {(0, 0)}
    for number, start in pending:
        for extent in extents[number]:
            assert extent.opens is not None
            firsts = [start + each.start for each in _units(extent, twins[number].get(extent, ()))]
            for first in firsts if extent.base is None else [extent.base]:
                if (extent.opens, first) not in seen:
                    seen.add((extent.opens, first))
                    pending.append((extent.opens, first))
                    starts[extent.opens].append(first)
    return dict(starts)


def instances(card: Card, starts: list[int]) -> list[range]:
    """The positions of the vertices of each instance of a card, given its scene's starts."""
    units = _units(card.extent, card.twins) if card.extent else []
    return [range(start + unit.start, start + unit.stop) for start in starts for unit in units]


def _units(extent: Extent, twins: tuple[tuple[int, int], ...]) -> list[range]:
    """A twin of another size than the card is no run of the card's units, and stays whole."""
    whole = extent.size * extent.times
    units = []
    for at, size in ((extent.at, whole), *twins):
        step = extent.size if size == whole else size
        units += [range(first, first + step) for first in range(at, at + size, step or 1)]
    return units
