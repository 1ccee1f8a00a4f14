"""The rows of costs and metrics in a card's details."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from ..graph.model import Vertex
from ..scene.model import SceneSet
from . import wording
from .instances import instances, scene_starts
from .metrics import Metric, exact_metric, share_of
from .program import ProgramCosts

Rows = list[tuple[str, str]]


class CostDetails:
    """Gives the rows for the cards of one scene set.

    ``own`` are the program's vertices. The scenes also have its kernels' loops, which get no rows.
    """

    def __init__(
        self,
        scene_set: SceneSet,
        own: Sequence[Vertex],
        costs: ProgramCosts,
        metrics: Sequence[Metric],
    ) -> None:
        self._scene_set, self._own, self._costs = scene_set, set(own), costs
        self._metrics = metrics
        #: By the `id` of a cost. The program keeps its costs, and gives equal layers the same one.
        self._rows: dict[int, Rows] = {}
        #: By the `id` of a card's list of instances.
        self._rows_in_all: dict[int, Rows] = {}

    def facts(self, vertices: Sequence[Vertex]) -> Rows:
        """For one vertex, or for those of a block."""
        if not vertices or vertices[0] not in self._own:
            return []
        cost = self._costs.of(vertices)
        if id(cost) not in self._rows:
            self._rows[id(cost)] = list(wording.facts(cost, self._costs.whole))
        rows = [*self._rows[id(cost)], *self._measured(vertices, "")]
        if alike := self._instances.get((vertices[0], len(vertices))):
            rows += self._in_all(alike)
        return rows

    @cached_property
    def _instances(self) -> dict[tuple[Vertex, int], list[range]]:
        """All the instances of a card that has several, under the first vertex and size of each."""
        scenes, vertices = self._scene_set.scenes, self._scene_set.vertices
        found: dict[tuple[Vertex, int], list[range]] = {}
        for number, starts in scene_starts(self._scene_set).items():
            for card in scenes[number].cards:
                if len(alike := instances(card, starts)) > 1:
                    for each in alike:
                        found.setdefault((vertices[each.start], len(each)), alike)
        return found

    def _in_all(self, alike: list[range]) -> Rows:
        if id(alike) not in self._rows_in_all:
            vertices = [self._scene_set.vertices[at] for each in alike for at in each]
            costs = wording.facts_in_all(self._costs.of(vertices), self._costs.whole, len(alike))
            measured = self._measured(vertices, f" in all {len(alike):,}")
            self._rows_in_all[id(alike)] = [*costs, *measured]
        return self._rows_in_all[id(alike)]

    def _measured(self, vertices: Sequence[Vertex], suffix: str) -> Iterator[tuple[str, str]]:
        for metric in self._metrics:
            if (value := metric.of(vertices)) is not None:
                part = wording.percentage(share_of(value, metric.whole))
                number = exact_metric(value)
                yield metric.name + suffix, f"{number} ({part})" if part else number
