"""The levels of a U-Net or pyramid with no names: what lies between two changes of size."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from ....graph import Dim
from ..blocks import Block
from ..flow import Flow
from ..idiom import NO_IDIOM, Idiom
from ..idioms.table import IDIOMS
from ..operations import CONVOLUTIONS, ENLARGING, POOLS, Operation
from ..predicates import is_light
from .branches import Arrange

#: The sizes of an image's axes, without its batch and channels.
Grid = tuple[Dim, ...]

_RESIZING = CONVOLUTIONS | ENLARGING | POOLS


def find_levels(flow: Flow, arrange: Arrange) -> Flow:
    """``arrange`` finds the repeats inside a level that has several skips."""
    if sum(not ENLARGING.isdisjoint(block.names) for block in flow) < 2:
        return flow
    if sum(is_light(block) and len(flow.sources[block]) > 1 for block in flow) < 2:
        return flow
    grids = _grids(flow)
    levels = _levels(flow, grids)
    is_crowded = len(levels) > 2 and any(_skips(flow, level, grids) > 1 for level in levels)
    pieces = levels if is_crowded else [p for level in levels for p in _plain_pieces(flow, level)]
    blocks = [
        Block.of("run", arrange(flow.within(piece)) if is_crowded else piece).named(
            _direction(flow, piece, grids)
        )
        if len(piece) > 1 and not flow.between(set(piece))
        else None
        for piece in pieces
    ]
    flow = flow.copy()
    for piece, block in zip(pieces, blocks, strict=True):
        if block:
            flow.merge(piece, block)
    return flow


def _grids(flow: Flow) -> dict[Block, Grid]:
    """Of each block that works on an image. Its axes are those that every enlargement grows."""
    rises = [each for block in flow for each in block.operations if each.name in ENLARGING]
    rank = len(rises[0].result)
    grown = list(filter(None, map(_grown_axes, rises)))
    axes = sorted(set.intersection(*grown)) if grown else []
    grids: dict[Block, Grid] = {}
    for block in (*flow.entries, *flow):
        result = block.result
        given = [grids[source] for source in flow.sources[block] if source in grids]
        # An attention takes the image apart, and stays on its level.
        if len(result) == rank and not (given and _RESIZING.isdisjoint(block.names)):
            grids[block] = tuple(result[axis] for axis in axes)
        elif given:
            grids[block] = given[0]
    return grids


def _grown_axes(operation: Operation) -> set[int]:
    sizes = enumerate(zip(operation.given, operation.result, strict=False))
    return {axis for axis, (old, new) in sizes if old != new and not _is_less((new,), (old,))}


def _is_less(first: Grid, second: Grid) -> bool:
    """Surely so: symbolic sizes are not."""
    pairs = list(zip(first, second, strict=True))
    known = all(isinstance(a, int) and isinstance(b, int) and a <= b for a, b in pairs)
    return known and first != second


def _levels(flow: Flow, grids: Mapping[Block, Grid]) -> list[list[Block]]:
    levels: list[list[Block]] = []
    for block in filter(grids.__contains__, flow.line()):
        if block.kind == "parallel" and len(flow.sources[block]) >= len(block.parts):
            continue  # One head for each level lies on none.
        last = levels[-1][-1] if levels else block
        resizes = grids[block] != grids[last] or (block.is_atom and block.names <= POOLS)
        named = not {block.kind, last.kind}.isdisjoint({"scope", "group", "function"})
        if last in flow.sources[block] and flow.users[block] and not (resizes or named):
            levels[-1].append(block)
        else:
            levels.append([block])
    return levels


def _skips(flow: Flow, level: Sequence[Block], grids: Mapping[Block, Grid]) -> int:
    """How many of its blocks are read later by a join of their own size."""
    own = set(level)
    return sum(
        any(
            user not in own and len(flow.sources[user]) > 1 and grids.get(user) == grids[block]
            for user in flow.users[block]
        )
        for block in level
    )


def _plain_pieces(flow: Flow, level: Sequence[Block]) -> Iterator[list[Block]]:
    """Where skips are few, a residual block keeps its card, and a skip starts at a card's end."""
    piece = [level[0]]
    for last, block in pairwise(level):
        if flow.only_user(last) and not (_is_residual(last) or _is_residual(block)):
            piece.append(block)
        else:
            yield piece
            piece = [block]
    yield piece


def _is_residual(block: Block) -> bool:
    return (block.parts[-1] if block.is_repeat else block).kind == "residual"


def _direction(flow: Flow, piece: Sequence[Block], grids: Mapping[Block, Grid]) -> Idiom:
    first, grid = piece[0], grids[piece[0]]
    before = next((grids[source] for source in flow.sources[first] if source in grids), grid)
    if before != grid and not ENLARGING.isdisjoint(first.names):
        return IDIOMS["up"]
    return IDIOMS["down"] if _is_less(grid, before) or first.names <= POOLS else NO_IDIOM
