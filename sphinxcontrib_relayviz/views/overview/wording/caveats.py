"""The words after a repeat's title: how its units differ, stand, and share their weights."""

from collections.abc import Mapping, Sequence

from ...graph.model import Vertex
from ..blocks import Block, reads_among
from ..bodies import Bodies
from ..comparison.earlier_units import earlier_units
from ..comparison.sharing import SharedWeights
from ..comparison.variation import Variations
from ..role import Role
from .titles import is_residual

_SHARING = {"all": "shared weights", "some": "some shared weights", "none": ""}


class Caveats:
    """Words each repeat once, though every picture that is tried for the page asks again."""

    def __init__(self, bodies: Bodies, roles: Mapping[Vertex, Role]) -> None:
        self._bodies, self._sources = bodies, bodies.sources
        self._has_marks = any(vertex.mark for vertex in bodies.users)
        self._earlier: dict[Block, int | None] = {}
        self.variations = Variations(roles)
        self._weights = SharedWeights(bodies, roles)
        self._relations: dict[Block, list[str]] = {}

    def of(self, block: Block, is_stacked: bool = False) -> list[str]:
        """The caveats of a repeat. If it ``is_stacked``, one unit's cards stand for them all."""
        if not block.is_repeat:
            return []
        if block not in self._relations:
            self._relations[block] = [self._arrangement(block), _SHARING[self._weights.of(block)]]
        return list(filter(None, (self._difference(block, is_stacked), *self._relations[block])))

    def was(self, blocks: Sequence[Block]) -> str:
        """Such as ``was ×2``, for repeats that all had that other number of units a step ago."""
        if not self._has_marks or not all(block.is_repeat for block in blocks):
            return ""
        for block in blocks:
            if block not in self._earlier:
                self._earlier[block] = earlier_units(block, self._bodies)
        first, *others = {self._earlier[block] for block in blocks}
        return f"was ×{first:,}" if first and not others else ""

    def _difference(self, repeat: Block, is_stacked: bool) -> str:
        units = repeat.parts
        if {unit.kind for unit in units} == {"residual", "unit"}:
            skips = [unit for unit in units if unit.kind == "residual"]
            if all(map(is_residual, skips)):
                return f"{len(skips)} with a skip"
        variation = self.variations.of(repeat)
        if variation.aspects:
            *others, last = variation.aspects
            return " and ".join(filter(None, (", ".join(others), last))) + " vary"
        # The cards of a stacked repeat are true of each unit, so what differs is inside them.
        if variation.operand_order or (variation.structure and not is_stacked):
            return "structure varies"
        return "details vary" if variation.structure or variation.details else ""

    def _arrangement(self, repeat: Block) -> str:
        if repeat.kind == "parallel":
            return "side by side"
        units = repeat.parts
        # The first three tell whether it is worth looking at the rest.
        for some in (units[:3], units):
            reads = reads_among(some, self._sources)
            if len(some) < 3 or any(len(reads[unit]) != n for n, unit in enumerate(some)):
                return ""
        return "each reads all before it"
