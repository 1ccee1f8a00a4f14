"""A scene in the making: it is given cards for vertices, and works out the edges between them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ..graph.model import Region, Vertex
from ..wording import count, type_text
from .cards import edge_label
from .model import Card, Edge, Frame, Scene

_MOST_PORTS = 4

Neighbours = Mapping[Vertex, list[Vertex]]


class SceneBuilder:
    def __init__(self, sources: Neighbours, users: Neighbours, form: str) -> None:
        self._sources, self._users, self._form = sources, users, form
        self._cards: list[Card] = []
        self._groups: list[Frame] = []
        self._card_of: dict[Vertex, int] = {}
        self._leaves: set[int] = set()
        self._frames: dict[Region, int] = {}
        #: For each repeat that stands open, the unit that each of its vertices is in.
        self._turns: list[dict[Vertex, int]] = []

    def add(self, card: Card, vertices: Sequence[Vertex], leaf: bool) -> None:
        if leaf:
            self._leaves.add(len(self._cards))
        self._card_of.update(dict.fromkeys(vertices, len(self._cards)))
        self._cards.append(card)

    def frame(self, group: Frame, called: Region | None = None) -> int:
        if called:
            self._frames[called] = len(self._groups)
        self._groups.append(group)
        return len(self._groups) - 1

    def repeat(self, units: Sequence[Sequence[Vertex]]) -> None:
        """Let the cards of the first unit stand for the other units too."""
        cards = [self._card_of[vertex] for vertex in units[0]]
        for unit in units[1:]:
            self._card_of.update(zip(unit, cards, strict=True))
        self._turns.append({vertex: turn for turn, unit in enumerate(units) for vertex in unit})

    def scene(self) -> Scene:
        inside = list(self._card_of)
        needed = dict.fromkeys(s for vertex in inside for s in self._needs(vertex))
        users = self._users
        results = [c for c in inside if any(u not in self._card_of for u in users[c])]
        self._card_of.update(self._ports([c for c in needed if c not in self._card_of], "in"))
        edges: dict[tuple[int, int, str], str] = {}
        for vertex in inside:
            self._add_edges(vertex, edges)
        for vertex, port in self._ports(
            [c for c in results if not self._captured(c)], "out"
        ).items():
            kinds = {self._kind(vertex, u) for u in users[vertex] if u not in self._card_of}
            edges[self._card_of[vertex], port, "data" if "data" in kinds else "removed"] = ""
        self._drop_plain_loops(edges)
        listed = tuple(
            Edge(source, target, label, kind)
            for (source, target, kind), label in edges.items()
            if kind != "removed" or (source, target, "data") not in edges
        )
        return Scene(tuple(self._cards), listed, tuple(self._groups), self._form)

    def _drop_plain_loops(self, edges: dict[tuple[int, int, str], str]) -> None:
        """Where each unit only hands its result to the next, "×12" on the frame says it all."""
        for turn in self._turns:
            cards = {self._card_of[vertex] for vertex in turn}
            loops = [edge for edge in edges if edge[2] == "loop" and edge[0] in cards]
            if all(source == max(cards) for source, _, _ in loops):
                for edge in loops:
                    del edges[edge]

    def _needs(self, vertex: Vertex) -> list[Vertex]:
        # Where the function is in the same picture, what it captures goes straight to it.
        return vertex.sources() if self._tied(vertex) else self._sources[vertex]

    def _tied(self, vertex: Vertex) -> bool:
        extent = self._cards[self._card_of[vertex]].extent
        return vertex.opens in self._frames and not (extent and extent.opens is not None)

    def _captured(self, vertex: Vertex) -> bool:
        """Whether all that use it from outside this picture are functions written within it."""
        home = vertex.region.outermost
        outside = (user for user in self._users[vertex] if user not in self._card_of)
        return all(user.region.outermost is not home for user in outside)

    def _ports(self, vertices: list[Vertex], title: str) -> dict[Vertex, int]:
        first = len(self._cards)
        if len(vertices) > _MOST_PORTS:
            self._cards.append(Card("port", title, count(len(vertices), "value")))
            return dict.fromkeys(vertices, first)
        self._cards += [Card("port", title, type_text(vertex.type, False)) for vertex in vertices]
        return {vertex: first + index for index, vertex in enumerate(vertices)}

    def _add_edges(self, vertex: Vertex, edges: dict[tuple[int, int, str], str]) -> None:
        target = self._card_of[vertex]
        leaf = target in self._leaves
        positions: dict[tuple[int, str], list[int]] = defaultdict(list)
        for position, (_, source, _) in enumerate(vertex.operands):
            if isinstance(source, Vertex):
                positions[self._card_of[source], self._kind(source, vertex)].append(position)
        for source in self._needs(vertex)[sum(map(len, positions.values())) :]:
            positions.setdefault((self._card_of[source], self._kind(source, vertex)), [])
        for (card, kind), each in positions.items():
            if (card != target or kind == "loop" or leaf) and (card, target, kind) not in edges:
                label = edge_label(vertex, each, self._form) if leaf and each else ""
                edges[card, target, kind] = label if kind != "removed" else ""
        if vertex.opens and self._tied(vertex):
            frame = self._frames[vertex.opens]
            inner = (index for index in range(len(self._cards)) if self._within(index, frame))
            edges[target, next(inner), "call"] = ""

    def _kind(self, source: Vertex, user: Vertex) -> str:
        for turn in self._turns:
            if source in turn and user in turn and turn[source] != turn[user]:
                return "loop"
        return "removed" if "removed" in (source.mark, user.mark) else "data"

    def _within(self, card: int, frame: int) -> bool:
        group = self._cards[card].group
        while group is not None and group != frame:
            group = self._groups[group].parent
        return group == frame
