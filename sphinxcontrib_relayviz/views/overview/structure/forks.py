"""Searches back from a join for its fork: the nearest block that all of its operands come from."""

from collections.abc import Mapping
from heapq import heappop, heappush
from typing import NamedTuple

from ..blocks import Block
from ..flow import Flow
from ..idiom import Trait
from ..predicates import is_light, is_plain

#: How many blocks all the searches in one flow may visit: so many, and so many more for each of
#: its blocks. With fewer, large models lose their last blocks. With more, a tangle takes too long.
_VISITS, _VISITS_FOR_EACH_BLOCK = 10_000, 6
#: Looking through this many queued blocks costs about as much as one visit.
_QUEUED_FOR_A_VISIT = 4
#: How many blocks the search goes on past the first fork, to get past a router that feeds every
#: branch. With fewer, a mixture of experts loses its router. With more, it takes in earlier layers.
_LONGEST_ROUTER = 8

_Queue = list[tuple[int, int, Block]]


class Fork(NamedTuple):
    """Where the operands of a join come from, and the blocks on the way."""

    source: Block
    #: The blocks between the source and the join. Each has a bit for each operand that it feeds:
    #: ``0b101`` leads to the first and the third.
    arms: dict[Block, int]


class ForkSearch:
    """The searches in one flow. They share an allowance, which keeps the stage linear."""

    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._visits_left = _VISITS + _VISITS_FOR_EACH_BLOCK * len(flow.rank)

    def fork(self, join: Block) -> Fork | None:
        """The fork of a join. None if it has none, or the allowance is used up."""
        flow, sources = self._flow, self._flow.sources[join]
        feeds = {source: 1 << index for index, source in enumerate(sources)}
        # The latest block comes first, so each is visited after all of its users.
        queue = sorted((-flow.rank[source], feeds[source], source) for source in sources)
        every_operand = (1 << len(sources)) - 1
        # A cross-attention that adds its own skip has the encoder between its first and last.
        first_and_last = 1 | 1 << (len(sources) - 1)
        wanted = first_and_last if join.has(Trait.READS_CONTEXT) else every_operand
        members = {join: 0}
        #: What was found at the first block that feeds all operands, and at each one after it.
        found: list[Fork | None] = []
        while queue and self._visits_left > 0:
            self._visits_left -= 1
            block = heappop(queue)[2]
            if found or feeds[block] & wanted == wanted:
                is_candidate = not found or not queue
                found.append(self._fork_at(block, members, join) if is_candidate else None)
                # The program may compute an expert before its router, so arms come up here too.
                may_pass = is_plain(block) or not block.heavy or feeds[block] & wanted != wanted
                goes_on = queue and may_pass and flow.is_private(block, members)
                if not goes_on or len(found) > _LONGEST_ROUTER:
                    return found[-1] or found[0]
            elif not flow.is_private(block, members):
                if not self._may_still_meet(queue, feeds, wanted):
                    return None
                continue
            members[block] = feeds[block]
            for source in flow.sources[block]:
                if source not in feeds:
                    heappush(queue, (-flow.rank[source], every_operand + len(feeds), source))
                feeds[source] = feeds.get(source, 0) | feeds[block]
        return None

    def _may_still_meet(self, queue: _Queue, feeds: Mapping[Block, int], wanted: int) -> bool:
        """Whether the blocks that are left to visit feed all the wanted operands between them."""
        self._visits_left -= len(queue) // _QUEUED_FOR_A_VISIT
        fed = 0
        for _, _, block in queue:
            fed |= feeds[block]
        return fed & wanted == wanted

    def _fork_at(self, source: Block, members: dict[Block, int], join: Block) -> Fork | None:
        """The fork of those members that follow ``source``. None if too much else comes in."""
        flow, arms = self._flow, dict[Block, int]()
        for block in reversed(members):
            if any(each is source or each in arms for each in flow.sources[block]):
                arms[block] = members[block]
        for block in [each for each in arms if not each.has(Trait.READS_CONTEXT)]:
            for other in flow.sources[block]:
                if other is source or other in arms:
                    continue
                # A layer that only projects a shared value for this block belongs to it.
                run = [other, *flow.before(other, is_light)] if other in members else []
                entering = flow.sources[min(run, key=flow.rank.__getitem__)] if run else [other]
                if not self._are_shared(entering, source, members):
                    return None
                arms.update(dict.fromkeys(run, arms[block]))
        arms.pop(join, None)
        return Fork(source, arms) if arms else None

    def _are_shared(self, values: list[Block], source: Block, members: dict[Block, int]) -> bool:
        """Whether these values may come into the arms from the side, as a time embedding does."""
        flow = self._flow
        if any(flow.is_private(each, members) or self._follows(each, source) for each in values):
            return False
        return all(len(flow.users[each]) > 1 for each in values)

    def _follows(self, block: Block, source: Block) -> bool:
        """Whether a block is computed from ``source``. True once the allowance is used up."""
        flow, seen, pending = self._flow, {block}, [block]
        for each in pending:
            self._visits_left -= 1
            if each is source or self._visits_left < 0:
                return True
            later = (s for s in flow.sources[each] if flow.rank[s] >= flow.rank[source])
            pending += (fresh := [s for s in later if s not in seen])
            seen.update(fresh)
        return False
