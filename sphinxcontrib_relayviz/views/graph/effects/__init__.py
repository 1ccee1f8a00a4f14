"""Effects in the view graph: a call that writes into a buffer is the source of its contents.

Besides the operands that the program gives it, a vertex may get some in these roles.
"""

from math import prod

from ....graph import Dim, Graph, Node
from ..model import Operand, Vertex
from .memory import element_bytes

#: The empty buffer that it fills.
INTO = "into"
#: What must run before it, though no value flows.
AFTER = "after"
#: Another writer of the memory that it reads, or the view that it reads it through.
ALSO = "also"
NO_DATA = frozenset({INTO, AFTER})


def data_operands(vertex: Vertex) -> list[Operand]:
    return [each for each in vertex.operands if each.role not in NO_DATA]


def allocated_bytes(graph: Graph, node: Node) -> Dim | None:
    """The size of an ``allocate``: a number, an expression, or None if only a run can tell."""
    sizes = node.shape
    unit = element_bytes(node.dtype)
    if (node.label or node.op).endswith("alloc_storage") and node.inputs:
        size = graph.nodes[node.inputs[0]]
        while size.kind == "var" or size.op == "on_device":
            size = graph.nodes[size.inputs[0]]
        is_shape = size.type is not None and size.type.kind == "shape"
        sizes, unit = (size.shape if is_shape else None), 1
        if isinstance(size.value, int):
            sizes = (size.value,)
    if sizes is None or unit is None or "?" in sizes:
        return None
    number = unit * prod(size for size in sizes if isinstance(size, int))
    symbols = [f"({size})" for size in sizes if isinstance(size, str)]
    return " * ".join([str(number)] * (number != 1) + symbols) if symbols else number
