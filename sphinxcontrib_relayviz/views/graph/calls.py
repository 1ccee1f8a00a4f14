"""``:view: calls``: a graph of the module's functions, with an edge from caller to callee."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ...graph import Function, Graph, Node
from ..ordering import post_order
from ..wording import count, some, type_text


def call_graph(graph: Graph, roots: Sequence[int] = ()) -> Graph:
    """All of the author's functions, or ``roots`` alone, with whatever they call."""
    functions = graph.functions
    # An anonymous function counts as part of the one that it is written in.
    owner: list[int] = []
    for index, function in enumerate(functions):
        named = function.name or function.composite or function.backend
        owner.append(index if named or function.parent is None else owner[function.parent])

    calls: dict[int, Counter[int]] = defaultdict(Counter)
    work: dict[int, Counter[str]] = defaultdict(Counter)
    for node in graph.nodes:
        caller = owner[node.function]
        work[caller][node.kind] += 1
        if node.callee is not None and owner[node.callee] == node.callee:
            calls[caller][node.callee] += node.kind != "function"

    starts = [owner[root] for root in roots] or [
        index for index, each in enumerate(functions) if owner[index] == index and not each.library
    ]
    shown = post_order(starts, {index: list(calls[index]) for index in owner})[::-1]
    callers: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for position, caller in enumerate(shown):
        for callee, times in calls[caller].items():
            callers[callee].append((position, {0: "as a value", 1: ""}.get(times, f"×{times}")))
    nodes = tuple(_card(graph, functions[i], callers[i], work[i]) for i in shown)
    return Graph(graph.ir, nodes, form="relations")


def _card(
    graph: Graph, function: Function, callers: list[tuple[int, str]], work: Counter[str]
) -> Node:
    params = [graph.nodes[index] for index in function.params]
    # The parameters of a function that a pass made have names that say nothing.
    by_hand = not (function.backend or function.composite or function.kind != "function")
    inputs = [
        ": ".join(filter(None, (param.name * by_hand, type_text(param.type, False))))
        for param in params
        if param.kind != "weight"
    ]
    if inputs and not by_hand:
        inputs[0] = f"takes {inputs[0]}"
    weights = len(params) - len(inputs)
    kind = "" if function.backend else function.kind
    facts = [
        {"fused": "fused", "tir": "TIR", "extern": "external"}.get(kind, ""),
        function.backend and f"on {function.backend}",
        function.composite if function.name else "",
        *(count(work[kind], noun) for kind, noun in _COUNTED.items() if work[kind]),
        count(weights, "weight") if weights else "",
    ]
    name = function.name or function.composite or function.backend or "function"
    return Node(
        "definition",
        name=name,
        label=name,
        inputs=tuple(caller for caller, _ in callers),
        roles=tuple(role for _, role in callers),
        type=None if function.result is None else graph.nodes[function.result].type,
        notes=tuple(filter(None, (", ".join(filter(None, facts)), *_in_lines(inputs)))),
        attrs={"backend": function.backend} if function.backend else {},
        defaults=("backend",),
        family="linear" if function.kind == "tir" else "call",
    )


def _in_lines(inputs: list[str]) -> list[str]:
    """Callees stand side by side, so their cards must be narrow."""
    text = some(inputs, 4)
    return [text] if len(text) <= _LINE_WIDTH else some(inputs, 4, "\n").split("\n")


_LINE_WIDTH = 24
_COUNTED = {"op": "operator", "block": "block", "stage": "stage"}
