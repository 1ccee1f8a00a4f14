"""The multiply-adds of TE stages and TIR kernels."""

import random

from tvm import te, topi
from tvm.relax import op
from tvm.relax.op import nn

from sphinxcontrib_relayviz.readers import read
from tests.readers.te import te_programs as programs
from tests.readers.tir.tir_programs import for_gpu, fused, multiply_adds, script, size, uncounted

IMAGE = (2, 4, 7, 7)


def matmul(m=10, n=14, depth=22):
    A, B = te.placeholder((m, depth), name="A"), te.placeholder((depth, n), name="B")
    k = te.reduce_axis((0, depth), "k")
    C = te.compute((m, n), lambda i, j: te.sum(A[i, k] * B[k, j], axis=k), name="C")
    return [A, B, te.compute((m, n), lambda i, j: C[i, j] + 1, name="D")]


def case_kernels_count_as_their_operators_do():
    expected = [
        (3 * 37 * 70 * 50, op.matmul, (3, size("n"), 70), (70, 50)),
        (512 * 100, op.matmul, (1, 1, 512), (512, 100)),
        (2 * 6 * 16 * 36, lambda x, w: nn.conv2d(x, w, 2, 1), IMAGE, (6, 4, 3, 3)),
        (2 * 6 * 16 * 16, lambda x, w: nn.conv2d(x, w, 2, (0, 0, 1, 1)), IMAGE, (6, 4, 2, 2)),
        (2 * 6 * 25 * 18, lambda x, w: nn.conv2d(x, w, groups=2), IMAGE, (6, 2, 3, 3)),
        # Each element of the input meets the weights of its channel.
        (392 * 3 * 9, lambda x, w: nn.conv2d_transpose(x, w, 2, 1), IMAGE, (4, 3, 3, 3)),
        (32 * 3 * 3, nn.conv1d_transpose, (1, 4, 8), (4, 3, 3)),
        (0, lambda x, g, b: nn.layer_norm(x, g, b, -1), (6, 8), (8,), (8,)),
        (0, lambda x, g: nn.rms_norm(x, g, -1), (6, 8), (8,)),
        (0, lambda x: op.variance(x, 1), (6, 8)),
    ]
    for count, *program in expected:
        lowered = fused(*program)
        for graph in (read(lowered), read(for_gpu(lowered))):
            assert (multiply_adds(graph, n=37), uncounted(graph)) == (count, set()), program


def case_attention_and_a_product_with_itself():
    heads = fused(nn.attention, (1, 4, 2, 8), (1, 6, 2, 8), (1, 6, 2, 5))
    assert multiply_adds(read(heads)) == 2 * 4 * 6 * (8 + 5)
    X, k = te.placeholder((4, 6)), te.reduce_axis((0, 6))
    gram = te.compute((4, 4), lambda i, j: te.sum(X[i, k] * X[j, k], axis=k))
    squares = te.compute((4,), lambda i: te.sum(X[i, k] * X[i, k], axis=k))
    assert [node.macs for node in read([gram, squares]).nodes if node.kind == "stage"] == [96, 0]


def case_random_schedules_keep_the_count():
    for seed in range(10):
        rng, schedule = random.Random(seed), programs.tir_schedule(matmul())
        block = programs.block(schedule, "C")
        if seed % 5 == 0:
            schedule.compute_at(block, schedule.get_loops(programs.block(schedule, "D"))[0])
        elif seed % 5 == 1:
            schedule.pad_einsum(block, [4, 4, 8])
        *_, j, k = schedule.get_loops(block)
        schedule.split(j, [None, rng.choice([2, 3, 4])])
        pieces = schedule.split(k, [None, rng.choice([2, 4, 5])])
        if seed % 5 == 2:
            schedule.rfactor(rng.choice(list(pieces)), 0)
        elif seed % 5 == 3:
            schedule.decompose_reduction(block, pieces[0])
        function = schedule.mod["main"]
        # Lowering leaves no trace of what `pad_einsum` added.
        for each in (function, *([] if seed % 5 == 1 else [programs.lowered(function)])):
            graph = read(each)
            assert (multiply_adds(graph), uncounted(graph)) == (3080, set()), each.script()
        assert read(function).functions[0].computes == ("matmul", "add"), function.script()


def case_te_stages():
    X, W = te.placeholder((te.var("batch"), 3, 8, 8)), te.placeholder((4, 3, 3, 3))
    graph = read(topi.nn.relu(topi.nn.conv2d_nchw(X, W, 1, 1, 1)))
    assert {node.name: node.macs for node in graph.nodes if node.macs} == {
        "conv2d_nchw": "6912 * batch"
    }
    assert uncounted(read(programs.packed_call())) == {"a call to my.sort"}
    if programs.HAS_TE_SCHEDULES:
        *_, D = matmul()
        C, schedule = D.op.input_tensors[0], te.create_schedule(D.op)
        schedule.rfactor(C, schedule[C].split(C.op.reduce_axis[0], factor=5)[1])
        assert multiply_adds(read(schedule)) == 3080


def case_a_scan_counts_its_steps():
    X, W, state = te.placeholder((10, 4)), te.placeholder((4, 4)), te.placeholder((10, 4))
    k = te.reduce_axis((0, 4))
    first = te.compute((1, 4), lambda t, i: X[0, i])
    step = te.compute((10, 4), lambda t, i: te.sum(state[t - 1, k] * W[k, i], axis=k))
    assert multiply_adds(read(te.scan(first, step, state, inputs=[X]))) == 9 * 16


def case_loops_that_are_written_by_hand():
    product = "C[i] = C[i] + A[i, k] * B[k]"
    expected = {
        f"for k in range(i + 1):\n    {product}": (36, set()),
        f"for k in range(8):\n    if k % 2 == 0:\n        {product}": (32, set()),
        f"for k in range(8):\n    if B[k] > 0:\n        {product}": (
            0,
            {"a branch that depends on data"},
        ),
        f'for k in range(T.Cast("int32", B[0])):\n    {product}': (
            0,
            {"a loop whose length depends on data"},
        ),
        f"while C[i] < 1:\n    for k in range(8):\n        {product}": (0, {"a while loop"}),
        "while C[i] < 1:\n    C[i] = C[i] + 1": (0, set()),
        'T.call_extern("int32", "sgemv", A.data, C.data)': (0, {"a call to sgemv"}),
    }
    for inner, outcome in expected.items():
        body = "for i in range(8):\n    C[i] = T.float32(0)\n    " + inner.replace("\n", "\n    ")
        graph = read(script(body, A=(8, 8), B=(8,), C=(8,)))
        assert (multiply_adds(graph), uncounted(graph)) == outcome, inner


def case_sums_in_other_forms():
    def summed(inner):
        return "for k in range(8):\n    " + inner.replace("\n", "\n    ")

    expected = {
        summed("C[i] = C[i] - A[i, k] * B[k]"): (64, set()),
        summed("C[i] = C[i] + A[i, k] * B[k] + A[k, i] * B[k]"): (128, set()),
        summed("C[i] = C[i] + T.if_then_else(k < i, A[i, k] * B[k], T.float32(0))"): (64, set()),
        summed("C[i] = C[i] + T.Select(B[k] > 0, A[i, k] * B[k], T.float32(0))"): (
            0,
            {"a choice between sums"},
        ),
        summed('C[i] = T.call_pure_extern("float32", "dot", A[i, k], B[k], C[i])'): (
            0,
            {"a call to dot"},
        ),
        "C[i] = A[i, 0] * B[0] + A[i, 1] * B[1] + A[i, 2] * B[2]": (24, set()),
        "C[i] = A[i, 0] * B[0]\nfor k in range(1, 8):\n    C[i] += A[i, k] * B[k]": (64, set()),
        # One product and a bias are elementwise work.
        "C[i] = A[i, 0] * B[i] + A[i, 1]": (0, set()),
    }
    for inner, outcome in expected.items():
        body = "for i in range(8):\n    C[i] = T.float32(0)\n    " + inner.replace("\n", "\n    ")
        graph = read(script(body, A=(8, 8), B=(8,), C=(8,)))
        assert (multiply_adds(graph), uncounted(graph)) == outcome, inner


def case_a_product_counts_in_each_pass_of_a_time_loop():
    product = """
        for t in range(10):
            for i, k in T.grid(8, 8):
                with T.block("G"):
                    vi, vk = T.axis.remap("SR", [i, k])
                    with T.init():
                        G[vi] = T.float32(0)
                    G[vi] = G[vi] + W[vi, vk] * H[vk]
            for i in range(8):
                with T.block("next"):
                    vi, vt = T.axis.remap("SS", [i, t])
                    {}
    """
    for update in ("H[vi] = T.tanh(G[vi])", "H[vi] = G[vi] + Y[vt, vi]"):
        graph = read(script(product.format(update), W=(8, 8), H=(8,), G=(8,), Y=(10, 8)))
        assert (multiply_adds(graph), uncounted(graph)) == (640, set()), update


def case_any_opaque_call_makes_the_total_a_lower_bound():
    calls = [
        'T.evaluate(T.call_extern("int32", "f"))',
        'T.evaluate(T.call_extern("int32", "f", A.access_ptr("r")))',
        'B[0] = T.call_pure_extern("float32", "f", A[0])',
    ]
    for call in calls:
        assert uncounted(read(script(call, A=(4,), B=(4,)))) == {"a call to f"}, call
    known = 'B[0] = T.call_pure_extern("float32", "expf", A[0])'
    assert uncounted(read(script(known, A=(4,), B=(4,)))) == set()
    X = te.placeholder((4,))
    stage = te.compute((4,), lambda i: programs.tir.call_pure_extern("float32", "f", X[i]))
    assert uncounted(read(stage)) == {"a call to f"}


def case_a_flipped_kernel_counts_as_a_convolution_and_a_transposed_one_as_torch_does():
    X, W = te.placeholder((1, 2, 16, 16)), te.placeholder((4, 2, 3, 3))
    c, y, x = (te.reduce_axis((0, each)) for each in (2, 3, 3))
    flipped = te.compute(
        (1, 4, 7, 7),
        lambda n, o, i, j: te.sum(X[n, c, 2 * i + y, 2 * j + x] * W[o, c, 2 - y, 2 - x], [c, y, x]),
    )
    assert multiply_adds(read(flipped)) == 4 * 49 * 18
    weight = te.placeholder((2, 8, 4, 4))
    transposed = topi.nn.conv2d_transpose_nchw(X, weight, (2, 2), (1, 1), "float32", (0, 0))
    assert multiply_adds(read(transposed)) == 2 * 256 * 8 * 16


def in_each_form(*tensors):
    """The counts of TE stages, of their blocks, and of those lowered to flat buffers."""
    function = te.create_prim_func(list(tensors))
    graphs = map(read, (tensors[-1], function, programs.lowered(function)))
    return [(multiply_adds(each), uncounted(each)) for each in graphs]


def case_a_convolution_over_zeros_that_has_no_name_counts_as_torch_does_or_is_a_bound():
    X, W = te.placeholder((1, 4, 5, 5)), te.placeholder((6, 4, 3, 3))
    spread, wide = (topi.nn.dilate(each, [1, 1, 2, 2]) for each in (X, W))
    exact, bound = (25 * 216, set()), (0, {"a convolution over inserted zeros"})
    for weight in (W, wide):
        assert in_each_form(X, W, topi.nn.conv2d_nchw(spread, weight, 1, 2, 1))[:2] == [exact] * 2
    assert in_each_form(X, W, topi.nn.conv2d_nchw(spread, W, 1, 2, 1))[2] == bound
    # With a stride, or with zeros only in its weight, it is no transposed convolution.
    assert in_each_form(X, W, topi.nn.conv2d_nchw(spread, W, 3, 0, 1)) == [bound] * 3
    assert in_each_form(X, W, topi.nn.conv2d_nchw(X, wide, 1, 0, 1)) == [bound] * 3


def case_a_product_that_is_stored_and_then_summed():
    A, B = te.placeholder((3, 7)), te.placeholder((7,))
    expected = {
        21: [topi.sum(A * B, 1), topi.sum(topi.cast(A * B, "float64") * 2, 1)],
        0: [
            topi.max(A * B, 1),
            topi.sum(A * B, 0),
            topi.sum(A * B + 1, 1),
            topi.sum((A - B) * topi.exp(A - B), 1),
        ],
    }
    for count, results in expected.items():
        for result in results:
            assert in_each_form(A, B, result) == [(count, set())] * 3, result.op


def case_a_sum_that_starts_after_zero_counts_its_loop():
    """TVM 0.19 gives such an axis a range that is shorter than its loop."""
    A, B = te.placeholder((8, 8), name="A"), te.placeholder((8, 8), name="B")
    k = te.reduce_axis((2, 8), "k")
    C = te.compute((8, 8), lambda i, j: te.sum(A[i, k] * B[k, j], axis=k), name="C")
    graph = read(te.create_prim_func([A, B, C]))
    assert (multiply_adds(graph), uncounted(graph)) == (8 * 8 * 6, set())
