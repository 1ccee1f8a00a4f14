"""Which parameters are weights: those in `params`, those after `num_input`, or else by use."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from ...graph import Graph, Node, Series, Step
from .fusion import carry_scopes
from .kernels import with_kernels_opened
from .owners import roots
from .scopes import weight_scopes
from .uses import Use, find_uses

_WEIGHT_NAME = re.compile(r".[._/](weight|kernel)\d*$")
_VECTOR_NAME = re.compile(r".[._/](bias|gamma|beta|(moving|running)_(mean|var))\d*$")
#: These names say too little by themselves, but they decide a use that could go either way.
_MATRIX_NAME = re.compile(r"(?i:w[\d_]\w*|w[a-z]?|\w+_w\d*|.*(weight|proj).*|(fc|linear|dense)\w*)")
_TABLE_NAME = re.compile(r"(?i:.*(emb|weight|vocab).*|wte|wpe)")
_KEYS_NAME = re.compile(r"(?i:(\w+_)?(k|keys?|v|values?)\d*)")


class _Verdict(NamedTuple):
    is_weight: bool
    #: False if the evidence would also allow the opposite.
    is_firm: bool = True


def mark_weights(graph: Graph, names: Collection[str]) -> Graph:
    """Make weights of the parameters with these names, or else of those that are used as such."""
    parameters = _parameters(graph)
    weights = [index for index in parameters if graph.nodes[index].name in names]
    if weights or any(graph.nodes[index].kind == "weight" for index in parameters):
        return _with_weights(graph, weights)
    verdicts = _verdicts(graph, _undeclared(graph, parameters))
    graph = _with_guesses(graph, [each for each in verdicts if not verdicts[each].is_firm])
    return _with_weights(graph, [each for each in verdicts if verdicts[each].is_weight])


def share_weights(series: Series) -> Series:
    """The series, in which a parameter that is a weight in any step is a weight in all.

    Lowering may hide how a weight is used. A pass's step also gets back the scopes that the pass
    dropped.
    """
    if len(series) < 2 or any(step.graph.ir not in ("relay", "relax") for step in series):
        return series
    nodes = [node for step in series for node in step.graph.nodes if node.kind == "weight"]
    names = {node.name for node in nodes}
    firm = {node.name for node in nodes if not node.guessed}
    shared: list[Step] = []
    for earlier, step in zip((None, *series), series, strict=False):
        graph = step.graph
        if earlier and graph is earlier.graph:
            graph = shared[-1].graph
        else:
            inputs = [i for i in _parameters(graph) if graph.nodes[i].kind == "input"]
            weights = [i for i in _undeclared(graph, inputs) if graph.nodes[i].name in names]
            graph = _with_shared(graph, weights, firm)
            graph = carry_scopes(shared[-1].graph, graph) if shared and step.label else graph
        shared.append(replace(step, graph=graph))
    return tuple(shared)


def _with_shared(graph: Graph, weights: list[int], firm: Collection[str]) -> Graph:
    """Add the weights that other steps know of. ``firm`` has the names of those that are sure."""
    doubted = {*weights, *(index for index, node in enumerate(graph.nodes) if node.guessed)}
    if not doubted:
        return graph
    guessed = {index for index in doubted if graph.nodes[index].name not in firm}
    if len([i for i in _parameters(graph) if graph.nodes[i].kind == "input"]) == len(weights) + 1:
        # One input is left, and a model needs that.
        guessed = {i for i in guessed if i in weights or graph.nodes[i].kind == "weight"}
    return _with_weights(_with_guesses(graph, guessed), weights)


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
    """The graph with these parameters made weights, and every weight given its name's scope.

    Each member of a packed tuple of weights gets a scope too.
    """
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


def _with_guesses(graph: Graph, guessed: Collection[int]) -> Graph:
    """The graph with just these nodes marked as guessed."""
    nodes = list(graph.nodes)
    for index in {*guessed, *(index for index, node in enumerate(nodes) if node.guessed)}:
        nodes[index] = replace(nodes[index], guessed=index in guessed)
    return replace(graph, nodes=tuple(nodes))


def _verdicts(graph: Graph, candidates: list[int]) -> dict[int, _Verdict]:
    """Whether each of these parameters is a weight, going by its uses and its name."""
    if not candidates:
        return {}
    nodes, uses = graph.nodes, find_uses(with_kernels_opened(graph))
    firm = {each for each in candidates if _is_used_as_weight(nodes[each], uses[each])}
    named = {each for each in candidates if _is_named_as_weight(nodes[each])}
    if len(firm | named) < len(candidates):
        firm |= named
    likely: set[int] = set()
    # Where nothing else is a weight, `x + b` is as likely a sum of two inputs.
    if firm or any(n.kind == "constant" and n.value is None and n.shape for n in nodes):
        likely = {each for each in candidates if _is_likely_weight(nodes[each], uses[each])} - firm
    inputs = [each for each in candidates if each not in firm and each not in likely]
    verdicts = {each: _Verdict(True, each in firm) for each in (*firm, *likely)}
    for each in inputs if len(inputs) > 1 else ():
        # Of several inputs, any may be a weight that is used like data, as learned positions are.
        is_tensor = bool(nodes[each].shape) and "float" in nodes[each].dtype
        is_doubtful = firm or uses[each] & (Use.MATRIX | Use.TABLE)
        verdicts[each] = _Verdict(False, not (is_tensor and is_doubtful))
    return verdicts


def _is_used_as_weight(node: Node, use: Use) -> bool:
    """Whether it is used where only a weight can be, and nowhere as data."""
    return Use.DATA not in use and (
        Use.WEIGHT in use
        or (Use.DENSE in use and not _KEYS_NAME.fullmatch(node.name))
        or (Use.TRANSPOSED in use and bool(_MATRIX_NAME.fullmatch(node.name)))
        or (Use.TABLE in use and bool(_TABLE_NAME.fullmatch(node.name)))
    )


def _is_likely_weight(node: Node, use: Use) -> bool:
    """Whether it is used as a scale or a table of embeddings is, in a model that has weights."""
    is_scale = Use.BROADCAST in use and _is_per_channel(node)
    return Use.DATA not in use and (is_scale or Use.VOCABULARY in use)


def _is_named_as_weight(node: Node) -> bool:
    is_bias = _VECTOR_NAME.search(node.name) and _is_per_channel(node)
    return bool(_WEIGHT_NAME.search(node.name) or is_bias)


def _is_per_channel(node: Node) -> bool:
    """Whether it has one number for each channel. A mask would start with its batch."""
    shape = node.shape
    is_fixed = bool(shape and isinstance(shape[0], int) and (shape[0] > 1 or len(shape) == 1))
    return is_fixed and all(size == 1 for size in (shape or ())[1:])
