"""The tree of a function that is drawn operator by operator, in the order of its cards."""

from collections import Counter
from collections.abc import Mapping

from ...graph.model import SINKS, SOURCES, Region
from ...ordering import depths, post_order
from ..blocks import Block
from ..bodies import Bodies
from ..flow import WIDELY_SHARED

#: Widely shared values within this depth of the inputs, such as a mask, are listed first, so that
#: they do not split the first layer. Deeper ones would be torn from the operators that make them.
_NEAR_THE_START = 8
#: If more values than this would be listed first, none is: they would push the model out of sight.
#: With a lower limit, a mask and two tables would already be too many.
_MOST_LISTED_FIRST = 4


def flat_tree(region: Region, bodies: Bodies, is_dataflow: bool) -> Block:
    """A function with no blocks in it, but for the functions that are drawn in place.

    Unless it ``is_dataflow``, its vertices keep the order of the program.
    """
    parts = [
        flat_tree(member, bodies, is_dataflow)
        if isinstance(member, Region)
        else Block("vertex", vertex=member, vertices=[member])
        for member in bodies.members[region]
    ]
    if is_dataflow and len(parts) > 1:
        parts = _in_order(parts, bodies, has_ends=region.parent is None)
    vertices = [vertex for part in parts for vertex in part.vertices]
    return Block("function", parts, region=region, vertices=vertices)


def _in_order(parts: list[Block], bodies: Bodies, has_ends: bool) -> list[Block]:
    """The inputs in the order of their first use, then the operators, then the outputs."""
    inputs, outputs = (
        [part for part in parts if has_ends and part.vertex and part.vertex.node.kind in kinds]
        for kinds in (SOURCES, SINKS)
    )
    ends = {*inputs, *outputs}
    parts = [part for part in parts if part not in ends]
    # Effects are read in the order in which they happen.
    if not any(vertex.node.effect for part in parts for vertex in part.vertices):
        parts = _lined_up(parts, bodies)
    place = {v: index for index, v in enumerate(v for part in parts for v in part.vertices)}

    def first_use(part: Block) -> int:
        return min((place.get(user, -1) for user in bodies.users[part.vertices[0]]), default=-1)

    return [*sorted(inputs, key=first_use), *parts, *outputs]


def _lined_up(parts: list[Block], bodies: Bodies) -> list[Block]:
    """The operators, each after those that it reads."""
    holder = {vertex: part for part in parts for vertex in part.vertices}
    sources: dict[Block, list[Block]] = {}
    results, without_operands = [], []
    for part in parts:
        needed = [source for vertex in part.vertices for source in bodies.sources[vertex]]
        held = dict.fromkeys(holder[source] for source in needed if source in holder)
        sources[part] = [source for source in held if source is not part]
        if any(user not in holder for vertex in part.vertices for user in bodies.users[vertex]):
            results.append(part)
        if not needed and not any(vertex.operands for vertex in part.vertices):
            without_operands.append(part)
    return _longest_path_first(sources, results, without_operands)


def _longest_path_first(
    sources: Mapping[Block, list[Block]], results: list[Block], without_operands: list[Block]
) -> list[Block]:
    """A depth-first order from the results, in which each branch ends just before its join."""
    depth = depths(sources)
    sources = {part: sorted(each, key=lambda s: -depth[s]) for part, each in sources.items()}
    uses = Counter(source for each in sources.values() for source in each)
    shared = [b for b, n in uses.items() if n >= WIDELY_SHARED and depth[b] < _NEAR_THE_START]
    first = [b for few in (without_operands, shared) if len(few) <= _MOST_LISTED_FIRST for b in few]
    ends = results or [block for block in sources if not uses[block]]
    place = {block: index for index, block in enumerate(post_order(first + ends, sources))}
    # What leads to no result stands right after what it needs.
    for block in post_order(sources, sources):
        if block not in place:
            place[block] = max((place.get(source, -1) for source in sources[block]), default=-1)
    return sorted(place, key=place.__getitem__)
