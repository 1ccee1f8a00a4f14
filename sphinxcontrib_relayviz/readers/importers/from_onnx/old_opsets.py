"""Nodes of old opsets in today's form, where TVM's converters know only that."""

from typing import Any

from .model import attribute, copied, standard_operator
from .values import Operands, to_proto

#: By this opset, axes and bounds had become operands, which is how Relax's converters take them.
RECENT_OPSET = 13
#: From this opset on, operands are broadcast as in NumPy.
_NUMPY_BROADCAST = 7


def with_numpy_broadcast(node: Any, operands: Operands, opset: int) -> list[Any]:
    """The nodes that an ``Add`` or the like amounts to if it aligns its operands at an axis.

    Relax's converters ignore that axis, and give a wrong result if the sizes happen to fit.
    """
    import onnx

    is_aligned = standard_operator(node) and attribute(node, "broadcast") and len(operands) == 2
    if opset >= _NUMPY_BROADCAST or not is_aligned or (axis := attribute(node, "axis")) is None:
        return []
    left, right = (each.shape if each else None for each in operands)
    if left is None or right is None:
        return []
    plain = copied(node, but=("attribute",))
    axes = list(range(len(right), len(left) - axis % max(len(left), 1)))
    if not axes:
        return [plain]
    plain.input[1] = f"{node.output[0]} aligned"
    aligned = onnx.helper.make_node(
        "Unsqueeze", [node.input[1]], [plain.input[1]], node.name, axes=axes
    )
    return [aligned, plain]


def upgraded(node: Any, operands: Operands, opset: int) -> Any:
    """A model of `RECENT_OPSET` that does what the node does, or None if onnx cannot make one."""
    import onnx.version_converter

    if opset >= RECENT_OPSET or not standard_operator(node):
        return None
    helper = onnx.helper
    given = {name: value for name, value in zip(node.input, operands, strict=True) if value}
    inputs = [helper.make_value_info(name, to_proto(value)) for name, value in given.items()]
    outputs = [helper.make_empty_tensor_value_info(name) for name in node.output if name]
    graph = helper.make_graph([node], "upgraded", inputs, outputs)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])
    try:
        return onnx.version_converter.convert_version(model, RECENT_OPSET)
    except Exception:  # It has no adapter for this operator, or fails as TVM did.
        return None
