"""A scene in the making: it is given cards for cells, and works out the edges between them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from .bodies import Bodies
from .cards import edge_label
from .flow import Cell, Region
from .scene import Card, Edge, Group, Scene
from .wording import count, type_text

_MOST_PORTS = 4


class Sketch:
    def __init__(self, bodies: Bodies, form: str) -> None:
        self._bodies, self._form = bodies, form
        self._cards: list[Card] = []
        self._groups: list[Group] = []
        self._card_of: dict[Cell, int] = {}
        self._leaves: set[int] = set()
        self._frames: dict[Region, int] = {}
        #: For each repeat that stands open, the unit that each of its cells is in.
        self._turns: list[dict[Cell, int]] = []

    def add(self, card: Card, cells: Sequence[Cell], leaf: bool) -> None:
        if leaf:
            self._leaves.add(len(self._cards))
        self._card_of.update(dict.fromkeys(cells, len(self._cards)))
        self._cards.append(card)

    def frame(self, group: Group, called: Region | None = None) -> int:
        if called:
            self._frames[called] = len(self._groups)
        self._groups.append(group)
        return len(self._groups) - 1

    def repeat(self, units: Sequence[Sequence[Cell]]) -> None:
        """Let the cards of the first unit stand for the other units too."""
        cards = [self._card_of[cell] for cell in units[0]]
        for unit in units[1:]:
            self._card_of.update(zip(unit, cards, strict=True))
        self._turns.append({cell: turn for turn, unit in enumerate(units) for cell in unit})

    def scene(self) -> Scene:
        inside = list(self._card_of)
        needed = dict.fromkeys(s for cell in inside for s in self._needs(cell))
        users = self._bodies.users
        results = [c for c in inside if any(u not in self._card_of for u in users[c])]
        self._card_of.update(self._ports([c for c in needed if c not in self._card_of], "in"))
        edges: dict[tuple[int, int, str], str] = {}
        for cell in inside:
            self._add_edges(cell, edges)
        for cell, port in self._ports([c for c in results if not self._captured(c)], "out").items():
            kinds = {self._kind(cell, u) for u in users[cell] if u not in self._card_of}
            edges[self._card_of[cell], port, "data" if "data" in kinds else "removed"] = ""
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
            cards = {self._card_of[cell] for cell in turn}
            loops = [edge for edge in edges if edge[2] == "loop" and edge[0] in cards]
            if all(source == max(cards) for source, _, _ in loops):
                for edge in loops:
                    del edges[edge]

    def _needs(self, cell: Cell) -> list[Cell]:
        # Where the function is in the same picture, what it captures goes straight to it.
        return cell.sources() if self._tied(cell) else self._bodies.sources[cell]

    def _tied(self, cell: Cell) -> bool:
        span = self._cards[self._card_of[cell]].span
        return cell.opens in self._frames and not (span and span.opens is not None)

    def _captured(self, cell: Cell) -> bool:
        """Whether all that use it from outside this picture are functions written within it."""
        home = cell.region.outermost
        outside = (user for user in self._bodies.users[cell] if user not in self._card_of)
        return all(user.region.outermost is not home for user in outside)

    def _ports(self, cells: list[Cell], title: str) -> dict[Cell, int]:
        first = len(self._cards)
        if len(cells) > _MOST_PORTS:
            self._cards.append(Card("port", title, count(len(cells), "value")))
            return dict.fromkeys(cells, first)
        self._cards += [Card("port", title, type_text(cell.type, False)) for cell in cells]
        return {cell: first + index for index, cell in enumerate(cells)}

    def _add_edges(self, cell: Cell, edges: dict[tuple[int, int, str], str]) -> None:
        target = self._card_of[cell]
        leaf = target in self._leaves
        positions: dict[tuple[int, str], list[int]] = defaultdict(list)
        for position, (_, source, _) in enumerate(cell.operands):
            if isinstance(source, Cell):
                positions[self._card_of[source], self._kind(source, cell)].append(position)
        for source in self._needs(cell)[sum(map(len, positions.values())) :]:
            positions.setdefault((self._card_of[source], self._kind(source, cell)), [])
        for (card, kind), each in positions.items():
            if (card != target or kind == "loop" or leaf) and (card, target, kind) not in edges:
                label = edge_label(cell, each, self._form) if leaf and each else ""
                edges[card, target, kind] = label if kind != "removed" else ""
        if cell.opens and self._tied(cell):
            frame = self._frames[cell.opens]
            inner = (index for index in range(len(self._cards)) if self._within(index, frame))
            edges[target, next(inner), "call"] = ""

    def _kind(self, source: Cell, user: Cell) -> str:
        for turn in self._turns:
            if source in turn and user in turn and turn[source] != turn[user]:
                return "loop"
        return "removed" if "removed" in (source.mark, user.mark) else "data"

    def _within(self, card: int, frame: int) -> bool:
        group = self._cards[card].group
        while group is not None and group != frame:
            group = self._groups[group].parent
        return group == frame
