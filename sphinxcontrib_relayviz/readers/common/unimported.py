"""Nodes of an ONNX model or a torch program that TVM does not import, inside TVM's own module.

Our importers write each as an opaque call, whose one attribute describes the node. So the rest of
the model is a real module, which the Relay and Relax readers read as they do any other.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ... import records
from ...errors import RelayvizError
from ...graph import ANY, Graph, Node, Type
from ...operators import operator
from .objects import class_name, text

#: The name of the call's attribute, and in Relay of its operator.
NOT_IMPORTED = "not_imported"
#: An attribute of `main`: the types to show for the inputs whose types TVM cannot hold.
INPUT_TYPES = "input_types"
#: An attribute of `main`: the symbols that converters have made for sizes that only a run tells.
#: They give different sizes one name, such as `range_len_0`.
RUN_TIME_SIZES = "run_time_sizes"
#: How the name of a `match_cast` starts if it only tells TVM sizes that the model's format knows.
SIZED = "known_sizes"
_DECODER = records.Decoder()


def encoded(value: Node | Mapping[str, Type]) -> str:
    return json.dumps(value, default=records.as_data, ensure_ascii=False)


def described_node(attrs: Any) -> Node | None:
    """The node that a call with these attributes stands for. None for any other call."""
    if class_name(attrs) != "DictAttrs" or NOT_IMPORTED not in attrs:
        return None
    node: Node = _DECODER.decode(Node, json.loads(text(attrs[NOT_IMPORTED])))
    return node


def with_source_types(graph: Graph) -> Graph:
    """The graph with the importer's name, and with no type that our importer only made up.

    To let TVM go on past a value of unknown rank, the importer guesses one. Such a value and all
    that follows from it is shown with no type.
    """
    import tvm

    main = graph.functions[0]
    is_partial = any(node.not_imported for node in graph.nodes)
    if not is_partial and main.attrs.keys().isdisjoint((INPUT_TYPES, RUN_TIME_SIZES)):
        return graph
    attrs = dict(main.attrs)
    written = json.loads(str(attrs.pop(INPUT_TYPES, "{}")))
    input_types = {name: _DECODER.decode(Type, each) for name, each in written.items()}
    nodes = _without_symbols(graph.nodes, str(attrs.pop(RUN_TIME_SIZES, "")).split())
    for index in main.params:
        if nodes[index].name in input_types:
            nodes[index] = replace(nodes[index], type=input_types[nodes[index].name])
    _hide_guesses(nodes)
    release = ".".join(tvm.__version__.split(".")[:2])
    return replace(
        graph,
        nodes=tuple(nodes),
        functions=(replace(main, attrs=attrs), *graph.functions[1:]),
        importer=f"TVM {release}" if is_partial else "",
    )


def _without_symbols(nodes: Sequence[Node], symbols: Sequence[str]) -> list[Node]:
    """The nodes with ``?`` for each size that depends on one of these symbols."""
    if not symbols:
        return list(nodes)
    mention = re.compile(rf"\b({'|'.join(map(re.escape, symbols))})\b")

    def hidden(sizes: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(ANY if isinstance(s, str) and mention.search(s) else s for s in sizes)

    def cleared(node: Node) -> Node:
        if node.type and node.shape and hidden(node.shape) != node.shape:
            value = hidden(node.value) if isinstance(node.value, tuple) else node.value
            return replace(node, type=replace(node.type, shape=hidden(node.shape)), value=value)
        return node

    return list(map(cleared, nodes))


def _hide_guesses(nodes: list[Node]) -> None:
    guessed: set[int] = set()
    for index, node in enumerate(nodes):
        source = nodes[node.inputs[0]] if node.kind == "getitem" else None
        if source and source.not_imported and source.type and source.type.fields:
            node = nodes[index] = replace(
                node, type=source.type.fields[int(str(node.attrs["index"]))]
            )
        # A convolution's weight fixes the rank and the dtype of its result.
        is_fixed = operator(node.op).name in ("conv", "transposed conv")
        if not is_fixed and not guessed.isdisjoint(node.inputs):
            nodes[index] = replace(node, type=Type() if node.shape is not None else None)
            guessed.add(index)
        elif (node.not_imported or source or node.kind == "input") and _is_untyped(node):
            guessed.add(index)


def _is_untyped(node: Node) -> bool:
    return bool(node.type and node.type.kind == "tensor" and (node.shape is None or not node.dtype))


def refuse_unimported(graph: Graph, option: str) -> None:
    """Raise if TVM lacks part of the program, since ``option`` would have it work on the whole."""
    lacking = dict.fromkeys(node.op for node in graph.nodes if node.not_imported)
    if lacking:
        raise RelayvizError(
            f"TVM needs the whole model for that, and {graph.importer} does not import "
            + ", ".join(lacking),
            remedy=f"Leave out :{option}: to draw the model with those nodes marked.",
            command_remedy=f"Leave out --{option} to draw the model with those nodes marked.",
            option=option,
        )
