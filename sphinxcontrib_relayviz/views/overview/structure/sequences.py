"""Stage 4: siblings that do the same and are wired alike, in series."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ....graph import Dim
from ..blocks import Block, attends
from ..flow import Flow
from ..idiom import Trait
from ..operations import CONVOLUTIONS, HEAVY
from .branches import Arrange, branch_symbol, telling
from .periods import Tandem, tandems

_FEWEST_OPERATIONS = 4
#: A unit of more blocks than this only repeats if its result keeps its shape.
_LONGEST_THAT_WIDENS = 8
_MOST_SHIFTS = 64
#: The share of their operations that two blocks must have in common to count as one repeat.
_ALIKE = 0.6
_COMPOUND = frozenset({"residual", "branches", "scope", "unit"})

Unit = Sequence[Block]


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
        found = max(
            found, _series_in(flow, flow.as_written()), key=lambda each: len(_covered(each))
        )
    units = ([as_unit(flow, unit, arrange) for unit in stage] for stage in found)
    repeats = [Block.of("sequence", _paired(each)) for each in units]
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


def as_unit(flow: Flow, blocks: Unit, arrange: Arrange) -> Block:
    """One block for them."""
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
    # What gathers from each unit alike, as a sum of skips does.
    readers = (user for block in unit for user in flow.users[block] if user not in own)
    taps = {user.symbol for user in readers if "concat" not in user.names}
    for block in previous:
        for user in flow.users[block]:
            if user in before or user in own or not own.isdisjoint(flow.sources[user]):
                continue
            # The layers of a stack may feed other heads, but a fork into equals ends a repeat.
            if user.symbol == unit[0].symbol or not (is_layer or user.symbol in taps):
                return False
    changed = _axes_changed(previous[-1].result, unit[-1].result)
    exact = "residual" in (previous[-1].kind, unit[-1].kind) or len(unit) > _LONGEST_THAT_WIDENS
    return changed <= (0 if exact else 1)


def _is_one_piece(flow: Flow, unit: Unit) -> bool:
    """Whether it has one result, or else has streams that meet in an attention."""
    own = set(unit)
    if all(not own.isdisjoint(flow.users[block]) for block in unit[:-1]):
        return True
    return any(block.has(Trait.ATTENTION) for block in unit) and next(flow.pieces(unit)) == own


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
    if first.result != second.result or first not in flow.sources[second]:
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
