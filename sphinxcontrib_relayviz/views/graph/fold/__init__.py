"""Makes the view graph: chooses functions, puts bodies in place of calls, and folds plumbing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from ....graph import Graph, Node
from ..effects import NO_DATA
from ..effects.history import Branches
from ..effects.wiring import Site, wire_effects
from ..model import Operand, Region, Vertex, ViewGraph
from .operands import FOLDED, Connector, output_names

_PLUMBING = frozenset({"tuple", "getitem", "let", "var"})
#: Frames within frames stop being readable long before they stop being drawable.
_DEEPEST = 10


def functions_named(graph: Graph, name: str) -> list[int]:
    name = name.removeprefix("@")
    return [i for i, each in enumerate(graph.functions) if name in (each.name, each.composite)]


def fold(graph: Graph, roots: Sequence[int] = (), *, full: bool = False) -> ViewGraph:
    """The view graph of ``roots`` and all that they call. With ``full``, every node gets a vertex.

    A function with a single call stands in place of that call. Any other is drawn once, apart.
    """
    return _Folder(graph, roots or graph.entries, full or graph.form != "dataflow").view_graph()


class _Folder:
    def __init__(self, graph: Graph, roots: Sequence[int], full: bool) -> None:
        self.graph, self.nodes, self.full = graph, graph.nodes, full
        self.bodies: dict[int, list[int]] = defaultdict(list)
        for index, node in enumerate(graph.nodes):
            self.bodies[node.function].append(index)
        self.hidden = set() if full else self._plumbing()
        self.regions = {index: Region(graph.functions[index], root=True) for index in roots}
        #: Nodes that stand for another: a parameter for its argument, a call for its result.
        self.aliases: dict[int, int] = {}
        self.vertices: dict[int, Vertex] = {}
        self.order: list[Vertex] = []
        self.sites: dict[Vertex, Site] = defaultdict(Site)
        self._reach_callees()

    def view_graph(self) -> ViewGraph:
        branches = _branches(self.nodes)
        for index, region in self.regions.items():
            if region.parent is None:
                for node_id, around in self._program_order(index, branches):
                    vertex = self._add(node_id, self.regions[self.nodes[node_id].function])
                    self.sites[vertex] = Site(branches=around)
                if (result := region.function.result) is not None:
                    region.output = self._add_output(region, result)
        connector = Connector(self.nodes, self.hidden, self.aliases, self.vertices)
        for vertex in self.order:
            self.sites[vertex] = self.sites[vertex]._replace(inputs=connector.connect(vertex))
        self.order = [each for v in self.order for each in (*connector.before.get(v, ()), v)]
        if self.graph.form == "dataflow":
            # Their reader has wired TIR functions by last writer already.
            wire_effects([v for v in self.order if v.region.function.kind != "tir"], self.sites)
        self._narrow_tuples()
        for region in self.regions.values():
            region.is_nest = self.graph.form == "nest"
        if self.graph.form == "nest" and len(self.regions) > 1:
            self._head_nests()
        return ViewGraph(self.order, self.graph.form)

    def _head_nests(self) -> None:
        """An outline has no frames, so each function's name stands above its loops."""
        vertices, self.order = self.order, []
        for region, body in groupby(vertices, lambda vertex: vertex.region):
            name = region.function.name
            head = Vertex(Node("definition", name=name, label=name, family="call"), region)
            self.order.append(head)
            for vertex in body:
                vertex.operands = vertex.operands or [Operand("", head)]
                self.order.append(vertex)

    def _plumbing(self) -> set[int]:
        """The nodes that get no card, function values that are only ever called among them."""
        used = {function.result for function in self.graph.functions}
        hidden = set()
        # Once Relay has allocations, nearly every value is wrapped in a note of its device.
        lowered = {node.function for node in self.nodes if node.effect == "allocate"}
        for index in reversed(range(len(self.nodes))):
            node = self.nodes[index]
            if (
                node.kind in _PLUMBING
                or (node.kind == "function" and index not in used)
                or (node.op == "on_device" and node.function in lowered)
            ):
                hidden.add(index)
            if node.kind != "var" or index in used:
                used.update(node.inputs[1:] if node.kind == "let" else node.inputs)
        return hidden

    def _reach_callees(self) -> None:
        mentions: dict[int, list[int]] = defaultdict(list)
        pending = list(self.regions)
        for function in pending:
            for index in self.bodies[function]:
                if (callee := self.nodes[index].callee) is None:
                    continue
                if index not in self.hidden:
                    mentions[callee].append(index)
                if callee not in self.regions:
                    self.regions[callee] = Region(self.graph.functions[callee])
                    pending.append(callee)
        for callee, (first, *others) in mentions.items():
            if not others and self._can_inline(first, callee):
                call, region = self.nodes[first], self.regions[callee]
                assert region.function.result is not None
                region.parent = self.regions[call.function]
                self.aliases.update(zip(region.function.params, call.inputs, strict=True))
                self.aliases[first] = region.function.result
                self.hidden.update((first, *region.function.params))

    def _can_inline(self, call_id: int, callee: int) -> bool:
        call, region = self.nodes[call_id], self.regions[callee]
        function, around = region.function, list(self.regions[call.function].lineage())
        return (
            not self.full
            and not region.root
            and call.kind == "call"
            and function.kind != "tir"
            and function.result is not None
            and len(function.params) == len(call.inputs)
            and region not in around
            and len(around) < _DEEPEST
            # A body with no card of its own would leave no trace of the call.
            and any(
                self.nodes[index].kind not in {"input", *_PLUMBING, *FOLDED}
                for index in self.bodies[callee]
            )
        )

    def _program_order(
        self, function: int, branches: dict[int, Branches]
    ) -> Iterator[tuple[int, Branches]]:
        stack: list[tuple[Iterator[int], Branches]] = [(iter(self.bodies[function]), ())]
        while stack:
            index = next(stack[-1][0], None)
            if index is None:
                stack.pop()
                continue
            around = stack[-1][1] + branches.get(index, ())
            if index in self.aliases and (callee := self.nodes[index].callee) is not None:
                stack.append((iter(self.bodies[callee]), around))
            elif index not in self.hidden and (self.full or self.nodes[index].kind not in FOLDED):
                yield index, around

    def _add(self, node_id: int, region: Region) -> Vertex:
        node = self.nodes[node_id]
        if node.callee is not None and not node.label:
            callee = self.graph.functions[node.callee]
            node = replace(node, label=callee.name or callee.composite)
        vertex = self.vertices[node_id] = Vertex(node, region, node.type, position=node_id)
        if node.callee is not None and self.bodies[node.callee]:
            vertex.opens = self.regions.get(node.callee)
        self.order.append(vertex)
        return vertex

    def _add_output(self, region: Region, result: int) -> Vertex:
        names = output_names(region.function)
        name = names[0] if len(names) == 1 else ""
        # Relay has a closing brace after its result, where TVMScript ends on `return`.
        # A kernel returns nothing: its last line belongs to the card that computes it.
        ends = () if region.function.kind == "tir" else region.function.lines[1:]
        lines = tuple(last - (self.graph.ir == "relay") for last in ends) * 2
        node = Node("output", name=name, label="output" if region.root else "return", lines=lines)
        self.order.append(Vertex(node, region, self.nodes[result].type))
        return self.order[-1]

    def _narrow_tuples(self) -> None:
        """Where only the first member of a result is used, as of batch_norm, show that alone."""
        used: dict[Vertex, set[str]] = defaultdict(set)
        for vertex in self.order:
            for role, source, member in vertex.operands:
                if isinstance(source, Vertex) and role not in NO_DATA:
                    used[source].add(member)
        narrowed = {v for v, members in used.items() if members == {".0"} and _has_main_result(v)}
        for vertex in narrowed:
            whole = vertex.type
            vertex.type = whole.fields[0] if whole and whole.fields else whole
        for vertex in self.order if narrowed else ():
            for position, (role, source, _) in enumerate(vertex.operands):
                if isinstance(source, Vertex) and source in narrowed:
                    vertex.operands[position] = Operand(role, source)


def _has_main_result(vertex: Vertex) -> bool:
    """The parts of a split are equals, so it matters which of them is taken."""
    node = vertex.node
    return (node.kind == "op" or bool(node.writes)) and "split" not in (node.label or node.op)


def _branches(nodes: Sequence[Node]) -> dict[int, Branches]:
    """The branches of its own function that each node is in, if any."""
    found: dict[int, Branches] = defaultdict(tuple)
    for index in reversed(range(len(nodes))):
        starts = nodes[index].branches
        for branch, start in enumerate(starts):
            for inner in range(start, (*starts, index)[branch + 1]):
                if nodes[inner].function == nodes[index].function:
                    found[inner] += ((index, branch),)
    return found
