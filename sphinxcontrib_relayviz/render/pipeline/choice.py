"""Chooses between a card for each operator and an overview, by what fits the page."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...errors import Diagnostic
from ...views.graph.counts import is_operator
from ...views.graph.model import ViewGraph
from ...views.overview.fit.compose import Style, compose
from ...views.overview.fit.page import overview
from ...views.scene.model import Scene, SceneSet
from ...views.scene.stubs import ranks
from ..layout.engine import LayoutGaveUp
from .placing import Placer

if TYPE_CHECKING:
    from ...options import ViewOptions

PAGE = 800, 1600
#: No more cards or rows than this fit a page, so a layout need not be tried.
_MOST_CARDS_ON_A_PAGE, _MOST_ROWS_ON_A_PAGE = 150, 36
_MOST_LINES_OF_TEXT = 60
MOST_CARDS = 5_000


class Chooser:
    """Chooses the scenes of one tab. With no ``placer``, they are for a listing."""

    def __init__(self, options: ViewOptions, placer: Placer | None, style: Style | None) -> None:
        self._options, self._placer, self._style = options, placer, style
        #: About the author's groups.
        self.warnings: list[Diagnostic] = []
        #: As ``Overview.unmatched``, once an overview has been chosen.
        self.unmatched: dict[str, Diagnostic] | None = None

    def choose(
        self,
        view_graph: ViewGraph,
        annotated: Callable[[SceneSet], SceneSet] = lambda scene_set: scene_set,
    ) -> tuple[SceneSet, str]:
        """The scene set that the ``detail`` option asks for, and why if it is another.

        ``annotated`` adds to the cards before they are measured.
        """
        detail, note, placer = self._options.detail, "", self._placer
        if view_graph.form != "dataflow":
            return self._all_open(view_graph), ""
        if detail == "auto" and (
            self._options.group or self._options.open or _is_mostly_bookkeeping(view_graph)
        ):
            detail = "overview"
        cards = sum(not vertex.in_kernel for vertex in view_graph.vertices)
        if detail in ("ops", "full") and cards > MOST_CARDS:
            note = f"An overview, as {cards:,} cards are too many for one picture"
        elif detail in ("ops", "full") or (detail == "auto" and cards <= _MOST_CARDS_ON_A_PAGE):
            scene_set = annotated(self._all_open(view_graph))
            try:
                if detail == "auto" and self._fits(scene_set.scenes[0]):
                    return scene_set, ""
                if detail != "auto" and (not placer or placer.place(scene_set.scenes[0])):
                    return scene_set, ""
            except LayoutGaveUp as error:
                assert placer
                note = "An overview, as the whole could not be laid out"
                placer.warn_of(error, "an overview is drawn")
        found = overview(
            view_graph,
            self._options,
            lambda each: self._excess(annotated(each).scenes[0]),
            self._style,
        )
        self.warnings, self.unmatched = found.warnings, found.unmatched
        return annotated(found.scene_set), note

    def _all_open(self, view_graph: ViewGraph) -> SceneSet:
        return compose(view_graph, self._options.attrs, None, self._style)

    def _fits(self, scene: Scene) -> bool:
        if not self._placer:
            return len(scene.cards) <= _MOST_LINES_OF_TEXT
        rows = max(ranks(scene).values(), default=0)
        return rows < _MOST_ROWS_ON_A_PAGE and self._excess(scene) <= 1

    def _excess(self, scene: Scene) -> float:
        """How many times too large for the page it is."""
        if not self._placer:
            return 0
        try:
            geometry = self._placer.place(scene).geometry
        except LayoutGaveUp:
            return 0
        width, height = PAGE[::-1] if self._options.direction in ("LR", "RL") else PAGE
        return max(geometry.width / width, geometry.height / height)


def _is_mostly_bookkeeping(view_graph: ViewGraph) -> bool:
    """Whether allocation and checks would hide the model, and no pass has just changed them."""
    bookkeeping = [vertex for vertex in view_graph.vertices if vertex.node.is_bookkeeping]
    if any(vertex.mark or vertex.highlighted or vertex.focused for vertex in bookkeeping):
        return False
    return bool(bookkeeping) and len(bookkeeping) > sum(map(is_operator, view_graph.vertices)) > 0
