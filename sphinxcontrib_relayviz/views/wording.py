"""How types, values and attributes are written on cards and in listings."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # A build that draws nothing new never imports it.
    from ..graph import Dim, Node, Type, Value

MARK_SIGNS = {"added": "+", "removed": "−", "changed": "~"}
#: Attributes with a short customary form. ``{}`` is the value.
_TERSE = {
    "kernel_size": "{}",
    "pool_size": "{}",
    "strides": "stride {}",
    "padding": "pad {}",
    "data_layout": "{}",
    "layout": "{}",
    "newshape": "to {}",
    "epsilon": "eps {}",
    "dst_vdevice": "to {}",
}
_WINDOWS = ("kernel_size", "pool_size")
#: Attributes that only repeat what the card's type says.
_IN_THE_TYPE = frozenset(
    {"channels", "units", "newshape", "output_size", "shape", "dtype", "out_dtype"}
)
_SAME_ON_EACH_SIDE = frozenset({"strides", "padding", "dilation", "output_padding"})
#: TVM's names for the values of the attributes that it stores as numbers.
_ENUMERATIONS = {
    "op_pattern": {
        0: "kElemWise",
        1: "kBroadcast",
        2: "kInjective",
        3: "kCommReduce",
        4: "kOutEWiseFusable",
        7: "kTuple",
        8: "kOpaque",
    },
    "calling_conv": {0: "kDefault", 1: "kCPackedFunc", 2: "kDeviceKernelLaunch"},
}


def count(number: int, noun: str) -> str:
    plural = "axes" if noun == "axis" else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def ordinal(number: int) -> str:
    ending = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


@lru_cache(maxsize=1024)
def place_text(place: tuple[int, ...], most: int = 3) -> str:
    """``(0, 1)`` is "2nd of 1st". Of more than ``most`` steps, only the two ends are told."""
    steps = [ordinal(index + 1) for index in reversed(place)]
    return " of ".join(steps if len(steps) <= most else (steps[0], "…", steps[-1]))


def some(items: Sequence[str], most: int, separator: str = ", ") -> str:
    """Join the items, or as many as ``most`` allows and a count of the rest."""
    if len(items) <= most:
        return separator.join(items)
    return separator.join([*items[: most - 1], f"{len(items) - most + 1} more"])


def printable(text: str) -> str:
    """Spell out control characters, which XML, DOT and terminals cannot carry.

    The bidirectional ones are among them: they would reorder the text around them.
    """
    if text.isprintable():
        return text
    return re.sub(
        "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]",
        lambda match: ascii(match[0])[1:-1],
        text,
    )


def shape_text(shape: Iterable[Dim]) -> str:
    return "×".join(
        f"({dim})" if isinstance(dim, str) and re.search(r"[\s*+/-]", dim) else str(dim)
        for dim in shape
    )


@lru_cache(maxsize=4096)
def type_text(type: Type | None, dtype: bool = True) -> str:
    if type is None:
        return ""
    if type.kind == "tuple":
        members = [type_text(member, dtype) or "?" for member in type.fields]
        if len(members) > 1 and len(set(members)) == 1:
            return f"{len(members)} of {members[0]}"
        return f"({some(members, 5)})"
    if type.kind == "shape":
        return "shape" if type.shape is None else f"shape ({', '.join(map(str, type.shape))})"
    if type.kind != "tensor":
        return type.text
    shape = "any shape" if type.shape is None else shape_text(type.shape) or "scalar"
    placement = type.placement and f" on {type.placement}"
    return f"{shape} {type.dtype}".strip() + placement if dtype else shape


def value_text(value: Value, digits: int = 6) -> str:
    if isinstance(value, tuple):
        return f"({', '.join([value_text(each, digits) for each in value])})"
    if isinstance(value, float):
        text = f"{value:.{digits}g}"
        return text if re.search(r"[.en]", text) else f"{text}.0"
    return '""' if value == "" else str(value)


def named_value(attribute: str, value: Value) -> str:
    """TVM's own name for an attribute's value, such as ``kElemWise``. Empty if it has none."""
    return _ENUMERATIONS.get(attribute, {}).get(value, "") if isinstance(value, int) else ""


def setting_text(attribute: str, value: Value) -> str:
    """An attribute with its value, as in ``op_pattern kElemWise``. A true flag is its name."""
    if value is True:
        return attribute
    return f"{attribute} {named_value(attribute, value) or value_text(value)}"


def earlier_value_text(old: Value, new: Value) -> str:
    """With as many digits as it takes to tell it from the new value, as a card writes that."""
    texts = (value_text(old, digits) for digits in range(6, 18))
    return next((text for text in texts if text != value_text(new)), value_text(old))


def short_name(op: str) -> str:
    return op.removeprefix("relax.").removeprefix("nn.")


def title_of(node: Node) -> str:
    if node.kind == "constant" and node.value is not None:
        return value_text(node.value)
    if node.kind == "getitem":
        return f"item {node.attrs.get('index')}"
    named = node.kind in ("input", "weight", "var", "pattern", "constant")
    return node.label or short_name(node.op) or (named and node.name) or node.kind


def attribute_texts(node: Node, wanted: str) -> list[str]:
    """The attributes that the ``attrs`` option asks for: by default the unusual ones, tersely."""
    if wanted == "none" or not node.attrs or node.kind == "getitem":
        return []
    if wanted:
        names = node.attrs if wanted == "all" else wanted.replace(",", " ").split()
        return [f"{name}={value_text(node.attrs[name])}" for name in names if name in node.attrs]
    redundant = _IN_THE_TYPE if node.type else ()
    hidden = {*node.defaults, *redundant, "inplace_indices" * bool(node.writes)}
    unusual = [name for name in node.attrs if name not in hidden]
    unusual.sort(key=lambda name: name not in _WINDOWS)
    return [_terse(name, node.attrs[name]) for name in unusual]


def _terse(name: str, value: Value) -> str:
    if isinstance(value, bool):
        return name if value else f"no {name}"
    text = value_text(value)
    if isinstance(value, tuple) and value:
        if name in _SAME_ON_EACH_SIDE and len(set(value)) == 1:
            text = value_text(value[0])
        elif name in _WINDOWS:
            text = "×".join(map(value_text, value))
    return _TERSE[name].format(text) if name in _TERSE else f"{name} {text}"
