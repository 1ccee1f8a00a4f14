"""What the viewer is told of each card."""

import json

from sphinxcontrib_relayviz.graph import Function, Graph, Node
from tests.graphs import Builder, chain, drawn


def details(*graphs, **options):
    """By title: a vertex's facts, and for each operand its name and its source's title."""
    table = json.loads(drawn(*graphs, **options).steps[0].tabs[0].graph.details)
    columns = table["vertices"]
    kinds = [table["kinds"][kind] for kind in columns["kind"]]
    return {
        kind["title"]: {
            "scope": columns["scope"][at],
            "sources": [kinds[at - distance]["title"] for distance in columns["sources"][at]],
            "operands": [operand["text"] for operand in kind["operands"]],
            **{fact["name"]: fact["text"] for fact in kind["facts"]},
        }
        for at, kind in enumerate(kinds)
    }


def test_a_removed_input_is_no_operand():
    cards = details(chain("exp", "tanh", "log"), chain("exp", "log"), detail="ops")
    assert cards["tanh"]["change"] == "removed"
    assert (cards["log"]["sources"], cards["log"]["operands"]) == (["exp"], ["exp 4 float32"])


def test_scopes_and_effects_are_told():
    builder = Builder()
    x, y = builder.add("input", name="x"), builder.add("input", name="y")
    builder.op("update", x, y, scope=("layers", "0", "mlp"), effect="impure", writes=(1,))
    card = details(builder.graph(), detail="ops")["update"]
    assert (card["scope"], card["writes"]) == ("layers.0.mlp", "2nd argument")
    assert card["effect"].startswith("impure")


def test_a_call_tells_its_functions_attributes():
    nodes = (
        Node("input", name="x"),
        Node("op", 1, op="compute"),
        Node("call", inputs=(0,), callee=1, label="kernel"),
    )
    kernel = Function("kernel", kind="tir", result=1, attrs={"op_pattern": 4})
    cards = details(Graph("test", nodes, (Function("main", result=2), kernel)), detail="ops")
    assert cards["kernel"]["function's op_pattern"] == "kOutEWiseFusable"
