"""What `relayviz diff` says of numbers that mark no card."""

from sphinxcontrib_relayviz.graph import Step
from sphinxcontrib_relayviz.options import ViewOptions
from sphinxcontrib_relayviz.review.comparing import changed_steps, other_difference
from tests.views.costs.test_metrics import timed
from tests.views.costs.test_pictures import layers


def test_a_timeline_says_how_its_peak_moved():
    old, new = (Step(layers(1, rows=4)),), (Step(layers(1)),)
    (change,) = changed_steps(old, new, ViewOptions(view="memory"))
    assert change.text.endswith("320 → 160 bytes at the peak")


def test_other_metrics_are_a_difference():
    old, new = ((Step(timed(1, {"add": time})),) for time in (1, 2))
    assert other_difference(old, new, ViewOptions()) == "its metrics differ"
    assert other_difference(old, old, ViewOptions()) == ""
