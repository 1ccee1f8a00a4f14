"""A scene: all that one picture says, with no geometry. Equal scenes are drawn once."""

from dataclasses import dataclass
from typing import NamedTuple

from ..graph.model import Vertex


class Extent(NamedTuple):
    """The vertices that a card stands for, in the scene set's list of vertices.

    They count from the first vertex of the block that the scene shows, so that one scene serves
    every block like it.
    """

    at: int
    size: int = 1
    #: How many equal units of ``size`` vertices follow one another.
    times: int = 1
    #: The scene that shows one unit or, with ``base``, the function that the vertex calls.
    opens: int | None = None
    #: Where that function's vertices start in the whole list.
    base: int | None = None


class Line(NamedTuple):
    text: str
    #: ``note``, ``weight``, ``type``, ``was``, ``caveat``, ``unimported`` or ``tag``.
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
    #: that holds any of the last three; ``side`` for a mask or table; ``parallel`` for a repeat
    #: whose units stand side by side; ``unimported`` for a node that TVM does not import, and for a
    #: block that holds one.
    states: tuple[str, ...] = ()
    #: The families of a block's operators, in order.
    swatches: tuple[str, ...] = ()
    backend: str = ""
    group: int | None = None
    extent: Extent | None = None
    #: Graphviz attributes from the author's callback.
    style: tuple[tuple[str, str], ...] = ()
    #: How many units a repeat has. Its extent counts them only where they are equal.
    units: int = 1
    #: In an open repeat: where its vertices start in each of the other units, and how many.
    twins: tuple[tuple[int, int], ...] = ()

    def ranges(self) -> list[tuple[int, int]]:
        """Where its vertices start and how many they are, with those of its twins."""
        extent = self.extent
        return [(extent.at, extent.size * extent.times), *self.twins] if extent else []


class Edge(NamedTuple):
    source: int
    target: int
    label: str = ""
    #: ``data``; ``removed``; ``loop``: to the next unit of a repeat; ``call``: to the group that
    #: holds the target; ``cut``: too long to draw, and named on a stub; ``side``: from a mask or
    #: table; ``after``: it carries no data, and only orders effects.
    kind: str = "data"


@dataclass(frozen=True, slots=True)
class Frame:
    """A frame around cards: a function's body, or a block that stands open."""

    title: str
    parent: int | None = None
    backend: str = ""
    mark: str = ""
    #: For a repeat. The cards in it have the extents of its first unit, and stand for all.
    extent: Extent | None = None
    units: int = 1


@dataclass(frozen=True, slots=True)
class Scene:
    cards: tuple[Card, ...]
    edges: tuple[Edge, ...]
    groups: tuple[Frame, ...] = ()
    #: As ``Graph.form``.
    form: str = "dataflow"
    #: Whether its cards follow one another in a line, with skips all along it.
    tangled: bool = False

    def around(self, group: int | None) -> list[int]:
        """That group and those that hold it, outermost first."""
        return [] if group is None else [*self.around(self.groups[group].parent), group]

    def extents(self) -> list[Extent]:
        parts: tuple[Card | Frame, ...] = (*self.cards, *self.groups)
        return [part.extent for part in parts if part.extent]


@dataclass
class SceneSet:
    """The first picture of a view graph, and one more for each distinct block that opens."""

    #: The first picture, then the others in the order in which a reader meets them.
    scenes: list[Scene]
    titles: list[str]
    #: What the cards' extents count in.
    vertices: list[Vertex]
    #: The names of the units of repeats, by their first vertex and size.
    unit_names: dict[tuple[int, int], str]

    def locate(self, vertex: int) -> tuple[int, int]:
        """The scene, and the card in it, that shows this vertex most closely."""
        extents = (extent for scene in self.scenes for extent in scene.extents())
        functions = {
            (s.opens, s.base) for s in extents if s.opens is not None and s.base is not None
        }
        for number, base in [(0, 0), *sorted(functions)]:
            while found := _covering(self.scenes[number], vertex - base):
                index, extent = found
                if extent.opens is None or extent.base is not None:
                    return number, index
                number, base = extent.opens, vertex - (vertex - base - extent.at) % extent.size
        raise LookupError(f"no card shows cell {vertex}")


def _covering(scene: Scene, offset: int) -> tuple[int, Extent] | None:
    parts: tuple[Card | Frame, ...] = (*scene.cards, *scene.groups)
    for index, part in enumerate(parts):
        if (extent := part.extent) and 0 <= offset - extent.at < extent.size * extent.times:
            return index, extent
    return None
