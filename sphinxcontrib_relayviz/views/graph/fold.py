"""Makes the view graph: chooses functions, puts bodies in place of calls, and folds plumbing."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from ...graph import Graph, Node
from .model import Operand, Region, Vertex, ViewGraph

_PLUMBING = frozenset({"tuple", "getitem", "let", "var"})
_FOLDED = frozenset({"weight", "constant"})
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
        self._reach_callees()

    def view_graph(self) -> ViewGraph:
        outputs = []
        for index, region in self.regions.items():
            if region.parent is None:
                for node_id in self._program_order(index):
                    self._add(node_id, self.regions[self.nodes[node_id].function])
                if (result := region.function.result) is not None:
                    region.output = self._add_output(region, result)
                    outputs.append((region.output, result))
        for node_id, vertex in list(self.vertices.items()):
            node = self.nodes[node_id]
            for role, source in zip(
                node.roles or [""] * len(node.inputs), node.inputs, strict=True
            ):
                vertex.operands += self._operands(role, source, vertex)
        for vertex, result in outputs:
            vertex.operands += self._operands("", result, vertex)
        self._narrow_tuples()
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
        for index in reversed(range(len(self.nodes))):
            node = self.nodes[index]
            if node.kind in _PLUMBING or (node.kind == "function" and index not in used):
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
                self.nodes[index].kind not in {"input", *_PLUMBING, *_FOLDED}
                for index in self.bodies[callee]
            )
        )

    def _program_order(self, function: int) -> Iterator[int]:
        stack = [iter(self.bodies[function])]
        while stack:
            index = next(stack[-1], None)
            if index is None:
                stack.pop()
            elif index in self.aliases and (callee := self.nodes[index].callee) is not None:
                stack.append(iter(self.bodies[callee]))
            elif index not in self.hidden and (self.full or self.nodes[index].kind not in _FOLDED):
                yield index

    def _add(self, node_id: int, region: Region) -> Vertex:
        node = self.nodes[node_id]
        if node.callee is not None and not node.label:
            callee = self.graph.functions[node.callee]
            node = replace(node, label=callee.name or callee.composite)
        vertex = self.vertices[node_id] = Vertex(node, region, node.type)
        if node.callee is not None and self.bodies[node.callee]:
            vertex.opens = self.regions.get(node.callee)
        self.order.append(vertex)
        return vertex

    def _add_output(self, region: Region, result: int) -> Vertex:
        node = Node("output", label="output" if region.root else "return")
        self.order.append(Vertex(node, region, self.nodes[result].type))
        return self.order[-1]

    def _operands(self, role: str, source: int, user: Vertex) -> Iterator[Operand]:
        """What ``source`` comes to once aliases are followed and tuples are spread."""
        pending = [source]
        while pending:
            index, members = self._resolve(pending.pop())
            node = self.nodes[index]
            if index in self.vertices:
                yield Operand(role, self.vertices[index], "".join(f".{m}" for m in members))
            elif node.kind == "tuple":
                pending += reversed(node.inputs)
            elif node.kind in _FOLDED and user.node.kind not in ("output", "if", "match"):
                yield Operand(role, node)
            else:
                yield Operand(role, self._add_late(index, user))

    def _add_late(self, index: int, user: Vertex) -> Vertex:
        """A card for a constant that is itself a result, or for a value captured from outside."""
        node = self.nodes[index]
        if node.kind not in _FOLDED:
            node = Node("input", name=node.name or node.op, type=node.type)
        self.vertices[index] = Vertex(node, user.region, node.type)
        self.order.insert(self.order.index(user), self.vertices[index])
        return self.vertices[index]

    def _resolve(self, index: int) -> tuple[int, list[int]]:
        members: list[int] = []
        while index in self.hidden:
            node = self.nodes[index]
            if index in self.aliases:
                index = self.aliases[index]
            elif node.kind in ("let", "var") and node.inputs:
                index = node.inputs[-1]
            elif node.kind == "getitem" and isinstance(member := node.attrs.get("index"), int):
                members.append(member)
                index = node.inputs[0]
            elif node.kind == "tuple" and members and members[-1] < len(node.inputs):
                index = node.inputs[members.pop()]
            else:
                break
        return index, members[::-1]

    def _narrow_tuples(self) -> None:
        """Where only the first member of a result is used, as of batch_norm, show that alone."""
        uses = Counter(
            source
            for source, _ in {
                (operand.source, operand.member)
                for vertex in self.order
                for operand in vertex.operands
                if isinstance(operand.source, Vertex)
            }
        )
        for vertex in self.order:
            for position, (role, source, member) in enumerate(vertex.operands):
                if member == ".0" and isinstance(source, Vertex) and uses[source] == 1:
                    whole = source.node.type
                    if source.node.kind == "op":
                        source.type = whole.fields[0] if whole and whole.fields else whole
                        vertex.operands[position] = Operand(role, source)
