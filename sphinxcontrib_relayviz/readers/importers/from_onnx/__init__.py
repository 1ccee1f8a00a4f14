"""An `onnx.ModelProto` as Relay if this TVM has it, and else as Relax."""

import importlib.util
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ....errors import RelayvizError
from ....graph import ANY, Dim
from ...common.faults import cause
from ...common.modules import has_relay
from ...common.objects import UNNAMED_SIZE
from ...common.unimported import INPUT_TYPES, encoded
from ..quiet import quietly
from ..sizes import ImportSettings, Shapes, evaluate, symbol_sizes
from ..symbols import Size, Symbols
from .control_flow import has_if
from .inference import Inference
from .model import InvalidModel, bare_graph, graphs_within, opsets, sort_nodes
from .stored import Stored, take_stored
from .to_relax import RelaxTarget
from .to_relay import RelayTarget
from .validity import Validity
from .values import Value, constant, dtype_text, from_proto
from .walk import Walk

#: What Paddle's exporter calls a size that has no name. A type with three of them fits no card.
_MADE_UP_NAME = re.compile(r"(p2o\.)?DynamicDimension\.\d+")


def import_onnx(
    model: Any, settings: ImportSettings, name: str = "this ONNX model", folder: Path | None = None
) -> tuple[Any, dict[str, None]]:
    """The module, and the names of its weights. ``folder`` is that of the model's file."""
    if not model.graph.output:
        raise RelayvizError(f"{name} holds no ONNX graph")
    if has_relay() and importlib.util.find_spec("onnx.mapping") is None:
        raise RelayvizError(
            f"TVM cannot import {name}: Relay's importer needs onnx.mapping",
            remedy='This TVM needs an older onnx: install "onnx<1.19".',
        )
    try:
        graph = bare_graph(model)
        with quietly():
            return _imported(graph, take_stored(model, graph, folder), opsets(model), settings)
    except InvalidModel as error:
        given = f" with the shapes {settings.shapes}" if settings.shapes else ""
        raise RelayvizError(f"{name} is no valid ONNX model{given}: {cause(error)}") from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        # Protobuf parses a damaged file into fields of the wrong kinds.
        raise RelayvizError(f"cannot read {name} as ONNX: {cause(error)}") from error


def _imported(
    graph: Any, stored: Mapping[str, Stored], versions: Mapping[str, int], settings: ImportSettings
) -> tuple[Any, dict[str, None]]:
    for each in list(graphs_within(graph))[::-1]:
        sort_nodes(each)
    symbols = Symbols()
    inference = Inference(graph, versions, symbols)
    inputs, inference.trusts_sizes = _inputs(graph, settings.given(), symbols)
    scope, weights = dict(inputs), dict[str, Value]()
    for name, each in stored.items():
        if not each.is_weight and (array := each.array()) is not None:
            scope[name] = constant(array)
        else:
            value = Value(dtype_text(each.tensor.data_type), tuple(each.tensor.dims), stored=each)
            scope[name] = weights[name] = value
    target = RelayTarget(symbols) if has_relay() else RelaxTarget(symbols)
    params = inputs | weights
    validity = Validity(graph, params, stored, inference, symbols)
    walk = Walk(target, inference, validity, symbols, settings)
    if isinstance(target, RelayTarget):
        target.unfold = walk.unfold
    shown = {name: own for name, value in params.items() if (own := walk.parameter(name, value))}
    attrs: dict[str, Any] = {"output_names": [each.name for each in graph.output]}
    if shown:
        attrs[INPUT_TYPES] = encoded(shown)
    build = partial(walk.graph, graph, scope)
    module = target.module(
        list(params.values()), build, has_if(graph), walk.conversion.replaced, attrs
    )
    return module, dict.fromkeys(weights)


def _inputs(graph: Any, shapes: Shapes, symbols: Symbols) -> tuple[dict[str, Value], bool]:
    """The inputs with ``shapes`` applied, and whether that left all of their fixed sizes alone."""
    inputs = {each.name: from_proto(each.type, symbols) for each in graph.input}
    declared = {
        each.name: list(map(_dim, tensor.shape.dim)) if tensor.HasField("shape") else None
        for each in graph.input
        if each.type.HasField("tensor_type") and (tensor := each.type.tensor_type)
    }
    sizes = symbol_sizes(shapes, declared)

    def symbol(name: str) -> Size:
        return sizes[name] if name in sizes else symbols.named(name)

    def size(dim: Dim) -> Size:
        if isinstance(dim, int) or dim in sizes:
            return sizes[dim] if isinstance(dim, str) else dim
        if _MADE_UP_NAME.fullmatch(dim):
            return symbols.named(f"{UNNAMED_SIZE}{dim.rpartition('.')[2]}_of_input")
        found: Size = symbols.unknown() if dim == ANY else evaluate(dim, symbol, symbols.apply)
        return found

    keeps_sizes = True
    for name, dims in declared.items():
        inputs[name].shape = None if dims is None else tuple(map(size, dims))
        if name in shapes:
            pairs = zip(dims or (), shapes[name], strict=False)
            keeps_sizes &= all(isinstance(own, str) or own == given for own, given in pairs)
            inputs[name].shape = shapes[name]
    return inputs, keeps_sizes


def _dim(dim: Any) -> Dim:
    """Some exporters write an unknown size as -1."""
    is_fixed = dim.HasField("dim_value") and dim.dim_value >= 0
    return int(dim.dim_value) if is_fixed else str(dim.dim_param) or ANY
