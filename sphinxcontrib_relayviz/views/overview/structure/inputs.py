"""Gathers a function's inputs into a few cards, where it has many."""

from collections import defaultdict

from ..blocks import Block, VertexSources, reads_among
from ..role import Role

#: Up to this many inputs of one block keep a card each. With fewer, the query, key and value of
#: an attention would lose their shapes. With more, a cache's tensors would fill the top row.
_MOST_FOR_ONE_USER = 3
#: With more cards for inputs than this, all but the first few become one. More do not fit across
#: a page, and fewer would join inputs that have nothing to do with each other.
_MOST_CARDS = 8


def gather_inputs(root: Block, sources: VertexSources) -> Block:
    """The root with one card for the many inputs of a block, and one for all scalar settings."""
    by_user = _inputs_by_first_user(root, sources)
    cards: list[Block] = []
    for user, inputs in by_user.items():
        are_many = len(inputs) > (_MOST_FOR_ONE_USER if user else 1)
        cards += [Block.of("inputs", inputs)] if are_many else inputs
    if len(cards) > _MOST_CARDS:
        rest = [card for card in cards[_MOST_FOR_ONE_USER:] if card.role is not Role.INCIDENTAL]
        inputs = [p for card in rest for p in (card.parts if card.kind == "inputs" else [card])]
        cards = [*(card for card in cards if card not in rest), Block.of("inputs", inputs)]
    taken = {each for inputs in by_user.values() for each in inputs}
    return root.with_parts([*cards, *(p for p in root.parts if p not in taken)])


def _inputs_by_first_user(root: Block, sources: VertexSources) -> dict[Block | None, list[Block]]:
    """The root's inputs. Settings are under None, and what nothing reads is under the root."""
    reads = reads_among(root.parts, sources)
    first_user = {source: part for part in reversed(root.parts) for source in reads[part]}
    found: dict[Block | None, list[Block]] = defaultdict(list)
    for part in root.parts:
        if part.is_end and not reads[part] and (part.core or part).vertices[0].is_input:
            found[None if part.role is Role.INCIDENTAL else first_user.get(part, root)].append(part)
    return found
