"""What a vertex does, under names that are the same for Relay, Relax and their kernels."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ...graph import Dim, Function, Node, Type, Value
from ..graph.effects import data_operands
from ..graph.model import Region, Vertex

#: Each neutral name, and the operators that have it. Any other operator keeps its own.
_SYNONYMS = {
    "matmul": r"(batch_|sparse_)?(matmul|dense)|linear|einsum|contrib_dense_pack",
    "transposed conv": r"conv\dd_transpose",
    "conv": r"(contrib_|deformable_|bitserial_)?(depthwise_)?conv\dd(_NCHWc|\w*_without_\w+)?",
    "take": r"take|gather|gather_nd|gather_elements|adv_index|index_tensor|embedding",
    "attention": r"attention\w*",
    "add": r"add|bias_add",
    "multiply": r"mul",
    "concat": r"concatenate|stack",
    "slice": r"(dynamic_)?strided_slice|slice_like|split|getitem",
    "reshape": r"(contrib_reverse_)?reshape(_like)?|(batch_)?flatten|squeeze|expand_dims|copy"
    r"|transpose|permute_dims|layout_transform|broadcast_to(_like)?|(mirror_)?pad|repeat|tile"
    r"|dropout|stop_fusion|on_device|compiler_(begin|end)|match_cast|view|tuple|let|var",
    "cast": r"astype|cast_like",
    "requantize": r"fixed_point_multiply\w*",
    "max pool": r"max_pool\dd",
    "average pool": r"avg_pool\dd",
    "global pool": r"(global|adaptive)_(avg|max)_pool\dd",
    "upsample": r"upsampling(3d)?|resize\dd|depth_to_space|pixel_shuffle",
    "gelu": r"gelu_tanh",
    "leaky_relu": r"leakyrelu",
    "softmax": r"fast_softmax",
}

PLUMBING = frozenset({"reshape", "slice", "cast"})
CONVOLUTIONS = frozenset({"conv", "depthwise conv", "transposed conv"})
WEIGHTED = CONVOLUTIONS | {"linear", "embedding"}
#: The work that a model is made of. ``call`` is a function that is drawn apart.
HEAVY = WEIGHTED | {"matmul", "attention", "call"}
QUANTISING = frozenset({"quantize", "dequantize", "requantize", "round"})
ARITHMETIC = frozenset({"add", "subtract", "multiply", "divide"})
POOLS = frozenset({"max pool", "average pool", "global pool"})
ENLARGING = frozenset({"upsample", "transposed conv"})
NORMS = {
    "layer_norm": "layer norm",
    "rms_norm": "RMS norm",
    "batch_norm": "batch norm",
    "group_norm": "group norm",
    "instance_norm": "instance norm",
    "l2_normalize": "L2 norm",
}
ACTIVATIONS = {
    "relu": "ReLU",
    "relu6": "ReLU6",
    "leaky_relu": "leaky ReLU",
    "prelu": "PReLU",
    "gelu": "GELU",
    "silu": "SiLU",
    "selu": "SELU",
    "mish": "Mish",
    "hardswish": "hard swish",
    **{name: name for name in ("sigmoid", "tanh", "softplus", "clip", "activation")},
}
#: Operators that read only the shape of their operand.
_READS_A_SHAPE = re.compile(r"shape_of|ndarray_size|size|(zeros|ones|full)_like")
#: Operators that read only the shape of their second operand.
_LIKE = re.compile(r"(reshape|broadcast_to|slice|cast|collapse_sum)_like")


class Operation(NamedTuple):
    name: str
    #: The shapes of the data that it reads, and of its result. Empty where they are not known.
    given: tuple[Dim, ...] = ()
    result: tuple[Dim, ...] = ()
    #: A convolution's window, or the shape of an embedding's table.
    window: tuple[Dim, ...] = ()
    integer: bool = False
    #: Whether it reads two values of data or more: an add that does is no bias.
    joins: bool = False


class _Value(NamedTuple):
    type: Type | None
    #: Whether it is computed from the data that the program is given.
    fed: bool


def bare_name(node: Node) -> str:
    return node.op.rpartition(".")[2] or node.kind


@cache
def neutral_name(bare: str) -> str:
    return next((name for name, ops in _SYNONYMS.items() if re.fullmatch(ops, bare)), bare)


@cache
def operands_read(bare: str) -> int | None:
    """How many of its first operands an operator reads the contents of. None means all."""
    return 0 if _READS_A_SHAPE.fullmatch(bare) else 1 if _LIKE.fullmatch(bare) else None


class Operations:
    """Looks into kernels and fused functions, so that a lowered model reads as the model."""

    def __init__(self, functions: Mapping[Region, Sequence[Vertex]]) -> None:
        self._functions = functions
        self._known: dict[tuple[Region, tuple[bool, ...]], tuple[Operation, ...]] = {}

    def of(self, vertex: Vertex, fed: Mapping[Vertex, bool]) -> tuple[Operation, ...]:
        """What it does to the data. For a vertex that is not fed, all that it does."""
        node, callee = vertex.node, vertex.opens
        given = [
            _Value(source.type, isinstance(source, Vertex) and fed.get(source, True))
            for _, source, _ in data_operands(vertex)
        ]
        if callee and callee in self._functions and node.kind != "function":
            key = callee, tuple(value.fed for value in given)
            if key not in self._known:
                self._known[key] = ()  # A function may call itself.
                self._known[key] = tuple(self._inside(callee, given))
            if self._known[key] or callee.function.kind == "tir":
                return self._known[key] or (Operation("kernel"),)
        if node.kind == "call":
            return (Operation("call"),)
        if node.op and "attention" in node.label:
            # A library's kernel is known by its name alone.
            return (Operation("attention", (), _shape(vertex.type)),)
        if node.effect == "view":
            return (Operation("reshape"),)
        return (_operation(bare_name(node), given, vertex.type, node.attrs),)

    def _inside(self, callee: Region, given: list[_Value]) -> Iterator[Operation]:
        function = callee.function
        if function.kind == "tir":
            yield from _in_kernel(function, given)
        elif function.kind == "fused" or function.composite or function.backend:
            vertices = self._functions[callee]
            inputs = [vertex for vertex in vertices if vertex.node.kind == "input"]
            flags = [value.fed for value in given]
            fed = dict(zip(inputs, flags, strict=True)) if len(inputs) == len(given) else {}
            for vertex in vertices:
                if vertex.node.kind in ("op", "call") and vertex.mark != "removed":
                    fed[vertex] = any(fed.get(source, True) for source in vertex.sources())
                    if fed[vertex] or not any(flags):
                        yield from self.of(vertex, fed)


def _in_kernel(function: Function, given: list[_Value]) -> Iterator[Operation]:
    flags = [value.fed for value in given]
    values = [
        _Value(parameter.type, index < len(flags) and flags[index])
        for index, parameter in enumerate(function.signature)
    ]
    for node in function.operators:
        operands = [values[index] for index in node.inputs]
        values.append(_Value(node.type, any(value.fed for value in operands)))
        if node.kind == "op" and (values[-1].fed or not any(flags)):
            yield _operation(node.op or "kernel", operands, node.type, node.attrs)


def _operation(
    bare: str, operands: list[_Value], result: Type | None, attrs: Mapping[str, Value]
) -> Operation:
    name, shape = neutral_name(bare), _shape(result)
    data = [value for value in operands if value.fed]
    given, window = _shape(data[0].type) if data else (), tuple[Dim, ...]()
    first, second = (*operands, _Value(None, False), _Value(None, False))[:2]
    if name == "matmul" and len(data) == 1:
        # An outer product, as of positions and frequencies, is no layer.
        outer = _shape(first.type)[-1:] == (1,)
        name, given = "multiply" if outer else "linear", given if first.fed else ()
    elif name == "take" and not first.fed and len(_shape(first.type)) == 2 and not is_index(result):
        name, window = "embedding", _shape(first.type)
    elif name == "take" and first.fed and len(data) == 1:
        name = "slice"
    elif name in CONVOLUTIONS:
        window, depthwise = _window(_shape(second.type), given, shape, attrs)
        name = "depthwise conv" if depthwise and name == "conv" else name
    return Operation(
        name, given, shape, window, bool(result and "int" in result.dtype), len(data) > 1
    )


def _window(
    weight: tuple[Dim, ...],
    given: tuple[Dim, ...],
    result: tuple[Dim, ...],
    attrs: Mapping[str, Value],
) -> tuple[tuple[Dim, ...], bool]:
    """A convolution's window, and whether each of its groups reads one channel."""
    layout = attrs.get("kernel_layout")
    if not isinstance(layout, str):
        # A kernel has no layout, but its shapes may show the usual one.
        usual = len(weight) == len(result) > 2 and weight[0] == result[1]
        single = usual and weight[1] == 1 and given[1:2] != (1,)
        return weight[2:] if usual else (), single
    sizes = dict(zip(re.findall(r"[A-Za-z]", layout), weight, strict=False))
    window = tuple(size for axis, size in sizes.items() if axis in "DHW")
    stated = attrs.get("kernel_size")
    if not window and isinstance(stated, tuple):
        window = tuple(size for size in stated if isinstance(size, int))
    return window, attrs.get("groups", 1) != 1 and sizes.get("I") == 1


def _shape(type: Type | None) -> tuple[Dim, ...]:
    return (type and type.shape) or ()


def is_index(type: Type | None) -> bool:
    """Whether it holds indices or flags, and so no activations, quantised or not."""
    return bool(type and type.dtype in ("bool", "int32", "int64"))


def signature(operations: Sequence[Operation]) -> list[tuple[str, tuple[Dim, ...]]]:
    """What tells one kind of step from another. A layer's bias or zero points do not."""
    telling = [
        each
        for each in operations
        if each.name in HEAVY
        or each.name in NORMS
        or (each.name in ACTIVATIONS and not each.integer)
    ]
    return [(each.name, each.window * (each.name != "embedding")) for each in telling or operations]


def with_gelu(operations: Sequence[Operation]) -> Sequence[Operation]:
    """In one fused function, an erf, or a tanh of a cube, is a GELU that was written out."""
    names = {each.name for each in operations}
    mark = "erf" if "erf" in names else "tanh" if "power" in names else ""
    if mark not in names or "multiply" not in names:
        return operations
    return [
        e._replace(name="gelu") if e.name == mark else e for e in operations if e.name != "power"
    ]
