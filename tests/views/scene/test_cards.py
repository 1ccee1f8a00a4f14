"""What cards say, for each kind of Relay node."""

import pytest
from tvm import relax, relay

from sphinxcontrib_relayviz.graph import Function, Graph, Node
from tests.graphs import cards, drawn, listed, picture, words

X, W = relay.var("x", shape=(relay.Any(), 3, 8, 8)), relay.var("w", shape=(4, 3, 3, 3))
CONV = relay.nn.conv2d(X, W, kernel_size=(3, 3), strides=2)


def parse(text):
    return relay.parse(f'#[version = "0.0.5"]\n{text}')


@pytest.mark.parametrize(
    ("attrs", "title"),
    [("", "conv2d  3×3, stride 2"), ("none", "conv2d"), ("groups", "conv2d  groups=1")],
)
def test_a_card_has_its_attributes_weights_and_result(attrs, title):
    [card] = cards(picture(drawn(CONV, attrs=attrs or None)), "linear")
    assert words(card) == [title, "w 4×3×3×3", "?×4×3×3 float32"]


def test_full_detail_has_every_node_and_tells_inputs_weights_and_outputs_apart():
    svg = picture(
        drawn(relay.TupleGetItem(relay.Tuple([CONV * relay.const(0.5)]), 0), detail="full")
    )
    titles = sorted(words(card)[0].split("  ")[0] for card in cards(svg))
    assert titles == ["0.5", "conv2d", "item 0", "multiply", "output", "tuple", "w", "x"]
    assert [len(cards(svg, look)) for look in ("input", "weight", "output")] == [1, 1, 1]


def test_operand_order_shows_only_where_it_matters():
    a, b = relay.var("a", shape=(2,)), relay.var("b", shape=(2,))
    assert "subtract(%1 [1st], %0 [2nd])" in listed(relay.Function([a, b], b - a))[3]
    assert "add(%0, %1)" in listed(a + b)[3]
    assert "subtract(%0 [2nd]) 2 float32; lhs = 1.0" in listed(relay.const(1.0) - a)[2]


def test_quantisation_parameters_have_their_true_names():
    x, w = (relay.var(name, shape=(4, 4), dtype="int8") for name in "xw")
    scales = map(relay.const, (3, 0, 0.5, 0.25))
    card = listed(relay.qnn.op.dense(x, w, *scales, units=4))[2]
    assert "input_zero_point = 3; kernel_zero_point = 0; input_scale = 0.5; kernel_scale" in card


def test_branches_are_labelled():
    module = parse("def @main(%c: bool, %x: float32) { if (%c) { exp(%x) } else { log(%x) } }")
    labels = [label.text for label in cards(picture(drawn(module)), "label")]
    assert labels[1:] == ["then", "else"]


def test_a_kind_that_we_do_not_know_draws_with_its_edges():
    nodes = Node("input", name="x"), Node("teleport", inputs=(0,))
    graph = Graph("vendor", nodes, (Function(result=1),))
    assert listed(graph)[1:] == ["%0 = x", "%1 = teleport(%0)", "%2 = output(%1)"]


PROGRAMS = {
    "closure": """def @main(%x: float32) {
        let %f = fn (%y: float32) { %x + %y }; %f(%f(%x)) }""",
    "argument": """def @twice(%f: fn (float32) -> float32, %x: float32) -> float32 {
        %f(%f(%x)) }
        def @main(%x: float32) { @twice(fn (%y: float32) -> float32 { exp(%y) }, %x) }""",
    "recursion": """def @main(%n: int32) -> int32 {
        if (%n == 0) { 1 } else { %n * @main(%n - 1) } }""",
    "references": """def @main(%x: float32) {
        let %r = ref(%x); ref_write(%r, exp(%x)); ref_read(%r) }""",
    "match": """type Maybe { Just(float32), Nothing }
        def @main(%x: float32) { match (Just(%x)) { Just(%v) => exp(%v), Nothing => log(%x) } }""",
}


@pytest.mark.parametrize("detail", ["full", "ops", "overview"])
@pytest.mark.parametrize("target", ["html", "dot", "text"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_every_construct_draws_with_no_loose_piece(name, target, detail):
    drawing = drawn(parse(PROGRAMS[name]), target=target, detail=detail)
    assert drawing.warnings == []
    if target == "html":
        svg = picture(drawing)
        joined = {int(end) for edge in cards(svg, "edge") for end in edge.get("data-edge").split()}
        assert joined == set(range(len(cards(svg))))


def test_a_callee_is_no_argument():
    lines = listed(parse(PROGRAMS["argument"]), function="twice")
    assert lines[3].startswith("%2 = call(%0 [callee], %1) ")


def layers(count):
    """A Relax module that multiplies and adds, again and again."""
    builder, x = relax.BlockBuilder(), relax.Var("x", relax.TensorStructInfo((4, 4), "float32"))
    with builder.function("main", [x]):
        with builder.dataflow():
            y = x
            for _ in range(count):
                y = builder.emit(relax.op.exp(relax.op.matmul(y, x)))
            y = builder.emit_output(y)
        builder.emit_func_output(y)
    return relax.transform.LegalizeOps()(builder.get())


def test_the_schedules_of_several_functions_stand_under_their_names():
    lines = (
        drawn(layers(1), view="schedule", target="text")
        .steps[0]
        .tabs[0]
        .pictures[0]
        .body.splitlines()
    )
    assert sorted(line for line in lines if not line.startswith(" ")) == ["matmul", "tir_exp"]


def test_a_shared_fused_function_counts_for_each_call_and_keeps_its_edges_to_itself():
    plain = relax.transform.AnnotateTIROpPattern()(layers(3))
    fused = relax.transform.FuseOps()(plain)
    assert listed(plain, fused)[0].startswith("Changes: 6 → 6 operators")
    lowered = drawn(fused, relax.transform.FuseTIR()(fused), detail="overview")
    assert lowered.steps[0].summary == "6 → 3 operators"
    assert not cards(picture(lowered), "slight")
