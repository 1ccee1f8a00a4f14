"""Pairs the loops of two loop nests by the work that they enclose.

Names alone would mislead: every stage of a kernel may have a loop called ``i``.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping

from ..model import Vertex, ViewGraph

#: The kinds of card that only enclose others, and whose names say nothing of what those are.
_WRAPPERS = frozenset({"loop", "control"})
_WORK = frozenset({"block", "stage", "statement"})


def enclosing(vertex: Vertex) -> Iterator[Vertex]:
    """In a loop nest, what is around a vertex, from the inside out."""
    while sources := vertex.sources():
        vertex = sources[0]
        yield vertex


def match_loops(
    before: ViewGraph, after: ViewGraph, by_shape: Mapping[Vertex, Vertex]
) -> dict[Vertex, Vertex]:
    """What each vertex of ``before`` became. Two loops are paired only if they share some work.

    ``by_shape`` pairs vertices by their look and their place. It is kept for all but the loops
    and conditions, and for those it only breaks ties.
    """
    old_work, new_work = _work_within(before), _work_within(after)
    successor = {
        old: new for old, new in by_shape.items() if old not in old_work and new not in new_work
    }
    by_name_and_work: dict[Hashable, list[Vertex]] = defaultdict(list)
    for new, work in new_work.items():
        for each in work:
            by_name_and_work[_name(new), each].append(new)

    candidates = []
    old_order = {vertex: at for at, vertex in enumerate(before.vertices)}
    new_order = {vertex: at for at, vertex in enumerate(after.vertices)}
    for old, work in old_work.items():
        for new in {new for each in work for new in by_name_and_work[_name(old), each]}:
            shared = len(work & new_work[new]) / len(work | new_work[new])
            ties = old.node.attrs != new.node.attrs, by_shape.get(old) is not new
            candidates.append((-shared, *ties, old_order[old], new_order[new]))
    taken: set[Vertex] = set()
    for *_, old_at, new_at in sorted(candidates):
        old, new = before.vertices[old_at], after.vertices[new_at]
        if old not in successor and new not in taken:
            successor[old] = new
            taken.add(new)
    return successor


def _name(vertex: Vertex) -> Hashable:
    return vertex.node.kind, vertex.node.label, vertex.region.root or vertex.region.function.name


def _work_within(nest: ViewGraph) -> dict[Vertex, set[Hashable]]:
    """For each loop or condition around any work, what tells that work from other work.

    That is the names of its blocks and of the buffers that they write, since a schedule keeps the
    first and lowering keeps the second, and the inner loops that lead to them.
    """
    within: dict[Vertex, set[Hashable]] = defaultdict(set)
    for vertex in nest.vertices:
        if vertex.node.kind not in _WORK:
            continue
        names = {vertex.node.name, *_buffers_written(vertex)}
        signs: set[Hashable] = set(names)
        for wrapper in (each for each in enclosing(vertex) if each.node.kind in _WRAPPERS):
            within[wrapper] |= signs
            signs |= {(wrapper.node.label, name) for name in names}
    return dict(within)


def _buffers_written(vertex: Vertex) -> list[str]:
    regions = vertex.node.attrs.get("writes")
    return [str(each).partition("[")[0] for each in regions] if isinstance(regions, tuple) else []
