"""A scene in the making: it is given cards for vertices, and works out the edges between them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import permutations
from string import ascii_uppercase

from ..graph.effects import AFTER, NO_DATA
from ..graph.model import Region, Vertex
from ..wording import count, type_text
from .cards import edge_label
from .model import Card, Edge, Frame, Scene
from .turns import EdgeKey, Turns

_MOST_PORTS = 4

Neighbours = Mapping[Vertex, list[Vertex]]


class SceneBuilder:
    """No edge is drawn from or to a vertex that is ``quiet``."""

    def __init__(
        self, sources: Neighbours, users: Neighbours, form: str, quiet: Collection[Vertex] = ()
    ) -> None:
        self._sources, self._users, self._form, self._quiet = sources, users, form, quiet
        self._cards: list[Card] = []
        self._groups: list[Frame] = []
        self._card_of: dict[Vertex, int] = {}
        #: The cards of single vertices, each with the vertex that words the labels of its edges.
        self._leaves: dict[int, Vertex] = {}
        self._cores: list[Vertex] = []
        self._frames: dict[Region, int] = {}
        #: The repeats that stand open, by their frames, outermost first.
        self._repeats: dict[int | None, Turns] = {}
        #: In the picture of a repeat's unit: the values that come in, and those that take over.
        self._carried: dict[Vertex, Vertex] = {}

    def add(self, card: Card, vertices: Sequence[Vertex], leaf: Vertex | None) -> None:
        if leaf:
            self._leaves[len(self._cards)] = leaf
        self._card_of.update(dict.fromkeys(vertices, len(self._cards)))
        self._cards.append(card)

    def label_operands(self, vertex: Vertex) -> None:
        """Its card hides what rearranges its operands, and the edges should still number them."""
        self._cores.append(vertex)

    def frame(self, group: Frame, called: Region | None = None) -> int:
        if called:
            self._frames[called] = len(self._groups)
        self._groups.append(group)
        return len(self._groups) - 1

    def repeat(self, frame: int | None, units: Sequence[Sequence[Vertex]], parallel: bool) -> None:
        """The cards in this frame will stand for each of these units."""
        self._repeats[frame] = Turns(units, parallel)

    def is_repeat(self, frame: int | None) -> bool:
        return frame in self._repeats

    def units_shown(self, frame: int | None) -> int:
        """How many blocks a card in this frame stands for."""
        if frame is None:
            return 1
        return self._groups[frame].units * self.units_shown(self._groups[frame].parent)

    def follow(self, unit: Sequence[Vertex], following: Sequence[Vertex]) -> None:
        """The picture is of ``unit``, and its ports should tell how it feeds the next."""
        own = set(unit)
        for vertex, twin in zip(unit, following, strict=True):
            for ours, theirs in zip(self._sources[vertex], self._sources[twin], strict=True):
                if theirs in own and ours not in own:
                    self._carried[ours] = theirs

    def scene(self) -> Scene:
        card_of, quiet = self._card_of, self._quiet
        inside = [vertex for vertex in card_of if vertex not in quiet]
        needed = {
            s: None for v in inside for s in self._needs(v) if s not in card_of and s not in quiet
        }
        leaving = {
            vertex: outside
            for vertex in inside
            if (outside := [u for u in self._users[vertex] if u not in card_of and u not in quiet])
            and not _is_captured(vertex, outside)
        }
        first_port = len(self._cards)
        card_of.update(self._ports(list(needed), "in"))
        edges: dict[EdgeKey, str] = {}
        for vertex in self._cores:
            self._add_operand_edges(vertex, edges)
        for vertex in inside:
            self._add_edges(vertex, edges)
        exits = self._ports(list(leaving), "out")
        for vertex, port in exits.items():
            live = vertex.mark != "removed" and any(u.mark != "removed" for u in leaving[vertex])
            key = card_of[vertex], port, "data" if live else "removed"
            edges[key] = ""
            for turns in self._repeats.values():
                turns.note(key, vertex, None)
        if len(self._cards) - first_port > 2:
            self._letter_ports(exits)
        for earlier, later in permutations(self._repeats.values(), 2):
            earlier.pair(later, edges)
        implied = [t.label(edges, {card_of[v] for v in t.unit_of}) for t in self._repeats.values()]
        for key in set().union(*implied):
            del edges[key]
        listed = tuple(
            Edge(source, target, label, kind)
            for (source, target, kind), label in edges.items()
            if kind not in ("removed", "after") or (source, target, "data") not in edges
        )
        return Scene(tuple(self._cards), listed, tuple(self._groups), self._form)

    def _needs(self, vertex: Vertex) -> list[Vertex]:
        # Where the function is in the same picture, what it captures goes straight to it.
        return vertex.sources() if vertex.opens and self._tied(vertex) else self._sources[vertex]

    def _tied(self, vertex: Vertex) -> bool:
        extent = self._cards[self._card_of[vertex]].extent
        return vertex.opens in self._frames and not (extent and extent.opens is not None)

    def _ports(self, vertices: list[Vertex], title: str) -> dict[Vertex, int]:
        first = len(self._cards)
        if len(vertices) > _MOST_PORTS:
            self._cards.append(Card("port", title, count(len(vertices), "value")))
            return dict.fromkeys(vertices, first)
        self._cards += [Card("port", title, type_text(vertex.type, False)) for vertex in vertices]
        return {vertex: first + index for index, vertex in enumerate(vertices)}

    def _letter_ports(self, exits: Mapping[Vertex, int]) -> None:
        """What leaves one unit by "out A" enters the next by "in A"."""
        letters: dict[int, str] = {}
        for entering, leaving in self._carried.items():
            if entering in self._card_of and leaving in exits:
                letter = letters.setdefault(
                    exits[leaving], ascii_uppercase[len(set(letters.values()))]
                )
                letters[self._card_of[entering]] = letter
        for port, letter in letters.items():
            if not (card := self._cards[port]).aside.endswith(" values"):
                self._cards[port] = replace(card, title=f"{card.title} {letter}")

    def _add_operand_edges(self, vertex: Vertex, edges: dict[EdgeKey, str]) -> None:
        target = self._card_of[vertex]
        positions: dict[EdgeKey, dict[int, None]] = defaultdict(dict)
        for position, (role, operand, _) in enumerate(vertex.operands):
            reached = [operand] if isinstance(operand, Vertex) and role not in NO_DATA else []
            for source in reached:
                if source in self._quiet:
                    continue
                if (card := self._card_of[source]) != target:
                    positions[card, target, self._kind(source, vertex, False)][position] = None
                else:
                    reached += (s for s in self._sources[source] if s not in reached)
        for key, each in positions.items() if len(positions) > 1 else ():
            plain = not any(vertex.operands[position].member for position in each)
            edges[key] = edge_label(vertex, list(each), self._form) * (plain and key[2] == "data")

    def _add_edges(self, vertex: Vertex, edges: dict[EdgeKey, str]) -> None:
        target = self._card_of[vertex]
        leaf = self._leaves.get(target)
        if not leaf and not vertex.opens and self._reads_within(vertex, target):
            return
        if not (
            leaf
            or self._repeats
            or vertex.opens
            or vertex.mark
            or vertex.lost
            or vertex.node.effect
        ):
            # The common case in a large graph: a plain vertex in a closed block.
            for source in self._sources[vertex]:
                if source not in self._quiet and (card := self._card_of[source]) != target:
                    edges.setdefault((card, target, self._kind(source, vertex, False)), "")
            return
        places = [at for at, each in enumerate(vertex.operands) if isinstance(each.source, Vertex)]
        positions: dict[EdgeKey, list[int]] = defaultdict(list)
        for index, source in enumerate(self._needs(vertex)):
            if source in self._quiet:
                continue
            card = self._card_of[source]
            if card == target and not leaf and not self._repeats:
                continue
            ordering = index < len(places) and vertex.operands[places[index]].role == AFTER
            key = card, target, self._kind(source, vertex, ordering)
            minor = ordering or key[2] == "removed"
            if minor and any(turns.is_loop(source, vertex) for turns in self._repeats.values()):
                continue  # That each unit follows the one before, as it did, goes without saying.
            if card != target or key[2] == "loop" or leaf:
                positions[key] += places[index : index + 1]
                for turns in self._repeats.values():
                    turns.note(key, source, vertex)
        for key, each in positions.items():
            label = ""
            if leaf and each and key[2] != "removed":
                is_alike = (len(leaf.operands), leaf.places) == (
                    len(vertex.operands),
                    vertex.places,
                )
                label = edge_label(leaf if is_alike else vertex, each, self._form)
            # The units of an open repeat may not agree on which operand it is.
            if edges.setdefault(key, label) != label and leaf:
                edges[key] = ""
        if vertex.opens and self._tied(vertex):
            frame = self._frames[vertex.opens]
            inner = (index for index in range(len(self._cards)) if self._within(index, frame))
            edges[target, next(inner), "call"] = ""

    def _reads_within(self, vertex: Vertex, card: int) -> bool:
        """Whether all that it reads is in its own card, and in its own unit of each repeat."""
        for source in self._sources[vertex]:
            if self._card_of.get(source) != card:
                return False
            for turns in self._repeats.values():
                if turns.is_loop(source, vertex):
                    return False
        return True

    def _kind(self, source: Vertex, user: Vertex, ordering: bool) -> str:
        if "removed" in (source.mark, user.mark):
            return "removed"
        if self._repeats and any(turns.is_loop(source, user) for turns in self._repeats.values()):
            return "loop"
        if ordering:
            return "after"
        return "side" if "side" in self._cards[self._card_of[source]].states else "data"

    def _within(self, card: int, frame: int) -> bool:
        group = self._cards[card].group
        while group is not None and group != frame:
            group = self._groups[group].parent
        return group == frame


def _is_captured(vertex: Vertex, users: Sequence[Vertex]) -> bool:
    """Whether all of these users are in functions that are written within its own."""
    home = vertex.region.outermost
    return all(user.region.outermost is not home for user in users)
