"""``:view: memory`` for one tab."""

from ...views.costs import wording
from ...views.graph.steps import ViewTab
from ...views.scene.model import SceneSet
from ...views.timeline.rows import MOST_CALLS_NAMED, timeline_view
from ..parts import Note, Part
from ..timeline.chart import timeline_parts
from .costs import TabCosts


def goes_by_blocks(tab: ViewTab, costs: TabCosts) -> bool:
    """Whether the tab is a timeline whose rows and axis are the overview's blocks."""
    if tab.options.view != "memory" or not (memory := costs.program.memory):
        return False
    detail, calls = tab.options.detail, len(memory.timeline.calls)
    return detail == "overview" or (detail == "auto" and calls > MOST_CALLS_NAMED)


def timeline(tab: ViewTab, costs: TabCosts, scene_set: SceneSet) -> list[Part]:
    """The timeline and its totals. Its bars lead to the cards of these scenes."""
    if not (memory := costs.program.memory):
        return [Note("It is no function of tensors, so it has no timeline.", "summary")]
    earlier = costs.earlier.memory if costs.earlier else None
    view = timeline_view(tab.module, memory, earlier, scene_set, goes_by_blocks(tab, costs))
    totals = wording.memory_totals(memory)
    return [*timeline_parts(view), *([Note(totals, "totals")] if totals else [])]
