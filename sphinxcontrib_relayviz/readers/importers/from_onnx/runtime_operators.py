"""The results of ONNX Runtime's own operators, for which the onnx package has no inference.

ONNX Runtime's optimiser and quantiser put these into many published models.
"""

from typing import Any

from .model import attribute, domain_of
from .values import Operands, Value

#: Their first result has the type of their first operand.
_LIKE_THEIR_OPERAND = frozenset(
    {
        *("Gelu", "FastGelu", "BiasGelu", "QuickGelu", "BiasAdd", "BiasSoftmax", "RotaryEmbedding"),
        *("SimplifiedLayerNormalization", "LayerNormalization", "GroupNorm", "QLinearSigmoid"),
        *("QLinearLeakyRelu", "QLinearSoftmax"),
    }
)
#: So do their first and fourth, which is the sum before the norm.
_SKIP_NORMS = ("SkipLayerNormalization", "SkipSimplifiedLayerNormalization")
#: Their first result has the batch and sequence of their first operand, and some width.
_ATTENTION = ("Attention", "MultiHeadAttention", "GroupQueryAttention")
_PRODUCTS = ("FusedMatMul", "MatMulIntegerToFloat", "DynamicQuantizeMatMul")


def runtime_results(node: Any, operands: Operands) -> list[Value]:
    """The first few results of the node, or none if we do not know its operator."""
    data, name = operands[0] if operands else None, node.op_type
    if domain_of(node) not in ("", "com.microsoft") or data is None or not data.shape:
        return []
    if name in _LIKE_THEIR_OPERAND:
        return [Value(data.dtype, data.shape)]
    if name in _SKIP_NORMS:
        return [Value(data.dtype, data.shape), Value(), Value(), Value(data.dtype, data.shape)]
    if name in _ATTENTION and domain_of(node):
        cache = [Value(data.dtype, (None,) * (5 if name == "Attention" else 4)) for _ in range(2)]
        return [Value(data.dtype, (*data.shape[:2], None)), *cache]
    if name == "MatMulNBits":
        return [Value(data.dtype, (*data.shape[:-1], attribute(node, "N")))]
    if name in _PRODUCTS and len(operands) > 1 and operands[1]:
        return _product(node, data, operands[1])
    return _recurrent(node, data) if name == "DynamicQuantizeLSTM" else []


def _product(node: Any, left: Value, right: Value) -> list[Value]:
    is_batch_turned = attribute(node, "transBatchA") or attribute(node, "transBatchB")
    if not left.shape or not right.shape or is_batch_turned:
        return []
    if min(len(left.shape), len(right.shape)) < 2:
        return []
    rows = left.shape[-1 if attribute(node, "transA") else -2]
    columns = right.shape[-2 if attribute(node, "transB") else -1]
    rank = max(len(left.shape), len(right.shape))
    batches = ((1,) * (rank - len(shape)) + shape[:-2] for shape in (left.shape, right.shape))
    batch = (b if a == 1 else a if b in (1, a) else None for a, b in zip(*batches, strict=True))
    dtype = left.dtype if "float" in left.dtype else "float32"
    return [Value(dtype, (*batch, rows, columns))]


def _recurrent(node: Any, data: Value) -> list[Value]:
    if not data.shape or len(data.shape) != 3:
        return []
    directions = 2 if attribute(node, "direction") == b"bidirectional" else 1
    state = (directions, data.shape[1], attribute(node, "hidden_size"))
    return [Value(data.dtype, shape) for shape in ((data.shape[0], *state), state, state)]
