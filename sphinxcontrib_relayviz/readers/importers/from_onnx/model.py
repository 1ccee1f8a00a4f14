"""An ONNX graph made ready for import: its functions inlined, its nodes in order and named."""

import re
from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import count
from typing import Any

from ....errors import RelayvizError
from ....limits import MOST_OPERATORS


class InvalidModel(Exception):
    """The model breaks ONNX's own rules. The message says where and how."""


def copied(message: Any, but: tuple[str, ...] = ()) -> Any:
    """A copy of a protobuf message, without these fields."""
    fields = {field.name: value for field, value in message.ListFields() if field.name not in but}
    return type(message)(**fields)


def domain_of(node: Any) -> str:
    """Empty for ONNX's own operators."""
    return "" if node.domain == "ai.onnx" else str(node.domain)


def standard_operator(node: Any) -> str:
    """The node's operator if it is one of ONNX's own, and else nothing."""
    return "" if domain_of(node) else str(node.op_type)


def node_text(node: Any) -> str:
    """Words by which an author can find a node: ``Conv (the node /stem/Conv)``."""
    where = node.name or f"that gives {', '.join(filter(None, node.output))}"
    return f"{'.'.join(filter(None, (domain_of(node), node.op_type)))} (the node {where})"


def attribute(node: Any, name: str, default: Any = None) -> Any:
    import onnx

    found = next((each for each in node.attribute if each.name == name), None)
    return default if found is None else onnx.helper.get_attribute_value(found)


def subgraphs(node: Any) -> Iterator[tuple[str, Any]]:
    """The branches or the body of a node, each with its attribute's name."""
    for each in node.attribute:
        for graph in [each.g] if each.HasField("g") else each.graphs:
            yield each.name, graph


def graphs_within(graph: Any) -> Iterator[Any]:
    """The graph, and the branches and bodies of its nodes at any depth."""
    yield graph
    for node in graph.node:
        for _, inner in subgraphs(node):
            yield from graphs_within(inner)


def captured(node: Any) -> list[str]:
    """The values that a node's subgraphs read from the graphs around them."""
    return list(dict.fromkeys(name for _, graph in subgraphs(node) for name in free_names(graph)))


def free_names(graph: Any) -> Iterator[str]:
    """The values that a graph reads and does not define."""
    own = {"", *(each.name for each in graph.input)}
    for node in graph.node:
        yield from (name for name in (*node.input, *captured(node)) if name not in own)
        own.update(node.output)
    yield from (each.name for each in graph.output if each.name not in own)


def sort_nodes(graph: Any) -> None:
    """Put each node after those that it reads. ONNX Runtime's tools save graphs in any order."""
    nodes, producers = list(graph.node), dict[str, int]()
    for index, node in enumerate(nodes):
        for name in filter(None, node.output):
            if producers.setdefault(name, index) != index:
                raise InvalidModel(f"{name} is the result of two nodes")
    needs = {
        index: [producers[name] for name in (*node.input, *captured(node)) if name in producers]
        for index, node in enumerate(nodes)
    }
    if all(each < index for index, needed in needs.items() for each in needed):
        return
    try:
        ordered = [copied(nodes[index]) for index in TopologicalSorter(needs).static_order()]
    except CycleError as error:
        looped = nodes[min(error.args[1])]
        raise InvalidModel(f"{node_text(looped)} depends on its own result") from None
    del graph.node[:]
    graph.node.extend(ordered)


def rename(graph: Any, names: Mapping[str, str]) -> None:
    """Change the names of values throughout a graph and its subgraphs."""
    for each in graphs_within(graph):
        sparse = (tensor.values for tensor in each.sparse_initializer)
        for value in (*each.input, *each.output, *each.value_info, *each.initializer, *sparse):
            value.name = names.get(value.name, value.name)
        for node in each.node:
            node.input[:] = [names.get(name, name) for name in node.input]
            node.output[:] = [names.get(name, name) for name in node.output]


def opsets(model: Any) -> dict[str, int]:
    """The version of each domain. Where a function imports another, its operators are the same."""
    imports = [each for owner in (*model.functions, model) for each in owner.opset_import]
    return {"": 1} | {domain_of(each): each.version for each in imports}


def bare_graph(model: Any) -> Any:
    """A copy of the model's graph with no calls of its own functions, and no outer initializers."""
    graph = copied(model.graph, but=("initializer", "sparse_initializer"))
    for node in graph.node:
        _name_by_module(node)
    if model.functions:
        _Inliner(model.functions).inline(graph, ())
    return graph


def _name_by_module(node: Any) -> None:
    """torch's newer exporter keeps a node's module in its metadata, not in its name."""
    for entry in getattr(node, "metadata_props", ()):
        if entry.key == "pkg.torch.onnx.name_scopes" and "/" not in node.name:
            modules = re.findall(r"'([^']*)'", entry.value)[:-1]
            if modules and modules[-1]:
                node.name = f"/{modules[-1]}/{node.name}"


class _Inliner:
    """onnx's own inliner drops default attributes, and leaves a function of another opset alone."""

    def __init__(self, functions: Sequence[Any]) -> None:
        self._functions = {(each.domain, each.name, each.overload): each for each in functions}
        self._calls = count()
        self._made = 0

    def inline(self, graph: Any, callers: tuple[object, ...]) -> None:
        nodes = []
        for node in graph.node:
            key = node.domain, node.op_type, node.overload
            for _, inner in subgraphs(node):
                self.inline(inner, callers)
            if key in callers:
                raise InvalidModel(f"its function {node.op_type} calls itself")
            if key in self._functions:
                body = self._body(self._functions[key], node)
                self.inline(body, (*callers, key))
                nodes += body.node
                graph.value_info.extend(body.value_info)
            else:
                nodes.append(node)
        nodes = list(map(copied, nodes))
        del graph.node[:]
        graph.node.extend(nodes)

    def _body(self, function: Any, call: Any) -> Any:
        """The function's nodes as a graph, in the caller's values and named after the call."""
        import onnx

        self._made += len(function.node)
        if self._made > 10 * MOST_OPERATORS:  # Functions that call each other twice grow so.
            raise RelayvizError(
                f"the model's functions come to more than {10 * MOST_OPERATORS:,} nodes"
            )
        body = onnx.GraphProto(node=function.node, value_info=function.value_info)
        number = next(self._calls)
        local = (name for each in graphs_within(body) for name in _defined(each))
        names = {name: f"{name}.{number}" for name in local if name}
        names.update(dict.fromkeys(function.input, ""))
        names.update(zip(function.input, call.input, strict=False))
        passed_on = []
        for own, theirs in zip(function.output, call.output, strict=False):
            if theirs and own in function.input:
                passed_on.append(onnx.helper.make_node("Identity", [names[own]], [theirs]))
            elif theirs:
                names[own] = theirs
        rename(body, names)
        body.node.extend(passed_on)
        given = {each.name: each for each in (*function.attribute_proto, *call.attribute)}
        # The names in a function's body are those of one call, at best.
        path = call.name.rpartition("/")[0] or call.name
        for node in [node for each in graphs_within(body) for node in each.node]:
            node.name = path and f"{path}/{node.op_type}"
            _fill_attributes(node, given)
        return body


def _defined(graph: Any) -> Iterator[str]:
    yield from (each.name for each in (*graph.input, *graph.initializer))
    yield from (name for node in graph.node for name in node.output)


def _fill_attributes(node: Any, given: Mapping[str, Any]) -> None:
    for index, own in reversed(list(enumerate(node.attribute))):
        if own.ref_attr_name in given:
            name = own.name
            own.CopyFrom(given[own.ref_attr_name])
            own.name = name
        elif own.ref_attr_name:
            del node.attribute[index]
