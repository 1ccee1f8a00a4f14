"""A repeat that gained or lost units says how many it had."""

import re

import pytest

from sphinxcontrib_relayviz.graph import Step
from sphinxcontrib_relayviz.options import ViewOptions
from sphinxcontrib_relayviz.render.pipeline import draw
from tests.browser.pages import stages
from tests.graphs import ENGINE, Builder


def residual(units, activation="nn.relu"):
    """A repeat that is most of its model, and so stands open."""
    builder = Builder()
    value = builder.op("nn.max_pool2d", builder.add("input", name="x"))
    for unit in range(units):
        up, down = (builder.add("weight", name=f"l{unit}.{n}", shape=(4, 4)) for n in "ud")
        hidden = builder.op("nn.dense", value, up)
        hidden = builder.op(activation, hidden) if activation else hidden
        value = builder.op("add", value, builder.op("nn.dense", hidden, down))
    builder.op("nn.softmax", value)
    return builder.graph()


def repeats(before, after):
    """The line of each repeat in the first picture of the change."""
    drawing = draw(
        (Step(before), Step(after, "Pass")), ViewOptions(detail="overview"), "text", ENGINE
    )
    lines = drawing.steps[1].tabs[0].pictures[0].body.split("\n")
    return [line for line in lines if re.search(r" ×\d", line)]


@pytest.mark.parametrize(("before", "after"), [(2, 4), (4, 2)])
def test_a_closed_repeat_says_it_in_place_of_a_count(before, after):
    lines = repeats(stages(units=before), stages(units=after))
    assert len(lines) == 3
    for line in lines:
        assert line.startswith("~") and f"×{after}(" in line and f"was ×{before}" in line
        assert not re.search(r"[+−]\d", line)


@pytest.mark.parametrize(("before", "after"), [(2, 6), (6, 3), (1, 4)])
def test_the_frame_of_an_open_repeat_says_it(before, after):
    [line] = repeats(residual(before), residual(after))
    assert f"×{after}, was ×{before}" in line


@pytest.mark.parametrize(
    "before", [residual(4, "tanh"), residual(4, ""), residual(2, "tanh"), residual(0)]
)
def test_units_that_were_rewritten_or_are_all_new_give_no_number(before):
    [line] = repeats(before, residual(4))
    assert "was ×" not in line
