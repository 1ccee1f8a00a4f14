import json
from collections.abc import Mapping
from types import UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints

import pytest

from sphinxcontrib_relayviz import saved
from sphinxcontrib_relayviz.errors import RelayvizError
from sphinxcontrib_relayviz.graph import (
    ELIDED,
    Function,
    GeneratedCode,
    Graph,
    KernelParameter,
    Node,
    Step,
    Type,
)
from sphinxcontrib_relayviz.records import Decoder, as_data
from sphinxcontrib_relayviz.views.graph.fold import fold
from tests.environments import ROOT

#: Saved from TVM 0.27. Users commit such files, so never make these again.
FORMAT_2 = ROOT / "tests/fixtures/format2"
TYPE = Type("tuple", (1, "n"), "int8", (Type(shape=()),), "text", "cuda:0")
NODE = Node(
    *("op", 1, "nn.dense", 'na"me\\ 名', "label", (0,), ("data",), TYPE),
    *({"pads": ((0, 1), ()), "eps": 1e-5, "units": None}, ("eps",), 0, 0, ("note",), "memory"),
    *(("layers", "0"), 1, (3, 4), "4 * n", "a while loop", "view", (0,), (0,), "n", (1,), 7),
)
PARAMETER = KernelParameter("A", TYPE, "read")
FUNCTION = Function(
    *("f", "fused", (0,), 1, 0, "npu.dense", "npu", True, {"op_pattern": 4}),
    *(("exp",), (2, 5), (PARAMETER,), (Node("op", op="exp", inputs=(0,)),)),
)
GRAPH = Graph(
    "relay",
    (Node("input"), NODE),
    (Function(), FUNCTION),
    (1,),
    "nest",
    {"v": Graph("te", ())},
    "def @main",
)
STEP = Step(GRAPH, "FuseOps(2)", True, (GeneratedCode("f", "c", "void f();"),))


def document(graph):
    return json.dumps({"relayviz_graph": 1, "steps": [{"graph": {"ir": "relay", **graph}}]})


def sample(annotation, inside=()):
    """A value of this type, in which every field of every record is set."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return sample(arguments[0], inside)
    if origin is Literal:
        return arguments[-1]
    if origin is tuple and ... not in arguments:
        return tuple(sample(each, inside) for each in arguments)
    if origin in (dict, Mapping):
        key, item = arguments
        return {} if item in inside else {sample(key): sample(item, inside)}
    if origin:
        items = [] if arguments[0] in inside else [sample(arguments[0], inside)]
        return items if origin is list else tuple(items)
    if isinstance(annotation, str):  # An alias that holds itself, as `Value` does.
        return 1
    if annotation in (bool, int, float, str):
        return annotation(1)
    hints = get_type_hints(annotation)
    return annotation(**{name: sample(each, (*inside, annotation)) for name, each in hints.items()})


def test_every_field_of_a_step_can_be_saved():
    step = sample(Step)
    assert Decoder().decode(Step, json.loads(json.dumps(step, default=as_data))) == step


def test_round_trip():
    text = saved.dumps((STEP,))
    assert text.isascii() and saved.loads(text) == (STEP,)


def test_a_graph_that_stays_the_same_is_parsed_once():
    series = (STEP, Step(GRAPH, "Again", True), Step(Graph("te", ())))
    loaded = saved.loads(saved.dumps(series))
    assert loaded == series and loaded[0].graph is loaded[1].graph


def test_a_deeply_nested_tuple_is_no_damage():
    nested = '{"kind": "tuple", "fields": [' * 300 + "{}" + "]}" * 300
    text = document({"nodes": [{"kind": "input", "type": "T"}]}).replace('"T"', nested)
    found = saved.loads(text)[0].graph.nodes[0].type
    while found.fields:
        (found,) = found.fields
    assert found == ELIDED


def test_a_file_that_an_editor_has_saved():
    text = json.dumps(json.loads(saved.dumps((STEP,))), indent="\t", ensure_ascii=False)
    assert saved.loads("\ufeff" + text.replace("\n", "\r\n")) == (STEP,)


def test_format_1_stays_readable():
    nodes = [{"kind": "input", "type": {"shape": [2]}}, {"kind": "op", "op": "exp", "inputs": [0]}]
    expected = (Node("input", type=Type(shape=(2,))), Node("op", op="exp", inputs=(0,)))
    assert saved.loads(document({"nodes": nodes})) == (Step(Graph("relay", expected)),)


@pytest.mark.parametrize("name", ["lowered.json", "generated.json"])
def test_format_2_stays_readable_whole(name):
    text = (FORMAT_2 / name).read_text("utf-8")
    assert json.loads(text)["relayviz_graph"] == 2
    assert json.loads(saved.dumps(saved.loads(text)))["steps"] == json.loads(text)["steps"]


def test_format_2_keeps_its_meaning():
    first, last = (step.graph for step in saved.loads((FORMAT_2 / "lowered.json").read_text()))
    (weight,) = (node for node in first.nodes if node.kind == "weight")
    assert weight.scope == ("layers", "0", "fc")
    (product,) = (node for node in first.nodes if node.op == "relax.matmul")
    assert "R.matmul(" in first.text.split("\n")[product.lines[0] - 1]
    (add,) = fold(last).regions()[0].output.sources()
    assert (add.node.label, add.type.shape) == ("add", ("n", 16))
    assert add.sources()[0].opens.function.computes == ("matmul",)
    (code,) = saved.loads((FORMAT_2 / "generated.json").read_text())[-1].generated
    assert code.language == "c" and "for (" in code.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", "not a saved graph"),
        ('{"relayviz_graph": 99}', "format 99.*Upgrade"),
        ('{"relayviz_graph": 1, "steps": []}', "no steps"),
        (document({}), "nodes"),
        (document({"nodes": [{"kind": 1}]}), r"steps\[0\].graph.nodes\[0\].kind: expected text"),
        (document({"nodes": [{"kind": "op", "colour": ""}]}), "colour: unknown field"),
        (document({"nodes": [{"kind": "op", "inputs": [0]}]}), "an input of node 0"),
        (document({"nodes": [{"kind": "op", "callee": 1}]}), "the function of node 0"),
        (document({"nodes": [{"kind": "op", "roles": ["a"]}]}), "one role for each input"),
        (document({"nodes": [{"kind": "op", "writes": [0]}]}), "a write of node 0"),
        (document({"nodes": [{"kind": "op", "effect": "view"}]}), "needs an input"),
        ('{"relayviz_graph": 2, "steps": [{"label": "first"}]}', "graph"),
        (document({"nodes": [], "entries": [1]}), "entries refers to 1"),
    ],
    ids=lambda value: value[:30],
)
def test_damage_is_named(text, message):
    with pytest.raises(RelayvizError, match=message):
        saved.loads(text)
