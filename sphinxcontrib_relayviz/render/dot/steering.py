"""Hints that make Graphviz lay a scene out as a person would."""

from collections import defaultdict

from ...views.ordering import depths
from ...views.scene.model import Edge, Scene

_MOST_IN_A_ROW = 4
_STRAIGHT = {"weight": "12"}


class Steering:
    def __init__(self, scene: Scene, direction: str) -> None:
        self._scene = scene
        self._stagger = _stagger(scene) if direction in ("TB", "BT") else {}
        #: For each card, the innermost repeat that stands open around it.
        self._repeat = [
            next((at for at in scene.around(card.group)[::-1] if scene.groups[at].extent), None)
            if card.group is not None
            else None
            for card in scene.cards
        ]
        self._depth: dict[int, int] = {}
        if any(card.kind in ("block", "repeat") for card in scene.cards):
            sources: dict[int, list[int]] = {card: [] for card in range(len(scene.cards))}
            for edge in filter(self._is_main, scene.edges):
                sources[edge.target].append(edge.source)
            self._depth = depths(sources)
        entering: dict[tuple[int, int], list[Edge]] = defaultdict(list)
        for edge in scene.edges if self._depth else ():
            frame = self._repeat[edge.target]
            if frame is not None and self._enters(edge) and edge.kind == "data" and not edge.label:
                entering[edge.source, frame].append(edge)
        #: A value that starts a repeat and its first skip enters once, and forks inside the frame.
        #: Each fork is the card that it comes from and that frame.
        self.forks = [fork for fork, edges in entering.items() if len(edges) > 1]
        self.fork_of = {e: at for at, fork in enumerate(self.forks) for e in entering[fork]}
        self._from_above = set(filter(self._is_from_above, scene.edges if self._depth else ()))
        masked = {edge.target for edge in self._from_above}
        #: A masked card and the one before it, by a number that they share. Graphviz spares the
        #: edge within such a group, which a skip would else cross to get out of the mask's way.
        self.pairs = {
            card: edge.target
            for edge in scene.edges
            if edge.target in masked and self._is_main(edge) and not self._enters(edge)
            for card in edge[:2]
        }

    def _enters(self, edge: Edge) -> bool:
        return self._repeat[edge.target] not in (None, self._repeat[edge.source])

    def _is_main(self, edge: Edge) -> bool:
        """Whether it is on the main path, and not what each unit of a repeat reads besides."""
        return edge.kind == "data" and not (edge.label and self._enters(edge))

    def trunk(self, fork: tuple[int, int]) -> dict[str, str]:
        """The attributes of the edge into a fork."""
        return _STRAIGHT | {"arrowhead": "none"} | self._clearance(*fork)

    def _clearance(self, source: int, repeat: int | None) -> dict[str, str]:
        """In the row of a mask in another frame, a card would be pushed beside that frame."""
        scene = self._scene
        own = [None, *scene.around(scene.cards[source].group)]
        clashes = any(
            self._repeat[edge.target] == repeat and scene.cards[edge.source].group not in own
            for edge in self._from_above
        )
        return {"minlen": "2"} if clashes else {}

    def _is_from_above(self, edge: Edge) -> bool:
        """Whether it brings a mask or a cache, which adds less to the width above the frame."""
        is_side = self._enters(edge) and not self._is_main(edge)
        return is_side and not self._has_main_path(edge.source)

    def of(self, edge: Edge) -> dict[str, str]:
        scene, (source, target, _, kind) = self._scene, edge
        if kind == "loop":
            return {"constraint": "false"}
        if kind == "call":
            frame = scene.around(scene.cards[target].group)[0]
            if frame in scene.around(scene.cards[source].group):
                return {"constraint": "false"}
            return {"lhead": f"cluster_{frame}", "minlen": "2"}
        if target in self._stagger:
            return {"minlen": str(self._stagger[target])}
        # Keeps the main path straight, and sends skips round it.
        if not self._depth:
            return {"weight": "4"} if target == source + 1 else {}
        if self._is_main(edge):
            if self._depth[target] != self._depth[source] + 1:
                return {}
            starts = self._enters(edge) and edge not in self.fork_of
            return _STRAIGHT | (self._clearance(source, self._repeat[target]) if starts else {})
        if edge in self._from_above:
            repeat = self._repeat[target]
            top = min(d for card, d in self._depth.items() if self._repeat[card] == repeat)
            forks = any(each == repeat for _, each in self.forks)
            return {"minlen": str(self._depth[target] - top + 1 + forks)}
        return {}

    def _has_main_path(self, card: int) -> bool:
        return self._depth[card] > 0 and "side" not in self._scene.cards[card].states


def _stagger(scene: Scene) -> dict[int, int]:
    """Many callees of one function go in several rows, where one would be too wide."""
    if scene.form != "relations":
        return {}
    callers = {edge.source for edge in scene.edges}
    leaves: dict[int, list[int]] = defaultdict(list)
    for edge in scene.edges:
        leaves[edge.source] += [edge.target] * (edge.target not in callers)
    return {
        leaf: 1 + index // _MOST_IN_A_ROW
        for each in leaves.values()
        for index, leaf in enumerate(each)
        if len(each) > _MOST_IN_A_ROW
    }
