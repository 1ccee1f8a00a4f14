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
#: The standard operator whose shape each gives, and which of its operands that one would take.
_STANDARD_FORMS = {
    "QLinearAdd": ("Add", slice(0, 4, 3)),
    "QLinearMul": ("Mul", slice(0, 4, 3)),
    "QLinearConcat": ("Concat", slice(2, None, 3)),
    "QLinearAveragePool": ("AveragePool", slice(1)),
    "QLinearGlobalAveragePool": ("GlobalAveragePool", slice(1)),
    "QGemm": ("Gemm", slice(0, 4, 3)),
    "FusedGemm": ("Gemm", slice(2)),
    "FusedConv": ("Conv", slice(2)),
}
#: The attributes of those that their standard operators lack, and that leave the shape alone.
_OWN_ATTRIBUTES = ("activation", "channels_last")
#: The position of a QGemm's last operand. Without that zero point, its result is not quantised.
_QGEMM_ZERO_POINT = 8


def standard_form(node: Any, operands: Operands) -> tuple[Any, Operands, str] | None:
    """A standard node that gives this one's shape, with its operands, and this one's dtype."""
    import onnx

    is_known = domain_of(node) == "com.microsoft" and node.op_type in _STANDARD_FORMS
    if not is_known or attribute(node, "channels_last"):
        return None
    name, taken = _STANDARD_FORMS[node.op_type]
    if not (given := [each for each in operands[taken] if each]):
        return None
    plain = onnx.helper.make_node(name, node.input[taken], node.output[:1])
    plain.attribute.extend(e for e in node.attribute if not e.name.startswith(_OWN_ATTRIBUTES))
    dtype = given[0].dtype
    if node.op_type == "QGemm":
        zero_point = next(iter(operands[_QGEMM_ZERO_POINT:]), None)
        dtype = zero_point.dtype if zero_point else "float32"
    return plain, [each and Value("float32", each.shape) for each in operands[taken]], dtype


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
        return [Value(data.dtype, (*data.shape[:2], _attention_width(node, operands))), *cache]
    if name == "EmbedLayerNormalization":
        return _embedding(data, (*operands, None, None)[2])
    if name == "MatMulNBits":
        return [Value(data.dtype, (*data.shape[:-1], attribute(node, "N")))]
    if name in _PRODUCTS and len(operands) > 1 and operands[1]:
        return _product(node, data, operands[1])
    return _recurrent(node, data) if name == "DynamicQuantizeLSTM" else []


def _attention_width(node: Any, operands: Operands) -> int | None:
    """The last size of an attention operator's result. None if the node does not tell."""
    if widths := attribute(node, "qkv_hidden_sizes"):
        return int(widths[-1])
    # Attention has one matrix for the queries, the keys and the values.
    matrix = (*operands, None)[1] if node.op_type == "Attention" else None
    columns = matrix.shape[-1] if matrix and matrix.shape else None
    return columns // 3 if isinstance(columns, int) else None


def _embedding(tokens: Value, table: Value | None) -> list[Value]:
    """The normalised sum of the embeddings, each sequence's length, and the sum itself."""
    if not (tokens.shape and table and table.shape):
        return []
    shape = (*tokens.shape, table.shape[-1])
    return [Value(table.dtype, shape), Value("int32", shape[:1]), Value(table.dtype, shape)]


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
