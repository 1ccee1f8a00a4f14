"""Which parameters are taken for weights where nothing declares them, and how sure that is."""

from dataclasses import replace

import pytest

from sphinxcontrib_relayviz.graph import Step
from sphinxcontrib_relayviz.readers.common.weights import mark_weights, share_weights
from tests.graphs import listed
from tests.views.costs.counting import costs
from tests.views.overview.models import Model


def marked(model, result):
    return mark_weights(model.graph(result), ())


def kinds(graph):
    """The weights in capitals, with a question mark after each guess."""
    parameters = (node for node in graph.nodes if node.kind in ("input", "weight"))
    return " ".join(
        (node.name.upper() if node.kind == "weight" else node.name) + ("?" if node.guessed else "")
        for node in parameters
    )


def product(model, x, name, op="relax.matmul"):
    matrix = model.input(name, 8, 8)
    return model.op(op, x, model.op("relax.permute_dims", matrix) if "matmul" in op else matrix)


@pytest.mark.parametrize("op", ["relax.matmul", "nn.dense"])
def test_the_keys_and_values_of_attention_are_inputs(op):
    model = Model()
    scores = model.op(
        "multiply", product(model, model.input("a", 8, 8), "b", op), model.scalar(0.3)
    )
    graph = marked(model, product(model, model.op("nn.softmax", scores), "c", op))
    assert kinds(graph) == "a b? c?"
    assert costs(graph).whole.params.number == 0


@pytest.mark.parametrize(
    ("name", "op", "bias", "expected"),
    [
        ("k", "relax.matmul", False, "x k?"),
        ("other", "relax.matmul", False, "x other?"),
        ("w1", "relax.matmul", False, "x W1"),
        ("other", "relax.matmul", True, "x OTHER B"),
        ("other", "nn.dense", False, "x OTHER"),
        ("k", "nn.dense", False, "x k?"),
    ],
)
def test_a_matrix_is_a_weight_only_with_more_evidence_than_its_place(name, op, bias, expected):
    model = Model()
    y = product(model, model.input("x", 8, 8), name, op)
    y = model.op("add", y, model.input("b", 8)) if bias else y
    assert kinds(marked(model, model.op("nn.softmax", y))) == expected


def lookup(name, rows, indices):
    model = Model()
    table, ids = model.input(name, rows, 8), model.input("ids", indices, dtype="int32")
    found = model.op("take", table, ids, shape=(indices, 8), attrs={"axis": 0})
    return marked(model, product(model, found, "w", "nn.dense"))


def test_a_table_of_embeddings_is_a_weight_and_the_nodes_of_a_graph_are_not():
    assert kinds(lookup("embedding", 100, 4)) == "EMBEDDING ids W"
    assert kinds(lookup("p0", 100, 4)) == "P0? ids W"
    assert kinds(lookup("features", 100, 400)) == "features? ids W"


def test_a_total_that_rests_on_a_guess_says_so():
    sure, guessed = lookup("embedding", 100, 4), lookup("p0", 100, 4)
    assert listed(sure, costs=True)[-1].startswith("864 parameters (3.46 kB), ")
    assert listed(guessed, costs=True)[-1].startswith("864 parameters (3.46 kB, guessed), ")
    assert "864 (guessed)" in listed(guessed, view="table")[-1]
    assert costs(guessed).whole.params.number is None


def test_declared_weights_are_no_guess():
    model = Model()
    y = model.op("add", product(model, model.input("x", 8, 8), "k"), model.input("mask", 8, 8))
    assert kinds(mark_weights(model.graph(y), {"k"})) == "x K mask"


def test_a_guess_stays_one_in_a_step_that_hides_the_use():
    first = lookup("p0", 100, 4)
    hidden = (replace(node, op="exp") if node.kind == "op" else node for node in first.nodes)
    plain = [replace(n, kind="input", guessed=False) if n.kind == "weight" else n for n in hidden]
    _, second = share_weights((Step(first), Step(replace(first, nodes=tuple(plain)))))
    assert kinds(second.graph) == "P0? ids W"
