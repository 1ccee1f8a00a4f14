"""Nodes in forms that suit Relay's converters, where some of an operand's sizes are left open.

Given one open size, such as the batch, those converters compute all sizes at run time. Relay then
knows none of them, here or in any later node.
"""

from collections.abc import Sequence
from typing import Any

from .model import attribute, copied, standard_operator
from .values import Operands, Value, constant

#: The converter for Unsqueeze of later opsets takes only fixed sizes.
_AXES_AS_ATTRIBUTE = 11


def for_open_sizes(
    node: Any, opset: int, operands: Operands, result: Value
) -> tuple[Any, int, Operands]:
    """An equal node, its opset and its operands. ``result`` is what ONNX knows of the result."""
    import onnx

    name, second = standard_operator(node), operands[1] if len(operands) > 1 else None
    if name == "Reshape" and (target := _fixed_target(operands, result)):
        return copied(node, but=("attribute",)), opset, [operands[0], target]
    if not any(isinstance(size, str) for size in result.shape or ()):
        return node, opset, operands
    if name == "Unsqueeze" and second and second.is_constant:
        rank = len(result.shape or ())
        axes = sorted(axis % rank for axis in second.contents.reshape(-1).tolist())
        older = onnx.helper.make_node(name, node.input[:1], node.output, node.name, axes=axes)
        return older, _AXES_AS_ATTRIBUTE, operands[:1]
    if name in ("Conv", "MaxPool", "AveragePool") and (pads := _automatic_pads(node, operands)):
        padded = copied(node, but=("attribute",))
        padded.attribute.extend(e for e in node.attribute if e.name not in ("auto_pad", "pads"))
        padded.attribute.append(onnx.helper.make_attribute("pads", pads))
        return padded, opset, operands
    return node, opset, operands


def _fixed_target(operands: Operands, result: Value) -> Value | None:
    """A Reshape's target with each size that is known: 0 copies a size, and -1 is the rest."""
    import numpy

    data, target = (*operands, None)[:2]
    if not (data and data.shape is not None and target and result.shape):
        return None
    if not target.is_symbolic and not (target.is_constant and data.is_open):
        return None
    sizes = [
        size if isinstance(size, int) else 0 if data.shape[axis : axis + 1] == (size,) else -1
        for axis, size in enumerate(result.shape)
    ]
    is_clear = sizes.count(-1) <= 1 and 0 not in result.shape
    return constant(numpy.array(sizes, "int64")) if is_clear else None


def _automatic_pads(node: Any, operands: Operands) -> list[int]:
    """The ``pads`` that ``auto_pad`` comes to. Empty if it adds none, or the image is open."""
    mode = attribute(node, "auto_pad")
    data, weight = (*operands, None)[:2]
    image = (data.shape or ())[2:] if data else ()
    window = attribute(node, "kernel_shape") or ((weight.shape or ())[2:] if weight else ())
    if mode not in (b"SAME_UPPER", b"SAME_LOWER") or len(window) != len(image):
        return []
    ones = [1] * len(image)
    strides, dilations = attribute(node, "strides", ones), attribute(node, "dilations", ones)
    totals = []
    for size, taps, stride, dilation in zip(image, window, strides, dilations, strict=False):
        if not (isinstance(size, int) and isinstance(taps, int)):
            return []
        last_start = (size - 1) // stride * stride
        totals.append(max(last_start + (taps - 1) * dilation + 1 - size, 0))
    less, more = [each // 2 for each in totals], [each - each // 2 for each in totals]
    return less + more if mode == b"SAME_UPPER" else more + less


def sizes_from_parameters(sizes: Value, params: Sequence[Value]) -> Value | None:
    """A folded size or shape, read off the function's parameters. None if they do not have it.

    The model may read it off a tensor in its first layer. A mask that is made from it would then
    depend on that layer, and so could not be drawn beside it.
    """
    from tvm import relay

    places = {
        size: (param, axis)
        for param in reversed(params)
        for axis, size in enumerate(param.shape or ())
        if not param.is_foreign
    }
    wanted = sizes.contents.reshape(-1).tolist()
    if sizes.contents.ndim > 1 or not all(isinstance(e, int) or e in places for e in wanted):
        return None

    def read(size: int | str) -> Any:
        if isinstance(size, int):
            return relay.const([size], sizes.dtype)
        param, axis = places[size]
        return relay.strided_slice(relay.shape_of(param.expr, sizes.dtype), [axis], [axis + 1])

    parts = list(map(read, wanted))
    expr = parts[0] if len(parts) == 1 else relay.concatenate(parts, 0)
    expr = expr if sizes.contents.ndim else relay.squeeze(expr)
    return Value(expr=expr, relay_type=relay.TensorType(sizes.contents.shape, sizes.dtype))
