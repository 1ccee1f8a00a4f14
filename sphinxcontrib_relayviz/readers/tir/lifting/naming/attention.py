"""Attention in one kernel: ``softmax(q·kᵀ · scale + bias)·v``, with the softmax over the keys."""

from ..values import TensorValue
from .definitions import Definitions, Named
from .products import Contraction

_HEAD_MOVES = ("reshape", "permute_dims", "repeat", "broadcast_to", "astype")


def attention(value: TensorValue, definitions: Definitions) -> Named | None:
    """The attention that ends in a value, with the moves that split and join its heads."""
    mixed = value.without("reshape", "permute_dims")
    if mixed.op != "matmul":
        return None
    weights = mixed.args[0]
    if mixed.detail.summed[0] != (len(weights.shape) - 1,):
        return None
    if (scores := _softmax_operand(_with_rows_kept(weights), definitions)) is None:
        return None
    scores, bias = _with_rows_kept(scores), []
    if scores.op == "add":
        for product, other in (scores.args, scores.args[::-1]):
            if _scaled_product(product):
                scores, bias = product, [other.without("reshape", "broadcast_to", "astype")]
    if (first := _scaled_product(scores)) is None or not _share_heads(first, mixed):
        return None
    operands = (each.without(*_HEAD_MOVES) for each in (*first.args, mixed.args[1]))
    return Named("attention", (*operands, *bias))


def _with_rows_kept(value: TensorValue) -> TensorValue:
    """A value before any casts, and any reshapes that leave its last two dimensions alone."""
    while value.op in {"astype", "reshape"} and value.args[0].shape[-2:] == value.shape[-2:]:
        value = value.args[0]
    return value


def _softmax_operand(value: TensorValue, definitions: Definitions) -> TensorValue | None:
    """What a value is the softmax of, along its last dimension, perhaps under a causal mask."""
    last = (len(value.shape) - 1,)
    found = definitions.ending_in(value)
    if found and found.name == "softmax":
        return found.operands[0] if dict(found.attrs).get("axis", last) == last else None
    # TVM's causal mask: `s = tril(scores)`, `e = tril(exp(s - max(s)))`, and then `e / sum(e)`.
    if value.op != "divide" or value.args[0].op != "tril":
        return None
    kept, total = value.args[0], value.args[1]
    if not _is_row_statistic(total, "sum", kept) or kept.args[0].op != "exp":
        return None
    shifted = kept.args[0].args[0]
    if shifted.op != "subtract" or shifted.args[1].shape[-1:] == shifted.shape[-1:]:
        return None
    masked = shifted.args[0]
    return masked.args[0] if masked.op == "tril" and masked.attrs == kept.attrs else masked


def _is_row_statistic(value: TensorValue, op: str, operand: TensorValue) -> bool:
    found, last = value.without("reshape"), len(operand.shape) - 1
    is_beside_rows = value.shape[:-1] == operand.shape[:-1]
    return is_beside_rows and (found.op, found.args, found.attr("axis")) == (
        op,
        (operand,),
        (last,),
    )


def _scaled_product(scores: TensorValue) -> TensorValue | None:
    """The product of queries and keys, if the scores are that, times a constant."""
    scores = _with_rows_kept(scores)
    if scores.op in {"multiply", "divide"}:
        data = [each for each in scores.args if each.op != "constant" or each.detail[0].axes]
        if len(data) == 1 and (scores.op == "multiply" or data[0] is scores.args[0]):
            scores = _with_rows_kept(data[0])
    return scores if scores.op == "matmul" else None


def _share_heads(scores: TensorValue, mixed: TensorValue) -> bool:
    """True if the scores are queries by keys, and the values have the heads of those."""
    first: Contraction = scores.detail
    rank = len(scores.shape)
    if not {*first.rows} <= {rank - 2} or not {*first.columns} <= {rank - 1}:
        return False
    return {*mixed.detail.rows} <= {len(mixed.shape) - 2}
