"""Relax's, TE's and TIR's costs: the same before and after fusion and lowering, on every TVM."""

from functools import partial

import tvm
from tvm import relax, te

from sphinxcontrib_relayviz.views.costs.wording import amount_text, exact
from tests.views.costs.counting import costs, macs

op = relax.op


def program(build, *shapes, dtype="float32"):
    """The first operand is the input, and the others are weights."""
    kind = getattr(relax, "TensorStructInfo", None) or relax.TensorType
    operands = [relax.Var(f"p{i}", kind(shape, dtype)) for i, shape in enumerate(shapes)]
    builder = relax.BlockBuilder()
    with builder.function("main", operands, {"num_input": 1}):
        with builder.dataflow():
            result = builder.emit_output(build(*operands))
        builder.emit_func_output(result)
    return builder.get()


def lowerings(module):
    yield module
    for name in ("LegalizeOps", "AnnotateTIROpPattern", "FuseOps", "FuseTIR"):
        yield (module := getattr(relax.transform, name)()(module))
    yield relax.get_pipeline("default_build")(module)


def size(name):
    return (getattr(tvm, "tirx", None) or tvm.tir).Var(name, "int64")


def mlp(x, up, down):
    return op.matmul(op.nn.relu(op.matmul(x, up)), down)


def check(count, build, *shapes):
    found = [macs(each) for each in lowerings(program(build, *shapes))]
    assert found == [count] * len(found), found


def case_matmul_with_broadcasting():
    check(5 * 4 * 2 * 3 * 7, op.matmul, (5, 1, 2, 7), (4, 7, 3))
    check(2 * 7, op.matmul, (2, 7), (7,))


def case_a_product_and_a_sum_that_are_two_operators():
    check(7, lambda a, b: op.sum(a * b), (7,), (7,))
    check(49, lambda m, v: op.sum(m * v, axis=1), (7, 7), (7,))
    check(3 * 7 * 5, lambda a, b: op.mean(a * b, axis=1), (3, 7, 1), (7, 5))
    check(21, lambda a, b: op.sum(op.reshape(a * b, (21,)) * relax.const(0.5)), (3, 7), (3, 7))


def case_a_product_that_fusion_keeps_apart_from_its_sum():
    def build(a, b):
        product = op.exp(a) * b
        return relax.Tuple([op.sqrt(op.sum(op.astype(product, "float64"), axis=1)), product])

    check(21, build, (3, 7), (7,))


def case_a_sum_of_a_scaled_or_squared_tensor_counts_nothing():
    check(0, lambda m, v: op.sum(m * v, axis=0), (7, 7), (7,))
    check(0, lambda x, gate: op.mean(x * gate, axis=[2, 3]), (1, 4, 5, 5), (1, 4, 1, 1))
    check(0, lambda x: op.mean(x * op.sigmoid(x), axis=1), (3, 7))
    check(0, lambda x: op.sum((x - op.max(x)) * (x - op.max(x))), (3, 7))


def case_a_dilated_transposed_convolution():
    if hasattr(tvm, "tirx") and not tvm.__version__.startswith("0.25"):  # Others cannot lower it.
        build = partial(op.nn.conv2d_transpose, strides=2, dilation=2)
        check(16 * 54, build, (1, 2, 4, 4), (2, 3, 3, 3))


def case_convolutions():
    check(2 * 8 * 6 * 4 * 3, op.nn.conv1d, (2, 4, 10), (6, 4, 3))
    check(
        25 * 6 * 2 * 9,
        lambda x, w: op.nn.conv2d(x, w, padding=1, groups=2),
        (1, 4, 5, 5),
        (6, 2, 3, 3),
    )
    check(8 * 5 * 54, op.nn.conv3d, (1, 2, 4, 4, 4), (5, 2, 3, 3, 3))


def case_transposed_convolution():
    check(
        25 * 4 * 6 * 4,
        lambda x, w: op.nn.conv2d_transpose(x, w, strides=2),
        (1, 4, 5, 5),
        (4, 6, 2, 2),
    )


def case_einsum():
    check(5 * 42, lambda a, b: op.einsum([a, b], "bik,kj->bij"), (5, 2, 7), (7, 3))


def case_attention():
    check(2 * 3 * 5 * 7 * (8 + 4), op.nn.attention, (2, 5, 3, 8), (2, 7, 3, 8), (2, 7, 3, 4))


def case_norms_have_none():
    check(0, lambda x, w: op.nn.softmax(op.nn.rms_norm(x, w, axes=-1)), (2, 8), (8,))


def case_symbolic_sizes():
    for module in lowerings(program(mlp, (size("tokens"), 8), (8, 32), (32, 8))):
        whole = costs(module).whole
        assert amount_text(whole.macs, exact) == "512 × tokens", whole
        assert (macs(module, tokens=3), whole.params.number) == (1536, 512)


def case_a_size_that_a_kernel_takes_as_a_number():
    def build(x, w):
        return op.matmul(op.concat([x, x]), w)

    for module in lowerings(program(build, (size("tokens"), 8), (8, 4))):
        assert amount_text(costs(module).whole.macs, exact) == "64 × tokens"


def case_memory_through_lowering():
    module = program(lambda x, *w: mlp(mlp(x, *w), *w), (2, 8), (8, 32), (32, 8))
    first, *_, fused, planned = (costs(each).memory for each in lowerings(module))
    assert [each.kernels.number for each in (first, fused, planned)] == [6, 4, 4]
    assert (first.between.number, first.peak.number) == (4 * 256 + 64, 2 * 256)
    for memory in (fused, planned):
        assert (memory.between.number, memory.peak.number) == (2 * 256 + 64, 256 + 64), memory
    # The wide tensors share one storage. The middle one and the result have one each.
    assert (fused.storage.number, planned.storage.number) == (0, 256 + 64 + 64), planned


def case_an_external_call():
    def build(x, w):
        y = op.matmul(x, w)
        return op.call_dps_packed("blas.solve", (y,), getattr(x, "struct_info", None) or x.ty)

    found = costs(program(build, (2, 4), (4, 4))).whole.macs
    assert found == (32, None, ("the external call blas.solve",)), found


def case_sub_byte_weights():
    whole = costs(program(lambda x, w: op.add(x, w), (3, 5), (3, 5), dtype="int4")).whole
    assert (whole.params.number, whole.param_bytes.number) == (15, 8), whole


def case_te_and_tir():
    a, b = te.placeholder((2, 7), name="A"), te.placeholder((7, 3), name="B")
    k = te.reduce_axis((0, 7), name="k")
    c = te.compute((2, 3), lambda i, j: te.sum(a[i, k] * b[k, j], axis=k), name="C")
    assert macs(c) == macs(te.create_prim_func([a, b, c])) == 42


def case_packed_weights_count_once():
    module = relax.transform.BundleModelParams()(program(mlp, (2, 8), (8, 32), (32, 8)))
    assert {costs(each).whole.params.number for each in lowerings(module)} == {512}

    x, packed = module["main"].params
    pack_and_product = relax.Tuple([packed, op.matmul(x, relax.TupleGetItem(packed, 0))])
    builder = relax.BlockBuilder()
    with builder.function("main", [x, packed], {"num_input": 1}):
        builder.emit_func_output(pack_and_product)
    assert costs(builder.get()).whole.params.number == 512


def case_undeclared_weights_count_the_same_after_lowering():
    def build(x, kernel, bias, gamma, beta, matrix, shift):
        normed = op.nn.layer_norm(op.nn.conv2d(x, kernel) + bias, gamma, beta, -1)
        return op.linear(normed, matrix, shift)

    module = program(build, (1, 4, 8, 8), (3, 4, 3, 3), (3, 1, 1), (6,), (6,), (5, 6), (5,))
    module["main"] = module["main"].without_attr("num_input")
    found = [costs(each).whole.params.number for each in lowerings(module)]
    assert found == [108 + 3 + 6 + 6 + 30 + 5] * len(found), found
