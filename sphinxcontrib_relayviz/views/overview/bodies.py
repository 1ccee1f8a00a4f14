"""The functions that stand apart, and their vertices in the order of the ``ops`` picture."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from ..graph.model import SINKS, SOURCES, Region, Vertex, ViewGraph
from ..ordering import depths, post_order
from .blocks import Block

#: Up to so many values near the start, each with so many users, are listed before all else.
_MOST_HOISTED, _WIDELY_SHARED, _NEAR_THE_START = 4, 5, 8


class Bodies:
    def __init__(self, view_graph: ViewGraph) -> None:
        #: What each function holds directly: vertices, and the functions that are drawn in place.
        self.members: dict[Region, list[Vertex | Region]] = defaultdict(list)
        #: All the vertices of each function that stands apart, in program order.
        self.vertices: dict[Region, list[Vertex]] = {}
        for vertex in view_graph.vertices:
            self.vertices.setdefault(vertex.region.outermost, []).append(vertex)
            member: Vertex | Region = vertex
            for region in vertex.region.lineage():
                known = region in self.members
                self.members[region].append(member)
                if known:
                    break
                member = region
        self.callees = {
            region: [vertex.opens for vertex in vertices if vertex.opens in self.vertices]
            for region, vertices in self.vertices.items()
        }
        #: What each vertex needs: its operands, and what the function that it calls captures.
        self.sources = {vertex: vertex.sources() for vertex in view_graph.vertices}
        self._add_captured_values()
        self.users: dict[Vertex, list[Vertex]] = {vertex: [] for vertex in view_graph.vertices}
        for vertex, sources in self.sources.items():
            for source in sources:
                self.users[source].append(vertex)
        self._is_dataflow = view_graph.form == "dataflow"

    def _add_captured_values(self) -> None:
        if len(self.vertices) == 1:
            return
        captured: dict[Region | None, list[Vertex]] = {}
        for region in post_order(self.vertices, self.callees):
            vertices = self.vertices[region]
            for vertex in vertices:
                if vertex.opens in captured:
                    self.sources[vertex] += [v for v in captured[vertex.opens] if v is not vertex]
            own = set(vertices)
            needed = (source for vertex in vertices for source in self.sources[vertex])
            captured[region] = list(dict.fromkeys(v for v in needed if v not in own))

    def flat(self, region: Region) -> Block:
        """The function with no blocks in it, but for the functions that are drawn in place."""
        parts = [
            self.flat(member)
            if isinstance(member, Region)
            else Block("vertex", vertex=member, vertices=[member])
            for member in self.members[region]
        ]
        if self._is_dataflow and len(parts) > 1:
            parts = self._in_order(parts, apart=region.parent is None)
        vertices = [vertex for part in parts for vertex in part.vertices]
        return Block("function", parts, region=region, vertices=vertices)

    def _in_order(self, parts: list[Block], apart: bool) -> list[Block]:
        inputs, outputs = (
            [part for part in parts if apart and part.vertex and part.vertex.node.kind in kinds]
            for kinds in (SOURCES, SINKS)
        )
        ends = {*inputs, *outputs}
        parts = [part for part in parts if part not in ends]
        # Effects are read in the order in which they happen.
        if not any(vertex.node.effect for part in parts for vertex in part.vertices):
            parts = self._line_up(parts)
        place = {v: index for index, v in enumerate(v for part in parts for v in part.vertices)}

        def first_use(part: Block) -> int:
            return min((place.get(user, -1) for user in self.users[part.vertices[0]]), default=-1)

        return [*sorted(inputs, key=first_use), *parts, *outputs]

    def _line_up(self, parts: list[Block]) -> list[Block]:
        holder = {vertex: part for part in parts for vertex in part.vertices}
        sources: dict[Block, list[Block]] = {}
        results, unfed = [], []
        for part in parts:
            needed = [source for vertex in part.vertices for source in self.sources[vertex]]
            held = dict.fromkeys(holder[source] for source in needed if source in holder)
            sources[part] = [source for source in held if source is not part]
            if any(user not in holder for vertex in part.vertices for user in self.users[vertex]):
                results.append(part)
            if not needed and not any(vertex.operands for vertex in part.vertices):
                unfed.append(part)
        return _longest_path_first(sources, results, unfed)


def _longest_path_first(
    sources: Mapping[Block, list[Block]], results: list[Block], unfed: list[Block]
) -> list[Block]:
    """Depth first, so that each branch ends just before its join."""
    depth = depths(sources)
    for each in sources.values():
        if len(each) > 1:
            each.sort(key=lambda source: -depth[source])
    uses = Counter(source for each in sources.values() for source in each)
    shared = [b for b, n in uses.items() if n >= _WIDELY_SHARED and depth[b] < _NEAR_THE_START]
    hoisted = [block for few in (unfed, shared) if len(few) <= _MOST_HOISTED for block in few]
    ends = results or [block for block in sources if not uses[block]]
    place = {block: index for index, block in enumerate(post_order(hoisted + ends, sources))}
    # What leads to no result stands right after what it needs.
    for block in post_order(sources, sources):
        if block not in place:
            place[block] = max((place.get(source, -1) for source in sources[block]), default=-1)
    return sorted(place, key=place.__getitem__)
