"""A picture of grids, with no geometry."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from .window import Window

#: A grid of up to this many cells has words, and a hook in HTML, for each cell.
MOST_LABELLED_CELLS = 1024
#: So many rows of labelled cells fill a page.
_TALLEST_LABELLED = 32
#: The element of a cell that holds none, such as padding.
NO_ELEMENT = -1


class Colour(NamedTuple):
    #: From 0, or ``GREY``.
    hue: int
    #: From 0, the lightest.
    shade: int


GREY = -1


class Paint(NamedTuple):
    """How a cell looks."""

    colour: Colour | None = None
    #: For a cell with two owners, the colour of its lower right half.
    second: Colour | None = None
    #: Neighbours with equal lines share an outline, in which the lines stand once.
    lines: tuple[str, ...] = ()
    texture: Literal["", "unknown", "padding"] = ""
    #: True if it differs from the step before.
    is_changed: bool = False
    #: Tells apart neighbours that have equal lines, and yet need an outline each.
    group: int = 0


class Panel(NamedTuple):
    """A table of cells: a whole grid, or one slice of it."""

    title: str
    #: The number of each row and column, as text.
    rows: Sequence[str]
    columns: Sequence[str]
    #: For each cell in row-major order: its position in ``Grid.paints``, and its element.
    paints: tuple[int, ...]
    elements: Sequence[int]


@dataclass(frozen=True)
class Elements:
    """The elements in a window on a buffer, and who owns each. They count in row-major order."""

    window: Window
    #: The name of each owner, such as ``laneid=3 warpid=0``.
    names: Mapping[int, str]
    #: The distinct sets of owners, and each element's position among those.
    sets: Sequence[tuple[int, ...]]
    set_of: Sequence[int]
    #: More numbers for each element, such as its register.
    details: Mapping[str, Sequence[int]] = field(default_factory=dict)
    #: For each set, what its owners do not say, such as that the element may be touched.
    remarks: Sequence[str] = ()


class Hooks(NamedTuple):
    """What the hook of each element of a window says, beside its index."""

    #: The distinct sets of attributes, such as ``{"owners": "laneid=3"}`` for ``data-owners``.
    attributes: Sequence[Mapping[str, str]]
    #: Each element's position among those.
    of_element: Sequence[int]


@dataclass(frozen=True)
class Grid:
    """One buffer, seen in one way."""

    buffer: str
    title: str
    #: Its shape, type and the like, in a few short lines.
    facts: Sequence[str]
    panels: Sequence[Panel]
    paints: Sequence[Paint]
    elements: Elements
    hooks: Hooks | None = None
    #: The lines for a cell, by its element, if each cell has its own.
    labels: Callable[[int], tuple[str, ...]] | None = None
    #: What its rows and columns count, where that is not the logical index.
    axes: tuple[str, str] = ("", "")
    use: Literal["", "read", "written", "read and written", "unknown"] = ""
    #: True if it is laid out by place, and not by logical index.
    is_inverse: bool = False
    #: True if it repeats a corner of another grid.
    is_close_up: bool = False
    #: What the reader must be told about it, in sentences.
    notes: Sequence[str] = ()
    #: If its panels form a table, how many are in a row of that.
    panels_in_a_row: int = 0

    @property
    def size(self) -> int:
        return sum(len(panel.paints) for panel in self.panels)


class Key(NamedTuple):
    """What some colours stand for or, with no entries, what the labels mean."""

    title: str
    entries: Sequence[tuple[Paint, str]]
    #: True if it explains the cells' own labels, and so is left out where those do not fit.
    needs_labels: bool = False


class NestEntry(NamedTuple):
    """One loop of the nest that is drawn above the accesses."""

    name: str
    #: ``= 2`` if it is fixed, and else its number of turns.
    text: str
    role: Literal["fixed", "colours", "free"]
    #: False for a loop that the options name, but that is around another statement.
    is_nested: bool = True


class ServedValues(NamedTuple):
    """The values of a fixed loop that one picture serves for, once its windows are moved."""

    values: Sequence[int]
    #: By buffer, dimension and value: how far the window must move.
    moves: Mapping[str, Sequence[Sequence[int]]]


@dataclass(frozen=True)
class GridPicture:
    """Grids that are drawn together, at one scale."""

    alt: str
    grids: Sequence[Grid]
    keys: Sequence[Key] = ()
    nest: Sequence[NestEntry] = ()
    #: The loops whose values are the owners, if the reader can step through those.
    stepped: str = ""
    #: For a picture that a reader steps to.
    serves: ServedValues | None = None

    def serving(self, values: ServedValues) -> GridPicture:
        return replace(self, serves=values)


class Numbering(dict[Paint, int]):
    """Gives each paint a number when it is first asked for."""

    def __missing__(self, paint: Paint) -> int:
        return self.setdefault(paint, len(self))


def in_slices(window: Window, paints: Sequence[Paint]) -> tuple[list[Panel], list[Paint]]:
    """The panels of a window whose elements have these paints, and the distinct paints."""
    numbering = Numbering()
    return panels_of(window, tuple(map(numbering.__getitem__, paints))), list(numbering)


def panels_of(window: Window, paints: tuple[int, ...]) -> list[Panel]:
    return [
        Panel(title, rows, columns, paints[positions.start : positions.stop], positions)
        for title, rows, columns, positions in window.slices()
    ]


def cut_panels(panels: Sequence[Panel], most_rows: int) -> list[Panel]:
    """Each panel in pieces of at most so many rows."""
    pieces = []
    for title, rows, columns, paints, elements in panels:
        for top in range(0, len(rows), most_rows):
            cells = slice(top * len(columns), (top + most_rows) * len(columns))
            own = rows[top : top + most_rows]
            pieces.append(Panel(title, own, columns, paints[cells], elements[cells]))
    return pieces


def cut_if_slender(panels: Sequence[Panel]) -> Sequence[Panel]:
    """Labelled panels that would run down several pages, in pieces that can stand side by side."""
    is_labelled = sum(len(each.paints) for each in panels) <= MOST_LABELLED_CELLS
    is_slender = len(panels[0].rows) > _TALLEST_LABELLED
    return cut_panels(panels, _TALLEST_LABELLED) if is_labelled and is_slender else panels
