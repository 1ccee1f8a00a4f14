"""Gives each vertex of a function its role, from the dataflow alone and with no help from names."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...graph.model import SINKS, Vertex
from ...ordering import post_order
from ..operations import PLUMBING, Operation, Operations, is_index
from ..role import Role
from .dependence import Dependence
from .main_path import find_main_path

#: A scalar input that this many operators on tensors read is a setting, and gets no edges. With
#: fewer, a plain operand would lose its edge. With more, its edges would cross the whole picture.
_FEWEST_READERS_OF_A_SETTING = 3
#: An integer vector up to this long, made from no data, holds a shape or axes. With a higher
#: limit, short tables of positions lose their edges. With a lower one, shapes get cards.
_MOST_AXES = 8


class Roles(NamedTuple):
    """The role of each vertex, and the operations that it does."""

    role: dict[Vertex, Role]
    operations: dict[Vertex, tuple[Operation, ...]]


def find_roles(sources: Mapping[Vertex, Sequence[Vertex]], operations: Operations) -> Roles:
    """The roles in one function. ``sources`` has each vertex, with those whose data it reads."""
    removed = [vertex for vertex in sources if vertex.mark == "removed"]
    # Taken alone, what a pass removed is a program like any other.
    role = dict.fromkeys(removed if len(removed) < len(sources) else (), Role.REMOVED)
    known = Dependence([vertex for vertex in sources if vertex not in role], sources, operations)
    done = dict.fromkeys(role, tuple[Operation, ...]()) | known.operations
    role |= dict.fromkeys(_dead(known), Role.DEAD)
    live = [vertex for vertex in known.order if vertex not in role]
    main = find_main_path(live, known)
    for vertex in live:
        role[vertex] = Role.MAIN if vertex in main else _lesser_role(vertex, known, role)
    role |= dict.fromkeys(_collections(live, main, known), Role.SIDE)
    main_in_order = [vertex for vertex in live if role[vertex] is Role.MAIN]
    role |= dict.fromkeys(_plumbing(main_in_order, known), Role.PLUMBING)
    return Roles(role, done)


def _dead(known: Dependence) -> list[Vertex]:
    """The vertices that nothing needs. None if they are most, as then they are the program."""
    ends = [v for v in known.order if v.node.kind in SINKS or _has_effect(v) or v.is_input]
    needed = set(post_order(ends, known.sources))
    dead = [v for v in known.order if v not in needed and not v.node.is_bookkeeping]
    has_result = any(vertex.node.kind in SINKS for vertex in ends)
    return dead if has_result and 2 * len(dead) < len(known.order) else []


def _has_effect(vertex: Vertex) -> bool:
    node = vertex.node
    return node.effect == "impure" or node.kind == "ref_write" or bool(node.may_write)


def _lesser_role(vertex: Vertex, known: Dependence, role: Mapping[Vertex, Role]) -> Role:
    """The role of a live vertex that is off the main path. ``role`` has those of its sources."""
    if known.is_data[vertex]:
        return Role.SIDE
    if vertex.is_input:
        # Beside tensors, a scalar is a setting. Among other scalars, it is the data.
        readers = [user for user in known.users[vertex] if user.type and user.type.shape]
        return Role.INCIDENTAL if len(readers) >= _FEWEST_READERS_OF_A_SETTING else Role.STATISTIC
    if known.is_fed[vertex]:
        fed = (source for source in known.sources[vertex] if known.is_fed[source])
        from_settings = all(role.get(source) is Role.INCIDENTAL for source in fed)
        return Role.INCIDENTAL if from_settings else Role.STATISTIC
    return Role.INCIDENTAL if _is_no_tensor(vertex) else Role.CONSTANT


def _is_no_tensor(vertex: Vertex) -> bool:
    """Whether a value that depends on no input is a scalar, a shape, a handle or bookkeeping."""
    node, type = vertex.node, vertex.type
    if node.is_bookkeeping or not type:
        return node.is_bookkeeping
    if type.shape == () or (type.kind in ("shape", "other") and node.kind == "op"):
        return True
    length = type.shape[0] if type.shape and len(type.shape) == 1 else None
    return isinstance(length, int) and length <= _MOST_AXES and is_index(type)


def _collections(live: Sequence[Vertex], main: set[Vertex], known: Dependence) -> set[Vertex]:
    """The vertices that only stack values for the caller while the model goes on: a new cache."""
    if not known.heavy:
        return set()
    before_heavy = set(post_order(known.heavy, known.sources))
    #: Each vertex that only moves what it takes from the model, and whether a concat is involved.
    stacks: dict[Vertex, bool] = {}
    for vertex in live:
        if vertex in before_heavy or vertex not in main:
            continue
        names = known.names[vertex]
        sources = [source for source in known.sources[vertex] if source in main]
        is_tap = sources and all(source in stacks or source in before_heavy for source in sources)
        if is_tap and names <= PLUMBING | {"concat"}:
            stacks[vertex] = "concat" in names or any(map(stacks.get, sources))
    found: set[Vertex] = set()
    for vertex in reversed(stacks):
        users = known.users[vertex]
        stacks[vertex] |= bool(users) and all(map(stacks.get, users))
        on_main_path = (user for user in users if user in main and user not in found)
        if stacks[vertex] and all(user.node.kind in SINKS for user in on_main_path):
            found.add(vertex)
    return found


def _plumbing(main: Sequence[Vertex], known: Dependence) -> list[Vertex]:
    """The vertices of the main path that rearrange one value. None if it does nothing else."""
    is_main = set(main)
    origin: dict[Vertex, Vertex] = {}
    for vertex in main:
        names = known.names[vertex]
        if not (names <= PLUMBING or names == {"concat"}):
            continue
        sources = [source for source in known.sources[vertex] if source in is_main]
        origins = {origin.get(source, source) for source in sources}
        # Joining the pieces of one value, as a roll does, only moves its elements about.
        if len(origins) == 1 and (names <= PLUMBING or len(sources) == len(vertex.operands)):
            origin[vertex] = origins.pop()
    others = (vertex for vertex in main if vertex not in origin)
    does_work = any(not vertex.is_input and vertex.node.kind not in SINKS for vertex in others)
    return list(origin) if does_work else []
