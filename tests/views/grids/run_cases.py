"""The cells of random schedules, against runs of them on the CPU."""

import random
from collections import defaultdict

import numpy as np
import tvm
from tvm import te

from tests.readers.te.te_programs import HAS_TE_SCHEDULES, tir
from tests.views.grids.drawing import owner, redrawn, series_of
from tests.views.grids.runs import accesses_in_a_run

s_tir = tir if HAS_TE_SCHEDULES else tvm.s_tir
SEEDS = 8


def product(choose):
    rows, columns, depth = (choose.randint(4, 9) for _ in range(3))
    A, B = te.placeholder((rows, depth), name="A"), te.placeholder((depth, columns), name="B")
    k = te.reduce_axis((0, depth), "k")
    return A, B, te.compute((rows, columns), lambda i, j: te.sum(A[i, k] * B[k, j], k), name="C")


def padded_stencil(choose):
    """With a stride, a dilation, and a halo that reaches over the edge."""
    stride, dilation, size = choose.randint(1, 2), choose.randint(1, 2), choose.randint(9, 12)
    A, B = te.placeholder((size, size), name="A"), te.placeholder((3,), name="B")
    k = te.reduce_axis((0, 3), "k")

    def point(i, j):
        row = i * stride + k * dilation - 1
        inside = te.if_then_else(te.all(row >= 0, row < size), A[row, size - 1 - j], 0.0)
        return te.sum(inside * B[k], k)

    return A, B, te.compute((size // stride, size), point, name="C")


def scheduled(tensors, choose):
    schedule = s_tir.Schedule(te.create_prim_func(tensors))
    block = (getattr(schedule, "get_sblock", None) or schedule.get_block)("C")
    parts = [schedule.split(e, [None, choose.randint(2, 4)]) for e in schedule.get_loops(block)]
    outer, inner = ([each[side] for each in parts] for side in (0, 1))
    if on_threads := choose.random() < 0.4:
        schedule.reorder(*outer[:2], *inner[:2], outer[2], inner[2])
        schedule.bind(schedule.fuse(*outer[:2]), "blockIdx.x")
        schedule.bind(threads := schedule.fuse(*inner[:2]), "threadIdx.x")
    else:
        schedule.reorder(*choose.sample(outer, 3), *choose.sample(inner, 3))
    if choose.random() < 0.7:
        copy = schedule.cache_read(
            block, choose.randint(0, 1), "shared" if on_threads else "global"
        )
        schedule.compute_at(copy, outer[2] if on_threads else choose.choice(outer))
        if on_threads:
            own = schedule.fuse(*schedule.get_loops(copy)[3:])
            _, lanes = schedule.split(own, [None, int(schedule.get(threads).extent)])
            schedule.bind(lanes, "threadIdx.x")
    return schedule


def runnable(module):
    """With no axes of blocks, so that a call inside one may name the loops."""
    for name in ("LowerInitBlock", "ConvertBlocksToOpaque"):
        module = getattr(s_tir.transform, name)()(module)
    # The CPU has no shared memory, and where a buffer lies has no bearing on its indices.
    script = module["main"].script().replace('scope="shared"', 'scope="global"')
    return tvm.script.from_source(script)


def check(value, run, buffers, choose):
    """Compare the pictures for some random choices of `at` and `color-by` with the run."""
    series = series_of(value)
    main = max((loops for *_, loops in run), key=len)
    values = {name: {loops[name] for *_, loops in run if name in loops} for name in main}
    names = [name for name in main if len(values[name]) > 1 and not name.startswith("ax")]
    for _ in range(4):
        colour, *others = choose.sample(names, choose.randint(1, min(3, len(names))))
        at = {name: choose.choice(sorted(values[name])) for name in others}
        owners, used = defaultdict(lambda: defaultdict(set)), defaultdict(set)
        for buffer, use, index, loops in run:
            if all(loops.get(name, value) == value for name, value in at.items()):
                used[buffer, use].add(index)
                if colour in loops:
                    owners[buffer][index].add(owner(**{colour: loops[colour]}))
        text = ", ".join(f"{name}={value}" for name, value in at.items())
        found = redrawn(series, view="access", color_by=colour, at=text or None)
        assert found.warnings == []
        for buffer in buffers:
            assert found.owners(buffer) == owners[buffer], (buffer, colour, at)
            for use in ("read", "write"):
                assert found.used(use, buffer) == used[buffer, use], (buffer, use, at)


def shapes_of(tensors):
    return [tuple(map(int, each.shape)) for each in tensors]


def case_scheduled_tir_touches_what_its_run_touches():
    for seed in range(SEEDS):
        choose = random.Random(seed)
        tensors = list((product, padded_stencil)[seed % 2](choose))
        schedule = scheduled(tensors, choose)
        run = list(accesses_in_a_run(runnable(schedule.mod), shapes_of(tensors)))
        buffers = {buffer for buffer, *_ in run}
        assert buffers >= {"A", "B", "C"}
        check(schedule, run, buffers, choose)


def case_te_touches_what_its_run_touches():
    for seed in range(SEEDS // 2):
        choose = random.Random(seed)
        tensors = list((product, padded_stencil)[seed % 2](choose))
        if not HAS_TE_SCHEDULES:
            function = runnable(tvm.IRModule({"main": te.create_prim_func(tensors)}))
            check(tensors[-1], list(accesses_in_a_run(function, shapes_of(tensors))), "ABC", choose)
            continue
        schedule = te.create_schedule(tensors[-1].op)
        stage, op = schedule[tensors[-1]], tensors[-1].op
        parts = [stage.split(each, choose.randint(2, 3)) for each in (*op.axis, *op.reduce_axis)]
        # TVM sets a sum to zero in loops of its own, which this order keeps out of the way.
        stage.reorder(*choose.sample([*parts[0], *parts[1]], 4), *choose.sample(parts[2], 2))
        shapes = dict(zip("ABC", shapes_of(tensors), strict=True))
        run = [
            (name[0], use, tuple(map(int, np.unravel_index(flat, shapes[name[0]]))), loops)
            for name, use, (flat,), loops in accesses_in_a_run(
                tvm.lower(schedule, tensors)["main"], shapes.values()
            )
        ]
        check(schedule, run, "ABC", choose)
