"""Finds an operator's row in the table, by any of its names."""

import re
from collections.abc import Callable
from functools import cache

from .table import TABLE, Operator

#: The families, in the order in which a block's colours are shown.
FAMILIES = (
    *("quantize", "linear", "norm", "activation", "reduce", "layout"),
    *("call", "control", "elementwise", "plain"),
)
_BY_SPELLING = {
    spelling.replace("#", rank): row
    for row in TABLE
    for spelling in row.spellings.split()
    for rank in "123"
}
_ONNX_DOMAINS = ("", "onnx", "com.microsoft")
#: An operator of torch, such as ``aten.add_.Tensor``: in place or not, with any overload.
_TORCH_NAME = re.compile(r"(?:aten|prims|torchvision)(?:\.|::)_*(\w+?)_*(?:\.\w+)?")


@cache
def bare_name(op: str) -> str:
    """An operator's name without its namespace: ``relax.nn.conv2d`` gives ``conv2d``.

    One of ONNX's in a domain of the author's own stays whole, since ``my.Relu`` may do anything.
    """
    if match := _TORCH_NAME.fullmatch(op):
        return match[1]
    domain, _, name = op.removesuffix(".default").rpartition(".")
    return op if name[:1].isupper() and domain not in _ONNX_DOMAINS else name


@cache
def operator(op: str) -> Operator:
    """The row for a name of Relay, Relax, a lifted kernel, ONNX (``onnx.Conv``) or torch.

    An operator that is not in the table keeps its own name, and nothing is claimed of it. It
    takes only its colour from a word that we know, as ``my_conv2d_relu`` does from ``conv2d``.
    """
    bare = bare_name(op)
    if row := _BY_SPELLING.get(bare):
        return row
    families = [_BY_SPELLING[word].family for word in bare.split("_") if word in _BY_SPELLING]
    family = min(families, key=FAMILIES.index, default="elementwise")
    return Operator(bare, family, bare, count="unknown", is_known=False)


def names_where(test: Callable[[Operator], object]) -> frozenset[str]:
    """The neutral names of the rows that pass a test."""
    return frozenset(row.name for row in TABLE if test(row))
