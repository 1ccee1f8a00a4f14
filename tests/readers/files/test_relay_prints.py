"""Whatever TVM prints of a Relay program draws as the program does."""

import math
from functools import cache

import numpy
import pytest
import tvm
from tvm import relay
from tvm.relay import testing, transform
from tvm.relay.loops import while_loop

from sphinxcontrib_relayviz.readers import read
from sphinxcontrib_relayviz.readers.common.faults import SourceError
from sphinxcontrib_relayviz.readers.files.relay_text import parse_relay
from tests.readers.cases import named, only, operands, operators
from tests.readers.files.printing import wiring, zoo_module

X = relay.var("x", shape=(2, 4))
PRINTS = {"plain": str, "with data": lambda module: module.astext(show_meta_data=True)}


def typed(program):
    module = program if isinstance(program, tvm.IRModule) else tvm.IRModule.from_expr(program)
    return transform.InferType()(module)


def after(module, *passes):
    with tvm.transform.PassContext(opt_level=3):
        return typed(tvm.transform.Sequential(passes)(module))


@cache
def resnet():
    return testing.resnet.get_workload(num_layers=8, image_shape=(3, 28, 28), num_classes=4)


def bound_resnet():
    module, params = resnet()
    return tvm.IRModule.from_expr(relay.build_module.bind_params_by_name(module["main"], params))


@cache
def simplified_resnet():
    return after(typed(bound_resnet()), transform.SimplifyInference())


def offloaded(*later):
    return after(simplified_resnet(), transform.AnnotateTarget("dnnl"), *later)


def optimised_mlp():
    module, params = testing.mlp.get_workload(1)
    return relay.optimize(module, "llvm", params)[0]


@cache
def mobilenet():
    return typed(zoo_module("mobilenet_v2_int8").mod)


def counting():
    i = relay.var("i.1", shape=(), dtype="int32")
    loop = while_loop(lambda i: i < relay.const(3), [i], lambda i: [i + relay.const(1)])
    return typed(loop(relay.const(0)))


MODELS = {
    "resnet": lambda: resnet()[0],
    "simplified": simplified_resnet,
    "fused": lambda: after(simplified_resnet(), transform.FuseOps(2)),
    "lets": lambda: after(resnet()[0], transform.ToANormalForm()),
    "annotated": offloaded,
    "partitioned": lambda: offloaded(transform.MergeCompilerRegions(), transform.PartitionGraph()),
    "optimised": optimised_mlp,
    "lstm": lambda: testing.lstm.get_workload(2, 4)[0],
    "quantised": mobilenet,
    "dequantised": lambda: after(mobilenet(), relay.qnn.transform.CanonicalizeOps()),
    "loop": counting,
    "lifted": lambda: after(counting(), transform.LambdaLift()),
    "gradient": lambda: typed(transform.gradient(typed(relay.exp(X))["main"])),
    "sections": lambda: typed(relay.split(X, 2, axis=1)[1]),
    "indices": lambda: typed(relay.split(X, [1, 3], axis=-1)[1]),
    "arange": lambda: typed(relay.arange(relay.const(1.0), relay.const(7.0), relay.const(1.5))),
    "cumsum": lambda: typed(relay.cumsum(X, axis=1, exclusive=True)),
    "trilu": lambda: typed(relay.trilu(X, 1, upper=False)),
    "unique": lambda: typed(relay.unique(relay.reshape(X, -1), return_counts=True).astuple()),
    "boxes": lambda: typed(relay.vision.get_valid_counts(relay.var("b", shape=(1, 5, 6)), 0.5)[1]),
    "regions": lambda: typed(
        relay.vision.roi_align(
            relay.var("a", shape=(1, 2, 8, 8)), relay.var("b", shape=(3, 5)), (2, 2), 0.25
        )
    ),
    "devices": lambda: typed(relay.device_copy(X, tvm.cpu(), tvm.cuda(1))),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_print_draws_as_its_module(name):
    module = MODELS[name]()
    expected = wiring(read(module))
    for how in PRINTS.values():
        assert wiring(read(parse_relay(how(module)))) == expected


@pytest.mark.parametrize("part", [lambda main: main, lambda main: main.body])
def test_a_function_or_an_expression_alone(part):
    module = resnet()[0]
    cards = [(node.op, node.type, node.attrs) for node in read(module).nodes if node.op]
    graph = read(parse_relay(str(part(module["main"]))))
    assert [(node.op, node.type, node.attrs) for node in graph.nodes if node.op] == cards


NAMES = [
    *("conv1.weight", "input:0", "a/b", "aten::linear_0.weight", "relu;bn/add", "Input 1"),
    *("größe", "x@GRAD", "type", "a[0]", "a-b", "a,b", "a(1)", "x", "x.0", "x.0.1"),
]


@pytest.mark.parametrize("how", PRINTS.values(), ids=PRINTS)
@pytest.mark.parametrize("part", [lambda main: main, lambda main: main.body])
def test_importers_names_keep_their_spelling(how, part):
    stack = relay.stack([relay.var(name, shape=(2,)) for name in NAMES], axis=0)
    graph = read(parse_relay(how(part(typed(stack)["main"]))))
    assert [each.name for each in operands(graph, only(graph, kind="tuple"))] == NAMES


def test_a_member_is_told_from_a_dotted_name():
    text = "fn (%t: (int32, float32), %t.0: float32, %u.v) { (add(%t.1, %t.0), %u.v) }"
    graph = read(parse_relay(text))
    member, variable = operands(graph, only(graph, op="add"))
    assert (member.attrs, variable.name) == ({"index": 1}, "t.0")
    assert named(graph, "input") == {"t", "t.0", "u.v"}


def test_a_function_keeps_its_dotted_name():
    text = "def @net.fc(%v: float32) -> float32 { exp(%v) }\ndef @main(%v: float32) { @net.fc(%v) }"
    assert [each.name for each in read(parse_relay(text)).functions] == ["main", "net.fc"]


SPANS = """def @main(%x: Tensor[(4), float32]) {
  %0 = split(%x, indices_or_sections=meta[runtime.BoxInt][0]) /* ty=(HALF, HALF) span=/a/Cut:0:0 */;
  let %y: HALF /* ty=HALF */ = exp(%0.1 /* span=/a/Cut:0:0 */) /* ty=HALF span=/b/Exp:0:0 */;
  add(%y, OTHER) /* span=/c/d/Add:0:0 */
}""".replace("HALF", "Tensor[(2), float32]")


def test_importers_spans_give_scopes():
    graph = read(parse_relay(SPANS.replace("OTHER", "%y")))
    assert [node.scope for node in graph.nodes if node.op] == [("a",), ("b",), ("c", "d")]


def test_a_type_error_among_spans_has_its_line():
    with pytest.raises(SourceError, match="type error in add") as caught:
        parse_relay(SPANS.replace("OTHER", "%x"))
    assert caught.value.line == 4


def test_numbers_that_the_parser_has_no_literal_for():
    numbers = [relay.const(math.nan), relay.const(-math.inf), relay.const(-(2**63), "int64")]
    graph = read(parse_relay(str(typed(relay.Tuple(numbers)))))
    assert [node.value for node in graph.nodes[:3]] == ["nan", "-inf", -(2**63)]


def test_a_symbolic_size_has_no_name_in_a_print():
    rows = tvm.tir.SizeVar("rows", "int32")
    module = typed(relay.exp(relay.var("x", shape=(rows, 3))))
    assert only(read(parse_relay(str(module))), op="exp").shape == ("?", 3)


def test_the_types_of_constants_are_inferred_if_the_print_has_none():
    module = bound_resnet()
    shapes = sorted(node.shape for node in read(module).nodes if node.kind == "constant")
    graph = read(parse_relay(str(module)))
    assert sorted(node.shape for node in graph.nodes if node.kind == "constant") == shapes
    assert wiring(graph) == wiring(read(module))


def test_a_constant_of_no_known_type():
    graph = read(
        parse_relay(str(tvm.IRModule.from_expr(X + relay.const(numpy.ones(4, "float32")))))
    )
    data, constant = operands(graph, only(graph, op="add"))
    assert (data.shape, constant.kind, constant.shape) == ((2, 4), "constant", None)
    assert len(graph.functions[0].params) == 1


def test_a_dump_from_before_0_8():
    text = """v0.0.4
free_var %a: Tensor[(3), float32]
%0 = add(%a, meta[relay.Constant][0] /* ty=Tensor[(3), float32] */) /* ty=Tensor[(3), float32] */;
tanh(%0)
METADATA:
{"root": 1, "nodes": [{"type_key": ""}, {"type_key": "StrMap"}]}
"""
    graph = read(parse_relay(text))
    assert (operators(graph), only(graph, kind="constant").shape) == (["add", "tanh"], (3,))
