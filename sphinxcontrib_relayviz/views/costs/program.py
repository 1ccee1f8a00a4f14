"""The costs of one program: in all, and for any of its vertices."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ...graph import Graph, Node, Type
from ..graph.fold import fold
from ..graph.model import Region, Vertex, ViewGraph
from .amount import GUESSED, ZERO, Amount, total
from .bodies import FunctionBodies
from .formula import Size
from .macs import MacCounter
from .memory import MemoryCounter, MemoryUse
from .symbols import Symbols, tensors_in

_MAKERS = frozenset({"op", "call", "stage", "block", "statement"})


class Cost(NamedTuple):
    params: Amount
    #: The bytes of those parameters.
    param_bytes: Amount
    macs: Amount
    #: The bytes of each operator's result, added up.
    bytes: Amount


NO_COST = Cost(ZERO, ZERO, ZERO, ZERO)


class ProgramCosts:
    """``values`` has sizes for the roots' symbols. ``view_graph`` saves folding it."""

    def __init__(
        self,
        graph: Graph,
        roots: Sequence[int],
        values: Mapping[str, Size],
        view_graph: ViewGraph | None = None,
    ) -> None:
        self._graph, self._roots = graph, roots
        self._bodies = FunctionBodies(graph)
        self._symbols = Symbols(values)
        self._macs = MacCounter(graph, self._bodies)
        self._all_macs = total(self._macs.function(root, self._symbols) for root in roots)
        self._view_graph = view_graph or fold(graph, roots)
        self._weights_within: dict[Region, dict[int, Node]] = {}
        #: Layers are alike, so most sums have been taken before. They go by the `id` of each term.
        self._sums: dict[tuple[int, ...], Cost] = {}
        self._amounts: dict[Amount, Amount] = {}
        self._known: dict[Vertex, tuple[Amount, Amount, dict[int, Node]]] = {}

    @cached_property
    def whole(self) -> Cost:
        vertices = self._view_graph.vertices
        cost = self.of([each for each in vertices if each.region.outermost.root])
        guessed = (node.function in self._roots for node in self._graph.nodes if node.guessed)
        if cost.params != ZERO and any(guessed):
            cost = cost._replace(params=cost.params._replace(causes=(*cost.params.causes, GUESSED)))
        return cost._replace(macs=self._all_macs)

    @cached_property
    def memory(self) -> MemoryUse | None:
        """None for loops, whose buffers are no values of a program."""
        functions = (self._graph.functions[root] for root in self._roots)
        if self._graph.ir == "te" or len(self._roots) != 1 or next(functions).kind == "tir":
            return None
        return MemoryCounter(self._graph, self._bodies).function(self._roots[0], self._symbols)

    def of(self, vertices: Iterable[Vertex]) -> Cost:
        """Of vertices of this program. A weight that several of them use counts once."""
        live = [each for each in vertices if each.mark != "removed"]
        macs, results, weights = [], [], dict[int, Node]()
        has_choices = False
        for vertex in live:
            own_macs, result, own_weights = self._known.get(vertex) or self._learn(vertex)
            macs.append(own_macs)
            results.append(result)
            weights |= own_weights
            has_choices = has_choices or bool(vertex.node.branches)
        if has_choices:
            macs = self._outside_branches(live, macs)
        types = self._types_of(weights) if weights else []
        key = len(macs), len(results), *map(id, [*macs, *results, *types])
        if key not in self._sums:
            symbols = self._symbols
            params, size = (total(map(each, types)) for each in (symbols.elements, symbols.bytes))
            self._sums[key] = Cost(params, size, total(macs), total(results))
        return self._sums[key]

    def _outside_branches(self, vertices: list[Vertex], macs: list[Amount]) -> list[Amount]:
        """The vertices' counts, less those in branches: their choice counts for them."""
        choices = {each.position for each in vertices if each.node.branches}
        return [
            count
            for vertex, count in zip(vertices, macs, strict=True)
            if choices.isdisjoint(self._macs.choices_around(vertex.position or 0))
        ]

    def _types_of(self, weights: Mapping[int, Node]) -> list[Type | None]:
        """Of weights by their `id`, less the members of a packed tuple that is among them."""
        nodes = self._graph.nodes
        return [
            w.type for w in weights.values() if not (w.inputs and id(nodes[w.inputs[0]]) in weights)
        ]

    def _learn(self, vertex: Vertex) -> tuple[Amount, Amount, dict[int, Node]]:
        macs = result = ZERO
        if vertex.position is not None:
            macs, symbols = self._macs.node(vertex.position)
            node = vertex.node
            if node.kind in _MAKERS and not node.is_bookkeeping and node.effect != "view":
                result = symbols.bytes(vertex.type)
        self._known[vertex] = self._amounts.setdefault(macs, macs), result, self._weights(vertex)
        return self._known[vertex]

    def _weights(self, vertex: Vertex) -> dict[int, Node]:
        """By their `id`. Those written inside the function that it calls are among them."""
        weights = {id(node): node for node in _own_weights(vertex)}
        if (callee := vertex.opens) and callee.function.kind != "tir":
            if callee not in self._weights_within:
                found = self._weights_within[callee] = {}  # First, as it may call itself.
                for inner in self._apart[callee]:
                    found.update(self._weights(inner))
            weights.update(self._weights_within[callee])
        return weights

    @cached_property
    def _apart(self) -> dict[Region, list[Vertex]]:
        bodies: dict[Region, list[Vertex]] = defaultdict(list)
        for vertex in self._view_graph.vertices:
            if vertex.mark != "removed":
                bodies[vertex.region.outermost].append(vertex)
        return bodies


def _own_weights(vertex: Vertex) -> Iterator[Node]:
    if vertex.node.is_bookkeeping:  # To check a weight's shape, or to free it, is no use of it.
        return
    if vertex.node.op.startswith("random."):  # It takes a key and a distribution's settings.
        return
    for role, node in (("", vertex.node), *vertex.folded()):
        if node.kind == "weight" or (node.kind == "constant" and _holds_parameters(node, role)):
            yield node


def _holds_parameters(constant: Node, role: str) -> bool:
    """Scalars are part of a formula, and a few integers are a shape or some indices."""
    if not constant.shape or not any(tensors_in(constant.type)):
        return False
    return constant.value is None or "float" in constant.dtype or role in ("weight", "bias")
