"""TE tensors, on every TVM."""

import random

from tvm import te

from sphinxcontrib_relayviz.readers.series import read_series
from sphinxcontrib_relayviz.readers.te import reader
from sphinxcontrib_relayviz.readers.tir.syntax import formula
from tests.readers.cases import named, only, operands
from tests.readers.te import te_programs as programs
from tests.readers.te.te_programs import edges, loops_around, read, tir, traits, words


def case_what_is_accepted():
    X, _, M, _ = tensors = programs.mean_and_gradient()
    assert all(map(reader.accepts, (X, M, M.op, tensors, tuple(tensors), M.op.input_tensors)))
    others = [], [M, 1], M[0], te.create_prim_func(tensors), programs.tir_schedule(tensors)
    assert not any(map(reader.accepts, others))


def case_cards_and_edges_are_tvms_tensors():
    tensors = programs.convolution_and_softmax()
    graph = read(tensors)
    expected, pending = set(), [tensors[-1]]
    while pending:
        tensor = pending.pop()
        card = only(graph, name=tensor.op.name)
        assert (card.shape, card.dtype) == (tuple(map(int, tensor.shape)), "float32")
        expected |= {(each.op.name, card.name) for each in tensor.op.input_tensors}
        pending.extend(tensor.op.input_tensors)
    assert edges(graph) == expected
    assert [graph.nodes[each].name for each in graph.functions[0].params] == ["X", "W"]
    assert max(len(line) for node in graph.nodes for line in node.notes) <= formula.WIDTH


def case_formulas_and_several_results():
    graph = read(programs.mean_and_gradient())
    total = only(graph, name="S")
    assert (total.family, words(total)) == ("reduce", ["S[i] = Σ_k X[i, k]", "over k < 128"])
    assert words(only(graph, name="dX")) == ["dX[i, j] = dM[i] / 128"]
    result = graph.nodes[graph.functions[0].result]
    assert [each.name for each in operands(graph, result)] == ["M", "dX"]


def case_the_default_nest_has_the_loops_of_create_prim_func():
    tensors = programs.convolution_and_softmax()
    nest, schedule = read(tensors).views["schedule"], programs.tir_schedule(tensors)
    assert len(named(nest, "stage")) == 6
    for name in named(nest, "stage"):
        loops = schedule.get_loops(programs.block(schedule, name))
        drawn = loops_around(nest, only(nest, kind="stage", name=name))
        assert list(map(traits, drawn)) == [programs.tvm_traits(schedule.get(x)) for x in loops]
    assert named(nest, "allocate") == named(nest, "stage") - {tensors[-1].op.name}


def case_itervars_has_a_function_for_each_stage():
    view = read(programs.mean_and_gradient()).views["itervars"]
    assert (view.form, view.entries) == ("relations", (0, 1, 2))
    axes = {(view.functions[n.function].name, n.name) for n in view.nodes if n.kind == "axis"}
    assert axes == {("S", "i"), ("S", "k"), ("M", "i"), ("dX", "i"), ("dX", "j")}


def case_a_scan_steps_inside_its_loop():
    graph = read(programs.running_sum())
    assert named(graph, "input") == {"X"}
    assert edges(graph) >= {("state", "step"), ("first", "total"), ("step", "total")}
    nest = graph.views["schedule"]
    step = loops_around(nest, only(nest, name="step"))
    assert [loop.attrs["extent"] for loop in step] == [9, 1, 4]
    assert [words(loop) for loop in step[:2]] == [
        ["in range(1, 10)"],
        ["in range(1), from total.idx"],
    ]
    assert len(loops_around(nest, only(nest, name="first"))) == 2
    assert not named(nest, "allocate")


def case_extern_kernels():
    graph = read(programs.scaled_copy())
    kernel = only(graph, kind="stage")
    assert (kernel.family, kernel.shape) == ("extern", (1024,))
    assert words(kernel) == ["Y[v * 256 + v_1] = X[v * 256 + v_1] * 2"]
    nest = graph.views["schedule"]
    loops = loops_around(nest, only(nest, kind="statement"))
    assert list(map(traits, loops)) == [(4, "blockIdx.x"), (256, "threadIdx.x")]
    assert words(only(read(programs.packed_call()), kind="stage")) == ["my.sort(X, Y)"]


def case_a_reducer_of_ones_own_is_spelt_out():
    pair = only(read(programs.argmax()), family="reduce")
    assert [each.dtype for each in pair.type.fields] == ["int32", "float32"]
    from_one = te.comm_reducer(lambda x, y: x + y, lambda dtype: tir.const(1, dtype))
    X, k = te.placeholder((4,), name="X"), te.reduce_axis((1, 4), "k")
    total = te.compute((), lambda: from_one(X[k], axis=k, where=k < 3), name="T")
    assert words(only(read(total), name="T")) == [
        "T = reduce_k X[k] where k < 3",
        "by a, b → a + b",
        "starting from 1",
        "over 1 ≤ k < 4",
    ]


def case_tensors_that_share_a_name_are_told_apart():
    n = te.var("n")
    A, B = te.placeholder((n,)), te.placeholder((n,))
    graph = read([A, B, te.compute((n * 2,), lambda i: B[i // 2] - A[0])])
    assert words(graph.nodes[2]) == ["compute[i] = placeholder_1[i // 2] - placeholder[0]"]
    assert [node.shape for node in graph.nodes] == [("n",), ("n",), ("n * 2",)]


def case_a_lone_placeholder_draws_in_every_view():
    graph = read(te.placeholder((3,), name="X"))
    assert [only(each, kind="input").shape for each in (graph, *graph.views.values())] == [(3,)] * 3


def case_a_huge_formula_is_cut_short():
    X = te.placeholder((4,), name="X")

    def long_sum(i):
        return sum([X[i]] * 1500, X[i])

    (line,) = words(only(read(te.compute((4,), long_sum)), kind="stage"))
    assert line.endswith("…") and len(line) <= formula.LIMIT + 2


def case_a_formula_means_in_python_what_tvm_folds_it_to():
    values = {"a": 7, "b": -3, "c": 12}
    variables = {name: te.var(name) for name in values}
    constants = {name: tir.const(value, "int32") for name, value in values.items()}
    for seed in range(150):
        written = formula.text(_expression(random.Random(seed), variables, 3))
        folded = _expression(random.Random(seed), constants, 3)
        if not written.endswith("…"):
            assert eval(written.replace("≤", "<="), dict(values)) == int(folded), written


def _expression(rng, leaves, depth):
    if depth == 0 or rng.random() < 0.2:
        return leaves[rng.choice("abc")]
    left, right = (_expression(rng, leaves, depth - 1) for _ in range(2))
    return rng.choice(
        [
            lambda: left + right,
            lambda: left - right,
            lambda: left * right,
            lambda: left // (leaves["a"] + leaves["c"]),
            lambda: left % (leaves["a"] * leaves["b"]),
            lambda: tir.min(left, right),
            lambda: tir.if_then_else(left <= right, right, leaves["b"]),
        ]
    )()


def case_stages_of_one_name_light_their_own_lines():
    X = te.placeholder((8,))
    left = te.compute((8,), lambda i: te.exp(X[i]))
    right = te.compute((8,), lambda i: te.sin(X[i]))
    logs = te.compute((8,), lambda i: te.log(left[i]))
    last = te.compute((8,), lambda i: te.tanh(right[i] + logs[i]))
    schedules = [te.create_schedule(last.op)] if hasattr(te, "create_schedule") else []
    functions = "exp", "sin", "log", "tanh"
    for value in (last, *schedules):
        graph = read_series(value, ir=True)[0].graph
        stages = [node for node in graph.nodes if node.kind == "stage"]
        assert len(stages) == 4
        for node in stages:
            lit = "".join(graph.text.split("\n")[node.lines[0] - 1 : node.lines[1]])
            own = [each for each in functions if f"{each}(" in node.notes[0]]
            assert [each for each in functions if f"T.{each}(" in lit] == own, graph.text
