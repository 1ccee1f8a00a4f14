"""A schedule's trace as an item of `passes`."""

import tvm
from tvm import relax, te

from sphinxcontrib_relayviz.readers import read
from sphinxcontrib_relayviz.readers.series import (
    PassError,
    read_series,
    resolve_passes,
    starting_point,
)
from tests.readers.cases import raises
from tests.readers.te.te_programs import block
from tests.readers.tir.tir_programs import module


def doubling(size=48):
    a = te.placeholder((8, size), name="A")
    return te.create_prim_func([a, te.compute((8, size), lambda i, j: a[i, j] * 2, name="B")])


def tiled(original):
    schedule = (getattr(tvm, "s_tir", None) or tvm.tir).Schedule(original, seed=3)
    i, j = schedule.get_loops(block(schedule, "B"))
    outer, inner = schedule.split(j, schedule.sample_perfect_tile(j, 2, decision=[6, 8]))
    schedule.reorder(i, outer)
    schedule.reorder(outer, i)
    schedule.vectorize(inner)
    return schedule


def replayed(value, inner=True, **namespace):
    passes = resolve_passes("sch.trace", namespace, value)
    return read_series(starting_point(value, passes, namespace), passes=passes, inner_passes=inner)


def loops(step):
    nodes = step.graph.views["schedule"].nodes
    return [(node.name, node.attrs["extent"]) for node in nodes if node.kind == "loop"]


def case_each_instruction_that_changes_something_is_a_step():
    schedule = tiled(original := doubling())
    first, split, reorder, vectorize = replayed(original, sch=schedule)
    lines = [str(line) for line in schedule.trace.as_python()]
    assert [step.label for step in (split, reorder, vectorize)] == [lines[3], *lines[5:]]
    assert "sch.split(" in split.label
    assert loops(first) == [("i", 8), ("j", 48)]
    assert loops(split) == [("i", 8), ("j_0", 6), ("j_1", 8)]
    assert vectorize.graph == read(schedule)


def case_a_whole_trace_is_one_step():
    schedule = tiled(original := doubling())
    _, last = replayed(original, inner=False, sch=schedule)
    assert (last.label, last.graph) == ("sch.trace", read(schedule))


def case_a_trace_is_never_replayed_on_its_own_result():
    schedule = tiled(original := doubling())
    names = {"original": original, "other": doubling(96), "sch": schedule}
    for result in (schedule, schedule.mod):
        assert replayed(result, **names) == replayed(original, **names)
        with raises(PassError, "does not keep the module that it started from"):
            replayed(result, sch=schedule)


def case_a_trace_of_another_module_names_the_instruction():
    a = te.placeholder((8,), name="A")
    other = te.create_prim_func([a, te.compute((8,), lambda i: a[i], name="C")])
    with raises(PassError, r'does not fit this module. b0 = sch.get_s?block\(name="B"'):
        replayed(other, sch=tiled(doubling()))


def case_a_model_keeps_its_graph_while_a_kernel_is_scheduled():
    model = relax.transform.LegalizeOps()(module(relax.op.exp, (4, 4)))
    schedule = (getattr(tvm, "s_tir", None) or tvm.tir).Schedule(model)
    schedule.work_on("tir_exp")
    schedule.fuse(*schedule.get_loops(block(schedule, "compute")))
    _, fused = replayed(model, sch=schedule)
    assert fused.graph.ir == "relax" and [extent for _, extent in loops(fused)] == [16]


def case_long_passes_get_short_labels():
    model = module(relax.op.exp, (4,))
    written = {
        "FuseOps(2)": "FuseOps(2)",
        "tvm.relax.transform.DeadCodeElimination()": "DeadCodeElimination()",
        "tvm.relax.transform.FuseOps(fuse_opt_level=1)": "FuseOps(fuse_opt_level=1)",
        "tvm.transform.Sequential([LegalizeOps(), FuseTIR()])": "Sequential(…)",
        "lambda mod: relax.transform.FoldConstant()(mod)": "FoldConstant()",
    }
    passes = resolve_passes(", ".join(written), {}, model)
    assert [each.label for each in passes] == list(written.values())
