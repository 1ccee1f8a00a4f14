"""The graph operators that kernels amount to."""

import tvm
from tvm import relax, te
from tvm.relax import op
from tvm.relax.op import nn

from sphinxcontrib_relayviz.readers import read
from tests.readers.te import te_programs
from tests.readers.tir.tir_programs import for_gpu, fused, kernels, module, script, size

ROWS, IMAGE, CHANNELS = (2, 6, 8), (1, 4, 8, 8), (4,)
HALF = (1, size("n"), 8, "float16")

#: Each gives a kernel that is that one operator, of its parameters in order.
OPERATORS = {
    "softmax": (nn.softmax, HALF),
    "log_softmax": (nn.log_softmax, ROWS),
    "gelu": (nn.gelu, HALF),
    "gelu_tanh": (nn.gelu_tanh, ROWS),
    "silu": (nn.silu, ROWS),
    "relu": (nn.relu, ROWS),
    "leakyrelu": (nn.leakyrelu, ROWS),
    "clip": (lambda x: op.clip(x, -1, 4), ROWS),
    "subtract": (op.subtract, ROWS, (8,)),
    "astype": (lambda x: op.astype(x, "float16"), ROWS),
    "layer_norm": (lambda *xs: nn.layer_norm(*xs, -1), HALF, (8, "float16"), (8, "float16")),
    "rms_norm": (lambda *xs: nn.rms_norm(*xs, -1), HALF, (8, "float16")),
    "group_norm": (lambda *xs: nn.group_norm(*xs, 2, 1, [2, 3]), IMAGE, CHANNELS, CHANNELS),
    "batch_norm": (lambda *xs: nn.batch_norm(*xs, axis=1), IMAGE, *[CHANNELS] * 4),
    "matmul": (op.matmul, ROWS, (8, 5)),
    "conv1d": (nn.conv1d, ROWS, (3, 6, 2)),
    "conv2d": (lambda x, w: nn.conv2d(x, w, padding=1, groups=4), IMAGE, (4, 1, 3, 3)),
    "conv2d_transpose": (lambda x, w: nn.conv2d_transpose(x, w, strides=2), IMAGE, (4, 3, 2, 2)),
    "max_pool2d": (lambda x: nn.max_pool2d(x, 3, 2, 1), IMAGE),
    "avg_pool2d": (lambda x: nn.avg_pool2d(x, 3, 2, 1), IMAGE),
    "adaptive_avg_pool2d": (lambda x: nn.adaptive_avg_pool2d(x, (3, 3)), IMAGE),
    "mean": (lambda x: op.mean(x, [2, 3]), IMAGE),
    "variance": (lambda x: op.variance(x, 1), ROWS),
    "argmin": (lambda x: op.argmin(x, 1), ROWS),
    "take": (lambda table, ids: op.take(table, ids, axis=0), (9, 4), (3, "int64")),
    "reshape": (lambda x: op.reshape(x, (4, 24)), ROWS),
    "permute_dims": (op.permute_dims, (4, 4)),
    "broadcast_to": (lambda x: op.broadcast_to(x, (3, *ROWS)), ROWS),
    "strided_slice": (lambda x: op.strided_slice(x, [1], [1], [3]), ROWS),
    "split": (lambda x: op.split(x, 2, -1), ROWS),
    "concat": (lambda *xs: op.concat(xs, 1), (2, 3), (2, 4), (2, 5)),
    "tril": (op.tril, (4, 4)),
    "resize2d": (lambda x: op.image.resize2d(x, (16, 16)), IMAGE),
    "attention": (nn.attention, (1, 4, 2, 8), (1, 6, 2, 8), (1, 6, 2, 8)),
}


def wiring(function):
    return [(node.op, *node.inputs) for node in function.operators if node.kind == "op"]


def kernel_of(build, *shapes):
    lowered = relax.transform.LegalizeOps()(module(build, *shapes))
    (kernel,) = (e for _, e in lowered.functions.items() if type(e).__name__ == "PrimFunc")
    return kernel


def case_each_operator_is_known_by_its_loops():
    for name, (build, *shapes) in OPERATORS.items():
        (function,) = read(tvm.IRModule({"misnamed": kernel_of(build, *shapes)})).functions
        ((found, *inputs),) = wiring(function)
        # The bounds of a clip and the slope of a leaky ReLU follow the tensors.
        assert (found, inputs[: len(shapes)]) == (name, [*range(len(shapes))]), (name, inputs)
        assert function.computes == (name,)


def case_lowering_changes_no_operator():
    for name in ("softmax", "layer_norm", "matmul", "conv2d_transpose", "avg_pool2d", "concat"):
        (function,) = read(te_programs.lowered(kernel_of(*OPERATORS[name]))).functions
        assert function.computes == (name,), (name, function.computes)


def case_norms_and_pads_that_newer_releases_have():
    if not hasattr(nn, "instance_norm"):
        assert tvm.__version__.startswith("0.19")
        return
    # Its channels are as many as its positions.
    shapes = (1, 16, 4, 4), (16,), (16,)
    norm = kernel_of(lambda *xs: nn.instance_norm(*xs, 1, [2, 3]), *shapes)
    assert read(norm).functions[0].computes == ("instance_norm",)
    for mode in ("reflect", "replicate", "circular"):
        pad = kernel_of(lambda x, mode=mode: nn.pad(x, [0, 0, 0, 0, 1, 1, 2, 2], mode), IMAGE)
        (node,) = read(pad).functions[0].operators
        assert (node.op, node.attrs["pad_mode"]) == ("pad", mode)


def case_operators_say_their_axes():
    def attrs(*program):
        return read(kernel_of(*program)).functions[0].operators[-1].attrs

    assert attrs(lambda x: nn.softmax(x, 1), ROWS)["axis"] == (1,)
    assert attrs(lambda x: op.sum(x, [0, 2], keepdims=True), ROWS)["axis"] == (0, 2)
    assert attrs(lambda x: op.permute_dims(x, [2, 0, 1]), ROWS)["axes"] == (2, 0, 1)
    convolution = attrs(lambda x, w: nn.conv2d(x, w, 2, 1, groups=2), IMAGE, (6, 2, 3, 3))
    assert [convolution[each] for each in ("strides", "groups", "kernel_layout")] == [
        (2, 2),
        2,
        "OIHW",
    ]


def case_a_fused_kernel_keeps_its_order_and_wiring():
    def layer(x, w, b, skip):
        return op.subtract(skip, nn.gelu(op.matmul(x, w) + b) * relax.const(0.5))

    (function,) = kernels(read(fused(layer, (3, 8), (8, 5), (5,), (3, 5))))
    x, w, b, skip, _ = range(len(function.signature))
    assert [each.name for each in function.signature[:4]] == ["x0", "x1", "x2", "x3"]
    assert wiring(function) == [
        ("matmul", x, w),
        ("add", 5, b),
        ("gelu", 6),
        ("multiply", 7, 8),
        ("subtract", skip, 9),
    ]
    assert function.operators[3].value == 0.5
    assert function.operators[-1].attrs == {"results": (4,)}
    assert function.operators[0].shape == (3, 5)


def case_schedules_change_no_operator():
    def gated(x):
        halves = relax.BlockBuilder.current().emit(op.split(x, 2, -1))
        return nn.silu(halves[0]) * halves[1]

    programs = {
        ("matmul", "add", "relu"): (
            lambda x, w, b: nn.relu(op.matmul(x, w) + b),
            (30, 70),
            (70, 50),
            (50,),
        ),
        ("conv2d",): (lambda x, w: nn.conv2d(x, w, padding=1), IMAGE, (6, 4, 3, 3)),
        ("split", "silu", "multiply"): (gated, HALF),
        **{(n,): OPERATORS[n] for n in ("softmax", "rms_norm", "group_norm", "permute_dims")},
    }
    for expected, program in programs.items():
        (function,) = kernels(read(for_gpu(fused(*program))))
        assert function.computes == expected, function.computes


def case_lookalikes_are_not_taken_for_operators():
    X = te.placeholder((4, 8), name="X")
    k = te.reduce_axis((0, 8), "k")
    total = te.compute((4,), lambda i: te.sum(X[i, k], axis=k))
    wrong_count = te.compute((4,), lambda i: total[i] / 7)
    steep_silu = te.compute((4, 8), lambda i, j: X[i, j] * te.sigmoid(X[i, j] * 1.5))
    assert "mean" not in read(te.create_prim_func([X, wrong_count])).functions[0].computes
    computes = read(te.create_prim_func([X, steep_silu])).functions[0].computes
    assert computes == ("multiply", "sigmoid", "multiply")


def case_a_read_at_two_indices_of_data_is_a_gather():
    X = te.placeholder((4, 8))
    rows, columns = (te.placeholder((3,), "int32") for _ in range(2))
    picked = te.compute((3,), lambda i: X[rows[i], columns[i]])
    (function,) = read(te.create_prim_func([X, rows, columns, picked])).functions
    assert wiring(function) == [("index_tensor", 0, 1, 2)]


def case_other_work_has_no_name():
    running = script("for i in range(1, 4):\n    B[i] = B[i - 1] + A[i]", A=(4,), B=(4,))
    delayed = script(
        "for i in range(4):\n    B[i] = S[0] * 2\n    S[0] = A[i]", A=(4,), S=(1,), B=(4,)
    )
    sparse = script(
        "for i in range(4):\n    if A[i] > 0:\n        B[i] = T.exp(A[i])", A=(4,), B=(4,)
    )
    for function in (running, delayed, sparse, te.create_prim_func(te_programs.packed_call())):
        assert set(read(function).functions[0].computes) == {""}


def case_attributes_and_symbols():
    lowered = fused(op.matmul, (size("seq len"), 8), (8, 5))
    (function,) = kernels(read(lowered))
    assert function.attrs["op_pattern"] == 4
    assert [(each.type.shape, each.use) for each in function.signature] == [
        (("seq_len", 8), "read"),
        ((8, 5), "read"),
        (("seq_len", 5), "write"),
    ]
