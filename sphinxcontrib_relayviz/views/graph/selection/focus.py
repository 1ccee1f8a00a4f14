"""The vertices that the ``focus`` option selects, followed from one step to the next."""

from collections.abc import Sequence

from ....selector import Selector, parse_selectors
from ..model import Vertex, ViewGraph
from .crop import replacements
from .select import select


class Focus:
    def __init__(self, text: str) -> None:
        self.selectors = parse_selectors(text) if text else []
        #: The positions of each selector's matches among the vertices of the last step.
        self._places: dict[Selector, list[int]] = {}

    def centres(
        self, view_graph: ViewGraph, own: Sequence[Vertex], earlier: Sequence[Vertex]
    ) -> list[Vertex]:
        """The vertices to crop around. ``view_graph`` is the diff from ``earlier`` to ``own``."""
        if not self.selectors:
            return []
        users, place = view_graph.users(), {vertex: index for index, vertex in enumerate(own)}
        centres = []
        for selector in self.selectors:
            matches = select(selector, view_graph.vertices)
            before = [earlier[i] for i in self._places.get(selector, ())] if earlier else []
            followed = [
                view_graph.successors.get(v, v) for v in before or select(selector, earlier)
            ]
            # An index would slip to another card when a pass removes one before it.
            chosen = followed if not matches or (before and selector.nth is not None) else matches
            if not any(replacements(vertex, users) for vertex in chosen):
                chosen = [*chosen, *matches]
            self._places[selector] = [
                place[s] for vertex in chosen for s in replacements(vertex, users)
            ]
            centres += chosen
        return centres
