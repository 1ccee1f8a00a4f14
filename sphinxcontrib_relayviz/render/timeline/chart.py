"""A timeline as the parts of a tab."""

from ...views.timeline.model import TimelineView
from ...views.wording import count
from ..parts import Chart, Note, Part
from .svg import TimelinePainter
from .text import timeline_text


def timeline_parts(view: TimelineView) -> list[Part]:
    if not view.rows:
        return [Note("It makes no tensors.", "summary")]
    where = f", in {view.peak_title}" if view.peak_title else ""
    calls = count(len(view.live), "call")
    alt = f"The lifetimes of tensors over {calls}. The peak is {view.peak}{where}"
    painter = TimelinePainter(view)
    chart = Chart(
        "", alt, painter.width, painter.height, painter.shapes, timeline_text(view), "timeline"
    )
    return [chart, *map(Note, view.notes)]
