"""TIR functions and schedules, on every TVM."""

import random

import tvm
from tvm import te

from sphinxcontrib_relayviz.graph import Node
from sphinxcontrib_relayviz.readers.tir import reader
from tests.readers.cases import named, only
from tests.readers.te import te_programs as programs
from tests.readers.te.te_programs import (
    IRBuilder,
    T,
    block,
    edges,
    loops_around,
    read,
    traits,
    words,
)


def case_what_is_accepted():
    tensors = programs.matmul_chain()
    schedule = programs.tir_schedule(tensors)
    assert all(map(reader.accepts, (schedule, schedule.mod, schedule.mod["main"])))
    assert not any(map(reader.accepts, (tensors, tensors[0], tvm.IRModule({}))))


def case_blocks_follow_the_producers_that_tvm_finds():
    schedule = programs.tir_schedule(programs.convolution_and_softmax())
    schedule.cache_read(block(schedule, "conv2d_nchw"), 1, "shared")
    graph = read(schedule)
    names = named(graph, "block")
    assert len(names) == 7
    expected = {
        (schedule.get(producer).name_hint, name)
        for name in names
        for producer in schedule.get_producers(block(schedule, name))
    }
    assert edges(graph) == expected | {("X", "pad_temp"), ("W", "W_shared")}
    cache = only(graph, name="W_shared")
    assert cache.attrs == {"reads": ("W",), "writes": ("W_shared",), "scope": "shared"}
    assert (cache.family, cache.shape) == ("memory", (4, 3, 3, 3))


def case_a_mean_and_its_gradient_for_a_gpu():
    schedule = programs.gpu_mean_and_gradient()
    before = schedule.mod.script(), str(schedule.trace)
    graph = read(schedule)
    assert (schedule.mod.script(), str(schedule.trace)) == before
    assert words(only(graph, name="S")) == [
        "S_local[i] = Σ_k X[i, k]",
        "over k < 128",
        "in local memory",
    ]
    nest = graph.views["schedule"]
    _check_loops(nest, schedule)
    total = only(nest, kind="block", name="S")
    expected = [(2, "blockIdx.x"), (32, "threadIdx.x"), (128, "")]
    assert list(map(traits, loops_around(nest, total))) == expected
    assert "computed at i_1" in total.notes
    assert "split from i (inner)" in only(nest, name="i_1").notes
    assert only(nest, kind="allocate").attrs == {"scope": "local"}
    # A function has no trace, but its bindings still tell of the split.
    assert "part of v_i" in only(read(schedule.mod).views["schedule"], name="i_1").notes


def case_random_schedules_have_tvms_loops():
    for seed in range(15):
        rng, schedule = random.Random(seed), programs.tir_schedule(programs.matmul_chain())
        for name in "DCP":
            handle = block(schedule, name)
            if rng.random() < 0.3:
                schedule.fuse(*schedule.get_loops(handle)[:2])
            schedule.split(rng.choice(list(schedule.get_loops(handle))), [None, rng.choice([2, 4])])
            loops = list(schedule.get_loops(handle))
            schedule.reorder(*rng.sample(loops, len(loops)))
        loop = rng.choice(list(schedule.get_loops(block(schedule, "D"))))
        rng.choice([schedule.unroll, schedule.vectorize, schedule.parallel])(loop)
        if rng.random() < 0.7:
            loop = rng.choice(list(schedule.get_loops(block(schedule, "C"))))
            schedule.compute_at(block(schedule, "P"), loop)
        _check_loops(read(schedule).views["schedule"], schedule)


def case_the_trace_tells_of_inlining_fusing_and_reordering():
    schedule = programs.tir_schedule(programs.matmul_chain())
    schedule.compute_inline(block(schedule, "P"))
    _, j, k = schedule.get_loops(block(schedule, "C"))
    schedule.reorder(k, j)
    fused = schedule.fuse(*schedule.get_loops(block(schedule, "D")))
    schedule.annotate(fused, "pragma_auto_unroll_max_step", 16)
    nest = read(schedule).views["schedule"]
    assert (named(nest, "inlined"), named(nest, "block")) == ({"P"}, {"C", "D"})
    assert {node.name for node in nest.nodes if "reordered" in node.notes} == {"j", "k"}
    assert only(nest, name="y_x_fused").notes[1:] == (
        "fused from y, x",
        "auto_unroll_max_step = 16",
    )


def case_a_decomposed_reduction_builds_on_its_start():
    schedule = programs.tir_schedule(programs.matmul_chain())
    schedule.decompose_reduction(block(schedule, "C"), schedule.get_loops(block(schedule, "C"))[2])
    graph = read(schedule)
    assert edges(graph) >= {("C_init", "C_update"), ("C_update", "D")}
    assert words(only(graph, name="C_update"))[0] == "C[i, j] += P[i, k] * B[k, j]"


def case_lowering_keeps_the_dataflow_and_the_threads():
    function = te.create_prim_func(programs.convolution_and_softmax())
    flat = read(programs.lowered(function))
    assert not named(flat, "block")
    assert edges(flat) == edges(read(function))

    nest = read(programs.lowered(programs.gpu_mean_and_gradient().mod["main"])).views["schedule"]
    loops = loops_around(nest, only(nest, kind="statement", name="dX"))
    assert list(map(traits, loops)) == [(32, "blockIdx.x"), (256, "threadIdx.x")]
    local = only(nest, kind="allocate")
    assert (local.shape, local.attrs) == ((1,), {"scope": "local"})


def case_extern_blocks():
    graph = read(te.create_prim_func(programs.scaled_copy()))
    assert edges(graph) == {("X", "Y")}
    assert only(graph, kind="block").family == "extern"


def case_branches_keep_their_conditions():
    def kernel(inputs, outputs):
        with IRBuilder() as builder, T.serial(0, 4) as i, T.If(inputs[0][i] < 0.0):
            with T.Then():
                T.buffer_store(outputs[0], T.float32(0), [i])
            with T.Else():
                T.buffer_store(outputs[0], inputs[0][i], [i])
        return builder.get()

    X = te.placeholder((4,), name="X")
    graph = read(te.create_prim_func([X, te.extern((4,), [X], kernel, name="Y")]))
    assert words(only(graph, kind="block"))[:2] == [
        "if X[v] < 0: Y[v] = 0",
        "if not (X[v] < 0): Y[v] = X[v]",
    ]
    assert edges(graph.views["schedule"]) >= {("v", "if"), ("v", "else"), ("else", "Y")}


def case_a_module_draws_all_its_functions():
    function = te.create_prim_func(programs.matmul_chain())
    graph = read(tvm.IRModule({"b": function, "main": function, "a": function}))
    for each in (graph, graph.views["schedule"]):
        assert [each.functions[index].name for index in each.entries] == ["main", "a", "b"]
        assert [node.function for node in each.nodes if node.label == "D"] == [0, 1, 2]


def case_a_function_joins_another_graph():
    nodes = [Node("input", name="outer")]
    added = reader.add_function(nodes, te.create_prim_func(programs.matmul_chain()), "dense", 3)
    assert (added.name, added.kind, nodes[added.result].name) == ("dense", "tir", "D")
    assert [nodes[each].name for each in added.params] == ["A", "B"]
    assert all(node.function == 3 and 0 not in node.inputs for node in nodes[1:])


def _check_loops(nest, schedule):
    assert len(named(nest, "block")) == 3
    for name in named(nest, "block"):
        expected = [schedule.get(loop) for loop in schedule.get_loops(block(schedule, name))]
        drawn = loops_around(nest, only(nest, kind="block", name=name))
        assert list(map(traits, drawn)) == list(map(programs.tvm_traits, expected)), schedule.trace
