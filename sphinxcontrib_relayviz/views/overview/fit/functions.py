"""The trees of all the functions of a view graph, and which of them the first picture shows."""

from collections.abc import Sequence

from ...graph.model import Region, ViewGraph
from ...ordering import post_order
from ..blocks import Block
from ..bodies import Bodies
from ..structure.groups import GroupRequest
from ..tree import MOST_WITHOUT_BLOCKS, Trees
from ..wording.marks import states_within
from ..wording.titles import Names
from .flat import flat_tree


class Functions:
    """The functions that are drawn apart. Without ``is_overview``, none has blocks inside."""

    def __init__(
        self, view_graph: ViewGraph, is_overview: bool, groups: Sequence[GroupRequest] = ()
    ) -> None:
        self.form, self.is_overview = view_graph.form, is_overview
        self.bodies = Bodies(view_graph)
        self.trees = Trees(self.bodies, groups)
        #: The functions of the first picture.
        self.shown = self._shown_first()
        self._note_hidden_states()
        self.roots: dict[Region, Block] = {}
        #: For each function that has blocks inside, their names.
        self.names: dict[Region, Names] = {}
        for region, vertices in self.bodies.vertices.items():
            if is_overview and (region in self.shown or len(vertices) > MOST_WITHOUT_BLOCKS):
                self.roots[region] = self.trees.of(region)
                self.names[region] = Names(self.roots[region])
            else:
                self.roots[region] = flat_tree(region, self.bodies, self.form == "dataflow")
        #: All vertices, in the order of the trees, so that those of any block are together.
        self.vertices = [vertex for root in self.roots.values() for vertex in root.vertices]
        self._positions = {vertex: index for index, vertex in enumerate(self.vertices)}

    def start(self, block: Block) -> int:
        """Where a block's vertices start in ``vertices``."""
        return self._positions[block.vertices[0]]

    def _shown_first(self) -> list[Region]:
        """The functions that the author asked for, and those that no card would open."""
        callees = self.bodies.callees
        reached = set(post_order((region for region in callees if region.root), callees))
        return [
            region
            for region in callees
            if region.root
            or region not in reached
            or (not self.is_overview and region.function.kind != "tir")
        ]

    def _note_hidden_states(self) -> None:
        """Note on each call what is changed or highlighted in a callee that is out of sight."""
        states: dict[Region | None, tuple[str, ...]] = {}
        for region in post_order(self.bodies.callees, self.bodies.callees):
            vertices = self.bodies.vertices[region]
            for vertex in vertices:
                if vertex.opens:
                    vertex.holds = states.get(vertex.opens, ())
            if region not in self.shown:
                states[region] = states_within(vertices)
