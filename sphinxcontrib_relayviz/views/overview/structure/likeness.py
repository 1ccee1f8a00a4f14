"""Which units of a repeat one picture can stand for, and how they are wired to each other."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ....graph import Node
from ...graph.model import Vertex
from ...scene.cards import region_title, states_of
from ..blocks import Block
from ..bodies import Bodies
from ..operations import QUANTISING, bare_name, neutral_name

Style = Callable[[Node], tuple[tuple[str, str], ...]]


class _Look(NamedTuple):
    #: All that its pictures show, but for scalars and names.
    picture: list[object]
    #: The values that it reads, in the order in which it first does.
    inputs: list[Vertex]


class Likeness:
    def __init__(self, bodies: Bodies, quiet: set[Vertex], style: Style | None) -> None:
        self._bodies, self._quiet, self._style = bodies, quiet, style
        self._runs: dict[Block, list[Block]] = {}

    def runs(self, repeat: Block) -> list[Block]:
        """Its units, with equal neighbours joined in repeats. One run means that all are equal."""
        if repeat not in self._runs:
            runs = [subrepeat(repeat, units) for units in self._equal_units(repeat.parts)]
            self._runs[repeat] = runs
            self._runs.update((run, [run]) for run in runs if run not in repeat.parts)
        return self._runs[repeat]

    def is_uniform(self, block: Block) -> bool:
        return block.is_repeat and len(self.runs(block)) == 1

    def are_equal(self, blocks: Sequence[Block]) -> bool:
        first = self._look(blocks[0]).picture
        return all(self._look(block).picture == first for block in blocks[1:])

    def _equal_units(self, units: Sequence[Block]) -> list[list[Block]]:
        runs: list[list[Block]] = []
        earlier: set[Vertex] = set()
        last, wiring = None, None
        for unit in units:
            look = self._look(unit)
            equal = last is not None and look.picture == last.picture
            if last and equal and earlier.isdisjoint(look.inputs):
                place = {vertex: index for index, vertex in enumerate(runs[-1][-1].vertices)}
                # Each input comes from the same place in the unit before, or from outside.
                links = [place.get(source) for source in look.inputs]
                if wiring in (None, links):
                    earlier.update(place)
                    runs[-1].append(unit)
                    last, wiring = look, links
                    continue
            runs.append([unit])
            earlier, last, wiring = set(), look, None
        return runs

    def _look(self, unit: Block) -> _Look:
        place = {vertex: index for index, vertex in enumerate(unit.vertices)}
        inputs: dict[Vertex, int] = {}
        picture: list[object] = [
            (b.kind, b.title, b.note, b.role, len(b.parts)) for b in unit.walk()
        ]
        sources, users, quiet = self._bodies.sources, self._bodies.users, self._quiet
        around = unit.region or unit.vertices[0].region
        for vertex in unit.vertices:
            node = vertex.node
            picture += (
                (node.kind, node.op, node.label, node.notes, node.family, node.effect, node.writes),
                (vertex.type, vertex.opens, states_of(vertex), vertex.differences, vertex.places),
                None if has_own_scales(node) else node.attrs,
                [
                    (
                        place[s] if s in place else ~inputs.setdefault(s, len(inputs)),
                        s.type,
                        s in quiet,
                        s.mark == "removed",
                    )
                    for s in sources[vertex]
                ],
                [
                    # Which member it takes of a tuple from outside is like a layer's number.
                    (role, member if s in place else bool(member))
                    if isinstance(s, Vertex)
                    else (s.kind, s.type, s.value is None)
                    for role, s, member in vertex.operands
                ],
                {
                    (user in quiet, user.mark == "removed")
                    for user in users[vertex]
                    if user not in place
                },
                vertex.region is not around and (region_title(vertex.region), vertex.region.mark),
                vertex.region.backend,
                self._style and self._style(node),
            )
        return _Look(picture, list(inputs))


def subrepeat(repeat: Block, units: Sequence[Block]) -> Block:
    """Some neighbours among its units, as a repeat of their own if they are several."""
    return Block.of(repeat.kind, units) if len(units) > 1 else units[0]


def has_own_scales(node: Node) -> bool:
    """Whether its attributes are a layer's own quantisation parameters."""
    return bool(node.attrs) and neutral_name(bare_name(node)) in QUANTISING


def representative(vertices: Sequence[Vertex]) -> Vertex:
    """The first of these, saying "varies" for each scalar, attribute or member that differs."""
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
    sources = [source for _, source, _ in vertex.operands[position : position + 1]]
    return sources[0].value if sources and isinstance(sources[0], Node) else None


def _member(vertex: Vertex, position: int) -> str:
    return vertex.operands[position].member if position < len(vertex.operands) else ""
