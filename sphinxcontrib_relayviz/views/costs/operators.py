"""The multiply-adds of one call to a graph operator, by the rule that the table names for it."""

import re
from collections.abc import Callable, Sequence

from ...graph import Dim, Graph, Node
from ...operators import operator
from ...operators.einsum import einsum_indices
from .amount import ZERO, Amount, at_least, exactly
from .formula import sum_of
from .symbols import UNTYPED, Symbols, tensors_in

Shape = tuple[Dim, ...]
#: From a call, its operands' shapes and its result's, to the products of sizes that it sums to.
Rule = Callable[[Node, Sequence[Shape], Shape], list[Shape]]

#: In place of a shape that is not known. A rule that uses one finds out, and one that only passes
#: it over, as it does a bias, need not care.
_NO_SHAPE: Shape = ("no shape",)


def operator_macs(graph: Graph, node: Node, symbols: Symbols) -> Amount:
    """Nothing for an operator that is known to have none, and "at least 0" for an unknown one."""
    count = operator(node.op).count
    if not count or node.is_bookkeeping or node.effect == "view":
        return ZERO
    if count not in _RULES:
        noun = "the external call" if count == "external" else "the operator"
        return at_least(0, f"{noun} {node.label or node.op}")
    operands = (tensor for each in node.inputs for tensor in tensors_in(graph.nodes[each].type))
    shapes = [_NO_SHAPE if each.shape is None else each.shape for each in operands]
    result = next(tensors_in(node.type), None)
    try:
        products = _RULES[count](
            node, shapes, _NO_SHAPE if not result or result.shape is None else result.shape
        )
    except (LookupError, ValueError):  # A sketch, or another operator with that name.
        return at_least(0, UNTYPED if _NO_SHAPE in shapes else f"the operator {node.op}")
    if any(_NO_SHAPE[0] in each for each in products):
        return at_least(0, UNTYPED)
    return exactly(sum_of(map(symbols.product, products)))


def _convolution(node: Node, shapes: Sequence[Shape], result: Shape) -> list[Shape]:
    """Each weight is used once at each position of the result, whatever the groups."""
    if node.attrs.get("transposed"):
        return _transposed_convolution(node, shapes, result)
    weight = shapes[operator(node.op).weight_position]
    layout = node.attrs.get("out_layout") or node.attrs.get("data_layout")
    return [_positions(result, layout, weight) + weight]


def _transposed_convolution(node: Node, shapes: Sequence[Shape], result: Shape) -> list[Shape]:
    """Each weight is used once at each position of the input, as torch counts it."""
    data, weight = shapes[:2]
    return [_positions(data, node.attrs.get("data_layout"), weight) + weight]


def _positions(shape: Shape, layout: object, weight: Shape) -> Shape:
    """The sizes of a convolution's input or result, less its channels."""
    if _NO_SHAPE in (shape, weight):
        return _NO_SHAPE
    # torch also takes an image with no batch.
    usual = "C" if len(shape) == len(weight) - 1 else "NC"
    axes = re.findall("[A-Za-z]", str(layout)) if layout else usual.ljust(len(shape), "X")
    return tuple(dim for dim, axis in zip(shape, axes, strict=True) if axis not in "Cc")


def _matmul(node: Node, shapes: Sequence[Shape], result: Shape) -> list[Shape]:
    """Each element of the result sums over the last axis of the first matrix."""
    first = shapes[operator(node.op).roles.index("data")]
    is_transposed = node.attrs.get("transpose_a") or node.attrs.get("transA")
    return [(*result, first[-2 if is_transposed and len(first) > 1 else -1])]


def _attention(keys_axis: int) -> Rule:
    """Each element of the query, and of the result, meets every key."""
    return lambda node, shapes, result: [
        (*each, shapes[1][keys_axis]) for each in (shapes[0], result)
    ]


def _recurrent(node: Node, shapes: Sequence[Shape], result: Shape) -> list[Shape]:
    """Each weight matrix is used once for each item of each sequence."""
    if _NO_SHAPE in (shapes if node.op.startswith("aten") else shapes[:3]):
        return [_NO_SHAPE]
    # ONNX stacks the matrices in two operands. torch lists them among its states and biases.
    listed = [each for each in shapes[1:] if len(each) == 2]
    matrices = listed if node.op.startswith("aten") else shapes[1:3]
    if not matrices:
        raise ValueError("it has no weights")
    return [shapes[0][:-1] + each for each in matrices]


def _einsum(node: Node, shapes: Sequence[Shape], result: Shape) -> list[Shape]:
    """One for each point of its index space, if it sums a product."""
    if _NO_SHAPE in shapes:
        return [_NO_SHAPE]
    operands, kept = einsum_indices(str(node.attrs.get("subscripts") or node.attrs["equation"]))
    summed: dict[object, Dim] = {}
    for letters, shape in zip(operands, shapes, strict=True):
        before, dots, after = letters.partition(".")
        # The axes of an ellipsis are broadcast, so they are numbered from the last.
        elided = range(len(shape) - len(before) - len(after) if dots else 0, 0, -1)
        for index, dim in zip((*before, *elided, *after), shape, strict=True):
            is_summed = (index if isinstance(index, str) else ".") not in kept
            if is_summed and summed.get(index, 1) == 1:  # A size of 1 is broadcast.
                summed[index] = dim
    return [(*result, *summed.values())] if summed and len(shapes) > 1 else []


_RULES: dict[str, Rule] = {
    "conv": _convolution,
    "transposed conv": _transposed_convolution,
    "matmul": _matmul,
    "attention": _attention(keys_axis=1),
    "attention by head": _attention(keys_axis=-2),
    "recurrent": _recurrent,
    "einsum": _einsum,
}
