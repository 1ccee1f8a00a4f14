"""Finds parallel repeats: equal arms that stand side by side, such as experts, towers and heads.

An arm is a straight run of blocks.
"""

from collections import defaultdict
from collections.abc import Hashable
from functools import partial

from ..blocks import Block, shared_path
from ..flow import Flow
from ..idioms.naming import are_experts
from ..idioms.table import IDIOMS
from ..predicates import is_plain
from .units import Arrange, as_unit

#: Two arms read best as two cards. From three on, cards for each would soon outgrow the page.
_FEWEST_ARMS = 3
#: Arms that only end together need this many layers in all. With fewer, the projections of a
#: pyramid's levels would be pulled away from those levels. With more, small heads take many cards.
_FEWEST_LAYERS_IN_HEADS = 6
#: So many adds in a row become one "sum". With fewer, the skips of a block would lose their adds.
#: With more, a running total takes a card for each layer, and splits the repeat of those layers.
_FEWEST_ADDS_IN_A_SUM = 4
#: The most blocks that a router may have. With fewer, one that picks the top k is missed. With
#: more, the search runs on into the layers before it.
_LARGEST_ROUTER = 24

Arm = list[Block]


def find_parallels(flow: Flow, arrange: Arrange) -> Flow:
    """A flow with one block for equal arms that read the same values, and one for their sum."""
    starts: dict[Hashable, list[Block]] = defaultdict(list)
    for block in filter(partial(_may_start_an_arm, flow), flow):
        starts[block.symbol, _shared_sources(flow, block)].append(block)
    candidates = [blocks for blocks in starts.values() if len(blocks) >= _FEWEST_ARMS]
    flow = flow.copy() if candidates else flow
    for blocks in candidates:
        arms: dict[Hashable, list[Arm]] = defaultdict(list)
        for start in filter(flow.rank.__contains__, blocks):
            arm = _arm_from(flow, start)
            arms[_arm_key(flow, arm)].append(arm)
        for equal in arms.values():
            if repeat := _merge_arms(flow, equal, arrange):
                _merge_sum_of_arms(flow, repeat)
                _merge_router(flow, repeat)
    return flow


def find_heads(flow: Flow, arrange: Arrange) -> Flow:
    """A flow with one block for equal arms that end together, as on the levels of a pyramid."""
    flow = flow.copy()
    _merge_running_sums(flow)
    for found in _arms_that_end_together(flow):
        equal = [arm for arm in found if len(flow.sources[arm[0]]) == 1]
        equal.sort(key=lambda arm: flow.rank[arm[0]])
        if sum(block.heavy for arm in equal for block in arm) >= _FEWEST_LAYERS_IN_HEADS:
            _merge_arms(flow, equal, arrange)
    return flow


def _merge_arms(flow: Flow, arms: list[Arm], arrange: Arrange) -> Block | None:
    """One parallel block for equal arms, unless they are few or another block lies between."""
    members = [block for arm in arms for block in arm]
    if len(arms) < _FEWEST_ARMS or flow.between(set(members)):
        return None
    return flow.merge(members, Block.of("parallel", [as_unit(flow, arm, arrange) for arm in arms]))


def _may_start_an_arm(flow: Flow, block: Block) -> bool:
    """Whether each value that a block reads is an input, or has enough users for a repeat."""
    for source in flow.sources[block]:
        if len(flow.users[source]) < _FEWEST_ARMS and source not in flow.entries:
            return False
    return True


def _shared_sources(flow: Flow, start: Block) -> frozenset[Block]:
    """What the first block of an arm reads. Nothing if that is only inputs of its own."""
    sources = flow.sources[start]
    are_own = all(source in flow.entries and flow.only_user(source) for source in sources)
    return frozenset(() if are_own else sources)


def _arm_from(flow: Flow, start: Block) -> Arm:
    """The blocks that follow from ``start`` alone, and from values that many arms share."""
    arm = [start]
    while (user := flow.only_user(arm[-1])) and all(
        source is arm[-1] or len(flow.users[source]) >= _FEWEST_ARMS
        for source in flow.sources[user]
    ):
        arm.append(user)
    # A sum that starts from zeros has one add more, on its first term.
    after = flow.only_user(arm[-1])
    if len(arm) > 1 and after and arm[-1].names == after.names == {"add"}:
        arm.pop()
    return arm


def _arm_key(flow: Flow, arm: Arm) -> Hashable:
    """A value that is equal for arms that belong in one repeat."""
    side_inputs = frozenset(s for block in arm[1:] for s in flow.sources[block]).difference(arm)
    # Light arms, and those with an input each, only belong together if they end together.
    may_end_apart = _shared_sources(flow, arm[0]) and any(block.heavy for block in arm)
    users = [user for user in flow.users[arm[-1]] if user.names != {"add"}]
    # An arm that conditions one layer of a stack belongs to that layer.
    ends = frozenset(user for user in users if not may_end_apart or user.kind == "residual")
    # So does one whose result stays inside a module: only arms of that module go with it.
    paths = [block.path for block in (*arm, *flow.users[arm[-1]])]
    module = shared_path(paths) if flow.users[arm[-1]] and all(paths) else ()
    return tuple((block.symbol, block.result) for block in arm), side_inputs, ends, module


def _merge_sum_of_arms(flow: Flow, repeat: Block) -> None:
    """Merge the adds that total the results of a repeat's arms, and nothing else."""
    adds: dict[Block, None] = {}
    for user in sorted(flow.users[repeat], key=flow.rank.__getitem__):
        if user.names == {"add"} and all(s is repeat or s in adds for s in flow.sources[user]):
            adds[user] = None
    totals = [add for add in adds if not flow.users[add] or not flow.is_private(add, adds)]
    if len(adds) > 1 and len(totals) == 1 and not flow.between(adds):
        flow.join("formula", adds, IDIOMS["sum"])


def _merge_router(flow: Flow, repeat: Block) -> None:
    """If the arms of a repeat are experts, name them so, and merge the blocks that weigh them."""
    if not repeat.heavy or "multiply" not in repeat.names:
        return
    sources = flow.sources[repeat]
    for source in sources:
        if source in flow.entries or not flow.only_user(source):
            continue
        router = {source: None}
        while len(router) < _LARGEST_ROUTER and (found := flow.private_sources(router)):
            router.update(dict.fromkeys(found))
        reads = {s for block in router for s in flow.sources[block] if s not in router}
        is_simple = all(is_plain(block) or block.kind == "branches" for block in router)
        if is_simple and reads <= set(sources) and are_experts(repeat, router):
            flow.join("formula", router, IDIOMS["router"])
            flow.merge([repeat], repeat.named(IDIOMS["experts"]))
            return


def _merge_running_sums(flow: Flow) -> None:
    """Merge each row of adds that take in the result of one more layer each."""

    def adds_a_layer(block: Block) -> bool:
        terms = flow.sources[block]
        is_add = len(terms) == 2 and block.names == {"add"} and is_plain(block)
        return is_add and any(term.heavy for term in terms)

    for first in filter(adds_a_layer, flow):
        adds = [first]
        while (user := flow.only_user(adds[-1])) and adds_a_layer(user):
            adds.append(user)
        if len(adds) >= _FEWEST_ADDS_IN_A_SUM:
            flow.join("formula", adds, IDIOMS["sum"])


def _arms_that_end_together(flow: Flow) -> list[list[Arm]]:
    """Sets of equal arms that one block joins, or that no block reads."""
    arms: dict[tuple[Block | None, tuple[int, ...]], list[Arm]] = defaultdict(list)
    for last in flow:
        end = flow.only_user(last)
        if not flow.users[last] or (end and len(flow.sources[end]) >= _FEWEST_ARMS):
            arm = [*flow.before(last, lambda _: True), last]
            arms[end, tuple(block.symbol for block in arm)].append(arm)
    several = {key: equal for key, equal in arms.items() if len(equal) > 1}
    alone = {key: equal[0] for key, equal in arms.items() if len(equal) == 1}
    # Nothing else reads the last level of a pyramid, so its arm reaches back into that level.
    for (end, symbols), arm in alone.items() if several else ():
        for start in range(1, len(arm)):
            if equal := several.get((end, symbols[start:])):
                equal.append(arm[start:])
                break
    return list(several.values())
