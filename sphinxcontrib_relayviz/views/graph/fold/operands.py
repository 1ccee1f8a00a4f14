"""The operands of each vertex, seen through tuples, names and calls that stand open."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from ....graph import Function, Node
from ..model import Operand, Vertex

#: The kinds of node that are written on their users' cards.
FOLDED = frozenset({"weight", "constant"})
_GENERATED = re.compile(r"(lv|gv)?[\d_]*")


class Connector:
    def __init__(
        self,
        nodes: Sequence[Node],
        hidden: Collection[int],
        aliases: Mapping[int, int],
        vertices: Mapping[int, Vertex],
    ) -> None:
        self.nodes, self.hidden, self.aliases, self.vertices = nodes, hidden, aliases, vertices
        #: The members of packed weights, by the tuple's id and the way into it.
        self.members: dict[tuple[int, str], Node] = {}
        #: The cards of nodes that would have none, by the node's `id`, and those before each user.
        self.late: dict[int, Vertex] = {}
        self.before: dict[Vertex, list[Vertex]] = defaultdict(list)

    def connect(self, vertex: Vertex) -> list[int]:
        """Give it its operands, and return the position of the input that each comes from."""
        node, function = vertex.node, vertex.region.function
        is_output = vertex is vertex.region.output
        inputs = (function.result or 0,) if is_output else node.inputs
        origins, places = list[int](), list[tuple[int, ...]]()
        skipped = int(node.roles[:1] == ("callee",))
        for position, source in enumerate(inputs):
            role = node.roles[position] if node.roles else ""
            if role != "callee" and (plain := self.vertices.get(source)):
                vertex.operands.append(Operand(role, plain))
                origins.append(position)
                places.append((position - skipped,))
                continue
            for within, operand in self._operands(role, source, vertex):
                vertex.operands.append(operand)
                origins.append(position)
                # The members of a lone tuple count as operands themselves, as those of `concat` do.
                is_lone = within and len(inputs) == 1
                places.append(
                    within if is_lone or role == "callee" else (position - skipped, *within)
                )
        if any(place != (position,) for position, place in enumerate(places)):
            vertex.places = tuple(places)
        if is_output and len(names := output_names(function)) > 1:
            for at, place in enumerate(places):
                if len(place) == 1 and len(places) > 1 and place[0] < len(names):
                    vertex.operands[at] = vertex.operands[at]._replace(role=names[place[0]])
        return origins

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
            elif node.kind not in FOLDED:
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
        """The weight that ``item`` takes out of a packed tuple, which is its one input."""
        if (index, member) not in self.members:
            packed = self.nodes[index]
            name = packed.name + member if _GENERATED.fullmatch(item.name) else item.name
            self.members[index, member] = replace(
                item,
                kind=packed.kind,
                name=name,
                inputs=(index,),
                attrs={},
                defaults=(),
                dataflow_block=0,
            )
        return self.members[index, member]

    def _add_late(self, node: Node, user: Vertex) -> Vertex:
        """A card for a constant that is itself a result, or for a value captured from outside."""
        if id(node) not in self.late:
            is_captured = node.kind not in FOLDED
            shown = (
                Node("input", name=node.name or node.op, type=node.type) if is_captured else node
            )
            vertex = self.late[id(node)] = Vertex(shown, user.region, node.type)
            self.before[user].append(vertex)
        return self.late[id(node)]

    def _resolve(self, index: int) -> tuple[int, list[Node]]:
        """The node behind all plumbing, and the `getitem`s that lead from it, in their order."""
        items: list[Node] = []
        while index in self.hidden:
            node = self.nodes[index]
            if index in self.aliases:
                index = self.aliases[index]
            elif (node.kind in ("let", "var") or node.effect == "view") and node.inputs:
                index = node.inputs[-1]
            elif node.kind == "getitem" and isinstance(node.attrs.get("index"), int):
                items.append(node)
                index = node.inputs[0]
            elif node.kind == "tuple" and items and _index(items[-1]) < len(node.inputs):
                index = node.inputs[_index(items.pop())]
            else:
                break
        return index, items[::-1]


def _index(item: Node) -> int:
    index = item.attrs["index"]
    assert isinstance(index, int)
    return index


def output_names(function: Function) -> list[str]:
    names = function.attrs.get("output_names") or function.attrs.get("output_tensor_names")
    return list(map(str, names)) if isinstance(names, tuple) else []
