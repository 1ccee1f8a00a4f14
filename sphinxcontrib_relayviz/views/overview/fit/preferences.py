"""Which blocks a reader would want to see open, if there is room."""

from ..blocks import Block, attends
from ..idiom import Trait
from ..operations import CONVOLUTIONS
from ..wording.stacks import sublayers
from .boxes import SINGLE_OPERATIONS

#: A block with this share of a picture's work stands open, since it is nearly the whole picture.
#: With a lower share, one stage of a network would be open and its equals closed.
_NEARLY_ALL = 0.8
#: With this share, a module or a repeat of equal units stands open. Lower, each stage of a ResNet
#: would. Higher, an encoder beside a decoder would not.
LARGE_SHARE = 0.3
#: With this share, a stack of attention layers stands open: it is what a reader has come to see.
#: Lower, small adapters would take the room. Higher, the smaller of two stacks would be closed.
_STACK_SHARE = 0.1
#: A repeat's card can name this many operations of a unit, so it need not be opened for them.
_MOST_NAMED_OPERATIONS = 4
#: How many light operations a heavy one counts for. With fewer, a written-out norm outweighs the
#: layers around it. With more, a model with one layer would seem to have nothing else.
_HEAVY_FACTOR = 10


def work_of(block: Block) -> int:
    """A rough measure of how much of the model a block is."""
    return 0 if block.is_end else _HEAVY_FACTOR * block.heavy + len(block.operations)


def deserves_opening(block: Block, scale: float, is_sparse: bool, is_first: bool) -> bool:
    """Whether a block should stand open. Its work times ``scale`` is its share of the picture's.

    The picture ``is_sparse`` if it would say too little as it is, and may be the ``is_first`` one.
    """
    if block.kind in SINGLE_OPERATIONS or block.is_atom or block.kind in ("removed", "group"):
        return False
    if block.has(Trait.STAYS_CLOSED) or block.kind == "idiom":
        return is_sparse
    share = work_of(block) * scale
    if block.is_repeat:
        return is_first and _repeat_deserves_opening(block, share)
    if is_sparse or (share >= _NEARLY_ALL and block.kind != "run"):
        return True
    if share >= LARGE_SHARE and (
        (is_first and block.kind == "scope" and not is_numbered(block))
        or (block.kind == "branches" and any(part.kind == "parallel" for part in block.parts))
    ):
        return True
    inner = (part for part in block.parts if part.kind in ("sequence", "scope"))
    return any(deserves_opening(part, scale, False, is_first) for part in inner)


def _repeat_deserves_opening(repeat: Block, share: float) -> bool:
    unit = repeat.parts[0]
    card_says_all = unit.kind in SINGLE_OPERATIONS or (
        unit.kind == "unit" and len(unit.operations) <= _MOST_NAMED_OPERATIONS
    )
    if repeat.kind == "parallel" or card_says_all:
        return False
    if attends(repeat):
        return share >= _STACK_SHARE
    are_equal = all(each.operations == unit.operations for each in repeat.parts)
    return share >= (LARGE_SHARE if are_equal else _NEARLY_ALL)


def shows_its_parts_in_a_layer(block: Block) -> bool:
    """Whether a layer's picture has this block's parts in its place: skips, and idioms."""
    if block.kind == "residual":
        return True
    if block.kind in ("unit", "scope"):
        return any(
            p.kind in ("idiom", "group") or shows_its_parts_in_a_layer(p) for p in block.parts
        )
    return block.kind == "branches" and any(
        part.has(Trait.ATTENTION) or part.idiom.id == "mixture-of-experts" for part in block.parts
    )


def stands_alone(block: Block) -> bool:
    """Whether a block has no siblings like it: a stem of plain layers, or a lone sublayer."""
    if block.kind == "residual":
        return not block.names & CONVOLUTIONS and bool(sublayers(block))
    if block.kind != "scope" or is_numbered(block):
        return False
    units = (part.parts[0] if part.is_repeat else part for part in block.parts)
    return all(unit.kind in SINGLE_OPERATIONS for unit in units)


def is_numbered(module: Block) -> bool:
    """Whether a module's name ends in a number, as ``layers.3`` and ``stage2`` do."""
    return module.path[-1][-1:].isdigit()
