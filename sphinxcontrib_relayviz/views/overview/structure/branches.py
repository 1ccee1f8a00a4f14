"""Finds the blocks that fork from one value and join in one: with a skip, and without."""

from collections.abc import Collection
from dataclasses import replace

from ..blocks import Block, attends, work_by_module
from ..flow import Flow
from ..idioms.naming import name_branches
from ..operations import ACTIVATIONS, CONVOLUTIONS, NORMS, POOLS, WEIGHTED
from ..predicates import is_affine, is_light, is_plain, is_quantiser
from .forks import Fork, ForkSearch
from .open_joins import is_one_of_many, reads_better_open
from .units import Arrange

#: How deep these blocks may nest. Any deeper, a graph with skips all along becomes boxes within
#: boxes with one operator each. Much shallower, a network of nested skips loses its outer blocks.
_DEEPEST = 8
#: How many blocks before a fork may be the first unit of a repeat that its branch goes on with.
#: With fewer, a dense block loses its first layer. Each one more is compared at every fork.
_LONGEST_FIRST_UNIT = 8


def find_branches(flow: Flow, arrange: Arrange) -> Flow:
    """A flow with a ``residual`` or ``branches`` block for each join, innermost first."""
    if all(len(sources) < 2 for sources in flow.sources.values()):
        return flow
    flow = flow.copy()
    search, work = ForkSearch(flow), work_by_module(flow)
    depth: dict[Block, int] = {}
    for join in flow:
        if len(flow.sources[join]) < 2 or is_one_of_many(flow, join):
            continue
        if not (fork := search.fork(join)) or reads_better_open(flow, fork, join, work):
            continue
        inner = max(depth.get(member, 0) for member in (*fork.arms, join))
        if inner < _DEEPEST:
            depth[_merge(flow, fork, join, arrange)] = inner + 1
    return flow


def find_branches_without_skip(flow: Flow) -> Flow:
    """A flow with a ``unit`` for each run of layers that is also the branch of a residual block.

    A stage of MobileNetV2 starts with one. It gets the symbol of those blocks, and so their repeat.
    """
    lengths = {
        block.symbol: len(_layers(block.parts))
        for block in flow
        if block.kind == "residual" and block.heavy > 1 and block.names & CONVOLUTIONS
    }
    if not lengths:
        return flow
    flow = flow.copy()
    for first in flow:
        run = [first]
        while len(run) < max(lengths.values()) and (user := flow.only_user(run[-1])):
            if len(flow.sources[user]) > 1 or "residual" in (first.kind, user.kind):
                break
            run.append(user)
            if _layers(run) == run and (symbol := _branch_symbol(run)) in lengths:
                flow.merge(run, replace(Block.of("unit", run), symbol=symbol))
                break
    return flow


def _merge(flow: Flow, fork: Fork, join: Block, arrange: Arrange) -> Block:
    """Merge a join, its arms and the neighbours that belong with them. Returns the new block."""
    skip = _skip(flow, fork, join)
    members = [*fork.arms, join]
    branch = [b for b in sorted(members, key=flow.rank.__getitem__) if b not in (skip or ())]
    closing = _closing_blocks(flow, join, members, has_skip=skip is not None)
    if skip is None:
        members += _first_unit(flow, fork.source, branch)
    elif skip and _is_leading_norm(flow, fork.source, members):
        members.append(fork.source)
        branch.insert(0, fork.source)
    members += closing
    onward = flow.only_user(members[-1])
    if onward and onward.names == {"add"} and _only_scales(members[-1]):
        members.pop()  # It weighs the branch of a skip around this block.
    parts = arrange(flow.within(members))
    if skip is None:
        return flow.merge(members, name_branches(Block.of("branches", parts)))
    return flow.merge(members, replace(Block.of("residual", parts), symbol=_branch_symbol(branch)))


def _branch_symbol(branch: Collection[Block]) -> int:
    """A symbol that is the same whether a branch has a plain skip, a projected one, or none."""
    return hash(("branch", *(each.symbol for each in _layers(branch) or branch)))


def _layers(blocks: Collection[Block]) -> list[Block]:
    """Those of the blocks that tell one branch from another: heavy ones, norms and pools."""
    return [each for each in blocks if each.heavy or each.names & (NORMS.keys() | POOLS)]


def _skip(flow: Flow, fork: Fork, join: Block) -> list[Block] | None:
    """The blocks on the skip that a join adds, which are mostly none. None if it adds no skip."""
    sources = flow.sources[join]
    joining = [each.name for each in join.operations if each.joins]
    if joining[-1:] != ["add"]:
        return None
    if fork.source in sources:
        return []
    arms = [[b for b, bits in fork.arms.items() if bits == 1 << i] for i in range(len(sources))]
    shortest = min(arms, key=lambda arm: (sum(block.heavy for block in arm), len(arm)))
    if not all(map(_is_projection, shortest)):
        return None
    on_skip = sum(block.heavy for block in shortest)
    elsewhere = join.heavy + sum(block.heavy for block in fork.arms) - on_skip
    # Fusion may have put the projection of the skip into one function with the add.
    is_fused = join.heavy and _is_projection(join) and len(shortest) <= 1 and elsewhere > 1
    return shortest if is_fused or (on_skip <= 1 and elsewhere > on_skip) else None


def _is_projection(block: Block) -> bool:
    """Whether a block only gives a value the size, width or scale of another."""
    if block.heavy == 1 and block.kind != "residual" and block.names & WEIGHTED:
        return ACTIVATIONS.keys().isdisjoint(block.names - {"clip"})
    return is_affine(block) or (is_plain(block) and block.names <= POOLS)


def _is_leading_norm(flow: Flow, source: Block, members: list[Block]) -> bool:
    """Whether the fork is a norm that only these blocks read, as in a pre-activation ResNet."""
    is_own = len(flow.sources.get(source, ())) == 1 and flow.is_private(source, members)
    return is_own and is_light(source) and bool(source.names & NORMS.keys())


def _first_unit(flow: Flow, source: Block, branch: list[Block]) -> list[Block]:
    """The blocks that end in the fork, if the branch goes on to repeat them."""
    if not flow.is_private(source, branch) or len(flow.sources[source]) != 1:
        return []
    run = [*flow.before(source, is_plain), source][-_LONGEST_FIRST_UNIT:]
    symbols = [block.symbol for block in branch]
    for start in range(len(run)):
        unit = [block.symbol for block in run[start:]]
        # Branches that stand side by side do not go on from one another.
        if symbols[: 2 * len(unit)] == unit * 2 and source not in flow.sources[branch[len(unit)]]:
            return run[start:]
    return []


def _closing_blocks(flow: Flow, join: Block, members: list[Block], has_skip: bool) -> list[Block]:
    """The blocks after a join that still belong to it, such as the ReLU of a ResNet's block."""
    convolves = any(not CONVOLUTIONS.isdisjoint(each.names) for each in members)
    if convolves and has_skip:
        return flow.after(join, _activates_or_scales)
    if join.names == {"add"} and (convolves or any(map(attends, members))):
        return flow.after(join, _only_scales)
    return []


def _activates_or_scales(block: Block) -> bool:
    activates = is_plain(block) and block.names <= ACTIVATIONS.keys()
    return activates or is_quantiser(block) or _only_scales(block)


def _only_scales(block: Block) -> bool:
    """Whether a block multiplies or divides by one plain number."""
    if not is_plain(block) or not block.names <= {"multiply", "divide"}:
        return False
    return [node.shape for vertex in block.vertices for _, node in vertex.folded()] == [()]
