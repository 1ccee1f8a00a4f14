"""The author's own blocks: the option ``group``."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ....errors import Diagnostic
from ....selector import Selector
from ...graph.model import Vertex
from ...graph.selection.select import select
from ...ordering import post_order
from ...wording import short_name, title_of
from ..blocks import Block
from ..flow import Flow
from .branches import Arrange


class Wish(NamedTuple):
    """One group that the author asks for."""

    title: str
    #: What each of its selectors matches.
    matches: list[set[Vertex]]
    #: Whether it names modules or weights, so that what has neither may join it.
    by_module: bool

    @classmethod
    def of(cls, title: str, selectors: Sequence[Selector], vertices: Sequence[Vertex]) -> "Wish":
        live = [vertex for vertex in vertices if vertex.mark != "removed"]
        matches = [set(select(selector, live)) for selector in selectors]
        by_operator = any(
            selector.name.fullmatch(name)
            for selector, found in zip(selectors, matches, strict=True)
            for op in {vertex.node.op for vertex in found if vertex.node.op}
            for name in (op, op.removeprefix("relax."), short_name(op))
        )
        return cls(title, [found for found in matches if found], not by_operator)


def find_groups(
    flow: Flow, wishes: Sequence[Wish], arrange: Arrange
) -> tuple[Flow, list[Diagnostic]]:
    """A group that recurs in each layer becomes a block in each. An earlier group wins a block."""
    warnings = []
    for wish in wishes:
        flow = flow.copy()
        matched = {
            block: found
            for block in flow
            if block.kind != "group" and (found := _selectors_matching(block, wish))
        }
        if not matched:
            continue
        for pieces in _partitions(flow, matched):
            closed = [_closed(flow, piece, wish) for piece in pieces]
            if not any(obstacle for _, obstacle in closed):
                arranged = [arrange(flow.within(members)) for members, _ in closed]
                for (members, _), parts in zip(closed, arranged, strict=True):
                    group = flow.merge(members, Block.of("group", parts, wish.title))
                    group.symbol = hash((wish.title, group.symbol))
                break
        else:
            warnings.append(_warning(wish, _closed(flow, list(matched), wish)[1]))
    return flow.copy(), warnings


def _selectors_matching(block: Block, wish: Wish) -> set[int]:
    vertices = [vertex for each in (block, *block.attached) for vertex in each.vertices]
    if block.region and not block.is_atom:
        # A function that it only matches part of gets the group inside.
        everything = set().union(*wish.matches)
        heavy = (each for each in block.walk() if each.vertex and each.heavy)
        if any(each.kind == "group" for each in block.walk()) or any(
            each.vertex not in everything for each in heavy
        ):
            return set()
    return {index for index, found in enumerate(wish.matches) if not found.isdisjoint(vertices)}


def _partitions(flow: Flow, matched: Mapping[Block, set[int]]) -> Iterator[list[list[Block]]]:
    """All in one; then by layer, from the outermost numbers in; then the pieces that touch."""
    yield [list(matched)]
    selectors = set().union(*matched.values())
    numbers = {b: [word for word in b.path if word[-1:].isdigit()] for b in matched}
    ways: list[Mapping[Block, Hashable]] = [
        {b: b.path[: _through(b, depth)] for b in matched}
        for depth in range(1, min(map(len, numbers.values())) + 1)
    ]
    touching = {b: [n for n in (*flow.sources[b], *flow.users[b]) if n in matched] for b in matched}
    leader: dict[Block, Hashable] = {}
    for block in matched:
        if block not in leader:
            leader.update(dict.fromkeys(post_order([block], touching), block))
    for way in (*ways, leader):
        pieces: dict[Hashable, list[Block]] = defaultdict(list)
        for block in matched:
            pieces[way[block]].append(block)
        # Only a group that recurs whole is split: the author asked for these to be together.
        if all(set().union(*map(matched.__getitem__, p)) == selectors for p in pieces.values()):
            yield list(pieces.values())


def _through(block: Block, depth: int) -> int:
    """The length of its path up to that many numbered words."""
    return [at for at, word in enumerate(block.path, 1) if word[-1:].isdigit()][depth - 1]


def _closed(flow: Flow, piece: list[Block], wish: Wish) -> tuple[list[Block], Block | None]:
    """The blocks with what lies between them, and the first of those that may not join."""
    between = flow.between(set(piece))
    outsiders = (
        block
        for block in between
        if not wish.by_module or block.heavy or block.kind == "group" or _has_weights(block)
    )
    return [*piece, *between], next(outsiders, None)


def _has_weights(block: Block) -> bool:
    return any(node.kind == "weight" for vertex in block.vertices for _, node in vertex.folded())


def _warning(wish: Wish, obstacle: Block | None) -> Diagnostic:
    assert obstacle
    vertex = obstacle.vertices[-1]
    names = [node.name for _, node in vertex.folded() if node.kind == "weight"]
    name = ".".join(obstacle.path) or next(filter(None, (*names, vertex.name)), "")
    which = title_of(vertex.node) + (f" ({name})" if name else "")
    return Diagnostic(
        "option",
        f"the group {wish.title!r} is not drawn: a path leaves it through {which} and comes back",
        "Add that operator to the group, or make two groups.",
        option="group",
    )
