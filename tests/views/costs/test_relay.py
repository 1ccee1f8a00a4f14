"""Relay's costs, against TVM's own count and against sums worked out by hand."""

import math

import pytest
import tvm
from tvm import relay, te, topi
from tvm.relay import testing

from sphinxcontrib_relayviz.operators import operator
from tests.graphs import ZOO, listed, zoo
from tests.views.costs.counting import costs, macs


def typed(expression):
    return relay.transform.InferType()(tvm.IRModule.from_expr(expression))


def var(*shape, name="x", dtype="float32"):
    return relay.var(name, shape=shape, dtype=dtype)


@pytest.mark.parametrize("name", [name for name in ZOO if name != "dcgan"])
def test_multiply_adds_are_tvms_own_count(name):
    module, graph = zoo(name)
    assert macs(graph) == relay.analysis.get_total_mac_number(module["main"])


def test_a_transposed_convolution_leaves_out_the_zeros_that_tvm_counts():
    data, weight = (1, 16, 8, 8), (16, 8, 4, 4)
    layer = relay.nn.conv2d_transpose(var(*data), var(*weight, name="w"), (2, 2), (1, 1))
    operands = te.placeholder(data), te.placeholder(weight)
    stage = topi.nn.conv2d_transpose_nchw(*operands, (2, 2), (1, 1), "float32", (0, 0))
    assert macs(typed(layer)) == macs(stage) == 8 * 8 * math.prod(weight)


def test_every_operator_of_relay_is_in_the_table():
    names = [str(each) for each in tvm.ir.Op.list_op_names()]
    own = [each for each in names if not each.startswith(("tir.", "parser."))]
    assert len(own) > 300
    assert [each for each in own if not operator(each).is_known] == []


@pytest.mark.parametrize("name", [name for name in ZOO if name != "lstm"])
def test_parameters_are_those_that_a_workload_has(name):
    module, graph = zoo(name)
    # `create_workload` makes an array for each parameter but this one.
    weights = [each for each in module["main"].params if each.name_hint != "data"]
    elements = sum(math.prod(map(int, each.checked_type.shape)) for each in weights)
    whole = costs(graph).whole
    assert (whole.params.number, whole.param_bytes.number) == (elements, 4 * elements)


@pytest.mark.parametrize(
    "workload", [lambda: testing.lstm.get_workload(3, 8), lambda: testing.mlp.get_workload(1)]
)
def test_parameters_are_those_of_params(workload):
    module, params = workload()
    assert costs(module, params).whole.params.number == sum(p.numpy().size for p in params.values())


def test_passes_keep_the_multiply_adds_and_fusion_saves_traffic():
    module = zoo("resnet8")[0]
    simple = relay.transform.InferType()(relay.transform.SimplifyInference()(module))
    fused = relay.transform.FuseOps(2)(simple)
    assert (
        macs(module) == macs(simple) == macs(fused) == macs(relay.transform.ToANormalForm()(fused))
    )
    before, after = costs(simple), costs(fused)
    assert before.whole.params == after.whole.params
    kernels = []
    relay.analysis.post_order_visit(fused["main"].body, kernels.append)
    assert after.memory.kernels.number == sum(isinstance(k, relay.Function) for k in kernels)
    assert after.memory.between.number < before.memory.between.number / 2


def quantised(op, data, weight, **attributes):
    zero, one = relay.const(0), relay.const(1.0)
    operands = var(*data, dtype="uint8"), var(*weight, name="w", dtype="uint8")
    return op(*operands, zero, zero, one, one, **attributes)


nn, qnn = relay.nn, relay.qnn.op
OPERATORS = {
    "conv1d": (lambda: nn.conv1d(var(2, 4, 10), var(6, 4, 3, name="w")), 2 * 8 * 6 * 4 * 3),
    "grouped": (
        lambda: nn.conv2d(var(1, 4, 5, 5), var(6, 2, 3, 3, name="w"), groups=2),
        3 * 3 * 6 * 2 * 9,
    ),
    "channels last": (
        lambda: nn.conv2d(
            var(1, 5, 7, 4), var(3, 3, 4, 6, name="w"), data_layout="NHWC", kernel_layout="HWIO"
        ),
        3 * 5 * 6 * 4 * 9,
    ),
    "conv3d": (lambda: nn.conv3d(var(1, 2, 4, 4, 4), var(5, 2, 3, 3, 3, name="w")), 8 * 5 * 54),
    "transposed matmul": (lambda: nn.matmul(var(7, 2), var(7, 3, name="w"), transpose_a=True), 42),
    "broadcast": (lambda: nn.batch_matmul(var(1, 2, 7), var(5, 3, 7, name="w")), 5 * 42),
    "einsum": (lambda: relay.einsum([var(5, 2, 7), var(7, 3, name="w")], "bik,kj->bij"), 5 * 42),
    "outer product": (lambda: relay.einsum([var(2), var(3, name="w")], "i,j->ij"), 0),
    "qnn.dense": (lambda: quantised(qnn.dense, (2, 7), (3, 7), units=3), 42),
    "qnn.conv2d": (
        lambda: quantised(qnn.conv2d, (1, 4, 5, 5), (6, 4, 3, 3), kernel_size=(3, 3), channels=6),
        3 * 3 * 6 * 4 * 9,
    ),
}


@pytest.mark.parametrize("name", OPERATORS)
def test_an_operator(name):
    build, count = OPERATORS[name]
    assert macs(typed(build())) == count


def test_a_function_counts_for_each_call_and_a_shared_weight_once():
    a, b = var(2, 4, name="a"), var(4, 4, name="b")
    module, layer, weight = tvm.IRModule(), relay.GlobalVar("layer"), var(4, 4, name="w")
    module[layer] = relay.Function([a, b], nn.dense(a, b))
    x = var(2, 4)
    module["main"] = relay.Function([x, weight], layer(layer(layer(x, weight), weight), weight))
    whole = costs(relay.transform.InferType()(module), {"w": None}).whole
    assert (whole.macs.number, whole.params.number) == (3 * 32, 16)


def test_a_branch_gives_a_range():
    x, w = var(2, 4), var(4, 4, name="w")
    first = nn.dense(x, w)
    choice = relay.If(var(name="c", dtype="bool"), nn.dense(nn.dense(first, w), w), nn.relu(first))
    assert costs(typed(choice)).whole.macs == (32, 96, ("a branch",))


def test_recursion_and_unknown_sizes_give_a_lower_bound():
    module = relay.parse(
        """#[version = "0.0.5"]
        def @again(%x: Tensor[(2, 4), float32], %w: Tensor[(4, 4), float32])
            -> Tensor[(2, 4), float32] { @again(nn.dense(%x, %w, units=4), %w) }
        def @main(%x: Tensor[(2, 4), float32], %w: Tensor[(4, 4), float32]) { @again(%x, %w) }"""
    )
    assert costs(module).whole.macs == (32, None, ("a recursive call",))
    least, most, (cause,) = costs(
        typed(nn.dense(var(relay.Any(), 4), var(3, 4, name="w")))
    ).whole.macs
    assert (least, most) == (12, None)
    assert "only a run can tell" in cause


def test_the_peak_is_what_is_live_at_once():
    x = var(100)
    kept = relay.exp(x)  # 400 bytes, until the end
    wide = relay.tile(kept, (10,))  # 4,000
    small = relay.sum(relay.negative(wide))  # 4,000 more, then 4
    memory = costs(typed(kept + small)).memory
    assert (memory.peak.number, memory.between.number) == (8_400, 8_404)


def test_a_member_of_a_tuple_is_freed_by_itself():
    left, right = relay.split(var(200), 2)
    assert (
        costs(
            typed(relay.tile(relay.sum(left, keepdims=True), (1000,)) + relay.sum(right))
        ).memory.peak.number
        == 8_004
    )


def test_each_lane_of_a_vector_accumulator_counts():
    a, b = te.placeholder((4, 7), name="A"), te.placeholder((7, 8), name="B")
    k = te.reduce_axis((0, 7), name="k")
    c = te.compute((4, 8), lambda i, j: te.sum(a[i, k] * b[k, j], axis=k), name="C")
    schedule = te.create_schedule(c.op)
    row = schedule[schedule.cache_write(c, "global")]
    row.compute_at(schedule[c], c.op.axis[0])
    row.reorder(row.op.reduce_axis[0], row.op.axis[1])
    row.vectorize(row.op.axis[1])
    schedule[c].vectorize(c.op.axis[1])
    lowered = tvm.lower(schedule, [a, b, c])
    assert "float32x8" in lowered.script()
    assert macs(lowered) == 4 * 7 * 8


def test_the_virtual_machines_timeline_has_its_kernels_and_storages():
    hidden = relay.nn.dense(var(4, 64), var(256, 64, name="w"))
    lowered, _ = relay.vm.VMCompiler().optimize(typed(relay.nn.softmax(hidden)), "llvm")
    timeline = costs(lowered).memory.timeline
    assert timeline.live == [4096, 8192]
    assert [each.storage for each in timeline.tensors] == list(timeline.storages)
    lines = listed(lowered, view="memory")
    assert [line[:9] for line in lines if line.startswith("storage")] == ["storage 1", "storage 2"]
    assert any(line.endswith("peak 8.19 kB, in vm_mod_fused_nn_softmax") for line in lines)


def test_a_random_key_is_no_parameter():
    noise = relay.random.normal(relay.random.threefry_key(1), (3, 4))
    assert costs(typed(var(3, 4) + relay.TupleGetItem(noise, 1))).whole.params.number == 0
