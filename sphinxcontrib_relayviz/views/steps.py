"""Applies the view options to a series: a flow for each step, compared, cropped and highlighted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING, NamedTuple

from ..errors import OptionError
from ..graph import Graph, Series
from ..limits import refuse_if_huge
from .calls import call_graph
from .crop import crop
from .details import describe, tally
from .diff import diff
from .flow import Cell, Flow
from .fold import fold, functions_named
from .selectors import names_of, parse_selectors
from .wording import count, some

if TYPE_CHECKING:
    from ..options import ViewOptions


class Stage(NamedTuple):
    label: str
    summary: str
    description: str
    marks: dict[str, int]
    flow: Flow
    #: For each selector in the options that it matches nothing of, a message.
    unmatched: dict[str, str]


def stages(series: Series, options: ViewOptions) -> Iterator[Stage]:
    """In the order of their tabs. A comparison starts with the changes."""
    graphs = [_view(step.graph, options) for step in series]
    if options.function and not any(functions_named(g, options.function) for g in graphs):
        names = [each.name for each in graphs[-1].functions if each.name and not each.library]
        known = f"Its functions are {some(names, 12)}" if names else "It has no named functions"
        message = f"there is no function {options.function!r} to draw. {known}."
        raise OptionError(message, "function")
    comparison = len(series) == 2 and not series[1].label
    for index in (1, 0) if comparison else range(len(series)):
        flow = _flow(graphs[index], options)
        number, noun = tally(flow)
        description = summary = describe(flow)
        if index:
            before = _flow(graphs[index - 1], options)
            summary = f"{tally(before, noun)[0]:,} → {count(number, noun)}"
            flow = diff(before, flow)
        marks = _count_marks(flow)
        if index and not marks:
            summary = _unmarked(series[index].label, series[index].unchanged, flow, summary)
        label = ("Before", "Changes")[index] if comparison else series[index].label or "Input"
        flow, unmatched = _select(flow, options)
        if len(series) == 1:
            label = summary = ""
        yield Stage(label, summary, description, dict(marks), flow, unmatched)


def _view(graph: Graph, options: ViewOptions) -> Graph:
    if options.view in ("dataflow", "calls"):
        return graph
    if options.view not in graph.views:
        needs = "a TE schedule" if options.view == "itervars" else "TE or TIR code"
        message = f"the view {options.view!r} needs {needs}, and this value has none."
        raise OptionError(message, "view")
    return graph.views[options.view]


def _flow(graph: Graph, options: ViewOptions) -> Flow:
    roots = functions_named(graph, options.function) if options.function else []
    if options.function and not roots:
        # A pass may make the function, or remove it.
        return Flow([], graph.form)
    if options.view == "calls":
        return fold(call_graph(graph, roots))
    if not roots and not options.focus:
        refuse_if_huge(
            sum(node.kind == "op" for node in graph.nodes if node.function in graph.entries)
        )
    return fold(graph, roots, full=options.detail == "full")


def _count_marks(flow: Flow) -> Counter[str]:
    """A new ``call_tir`` counts once, not again for each card of the function that it opens."""
    marked = [cell for cell in flow.cells if cell.mark]
    return Counter(cell.mark for cell in [c for c in marked if not c.in_kernel] or marked)


def _unmarked(label: str, unchanged: bool, flow: Flow, counts: str) -> str:
    if unchanged:
        return f"{label} changed nothing: {counts}" if label else f"No difference: {counts}"
    regions = Counter(region.mark for region in flow.regions())
    if told := [f"{count(regions[m], 'function')} {m}" for m in ("added", "removed") if regions[m]]:
        return f"{counts}, {' and '.join(told)}"
    return f"{counts}. No card here {'changed' if label else 'differs'}."


def _select(flow: Flow, options: ViewOptions) -> tuple[Flow, dict[str, str]]:
    unmatched: dict[str, str] = {}

    def select(option: str, text: str) -> list[Cell]:
        cells = []
        for selector in parse_selectors(text) if text else ():
            if not (found := selector.select(flow.cells)):
                unmatched[f"{option} {selector.text}"] = (
                    f"{option} {no_match(selector.text, flow.cells)}"
                )
            cells += found
        return cells

    for cell in select("highlight", options.highlight):
        cell.highlighted = True
    if centres := select("focus", options.focus):
        flow = crop(flow, centres, options.radius)
    refuse_if_huge(sum(cell.node.kind == "op" and cell.mark != "removed" for cell in flow.cells))
    return flow, unmatched


def no_match(text: str, cells: Sequence[Cell]) -> str:
    """Says that a selector matches nothing, and gives the likeliest reason."""
    selector = parse_selectors(text)[0]
    if untested := selector._replace(tests=(), nth=None).select(cells):
        passing = selector._replace(nth=None).select(cells)
        hint = (
            f" The last index is {len(passing) - 1}."
            if passing
            else f" None of the {count(len(untested), 'card')} of that name passes its tests."
        )
    else:
        hint = _did_you_mean(text.partition("[")[0], (n for cell in cells for n in names_of(cell)))
    return f"{text!r} matches nothing.{hint}"


def _did_you_mean(name: str, names: Iterable[str]) -> str:
    close = get_close_matches(name, list(dict.fromkeys(names))[:2000], n=1)
    return f" Did you mean {close[0]!r}?" if close else ""
