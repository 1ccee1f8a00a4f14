"""Finds a model's structure from its graph alone: blocks, repeats, layers and straight runs."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, takewhile

from ...graph import Type
from .bodies import Block, Bodies, Item, vertices_of
from .naming import Names, starts_with, weight_names
from .repeats import Tandem, tandems
from .stretch import Part, Stretch

#: A part with this share of the vertices hides too much to be left whole.
DOMINANT = 0.8
#: The size to aim for, in vertices, when a stretch with no structure is cut up.
_CHUNK = 20
_MOST_PARTS = 16
_SMALLEST_REPEAT = 4
_LONGEST_LEAD_IN = 24
#: The share of their operators that two blocks must have in common to count as one repeat.
_ALIKE = 0.6


def split(items: Sequence[Item], budget: int, bodies: Bodies, names: Names) -> list[Item]:
    """The same vertices, in order, as at most ``budget`` items, each smaller than the whole.

    The whole may also come back as one repeat.
    """
    if len(items) < 2:
        return list(items)
    if (gone := _removed_run(items)) is not None:
        # Otherwise it would hide in the block of whichever live operator stands next to it.
        rest = items[: gone.start], items[gone.stop :]
        total = sum(map(len, rest))
        before, after = (split(e, (budget - 1) * len(e) // total, bodies, names) for e in rest)
        return [*before, Block.of("run", items[gone.start : gone.stop]), *after]
    stretch = Stretch(items, bodies)
    parts = _absorb_lead_ins(stretch, _segments(stretch), names)
    parts = _join_alike(stretch, _layers(stretch, _repeats(stretch, parts)))
    if len(parts) == 1 and not parts[0].units:
        parts = [Part(index, index + 1) for index in range(len(items))]
    budget = min(budget, _MOST_PARTS)
    if len(parts) > 2 * budget:
        budget = min(budget, len(stretch.vertices) // _CHUNK + 2)
    return [stretch.item(part) for part in _chunks(stretch, parts, max(budget, 2))]


def _removed_run(items: Sequence[Item]) -> Part | None:
    """A long run of items that a pass removed, as when it lowers every operator."""
    start = 0
    for gone, run in groupby(
        items, lambda item: all(c.mark == "removed" for c in vertices_of(item))
    ):
        stop = start + len(list(run))
        if gone and max(_SMALLEST_REPEAT, len(items) // 5) <= stop - start < len(items):
            return Part(start, stop)
        start = stop
    return None


def _segments(stretch: Stretch) -> list[Part]:
    parts = stretch.segments(stretch.crossings)
    if max(map(stretch.size, parts)) < DOMINANT * len(stretch.vertices):
        return parts
    parts = []
    # One skip from the input to the end must not hide the blocks that it passes over.
    for part in stretch.segments(stretch.count_crossings(from_outside=False)):
        if stretch.size(part) < DOMINANT * len(stretch.vertices):
            parts.append(part)
        else:
            parts += [Part(index, index + 1) for index in range(part.start, part.stop)]
    return parts


def _absorb_lead_ins(stretch: Stretch, parts: list[Part], names: Names) -> list[Part]:
    """A block takes in the operators before its fork that belong to it."""
    joined: list[Part] = []
    for part in parts:
        if stretch.forks(part):
            nearest = reversed(joined[-_LONGEST_LEAD_IN:])
            starts = [each.start for each in takewhile(lambda p: not stretch.forks(p), nearest)]
            start = min(
                _first_unit(stretch, part, starts), _namesakes(stretch, part, starts, names)
            )
            while joined and joined[-1].start >= start:
                joined.pop()
            part = Part(start, part.stop)
        joined.append(part)
    return joined


def _first_unit(stretch: Stretch, block: Part, starts: list[int]) -> int:
    """Where a repeat inside the block really starts: its first unit feeds the fork."""
    symbols = stretch.symbols(block)
    for start in starts:
        unit = stretch.symbols(Part(start, block.start))
        if symbols[: 2 * len(unit)] == unit * 2:
            return start
    return block.start


def _namesakes(stretch: Stretch, block: Part, starts: list[int], names: Names) -> int:
    """Where the weights that carry the block's name start."""
    earliest, prefix = block.start, names.prefix(stretch.vertices_in(block))
    for stop, start in pairwise([block.start, *starts] if prefix else []):
        weights = [
            w for vertex in stretch.vertices_in(Part(start, stop)) for w in weight_names(vertex)
        ]
        if not all(starts_with(weight, prefix) for weight in weights):
            break
        earliest = start if weights else earliest
    return (
        earliest
        if names.owns(stretch.vertices_in(Part(earliest, block.stop)), prefix)
        else block.start
    )


def _repeats(stretch: Stretch, parts: list[Part]) -> list[Part]:
    """Take the repeats that cover most first, and fit the others into what is left."""

    def entry(tandem: Tandem) -> tuple[int, int, Tandem]:
        last = parts[tandem.start + tandem.times * tandem.period - 1]
        return -stretch.size(Part(parts[tandem.start].start, last.stop)), tandem.period, tandem

    queue = [entry(tandem) for tandem in tandems([stretch.symbols(part) for part in parts])]
    heapq.heapify(queue)
    taken = bytearray(len(parts))
    found: dict[int, list[Part]] = {}
    while queue and -queue[0][0] >= _SMALLEST_REPEAT:
        tandem = heapq.heappop(queue)[2]
        if any(taken[tandem.start : tandem.stop]):
            for rest in _untaken(tandem, taken):
                heapq.heappush(queue, entry(rest))
            continue
        start = _best_start(stretch, parts, tandem)
        stop = start + tandem.times * tandem.period
        units = [
            Part(parts[index].start, parts[index + tandem.period - 1].stop)
            for index in range(start, stop, tandem.period)
        ]
        stages = _stages(stretch, units)
        if len(stages) < len(units):
            found[start] = stages
            taken[start:stop] = b"\1" * (stop - start)
    return [
        each
        for index, part in enumerate(parts)
        for each in (found.get(index, ()) if taken[index] else (part,))
    ]


def _untaken(tandem: Tandem, taken: bytearray) -> Iterator[Tandem]:
    start = tandem.start
    for index in range(tandem.start, tandem.stop + 1):
        if index == tandem.stop or taken[index]:
            if index - start >= 2 * tandem.period:
                yield Tandem(start, index, tandem.period)
            start = index + 1


def _best_start(stretch: Stretch, parts: list[Part], tandem: Tandem) -> int:
    """Of the starts that give most units, the one where least passes over and real work begins."""

    def cost(index: int) -> tuple[int, bool]:
        second_unit = parts[index + tandem.period]
        return stretch.crossings[second_unit.start], "linear" not in stretch.families(second_unit)

    slack = (tandem.stop - tandem.start) % tandem.period
    return min(range(tandem.start, tandem.start + slack + 1), key=cost)


def _stages(stretch: Stretch, units: list[Part]) -> list[Part]:
    """A new stage starts where the result changes along several axes, as when an image shrinks."""
    stages = [[units[0]]]
    for previous, unit in pairwise(units):
        if _axes_changed(stretch.result(previous), stretch.result(unit)) > 1:
            stages.append([])
        stages[-1].append(unit)
    return [_repeat_of(stage) if len(stage) > 1 else stage[0] for stage in stages]


def _axes_changed(before: Type | None, after: Type | None) -> int:
    if before is after or not before or not after or before.shape is None or after.shape is None:
        return 0
    if len(before.shape) != len(after.shape):
        return 2
    return sum(old != new for old, new in zip(before.shape, after.shape, strict=True))


def _repeat_of(units: Sequence[Part]) -> Part:
    return Part(units[0].start, units[-1].stop, tuple(units))


def _layers(stretch: Stretch, parts: list[Part]) -> list[Part]:
    """Biases, norms and activations join the work that they follow."""
    joined: list[Part] = []
    accepts: set[str] = set()
    for part in parts:
        families, forks = stretch.families(part), stretch.forks(part)
        plain = not part.units and not forks
        if plain and families <= accepts and _only_follows(stretch, part):
            joined[-1] = Part(joined[-1].start, part.stop)
            continue
        joined.append(part)
        if plain and "linear" in families:
            accepts = {"elementwise", "norm", "activation", "quantize"}
        else:
            accepts = {"activation"} if forks and not part.units else set()
    return joined


def _only_follows(stretch: Stretch, part: Part) -> bool:
    """Whether it needs nothing but the item before it, and is no classifier's last word."""
    first = stretch.vertices_in(part)[0]
    before = stretch.vertices_in(Part(part.start - 1, part.start))
    sources = first.sources()
    return bool(sources) and set(sources) <= set(before) and "softmax" not in first.node.op


def _join_alike(stretch: Stretch, parts: list[Part]) -> list[Part]:
    """Blocks that do much the same, and give the same shape, are one repeat that varies."""
    groups: list[list[Part]] = []
    for part in parts:
        units = list(part.units) or [part]
        if groups and _alike(stretch, groups[-1][-1], units[0]):
            groups[-1] += units
        else:
            groups.append(units)
    return [_repeat_of(units) if len(units) > 1 else units[0] for units in groups]


def _alike(stretch: Stretch, first: Part, second: Part) -> bool:
    if stretch.result(first) != stretch.result(second):
        return False
    if not stretch.forks(first) or not stretch.forks(second):
        return False
    ours, theirs = Counter(stretch.symbols(first)), Counter(stretch.symbols(second))
    return (ours & theirs).total() >= _ALIKE * (ours | theirs).total()


def _chunks(stretch: Stretch, parts: list[Part], budget: int) -> list[Part]:
    """Join the neighbours whose union hides least, until the budget is met."""
    if len(parts) <= budget:
        return parts
    starting = {part.start: part for part in parts}
    ending = {part.stop: part for part in parts}
    # A repeat or block says more than its size in loose operators does.
    worth = {p: stretch.size(p) * (4 if p.units or stretch.forks(p) else 1) for p in parts}

    def entry(left: Part, right: Part) -> tuple[float, Part, Part]:
        narrow = not stretch.crossings[right.start]
        return (worth[left] + worth[right]) * (1.0 if narrow else 0.5), left, right

    queue = [entry(left, right) for left, right in pairwise(parts)]
    heapq.heapify(queue)
    while len(starting) > budget:
        _, left, right = heapq.heappop(queue)
        if starting.get(left.start) is not left or starting.get(right.start) is not right:
            continue
        both = starting[left.start] = ending[right.stop] = Part(left.start, right.stop)
        del starting[right.start], ending[left.stop]
        worth[both] = worth[left] + worth[right]
        if both.start in ending:
            heapq.heappush(queue, entry(ending[both.start], both))
        if both.stop in starting:
            heapq.heappush(queue, entry(both, starting[both.stop]))
    return sorted(starting.values())
