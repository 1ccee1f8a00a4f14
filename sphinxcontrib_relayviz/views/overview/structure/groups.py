"""Makes the author's own blocks, which the option ``group`` asks for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ....errors import Diagnostic
from ....selector import Selector
from ...graph.model import Vertex
from ...graph.selection.select import select
from ...wording import short_name, title_of
from ..blocks import Block, Path
from ..flow import Flow
from .units import Arrange


class GroupRequest(NamedTuple):
    """One group that the author asks for."""

    title: str
    #: The vertices that each of its selectors matches.
    matches: list[set[Vertex]]
    #: Whether it names modules or weights, so that an operator that has neither may join it.
    by_module: bool

    @classmethod
    def of(
        cls, title: str, selectors: Sequence[Selector], vertices: Sequence[Vertex]
    ) -> GroupRequest:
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
    flow: Flow, requests: Sequence[GroupRequest], arrange: Arrange
) -> tuple[Flow, list[Diagnostic]]:
    """A flow with the author's groups, and a warning for each that cannot be drawn.

    A group that recurs in each layer becomes a block in each. Of two that match a block, the first
    has it.
    """
    warnings = []
    for request in requests:
        matched = {
            block: found
            for block in flow
            if block.kind != "group" and (found := _selectors_matching(block, request))
        }
        if not matched:
            continue
        for pieces in _partitions(flow, matched):
            if not any(_obstacle(flow, piece, request) for piece in pieces):
                flow = _with_groups(flow, pieces, request.title, arrange)
                break
        else:
            obstacle = _obstacle(flow, list(matched), request)
            assert obstacle  # The first partition has them all in one piece.
            warnings.append(_warning(request, obstacle))
    return flow, warnings


def _with_groups(flow: Flow, pieces: list[list[Block]], title: str, arrange: Arrange) -> Flow:
    """A flow with a group for each piece and the blocks that lie between its members."""
    joined = flow.copy()
    for piece in pieces:
        members = [*piece, *flow.between(set(piece))]
        group = Block.of("group", arrange(flow.within(members)), title)
        joined.merge(members, replace(group, symbol=hash((title, group.symbol))))
    return joined.copy()  # A group may have several ways out, and a copy is ranked anew.


def _selectors_matching(block: Block, request: GroupRequest) -> set[int]:
    """The positions of the group's selectors that match a block, or what is attached to it."""
    if block.region and not block.is_atom:
        # A function that is only matched in part has the group inside it.
        everything = set().union(*request.matches)
        for each in block.walk():
            is_left_out = each.vertex and each.heavy and each.vertex not in everything
            if is_left_out or each.kind == "group":
                return set()
    vertices = [vertex for each in (block, *block.attached) for vertex in each.vertices]
    return {index for index, found in enumerate(request.matches) if not found.isdisjoint(vertices)}


def _partitions(flow: Flow, matched: Mapping[Block, set[int]]) -> Iterator[list[list[Block]]]:
    """The ways to make blocks of what a group matches, best first.

    They are: all in one; one for each numbered module, outermost first; one for each connected
    piece. The author asked for these to be together, so each block must match every selector.
    """
    yield [list(matched)]
    selectors = set().union(*matched.values())
    connected = [list(piece) for piece in flow.pieces(matched)]
    for pieces in (*_by_numbered_module(list(matched)), connected):
        if all(set().union(*map(matched.__getitem__, piece)) == selectors for piece in pieces):
            yield [sorted(piece, key=flow.rank.__getitem__) for piece in pieces]


def _by_numbered_module(blocks: list[Block]) -> Iterator[list[list[Block]]]:
    """The blocks, divided by their paths up to the first number, then up to the second, ..."""
    modules = [
        [block.path[:end] for end, word in enumerate(block.path, 1) if word[-1:].isdigit()]
        for block in blocks
    ]
    for paths in zip(*modules, strict=False):
        pieces: dict[Path, list[Block]] = defaultdict(list)
        for block, path in zip(blocks, paths, strict=True):
            pieces[path].append(block)
        yield list(pieces.values())


def _obstacle(flow: Flow, piece: list[Block], request: GroupRequest) -> Block | None:
    """The first block that lies between the members of a piece, and may not join the group."""
    for block in flow.between(set(piece)):
        if not request.by_module or block.heavy or block.kind == "group" or _has_weights(block):
            return block
    return None


def _has_weights(block: Block) -> bool:
    return any(node.kind == "weight" for vertex in block.vertices for _, node in vertex.folded())


def _warning(request: GroupRequest, obstacle: Block) -> Diagnostic:
    vertex = obstacle.vertices[-1]
    names = [node.name for _, node in vertex.folded() if node.kind == "weight"]
    name = ".".join(obstacle.path) or next(filter(None, (*names, vertex.name)), "")
    which = title_of(vertex.node) + (f" ({name})" if name else "")
    return Diagnostic(
        "option",
        f"the group {request.title!r} is not drawn: "
        f"a path leaves it through {which} and comes back",
        "Add that operator to the group, or make two groups.",
        option="group",
    )
