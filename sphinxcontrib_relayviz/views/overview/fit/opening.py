"""Chooses which blocks of a picture stand open, so that most of its room goes to most work."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Sequence, Set
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from math import ceil

from ...graph.model import Vertex
from ..blocks import Block, attends, reads_among
from ..bodies import Bodies
from ..comparison.likeness import Likeness, subrepeat
from ..comparison.variation import Variations
from ..wording.stacks import sublayers
from ..wording.titles import describe
from .boxes import SINGLE_OPERATIONS, Box, boxes_of_parts, outline_of
from .preferences import (
    LARGE_SHARE,
    deserves_opening,
    is_numbered,
    shows_its_parts_in_a_layer,
    stands_alone,
    work_of,
)

#: A first picture with no more cards than this, inputs and outputs aside, opens even an idiom.
#: With a higher limit, "embedding, layers, head" would be opened, which says enough.
_TOO_FEW_CARDS = 2
#: Up to this many cards, a first picture shows the layers of a stem. With a higher limit, they
#: would take the room of larger blocks. With a lower, a small model would hide them for nothing.
_CARDS_WITH_ROOM_TO_SPARE = 20
#: Small neighbours are joined to make room in a large block, but this many cards, and this share
#: of them, stay. With less, the outline of the model is lost. With more, the block stays closed.
_FEWEST_KEPT, _SHARE_KEPT = 14, 0.6
#: An open block has this many cards at most, as more outgrow a page. With room for fewer than
#: the other number it stays closed, as runs of its parts would say less than its card.
_MOST_PARTS, _FEWEST_PARTS = 24, 4
#: A list of modules is the levels of a U-Net if so many each have a skip. Any list has two with
#: edges of their own, its first and last.
_FEWEST_LEVELS = 3


@dataclass
class _Picture:
    """One picture while its boxes are being opened."""

    top: Box
    budget: int
    #: The blocks that the author wants open.
    wanted: Collection[Block]
    is_first: bool
    #: The boxes that have had their turn, and the outlines of the units of open sequences.
    tried: set[Box] = field(default_factory=set)
    units_shown: set[Hashable] = field(default_factory=set)

    def is_wanted(self, box: Box) -> bool:
        # Runs are made for one picture, and so are repeats of some units, so their parts count.
        return bool(self.wanted) and any(
            block in self.wanted
            or (
                (block.kind == "run" or block.is_repeat)
                and any(p in self.wanted for p in block.parts)
            )
            for block in box.blocks
        )

    def scale(self, box: Box) -> float:
        """The factor that turns the work of a box's first block into the box's share of all."""
        return len(box.blocks) / (sum(map(work_of, self.top.blocks)) or 1)

    def next_box(self) -> Box | None:
        """The closed box whose turn it is: a wanted one, or else the one with the most work."""
        waiting = [box for box in self.top.closed() if box not in self.tried]
        return max(
            waiting, key=lambda b: (self.is_wanted(b), sum(map(work_of, b.blocks))), default=None
        )


class Opener:
    """Plans the pictures of one view graph."""

    def __init__(
        self, bodies: Bodies, likeness: Likeness, variations: Variations, edgeless: Set[Vertex]
    ) -> None:
        self._bodies, self._edgeless = bodies, edgeless
        self._likeness, self._variations = likeness, variations
        self._can_be_stacked: dict[Block, bool] = {}

    def plan(
        self,
        blocks: list[Block],
        budget: int,
        wanted: Collection[Block] = (),
        is_first: bool = False,
    ) -> Box:
        """One picture of these equal blocks: about ``budget`` cards, and all ``wanted`` open."""
        block = blocks[0]
        if block.is_repeat:
            # Equal units stay one card, as the layers of a tower do when the towers are opened.
            return Box(blocks, self._equal_runs(blocks, budget) or [Box(blocks)])
        only, *others = block.parts
        if not others and only.is_repeat and not is_first and not self._likeness.is_uniform(only):
            return self.plan([each.parts[0] for each in blocks], budget)

        def opened(parts: int, cards: int) -> Box:
            top = Box(blocks, self._parts(blocks, parts))
            self._open_all(_Picture(top, cards, wanted, is_first))
            return top

        parts = len(block.parts)
        if parts > 2 * budget:
            return opened(budget, budget)
        whole = opened(parts, 2 * budget)
        if whole.size <= budget:
            return whole
        # The small neighbours of a large block give way to it, up to a point.
        room = budget - (whole.size - parts)
        return opened(room if room >= max(_FEWEST_KEPT, _SHARE_KEPT * parts) else budget, budget)

    def _parts(self, blocks: Sequence[Block], most: int) -> list[Box]:
        return boxes_of_parts(blocks, most, self._bodies.sources)

    def _open_all(self, picture: _Picture) -> None:
        while box := picture.next_box():
            picture.tried.add(box)
            if not box.block.vertex:
                self._consider(box, picture)

    def _consider(self, box: Box, picture: _Picture) -> None:
        """Open a box if it is wanted, or if it deserves that and there is room."""
        block, top, is_wanted = box.block, picture.top, picture.is_wanted(box)
        skips, sharing = self._crossings(block) if picture.is_first else (0, 0)
        has_levels = skips >= _FEWEST_LEVELS
        is_inlined = _is_inlined(block, picture)
        if is_wanted:
            self._open(box, _MOST_PARTS, is_wanted=True)
        elif (is_inlined or has_levels or _deserves(box, picture)) and _is_news(box, picture):
            room = picture.budget - top.size + 1
            if room < _FEWEST_PARTS and len(block.parts) > room:
                return
            self._open(box, room, is_wanted=False)
            # Edges from one value to each of its levels would have to go round a frame.
            box.is_frameless |= is_inlined or (has_levels and sharing >= _FEWEST_LEVELS)
            if top.size > picture.budget:
                box.inside, box.is_stacked = [], False
        if has_levels:  # They stay closed, so that each skip is one edge.
            picture.tried.update(each for each in box.inside if not picture.is_wanted(each))

    def _crossings(self, block: Block) -> tuple[int, int]:
        """Of a list of numbered modules: how many have their own skip, and how many share one."""
        depth = len(block.path)
        numbered = (part.path[depth:] and part.path[depth].isdigit() for part in block.parts)
        if block.kind != "scope" or is_numbered(block) or not all(numbered):
            return 0, 0
        sources, users = self._bodies.sources, self._bodies.users
        unseen, far_ends = {*block.vertices, *self._edgeless}, list[set[Vertex]]()
        for part in block.parts:
            own = [vertex for vertex in part.vertices if vertex not in self._edgeless]
            far_ends.append({end for v in own for end in (*sources[v], *users[v])} - unseen)
        sharing = Counter(vertex for ends in far_ends for vertex in ends)
        with_skip = sum(any(sharing[vertex] == 1 for vertex in ends) for ends in far_ends)
        return with_skip, max(sharing.values(), default=0)

    def _open(self, box: Box, room: int, is_wanted: bool) -> None:
        """Fill a box with about ``room`` cards. It stays closed if its blocks do not match."""
        blocks, block = box.blocks, box.block
        if not block.is_repeat:
            box.inside, box.is_frameless = self._parts(blocks, room), _has_no_name(block)
        elif len({len(each.parts) for each in blocks}) > 1:
            return
        elif all(map(self._is_stackable, blocks)):
            box.inside, box.is_stacked = [self._one_unit_for_all(blocks, room, is_wanted)], True
        elif len(blocks) == 1:
            runs = [list(run) for _, run in groupby(block.parts, outline_of)]
            if 1 < len(runs) <= room:
                box.inside = [Box([subrepeat(block, run)]) for run in runs]
            else:
                box.inside = self._equal_runs(blocks, room)

    def _one_unit_for_all(self, repeats: list[Block], room: int, is_wanted: bool) -> Box:
        box = Box([unit for repeat in repeats for unit in repeat.parts], is_frameless=True)
        if box.block.parts and (is_wanted or box.block.kind not in SINGLE_OPERATIONS):
            box.inside = self._parts(box.blocks, max(room, _MOST_PARTS))
            self._inline_skips(box)
            # A long layer keeps the skips around its idioms, and the rest of it closes.
            for each in box.inside if box.size > room and not is_wanted else ():
                if not sublayers(each.block):
                    each.inside, each.is_frameless = [], False
        return box

    def _inline_skips(self, layer: Box) -> None:
        """Open a layer down to its skips, and the idioms between them."""
        for box in layer.inside:
            if shows_its_parts_in_a_layer(box.block):
                box.inside, box.is_frameless = self._parts(box.blocks, _MOST_PARTS), True
                self._inline_skips(box)

    def _is_stackable(self, repeat: Block) -> bool:
        """Whether the cards and edges of one unit can stand for each unit of a repeat."""
        if repeat not in self._can_be_stacked:
            self._can_be_stacked[repeat] = (
                len(set(map(outline_of, repeat.parts))) == 1
                and not self._variations.of(repeat).operand_order
                and not self._has_edge_past_a_unit(repeat.parts)
            )
        return self._can_be_stacked[repeat]

    def _has_edge_past_a_unit(self, units: Sequence[Block]) -> bool:
        sources = self._bodies.sources
        reads = reads_among(units, sources)
        for previous, unit in pairwise(units):
            earlier = {v for each in reads[unit] if each is not previous for v in each.vertices}
            readers = (vertex for vertex in unit.vertices if vertex not in self._edgeless)
            if any(s in earlier and s not in self._edgeless for v in readers for s in sources[v]):
                return True
        return False

    def _equal_runs(self, repeats: list[Block], budget: int) -> list[Box]:
        """A box for each run of equal units. If those are too many, for even shares of the units.

        Empty if all units are equal.
        """
        sizes = [len(run) for run in self._likeness.equal_runs(repeats[0])]
        if len(sizes) == 1:
            return []
        if len(sizes) > budget:
            shares = max(min(budget, ceil(len(sizes) / budget)), 2)
            size = ceil(sum(sizes) / shares)
            sizes = [size] * ceil(sum(sizes) / size)
        boxes, start = [], 0
        for size in sizes:
            boxes.append(
                Box([subrepeat(each, each.parts[start : start + size]) for each in repeats])
            )
            start += size
        return boxes


def _is_inlined(block: Block, picture: _Picture) -> bool:
    """Whether a block's parts should stand in its place, with no frame."""
    top = picture.top
    is_layer = top.block.kind in ("unit", "scope") and attends(top.block)
    if is_layer and shows_its_parts_in_a_layer(block):
        return True
    has_room = picture.is_first and top.size + len(block.parts) <= _CARDS_WITH_ROOM_TO_SPARE
    return has_room and stands_alone(block)


def _deserves(box: Box, picture: _Picture) -> bool:
    cards = sum(not each.block.is_end for each in picture.top.closed())
    is_sparse = picture.is_first and cards <= _TOO_FEW_CARDS
    return deserves_opening(box.block, picture.scale(box), is_sparse, picture.is_first)


def _is_news(box: Box, picture: _Picture) -> bool:
    """Whether opening a box would add to the picture. For a sequence, notes that it is shown."""
    if box.block.kind != "sequence":
        return True
    if len(box.blocks) > 1:
        return False  # A repeat within a repeat is plainer as a card.
    # One picture of a layer is enough for the smaller stages of a model.
    unit = outline_of(box.block.parts[0])
    is_shown = unit in picture.units_shown
    picture.units_shown.add(unit)
    return not is_shown or work_of(box.block) * picture.scale(box) >= LARGE_SHARE


def _has_no_name(block: Block) -> bool:
    """Whether a frame around a block could only list the cards inside it."""
    if block.title:
        return False
    is_listed = block.kind == "branches" and any(sign in describe(block) for sign in "·…")
    return is_listed or block.kind in ("run", "unit")
