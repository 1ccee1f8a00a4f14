"""A flow: the part of a graph that is drawn, as one cell for each card of the opened picture."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..graph import Function, Node, Type

#: The kinds of cell where data enters a picture, and where it leaves.
SOURCES = frozenset({"input", "weight", "upstream"})
SINKS = frozenset({"output", "downstream"})


@dataclass(eq=False, slots=True)
class Region:
    """The body of a function."""

    function: Function
    #: The region that it is drawn inside, in place of its only call. None if it stands apart.
    parent: Region | None = None
    #: True for the functions that the author asked to see.
    root: bool = False
    output: Cell | None = None
    mark: str = ""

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
    #: The cell that computes it, or the weight or constant that is folded into its user.
    source: Cell | Node
    #: The member that it takes, where the source is a tuple: ``.1``.
    member: str = ""


@dataclass(eq=False, slots=True)
class Cell:
    node: Node
    region: Region
    #: The type to show: the node's, or that of the only member of it that is used.
    type: Type | None = None
    operands: list[Operand] = field(default_factory=list, repr=False)
    #: The function that it calls or stands for, where that is drawn apart.
    opens: Region | None = None
    #: ``added``, ``removed`` or ``changed``; for the last, its earlier self.
    mark: str = ""
    was: Cell | None = None
    highlighted: bool = False
    focused: bool = False
    #: The states of the cells in the function that it opens, where those are out of sight.
    holds: tuple[str, ...] = ()

    @property
    def in_kernel(self) -> bool:
        """Whether it is in a TIR function that is only seen by opening a call."""
        return self.region.function.kind == "tir" and not self.region.root

    @property
    def name(self) -> str:
        """Its value's name, unless that is an operand's operator: nn.Module names a bias so."""
        name = self.node.name
        if name and self.node.op:
            bare = name.rstrip("0123456789_")
            if any(source.node.op.rpartition(".")[2] == bare for source in self.sources()):
                return ""
        return name

    def sources(self) -> list[Cell]:
        return [source for _, source, _ in self.operands if isinstance(source, Cell)]

    def folded(self) -> list[tuple[str, Node]]:
        return [(role, source) for role, source, _ in self.operands if isinstance(source, Node)]


@dataclass
class Flow:
    #: In program order.
    cells: list[Cell]
    #: As ``Graph.form``.
    form: str = "dataflow"
    #: In a diff, what each cell of the earlier flow became, if it is still there.
    successors: dict[Cell, Cell] = field(default_factory=dict)

    def users(self) -> dict[Cell, list[Cell]]:
        users: dict[Cell, list[Cell]] = {cell: [] for cell in self.cells}
        for cell in self.cells:
            for source in cell.sources():
                users[source].append(cell)
        return users

    def regions(self) -> list[Region]:
        """Every region that holds a cell, directly or not, in order of appearance."""
        innermost = dict.fromkeys(cell.region for cell in self.cells)
        return list(dict.fromkeys(each for region in innermost for each in region.lineage()))
