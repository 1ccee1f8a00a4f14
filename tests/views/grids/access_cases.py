"""The view `access` on TE and scheduled TIR: what it chooses, and what it cannot know."""

import json

import tvm
from tvm import relax, te

from sphinxcontrib_relayviz.errors import OptionError
from tests.readers.cases import raises
from tests.readers.te.te_programs import HAS_TE_SCHEDULES, tir
from tests.readers.tir.tir_programs import for_gpu, fused, module, script
from tests.views.grids.drawing import drawn, owner, redrawn, series_of, thread

s_tir = tir if HAS_TE_SCHEDULES else tvm.s_tir


def product(size):
    A, B = te.placeholder((size, size), name="A"), te.placeholder((size, size), name="B")
    k = te.reduce_axis((0, size), "k")
    C = te.compute((size, size), lambda i, j: te.sum(A[i, k] * B[k, j], k), name="C")
    schedule = s_tir.Schedule(te.create_prim_func([A, B, C]))
    return schedule, (getattr(schedule, "get_sblock", None) or schedule.get_block)("C")


def tiled(size, tile, depth):
    schedule, block = product(size)
    sizes = zip(schedule.get_loops(block), (tile, tile, depth), strict=True)
    outer, inner = zip(*(schedule.split(loop, [None, n]) for loop, n in sizes), strict=True)
    schedule.reorder(*outer, *inner)
    return schedule


def accesses(value, **options):
    return drawn(value, view="access", **options)


def box(rows, columns):
    return {(i, j) for i in rows for j in columns}


def case_the_default_shows_a_tile_and_says_what_it_fixed():
    found = accesses(tiled(16, 4, 4))
    assert found.tab().summary == "At i_0=0, j_0=0, coloured by k_0"
    assert found.owners("A") == {
        each: {owner(k_0=each[1] // 4)} for each in box(range(4), range(16))
    }
    assert found.used("write", "C") == box(range(4), range(4))
    assert found.used("write", "A") == set()
    assert "A: read, 16×16 float32" in found.text() and "C: read and written" in found.text()


def case_a_large_product_is_drawn_a_tile_at_a_time():
    found = accesses(tiled(1024, 32, 4))
    assert found.tab().summary == "At i_0=0, j_0=0, k_0=0, coloured by i_1"
    later = accesses(tiled(1024, 32, 4), at="i_0=3, j_0=1, k_0=255")
    assert later.used("read", "A") == box(range(96, 128), range(1020, 1024))
    assert "C: read and written, 1024×1024 float32, [96:128, 32:64]" in later.text()


def case_a_loop_too_long_to_draw_is_shortened_and_says_so():
    X = te.placeholder((1 << 24,), name="X")
    found = accesses(te.compute(X.shape, lambda i: X[i] * 2, name="Y"))
    assert found.tab().summary == "For the first 32 values of i, coloured by i"
    assert found.owners("X") == {(i,): {owner(i=i)} for i in range(32)}


def case_what_is_still_too_large_is_cropped_and_says_so():
    text = accesses(tiled(1024, 32, 4), color_by="i_0").text()
    assert "Cropped to [0:128, 0:256]: 128×256 of 1024×1024." in text


def case_each_frame_is_the_picture_at_that_value():
    series = series_of(tiled(16, 4, 4))
    (chart,) = redrawn(series, True, view="access", at="i_0=1, j_0=2").charts()
    frames = {(each.loop, each.value): each for each in chart.frames}
    assert set(frames) == {(loop, value) for loop in ("i_0", "j_0") for value in range(4)}
    assert {key for key, each in frames.items() if not each.shapes} == {("i_0", 1), ("j_0", 2)}
    (other,) = redrawn(series, True, view="access", at="i_0=1, j_0=0").charts()
    stepped, direct, own = (json.loads(e.data)["tables"] for e in (frames["j_0", 0], other, chart))
    assert stepped == direct != own


def case_the_strip_has_the_main_nest_and_sets_other_loops_apart():
    schedule, block = product(4)
    schedule.cache_read(block, 0, "global")
    text = accesses(schedule, at="i=1", color_by="ax0").text()
    assert text.startswith("i = 1 of 4 > j ×4 > k ×4; ax0 ×4\n")


def case_a_wrong_loop_or_value_is_told_the_right_ones():
    assert accesses(tiled(16, 4, 4), at="i0=1, k_0=4", color_by="threadIdx.x").warnings == [
        "at 'i0' is no loop of main, which has i_0, j_0, k_0, i_1, j_1, k_1",
        "at k_0=4 is no iteration: k_0 is from 0 to 3",
        "color-by 'threadIdx.x' is no loop of main, which has i_0, j_0, k_0, i_1, j_1, k_1",
    ]


def case_a_loop_may_be_meant_for_one_step_only():
    found = accesses(tiled(8, 4, 4), compare=product(8)[0], color_by="k_0")
    assert found.warnings == [] and found.having("data-changed", "A") == set()
    assert [found.tab(step).summary for step in (0, 1)] == [
        "Coloured by k_0",
        "At i=0, coloured by j",
    ]


def case_compare_marks_the_elements_that_changed_hands():
    found = accesses(tiled(8, 4, 2), compare=tiled(8, 4, 4), color_by="k_0", at="i_0=0, j_0=0")
    assert found.having("data-changed", "A") == box(range(4), range(2, 8))
    assert found.tab().marks == {"changed": 24 + 24 + 16}


def case_lowering_keeps_the_cells_of_the_parameters():
    names = "LowerInitBlock", "ConvertBlocksToOpaque", "LowerOpaqueBlock"
    passes = [*(getattr(s_tir.transform, name)() for name in names), tir.transform.FlattenBuffer()]
    found = accesses(tiled(8, 4, 4), passes=passes, at="i_0=1, j_0=0", color_by="k_0")
    last = len(found.drawing.steps) - 1
    assert found.drawing.steps[last].label.endswith("FlattenBuffer")
    assert all(found.owners(e, step=last) == found.owners(e) != {} for e in "ABC")


def case_a_gather_is_unknown_and_its_neighbours_are_exact():
    X, where = te.placeholder((6, 4), name="X"), te.placeholder((3,), "int32", name="where")
    found = accesses(te.compute((3, 4), lambda i, j: X[where[i], j], name="Y"))
    assert "Reads are unknown: the index depends on the data in where." in found.text()
    assert found.owners("X") == {} and len(found.having("data-unknown", "X")) == 24
    assert found.owners("where") == {(i,): {owner(i=i)} for i in range(3)}
    assert found.having("data-unknown", "Y") == set()


def case_a_condition_on_data_leaves_only_its_own_elements_in_doubt():
    body = """
        for i in range(4):
            if X[i] > 0:
                Y[2 * i] = 1.0
    """
    found = accesses(script(body, X=(4,), Y=(8,)))
    assert found.having("data-unknown", "Y") == {(0,), (2,), (4,), (6,)}
    assert found.owners("Y") == {} and len(found.owners("X")) == 4
    assert "Writes are unknown: a condition depends on the data in X." in found.text()


def case_an_opaque_call_is_not_guessed():
    body = """
        for i in range(4):
            Y[T.call_extern("int32", "where", i)] = X[i]
        T.call_extern("int32", "scramble", Z.data)
    """
    found = accesses(script(body, X=(4,), Y=(4,), Z=(4,)))
    assert "Writes are unknown: the index depends on a call to where." in found.text()
    assert "Unknown: its address is given to scramble." in found.text()
    assert found.owners("Y") == found.owners("Z") == {}


def case_triangles_vectors_and_accesses_out_of_bounds():
    body = """
        for i in range(4):
            for j in range(i + 1):
                Y[i, j] = 1.0
            Z[T.Ramp(i * 4, 2, 2)] = X[T.Ramp(i * 2 + 1, 1, 2)]
    """
    found = accesses(script(body, X=(8,), Y=(4, 4), Z=(16,)), color_by="i")
    assert found.used("write", "Y") == {(i, j) for i in range(4) for j in range(i + 1)}
    assert found.owners("Z") == {(n,): {owner(i=n // 4)} for n in range(0, 16, 2)}
    assert found.text().count("Some accesses fall outside the buffer.") == 1


def case_a_matched_region_is_drawn_on_its_buffer():
    body = """
        for i in range(2):
            with T.block("part"):
                part = T.match_buffer(Y[i + 1, 2:6], (4,))
                for j in range(2):
                    part[2 * j] = 1.0
    """
    owners = accesses(script(body, Y=(4, 8)), color_by="i").owners("Y")
    assert owners == {(i + 1, j): {owner(i=i)} for i in range(2) for j in (2, 4)}


def case_symbolic_sizes_come_from_shapes():
    X = te.placeholder((te.var("n"), 4), name="X")
    series = series_of(te.compute(X.shape, lambda i, j: X[i, 3 - j], name="Y"))
    with raises(OptionError, "n has none. Write :shapes: n=16"):
        redrawn(series, view="access")
    for shapes in ("n=3", "X=3x4"):
        owners = redrawn(series, view="access", shapes=shapes, color_by="j").owners("X")
        assert owners == {(i, j): {owner(j=3 - j)} for i in range(3) for j in range(4)}


def case_a_relax_kernel_is_chosen_by_name():
    def network(x, y):
        return relax.op.sum(relax.op.matmul(x, y), axis=0)

    series = series_of(fused(network, (4, 3), (3, 5)))
    with raises(OptionError, "draws one kernel, and this module has matmul, sum"):
        redrawn(series, view="access")
    with raises(OptionError, "no kernel 'main' to draw. Its kernels are matmul, sum"):
        redrawn(series, view="access", function="main")
    assert "4×5 float32" in redrawn(series, view="access", function="matmul").text()
    with raises(OptionError, "needs TE or TIR code.*LegalizeOps"):
        accesses(module(network, (4, 3), (3, 5)))


def case_a_gpu_schedule_shows_one_block_and_one_refill_by_thread():
    found = accesses(for_gpu(fused(relax.op.matmul, (256, 256), (256, 256))))
    fixed, colours = found.tab().summary.split(", coloured by ")
    assert "blockIdx.x=0" in fixed and "ax3_0=0" in fixed and "threadIdx" not in fixed
    assert colours == "threadIdx.y, threadIdx.x"
    assert "unknown" not in found.text().lower() and "outside" not in found.text()


def case_threads_that_fetch_together_are_the_threads_that_compute():
    A = te.placeholder((18,), name="A")
    B = te.compute((16,), lambda i: A[i] + A[i + 2], name="B")
    if HAS_TE_SCHEDULES:
        schedule, threads = te.create_schedule(B.op), te.thread_axis("threadIdx.x")
        copy = schedule.cache_read(A, "shared", [B])
        outer, inner = schedule[B].split(B.op.axis[0], 8)
        schedule[B].bind(outer, te.thread_axis("blockIdx.x"))
        schedule[B].bind(inner, threads)
        schedule[copy].compute_at(schedule[B], inner)
        schedule[copy].bind(schedule[copy].split(copy.op.axis[0], 8)[1], threads)
    else:
        schedule = s_tir.Schedule(te.create_prim_func([A, B]))
        outer, inner = schedule.split(schedule.get_loops("B")[0], [None, 8])
        schedule.bind(outer, "blockIdx.x")
        schedule.bind(inner, "threadIdx.x")
        schedule.compute_at(copy := schedule.cache_read("B", 0, "shared"), inner)
        schedule.bind(schedule.split(schedule.get_loops(copy)[-1], [None, 8])[1], "threadIdx.x")
    found = accesses(schedule, at="blockIdx.x=1")
    assert found.owners("A") == {(8 + n,): {thread(n % 8)} for n in range(10)}
    assert "shared: written" in found.text() and "shared: read" in found.text()


def case_matrix_instructions_with_offsets_touch_their_rows_and_registers():
    load, multiply = (
        (f"T.ptx_{name}" if HAS_TE_SCHEDULES else f"T.ptx_legacy.{name}")
        for name in ("ldmatrix", "mma")
    )
    body = f"""
        for t in T.thread_binding(32, thread="threadIdx.x"):
            {load}(False, 2, ".b16", A.data, 2, X.data, t % 16 * 16 + 4, dtype="float32")
            {multiply}("m16n8k8", "row", "col", "fp16", "fp16", "fp32", A.data, 2, B.data, 1,
                       C.data, 3, False, dtype="float32")
    """
    found = accesses(script(body, X=(16, 16), A=(8,), B=(8,), C=(8,)))
    assert found.owners("X") == {(t, at): {thread(t)} for t in range(16) for at in range(4, 8)}
    assert found.used("write", "A") == found.used("read", "A") == {(2,), (3,)}
    assert found.used("read", "B") == {(1,)}
    assert found.used("write", "C") == {(3,), (4,), (5,), (6,)}
