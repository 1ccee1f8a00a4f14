"""An ONNX model's initializers: weights become inputs, which keep their names and need no data."""

import math
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from ..common.constants import MOST_ELEMENTS
from .onnx_model import graphs_within

#: The operands that are weights however small they are, by their operator.
_LAYERS = [
    (re.compile(r"Conv(Transpose)?|Gemm|MatMul|PRelu|\w+Normalization"), slice(1, None)),
    (re.compile(r"(Conv|MatMul)Integer"), slice(1, 2)),
    (re.compile(r"QLinear(Conv|MatMul)"), slice(3, None, 5)),
    (re.compile(r"DequantizeLinear"), slice(0, 1)),
]
#: The operators whose later operands are shapes, axes or the like however long they are.
_SHAPED = re.compile(r"Reshape|Expand|Tile|Pad|Slice|Split|Resize|Upsample|(Uns|S)queeze|Reduce\w+")
#: An external tensor with more elements is never read.
_MOST_READ = 4096


def add_initializers(
    model: Any, initializers: Collection[Any], folder: str | None, valued: Collection[str]
) -> list[str]:
    """Add each initializer as an input or as a constant. Returns the names of the former.

    Those named in ``valued`` stay constants if they can. ``folder`` holds the external data.
    """
    import onnx

    graph = model.graph
    tensors = [*initializers, *_take_external_tensors(graph)]
    nodes = [node for each in graphs_within(graph) for node in each.node]
    learned = {name for node in nodes for name in _weight_operands(node)}
    needed = {name for n in nodes if _SHAPED.fullmatch(n.op_type) for name in n.input[1:]}
    needed.update(valued, (n.input[0] for n in nodes if n.op_type == "ConstantOfShape" and n.input))
    # Before IR version 4, every initializer is listed as an input too.
    stored = {tensor.name for tensor in tensors}
    inputs = [each for each in graph.input if each.name not in stored]
    del graph.input[:]
    graph.input.extend(inputs)
    weights = []
    for tensor in tensors:
        is_large = math.prod(tensor.dims) > MOST_ELEMENTS
        is_weight = (is_large or tensor.name in learned) and tensor.name not in needed
        if not is_weight and (constant := _with_data(tensor, folder)):
            graph.initializer.append(constant)
        else:
            weights.append(tensor.name)
            info = onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
            graph.input.append(info)
    return weights


def _weight_operands(node: Any) -> list[str]:
    places = (place for pattern, place in _LAYERS if pattern.fullmatch(node.op_type))
    return list(node.input[next(places, slice(0))])


def _take_external_tensors(graph: Any) -> Iterator[Any]:
    """Remove and yield those of Constant nodes and of inner graphs, named as their values are."""
    for each in list(graphs_within(graph)):
        for index, tensor in reversed(list(enumerate(each.initializer))):
            if _is_external(tensor):
                yield each.initializer.pop(index)
        for index, node in reversed(list(enumerate(each.node))):
            if node.op_type == "Constant" and node.attribute and _is_external(node.attribute[0].t):
                tensor = each.node.pop(index).attribute[0].t
                tensor.name = node.output[0]
                yield tensor


def _is_external(tensor: Any) -> bool:
    return bool(tensor.data_location == tensor.EXTERNAL)


def _with_data(tensor: Any, folder: str | None) -> Any:
    """None if its data is in a file that is absent, or is too large to read."""
    import onnx

    if not _is_external(tensor):
        return tensor
    if folder is not None and math.prod(tensor.dims) <= _MOST_READ:
        copy = onnx.TensorProto()
        copy.CopyFrom(tensor)
        with suppress(OSError, ValueError, onnx.checker.ValidationError):
            return onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(copy, folder), copy.name)
    return None
