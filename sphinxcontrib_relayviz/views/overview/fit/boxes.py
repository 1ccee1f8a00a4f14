"""The plan of one picture: which blocks are cards, and which stand open with more inside."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from ...scene.model import Card
from ..blocks import Block, VertexSources
from .runs import as_run, join_runs

#: The kinds of block that a reader takes as one operation, whatever they are made of.
SINGLE_OPERATIONS = frozenset(
    {"vertex", "bundle", "layer", "formula", "side", "inputs", "embedding"}
)


@dataclass(eq=False)
class Box:
    """A place in a picture: a card or, if it has boxes ``inside``, a block that stands open."""

    #: The block that is drawn, then those in the same place in the other units of repeats.
    blocks: list[Block]
    inside: list[Box] = field(default_factory=list)
    #: Whether it is a repeat, and what is inside stands for each of its units.
    is_stacked: bool = False
    #: Whether it has no frame around what is inside.
    is_frameless: bool = False
    #: What it says if it is closed, once that has been worked out.
    card: Card | None = None

    @property
    def block(self) -> Block:
        return self.blocks[0]

    def closed(self) -> Iterator[Box]:
        """The boxes inside that are cards, at any depth."""
        for box in self.inside:
            yield from box.closed() if box.inside else (box,)

    @property
    def size(self) -> int:
        """How many cards are inside."""
        return sum(1 for _ in self.closed())


def boxes_of_parts(blocks: Sequence[Block], most: int, sources: VertexSources) -> list[Box]:
    """About ``most`` boxes for the parts of these blocks. Empty if their parts do not match."""
    first, *others = blocks
    if others and len({tuple(map(outline_of, block.parts)) for block in blocks}) > 1:
        return []
    boxes, start = [], 0
    for part in join_runs(first.parts, most, sources):
        stop = start + (1 if part is first.parts[start] else len(part.parts))
        boxes.append(Box([part, *(as_run(other.parts[start:stop]) for other in others)]))
        start = stop
    return boxes


def outline_of(block: Block) -> Hashable:
    """A value that is equal for blocks whose cards, and whose parts' cards, can be the same."""
    block = block.core or block
    if block.kind in SINGLE_OPERATIONS or block.kind == "idiom" or block.is_atom:
        return block.symbol, block.title
    return block.kind, block.title, tuple(map(outline_of, block.parts))
