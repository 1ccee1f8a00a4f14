"""Finds the blocks that belong to one module of the model, by the paths of their weights."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from ..blocks import WRAPPER_SHARE, Block, Path, shared_path
from ..flow import Flow
from ..operations import ENLARGING, POOLS
from ..predicates import is_light
from .units import Arrange

#: A module may have this share of its work in pieces apart from the rest, as with a layer that is
#: used again elsewhere. With more, a name would stand for half a module. With none, it has no card.
_SHARE_APART = 0.25


def find_scopes(flow: Flow, arrange: Arrange) -> Flow:
    """A flow with one ``scope`` block for each outermost module that is no mere wrapper."""
    if not any(block.path for block in flow.rank):
        return flow
    flow = flow.copy()
    modules = _outermost_modules(flow)
    arranged = [arrange(flow.within(members)) for members in modules.values()]
    for (path, members), parts in zip(modules.items(), arranged, strict=True):
        block = parts[0] if len(parts) == 1 else replace(Block.of("scope", parts), path=path)
        flow.merge(members, block)
    return flow


def _outermost_modules(flow: Flow) -> dict[Path, list[Block]]:
    """The members of each module that gets a block. A wrapper gives way to those inside it."""
    blocks = list(flow)
    total = _work(blocks)
    found: dict[Path, list[Block]] = {}
    taken: set[Block] = set()
    pending = _submodules([block for block in blocks if block.path])
    for path, named in pending:
        members = _members(flow, path, named, taken)
        if not members or len(members) == len(blocks) or _work(members) >= WRAPPER_SHARE * total:
            pending += _submodules(named)
        elif _is_worth_a_block(path, members):
            found[path] = members
            taken.update(members)
    return found


def _work(blocks: Iterable[Block]) -> int:
    return sum(block.heavy for block in blocks)


def _submodules(blocks: list[Block]) -> list[tuple[Path, list[Block]]]:
    """The modules directly inside the one that all of these blocks belong to, with their blocks."""
    depth = len(shared_path(block.path for block in blocks))
    modules: dict[Path, list[Block]] = defaultdict(list)
    for block in blocks:
        if len(block.path) > depth:
            modules[block.path[: depth + 1]].append(block)
    return list(modules.items())


def _members(flow: Flow, path: Path, named: list[Block], taken: set[Block]) -> list[Block]:
    """A module's blocks, and the nameless ones that go with them. Empty if it is in pieces."""
    between = flow.between(set(named))
    if any(block in taken or block.path != path[: len(block.path)] for block in between):
        return []
    members = dict.fromkeys([*named, *between])
    pending = list(members)
    for block in pending:
        for source in flow.sources[block]:
            is_free = source not in members and source not in taken and not source.path
            if is_free and flow.is_private(source, members) and _may_start_a_module(flow, source):
                members[source] = None
                pending.append(source)
    piece = max(flow.pieces(members), key=_work)
    if len(piece) < len(members) and _work(members) - _work(piece) >= _SHARE_APART * _work(members):
        return []
    return [block for block in members if block in piece]


def _may_start_a_module(flow: Flow, block: Block) -> bool:
    """Whether a light block enlarges, takes in a skip, or shrinks a value that a skip keeps."""
    if not is_light(block):
        return False
    if block.names & ENLARGING:
        return True
    reads_a_skip = any(len(flow.users[source]) > 1 for source in flow.sources[block])
    return reads_a_skip and (block.names <= POOLS or block.names == {"concat"})


def _is_worth_a_block(path: Path, members: list[Block]) -> bool:
    """Whether a module has several layers, or a number. A lone layer keeps its own card."""
    is_numbered = path[-1][-1:].isdigit()
    return len(members) > 1 and (is_numbered or sum(bool(block.heavy) for block in members) > 1)
