"""The author's own numbers in one tab: on its cards, and in its totals."""

from ...errors import Diagnostic
from ...views.costs.metric_cards import with_metrics
from ...views.costs.metrics import Metric, rounded_metric
from ...views.graph.steps import ViewTab
from ...views.scene.model import SceneSet


class TabMetrics:
    def __init__(self, tab: ViewTab, has_operators: bool) -> None:
        """A tab of loops or of calls has no operators, and so no metrics."""
        self._tab = tab
        given = tab.module.metrics.items() if has_operators else ()
        self.all = [Metric(name, numbers, tab.uncropped) for name, numbers in given]

    def annotated(self, scene_set: SceneSet) -> SceneSet:
        """The scenes with the numbers on their cards."""
        if not self.all:
            return scene_set
        return with_metrics(scene_set, self.all, self._tab.options.color_by)

    def totals(self) -> list[str]:
        """A sentence with the sum of each metric that has a number here."""
        sums = ((metric.name, metric.whole) for metric in self.all)
        return [f"{name}: {rounded_metric(sum)} in all." for name, sum in sums if sum is not None]

    def branches_note(self) -> str:
        """Only one branch runs, so a metric's sum over all of them is that of no run."""
        if self.totals() and any(vertex.node.branches for vertex in self._tab.uncropped):
            return "Metrics are summed over every branch."
        return ""

    def unmatched(self) -> dict[str, Diagnostic]:
        """A warning for each name that matches nothing in this program."""
        return {key: each for metric in self.all for key, each in metric.unmatched.items()}
