"""Draws a series in the view that the options ask for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from ...errors import Diagnostic, OptionError
from ...graph import Series
from ...options import CARD_COLOURINGS, ViewOptions
from ...views.graph.text.trimming import trimming_options
from ...views.unimported import import_warnings
from ..drawing import Drawing, Target
from ..layout.engine import Engine
from ..palette import backend_tints
from ..parts import Code
from .graphs import draw_graphs
from .own_views import draw_own_view
from .placing import Placer
from .tabs import StyleCallback, TabRenderer
from .text_view import no_text
from .views import own_view

if TYPE_CHECKING:
    from ...cache.store import Store


def draw(
    series: Series,
    options: ViewOptions,
    target: Target,
    engine: Engine,
    *,
    store: Store | None = None,
    style: StyleCallback | None = None,
    anchors: Mapping[str, str] | None = None,
) -> Drawing:
    """Draws a whole diagram, or raises RelayvizError.

    ``anchors`` has a selector for each id that should mark a card.
    """
    if view := own_view(series, options):
        drawing = draw_own_view(view, series, options, is_interactive=target == "html")
    else:
        _check_colouring(series, options.color_by)
        _check_timeline(series, options)
        tints = backend_tints({f.backend for step in series for f in step.graph.functions})
        placer = Placer(engine, store, options.direction, tints)
        renderer = TabRenderer(options, target, placer, style)
        drawing = draw_graphs(series, options, renderer, anchors or {})
    warnings = (
        *import_warnings(series),
        *drawing.warnings,
        *_lacking_text(series, options, drawing),
    )
    return drawing._replace(
        warnings=list(dict.fromkeys(warnings)),
        has_generated_code=any(step.generated for step in series),
    )


def _check_colouring(series: Series, color_by: str) -> None:
    known = dict.fromkeys((*CARD_COLOURINGS, *(m for step in series for m in step.graph.metrics)))
    if color_by not in known:
        remedy = "Axes and loops colour the views layout and access."
        message = f"color-by {color_by!r} is not one of {', '.join(known)}"
        raise OptionError(message, "color-by", remedy)


def _check_timeline(series: Series, options: ViewOptions) -> None:
    functions = (each for step in series for each in step.graph.functions)
    has_tensors = series[0].graph.ir not in ("te", "layout", "pattern")
    if options.view == "memory" and not (has_tensors and any(f.kind != "tir" for f in functions)):
        message = "the view 'memory' needs a Relay or Relax function, and this value has none."
        raise OptionError(message, "view")


def _lacking_text(series: Series, options: ViewOptions, drawing: Drawing) -> Iterator[Diagnostic]:
    """A warning for each option that needs a text which is not there."""
    if options.ir and not any(step.graph.text for step in series):
        yield no_text("ir", "ir").diagnostic
    elif not any(tab.text or tab.parts_of(Code) for tab in drawing.tabs()):
        for name in trimming_options(options):
            message = f"{name} trims text, and this diagram shows none"
            remedy = "Add :view: text or :ir:.", "Add --view text or --ir."
            yield Diagnostic("option", message, *remedy, option=name)
