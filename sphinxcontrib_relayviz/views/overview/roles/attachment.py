"""Tucks plumbing, weight preparation and dead code in beside the blocks of the main path."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ...ordering import post_order
from ..blocks import Block
from ..flow import Flow
from ..operations import PLUMBING
from ..role import Role

#: So many operators on a side input are more than a detail of the one that reads it.
_TOO_LONG_TO_TUCK = 4
#: Removed vertices that are linked get a card if they are this share of all, or more.
_REWRITE = 0.2


class Tucked(NamedTuple):
    flow: Flow
    #: What is off the main path and goes with no one block of it, users before their sources.
    loose: list[Block]


def tuck(
    sources: Mapping[Block, Sequence[Block]],
    entries: Collection[Block] = (),
    chosen: Collection[Block] = (),
) -> Tucked:
    """``sources`` has what each block of one function reads, in the order of its operands.

    ``entries`` are outside that function. Plumbing that is ``chosen`` stays on the main path.
    """
    return _Tucker(sources, entries, chosen).tucked()


def can_hold(block: Block) -> bool:
    """Whether its card would say nothing false of the host's operators that it hid."""
    if block.vertex:
        callee = block.vertex.opens
        is_output = block.is_end and bool(block.vertex.operands)
        return not is_output and not (callee and callee.function.backend)
    return block.is_atom or block.kind == "side"


class _Tucker:
    def __init__(
        self,
        sources: Mapping[Block, Sequence[Block]],
        entries: Collection[Block],
        chosen: Collection[Block],
    ) -> None:
        self.sources, self.entries, self.chosen = sources, entries, chosen
        self.order = post_order(sources, sources)
        self.users: dict[Block, list[Block]] = {block: [] for block in sources}
        for block in self.order:
            if block.role < Role.DEAD:
                for source in sources[block]:
                    self.users[source].append(block)
        self.owner: dict[Block, Block] = {}
        #: For plumbing, the block of the main path whose result it rearranges.
        self.origin: dict[Block, Block] = {}
        self.loose: list[Block] = []

    def tucked(self) -> Tucked:
        self._tuck_plumbing()
        self._tuck_preparation()
        self._tuck_leftovers()
        self._tuck_removed()
        for block in self.order:
            if (owner := self.owner.get(block, block)) is not block:
                owner.attached.append(block)
                if block.role is Role.CONSTANT and owner.role is Role.MAIN:
                    owner.path = owner.path or block.path
        main = [b for b in self.order if b.role is Role.MAIN and not self._is_output(b)]
        entries = [block for block in main if block.is_end or block in self.entries]
        return Tucked(Flow({block: self._origins(block) for block in main}, entries), self.loose)

    def _is_output(self, block: Block) -> bool:
        return bool(block.is_end and block.vertex and block.vertex.operands)

    def _holds(self, block: Block) -> bool:
        return can_hold(block) and block not in self.entries

    def _origins(self, block: Block) -> list[Block]:
        return [self.origin.get(s, s) for s in self.sources[block] if s.role <= Role.PLUMBING]

    def _tuck_plumbing(self) -> None:
        consumer: dict[Block, Block | None] = {}
        for block in reversed(self.order):
            if block.role is Role.PLUMBING:
                found = {consumer.get(user, user) for user in self.users[block]}
                consumer[block] = found.pop() if len(found) == 1 else None
        for block in self.order:
            if block.role is not Role.PLUMBING:
                continue
            origins, user = set(self._origins(block)), consumer[block]
            # It must not hide in a block that a block before it has already gone to.
            owners = {self.owner.get(s, s) for s in self.sources[block] if s.role <= Role.PLUMBING}
            source = origins.pop() if len(origins) == 1 else None
            homes = [source] if source and owners == {source} and self._holds(source) else []
            if source and user and user.role is Role.MAIN and self._holds(user):
                # A layer takes what shapes its operands, and else keeps what shapes its result.
                takes = user.heavy or source.is_end or not self._ends_a_layer(source)
                homes.insert(0 if takes else len(homes), user)
            if source and homes and block.is_atom and can_hold(block) and block not in self.chosen:
                self.origin[block], self.owner[block] = source, homes[0]
            else:
                block.role = Role.MAIN

    def _ends_a_layer(self, block: Block) -> bool:
        return bool(block.heavy) or (
            len(origins := self._origins(block)) == 1 and bool(origins[0].heavy)
        )

    def _tuck_preparation(self) -> None:
        """What only one block needs goes with it."""
        length: dict[Block, int] = {}
        for block in self.order:
            if block.role is Role.SIDE and not block.is_end:
                private = (s for s in self.sources[block] if len(set(self.users[s])) == 1)
                own = not block.names <= PLUMBING
                length[block] = own + sum(length.get(source, 0) for source in set(private))
        for block in reversed(self.order):
            if not Role.PLUMBING < block.role < Role.DEAD or block.is_end or block in self.entries:
                continue
            if not (owners := {self.owner.get(user, user) for user in self.users[block]}):
                continue
            owner = owners.pop()
            long = owner.role is Role.MAIN and length.get(block, 0) >= _TOO_LONG_TO_TUCK
            if not owners and not long and self._holds(owner) and can_hold(block):
                self.owner[block] = owner
            else:
                self.loose.append(block)

    def _tuck_leftovers(self) -> None:
        """What nothing needs goes with the last block that it needs."""
        rank = {block: index for index, block in enumerate(self.order)}
        loose = set(self.loose)
        for block in self.order:
            placed = block in self.owner or block in loose or block in self.entries
            if placed or block.is_end or not Role.PLUMBING < block.role < Role.REMOVED:
                continue
            owners = (self.owner.get(source, source) for source in self.sources[block])
            owner = max(owners, key=rank.__getitem__, default=None)
            if owner and self._holds(owner) and can_hold(block):
                self.owner[block] = owner
            else:
                self.loose.insert(0, block)

    def _tuck_removed(self) -> None:
        """What a pass took out goes with its heir, or else with what read it, unless it is much."""
        links: dict[Block, list[Block]] = defaultdict(list)
        readers: dict[Block, list[Block]] = defaultdict(list)
        gone = [b for b in self.order if b.role is Role.REMOVED and b not in self.entries]
        gone = [block for block in gone if not block.is_end]
        holder = {v: block for block in self.order if gone for v in block.vertices}
        for block in gone:
            heir = holder.get(block.vertices[-1].heir or block.vertices[-1], block)
            if heir is not block and self._holds(owner := self.owner.get(heir, heir)):
                self.owner[block] = owner
        gone = [block for block in gone if block not in self.owner]
        inside = set(gone)
        for block in self.order if gone else ():
            for source in self.sources[block]:
                if source in inside and block in inside:
                    links[block].append(source)
                    links[source].append(block)
                elif source in inside:
                    readers[source].append(block)
        pieces = []
        for block in gone:
            if block in inside:
                pieces.append(post_order([block], links))
                inside.difference_update(pieces[-1])
        if any(
            len(piece) >= max(_REWRITE * len(self.order), _TOO_LONG_TO_TUCK) for piece in pieces
        ):
            self.loose.append(Block.of("removed", gone, "removed"))
            return
        for piece in pieces:
            near = [r for each in piece for r in readers[each]]
            near += (s for each in piece for s in self.sources[each] if s.role < Role.REMOVED)
            if reader := next(filter(self._holds, (self.owner.get(n, n) for n in near)), None):
                self.owner.update(dict.fromkeys(piece, reader))
            else:
                self.loose.append(Block.of("removed", piece) if len(piece) > 1 else piece[0])
