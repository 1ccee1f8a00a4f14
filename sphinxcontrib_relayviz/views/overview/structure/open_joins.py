"""The joins that get no block, because the picture says more with their arms in sight."""

from collections import Counter
from itertools import islice

from ..blocks import Block, Path, attends, shared_path, work_by_module
from ..flow import Flow
from ..operations import ARITHMETIC, CONVOLUTIONS, ENLARGING
from ..predicates import reads_pieces
from .forks import Fork

#: A light gate of up to this many blocks is plainer to read than a card for it. With a higher
#: limit, written-out formulas fill the picture. With a lower, the gates of a cell hide in cards.
_LARGEST_GATE = 4
#: A value that so many equal joins bring in is the input of an unrolled loop. With fewer, a skip
#: that two blocks share would get no block. With more, short loops would nest one in another.
_FEWEST_ITERATIONS = 4


def is_one_of_many(flow: Flow, join: Block) -> bool:
    """Whether a join is one term of a sum or one turn of a loop, and so closes no block."""
    if join.names == {"add"} and _is_partial_sum(flow, join):
        return True
    return len(join.names) == 1 and join.names <= ARITHMETIC and _is_iteration(flow, join)


def reads_better_open(flow: Flow, fork: Fork, join: Block, work: Counter[Path]) -> bool:
    """Whether the arms of a join should keep their cards. ``work`` is by ``work_by_module``."""
    members = [*fork.arms, join]
    if _is_gate(fork, join) or _taps_a_stack(flow, fork, join):
        return True
    if join.names == {"concat"} and (
        _stacks_states(flow, join, members)
        or _tears_a_module(members, work)
        or _joins_in_another_module(members)
    ):
        return True
    # The way down and up again of a U-Net or a pyramid is the picture itself.
    return any(map(_enlarges, members)) and _changes_size(flow, fork, join)


def _is_partial_sum(flow: Flow, join: Block) -> bool:
    """Whether the next add brings one more term like those of this one, as in a sum over heads."""
    user = flow.only_user(join)
    if not user or user.names != {"add"}:
        return False
    terms = [source for source in flow.sources[join] if flow.only_user(source)]
    symbols = {term.symbol for term in terms}
    if len(terms) > 1 and any(term.kind == "residual" for term in terms):
        symbols.add(join.symbol)  # A later term with a skip has no block yet, and ends in an add.
    others = (source for source in flow.sources[user] if source is not join)
    return any(other.symbol in symbols and flow.only_user(other) for other in others)


def _is_iteration(flow: Flow, join: Block) -> bool:
    """Whether a join is one of several equal ones that each bring the same value in again."""
    for source in flow.sources[join]:
        users = islice(flow.users[source], _FEWEST_ITERATIONS + 1)
        equal = [u for u in users if u.symbol == join.symbol and len(flow.sources[u]) > 1]
        # Only a loop's first turn starts from that value. Towers side by side all do.
        if (
            len(equal) >= _FEWEST_ITERATIONS
            and sum(_closes_arm(flow, u, source) for u in equal) < 2
        ):
            return True
    return False


def _closes_arm(flow: Flow, join: Block, source: Block) -> bool:
    """Whether one operand of a join comes from ``source`` by a straight run of blocks."""
    ends = (each for each in flow.sources[join] if flow.only_user(each))
    starts = ([*flow.before(end, lambda _: True), end][0] for end in ends)
    return any(flow.sources[start] == [source] for start in starts)


def _is_gate(fork: Fork, join: Block) -> bool:
    """Whether light arms multiply one another, or each work on their own slice of the fork."""
    members = [*fork.arms, join]
    if any(member.heavy for member in members):
        return False
    is_small_product = len(members) <= _LARGEST_GATE and join.names == {"multiply"}
    return is_small_product or reads_pieces(members, fork.source)


def _taps_a_stack(flow: Flow, fork: Fork, join: Block) -> bool:
    """Whether the arms read several layers of one stack, which a block would cut in two."""
    layers = [block for block in fork.arms if block.kind == "residual" and attends(block)]
    began_before = fork.source.kind == "residual" and any(
        block.symbol == fork.source.symbol for block in fork.arms
    )
    if layers and began_before and fork.source not in flow.sources[join]:
        return True
    return any(fork.arms[layer].bit_count() > 1 for layer in layers)


def _stacks_states(flow: Flow, join: Block, members: list[Block]) -> bool:
    """Whether a concatenation collects the states of gated cells, the first of which is outside."""
    names = {name for member in members for name in member.names}
    are_cells = {"sigmoid", "tanh"} <= names and names.isdisjoint(CONVOLUTIONS | {"softmax"})
    return are_cells and len(flow.sources[join]) > 2


def _tears_a_module(members: list[Block], work: Counter[Path]) -> bool:
    """Whether these blocks hold one module whole, and only a part of another."""
    named = [block for block in members if block.heavy and block.path]
    depth = len(shared_path(block.path for block in named))
    held = {path: n for path, n in work_by_module(named).items() if len(path) == depth + 1}
    is_torn = {heavy < work[module] for module, heavy in held.items() if work[module] > 1}
    return is_torn == {True, False}


def _joins_in_another_module(members: list[Block]) -> bool:
    """Whether the join, which is last, is in a module neither around the arms nor beside them."""
    arms, join = shared_path(block.path for block in members if block.heavy), members[-1].path
    return bool(arms) and len(shared_path((arms, join))) < min(len(arms), len(join) - 1)


def _enlarges(block: Block) -> bool:
    return not ENLARGING.isdisjoint(block.names)


def _changes_size(flow: Flow, fork: Fork, join: Block) -> bool:
    """Whether one arm leaves the size of image that another keeps, and comes back to it."""
    if _enlarges(join):
        return True  # A fused function does both, and may end the last block of its arm too.
    enlarging = [operands for block, operands in fork.arms.items() if _enlarges(block)]
    if len(flow.sources[join]) > 2:
        # The arms of a pyramid share the way up.
        return any(operands.bit_count() > 1 for operands in enlarging)
    sizes = {block.result[2:] for block in (fork.source, join) if block.operations}
    return len(set(enlarging)) <= 1 and (len(sizes) == 1 or join.names != {"add"})
