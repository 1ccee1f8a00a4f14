"""Relax's dataflow patterns, drawn and matched."""

from tvm import relax
from tvm.relax import op
from tvm.relax.dpl import is_call_packed, is_call_tir, is_const, is_op, is_tuple_get_item, wildcard

from sphinxcontrib_relayviz.readers import read
from sphinxcontrib_relayviz.readers.patterns.matches import MatchError
from sphinxcontrib_relayviz.readers.series import label_passes, named_patterns, read_series
from tests.readers.cases import raises
from tests.readers.tir.tir_programs import module

PRODUCT = is_op("relax.matmul")(wildcard(), wildcard())
ACTIVATED = is_op("relax.nn.relu")(PRODUCT)


def cards(pattern):
    return [(node.label or node.op, node.inputs, *node.notes) for node in read(pattern).nodes]


def network():
    def layers(x, w):
        first = op.nn.relu(op.matmul(x, w))
        return op.nn.relu(op.add(op.matmul(op.tanh(op.matmul(first, w)), w), x))

    return module(layers, (4, 4), (4, 4))


def matched(program, **patterns):
    graph = read_series(program, match=patterns)[0].graph
    return {
        name: [[graph.nodes[at].op.rpartition(".")[2] for at in match] for match in matches]
        for name, matches in graph.matches.items()
    }


def case_a_pattern_has_its_wildcards_choices_and_constraints():
    x = wildcard().has_dtype("float16").has_shape([4, 8])
    product = is_op("relax.matmul")(x, is_const()).has_attr({"out_dtype": "float32"})
    activated = (is_op("relax.nn.relu") | is_op("relax.tanh"))(product)
    assert cards(activated | product | ~x) == [
        ("wildcard", (), "dtype = float16", "shape = 4×8"),
        ("any constant", ()),
        ("relax.matmul", (0, 1), "out_dtype = float32"),
        ("relu or tanh", (2,)),
        ("anything but", (0,)),
        ("one of", (3, 2, 4)),
    ]


def case_a_constraint_on_one_use_is_not_put_on_the_others():
    x = wildcard()
    assert cards(is_op("relax.add")(x, x.has_dtype("int8"))) == [
        ("wildcard", ()),
        ("only if", (0,), "dtype = int8"),
        ("relax.add", (0, 1)),
    ]


def case_names_and_open_arguments_are_told():
    assert cards(is_call_packed("my_sort")) == [
        ("external function my_sort", (), "with any arguments")
    ]
    assert ("global function add", ()) in cards(is_call_tir("add"))
    assert cards(is_tuple_get_item(wildcard(), 1))[-1] == ("item 1", (0,))


def case_matches_hold_their_operators_and_not_what_wildcards_took():
    assert matched(network(), a=ACTIVATED, b=PRODUCT.has_dtype("int8")) == {
        "a": [["matmul", "relu"]],
        "b": [],
    }


def case_an_optional_end_makes_one_match():
    found = matched(network(), dense=ACTIVATED | PRODUCT)["dense"]
    assert found == [["matmul", "relu"], ["matmul"], ["matmul"]]


def case_matches_are_what_tvm_would_fuse():
    fused = relax.transform.FuseOpsByPattern([("mine", ACTIVATED | PRODUCT)])(network())
    calls = [node for node in read(fused).nodes if node.kind == "call"]
    assert len(matched(network(), mine=ACTIVATED | PRODUCT)["mine"]) == len(calls) == 3


def case_each_step_has_its_own_matches():
    passes = label_passes(relax.transform.LegalizeOps)
    patterns = {"graph": ACTIVATED, "kernel": is_call_tir("tir_tanh")}
    before, after = (step.graph for step in read_series(network(), passes=passes, match=patterns))
    assert [len(before.matches[name]) for name in patterns] == [1, 0]
    assert after.matches["graph"] == ()
    [[call]] = after.matches["kernel"]
    assert after.nodes[call].label == "tir_tanh"


def case_faults_of_the_option():
    assert list(named_patterns(PRODUCT, "product")) == ["product"]
    assert list(named_patterns(PRODUCT, "patterns[0]")) == ["match"]
    with raises(MatchError, "a dataflow pattern, or a dict of them by name, not list"):
        named_patterns([PRODUCT])
    with raises(MatchError, "a is a pattern of Relax, and this is no such program"):
        matched(relax.transform.LegalizeOps()(network())["tir_tanh"], a=PRODUCT)
