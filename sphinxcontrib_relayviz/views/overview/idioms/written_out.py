"""Finds the blocks that together spell a norm, an activation or a softmax."""

from collections.abc import Iterator

from ....operators import operator
from ...graph.model import Vertex
from ..blocks import Block
from ..flow import Flow
from ..operations import Operation, operations_of, without_plumbing
from ..predicates import is_light
from ..traces.calls import Tracer
from ..traces.spellings import TELLTALES, Spelling, find_spellings


def written_out(flow: Flow) -> Iterator[tuple[list[Block], list[Operation]]]:
    """Each set of several blocks that a formula is spread over, in order, with what they do.

    That is more than the formula if one of them is a fused function that goes on after it.
    """
    if all(TELLTALES.isdisjoint(block.names) for block in flow.rank):
        return
    search = _Search(flow)
    spellings = find_spellings(search.calls, search.is_closed)
    groups: dict[Block, set[Block]] = {}
    for spelling in spellings:
        # A fused function may end one formula and start the next.
        members = {each for b in search.blocks(spelling) for each in groups.get(b, [b])}
        groups.update(dict.fromkeys(members, members))
    spelling_at = {at: spelling for spelling in spellings for at in spelling.positions}
    for members in {id(each): each for each in groups.values() if len(each) > 1}.values():
        positions = sorted(at for block in members for at in search.positions[block])
        own = {spelling_at[at] for at in positions if at in spelling_at}
        operations = without_plumbing(operations_of(search.calls, own, positions))
        yield sorted(members, key=flow.rank.__getitem__), list(operations)


def is_safe_softmax(flow: Flow, members: list[Block]) -> bool:
    """Whether these blocks are a softmax that gives zeros for a row that is masked out whole.

    Exporters test for such a row either before the softmax, or by the NaN that it leaves after.
    """
    sources = {v for each in members for source in flow.sources[each] for v in source.vertices}
    tracer = Tracer(lambda source: source in sources or None)
    *calls, choice = tracer.trace(vertex for each in members for vertex in each.vertices)
    rows = [operator(call.node.op) for call in calls if call.result.fed]
    shares = [call.result.expression for call in calls if operator(call.node.op).op == "softmax"]
    others = [each.expression for each in choice.operands[1:] if each.expression not in shares]
    if len(shares) != 1 or [(each.op, each.value) for each in others] != [("number", 0)]:
        return False
    readers = {
        operator(call.node.op).op
        for call in calls
        if call.result.fed and any(each.expression is shares[0] for each in call.operands)
    }
    tests_rows = "isnan" in readers or any(row.family == "reduce" for row in rows)
    return tests_rows and readers <= {"isnan", "astype"}


class _Search:
    """The calls of a flow's light blocks, and the block that makes each."""

    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._holder: dict[Vertex, Block] = {v: b for b in flow.rank for v in b.vertices}
        light = [block for block in flow if is_light(block)]
        tracer = Tracer(lambda source: source in self._holder or None)
        self.calls = tracer.trace(vertex for block in light for vertex in block.vertices)
        self.positions: dict[Block | None, list[int]] = {block: [] for block in (*light, None)}
        for position, call in enumerate(self.calls):
            self.positions[self._holder.get(call.vertex)].append(position)

    def blocks(self, spelling: Spelling) -> list[Block]:
        """The blocks that it is spread over, sources first. A reshape between them has none."""
        found = (self._holder.get(self.calls[at].vertex) for at in spelling.positions)
        return sorted({block for block in found if block}, key=self._flow.rank.__getitem__)

    def is_closed(self, spelling: Spelling) -> bool:
        """Whether nothing outside its blocks reads any but the last of them."""
        blocks = self.blocks(spelling)
        return bool(blocks) and all(self._flow.is_private(each, blocks) for each in blocks[:-1])
