"""A scene in the making: it is given frames and cards, and adds the ports and the edges."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from string import ascii_uppercase

from ..graph.model import Region, Vertex
from ..wording import count, type_text
from .edges import Edges
from .model import Card, Frame, Scene
from .open_repeat import OpenRepeat

#: Up to this many values that enter a picture, or leave it, have a port each, and more share one.
#: With fewer, an LSTM's input and two states could not be told apart. More are too wide.
_MOST_PORTS = 4

Neighbours = Mapping[Vertex, list[Vertex]]


class SceneBuilder:
    """Builds one scene. No edge is drawn from or to a vertex that is ``edgeless``."""

    def __init__(
        self, sources: Neighbours, users: Neighbours, form: str, edgeless: Collection[Vertex] = ()
    ) -> None:
        self._sources, self._users, self._form, self._edgeless = sources, users, form, edgeless
        self._cards: list[Card] = []
        self._frames: list[Frame] = []
        self._card_of: dict[Vertex, int] = {}
        #: The cards of single vertices, each with the vertex that words the labels of its edges.
        self._leaves: dict[int, Vertex] = {}
        #: The vertices that were given to ``label_operands``.
        self._behind_plumbing: list[Vertex] = []
        self._frame_of_function: dict[Region, int] = {}
        #: The repeats that stand open, by their frames, outermost first.
        self._repeats: dict[int | None, OpenRepeat] = {}
        #: In the picture of a repeat's unit: each value that comes in, and its own that the next
        #: unit reads in the place of that.
        self._carried: dict[Vertex, Vertex] = {}

    def add(self, card: Card, vertices: Sequence[Vertex], leaf: Vertex | None) -> None:
        """Add a card for these vertices. If it shows a single vertex, that is ``leaf``."""
        if leaf:
            self._leaves[len(self._cards)] = leaf
        self._card_of.update(dict.fromkeys(vertices, len(self._cards)))
        self._cards.append(card)

    def label_operands(self, vertex: Vertex) -> None:
        """Have the edges into a vertex's card numbered, though the card hides their reshapes."""
        self._behind_plumbing.append(vertex)

    def frame(self, frame: Frame, called: Region | None = None) -> int:
        """Add a frame, and return its number. Calls of the function ``called`` get edges to it."""
        if called:
            self._frame_of_function[called] = len(self._frames)
        self._frames.append(frame)
        return len(self._frames) - 1

    def repeat(self, frame: int, units: Sequence[Sequence[Vertex]], is_parallel: bool) -> None:
        """Say that the cards in a frame will stand for each of these units."""
        self._repeats[frame] = OpenRepeat(units, is_parallel)

    def is_repeat(self, frame: int | None) -> bool:
        return frame in self._repeats

    def units_shown(self, frame: int | None) -> int:
        """How many blocks a card in this frame stands for."""
        if frame is None:
            return 1
        return self._frames[frame].units * self.units_shown(self._frames[frame].parent)

    def follow(self, unit: Sequence[Vertex], following: Sequence[Vertex]) -> None:
        """Say that the picture is of ``unit``, so that its ports tell how it feeds the next."""
        own = set(unit)
        for vertex, twin in zip(unit, following, strict=True):
            for ours, theirs in zip(self._sources[vertex], self._sources[twin], strict=True):
                if theirs in own and ours not in own:
                    self._carried[ours] = theirs

    def scene(self) -> Scene:
        """The finished scene, with a port for each value that enters or leaves it."""
        card_of, edgeless = self._card_of, self._edgeless
        needs = {vertex: self._needs(vertex) for vertex in card_of if vertex not in edgeless}
        entering = {s: None for each in needs.values() for s in each if s not in card_of}
        leaving = {vertex: users for vertex in needs if (users := self._users_outside(vertex))}
        first_port = len(self._cards)
        card_of.update(self._add_ports([v for v in entering if v not in edgeless], "in"))
        exits = self._add_ports(list(leaving), "out")
        if len(self._cards) - first_port > 2:
            self._letter_ports(exits)
        edges = Edges(self._cards, card_of, self._repeats.values(), self._form, edgeless)
        for vertex in self._behind_plumbing:
            edges.add_through_plumbing(vertex, self._sources)
        for vertex, sources in needs.items():
            edges.add_into(vertex, sources, self._leaves.get(card_of[vertex]))
            if vertex.opens and self._calls_into_a_frame(vertex):
                edges.add_call(vertex, self._first_card(self._frame_of_function[vertex.opens]))
        for vertex, port in exits.items():
            edges.add_exit(vertex, leaving[vertex], port)
        return Scene(tuple(self._cards), edges.finished(), tuple(self._frames), self._form)

    def _needs(self, vertex: Vertex) -> list[Vertex]:
        # Where the callee is in the same picture, what it captures goes straight to it.
        if vertex.opens and self._calls_into_a_frame(vertex):
            return vertex.sources()
        return self._sources[vertex]

    def _calls_into_a_frame(self, vertex: Vertex) -> bool:
        """Whether a vertex's callee is a frame of this picture, and its card opens no other."""
        extent = self._cards[self._card_of[vertex]].extent
        return vertex.opens in self._frame_of_function and not (extent and extent.opens is not None)

    def _users_outside(self, vertex: Vertex) -> list[Vertex]:
        """A vertex's users in other pictures. Empty if they are all in closures that capture it."""
        users = [
            u for u in self._users[vertex] if u not in self._card_of and u not in self._edgeless
        ]
        if users and any(user.region.outermost is vertex.region.outermost for user in users):
            return users
        return []

    def _first_card(self, frame: int) -> int:
        """The first card in a frame, or in a frame within it."""
        for index, card in enumerate(self._cards):
            around = card.group
            while around is not None and around != frame:
                around = self._frames[around].parent
            if around == frame:
                return index
        raise LookupError(f"frame {frame} has no card")

    def _add_ports(self, values: list[Vertex], title: str) -> dict[Vertex, int]:
        """Add ports for these values, and return the card of each."""
        first = len(self._cards)
        if len(values) > _MOST_PORTS:
            self._cards.append(Card("port", title, count(len(values), "value")))
            return dict.fromkeys(values, first)
        self._cards += [Card("port", title, type_text(value.type, False)) for value in values]
        return {value: first + index for index, value in enumerate(values)}

    def _letter_ports(self, exits: Mapping[Vertex, int]) -> None:
        """Letter the ports, so that what leaves one unit by "out A" enters the next by "in A"."""
        letters: dict[int, str] = {}
        for entering, leaving in self._carried.items():
            if entering in self._card_of and leaving in exits:
                unused = ascii_uppercase[len(set(letters.values()))]
                letters[self._card_of[entering]] = letters.setdefault(exits[leaving], unused)
        for port, letter in letters.items():
            if not (card := self._cards[port]).aside.endswith(" values"):
                self._cards[port] = replace(card, title=f"{card.title} {letter}")
