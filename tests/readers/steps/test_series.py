import pytest
import tvm
from tvm import relay
from tvm.relay import testing

from sphinxcontrib_relayviz.errors import RelayvizError
from sphinxcontrib_relayviz.readers.series import (
    PassError,
    label_passes,
    read_series,
    resolve_passes,
)
from tests.readers.cases import named, operators


def wasteful():
    x = relay.var("x", shape=(2,))
    return relay.exp(x) + relay.exp(x) * (relay.const(1.0) + relay.const(2.0))


def run(text, value=None, **namespace):
    value = wasteful() if value is None else value
    return read_series(value, passes=resolve_passes(text, namespace, value))


def test_each_pass_is_a_step():
    module = tvm.IRModule.from_expr(wasteful())
    before = module.astext()
    series = run("InferType, FoldConstant,\n  EliminateCommonSubexpr, FuseOps(2),", module)
    assert [(step.label, step.unchanged, len(operators(step.graph))) for step in series] == [
        ("", False, 5),
        ("InferType", True, 5),
        ("FoldConstant", False, 4),
        ("EliminateCommonSubexpr", False, 3),
        ("FuseOps(2)", False, 3),
    ]
    assert [each.kind for each in series[-1].graph.functions] == ["function", "fused"]
    assert module.astext() == before


def test_passes_run_whatever_their_level_and_the_context():
    nested = tvm.transform.Sequential([relay.transform.FastMath()], name="Fast")
    with tvm.transform.PassContext(opt_level=0, disabled_pass=["FastMath"]):
        last = read_series(wasteful(), passes=label_passes(nested))[-1]
    assert last.label == "Fast" and "fast_exp" in operators(last.graph)


def test_the_context_still_configures_passes():
    with tvm.transform.PassContext(config={"relay.FuseOps.max_depth": 1}):
        limited = run("FuseOps")[-1]
    assert len(limited.graph.functions) > len(run("FuseOps")[-1].graph.functions)


def test_the_namespace_comes_first():
    @relay.transform.function_pass(opt_level=9)
    class FoldConstant:
        def transform_function(self, function, module, context):
            return relay.Function(function.params, relay.tanh(function.body))

    def replace_main(module):
        module["main"] = relay.Function([], relay.const(1))
        return module

    several = [relay.transform.FoldConstant(), replace_main]
    series = run("FoldConstant, several", FoldConstant=FoldConstant, several=several)
    assert [step.label for step in series] == ["", "FoldConstant", "FoldConstant", "replace_main"]
    assert operators(series[1].graph)[-1] == "tanh"
    assert operators(series[3].graph) == [] and not series[3].unchanged


def test_commas_within_arguments():
    value = testing.resnet.get_workload(num_layers=8, image_shape=(3, 28, 28))
    text = 'ConvertLayout({"nn.conv2d": ["NHWC", "default"]})'
    _, last = run(text, value)
    assert last.label == "ConvertLayout(…)" and "layout_transform" in operators(last.graph)


def test_weights_stay_weights_when_their_use_is_hidden():
    x, w = relay.var("x", shape=(4, 4)), relay.var("w", shape=(4, 4))
    hidden = tvm.IRModule.from_expr(relay.exp(x) * relay.exp(w))
    first, last = run("lambda mod: hidden", relay.nn.dense(x, w), hidden=hidden)
    assert named(last.graph, "weight") == named(first.graph, "weight") == {"w"}
    assert not named(read_series(hidden)[0].graph, "weight")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("FoldConstnt", "no pass is named FoldConstnt. Did you mean FoldConstant?"),
        ("fuseops(2)", "Did you mean FuseOps?"),
        ("relay.transform.FuseOp()", "Did you mean FuseOps?"),
        ("FuseOps(2", "cannot read the passes"),
        ("FoldConstant FuseOps", "commas between"),
        ("ConvertLayout", "ConvertLayout needs arguments"),
        ("FuseOps(1, 2)", r"cannot make the pass FuseOps\(1, 2\)"),
        ("3", "3 is not a pass"),
        ("lambda mod: None", "returned NoneType"),
        ("InferType, lambda mod: 1 / 0", "the pass lambda mod: 1 / 0 failed: division by zero"),
        (
            "lambda mod: tvm.IRModule.from_expr(relay.reshape(relay.const(1), (2,)))",
            "after the pass .*: type error in reshape",
        ),
    ],
)
def test_faults_name_the_pass(text, message, capfd):
    with pytest.raises(PassError, match=message):
        run(text)
    assert capfd.readouterr() == ("", "")


def test_an_error_inside_a_python_pass_gives_its_cause():
    @tvm.transform.module_pass(opt_level=0)
    def Broken(module, context):
        raise ValueError("no room")

    with pytest.raises(PassError, match=r"^the pass Broken failed: no room$"):
        read_series(wasteful(), passes=label_passes([Broken]))


def test_compare():
    folded = relay.transform.FoldConstant()(tvm.IRModule.from_expr(wasteful()))
    earlier, later = read_series(folded, compare=wasteful())
    assert [len(operators(step.graph)) for step in (earlier, later)] == [5, 4]
    assert not later.unchanged and read_series(wasteful(), compare=wasteful())[1].unchanged


def test_compare_sees_the_data_of_large_constants():
    earlier, later = read_series(relay.const([1] * 9), compare=relay.const([2] * 9))
    assert earlier.graph.nodes[0].content != later.graph.nodes[0].content
    assert not later.unchanged


def test_wrong_comparisons():
    with pytest.raises(RelayvizError, match="compare: cannot draw a value of type int"):
        read_series(wasteful(), compare=3)
    with pytest.raises(RelayvizError, match="not both"):
        read_series(wasteful(), compare=wasteful(), passes=label_passes(relay.transform.InferType))


def test_relay_passes_within_a_sequential():
    passes = [relay.transform.FoldConstant(), relay.transform.FuseOps()]
    pipeline = label_passes(tvm.transform.Sequential(passes))
    series = read_series(wasteful(), passes=pipeline, inner_passes=True)
    assert [step.label for step in series if not step.unchanged] == ["", "FoldConstant", "FuseOps"]
    assert series[-1].graph == read_series(wasteful(), passes=pipeline)[-1].graph


def test_relay_generates_code_for_its_fused_kernels():
    (kernel,) = read_series(wasteful(), codegen="c")[-1].generated
    assert "fused_exp" in kernel.name and kernel.name in kernel.text and "expf(" in kernel.text
