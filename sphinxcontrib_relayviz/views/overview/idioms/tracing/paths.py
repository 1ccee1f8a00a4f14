"""Walks back from a tensor, and the kinds of operator that such walks pass through."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from ...idiom import Mismatch
from .tensors import Tensor

Test = Callable[[Tensor], object]

#: The most operators that lie between two landmarks of an idiom, such as a softmax and a product.
#: A quantised, written-out norm and activation come to about 40. The limit keeps searches linear.
LONGEST_PATH = 64
#: Exporters repeat a slice or a cast for each of its users, but never a long computation.
_DEEPEST_COPY = 4

RESHAPES = frozenset({"reshape", "reshape_like", "flatten", "squeeze", "expand_dims"})
_QUANTISERS = frozenset({"quantize", "dequantize", "requantize"})


def is_copy(tensor: Tensor) -> bool:
    """Whether it is its first operand again: a cast, a dropout, or a slice that takes it all."""
    if not tensor.operands:
        return False
    if tensor.operator.passes_on and tensor.operator.pointwise:
        return True
    may_be_whole = tensor.op in ("strided_slice", "broadcast_to", "pad", "tile", "repeat")
    return may_be_whole and tensor.shape == tensor.operands[0].shape and not _is_reversed(tensor)


def _is_reversed(tensor: Tensor) -> bool:
    strides = tensor.attrs.get("strides")
    if tensor.op == "strided_slice" and len(tensor.operands) > 4:
        strides = tensor.operands[4].node.value
    return isinstance(strides, tuple) and any(isinstance(n, int) and n < 0 for n in strides)


def keeps_order(tensor: Tensor) -> bool:
    """Whether it has its first operand's elements in the same order, in whatever shape."""
    return is_copy(tensor) or (tensor.op in RESHAPES and bool(tensor.operands))


def rearranges(tensor: Tensor) -> bool:
    """Whether it only moves, selects or casts the elements of its first operand."""
    is_slice = tensor.name == "take" and not any(each.is_data for each in tensor.operands[1:])
    return bool(tensor.operands) and (tensor.name in ("reshape", "slice", "cast") or is_slice)


def quantises(tensor: Tensor) -> bool:
    """Whether it is part of turning real numbers into integers, or back."""
    if tensor.name in _QUANTISERS or tensor.name == "round":
        return True
    if tensor.name not in ("add", "subtract", "clip") or len(tensor.data) != 1:
        return False
    rounded = any(each.name == "round" for each in islice(lineage(tensor, is_pointwise), 3))
    return rounded or "int" in tensor.dtype


def rescales(tensor: Tensor) -> bool:
    """Whether it quantises one activation, or multiplies or divides it by what is none."""
    if tensor.name == "divide":
        return tensor.data == list(tensor.operands[:1])
    return (tensor.name == "multiply" and len(tensor.data) == 1) or quantises(tensor)


def is_affine(tensor: Tensor) -> bool:
    """Whether it only scales, shifts or quantises one activation."""
    return rescales(tensor) or (tensor.name in ("add", "subtract") and len(tensor.data) == 1)


def is_pointwise(tensor: Tensor) -> bool:
    return tensor.operator.pointwise or tensor.name in _QUANTISERS or tensor.name == "add"


def is_layer(tensor: Tensor) -> bool:
    """Whether it is a convolution, or the product of an activation and a weight."""
    if tensor.name == "matmul":
        return len(tensor.data) == 1 and any(each.is_constant for each in tensor.operands)
    return tensor.name in ("conv", "transposed conv") and bool(tensor.data)


def before(tensor: Tensor, passes: Test = is_copy) -> Tensor:
    """The first tensor that does not pass, going back through first operands."""
    while tensor.operands and passes(tensor):
        tensor = tensor.operands[0]
    return tensor


def lineage(tensor: Tensor, passes: Test) -> Iterator[Tensor]:
    """A tensor, the one activation that it reads, and so on, up to the first that does not pass."""
    for _ in range(LONGEST_PATH):
        yield tensor
        if len(read := set(tensor.data)) != 1 or not passes(tensor):
            return
        (tensor,) = read


class Cone(NamedTuple):
    """The operators that compute a tensor, and the activations that those read."""

    inner: list[Tensor]
    sources: list[Tensor]


def cone(start: Tensor, passes: Test, most_sources: int = LONGEST_PATH) -> Cone:
    """Go back from ``start`` along the main path, through all operators that pass."""
    found, pending = Cone([], []), [start]
    for tensor in pending:
        if tensor.data and passes(tensor):
            found.inner.append(tensor)
            pending += (each for each in dict.fromkeys(tensor.data) if each not in pending)
        else:
            found.sources.append(tensor)
        if len(found.sources) > most_sources:
            raise Mismatch(f"its {start.op} is computed from more than {most_sources} values")
        if len(found.inner) > LONGEST_PATH:
            raise Mismatch(f"its {start.op} is computed by more than {LONGEST_PATH} operators")
    return found


def same(first: Tensor, second: Tensor, depth: int = _DEEPEST_COPY) -> bool:
    """Whether two tensors have the same elements: they are one, or are computed alike."""
    first, second = before(first, keeps_order), before(second, keeps_order)
    if first is second:
        return True
    if not first.operands or not depth:
        return first.node.value is not None and first.node.value == second.node.value
    return (
        first.operator.is_known
        and (first.op != "split" or first.member is not None)
        and (first.op, first.attrs, first.member) == (second.op, second.attrs, second.member)
        and len(first.operands) == len(second.operands)
        and all(same(a, b, depth - 1) for a, b in zip(first.operands, second.operands, strict=True))
    )


def signed(tensor: Tensor) -> tuple[int, Tensor]:
    """A tensor as 1 or -1 times another, which is no negation, copy or reshape."""
    sign = 1
    while True:
        tensor = before(tensor, keeps_order)
        others = [each for each in tensor.operands if each.number != -1]
        is_negated = tensor.name == "multiply" and len(others) == 1 < len(tensor.operands)
        if not (is_negated or (tensor.name == "negative" and others)):
            return sign, tensor
        sign, tensor = -sign, others[0]


def binary(tensor: Tensor, *names: str) -> list[tuple[Tensor, Tensor]]:
    """The two operands of such an operator, in both orders. Empty for any other operator."""
    tensor = before(tensor)
    if tensor.name not in names or len(tensor.operands) < 2:
        return []
    first, second = tensor.operands[:2]
    return [(first, second), (second, first)]
