"""How effects, placements and packed weights are drawn, on every TVM."""

import numpy
import tvm
from tvm import relax
from tvm.relax.frontend import nn
from tvm.script import ir as I
from tvm.script import relax as R

from sphinxcontrib_relayviz import readers
from sphinxcontrib_relayviz.readers.common.constants import compared_constants
from sphinxcontrib_relayviz.views.graph.counts import tally
from sphinxcontrib_relayviz.views.graph.effects import allocated_bytes
from tests.readers.cases import named, only
from tests.readers.relax.relax_cases import build, tensor
from tests.truth.pictures import Picture
from tests.truth.programs import NOTHING, TENSOR, Lowered


def lower(module):
    return relax.get_pipeline("default_build")(module)


def written(body, names="xy"):
    lowered = Lowered()
    lowered.function("main", lambda *params: body(lowered, *params), names)
    return Picture(lowered.module())


def case_a_lowered_model_reads_as_the_model():
    x, op = tensor("x", 3, 4), relax.op
    graph = readers.read(lower(build([x], lambda _: op.subtract(op.nn.relu(op.exp(x)), x))))
    picture = Picture(graph)
    assert tally(picture.view_graph) == (3, "operator")
    assert picture.into("output") == [("subtract", "")]
    assert picture.into("subtract") == [("relu", "1st"), ("x", "2nd"), ("vm.alloc_tensor", "into")]
    assert picture.lines("subtract")[-1] == "3×4 float32"
    storages = [node for node in graph.nodes if node.effect == "allocate"]
    assert [allocated_bytes(graph, each) for each in storages] == [48] * 3
    assert storages[0].roles == ("size", "runtime_device_index", "dtype", "storage_scope")
    # The first tensor is freed once relu has read it, and the picture says so.
    (relu,), first = picture.titled("relu"), picture.titled("vm.alloc_tensor")[0]
    frees = [e.target for e in picture.edges if e.source == first and e.label == ""]
    assert frees and all(each > relu and relu in picture.upstream(each) for each in frees)


def case_a_kernel_keeps_the_symbolic_shape_that_lowering_forgets():
    x = tensor("x", tvm.te.var("batch", "int64"), 4)
    graph = readers.read(lower(build([x], lambda _: relax.op.nn.relu(relax.op.exp(x)))))
    sizes = [allocated_bytes(graph, node) for node in graph.nodes if node.effect == "allocate"]
    assert [eval(each, {"batch": 5}) for each in sizes] == [80, 80]
    picture = Picture(graph)
    assert tally(picture.view_graph) == (2, "operator")
    assert picture.lines("relu")[-1] == "batch×4 float32"


def case_a_kernel_that_takes_a_size_produces_its_result():
    x = tensor("x", tvm.te.var("batch", "int64"), 4)
    picture = Picture(
        readers.read(lower(build([x], lambda _: relax.op.exp(relax.op.concat([x, x])))))
    )
    [(kernel, _)] = picture.into("output")
    assert "exp" in kernel and picture.into(kernel)[0][0] == "concatenate"


def case_an_overwrite_comes_after_the_reads_and_before_the_next():
    def body(lowered, x, y):
        lowered.call("double8", x, early := lowered.empty())
        lowered.call("accumulate8", y, x)
        lowered.call("total8", x, early, result := lowered.empty())
        return result

    picture = written(body)
    assert picture.into("accumulate8") == [("y", "1st"), ("x", "2nd"), ("double8", "after")]
    assert "writes into 2nd" in picture.lines("accumulate8")
    assert picture.into("total8")[:2] == [("accumulate8", "1st"), ("double8", "2nd")]


def case_writes_to_different_halves_do_not_depend_on_each_other():
    def body(lowered, x, y):
        whole = lowered.empty()
        low, high = (lowered.half(whole, which) for which in (0, 1))
        lowered.call("double4", lowered.half(x, 0), low)
        lowered.call("double4", lowered.half(y, 0), high)
        return {"low": low, "whole": whole}[wanted]

    for wanted, inputs in (("low", {"x"}), ("whole", {"x", "y"})):  # noqa: B007
        assert written(body).inputs_of_output() == inputs


def case_a_call_in_place_is_the_source_for_later_readers():
    def body(lowered, x, y):
        kernel = lowered.kernels["accumulate8"]
        lowered.emit(relax.call_tir_inplace(kernel, (y, x), [1], TENSOR((8,), "float32")))
        return lowered.emit(relax.op.exp(x))

    assert written(body).into("exp") == [("accumulate8", "")]


def case_a_weight_that_is_updated_and_returned_comes_from_its_writer():
    lowered = Lowered()

    def body(x, w):
        lowered.call("accumulate8", x, w)
        return w

    lowered.function("main", body, "xw", attrs={"num_input": 1})
    assert Picture(lowered.module()).into("output")[0] == ("accumulate8", "")


def case_a_function_that_is_called_twice_writes_its_argument():
    lowered = Lowered()
    helper = lowered.function(
        "helper", lambda x, y: lowered.call("accumulate8", x, y), private=True
    )

    def body(x, y):
        for _ in range(2):
            lowered.emit(relax.Call(helper, [x, y]))
        return y

    lowered.function("main", body)
    picture = Picture(lowered.module())
    assert picture.into("output") == [("helper", "")]
    assert picture.into("helper", 1) == [("x", "1st"), ("helper", "2nd")]


def case_an_opaque_call_is_given_no_direction():
    def body(lowered, x, y):
        lowered.packed("mystery", x, y)
        return lowered.emit(relax.op.exp(y))

    picture = written(body)
    assert "cannot tell what it writes" in picture.lines("mystery")
    assert picture.into("exp") == [("y", ""), ("mystery", "after")]


def case_a_closure_may_write_what_it_has_captured():
    lowered = Lowered()
    inner = lowered.function("inner", lambda x, y: lowered.call("accumulate8", x, y), private=True)

    def body(x, y):
        closure = lowered.emit(relax.op.make_closure(inner, (y,)))
        lowered.emit(relax.op.invoke_closure(closure, (x,), NOTHING))
        return lowered.emit(relax.op.exp(y))

    lowered.function("main", body)
    picture = Picture(lowered.module())
    assert picture.into("exp") == [("y", ""), ("invoke_closure", "after")]


def case_an_opaque_call_is_the_only_source_that_an_empty_buffer_can_have():
    x = tensor("x", 8)

    def body(_):
        return relax.op.exp(relax.call_dps_packed("library", (x,), TENSOR((8,), "float32")))

    picture = Picture(lower(build([x], body)))
    assert picture.into("tir_exp")[0] == ("library", "")
    assert picture.lines("library") == ["cannot tell what it writes", "8 float32"]


def case_impure_calls_keep_their_order_but_branches_have_none():
    def body(lowered, x, y, c):
        lowered.emit(relax.op.print(y, format="first"))
        lowered.branch(c, lambda: lowered.packed("left"), lambda: lowered.packed("right"))
        lowered.packed("last")
        return x

    picture = written(body, "xyc")
    assert picture.into("left") == picture.into("right") == [("print", "after")]
    assert {("left", "after"), ("right", "after")} <= set(picture.into("if"))
    assert picture.into("last") == [("if", "after")]
    assert picture.into("output") == [("x", ""), ("last", "after")]
    assert not any("cannot tell" in line for line in picture.lines("print"))


class TwoLayers(nn.Module):
    def __init__(self):
        self.up_proj, self.down_proj = nn.Linear(8, 16), nn.Linear(16, 4, bias=False)

    def forward(self, x):
        return self.down_proj(self.up_proj(x))


def case_packed_weights_stand_for_themselves():
    how = {"param_mode": "packed", "effect_mode": "none"}
    spec = {"forward": {"x": nn.spec.Tensor([1, 8], "float32"), "$": how}}
    module = TwoLayers().export_tvm(spec)[0]
    picture = Picture(module)
    assert picture.lines("permute_dims", 1)[0] == "down_proj_weight 4×16"
    scopes = [node.scope for each in picture.view_graph.vertices for _, node in each.folded()]
    assert scopes == [("up_proj",), ("up_proj",), ("down_proj",)]
    lifted = Picture(relax.transform.LiftTransformParams()(module), "forward_transform_params")
    assert lifted.into("output") == [
        ("up_proj_bias", "1st"),
        ("permute_dims", "2nd"),
        ("permute_dims", "3rd"),
    ]


def case_declared_inputs_are_never_weights():
    q, w = tensor("q", 4, 8), tensor("w", 4, 8)
    function = build([q, w], lambda _: relax.op.matmul(q, relax.op.permute_dims(w)))["main"]
    assert named(readers.read(function), "weight") == {"w"}
    assert named(readers.read(function.with_attr("num_input", 2)), "weight") == set()


def case_an_axis_of_none_or_nothing_is_no_default():
    x = tensor("x", 4)
    assert only(readers.read(relax.op.concat([x, x], axis=None)), kind="op").defaults == ()
    assert only(readers.read(relax.op.concat([x, x])), kind="op").defaults == ("axis",)
    assert "axis" not in only(readers.read(relax.op.sum(x, axis=[])), kind="op").defaults


def case_devices_and_distributions_are_part_of_the_type():
    @I.ir_module
    class Module:
        I.module_global_infos({"vdevice": [I.vdevice("llvm"), I.vdevice("opencl", 1)]})

        @R.function
        def main(x: R.Tensor((2,), "float32", "llvm")):
            return R.to_vdevice(x, "opencl")

    moved = only(readers.read(Module), kind="op")
    assert (moved.type.placement, moved.attrs) == ("opencl:1", {"dst_vdevice": "opencl:1"})

    from tvm.relax import distributed

    sharded = getattr(distributed, "DTensorStructInfo", None) or distributed.DTensorType
    mesh, placement = distributed.device_mesh((2, 2), [0, 1, 2, 3]), distributed.Placement
    x = relax.Var("x", sharded(TENSOR((8, 4), "float16"), mesh, placement.from_text("S[1], R")))
    assert Picture(x).lines("x") == ["8×4 float16 on mesh 2×2, S[1], R"]


def case_a_tied_constant_is_one_node_and_equal_ones_share_a_number():
    x = tensor("x", 16)
    first, equal, other = (relax.const(numpy.full(16, n, "float32")) for n in (1, 1, 2))
    again = relax.const(first.data if hasattr(first, "data") else first.value)
    expr = relax.Tuple([relax.op.add(x, each) for each in (first, again, equal, other)])
    assert [n.content for n in readers.read(expr).nodes if n.kind == "constant"] == [0, 0, 0]
    with compared_constants():
        graphs = readers.read(expr), readers.read(relax.op.add(x, other))
    numbers = [node.content for graph in graphs for node in graph.nodes if node.kind == "constant"]
    assert numbers == [1, 1, 2, 2]


def case_dataflow_blocks_and_attributes_are_recorded():
    @R.function(pure=False)
    def main(x: R.Tensor((2,), "float32")):
        R.func_attr({"tag": "mine"})
        with R.dataflow():
            a = R.exp(x)
            R.output(a)
        b = R.tanh(a)
        with R.dataflow():
            c = R.abs(b)
            R.output(c)
        return c

    graph = readers.read(main)
    assert [node.dataflow_block for node in graph.nodes if node.kind == "op"] == [1, 0, 2]
    assert graph.functions[0].attrs == {"global_symbol": "main", "tag": "mine", "pure": False}


def case_storage_is_used_again_only_after_its_last_reader():
    for size in (4, tvm.te.var("n", "int64")):
        _check_reuse(tensor("x", size))


def _check_reuse(x):
    op = relax.op

    def body(_):
        return op.add(op.sigmoid(op.tanh(op.exp(x))), op.negative(op.abs(x)))

    picture = Picture(lower(build([x], body)))
    (sigmoid,), (absolute,) = picture.titled("tir_sigmoid"), picture.titled("tir_abs")
    # The result of abs overwrites that of tanh, though no value flows between the two branches.
    assert sigmoid in picture.upstream(absolute)
    assert sigmoid not in picture.upstream(absolute, skip=["after"])
    assert picture.into("tir_abs") == [("x", ""), ("vm.alloc_tensor", "into")]
    places = picture.titled("vm.alloc_tensor")
    assert sum(edge.target in places and edge.label == "after" for edge in picture.edges) == 1


def case_a_tuple_of_results_keeps_its_symbolic_shapes():
    x = tensor("x", tvm.te.var("batch", "int64"), 4)
    module = lower(build([x], lambda _: relax.Tuple([relax.op.exp(x), relax.op.abs(x)])))
    assert Picture(module).lines("output") == ["2 of batch×4 float32"]
