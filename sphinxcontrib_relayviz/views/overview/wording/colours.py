"""The colour of a block's card, and of the dashes at its foot."""

from ...families import FAMILIES, family_of, family_of_name
from ...graph.model import Vertex
from ...scene.cards import vertex_card
from ..blocks import Block
from .titles import WORDED

#: More dashes than this would be too short to see.
_MOST_SWATCHES = 24
#: A layer or a fused function has the colour of the first of these that it holds.
_LEADING_FAMILIES = ("linear", "norm", "reduce", "activation")


def block_family(block: Block) -> str:
    """The family that colours a block: its idiom's, its principal operator's, or ``block``."""
    core = block.core or block
    if core.idiom.family:
        return core.idiom.family
    if core.kind == "side":
        return "plain"
    if core.kind not in WORDED and not core.is_atom:
        return "block"
    if core.kind == "formula":
        return family_of_name(core.operations[0].name)
    families = _families(core)
    return next((each for each in _LEADING_FAMILIES if each in families), families[0])


def swatches(block: Block) -> tuple[str, ...]:
    """The family of each of a block's operators in turn or, if they are many, each one's share."""
    families = _families(block)
    if len(families) <= _MOST_SWATCHES:
        return tuple(families) if len(families) > 1 else ()
    families.sort(key=FAMILIES.index)
    return tuple(families[i * len(families) // _MOST_SWATCHES] for i in range(_MOST_SWATCHES))


def _families(block: Block) -> list[str]:
    calls = (each.vertex for each in block.walk() if each.vertex and each.role is block.role)
    return [_family_of_call(vertex) for vertex in calls]


def _family_of_call(vertex: Vertex) -> str:
    """A call to a kernel has the colour of what the kernel computes, which its card knows."""
    if vertex.opens:
        return vertex_card(vertex, "none", named=False).family
    return family_of(vertex.node)
