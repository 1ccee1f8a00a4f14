"""A scene in the making: it is given cards for vertices, and works out the edges between them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from string import ascii_uppercase

from ..graph.effects import AFTER
from ..graph.model import Region, Vertex
from ..wording import count, some, type_text
from .cards import edge_label
from .model import Card, Edge, Frame, Scene

_MOST_PORTS, _MOST_RANGES = 4, 6

#: An edge's source, target and kind.
EdgeKey = tuple[int, int, str]
Neighbours = Mapping[Vertex, list[Vertex]]


class Turns:
    """The edges of a repeat that stands open, where one unit's cards stand for all of them.

    With no label, an edge into a series is for its first unit, and one out of it is from its last.
    Any other edge, and any edge of units that stand side by side, is there for each unit.
    """

    def __init__(self, units: Sequence[Sequence[Vertex]], parallel: bool) -> None:
        self.unit_of = {vertex: turn for turn, unit in enumerate(units) for vertex in unit}
        self._times, self._parallel = len(units), parallel
        #: For each edge and way ("to", "from", "in" or "on"), the units that have it.
        self._having: dict[tuple[EdgeKey, str], set[int]] = defaultdict(set)

    def is_loop(self, source: Vertex, user: Vertex) -> bool:
        ours, theirs = self.unit_of.get(source), self.unit_of.get(user)
        return ours is not None and theirs is not None and ours != theirs

    def note(self, edge: EdgeKey, source: Vertex, user: Vertex | None) -> None:
        start, end = self.unit_of.get(source), self.unit_of.get(user) if user else None
        if end is not None:
            self._having[edge, "to" if start is None else "in" if start == end else "on"].add(end)
        elif start is not None:
            self._having[edge, "from"].add(start)

    def label(self, edges: dict[EdgeKey, str], cards: Collection[int]) -> None:
        """Say which units have each edge, and drop the loops that go without saying."""
        every = set(range(self._times))
        usual = {"in": every, "on": every - {0}, "to": {0}, "from": {self._times - 1}}
        if self._parallel:
            usual |= {"to": every, "from": every}
        plain: dict[str, list[EdgeKey]] = defaultdict(list)
        for (edge, way), units in self._having.items():
            if edge[2] == "removed":
                continue
            if units == usual[way]:
                plain[way].append(edge)
            else:
                which = "each" if units == every else _numbered(units)
                said = f"{'to' if way == 'on' else way} {which}"
                edges[edge] = ", ".join(filter(None, (edges[edge], said)))
        # The next unit takes the last card's result wherever the first takes what comes in.
        implied = {(max(cards), target, "loop") for _, target, _ in plain["to"]}
        loops = {edge for edge, way in self._having if way == "on" and edge[2] == "loop"}
        if loops == implied == set(plain["on"]):
            for edge in loops:
                del edges[edge]


def _numbered(units: Collection[int]) -> str:
    runs = [
        [unit + 1 for _, unit in run]
        for _, run in groupby(enumerate(sorted(units)), lambda pair: pair[1] - pair[0])
    ]
    ranges = [f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"unit{'s' * (len(units) > 1)} {some(ranges, _MOST_RANGES)}"


class SceneBuilder:
    """No edge is drawn from or to a vertex that is ``quiet``."""

    def __init__(
        self, sources: Neighbours, users: Neighbours, form: str, quiet: Collection[Vertex] = ()
    ) -> None:
        self._sources, self._users, self._form, self._quiet = sources, users, form, quiet
        self._cards: list[Card] = []
        self._groups: list[Frame] = []
        self._card_of: dict[Vertex, int] = {}
        self._leaves: set[int] = set()
        self._frames: dict[Region, int] = {}
        #: The repeats that stand open, by their frames, outermost first.
        self._repeats: dict[int | None, Turns] = {}
        #: In the picture of a repeat's unit: the values that come in, and those that take over.
        self._carried: dict[Vertex, Vertex] = {}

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
        for turns in self._repeats.values():
            turns.label(edges, {card_of[vertex] for vertex in turns.unit_of})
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

    def _add_edges(self, vertex: Vertex, edges: dict[EdgeKey, str]) -> None:
        target = self._card_of[vertex]
        leaf = target in self._leaves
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
            if card != target or key[2] == "loop" or leaf:
                positions[key] += places[index : index + 1]
                for turns in self._repeats.values():
                    turns.note(key, source, vertex)
        for key, each in positions.items():
            if key not in edges:
                labelled = leaf and each and key[2] != "removed"
                edges[key] = edge_label(vertex, each, self._form) if labelled else ""
        if vertex.opens and self._tied(vertex):
            frame = self._frames[vertex.opens]
            inner = (index for index in range(len(self._cards)) if self._within(index, frame))
            edges[target, next(inner), "call"] = ""

    def _kind(self, source: Vertex, user: Vertex, ordering: bool) -> str:
        if "removed" in (source.mark, user.mark):
            return "removed"
        if any(turns.is_loop(source, user) for turns in self._repeats.values()):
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
