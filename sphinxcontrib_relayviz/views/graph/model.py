"""The part of a graph that is drawn, with a vertex for each card of the fully opened picture."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ...graph import Function, Node, Type

#: The kinds of vertex where data enters a picture, and where it leaves.
SOURCES = frozenset({"input", "weight", "upstream"})
SINKS = frozenset({"output", "downstream"})


class Difference(NamedTuple):
    """One way in which a vertex or a function differs from its earlier self."""

    #: Such as ``axis=(0)``.
    text: str
    #: ``was`` for what it had before, and ``now`` for what it has gained.
    tense: str = "was"

    def __str__(self) -> str:
        return f"{self.tense} {self.text}"


@dataclass(eq=False, slots=True)
class Region:
    """The body of one function, as it is drawn."""

    function: Function
    #: The region that it is drawn inside, in place of its only call. None if it stands apart.
    parent: Region | None = None
    #: True for the functions that the author asked to see.
    root: bool = False
    #: True in a loop nest, where a vertex's one operand is the vertex that encloses it.
    is_nest: bool = False
    output: Vertex | None = None
    #: In a diff: ``added``, ``removed``, or ``changed`` where its attributes differ.
    mark: str = ""
    #: For a changed one, how its attributes differ.
    differences: tuple[Difference, ...] = ()

    def lineage(self) -> Iterator[Region]:
        """This region, then each one around it."""
        region: Region | None = self
        while region:
            yield region
            region = region.parent

    @property
    def outermost(self) -> Region:
        return self.parent.outermost if self.parent else self

    @property
    def backend(self) -> str:
        return self.function.backend or (self.parent.backend if self.parent else "")


class Operand(NamedTuple):
    role: str
    #: The vertex that computes it, or the weight or constant that is folded into its user.
    source: Vertex | Node
    #: The member that it takes, where the source is a tuple: ``.1``.
    member: str = ""

    @property
    def type(self) -> Type | None:
        """That of its source, or of the member that it takes."""
        found = self.source.type
        for index in map(int, self.member.split(".")[1:]):
            found = found.fields[index] if found and index < len(found.fields) else None
        return found


@dataclass(eq=False, slots=True)
class Vertex:
    node: Node
    region: Region
    #: The type to show: the node's, or that of the only member of it that is used.
    type: Type | None = None
    operands: list[Operand] = field(default_factory=list, repr=False)
    #: Where each operand stands, if not simply in order: (0, 1) is the 2nd member of the 1st.
    places: tuple[tuple[int, ...], ...] = ()
    #: The function that it calls or stands for, where that is drawn apart.
    opens: Region | None = None
    #: In a diff: ``added``, ``removed`` or ``changed``. ``was`` is the vertex before the change.
    mark: str = ""
    was: Vertex | None = None
    differences: tuple[Difference, ...] = ()
    #: For a removed one, the vertex that took its place or else read it, if that can be told.
    replacement: Vertex | None = field(default=None, repr=False)
    #: In a diff, the removed vertices that used to be among its operands.
    lost: tuple[Vertex, ...] = field(default=(), repr=False)
    highlighted: bool = False
    focused: bool = False
    #: True if it is part of a match of the option ``match``.
    matched: bool = False
    #: The states of the vertices in the function that it opens, where those are out of sight.
    holds: tuple[str, ...] = ()
    #: Its node's id in the graph. None for an output, a stub, a constant result, a removed one.
    position: int | None = None

    @property
    def is_input(self) -> bool:
        """Whether data enters the picture here: it is an input, or stands for what was cropped."""
        return self.node.kind in ("input", "upstream")

    @property
    def in_kernel(self) -> bool:
        """Whether it is in a TIR function that is only seen by opening a call."""
        return self.region.function.kind == "tir" and not self.region.root

    @property
    def name(self) -> str:
        """Its value's name. Empty where nn.Module has named it after an operand's operator."""
        name = self.node.name
        if name and self.node.op:
            bare = name.rstrip("0123456789_")
            if any(source.node.op.rpartition(".")[2] == bare for source in self.sources()):
                return ""
        return name

    def sources(self) -> list[Vertex]:
        """The vertices with an edge to it: its operands, then those that it lost."""
        live = [each.source for each in self.operands if isinstance(each.source, Vertex)]
        return [*live, *self.lost] if self.lost else live

    def redirect(self, replacements: Mapping[Vertex, Vertex]) -> None:
        """Take the edges into it from the replacements of their sources."""
        self.operands = [
            each._replace(source=replacements[each.source])
            if isinstance(each.source, Vertex) and each.source in replacements
            else each
            for each in self.operands
        ]
        self.lost = tuple(replacements.get(source, source) for source in self.lost)

    def folded(self) -> list[tuple[str, Node]]:
        return [(each.role, each.source) for each in self.operands if isinstance(each.source, Node)]


@dataclass
class ViewGraph:
    #: In program order.
    vertices: list[Vertex]
    #: As ``Graph.form``.
    form: str = "dataflow"
    #: In a diff, what each vertex of the earlier view graph became, if it is still there.
    successors: dict[Vertex, Vertex] = field(default_factory=dict)
    #: In a diff, how many vertices moved between functions that both sides have.
    regrouped: int = 0
    #: In a diff, how many functions are gone, though their vertices may remain.
    dissolved: int = 0

    def users(self) -> dict[Vertex, list[Vertex]]:
        users: dict[Vertex, list[Vertex]] = {vertex: [] for vertex in self.vertices}
        for vertex in self.vertices:
            for source in vertex.sources():
                users[source].append(vertex)
        return users

    def regions(self) -> list[Region]:
        """Every region that holds a vertex, directly or not, in order of appearance."""
        innermost = dict.fromkeys(vertex.region for vertex in self.vertices)
        return list(dict.fromkeys(each for region in innermost for each in region.lineage()))
