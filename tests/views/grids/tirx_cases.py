"""The view `access` on TIRx: ids of threads, variables, fragments and tile primitives."""

import tvm
from tvm.tirx.layout import S, TileLayout, laneid

from tests.readers.tir.tir_programs import tirx
from tests.views.grids.drawing import drawn, owner, thread
from tests.views.grids.layout_cases import swizzled


def accesses(body, names=None, options=None, **shapes):
    return drawn(tirx(body, names, **shapes), view="access", **(options or {}))


def lowering():
    target = tvm.target.Target("cuda", "llvm")
    return [tvm.tirx.transform.BindTarget(target), tvm.tirx.transform.LowerTIRx()]


IDS = """
    block = T.cta_id([2])
    warp = T.warp_id([2])
    lane = T.lane_id([32])
    row = block * 2 + warp
    if lane % 2 == 0:
        row = row + 4
    Y[row, lane] = 1.0
"""


def case_ids_and_variables_are_followed_through_branches():
    expected = {(2 + t // 32 + 4 * (t % 2 == 0), t % 32): {thread(t)} for t in range(64)}
    found = accesses(IDS, None, {"at": "block=1", "passes": lowering()}, Y=(8, 32))
    assert found.owners("Y") == found.owners("Y", step=2) == expected


def case_the_authors_own_names_fix_and_colour():
    found = accesses(IDS, None, {"at": "blockIdx.x=0, lane=3", "color_by": "warp"}, Y=(8, 32))
    assert found.owners("Y") == {(0, 3): {owner(warp=0)}, (1, 3): {owner(warp=1)}}


def case_a_variable_that_a_loop_changes_is_not_taken_for_its_first_value():
    body = """
        lane = T.thread_id([4])
        at = lane + 1
        for turn in range(2):
            Y[at] = 1.0
            at = at * 2
        Z[at] = 1.0
    """
    found = accesses(body, Y=(16,), Z=(32,))
    assert found.owners("Y") == found.owners("Z") == {}
    assert found.text().count("depends on a variable that changes as a loop runs") == 2


def case_continue_and_return_skip_what_follows_and_break_is_in_doubt():
    body = """
        lane = T.thread_id([4])
        if lane == 3:
            return 0
        for turn in range(4):
            if turn == lane:
                continue
            Y[lane, turn] = 1.0
        for turn in range(4):
            if X[turn] > 0:
                break
            Z[turn] = 1.0
    """
    found = accesses(body, X=(4,), Y=(4, 4), Z=(4,))
    assert found.owners("Y") == {(i, j): {thread(i)} for i in range(3) for j in range(4) if i != j}
    assert found.owners("Z") == {} and "a loop may end early" in found.text()


def case_a_threads_own_registers_are_drawn_on_the_fragment():
    body = """
        lane = T.lane_id([32])
        tile = T.alloc_buffer((8, 16), "float32", scope="local", layout=SPREAD)
        mine = tile.local(4)
        for r in range(3):
            mine[r] = X[lane]
    """
    spread = TileLayout(S[(8, 2, 4, 2) : (4 @ laneid, 2, 1 @ laneid, 1)])
    places = {(i, j): spread.apply(i * 16 + j) for i in range(8) for j in range(16)}
    assert accesses(body, {"SPREAD": spread}, X=(32,)).owners("tile") == {
        index: {thread(int(each["laneid"]))} for index, each in places.items() if int(each["m"]) < 3
    }


COPY = """
    block = T.cta_id([2])
    tid = T.thread_id([32])
    stage = T.alloc_buffer((8, 32), "float32", scope="shared", layout=STAGE)
    Tx.cta.copy(stage, X[block * 8 : block * 8 + 8, 0:32])
    Tx.cta.copy(Y[block * 8 : block * 8 + 8, 0:32], stage)
"""


def case_a_copy_is_shared_among_threads_as_tvm_lowers_it():
    rows = TileLayout(S[(8, 32) : (32, 1)])
    # Each thread takes 128 bits at a time.
    expected = {(i, j): {thread((i * 32 + j) // 4 % 32)} for i in range(8) for j in range(32)}
    for stage in (rows, swizzled(rows, 2, 3, 3)):
        found = accesses(COPY, {"STAGE": stage}, X=(16, 32), Y=(16, 32))
        assert found.owners("X") == found.owners("stage") == found.owners("Y") == expected
        assert found.used("write", "X") == found.used("read", "Y") == set()
        assert "as LowerTIRx does it for cuda" in found.text()


def case_a_primitive_that_cannot_be_lowered_has_its_region_and_no_thread():
    body = """
        tid = T.thread_id([32])
        Tx.cta.exp(Y[0:2, 1:3], X[2:4, 0:2])
    """
    found = accesses(body, X=(4, 4), Y=(4, 4))
    assert found.used("read", "X") == {(2, 0), (2, 1), (3, 0), (3, 1)}
    assert found.owners("X") == {} and "by no one threadIdx.x" in found.text()
