"""Translates one operator call into an expression, with its constants and axes."""

from collections.abc import Callable, Mapping, Sequence
from math import isnan, prod

from ....graph import Dim, Node, Type, Value
from ....operators import expressions as ex
from ....operators import operator
from ....operators.expressions import REDUCTIONS, Expression

Args = Sequence[Expression]
#: Their attributes and scalar operands are not TVM's, so only a call that has none is translated.
_FOREIGN = ("onnx.", "com.microsoft.", "aten.")


def opaque(type: Type | None) -> Expression:
    """A value of which nothing is known but its shape."""
    return ex.tensor((type and type.shape) or ())


def constant(node: Node) -> Expression:
    """A number, if the constant holds just one. Anything else is a weight."""
    value = node.value
    while isinstance(value, tuple) and len(value) == 1:
        value = value[0]
    return _number(value) or opaque(node.type)


def translate(node: Node, args: Args, type: Type | None) -> Expression | None:
    """What a call computes, or None if an expression cannot say so."""
    row = operator(node.op)
    if node.op.startswith(_FOREIGN) and node.attrs:
        return None
    if row.op in _FILLS:
        return _FILLS[row.op](args)
    # Integers round and overflow, so their arithmetic is not that of the definitions.
    if not args or (type and "int" in type.dtype):
        return None
    if row.op in REDUCTIONS or row.op in ("variance", "std"):
        return _reduction(row.op, node, args, type)
    if row.op in _OWN_RULES:
        return _OWN_RULES[row.op](node.attrs, args)
    if row.passes_on:
        return _passed_on(row.op, node, args[0], type)
    return ex.apply(row.op, *args)


def _number(value: Value) -> Expression | None:
    is_number = isinstance(value, int | float) or value in ("inf", "-inf")
    return ex.number(float(value)) if is_number else None  # type: ignore[arg-type]


def _integers(value: Value) -> list[int]:
    values = value if isinstance(value, tuple) else (value,)
    return [each for each in values if isinstance(each, int)]


def _apply(op: str, *args: Expression | None) -> Expression | None:
    known = [each for each in args if each]
    return ex.apply(op, *known) if len(known) == len(args) else None


def _passed_on(op: str, node: Node, arg: Expression, type: Type | None) -> Expression | None:
    rank = len(arg.shape)
    if operator(node.op).pointwise:
        is_test = type and type.dtype == "bool" and op in ("astype", "cast_like")
        return None if is_test else arg
    if op == "permute_dims" and "axes" in node.attrs:
        order = [each % max(rank, 1) for each in _integers(node.attrs["axes"])]
        order = order or list(reversed(range(rank)))
        if sorted(order) != list(range(rank)):
            return None
        return ex.along(arg, list(map(order.index, range(rank))), [arg.shape[a] for a in order])
    if not type or type.shape is None:
        return None
    if op.startswith("broadcast_to") and rank <= len(type.shape):
        return ex.along(arg, range(len(type.shape) - rank, len(type.shape)), type.shape)
    is_reshape = op in ("reshape", "reshape_like", "flatten", "squeeze", "expand_dims")
    # The two may differ in how they name a symbolic size.
    fits = prod(map(ex.extent, type.shape)) == prod(arg.shape)
    return ex.reshape(arg, type.shape) if is_reshape and fits else None


def _reduction(op: str, node: Node, args: Args, type: Type | None) -> Expression | None:
    data, attrs = args[0], node.attrs
    if not type or type.shape is None or not (axes := _axes(attrs, data.shape, type.shape)):
        return None
    keepdims = len(type.shape) == len(data.shape)
    if op in REDUCTIONS:
        return ex.reduce(op, data, axes, keepdims)
    # Relay gives the mean as an operand, which need not be the mean of the data.
    mean = args[1] if len(args) > 1 else ex.reduce("mean", data, axes, keepdims=True)
    if not (squares := _apply("square", _apply("subtract", data, mean))):
        return None
    count = prod(data.shape[axis] for axis in axes) - bool(attrs.get("unbiased"))
    total = ex.reduce("sum", squares, axes, keepdims)
    variance = _apply("divide", total, ex.number(count))
    return _apply("sqrt", variance) if op == "std" else variance


def _axes(attrs: Mapping[str, Value], given: Sequence[int], result: Sequence[Dim]) -> list[int]:
    """The axes that a reduction combines. None at all if that cannot be told."""
    every = range(len(given))
    if "axis" not in attrs:
        is_kept = len(given) == len(result)
        return [axis for axis in every if is_kept and result[axis] == 1 != given[axis]]
    if attrs["axis"] is None or not given:
        return list(every)
    named = {each % len(given) for each in _integers(attrs["axis"])}
    return [axis for axis in every if (axis in named) != bool(attrs.get("exclude"))]


def _with_constants(
    op: str, *names: str
) -> Callable[[Mapping[str, Value], Args], Expression | None]:
    """For an operator whose constants are attributes in one IR, and operands in another."""

    def translated(attrs: Mapping[str, Value], args: Args) -> Expression | None:
        stated = [_number(attrs.get(name)) for name in names]
        return _apply(op, *args) if args[1:] else _apply(op, *args, *stated)

    return translated


def _softplus(attrs: Mapping[str, Value], args: Args) -> Expression | None:
    beta = _number(attrs.get("beta", 1))
    return _apply("divide", _apply("softplus", _apply("multiply", args[0], beta)), beta)


def _bias_add(attrs: Mapping[str, Value], args: Args) -> Expression | None:
    if len(args) != 2 or not args[0].shape or len(args[1].shape) != 1:
        return None
    axes = [each % len(args[0].shape) for each in _integers(attrs.get("axis", 1))]
    return _apply("add", args[0], ex.along(args[1], axes, args[0].shape))


def _instance_norm(attrs: Mapping[str, Value], args: Args) -> Expression | None:
    """An instance norm's equation, without its scale and shift.

    It only serves to find a group norm, which torch exports to ONNX as an instance norm of groups
    and then a scale and shift for each channel. The operator's own merge with those.
    """
    data = args[0]
    if attrs.get("axis", 1) != 1 or len(data.shape) < 3:
        return None
    positions = range(2, len(data.shape))
    centred = _apply("subtract", data, ex.reduce("mean", data, positions, keepdims=True))
    squares = _apply("square", centred)
    variance = squares and ex.reduce("mean", squares, positions, keepdims=True)
    spread = _apply("sqrt", _apply("add", variance, _number(attrs.get("epsilon", 0))))
    return _apply("divide", centred, spread)


def _is_nan(attrs: Mapping[str, Value], args: Args) -> Expression | None:
    """Whether a number is NaN, as Relax's importer asks of a Clip's bounds. None for a tensor."""
    return ex.number(isnan(args[0].value)) if args[0].op == "number" else None


def _where(attrs: Mapping[str, Value], args: Args) -> Expression | None:
    """A choice between two values, which is made at once if all three operands are numbers."""
    if len(args) == 3 and all(each.op == "number" for each in args):
        return args[1] if args[0].value else args[2]
    return _apply("where", *args)


def _fill(args: Args) -> Expression | None:
    return next((each for each in args if each.op == "number"), None)


_OWN_RULES: dict[str, Callable[[Mapping[str, Value], Args], Expression | None]] = {
    "clip": _with_constants("clip", "a_min", "a_max"),
    "leakyrelu": _with_constants("leakyrelu", "alpha"),
    "softplus": _softplus,
    "bias_add": _bias_add,
    "instance_norm": _instance_norm,
    "isnan": _is_nan,
    "where": _where,
}
_FILLS: dict[str, Callable[[Args], Expression | None]] = {
    **dict.fromkeys(("zeros", "zeros_like"), lambda args: ex.number(0)),
    **dict.fromkeys(("ones", "ones_like"), lambda args: ex.number(1)),
    **dict.fromkeys(("full", "full_like"), _fill),
}
