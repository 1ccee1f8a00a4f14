"""Marks what was added, removed and changed between two view graphs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping

from ..model import Difference, Region, Vertex, ViewGraph
from .differences import Differences, function_differences, moved_parameters
from .matching import match
from .replacements import find_replacements


def diff(
    before: ViewGraph, after: ViewGraph, renamed: Mapping[str, str] | None = None
) -> ViewGraph:
    """``after``, marked, with the removed vertices of ``before`` put back. Alters both.

    ``renamed`` has the new name of each parameter that only changed its name.
    """
    successor = match(before, after)
    earlier = {new: old for old, new in successor.items()}
    differences = Differences(before, after, successor, renamed or {})
    old_functions = len(before.regions())
    regions = _match_regions(before, after, successor)
    for vertex in after.vertices:
        if vertex in earlier:
            called = vertex.opens.differences if vertex.opens else ()
            mark_changed(vertex, earlier[vertex], (*differences.of(vertex), *called))
        else:
            vertex.mark = "added"
    # An expression's parameters are in the order of their use, which most other changes upset.
    if len(successor) == len(before.vertices) and not any(each.mark for each in after.vertices):
        for old, words in moved_parameters(successor):
            mark_changed(successor[old], old, (Difference(words),))
    for vertex, replacement in find_replacements(before, after, successor).items():
        vertex.replacement = replacement
    regrouped = sum(
        regions.get(old.region, new.region) is not new.region and not new.region.mark
        for old, new in successor.items()
    )

    # Each removed vertex goes after the last survivor that came before it.
    removed_after: dict[Vertex | None, list[Vertex]] = defaultdict(list)
    survivor = None
    for vertex in before.vertices:
        if vertex in successor:
            survivor = successor[vertex]
            # In a nest, an edge says where a card stands, and it stands in one place.
            if after.form != "nest":
                survivor.lost = tuple(
                    dict.fromkeys(s for s in vertex.sources() if s not in successor)
                )
            continue
        vertex.mark, vertex.position = "removed", None
        vertex.region = regions.get(vertex.region, vertex.region)
        vertex.opens = vertex.opens and regions.get(vertex.opens, vertex.opens)
        vertex.redirect(successor)
        removed_after[survivor].append(vertex)
    vertices = removed_after[None]
    for vertex in after.vertices:
        vertices += (vertex, *removed_after.get(vertex, ()))
    return ViewGraph(vertices, after.form, successor, regrouped, old_functions - len(regions))


def mark_changed(vertex: Vertex, was: Vertex, differences: tuple[Difference, ...]) -> None:
    """Put these before the ways in which a vertex is known to have changed, if there are any."""
    if differences:
        vertex.mark, vertex.was = "changed", was
        vertex.differences = differences + vertex.differences


def _match_regions(
    before: ViewGraph, after: ViewGraph, successor: dict[Vertex, Vertex]
) -> dict[Region, Region]:
    """Pair the functions that hold the same vertices, and mark the others."""

    def identity(region: Region) -> Hashable:
        function = region.function
        return region.root, function.kind, function.composite, function.backend, not region.parent

    old_regions, new_regions = before.regions(), after.regions()
    named = {(identity(new), new.function.name): new for new in new_regions if not new.parent}
    matched = {
        old: named[key]
        for old in old_regions
        if not old.parent
        and (old.root or old.function.name)
        and (key := (identity(old), old.function.name)) in named
    }
    taken = set(matched.values())
    for inner_old, inner_new in dict.fromkeys((o.region, n.region) for o, n in successor.items()):
        for old in inner_old.lineage():
            for new in inner_new.lineage():
                if old not in matched and new not in taken and identity(old) == identity(new):
                    matched[old] = new
                    taken.add(new)
    for new in new_regions:
        new.mark = "" if new in taken else "added"
    for old, new in matched.items():
        new.differences = function_differences(old.function, new.function)
        new.mark = "changed" if new.differences else ""
    for old in old_regions:
        old.mark = "removed"
        old.parent = old.parent and matched.get(old.parent, old.parent)
    return matched
