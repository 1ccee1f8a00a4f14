"""Stage 3, with no names: the blocks that fork from one value and join in one."""

from collections import Counter
from collections.abc import Callable, Collection
from heapq import heappop, heappush
from itertools import islice
from typing import NamedTuple

from ...wording import count
from ..blocks import Block, Path, attends, shared_path, work_by_module
from ..flow import Flow
from ..idiom import Trait
from ..idioms.table import IDIOMS
from ..operations import ACTIVATIONS, CONVOLUTIONS, ENLARGING, NORMS, POOLS, WEIGHTED
from ..predicates import is_affine, is_light, is_plain, is_quantiser, reads_pieces

#: The steps that searches may take in any flow, and for each block. This keeps the stage linear.
_STEPS, _STEPS_FOR_EACH_BLOCK = 10_000, 6
#: Blocks within blocks stop being readable long before this depth.
_DEEPEST = 8
_LONGEST_ROUTER = _LONGEST_UNIT = 8
_FEW = 4

Arrange = Callable[[Flow], list[Block]]


class _Fork(NamedTuple):
    source: Block
    #: The blocks between it and the join, with a bit for each of the join's sources that they feed.
    arms: dict[Block, int]


def find_branches(flow: Flow, arrange: Arrange) -> Flow:
    """``arrange`` finds the structure inside each new block."""
    flow = flow.copy()
    search = _Search(flow)
    depth: dict[Block, int] = {}
    work = work_by_module(flow)
    for join in flow:
        if len(flow.sources[join]) < 2 or _is_partial_sum(flow, join) or _recurs(flow, join):
            continue
        if not (fork := search.fork(join)):
            continue
        members = [*fork.arms, join]
        # The way down and up again of a U-Net or a pyramid is the picture itself.
        climbs = any(not ENLARGING.isdisjoint(each.names) for each in members)
        inner = max(depth.get(member, 0) for member in members)
        if not any(member.heavy for member in members) and (
            reads_pieces(members, fork.source)
            or (len(members) <= _FEW and join.names == {"multiply"})
        ):
            continue  # Gates are plainer to read than a card for them.
        if _stacks_steps(flow, join, members) or _taps_a_stack(flow, fork, join):
            continue
        if join.names == {"concat"} and (_tears_a_module(members, work) or _opens_another(members)):
            continue
        if (climbs and _changes_size(flow, fork, join)) or inner >= _DEEPEST:
            continue
        depth[_join(flow, fork, join, arrange)] = inner + 1
    return flow


class _Search:
    def __init__(self, flow: Flow) -> None:
        self.flow, self.steps = flow, _STEPS + _STEPS_FOR_EACH_BLOCK * len(flow.rank)

    def fork(self, join: Block) -> _Fork | None:
        """The nearest block that all of the join's sources come from."""
        flow, sources = self.flow, self.flow.sources[join]
        feeds = {source: 1 << index for index, source in enumerate(sources)}
        queue = sorted((-flow.rank[source], feeds[source], source) for source in sources)
        everything, members = (1 << len(sources)) - 1, {join: 0}
        # A cross-attention that adds its own skip has the encoder as a third source.
        wanted = 1 | 1 << len(sources) - 1 if join.has(Trait.READS_CONTEXT) else everything
        nearest: list[_Fork | None] = []
        while queue and self.steps > 0:
            self.steps -= 1
            block = heappop(queue)[2]
            if nearest or feeds[block] & wanted == wanted:
                nearest.append(
                    self._trimmed(block, members, join) if not nearest or not queue else None
                )
                # A router feeds every branch too, and the fork is just before it.
                is_step = is_plain(block) or not block.heavy
                goes_on = queue and is_step and flow.is_private(block, members)
                if not goes_on or len(nearest) > _LONGEST_ROUTER:
                    return nearest[-1] or nearest[0]
            elif not flow.is_private(block, members):
                self.steps -= len(queue) // _FEW
                if not _covers(queue, feeds, wanted):
                    return None
                continue
            members[block] = feeds[block]
            for source in flow.sources[block]:
                if source not in feeds:
                    heappush(queue, (-flow.rank[source], everything + len(feeds), source))
                feeds[source] = feeds.get(source, 0) | feeds[block]
        return None

    def _trimmed(self, source: Block, members: dict[Block, int], join: Block) -> _Fork | None:
        """Keep what follows the source. Other values may come in if many blocks share them."""
        flow, arms = self.flow, dict[Block, int]()
        for block in reversed(members):
            if any(each is source or each in arms for each in flow.sources[block]):
                arms[block] = members[block]
        for block in list(arms):
            for other in flow.sources[block]:
                if other is source or other in arms or block.has(Trait.READS_CONTEXT):
                    continue
                # A layer that only projects a shared value for this block belongs to it.
                run = [other, *flow.before(other, is_light)] if other in members else []
                shared = flow.sources[min(run, key=flow.rank.__getitem__)] if run else [other]
                if any(
                    flow.is_private(each, members) or self._follows(each, source) for each in shared
                ):
                    return None
                if any(len(flow.users[each]) < 2 for each in shared):
                    return None
                arms.update(dict.fromkeys(run, arms[block]))
        arms.pop(join, None)
        return _Fork(source, arms) if arms else None

    def _follows(self, block: Block, source: Block) -> bool:
        flow, seen, pending = self.flow, {block}, [block]
        for each in pending:
            self.steps -= 1
            if each is source or self.steps < 0:
                return True
            later = (s for s in flow.sources[each] if flow.rank[s] >= flow.rank[source])
            pending += (fresh := [s for s in later if s not in seen])
            seen.update(fresh)
        return False


def _covers(queue: list[tuple[int, int, Block]], feeds: dict[Block, int], wanted: int) -> bool:
    found = 0
    for _, _, block in queue:
        found |= feeds[block]
    return found & wanted == wanted


def _stacks_steps(flow: Flow, join: Block, members: list[Block]) -> bool:
    """Whether it collects the states of a recurrence, whose first step is before the fork."""
    names = {name for member in members for name in member.names}
    gated = (
        {"sigmoid", "tanh"} <= names and names.isdisjoint(CONVOLUTIONS) and "softmax" not in names
    )
    return gated and join.names == {"concat"} and len(flow.sources[join]) > 2


def _tears_a_module(members: list[Block], work: Counter[Path]) -> bool:
    """Whether they hold one module whole and a part of another. ``work`` has the wholes."""
    named = [block for block in members if block.heavy and block.path]
    depth = len(shared_path(block.path for block in named))
    held = {path: n for path, n in work_by_module(named).items() if len(path) == depth + 1}
    torn = {heavy < work[module] for module, heavy in held.items() if work[module] > 1}
    return torn == {True, False}


def _opens_another(members: list[Block]) -> bool:
    """Whether the last, their join, is in a module that is no sibling or holder of theirs."""
    theirs, own = shared_path(b.path for b in members if b.heavy), members[-1].path
    return bool(theirs) and len(shared_path((theirs, own))) < min(len(theirs), len(own) - 1)


def _taps_a_stack(flow: Flow, fork: _Fork, join: Block) -> bool:
    """Whether several arms read layers of one stack, which began before the fork."""
    layers = [block for block in fork.arms if block.kind == "residual" and attends(block)]
    goes_on = fork.source.kind == "residual" and any(
        block.symbol == fork.source.symbol for block in fork.arms
    )
    if layers and goes_on and fork.source not in flow.sources[join]:
        return True
    return any(fork.arms[block].bit_count() > 1 for block in layers)


def _recurs(flow: Flow, join: Block) -> bool:
    """Whether it is one of several steps that each bring the same value in again."""
    return any(
        sum(
            u.symbol == join.symbol and len(flow.sources[u]) > 1
            for u in islice(flow.users[s], _FEW + 1)
        )
        >= _FEW
        for s in flow.sources[join]
        if join.names == {"add"}
    )


def _is_partial_sum(flow: Flow, join: Block) -> bool:
    """Whether the next add brings one more term like its own, as in a sum over heads."""
    user = flow.only_user(join)
    if not user or join.names != {"add"} or user.names != {"add"}:
        return False
    terms = {source.symbol for source in flow.sources[join]}
    return any(
        s is not join and s.symbol in terms and flow.only_user(s) for s in flow.sources[user]
    )


def _changes_size(flow: Flow, fork: _Fork, join: Block) -> bool:
    """Whether an arm leaves the size that another keeps, and comes back to it."""
    if not ENLARGING.isdisjoint(join.names):
        return True  # A fused function does both, and may end the last block of its arm too.
    enlarging = [bits for each, bits in fork.arms.items() if not ENLARGING.isdisjoint(each.names)]
    if len(flow.sources[join]) > 2:
        return any(bits.bit_count() > 1 for bits in enlarging)  # A pyramid's arms share the way up.
    sizes = {block.result[2:] for block in (fork.source, join) if block.operations}
    return len(set(enlarging)) <= 1 and (len(sizes) == 1 or join.names != {"add"})


def _join(flow: Flow, fork: _Fork, join: Block, arrange: Arrange) -> Block:
    skip, recurs = _skip(flow, fork, join), _is_recurrence(flow, fork, join)
    members = [*fork.arms, join]
    branch = [b for b in sorted(members, key=flow.rank.__getitem__) if b not in (skip or ())]
    convolves = any(not CONVOLUTIONS.isdisjoint(each.names) for each in members)
    if skip and _leads_in(flow, fork.source, members):
        members.append(fork.source)
        branch.insert(0, fork.source)
    if skip is None:
        members += _first_unit(flow, fork.source, branch)
    if convolves and skip is not None:
        members += flow.after(join, _closes)
    elif join.names == {"add"} and (convolves or any(map(attends, members))):
        members += flow.after(join, _only_scales)
    onward = flow.only_user(members[-1])
    if onward and onward.names == {"add"} and _only_scales(members[-1]):
        members.pop()  # It weighs the branch of a skip around this block.
    block = Block.of("branches" if skip is None else "residual", arrange(flow.within(members)))
    if skip is not None:
        block.symbol = branch_symbol(branch)
    elif any(part.idiom.id == "experts" for part in block.parts):
        block = block.named(IDIOMS["mixture-of-experts"])
    elif recurs:
        block = block.named(IDIOMS["recurrence"], count(len(flow.sources[join]), "step"))
    elif _excites(flow, fork, join):
        block = block.named(IDIOMS["squeeze-excite"])
    return flow.merge(members, block)


def branch_symbol(branch: Collection[Block]) -> int:
    """The same whether the branch has a plain skip, a projection on its skip, or no skip."""
    return hash(("branch", *(each.symbol for each in telling(branch) or branch)))


def telling(blocks: Collection[Block]) -> list[Block]:
    return [each for each in blocks if each.heavy or each.names & (NORMS.keys() | POOLS)]


def _skip(flow: Flow, fork: _Fork, join: Block) -> list[Block] | None:
    """The blocks on the skip, if the join adds one. Most skips have none."""
    sources = flow.sources[join]
    joining = [each.name for each in join.operations if each.joins]
    if joining[-1:] != ["add"]:
        return None
    if fork.source in sources:
        return []
    arms = [[b for b, bits in fork.arms.items() if bits == 1 << i] for i in range(len(sources))]
    short = min(arms, key=lambda arm: (sum(block.heavy for block in arm), len(arm)))
    heavy = sum(block.heavy for block in short)
    total = join.heavy + sum(block.heavy for block in fork.arms)
    if join.heavy and total - heavy > 1 and _is_projection(join) and len(short) <= 1 < len(sources):
        return short if all(map(_is_projection, short)) else None
    return short if total > 2 * heavy and heavy <= 1 and all(map(_is_projection, short)) else None


def _is_projection(block: Block) -> bool:
    """Whether it only gives a value the size, width or scale of another."""
    if block.heavy == 1 and block.kind != "residual" and block.names & WEIGHTED:
        return ACTIVATIONS.keys().isdisjoint(block.names - {"clip"})
    return is_affine(block) or (is_plain(block) and block.names <= POOLS)


def _leads_in(flow: Flow, source: Block, members: list[Block]) -> bool:
    """Whether the fork is a norm that comes first on the branch where the skip has no layer."""
    alone = len(flow.sources.get(source, ())) == 1 and flow.is_private(source, members)
    return alone and is_light(source) and bool(source.names & NORMS.keys())


def _first_unit(flow: Flow, source: Block, branch: list[Block]) -> list[Block]:
    """The blocks up to the fork, if the branch goes on to repeat them."""
    if not flow.is_private(source, branch) or len(flow.sources[source]) != 1:
        return []
    run = [*flow.before(source, is_plain), source][-_LONGEST_UNIT:]
    symbols = [block.symbol for block in branch]
    for start in range(len(run)):
        unit = [block.symbol for block in run[start:]]
        # Branches that stand side by side do not go on from one another.
        if symbols[: 2 * len(unit)] == unit * 2 and source not in flow.sources[branch[len(unit)]]:
            return run[start:]
    return []


def _closes(block: Block) -> bool:
    activates = is_plain(block) and block.names <= ACTIVATIONS.keys()
    return activates or is_quantiser(block) or _only_scales(block)


def _only_scales(block: Block) -> bool:
    """Whether it multiplies or divides by a plain number."""
    numbers = [node.shape == () for vertex in block.vertices for _, node in vertex.folded()]
    return is_plain(block) and block.names <= {"multiply", "divide"} and numbers == [True]


def _is_recurrence(flow: Flow, fork: _Fork, join: Block) -> bool:
    """Whether it stacks many results, each from a state that the one before has updated."""
    steps = len(flow.sources[join])
    if join.names != {"concat"} or steps <= _FEW:
        return False
    if any(each.names & (CONVOLUTIONS | POOLS) or attends(each) for each in fork.arms):
        return False
    feeds, everything = set(fork.arms.values()), (1 << steps) - 1
    return all(everything >> step << step in feeds for step in range(1, steps))


def _excites(flow: Flow, fork: _Fork, join: Block) -> bool:
    names = {name for block in fork.arms for name in block.names}
    squeezes = bool(names & {"global pool", "average pool", "mean"})
    gates = join.names == {"multiply"} and fork.source in flow.sources[join]
    return gates and squeezes and any(block.heavy for block in fork.arms)
