"""Tells a node that breaks ONNX's rules from one that TVM merely fails at.

Neither TVM nor onnx can be the only judge. Relay's converters accept some nodes that cannot run,
such as a product of 2×3 and 4×3. onnx objects to some that runtimes do run, such as the STFT that
torch exports. And our own types could be wrong, so a model is refused only on those of onnx.
"""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from ...common.faults import cause
from ..sizes import written
from ..symbols import Symbols
from .inference import Inference
from .model import attribute, copied, standard_operator
from .stored import Stored
from .values import Operands, Value, constant, from_proto, to_proto


class Validity:
    def __init__(
        self,
        graph: Any,
        params: Mapping[str, Value],
        stored: Mapping[str, Stored],
        inference: Inference,
        symbols: Symbols,
    ) -> None:
        """``params`` are the graph's inputs and weights. The rest of ``stored`` are constants."""
        self._graph, self._params, self._stored = graph, params, stored
        self._inference, self._symbols = inference, symbols

    def flaw(self, node: Any, operands: Operands, objection: str) -> str:
        """Why no runtime could run the node, or nothing. ``objection`` is onnx's, if it has one."""
        if any(each and each.is_guess for each in operands) or not self._is_defined(node):
            return ""
        if not objection:
            return _size_clash(node, operands)
        if malformed := _missing_or_extra(node, self._inference.schema(node)):
            return malformed
        # An objection that goes away with the sizes is to those, and not to a rank or a dtype.
        if self._inference.objection(node, [each and _without_sizes(each) for each in operands]):
            return ""
        shapes = " and ".join(_numbers(each) for each in operands if each)
        return f"its operands of {shapes} do not fit: {cause(Exception(objection))}"

    def is_proved_invalid(self, node: Any, has_tvm_failed: bool) -> bool:
        """Whether the node has a flaw, with the types that onnx alone infers for its operands.

        If TVM's converter has failed at the node too, any objection of onnx's is enough.
        """
        operands = [self._onnx_value(name) if name else None for name in node.input]
        if any(each and not each.dtype for each in operands) or not self._is_defined(node):
            return False
        objection = self._inference.objection(node, operands)
        return bool((has_tvm_failed and objection) or self.flaw(node, operands, objection))

    def _is_defined(self, node: Any) -> bool:
        """Whether the installed onnx has the node's definition, and not just an earlier one."""
        import onnx

        is_newer = self._inference.opsets[""] > onnx.defs.onnx_opset_version()
        return not is_newer and self._inference.schema(node) is not None

    def _onnx_value(self, name: str) -> Value:
        if name in self._stored and name not in self._params:
            return constant(self._stored[name].array())
        types = self._onnx_types
        return from_proto(types[name], self._symbols) if name in types else Value()

    @cached_property
    def _onnx_types(self) -> dict[str, Any]:
        """By name, the types that onnx infers from the graph's inputs and nothing else."""
        import onnx

        helper = onnx.helper
        whole = copied(self._graph, but=("input", "output", "value_info"))
        for name, value in self._params.items():
            whole.input.append(helper.make_value_info(name, to_proto(value)))
        for name in self._stored.keys() - self._params.keys():
            whole.initializer.append(onnx.numpy_helper.from_array(self._stored[name].array(), name))
        imports = [helper.make_opsetid(*each) for each in self._inference.opsets.items()]
        try:
            model = helper.make_model(whole, opset_imports=imports)
            whole = onnx.shape_inference.infer_shapes(model).graph
        except onnx.shape_inference.InferenceError:
            pass  # The types of the inputs still hold.
        return {each.name: each.type for each in (*whole.input, *whole.value_info)}


def _without_sizes(value: Value) -> Value:
    shape = None if value.shape is None else (None,) * len(value.shape)
    return value if value.is_constant and _holds_indices(value) else Value(value.dtype, shape)


def _holds_indices(value: Value) -> bool:
    return value.dtype in ("int32", "int64")


def _numbers(value: Value) -> str:
    """Its shape in words, with ``?`` for each size that is no number."""
    if value.shape is None:
        return "any shape"
    return written([size if isinstance(size, int) else "?" for size in value.shape])


def _missing_or_extra(node: Any, schema: Any) -> str:
    """What the node lacks, or has too much of, by its operator's definition."""
    if len(node.input) < schema.min_input:
        return f"it needs {schema.min_input} operands, and has {len(node.input)}"
    if len(node.input) > schema.max_input:
        return f"it has {len(node.input)} operands, and can take {schema.max_input}"
    stated = {each.name for each in node.attribute}
    lacking = [n for n, each in schema.attributes.items() if each.required and n not in stated]
    return f"it lacks the attribute {lacking[0]}" if lacking else ""


def _size_clash(node: Any, operands: Operands) -> str:
    """The sizes that must be equal and are not, among those that onnx does not always compare."""
    data, second = (*operands, None, None)[:2]
    if not (data and second and data.shape and second.shape):
        return ""
    have, need = _sizes_to_match(node, data, second)
    if not (isinstance(have, int) and isinstance(need, int)) or have == need:
        return ""
    if node.op_type == "Reshape":
        return f"{_numbers(data)} cannot be reshaped to {written(second.contents.tolist())}"
    return f"its operands of {_numbers(data)} and {_numbers(second)} do not fit"


def _sizes_to_match(node: Any, data: Value, second: Value) -> tuple[object, object]:
    """A product's two inner sizes, a convolution's channels, or a reshape's numbers of elements."""
    left, right = data.shape or (), second.shape or ()
    match standard_operator(node):
        case "Gemm" if len(left) == len(right) == 2:
            return left[not attribute(node, "transA")], right[bool(attribute(node, "transB"))]
        case "Conv" if len(left) == len(right) > 2 and isinstance(right[1], int):
            return left[1], right[1] * attribute(node, "group", 1)
        case "ConvTranspose" if len(left) == len(right) > 2:
            return left[1], right[0]
        case "Reshape" if second.is_constant and (second.contents > 0).all():
            numbers = [size for size in left if isinstance(size, int)]
            if len(numbers) == len(left):
                return math.prod(numbers), math.prod(second.contents.reshape(-1).tolist())
    return None, None
