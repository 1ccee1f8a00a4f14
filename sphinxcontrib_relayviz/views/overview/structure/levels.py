"""Finds the levels of a U-Net or pyramid with no names: what lies between two changes of size."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from ....graph import Dim
from ..blocks import Block
from ..flow import Flow
from ..idiom import NO_IDIOM, Idiom
from ..idioms.table import IDIOMS
from ..operations import CONVOLUTIONS, ENLARGING, POOLS, Operation
from ..predicates import is_light
from .units import Arrange

#: The sizes of an image's axes, without its batch and channels.
Resolution = tuple[Dim, ...]
Resolutions = Mapping[Block, Resolution]

_RESIZING = CONVOLUTIONS | ENLARGING | POOLS
#: A U-Net has at least so many enlargements, and so many joins. With one, any decoder with a
#: skip would be cut into levels. With three, small U-Nets would have none.
_FEWEST_RISES = 2


def find_levels(flow: Flow, arrange: Arrange) -> Flow:
    """A flow with one ``run`` block for each level, or for each straight piece of one."""
    if sum(not ENLARGING.isdisjoint(block.names) for block in flow) < _FEWEST_RISES:
        return flow
    if sum(is_light(block) and len(flow.sources[block]) > 1 for block in flow) < _FEWEST_RISES:
        return flow
    sizes = _resolutions(flow)
    levels = _levels(flow, sizes)
    # Where a level has several skips, as in a diffusion model, cards for each would be a thicket.
    is_crowded = len(levels) > 2 and any(_skips(flow, level, sizes) > 1 for level in levels)
    pieces = levels if is_crowded else [p for each in levels for p in _straight_pieces(flow, each)]
    joined = flow.copy()
    for piece in pieces:
        if len(piece) > 1 and not flow.between(set(piece)):
            parts = arrange(flow.within(piece)) if is_crowded else piece
            joined.merge(piece, Block.of("run", parts).named(_direction(flow, piece[0], sizes)))
    return joined


def _resolutions(flow: Flow) -> dict[Block, Resolution]:
    """The resolution of each block on an image, in the axes that every enlargement grows."""
    rises = [each for block in flow for each in block.operations if each.name in ENLARGING]
    rank = len(rises[0].result)
    grown = list(filter(None, map(_grown_axes, rises)))
    axes = sorted(set.intersection(*grown)) if grown else []
    sizes: dict[Block, Resolution] = {}
    for block in (*flow.entries, *flow):
        given = [sizes[source] for source in flow.sources[block] if source in sizes]
        # An attention takes the image apart, and stays on its level.
        if len(block.result) == rank and not (given and _RESIZING.isdisjoint(block.names)):
            sizes[block] = tuple(block.result[axis] for axis in axes)
        elif given:
            sizes[block] = given[0]
    return sizes


def _grown_axes(operation: Operation) -> set[int]:
    """The axes that an operation changes, less those that it is known to shrink."""
    sizes = enumerate(zip(operation.given, operation.result, strict=False))
    return {axis for axis, (old, new) in sizes if old != new and not _is_smaller((new,), (old,))}


def _is_smaller(first: Resolution, second: Resolution) -> bool:
    """Whether the first resolution is smaller than the second. False if any size is symbolic."""
    pairs = zip(first, second, strict=True)
    none_larger = all(isinstance(a, int) and isinstance(b, int) and a <= b for a, b in pairs)
    return none_larger and first != second


def _levels(flow: Flow, sizes: Resolutions) -> list[list[Block]]:
    """The runs of blocks that follow one another at one resolution. A named block is its own."""
    levels: list[list[Block]] = []
    for block in filter(sizes.__contains__, flow.line()):
        if block.kind == "parallel" and len(flow.sources[block]) >= len(block.parts):
            continue  # Heads that each read their own level lie on none.
        last = levels[-1][-1] if levels else block
        resizes = sizes[block] != sizes[last] or (block.is_atom and block.names <= POOLS)
        is_named = not {block.kind, last.kind}.isdisjoint({"scope", "group", "function"})
        if last in flow.sources[block] and flow.users[block] and not (resizes or is_named):
            levels[-1].append(block)
        else:
            levels.append([block])
    return levels


def _skips(flow: Flow, level: Sequence[Block], sizes: Resolutions) -> int:
    """How many blocks of a level are read later by a join at their own resolution."""
    own = set(level)
    return sum(
        any(
            user not in own and len(flow.sources[user]) > 1 and sizes.get(user) == sizes[block]
            for user in flow.users[block]
        )
        for block in level
    )


def _straight_pieces(flow: Flow, level: Sequence[Block]) -> Iterator[list[Block]]:
    """A level, cut where a skip starts and on both sides of each residual block."""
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


def _direction(flow: Flow, first: Block, sizes: Resolutions) -> Idiom:
    """The idiom "up" or "down", by how the first block of a level changes the resolution."""
    size = sizes[first]
    before = next((sizes[source] for source in flow.sources[first] if source in sizes), size)
    # Symbolic sizes show that they change, and only the operator shows which way.
    if _is_smaller(size, before) or (before != size and first.names <= POOLS):
        return IDIOMS["down"]
    return IDIOMS["up"] if before != size and not ENLARGING.isdisjoint(first.names) else NO_IDIOM
