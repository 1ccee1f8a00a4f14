"""Finds what took the place of each removed vertex, so that the two can be shown together."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Set

from ..model import Vertex, ViewGraph


def find_replacements(
    before: ViewGraph, after: ViewGraph, successor: Mapping[Vertex, Vertex]
) -> dict[Vertex, Vertex]:
    """For each removed vertex, the added one that took its place, or else the one that read it.

    An added vertex takes a removed one's place if it takes the same weight, or if the same vertex
    reads it. ``after`` is marked already.
    """
    takers = _added_takers(after)
    if not _has_landmarks(before, after, successor, takers.keys()):
        return {}
    replacements: dict[Vertex, Vertex] = {}
    #: Those whose replacement stands in their very place, and is not just a reader.
    sure: set[Vertex] = set()
    # Backwards, so that a value's nearest reader has the last word, and not the end of a skip.
    for old in reversed(before.vertices):
        if old in successor:
            new: Vertex | None = successor[old]
        else:
            only = (takers[each][0] for each in _weights(old) if len(takers[each]) == 1)
            if new := next(only, replacements.get(old)):
                replacements[old] = new
        if new is None:
            continue
        for position, (_, source, _) in enumerate(old.operands):
            if not isinstance(source, Vertex) or source in successor:
                continue
            in_place = _added_operand(new, position, source)
            # The operators of a fused function go together.
            if old not in successor and source.region is old.region and old.region.parent:
                in_place = new
            if in_place:
                replacements[source] = in_place
                sure.add(source)
            elif source not in sure:
                replacements[source] = new
    return replacements


def _added_takers(after: ViewGraph) -> dict[Hashable, list[Vertex]]:
    """For each weight, the added vertices that take it."""
    takers: dict[Hashable, list[Vertex]] = defaultdict(list)
    for vertex in after.vertices:
        for weight in _weights(vertex) if vertex.mark == "added" else ():
            takers[weight].append(vertex)
    return takers


def _has_landmarks(
    before: ViewGraph,
    after: ViewGraph,
    successor: Mapping[Vertex, Vertex],
    weights_taken: Set[Hashable],
) -> bool:
    """Whether anything tells which part became which: an operator or a weight that stays.

    Lowering needs neither, since it puts each kernel where its operator was.
    """
    return (
        any(vertex.operands and vertex.node.kind != "output" for vertex in successor)
        or any(weight in weights_taken for vertex in before.vertices for weight in _weights(vertex))
        or any(each.opens and each.opens.function.kind == "tir" for each in after.vertices)
    )


def _weights(vertex: Vertex) -> Iterator[Hashable]:
    for _, node in vertex.folded():
        if key := node.name if node.kind == "weight" else node.content:
            yield key


def _added_operand(user: Vertex, position: int, removed: Vertex) -> Vertex | None:
    """The added operand that has the type of ``removed``, at best in the same position."""
    sources = [each.source for each in (*user.operands[position : position + 1], *user.operands)]
    added = (each for each in sources if isinstance(each, Vertex) and each.mark == "added")
    return next((each for each in added if each.type == removed.type), None)
