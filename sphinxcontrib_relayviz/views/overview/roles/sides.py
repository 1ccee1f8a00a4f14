"""Finds a place in the tree for what many blocks share: masks, tables, shapes and scalars."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ...graph.model import Vertex
from ..blocks import Block
from ..idiom import Trait
from ..idioms.table import IDIOMS
from ..operations import PLUMBING
from ..role import Role
from .attachment import can_hold

_IDIOMS = frozenset({"layer", "formula", "idiom"})
_LOGIC = frozenset({"where", "triu", "tril", "trilu", "full", "full_like", "ones", "logical_not"})


def place_loose(
    root: Block, loose: Sequence[Block], sources: Mapping[Block, Sequence[Block]]
) -> set[Vertex]:
    """Adds ``loose`` to the tree. Returns the shared constants that it hid, whose edges go unseen.

    ``sources`` has what each of the tree's own leaves reads, and ``loose`` has users first.
    """
    placer = _SidePlacer(root, sources)
    for leaf in placer.leaves:
        placer.hand_on_plumbing(leaf)
    for block in loose:
        placer.place(block)
    return placer.hidden


class _SidePlacer:
    def __init__(self, root: Block, sources: Mapping[Block, Sequence[Block]]) -> None:
        self.root, self.sources = root, sources
        self.users: dict[Block, list[Block]] = defaultdict(list)
        for block, each in sources.items():
            for source in each if block.role < Role.DEAD else ():
                self.users[source].append(block)
        self.hidden: set[Vertex] = set()
        #: Each leaf's holders, outermost first; its place among the leaves; where all else is.
        self.holders: dict[Block, tuple[Block, ...]] = {}
        self.position: dict[Block, float] = {}
        self.home: dict[Block, Block] = {}
        self.tables: dict[Block, Block] = {}
        pending: list[tuple[Block, tuple[Block, ...]]] = [(root, ())]
        while pending:
            block, holders = pending.pop()
            if block in sources:
                self._note(block, holders, len(self.position))
            else:
                inner = (*holders, block)
                pending += ((part, inner) for part in reversed(block.parts))
        self.leaves = list(self.position)

    def _note(self, leaf: Block, holders: tuple[Block, ...], position: float) -> None:
        self.holders[leaf], self.position[leaf] = holders, position
        self.home.update(dict.fromkeys((leaf, *leaf.attached), leaf))

    def hand_on_plumbing(self, leaf: Block) -> None:
        """What rearranges a result for several steps of one idiom belongs to that idiom."""
        moved: dict[Block, Block] = {}
        for block in reversed(leaf.attached):
            if block.role is Role.PLUMBING:
                idioms = {moved.get(user) or self._idiom(user, leaf) for user in self.users[block]}
                if len(idioms) == 1 and (idiom := idioms.pop()):
                    moved[block] = idiom
        for block in reversed(leaf.attached if moved else ()):
            users = {moved.get(user) for user in self.users[block]}
            read = any(source in moved for source in self.sources[block])
            if block.role > Role.PLUMBING and len(users) == 1 and (idiom := users.pop()):
                moved[block] = idiom
            elif read and block not in moved:
                return
        for idiom in dict.fromkeys(moved.values()):
            card, *others = [block for block, home in moved.items() if home is idiom]
            card.attached = others[::-1]
            idiom.parts.insert(0, card)
            first = next(each for each in idiom.walk() if each in self.position)
            holders = self.holders[first]
            self._note(card, holders[: holders.index(idiom) + 1], self.position[first] - 0.5)
        leaf.attached = [block for block in leaf.attached if block not in moved]

    def _idiom(self, user: Block, leaf: Block) -> Block | None:
        """The outermost idiom that holds ``user`` and not ``leaf``."""
        holders = self.holders[self.home[user]] if user in self.home else ()
        return next((h for h in holders if h.kind in _IDIOMS and h not in self.holders[leaf]), None)

    def place(self, block: Block) -> None:
        readers = [user for user in self.users[block] if user in self.home]
        users = sorted({self.home[u]: None for u in readers}, key=self.position.__getitem__)
        if block.role is Role.REMOVED or not can_hold(block):
            self._add_card(block, users)
        elif len(users) == 1 and users[0].kind == "side":
            self._tuck(block, users[0])
        elif users and self._needs_a_card(block, readers, users):
            self._add_card(block, users)
        elif home := self._quiet_home(block, users):
            self._tuck(block, home)
            if block.role is Role.CONSTANT:
                self.hidden.update(block.vertices)
        else:
            self._add_card(block, users)

    def _needs_a_card(self, block: Block, readers: list[Block], users: list[Block]) -> bool:
        if block.role is not Role.CONSTANT:
            return block.role is Role.SIDE
        is_weight = all(reader.heavy and "attention" not in reader.names for reader in readers)
        prepares = all(e.names <= PLUMBING for e in (block, *block.attached))
        # What only goes into other tables of the same block is a step towards those.
        around = self._around(users)
        others = [u for u in users if u.kind != "side" or self.holders[u] != around]
        return len(others) > 1 and not (is_weight and prepares)

    def _tuck(self, block: Block, home: Block) -> None:
        members, block.attached = [*block.attached, block], []
        home.attached[:0] = members
        self.home.update(dict.fromkeys(members, home))

    def _around(self, users: list[Block]) -> tuple[Block, ...]:
        """The holders that all of these have. A repeat holds nothing but its units."""
        holders = self.holders[users[0]] if users else (self.root,)
        for user in users[1:]:
            theirs = self.holders[user]
            while holders[-1] not in theirs:
                holders = holders[:-1]
        while holders[-1].is_repeat:
            holders = holders[:-1]
        return holders

    def _add_card(self, block: Block, users: list[Block]) -> None:
        holders = self._around(users)
        is_side = Role.PLUMBING < block.role < Role.DEAD
        idiom = self._purpose(block, users) if is_side else ""
        if idiom == "rotary-table" and (table := self.tables.get(holders[-1])):
            self._tuck(block, table)  # Cosines and sines are one card.
            return
        if idiom == "rotary-table" and _holds_indices(block):
            idiom = "positions"  # Each layer makes its own table of them.
        card = block
        if is_side and can_hold(block):
            card = Block.of("side", [block], _work_in_words(block))
            card = card.named(IDIOMS[idiom]) if idiom else card
            card.attached, block.attached = block.attached, []
            if idiom == "rotary-table":
                self.tables[holders[-1]] = card
        holders[-1].parts.insert(0, card)
        self._note(card, holders, self.position[users[0]] - 1 / len(self.sources) if users else -1)
        self.home[block] = card

    def _quiet_home(self, block: Block, users: list[Block]) -> Block | None:
        """A leaf between its sources and its users, and if it can be, in no unit of a repeat."""
        read = [
            s for each in (block, *block.attached) for s in self.sources[each] if s in self.home
        ]
        latest = max((self.home[s] for s in read), key=self.position.__getitem__, default=None)
        shared = self._around(users)

        def suits(leaf: Block) -> bool:
            return can_hold(leaf) and not any(
                each.is_repeat and each not in shared for each in self.holders[leaf]
            )

        if users and suits(users[0]):
            return users[0]
        first = int(self.position[latest]) if latest else 0
        last = int(self.position[users[0]]) if users else first + 1
        earlier = (self.leaves[index] for index in reversed(range(max(first, 0), last)))
        return next(filter(suits, earlier), None) or next(filter(can_hold, users[:1]), None)

    def _purpose(self, block: Block, users: list[Block]) -> str:
        """The id of the idiom that a value beside the main path is. Empty if it is none."""
        cone = {block: None}
        pending = [block]
        for each in pending:
            fresh = [s for s in self.sources[each] if s.role > Role.PLUMBING and s not in cone]
            cone.update(dict.fromkeys(fresh))
            pending += fresh
        names = {name for each in cone for name in each.names}
        around = [holder for user in users for holder in (user, *self.holders[user])]
        if any(each.idiom.id == "rotary-table" or each.names == {"rotary"} for each in around):
            return "rotary-table"
        if names & {"cos", "sin"}:
            turns = users and all(
                "multiply" in user.names or "attention" in user.names for user in users
            )
            return "rotary-table" if turns and all(map(self._attention, users)) else "positions"
        if users and all(map(self._is_after_scores, users)):
            if names & {"embedding", "power"}:
                return "position-bias"
            flags = any(v.type and v.type.dtype == "bool" for e in cone for v in e.vertices)
            masks = flags or names & _LOGIC or any(each.role is Role.SIDE for each in cone)
            if masks:
                return "mask"
            adds = all(user.kind == "side" or user.names & {"add", "attention"} for user in users)
            if adds and not _holds_indices(block):
                return "attention-bias"
        if "arange" in names and _holds_indices(block) and any(map(self._attention, users)):
            return "positions"
        return ""

    def _attention(self, leaf: Block) -> Block | None:
        return next((holder for holder in self.holders[leaf] if holder.has(Trait.ATTENTION)), None)

    def _is_after_scores(self, leaf: Block) -> bool:
        """Whether it works on the product of queries and keys, or is a table for those."""
        if leaf.kind == "side":
            return leaf.has(Trait.ON_SCORES)
        attention = self._attention(leaf)
        return any(
            each.names & {"matmul", "attention"} and self.position[each] <= self.position[leaf]
            for each in (attention.parts if attention else ())
            if each in self.position
        )


def _work_in_words(block: Block) -> str:
    work = list(dict.fromkeys(n for e in (*block.attached, block) for n in sorted(e.names)))
    return " · ".join([name for name in work if name not in PLUMBING][-3:]) or "shared value"


def _holds_indices(block: Block) -> bool:
    type = block.vertices[-1].type
    return bool(type and type.dtype in ("int32", "int64"))
