"""The family of a node, which chooses its colour."""

from ..graph import Node
from ..operators import FAMILIES, operator

__all__ = ["FAMILIES", "family_of", "family_of_name", "order_matters"]

_BY_KIND = {
    **dict.fromkeys(("input", "output", "weight", "constant"), "plain"),
    **dict.fromkeys(("call", "function"), "call"),
    **dict.fromkeys(("if", "match", "pattern", "constructor"), "control"),
    **dict.fromkeys(("ref_create", "ref_read", "ref_write"), "control"),
    "match_cast": "layout",
}
# Readers of loop programs name their families in their own terms; these share the colours.
_SYNONYMS = {
    "compute": "linear",
    "extern": "call",
    "loop": "elementwise",
    "thread": "norm",
    "vector": "activation",
    "memory": "layout",
    "axis": "linear",
    "relation": "elementwise",
}


def family_of(node: Node) -> str:
    """The family that the node's reader gave it, or else that of its operator or kind."""
    if (given := _SYNONYMS.get(node.family, node.family)) in FAMILIES:
        return given
    if node.kind == "op":
        return family_of_name(node.op)
    return _BY_KIND.get(node.kind, "elementwise")


def family_of_name(op: str) -> str:
    """The family of an operator, or of a formula that the overview has recognised."""
    return operator(op).family


def order_matters(node: Node) -> bool:
    """Whether the node would mean something else with its operands in another order."""
    if node.kind == "op":
        # A quantised sum takes a scale for each operand, so those do not commute.
        return not operator(node.op).commutes or node.op.startswith("qnn.")
    return node.kind in ("call", "tuple", "constructor", "output")
