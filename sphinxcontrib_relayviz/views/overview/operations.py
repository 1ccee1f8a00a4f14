"""What a vertex does, under names that are the same for Relay, Relax and their kernels."""

import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from ... import operators
from ...graph import ANY, Dim, Node, Type, Value
from ...operators import names_where, operator
from ...operators.definitions import ACTIVATION_TITLES, NORM_TITLES
from ...operators.einsum import is_matmul
from ..graph.effects import data_operands
from ..graph.model import Region, Vertex
from .traces.calls import Call, Tensor, Tracer, is_transparent
from .traces.spellings import TELLTALES, Spelling, find_spellings

#: The neutral names of the kinds of node that are no operators.
_BY_KIND = {"getitem": "slice", **dict.fromkeys(("match_cast", "tuple", "let", "var"), "reshape")}
#: A packed function that computes attention, and does not just keep its cache or make its mask.
_ATTENTION_CALL = re.compile(r"attention(_with_fused_qkv|_(fwd|forward|prefill|decode)\w*)?[\d_]*$")

PLUMBING = frozenset({"reshape", "slice", "cast"})
CONVOLUTIONS = frozenset({"conv", "depthwise conv", "transposed conv"})
WEIGHTED = CONVOLUTIONS | {"linear", "embedding"}
RECURRENT = names_where(lambda row: row.count == "recurrent")
#: The work that a model is made of. ``call`` is a function that is drawn apart.
HEAVY = WEIGHTED | RECURRENT | {"matmul", "attention", "call"}
QUANTISING = frozenset({"quantize", "dequantize", "requantize", "round"})
ARITHMETIC = frozenset({"add", "subtract", "multiply", "divide"})
POOLS = names_where(lambda row: row.name.endswith(" pool"))
ENLARGING = frozenset({"upsample", "transposed conv"})
#: The title of each norm and activation, by its neutral name.
NORMS = {operator(name).name: title for name, title in NORM_TITLES.items()}
ACTIVATIONS = {operator(name).name: title for name, title in ACTIVATION_TITLES.items()}


class Operation(NamedTuple):
    """One thing that a vertex does."""

    name: str
    #: The shapes of the data that it reads, and of its result. Empty where they are not known.
    given: tuple[Dim, ...] = ()
    result: tuple[Dim, ...] = ()
    #: A convolution's window, or the shape of an embedding's table.
    window: tuple[Dim, ...] = ()
    integer: bool = False
    #: Whether it reads two values of data or more: an add that does is no bias.
    joins: bool = False
    #: Whether it is a convolution that reads its input at offsets which are given to it.
    deformable: bool = False
    #: Whether it adds a value that differs along several axes, as a table of positions does.
    adds_table: bool = False


class _Operand(NamedTuple):
    type: Type | None
    #: Whether it is computed from the data that the program is given.
    fed: bool


def bare_name(node: Node) -> str:
    """The name of a node's operator without its namespace, or else the kind of the node."""
    return operators.bare_name(node.op) or node.kind


def neutral_name(bare: str) -> str:
    """The name that an operator shares with those that do the same kind of work."""
    return _BY_KIND.get(bare) or operator(bare).name


def operands_read(bare: str) -> int | None:
    """How many of its first operands an operator reads the contents of. None means all."""
    return operator(bare).reads


class Operations:
    """Looks into kernels and fused functions, so that a lowered model reads as the model."""

    def __init__(self, functions: Container[Region]) -> None:
        """``functions`` are those that are drawn apart."""
        self._functions = functions
        self._known: dict[tuple[Region, tuple[bool, ...]], tuple[Operation, ...]] = {}

    def of(self, vertex: Vertex, fed: Mapping[Vertex, bool]) -> tuple[Operation, ...]:
        """What it does to the data. For a vertex that is not fed, all that it does."""
        node, callee = vertex.node, vertex.opens
        given = [
            _Operand(source.type, isinstance(source, Vertex) and fed.get(source, True))
            for _, source, _ in data_operands(vertex)
        ]
        is_call = callee in self._functions and node.kind != "function"
        if callee and is_call and is_transparent(callee):
            key = callee, tuple(value.fed for value in given)
            if key not in self._known:
                self._known[key] = _traced(vertex, fed)
            return self._known[key]
        operation = _operation(node, given, vertex.type)
        # A maximum may be a ReLU, and a clip a ReLU6.
        is_clamp = operation.name in ("clip", "maximum") and not operation.joins
        return _traced(vertex, fed) if is_clamp and not operation.integer else (operation,)


def _traced(vertex: Vertex, fed: Mapping[Vertex, bool]) -> tuple[Operation, ...]:
    calls = Tracer(lambda source: fed.get(source, True)).trace([vertex])
    if vertex.opens and calls[-1].node is vertex.node:
        return (Operation("kernel" if vertex.opens.function.kind == "tir" else "call"),)
    return tuple(operations_of(calls, _spellings(calls)))


def _spellings(calls: Sequence[Call]) -> list[Spelling]:
    may_spell = any(operator(call.node.op).name in TELLTALES for call in calls)
    return find_spellings(calls) if may_spell else []


def with_formulas(
    operations: Sequence[Operation], vertices: Sequence[Vertex], is_data: Callable[[Vertex], bool]
) -> Sequence[Operation]:
    """The operations of a function that is drawn in place, with each formula as one of them.

    ``vertices`` are those that do the operations, and the plumbing between them.
    """
    if TELLTALES.isdisjoint([each.name for each in operations]):
        return operations
    own = [vertex for vertex in vertices if vertex.node.kind in ("op", "call")]
    calls = Tracer(lambda source: is_data(source) or None).trace(own)
    if not (spellings := find_spellings(calls)):
        return operations
    return without_plumbing(operations_of(calls, spellings))


def without_plumbing(operations: Sequence[Operation]) -> Sequence[Operation]:
    """These operations less their reshapes, slices and casts, unless there are no others."""
    return [each for each in operations if each.name not in PLUMBING] or operations


def operations_of(
    calls: Sequence[Call], spellings: Iterable[Spelling], positions: Sequence[int] = ()
) -> list[Operation]:
    """What the calls at these positions, or all of them, do to the data. A spelling is one thing.

    If none of them is given data, it is all that they do.
    """
    spelling_at = {at: spelling for spelling in spellings for at in spelling.positions}
    positions = positions or range(len(calls))
    positions = [at for at in positions if calls[at].result.fed] or positions
    last = {spelling_at[at]: at for at in positions if at in spelling_at}
    found = []
    for at in positions:
        node, operands, result, _ = calls[at]
        if not (spelling := spelling_at.get(at)):
            found.append(_operation(node, operands, result.type))
        elif at == last[spelling]:
            given = [each.type for each in calls[spelling.positions[0]].operands if each.fed]
            found.append(Operation(spelling.name, _shape(given[0]), _shape(result.type)))
    return found


def _operation(node: Node, operands: Sequence[_Operand | Tensor], result: Type | None) -> Operation:
    shape = _shape(result)
    if node.kind == "call":
        return Operation("call")
    if node.op and _ATTENTION_CALL.search(node.label):
        return Operation("attention", (), shape)  # A library's kernel is known by its name alone.
    if node.effect == "view":
        return Operation("reshape")
    data = [value for value in operands if value.fed]
    given = _shape(data[0].type) if data else ()
    name = "kernel" if node.kind == "op" and not node.op else neutral_name(bare_name(node))
    integer = bool(result and "int" in result.dtype)
    operation = Operation(name, given, shape, (), integer, len(data) > 1)
    if operands and name in ("matmul", "take"):
        return _as_layer(operation, node, operands, result)
    if name == "add" and any(_is_table(each.type) for each in operands if not each.fed):
        return operation._replace(adds_table=True)
    if name not in CONVOLUTIONS:
        return operation
    row = operator(node.op)
    weight = _shape(operands[row.weight_position].type) if operands[row.weight_position :] else ()
    window, depthwise = _window(weight, given, shape, node.attrs)
    if node.attrs.get("transposed"):
        name = "transposed conv"
    elif depthwise and name == "conv":
        name = "depthwise conv"
    return operation._replace(name=name, window=window, deformable=row.op.startswith("deform"))


def _as_layer(
    operation: Operation, node: Node, operands: Sequence[_Operand | Tensor], result: Type | None
) -> Operation:
    """A product with weights is a linear layer, and a lookup in weights an embedding."""
    row = operator(node.op)
    first = operands[-2] if row.role(0) == "bias" and len(operands) > 1 else operands[0]
    has_one_source = sum(value.fed for value in operands) == 1
    if operation.name == "take":
        by_rows = row.role(0) == "table" and node.attrs.get("axis") in (0, -2, None)
        if by_rows and not first.fed and len(_shape(first.type)) == 2 and not is_index(result):
            return operation._replace(name="embedding", window=_shape(first.type))
        return operation._replace(name="slice") if first.fed and has_one_source else operation
    equation = node.attrs.get("subscripts") or node.attrs.get("equation")
    if row.op == "einsum" and not is_matmul(str(equation)):
        return operation._replace(name="einsum")
    if not has_one_source:
        return operation
    # An outer product, as of positions and frequencies, is no layer.
    name = "multiply" if _shape(first.type)[-1:] == (1,) else "linear"
    if not first.fed:
        return operation._replace(name=name, given=())
    weight = next((_shape(each.type) for each in operands[1:] if not each.fed), ())
    return operation._replace(name=name, given=_with_width(operation, weight))


def _with_width(layer: Operation, weight: tuple[Dim, ...]) -> tuple[Dim, ...]:
    """The shape that a linear layer reads. If Relay has lost its width, the weight still has it."""
    if layer.given[-1:] != (ANY,) or len(weight) != 2 or not layer.result:
        return layer.given
    widths = {weight[1 - at] for at in (0, 1) if weight[at] == layer.result[-1]}
    return (*layer.given[:-1], *widths) if widths else layer.given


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
        stated = attrs.get("kernel_shape")  # ONNX's name for it.
        if isinstance(stated, tuple):
            return tuple(size for size in stated if isinstance(size, int)), single
        return weight[2:] if usual else (), single
    sizes = dict(zip(re.findall(r"[A-Za-z]", layout), weight, strict=False))
    window = tuple(size for axis, size in sizes.items() if axis in "DHW")
    stated = attrs.get("kernel_size")
    if not window and isinstance(stated, tuple):
        window = tuple(size for size in stated if isinstance(size, int))
    return window, attrs.get("groups", 1) != 1 and sizes.get("I") == 1


def _is_table(type: Type | None) -> bool:
    return sum(size != 1 for size in _shape(type)) > 1


def _shape(type: Type | None) -> tuple[Dim, ...]:
    return (type and type.shape) or ()


def is_index(type: Type | None) -> bool:
    """Whether it holds indices or flags, and so no activations, quantised or not."""
    return bool(type and type.dtype in ("bool", "int32", "int64"))


def signature(operations: Sequence[Operation]) -> list[tuple[str, tuple[Dim, ...]]]:
    """The names and windows that tell one kind of layer from another: no bias or zero point."""
    telling = [
        each
        for each in operations
        if each.name in HEAVY
        or each.name in NORMS
        or (each.name in ACTIVATIONS and not each.integer)
    ]
    return [
        (each.name, () if each.name == "embedding" else each.window)
        for each in telling or operations
    ]
