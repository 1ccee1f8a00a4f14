"""The graph operator that ends in a value: the largest that its operations make up."""

import math
from typing import NamedTuple

from . import curves
from .terms import extent_of
from .values import TensorValue

_SHAPING = ("astype", "reshape", "broadcast_to")
_HEADS = ("reshape", "permute_dims", "repeat", "broadcast_to", "astype")
_NORMS = {"layer_norm", "rms_norm", "group_norm", "instance_norm", "batch_norm"}


class Idiom(NamedTuple):
    """A graph operator, and the values that it takes."""

    name: str
    operands: tuple[TensorValue, ...]


def idiom(value: TensorValue) -> Idiom:
    for find in (_attention, _norm, _inference_norm, _pool, _clamp, _where):
        if found := find(value):
            return found
    if curve := curves.recognise(value):
        return Idiom(curve[0], curve[1:])
    if value.op == "astype" and (curve := curves.recognise(value.args[0])):
        # A function that works in a wider type than it takes and gives.
        narrow = curve[1].without("astype")
        if narrow.dtype == value.dtype:
            return Idiom(curve[0], (narrow,))
    if value.op == "matmul":
        return Idiom(value.op, tuple(_narrow(each, value.dtype) for each in value.args))
    is_own_word = value.op == "dilate" or ("_pool" in value.op and value.op[:3] != "max")
    return Idiom("" if is_own_word else value.op, value.args)


def _narrow(operand: TensorValue, dtype: str) -> TensorValue:
    """A product's operand before the cast to its result's type, unless that cast is stored."""
    is_implied = operand.op == "astype" and operand.dtype == dtype and operand.memory is None
    return operand.args[0] if is_implied else operand


def _number(value: TensorValue) -> float | None:
    return value.detail[0] if value.op == "constant" and value.detail != "varying" else None


def _parameter(value: TensorValue) -> TensorValue | None:
    found = value.without(*_SHAPING)
    return found if found.op == "parameter" else None


def _affine(value: TensorValue, op: str) -> tuple[TensorValue, tuple[TensorValue, ...]]:
    """What a parameter scales or shifts, and that parameter; else the value, and nothing."""
    if value.op == op:
        for rest, other in (value.args, value.args[::-1]):
            if (parameter := _parameter(other)) and not _parameter(rest):
                return rest, (parameter,)
    return value, ()


def _norm(value: TensorValue) -> Idiom | None:
    """A norm that takes its statistics from its input, with its scale and shift."""
    shifted, beta = _affine(value.without("astype", "reshape"), "add")
    core, gamma = _affine(shifted.without("astype"), "multiply")
    core = core.without("astype")
    curve = curves.recognise(core)
    if curve is None or curve[0] not in _NORMS or (beta and curve[0] == "rms_norm"):
        return None
    name, data = curve
    if name == "layer_norm" and gamma:
        name = _norm_kind(core, data, gamma[0])
    if name == "group_norm":
        data = data.without("astype").without("reshape")
    if (narrow := data.without("astype")).dtype == value.dtype:
        data = narrow
    is_reshaped = value.without("astype").op == "reshape"
    if data.dtype != value.dtype or (is_reshaped and name != "group_norm"):
        return None
    return Idiom(name, (data, *gamma, *beta))


def _norm_kind(core: TensorValue, data: TensorValue, gamma: TensorValue) -> str:
    """Tells the norms apart by how many elements share a mean, and how many scales there are."""
    pending = [core]
    sums: list[TensorValue] = []
    while pending and not sums:
        sums = [each for each in pending if each.op == "sum"]
        pending = [arg for each in pending if each is not data for arg in each.args]
    data = data.without("astype")
    if data.op == "reshape" and data.memory and data.args[0].memory:
        is_grouped = len(data.memory.shape) == len(data.args[0].memory.shape) + 1
        if is_grouped and gamma.memory and gamma.memory.shape != data.memory.shape[-1:]:
            return "group_norm"
    if sums[0].detail == gamma.elements():
        return "layer_norm"
    is_per_channel = sums[0].memory is not None and len(sums[0].memory.shape) == 1
    if is_per_channel and data.elements() == sums[0].detail * gamma.elements():
        return "batch_norm"
    shape = data.memory.shape if data.memory else ()
    return (
        "instance_norm" if sums[0].detail == math.prod(map(extent_of, shape[2:])) else "group_norm"
    )


def _inference_norm(value: TensorValue) -> Idiom | None:
    """``(x - mean) / sqrt(variance + epsilon) * gamma + beta``, all of them given."""
    shifted, beta = _affine(value, "add")
    core, gamma = _affine(shifted, "multiply")
    if core.op != "divide" or [each.op for each in core.args] != ["subtract", "sqrt"]:
        return None
    (data, mean), (padded,) = core.args[0].args, core.args[1].args
    if padded.op != "add" or _number(padded.args[1]) is None:
        return None
    statistics = tuple(filter(None, map(_parameter, (mean, padded.args[0]))))
    if len(statistics) != 2 or any(
        len(each.memory.shape) != 1 for each in statistics if each.memory
    ):
        return None
    return Idiom("batch_norm", (data, *gamma, *beta, *statistics))


def _pool(value: TensorValue) -> Idiom | None:
    if value.op in {"divide", "multiply", "floor_divide"} and value.args[1].op == "constant":
        total = value.args[0]
        if total.op.startswith("sum_pool"):
            return Idiom(total.op.replace("sum", "avg"), total.args)
    return None


def _clamp(value: TensorValue) -> Idiom | None:
    if value.op not in {"maximum", "minimum"}:
        return None
    inner, limit = sorted(value.args, key=lambda each: each.op == "constant")
    if _number(limit) is None:
        return None
    if {value.op, inner.op} == {"maximum", "minimum"} and _number(inner.args[1]) is not None:
        return Idiom("clip", inner.args[:1])
    return Idiom("relu", (inner,)) if value.op == "maximum" and _number(limit) == 0 else None


def _where(value: TensorValue) -> Idiom | None:
    """TOPI tests a condition as ``0 < int(condition)``."""
    if value.op == "where" and (test := value.args[0]).op == "less":
        zero, cast = test.args
        if _number(zero) == 0 and cast.op == "astype" and test.memory is None:
            return Idiom("where", (cast.args[0], *value.args[1:]))
    return None


def _attention(value: TensorValue) -> Idiom | None:
    mixed = value.without("reshape", "permute_dims")
    if mixed.op != "matmul":
        return None
    curve = curves.recognise(mixed.args[0].without(*_SHAPING), masked=True)
    if curve is None or curve[0] != "softmax":
        return None
    scores = curve[1].without("tril", "triu", *_SHAPING)
    extra: tuple[TensorValue, ...] = ()
    if scores.op == "add":
        scores, extra = scores.args[0].without(*_SHAPING), (scores.args[1].without(*_SHAPING),)
    if scores.op in {"multiply", "divide"} and scores.args[1].op == "constant":
        scores = scores.args[0]
    if scores.op != "matmul":
        return None
    operands = (each.without(*_HEADS) for each in (*scores.args, mixed.args[1]))
    return Idiom("attention", (*operands, *extra))
