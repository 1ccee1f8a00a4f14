"""Squeeze-and-excite: each channel is weighed by what two small layers make of the averages.

    x * sigmoid(expand(activation(reduce(mean(x, over all positions)))))

The sigmoid may be a hard one, and the layers linear or 1×1 convolutions.
"""

from math import inf, isclose

from ..idiom import Match, Mismatch, require
from .tracing import paths
from .tracing.attributes import channel_axis, clip_limits, reduced_axes, shape_of
from .tracing.site import Site
from .tracing.tensors import Tensor

_AVERAGES = frozenset({"mean", "sum", "adaptive_avg_poolNd", "avg_poolNd"})
_RANGES = {"sigmoid": (0, 1), "hardsigmoid": (0, 1), "relu": (0, inf), "relu6": (0, 6)}


def find_squeeze_excite(site: Site, result: Tensor) -> Match:
    for x, gate in paths.binary(result, "multiply"):
        gate = paths.before(gate, lambda t: paths.is_copy(t) or t.op == "broadcast_to")
        if x.is_data and gate.is_data and gate.shape != x.shape and _is_gate(gate):
            return _match(site, result, x, gate)
    raise Mismatch("it does not weigh channels by a number between 0 and 1")


def _match(site: Site, result: Tensor, x: Tensor, gate: Tensor) -> Match:
    squashing, expand = _back_to_a_layer(gate)
    activating, reduce = _back_to_a_layer(expand.data[0])
    is_linear = all(paths.is_affine(each) or paths.rearranges(each) for each in activating)
    require(not is_linear, "no activation stands between its layers")
    *squeezing, source = paths.lineage(reduce.data[0], lambda t: _squeezes(t) and t is not x)
    require(paths.same(source, x), "it weighs another value than the one that it averages")
    channels = _axis_left(x, squeezing)
    kept = tuple(size if at in (0, channels) else 1 for at, size in enumerate(shape_of(x)))
    require(gate.shape == kept, "its weights do not lie along the channels")
    members = site.enclose(result, [*squashing, expand, *activating, reduce, *squeezing])
    widths = (kept[channels], shape_of(reduce)[channel_axis(reduce)], kept[channels])
    return Match(members, " → ".join(map(str, widths)))


def _back_to_a_layer(tensor: Tensor) -> tuple[list[Tensor], Tensor]:
    """The layer that a tensor follows from, after the light operators between the two."""

    def is_light(each: Tensor) -> bool:
        return paths.is_pointwise(each) or paths.rearranges(each) or each.operator.family == "norm"

    inner, (layer,) = paths.cone(tensor, is_light, most_sources=1)
    require(paths.is_layer(layer), "its weights do not come from two layers")
    return inner, layer


def _squeezes(tensor: Tensor) -> bool:
    return tensor.op in _AVERAGES or paths.keeps_order(tensor) or paths.rescales(tensor)


def _axis_left(x: Tensor, squeezing: list[Tensor]) -> int:
    """The one axis of ``x``, besides the batch, that the averages leave."""
    axes = list(range(len(shape_of(x))))
    averaged: set[int] = set()
    for tensor in (each for each in reversed(squeezing) if each.op in _AVERAGES):
        given = shape_of(tensor.first_operand)
        require(len(given) == len(axes), "it is reshaped before it is averaged")
        reduced = reduced_axes(tensor)
        averaged.update(axes[at] for at in reduced)
        if len(shape_of(tensor)) < len(given):
            axes = [axis for at, axis in enumerate(axes) if at not in reduced]
    left = [at for at, size in enumerate(shape_of(x)) if at and at not in averaged and size != 1]
    require(len(left) == 1 and averaged and 0 not in averaged, "it does not average all positions")
    return left[0]


def _is_gate(tensor: Tensor) -> bool:
    """Whether its values range from 0 to 1, as a sigmoid's and a hard sigmoid's do."""
    low, high = -inf, inf
    for each in reversed(list(paths.lineage(tensor, _is_unary))):
        low, high = _range(each, low, high)
    return low == 0 and isclose(high, 1, rel_tol=1e-3)


def _is_unary(tensor: Tensor) -> bool:
    return paths.is_pointwise(tensor) or paths.keeps_order(tensor)


def _range(tensor: Tensor, low: float, high: float) -> tuple[float, float]:
    """Bounds on an operator's result, given those on the activation that it reads."""
    name = tensor.name
    numbers = [each.number for each in tensor.operands if each.number is not None]
    if name in _RANGES:
        return _RANGES[name]
    if paths.keeps_order(tensor) or name in ("quantize", "dequantize", "requantize"):
        return low, high
    if name == "clip":
        least, greatest = clip_limits(tensor)
        return max(low, least), min(high, greatest)
    if len(numbers) != 1:
        return -inf, inf
    (number,) = numbers
    if name in ("maximum", "minimum"):
        return (max(low, number), high) if name == "maximum" else (low, min(high, number))
    if paths.rescales(tensor) and number > 0 and name in ("multiply", "divide"):
        scale = number if name == "multiply" else 1 / number
        return low * scale, high * scale
    return -inf, inf
