"""The main path of one function or block, as a graph of blocks that stages join up."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from heapq import heappop, heappush

from ..ordering import depths, post_order
from .blocks import Block
from .idiom import Idiom

_WIDELY_SHARED = 5


class Flow:
    """A stage copies the flow that it is given, and merges blocks in the copy."""

    def __init__(
        self, sources: Mapping[Block, Iterable[Block]], entries: Collection[Block] = ()
    ) -> None:
        #: What each block reads, in the order of its operands, and what reads it.
        self.sources = {block: list(dict.fromkeys(each)) for block, each in sources.items()}
        self.users: dict[Block, dict[Block, None]] = {block: {} for block in sources}
        #: The blocks that come from outside. They are never merged.
        self.entries = set(entries)
        #: Smaller for a source than for its user, while only blocks with one way out are merged.
        self.rank = {block: i for i, block in enumerate(post_order(sources, self.sources))}
        self._is_ranked = True
        for block in self.rank:
            for source in self.sources[block]:
                self.users[source][block] = None

    def copy(self) -> Flow:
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

    def _ranked(self) -> list[Block]:
        return sorted(self.rank, key=self.rank.__getitem__)

    def line(self) -> list[Block]:
        """Depth first and longest path first, so that each branch ends just before its join."""
        depth = depths(self.sources)

        def turn(source: Block) -> tuple[bool, int]:
            # What all the units of a repeat share must not split the first.
            return len(self.users[source]) < _WIDELY_SHARED, -depth[source]

        sources = {
            block: sorted(each, key=turn) if len(each) > 1 else each
            for block, each in self.sources.items()
        }
        ends = [block for block in self._ranked() if not self.users[block]]
        order = post_order([*ends, *self.rank], sources)
        return [block for block in order if block not in self.entries]

    def as_written(self) -> list[Block]:
        """In the program's order, after what is widely shared."""
        shared = (block for block in self if len(self.users[block]) >= _WIDELY_SHARED)
        return [b for b in post_order([*shared, *self], self.sources) if b not in self.entries]

    def only_user(self, block: Block) -> Block | None:
        users = self.users[block]
        return next(iter(users)) if len(users) == 1 else None

    def only_source(self, block: Block) -> Block | None:
        sources = self.sources[block]
        return sources[0] if len(sources) == 1 and sources[0] not in self.entries else None

    def after(self, block: Block, accepts: Callable[[Block], bool]) -> list[Block]:
        """The straight run that follows it, as far as that is accepted."""
        run = []
        while (user := self.only_user(block)) and len(self.sources[user]) == 1 and accepts(user):
            run.append(block := user)
        return run

    def before(self, block: Block, accepts: Callable[[Block], bool]) -> list[Block]:
        """The straight run that leads to it, as far as that is accepted."""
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
        """Whether only ``owners`` read it."""
        return block not in self.entries and all(map(owners.__contains__, self.users[block]))

    def private_sources(
        self, members: Collection[Block], wanted: Callable[[Block], object] = lambda block: True
    ) -> list[Block]:
        """The other blocks that these alone read, as far as they are wanted."""
        sources = dict.fromkeys(s for member in members for s in self.sources[member])
        return [
            s for s in sources if s not in members and self.is_private(s, members) and wanted(s)
        ]

    def between(self, members: Collection[Block]) -> list[Block]:
        """The other blocks on paths that leave these and come back."""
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

    def pieces(self, members: Collection[Block]) -> Iterator[set[Block]]:
        """Those of these that hang together, whichever way the edges go."""
        left = set(members)
        for start in members:
            if start in left:
                left.remove(start)
                piece = [start]
                for block in piece:
                    near = left.intersection((*self.sources[block], *self.users[block]))
                    left -= near
                    piece += near
                yield set(piece)

    def join(self, kind: str, members: Collection[Block], idiom: Idiom | None = None) -> Block:
        """Merge these into a new block, of which they are the parts."""
        parts = sorted(members, key=self.rank.__getitem__)
        block = Block.of(kind, parts)
        return self.merge(parts, block.named(idiom) if idiom else block)

    def merge(self, members: Sequence[Block], block: Block) -> Block:
        """Put ``block`` in the place of these."""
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
