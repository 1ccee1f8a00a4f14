"""The multiply-adds of a program: each function counts once for each call."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...graph import Graph
from .amount import ZERO, Amount, at_least, exactly, one_of, total
from .bodies import DEEPEST_CALL, Choice, FunctionBodies, id_of, runs_callee
from .operators import operator_macs
from .summed_products import SummedProducts
from .symbols import Symbols


class MacCounter:
    def __init__(self, graph: Graph, bodies: FunctionBodies) -> None:
        self._graph, self._bodies = graph, bodies
        self._summed_products = SummedProducts(graph, bodies)
        self._totals: dict[tuple[int, object], Amount] = {}
        self._running: list[int] = []
        #: For each function, the symbols of each different call, and its nodes' counts in that.
        self._calls: dict[int, list[tuple[Symbols, dict[int, Amount]]]] = defaultdict(list)
        #: For each node and function inside a branch, the innermost choice around it.
        self._node_choice: dict[int, int] = {}
        self._call_site: dict[int, int] = {}

    def function(self, function: int, symbols: Symbols) -> Amount:
        if function in self._running or len(self._running) > DEEPEST_CALL:
            return at_least(0, "a recursive call")
        if (key := (function, symbols.key)) not in self._totals:
            counts: dict[int, Amount] = {}
            self._calls[function].append((symbols, counts))
            self._running.append(function)
            self._totals[key] = self._items(self._bodies.nested(function), symbols, counts, None)
            self._running.pop()
        return self._totals[key]

    def node(self, index: int) -> tuple[Amount, Symbols]:
        """For one call of its function: in the caller's sizes if all calls agree on those."""
        calls = self._calls[function := self._graph.nodes[index].function]
        if len(calls) != 1:
            self.function(function, Symbols({}))
            calls = [each for each in calls if not each[0].values]
        symbols, counts = calls[0]
        return counts.get(index, ZERO), symbols

    def choices_around(self, index: int) -> Iterator[int]:
        """Also those around the call of its function, where that is the only one."""
        for _ in range(DEEPEST_CALL if self._node_choice else 0):
            if index in self._node_choice:
                yield (index := self._node_choice[index])
            elif (index := self._call_site.get(self._graph.nodes[index].function, -1)) < 0:
                return

    def _items(
        self,
        items: Sequence[int | Choice],
        symbols: Symbols,
        counts: dict[int, Amount],
        around: int | None,
    ) -> Amount:
        found = []
        for item in items:
            if isinstance(item, int):
                amount = self._own(item, symbols)
                for shape in self._summed_products.shapes_summed_by(item):
                    amount = total([amount, exactly(symbols.product(shape))])
            else:
                amount = one_of([self._items(b, symbols, counts, item.node) for b in item.branches])
            if around is not None:
                self._node_choice[id_of(item)] = around
            if amount is not ZERO:
                counts[id_of(item)] = amount
                found.append(amount)
        return total(found)

    def _own(self, index: int, symbols: Symbols) -> Amount:
        graph, node = self._graph, self._graph.nodes[index]
        if node.callee is not None and runs_callee(node):
            callee = graph.functions[node.callee]
            if callee.kind == "extern":
                return at_least(0, f"the external call {callee.name}")
            self._call_site[node.callee] = -1 if node.callee in self._call_site else index
            return self.function(node.callee, symbols.for_callee(graph, node))
        if node.kind == "op" and not node.macs:
            return operator_macs(graph, node, symbols)
        if node.kind == "call" and not node.is_bookkeeping and node.effect != "view":
            name = f"the external call {node.label}" if node.label else ""
            return at_least(0, name or "a call to a function that only a run can tell")
        if node.uncounted:
            return at_least(symbols.size(node.macs), node.uncounted)
        return exactly(symbols.size(node.macs))
