"""Gives each call of a fused function a copy of its own.

Relax keeps one copy of equal fused functions. Drawn apart, it would make the operators that
``FuseOps`` only regrouped look removed.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from ....graph import Graph
from ....limits import MOST_OPERATORS


def unshare(graph: Graph) -> Graph:
    """The copies come last, so every node and function keeps its position."""
    grouping = {
        index
        for index, function in enumerate(graph.functions)
        if function.kind == "fused" or function.composite or function.backend
    }
    if not grouping:
        return graph
    nodes, functions = list(graph.nodes), list(graph.functions)
    bodies: dict[int, list[int]] = defaultdict(list)
    for index, node in enumerate(nodes):
        bodies[node.function].append(index)
    #: For each copy, the originals of it and of the copies that lead to it.
    callers: dict[int, frozenset[int]] = {}
    called: set[int] = set()
    # The list grows, and the calls in each copy get their turn.
    for position, call in enumerate(nodes):
        if call.kind == "function" or (callee := call.callee) is None or callee not in grouping:
            continue
        function = functions[callee]
        within = callers.get(call.function, frozenset({call.function}))
        if callee not in called or callee in within or function.result is None:
            called.add(callee)
            continue
        if len(nodes) > len(graph.nodes) + MOST_OPERATORS:
            break
        copy = len(functions)
        ids = {old: len(nodes) + offset for offset, old in enumerate(bodies[callee])}
        for node in (graph.nodes[old] for old in ids):
            inputs = tuple(ids.get(source, source) for source in node.inputs)
            branches = tuple(ids.get(first, first) for first in node.branches)
            nodes.append(replace(node, function=copy, inputs=inputs, branches=branches))
        params = tuple(ids[param] for param in function.params)
        result = ids.get(function.result, function.result)
        functions.append(replace(function, params=params, result=result))
        callers[copy] = within | {callee}
        nodes[position] = replace(call, callee=copy)
    return replace(graph, nodes=tuple(nodes), functions=tuple(functions))
