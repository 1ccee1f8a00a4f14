"""The parts that a tab is made of. They are plain data, and are cached as JSON.

Each output has one function that takes any part, and knows no view:

================================== ==================================================
``html/parts.py``                  HTML, for the viewer
``text/whole.py``                  Plain text
``single_page/panels.py``          SVG, for a single file
``ext/diagrams/printed.py``        Docutils nodes and image files, for a builder
================================== ==================================================
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from ..views.costs.rows import TableRow
from ..views.graph.text.program_text import ProgramText

__all__ = [
    "Chart",
    "Code",
    "Frame",
    "GraphPictures",
    "Legend",
    "Note",
    "Part",
    "Picture",
    "Program",
    "ProgramText",
    "Table",
    "TableRow",
]


class Picture(NamedTuple):
    """One picture of cards and edges."""

    #: Empty for a tab's first picture; the block's name for the others.
    title: str
    #: SVG, DOT's statements or a listing, as was asked for.
    body: str
    #: True if it holds a mark.
    changed: bool = False
    #: The step, tab and number of an earlier picture that says the same, if there is one.
    same_as: tuple[int, ...] = ()
    #: For a kernel's dataflow, the number of the picture of its loops.
    loops: int | None = None
    #: True if those loops differ from the step before, and the dataflow does not.
    loops_first: bool = False
    #: For a kernel's loops, where their vertices start.
    base: int | None = None
    #: Its width and height. Zeros for a listing.
    size: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class GraphPictures:
    """A graph's picture, with those of the blocks that its cards open. A tab has one at most."""

    #: The first picture, then the blocks by number.
    pictures: list[Picture]
    #: JSON for the viewer: see ``views.scene.details``.
    details: str = ""
    #: Runs of vertices that the tab had one step earlier too: first here, first there, length.
    earlier: Sequence[tuple[int, int, int]] = ()
    #: Equal for parts of one graph that number its vertices alike, so that one can link to another.
    order: str = ""
    #: The exact totals of ``costs``, where they are known.
    params: int | None = None
    macs: int | None = None
    kind: Literal["picture"] = "picture"


class Frame(NamedTuple):
    """A chart as it is for another value of a loop, which a reader can step to."""

    loop: str
    value: int
    #: How many values the loop takes, with those that have no frame.
    turns: int
    #: As the chart's own. The frame of the value that the chart itself shows has none.
    width: int = 0
    height: int = 0
    shapes: str = ""
    data: str = ""


@dataclass(frozen=True)
class Chart:
    """A picture that a view draws itself, such as a grid or a timeline.

    Charts that follow one another in a tab stand side by side, as many as fit.
    """

    #: Shown above it. It may be empty.
    title: str
    #: What it shows, for a reader who cannot see it.
    alt: str
    #: In pixels.
    width: int
    height: int
    #: What goes inside its ``<svg>``: the elements and attributes that ``svg/markup.py`` allows.
    #: Classes give the colours, so that a dark page can change them.
    shapes: str
    #: The same for a terminal.
    text: str
    #: Names its style sheet, ``static/charts/<look>.css``. The ``<svg>`` has the class
    #: ``rv-chart-<look>``.
    look: str = ""
    #: JSON for the script of its look. In a page, it is packed together with the frames.
    data: str = ""
    frames: Sequence[Frame] = ()
    kind: Literal["chart"] = "chart"


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[TableRow]
    #: How many columns hold words. The rest hold numbers, and are set to the right.
    columns_of_words: int = 1
    #: As ``GraphPictures.order``, if its rows name vertices.
    order: str = ""
    kind: Literal["table"] = "table"


@dataclass(frozen=True)
class Code:
    """An ordinary code block."""

    #: The name of its Pygments lexer.
    language: str
    text: str
    title: str = ""
    #: Says what is left out of it.
    note: str = ""
    kind: Literal["code"] = "code"


@dataclass(frozen=True)
class Program:
    """The text beside a picture, whose lines are tied to cards. A tab has one at most."""

    text: ProgramText
    kind: Literal["program"] = "program"


@dataclass(frozen=True)
class Note:
    """A sentence or two."""

    text: str
    #: A ``summary`` goes with the tab's heading, and is kept where its pictures are left out. So is
    #: an ``item``, which makes a list with those next to it.
    role: Literal["summary", "item", "totals", "remark"] = "remark"
    kind: Literal["note"] = "note"


@dataclass(frozen=True)
class Legend:
    #: The name of each colour in the palette, with its words. A title has no colour.
    keys: Sequence[tuple[str, str]]
    kind: Literal["legend"] = "legend"


Part: TypeAlias = GraphPictures | Chart | Table | Code | Program | Note | Legend
