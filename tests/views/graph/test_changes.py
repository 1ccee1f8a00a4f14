"""The marks and words of a comparison say what happened, and no more."""

import itertools

import numpy as np
import pytest
from tvm import relax, relay, te, tir

from sphinxcontrib_relayviz.options import ViewOptions
from sphinxcontrib_relayviz.readers.series import read_series
from sphinxcontrib_relayviz.review.comparing import changed_steps
from sphinxcontrib_relayviz.views.graph.changes.nests import enclosing
from sphinxcontrib_relayviz.views.scene.cards import operand_name, vertex_card
from tests.views.graph.test_steps import X, after_passes, compared, layers, marked, weight
from tests.views.graph.test_text import signed, text_of


def stages(count, shape=(4, 6)):
    """A schedule of elementwise stages S0, S1, ..., whose loops all have the same names."""
    tensors = [te.placeholder(shape, name="A")]
    for index in range(count):
        last = tensors[-1]
        tensors.append(te.compute(shape, lambda *at: last(*at) * 2, name=f"S{index}"))  # noqa: B023
    return tir.Schedule(te.create_prim_func([tensors[0], tensors[-1]]))


def loops_compared(before, after):
    return compared(before, after, view="schedule").tabs[0].view_graph


def blocks_within(loop, vertices):
    return {v.node.name for v in vertices if v.node.kind == "block" and loop in enclosing(v)}


@pytest.mark.parametrize("length", [1, 3])
def test_of_two_equal_branches_the_later_is_the_one_that_goes(length):
    def branch():
        value = X
        for name in ("exp", "tanh", "log")[:length]:
            value = getattr(relay, name)(value)
        return value

    program = relay.Function([X], relay.abs(branch()) - relay.sqrt(branch()))
    text = text_of(program, 1, passes=[relay.transform.EliminateCommonSubexpr()])
    assert f"%{length} = exp(%x)" in signed(text, "-")
    assert "%0 = exp(%x)" in signed(text, " ")


def test_of_two_equal_operands_the_second_is_the_one_that_goes():
    program = relay.Function([X], relay.exp(X) + relay.exp(X))
    text = text_of(program, 1, passes=[relay.transform.EliminateCommonSubexpr()])
    assert signed(text, "-") == ["%1 = exp(%x)", "add(%0, %1)"]


@pytest.mark.parametrize("gone", range(2))
def test_the_loops_that_go_are_those_of_the_inlined_block(gone):
    schedule = stages(3)
    before = schedule.copy()
    schedule.compute_inline(schedule.get_block(f"S{gone}"))
    vertices = loops_compared(before, schedule).vertices
    removed = [each for each in vertices if each.node.kind == "loop" and each.mark == "removed"]
    assert [blocks_within(each, vertices) for each in removed] == [{f"S{gone}"}] * 2
    assert not any(
        each.mark in ("added", "changed") for each in vertices if each.node.kind == "loop"
    )


def test_loops_of_one_name_around_other_work_are_not_paired():
    before, after = stages(2), stages(2)
    before.fuse(*before.get_loops(before.get_block("S1")))
    after.fuse(*after.get_loops(after.get_block("S0")))
    vertices = loops_compared(before, after).vertices
    loops = [each.mark for each in vertices if each.node.kind == "loop"]
    assert sorted(loops) == ["added"] * 3 + ["removed"] * 3


@pytest.mark.parametrize("order", list(itertools.permutations(range(4)))[1::3])
def test_a_reorder_marks_the_loops_that_stand_elsewhere(order):
    schedule = stages(1, (2, 3, 4, 5))
    before = schedule.copy()
    loops = schedule.get_loops(schedule.get_block("S0"))
    schedule.reorder(*(loops[at] for at in order))
    vertices = loops_compared(before, schedule).vertices
    moved = {f"i{old}" for place, old in enumerate(order) if place != old}
    assert {each.node.name for each in vertices if each.mark} == moved
    assert {each.node.name for each in vertices if "reordered" in each.node.notes} == moved
    said = {str(difference) for each in vertices for difference in each.differences}
    assert all(text == "was outermost" or text.startswith("was inside for i") for text in said)


def test_a_loop_is_inside_its_parent():
    inner = loops_compared(stages(1), stages(1)).vertices[1]
    assert operand_name(inner, 0) == "inside"


def test_a_long_formula_has_one_was():
    a = te.placeholder((8, 8), name="Activations")

    def kernel(scale):
        body = lambda i, j: te.exp(a[i, j] * scale) + te.tanh(a[j, i]) + te.log(a[i, i])  # noqa: E731
        return te.create_prim_func([a, te.compute((8, 8), body, name="Result")])

    vertices = compared(kernel(2), kernel(3), view="dataflow").tabs[0].view_graph.vertices
    [changed] = [each for each in vertices if each.mark]
    lines = [line.text for line in vertex_card(changed, "", True).lines if line.kind == "was"]
    assert len(lines) > 1 and [text.startswith("was ") for text in lines].count(True) == 1
    assert " ".join(map(str.strip, lines)).endswith("log(Activations[i, i])")


def test_a_card_shows_an_attribute_of_its_kernel_once():
    passes = relax.transform.LegalizeOps(), relax.transform.AnnotateTIROpPattern()
    module = passes[0](layers(1))
    for step, words in (
        (after_passes(module, passes[1])[1], "now op_pattern kElemWise"),
        (after_passes(passes[1](module))[0], "op_pattern kElemWise"),
    ):
        [relu] = [v for v in step.tabs[0].view_graph.vertices if v.node.label == "relu"]
        card = vertex_card(relu, "op_pattern", True)
        texts = [card.aside, *(line.text for line in card.lines)]
        assert [text.removeprefix("call_tir, ") for text in texts if "op_pattern" in text] == [
            words
        ]


def test_the_loops_of_an_added_kernel_are_marked():
    tab = after_passes(layers(1), relax.transform.LegalizeOps())[1].tabs[0]
    marks = {each.mark for loops in tab.loops.values() for each in loops.view_graph.vertices}
    assert marks == {"added"}


@pytest.mark.parametrize(
    "make", [lambda: weight("w"), lambda: relay.const(np.ones((4, 4), "float32"))]
)
def test_untying_and_tying_weights_are_changes(make):
    def layers_with(first, second):
        return read_series(relay.nn.dense(relay.nn.dense(X, first), second))

    shared = make()
    tied, untied = layers_with(shared, shared), layers_with(make(), make())
    [change] = changed_steps(tied, untied, ViewOptions())
    assert "1 changed" in change.text and "16 → 32 parameters" in change.text
    assert len(list(changed_steps(untied, tied, ViewOptions()))) == 1
    assert list(changed_steps(untied, layers_with(make(), make()), ViewOptions())) == []


def test_an_untied_weight_says_what_it_was_tied_to():
    shared = weight("w")
    tied = relay.nn.dense(relay.nn.dense(X, shared), shared)
    untied = relay.nn.dense(relay.nn.dense(X, weight("w")), weight("w"))
    assert marked(compared(tied, untied)) == [("changed", "nn.dense", "sharing w with dense")]
