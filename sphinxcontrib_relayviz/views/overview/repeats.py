"""Stage 4: siblings that do the same and are wired alike, side by side or in series."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise

from ...graph import Dim
from .blocks import Block, attends
from .branches import Arrange, branch_symbol, telling
from .flow import Flow
from .formulas import is_plain
from .operations import CONVOLUTIONS, HEAVY
from .tandems import Tandem, tandems

#: Two branches read best as two cards.
_FEWEST_SIDE_BY_SIDE = 3
_FEWEST_OPERATIONS = 4
#: A unit of more blocks than this only repeats if its result keeps its shape.
_LONGEST_THAT_WIDENS = 8
_MOST_SHIFTS = 64
_LARGEST_ROUTER = 24
#: The share of their operations that two blocks must have in common to count as one repeat.
_ALIKE = 0.6
_COMPOUND = frozenset({"residual", "branches", "scope", "unit"})

Unit = Sequence[Block]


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
            members = [block for arm in equal for block in arm]
            if len(equal) >= _FEWEST_SIDE_BY_SIDE and not flow.between(set(members)):
                units = [_unit(flow, arm, arrange) for arm in equal]
                repeat = flow.merge(members, Block.of("parallel", units))
                _gather(flow, repeat)
                _route(flow, repeat, flow.sources.get(repeat, ()))
    return flow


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
    return tuple((block.symbol, _result(block)) for block in arm), others, ends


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
        flow.join("formula", adds, "sum")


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
            flow.join("formula", router, "router")
            repeat.title = "experts"
            return


def find_motifs(flow: Flow) -> Flow:
    """A stage may start with the branch of its residual blocks, and no skip around it."""
    flow = flow.copy()
    lengths: dict[int, int] = {}
    for block in flow:
        if block.kind == "residual" and block.heavy > 1 and block.names & CONVOLUTIONS:
            lengths[block.symbol] = len(telling(block.parts))
    for block in flow if lengths else ():
        run = [block]
        while len(run) < max(lengths.values()) and (user := flow.only_user(run[-1])):
            if len(flow.sources[user]) > 1 or user.kind == "residual" or block.kind == "residual":
                break
            run.append(user)
            if telling(run) == run and (symbol := branch_symbol(run)) in lengths:
                flow.join("unit", run).symbol = symbol
                break
    return flow


def find_series(flow: Flow, arrange: Arrange) -> Flow:
    """Equal units, each of which takes over from the one before."""
    found = _series_in(flow, flow.line())
    attending = set(filter(attends, flow))
    if len(attending) > 2 and not attending <= _covered(found):
        # Where layers have two streams or a side branch, the program's order keeps each together.
        found = max(found, _series_in(flow, list(flow)), key=lambda each: len(_covered(each)))
    units = ([_unit(flow, unit, arrange) for unit in stage] for stage in found)
    repeats = [Block.of("series", _paired(each)) for each in units]
    flow = flow.copy()
    for stage, repeat in zip(found, repeats, strict=True):
        flow.merge([block for unit in stage for block in unit], repeat)
    return flow


def _covered(stages: list[list[Unit]]) -> set[Block]:
    return {block for stage in stages for unit in stage for block in unit}


def _series_in(flow: Flow, line: list[Block]) -> list[list[Unit]]:
    """Take the repeats that cover most first, and fit the others into what is left."""
    symbols = [block.symbol for block in line]
    for index, (previous, block) in enumerate(pairwise(line), 1):
        if symbols[index] == previous.symbol or _alike(flow, previous, block):
            symbols[index] = symbols[index - 1]
    sizes = [0]
    for block in line:
        sizes.append(sizes[-1] + len(block.operations))

    def entry(tandem: Tandem) -> tuple[int, int, Tandem]:
        stop = tandem.start + tandem.times * tandem.period
        return sizes[tandem.start] - sizes[stop], tandem.period, tandem

    queue = [entry(tandem) for tandem in tandems(symbols)]
    heapq.heapify(queue)
    taken = bytearray(len(line))
    found: list[list[Unit]] = []
    while queue:
        tandem = heapq.heappop(queue)[2]
        if any(taken[tandem.start : tandem.stop]):
            for rest in _untaken(tandem, taken):
                heapq.heappush(queue, entry(rest))
            continue
        start = _best_start(flow, line, tandem)
        for stage in _stages(flow, line[start : tandem.stop], tandem.period):
            stop = start + len(stage) * tandem.period
            heavy = all(any(block.heavy for block in unit) for unit in stage)
            if len(stage) > 1 and (heavy or sizes[stop] - sizes[start] >= _FEWEST_OPERATIONS):
                found.append(stage)
                taken[start:stop] = b"\1" * (stop - start)
            start = stop
    return found


def may_be_joined(siblings: Sequence[Block]) -> bool:
    """One block, or two that differ, make no module and no repeat."""
    return len(siblings) > 2 or len({block.symbol for block in siblings}) < len(siblings)


def _unit(flow: Flow, blocks: Unit, arrange: Arrange) -> Block:
    # A long chain has thousands of units, and a flow for each is slow to make.
    parts = arrange(flow.within(blocks)) if may_be_joined(blocks) else blocks
    return Block.of("unit", parts) if len(parts) > 1 else parts[0]


def _paired(units: list[Block]) -> list[Block]:
    """Where two sizes of residual block take turns, a layer is one of each."""
    if len(units) % 2 or len(units) < 4 or any(unit.kind != "residual" for unit in units):
        return units
    sizes = [[each.result for each in unit.operations if each.name in HEAVY] for unit in units]
    if sizes[0] == sizes[1] or sizes[2:] != sizes[:-2]:
        return units
    return [Block.of("unit", units[at : at + 2], "layer") for at in range(0, len(units), 2)]


def _untaken(tandem: Tandem, taken: bytearray) -> Iterator[Tandem]:
    start = tandem.start
    for index in range(tandem.start, tandem.stop + 1):
        if index == tandem.stop or taken[index]:
            if index - start >= 2 * tandem.period:
                yield Tandem(start, index, tandem.period)
            start = index + 1


def _best_start(flow: Flow, line: list[Block], tandem: Tandem) -> int:
    """Of the starts that give most units, the one where least passes over and a layer begins."""
    slack, period = (tandem.stop - tandem.start) % tandem.period, tandem.period
    place = {block: index for index, block in enumerate(line[tandem.start : tandem.stop])}
    last_use = [
        max((place.get(user, index) for user in flow.users[block]), default=index)
        for block, index in place.items()
        if index < period + slack
    ]

    def cost(shift: int) -> tuple[int, bool, bool]:
        first, gap = line[tandem.start + shift], period + shift
        passing = sum(use >= gap for use in last_use[shift:gap])
        return passing, not attends(first), not first.heavy

    return tandem.start + min(range(min(slack, _MOST_SHIFTS) + 1), key=cost)


def _stages(flow: Flow, blocks: list[Block], period: int) -> list[list[Unit]]:
    units = [blocks[at : at + period] for at in range(0, len(blocks) - period + 1, period)]
    stages: list[list[Unit]] = [[units[0]]]
    for previous, unit in pairwise(units):
        if not _continues(flow, previous, unit):
            stages.append([])
        stages[-1].append(unit)
    return stages


def _continues(flow: Flow, previous: Unit, unit: Unit) -> bool:
    """Whether ``unit`` takes over from ``previous`` as each unit of a series does."""
    before, own = set(previous), set(unit)
    reads = {source for block in unit for source in flow.sources[block]} - own
    if reads.isdisjoint(before) or not _is_one_piece(flow, unit):
        return False
    # Anything else that it reads is an input of its own, or what the unit before reads too.
    shared = {source for block in previous for source in flow.sources[block]}
    # A module's attention layers may also each read their own layer of another module.
    is_layer = any(map(attends, unit))
    for source in reads - before - shared:
        if source not in flow.entries or not (source.is_end or is_layer):
            return False
    for block in previous:
        for user in flow.users[block]:
            if user in before or user in own or not own.isdisjoint(flow.sources[user]):
                continue
            # The layers of a stack may feed other heads, but a fork into equals ends a repeat.
            if user.symbol == unit[0].symbol or not is_layer:
                return False
    changed = _axes_changed(_result(previous[-1]), _result(unit[-1]))
    exact = "residual" in (previous[-1].kind, unit[-1].kind) or len(unit) > _LONGEST_THAT_WIDENS
    return changed <= (0 if exact else 1)


def _is_one_piece(flow: Flow, unit: Unit) -> bool:
    """Whether it has one result, or else has streams that meet in an attention."""
    own = set(unit)
    if all(not own.isdisjoint(flow.users[block]) for block in unit[:-1]):
        return True
    return any(block.kind == "attention" for block in unit) and next(flow.pieces(unit)) == own


def _result(block: Block) -> tuple[Dim, ...]:
    return block.operations[-1].result if block.operations else ()


def _axes_changed(before: tuple[Dim, ...], after: tuple[Dim, ...]) -> int:
    if not before or not after:
        return 0
    if len(before) != len(after):
        return 2
    return sum(old != new for old, new in zip(before, after, strict=True))


def _alike(flow: Flow, first: Block, second: Block) -> bool:
    """Neighbours that do much the same, and give the same shape, are one repeat that varies."""
    if first.kind not in _COMPOUND or second.kind not in _COMPOUND:
        return False
    if _result(first) != _result(second) or first not in flow.sources[second]:
        return False
    if not attends(first) and not attends(second):
        return _much_the_same(first, second)
    # The model's own numbers tell that these are layers of one stack.
    numbered = all(each.kind == "scope" and each.path[-1].isdigit() for each in (first, second))
    return numbered and first.path[:-1] == second.path[:-1]


def _much_the_same(first: Block, second: Block) -> bool:
    ours, theirs = (Counter(each.name for each in b.operations) for b in (first, second))
    convolves = bool(ours.keys() & CONVOLUTIONS)
    return convolves and (ours & theirs).total() >= _ALIKE * (ours | theirs).total()
