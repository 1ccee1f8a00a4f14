"""The view `access` on PTX's instructions. What is expected follows from PTX's manual."""

import tvm
from tvm.tirx.layout import S, TileLayout, laneid

from tests.readers.tir.tir_programs import tirx
from tests.views.grids.drawing import drawn, thread

IS_TABLED = hasattr(tvm.script.tirx, "ptx_legacy")
MATRICES = """
    T.cta_id([1])
    T.lane_id([32])
    T.thread_id([32])
    stage = T.alloc_buffer((8, 4, 2, 2), "float16", scope="shared", layout=ROWS)
    own = T.alloc_buffer((8, 4, 2, 2), "float16", scope="local", layout=SPREAD)
    Tx.warp.copy({0}[0:8, 0:4, 0:2, 0:2], {1}[0:8, 0:4, 0:2, 0:2])
"""
LAYOUTS = {
    "ROWS": TileLayout(S[(8, 4, 2, 2) : (16, 2, 8, 1)]),
    "SPREAD": TileLayout(S[(8, 4, 2, 2) : (4 @ laneid, 1 @ laneid, 2, 1)]),
}
CELLS = [(r, c, m, e) for r in range(8) for c in range(4) for m in range(2) for e in range(2)]


def case_a_lane_gives_the_address_of_a_row_and_gets_a_pair_of_each_matrix():
    for copy in (("own", "stage"), ("stage", "own")):
        found = drawn(tirx(MATRICES.format(*copy), LAYOUTS), view="access")
        assert found.owners("stage") == {each: {thread(each[2] * 8 + each[0])} for each in CELLS}
        assert found.owners("own") == {each: {thread(each[0] * 4 + each[1])} for each in CELLS}
        assert "the lane that gives its address" in found.text()


def case_an_asynchronous_copy_moves_its_size_where_its_predicate_holds():
    pointers = "stage.ptr_to([tid * 8]), X.ptr_to([tid * 4]), 16"
    call = (
        f"T.ptx.cp.async_.cg.shared.global_({pointers}, pred=tid < 3)"
        if IS_TABLED
        else f"T.ptx.cp_async({pointers}, predicate=tid < 3)"
    )
    body = f"""
        tid = T.thread_id([8])
        stage = T.alloc_buffer((64,), "float32", scope="shared")
        {call}
    """
    found = drawn(tirx(body, X=(32,)), view="access")
    assert found.owners("X") == {(at,): {thread(at // 4)} for at in range(12)}
    assert found.used("write", "stage") == {(t * 8 + at,) for t in range(3) for at in range(4)}
    assert found.having("data-unknown", "stage") == set()
