"""The multiply-adds of one call to a graph operator."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from ...graph import Dim, Graph, Node
from .amount import ZERO, Amount, at_least, exactly
from .symbols import UNTYPED, Symbols, tensors_in

Shape = tuple[Dim, ...]
#: From a call, its operands' shapes and its result's, to the products that it sums to.
Rule = Callable[[Node, Sequence[Shape], Shape], list[Shape]]

#: What multiplies matrices in a way that shapes do not tell, or runs code that we cannot see.
_UNCOUNTED = re.compile(r"conv\dd|dense|matmul|gemm|attention|correlation|lstm|gru\b")
_NO_ARITHMETIC = re.compile(r"(?<!without)_weight_transform$|sparse_to_dense$")
_EXTERNAL = re.compile(r"call_\w*packed|call_builtin|call_py_func|call_tir|invoke_|call_lowered")


def operator_macs(graph: Graph, node: Node, symbols: Symbols) -> Amount:
    rule = _rule(node.op)
    if rule is None:
        return ZERO
    if isinstance(rule, str):
        is_plain = node.is_bookkeeping or node.effect == "view"
        return ZERO if is_plain else at_least(0, f"{rule} {node.label or node.op}")
    operands = (tensor for each in node.inputs for tensor in tensors_in(graph.nodes[each].type))
    shapes, result = [each.shape for each in operands], next(tensors_in(node.type), None)
    if not result or result.shape is None or None in shapes[:3]:
        return at_least(0, UNTYPED)
    try:
        products = rule(node, [each or () for each in shapes], result.shape)
    except (LookupError, ValueError):  # Not TVM's operator of that name, or a sketch of it.
        return at_least(0, f"the operator {node.op}")
    return exactly(sum(map(symbols.product, products), 0))


def _convolution(node: Node, shapes: Sequence[Shape], result: Shape) -> list[Shape]:
    """Each weight is used once at each position of the result, whatever the groups."""
    layout = node.attrs.get("out_layout") or node.attrs.get("data_layout")
    weight = shapes[2 if "deformable" in node.op else 1]
    return [_positions(result, layout) + weight]


def _transposed_convolution(node: Node, shapes: Sequence[Shape], result: Shape) -> list[Shape]:
    # TVM's own count for Relay takes in the zeros that a stride puts between the inputs.
    if not node.op.startswith("relax."):
        return _convolution(node, shapes, result)
    return [_positions(shapes[0], node.attrs.get("data_layout")) + shapes[1]]


def _positions(shape: Shape, layout: object) -> Shape:
    """Without the channels."""
    axes = re.findall("[A-Za-z]", str(layout)) if layout else "NC".ljust(len(shape), "X")
    return tuple(dim for dim, axis in zip(shape, axes, strict=True) if axis not in "Cc")


def _matmul(node: Node, shapes: Sequence[Shape], result: Shape) -> list[Shape]:
    is_transposed = node.attrs.get("transpose_a") and len(shapes[0]) > 1
    return [(*result, shapes[0][-2 if is_transposed else -1])]


def _attention(node: Node, shapes: Sequence[Shape], result: Shape) -> list[Shape]:
    query, (_, keys, *_) = shapes[:2]
    return [(*query, keys), (*result, keys)]


def _einsum(node: Node, shapes: Sequence[Shape], result: Shape) -> list[Shape]:
    equation = str(node.attrs.get("subscripts") or node.attrs["equation"]).replace(" ", "")
    operands, arrow, kept = equation.partition("->")
    summed: dict[str, Dim] = {}
    for letters, shape in zip(operands.split(","), shapes, strict=True):
        before, _, after = letters.partition("...")
        ends = (*zip(before, shape, strict=False), *zip(after[::-1], shape[::-1], strict=False))
        for letter, dim in ends:
            is_summed = letter not in kept if arrow else operands.count(letter) > 1
            if is_summed and summed.get(letter, 1) == 1:  # A size of 1 is broadcast.
                summed[letter] = dim
    return [(*result, *summed.values())] if summed and len(shapes) > 1 else []


_RULES: dict[str, Rule] = {
    r"(deformable_|contrib_(depthwise_)?)?conv\dd(_NCHWc)?": _convolution,
    r"conv\dd_transpose": _transposed_convolution,
    r"(batch_)?matmul|dense|contrib_dense_pack": _matmul,
    r"attention(_bias)?": _attention,
    r"einsum": _einsum,
}


@cache
def _rule(op: str) -> Rule | str | None:
    """How to count it, or words for why it cannot be counted, or None if it has nothing to."""
    name = op.rpartition(".")[2]
    for pattern, rule in _RULES.items():
        if re.fullmatch(pattern, name):
            return rule
    if _EXTERNAL.match(name):
        return "the external call"
    return "the operator" if _UNCOUNTED.search(name) and not _NO_ARITHMETIC.search(name) else None
