import pytest
from tvm import relay
from tvm.relay.dataflow_pattern import dominates, is_expr, is_op, wildcard

from sphinxcontrib_relayviz.readers import read
from tests.cli.calls import relayviz
from tests.readers import cases
from tests.readers.patterns.relax_cases import cards, matched

test_relax = cases.tests("readers.patterns.relax_cases")

X = relay.var("x", shape=(4, 4))
ELEMENTWISE = wildcard().has_attr({"TOpPattern": 0})(wildcard())
DENSE = is_op("nn.dense")(wildcard(), wildcard())


def test_a_relay_pattern_is_drawn():
    optional = is_op("add")(is_op("nn.dense")(None), is_expr(relay.const(1.0))).optional(
        is_op("nn.relu")
    )
    assert cards(optional) == [
        ("nn.dense", (), "with any arguments"),
        ("1f", ()),
        ("add", (0, 1)),
        ("nn.relu", (2,), "optional"),
    ]
    assert cards(ELEMENTWISE)[-1] == ("any operator", (0,), "TOpPattern = 0")
    last = read(dominates(DENSE, ELEMENTWISE, is_op("add")(wildcard(), wildcard()))).nodes[-1]
    assert (last.label, last.roles) == ("dominates", ("from", "every path", "to"))


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (is_op("nn.relu")(DENSE), [["dense", "relu"]]),
        (DENSE.optional(is_op("nn.relu")), [["dense", "relu"], ["dense"]]),
        (is_op("sigmoid")(DENSE), []),
    ],
)
def test_relay_matches_are_those_that_tvm_would_partition(pattern, expected):
    body = relay.tanh(relay.nn.dense(relay.nn.relu(relay.nn.dense(X, X)), X))
    assert matched(body, mine=pattern) == {"mine": expected}
    partitioned = read(pattern.partition(body))
    assert sum(node.kind == "call" for node in partitioned.nodes) == len(expected)


@pytest.mark.parametrize(("dtype", "expected"), [("float32", [["dense"]]), ("int8", [])])
def test_the_type_of_a_match_counts(dtype, expected):
    assert matched(relay.nn.dense(X, X), p=DENSE.has_dtype(dtype)) == {"p": expected}


def test_a_dominator_match_holds_every_path():
    product = relay.nn.dense(X, X)
    body = relay.exp(relay.tanh(product)) + relay.sigmoid(product)
    pattern = dominates(DENSE, ELEMENTWISE, is_op("add")(wildcard(), wildcard()))
    assert matched(body, p=pattern) == {"p": [["dense", "tanh", "exp", "sigmoid", "add"]]}


def test_the_option_names_a_pattern_of_the_block_which_is_not_drawn_itself(tmp_path):
    (file := tmp_path / "model.py").write_text(
        "from tvm import relay\n"
        "from tvm.relay.dataflow_pattern import is_op, wildcard\n"
        "negated = is_op('negative')(wildcard())\n"
        "y = relay.exp(-relay.var('x', shape=(2,)))\n"
    )
    called = relayviz("render", file, "--match", "negated")
    [line] = [each for each in called.out.splitlines() if each.lstrip().startswith("*")]
    assert "negative(" in line and "negated" in called.out and not called.errors
