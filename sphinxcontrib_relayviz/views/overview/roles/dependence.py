"""Follows a function's inputs through it, to tell data from what is made of weights alone."""

from collections.abc import Iterable, Mapping, Sequence

from ...graph.model import Vertex
from ...ordering import post_order
from ..operations import HEAVY, Operation, Operations, bare_name, is_index, operands_read

#: How many operators may lie between a tensor of zeros and the layer that takes it as its first
#: state. With fewer, a reshaped state passes for a weight. Each one more is searched for each mask.
_FARTHEST_FIRST_LAYER = 16


class Dependence:
    """What each vertex of one function depends on, and what it does."""

    def __init__(
        self,
        vertices: Iterable[Vertex],
        sources: Mapping[Vertex, Sequence[Vertex]],
        operations: Operations,
    ) -> None:
        self.sources = sources
        #: The vertices, each after its sources.
        self.order = post_order(vertices, sources)
        self.users: dict[Vertex, list[Vertex]] = {vertex: [] for vertex in self.order}
        for vertex in self.order:
            for source in sources[vertex]:
                self.users[source].append(vertex)
        #: Whether a vertex depends on the contents of an input.
        self.is_fed: dict[Vertex, bool] = {}
        #: Whether it is fed through tensors all the way, and not by way of a scalar.
        self.is_data: dict[Vertex, bool] = {}
        self.operations: dict[Vertex, tuple[Operation, ...]] = {}
        #: The names of those operations.
        self.names: dict[Vertex, set[str]] = {}
        #: The vertices that do a heavy operation on what is fed.
        self.heavy: set[Vertex] = set()
        for vertex in self.order:
            self._follow(vertex, operations, is_state=False)
        if states := set(filter(self._is_first_state, self.order)):
            for vertex in self.order:
                self._follow(vertex, operations, is_state=vertex in states)

    def _follow(self, vertex: Vertex, operations: Operations, is_state: bool) -> None:
        """Work out all that is known of a vertex, from what is known of its sources."""
        node, type, read = vertex.node, vertex.type, self.sources[vertex]
        if (number := operands_read(bare_name(node))) is not None:
            read = [s for _, s, _ in vertex.operands[:number] if isinstance(s, Vertex)]
        gets_data = (
            any(map(self.is_data.get, read))
            or is_state
            or vertex.is_input
            or self._captures(vertex)
        )
        is_shape = node.is_bookkeeping or bool(type and type.kind == "shape")
        is_fed = not is_shape and (gets_data or any(map(self.is_fed.get, read)))
        self.is_fed[vertex], self.is_data[vertex] = is_fed, False
        done = self.operations[vertex] = operations.of(vertex, self.is_data)
        names = self.names[vertex] = {operation.name for operation in done}
        if is_fed and not HEAVY.isdisjoint(names):
            self.heavy.add(vertex)
        is_scalar = bool(type and type.shape == ())
        self.is_data[vertex] = vertex in self.heavy or (is_fed and gets_data and not is_scalar)

    def _captures(self, vertex: Vertex) -> bool:
        """Whether a vertex reads a value of the function around its own, which is an input too."""
        return any(isinstance(s, Vertex) and s not in self.sources for _, s, _ in vertex.operands)

    def _is_first_state(self, vertex: Vertex) -> bool:
        """Whether a vertex makes the zeros that a first layer reads where later ones read data."""
        if not vertex.node.op.endswith(("zeros", "zeros_like", ".full")) or is_index(vertex.type):
            return False
        reached = {vertex}
        for _ in range(_FARTHEST_FIRST_LAYER):
            users = {user for each in reached for user in self.users[each] if not self.is_fed[user]}
            layers = {user for user in users if self.names[user] & {"matmul", "conv"}}
            firsts = (layer.operands[0].source for layer in layers)
            if any(isinstance(first, Vertex) and first in reached for first in firsts):
                return True
            reached = users - layers
        return False
