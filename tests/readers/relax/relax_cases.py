"""What must hold for Relax on every TVM. test_relax.py runs these."""

from collections import Counter
from pathlib import Path

import numpy
import tvm
from tvm import relax
from tvm.relax.frontend import nn
from tvm.script import ir as I
from tvm.script import relax as R

from sphinxcontrib_relayviz import readers, saved
from sphinxcontrib_relayviz.errors import RelayvizError
from sphinxcontrib_relayviz.graph import Step
from sphinxcontrib_relayviz.readers.common.quiet import captured_stderr
from sphinxcontrib_relayviz.readers.files import load as files
from sphinxcontrib_relayviz.readers.series import label_passes, read_series, resolve_passes
from tests.readers.cases import named, only, operands, operators, raises

try:
    from tvm.script import tirx as T
except ImportError:
    from tvm.script import tir as T


def read(value):
    with captured_stderr() as written:
        graph = readers.read(value)
        assert written() == ""
    text = saved.dumps((Step(graph),))
    assert saved.loads(text) == (Step(graph),) and "0x" not in text
    return graph


def tensor(name, *shape):
    return relax.Var(name, relax_type(shape))


def relax_type(shape):
    return (getattr(relax, "TensorStructInfo", None) or relax.TensorType)(shape, "float32")


def build(params, body):
    builder = relax.BlockBuilder()
    with builder.function("main", params):
        with builder.dataflow():
            result = builder.emit_output(body(builder))
        builder.emit_func_output(result)
    return builder.get()


class Net(nn.Module):
    def __init__(self):
        self.conv = nn.Conv2D(3, 4, 3, stride=2, bias=True)
        self.head = nn.Linear(36, 2)

    def forward(self, x):
        return nn.softmax(self.head(nn.reshape(nn.relu(self.conv(x)), (1, 36))))


def exported(**options):
    return Net().export_tvm({"forward": {"x": nn.spec.Tensor((1, 3, 8, 8), "float32")}}, **options)


def own_account(function):
    """Each operator call as (operator, shape), by TVM's visitor."""
    found = Counter()

    def visit(expr):
        if isinstance(expr, relax.Call) and isinstance(expr.op, tvm.ir.Op):
            info = expr.struct_info if hasattr(expr, "struct_info_") else expr.ty
            found[expr.op.name, tuple(int(size) for size in info.shape.values)] += 1

    relax.analysis.post_order_visit(function, visit)
    return found


def case_an_exported_module_agrees_with_tvm():
    module, params = exported()
    graph = read((module, params))
    calls = Counter((node.op, node.shape) for node in graph.nodes if node.kind == "op")
    assert calls == own_account(module["forward"])
    assert named(graph, "weight") == {name for name, _ in params}
    assert named(graph, "input") == {"x"}
    assert [graph.functions[each].name for each in graph.entries] == ["forward"]
    assert read(module) == read(exported(allow_extern=True)) == graph
    with_effects = read(exported(debug=True))
    assert [with_effects.functions[each].name for each in with_effects.entries] == ["forward"]


def case_attributes_roles_and_defaults():
    graph = read(exported())
    conv = only(graph, op="relax.nn.conv2d")
    assert conv.roles == ("data", "weight")
    assert [each.name for each in operands(graph, conv)] == ["x", "conv.weight"]
    assert (conv.attrs["data_layout"], conv.attrs["padding"]) == ("NCHW", (0, 0, 0, 0))
    assert {k: v for k, v in conv.attrs.items() if k not in conv.defaults} == {"strides": (2, 2)}
    assert only(graph, op="relax.nn.softmax").defaults == ("axis",)

    x = tensor("x", 1, 2, 4, 4)
    for call, changed in [
        (relax.op.sum(x), {}),
        (relax.op.sum(x, 1, keepdims=True), {"axis": (1,), "keepdims": True}),
        (relax.op.astype(x, "int8"), {"dtype": "int8"}),
        (relax.op.nn.max_pool2d(x, (2, 2)), {"pool_size": (2, 2)}),
        (relax.op.nn.leakyrelu(x, 0.2), {"alpha": 0.2}),
        (relax.op.matmul(x, x), {}),
        (relax.op.image.resize2d(x, (8, 8)), {}),
    ]:
        node = only(read(call), kind="op")
        assert {k: v for k, v in node.attrs.items() if k not in node.defaults} == changed, node


def case_weights_are_found_by_use():
    module, params = exported()
    graph = read(module["forward"].without_attr("num_input"))
    assert named(graph, "weight") == {name for name, _ in params}


def case_bindings_keep_their_names_even_if_unused():
    @R.function
    def main(x: R.Tensor((2, 3), "float32")):
        with R.dataflow():
            unused = R.exp(x)  # noqa: F841
            halves = R.split(x, 2)
            second = halves[1]
            scaled = R.multiply(second, R.const(0.1, "float32"))
            R.output(scaled)
        return (scaled, x)

    graph = read(main)
    assert only(graph, name="unused").op == "relax.exp"
    assert [each.shape for each in only(graph, name="halves").type.fields] == [(1, 3), (1, 3)]
    second, factor = operands(graph, only(graph, name="scaled"))
    assert (second.kind, second.attrs, factor.value) == ("getitem", {"index": 1}, 0.1)
    result = graph.nodes[graph.functions[0].result]
    assert [each.name for each in operands(graph, result)] == ["scaled", "x"]


def case_if_has_labelled_branches():
    @R.function
    def main(flag: R.Tensor((), "bool"), x: R.Tensor((2,), "float32")):
        if flag:  # noqa: SIM108
            y = R.exp(x)
        else:
            y = R.negative(x)
        return y

    graph = read(main)
    choice = only(graph, kind="if")
    assert (choice.roles, choice.shape) == (("if", "then", "else"), (2,))
    assert [each.op for each in operands(graph, choice)] == ["", "relax.exp", "relax.negative"]


def case_symbolic_shapes_and_match_cast():
    @R.function
    def main(x: R.Tensor(dtype="float32", ndim=2), free: R.Tensor):
        n = T.int64()
        cast = R.match_cast(x, R.Tensor((n, 4), "float32"))
        flat = R.reshape(cast, R.shape([n * 4]))
        size = R.shape_of(flat)
        counted = R.arange(0, n, 1, dtype="int64")
        return (size, counted)

    graph = read(main)
    assert only(graph, name="x").shape == ("?", "?")
    assert (only(graph, name="free").shape, only(graph, name="free").dtype) == (None, "")
    assert only(graph, kind="match_cast", name="cast").shape == ("n", 4)
    flat = only(graph, name="flat")
    assert flat.shape == operands(graph, flat)[1].value == ("n * 4",)
    assert only(graph, name="size").type.kind == "shape"
    bounds = operands(graph, only(graph, name="counted"))
    assert [(each.kind, each.value) for each in bounds] == [("constant", v) for v in (0, "n", 1)]


def case_packed_calls_and_literals():
    x, result = tensor("x", 2), relax_type((2,))
    keyword = "sinfo_args" if hasattr(x, "struct_info_") else "ty_args"
    builder = relax.BlockBuilder()
    with builder.function("main", [x]):
        first = builder.emit(relax.call_dps_packed("my.dps", (x, x), result))
        second = builder.emit(relax.op.call_pure_packed("my.pure", first, **{keyword: result}))
        literals = [R.str("a\\b"), R.prim_value(3), R.dtype("int8")]
        third = relax.Call(relax.ExternFunc("my.any"), [second, *literals], None, [result])
        builder.emit_func_output(builder.emit(third))
    graph = read(builder.get())
    assert [(n.op, n.label, len(n.inputs), n.shape) for n in graph.nodes if n.kind == "op"] == [
        ("relax.call_dps_packed", "my.dps", 2, (2,)),
        ("relax.call_pure_packed", "my.pure", 1, (2,)),
        ("relax.call_packed", "my.any", 4, (2,)),
    ]
    assert [n.value for n in graph.nodes if n.kind == "constant"] == ["a\\b", 3, "int8"]


def case_call_tir_opens_into_its_function():
    x, y = tensor("x", 2, 3), tensor("y", 2, 3)
    graph = read(build([x, y], lambda builder: builder.emit_te(tvm.topi.add, x, y)))
    call = only(graph, op="relax.call_tir")
    assert (call.kind, call.label, call.shape) == ("op", "add", (2, 3))
    assert [each.name for each in operands(graph, call)] == ["x", "y"]
    kernel = graph.functions[call.callee]
    assert (kernel.name, kernel.kind, len(kernel.params)) == ("add", "tir", 2)
    assert graph.entries == (0,) and graph.views["schedule"].form == "nest"


def case_global_and_local_functions():
    @I.ir_module
    class Module:
        @R.function
        def helper(x: R.Tensor((2,), "float32")) -> R.Tensor((2,), "float32"):
            return R.exp(x)

        @R.function
        def outer(x: R.Tensor((2,), "float32")):
            @R.function
            def shift(y: R.Tensor((2,), "float32")) -> R.Tensor((2,), "float32"):
                return R.add(x, y)

            once = shift(x)
            twice = Module.helper(once)
            return (twice, shift)

    graph = read(Module)
    assert [graph.functions[each].name for each in graph.entries] == ["outer"]
    assert graph.functions[only(graph, name="twice").callee].name == "helper"
    local = only(graph, name="once").callee
    assert (graph.functions[local].name, graph.functions[local].parent) == ("shift", 1)
    assert only(graph, kind="function").callee == local
    assert [each.function for each in operands(graph, only(graph, op="relax.add"))] == [1, local]


def case_offloaded_functions():
    from tvm.relax.dpl import is_op, wildcard

    x = tensor("x", 2)
    pattern = is_op("relax.exp")(is_op("relax.nn.relu")(wildcard()))
    module = build([x], lambda builder: builder.emit(relax.op.exp(relax.op.nn.relu(x))))
    fuse = relax.transform.FuseOpsByPattern([("npu.relu_exp", pattern)], annotate_codegen=True)
    graph = read(fuse(module))
    assert [(each.composite, each.backend) for each in graph.functions] == [
        ("", ""),
        ("", "npu"),
        ("npu.relu_exp", ""),
    ]
    assert [node.callee for node in graph.nodes if node.kind == "call"] == [1, 2]


def case_large_constants_stay_out():
    x = tensor("x", 9)
    weight = relax.const(numpy.ones(9, "float32"))
    constant = only(read(relax.op.add(x, weight)), kind="constant")
    assert (constant.shape, constant.dtype, constant.value) == ((9,), "float32", None)


def case_a_bare_expression_is_typed_and_left_as_it_is():
    x, w = tensor("x", 2, 3), tensor("w", 3, 5)
    product = relax.op.matmul(x, w)
    expr = relax.op.concat([product, relax.op.exp(product)], axis=1)
    before = str(expr), getattr(product, "struct_info_", None), str(getattr(product, "ty", ""))
    graph = read(expr)
    assert [node.shape for node in graph.nodes if node.kind == "op"] == [(2, 5), (2, 5), (2, 10)]
    after = str(expr), getattr(product, "struct_info_", None), str(getattr(product, "ty", ""))
    assert before == after


def case_a_sketch_draws_and_a_type_error_does_not():
    graph = read(relax.op.exp(relax.Var("x")))
    assert [(node.kind, node.type) for node in graph.nodes] == [("input", None), ("op", None)]
    with raises(RelayvizError, r"^type error in relax\.matmul: .*3.*4"):
        readers.read(relax.op.matmul(tensor("x", 2, 3), tensor("w", 4, 5)))
    with raises(RelayvizError, r"^type error in relax\.nn\.conv2d: [^=]* 4-dim"):
        readers.read(relax.op.nn.conv2d(tensor("x", 2), tensor("w", 2)))


def case_a_call_bound_twice_is_computed_twice():
    x = tensor("x", 2)
    call = relax.op.exp(x)
    module = build([x], lambda b: b.emit(relax.op.add(b.emit(call), b.emit(call))))
    assert Counter((op, (2,)) for op in operators(read(module))) == own_account(module["main"])
    before, after = read_series(module, passes=resolve_passes("EliminateCommonSubexpr", {}, module))
    assert operators(before.graph).count("relax.exp") == 2
    assert operators(after.graph).count("relax.exp") == 1


def case_long_chains():
    x = expr = tensor("x", 2)

    def chain(builder):
        value = x
        for _ in range(3000):
            value = builder.emit(relax.op.exp(value))
        return value

    assert len(operators(readers.read(build([x], chain)))) == 3000
    for _ in range(1500):
        expr = relax.op.exp(expr)
    assert readers.read(expr).nodes[-1].shape == (2,)


def case_passes_lower_a_module_step_by_step():
    value = exported()
    before = value[0].script()
    text = "LegalizeOps, AnnotateTIROpPattern, FuseOps(), FuseTIR, FuseTIR"
    series = read_series(value, passes=resolve_passes(text, {}, value))
    assert [step.label for step in series] == ["", *text.split(", ")]
    assert [step.unchanged for step in series] == [False] * 5 + [True]
    assert set(operators(series[1].graph)) == {"relax.call_tir"}
    assert any(each.kind == "fused" for each in series[3].graph.functions)
    assert value[0].script() == before


def case_passes_take_a_function_and_keep_its_weights():
    function = exported()[0]["forward"].without_attr("num_input")
    first, last = read_series(function, passes=label_passes([relax.transform.LegalizeOps()]))
    assert last.label == "LegalizeOps"
    assert named(first.graph, "weight") == named(last.graph, "weight") != set()


def case_passes_on_tir():
    source = tvm.te.placeholder((4,), name="A")
    function = tvm.te.create_prim_func([source, tvm.te.compute((4,), lambda i: source[i] + 1)])
    series = read_series(function, passes=resolve_passes("ConvertBlocksToOpaque", {}, function))
    assert [(step.graph.ir, step.unchanged) for step in series] == [("tir", False)] * 2
    with raises(RelayvizError, "passes need an IRModule or a function, not Tensor"):
        resolve_passes("Simplify", {}, source)


def case_compare():
    assert read_series(exported(), compare=exported())[1].unchanged
    lowered = relax.transform.LegalizeOps()(exported()[0])
    earlier, later = read_series(lowered, compare=exported())
    assert "relax.matmul" in operators(earlier.graph) and not later.unchanged


def case_what_is_drawable():
    module, params = exported()
    for value in (module, (module, params), (module, {}), module["forward"], tensor("x", 1)):
        assert readers.is_drawable(value), value
    for value in (Net(), params, tvm.IRModule(), T.int64(1), tvm.te.var("n"), relax, relax.Var):
        assert not readers.is_drawable(value), value
    with raises(RelayvizError, "export_tvm"):
        readers.read(Net())


def case_relay_text_needs_relay():
    Path("model.relay").write_text("def @main(%x: float32) { %x }")
    if tvm.__version__.startswith("0.19"):
        assert read(files.load("model.relay")).ir == "relay"
    else:
        with raises(files.SourceError, "has no Relay"):
            files.load("model.relay")
