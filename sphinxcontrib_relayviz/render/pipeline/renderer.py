"""Joins the tabs of all steps into a drawing."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from ...errors import Diagnostic
from ...graph import Series
from ...options import ViewOptions
from ...selector import parse_selectors
from ...views.graph.model import Vertex
from ...views.graph.selection.select import select
from ...views.graph.steps import ViewTab, view_steps
from ..drawing import Drawing, StepDrawing, Tab, Target
from ..layout.engine import Engine
from ..palette import backend_tints
from .placing import Placer
from .tabs import DrawnTab, StyleCallback, TabRenderer

if TYPE_CHECKING:
    from ...cache.store import Store

_NO_TEXT = Diagnostic(
    "option",
    "ir needs the program's text, and this graph has none",
    "Only TVM's programs have one, and a saved graph only if it was saved with ir.",
    option="ir",
)


def draw(
    series: Series,
    options: ViewOptions,
    target: Target,
    engine: Engine,
    *,
    store: Store | None = None,
    style: StyleCallback | None = None,
    anchors: Mapping[str, str] | None = None,
) -> Drawing:
    """``anchors`` has a selector for each id that should mark a card. Raises RelayvizError."""
    renderer = Renderer(series, options, target, engine, store, style, anchors or {})
    return renderer.join([renderer.tab(number) for number in range(len(renderer.sizes))])


class Renderer:
    """Numbers the tabs through all steps."""

    def __init__(
        self,
        series: Series,
        options: ViewOptions,
        target: Target,
        engine: Engine,
        store: Store | None,
        style: StyleCallback | None,
        anchors: Mapping[str, str],
    ) -> None:
        tints = backend_tints({f.backend for step in series for f in step.graph.functions})
        placer = Placer(engine, store, options.direction, tints)
        self._tab_renderer = TabRenderer(options, target, placer, style)
        self._lacks_text = options.ir and not any(step.graph.text for step in series)
        self._steps = list(view_steps(series, options))
        self._tabs = [tab for step in self._steps for tab in step.tabs]
        self._anchors = list(_first_matches(anchors, self._tabs))
        #: How many vertices each tab has.
        self.sizes = [len(tab.view_graph.vertices) for tab in self._tabs]

    def tab(self, number: int) -> DrawnTab:
        return self._tab_renderer.draw(self._tabs[number], self._anchors[number])

    def join(self, drawn: Sequence[DrawnTab]) -> Drawing:
        warnings = [warning for each in drawn for warning in each.warnings]
        blocks = [each.unmatched_blocks for each in drawn if each.unmatched_blocks is not None]
        warnings += [*_in_all(blocks), *_in_all([each.unmatched for each in drawn])]
        return Drawing(
            self._tabs[0].description,
            list(self._step_drawings(iter(drawn))),
            list(dict.fromkeys(warnings + [_NO_TEXT] * self._lacks_text)),
            sorted({operator for each in drawn for operator in each.operators}),
            [name for each in self._anchors for name in each],
            sorted({key for each in drawn for key in each.layouts}),
        )

    def _step_drawings(self, drawn: Iterator[DrawnTab]) -> Iterator[StepDrawing]:
        first_seen: dict[Hashable, tuple[int, ...]] = {}
        positions: dict[str, dict[int, int]] = {}
        for index, step in enumerate(self._steps):
            tabs: list[Tab] = []
            for at in range(len(step.tabs)):
                each = next(drawn)
                pictures = list(each.tab.pictures)
                for number, content in enumerate(each.contents):
                    place = index, at, number
                    if (first := first_seen.setdefault(content, place)) != place:
                        pictures[number] = pictures[number]._replace(same_as=first)
                earlier = tuple(_runs(each.positions, positions.get(each.tab.label, {})))
                positions[each.tab.label] = each.positions
                tabs.append(each.tab._replace(pictures=pictures, earlier=earlier))
            summary = tabs[0].summary if len(tabs) == 1 else step.summary
            yield StepDrawing(step.label, summary, step.marks, tabs, step.unchanged, step.generated)


def _first_matches(
    anchors: Mapping[str, str], tabs: Iterable[ViewTab]
) -> Iterator[dict[str, Vertex]]:
    """For each tab, the anchors that match there for the first time."""
    wanted = dict(anchors)
    for tab in tabs:
        found = {}
        for name, text in list(wanted.items()):
            matches = (v for s in parse_selectors(text) for v in select(s, tab.view_graph.vertices))
            if (vertex := next(matches, None)) is not None:
                found[name] = vertex
                del wanted[name]
        yield found


def _in_all(unmatched: Sequence[Mapping[str, Diagnostic]]) -> list[Diagnostic]:
    """A selector may be meant for one step or tab only."""
    first, *others = unmatched or [{}]
    return [warning for key, warning in first.items() if all(key in each for each in others)]


def _runs(now: Mapping[int, int], before: Mapping[int, int]) -> Iterator[tuple[int, int, int]]:
    """As ``Tab.earlier``, from where each serial number is and was."""
    start, old_start, length = 0, 0, 0
    for here, there in ((at, before[serial]) for serial, at in now.items() if serial in before):
        if (here, there) != (start + length, old_start + length):
            if length:
                yield start, old_start, length
            start, old_start, length = here, there, 0
        length += 1
    if length:
        yield start, old_start, length
