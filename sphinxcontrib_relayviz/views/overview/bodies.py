"""The functions of a view graph that are drawn apart, and the edges between their vertices."""

from collections import defaultdict

from ..graph.effects import NO_DATA
from ..graph.model import Region, Vertex, ViewGraph
from ..ordering import post_order


class Bodies:
    """A function is either drawn in place of its only call, or apart, in a picture of its own."""

    def __init__(self, view_graph: ViewGraph) -> None:
        #: What each function holds directly: vertices, and the functions that are drawn in place.
        self.members: dict[Region, list[Vertex | Region]] = defaultdict(list)
        #: All the vertices of each function that is drawn apart, in program order.
        self.vertices: dict[Region, list[Vertex]] = {}
        for vertex in view_graph.vertices:
            self.vertices.setdefault(vertex.region.outermost, []).append(vertex)
            self._add_member(vertex, vertex.region)
        #: For each function that is drawn apart, the others that it calls.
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

    def data_sources(self, vertex: Vertex) -> list[Vertex]:
        """The sources whose contents a vertex reads. A live vertex reads no removed one."""
        found = [
            source
            for role, source, _ in vertex.operands
            if isinstance(source, Vertex) and role not in NO_DATA
        ]
        if vertex.opens:
            found += self.sources[vertex][len(vertex.sources()) :]
        return found if vertex.mark == "removed" else [s for s in found if s.mark != "removed"]

    def _add_member(self, member: Vertex | Region, region: Region) -> None:
        if region.parent and region not in self.members:
            self._add_member(region, region.parent)
        self.members[region].append(member)

    def _add_captured_values(self) -> None:
        """Make each call need the values that its callee reads from outside of itself."""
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
