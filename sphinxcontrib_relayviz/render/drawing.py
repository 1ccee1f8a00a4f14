"""A drawing: the finished pictures of one diagram, as plain data that can be cached."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, TypeVar

from ..errors import Diagnostic
from ..records import Decoder, as_data
from .parts import Chart, GraphPictures, Part, Picture, Program, ProgramText
from .svg.markup import chart_svg, frame_svg, is_inert

_P = TypeVar("_P")
_decode = Decoder().decode

#: ``html``: SVG for the viewer. ``svg``: for files, PDF and PNG. ``dot``: Graphviz's source.
Target = Literal["html", "svg", "dot", "text"]


class DrawRequest(NamedTuple):
    """All that a drawing depends on, the style callback aside."""

    saved: str
    options: Mapping[str, Any]
    anchors: Mapping[str, str]
    target: Target


class Tab(NamedTuple):
    """What a diagram shows at one time, such as one function in one step."""

    #: Empty where the diagram has one tab only. It is the same in every step.
    label: str
    summary: str
    #: How many of what the summary counts are ``added``, ``removed`` and ``changed``.
    marks: dict[str, int]
    #: In reading order.
    parts: list[Part]

    def parts_of(self, kind: type[_P]) -> list[_P]:
        return [part for part in self.parts if isinstance(part, kind)]

    @property
    def graph(self) -> GraphPictures | None:
        return next(iter(self.parts_of(GraphPictures)), None)

    @property
    def pictures(self) -> list[Picture]:
        """Those of its graph. Empty if it has none."""
        return graph.pictures if (graph := self.graph) else []

    @property
    def text(self) -> ProgramText | None:
        return next((program.text for program in self.parts_of(Program)), None)

    def with_graph(self, **fields: Any) -> Tab:
        """A copy in which these fields of its ``GraphPictures`` are changed."""
        graph = self.graph
        parts = [replace(part, **fields) if part is graph else part for part in self.parts]
        return self._replace(parts=parts)


class StepDrawing(NamedTuple):
    """One step of a series."""

    #: Empty where there is one step only.
    label: str
    #: Such as "33 → 21 operators", and whatever else the reader must be told.
    summary: str
    #: As ``Tab.marks``, for the whole step.
    marks: dict[str, int]
    #: Empty for a run of passes that changed nothing.
    tabs: list[Tab]
    #: The names of those passes. The summary has them too.
    unchanged: Sequence[str] = ()


class Drawing(NamedTuple):
    alt: str
    steps: list[StepDrawing]
    warnings: list[Diagnostic]
    #: The operators that may link to their documentation.
    operators: Sequence[str] = ()
    #: The anchors that were asked for and match a card.
    anchors: Sequence[str] = ()
    #: Whether its series has generated code, shown or not.
    has_generated_code: bool = False
    #: The cache's layouts that it was made from.
    layouts: Sequence[str] = ()

    def tabs(self) -> Iterator[Tab]:
        return (tab for step in self.steps for tab in step.tabs)

    @property
    def has_pictures(self) -> bool:
        """False if it is all tables, code and notes, which any document can hold as they are."""
        return any(tab.graph or tab.parts_of(Chart) for tab in self.tabs())

    def bodies(self) -> dict[str, int]:
        """A number for each distinct picture of a graph, in order of appearance."""
        distinct = dict.fromkeys(picture.body for tab in self.tabs() for picture in tab.pictures)
        return {body: number for number, body in enumerate(distinct)}

    def dumps(self) -> str:
        """JSON that holds each distinct picture once: their list, then the drawing."""
        bodies = self.bodies()
        stored = self._with_bodies(lambda body: str(bodies[body]))
        data = list(bodies), stored
        return json.dumps(data, default=as_data, ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def loads(cls, text: str, target: str) -> Drawing | None:
        """None for anything but a well-formed drawing that is safe to put in a page."""
        try:
            bodies, stored = _decode(tuple[list[str], Drawing], json.loads(text))
            drawing = stored._with_bodies(lambda number: bodies[int(number)])
            if not drawing._is_whole():
                return None
        except (ValueError, LookupError, RecursionError):
            return None
        charts = (
            svg
            for tab in drawing.tabs()
            for chart in tab.parts_of(Chart)
            for svg in (chart_svg(chart), *(frame_svg(chart, each) for each in chart.frames))
        )
        safe = target not in ("html", "svg") or all(map(is_inert, (*bodies, *charts)))
        return drawing if safe else None

    def _with_bodies(self, new_body: Callable[[str], str]) -> Drawing:
        def changed(tab: Tab) -> Tab:
            pictures = [each._replace(body=new_body(each.body)) for each in tab.pictures]
            return tab.with_graph(pictures=pictures)

        steps = [step._replace(tabs=list(map(changed, step.tabs))) for step in self.steps]
        return self._replace(steps=steps)

    def _is_whole(self) -> bool:
        """Whether it starts with a tab, and has every picture that another refers to.

        Raises ValueError if the details of a graph are not JSON.
        """
        places = {
            (index, at, number)
            for index, step in enumerate(self.steps)
            for at, tab in enumerate(step.tabs)
            for number in range(len(tab.pictures))
        }
        graphs = [graph for tab in self.tabs() for graph in tab.parts_of(GraphPictures)]
        for details in {graph.details for graph in graphs} - {""}:
            json.loads(details)  # The page's writer reads it, and must not be the one to fail.
        return (
            bool(self.steps and self.steps[0].tabs)
            and all(graph.pictures for graph in graphs)
            and all(
                (not each.same_as or each.same_as in places)
                and 0 <= (each.loops or 0) < len(graph.pictures)
                for graph in graphs
                for each in graph.pictures
            )
        )


def layouts_in(text: str) -> Sequence[str]:
    """The layouts of a stored drawing, even of one that is kept with no pictures."""
    try:
        return _decode(tuple[list[str], Drawing], json.loads(text))[1].layouts
    except (ValueError, RecursionError):
        return ()
