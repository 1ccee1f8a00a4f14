"""Numbers the pictures of a scene set as they are made, each distinct one once."""

from dataclasses import replace
from typing import TypeVar

from ...graph.model import Region, Vertex
from ...scene.cards import region_title
from ...scene.model import Card, Frame, Scene, SceneSet

_ALIKE = ", and blocks like it"

_Part = TypeVar("_Part", Card, Frame)


class Catalogue:
    """The scenes by their numbers. The first picture has the number 0."""

    def __init__(self) -> None:
        self.scenes: dict[int, Scene] = {}
        #: The functions that cards open, and their numbers. Drawing one may add more.
        self.functions: list[tuple[Region, int]] = []
        #: As ``SceneSet.unit_names``.
        self.unit_names: dict[tuple[int, int], str] = {}
        self._titles = [""]
        self._numbers: dict[Scene | Region, int] = {}

    def number(self, scene: Scene, title: str) -> int:
        """The number of a scene. If it is known under another title, that says so."""
        number = self._numbers.setdefault(scene, len(self._titles))
        if number == len(self._titles):
            self.scenes[number] = scene
            self._titles.append(title)
        elif not self._titles[number].startswith(title):
            self._titles[number] = self._titles[number].removesuffix(_ALIKE) + _ALIKE
        return number

    def number_function(self, region: Region) -> int:
        """The number that the picture of this function will have."""
        if region not in self._numbers:
            self._numbers[region] = len(self._titles)
            self.functions.append((region, len(self._titles)))
            self._titles.append(region_title(region))
        return self._numbers[region]

    def scene_set(self, vertices: list[Vertex]) -> SceneSet:
        """The finished scene set, renumbered in the order in which a reader meets its pictures."""
        order: dict[int, int] = {}
        pending = [0]
        while pending:
            if (old := pending.pop()) not in order:
                order[old] = len(order)
                extents = sorted(self.scenes[old].extents(), key=lambda extent: -extent.at)
                pending += [extent.opens for extent in extents if extent.opens is not None]

        def renumber(part: _Part) -> _Part:
            if part.extent is None or part.extent.opens is None:
                return part
            return replace(part, extent=part.extent._replace(opens=order[part.extent.opens]))

        scenes = [
            replace(s, cards=tuple(map(renumber, s.cards)), groups=tuple(map(renumber, s.groups)))
            for s in map(self.scenes.__getitem__, order)
        ]
        titles = [self._titles[old] for old in order]
        return SceneSet(scenes, titles, vertices, self.unit_names)
