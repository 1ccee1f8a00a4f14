"""Which parameters are weights: those in `params`, those after `num_input`, or else by use."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from ...graph import Graph, Node, Series, Step
from .fusion import carry_scopes
from .kernels import with_kernels_opened
from .owners import roots
from .scopes import weight_scopes

_WEIGHT_ROLES = frozenset(
    {"weight", "weights", "kernel", "bias", "gamma", "beta", "alpha", "moving_mean", "moving_var"}
)
_WEIGHT_ROLE_ENDINGS = ("scale", "zero_point")
_WEIGHT_NAME = re.compile(r".[._/](weight|kernel)\d*$")
_VECTOR_NAME = re.compile(r".[._/](bias|gamma|beta|(moving|running)_(mean|var))\d*$")
#: Operators whose result is their first operand in another form.
_REARRANGING = frozenset(
    {
        *("transpose", "permute_dims", "reshape", "expand_dims", "squeeze", "layout_transform"),
        *("cast", "astype", "copy", "broadcast_to", "qnn.quantize", "qnn.dequantize"),
        *("quantize", "dequantize", "annotation.compiler_begin", "annotation.compiler_end"),
    }
)
_ARITHMETIC = frozenset({"add", "subtract", "multiply", "divide", "negative", "sqrt", "rsqrt"})


def mark_weights(graph: Graph, names: Collection[str]) -> Graph:
    """Make weights of the parameters with these names, or else of those that are used as such."""
    parameters = _parameters(graph)
    weights = [index for index in parameters if graph.nodes[index].name in names]
    if not weights and not any(graph.nodes[index].kind == "weight" for index in parameters):
        weights = _guessed(graph, _undeclared(graph, parameters))
    return _with_weights(graph, weights)


def share_weights(series: Series) -> Series:
    """What is a weight at one step is one at all, though lowering may hide how it is used.

    A pass's step also gets the scopes that the pass dropped.
    """
    if len(series) < 2 or any(step.graph.ir not in ("relay", "relax") for step in series):
        return series
    names = {node.name for step in series for node in step.graph.nodes if node.kind == "weight"}
    shared: list[Step] = []
    for earlier, step in zip((None, *series), series, strict=False):
        graph = step.graph
        if earlier and graph is earlier.graph:
            graph = shared[-1].graph
        else:
            inputs = [i for i in _parameters(graph) if graph.nodes[i].kind == "input"]
            weights = [i for i in _undeclared(graph, inputs) if graph.nodes[i].name in names]
            graph = _with_weights(graph, weights) if weights else graph
            graph = carry_scopes(shared[-1].graph, graph) if shared and step.label else graph
        shared.append(replace(step, graph=graph))
    return tuple(shared)


def _parameters(graph: Graph) -> list[int]:
    outermost = {*graph.entries, *roots(graph.nodes, graph.functions)}
    return [
        index
        for index, node in enumerate(graph.nodes)
        if node.kind in ("input", "weight") and node.function in outermost
    ]


def _undeclared(graph: Graph, parameters: list[int]) -> list[int]:
    functions, nodes = graph.functions, graph.nodes
    return [each for each in parameters if "num_input" not in functions[nodes[each].function].attrs]


def _with_weights(graph: Graph, weights: Iterable[int]) -> Graph:
    """Also gives each weight, and each member of a packed one, the scope that its name tells."""
    nodes = list(graph.nodes)
    whole = {*weights, *(index for index, node in enumerate(nodes) if node.kind == "weight")}
    held = set(whole)
    first_uses: dict[int, None] = {}
    for index, node in enumerate(nodes if held else ()):
        if node.kind == "getitem" and node.inputs[0] in held:
            held.add(index)
        elif not node.is_bookkeeping:
            first_uses.update((each, None) for each in node.inputs if each in held)
    tensors = [i for i in dict.fromkeys([*first_uses, *sorted(held)]) if not _is_tuple(nodes[i])]
    scopes = weight_scopes([nodes[index].name for index in tensors])
    for index in held:
        node = nodes[index]
        kind, scope = "weight" if index in whole else node.kind, scopes.get(node.name, ())
        if (kind, scope) != (node.kind, node.scope):
            nodes[index] = replace(node, kind=kind, scope=scope)
    return replace(graph, nodes=tuple(nodes))


def _is_tuple(node: Node) -> bool:
    return node.type is not None and node.type.kind == "tuple"


def _guessed(graph: Graph, candidates: list[int]) -> list[int]:
    """Those that are named as weights are, or whose value reaches a weight's place and no other."""
    if not candidates:
        return []
    nodes = graph.nodes
    in_role, broadcast, as_data = _uses(with_kernels_opened(graph))
    found = {each for each in candidates if each in in_role and each not in as_data}
    named = {each for each in candidates if _is_named_as_weight(nodes[each])}
    if len(found | named) < len(candidates):
        found |= named
    # Where nothing else is a weight, `x + b` is as likely a sum of two inputs.
    if found or any(n.kind == "constant" and n.value is None and n.shape for n in nodes):
        vectors = (each for each in candidates if _is_vector(nodes[each]))
        found.update(each for each in vectors if each in broadcast and each not in as_data)
    return sorted(found)


def _is_named_as_weight(node: Node) -> bool:
    return bool(
        _WEIGHT_NAME.search(node.name) or (_VECTOR_NAME.search(node.name) and _is_vector(node))
    )


def _is_vector(node: Node) -> bool:
    """One number for each channel. An input, such as a mask, would start with its batch."""
    shape = node.shape
    is_fixed = bool(shape and isinstance(shape[0], int) and (shape[0] > 1 or len(shape) == 1))
    return is_fixed and all(size == 1 for size in (shape or ())[1:])


def _uses(graph: Graph) -> tuple[set[int], set[int], set[int]]:
    """The nodes whose value reaches a weight's role, is spread over a larger tensor, or is data."""
    in_role: set[int] = set()
    broadcast: set[int] = set()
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
            elif _is_weight_role(graph, node, position):
                in_role.add(operand)
            elif _is_broadcast(node, graph.nodes[operand]):
                broadcast.add(operand)
            elif _passes_on(node, position):
                sources.setdefault(index, []).append(operand)
            elif node.kind != "let" and not node.is_bookkeeping:
                as_data.add(operand)
    as_data.update(
        result for entry in graph.entries if (result := graph.functions[entry].result) is not None
    )
    return _origins(in_role, sources), _origins(broadcast, sources), _origins(as_data, sources)


def _passes_on(node: Node, position: int) -> bool:
    if node.kind == "let":
        return position == 1
    op = node.op.removeprefix("relax.")
    rearranges = op in _REARRANGING or node.kind in ("var", "match_cast")
    return op in _ARITHMETIC or (position == 0 and rearranges)


def _is_broadcast(node: Node, operand: Node) -> bool:
    if node.op.removeprefix("relax.") not in _ARITHMETIC or not node.shape or not operand.shape:
        return False
    return node.shape != operand.shape and sum(size != 1 for size in operand.shape) == 1


def _is_weight_role(graph: Graph, node: Node, position: int) -> bool:
    if node.kind != "op" or position == 0 or "attention" in node.op:
        return False
    # Relax has no dense layer: `linear` is a product with the transposed weight, plus the bias.
    if node.op == "relax.matmul":
        matrix = graph.nodes[node.inputs[1]]
        return matrix.op == "relax.permute_dims" and len(matrix.shape or ()) <= 2
    if node.op == "relax.add":
        first, second = (graph.nodes[operand] for operand in node.inputs)
        # A product of two batches is no layer: what is added to it is a mask.
        is_linear = first.op == "relax.matmul" and len(graph.nodes[first.inputs[1]].shape or ()) < 3
        is_layer = is_linear or first.op.startswith("relax.nn.conv")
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
