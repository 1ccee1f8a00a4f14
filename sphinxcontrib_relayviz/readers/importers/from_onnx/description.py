"""The card of an ONNX node that TVM does not import: its operator, attributes and operands."""

from typing import Any

from ....graph import Node
from ....graph import Value as Attribute
from ...common.constants import MOST_ELEMENTS
from ...common.objects import plain
from ..reasons import unimported_card
from ..sizes import written
from .model import domain_of, subgraphs
from .stored import Stored

#: A longer list, such as a tree ensemble's thresholds, is data and no setting.
_LONGEST_LIST = 16
_LONGEST_TEXT = 200


def operator_name(node: Any) -> str:
    """Such as ``onnx.LSTM`` or ``com.microsoft.FusedMatMul``."""
    return f"{domain_of(node) or 'onnx'}.{node.op_type}"


def described(node: Any, schema: Any, reason: str, outer: list[str]) -> Node:
    """The node's card. Its operands are its inputs, the ``outer`` values, and its subgraphs."""
    graphs = [name for name, _ in subgraphs(node)]
    own = [each for each in node.attribute if each.name not in graphs]
    attrs = {each.name: _attribute(each) for each in own}
    declared = schema.attributes if schema else {}
    defaults = [
        name
        for name, value in attrs.items()
        if name in declared and value == _attribute(declared[name].default_value)
    ]
    formal = (
        [each.name if each.option.name != "Variadic" else "" for each in schema.inputs]
        if schema
        else []
    )
    roles = [formal[at] if at < len(formal) else "" for at, name in enumerate(node.input) if name]
    roles += [""] * len(outer) + graphs
    return unimported_card(operator_name(node), attrs, defaults, roles, reason)


def _attribute(attribute: Any) -> Attribute:
    import onnx

    return _plain(onnx.helper.get_attribute_value(attribute)) if attribute.type else None


def _plain(value: Any) -> Attribute:
    import numpy
    import onnx

    if isinstance(value, list):
        return (
            tuple(map(_plain, value)) if len(value) <= _LONGEST_LIST else f"{len(value):,} values"
        )
    if isinstance(value, bytes):
        words = value.decode(errors="replace")
        return words if len(words) <= _LONGEST_TEXT else f"{len(value):,} bytes"
    if isinstance(value, float):
        return plain(float(str(numpy.float32(value))))  # 0.1, and not 0.10000000149.
    if isinstance(value, onnx.TensorProto):
        array = Stored(value, False, None).array()
        if array is None or array.size > MOST_ELEMENTS:
            return f"tensor {written(value.dims)}"
        return _plain(array.reshape(-1).tolist() if array.size != 1 else array.item())
    return value if isinstance(value, int) else type(value).__name__.removesuffix("Proto")
