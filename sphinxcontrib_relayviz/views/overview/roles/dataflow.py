"""Stage 1: the part that each vertex plays, told from the dataflow alone."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...graph.model import SINKS, Vertex
from ...ordering import post_order
from ..operations import HEAVY, PLUMBING, Operation, Operations, bare_name, is_index, operands_read
from ..role import Role

#: A scalar input with this many readers is a setting of the whole model.
_WIDELY_READ = 3
#: An integer vector no longer than this, made from no data, holds a shape or axes.
_MOST_AXES = 8
_MOST_STEPS_TO_A_LAYER = 16


class Roles(NamedTuple):
    role: dict[Vertex, Role]
    operations: dict[Vertex, tuple[Operation, ...]]


def is_input(vertex: Vertex) -> bool:
    return vertex.node.kind in ("input", "upstream")


def find_roles(sources: Mapping[Vertex, Sequence[Vertex]], operations: Operations) -> Roles:
    """``sources`` has each vertex of one function, with those of them whose data it reads."""
    return _RoleFinder(sources, operations).roles()


class _RoleFinder:
    def __init__(self, sources: Mapping[Vertex, Sequence[Vertex]], operations: Operations) -> None:
        self.sources = sources
        gone = [vertex for vertex in sources if vertex.mark == "removed"]
        # Taken alone, what a pass removed is a program like any other.
        self.role = dict.fromkeys(gone if len(gone) < len(sources) else (), Role.REMOVED)
        self.order = post_order((v for v in sources if v not in self.role), sources)
        self.users: dict[Vertex, list[Vertex]] = {vertex: [] for vertex in self.order}
        #: Whether it depends on the contents of an input, and whether it is a tensor of them.
        self.fed: dict[Vertex, bool] = {}
        self.carries: dict[Vertex, bool] = {}
        self.operations: dict[Vertex, tuple[Operation, ...]] = dict.fromkeys(self.role, ())
        self.heavy: set[Vertex] = set()
        for vertex in self.order:
            for source in sources[vertex]:
                self.users[source].append(vertex)
        self.states: set[Vertex] = set()
        for vertex in self.order:
            self._follow_data(vertex, operations)
        self.states = set(filter(self._is_first_state, self.order))
        for vertex in self.order if self.states else ():
            self._follow_data(vertex, operations)

    def _is_first_state(self, vertex: Vertex) -> bool:
        """Whether it makes the zeros that a first layer reads where later ones read data."""
        if not vertex.node.op.endswith(("zeros", "zeros_like", ".full")) or is_index(vertex.type):
            return False
        reached = {vertex}
        for _ in range(_MOST_STEPS_TO_A_LAYER):
            users = {user for each in reached for user in self.users[each] if not self.fed[user]}
            layers = {
                u for u in users if any(op.name in ("matmul", "conv") for op in self.operations[u])
            }
            if any(isinstance(s := u.operands[0].source, Vertex) and s in reached for u in layers):
                return True
            reached = users - layers
        return False

    def _follow_data(self, vertex: Vertex, operations: Operations) -> None:
        node, read = vertex.node, self.sources[vertex]
        if (number := operands_read(bare_name(node))) is not None:
            read = [s for _, s, _ in vertex.operands[:number] if isinstance(s, Vertex)]
        # What a function captures from the one around it is an input too.
        given = (
            is_input(vertex)
            or vertex in self.states
            or any(isinstance(s, Vertex) and s not in self.sources for _, s, _ in vertex.operands)
        )
        shaping = node.is_bookkeeping or bool(vertex.type and vertex.type.kind == "shape")
        fed = self.fed[vertex] = not shaping and (given or any(map(self.fed.get, read)))
        self.carries[vertex] = False
        found = self.operations[vertex] = operations.of(vertex, self.carries)
        if fed and any(each.name in HEAVY for each in found):
            self.heavy.add(vertex)
        scalar = bool(vertex.type and vertex.type.shape == ())
        self.carries[vertex] = vertex in self.heavy or (
            fed and not scalar and (given or any(map(self.carries.get, read)))
        )

    def roles(self) -> Roles:
        self._find_dead()
        live = [vertex for vertex in self.order if vertex not in self.role]
        main = self._main_path(live)
        for vertex in live:
            self.role[vertex] = Role.MAIN if vertex in main else self._lesser_role(vertex)
        self._find_collections(live)
        self._find_plumbing(live)
        return Roles(self.role, self.operations)

    def _find_dead(self) -> None:
        ends = [v for v in self.order if v.node.kind in SINKS or _has_effect(v) or is_input(v)]
        alive = set(post_order(ends, self.sources))
        dead = [v for v in self.order if v not in alive and not v.node.is_bookkeeping]
        # Where most of it leads nowhere, that is what there is to see.
        if 2 * len(dead) < len(self.order) and any(v.node.kind in SINKS for v in ends):
            self.role.update(dict.fromkeys(dead, Role.DEAD))

    def _main_path(self, live: list[Vertex]) -> set[Vertex]:
        """All that follows a heavy operator, and what leads up to the first ones."""
        if not any(self.carries.values()):
            return {vertex for vertex in live if not vertex.node.is_bookkeeping}
        deep: set[Vertex] = set()
        for vertex in live:
            follows = self.carries[vertex] and not deep.isdisjoint(self.sources[vertex])
            if follows or vertex in self.heavy:
                deep.add(vertex)
        main = set(deep)
        #: How many operators in a row work on real numbers from an input, for one user alone.
        work: dict[Vertex, int] = {}
        for vertex in live:
            if self.carries[vertex] and vertex not in deep and not is_index(vertex.type):
                own = [s for s in self.sources[vertex] if s in work and len(self.users[s]) == 1]
                moves = {each.name for each in self.operations[vertex]} <= PLUMBING
                if own or is_input(vertex):
                    work[vertex] = max((work[s] + (not moves) for s in own), default=0)
        #: What is a result, or goes into one with no tensor of data on the way.
        results: set[Vertex] = set()
        leading: set[Vertex] = set()
        for vertex in reversed(live):
            if vertex.node.is_bookkeeping:
                continue
            users = [user for user in self.users[vertex] if user not in self.role]
            if is_input(vertex) and len(users) > 1:
                # A cache that is handed back as it came is none the more on the main path.
                users = [user for user in users if user.node.kind not in SINKS]
            last = vertex.node.kind in SINKS or not self.users[vertex]
            if vertex.node.kind in SINKS or (
                not self.carries[vertex] and (last or not results.isdisjoint(users))
            ):
                results.add(vertex)
                main.add(vertex)
            elif vertex.type and vertex.type.kind == "other" and is_input(vertex) and users:
                continue  # A handle, as of a cache, is no data.
            elif self.carries[vertex] and (
                last
                or any(user in results or user in leading for user in users)
                or (len(users) == 1 and users[0] in deep and work.get(vertex, 0) > 1)
            ):
                main.add(vertex)
            elif vertex not in self.heavy and main.isdisjoint(users):
                main.discard(vertex)
            if vertex in main and self.carries[vertex] and deep.isdisjoint(self.sources[vertex]):
                leading.add(vertex)
        for vertex in live:
            # A branch with no weights, as a pool beside convolutions. Indices make masks instead.
            if (
                self.carries[vertex]
                and vertex not in deep
                and not leading.isdisjoint(self.sources[vertex])
                and not is_index(vertex.type)
            ):
                main.add(vertex)
                leading.add(vertex)
        return main

    def _lesser_role(self, vertex: Vertex) -> Role:
        if self.carries[vertex]:
            return Role.SIDE
        if is_input(vertex):
            # Beside tensors, it is a setting. Among other scalars, it is the data.
            readers = [user for user in self.users[vertex] if user.type and user.type.shape]
            return Role.INCIDENTAL if len(readers) >= _WIDELY_READ else Role.STATISTIC
        if self.fed[vertex]:
            fed = (source for source in self.sources[vertex] if self.fed[source])
            settings = all(self.role.get(source) is Role.INCIDENTAL for source in fed)
            return Role.INCIDENTAL if settings else Role.STATISTIC
        type = vertex.type
        is_handle = type and type.kind in ("shape", "other") and vertex.node.kind == "op"
        if vertex.node.is_bookkeeping or is_handle:
            return Role.INCIDENTAL
        shape = type.shape if type else None
        short = shape and len(shape) == 1 and isinstance(shape[0], int) and shape[0] <= _MOST_AXES
        return (
            Role.INCIDENTAL if shape == () or (short and is_index(vertex.type)) else Role.CONSTANT
        )

    def _find_collections(self, live: list[Vertex]) -> None:
        """What only stacks values for the caller while the model goes on, as a new cache is."""
        if not self.heavy:
            return
        goes_on: set[Vertex] = set()
        for vertex in reversed(live):
            if vertex in goes_on or vertex in self.heavy:
                goes_on.update(self.sources[vertex])
        gathering: dict[Vertex, bool] = {}
        for vertex in live:
            if vertex in goes_on or self.role[vertex] is not Role.MAIN:
                continue
            names = {each.name for each in self.operations[vertex]}
            main = [s for s in self.sources[vertex] if self.role.get(s) is Role.MAIN]
            taps = main and all(s in gathering or s in goes_on for s in main)
            if taps and names <= PLUMBING | {"concat"}:
                gathering[vertex] = "concat" in names or any(map(gathering.get, main))
        for vertex in reversed(gathering):
            users = self.users[vertex]
            gathering[vertex] |= bool(users) and all(map(gathering.get, users))
            if gathering[vertex] and all(
                user.node.kind in SINKS or self.role.get(user) is not Role.MAIN for user in users
            ):
                self.role[vertex] = Role.SIDE

    def _find_plumbing(self, live: list[Vertex]) -> None:
        origin: dict[Vertex, Vertex] = {}
        for vertex in live:
            if self.role[vertex] is not Role.MAIN:
                continue
            names = {each.name for each in self.operations[vertex]}
            sources = [s for s in self.sources[vertex] if self.role.get(s) is Role.MAIN]
            origins = {origin.get(source, source) for source in sources}
            # Joining the pieces of one value, as a roll does, only moves its elements about.
            moves = names == {"concat"} and len(sources) == len(vertex.operands)
            if len(origins) == 1 and (names <= PLUMBING or moves):
                origin[vertex] = origins.pop()
        works = (v for v in live if self.role[v] is Role.MAIN and v not in origin)
        if any(not is_input(vertex) and vertex.node.kind not in SINKS for vertex in works):
            self.role.update(dict.fromkeys(origin, Role.PLUMBING))


def _has_effect(vertex: Vertex) -> bool:
    node = vertex.node
    return node.effect == "impure" or node.kind == "ref_write" or bool(node.may_write)
