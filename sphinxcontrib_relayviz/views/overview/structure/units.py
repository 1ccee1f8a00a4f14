"""What the stages of structure share: the way to find the structure inside a new block."""

from collections.abc import Callable, Sequence

from ..blocks import Block
from ..flow import Flow

#: Runs further stages on the members of a new block, and returns the parts that it is to have.
Arrange = Callable[[Flow], list[Block]]


def may_be_joined(siblings: Sequence[Block]) -> bool:
    """Whether these blocks could hold a module or a repeat. One, or two that differ, cannot."""
    return len(siblings) > 2 or len({block.symbol for block in siblings}) < len(siblings)


def as_unit(flow: Flow, blocks: Sequence[Block], arrange: Arrange) -> Block:
    """Join the blocks of one unit of a repeat into a single block."""
    # A long chain has thousands of units, and a flow for each is slow to make.
    parts = arrange(flow.within(blocks)) if may_be_joined(blocks) else blocks
    return Block.of("unit", parts) if len(parts) > 1 else parts[0]
