"""How large a view graph is, in words."""

from collections import Counter

from ..wording import count, some, type_text
from .model import ViewGraph

_NOUNS = {"op": "operator", "loop": "loop", "stage": "stage", "block": "block"}
_NOUNS |= {"axis": "axis", "definition": "function", "call": "call", "statement": "statement"}


def tally(view_graph: ViewGraph, noun: str = "") -> tuple[int, str]:
    """How many operators it has, or else how many of whatever it is made of."""
    # Relax keeps one copy of equal fused functions, which removes no work.
    calls = Counter(
        c.opens for c in view_graph.vertices if c.opens and c.opens.function.kind == "fused"
    )
    kinds: Counter[str | None] = Counter()
    for vertex in view_graph.vertices:
        kinds[_NOUNS.get(vertex.node.kind)] += calls.get(vertex.region.outermost, 1) if calls else 1
    noun = noun or next((noun for noun in _NOUNS.values() if kinds[noun]), "operator")
    return kinds[noun], noun


def describe(view_graph: ViewGraph) -> str:
    """Such as "33 operators, 1×3×28×28 to 1×1000"."""
    inputs, outputs = (
        list(
            dict.fromkeys(
                type_text(vertex.type, False)
                for vertex in view_graph.vertices
                if vertex.node.kind == kind and vertex.region.root and vertex.type
            )
        )
        for kind in ("input", "output")
    )
    ends = f", {some(inputs, 3, ' and ')} to {some(outputs, 3, ' and ')}"
    return count(*tally(view_graph)) + (ends if inputs and outputs else "")
