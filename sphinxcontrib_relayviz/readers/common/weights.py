"""Which parameters are weights. The IR does not say, so we go by `params`, or else by use."""

from collections.abc import Collection
from dataclasses import replace

from ...graph import Graph, Node, Series
from .walk import roots

_WEIGHT_ROLES = frozenset(
    {"weight", "weights", "kernel", "bias", "gamma", "beta", "alpha", "moving_mean", "moving_var"}
)
_WEIGHT_ROLE_ENDINGS = ("scale", "zero_point")
#: Operators whose result is their first operand in another form.
_REARRANGING = frozenset(
    {
        *("transpose", "permute_dims", "reshape", "expand_dims", "squeeze", "layout_transform"),
        *("cast", "astype", "copy", "broadcast_to", "qnn.quantize", "qnn.dequantize"),
        *("quantize", "dequantize", "annotation.compiler_begin", "annotation.compiler_end"),
    }
)


def mark_weights(graph: Graph, names: Collection[str]) -> Graph:
    functions = list(graph.functions)
    outermost = {*graph.entries, *roots(graph.nodes, functions)}
    candidates = {
        index: node
        for index, node in enumerate(graph.nodes)
        if node.function in outermost and node.kind in ("input", "weight")
    }
    weights = {index for index, node in candidates.items() if node.name in names}
    if not weights and not any(node.kind == "weight" for node in candidates.values()):
        weights = _used_as_weights(graph, candidates)
    nodes = list(graph.nodes)
    for index in weights:
        nodes[index] = replace(nodes[index], kind="weight")
    return replace(graph, nodes=tuple(nodes))


def share_weights(series: Series) -> Series:
    """What is a weight at one step is one at all, though lowering may hide how it is used."""
    names = {node.name for step in series for node in step.graph.nodes if node.kind == "weight"}
    if not names or any(step.graph.ir not in ("relay", "relax") for step in series):
        return series
    return tuple(replace(step, graph=mark_weights(step.graph, names)) for step in series)


def _used_as_weights(graph: Graph, candidates: Collection[int]) -> set[int]:
    """Those whose value reaches a weight's role, and no other."""
    as_weight: set[int] = set()
    as_data: set[int] = set()
    #: For each node, the nodes whose value it merely passes on.
    sources: dict[int, list[int]] = {}
    for index, node in enumerate(graph.nodes):
        callee = None if node.callee is None else graph.functions[node.callee]
        is_direct = node.kind == "call" and callee and len(callee.params) == len(node.inputs)
        if is_direct and callee and callee.result is not None:
            sources.setdefault(index, []).append(callee.result)
        for position, operand in enumerate(node.inputs):
            if is_direct and callee:
                sources.setdefault(callee.params[position], []).append(operand)
            elif _passes_on(node, position):
                sources.setdefault(index, []).append(operand)
            elif _is_weight_role(graph, node, position):
                as_weight.add(operand)
            elif node.kind != "let":
                as_data.add(operand)
    as_data.update(
        result for entry in graph.entries if (result := graph.functions[entry].result) is not None
    )
    return (_origins(as_weight, sources) - _origins(as_data, sources)).intersection(candidates)


def _passes_on(node: Node, position: int) -> bool:
    if node.kind == "let":
        return position == 1
    rearranges = node.op.removeprefix("relax.") in _REARRANGING
    return position == 0 and (rearranges or node.kind in ("var", "match_cast"))


def _is_weight_role(graph: Graph, node: Node, position: int) -> bool:
    if node.kind != "op" or position == 0:
        return False
    # Relax has no dense layer: `linear` is a product with the transposed weight, plus the bias.
    if node.op == "relax.matmul":
        return graph.nodes[node.inputs[1]].op == "relax.permute_dims"
    if node.op == "relax.add":
        first, second = (graph.nodes[operand] for operand in node.inputs)
        is_layer = first.op == "relax.matmul" or first.op.startswith("relax.nn.conv")
        return is_layer and sum(size != 1 for size in second.shape or ()) == 1
    role = node.roles[position] if node.roles else ""
    return role in _WEIGHT_ROLES or role.endswith(_WEIGHT_ROLE_ENDINGS)


def _origins(nodes: set[int], sources: dict[int, list[int]]) -> set[int]:
    found, pending = set(nodes), list(nodes)
    while pending:
        for source in sources.get(pending.pop(), ()):
            if source not in found:
                found.add(source)
                pending.append(source)
    return found
