"""Which memory each value stands for, through views, tuples and calls that work in place."""

import re
from math import inf, prod
from typing import NamedTuple

from ....graph import Node, Type
from ..model import Operand, Vertex

#: The kinds of vertex whose value is that of their last operand.
_NAMES = frozenset({"var", "let", "match_cast"})


class Extent(NamedTuple):
    """A stretch of memory."""

    #: The `id` of the vertex or weight that the memory came from, and which member of it.
    owner: int
    member: str = ""
    start: float = 0
    stop: float = inf
    #: False if it lies somewhere within those bytes, and need not fill them.
    exact: bool = True
    #: The vertex that made it as an empty buffer. None if it came with contents.
    made_by: Vertex | None = None

    def overlaps(self, other: "Extent") -> bool:
        shared = _within(self.member, other.member) or _within(other.member, self.member)
        return shared and self.start < other.stop and other.start < self.stop

    def covers(self, other: "Extent") -> bool:
        spans = self.exact and self.start <= other.start and other.stop <= self.stop
        return self is other or (spans and _within(other.member, self.member))


class Memory:
    def __init__(self) -> None:
        #: For each vertex that is known to stand for certain memory: that of each of its members.
        self._known: dict[Vertex, list[tuple[str, Extent]]] = {}

    def extents(self, operand: Operand) -> list[Extent]:
        return [extent for _, extent in self._members(operand)]

    def declare(self, vertex: Vertex, written: dict[int, Operand]) -> None:
        """Call in program order, with the operands that it writes by their input's position."""
        node, operands = vertex.node, vertex.operands
        known: list[tuple[str, Extent]] = []
        if node.effect == "allocate":
            known = [("", Extent(id(vertex), stop=_bytes(node.type), made_by=vertex))]
        elif node.effect in ("place", "view") and operands:
            known = [("", _part(each, vertex)) for each in self.extents(operands[0])]
        elif node.kind in _NAMES and operands:
            known = self._members(operands[-1])
        elif node.kind == "getitem" and operands:
            member = f"{operands[0].member}.{node.attrs.get('index')}"
            known = self._members(operands[0]._replace(member=member))
        elif node.kind == "tuple":
            for index, each in enumerate(operands):
                known += [(f".{index}{member}", extent) for member, extent in self._members(each)]
        elif node.branches:
            # Whichever branch runs. Members of tuples are not told apart.
            known = [("", extent) for each in operands[1:] for extent in self.extents(each)]
        else:
            for position, member in results_in_place(node).items():
                extents = self.extents(written[position]) if position in written else []
                known += [(member, extent) for extent in extents]
        if known:
            self._known[vertex] = known

    def _members(self, operand: Operand) -> list[tuple[str, Extent]]:
        _, source, wanted = operand
        if isinstance(source, Node):
            return [("", Extent(id(source)))] if source.kind == "weight" else []
        found = [
            (member[len(wanted) :], extent)
            for member, extent in self._known.get(source, ())
            if _within(member, wanted) or _within(wanted, member)
        ]
        # A weight may have a card in one place and be folded into its user in another.
        owner = source.node if source.node.kind == "weight" else source
        return found or [("", Extent(id(owner), wanted))]


def results_in_place(node: Node) -> dict[int, str]:
    """For each input that a call overwrites and returns, the member of its result that it is."""
    targets = node.attrs.get("inplace_indices")
    if not isinstance(targets, tuple):
        return {}
    is_tuple = len(targets) > 1
    return {
        target: f".{index}" * is_tuple
        for index, target in enumerate(targets)
        if isinstance(target, int) and target >= 0
    }


def element_bytes(dtype: str) -> int | None:
    if dtype == "bool":
        return 1
    found = re.fullmatch(r"[a-z]+(\d+)(?:_\w+?)?(?:x(\d+))?", dtype)
    return -(-int(found[1]) * int(found[2] or 1) // 8) if found else None


def _part(whole: Extent, vertex: Vertex) -> Extent:
    node, size = vertex.node, _bytes(vertex.node.type)
    made_by = vertex if node.effect == "place" else whole.made_by
    if "reshape" in (node.label or node.op) or len(vertex.operands) == 1:
        return whole
    if not whole.exact or not isinstance(node.offset, int):
        return whole._replace(exact=False, made_by=made_by)
    start = whole.start + node.offset
    stop = min(start + size, whole.stop)
    return whole._replace(start=start, stop=stop, exact=size < inf, made_by=made_by)


def _bytes(tensor: Type | None) -> float:
    unit = element_bytes(tensor.dtype) if tensor else None
    if tensor is None or unit is None or tensor.shape is None:
        return inf
    return unit * prod(size if isinstance(size, int) else inf for size in tensor.shape) or unit


def _within(member: str, outer: str) -> bool:
    return f"{member}.".startswith(f"{outer}.")
