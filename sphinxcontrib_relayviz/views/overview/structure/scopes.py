"""Stage 3, with names: the blocks that belong to one module."""

from collections import defaultdict
from dataclasses import replace

from ..blocks import Block, Path, shared_path
from ..flow import Flow
from ..operations import ENLARGING, POOLS
from ..predicates import is_light
from .branches import Arrange

#: A module with this share of the work is only a wrapper around the model.
_WRAPPER = 0.75


def find_scopes(flow: Flow, arrange: Arrange) -> Flow:
    """``arrange`` finds the structure inside each module."""
    if not any(block.path for block in flow.rank):
        return flow
    flow = flow.copy()
    blocks = list(flow)
    total = sum(block.heavy for block in blocks)
    found: dict[Path, list[Block]] = {}
    taken: set[Block] = set()
    pending = _modules([block for block in blocks if block.path])
    for path, named in pending:
        members = _with_neighbours(flow, path, named, taken)
        heavy = sum(block.heavy for block in members)
        if not members or len(members) == len(blocks) or heavy >= _WRAPPER * total:
            pending += _modules(named) if shared_path(b.path for b in named) else ()
        elif _is_a_block(path, members):
            found[path] = members
            taken.update(members)
    arranged = [arrange(flow.within(members)) for members in found.values()]
    for (path, members), parts in zip(found.items(), arranged, strict=True):
        block = parts[0] if len(parts) == 1 else replace(Block.of("scope", parts), path=path)
        flow.merge(members, block)
    return flow


def _modules(blocks: list[Block]) -> list[tuple[Path, list[Block]]]:
    """The modules directly inside the one that all of these belong to."""
    depth = len(shared_path(block.path for block in blocks))
    modules: dict[Path, list[Block]] = defaultdict(list)
    for block in blocks:
        if len(block.path) > depth:
            modules[block.path[: depth + 1]].append(block)
    return list(modules.items())


def _with_neighbours(flow: Flow, path: Path, named: list[Block], taken: set[Block]) -> list[Block]:
    """The module's blocks and the nameless ones that go with them. Empty if it is in pieces."""
    between = flow.between(set(named))
    if any(block in taken or block.path != path[: len(block.path)] for block in between):
        return []
    members = dict.fromkeys([*named, *between])
    pending = list(members)
    for block in pending:
        for source in flow.sources[block]:
            free = source not in members and source not in taken and not source.path
            if free and flow.is_private(source, members) and _opens_a_module(flow, source):
                members[source] = None
                pending.append(source)
    # A small part of it may be used again elsewhere.
    piece = max(flow.pieces(members), key=lambda each: sum(block.heavy for block in each))
    rest = sum(block.heavy for block in members if block not in piece)
    if len(piece) < len(members) and rest >= (1 - _WRAPPER) * sum(b.heavy for b in members):
        return []
    return [block for block in members if block in piece]


def _opens_a_module(flow: Flow, block: Block) -> bool:
    """Whether it takes in a skip, or changes the size of what a skip keeps."""
    sources = flow.sources[block]
    if not is_light(block) or block.names & ENLARGING:
        return is_light(block)
    if block.names <= POOLS:
        return any(len(flow.users[source]) > 1 for source in sources)
    return block.names == {"concat"} and any(len(flow.users[source]) > 1 for source in sources)


def _is_a_block(path: Path, members: list[Block]) -> bool:
    """A lone layer keeps its own card beside its norm, unless the two have a number."""
    numbered = path[-1][-1:].isdigit()
    return len(members) > 1 and (numbered or sum(bool(block.heavy) for block in members) > 1)
