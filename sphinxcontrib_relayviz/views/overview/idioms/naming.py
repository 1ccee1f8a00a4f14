"""Names the blocks that other stages make. This and the table are all that those stages import."""

from collections.abc import Collection, Iterable
from weakref import WeakKeyDictionary

from ..blocks import Block
from ..idiom import NO_IDIOM, Idiom, Mismatch
from .experts import require_routing
from .explain import note_mismatch
from .side_values import SideValues
from .table import IDIOMS, OF_BRANCHES, OF_FINISHED_BLOCKS

__all__ = ["SideValues", "are_experts", "name_branches", "recognise"]

#: A block is put into words for each picture that is tried, and is checked only once.
_recognised: WeakKeyDictionary[Block, tuple[Idiom, str]] = WeakKeyDictionary()


def name_branches(block: Block) -> Block:
    """Branches that fork and join with no skip, named if they are an idiom."""
    idiom, note = _first_that_holds(OF_BRANCHES, block)
    return block if idiom is NO_IDIOM else block.named(idiom, note)


def recognise(block: Block) -> tuple[Idiom, str]:
    """The idiom that a finished block is, or ``NO_IDIOM``, and a few words about it."""
    if block.title or not block.parts:
        return block.idiom, block.note
    kinds = (block.kind,) if block.is_repeat else (block.kind, "idiom")
    rows = (each for each in OF_FINISHED_BLOCKS if each.kind in kinds)
    if block not in _recognised:
        _recognised[block] = _first_that_holds(rows, block)
    return _recognised[block]


def are_experts(repeat: Block, router: Collection[Block]) -> bool:
    """Whether the units of a parallel repeat are experts, and these blocks their router."""
    try:
        require_routing(repeat, router)
    except Mismatch as reason:
        note_mismatch(IDIOMS["experts"], repeat.vertices[-1], reason)
        return False
    return True


def _first_that_holds(idioms: Iterable[Idiom], block: Block) -> tuple[Idiom, str]:
    for idiom in idioms:
        assert idiom.check
        try:
            return idiom, idiom.check(block)
        except Mismatch as reason:
            note_mismatch(idiom, block.vertices[-1], reason)
    return NO_IDIOM, ""
