"""Applies the view options to a series: folds, compares, crops and highlights each step."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ...errors import Diagnostic
from ...graph import GeneratedCode, Graph, Series, Step
from ...limits import refuse_if_huge
from ...selector import parse_selectors
from ..wording import count
from .changes.headings import Changes, changes_in, total, undrawn_difference
from .changes.marks import diff
from .changes.matching import match
from .counts import describe
from .fold.unshare import unshare
from .kernels import KernelLoops, kernel_loops
from .model import Region, Vertex, ViewGraph
from .selection.crop import crop
from .selection.focus import Focus
from .selection.hints import unmatched
from .selection.matches import frame_matches
from .selection.select import select
from .shown_steps import ShownStep, is_comparison, shown_steps
from .tabs import Subject, subjects
from .text.generated import ShownCode, shown_code

if TYPE_CHECKING:
    from ...options import ViewOptions


@dataclass(eq=False)
class ViewTab:
    """One subject in one step."""

    subject: Subject
    options: ViewOptions
    module: Graph
    #: That of the step that it is compared with.
    earlier_module: Graph | None
    #: Marked and cropped.
    view_graph: ViewGraph
    description: str
    summary: str = ""
    changes: Changes | None = None
    loops: Mapping[Region, KernelLoops] = field(default_factory=dict)
    #: A number for each vertex, which what it becomes in the next steps has too.
    serials: Mapping[Vertex, int] = field(default_factory=dict)
    #: For each selector in the options that it matches nothing of, a warning.
    unmatched: Mapping[str, Diagnostic] = field(default_factory=dict)
    focused: bool = False
    #: The vertices of ``view_graph``, with those that the focus has cropped.
    uncropped: Sequence[Vertex] = ()
    #: The code that is generated from it, if it is in the last program before that code.
    generated: Sequence[GeneratedCode] = ()

    @property
    def marks(self) -> dict[str, int]:
        return dict(self.changes.marks) if self.changes else {}

    @cached_property
    def whole(self) -> ViewGraph:
        """Neither marked nor cropped, and with vertices of its own."""
        return self.subject.view_graph(self.module, self.options)

    @cached_property
    def before(self) -> ViewGraph | None:
        """As ``whole``, for the step that it is compared with."""
        module = self.earlier_module
        return self.subject.view_graph(module, self.options) if module else None


class ViewStep(NamedTuple):
    label: str
    summary: str
    marks: dict[str, int]
    #: Empty for a run of passes that changed nothing, and for generated code.
    tabs: Sequence[ViewTab] = ()
    unchanged: Sequence[str] = ()
    code: ShownCode | None = None


def view_steps(series: Series, options: ViewOptions) -> Iterator[ViewStep]:
    """The steps that the options ask for, in the order in which they are shown."""
    shown = shown_steps(series, options.step)
    programs = _program_steps(series, _followed(series, shown, options), options)
    if programs and series[shown[-1].number].generated:
        for tab in programs[max(programs)].tabs:
            tab.generated = series[shown[-1].number].generated
    for each in shown:
        if each.unchanged:
            yield ViewStep("", each.nothing_changed(), {}, unchanged=each.unchanged)
        elif series[each.number].generated:
            code = shown_code(series[each.number], options, is_alone=len(shown) == 1)
            yield ViewStep(each.label, code.summary, {}, code=code)
        elif each.label or each.number:
            yield programs[each.number]._replace(label=each.label)
        else:
            for tab in programs[0].tabs:
                tab.summary = ""
            yield programs[0]._replace(label="", summary="")


def _followed(series: Series, shown: Sequence[ShownStep], options: ViewOptions) -> list[int]:
    """The positions of the programs that are shown, and of those that they are compared with."""
    programs = [each for each in shown if not each.unchanged and not series[each.number].generated]
    numbers = {at for each in programs for at in (each.earlier, each.number) if at is not None}
    if numbers and options.focus:  # A focus is followed from the input, through every pass.
        numbers |= {at for at in range(max(numbers)) if not at or not series[at].unchanged}
    return sorted(numbers)


def _program_steps(
    series: Series, numbers: Sequence[int], options: ViewOptions
) -> dict[int, ViewStep]:
    """The steps at these positions, each marked against the one before it among them."""
    if not numbers:
        return {}
    drawn = [series[number] for number in numbers]
    modules = [unshare(step.graph) if len(drawn) > 1 else step.graph for step in drawn]
    tracks = [
        list(_Track(subject, options, is_comparison(series)).tabs(drawn, modules))
        for subject in subjects(modules, options)
    ]
    focused = [track for track in tracks if any(tab.focused for tab in track)]
    tracks = _in_order(focused or tracks, any(step.scheduled for step in series))
    return dict(zip(numbers, map(_view_step, drawn, zip(*tracks, strict=True)), strict=True))


def _in_order(tracks: list[list[ViewTab]], is_schedule: bool) -> list[list[ViewTab]]:
    """The largest function first, of those that change.

    Loops come before functions in the steps of a schedule, and wherever they alone differ.
    """
    loops = [track for track in tracks if track[0].subject.view == "schedule"]
    functions = [track for track in tracks if track[0].subject.view != "schedule"]
    functions.sort(key=lambda tabs: (not any(tab.changes for tab in tabs), -len(tabs[0].serials)))
    for tabs in zip(*loops, *functions, strict=True):
        if is_schedule or (tabs[0].changes and not any(tab.changes for tab in tabs[1:])):
            return loops + functions
    return functions + loops


def _view_step(step: Step, every: Sequence[ViewTab]) -> ViewStep:
    tabs = [tab for tab in every if tab.view_graph.vertices] or every[:1]
    parts = [tab.changes for tab in tabs if tab.changes is not None]
    whole = total(parts) if parts else None
    for tab in tabs:
        tab.summary = _heading(step, tab, tab.changes, whole)
        if tab.options.focus and not tab.focused:
            tab.summary += ". The focus is not in this step"
    if len(tabs) == 1 or (whole is None and not tabs[0].subject.function):
        summary = tabs[0].summary
    elif whole is None:
        summary = count(len({tab.subject.function for tab in tabs} - {""}), "function")
    else:
        summary = _heading(step, tabs[0], whole, whole)
    return ViewStep(step.label, summary, dict(whole.marks) if whole else {}, tabs)


def _heading(step: Step, tab: ViewTab, changes: Changes | None, whole: Changes | None) -> str:
    if changes is None or tab.earlier_module is None:
        return tab.description
    text = changes.text(cropped=bool(tab.options.focus))
    if step.unchanged:
        return f"No difference: {text}"
    if changes:
        return text
    if whole:
        return f"{text}. Only other tabs have marks"
    return f"{text}. {undrawn_difference(tab.earlier_module, step.graph)}"


class _Track:
    """Follows one subject through the steps."""

    def __init__(self, subject: Subject, options: ViewOptions, comparison: bool) -> None:
        self._subject, self._options, self._comparison = subject, options, comparison
        self._focus = Focus(options.focus)
        self._new_serials = itertools.count()
        #: Those of the last step's own vertices, by position.
        self._serials: list[int] = []

    def tabs(self, steps: Sequence[Step], modules: Sequence[Graph]) -> Iterator[ViewTab]:
        for step, module, earlier in zip(steps, modules, [None, *modules], strict=False):
            yield self._tab(module, earlier, step.unchanged)

    def _tab(self, module: Graph, earlier_module: Graph | None, unchanged: bool) -> ViewTab:
        subject, options = self._subject, self._options
        view_graph = subject.view_graph(module, options)
        tab = ViewTab(subject, options, module, earlier_module, view_graph, describe(view_graph))
        own, earlier = view_graph.vertices, list[Vertex]()
        if earlier_module:
            before = subject.view_graph(earlier_module, options)
            earlier = before.vertices
            if unchanged:
                view_graph.successors = match(before, view_graph)
            else:
                view_graph = diff(before, view_graph, _renamed_parameters(earlier_module, module))
        tab.loops = kernel_loops(view_graph, module, None if unchanged else earlier_module)
        tab.changes = changes_in(view_graph) if earlier_module else None
        tab.serials = self._number(view_graph, own, earlier)
        unframed = dict(frame_matches(view_graph, module)) if subject.view == "dataflow" else {}
        tab.unmatched = unframed | dict(unmatched(view_graph, options))
        for selector in parse_selectors(options.highlight) if options.highlight else ():
            for vertex in select(selector, view_graph.vertices):
                vertex.highlighted = True
        if self._comparison:
            # An index in a selector counts in the value itself, not in what it is compared with.
            self._focus = Focus(options.focus)
        tab.uncropped = view_graph.vertices
        if centres := self._focus.centres(view_graph, own, earlier):
            view_graph, tab.focused = crop(view_graph, centres, options.radius), True
        refuse_if_huge(
            sum(v.node.kind == "op" and v.mark != "removed" for v in view_graph.vertices)
        )
        tab.view_graph = view_graph
        return tab

    def _number(
        self, view_graph: ViewGraph, own: list[Vertex], earlier: list[Vertex]
    ) -> dict[Vertex, int]:
        successors = (view_graph.successors.get(vertex, vertex) for vertex in earlier)
        serials = dict(zip(successors, self._serials, strict=True))
        self._serials = [serials.setdefault(vertex, next(self._new_serials)) for vertex in own]
        return serials


def _renamed_parameters(before: Graph, after: Graph) -> dict[str, str]:
    """Parameters that keep their place under a new name, which to TVM is no difference."""
    renamed: dict[str, str] = {}
    for old_entry, new_entry in zip(before.entries, after.entries, strict=False):
        old = [before.nodes[param].name for param in before.functions[old_entry].params]
        new = [after.nodes[param].name for param in after.functions[new_entry].params]
        if len(old) == len(new):
            common = set(old) & set(new)
            renamed |= {a: b for a, b in zip(old, new, strict=True) if common.isdisjoint((a, b))}
    return renamed
