"""Options that show nothing together. Each gets a warning, and the diagram is still drawn."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from .errors import Diagnostic
from .options import GRAPH_VIEWS, GRID_VIEWS, VIEW_OPTIONS

#: Options that act on a graph's cards, and on a grid's cells.
_FOR_CARDS = ("detail", "direction", "attrs", "highlight", "group", "open", "match", "metrics")
_FOR_CELLS = ("at", "dtype")
#: For each view, the options that it has no use for.
_UNUSED_BY_VIEW: dict[str, tuple[str, ...]] = {
    "text": (*_FOR_CARDS, *_FOR_CELLS, "costs", "color-by", "width", "scale", "align"),
    "table": (*_FOR_CELLS, "direction", "attrs", "highlight", "color-by"),
    **dict.fromkeys(GRID_VIEWS, (*_FOR_CARDS, "focus", "costs")),
    **dict.fromkeys(GRAPH_VIEWS, (*_FOR_CELLS, "metrics")),
    **dict.fromkeys(("dataflow", "memory"), _FOR_CELLS),
}
#: Besides the view options, those that only have an effect on a diagram.
_FOR_A_DIAGRAM = ("passes", "compare", "match", "metrics", "inner-passes", "codegen", "caption")
_EITHER_OR = (("start-at", "start-after"), ("end-at", "end-before"))
#: With no diagram, these act on what the block printed.
_FOR_OUTPUT = ("caption", *_EITHER_OR[0], *_EITHER_OR[1])
#: Values that ask for nothing, as when a directive turns one of the project's defaults off.
_OFF = (False, None, "", "auto", "family")


def conflicts(
    options: Mapping[str, Any], written: Collection[str] | None = None
) -> list[Diagnostic]:
    """A warning for each option that the others leave with no effect.

    ``written`` names those that the author gave to this diagram, where the rest are the project's
    defaults. A default is meant for many diagrams, and is never to blame.
    """
    asked = [
        name
        for name, value in options.items()
        if value not in _OFF and (written is None or name in written)
    ]
    return list(_conflicts(options, asked))


def _conflicts(options: Mapping[str, Any], asked: list[str]) -> Iterator[Diagnostic]:
    if options.get("no-graph"):
        used = _FOR_OUTPUT if options.get("output") else ()
        for name in asked:
            if (name in VIEW_OPTIONS or name in _FOR_A_DIAGRAM) and name not in used:
                remedy = "For the text alone, write :view: text in place of both."
                message = f"{name} has no effect with no-graph, which draws nothing"
                yield Diagnostic("option", message, remedy if name == "ir" else "", option=name)
        return
    view = options.get("view") or "auto"
    for name in asked:
        if name in _UNUSED_BY_VIEW.get(view, ()):
            yield Diagnostic("option", f"{name} has no effect on the view {view!r}", option=name)
    for first, second in _EITHER_OR:
        if first in asked and second in asked:
            message = f"{second} cannot go with {first}: give one of them"
            yield Diagnostic("option", message, option=second)
