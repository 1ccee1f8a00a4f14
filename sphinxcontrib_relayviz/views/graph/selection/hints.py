"""Messages for the selectors and attribute names in the options that match nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING

from ....errors import Diagnostic
from ....selector import Selector, parse_selectors
from ...wording import count
from ..model import Vertex, ViewGraph
from .select import names_of, select

if TYPE_CHECKING:
    from ....options import ViewOptions


def unmatched(view_graph: ViewGraph, options: ViewOptions) -> Iterator[tuple[str, Diagnostic]]:
    """Each with a key that is the same in every step."""
    for option, text in (("highlight", options.highlight), ("focus", options.focus)):
        for selector in parse_selectors(text) if text else ():
            if not select(selector, view_graph.vertices):
                hint = why_not(selector, view_graph.vertices)
                message = f"{option} {selector.text!r} matches nothing.{hint}"
                yield f"{option} {selector.text}", Diagnostic("option", message, option=option)
    if options.attrs not in ("", "none", "all"):
        known = dict.fromkeys(name for vertex in view_graph.vertices for name in vertex.node.attrs)
        known |= {name: None for each in view_graph.regions() for name in each.function.attrs}
        for name in options.attrs.replace(",", " ").split():
            # A project's default may list attributes that only some diagrams have.
            if name not in known and (hint := _did_you_mean(name, known, cutoff=0.85)):
                message = f"attrs {name!r} is on no card.{hint}"
                yield f"attrs {name}", Diagnostic("option", message, option="attrs")


def why_not(selector: Selector, vertices: Sequence[Vertex]) -> str:
    """A hint for a selector that matches nothing. It starts with a space, or is empty."""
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
