"""What kind of work an operator does, told from its name. Families choose colours and layers."""

import re
from functools import cache

from ..graph import Node

_BY_NAME = {
    "quantize": r"quantize|^cast|astype",
    "linear": r"conv\dd|dense|matmul|linear|einsum|attention|embed|gemm",
    "norm": r"norm|lrn",
    "activation": r"relu|elu$|silu|swish|mish|activ|sigmoid|tanh|softmax|softplus|^clip$|^erf$",
    "reduce": r"pool|^(sum|mean|variance|std|prod|max|min|all|any|argm..|cum.*|topk|median)$",
    "layout": r"reshape|transpose|permute|flatten|squeeze|expand_dims|concat|stack|split|slice"
    r"|layout|^pad$|_pad$|tile|repeat|broadcast_to|take|gather|scatter|resize|upsampl|shape_of"
    r"|flip|reverse|_to_(space|depth|batch)",
    "call": r"^call_|^invoke_|^make_closure",
}
_BY_KIND = {
    **dict.fromkeys(("input", "output", "weight", "constant"), "plain"),
    **dict.fromkeys(("call", "function"), "call"),
    **dict.fromkeys(("if", "match", "pattern", "constructor"), "control"),
    **dict.fromkeys(("ref_create", "ref_read", "ref_write"), "control"),
    "match_cast": "layout",
}
# Readers of loop programs name their families in their own terms; these share the colours.
_SYNONYMS = {
    "compute": "linear",
    "extern": "call",
    "loop": "elementwise",
    "thread": "norm",
    "vector": "activation",
    "memory": "layout",
    "axis": "linear",
    "relation": "elementwise",
}
FAMILIES = (*_BY_NAME, "control", "elementwise", "plain")
_COMMUTATIVE = re.compile(
    r"(relax\.)?(add|multiply|maximum|minimum|(not_)?equal|(logical|bitwise)_(and|or|xor))"
)


def family_of(node: Node) -> str:
    if (given := _SYNONYMS.get(node.family, node.family)) in FAMILIES:
        return given
    if node.kind == "op":
        return family_of_name(node.op)
    return _BY_KIND.get(node.kind, "elementwise")


@cache
def family_of_name(op: str) -> str:
    name = op.rpartition(".")[2]
    matching = (family for family, pattern in _BY_NAME.items() if re.search(pattern, name))
    return next(matching, "elementwise")


def order_matters(node: Node) -> bool:
    if node.kind == "op":
        return not _COMMUTATIVE.fullmatch(node.op)
    return node.kind in ("call", "tuple", "constructor", "output")
