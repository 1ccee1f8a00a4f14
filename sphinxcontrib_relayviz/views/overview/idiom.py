"""What an idiom is: a kind of block with a well-known name, such as attention or an MLP."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .blocks import Block, Path
    from .idioms.tracing.site import Site
    from .idioms.tracing.tensors import Tensor
    from .operations import Operation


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


class Mismatch(Exception):
    """Raised by a finder or a check that gives up. The message says why."""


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
    #: What the members amount to, as if the IR had an operator for the idiom.
    operations: Sequence[Operation] = ()


@dataclass(frozen=True, eq=False)
class Idiom:
    """One row of the table in ``idioms/table.py``."""

    id: str
    title: str
    #: Given a tensor in which the idiom may end, it returns the blocks that make the idiom up.
    #: None for a row that has a ``check``, or that another finder or a stage gives by its id.
    finder: Callable[[Site, Tensor], Match] | None = None
    #: The colour of its card. If empty, that follows from its operators.
    family: str = ""
    traits: Trait = Trait.NONE
    #: The operations that it may end in. If there are none, the finder is given every tensor.
    ends: tuple[str, ...] = ()
    #: If there are any, the finder only runs in a function that does one of these operations.
    needs: tuple[str, ...] = ()
    #: For an idiom whose block another stage makes: it returns a few words for the card.
    check: Callable[[Block], str] | None = None
    #: The ``Block.kind`` that a finder's match gets, or the only kind that is checked.
    kind: str = "idiom"


#: The idiom of a block that is none.
NO_IDIOM = Idiom("", "")


def require(condition: object, reason: str) -> None:
    """Give up on a match, for ``reason``, unless the condition holds."""
    if not condition:
        raise Mismatch(reason)
