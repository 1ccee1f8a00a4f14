"""The views that make their own parts, in place of a graph's cards. A new one is a line here.

Steps, ``step``, ``ir``, the builders, ``show()``, ``relayviz render`` and ``relayviz diff`` then
all work with it. Its name must also be among the choices of ``view`` in ``options.py``.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ...graph import Graph, Series
from ...options import ViewOptions
from ..drawing import Tab
from .step_to_draw import StepToDraw
from .text_view import text_tabs


class View(NamedTuple):
    #: Draws one step, as one tab or more. It raises OptionError for a step that it cannot draw,
    #: which fails the diagram only if it can draw no other.
    tabs: Callable[[StepToDraw], list[Tab]]
    #: Whether it is the view of this graph when the author names none.
    is_default: Callable[[Graph], bool] = lambda graph: False


def _layout_tabs(step: StepToDraw) -> list[Tab]:
    from ..grids.tabs import layout_tabs  # Most builds draw no grid.

    return layout_tabs(step)


def _access_tabs(step: StepToDraw) -> list[Tab]:
    from ..grids.tabs import access_tabs

    return access_tabs(step)


OWN_VIEWS = {
    "text": View(text_tabs),
    "layout": View(_layout_tabs, lambda graph: graph.ir == "layout"),
    "access": View(_access_tabs),
}


def own_view(series: Series, options: ViewOptions) -> View | None:
    """The view that draws this series. None if the series is drawn as a graph."""
    if options.view in OWN_VIEWS:
        return OWN_VIEWS[options.view]
    # What has a view of its own has no cards, so no view of cards can take that one's place.
    return next((view for view in OWN_VIEWS.values() if view.is_default(series[0].graph)), None)
