"""How large a view graph is, in words."""

from collections import Counter

from ..wording import count, some, type_text
from .model import Vertex, ViewGraph

_NOUNS = {"op": "operator", "loop": "loop", "stage": "stage", "block": "block"}
_NOUNS |= {"axis": "axis", "definition": "function", "call": "call", "statement": "statement"}


def is_operator(vertex: Vertex) -> bool:
    """A call to an operator or to a kernel, unless it only manages memory or checks shapes."""
    node = vertex.node
    is_kernel = node.kind == "call" and vertex.opens and vertex.opens.function.kind == "tir"
    return bool(node.kind == "op" or is_kernel) and not node.is_bookkeeping


def tally(view_graph: ViewGraph, noun: str = "") -> tuple[int, str]:
    """How many operators it has, or else how many of whatever it is made of."""
    # Relax keeps one copy of equal fused functions, which removes no work.
    calls = Counter(
        c.opens for c in view_graph.vertices if c.opens and c.opens.function.kind == "fused"
    )
    kinds: Counter[str | None] = Counter()
    for vertex in view_graph.vertices:
        kind = "op" if is_operator(vertex) else vertex.node.kind
        # An operator that runs a fused function, as Relay's lowered calls do, counts by its body.
        is_wrapper = kind == "op" and vertex.opens in calls
        if not vertex.node.is_bookkeeping and not is_wrapper:
            kinds[_NOUNS.get(kind)] += calls.get(vertex.region.outermost, 1) if calls else 1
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
