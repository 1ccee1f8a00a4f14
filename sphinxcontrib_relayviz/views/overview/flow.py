"""The main path of one function or block, as a graph of blocks that stages join up."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from heapq import heappop, heappush

from ..ordering import connected_pieces, depths, post_order
from .blocks import Block
from .idiom import Idiom

#: A value with this many users is shared by a whole model, as a mask is, and is listed before
#: them all. With fewer, a layer's own input would count. With more, it would split the first layer.
WIDELY_SHARED = 5


class Flow:
    """Blocks and the edges between them. A stage merges blocks in a copy of the flow it gets."""

    def __init__(
        self, sources: Mapping[Block, Iterable[Block]], entries: Collection[Block] = ()
    ) -> None:
        #: What each block reads, in the order of its operands, and what reads it.
        self.sources = {block: list(dict.fromkeys(each)) for block, each in sources.items()}
        self.users: dict[Block, dict[Block, None]] = {block: {} for block in sources}
        #: The blocks that come from outside. They are never merged.
        self.entries = set(entries)
        #: Each block's place in an order that has sources first. Merging blocks that have several
        #: ways out may spoil the order, until the flow is copied.
        self.rank = {block: i for i, block in enumerate(post_order(sources, self.sources))}
        self._is_ranked = True
        for block in self.rank:
            for source in self.sources[block]:
                self.users[source][block] = None

    def copy(self) -> Flow:
        """A flow of the same blocks to merge in. In it, each is ranked after its sources again."""
        if not self._is_ranked:
            return Flow({block: self.sources[block] for block in self._ranked()}, self.entries)
        flow = Flow({}, self.entries)
        # Lists of sources are replaced, never changed, so the two can share them.
        flow.sources, flow.rank = self.sources.copy(), self.rank.copy()
        flow.users = {block: users.copy() for block, users in self.users.items()}
        return flow

    def within(self, members: Collection[Block]) -> Flow:
        """The flow of these blocks alone. What else they read is an entry."""
        inside = {
            block: self.sources[block] for block in sorted(members, key=self.rank.__getitem__)
        }
        entries = {s: list[Block]() for each in inside.values() for s in each if s not in inside}
        return Flow(entries | inside, entries)

    def __iter__(self) -> Iterator[Block]:
        """Its own blocks, sources first. Those that are merged away meanwhile are passed over."""
        return (b for b in self._ranked() if b in self.rank and b not in self.entries)

    def names(self) -> set[str]:
        """The names of all the operations that its own blocks do."""
        return set[str]().union(*{block.names for block in self.rank if block not in self.entries})

    def _ranked(self) -> list[Block]:
        return sorted(self.rank, key=self.rank.__getitem__)

    def line(self) -> list[Block]:
        """Its own blocks, depth first and longest path first: each branch ends at its join."""
        depth = depths(self.sources)

        def priority(source: Block) -> tuple[bool, int]:
            # What all the units of a repeat share must not split the first.
            return not self._is_shared(source), -depth[source]

        sources = {
            block: sorted(each, key=priority) if len(each) > 1 else each
            for block, each in self.sources.items()
        }
        ends = [block for block in self._ranked() if not self.users[block]]
        order = post_order([*ends, *self.rank], sources)
        return [block for block in order if block not in self.entries]

    def as_written(self) -> list[Block]:
        """Its own blocks in the program's order, with the widely shared ones first."""
        shared = (block for block in self if len(self.users[block]) >= WIDELY_SHARED)
        return [b for b in post_order([*shared, *self], self.sources) if b not in self.entries]

    def _is_shared(self, block: Block) -> bool:
        """Whether many blocks read this one, or several equal ones join it to their own values."""
        users = self.users[block]
        if not 1 < len(users) < WIDELY_SHARED:
            return len(users) >= WIDELY_SHARED
        are_joins = all(len(self.sources[user]) > 1 for user in users)
        return are_joins and len({user.symbol for user in users}) == 1

    def only_user(self, block: Block) -> Block | None:
        """The block that reads this one, if exactly one does."""
        users = self.users[block]
        return next(iter(users)) if len(users) == 1 else None

    def only_source(self, block: Block) -> Block | None:
        """The block that this one reads, if it reads exactly one and that is no entry."""
        sources = self.sources[block]
        return sources[0] if len(sources) == 1 and sources[0] not in self.entries else None

    def after(self, block: Block, accepts: Callable[[Block], bool]) -> list[Block]:
        """The accepted blocks that follow a block in a straight line, with no fork or join."""
        run = []
        while (user := self.only_user(block)) and len(self.sources[user]) == 1 and accepts(user):
            run.append(block := user)
        return run

    def before(self, block: Block, accepts: Callable[[Block], bool]) -> list[Block]:
        """The accepted blocks that lead to a block in a straight line, with no fork or join."""
        run = []
        while (source := self.only_source(block)) and self.only_user(source) and accepts(source):
            if len(self.sources[source]) > 1:
                break
            run.append(block := source)
        return run[::-1]

    def dominator(
        self, join: Block, accepts: Callable[[Block], bool], most: int
    ) -> tuple[Block, list[Block]] | None:
        """The nearest block that all paths to ``join`` pass, and the blocks after that one.

        None unless those are accepted, are ``most`` at most, and lead nowhere but to ``join``.
        """
        members, block = {join: None}, join
        queue: list[tuple[int, int, Block]] = []
        seen: set[Block] = set()
        while len(members) <= most:
            for source in self.sources[block]:
                if source not in seen:
                    seen.add(source)
                    heappush(queue, (-self.rank[source], len(seen), source))
            if not queue:
                return None
            block = heappop(queue)[2]
            if not queue:
                return block, list(members)[::-1]
            if not self.is_private(block, members) or not accepts(block):
                return None
            members[block] = None
        return None

    def is_private(self, block: Block, owners: Collection[Block]) -> bool:
        """Whether a block is no entry, and none but ``owners`` read it."""
        return block not in self.entries and all(map(owners.__contains__, self.users[block]))

    def private_sources(
        self, members: Collection[Block], wanted: Callable[[Block], object] = lambda block: True
    ) -> list[Block]:
        """The wanted blocks outside of ``members`` that only ``members`` read."""
        sources = dict.fromkeys(s for member in members for s in self.sources[member])
        return [
            s for s in sources if s not in members and self.is_private(s, members) and wanted(s)
        ]

    def between(self, members: Collection[Block]) -> list[Block]:
        """The other blocks on paths that leave ``members`` and come back, sources first."""
        last = max(map(self.rank.__getitem__, members))
        later: set[Block] = set()
        pending = list(members)
        for block in pending:
            for user in self.users[block]:
                if self.rank[user] < last and user not in members and user not in later:
                    later.add(user)
                    pending.append(user)
        found = []
        pending = list(members) if later else []
        for block in pending:
            for source in self.sources[block]:
                if source in later:
                    later.remove(source)
                    found.append(source)
                    pending.append(source)
        return sorted(found, key=self.rank.__getitem__)

    def pieces(self, members: Collection[Block]) -> list[set[Block]]:
        """The sets of ``members`` that are connected, whichever way the edges go."""
        own = set(members)
        near = {m: [n for n in (*self.sources[m], *self.users[m]) if n in own] for m in members}
        return [set(piece) for piece in connected_pieces(near)]

    def join(self, kind: str, members: Collection[Block], idiom: Idiom | None = None) -> Block:
        """Merge ``members`` into a new block, of which they are the parts, and return it."""
        parts = sorted(members, key=self.rank.__getitem__)
        block = Block.of(kind, parts)
        return self.merge(parts, block.named(idiom) if idiom else block)

    def merge(self, members: Sequence[Block], block: Block) -> Block:
        """Put ``block`` in the place of ``members``, with their outside edges, and return it."""
        inside = set(members)
        sources = dict.fromkeys(s for m in members for s in self.sources.pop(m) if s not in inside)
        users = dict.fromkeys(u for m in members for u in self.users.pop(m) if u not in inside)
        for source in sources:
            readers = self.users[source]
            for member in members if len(members) < len(readers) else inside.intersection(readers):
                readers.pop(member, None)
            readers[block] = None
        for user in users:
            renamed = (block if source in inside else source for source in self.sources[user])
            self.sources[user] = list(dict.fromkeys(renamed))
        self.sources[block], self.users[block] = list(sources), users
        last = self.rank[block] = max(self.rank.pop(member) for member in members)
        self._is_ranked &= all(self.rank[user] > last for user in users)
        return block
