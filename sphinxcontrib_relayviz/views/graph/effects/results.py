"""The type that a call's card shows, when its results are the buffers that it writes into."""

from collections.abc import Sequence

from ....graph import ANY, Type
from ..model import Operand, Vertex


def has_no_result(vertex: Vertex) -> bool:
    return vertex.type is None or vertex.type == Type("tuple")


def written_type(operands: Sequence[Operand]) -> Type:
    found = [each.type or Type("other", text=ANY) for each in operands]
    return found[0] if len(found) == 1 else Type("tuple", fields=tuple(found))
