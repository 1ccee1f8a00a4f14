"""Turns the edges between a function's vertices into edges between the leaves of its tree."""

from collections.abc import Sequence

from ...graph.model import Vertex
from ..blocks import Block
from ..bodies import Bodies
from ..role import Role
from .dataflow import Roles


def link_leaves(
    leaves: Sequence[Block], roles: Roles, bodies: Bodies
) -> tuple[dict[Block, list[Block]], set[Block]]:
    """What each leaf reads, and the new leaves that stand in for values from outside of them."""
    holder = {vertex: leaf for leaf in leaves for vertex in leaf.vertices}
    sources: dict[Block, list[Block]] = {}
    entries: set[Block] = set()
    for leaf in leaves:
        read = [source for vertex in leaf.vertices for source in _read_by(vertex, roles, bodies)]
        for source in read:
            if source not in holder:
                entry = holder[source] = _stand_in(source, roles)
                entries.add(entry)
                sources[entry] = []
        sources[leaf] = [holder[source] for source in read if holder[source] is not leaf]
    return sources, entries


def _read_by(vertex: Vertex, roles: Roles, bodies: Bodies) -> list[Vertex]:
    """The sources of a vertex. On the main path, an edge that only orders effects is left out."""
    every = bodies.sources[vertex]
    if not roles.role[vertex].carries_main_data or (data := bodies.data_sources(vertex)) == every:
        return every
    return [s for s in every if s in data or not roles.role.get(s, Role.MAIN).carries_main_data]


def _stand_in(vertex: Vertex, roles: Roles) -> Block:
    role = roles.role.get(vertex, Role.MAIN)
    role = Role.MAIN if role is Role.PLUMBING else role
    return Block.leaf(vertex, role, roles.operations.get(vertex, ()))
