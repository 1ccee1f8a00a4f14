"""Questions about a block that several stages ask."""

from collections.abc import Sequence

from ..graph.model import Vertex
from .blocks import Block
from .operations import ARITHMETIC, PLUMBING, QUANTISING, WEIGHTED

#: The operations that only scale, shift, quantise or rearrange a value.
AFFINE = ARITHMETIC | QUANTISING | PLUMBING


def is_plain(block: Block) -> bool:
    """Whether it is one call, formula or layer, and so may become part of an idiom.

    The author's groups, functions that are drawn apart and calls to another backend may not.
    """
    if block.vertex and block.vertex.opens:
        return not block.vertex.opens.function.backend and "call" not in block.names
    return block.is_atom or block.kind in ("formula", "layer")


def is_layer(block: Block) -> bool:
    """Whether it is plain, and its one heavy operation is a convolution, linear map or lookup."""
    return block.heavy == 1 and is_plain(block) and not WEIGHTED.isdisjoint(block.names)


def is_light(block: Block) -> bool:
    """Whether it is plain, and does no heavy operation."""
    return not block.heavy and is_plain(block)


def is_affine(block: Block) -> bool:
    """Whether it is plain, and only does arithmetic, quantises or rearranges."""
    return is_plain(block) and all(
        each.name in AFFINE or (each.name == "clip" and each.integer) for each in block.operations
    )


def is_quantiser(block: Block) -> bool:
    """Whether it is affine, and converts to, from or between integers."""
    return is_affine(block) and any(
        each.integer or each.name in QUANTISING for each in block.operations
    )


def reads_pieces(members: Sequence[Block], fork: Block) -> bool:
    """Whether ``members`` read several slices of the result of ``fork``, and not one value."""
    if not any("slice" in each.names for block in fork.walk() for each in block.attached):
        return False
    calls = [each for member in members for each in member.walk() if each.vertex]
    own = {vertex for each in calls for part in (each, *each.attached) for vertex in part.vertices}
    read = {
        (source, member)
        for vertex in own
        for _, source, member in vertex.operands
        if isinstance(source, Vertex) and source not in own
    }
    return len(read) > 1
