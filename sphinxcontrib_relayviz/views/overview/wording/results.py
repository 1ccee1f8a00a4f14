"""The type on a block's card, which is that of the values that leave the block."""

from collections.abc import Collection, Mapping, Sequence

from ....graph import Type
from ....operators import operator
from ...graph.effects import AFTER
from ...graph.model import Vertex
from ...wording import type_text
from ..blocks import Block
from ..role import Role

#: More types than this do not fit a line.
_MOST_TYPES = 2


def result_text(
    block: Block,
    users: Mapping[Vertex, Sequence[Vertex]],
    roles: Mapping[Vertex, Role],
    edgeless: Collection[Vertex],
) -> str:
    """The types of what leaves a block, in words. Empty if they are many, or one is unknown."""
    own = set(block.vertices)
    # A block of the main path is not typed by a scale or a shape that also leaves it.
    least_result = max(block.role, Role.CONSTANT if block.kind == "side" else Role.PLUMBING)
    least_reader = max(block.role, Role.CONSTANT)
    # For each type that leaves, in order: how many of the values of that type are slices.
    slices: dict[Type | None, int] = {}
    for vertex in block.vertices:
        if roles[vertex] > least_result or vertex in edgeless:
            continue
        is_slice = operator(vertex.node.op).name == "slice"
        if vertex.type in slices and not is_slice:
            continue
        if (vertex.mark == "removed") != (block.role is Role.REMOVED):
            continue
        readers = (u for u in users[vertex] if u not in own and roles.get(u, 0) <= least_reader)
        if any(not _only_waits(reader, vertex) for reader in readers):
            slices[vertex.type] = slices.get(vertex.type, 0) + is_slice
    types = list(slices)
    if len(types) > _MOST_TYPES or None in types:
        return ""
    has_one_dtype = len({type.dtype for type in types if type}) == 1
    # The two halves of a layer would otherwise read as one value, as in a * sigmoid(b).
    return " and ".join(
        (f"{slices[type]} of " if slices[type] > 1 else "")
        + type_text(type, type is types[-1] or not has_one_dtype)
        for type in types
    )


def _only_waits(user: Vertex, source: Vertex) -> bool:
    """Whether ``user`` must run after ``source``, but reads no value of it."""
    return {role for role, operand, _ in user.operands if operand is source} == {AFTER}
