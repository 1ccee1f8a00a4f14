"""Draws a series as graphs of cards, and joins the tabs of all its steps into a drawing."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from ...errors import Diagnostic
from ...graph import Series
from ...options import ViewOptions
from ...selector import parse_selectors
from ...views.graph.model import Vertex
from ...views.graph.selection.select import select
from ...views.graph.steps import ViewStep, ViewTab, view_steps
from ..drawing import Drawing, StepDrawing, Tab
from .steps import generated_step, in_all
from .tabs import DrawnTab, TabRenderer


def draw_graphs(
    series: Series, options: ViewOptions, renderer: TabRenderer, anchors: Mapping[str, str]
) -> Drawing:
    steps = list(view_steps(series, options))
    tabs = [tab for step in steps for tab in step.tabs]
    matches = list(_first_matches(anchors, tabs))
    drawn = list(map(renderer.draw, tabs, matches))
    return Drawing(
        tabs[0].description if tabs else steps[0].summary,
        list(_step_drawings(steps, iter(drawn))),
        _warnings(steps, drawn),
        tuple(sorted({operator for each in drawn for operator in each.operators})),
        tuple(name for each in matches for name in each),
        layouts=tuple(sorted({key for each in drawn for key in each.layouts})),
    )


def _warnings(steps: Sequence[ViewStep], drawn: Sequence[DrawnTab]) -> list[Diagnostic]:
    blocks = [each.unmatched_blocks for each in drawn if each.unmatched_blocks is not None]
    texts = [each.unmatched_text for each in drawn if each.tab.text]
    texts += [step.code.unmatched for step in steps if step.code]
    return [
        *(warning for each in drawn for warning in each.warnings),
        *in_all(blocks),
        *in_all([each.unmatched for each in drawn]),
        *in_all(texts),
    ]


def _step_drawings(steps: Sequence[ViewStep], drawn: Iterator[DrawnTab]) -> Iterator[StepDrawing]:
    """Ties each picture to the first like it, and each tab's vertices to those a step earlier."""
    first_seen: dict[Hashable, tuple[int, ...]] = {}
    positions: dict[str, dict[int, int]] = {}
    for index, step in enumerate(steps):
        if step.code:
            yield generated_step(step.label, step.code)
            continue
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
            tabs.append(each.tab.with_graph(pictures=pictures, earlier=earlier))
        summary = tabs[0].summary if len(tabs) == 1 else step.summary
        yield StepDrawing(step.label, summary, step.marks, tabs, step.unchanged)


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


def _runs(now: Mapping[int, int], before: Mapping[int, int]) -> Iterator[tuple[int, int, int]]:
    """As ``GraphPictures.earlier``, from where each serial number is and was."""
    start, old_start, length = 0, 0, 0
    for here, there in ((at, before[serial]) for serial, at in now.items() if serial in before):
        if (here, there) != (start + length, old_start + length):
            if length:
                yield start, old_start, length
            start, old_start, length = here, there, 0
        length += 1
    if length:
        yield start, old_start, length
