"""Applies the view options to a series: folds, compares, crops and highlights each step."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING, NamedTuple

from ...errors import Diagnostic, OptionError
from ...graph import Graph, Series
from ...limits import refuse_if_huge
from ...selector import Selector, parse_selectors
from ..wording import count, some
from .calls import call_graph
from .counts import describe, tally
from .crop import STUBS, crop
from .diff import diff
from .focus import Focus
from .fold import fold, functions_named
from .model import Vertex, ViewGraph
from .select import names_of, select

if TYPE_CHECKING:
    from ...options import ViewOptions


class ViewStep(NamedTuple):
    label: str
    summary: str
    description: str
    marks: dict[str, int]
    view_graph: ViewGraph
    #: For each selector in the options that it matches nothing of, a warning.
    unmatched: dict[str, Diagnostic]


def view_steps(series: Series, options: ViewOptions) -> Iterator[ViewStep]:
    """In the order of their tabs. A comparison starts with the changes."""
    graphs = [_view(step.graph, options) for step in series]
    if options.function and not any(functions_named(g, options.function) for g in graphs):
        names = [each.name for each in graphs[-1].functions if each.name and not each.library]
        known = f"Its functions are {some(names, 12)}" if names else "It has no named functions"
        message = f"there is no function {options.function!r} to draw. {known}."
        raise OptionError(message, "function")
    comparison = len(series) == 2 and not series[1].label
    focus = Focus(options.focus)
    for index in (1, 0) if comparison else range(len(series)):
        view_graph = _view_graph(graphs[index], options)
        own, earlier = view_graph.vertices, list[Vertex]()
        number, noun = tally(view_graph)
        description = summary = describe(view_graph)
        if index:
            before = _view_graph(graphs[index - 1], options)
            summary = f"{tally(before, noun)[0]:,} → {count(number, noun)}"
            view_graph, earlier = diff(before, view_graph), before.vertices
        if index and not _count_marks(view_graph):
            summary = _unmarked(series[index].label, series[index].unchanged, view_graph, summary)
        label = ("Before", "Changes")[index] if comparison else series[index].label or "Input"
        unmatched = dict(_unmatched(view_graph, options))
        for selector in parse_selectors(options.highlight) if options.highlight else ():
            for vertex in select(selector, view_graph.vertices):
                vertex.highlighted = True
        if centres := focus.centres(view_graph, own, earlier):
            view_graph = crop(view_graph, centres, options.radius)
        elif options.focus:
            summary = f"{summary.rstrip('.')}. The focus is not in this step"
        refuse_if_huge(
            sum(c.node.kind == "op" and c.mark != "removed" for c in view_graph.vertices)
        )
        if len(series) == 1:
            label = summary = ""
        yield ViewStep(
            label, summary, description, dict(_count_marks(view_graph)), view_graph, unmatched
        )


def _view(graph: Graph, options: ViewOptions) -> Graph:
    if options.view in ("auto", "dataflow", "calls", "table"):
        return graph
    if options.view not in graph.views:
        needs = "a TE schedule" if options.view == "itervars" else "TE or TIR code"
        message = f"the view {options.view!r} needs {needs}, and this value has none."
        raise OptionError(message, "view")
    return graph.views[options.view]


def _view_graph(graph: Graph, options: ViewOptions) -> ViewGraph:
    roots = functions_named(graph, options.function) if options.function else []
    if options.function and not roots:
        # A pass may make the function, or remove it.
        return ViewGraph([], graph.form)
    if options.view == "calls":
        return fold(call_graph(graph, roots))
    if not roots and not options.focus:
        refuse_if_huge(
            sum(node.kind == "op" for node in graph.nodes if node.function in graph.entries)
        )
    return fold(graph, roots, full=options.detail == "full")


def _count_marks(view_graph: ViewGraph) -> Counter[str]:
    """A new ``call_tir`` counts once, not again for each card of the function that it opens."""
    marked = [
        vertex for vertex in view_graph.vertices if vertex.mark and vertex.node.kind not in STUBS
    ]
    return Counter(vertex.mark for vertex in [c for c in marked if not c.in_kernel] or marked)


def _unmarked(label: str, unchanged: bool, view_graph: ViewGraph, counts: str) -> str:
    if unchanged:
        return f"{label} changed nothing: {counts}" if label else f"No difference: {counts}"
    regions = Counter(region.mark for region in view_graph.regions())
    if told := [f"{count(regions[m], 'function')} {m}" for m in ("added", "removed") if regions[m]]:
        return f"{counts}, {' and '.join(told)}"
    return f"{counts}. No card here {'changed' if label else 'differs'}."


def _unmatched(view_graph: ViewGraph, options: ViewOptions) -> Iterator[tuple[str, Diagnostic]]:
    for option, text in (("highlight", options.highlight), ("focus", options.focus)):
        for selector in parse_selectors(text) if text else ():
            if not select(selector, view_graph.vertices):
                hint = _why_not(selector, view_graph.vertices)
                message = f"{option} {selector.text!r} matches nothing.{hint}"
                yield f"{option} {selector.text}", Diagnostic("option", message, option=option)
    if options.attrs not in ("", "none", "all"):
        known = dict.fromkeys(name for vertex in view_graph.vertices for name in vertex.node.attrs)
        for name in options.attrs.replace(",", " ").split():
            # A project's default may list attributes that only some diagrams have.
            if name not in known and (hint := _did_you_mean(name, known, cutoff=0.85)):
                message = f"attrs {name!r} is on no card.{hint}"
                yield f"attrs {name}", Diagnostic("option", message, option="attrs")


def _why_not(selector: Selector, vertices: Sequence[Vertex]) -> str:
    if not (named := select(selector._replace(tests=(), nth=None), vertices)):
        names = (name for vertex in vertices for name in names_of(vertex))
        return _did_you_mean(selector.text.partition("[")[0], names)
    if passing := select(selector._replace(nth=None), vertices):
        return f" The last index is {len(passing) - 1}."
    known = dict.fromkeys(["shape", "dtype", *(n for vertex in named for n in vertex.node.attrs)])
    hints = (_did_you_mean(name, known) for name, _, _ in selector.tests if name not in known)
    return (
        f" None of the {count(len(named), 'card')} of that name passes its tests.{''.join(hints)}"
    )


def _did_you_mean(name: str, names: Iterable[str], cutoff: float = 0.6) -> str:
    close = get_close_matches(name, list(dict.fromkeys(names))[:2000], n=1, cutoff=cutoff)
    return f" Did you mean {close[0]!r}?" if close else ""
