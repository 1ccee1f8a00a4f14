"""What differs between two graphs of one diagram, in a line."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from ..errors import OptionError
from ..graph import Graph, Node, Series, Step
from ..options import ViewOptions
from ..render.drawing import Drawing
from ..render.layout.engine import Engine
from ..render.pipeline import draw
from ..render.pipeline.views import own_view
from ..render.text.whole import listing
from ..shapes import parse_shapes
from ..views.costs.amount import Amount
from ..views.costs.program import ProgramCosts
from ..views.costs.shapes import symbol_values
from ..views.costs.wording import amount_text, exact, rounded_pair
from ..views.graph.fold import functions_named
from ..views.graph.shown_steps import shown_steps
from ..views.graph.steps import ViewTab, view_steps
from ..views.wording import count, some


class StepChange(NamedTuple):
    """One step of a diagram that differs between the builds."""

    #: Empty for the first step.
    label: str
    #: The old graph and the new one, as a comparison to draw.
    comparison: Series
    text: str


def changed_steps(old: Series, new: Series, options: ViewOptions) -> Iterator[StepChange]:
    """The steps that differ between two series, among those that both have and that are shown."""
    if options.view == "text" and len(new) == 2 and new[-1].generated and not options.step:
        return  # The page shows the generated code alone, and none of the program.
    earlier = dict(_labelled(old))
    chosen = new[shown_steps(new, options.step)[0].number] if options.step else None
    options = replace(options, step="")
    change_in = _change_in_parts if own_view(new, options) else _change_in_cards
    for (label, turn), step in _labelled(new):
        before = earlier.get((label, turn))
        if before is None or before.graph == step.graph or (chosen and chosen is not step):
            continue
        comparison = Step(_comparable(before.graph)), Step(_comparable(step.graph))
        if text := change_in(comparison, options):
            yield StepChange(label, comparison, text)


def _change_in_cards(comparison: Series, options: ViewOptions) -> str:
    """What the comparison's graph marks, in words. Empty if it marks nothing."""
    step = next(view_steps(comparison, options))
    # With a focus, what lies outside it is not in the picture.
    if not any(_shows_change(tab) for tab in step.tabs):
        return ""
    before, after = (each.graph for each in comparison)
    return "; ".join([_with_marks(step.summary, step.marks), *_moved(before, after, options)])


def _change_in_parts(comparison: Series, options: ViewOptions) -> str:
    """The change in words, for a view with no cards, such as a grid. Empty if there is none."""
    options = replace(options, ir=False)
    try:
        before, after = (_drawing((each,), options) for each in comparison)
    except OptionError:  # The view is meant for another step.
        return ""
    if before.steps == after.steps:
        return ""
    tabs = _drawing(comparison, options).steps[0].tabs
    tab = next((each for each in tabs if each.marks), tabs[0])
    return _with_marks(tab.summary or after.alt, tab.marks)


def _with_marks(summary: str, marks: Mapping[str, int]) -> str:
    counted = ", ".join(f"{number:,} {mark}" for mark, number in marks.items())
    return f"{summary} ({counted})" if counted else summary


def other_difference(old: Series, new: Series, options: ViewOptions) -> str:
    """A difference that marks no card, such as in names or code, in words. Empty if none."""
    if options.step or options.view == "text":  # Only a part of the series is shown.
        differs = _listing(old, options) != _listing(new, options)
        return "what it shows differs" if differs else ""
    before, after = ([step.label for step in series[1:] if step.label] for series in (old, new))
    if before != after or len(old) != len(new):
        gone, come = [s for s in before if s not in after], [s for s in after if s not in before]
        lists = [
            f"{word} {some(names, 3)}"
            for word, names in (("without", gone), ("with", come))
            if names
        ]
        return ", ".join([f"{len(old):,} → {count(len(new), 'step')}", *lists])
    if [step.generated for step in old] != [step.generated for step in new]:
        return "its generated code differs"
    if [step.graph.metrics for step in old] != [step.graph.metrics for step in new]:
        return "its metrics differ"
    for was, now in zip(old, new, strict=True):
        if was.graph != now.graph and (moved := list(_moved(was.graph, now.graph, options))):
            return "; ".join(moved)
    if _listing(old, replace(options, ir=False)) != _listing(new, replace(options, ir=False)):
        return "names or notes on its cards differ"
    if options.ir and _listing(old, options) != _listing(new, options):
        return "the program's text differs"
    return ""


def describe(series: Series, options: ViewOptions) -> str:
    """A diagram in a few words, such as "33 operators, 1×3×28×28 to 1×1000"."""
    if options.step or own_view(series, options):
        return _drawing(series, options).alt
    return next(view_steps((Step(series[0].graph),), options)).tabs[0].description


def _shows_change(tab: ViewTab) -> bool:
    if not tab.focused:
        return bool(tab.changes)
    return any(vertex.mark for vertex in tab.view_graph.vertices)


def _labelled(series: Series) -> Iterator[tuple[tuple[str, int], Step]]:
    """Each step but generated code, keyed by its label and by how many earlier steps have that."""
    labels: list[str] = []
    for step in series:
        if not step.generated:
            yield (step.label, labels.count(step.label)), step
            labels.append(step.label)


def _comparable(graph: Graph) -> Graph:
    return replace(graph, nodes=tuple(map(_comparable_node, graph.nodes)))


def _comparable_node(node: Node) -> Node:
    # An attribute that is not set is empty text to one TVM, and None to the next.
    unset = {name: None for name in node.defaults if node.attrs.get(name) == ""}
    # A constant's ``content`` means something only within its own series.
    if unset or node.content:
        return replace(node, attrs={**node.attrs, **unset}, content=0)
    return node


def _listing(series: Series, options: ViewOptions) -> str:
    return listing(_drawing(series, options))


def _drawing(series: Series, options: ViewOptions) -> Drawing:
    with Engine() as engine:  # A listing needs no layout, so this starts nothing.
        return draw(series, options, "text", engine)


def _moved(before: Graph, after: Graph, options: ViewOptions) -> Iterator[str]:
    """Words for each total that differs, such as "1.8 → 0.9 G multiply-adds"."""
    old, new = _costs(before, options), _costs(after, options)
    totals = [
        (old.whole.params, new.whole.params, "parameters"),
        (old.whole.macs, new.whole.macs, "multiply-adds"),
    ]
    if options.view == "memory" and old.memory and new.memory:
        totals.append((old.memory.peak, new.memory.peak, "bytes at the peak"))
    for was, now, noun in totals:
        if was[:2] != now[:2]:
            yield f"{_from_to(was, now)} {noun}"


def _costs(graph: Graph, options: ViewOptions) -> ProgramCosts:
    roots = functions_named(graph, options.function) if options.function else graph.entries
    values = symbol_values(graph, roots, parse_shapes(options.shapes))
    return ProgramCosts(graph, roots, values)


def _from_to(was: Amount, now: Amount) -> str:
    if was.number is not None and now.number is not None:
        return rounded_pair(was.number, now.number)
    if amount_text(was) == amount_text(now):
        return f"{amount_text(was, exact)} → {amount_text(now, exact)}"
    return f"{amount_text(was)} → {amount_text(now)}"
