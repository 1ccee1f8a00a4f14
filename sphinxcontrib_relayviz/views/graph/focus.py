"""Follows the cards that ``focus`` chose from one pass to the next."""

from __future__ import annotations

from collections.abc import Sequence

from ...selector import Selector, parse_selectors
from .crop import stand_ins
from .model import Vertex, ViewGraph
from .select import select


class Focus:
    def __init__(self, text: str) -> None:
        self.selectors = parse_selectors(text) if text else []
        #: Where each selector's cards stand among the last step's own vertices.
        self._places: dict[Selector, list[int]] = {}

    def centres(
        self, view_graph: ViewGraph, own: Sequence[Vertex], earlier: Sequence[Vertex]
    ) -> list[Vertex]:
        """``view_graph`` is the diff from the vertices ``earlier``, if any, to ``own``."""
        if not self.selectors:
            return []
        users, place = view_graph.users(), {vertex: index for index, vertex in enumerate(own)}
        centres = []
        for selector in self.selectors:
            matches = select(selector, view_graph.vertices)
            before = [earlier[i] for i in self._places.get(selector, ())] if earlier else []
            followed = [
                view_graph.successors.get(c, c) for c in before or select(selector, earlier)
            ]
            # An index would slip to another card when a pass removes one before it.
            chosen = followed if not matches or (before and selector.nth is not None) else matches
            if not any(stand_ins(vertex, users) for vertex in chosen):
                chosen = [*chosen, *matches]
            self._places[selector] = [
                place[s] for vertex in chosen for s in stand_ins(vertex, users)
            ]
            centres += chosen
        return centres
