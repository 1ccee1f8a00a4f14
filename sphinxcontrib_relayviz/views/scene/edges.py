"""Works out the edges between a scene's cards, and their labels, from those between vertices."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import permutations

from ..graph.effects import AFTER, NO_DATA
from ..graph.model import Vertex
from .cards import edge_label
from .model import Card, Edge
from .open_repeat import EdgeKey, OpenRepeat


class Edges:
    """The edges of one scene. ``card_of`` has the card of each vertex, and of each port's value."""

    def __init__(
        self,
        cards: Sequence[Card],
        card_of: Mapping[Vertex, int],
        repeats: Iterable[OpenRepeat],
        form: str,
        edgeless: Collection[Vertex],
    ) -> None:
        self._cards, self._card_of, self._repeats = cards, card_of, list(repeats)
        self._form, self._edgeless = form, edgeless
        self._labels: dict[EdgeKey, str] = {}

    def add_into(self, vertex: Vertex, sources: Sequence[Vertex], leaf: Vertex | None) -> None:
        """Add the edges from ``sources`` to a vertex.

        If its card shows a single vertex, that is ``leaf``, whose operands give the labels.
        """
        target = self._card_of[vertex]
        if not leaf and self._are_within(sources, vertex, target):
            return  # The common case in a large graph.
        for key, positions in self._operands_by_edge(vertex, sources, bool(leaf)).items():
            label = ""
            if leaf and positions and key[2] != "removed":
                is_alike = (
                    len(leaf.operands) == len(vertex.operands) and leaf.places == vertex.places
                )
                label = edge_label(leaf if is_alike else vertex, positions, self._form)
            # The units of an open repeat may not agree on which operand it is.
            if self._labels.setdefault(key, label) != label and leaf:
                self._labels[key] = ""

    def add_through_plumbing(self, vertex: Vertex, sources: Mapping[Vertex, list[Vertex]]) -> None:
        """Number the edges that bring a vertex's operands, though its card hides their reshapes."""
        target = self._card_of[vertex]
        positions: dict[EdgeKey, dict[int, None]] = defaultdict(dict)
        for position, (role, operand, _) in enumerate(vertex.operands):
            reached = [operand] if isinstance(operand, Vertex) and role not in NO_DATA else []
            for source in reached:
                if source in self._edgeless:
                    continue
                if (card := self._card_of[source]) != target:
                    positions[card, target, self._kind(source, vertex)][position] = None
                else:
                    reached += (each for each in sources[source] if each not in reached)
        for key, each in positions.items() if len(positions) > 1 else ():
            is_plain = key[2] == "data" and not any(vertex.operands[at].member for at in each)
            self._labels[key] = edge_label(vertex, list(each), self._form) if is_plain else ""

    def add_call(self, vertex: Vertex, card: int) -> None:
        """Add the edge from a call to the first card of the function that it calls."""
        self._labels[self._card_of[vertex], card, "call"] = ""

    def add_exit(self, vertex: Vertex, users: Sequence[Vertex], port: int) -> None:
        """Add the edge from a vertex to the port that stands for its ``users`` elsewhere."""
        is_live = vertex.mark != "removed" and any(user.mark != "removed" for user in users)
        key = self._card_of[vertex], port, "data" if is_live else "removed"
        self._labels[key] = ""
        for repeat in self._repeats:
            repeat.note(key, vertex, None)

    def finished(self) -> tuple[Edge, ...]:
        """All the edges, with the labels of open repeats, and less those that say nothing."""
        labels = self._labels
        for earlier, later in permutations(self._repeats, 2):
            earlier.label_edges_to(later, labels)
        implied: set[EdgeKey] = set()
        for repeat in self._repeats:
            implied |= repeat.label_edges(labels, max(self._card_of[v] for v in repeat.unit_of))
        return tuple(
            Edge(source, target, label, kind)
            for (source, target, kind), label in labels.items()
            if (source, target, kind) not in implied
            and (kind not in ("removed", "after") or (source, target, "data") not in labels)
        )

    def _are_within(self, sources: Sequence[Vertex], user: Vertex, card: int) -> bool:
        """Whether all the sources are in the user's card, and in its unit of each repeat."""
        for source in sources:
            if self._card_of.get(source) != card or (self._repeats and self._is_loop(source, user)):
                return False
        return True

    def _operands_by_edge(
        self, vertex: Vertex, sources: Sequence[Vertex], is_leaf: bool
    ) -> dict[EdgeKey, list[int]]:
        """Each edge into a vertex, with the positions of the operands that it brings."""
        target = self._card_of[vertex]
        # Sources start with the operands. What a pass cut off, and what is captured, come after.
        positions = [at for at, (_, s, _) in enumerate(vertex.operands) if isinstance(s, Vertex)]
        found: dict[EdgeKey, list[int]] = defaultdict(list)
        for index, source in enumerate(sources):
            if source in self._edgeless:
                continue
            position = positions[index : index + 1]
            only_orders = bool(position) and vertex.operands[position[0]].role == AFTER
            card, kind = self._card_of[source], self._kind(source, vertex, only_orders)
            if (only_orders or kind == "removed") and self._is_loop(source, vertex):
                continue  # That each unit follows the one before, as it did, goes without saying.
            if card != target or kind == "loop" or is_leaf:
                found[card, target, kind] += position
                for repeat in self._repeats:
                    repeat.note((card, target, kind), source, vertex)
        return found

    def _is_loop(self, source: Vertex, user: Vertex) -> bool:
        return any(repeat.is_loop(source, user) for repeat in self._repeats)

    def _kind(self, source: Vertex, user: Vertex, only_orders: bool = False) -> str:
        if "removed" in (source.mark, user.mark):
            return "removed"
        if self._repeats and self._is_loop(source, user):
            return "loop"
        if only_orders:
            return "after"
        return "side" if "side" in self._cards[self._card_of[source]].states else "data"
