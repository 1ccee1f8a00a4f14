"""Effects in Relay: references, and the forms that its virtual machine's passes leave."""

import pytest
import tvm
from tvm import relay

from sphinxcontrib_relayviz.views.graph.counts import tally
from tests.readers.relay.test_relay import parse, typed
from tests.truth.pictures import Picture


def test_a_read_takes_from_the_last_write():
    picture = Picture(
        parse("""
        def @main(%x: float32, %y: float32) {
          let %r = ref(%x);
          let %old = ref_read(%r);
          ref_write(%r, exp(%y));
          subtract(ref_read(%r), %old)
        }""")
    )
    assert picture.into("ref_read", 0) == [("ref_create", "")]
    assert ("ref_read", "after") in picture.into("ref_write")
    assert picture.into("ref_read", 1) == [("ref_write", "")]


@pytest.mark.parametrize(
    ("writing", "inputs"),
    [
        ("if (%c) { ref_write(%r, %y) } else { () }", {"x", "y", "c"}),
        ("let %put = fn (%to, %v) { ref_write(%to, %v) }; %put(%r, %x); %put(%r, %y)", {"x", "y"}),
    ],
    ids=["branch", "function"],
)
@pytest.mark.parametrize("full", [False, True])
def test_a_write_elsewhere_reaches_the_read(writing, inputs, full):
    head = "def @main(%x: float32, %y: float32, %c: bool)"
    module = parse(f"{head} {{ let %r = ref(%x); {writing}; ref_read(%r) }}")
    picture = Picture(module, full=full)
    reached = picture.upstream(picture.titled("ref_read")[0], ("after",))
    assert {picture.cards[each].title for each in reached} & {"x", "y", "c"} == inputs


def test_a_read_comes_after_a_closure_that_writes_what_it_captured():
    module = parse("""
        def @main(%x: float32) {
          let %r = ref(%x);
          let %clear = fn () { ref_write(%r, 0f) };
          %clear(); %clear(); ref_read(%r)
        }""")
    assert ("clear", "after") in Picture(module).into("ref_read")


def test_the_virtual_machines_form_reads_as_the_model():
    x, y, z = (relay.var(name, shape=(4, 4)) for name in "xyz")
    result = relay.nn.softmax(relay.reshape(relay.nn.softmax(x - y), (2, 8)))
    module = typed(relay.Function([x, y, z], result))
    lowered, _ = relay.vm.VMCompiler().optimize(module, "llvm")
    picture = Picture(lowered, "main")
    assert picture.inputs_of_output(("after", "into")) == {"x", "y"}
    kernels = [each for each in picture.view_graph.vertices if each.node.op == "vm.invoke_tvm_op"]
    assert ["subtract" in each.node.label for each in kernels] == [True, False, False]
    assert [each.type.shape for each in kernels] == [(4, 4), (4, 4), (2, 8)]
    assert tally(picture.view_graph) == (4, "operator")
    for free in picture.titled("memory.kill"):
        (freed,) = (e.source for e in picture.edges if e.target == free and e.label != "after")
        assert all(e.target <= free for e in picture.edges if e.source == freed)


def test_nested_tuples_and_function_values_number_their_operands():
    nested = Picture(parse("def @main(%v: float32) { ((sin(%v), cos(%v)), exp(%v)) }"))
    assert nested.into("output") == [("sin", "1st of 1st"), ("cos", "2nd of 1st"), ("exp", "2nd")]
    call = Picture(
        parse("def @main(%f: fn (int32, float32) -> float32, %v: float32) { %f(4, %v) }")
    )
    assert call.into("call") == [("f", "callee"), ("v", "2nd")]
    assert call.lines("call")[0] == "1st = 4"


def test_a_device_is_named_briefly():
    moved = relay.device_copy(relay.var("x", shape=(2,)), tvm.cpu(), tvm.cuda(1))
    (card,) = (each for each in Picture(moved).cards if each.op)
    said = " ".join([card.aside, *(line.text for line in card.lines)])
    assert "cpu:0" in said and "cuda:1" in said and "(" not in said


def test_branches_of_a_dynamic_model_end_on_their_kernels():
    x, flag = relay.var("x", shape=(relay.Any(), 4)), relay.var("c", shape=(), dtype="bool")
    module = typed(relay.Function([x, flag], relay.If(flag, relay.tanh(x), relay.exp(x))))
    picture = Picture(relay.vm.VMCompiler().optimize(module, "llvm")[0], "main")
    ends = [(title.rpartition("_")[2], label) for title, label in picture.into("if")]
    assert ends == [("c", "if"), ("tanh", "then"), ("exp", "else")]
    # The kernels that work out how much to allocate are no part of the model.
    assert tally(picture.view_graph) == (2, "operator")
