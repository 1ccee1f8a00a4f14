"""Finds out whether the units of a repeat read the same weights, as the layers of ALBERT do."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Literal

from ....graph import Node
from ...graph.model import Vertex
from ..blocks import Block
from ..bodies import Bodies
from ..operations import RECURRENT, WEIGHTED, is_index
from ..role import Role

#: The operations of a layer. A mask or table that others read in every unit is no shared weight.
_LAYERS = WEIGHTED | RECURRENT | {"call"}


class SharedWeights:
    """Gives each weight a number, which is the same wherever it is prepared in the same way.

    Each unit may transpose one matrix for itself. Two slices of one stacked tensor are two weights.
    """

    def __init__(self, bodies: Bodies, roles: Mapping[Vertex, Role]) -> None:
        self._bodies, self._roles = bodies, roles
        self._numbers: dict[Hashable, int] = {}
        self._computed: dict[Vertex, int] = {}
        #: The numbers of stored tensors and of what is made of them. The rest are shapes and such.
        self._weights: set[int] = set()

    def of(self, repeat: Block) -> Literal["all", "some", "none"]:
        """How many of their weights the units of a repeat share."""
        if _LAYERS.isdisjoint(repeat.names):
            return "none"
        readers = Counter(
            weight for unit in repeat.parts for weight in set(self._read_by(_layer_vertices(unit)))
        )
        if max(readers.values(), default=0) < 2:
            return "none"
        first, *others = (set(self._read_by(unit.live_vertices)) for unit in repeat.parts)
        return "all" if all(each == first for each in others) else "some"

    def _read_by(self, vertices: Iterable[Vertex]) -> Iterator[int]:
        """The weights that those of the vertices on the main path read, or their callees do."""
        for vertex in vertices:
            if self._roles[vertex] is not Role.MAIN:
                continue
            inside = self._bodies.vertices.get(vertex.opens, ()) if vertex.opens else ()
            numbers = [self._operand(source, member) for _, source, member in vertex.operands]
            numbers += (self._stored(node) for each in inside for _, node in each.folded())
            yield from filter(self._weights.__contains__, numbers)

    def _operand(self, source: Vertex | Node, member: str) -> int:
        if isinstance(source, Node):
            return self._stored(source)
        if not self._is_constant(source):
            return self._number(source, is_weight=False)
        self._follow(source)
        whole = self._computed[source]
        return self._number((whole, member), whole in self._weights)

    def _is_constant(self, vertex: Vertex) -> bool:
        return self._roles.get(vertex) in (Role.CONSTANT, Role.INCIDENTAL)

    def _follow(self, start: Vertex) -> None:
        """Number a vertex that is computed from constants, after those that it reads."""
        pending = [] if start in self._computed else [start]
        while pending:
            vertex = pending[-1]
            sources = filter(self._is_constant, vertex.sources())
            if waiting := [source for source in sources if source not in self._computed]:
                pending += waiting
                continue
            node = pending.pop().node
            operands = [self._operand(source, member) for _, source, member in vertex.operands]
            key = node.op, node.label, vertex.opens, tuple(node.attrs.items()), *operands
            is_weight = not self._weights.isdisjoint(operands) and not is_index(vertex.type)
            number = self._number(key, is_weight) if operands else self._stored(node)
            self._computed[vertex] = number

    def _stored(self, node: Node) -> int:
        """Equal nodes may hold other data, so a tensor goes by its identity, a scalar by value."""
        if _is_weight(node):
            return self._number(("tensor", id(node)), is_weight=True)
        value = id(node) if node.value is None else node.value
        return self._number(("value", value), is_weight=False)

    def _number(self, key: Hashable, is_weight: bool) -> int:
        number = self._numbers.setdefault(key, len(self._numbers))
        if is_weight:
            self._weights.add(number)
        return number


def _is_weight(node: Node) -> bool:
    """Whether a node is a stored tensor, and no scalar, shape or list of indices."""
    if (type := node.type) is None:
        return node.kind == "weight"
    is_tensor = type.kind == "tensor" and type.shape != () and not is_index(type)
    return is_tensor and node.kind in ("weight", "constant")


def _layer_vertices(unit: Block) -> list[Vertex]:
    leaves = (each for each in unit.walk() if each.heavy and each.vertex)
    return [leaf.vertices[0] for leaf in leaves if not _LAYERS.isdisjoint(leaf.names)]
