"""Finds a place in the tree for what many blocks share: masks, tables, shapes and scalars.

A mask or table gets a dashed side card, in the smallest block that holds all of its users. What is
too slight for a card is attached to a leaf nearby.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...graph.model import Vertex
from ..blocks import Block
from ..idioms.naming import SideValues
from ..idioms.table import IDIOMS
from ..operations import PLUMBING
from ..role import Role
from .attachment import can_hold, ends_a_module

#: The kinds of block that take in the reshapes which only their own parts read.
_IDIOM_KINDS = frozenset({"layer", "formula", "idiom"})
#: A side card that is no idiom is titled by up to so many operations. More would not fit a line.
_MOST_WORDS = 3


def place_unattached(
    root: Block, unattached: Sequence[Block], sources: Mapping[Block, Sequence[Block]]
) -> tuple[Block, set[Vertex]]:
    """The tree with ``unattached`` in it, and the shared constants that got no card or edges.

    ``sources`` has what each leaf reads, and ``unattached`` has users before their sources.
    """
    if not unattached and not any(leaf.attached for leaf in sources):
        return root, set()
    placer = _Placer(root, sources)
    for leaf in placer.leaves:
        if leaf.attached:
            placer.move_plumbing_into_idioms(leaf)
    for block in unattached:
        placer.place(block)
    return placer.rebuilt(root), placer.hidden


class _Placer:
    """Plans the changes to a tree. ``rebuilt`` then makes the new tree."""

    def __init__(self, root: Block, sources: Mapping[Block, Sequence[Block]]) -> None:
        self._root, self._sources = root, sources
        self._side_values = SideValues(sources)
        self._users: dict[Block, list[Block]] = defaultdict(list)
        for block, read in sources.items():
            for source in read if block.role < Role.DEAD else ():
                self._users[source].append(block)
        self.hidden: set[Vertex] = set()
        #: The changes: what is now attached to a leaf, and what is put before a block's parts.
        self._attached: dict[Block, list[Block]] = {}
        self._added: dict[Block, list[Block]] = {}
        #: For each leaf or new card: the blocks around it, outermost first, and its turn.
        self._holders: dict[Block, tuple[Block, ...]] = {}
        self._position: dict[Block, float] = {}
        #: For each block that has its place, the leaf or card that shows it.
        self._home: dict[Block, Block] = {}
        #: The card of the rotary table in each block that has one.
        self._rotary_tables: dict[Block, Block] = {}
        pending: list[tuple[Block, tuple[Block, ...]]] = [(root, ())]
        while pending:
            block, holders = pending.pop()
            if block in sources:
                self._note(block, holders, len(self._position))
            else:
                inner = (*holders, block)
                pending += ((part, inner) for part in reversed(block.parts))
        self.leaves = list(self._position)

    def rebuilt(self, block: Block) -> Block:
        """A block with the planned changes. It is the same block if none of them is inside."""
        if block in self._sources and not self._attached_to(block) and not block.attached:
            return block
        parts = [self.rebuilt(part) for part in (*self._added.get(block, ()), *block.parts)]
        attached = [self.rebuilt(each) for each in self._attached_to(block)]
        if parts == list(block.parts) and attached == list(block.attached):
            return block
        return replace(block, parts=parts, attached=attached)

    def _attached_to(self, block: Block) -> Sequence[Block]:
        return self._attached.get(block, block.attached)

    def _note(self, leaf: Block, holders: tuple[Block, ...], position: float) -> None:
        self._holders[leaf], self._position[leaf] = holders, position
        self._home.update(dict.fromkeys((leaf, *self._attached_to(leaf)), leaf))

    def _add(self, card: Block, holders: tuple[Block, ...], position: float) -> None:
        self._added.setdefault(holders[-1], []).insert(0, card)
        self._note(card, holders, position)

    def _attach(self, block: Block, home: Block) -> None:
        members = [*self._attached_to(block), block]
        self._attached[block] = []
        self._attached[home] = [*members, *self._attached_to(home)]
        self._home.update(dict.fromkeys(members, home))

    def move_plumbing_into_idioms(self, leaf: Block) -> None:
        """A reshape of a leaf's result that only one idiom reads becomes a part of that idiom."""
        idiom_of = self._plumbing_to_move(leaf)
        for idiom in dict.fromkeys(idiom_of.values()):
            card, *others = [block for block, each in idiom_of.items() if each is idiom]
            self._attached[card] = others[::-1]
            first = next(each for each in idiom.walk() if each in self._position)
            holders = self._holders[first]
            self._add(card, holders[: holders.index(idiom) + 1], self._position[first] - 0.5)
        if idiom_of:
            self._attached[leaf] = [block for block in leaf.attached if block not in idiom_of]

    def _plumbing_to_move(self, leaf: Block) -> dict[Block, Block]:
        """The blocks attached to a leaf that can move, each with its idiom. Users come first."""
        idiom_of: dict[Block, Block] = {}
        for block in reversed(leaf.attached):
            if block.role is Role.PLUMBING:
                users = self._users[block]
                idioms = {idiom_of.get(user) or self._idiom_around(user, leaf) for user in users}
                idiom = idioms.pop() if len(idioms) == 1 else None
                if idiom and not ends_a_module(block, leaf, idiom):
                    idiom_of[block] = idiom
        # The shapes that those reshapes read move with them.
        for block in reversed(leaf.attached if idiom_of else ()):
            idioms = {idiom_of.get(user) for user in self._users[block]}
            if block.role > Role.PLUMBING and len(idioms) == 1 and (idiom := idioms.pop()):
                idiom_of[block] = idiom
            elif block not in idiom_of and any(s in idiom_of for s in self._sources[block]):
                return {}  # It would stay behind, and a path would leave the leaf and come back.
        return idiom_of

    def _idiom_around(self, user: Block, leaf: Block) -> Block | None:
        """The outermost idiom that holds ``user`` and not ``leaf``."""
        holders = self._holders[self._home[user]] if user in self._home else ()
        idioms = (holder for holder in holders if holder.kind in _IDIOM_KINDS)
        return next((idiom for idiom in idioms if idiom not in self._holders[leaf]), None)

    def place(self, block: Block) -> None:
        """Give an unattached block a card, or attach it. Its users must have their places."""
        readers = [user for user in self._users[block] if user in self._home]
        users = sorted({self._home[r]: None for r in readers}, key=self._position.__getitem__)
        if block.role is Role.REMOVED or not can_hold(block):
            self._add_card(block, users)
        elif len(users) == 1 and users[0].kind == "side":
            self._attach(block, users[0])
        elif users and self._needs_a_card(block, readers, users):
            self._add_card(block, users)
        elif home := self._leaf_to_hide_in(block, users):
            self._attach(block, home)
            if block.role is Role.CONSTANT:
                self.hidden.update(block.vertices)
        else:
            self._add_card(block, users)

    def _needs_a_card(self, block: Block, readers: list[Block], users: list[Block]) -> bool:
        """Masks and tables do. Shapes, scalars and a weight that layers share do not."""
        if block.role is not Role.CONSTANT:
            return block.role is Role.SIDE
        is_weight = all(reader.heavy and "attention" not in reader.names for reader in readers)
        only_reshapes = all(each.names <= PLUMBING for each in (block, *self._attached_to(block)))
        # What only goes into other tables of the same block is a part of making those.
        around = self._common_holders(users)
        others = [user for user in users if user.kind != "side" or self._holders[user] != around]
        return len(others) > 1 and not (is_weight and only_reshapes)

    def _common_holders(self, users: list[Block]) -> tuple[Block, ...]:
        """The blocks around all of these users, down to the last that is no repeat."""
        holders = self._holders[users[0]] if users else (self._root,)
        for user in users[1:]:
            while holders[-1] not in self._holders[user]:
                holders = holders[:-1]
        while holders[-1].is_repeat:
            holders = holders[:-1]
        return holders

    def _add_card(self, block: Block, users: list[Block]) -> None:
        """Put a block just before its first user, in a side card if it serves the main path."""
        holders, card = self._common_holders(users), block
        if block.role.serves_main_path and can_hold(block):
            idiom = self._side_values.id_of(block)
            if idiom == "rotary-table" and (table := self._rotary_tables.get(holders[-1])):
                self._attach(block, table)  # Cosines and sines are one card.
                return
            card = Block.of("side", [block], _work_in_words([*self._attached_to(block), block]))
            card = card.named(IDIOMS[idiom]) if idiom else card
            self._attached[card], self._attached[block] = list(self._attached_to(block)), []
            if idiom == "rotary-table":
                self._rotary_tables[holders[-1]] = card
        position = self._position[users[0]] - 1 / len(self._sources) if users else -1
        self._add(card, holders, position)
        self._home[block] = card

    def _leaf_to_hide_in(self, block: Block, users: list[Block]) -> Block | None:
        """A leaf between a block's sources and its users.

        If it can be, that is in no unit of a repeat, which would then differ from the others.
        """
        shared = self._common_holders(users)

        def suits(leaf: Block) -> bool:
            repeats = (holder for holder in self._holders[leaf] if holder.is_repeat)
            return can_hold(leaf) and all(repeat in shared for repeat in repeats)

        if users and suits(users[0]):
            return users[0]
        read = (s for each in (block, *self._attached_to(block)) for s in self._sources[each])
        first = int(
            max((self._position[self._home[s]] for s in read if s in self._home), default=0)
        )
        last = int(self._position[users[0]]) if users else first + 1
        earlier = (self.leaves[index] for index in reversed(range(max(first, 0), last)))
        return next(filter(suits, earlier), None) or next(filter(can_hold, users[:1]), None)


def _work_in_words(blocks: Sequence[Block]) -> str:
    """A title for a side card that is no idiom: what its blocks do, if that is a short list."""
    names = dict.fromkeys(name for block in blocks for name in sorted(block.names))
    work = [name for name in names if name not in PLUMBING]
    return " · ".join(work) if 0 < len(work) <= _MOST_WORDS else "side value"
