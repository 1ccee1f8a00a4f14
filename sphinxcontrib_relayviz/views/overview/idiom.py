"""What an idiom is: a kind of block with a well-known name, such as attention or an MLP."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import Flag, auto
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .blocks import Block, Path
    from .flow import Flow


class Trait(Flag):
    """What the stages need to know of an idiom. They test these and its id, never its title."""

    NONE = 0
    #: Attention of any kind.
    ATTENTION = auto()
    #: Besides the stream that it works on, it reads another, as cross-attention does.
    READS_CONTEXT = auto()
    #: One of the parts that a transformer's layer is listed by: attention, an MLP, experts.
    SUBLAYER = auto()
    #: Its card says all that a first picture needs, however much of the work it holds.
    STAYS_CLOSED = auto()
    #: One level of a U-Net or a pyramid.
    LEVEL = auto()
    #: A table that is applied to attention's scores, such as a mask.
    ON_SCORES = auto()


class Mismatch(Exception):
    """Raised by a finder that gives up. The message says why."""


class Match(NamedTuple):
    """What a finder found."""

    members: Collection[Block]
    #: A few words for the card, such as ``12 heads``.
    note: str = ""
    #: The id of the idiom, where one finder tells several apart.
    variant: str = ""
    #: The module that it belongs to, where that is not the one that all members share.
    path: Path | None = None
    #: A word to put after the idiom's title, as in "adaptive" and "layer norm".
    subject: str = ""


@dataclass(frozen=True, eq=False)
class Idiom:
    """One row of the table in ``idioms/table.py``."""

    id: str
    title: str
    #: Called with each block that does one of the operations in ``anchors``. None for an idiom
    #: that another row's finder gives as a variant, or that a later stage names.
    finder: Callable[[Flow, Block], Match] | None = None
    #: The colour of its card. If empty, that follows from its operators.
    family: str = ""
    traits: Trait = Trait.NONE
    #: The ``Block.kind`` of what its finder finds.
    kind: str = "idiom"
    anchors: frozenset[str] = frozenset()


#: The idiom of a block that is none.
NO_IDIOM = Idiom("", "")


def require(condition: object, reason: str) -> None:
    """Give up on a match, for ``reason``, unless the condition holds."""
    if not condition:
        raise Mismatch(reason)
