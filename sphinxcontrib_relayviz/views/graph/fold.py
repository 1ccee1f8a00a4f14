"""Makes the view graph: chooses functions, puts bodies in place of calls, and folds plumbing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from ...graph import Function, Graph, Node
from .effects import NO_DATA
from .effects.wiring import Branches, Site, wire_effects
from .model import Operand, Region, Vertex, ViewGraph

_PLUMBING = frozenset({"tuple", "getitem", "let", "var"})
_FOLDED = frozenset({"weight", "constant"})
#: Frames within frames stop being readable long before they stop being drawable.
_DEEPEST = 10
_GENERATED = re.compile(r"(lv|gv)?[\d_]*")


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
        self.sites: dict[Vertex, Site] = {}
        #: The members of packed weights, by the tuple's id and the way into it.
        self.members: dict[tuple[int, str], Node] = {}
        #: The cards of nodes that would have none, by the node's `id`, and those before each user.
        self.late: dict[int, Vertex] = {}
        self.before: dict[Vertex, list[Vertex]] = defaultdict(list)
        self._reach_callees()

    def view_graph(self) -> ViewGraph:
        branches = _branches(self.nodes)
        for index, region in self.regions.items():
            if region.parent is None:
                for node_id, around in self._program_order(index, branches):
                    vertex = self._add(node_id, self.regions[self.nodes[node_id].function])
                    self.sites[vertex] = Site(node_id, branches=around)
                if (result := region.function.result) is not None:
                    region.output = self._add_output(region, result)
                    self.sites[region.output] = Site()
        for vertex in self.order:
            self._connect(vertex)
        self.order = [each for v in self.order for each in (*self.before.get(v, ()), v)]
        if self.graph.form == "dataflow":
            # Their reader has wired TIR functions by last writer already.
            wire_effects([v for v in self.order if v.region.function.kind != "tir"], self.sites)
        self._narrow_tuples()
        if self.graph.form == "nest" and len(self.regions) > 1:
            self._head_nests()
        return ViewGraph(self.order, self.graph.form)

    def _connect(self, vertex: Vertex) -> None:
        node, function = vertex.node, vertex.region.function
        is_output = vertex is vertex.region.output
        inputs = (function.result or 0,) if is_output else node.inputs
        origins, places = [], []
        skipped = int(node.roles[:1] == ("callee",))
        for position, source in enumerate(inputs):
            role = node.roles[position] if node.roles else ""
            for within, operand in self._operands(role, source, vertex):
                vertex.operands.append(operand)
                origins.append(position)
                # The members of a lone tuple count as operands themselves, as those of `concat` do.
                own = (position - skipped,) * (
                    role != "callee" and not (within and len(inputs) == 1)
                )
                places.append(own + within)
        self.sites[vertex] = self.sites[vertex]._replace(inputs=origins)
        if any(place != (position,) for position, place in enumerate(places)):
            vertex.places = tuple(places)
        if is_output and len(names := _output_names(function)) > 1:
            for at, (member, *_) in enumerate(places):
                if member < len(names) and len(places) > 1:
                    vertex.operands[at] = vertex.operands[at]._replace(role=names[member])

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
            elif index not in self.hidden and (self.full or self.nodes[index].kind not in _FOLDED):
                yield index, around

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
        names = _output_names(region.function)
        name = names[0] if len(names) == 1 else ""
        # Relay has a closing brace after its result, where TVMScript ends on `return`.
        lines = tuple(last - (self.graph.ir == "relay") for last in region.function.lines[1:]) * 2
        node = Node("output", name=name, label="output" if region.root else "return", lines=lines)
        self.order.append(Vertex(node, region, self.nodes[result].type))
        return self.order[-1]

    def _operands(
        self, role: str, source: int, user: Vertex
    ) -> Iterator[tuple[tuple[int, ...], Operand]]:
        """What ``source`` comes to once aliases are followed, each with its place in tuples."""
        pending: list[tuple[int, tuple[int, ...]]] = [(source, ())]
        while pending:
            start, within = pending.pop()
            index, items = self._resolve(start)
            node = self.nodes[index]
            member = "".join(f".{item.attrs['index']}" for item in items)
            if index in self.vertices:
                yield within, Operand(role, self.vertices[index], member)
            elif node.kind == "tuple" and (literal := self._literal(node, user)):
                yield within, Operand(role, literal)
            elif node.kind == "tuple":
                pending += reversed([(each, (*within, i)) for i, each in enumerate(node.inputs)])
            elif node.kind not in _FOLDED:
                yield within, Operand(role, self._add_late(node, user), member)
            else:
                node = self._member(index, member, items[-1]) if items else node
                has_card = id(node) in self.late or user.node.kind in ("output", "if", "match")
                yield within, Operand(role, self._add_late(node, user) if has_card else node)

    def _literal(self, node: Node, user: Vertex) -> Node | None:
        """A tuple of plain numbers, such as the axes of a slice, as one constant."""
        members = [self.nodes[each] for each in node.inputs]
        are_plain = all(each.kind == "constant" and each.shape is None for each in members)
        if not (members and are_plain and user.node.kind == "op"):
            return None
        return Node("constant", node.function, value=tuple(each.value for each in members))

    def _member(self, index: int, member: str, item: Node) -> Node:
        """One weight of a packed tuple of them, which ``item`` takes out."""
        if (index, member) not in self.members:
            packed = self.nodes[index]
            name = packed.name + member if _GENERATED.fullmatch(item.name) else item.name
            self.members[index, member] = replace(
                item,
                kind=packed.kind,
                name=name,
                inputs=(),
                attrs={},
                defaults=(),
                dataflow_block=0,
            )
        return self.members[index, member]

    def _add_late(self, node: Node, user: Vertex) -> Vertex:
        """A card for a constant that is itself a result, or for a value captured from outside."""
        if id(node) not in self.late:
            is_captured = node.kind not in _FOLDED
            shown = (
                Node("input", name=node.name or node.op, type=node.type) if is_captured else node
            )
            vertex = self.late[id(node)] = Vertex(shown, user.region, node.type)
            self.before[user].append(vertex)
            self.sites[vertex] = Site()
        return self.late[id(node)]

    def _resolve(self, index: int) -> tuple[int, list[Node]]:
        """The node behind all plumbing, and the `getitem`s that lead from it, in their order."""
        items: list[Node] = []
        while index in self.hidden:
            node = self.nodes[index]
            if index in self.aliases:
                index = self.aliases[index]
            elif node.kind in ("let", "var") and node.inputs:
                index = node.inputs[-1]
            elif node.kind == "getitem" and isinstance(node.attrs.get("index"), int):
                items.append(node)
                index = node.inputs[0]
            elif node.kind == "tuple" and items and _index(items[-1]) < len(node.inputs):
                index = node.inputs[_index(items.pop())]
            else:
                break
        return index, items[::-1]

    def _narrow_tuples(self) -> None:
        """Where only the first member of a result is used, as of batch_norm, show that alone."""
        used: dict[Vertex, set[str]] = defaultdict(set)
        for vertex in self.order:
            for role, source, member in vertex.operands:
                if isinstance(source, Vertex) and role not in NO_DATA:
                    used[source].add(member)
        narrowed = {
            v
            for v, members in used.items()
            if members == {".0"} and (v.node.kind == "op" or v.node.writes)
        }
        for vertex in narrowed:
            whole = vertex.type
            vertex.type = whole.fields[0] if whole and whole.fields else whole
        for vertex in self.order if narrowed else ():
            for position, (role, source, _) in enumerate(vertex.operands):
                if isinstance(source, Vertex) and source in narrowed:
                    vertex.operands[position] = Operand(role, source)


def _index(item: Node) -> int:
    index = item.attrs["index"]
    assert isinstance(index, int)
    return index


def _output_names(function: Function) -> list[str]:
    names = function.attrs.get("output_names") or function.attrs.get("output_tensor_names")
    return list(map(str, names)) if isinstance(names, tuple) else []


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
