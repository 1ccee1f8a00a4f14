"""An `onnx.ModelProto`, through Relay's importer if this TVM has one, and else through Relax's."""

import importlib
import re
from collections.abc import Collection
from typing import Any

from ...errors import RelayvizError
from ...graph import ANY, Dim
from ...private.tvm import module_at_failure, node_at_failure, onnx_values
from ..common.faults import cause
from ..common.modules import has_relay
from . import onnx_operators
from .onnx_model import (
    graphs_within,
    inlined,
    name_nodes_by_module,
    set_shapes,
    without_initializers,
)
from .onnx_weights import add_initializers
from .origins import ill_typed_origin, with_origins
from .quiet import quietly
from .sizes import ImportSettings

_MOST_NAMED = 4


def import_onnx(
    model: Any,
    settings: ImportSettings,
    name: str = "this ONNX model",
    folder: str | None = None,
) -> tuple[Any, dict[str, None]]:
    """The module, and the names of its weights. ``folder`` is that of the model's file."""
    import onnx

    if not model.graph.output:
        raise RelayvizError(f"{name} holds no ONNX graph")
    bare = without_initializers(model)
    name_nodes_by_module(bare.graph)
    try:
        bare = inlined(bare)
    except Exception as error:
        raise RelayvizError(f"onnx cannot inline the functions of {name}: {cause(error)}") from None
    stored = {tensor.name for tensor in model.graph.initializer}
    inputs = [each for each in bare.graph.input if each.name not in stored]
    dynamic = set_shapes(inputs, settings.given())
    if dynamic and settings.on_open_sizes:
        settings.on_open_sizes(_example(dynamic))
    valued: set[str] = set()
    while True:
        attempt = onnx.ModelProto()
        attempt.CopyFrom(bare)
        weights = add_initializers(attempt, model.graph.initializer, folder, valued)
        with quietly() as written:
            try:
                module = _to_relay(attempt) if has_relay() else _to_relax(attempt, len(weights))
                break
            except Exception as error:
                node, reason = _failed_node(error, attempt), cause(error, written())
                is_unknown = type(error).__name__ == "OpNotImplemented"
                if is_unknown and (unknown := _unknown_nodes(attempt, reason)):
                    raise _unknown_operators(unknown, name) from None
        # Some converters need their weights' values. Those operators then get them as constants.
        needed = _stored_operands(attempt, node.op_type, weights) if node else set()
        if needed <= valued:
            raise _failure(node, reason, name, needed, dynamic)
        valued |= needed
    outputs = [each.name for each in model.graph.output]
    module["main"] = module["main"].with_attr("output_names", outputs)
    return module, dict.fromkeys(weights)


def _to_relay(model: Any) -> Any:
    import tvm

    inputs = {each.name for each in model.graph.input}
    _, *inner = graphs_within(model.graph)
    # To give an input a span, the importer copies it, and a branch's copy is a free variable.
    spans = not any(inputs.intersection(node.input) for graph in inner for node in graph.node)
    frontend = importlib.import_module("tvm.relay.frontend")
    with tvm.transform.PassContext(config={"relay.frontend.fill_span": spans}):
        return frontend.from_onnx(model)[0]


def _to_relax(model: Any, weights: int) -> Any:
    frontend = importlib.import_module("tvm.relax.frontend.onnx.onnx_frontend")
    importer = frontend.ONNXGraphImporter({}, "float32", sanitize=False)
    opsets = (each.version for each in model.opset_import if each.domain in ("", "ai.onnx"))
    module = importer.from_onnx(model.graph, next(opsets, 1))
    values = onnx_values(importer)
    results = ((values.get(value), node.name) for node in model.graph.node for value in node.output)
    main = with_origins(module["main"], results)
    module["main"] = main.with_attr("num_input", len(model.graph.input) - weights)
    return module


def _failed_node(error: Exception, model: Any) -> Any:
    """Relay's importer finds a wrong type only at a later node, or when it has done them all."""
    import onnx

    module = module_at_failure(error) if has_relay() else None
    name = "" if module is None else ill_typed_origin(module)
    named = (
        node
        for graph in graphs_within(model.graph)
        for node in graph.node
        if name and node.name == name
    )
    return next(named, None) or node_at_failure(error, onnx.NodeProto)


def _stored_operands(model: Any, operator: str, weights: Collection[str]) -> set[str]:
    """The weights that the operator's nodes read, as they are or through work on them alone."""
    nodes = [node for graph in graphs_within(model.graph) for node in graph.node]
    origins: dict[str, set[str]] = {name: {name} for name in weights}
    origins.update((each, set()) for each in ("", *(t.name for t in model.graph.initializer)))
    found: set[str] = set()
    for node in nodes:
        known = [origins[name] for name in node.input if name in origins]
        if node.op_type == operator:
            found.update(*known)
        if len(known) == len(node.input):
            origins.update(dict.fromkeys(node.output, set().union(*known)))
    return found


def _unknown_nodes(model: Any, reason: str) -> list[Any]:
    """The first node of each operator that the importer lists as unsupported."""
    listed = re.split(r"[\s,]+", reason.rpartition(":")[2])
    first: dict[str, Any] = {}
    for graph in graphs_within(model.graph):
        for node in graph.node:
            if node.op_type in listed:
                first.setdefault(node.op_type, node)
    return list(first.values())


def _unknown_operators(nodes: list[Any], name: str) -> RelayvizError:
    listed = "; ".join(map(_described, nodes[:_MOST_NAMED]))
    more = f"; and {len(nodes) - _MOST_NAMED} more operators" if len(nodes) > _MOST_NAMED else ""
    remedy, command_remedy = _other_importer([node.op_type for node in nodes])
    return RelayvizError(
        f"TVM cannot import {name}: {_importer()} lacks {listed}{more}",
        remedy=remedy,
        command_remedy=command_remedy,
    )


def _failure(
    node: Any, reason: str, name: str, absent: Collection[str], dynamic: dict[str, list[Dim]]
) -> RelayvizError:
    if re.search(r"onnx\.mapping|'mapping'", reason):
        remedy = 'This TVM needs an older onnx: install "onnx<1.19".'
        return RelayvizError(f"TVM cannot import {name}: {reason}", remedy=remedy)
    place = f" at {_described(node)}" if node else ""
    remedies = []
    for flags in (False, True):
        parts = []
        if absent:
            parts.append(f"It may need the data of {min(absent)}, which is external and not read.")
        if dynamic:
            option = "--shapes" if flags else ":shapes:"
            parts.append(f"It may do with fixed sizes: give {option} {_example(dynamic)}.")
        if node:
            parts.append(_other_importer([node.op_type])[flags])
        remedies.append(" ".join(parts))
    return RelayvizError(
        f"TVM cannot import {name}: {_importer()} failed{place}: {reason}",
        remedy=remedies[0],
        command_remedy=remedies[1],
    )


def _described(node: Any) -> str:
    operator = ".".join(filter(None, (node.domain, node.op_type)))
    # Relay's importer makes up such names.
    if node.name and not re.fullmatch(rf"{re.escape(node.op_type)}_\d+", node.name):
        return f"{operator} (the node {node.name})"
    return f"{operator} (the node that gives {', '.join(filter(None, node.output))})"


def _importer() -> str:
    import tvm

    return f"the {'Relay' if has_relay() else 'Relax'} importer of TVM {tvm.__version__}"


def _other_importer(operators: list[str]) -> tuple[str, str]:
    """Whether the other IR's importer has them: a remedy for a page, and one for the terminal."""
    ir, version, known = (
        ("Relax", "0.27", onnx_operators.RELAX)
        if has_relay()
        else ("Relay", "0.19", onnx_operators.RELAY)
    )
    other = f"The {ir} importer of TVM {version}"
    if lacking := [each for each in operators if each not in known]:
        remedy = f"{other} does not have {', '.join(lacking[:_MOST_NAMED])}."
        return remedy, remedy
    start = (
        f"{other} has {', '.join(operators[:_MOST_NAMED])}. "
        f"It comes with this package's extra [{ir.lower()}]: choose that interpreter"
    )
    return f"{start} with :env:.", f"{start} with --python."


def _example(dynamic: dict[str, list[Dim]]) -> str:
    """What `shapes` has to give, with N for each size."""
    example: dict[str, None] = {}
    for name, dims in dynamic.items():
        symbols = [size for size in dims if isinstance(size, str)]
        if ANY in symbols or not all(map(str.isidentifier, symbols)):
            shape = "x".join("N" if isinstance(size, str) else str(size) for size in dims)
            example[f"{name}={shape}"] = None
        else:
            example.update(dict.fromkeys(f"{symbol}=N" for symbol in symbols))
    return ", ".join(list(example)[:_MOST_NAMED])
