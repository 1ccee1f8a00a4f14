import numpy
import pytest
import tvm
from tvm import relay
from tvm.relay import testing
from tvm.relay.dataflow_pattern import is_op, wildcard
from tvm.relay.prelude import Prelude

from sphinxcontrib_relayviz import readers, saved
from sphinxcontrib_relayviz.errors import RelayvizError
from sphinxcontrib_relayviz.graph import Step
from sphinxcontrib_relayviz.readers.relay.reader import RelayWalk
from tests.readers.cases import named, only, operands, operators


def read(value, params=None):
    graph = readers.read(value, params)
    assert saved.loads(saved.dumps((Step(graph),))) == (Step(graph),)
    return graph


def parse(text):
    return relay.parse(f'#[version = "0.0.5"]\n{text}')


def typed(value):
    is_module = isinstance(value, tvm.IRModule)
    return relay.transform.InferType()(value if is_module else tvm.IRModule.from_expr(value))


MODELS = {
    "resnet": lambda: testing.resnet.get_net(1, 10, 8, (3, 28, 28)),
    "resnet50": lambda: testing.resnet.get_net(1, 1000, 50),
    "resnet_3d": lambda: testing.resnet_3d.get_net(1, 10, 18),
    "mobilenet": lambda: testing.mobilenet.mobile_net(),
    "vgg": lambda: testing.vgg.get_net(1, (3, 224, 224), 10, "float32", batch_norm=True),
    "squeezenet": lambda: testing.squeezenet.get_net(1, (3, 224, 224), 10, "1.1", "float32"),
    "densenet": lambda: testing.densenet.get_workload(batch_size=1)[0],
    "inception": lambda: testing.inception_v3.get_net(1, 10, (3, 299, 299), "float32"),
    "dcgan": lambda: testing.dcgan.get_net(1),
    "dqn": lambda: testing.dqn.get_net(1),
    "mlp": lambda: testing.mlp.get_net(1),
    "lstm": lambda: testing.lstm.get_net(3, 4),
    "fused": lambda: relay.transform.FuseOps(2)(typed(MODELS["resnet"]())),
}


def shape_of(tvm_type):
    if isinstance(tvm_type, relay.TupleType):
        return [shape_of(each) for each in tvm_type.fields]
    return tuple(map(int, tvm_type.shape)), tvm_type.dtype


def our_shape(value_type):
    if value_type.kind == "tuple":
        return [our_shape(each) for each in value_type.fields]
    return value_type.shape, value_type.dtype


@pytest.mark.parametrize("name", MODELS)
def test_models_agree_with_tvm(name):
    model, visited = MODELS[name](), []
    graph = read(model)
    relay.analysis.post_order_visit(typed(model)["main"], visited.append)

    # Number both sides by what each value is made from, so that order does not matter.
    numbers, theirs, ours = {}, {}, []

    def number(*description):
        return numbers.setdefault(repr(description), len(numbers))

    for expr in visited:
        if isinstance(expr, relay.Call) and isinstance(expr.op, tvm.ir.Op):
            parts = [theirs[each] for each in expr.args]
            theirs[expr] = number(str(expr.op.name), shape_of(expr.checked_type), parts)
        elif isinstance(expr, relay.Tuple):
            theirs[expr] = number("tuple", [theirs[each] for each in expr.fields])
        elif isinstance(expr, relay.TupleGetItem):
            theirs[expr] = number(expr.index, theirs[expr.tuple_value])
        else:
            theirs[expr] = number(str(expr.name_hint) if isinstance(expr, relay.Var) else "")
    for node in graph.nodes:
        parts = [ours[each] for each in node.inputs]
        if node.kind == "op":
            ours.append(number(node.op, our_shape(node.type), parts))
        elif node.kind == "tuple":
            ours.append(number("tuple", parts))
        elif node.kind == "getitem":
            ours.append(number(node.attrs["index"], *parts))
        else:
            ours.append(number(node.name))

    calls = [each for each in visited if isinstance(each, relay.Call)]
    expected = [theirs[each] for each in calls if isinstance(each.op, tvm.ir.Op)]
    found = [each for each, node in zip(ours, graph.nodes, strict=True) if node.kind == "op"]
    assert sorted(found) == sorted(expected) != []
    assert sum(node.kind in ("op", "call") for node in graph.nodes) == len(calls)


@pytest.mark.parametrize("name", sorted(set(MODELS) - {"lstm"}))
def test_weights_are_found_by_use(name):
    graph = read(MODELS[name]())
    inputs = [node.name for node in graph.nodes if node.kind == "input" and node.function == 0]
    assert inputs == ["data"]


def test_params_overrule_use():
    x, w, scale = relay.var("x", shape=(1, 2)), relay.var("w", shape=(2, 2)), relay.var("scale")
    module = tvm.IRModule.from_expr(relay.nn.dense(x, w) * relay.nn.bias_add(x, scale))
    assert named(read(module), "weight") == {"w", "scale"}
    assert named(read((module, {"w": None})), "weight") == {"w"}
    assert named(read(module, {"x": None}), "weight") == {"x"}


X = relay.var("x", shape=(1, 2, 8, 8))


@pytest.mark.parametrize(
    ("call", "changed"),
    [
        (
            relay.nn.conv2d(X, relay.var("w"), strides=2, channels=4, kernel_size=3),
            {"strides": (2, 2), "channels": 4, "kernel_size": (3, 3)},
        ),
        (relay.nn.max_pool2d(X, 2, ceil_mode=True), {"pool_size": (2, 2), "ceil_mode": True}),
        (relay.nn.softmax(X), {}),
        (relay.nn.softmax(X, 1), {"axis": 1}),
        (relay.sum(X), {}),
        (relay.cumsum(X), {}),
        (relay.arange(relay.const(4.0)), {}),
        (relay.sum(X, 0), {"axis": (0,)}),
        (relay.cast(X, "int8"), {"dtype": "int8"}),
        (relay.clip(X, 0, float("inf")), {"a_min": 0, "a_max": "inf"}),
        (relay.reshape(X, (1, -1)), {"newshape": (1, -1)}),
        (relay.nn.batch_norm(X, *map(relay.var, "abcd"))[0], {}),
    ],
)
def test_attributes_that_differ_from_the_default(call, changed):
    node = only(read(call), kind="op")
    assert {k: v for k, v in node.attrs.items() if k not in node.defaults} == changed


@pytest.mark.parametrize(
    ("data", "value"),
    [
        (numpy.float32(0.1), 0.1),
        (numpy.float16(-65504), -65500),
        (numpy.float32("nan"), "nan"),
        (numpy.bool_(True), True),
        (numpy.arange(8).reshape(2, 4), ((0, 1, 2, 3), (4, 5, 6, 7))),
        (numpy.arange(9), None),
        (numpy.zeros(0), ()),
    ],
)
def test_only_small_constants_have_a_value(data, value):
    node = only(read(relay.const(numpy.asarray(data))), kind="constant")
    assert (node.value, node.shape) == (value, data.shape)


def test_flags_are_booleans():
    assert only(read(relay.sum(X, keepdims=True)), kind="op").attrs["keepdims"] is True


def test_any_and_symbolic_sizes():
    x = relay.var("x", shape=(relay.Any(), tvm.te.size_var("n"), 3))
    assert read(relay.exp(x)).nodes[-1].shape == ("?", "n", 3)


def test_names_stay_as_they_are():
    name = 'a"b\\c:<d>[0] 名\n'
    assert named(read(relay.exp(relay.var(name, shape=(1,)))), "input") == {name}


def test_qnn_roles():
    graph = read(relay.qnn.quantize(X, relay.const(0.5), relay.const(3)))
    node = only(graph, op="qnn.quantize")
    assert (node.roles, node.dtype) == (("data", "output_scale", "output_zero_point"), "int8")
    assert [each.value for each in operands(graph, node)] == [None, 0.5, 3]


def test_recursion_and_if():
    graph = read(
        parse("""
        def @count(%n: int32) -> int32 { if (%n == 0) { 1 } else { @count(%n - 1) } }
        def @start() { @count(3) }
        def @even(%n: int32) -> int32 { @odd(%n) }
        def @odd(%n: int32) -> int32 { @even(%n) }""")
    )
    assert [graph.functions[each].name for each in graph.entries] == ["even", "start"]
    choice = only(graph, kind="if")
    test, then, otherwise = operands(graph, choice)
    assert choice.roles == ("if", "then", "else")
    assert (test.op, then.value, otherwise.callee) == ("equal", 1, choice.function)


def test_closures_and_functions_as_values():
    graph = read(
        parse("""
        def @apply(%f: fn (float32) -> float32, %v: float32) -> float32 { %f(%v) }
        def @main(%x: float32) {
          let %shift = fn (%y: float32) { add(%x, %y) };
          @apply(%shift, %shift(%x))
        }""")
    )
    closure = only(graph, kind="function").callee
    assert (graph.functions[closure].name, graph.functions[closure].parent) == ("shift", 0)
    assert [each.function for each in operands(graph, only(graph, op="add"))] == [0, closure]
    assert only(graph, kind="call", callee=closure).inputs == graph.functions[0].params
    indirect = only(graph, kind="call", callee=None)
    assert indirect.roles == ("callee", "")
    assert operands(graph, indirect)[0].type.text == "fn(float32) → float32"
    assert [each.kind for each in operands(graph, only(graph, kind="let"))] == ["var", "call"]


def test_a_value_shared_with_a_closure_belongs_to_the_outer_function():
    shared, y = relay.exp(X), relay.var("y", shape=(1,))
    graph = read(relay.Function([y], y + shared)(relay.const([1.0])) * shared)
    assert (only(graph, op="exp").function, only(graph, op="add").function) == (0, 1)


def test_match_and_constructors():
    graph = read(
        parse("""
        type Chain[A] { Link(A, Chain[A]), End }
        def @main(%x: float32) {
          match (Link(%x, End)) { Link(%head, _) => exp(%head), End => %x }
        }""")
    )
    match = only(graph, kind="match")
    data, first, second = operands(graph, match)
    assert match.roles[1:] == ("Link(head, _)", "End")
    assert (data.kind, data.label, data.type.text) == ("constructor", "Link", "Chain[float32]")
    assert operands(graph, first) == [only(graph, kind="pattern", name="head")]
    assert operands(graph, only(graph, kind="pattern")) == [data] and second.name == "x"


REFERENCES = "def @main(%x: float32) { let %r = ref(%x); ref_write(%r, exp(%x)); ref_read(%r) }"


def test_references():
    graph = read(parse(REFERENCES))
    assert only(graph, kind="ref_create").type.text == "Ref[float32]"
    write = only(graph, kind="ref_write")
    assert [each.name or each.op for each in operands(graph, write)] == ["r", "exp"]
    assert only(graph, kind="ref_read").inputs == write.inputs[:1]


def test_an_unknown_kind_of_node_keeps_its_edges(monkeypatch):
    expected = read(parse(REFERENCES))
    monkeypatch.delattr(RelayWalk, "visit_refwrite")
    node = only(read(parse(REFERENCES)), kind="refwrite")
    assert (node.inputs, node.roles) == (only(expected, kind="ref_write").inputs, ("ref", "value"))


def test_the_prelude_is_a_library():
    module = tvm.IRModule()
    prelude = Prelude(module)
    _, cons, nil = module.get_type("List")
    module["count"] = relay.Function([X], prelude.length(cons(X, nil())))
    graph = read(module)
    own = [each for each in graph.functions if each.parent is None and not each.library]
    assert own == [graph.functions[each] for each in graph.entries]
    assert [each.name for each in own] == ["count"]


def test_composite_and_offloaded_functions():
    pattern = is_op("exp")(is_op("nn.relu")(wildcard()))
    partition = tvm.transform.Sequential(
        [
            relay.transform.MergeComposite([("npu.relu_exp", pattern)]),
            relay.transform.AnnotateTarget("npu"),
            relay.transform.PartitionGraph(),
        ]
    )
    graph = read(partition(typed(relay.tanh(relay.exp(relay.nn.relu(X))))))
    assert [(each.kind, each.backend, each.composite) for each in graph.functions] == [
        ("function", "", ""),
        ("fused", "npu", ""),
        ("function", "", "npu.relu_exp"),
    ]
    assert [node.callee for node in graph.nodes if node.kind == "call"] == [1, 2]
    assert not any(node.kind == "function" for node in graph.nodes)


def test_a_sketch_has_what_types_it_can(capfd):
    graph = read(relay.exp(X) + relay.tanh(relay.var("free")))
    shapes = {node.op: node.shape for node in graph.nodes if node.op}
    assert shapes == {"exp": (1, 2, 8, 8), "tanh": None, "add": None}
    assert operators(read(relay.collapse_sum_to(relay.var("free"), (1,)))) == ["collapse_sum_to"]
    assert read(relay.GlobalVar("elsewhere")(X)).functions[1].kind == "extern"
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("expr", "message"),
    [
        (X + relay.var("y", shape=(3,)), "type error in add: Incompatible broadcast"),
        (relay.reshape(X, (7,)) + relay.var("free"), r"type error in reshape: .*\(7\)"),
        (relay.If(X, X, X), "type error: .*bool"),
    ],
)
def test_type_errors_give_their_cause(expr, message, capfd):
    with pytest.raises(RelayvizError, match=message) as caught:
        read(expr)
    assert "\n" not in str(caught.value) and capfd.readouterr() == ("", "")


def test_the_value_is_left_as_it_is():
    module = tvm.IRModule.from_expr(MODELS["mlp"]())
    before = module.astext()
    assert read(module) == read(tvm.IRModule.from_expr(MODELS["mlp"]()))
    assert module.astext() == before


def test_20000_chained_calls():
    expr = X
    for _ in range(20_000):
        expr = relay.exp(expr)
    graph = readers.read(expr)
    assert len(operators(graph)) == 20_000 and graph.nodes[-1].shape == (1, 2, 8, 8)


def test_a_long_chain_of_lets():
    builder, value = relay.ScopeBuilder(), X
    for index in range(2000):
        value = builder.let(f"v{index}", relay.exp(value))
    builder.ret(value)
    assert len(operators(readers.read(builder.get()))) == 2000


def test_biases_and_statistics_are_weights_even_once_the_norm_is_spelled_out():
    y = relay.nn.conv2d(relay.var("photo", shape=(1, 4, 6, 6)), relay.var("k", shape=(4, 4, 1, 1)))
    y = relay.nn.batch_norm(y, *(relay.var(name, shape=(4,)) for name in "abcd"))[0]
    y = y + relay.var("shift", shape=(4, 1, 1)) + relay.var("mask", shape=(1, 1, 1, 6))
    graph = read(relay.transform.SimplifyInference()(typed(y)))
    assert named(graph, "input") == {"photo", "mask"}
    assert named(read(X + relay.var("row", shape=(8,))), "weight") == set()


def test_scopes_come_from_weights_and_importers_spans_but_not_from_files():
    weights = {n.name: n.scope for n in read(MODELS["resnet"]()).nodes if n.kind == "weight"}
    assert weights["stage2_unit1_bn1_moving_var"] == ("stage2", "unit1", "bn1")
    span = relay.Span(relay.SourceName("/blocks.3/act/Relu"), 0, 0, 0, 0)
    call = relay.Call(tvm.ir.Op.get("nn.relu"), [X], span=span)
    assert only(read(call), kind="op").scope == ("blocks", "3", "act")
    parsed = relay.parse('#[version = "0.0.5"]\ndef @main(%x: float32) { exp(%x) }', "a/b.relay")
    assert only(read(parsed), kind="op").scope == ()


def test_operands_whose_registered_names_are_wrong():
    pooled, half = relay.var("g", shape=(1, 2, 4, 4)), relay.const(0.5)
    gradient = relay.nn.max_pool2d_grad(pooled, X, (2, 2), (2, 2))
    assert only(read(gradient), kind="op").roles == ("out_grad", "data")
    leaky = relay.qnn.leaky_relu(relay.cast(X, "int8"), 0.1, *(half, relay.const(0)) * 2)
    assert only(read(leaky), op="qnn.leaky_relu").roles[1:3] == ("input_scale", "input_zero_point")


def test_deeply_nested_tuples_survive_saving():
    expr = X
    for _ in range(300):
        expr = relay.Tuple([expr])
    assert sum(node.kind == "tuple" for node in read(expr).nodes) == 300
