"""Finds sequences: repeats in which each unit takes over from the one before, as layers do.

The blocks are put in a line, and their symbols are searched for stretches that repeat. A stretch
is then cut wherever the wiring between two units is not that of a sequence.
"""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from ....graph import Dim
from ..blocks import Block, attends
from ..flow import Flow
from ..idiom import Trait
from ..operations import CONVOLUTIONS, HEAVY
from .periods import Stretch, periodic_stretches
from .units import Arrange, as_unit

#: A sequence with no heavy work needs this many operations in all. With fewer, two adds in a row
#: would hide behind "×2". With more, short chains would take a card for each operator.
_FEWEST_LIGHT_OPERATIONS = 4
#: A unit of up to this many blocks may change one axis of its result, as the layers of a dense
#: block do. With a higher limit, the stages of a network merge. With a lower, dense blocks split.
_LONGEST_UNIT_THAT_WIDENS = 8
#: How many places are tried for the start of the first unit. With fewer, a long layer may be cut
#: in its middle. Each costs a pass over one unit.
_MOST_STARTS = 64
#: The share of their operations that two convolutional blocks need in common to be one repeat.
#: Higher, a stage's first block with its projection stands alone. Lower, unlike blocks merge.
_SHARE_IN_COMMON = 0.6
#: The kinds of block that can be one repeat with a neighbour that is not quite the same.
_KINDS_THAT_MAY_VARY = frozenset({"residual", "branches", "scope", "unit"})

Unit = Sequence[Block]


def find_sequences(flow: Flow, arrange: Arrange) -> Flow:
    """A flow with one ``sequence`` block for each run of equal units."""
    found = _sequences_in(flow, flow.line())
    attending = set(filter(attends, flow))
    if len(attending) > 2 and not attending <= _covered(found):
        # Where layers have two streams or a side branch, the program's order keeps each together.
        as_written = _sequences_in(flow, flow.as_written())
        found = max(found, as_written, key=lambda each: len(_covered(each)))
    if not found:
        return flow
    joined = flow.copy()
    for units in found:
        parts = _paired([as_unit(flow, unit, arrange) for unit in units])
        joined.merge([block for unit in units for block in unit], Block.of("sequence", parts))
    return joined


def _covered(sequences: list[list[Unit]]) -> set[Block]:
    return {block for units in sequences for unit in units for block in unit}


def _sequences_in(flow: Flow, line: list[Block]) -> list[list[Unit]]:
    """The units of each sequence in a line. Where two overlap, the one with more work wins."""
    operations_before = [0, *accumulate(len(block.operations) for block in line)]

    def by_size(stretch: Stretch) -> tuple[int, int, Stretch]:
        stop = stretch.start + stretch.times * stretch.period
        return operations_before[stretch.start] - operations_before[stop], stretch.period, stretch

    queue = sorted(map(by_size, periodic_stretches(_symbols(flow, line))))
    taken = bytearray(len(line))
    found: list[list[Unit]] = []
    while queue:
        stretch = heapq.heappop(queue)[2]
        if any(taken[stretch.start : stretch.stop]):
            for rest in _untaken(stretch, taken):
                heapq.heappush(queue, by_size(rest))
            continue
        start = _best_start(flow, line, stretch)
        for units in _cut_by_wiring(flow, line[start : stretch.stop], stretch.period):
            stop = start + len(units) * stretch.period
            is_heavy = all(any(block.heavy for block in unit) for unit in units)
            is_long = operations_before[stop] - operations_before[start] >= _FEWEST_LIGHT_OPERATIONS
            if len(units) > 1 and (is_heavy or is_long):
                found.append(units)
                taken[start:stop] = b"\1" * (stop - start)
            start = stop
    return found


def _symbols(flow: Flow, line: list[Block]) -> list[int]:
    """The symbol of each block. One that is much like the block before takes that one's."""
    symbols = [block.symbol for block in line]
    for index, (previous, block) in enumerate(pairwise(line), 1):
        if block.symbol == previous.symbol or _are_alike(flow, previous, block):
            symbols[index] = symbols[index - 1]
    return symbols


def _are_alike(flow: Flow, first: Block, second: Block) -> bool:
    """Whether two neighbours that are not equal should be units of one repeat, which varies."""
    if first.kind not in _KINDS_THAT_MAY_VARY or second.kind not in _KINDS_THAT_MAY_VARY:
        return False
    if first.result != second.result or first not in flow.sources[second]:
        return False
    if attends(first) or attends(second):
        # The model's own numbers tell that these are layers of one stack.
        numbered = all(each.kind == "scope" and each.path[-1].isdigit() for each in (first, second))
        return numbered and first.path[:-1] == second.path[:-1]
    ours, theirs = (Counter(op.name for op in each.operations) for each in (first, second))
    convolves = not CONVOLUTIONS.isdisjoint(ours)
    return convolves and (ours & theirs).total() >= _SHARE_IN_COMMON * (ours | theirs).total()


def _paired(units: list[Block]) -> list[Block]:
    """Where two sizes of residual block take turns, as in a mixer, a unit is one of each."""
    if len(units) % 2 or len(units) < 4 or any(unit.kind != "residual" for unit in units):
        return units
    sizes = [[each.result for each in unit.operations if each.name in HEAVY] for unit in units]
    if sizes[0] == sizes[1] or sizes[2:] != sizes[:-2]:
        return units
    return [Block.of("unit", units[at : at + 2], "layer") for at in range(0, len(units), 2)]


def _untaken(stretch: Stretch, taken: bytearray) -> Iterator[Stretch]:
    """The parts of a stretch that no sequence has taken, and that still have two periods."""
    start = stretch.start
    for index in range(stretch.start, stretch.stop + 1):
        if index == stretch.stop or taken[index]:
            if index - start >= 2 * stretch.period:
                yield Stretch(start, index, stretch.period)
            start = index + 1


def _best_start(flow: Flow, line: list[Block], stretch: Stretch) -> int:
    """Where in the line the first unit of a stretch starts.

    Of the starts that give the most units, it is the one where the fewest values pass from unit to
    unit. After that, it is one at an attention or another heavy block.
    """
    slack, period = (stretch.stop - stretch.start) % stretch.period, stretch.period
    if not slack:
        return stretch.start
    place = {block: index for index, block in enumerate(line[stretch.start : stretch.stop])}
    last_use = [
        max((place.get(user, index) for user in flow.users[block]), default=index)
        for block, index in place.items()
        if index < period + slack
    ]

    def cost(shift: int) -> tuple[int, bool, bool]:
        first, second_unit = line[stretch.start + shift], period + shift
        passing = sum(use >= second_unit for use in last_use[shift:second_unit])
        return passing, not attends(first), not first.heavy

    return stretch.start + min(range(min(slack, _MOST_STARTS) + 1), key=cost)


def _cut_by_wiring(flow: Flow, blocks: list[Block], period: int) -> list[list[Unit]]:
    """The units of these blocks, in runs where each takes over from the one before."""
    units = [blocks[at : at + period] for at in range(0, len(blocks) - period + 1, period)]
    runs: list[list[Unit]] = [[units[0]]]
    for previous, unit in pairwise(units):
        if not _takes_over(flow, previous, unit):
            runs.append([])
        runs[-1].append(unit)
    return runs


def _takes_over(flow: Flow, previous: Unit, unit: Unit) -> bool:
    """Whether ``unit`` follows ``previous`` as one layer of a model follows another."""
    return (
        _reads_as_next_unit(flow, previous, unit)
        and _is_one_piece(flow, unit)
        and not _is_left_between(flow, previous, unit)
        and _keeps_shape(previous, unit)
    )


def _reads_as_next_unit(flow: Flow, previous: Unit, unit: Unit) -> bool:
    """Whether a unit reads the one before, and besides only what that reads or its own inputs."""
    reads = {source for block in unit for source in flow.sources[block]}.difference(unit)
    if reads.isdisjoint(previous):
        return False
    others = reads.difference(previous, *(flow.sources[block] for block in previous))
    # A module's attention layers may also each read their own layer of another module.
    return all(s in flow.entries and (s.is_end or any(map(attends, unit))) for s in others)


def _is_one_piece(flow: Flow, unit: Unit) -> bool:
    """Whether a unit has one result, or else has streams that meet in an attention."""
    own = set(unit)
    if all(not own.isdisjoint(flow.users[block]) for block in unit[:-1]):
        return True
    return any(block.has(Trait.ATTENTION) for block in unit) and len(flow.pieces(unit)) == 1


def _is_left_between(flow: Flow, previous: Unit, unit: Unit) -> bool:
    """Whether a value leaves between two units in a way that should end the sequence there."""
    both = {*previous, *unit}
    outside = [user for block in previous for user in flow.users[block] if user not in both]
    if not outside:
        return False
    own = set(unit)
    # Something may gather from each unit alike, as a sum of skips does.
    readers = (user for block in unit for user in flow.users[block] if user not in own)
    gathering = {user.symbol for user in readers if "concat" not in user.names}
    is_layer = any(map(attends, unit))
    # The layers of a stack may feed other heads, but a fork into equals always ends a repeat.
    return any(
        user.symbol == unit[0].symbol or not (is_layer or user.symbol in gathering)
        for user in outside
        if own.isdisjoint(flow.sources[user])
    )


def _keeps_shape(previous: Unit, unit: Unit) -> bool:
    """Whether two units give the same shape. Short ones with no skip may differ in one axis."""
    has_skip = "residual" in (previous[-1].kind, unit[-1].kind)
    may_change = 0 if has_skip or len(unit) > _LONGEST_UNIT_THAT_WIDENS else 1
    return _differ_at_most(previous[-1].result, unit[-1].result, may_change)


def _differ_at_most(before: tuple[Dim, ...], after: tuple[Dim, ...], axes: int) -> bool:
    """Whether two shapes differ in so many axes at most. An unknown shape differs in none."""
    if before == after or not before or not after:
        return True
    changed = sum(old != new for old, new in zip(before, after, strict=False))
    return len(before) == len(after) and changed <= axes
