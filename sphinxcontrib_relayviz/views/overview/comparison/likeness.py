"""Finds the units of a repeat that one picture can stand for."""

from collections.abc import Callable, Hashable, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from ....graph import Node
from ...graph.model import Vertex
from ...scene.cards import region_title, states_of
from ..blocks import Block
from ..bodies import Bodies
from .variation import has_own_scales

#: The author's callback, which gives Graphviz attributes for a node.
Style = Callable[[Node], tuple[tuple[str, str], ...]]


class _Look(NamedTuple):
    """What is seen of a block once it is opened."""

    #: All that its pictures show, but for scalars and names.
    picture: list[object]
    #: The values that it reads, in the order in which it first does.
    inputs: list[Vertex]


class Likeness:
    """Compares blocks vertex by vertex. Scalars may differ, as a card can say that they vary."""

    def __init__(self, bodies: Bodies, edgeless: Set[Vertex], style: Style | None) -> None:
        self._bodies, self._edgeless, self._style = bodies, edgeless, style
        self._runs: dict[Block, list[list[Block]]] = {}

    def equal_runs(self, repeat: Block) -> list[list[Block]]:
        """The units of a repeat, in runs that look the same and are wired alike."""
        if repeat not in self._runs:
            self._runs[repeat] = self._find_runs(repeat.parts)
        return self._runs[repeat]

    def is_uniform(self, block: Block) -> bool:
        """Whether a block is a repeat, and one picture can stand for all of its units."""
        return block.is_repeat and len(self.equal_runs(block)) == 1

    def are_equal(self, blocks: Sequence[Block]) -> bool:
        """Whether these blocks look the same, however they are wired to one another."""
        first = self._look(blocks[0]).picture
        return all(self._look(block).picture == first for block in blocks[1:])

    def _find_runs(self, units: Sequence[Block]) -> list[list[Block]]:
        runs: list[list[Block]] = []
        #: Of the last run: its picture, how its units are wired, and all but its last unit.
        picture: list[object] = []
        wiring: list[int | None] | None = None
        earlier: set[Vertex] = set()
        for unit in units:
            look = self._look(unit)
            if look.picture == picture and earlier.isdisjoint(look.inputs):
                place = {vertex: index for index, vertex in enumerate(runs[-1][-1].vertices)}
                # Each input comes from the same place in the unit before, or from outside.
                links = [place.get(source) for source in look.inputs]
                if wiring in (None, links):
                    earlier.update(place)
                    runs[-1].append(unit)
                    wiring = links
                    continue
            runs.append([unit])
            picture, wiring, earlier = look.picture, None, set()
        return runs

    def _look(self, unit: Block) -> _Look:
        place = {vertex: index for index, vertex in enumerate(unit.vertices)}
        inputs: dict[Vertex, int] = {}
        picture: list[object] = [
            (b.kind, b.title, b.note, b.role, len(b.parts)) for b in unit.walk()
        ]
        around = unit.region or unit.vertices[0].region
        for vertex in unit.vertices:
            region = vertex.region
            picture += (
                self._card(vertex),
                self._edges(vertex, place, inputs),
                region is not around and (region_title(region), region.mark),
            )
        return _Look(picture, list(inputs))

    def _card(self, vertex: Vertex) -> object:
        """What the card of a vertex shows, but for its operands."""
        node = vertex.node
        return (
            (node.kind, node.op, node.label, node.notes, node.family, node.effect, node.writes),
            (vertex.type, vertex.opens, states_of(vertex), vertex.differences, vertex.places),
            None if node.attrs and has_own_scales(node) else node.attrs,
            vertex.region.backend,
            self._style and self._style(node),
        )

    def _edges(self, vertex: Vertex, place: dict[Vertex, int], inputs: dict[Vertex, int]) -> object:
        """The sources, operands and outside users of a vertex. New ``inputs`` are numbered."""
        edgeless = self._edgeless
        sources = [
            (
                place[s] if s in place else ~inputs.setdefault(s, len(inputs)),
                s.type,
                s in edgeless,
                s.mark == "removed",
            )
            for s in self._bodies.sources[vertex]
        ]
        operands = [
            # Which member it takes of a tuple from outside is like a layer's number.
            (role, member if s in place else bool(member))
            if isinstance(s, Vertex)
            else (s.kind, s.type, s.value is None)
            for role, s, member in vertex.operands
        ]
        users = self._bodies.users[vertex]
        return (
            sources,
            operands,
            {(u in edgeless, u.mark == "removed") for u in users if u not in place},
        )


def subrepeat(repeat: Block, units: Sequence[Block]) -> Block:
    """One block for some neighbouring units of a repeat: a shorter repeat, or the only unit."""
    return Block.of(repeat.kind, units) if len(units) > 1 else units[0]


def representative(vertices: Sequence[Vertex]) -> Vertex:
    """One vertex for all these, with "varies" for each scalar, attribute or member that does."""
    first, *others = vertices
    if not others:
        return first
    operands = list(first.operands)
    for position, operand in enumerate(operands):
        if isinstance(node := operand.source, Node):
            if any(_value(v, position) != node.value for v in others):
                operands[position] = operand._replace(source=replace(node, value="varies"))
        elif operand.member and any(_member(v, position) != operand.member for v in others):
            operands[position] = operand._replace(member="member varies")
    attrs = first.node.attrs
    varying = {n for other in others for n in attrs if other.node.attrs.get(n) != attrs[n]}
    if not varying and operands == first.operands:
        return first
    defaults = tuple(name for name in first.node.defaults if name not in varying)
    attrs = {name: "varies" if name in varying else value for name, value in attrs.items()}
    return replace(
        first, node=replace(first.node, attrs=attrs, defaults=defaults), operands=operands
    )


def _value(vertex: Vertex, position: int) -> Hashable:
    """The value of the constant that is a vertex's operand at this position, if there is one."""
    sources = [source for _, source, _ in vertex.operands[position : position + 1]]
    return sources[0].value if sources and isinstance(sources[0], Node) else None


def _member(vertex: Vertex, position: int) -> str:
    return vertex.operands[position].member if position < len(vertex.operands) else ""
