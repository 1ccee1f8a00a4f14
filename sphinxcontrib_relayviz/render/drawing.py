"""A drawing: the finished pictures of one diagram, as plain data that can be cached."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple
from typing import Any, Literal, NamedTuple, TypeVar

from ..errors import Diagnostic
from ..graph import GeneratedCode
from ..views.costs.rows import TableRow
from ..views.graph.text.program_text import ProgramText
from .svg.markup import is_inert

__all__ = [
    "Costs",
    "DrawRequest",
    "Drawing",
    "Picture",
    "ProgramText",
    "StepDrawing",
    "Tab",
    "TableRow",
    "Target",
    "layouts_in",
]

_T = TypeVar("_T")

#: ``html``: SVG for the viewer. ``svg``: self-contained. ``dot``: for Graphviz to draw.
Target = Literal["html", "svg", "dot", "text"]


class DrawRequest(NamedTuple):
    """All that a drawing depends on, the style callback aside."""

    saved: str
    options: Mapping[str, Any]
    anchors: Mapping[str, str]
    target: Target


class Picture(NamedTuple):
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


class Costs(NamedTuple):
    """What the options ``costs``, ``color-by`` and ``view: table`` add to a tab."""

    #: A line under the picture.
    totals: str = ""
    #: A sentence on what the step moved.
    moved: str = ""
    #: Exact, where they are known.
    params: int | None = None
    macs: int | None = None
    #: The family of each shade with its words, after a title that has no family.
    legend: Sequence[tuple[str, str]] = ()
    columns: Sequence[str] = ()
    rows: Sequence[TableRow] = ()
    #: Equal for tabs of one graph whose vertices stand in the same order, as rows count in them.
    order: str = ""


class Tab(NamedTuple):
    """An entry function, or a schedule's loops, in one step."""

    #: Empty where the diagram has one tab only. It is the same in every step.
    label: str
    summary: str
    marks: dict[str, int]
    #: The first picture, then those that its cards open, by number.
    pictures: list[Picture]
    #: JSON for the viewer: see ``views.scene.details``.
    details: str = ""
    text: ProgramText | None = None
    #: Runs of vertices that the tab had one step earlier too: first here, first there, length.
    earlier: Sequence[tuple[int, int, int]] = ()
    costs: Costs = Costs()


class StepDrawing(NamedTuple):
    """One step of a series."""

    #: Empty where there is one step only.
    label: str
    #: Such as "33 → 21 operators", and whatever else the reader must be told.
    summary: str
    #: How many of what the summary counts are ``added``, ``removed`` and ``changed``.
    marks: dict[str, int]
    #: Empty if the step is either of the following.
    tabs: list[Tab]
    #: A run of passes that changed nothing. The summary names them.
    unchanged: Sequence[str] = ()
    generated: Sequence[GeneratedCode] = ()


class Drawing(NamedTuple):
    alt: str
    steps: list[StepDrawing]
    warnings: list[Diagnostic]
    #: The operators that may link to their documentation.
    operators: list[str]
    #: The anchors that were asked for and match a card.
    anchors: list[str]
    #: The cache's layouts that it was made from.
    layouts: list[str]

    def tabs(self) -> Iterator[Tab]:
        return (tab for step in self.steps for tab in step.tabs)

    def bodies(self) -> dict[str, int]:
        """A number for each distinct picture, in order of appearance."""
        distinct = dict.fromkeys(picture.body for tab in self.tabs() for picture in tab.pictures)
        return {body: number for number, body in enumerate(distinct)}

    def dumps(self) -> str:
        """JSON in which a picture's body is a number, in a list of the distinct ones."""
        bodies = self.bodies()

        def stored(tab: Tab) -> list[Any]:
            pictures = [(each.title, bodies[each.body], *each[2:]) for each in tab.pictures]
            return [*tab[:3], pictures, *tab[4:]]

        steps = [
            (*step[:3], [*map(stored, step.tabs)], step.unchanged, [*map(astuple, step.generated)])
            for step in self.steps
        ]
        data = list(bodies), self.alt, steps, *self[2:]
        return json.dumps(data, ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def loads(cls, text: str, target: str) -> Drawing | None:
        """None for anything but a well-formed drawing that is safe to put in a page."""
        try:
            bodies, alt, steps, warnings, *lists = json.loads(text)
            bodies = _texts(bodies)
            drawing = cls(
                _checked(str, alt),
                [_step(bodies, *step) for step in steps],
                [
                    Diagnostic(_checked(str, kind), _checked(str, said), *rest)
                    for kind, said, *rest in warnings
                ],
                *map(_texts, lists),
            )
            if not drawing._is_whole():
                return None
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            return None
        safe = target not in ("html", "svg") or all(is_inert(b, target == "svg") for b in bodies)
        return drawing if safe else None

    def _is_whole(self) -> bool:
        """Whether it starts with a picture, and has every picture that another refers to."""
        places = {
            (index, at, number)
            for index, step in enumerate(self.steps)
            for at, tab in enumerate(step.tabs)
            for number in range(len(tab.pictures))
        }
        return (0, 0, 0) in places and all(
            (not each.same_as or each.same_as in places)
            and 0 <= (each.loops or 0) < len(tab.pictures)
            for tab in self.tabs()
            for each in tab.pictures
        )


def layouts_in(text: str) -> list[str]:
    """Those of a stored drawing, even of one that is kept with no pictures."""
    try:
        return _texts(json.loads(text)[-1])
    except (ValueError, TypeError, LookupError, RecursionError):
        return []


def _step(
    bodies: list[str], label: Any, summary: Any, marks: Any, tabs: Any, unchanged: Any, code: Any
) -> StepDrawing:
    return StepDrawing(
        _checked(str, label),
        _checked(str, summary),
        _marks(marks),
        [_tab(bodies, *tab) for tab in tabs],
        tuple(_texts(unchanged)),
        tuple(GeneratedCode(*_texts(each)) for each in code),
    )


def _tab(bodies: list[str], label: Any, summary: Any, marks: Any, *rest: Any) -> Tab:
    pictures, details, text, earlier, costs = rest
    json.loads(details or "{}")  # The page's writer reads it, and must not be the one to fail.
    first, *others = (_picture(bodies, *picture) for picture in pictures)
    return Tab(
        _checked(str, label),
        _checked(str, summary),
        _marks(marks),
        [first, *others],
        _checked(str, details),
        text and _program_text(*text),
        tuple((int(here), int(there), int(length)) for here, there, length in earlier),
        _costs(*costs),
    )


def _picture(bodies: list[str], title: Any, body: Any, changed: Any, *rest: Any) -> Picture:
    same_as, loops, loops_first, base, (width, height) = rest
    return Picture(
        _checked(str, title),
        bodies[body],
        bool(changed),
        tuple(map(int, same_as)),
        _number(loops),
        bool(loops_first),
        _number(base),
        (int(width), int(height)),
    )


def _program_text(language: Any, text: Any, signs: Any, lines: Any, note: Any) -> ProgramText:
    spans = [(int(first), int(last)) for first, last in lines]
    return ProgramText(
        _checked(str, language),
        _checked(str, text),
        _checked(str, signs),
        spans,
        _checked(str, note),
    )


def _costs(totals: Any, moved: Any, params: Any, macs: Any, *rest: Any) -> Costs:
    legend, columns, rows, order = rest
    return Costs(
        _checked(str, totals),
        _checked(str, moved),
        _number(params),
        _number(macs),
        tuple((_checked(str, family), _checked(str, words)) for family, words in legend),
        tuple(_texts(columns)),
        tuple(
            TableRow(int(depth), _texts(cells), _number(vertex), int(size))
            for depth, cells, vertex, size in rows
        ),
        _checked(str, order),
    )


def _marks(marks: Any) -> dict[str, int]:
    return {mark: int(marks[mark]) for mark in ("added", "removed", "changed") if mark in marks}


def _number(value: Any) -> int | None:
    return None if value is None else _checked(int, value)


def _texts(values: Any) -> list[str]:
    return [_checked(str, value) for value in values]


def _checked(kind: type[_T], value: Any) -> _T:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}, not {type(value).__name__}")
    return value
