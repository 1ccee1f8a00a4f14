"""Matrix products in blocks of intrinsics. Later wheels crash in their own ``tensorize``."""

import tvm

from sphinxcontrib_relayviz.readers import read
from tests.readers.te import te_programs as programs
from tests.readers.te.te_programs import words
from tests.readers.tir.cost_cases import matmul
from tests.readers.tir.tir_programs import multiply_adds, reaches, script, uncounted

#: Its buffers have the names of the product's own.
TILES = """
    with T.block("root"):
        T.reads(C[0:2, 0:2], A[0:2, 0:2], B[0:2, 0:2])
        T.writes(C[0:2, 0:2])
"""
PRODUCT = """
        for i, j, k in T.grid(2, 2, 2):
            with T.block("update"):
                a, b, c = T.axis.remap("SSR", [i, j, k])
                C[a, b] = C[a, b] + A[a, c] * B[c, b]
"""


def tensorized(name, call):
    shapes = dict.fromkeys("ABC", (2, 2))
    description, code = (script(TILES + each, **shapes) for each in (PRODUCT, f"        {call}"))
    tvm.tir.TensorIntrin.register(name, description, code, override=True)
    schedule = programs.tir_schedule(matmul(m=9))
    block = programs.block(schedule, "C")
    schedule.pad_einsum(block, [2, 2, 2])
    outer, inner = zip(
        *(schedule.split(e, [None, 2]) for e in schedule.get_loops(block)), strict=True
    )
    schedule.reorder(*outer, *inner)
    schedule.decompose_reduction(block, outer[2])
    schedule.tensorize(inner[0], name)
    return schedule.mod["main"]


def on_tensor_cores():
    return tensorized("cores", "T.tvm_mma_sync(C.data, 0, A.data, 0, B.data, 0, C.data, 0)")


def case_the_count_and_the_operators_are_those_of_the_product():
    graph = read(on_tensor_cores())
    assert (multiply_adds(graph), uncounted(graph)) == (9 * 14 * 22, set())
    assert graph.functions[0].computes == ("matmul", "add")


def case_code_that_we_cannot_see_is_not_taken_for_a_product():
    graph = read(tensorized("extern", 'T.call_extern("int32", "tile", C.data, A.data, B.data)'))
    assert (multiply_adds(graph), uncounted(graph)) == (0, {"a call to tile"})
    assert "matmul" not in graph.functions[0].computes


def case_each_matched_buffer_is_named_apart():
    (product,) = (node for node in read(on_tensor_cores()).nodes if node.macs)
    call, *others = words(product)
    assert call == "tvm_mma_sync(C_1, 0, A_1, 0, B_1, 0, C_1, 0)"
    assert {"A_1 is A_pad", "B_1 is B"} <= {line.partition("[")[0] for line in others}, others


def case_without_blocks_the_result_depends_on_both_operands():
    body = """
        sums = T.decl_buffer((4,), "float32", scope="local")
        T.tvm_fill_fragment(sums.data, 16, 16, 16, 0, T.float32(0))
        T.tvm_mma_sync(sums.data, 0, A.data, 0, B.data, 0, sums.data, 0)
        T.tvm_store_matrix_sync(sums.data, 16, 16, 16, 0, C.data, 16, "row_major")
    """
    graph = read(script(body, A=(4,), B=(4,), C=(4,)))
    assert reaches(graph, "A", "C") and reaches(graph, "B", "C") and not reaches(graph, "A", "B")
    assert uncounted(graph) == {"a call to tvm_mma_sync"}
