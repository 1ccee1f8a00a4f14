"""Which memory each value stands for, through views, tuples and calls that work in place."""

import re
from functools import cache
from math import inf, prod
from typing import NamedTuple

from ....graph import Node, Type
from ..model import Operand, Vertex

#: The kinds of vertex whose value is that of their last operand.
_NAMES = frozenset({"var", "let", "match_cast"})


class Stretch(NamedTuple):
    """Some bytes of one piece of memory."""

    #: The `id` of the vertex or weight that the memory came from, and which member of it.
    owner: int
    member: str = ""
    start: float = 0
    stop: float = inf
    #: False if it lies somewhere within those bytes, and need not fill them.
    exact: bool = True
    #: The vertex that made it as an empty buffer. None if it came with contents.
    made_by: Vertex | None = None

    def overlaps(self, other: "Stretch") -> bool:
        shared = _within(self.member, other.member) or _within(other.member, self.member)
        return shared and self.start < other.stop and other.start < self.stop

    def covers(self, other: "Stretch") -> bool:
        spans = self.exact and self.start <= other.start and other.stop <= self.stop
        return self is other or (spans and _within(other.member, self.member))


class Memory:
    def __init__(self) -> None:
        #: For each vertex that is known to stand for certain memory: that of each of its members.
        self._known: dict[Vertex, list[tuple[str, Stretch]]] = {}

    def stretches(self, operand: Operand) -> list[Stretch]:
        return [stretch for _, stretch in self._members(operand)]

    def declare(self, vertex: Vertex, written: dict[int, Operand]) -> None:
        """Call in program order, with the operands that it writes by their input's position."""
        node, operands = vertex.node, vertex.operands
        known: list[tuple[str, Stretch]] = []
        if node.effect == "allocate":
            known = [("", Stretch(id(vertex), stop=_bytes(node.type), made_by=vertex))]
        elif node.effect in ("place", "view") and operands:
            known = [("", _part(each, vertex)) for each in self.stretches(operands[0])]
        elif node.kind in _NAMES and operands:
            known = self._members(operands[-1])
        elif node.kind == "getitem" and operands:
            member = f"{operands[0].member}.{node.attrs.get('index')}"
            known = self._members(operands[0]._replace(member=member))
        elif node.kind == "tuple":
            for index, each in enumerate(operands):
                known += [(f".{index}{member}", stretch) for member, stretch in self._members(each)]
        elif node.branches or makes_closure(node):
            # Whichever branch runs, or all that is captured. Members of tuples are not told apart.
            known = [("", stretch) for each in operands[1:] for stretch in self.stretches(each)]
        else:
            for position, member in results_in_place(node).items():
                stretches = self.stretches(written[position]) if position in written else []
                known += [(member, stretch) for stretch in stretches]
        if known:
            self._known[vertex] = known

    def _members(self, operand: Operand) -> list[tuple[str, Stretch]]:
        _, source, wanted = operand
        if isinstance(source, Node):
            return [("", Stretch(id(source)))] if source.kind == "weight" else []
        found = [
            (member[len(wanted) :], stretch)
            for member, stretch in self._known.get(source, ())
            if _within(member, wanted) or _within(wanted, member)
        ]
        # A weight may have a card in one place and be folded into its user in another.
        owner = source.node if source.node.kind == "weight" else source
        return found or [("", Stretch(id(owner), wanted))]


def makes_closure(node: Node) -> bool:
    """Whether its result holds a function and the operands after it, which a call may write."""
    return (node.label or node.op) in ("relax.make_closure", "vm.builtin.make_closure")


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


@cache
def dtype_bits(dtype: str) -> int:
    """0 if its name does not tell."""
    width = re.search(r"(?:int|float|\])(\d+)", dtype)
    lanes = re.search(r"x(\d+)$", dtype)
    bits = 8 if dtype.startswith("bool") else int(width[1]) if width else 0
    return bits * int(lanes[1] if lanes else 1)


def element_bytes(dtype: str) -> int | None:
    return -(-dtype_bits(dtype) // 8) or None


def _part(whole: Stretch, vertex: Vertex) -> Stretch:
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
