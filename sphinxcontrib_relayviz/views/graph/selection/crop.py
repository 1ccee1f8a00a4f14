"""The ``focus`` option: keep what lies near some vertices, and show where edges leave it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ....graph import Node
from ...wording import some, title_of
from ..model import Operand, Vertex, ViewGraph

#: More added vertices than this are a rewrite of the whole, not the replacement of one.
_MOST_REPLACEMENTS = 16


def crop(view_graph: ViewGraph, centres: Sequence[Vertex], radius: int) -> ViewGraph:
    """The part within ``radius`` edges of ``centres``. Alters the vertices of ``view_graph``."""
    users = view_graph.users()
    frontier = kept = set(centres)
    for vertex in kept:
        vertex.focused = True
    for _ in range(radius):
        frontier = {near for v in frontier for near in (*v.sources(), *users[v])} - kept
        if not frontier:
            break
        kept = kept | frontier
    kept = kept | {new for each in centres for new in replacements(each, users) if new.mark}
    kept |= _called_bodies(view_graph, kept)

    vertices: list[Vertex] = []
    upstream: dict[Vertex, Vertex] = {}
    for vertex in view_graph.vertices:
        if vertex not in kept:
            continue
        for source in vertex.sources():
            if source not in kept and source not in upstream:
                upstream[source] = _stub("upstream", [source], vertex)
                vertices.append(upstream[source])
        vertex.redirect(upstream)
        vertices.append(vertex)
        beyond = [user for user in dict.fromkeys(users[vertex]) if user not in kept]
        if beyond := [user for user in beyond if user.mark != "removed"] or beyond:
            vertices.append(_stub("downstream", beyond, vertex))
            vertices[-1].operands.append(Operand("", vertex))
    return ViewGraph(vertices, view_graph.form, view_graph.successors)


def replacements(vertex: Vertex, users: Mapping[Vertex, list[Vertex]]) -> list[Vertex]:
    """The added vertices that feed a removed vertex's users or, failing that, the users."""
    if vertex.mark != "removed":
        return [vertex]
    found = live = [user for user in users[vertex] if user.mark != "removed"]
    added: dict[Vertex, None] = {}
    while found := [s for v in found for s in v.sources() if s.mark == "added" and s not in added]:
        added |= dict.fromkeys(found)
        if len(added) > _MOST_REPLACEMENTS:
            return live
    return list(added) or live


def _called_bodies(view_graph: ViewGraph, kept: set[Vertex]) -> set[Vertex]:
    """The whole of each function that a kept card calls, so that the card still opens."""
    bodies: dict[object, list[Vertex]] = {}
    for vertex in view_graph.vertices:
        bodies.setdefault(vertex.region.outermost, []).append(vertex)
    for vertex in kept:
        bodies.pop(vertex.region.outermost, None)
    called = list(kept)
    for vertex in called:
        called += bodies.pop(vertex.opens, ())
    return set(called)


def _stub(kind: str, hidden: Sequence[Vertex], neighbour: Vertex) -> Vertex:
    titles = some([title_of(vertex.node) for vertex in hidden], 3)
    node = Node(kind, label=f"from {titles}" if kind == "upstream" else f"to {titles}")
    stub = Vertex(node, neighbour.region.outermost, hidden[0].type if kind == "upstream" else None)
    stub.mark = "removed" * (hidden[0].mark == "removed")
    return stub
