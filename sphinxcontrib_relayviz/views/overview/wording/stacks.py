"""Words for stacks of attention layers: "layers", "pairs of layers", "encoder layers"."""

from collections.abc import Sequence

from ..blocks import Block, attends
from ..idiom import Trait


def holds_attention(block: Block) -> bool:
    """Whether attention was found in it. A softmax near a product is not enough."""
    return attends(block) and any(
        each.has(Trait.ATTENTION) or "attention" in each.names for each in block.walk()
    )


def is_stack(block: Block) -> bool:
    """Whether it is a sequence of attention layers."""
    return block.kind == "sequence" and holds_attention(block)


def sublayers(block: Block) -> list[Block]:
    """A block's attentions, MLPs and mixtures of experts, less those inside a repeat."""
    if block.has(Trait.SUBLAYER):
        return [block]
    return [] if block.is_repeat else [each for part in block.parts for each in sublayers(part)]


def layer_count(block: Block) -> int:
    """How many layers a block holds, however it is cut.

    A layer has a self-attention. If there are fewer MLPs, as where a layer attends over space and
    then over time, the layers are as many as those.
    """
    found = [each for each in block.walk() if each.has(Trait.SUBLAYER) and not each.is_repeat]
    attentions = sum(each.idiom.id == "attention" for each in found)
    others = sum(not each.has(Trait.ATTENTION) for each in found)
    return max(min(attentions, others or attentions), 1)


def stack_title(stack: Block, stacks: Sequence[Block]) -> str:
    """What the units of a stack are. ``stacks`` are all those of its function, or none."""
    # Where kinds of layer take turns, a unit holds one of each.
    if (number := layer_count(stack.parts[0])) > 1:
        return "pairs of layers" if number == 2 else f"groups of {number} layers"
    if len(stacks) != 2 or stack not in stacks:
        return "layers"
    encoder, decoder = sorted(stacks, key=lambda each: bool(_cross_attentions(each)))
    if _cross_attentions(encoder) or not _reads_by_cross_attention(decoder, encoder):
        return "layers"
    return "encoder layers" if stack is encoder else "decoder layers"


def _cross_attentions(block: Block) -> list[Block]:
    return [each for each in block.walk() if each.has(Trait.READS_CONTEXT)]


def _reads_by_cross_attention(decoder: Block, encoder: Block) -> bool:
    """Whether what the decoder's cross-attentions read from outside comes from the encoder."""
    wanted, seen = set(encoder.vertices), set(decoder.vertices)
    pending = [vertex for each in _cross_attentions(decoder) for vertex in each.vertices]
    for vertex in pending:
        if vertex in wanted:
            return True
        fresh = [each for each in vertex.sources() if each not in seen]
        seen.update(fresh)
        pending += fresh
    return False
