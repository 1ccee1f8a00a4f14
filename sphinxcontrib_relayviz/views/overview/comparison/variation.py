"""Finds out in what the units of a repeat differ.

Units are compared by fingerprints. Each vertex gets a number for what it is and for the numbers of
its operands, and a unit's fingerprint is the sorted list of those. So ``x - f(x)`` differs from
``f(x) - x``, and ``x + f(x)`` equals ``f(x) + x``, as in their pictures.
"""

from collections import Counter
from collections.abc import Callable, Container, Hashable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from ....graph import Node
from ....operators import operator
from ...graph.model import Vertex
from ..blocks import Block
from ..operations import QUANTISING, is_index
from ..role import Role

#: What a fingerprint takes in of each vertex.
_Aspect = Callable[[Vertex], Hashable]
#: The number of an operand that is no data: a weight, a constant or a mask.
_NO_DATA = -1


class Variation(NamedTuple):
    """How the units of a repeat differ. The first field that is set hides the later ones."""

    #: On the main path, they only differ in the order of some operands.
    operand_order: bool = False
    #: They have other operations on the main path, or other edges between them.
    structure: bool = False
    #: Some of ``shapes``, ``attributes``, ``constants`` and ``inputs``.
    aspects: tuple[str, ...] = ()
    #: They differ in what is seen once they are opened, such as reshapes or a kernel's body.
    details: bool = False


class Variations:
    """Compares the units of each repeat once."""

    def __init__(self, roles: Mapping[Vertex, Role]) -> None:
        self._roles = roles
        self._known: dict[tuple[Block, ...], Variation] = {}

    def of(self, repeat: Block) -> Variation:
        if (units := tuple(repeat.parts)) not in self._known:
            self._known[units] = self._compare(units)
        return self._known[units]

    def _compare(self, blocks: Sequence[Block]) -> Variation:
        if len({tuple([each.name for each in unit.operations]) for unit in blocks}) > 1:
            return Variation(structure=True)
        units = _Units(blocks, self._roles)
        inputs = ("inputs",) if units.only_some_share_an_input() else ()
        if not units.differ(_everything, on_main_path=False):
            return Variation(aspects=inputs)
        if units.differ(_operator):
            is_rewired = units.differ(_operator, in_order=False)
            return Variation(operand_order=not is_rewired, structure=is_rewired)
        aspects = tuple(name for name, aspect in _ASPECTS.items() if units.differ(aspect))
        return Variation(aspects=aspects + inputs, details=not aspects)


class _Units:
    """The units of one repeat, ready to be compared."""

    def __init__(self, blocks: Sequence[Block], roles: Mapping[Vertex, Role]) -> None:
        self._roles = roles
        self._numbers: dict[Hashable, int] = {}
        self._units = [dict.fromkeys(block.live_vertices) for block in blocks]
        inputs = [self._inputs(unit) for unit in self._units]
        self._shared = set.intersection(*inputs)
        # The first unit may read one value both as its state and as what all units share.
        self._first_is_usual = len(inputs[0]) == len(inputs[1])
        self._reads_ever_more = all(len(a) < len(b) for a, b in pairwise(inputs))

    def differ(self, aspect: _Aspect, on_main_path: bool = True, in_order: bool = True) -> bool:
        """Whether any two units have other fingerprints."""

        def fingerprint(unit: dict[Vertex, None], origin: _Aspect) -> list[int]:
            return self._fingerprint(unit, aspect, origin, on_main_path, in_order)

        # No unit comes before the first, so it is compared with the second in less detail.
        first, second = self._units[:2]
        origin = self._origin({}) if self._first_is_usual else lambda _: "outside"
        if fingerprint(first, origin) != fingerprint(second, origin):
            return True
        later = (fingerprint(unit, self._origin(before)) for before, unit in pairwise(self._units))
        expected = next(later)
        return any(each != expected for each in later)

    def only_some_share_an_input(self) -> bool:
        """Whether several units read a value from outside that others do not, such as a mask."""
        inside = {vertex for unit in self._units for vertex in unit}
        first, *later = (
            {source for vertex in unit for source in vertex.sources() if source not in inside}
            for unit in self._units
        )
        # The first unit has its state from outside too, which the second may read by a skip.
        readers = Counter(source for sources in later for source in sources)
        return any(
            number > 1 and number + (source in first) < len(self._units)
            for source, number in readers.items()
            if self._roles.get(source, Role.MAIN) <= Role.SIDE
        )

    def _is_data(self, vertex: Vertex) -> bool:
        return self._roles.get(vertex, Role.MAIN) <= Role.PLUMBING

    def _inputs(self, unit: dict[Vertex, None]) -> set[Vertex]:
        return {s for v in unit for s in v.sources() if s not in unit and self._is_data(s)}

    def _origin(self, before: dict[Vertex, None]) -> _Aspect:
        """Tells a unit's inputs apart: from the unit ``before``, shared by all, or its own."""
        return lambda v: ("before", v.node.op) if v in before else v if v in self._shared else "own"

    def _fingerprint(
        self,
        unit: dict[Vertex, None],
        aspect: _Aspect,
        origin: _Aspect,
        on_main_path: bool,
        in_order: bool,
    ) -> list[int]:
        numbers: dict[Vertex, int] = {}
        found = []
        for vertex in unit:
            operands = [self._operand(source, numbers, origin) for _, source, _ in vertex.operands]
            role = self._roles[vertex]
            if on_main_path and role is not Role.MAIN:
                # A reshape stands for the value that it rearranges.
                numbers[vertex] = max(operands) if role is Role.PLUMBING else _NO_DATA
                continue
            if self._reads_ever_more and operator(vertex.node.op).name == "concat":
                # Each layer of a dense block joins all earlier results, which is one structure.
                operands = [numbers[source] for source in vertex.sources() if source in numbers]
            if not in_order or operator(vertex.node.op).commutes:
                operands.sort()
            members = () if on_main_path else _members_taken(vertex, numbers)
            numbers[vertex] = self._number((aspect(vertex), *operands, *members))
            found.append(numbers[vertex])
        return sorted(found)

    def _operand(self, source: Vertex | Node, numbers: dict[Vertex, int], origin: _Aspect) -> int:
        if isinstance(source, Node):
            return _NO_DATA
        if source in numbers:
            return numbers[source]
        return self._number(origin(source)) if self._is_data(source) else _NO_DATA

    def _number(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))


def _members_taken(vertex: Vertex, unit: Container[Vertex]) -> list[str]:
    """The members that a vertex takes of its unit's tuples. Of a shared tuple, each has its own."""
    return [
        m for _, source, m in vertex.operands if m and isinstance(source, Vertex) and source in unit
    ]


def has_own_scales(node: Node) -> bool:
    """Whether a node's attributes and scalars are calibrated for its layer, as weights are."""
    return operator(node.op).name in QUANTISING


def _operator(vertex: Vertex) -> Hashable:
    return vertex.node.kind, vertex.node.op


def _shapes(vertex: Vertex) -> Hashable:
    return vertex.type, frozenset([source.type for _, source, _ in vertex.operands])


def _attributes(vertex: Vertex) -> Hashable:
    node = vertex.node
    return node.notes, () if has_own_scales(node) else tuple(node.attrs.items())


def _constants(vertex: Vertex) -> Hashable:
    """The scalars and indices that a vertex reads. Scales and a layer's number do not count."""
    values = [
        node.value
        for _, node in vertex.folded()
        if node.value is not None and (set(node.shape or ()) <= {1} or is_index(node.type))
    ]
    if not values or has_own_scales(vertex.node) or vertex.node.op.startswith("qnn."):
        return ()
    # A library is told which layer calls it, so as to find that layer's cache.
    is_library_call = vertex.node.label and not vertex.opens
    return tuple(each for each in values if not (is_library_call and isinstance(each, int)))


def _everything(vertex: Vertex) -> Hashable:
    node, region = vertex.node, vertex.region
    return (
        (node.kind, node.op, node.label, vertex.opens, region.backend, region.function.composite),
        _shapes(vertex),
        _attributes(vertex),
        _constants(vertex),
    )


_ASPECTS = {"shapes": _shapes, "attributes": _attributes, "constants": _constants}
