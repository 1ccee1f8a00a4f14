"""What an operator does to which axis, from the attributes of Relay, Relax, ONNX or torch."""

from __future__ import annotations

from math import inf
from string import ascii_uppercase
from typing import NamedTuple

from .....graph import Dim, Value
from .....operators import bare_name
from ...idiom import Mismatch, require
from .tensors import Tensor

#: The parts that an axis plays in a product of two operands. A ``LEFT`` axis is only in the left
#: operand and the result, as the rows of a matrix product are.
BATCH, LEFT, RIGHT, SUMMED = "batch", "left", "right", "summed"


def shape_of(tensor: Tensor) -> tuple[Dim, ...]:
    """Its shape. Gives up on the match if that is not known."""
    if tensor.shape is None:
        raise Mismatch(f"the shape of its {tensor.op} is not known")
    return tensor.shape


def attribute(tensor: Tensor, *names: str) -> Value:
    """The value of the first of these attributes that it has."""
    return next((tensor.attrs[name] for name in names if name in tensor.attrs), None)


def _integers(value: Value) -> tuple[int, ...] | None:
    values = value if isinstance(value, tuple) else (value,)
    numbers = tuple(each for each in values if isinstance(each, int))
    return numbers if len(numbers) == len(values) else None


def axis_of(tensor: Tensor, rank: int, default: int) -> int:
    """The one axis that a softmax, concatenation or lookup works along, counted from 0."""
    axes = _integers(attribute(tensor, "axis", "dim")) or (default,)
    return axes[0] % max(rank, 1)


def reduced_axes(tensor: Tensor) -> set[int]:
    """The axes of its operand that a reduction or a pool brings down to one element."""
    given, result = shape_of(tensor.first_operand), shape_of(tensor)
    axes = _integers(attribute(tensor, "axis", "axes", "dim"))
    if not axes and len(tensor.operands) > 1:
        axes = _integers(tensor.operands[1].node.value)
    if axes and given:
        named = {axis % len(given) for axis in axes}
        return set(range(len(given))) - named if tensor.attrs.get("exclude") else named
    if len(given) != len(result):
        raise Mismatch(f"the axes of its {tensor.op} are not known")
    return {axis for axis, size in enumerate(result) if size == 1 != given[axis]}


def permutation(tensor: Tensor) -> tuple[int, ...] | None:
    """For each axis of a transpose's result, the operand's axis that it is. None if unknown."""
    given, result = tensor.first_operand.shape or (), tensor.shape or ()
    order = list(range(len(given)))
    swapped = _integers((tensor.attrs.get("dim0"), tensor.attrs.get("dim1")))
    if stated := _integers(attribute(tensor, "axes", "perm", "dims")):
        order = [axis % len(given) for axis in stated] if given else []
    elif swapped and given:
        first, second = (axis % len(given) for axis in swapped)
        order[first], order[second] = second, first
    elif "axes" in tensor.attrs or len(given) == 2 or tensor.node.op.startswith("onnx."):
        order.reverse()
    else:
        # A kernel may not say. Its shapes do, unless two axes have the same size.
        long = [size for size in given if size != 1]
        if len(set(long)) < len(long) or sorted(map(str, given)) != sorted(map(str, result)):
            return None
        ones = (axis for axis, size in enumerate(given) if size == 1)
        order = [next(ones) if size == 1 else given.index(size) for size in result]
    return tuple(order) if sorted(order) == list(range(len(result))) else None


def last_axis_range(tensor: Tensor) -> tuple[int, int] | None:
    """Where a slice, a piece of a split or a lookup starts on the last axis, and its stride."""
    given = shape_of(tensor.first_operand)
    if tensor.op == "split":
        pieces = tensor.node.type.fields[: tensor.member] if tensor.node.type else ()
        sizes = _integers(tuple((piece.shape or ("?",))[-1] for piece in pieces))
        return None if sizes is None or tensor.member is None else (sum(sizes), 1)
    if tensor.name == "take" or "index" in tensor.attrs:
        index = tensor.operands[1].number if len(tensor.operands) > 1 else tensor.attrs["index"]
        is_last = axis_of(tensor, len(given), 0) == len(given) - 1
        found = (int(index), 1) if is_last and isinstance(index, int | float) else None
    else:
        found = _slice_range(tensor, len(given))
    if found and found[0] < 0 and isinstance(given[-1], int):
        return found[0] + given[-1], found[1]
    return found


def _slice_range(tensor: Tensor, rank: int) -> tuple[int, int] | None:
    is_onnx = tensor.node.op.startswith("onnx.")
    names = ("begin", "end", "axes", "strides") if is_onnx else ("axes", "begin", "end", "strides")
    given = dict(zip(names, (each.node.value for each in tensor.operands[1:]), strict=False))
    starts = given.get("begin", attribute(tensor, "begin", "start", "starts"))
    starts = starts if isinstance(starts, tuple) else (starts,)
    axes = _integers(given.get("axes", attribute(tensor, "axes", "dim"))) or range(len(starts))
    strides = _integers(given.get("strides", attribute(tensor, "strides", "step"))) or ()
    for position, (axis, start) in enumerate(zip(axes, starts, strict=False)):
        if axis % rank == rank - 1 and isinstance(start, int):
            return start, strides[position] if position < len(strides) else 1
    return None


def clip_limits(tensor: Tensor) -> tuple[float, float]:
    """The least and the greatest value that a clip gives. Infinite unless both are known."""
    stated = [attribute(tensor, *names) for names in (("a_min", "min"), ("a_max", "max"))]
    limits = [each.number for each in tensor.operands[1:] if each.number is not None]
    limits = limits or [float(each) for each in stated if isinstance(each, int | float | str)]
    return (limits[0], limits[1]) if len(limits) == 2 else (-inf, inf)


def channel_axis(layer: Tensor) -> int:
    """The axis that a layer's channels or features are on, in its data and in its result."""
    rank, layout = len(shape_of(layer)), attribute(layer, "data_layout", "layout")
    axis = layout.index("C") if isinstance(layout, str) and "C" in layout else 1
    axis = rank - 1 if layer.name == "matmul" else axis
    ranks = {len(shape_of(each)) for each in layer.data[:1]}
    require(0 <= axis < rank and ranks == {rank}, f"the channels of its {layer.op} are not known")
    return axis


class Product(NamedTuple):
    """A product of two tensors, with the part that each axis plays in it."""

    left: Tensor
    right: Tensor
    left_axes: tuple[str, ...]
    right_axes: tuple[str, ...]
    result_axes: tuple[str, ...]

    @classmethod
    def of(cls, tensor: Tensor) -> Product:
        """Read a matmul, a dense layer or an einsum. Gives up on the match for anything else."""
        roles = [tensor.operator.role(at) for at in range(len(tensor.operands))]
        first = roles.index("data") if "data" in roles else 0
        second = roles.index("matrix") if "matrix" in roles else first + 1
        if tensor.name != "matmul" or second >= len(roles):
            raise Mismatch(f"its {tensor.op} is no product of two tensors")
        left, right = tensor.operands[first], tensor.operands[second]
        ranks = len(shape_of(left)), len(shape_of(right)), len(shape_of(tensor))
        spell = _einsum_letters if tensor.op == "einsum" else _matmul_letters
        a, b, result = letters = spell(tensor, *ranks)
        if tuple(map(len, letters)) != ranks:
            raise Mismatch(f"the axes of its {tensor.op} are not known")

        def part(letter: str) -> str:
            if letter not in result:
                return SUMMED
            return RIGHT if letter not in a else BATCH if letter in b else LEFT

        return cls(left, right, *(tuple(map(part, each)) for each in letters))

    def sides(self) -> list[tuple[Tensor, tuple[str, ...]]]:
        """Each operand, with the parts of its axes."""
        return [(self.left, self.left_axes), (self.right, self.right_axes)]


def _matmul_letters(tensor: Tensor, left: int, right: int, result: int) -> tuple[str, str, str]:
    """The einsum that a matmul is: ``Aik``, ``Akj`` and ``Aij`` for one of three axes."""
    is_dense = bare_name(tensor.node.op) in ("dense", "linear")
    a = "ki" if attribute(tensor, "transpose_a", "transA") else "ik"
    b = "jk" if is_dense or attribute(tensor, "transpose_b", "transB") else "kj"
    batch = ascii_uppercase[: max(left, right, 2) - 2]
    a, b = ((batch + m)[-rank:] if rank > 1 else "k" for m, rank in ((a, left), (b, right)))
    return a, b, batch + ("i" if left > 1 else "") + ("j" if right > 1 else "")


def _einsum_letters(tensor: Tensor, *ranks: int) -> tuple[str, str, str]:
    equation = str(attribute(tensor, "subscripts", "equation")).replace(" ", "")
    terms = equation.replace("->", ",").split(",")
    if len(terms) != 3 or "->" not in equation:
        raise Mismatch(f"its einsum {equation} is no product of two tensors")
    # An ellipsis stands for as many axes as are left, and digits are no letters of the equation.
    a, b, result = (
        term.replace("...", "9876543210"[10 - (rank - len(term) + 3) :])
        for term, rank in zip(terms, ranks, strict=True)
    )
    return a, b, result
