"""Puts the parts of each block in order, and undoes any block that a path leaves and re-enters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...graph.model import Vertex
from ...ordering import depths, post_order
from ..blocks import Block

Sources = Mapping[Vertex, Sequence[Vertex]]


def settle(block: Block, sources: Sources) -> Block:
    """Makes parts of what was tucked in, in place. Equal blocks come out in equal order."""
    tucked, block.attached = block.attached, []
    if tucked and block.kind != "side":
        core = settle(block, sources)
        parts = [*(settle(part, sources) for part in tucked), core]
        padded = replace(core, kind="bundle", vertex=None, region=None, core=core, parts=parts)
        return _ordered(padded, sources)
    if block.vertex or block.region:
        return block
    block.parts = [settle(part, sources) for part in (*tucked, *block.parts)]
    return _ordered(block, sources)


def _ordered(block: Block, sources: Sources) -> Block:
    parts = block.parts
    while True:
        reads = link(parts, sources)
        order = parts if block.is_repeat else _line_up(parts, reads)
        place = {part: index for index, part in enumerate(order)}
        back = [(p, s) for p in order for s in reads[p] if place[s] > place[p]]
        if back and block.is_repeat:
            block.kind = "run"
            continue
        if not back or not (undone := _on_cycles(back, reads)):
            break
        parts = [each for part in parts for each in (part.parts if part in undone else (part,))]
    if block.kind == "parallel" and any(reads.values()):
        block.kind = "run"
    block.parts, block.vertices = order, [vertex for part in order for vertex in part.vertices]
    return block


def link(parts: Sequence[Block], sources: Sources) -> dict[Block, list[Block]]:
    """Notes on each part the others that it reads. Edges that a pass cut do not count."""
    holder = {vertex: part for part in parts for vertex in part.vertices}
    for part in parts:
        found = {
            holder[source]: None
            for vertex in part.vertices
            for source in sources[vertex]
            if source in holder and (source.mark == "removed") == (vertex.mark == "removed")
        }
        found.pop(part, None)
        part.reads = list(found)
    return {part: part.reads for part in parts}


def _line_up(parts: list[Block], reads: Mapping[Block, list[Block]]) -> list[Block]:
    """Inputs first, then depth first and longest path first, and outputs last."""
    if len(parts) == 2:
        return parts[::-1] if parts[0].reads and not parts[1].reads else parts
    if any(len(each) > 1 for each in reads.values()):
        depth = depths(reads)
        reads = {part: sorted(each, key=lambda s: -depth[s]) for part, each in reads.items()}
    read = {source for each in reads.values() for source in each}
    inputs = [part for part in parts if part.is_end and not reads[part] and part in read]
    order = post_order([*inputs, *(part for part in parts if part not in read), *parts], reads)
    return sorted(
        order,
        key=lambda part: (
            part.is_end and (2 * (part not in read and bool(reads[part])) - (not reads[part]))
        ),
    )


def _on_cycles(back: list[tuple[Block, Block]], reads: Mapping[Block, list[Block]]) -> set[Block]:
    """For each edge that closes a cycle, the smallest block on that cycle that can be undone."""
    users: dict[Block, list[Block]] = {part: [] for part in reads}
    for part, each in reads.items():
        for source in each:
            users[source].append(part)
    undone: set[Block] = set()
    seen: set[Block] = set()
    for part, _ in back:
        if part not in seen:
            earlier = set(post_order([part], reads))
            cycle = [each for each in post_order([part], users) if each in earlier]
            seen.update(cycle)
            loose = [each for each in cycle if each.parts and not each.region]
            if loose:
                undone.add(min(loose, key=lambda each: (each.kind == "group", len(each.vertices))))
    return undone
