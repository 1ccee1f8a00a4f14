"""Relates tensors to blocks: those of a flow that is being searched, or one that is finished."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from ....graph.model import Vertex
from ...blocks import Block
from ...flow import Flow
from ...idiom import Mismatch, require
from ...predicates import is_plain
from ...role import Role
from .paths import cone, rearranges
from .tensors import Tensor, Tracer, walk


class Site:
    """A finder checks its equation on tensors, and then asks here which blocks those make up."""

    def __init__(self, flow: Flow) -> None:
        self.flow = flow

    @cached_property
    def tracer(self) -> Tracer:
        # The flow has all of the main path, so any other value is beside it.
        return Tracer(self.flow.rank, others=Role.SIDE)

    @cached_property
    def _holders(self) -> dict[Vertex, Block]:
        return {vertex: block for block in self.flow.rank for vertex in block.vertices}

    def merge(self, members: list[Block], block: Block) -> None:
        self._holders.update(dict.fromkeys(block.vertices, block))
        self.flow.merge(members, block)

    def block_of(self, tensor: Tensor) -> Block | None:
        """The block that computes it. None for a weight, a side value or an attached reshape."""
        return self._holders.get(tensor.vertex) if tensor.vertex else None

    def holder(self, tensor: Tensor) -> Block:
        """As ``block_of``, but gives up on the match unless an idiom may take that block in."""
        block = self.block_of(tensor)
        if not block or block in self.flow.entries or not may_be_taken(block):
            raise Mismatch(f"its {tensor.op} belongs to another block")
        return block

    def blocks_before(self, tensor: Tensor, skipped: Collection[Block] = ()) -> list[Block]:
        """The nearest blocks that a tensor comes from, other than the ``skipped`` ones."""
        found = cone(tensor, lambda t: (block := self.block_of(t)) is None or block in skipped)
        blocks = (self.block_of(each) for each in found.sources)
        return list(dict.fromkeys(block for block in blocks if block))

    def enclose(self, result: Tensor, inner: Iterable[Tensor]) -> list[Block]:
        """The blocks of these tensors. Gives up unless only ``result`` is read from outside."""
        last = self.holder(result)
        members = dict.fromkeys([last, *(self.holder(t) for t in inner if self.block_of(t))])
        for block in members:
            is_private = block is last or self.flow.is_private(block, members)
            require(is_private, "a value inside it is also read from outside")
        return list(members)

    def enclose_exactly(self, result: Tensor, inner: Collection[Tensor]) -> list[Block]:
        """As ``enclose``, but also gives up if those blocks compute anything else."""
        members = self.enclose(result, inner)
        for block in members:
            for tensor in self.tracer.inside(block):
                is_own = tensor is result or tensor in inner
                if tensor.is_data and not is_own and not rearranges(tensor):
                    raise Mismatch(f"it is fused with a {tensor.op} that is no part of it")
        return members


def may_be_taken(block: Block) -> bool:
    """Whether it may become part of an idiom. A project's own idiom may, if it has no layer."""
    return is_plain(block) or (block.kind == "idiom" and not block.heavy)


class Contents:
    """The tensors of one finished block, for a check of what it is."""

    def __init__(self, *blocks: Block) -> None:
        self.tracer = Tracer(blocks)
        parts = (
            part for block in blocks for each in block.walk() for part in (each, *each.attached)
        )
        self._vertices = {vertex for part in parts if not part.parts for vertex in part.vertices}
        self._vertices.update(vertex for block in blocks for vertex in block.vertices)
        self._blocks = blocks

    def __contains__(self, tensor: Tensor) -> bool:
        return tensor.vertex in self._vertices

    def last_first(self, *names: str) -> Iterator[Tensor]:
        """Its tensors on the main path whose operators have these neutral names."""
        for block in reversed(self._blocks):
            for vertex in reversed(block.vertices):
                for tensor in reversed(self.tracer.computed_by(vertex)):
                    if tensor.name in names and tensor.is_data:
                        yield tensor

    def ancestors(self, tensor: Tensor) -> set[Tensor]:
        """A tensor, all in the block that it is computed from, and what those read."""
        return set(walk(tensor, lambda each: each in self or rearranges(each)))
