"""Puts the parts of each block in order, and dissolves any block that a path leaves and re-enters.

Equal blocks come out with their vertices in the same order, so that one picture serves them all.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...ordering import depths, post_order
from ..blocks import Block, VertexSources, reads_among

Reads = Mapping[Block, list[Block]]


def put_in_order(block: Block, sources: VertexSources) -> Block:
    """The finished form of a block: its parts are in order, and nothing in it is attached.

    A leaf with others attached to it becomes a ``bundle`` of them all.
    """
    if not block.attached and (block.vertex or block.region):
        return block
    attached = [put_in_order(each, sources) for each in block.attached]
    bare = replace(block, attached=()) if attached else block
    if attached and block.kind != "side":
        core = put_in_order(bare, sources)
        bundle = replace(core, kind="bundle", vertex=None, region=None, core=core)
        return _with_ordered_parts(bundle, [*attached, core], sources)
    parts = [put_in_order(part, sources) for part in block.parts]
    return _with_ordered_parts(bare, [*attached, *parts], sources)


def _with_ordered_parts(block: Block, parts: list[Block], sources: VertexSources) -> Block:
    """A block with these parts in order. A repeat whose units cannot keep theirs becomes a run."""
    reads = reads_among(parts, sources)
    if block.is_repeat:
        is_broken = any(reads.values()) if block.kind == "parallel" else _reads_ahead(parts, reads)
        if not is_broken:
            return block.with_parts(parts)
        block = replace(block, kind="run")
    while True:
        order = _lined_up(parts, reads)
        dissolved = _smallest_on_cycles(_reads_ahead(order, reads), reads)
        if not dissolved:
            return block.with_parts(order)
        parts = [each for part in parts for each in (part.parts if part in dissolved else [part])]
        reads = reads_among(parts, sources)


def _reads_ahead(order: Sequence[Block], reads: Reads) -> list[Block]:
    """The parts that read one that comes after them."""
    seen: set[Block] = set()
    found = []
    for part in order:
        if not seen.issuperset(reads[part]):
            found.append(part)
        seen.add(part)
    return found


def _lined_up(parts: list[Block], reads: Reads) -> list[Block]:
    """Inputs first, then depth first and longest path first, and outputs last."""
    if len(parts) == 2:
        return parts[::-1] if reads[parts[0]] and not reads[parts[1]] else parts
    if any(len(each) > 1 for each in reads.values()):
        depth = depths(reads)
        reads = {part: sorted(each, key=lambda s: -depth[s]) for part, each in reads.items()}
    is_read = {source for each in reads.values() for source in each}
    inputs = [part for part in parts if part.is_end and not reads[part] and part in is_read]
    order = post_order([*inputs, *(part for part in parts if part not in is_read), *parts], reads)
    first = [part for part in order if part.is_end and not reads[part]]
    last = [part for part in order if part.is_end and reads[part] and part not in is_read]
    ends = {*first, *last}
    return [*first, *(part for part in order if part not in ends), *last]


def _smallest_on_cycles(starts: Sequence[Block], reads: Reads) -> set[Block]:
    """For the cycle through each of these parts, the block on it that costs least to dissolve."""
    if not starts:
        return set()
    users: dict[Block, list[Block]] = {part: [] for part in reads}
    for part, read in reads.items():
        for source in read:
            users[source].append(part)
    found: set[Block] = set()
    seen: set[Block] = set()
    for part in starts:
        if part in seen:
            continue
        earlier = set(post_order([part], reads))
        cycle = [each for each in post_order([part], users) if each in earlier]
        seen.update(cycle)
        if candidates := [each for each in cycle if each.parts and not each.region]:
            found.add(min(candidates, key=lambda each: (each.kind == "group", len(each.vertices))))
    return found
