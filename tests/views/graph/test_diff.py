from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tvm import relay

from sphinxcontrib_relayviz.views.graph.changes.marks import diff
from sphinxcontrib_relayviz.views.graph.fold import fold
from sphinxcontrib_relayviz.views.overview.fit.compose import compose
from tests.graphs import Builder, cards, chain, drawn, listed, networks, picture, words, zoo


def marks(before, after):
    return sorted((c.mark, c.node.op) for c in diff(fold(before), fold(after)).vertices if c.mark)


def edited(graph, index, **fields):
    nodes = list(graph.nodes)
    nodes[index] = replace(nodes[index], **fields)
    return replace(graph, nodes=tuple(nodes))


def calls(graph, op=None):
    return [i for i, n in enumerate(graph.nodes) if n.kind == "op" and op in (None, n.op)]


@given(networks())
@settings(max_examples=30)
def test_equal_graphs_have_no_marks(graph):
    assert marks(graph, graph) == []


@given(networks(), st.data())
@settings(max_examples=60)
def test_replacing_one_operator_marks_that_one_alone(graph, data):
    index = data.draw(st.sampled_from(calls(graph)))
    found = marks(graph, edited(graph, index, op="tanh"))
    assert found == [("added", "tanh"), ("removed", graph.nodes[index].op)]


@given(networks(), networks())
@settings(max_examples=30)
def test_a_diff_holds_all_of_both_sides(before, after):
    vertices = [
        vertex for vertex in diff(fold(before), fold(after)).vertices if vertex.node.kind == "op"
    ]
    for graph, absent in ((before, "added"), (after, "removed")):
        ops = sorted(graph.nodes[index].op for index in calls(graph))
        assert sorted(vertex.node.op for vertex in vertices if vertex.mark != absent) == ops


@pytest.mark.parametrize("which", [0, 20, -1])
def test_one_new_attribute_in_a_deep_model_is_one_change(which):
    graph = zoo("resnet50")[1]
    index = calls(graph, "nn.conv2d")[which]
    after = edited(graph, index, attrs={**graph.nodes[index].attrs, "groups": 2})
    assert marks(graph, after) == [("changed", "nn.conv2d")]
    assert len(cards(picture(drawn(graph, after)), "differs")) == 1


def test_an_insertion_in_a_run_of_equal_operators_is_one_mark():
    assert marks(chain(*"aaaaaa"), chain(*"aaabaaa")) == [("added", "b")]
    assert marks(chain(*"ababab"), chain(*"abaab")) == [("removed", "b")]


@pytest.mark.parametrize("index", range(1, 9))
def test_an_edit_to_one_of_two_equal_branches_marks_that_one(index):
    builder = Builder()
    ends = [builder.add("input", name="x")] * 2
    for _ in range(4):
        ends = [builder.op("exp", end) for end in ends]
    builder.op("subtract", *ends)
    graph = builder.graph()
    assert marks(graph, edited(graph, index, op="log")) == [("added", "log"), ("removed", "exp")]


def test_what_lies_between_two_edits_is_not_marked():
    found = marks(chain(*"ababababc"), chain(*"xbabababy"))
    assert found == [("added", "x"), ("added", "y"), ("removed", "a"), ("removed", "c")]


def test_fusing_changes_no_operator():
    assert marks(zoo("resnet50")[1], zoo("fused")[1]) == []


def test_a_changed_card_says_what_it_was():
    x = relay.var("x", shape=(2, 3))
    lines = listed(relay.sum(x, axis=0), relay.sum(x, axis=1))
    assert lines[0] == "Changes: 1 → 1 operator (~ 1 changed)"
    assert lines[2] == "~ %1 = sum(%0) 2 float32; axis (1); was axis=(0), 3 float32"


@given(networks(), networks(), st.sampled_from([None, 7, 23]))
@settings(max_examples=25)
def test_a_solid_edge_is_one_that_the_later_graph_has(before, after, budget):
    scene_set = compose(diff(fold(before), fold(after)), "", budget)
    scene = scene_set.scenes[0]
    held = [
        scene_set.vertices[c.extent.at :][: c.extent.size * c.extent.times] for c in scene.cards
    ]
    for edge in scene.edges:
        if edge.kind == "data":
            assert all(any(c.mark != "removed" for c in held[end]) for end in edge[:2])


def test_what_a_pass_removed_wholesale_is_a_block_of_its_own():
    svg = picture(drawn(chain(*"abcdefghijklmnopqrst"), chain(*"ABCDEFGHIJ"), detail="overview"))
    [block] = cards(svg, "removed")
    assert "−20" in words(block)
    assert len(cards(svg, "edge-removed")) == 2


def test_other_wiring_is_a_change():
    x, y = relay.var("x", shape=(2,)), relay.var("y", shape=(2,))
    assert listed(x - y, y - x)[3].endswith("was subtract(x, y)")
    assert listed(x + y, y + x)[3].endswith("was add(x, y)")


def test_parameters_in_another_order_are_marked():
    x, y = relay.var("x", shape=(2,)), relay.var("y", shape=(2,))
    lines = listed(relay.Function([x, y], x - y), relay.Function([y, x], x - y))
    assert [line for line in lines if line.startswith("~")] == [
        "~ %1 = x 2 float32; was before y among the parameters"
    ]


def test_an_earlier_number_has_the_digits_that_tell_it_from_the_new():
    x = relay.var("x", shape=(2,))
    lines = listed(relay.nn.leaky_relu(x, 0.10000001), relay.nn.leaky_relu(x, 0.1))
    assert lines[2].endswith("was alpha=0.10000001")


def test_marks_are_classes_on_cards():
    svg = picture(drawn(chain("a", "b", "c"), chain("a", "z", "c")))
    found = {mark: [c.get("data-op") for c in cards(svg, mark)] for mark in ("added", "removed")}
    assert found == {"added": ["z"], "removed": ["b"]}


def test_a_removed_card_is_not_looked_up_in_the_later_graph():
    step = drawn(chain(*"abcdefgh"), chain("a")).steps[0]
    assert step.marks == {"removed": 7}


def test_a_block_counts_what_a_pass_removed_from_it():
    def network(linear, activation):
        builder = Builder()
        last = builder.add("input", name="x")
        for layer in range(8):
            weight = builder.add("weight", name=f"w{layer}", shape=(4, 4))
            last = builder.op("add", builder.op(activation, builder.op(linear, last, weight)), last)
        return builder.graph()

    before, after = network("nn.dense", "nn.relu"), network("matmul", "tanh")
    svg = picture(drawn(before, after, detail="overview"))
    tallies = [text.split() for card in cards(svg) for text in words(card) if text[0] in "+−"]
    assert tallies
    assert all(len(each) == 2 and each[0][1:] == each[1][1:] for each in tallies)
