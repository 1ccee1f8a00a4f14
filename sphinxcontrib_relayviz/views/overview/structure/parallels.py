"""Stage 4: siblings that do the same and are wired alike, side by side."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from ..blocks import Block
from ..flow import Flow
from ..idioms.table import IDIOMS
from ..predicates import is_plain
from .branches import Arrange
from .sequences import as_unit

#: Two branches read best as two cards.
_FEWEST_SIDE_BY_SIDE = 3
_FEWEST_LAYERS_IN_HEADS, _FEWEST_ADDS = 6, 4
_LARGEST_ROUTER = 24


def find_parallels(flow: Flow, arrange: Arrange) -> Flow:
    """Equal arms that read the same values, and the sum that gathers them."""
    flow = flow.copy()
    heads: dict[Hashable, list[Block]] = defaultdict(list)
    for block in flow:
        heads[block.symbol, _shared_sources(flow, block)].append(block)
    for blocks in heads.values():
        arms: dict[Hashable, list[list[Block]]] = defaultdict(list)
        for head in blocks if len(blocks) >= _FEWEST_SIDE_BY_SIDE else ():
            if head in flow.rank:
                arm = _arm(flow, head)
                arms[_likeness(flow, arm)].append(arm)
        for equal in arms.values():
            if repeat := _merge_arms(flow, equal, arrange):
                _gather(flow, repeat)
                _route(flow, repeat, flow.sources.get(repeat, ()))
    return flow


def find_heads(flow: Flow, arrange: Arrange) -> Flow:
    """Equal arms that each read a value of their own and end together, as on a pyramid's levels."""
    flow = flow.copy()
    _join_running_sums(flow)
    for found in _arms_that_end_together(flow):
        equal = [arm for arm in found if len(flow.sources[arm[0]]) == 1]
        equal.sort(key=lambda arm: flow.rank[arm[0]])
        if sum(block.heavy for arm in equal for block in arm) >= _FEWEST_LAYERS_IN_HEADS:
            _merge_arms(flow, equal, arrange)
    return flow


def _merge_arms(flow: Flow, arms: list[list[Block]], arrange: Arrange) -> Block | None:
    """One parallel block for equal arms, unless they are few or another block lies between."""
    members = [block for arm in arms for block in arm]
    if len(arms) < _FEWEST_SIDE_BY_SIDE or flow.between(set(members)):
        return None
    return flow.merge(members, Block.of("parallel", [as_unit(flow, arm, arrange) for arm in arms]))


def _arms_that_end_together(flow: Flow) -> list[list[list[Block]]]:
    """Sets of equal arms that one block joins, or that nothing reads."""
    arms: dict[tuple[Block | None, tuple[Hashable, ...]], list[list[Block]]] = defaultdict(list)
    for last in flow:
        end = flow.only_user(last)
        if not flow.users[last] or (end and len(flow.sources[end]) >= _FEWEST_SIDE_BY_SIDE):
            arm = [*flow.before(last, lambda _: True), last]
            arms[end, tuple(block.symbol for block in arm)].append(arm)
    # Nothing else reads the last level, so its arm reaches back into that level.
    shared = {key: equal for key, equal in arms.items() if len(equal) > 1}
    for (end, symbols), (arm, *others) in arms.items() if shared else ():
        for start in () if others else range(1, len(arm)):
            if equal := shared.get((end, symbols[start:])):
                equal.append(arm[start:])
                break
    return list(shared.values())


def _join_running_sums(flow: Flow) -> None:
    """Adds in a row that each take in the result of one more layer."""

    def adds_a_layer(block: Block) -> bool:
        terms = flow.sources[block]
        is_add = block.names == {"add"} and is_plain(block) and len(terms) == 2
        return is_add and any(term.heavy for term in terms)

    for first in flow:
        adds = [first] * adds_a_layer(first)
        while adds and (user := flow.only_user(adds[-1])) and adds_a_layer(user):
            adds.append(user)
        if len(adds) >= _FEWEST_ADDS:
            flow.join("formula", adds, IDIOMS["sum"])


def _shared_sources(flow: Flow, head: Block) -> frozenset[Block]:
    """Its sources, unless they are all inputs of its own."""
    sources = flow.sources[head]
    private = all(source in flow.entries and flow.only_user(source) for source in sources)
    return frozenset(() if private else sources)


def _likeness(flow: Flow, arm: list[Block]) -> Hashable:
    others = frozenset(s for block in arm[1:] for s in flow.sources[block]).difference(arm)
    # Light arms, and those with an input each, only belong together if they end together.
    sure = _shared_sources(flow, arm[0]) and any(block.heavy for block in arm)
    users = [user for user in flow.users[arm[-1]] if user.names != {"add"}]
    # An arm that conditions one layer of a stack belongs to that layer.
    ends = frozenset(user for user in users if not sure or user.kind == "residual")
    return tuple((block.symbol, block.result) for block in arm), others, ends


def _arm(flow: Flow, head: Block) -> list[Block]:
    """The blocks that follow from this one alone, and from values that many share."""
    arm = [head]
    while (user := flow.only_user(arm[-1])) and all(
        source is arm[-1] or len(flow.users[source]) >= _FEWEST_SIDE_BY_SIDE
        for source in flow.sources[user]
    ):
        arm.append(user)
    # A sum that starts from zeros has one add more, on its first term.
    after = flow.only_user(arm[-1])
    if len(arm) > 1 and after and arm[-1].names == after.names == {"add"}:
        arm.pop()
    return arm


def _gather(flow: Flow, repeat: Block) -> None:
    adds: dict[Block, None] = {}
    for user in sorted(flow.users[repeat], key=flow.rank.__getitem__):
        sources = flow.sources[user]
        if user.names == {"add"} and all(s is repeat or s in adds for s in sources):
            adds[user] = None
    totals = sum(not flow.users[add] or not flow.is_private(add, adds) for add in adds)
    if len(adds) > 1 and totals == 1 and not flow.between(adds):
        flow.join("formula", adds, IDIOMS["sum"])


def _route(flow: Flow, repeat: Block, sources: Sequence[Block]) -> None:
    """Equal branches are experts if each is weighed by what a router makes of their input."""
    for source in sources if repeat.heavy and "multiply" in repeat.names else ():
        if source in flow.entries or not flow.only_user(source):
            continue
        router = {source: None}
        while len(router) < _LARGEST_ROUTER and (found := flow.private_sources(router)):
            router.update(dict.fromkeys(found))
        reads = {s for block in router for s in flow.sources[block] if s not in router}
        chooses = any(block.names & {"softmax", "sigmoid", "topk"} for block in router)
        is_own = all(is_plain(block) or block.kind == "branches" for block in router)
        if chooses and is_own and any(block.heavy for block in router) and reads <= set(sources):
            flow.join("formula", router, IDIOMS["router"])
            flow.merge([repeat], repeat.named(IDIOMS["experts"]))
            return
