"""Stage 5: which blocks stand open, so that most of the room goes to most of the work."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence, Set
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from ...graph.model import Vertex
from ...scene.model import Card
from ..blocks import Block, attends
from ..bodies import Bodies
from ..idiom import Trait
from ..operations import CONVOLUTIONS
from ..structure.likeness import Likeness, subrepeat
from ..wording.titles import describe, idioms_in
from .runs import join_runs

#: The shares of the work at which a block, a repeat, and a stack of attention layers stand open.
_DOMINANT, _LARGE, _TELLING = 0.8, 0.3, 0.1
#: So few closed cards say too little for a first picture.
_TOO_FEW = 2
#: A picture of so many cards has room for more.
_ROOMY = 20
#: So few parts are never joined to make room for what is inside one of them.
_PLAIN = 14
_MOST_PARTS, _FEWEST_PARTS = 24, 4
#: The kinds of block that are one step of a model, whatever they are made of.
STEPS = frozenset({"vertex", "bundle", "layer", "formula", "side", "inputs", "embedding"})


@dataclass(eq=False)
class Slot:
    """A place in a picture: a card or, if it has slots ``inside``, a block that stands open."""

    #: The block that is drawn, then those in the same place in the other units of repeats.
    blocks: list[Block]
    inside: list[Slot] = field(default_factory=list)
    #: Whether it is a repeat, and what is inside stands for each of its units.
    stacked: bool = False
    #: Whether it needs no frame around what is inside.
    bare: bool = False
    #: What it says if it is closed, once that has been worked out.
    card: Card | None = None

    def cards(self) -> Iterator[Slot]:
        for slot in self.inside:
            yield from slot.cards() if slot.inside else (slot,)

    @property
    def size(self) -> int:
        return sum(1 for _ in self.cards())


class Cutter:
    def __init__(self, likeness: Likeness, bodies: Bodies, quiet: Set[Vertex]) -> None:
        self._likeness, self._bodies, self._quiet = likeness, bodies, quiet
        self._stacks: dict[Block, bool] = {}

    def _is_quiet(self, source: Block, user: Block) -> bool:
        """Whether no edge from one to the other is drawn among blocks."""
        loud = set(source.vertices) - self._quiet
        readers = (vertex for vertex in user.vertices if vertex not in self._quiet)
        return all(loud.isdisjoint(self._bodies.sources[vertex]) for vertex in readers)

    def _crossings(self, block: Block) -> tuple[int, int]:
        """Of a list of modules: how many have their own skip, and how many share one value."""
        depth = len(block.path)
        numbered = (part.path[depth:] and part.path[depth].isdigit() for part in block.parts)
        if block.kind != "scope" or _is_numbered(block) or not all(numbered):
            return 0, 0
        unseen, ends = {*block.vertices, *self._quiet}, list[set[Vertex]]()
        for part in block.parts:
            loud = [vertex for vertex in part.vertices if vertex not in self._quiet]
            near = (e for v in loud for e in (*self._bodies.sources[v], *self._bodies.users[v]))
            ends.append(set(near) - unseen)
        sharing = Counter(vertex for each in ends for vertex in each)
        own = sum(any(sharing[vertex] == 1 for vertex in each) for each in ends)
        return own, max(sharing.values(), default=0)

    def cut(
        self, blocks: list[Block], budget: int, wanted: Collection[Block] = (), first: bool = False
    ) -> Slot:
        """Opens these equal blocks into about ``budget`` cards, and all that are ``wanted``."""
        if blocks[0].is_repeat:
            return Slot(blocks, self._equal_runs(blocks, budget))
        only, *others = blocks[0].parts
        if not others and only.is_repeat and not first and not self._likeness.is_uniform(only):
            return self.cut([block.parts[0] for block in blocks], budget)
        parts = len(blocks[0].parts)
        if parts <= 2 * budget:
            whole = self._opened(Slot(blocks, _parts(blocks, parts)), 2 * budget, wanted, first)
            if whole.size <= budget:
                return whole
            # The small neighbours of a large block give way to it, up to a point.
            room = budget - (whole.size - parts)
            if room >= max(_PLAIN, 0.6 * parts):
                return self._opened(Slot(blocks, _parts(blocks, room)), budget, wanted, first)
        return self._opened(Slot(blocks, _parts(blocks, budget)), budget, wanted, first)

    def _opened(self, top: Slot, budget: int, wanted: Collection[Block], first: bool) -> Slot:
        total = sum(map(_work, top.blocks)) or 1
        in_layer = top.blocks[0].kind in ("unit", "scope") and attends(top.blocks[0])
        tried: set[Slot] = set()
        shown: list[object] = []
        while waiting := [slot for slot in top.cards() if slot not in tried]:
            slot = max(waiting, key=lambda s: (_is_wanted(s, wanted), sum(map(_work, s.blocks))))
            tried.add(slot)
            block, asked = slot.blocks[0], _is_wanted(slot, wanted)
            if block.vertex:
                continue
            few = first and sum(not s.blocks[0].is_end for s in top.cards()) <= _TOO_FEW
            spelled = in_layer and _is_spelled_out(block)
            scale = len(slot.blocks) / total
            lone = _is_stem(block) or (
                block.kind == "residual"
                and bool(idioms_in(block))
                and not block.names & CONVOLUTIONS
            )
            spelled |= first and lone and top.size + len(block.parts) <= _ROOMY
            skips, sharing = self._crossings(block) if first else (0, 0)
            levels = skips > _TOO_FEW
            if not (asked or spelled or levels or self._deserves(block, scale, few, first)):
                continue
            if block.kind == "sequence" and not asked:
                if len(slot.blocks) > 1:
                    continue  # A repeat within a repeat is plainer as a card.
                # One picture of a layer is enough for the smaller stages of a model.
                if _outline(block.parts[0]) in shown and _work(block) * scale < _LARGE:
                    continue
                shown.append(_outline(block.parts[0]))
            room = _MOST_PARTS if asked else budget - top.size + 1
            if room < _FEWEST_PARTS and len(block.parts) > room:
                continue
            self._open(slot, room, asked)
            # Edges to each of its levels would have to go round a frame.
            slot.bare = slot.bare or ((spelled or (levels and sharing > _TOO_FEW)) and not asked)
            if levels:  # They stay closed, so that each skip is one edge.
                tried.update(each for each in slot.inside if not _is_wanted(each, wanted))
            if top.size > budget and not asked:
                slot.inside, slot.stacked = [], False
        return top

    def _deserves(self, block: Block, scale: float, few: bool, first: bool) -> bool:
        share = _work(block) * scale
        if block.kind in STEPS or block.is_atom or block.kind in ("removed", "group"):
            return False
        if block.has(Trait.STAYS_CLOSED):
            return few
        if block.kind == "parallel" or (block.is_repeat and _is_simple(block)):
            return False
        if block.kind == "idiom":
            return few
        if block.kind == "sequence":
            equal = all(unit.operations == block.parts[0].operations for unit in block.parts)
            enough = _TELLING if attends(block) else _LARGE if equal else _DOMINANT
            return first and share >= enough
        if few or (share >= _DOMINANT and block.kind != "run"):
            return True
        if first and share >= _LARGE and block.kind == "scope" and not _is_numbered(block):
            return True
        return any(
            (part.kind == "parallel" and block.kind == "branches" and share >= _LARGE)
            or (part.kind in ("sequence", "scope") and self._deserves(part, scale, False, first))
            for part in block.parts
        )

    def _open(self, slot: Slot, room: int, asked: bool = False) -> None:
        blocks = slot.blocks
        if not blocks[0].is_repeat:
            slot.inside = _parts(blocks, room)
            nameless = blocks[0].kind in ("run", "unit") or (
                blocks[0].kind == "branches" and not {"·", "…"}.isdisjoint(describe(blocks[0]))
            )
            slot.bare = nameless and not blocks[0].title
        elif len({len(block.parts) for block in blocks}) > 1:
            return
        elif all(map(self.is_stack, blocks)):
            unit = Slot([unit for block in blocks for unit in block.parts], bare=True)
            if unit.blocks[0].parts and (asked or unit.blocks[0].kind not in STEPS):
                unit.inside = _parts(unit.blocks, max(room, _MOST_PARTS))
                self._spell_out(unit)
                # A long layer keeps its skips for its idioms, and the rest of it closes.
                for each in unit.inside if unit.size > room and not asked else ():
                    if not idioms_in(each.blocks[0]):
                        each.inside, each.bare = [], False
            slot.inside, slot.stacked = [unit], True
        elif len(blocks) == 1:
            runs = [list(run) for _, run in groupby(blocks[0].parts, _outline)]
            if 1 < len(runs) <= room:
                slot.inside = [Slot([subrepeat(blocks[0], run)]) for run in runs]
            else:
                slot.inside = self._equal_runs(blocks, room)

    def _spell_out(self, slot: Slot) -> None:
        """A layer shows its skips, and the idioms between them."""
        for each in slot.inside:
            if _is_spelled_out(each.blocks[0]):
                each.inside, each.bare = _parts(each.blocks, _MOST_PARTS), True
                self._spell_out(each)

    def is_stack(self, repeat: Block) -> bool:
        """Whether its units have one outline, and each reads no other but the one before."""
        if repeat not in self._stacks:
            units = repeat.parts
            self._stacks[repeat] = len(set(map(_outline, units))) == 1 and all(
                source is previous or self._is_quiet(source, unit)
                for previous, unit in pairwise(units)
                for source in unit.reads
            )
        return self._stacks[repeat]

    def _equal_runs(self, repeats: list[Block], budget: int) -> list[Slot]:
        """Each run of equal units is a card. If those are too many, even shares of the units."""
        sizes = [
            1 if run in repeats[0].parts else len(run.parts)
            for run in self._likeness.runs(repeats[0])
        ]
        units = len(repeats[0].parts)
        if len(sizes) > budget or len(sizes) == 1:
            step = -(-units // max(min(budget, -(-len(sizes) // budget)), 2))
            sizes = [step] * -(-units // step)
        slots, start = [], 0
        for size in sizes:
            slots.append(
                Slot([subrepeat(each, each.parts[start : start + size]) for each in repeats])
            )
            start += size
        return slots


def _parts(blocks: Sequence[Block], most: int) -> list[Slot]:
    """The parts that stand in the same places. Nothing if the blocks' parts do not correspond."""
    if len({tuple(map(_outline, block.parts)) for block in blocks}) > 1:
        return []
    first, *others = blocks
    slots, start = [], 0
    for part in join_runs(first.parts, most):
        size = 1 if part is first.parts[start] else len(part.parts)
        same = [each.parts[start : start + size] for each in others]
        slots.append(Slot([part, *(Block.of("run", e) if size > 1 else e[0] for e in same)]))
        start += size
    return slots


def _outline(block: Block) -> object:
    """Equal for blocks whose cards, and whose parts' cards, can be the same."""
    block = block.core or block
    if block.kind in STEPS or block.kind == "idiom" or block.is_atom:
        return block.symbol, block.title
    return block.kind, block.title, tuple(map(_outline, block.parts))


def _is_wanted(slot: Slot, wanted: Collection[Block]) -> bool:
    if not wanted:
        return False
    # Runs are made for the occasion, and so are the repeats of some units.
    return any(
        block in wanted
        or ((block.kind == "run" or block.is_repeat) and any(p in wanted for p in block.parts))
        for block in slot.blocks
    )


def _is_spelled_out(block: Block) -> bool:
    if block.kind in ("residual", "unit", "scope"):
        return any(
            part.kind == "idiom"
            or part.kind == "group"
            or _is_spelled_out(part)
            or block.kind == "residual"
            for part in block.parts
        )
    return block.kind == "branches" and any(
        part.has(Trait.ATTENTION) or part.idiom.id == "mixture-of-experts" for part in block.parts
    )


def _is_stem(block: Block) -> bool:
    """Whether it is a module of plain layers that has no number, and so no siblings like it."""
    plain = all((part.parts[0] if part.is_repeat else part).kind in STEPS for part in block.parts)
    return block.kind == "scope" and plain and not _is_numbered(block)


def _is_numbered(block: Block) -> bool:
    return block.path[-1][-1:].isdigit()


def _is_simple(repeat: Block) -> bool:
    """Whether its card can say all that a unit does."""
    unit = repeat.parts[0]
    return unit.kind in STEPS or (unit.kind == "unit" and len(unit.operations) <= _FEWEST_PARTS)


def _work(block: Block) -> int:
    return 0 if block.is_end else 10 * block.heavy + len(block.operations)
