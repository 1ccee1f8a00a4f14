"""`te.Schedule`, which only TVM 0.19 has, against the code that TVM makes of it."""

import math
import random

import tvm
from tvm import te, tir
from tvm.driver.build_module import schedule_to_module

from sphinxcontrib_relayviz.readers.common.quiet import captured_stderr
from sphinxcontrib_relayviz.readers.series import read_series
from tests.readers.cases import named, only, operands
from tests.readers.te import te_programs as programs
from tests.readers.te.te_programs import edges, loops_around, read, traits, words


def case_a_mean_and_its_gradient_for_a_gpu():
    X, dM, M, _ = programs.mean_and_gradient()
    (dX,) = te.gradient(M, [X], head=dM)
    s = te.create_schedule([M.op, dX.op])
    _, thread = _bind(s[M], M.op.axis[0], 32)
    _bind(s[dX], s[dX].fuse(*dX.op.axis), 256)
    s[M.op.input_tensors[0]].compute_at(s[M], thread)
    before = tvm.ir.save_json(s)
    graph = read(s)
    assert tvm.ir.save_json(s) == before

    nest = graph.views["schedule"]
    lowered = tvm.lower(s, [X, dM, M, dX])
    assert _drawn_loops(nest) == _tvm_loops(lowered)
    assert _drawn_loops(nest)["S"] == [(2, "blockIdx.x"), (32, "threadIdx.x"), (128, "")]
    assert _drawn_allocations(nest) == _tvm_allocations(lowered) == {"S": (1, "local")}
    assert "split from i by 32 (inner)" in only(nest, name="i.inner").notes
    assert "computed at i.inner" in only(nest, kind="stage", name="S").notes
    assert only(graph, name="S").attrs["compute_at"] == "M"

    axes = graph.views["itervars"]
    assert edges(axes) >= {("ax0", "fuse"), ("ax1", "fuse"), ("fuse", "ax0.ax1.fused")}
    inner = only(axes, name="ax0.ax1.fused.inner")
    (split,) = operands(axes, inner)
    assert (traits(inner), split.notes) == ((256, "threadIdx.x"), ("by 256",))
    assert [traits(each) for each in operands(axes, split)] == [(64 * 128, "")]


def case_a_stage_under_a_block_alone_is_shared():
    X, _, M, _ = programs.mean_and_gradient()
    s = te.create_schedule(M.op)
    block, _ = _bind(s[M], M.op.axis[0], 32)
    s[M.op.input_tensors[0]].compute_at(s[M], block)
    drawn = _drawn_allocations(read(s).views["schedule"])
    assert drawn == _tvm_allocations(tvm.lower(s, [X, M])) == {"S": (32, "shared")}


def case_random_schedules_have_tvms_loops():
    for seed in range(25):
        rng, tensors = random.Random(seed), programs.matmul_chain()
        s = te.create_schedule(tensors[-1].op)
        P, C, D = (stage for stage in s.stages if isinstance(stage.op, te.ComputeOp))
        for stage in (D, C, P):
            _transform(rng, stage)
        for guest, host in ((C, D), (P, C)):
            if rng.random() < 0.7:
                guest.compute_at(host, rng.choice(list(host.leaf_iter_vars)))
        drawn = _drawn_loops(read(s).views["schedule"])
        assert drawn == _tvm_loops(schedule_to_module(s, tensors)), seed


def case_a_matmul_with_caches_and_inlining():
    _, B, D = tensors = programs.matmul_chain()
    (C,) = D.op.input_tensors
    s = te.create_schedule(D.op)
    s[C.op.input_tensors[0]].compute_inline()
    shared, local = s.cache_read(B, "shared", [C]), s.cache_write(C, "local")
    s[C].compute_inline()
    _, thread = _bind(s[D], D.op.axis[0], 8)
    s[local].compute_at(s[D], thread)
    step, rest = s[local].split(local.op.reduce_axis[0], nparts=4)
    s[local].reorder(step, *local.op.axis, rest)
    s[local].pragma(step, "auto_unroll_max_step", 16)
    s[shared].compute_at(s[local], step)
    s[shared].vectorize(s[shared].split(shared.op.axis[1], 4)[1])
    graph = read(s)
    nest = graph.views["schedule"]
    assert _drawn_loops(nest) == _tvm_loops(schedule_to_module(s, tensors))
    assert _drawn_allocations(nest) == _tvm_allocations(tvm.lower(s, tensors))
    assert named(nest, "inlined") == {"P", "C"}
    assert words(only(nest, name="k.outer"))[1:] == [
        "split from k into 4 parts (outer), reordered",
        "auto_unroll_max_step = 16",
    ]
    assert edges(graph) >= {("B", "B.shared"), ("B.shared", "C.local"), ("C.local", "C")}


def case_only_the_loops_that_moved_are_reordered():
    D = programs.matmul_chain()[-1]
    s = te.create_schedule(D.op)
    s[D].tile(*D.op.axis, 4, 8)
    nest = read(s).views["schedule"]
    moved = {node.name for node in nest.nodes if "reordered" in " ".join(node.notes)}
    assert moved == {"y.inner", "x.outer"}


def case_a_loop_starts_where_its_host_has_got_to():
    D = programs.matmul_chain()[-1]
    (C,) = D.op.input_tensors
    s = te.create_schedule(D.op)
    s[C].compute_at(s[D], s[D].split(D.op.axis[0], 4)[0])
    s[C.op.input_tensors[0]].compute_at(s[C], C.op.axis[0])
    nest = read(s).views["schedule"]
    assert words(only(nest, name="i")) == ["in range(4), from y.outer * 4"]
    assert words(only(nest, name="a")) == ["in range(1), from i"]


def case_a_guest_follows_a_loop_that_is_split_later():
    D = (tensors := programs.matmul_chain())[-1]
    s = te.create_schedule(D.op)
    s[D.op.input_tensors[0]].compute_at(s[D], D.op.axis[0])
    s[D].split(D.op.axis[0], 4)
    assert _drawn_loops(read(s).views["schedule"]) == _tvm_loops(schedule_to_module(s, tensors))


def case_rfactor_keeps_the_stages_name():
    X, _, M, _ = programs.mean_and_gradient()
    (S,) = M.op.input_tensors
    s = te.create_schedule(S.op)
    s.rfactor(S, s[S].split(S.op.reduce_axis[0], 16)[1])
    graph = read(s)
    assert edges(graph) == {("X", "S.rf"), ("S.rf", "S")}
    assert _drawn_loops(graph.views["schedule"]) == _tvm_loops(tvm.lower(s, [X, S]))


def case_a_layout_transform():
    D = programs.matmul_chain()[-1]
    s = te.create_schedule(D.op)
    s[D.op.input_tensors[0]].transform_layout(lambda i, j: [j // 4, i, j % 4])
    graph = read(s)
    assert only(graph.views["schedule"], kind="allocate", name="C").shape == (6, 16, 4)
    axes = graph.views["itervars"]
    assert [each.name for each in operands(axes, only(axes, kind="relation"))] == ["i", "j"]


def case_a_kernel_from_ir_builder():
    def kernel(inputs, outputs):
        ib = tir.ir_builder.create()
        block, thread = te.thread_axis("blockIdx.x"), te.thread_axis("threadIdx.x")
        ib.scope_attr(block, "thread_extent", 4)
        ib.scope_attr(thread, "thread_extent", 64)
        total = ib.allocate("float32", (1,), name="total", scope="local")
        total[0] = 0.0
        with ib.for_range(0, 8, name="j") as j, ib.if_scope(thread < 60):
            total[0] += ib.buffer_ptr(inputs[0])[thread * 8 + j]
        ib.buffer_ptr(outputs[0])[block * 64 + thread] = total[0]
        return ib.get()

    X = te.placeholder((512,), name="X")
    Y = te.extern((256,), [X], kernel, name="Y", dtype="float32")
    s = te.create_schedule(Y.op)
    graph = read(s)
    assert words(only(graph, name="Y")) == [
        "total[0] = 0",
        "if threadIdx.x < 60: total[0] += X[threadIdx.x * 8 + j]",
        "Y[blockIdx.x * 64 + threadIdx.x] = total[0]",
        "over blockIdx.x < 4, threadIdx.x < 64",
    ]
    nest, lowered = graph.views["schedule"], tvm.lower(s, [X, Y])
    assert _drawn_loops(nest, "statement") == _tvm_loops(lowered)
    assert _drawn_allocations(nest) == _tvm_allocations(lowered)
    assert edges(read(lowered)) == {("X", "Y")}
    assert only(read(te.create_prim_func([X, Y])), kind="block").attrs["writes"] == ("Y",)


def case_a_schedule_that_cannot_be_lowered_says_why_and_loses_no_stage():
    D = programs.matmul_chain()[-1]
    (C,) = D.op.input_tensors
    s = te.create_schedule(D.op)
    s[C].compute_at(s[D], D.op.axis[0])
    s[D].compute_at(s[C], C.op.axis[0])
    with captured_stderr() as written:
        nest = read(s).views["schedule"]
        assert written() == ""
    assert words(only(nest, name="error")) == ["Stages are computed at each other's loops."]
    assert named(nest, "stage") == {"P", "C", "D"}
    # The text is published, so it has the error's type and nothing of its message.
    text = read_series(s, ir=True)[0].graph.text
    assert text == "# TVM cannot lower this to TIR (InternalError)."
    (indexing,) = read_series(s, indexing=True)[0].graph.indexing
    assert indexing.fault == "TVM cannot lower it to TIR (InternalError)"


def case_a_stage_that_a_consumer_cannot_reach_is_told_in_our_words():
    A = te.placeholder((8,), name="A")
    B = te.compute((8,), lambda i: A[i] + 1, name="B")
    C = te.compute((8,), lambda i: B[i] * 2, name="C")
    D = te.compute((8,), lambda i: B[i] + C[i], name="D")
    schedule = te.create_schedule(D.op)
    schedule[B].compute_at(schedule[C], C.op.axis[0])
    card = only(read(schedule).views["schedule"], name="error")
    assert card.notes[0].startswith("A stage is computed in a loop that lacks one of")


def _bind(stage, axis, factor):
    outer, inner = stage.split(axis, factor)
    stage.bind(outer, te.thread_axis("blockIdx.x"))
    stage.bind(inner, te.thread_axis("threadIdx.x"))
    return outer, inner


def _transform(rng, stage):
    if rng.random() < 0.3:
        stage.fuse(*stage.op.axis)
    for _ in range(rng.randrange(3)):
        size = {rng.choice(["factor", "nparts"]): rng.choice([2, 3, 4])}
        stage.split(rng.choice(list(stage.leaf_iter_vars)), **size)
    loops = list(stage.leaf_iter_vars)
    stage.reorder(*rng.sample(loops, len(loops)))
    spatial = [axis for axis in loops if axis.iter_type == tir.IterVar.DataPar]
    rng.choice([stage.unroll, stage.vectorize, stage.parallel])(rng.choice(spatial))


def _drawn_loops(nest, kind="stage"):
    """The loops around each stage. TVM leaves out those that run once."""
    return {
        node.name: [traits(loop) for loop in loops_around(nest, node) if loop.attrs["extent"] != 1]
        for node in nest.nodes
        if node.kind == kind
    }


def _tvm_loops(module):
    """The loops around the last store to each buffer."""
    found, loops, simplify = {}, [], tvm.arith.Analyzer().simplify

    def is_loop(stmt):
        return isinstance(stmt, tir.For) or getattr(stmt, "attr_key", "") in {
            "thread_extent",
            "virtual_thread",
        }

    def enter(stmt):
        if isinstance(stmt, tir.BufferStore):
            found[stmt.buffer.name] = [loop for loop in loops if loop[0] != 1]
        elif isinstance(stmt, tir.For):
            simple = tir.For(stmt.loop_var, stmt.min, simplify(stmt.extent), stmt.kind, stmt.body)
            loops.append(programs.tvm_traits(simple))
        elif is_loop(stmt):
            loops.append((int(simplify(stmt.value)), stmt.node.thread_tag))

    def leave(stmt):
        if is_loop(stmt):
            loops.pop()

    kinds = ["tir.For", "tir.AttrStmt", "tir.BufferStore"]
    tir.stmt_functor.ir_transform(module["main"].body, enter, leave, kinds)
    return found


def _drawn_allocations(nest):
    cards = (node for node in nest.nodes if node.kind == "allocate")
    return {card.name: (math.prod(card.shape), card.attrs["scope"]) for card in cards}


def _tvm_allocations(module):
    found = {}

    def visit(stmt):
        if isinstance(stmt, tir.Allocate):
            scope = stmt.buffer_var.type_annotation.storage_scope
            found[stmt.buffer_var.name] = math.prod(map(int, stmt.extents)), scope

    tir.stmt_functor.post_order_visit(module["main"].body, visit)
    return found


def case_a_normalized_schedule_rebases_its_axes():
    graph = read(te.create_schedule(programs.matmul_chain()[-1].op).normalize())
    relations = {node.name for node in graph.views["itervars"].nodes if node.kind == "relation"}
    assert relations == {"rebase"}
