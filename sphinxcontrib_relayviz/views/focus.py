"""Follows the cards that ``focus`` chose from one pass to the next."""

from __future__ import annotations

from collections.abc import Sequence

from .crop import stand_ins
from .flow import Cell, Flow
from .selectors import Selector, parse_selectors


class Focus:
    def __init__(self, text: str) -> None:
        self.selectors = parse_selectors(text) if text else []
        #: Where each selector's cards stand among the last step's own cells.
        self._places: dict[Selector, list[int]] = {}

    def centres(self, flow: Flow, own: Sequence[Cell], earlier: Sequence[Cell]) -> list[Cell]:
        """``flow`` is the diff from the cells ``earlier``, if there are any, to ``own``."""
        if not self.selectors:
            return []
        users, place = flow.users(), {cell: index for index, cell in enumerate(own)}
        centres = []
        for selector in self.selectors:
            matches = selector.select(flow.cells)
            before = [earlier[i] for i in self._places.get(selector, ())] if earlier else []
            followed = [flow.successors.get(c, c) for c in before or selector.select(earlier)]
            # An index would slip to another card when a pass removes one before it.
            chosen = followed if not matches or (before and selector.nth is not None) else matches
            if not any(stand_ins(cell, users) for cell in chosen):
                chosen = [*chosen, *matches]
            self._places[selector] = [place[s] for cell in chosen for s in stand_ins(cell, users)]
            centres += chosen
        return centres
