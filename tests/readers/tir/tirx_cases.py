"""TIRx: tile primitives, views and execution scopes."""

import tvm
from tvm.tirx import layout

from sphinxcontrib_relayviz.readers import read
from sphinxcontrib_relayviz.readers.series import read_series
from tests.readers.cases import only
from tests.readers.te.te_programs import edges, loops_around, words
from tests.readers.tir.tir_programs import multiply_adds, reaches, tirx, uncounted, uses


def column_maxima():
    body = """
        block = T.cta_id([2])
        thread = T.thread_id([64])
        tile = T.alloc_buffer((4, 8), "float32", scope="shared")
        best = T.alloc_buffer((8,), "float32", scope="shared")
        Tx.cta.copy(tile, X[block * 4 : block * 4 + 4, 0:8])
        Tx.cta.max(best, tile, axes=(0,), accum=False)
        Tx.warp.copy(Y[block, 0:8], best)
    """
    return tirx(body, X=(8, 8), Y=(2, 8))


def case_a_tile_primitive_writes_its_first_argument():
    graph = read(column_maxima())
    assert edges(graph) == {("X", "tile"), ("tile", "best"), ("best", "Y")}
    assert uses(graph) == {"X": "read", "Y": "write"}
    assert words(only(graph, name="Y")) == ["Y[block, 0:8] = warp.copy(best[0:8])"]
    assert "X[block * 4:block * 4 + 4, 0:8]" in words(only(graph, name="tile"))[0]
    assert graph.functions[0].computes == ("max",)


def case_thread_ids_enclose_the_statements():
    nest = read(column_maxima()).views["schedule"]
    statement = only(nest, name="cta.max")
    around = [(loop.attrs["bind"], loop.attrs["extent"]) for loop in loops_around(nest, statement)]
    assert around == [("cta_id", 2), ("thread_id", 64)]
    assert (statement.attrs["scope"], only(nest, name="warp.copy").attrs["scope"]) == (
        "cta",
        "warp",
    )


def case_accumulating_reads_the_result():
    for accum, use in (("True", "update"), ("False", "write")):
        body = f"\nT.cta_id([1])\nT.thread_id([32])\nTx.cta.sum(Y, X, axes=(0,), accum={accum})"
        assert uses(read(tirx(body, X=(4, 8), Y=(8,))))["Y"] == use


def case_gemm_counts_once_for_each_warp():
    body = """
        block = T.cta_id([3])
        thread = T.thread_id([64])
        for step in range(5):
            Tx.warp.gemm(D, A, B, D, transpose_A=True, transpose_B=False, alpha=1.0, beta={})
    """
    for beta, use in ((0.0, "write"), (1.0, "update")):
        graph = read(tirx(body.format(beta), A=(32, 16), B=(32, 8), D=(16, 8)))
        assert (multiply_adds(graph), uncounted(graph)) == (3 * 2 * 5 * 16 * 8 * 32, set())
        assert uses(graph) == {"A": "read", "B": "read", "D": use}


def case_a_view_is_its_buffer():
    body = """
        T.cta_id([1])
        thread = T.thread_id([4])
        square = T.alloc_buffer((2, 2), "float32", scope="local")
        line = square.view(4)
        line[thread] = X[thread]
        Y[thread] = square[1, 0]
    """
    graph = read(tirx(body, X=(4,), Y=(4,)))
    assert edges(graph) == {("X", "square"), ("square", "Y")}
    assert "line is a view of square" in only(graph, name="square").notes


def case_the_pieces_of_a_pool_are_apart_unless_they_overlap():
    body = """
        T.cta_id([1])
        thread = T.thread_id([4])
        pool = T.alloc_buffer((0,), "uint8", scope="shared.dyn")
        low = T.decl_buffer((4,), "float32", data=pool.data, scope="shared.dyn")
        high = T.decl_buffer((4,), "float32", data=pool.data, elem_offset={}, scope="shared.dyn")
        low[thread] = A[thread]
        B[thread] = high[thread]
    """
    apart, overlapping = (read(tirx(body.format(at), A=(4,), B=(4,))) for at in (4, 3))
    assert reaches(overlapping, "A", "B")
    # In TVM 0.25, all of a pool's pieces are one storage.
    assert reaches(apart, "A", "B") == tvm.__version__.startswith("0.25")


def case_tensor_memory_is_not_the_cell_that_holds_its_address():
    body = """
        T.cta_id([1])
        T.thread_id([128])
        address = T.alloc_buffer((1,), "uint32", scope="shared")
        sums = T.decl_buffer((128, 8), "float32", scope="tmem", allocated_addr=address[0])
        Tx.wg.copy_async(sums[:, :], A[:, :])
        Tx.wg.copy_async(B[:, :], sums[:, :])
    """
    assert edges(read(tirx(body, A=(128, 8), B=(128, 8)))) == {("A", "sums"), ("sums", "B")}


def case_tile_primitives_and_stores_have_their_lines():
    scalar = "\nT.cta_id([1])\nT.thread_id([1])\nat: T.int32 = 2\nY[0] = X[at]"
    expected = [(column_maxima(), "best", ".max("), (tirx(scalar, X=(4,), Y=(4,)), "Y", "X[at]")]
    for function, name, piece in expected:
        graph = read_series(function, ir=True)[0].graph
        first, last = only(graph, name=name).lines
        assert first == last and piece in graph.text.split("\n")[first - 1]


def case_code_is_generated_by_the_tirx_pipeline():
    function = tirx(
        "\nT.cta_id([1])\nthread = T.thread_id([4])\nY[thread] = X[thread]", X=(4,), Y=(4,)
    )
    assert (
        "threadIdx.x" in read_series(function, codegen="nvidia/nvidia-a100")[-1].generated[0].text
    )


def after_lowering(function):
    target = tvm.target.Target({"kind": "cuda", "arch": "sm_100a"}).with_host("llvm")
    transforms = tvm.tirx.transform
    with target:
        bound = transforms.BindTarget(target)(tvm.IRModule({"main": function}))
        return read(transforms.LowerTIRx()(bound))


def case_lowered_copies_run_from_source_to_destination():
    body = """
        T.cta_id([1])
        T.thread_id([32])
        stage = T.alloc_buffer((8, 32), "float32", scope="shared")
        Tx.cta.{}(stage, X)
        T.cuda.cta_sync()
        Tx.cta.copy(Y, stage)
    """
    for copy in ("copy", "copy_async"):
        graph = after_lowering(tirx(body.format(copy), X=(8, 32), Y=(8, 32)))
        assert edges(graph) == {("X", "stage"), ("stage", "Y")}, edges(graph)
        assert (uses(graph), uncounted(graph)) == ({"X": "read", "Y": "write"}, set())


def case_an_address_is_followed_through_a_number():
    body = """
        T.cta_id([1])
        thread = T.thread_id([4])
        S = T.alloc_buffer((4,), "float32", scope="shared")
        at: T.uint32 = T.cuda.cvta_generic_to_shared(T.address_of(S[0]))
        at = at + T.uint32(4)
        T.cuda.atomic_add(T.reinterpret("handle", T.Cast("uint64", at)), X[thread])
        Y[thread] = S[thread]
    """
    assert edges(read(tirx(body, X=(4,), Y=(4,)))) == {("X", "S"), ("S", "Y")}


def case_a_fragment_says_how_it_is_shared_and_a_scalar_is_one_line():
    body = """
        T.cta_id([1])
        lane = T.lane_id([32])
        frag = T.alloc_buffer((8, 16), "float32", scope="local", layout=SPREAD)
        row = lane // 4
        Y[row] = X[row]
    """
    spread = layout.TileLayout(layout.S[(8, 4, 4) : (4 @ layout.laneid, 1 @ layout.laneid, 1)])
    nest = read(tirx(body, {"SPREAD": spread}, X=(8,), Y=(8,))).views["schedule"]
    assert "8×16 over 32 lanes, 4 each" in only(nest, name="frag").notes
    assert (only(nest, name="row").label, only(nest, name="row").notes) == ("row = lane // 4", ())
    assert only(nest, name="Y").notes == ("Y[row] = X[row]",)
