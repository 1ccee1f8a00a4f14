"""A scene: all that one picture says, with no geometry. Equal scenes are drawn once."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple


class Span(NamedTuple):
    """The cells that a card stands for, in the atlas's list of cells.

    They count from the first cell of the block that the scene shows, so that one scene serves
    every block like it.
    """

    at: int
    size: int = 1
    #: How many equal units of ``size`` cells follow one another.
    times: int = 1
    #: The scene that shows one unit or, with ``base``, the function that the cell calls.
    opens: int | None = None
    #: Where that function's cells start in the whole list.
    base: int | None = None


class Line(NamedTuple):
    text: str
    #: ``note``, ``weight``, ``type``, ``was``, ``caveat`` or ``tag``.
    kind: str = "note"


@dataclass(frozen=True, slots=True)
class Card:
    #: A node's kind, or ``block``, ``repeat``, ``port`` or ``stub``.
    kind: str
    title: str
    #: Lighter words after the title.
    aside: str = ""
    lines: tuple[Line, ...] = ()
    family: str = "plain"
    op: str = ""
    #: ``highlight``, ``focus``, ``added``, ``removed``, ``changed``; ``differs`` for a block
    #: that holds any of the last three.
    states: tuple[str, ...] = ()
    #: The families of a block's operators, in order.
    swatches: tuple[str, ...] = ()
    backend: str = ""
    group: int | None = None
    span: Span | None = None
    #: Graphviz attributes from the author's callback.
    style: tuple[tuple[str, str], ...] = ()


class Edge(NamedTuple):
    source: int
    target: int
    label: str = ""
    #: ``data``; ``removed``; ``loop``: to the next unit of a repeat; ``call``: to the group that
    #: holds the target; ``cut``: too long to draw, and named on a stub.
    kind: str = "data"


@dataclass(frozen=True, slots=True)
class Group:
    """A frame around cards: a function's body, or a block that stands open."""

    title: str
    parent: int | None = None
    backend: str = ""
    mark: str = ""
    span: Span | None = None


@dataclass(frozen=True, slots=True)
class Scene:
    cards: tuple[Card, ...]
    edges: tuple[Edge, ...]
    groups: tuple[Group, ...] = ()
    #: As ``Graph.form``.
    form: str = "dataflow"

    def around(self, group: int | None) -> list[int]:
        """That group and those that hold it, outermost first."""
        return [] if group is None else [*self.around(self.groups[group].parent), group]

    def spans(self) -> list[Span]:
        parts: tuple[Card | Group, ...] = (*self.cards, *self.groups)
        return [part.span for part in parts if part.span]
