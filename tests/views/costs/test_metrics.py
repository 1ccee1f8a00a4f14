"""The author's own numbers on cards, in details and in tables. No TVM is needed."""

from dataclasses import replace

import pytest

from sphinxcontrib_relayviz import saved
from sphinxcontrib_relayviz.errors import RelayvizError
from sphinxcontrib_relayviz.graph import Step
from sphinxcontrib_relayviz.readers.common.metrics import checked_metrics
from tests.graphs import Builder, cards, drawn, listed, picture, words
from tests.views.costs.test_pictures import layers, note, part


def timed(count, times):
    """`layers`, with each layer's three operators in a module `layers.N`."""
    graph = layers(count)
    nodes = list(graph.nodes)
    for at in range(1, 1 + 4 * count):
        nodes[at] = replace(nodes[at], scope=("layers", str((at - 1) // 4)))
    return replace(graph, nodes=tuple(nodes), metrics={"ms": times})


def lines(graph, **options):
    found = cards(picture(drawn(graph, **options)))
    return [line for card in found for line in words(card) if line.startswith("ms")]


def test_each_match_gets_the_number_and_a_later_key_holds():
    graph = timed(1, {"nn.dense": 2, "head": 0.5, "relu": 1234.5})
    assert lines(graph) == ["ms: 2", "ms: 1,234", "ms: 0.5"]
    assert note(drawn(graph)) == "ms: 1,237 in all."


def test_a_module_counts_once_and_takes_in_its_parts():
    graph = timed(2, {"layers.*": 10, "w0": 4, "head": 1})
    assert note(drawn(graph)) == "ms: 21 in all."
    assert lines(graph, detail="ops") == ["ms: 4", *["ms, all of layers.*: 10"] * 2, "ms: 1"]


def test_a_repeat_says_what_its_units_have():
    def text(times):
        return "\n".join(listed(timed(40, times), detail="overview"))

    assert "ms: 2 each, 80 in all" in text({"w*": 2})
    assert "ms: 1 to 40 each, 820 in all" in text({f"w{n}": n + 1 for n in range(40)})
    assert "ms: 7 in 1 of 40" in text({"w5": 7})


def test_details_have_one_unit_and_all():
    details = part(drawn(timed(40, {"w*": 2, "w5": 22}), detail="overview"), "picture").details
    for text in ("2 (2%)", "22 (22%)", "ms in all 40", "multiply-adds in all 40", "8,000 (99.3%)"):
        assert text in details


def test_a_focus_changes_no_total_and_warns_of_no_cropped_name():
    drawing = drawn(timed(3, {"w*": 2, "head": 1}), focus="w0", radius=0)
    assert (note(drawing), drawing.warnings) == ("ms: 7 in all.", [])


def test_the_table_has_a_column():
    table = part(drawn(timed(1, {"w0": 3, "head": 1}), view="table"), "table")
    assert table.columns[-1] == "ms"
    assert [row.cells[-1] for row in table.rows] == ["", "3", "", "", "1", "4"]


def test_shades_follow_a_metric():
    drawing = drawn(timed(1, {"relu": 97, "head": 3}), color_by="ms")
    assert [words(card)[0] for card in cards(picture(drawing), "shade-5")] == ["relu"]
    assert [words(card)[0] for card in cards(picture(drawing), "shade-2")] == ["dense"]
    with pytest.raises(RelayvizError, match="not one of family, macs, params, bytes, ms"):
        drawn(timed(1, {}), color_by="µs")


@pytest.mark.parametrize(
    ("key", "cause"), [("nn.rulu", "Did you mean 'nn.relu'"), ("relu[", "is no name")]
)
def test_a_name_that_matches_nothing_warns(key, cause):
    (warning,) = drawn(timed(1, {key: 1, "add": 1})).warnings
    assert (warning.option, cause in warning.message) == ("metrics", True)


def test_they_are_saved():
    series = (Step(timed(1, {"add": 0.25})),)
    assert saved.loads(saved.dumps(series)) == series


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ([1], "a dict of metrics by name"),
        ({"add": 1}, "must name a dict of numbers"),
        ({"ms": {1: 1}}, "must be names or selectors"),
        ({"ms": {"add": "1"}}, "finite number, not str"),
        ({"ms": {"add": float("nan")}}, "finite number, not nan"),
    ],
)
def test_other_forms_are_refused(value, cause):
    with pytest.raises(RelayvizError, match=cause):
        checked_metrics(value)


@pytest.mark.parametrize("view", ["dataflow", "table"])
def test_a_total_says_that_it_takes_in_every_branch(view):
    builder = Builder()
    test, x = builder.add("input", name="test"), builder.add("input", name="x")
    first, second = builder.op("exp", x), builder.op("tanh", x)
    builder.add("if", test, first, second, branches=(first, second))
    graph = replace(builder.graph(), metrics={"ms": {"exp": 100, "tanh": 10}})
    assert note(drawn(graph, view=view)).endswith("Metrics are summed over every branch.")
    assert "branch" not in " ".join(listed(timed(1, {"relu": 1}), view=view))


def test_a_metric_that_has_a_costs_name_is_not_passed_off_as_that_cost():
    graph = replace(layers(1), metrics={"params": {"relu": 1}})
    text = " ".join(listed(graph, **{"color-by": "params"}))
    assert "Share of each picture's params " in text


def test_numbers_whose_sum_could_overflow_are_refused():
    with pytest.raises(RelayvizError, match="'ms' of 'exp' is beyond"):
        checked_metrics({"ms": {"exp": 1e308, "add": 1e308}})
