"""What the steps of a series say, and which tabs they have."""

from dataclasses import replace

import numpy as np
import pytest
import tvm
from hypothesis import given, settings
from tvm import relax, relay, te, tir

from sphinxcontrib_relayviz.graph import Function, GeneratedCode, Graph, Node, Step
from sphinxcontrib_relayviz.options import ViewOptions
from sphinxcontrib_relayviz.readers.series import label_passes, read_series
from sphinxcontrib_relayviz.views.graph.steps import view_steps
from tests.graphs import Builder, chain, networks

X = relay.var("x", shape=(4, 4))
FLAG = relay.var("flag", shape=(), dtype="bool")


def steps(series, **options):
    return list(view_steps(series, ViewOptions.parse(options)))


def compared(before, after, **options):
    return steps(read_series(after, compare=before), **options)[0]


def after_passes(value, *passes, **options):
    return steps(read_series(value, passes=label_passes(list(passes))), **options)


def marked(step):
    vertices = step.tabs[0].view_graph.vertices
    return [
        (each.mark, each.node.label or each.node.op, *(text for text, _ in each.differences))
        for each in vertices
        if each.mark
    ]


def weight(name, dtype="float32"):
    return relay.var(name, shape=(4, 4), dtype=dtype)


def glu(first, second):
    halves = relay.split(X, 2, axis=1)
    return relay.tanh(halves[first]) * relay.sigmoid(halves[second])


def two_layers(second):
    weights = {name: weight(name) for name in ("w1", "w2")}
    return relay.nn.dense(relay.nn.dense(X, weights["w1"]), weights[second])


def filled(value):
    return X + relay.const(np.full((4, 4), value, "float32"))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (
            relay.If(FLAG, relay.exp(X), relay.sin(X)),
            relay.If(FLAG, relay.sin(X), relay.exp(X)),
            [("", "if(flag, exp, sin)")],
        ),
        (
            relay.Tuple([relay.Tuple([X, relay.exp(X)]), relay.sin(X)]),
            relay.Tuple([X, relay.Tuple([relay.exp(X), relay.sin(X)])]),
            [("output", "output((x, exp), sin)")],
        ),
        (X - relay.const(1.0), relay.const(1.0) - X, [("subtract", "subtract(x, 1.0)")]),
        (glu(0, 1), glu(1, 0), [("tanh", "tanh(split.0)"), ("sigmoid", "sigmoid(split.1)")]),
        (two_layers("w2"), two_layers("w1"), [("nn.dense", "w2")]),
        (
            relay.nn.dense(X, weight("w"), out_dtype="float32"),
            relay.nn.dense(X, weight("w", "float16"), out_dtype="float32"),
            [("nn.dense", "w 4×4 float32")],
        ),
        (filled(1), filled(2), [("add", "another constant")]),
    ],
    ids=[
        "branches",
        "nesting",
        "operand order",
        "members",
        "tied weight",
        "weight's dtype",
        "constant's data",
    ],
)
def test_a_changed_card_says_what_it_was(before, after, expected):
    assert marked(compared(before, after)) == [("changed", *each) for each in expected]


def test_a_renamed_weight_is_not_another_one():
    before, after = (relay.nn.dense(X, weight(name)) for name in ("w", "kernel"))
    assert compared(before, after).summary == "No difference: 1 → 1 operator"
    assert [mark for mark, *_ in marked(compared(before, relay.exp(after)))] == ["added"]


def test_a_difference_that_no_card_shows_is_told():
    y = relay.var("y", shape=(4, 4))
    step = compared(relay.Function([X], -X), relay.Function([X, weight("fc_weight")], -X))
    assert step.summary == "1 → 1 operator. The programs differ in something that is not drawn"
    module = tvm.IRModule({"main": relay.Function([X], -X), "spare": relay.Function([y], y)})
    step = after_passes(module, relay.transform.RemoveUnusedFunctions())[1]
    assert step.summary.endswith("is not drawn: 1 function removed (spare)")


def test_details_list_no_removed_operand():
    step = compared(relay.exp(relay.tanh(X)), relay.exp(X))
    [exp] = [each for each in step.tabs[0].view_graph.vertices if each.node.op == "exp"]
    assert [source.node.name for _, source, _ in exp.operands] == ["x"]
    assert [source.node.op for source in exp.lost] == ["tanh"]


def layers(count=3):
    builder, x = relax.BlockBuilder(), relax.Var("x", relax.TensorStructInfo((4, 4), "float32"))
    with builder.function("main", [x]):
        with builder.dataflow():
            value = x
            for _ in range(count):
                value = builder.emit(relax.op.nn.relu(relax.op.matmul(value, x)))
            value = builder.emit_output(value)
        builder.emit_func_output(value)
    return builder.get()


def test_lowering_marks_attributes_and_blocks_but_not_regrouping():
    names = (
        "LegalizeOps",
        "AnnotateTIROpPattern",
        "FuseOps",
        "ToNonDataflow",
        "RemovePurityChecking",
    )
    passes = [getattr(relax.transform, name)() for name in names]
    _, _, annotated, fused, unblocked, forced = after_passes(layers(), *passes)
    kernels = ["matmul", "relu"] * 3
    patterns = {"matmul": "op_pattern kOutEWiseFusable", "relu": "op_pattern kElemWise"}
    assert marked(annotated) == [("changed", name, patterns[name]) for name in kernels]
    assert (marked(fused), fused.summary) == ([], "6 → 6 operators, 3 functions added")
    assert marked(unblocked) == [("changed", name, "in a dataflow block") for name in kernels]
    assert forced.summary.endswith("main: now relax.force_pure")


def test_fusing_equal_branches_marks_no_card():
    first, second = (relay.negative(relay.negative(X)) for _ in range(2))
    joined = relay.concatenate([second, second.args[0]], 0)
    product = relay.nn.dense(second - relay.split(joined, 2)[1], X)
    step = after_passes((first * first) * product, relay.transform.FuseOps(2))[1]
    assert marked(step) == []


def test_calls_with_effects_that_swap_places_are_marked():
    def printing(*texts):
        builder, x = relax.BlockBuilder(), relax.Var("x", relax.TensorStructInfo((4,), "float32"))
        with builder.function("main", [x], pure=False):
            for text in texts:
                builder.emit(relax.op.print(x, format=text))
            builder.emit_func_output(x)
        return builder.get()

    found = marked(compared(printing("a {}", "b {}"), printing("b {}", "a {}")))
    assert found == [("changed", "relax.print", f"{word} print") for word in ("after", "not after")]


@given(networks(), networks())
@settings(max_examples=15)
def test_the_counts_of_a_heading_add_up(before, after):
    step = steps((Step(before), Step(after)), focus="*[0]", radius=1)[0]
    old, new = (sum(node.kind == "op" for node in graph.nodes) for graph in (before, after))
    assert f"{old:,} → {new:,} operator" in step.summary
    assert old + step.marks.get("added", 0) - step.marks.get("removed", 0) == new


def test_passes_that_change_nothing_fold_into_one_line():
    first, second = chain("a", "b"), chain("a")
    code = (GeneratedCode("main", "c", "int main;"),)
    series = (
        Step(first),
        *(Step(first, label, unchanged=True) for label in "ABC"),
        Step(second, "D"),
        Step(second, "E", unchanged=True),
        Step(second, "c", unchanged=True, generated=code),
    )
    assert [(step.label, step.summary, len(step.tabs)) for step in steps(series)] == [
        ("Input", "2 operators, 4 to 4", 1),
        ("", "A, B and C changed nothing", 0),
        ("D", "2 → 1 operator", 1),
        ("", "E changed nothing", 0),
        ("c", "generated code, 1 line", 0),
    ]


def module(**functions):
    """Entry functions that are chains of operators."""
    nodes, made = [], []
    for index, (name, ops) in enumerate(functions.items()):
        nodes.append(Node("input", index, name="x"))
        for op in ops:
            nodes.append(Node("op", index, op=op, inputs=(len(nodes) - 1,)))
        made.append(Function(name, result=len(nodes) - 1))
    return Graph("test", tuple(nodes), tuple(made), tuple(range(len(made))))


def labels(step):
    return [tab.subject.label for tab in step.tabs]


def test_entry_functions_are_tabs_with_the_largest_first():
    series = (Step(module(decode="ab", embed="e", prefill="abc")),)
    assert labels(steps(series)[0]) == ["prefill", "decode", "embed"]
    assert labels(steps(series, function="embed")[0]) == [""]
    assert labels(steps(series, focus="b")[0]) == ["prefill", "decode"]


def test_a_step_counts_all_of_its_tabs_and_leads_with_one_that_changes():
    before, after = module(big="abc", small="ab", old="z"), module(big="abc", small="a", new="y")
    step = steps((Step(before), Step(after, "Pass")))[1]
    assert labels(step) == ["small", "old", "new", "big"]
    assert step.summary.endswith("6 → 5 operators")
    assert step.marks == {"added": 1, "removed": 2}
    assert step.tabs[-1].summary == "3 → 3 operators. Only other tabs have marks"


def test_a_schedule_has_a_tab_of_loops_which_leads_where_they_alone_differ():
    a = te.placeholder((64, 64), name="A")
    b = te.compute((64, 64), lambda i, j: a[i, j] * 2, name="B")
    schedule = tir.Schedule(te.create_prim_func([a, b]))
    before = schedule.copy()
    schedule.split(schedule.get_loops(schedule.get_block("B"))[1], [None, 8])
    assert labels(steps(read_series(schedule))[0]) == ["Dataflow", "Loops"]
    assert labels(steps(read_series(schedule), view="dataflow")[0]) == [""]
    step = compared(before, schedule)
    assert labels(step) == ["Loops", "Dataflow"]
    assert step.summary == "1 block changed; 2 → 3 loops"
    assert step.marks == {"added": 2, "removed": 1}


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("*.experts.*", "bc"),
        ("*.gate", "a"),
        ("experts.1", "c"),
        ("mlp", "abc"),
        # An operator's name comes before a module's.
        ("d", "d"),
    ],
)
def test_selectors_match_scopes(selector, expected):
    paths = ["", "d.mlp.gate", "d.mlp.experts.0.up", "d.mlp.experts.1.up", "head"]
    graph = chain(*"abcd")
    nodes = [replace(n, scope=tuple(p.split("."))) for n, p in zip(graph.nodes, paths, strict=True)]
    [step] = steps((Step(replace(graph, nodes=tuple(nodes))),), highlight=selector)
    lit = [each.node.op for each in step.tabs[0].view_graph.vertices if each.highlighted]
    assert "".join(lit) == expected


def test_dissolving_a_function_is_told_of():
    fusing = relay.transform.FuseOps(2), relay.transform.DefuseOps()
    assert after_passes(relay.exp(-X), *fusing)[2].summary == "2 → 2 operators, 1 function removed"


def test_a_formula_with_other_names_for_its_axes_is_the_same():
    def kernel(formula):
        return te.create_prim_func([a, te.compute((8, 8), formula, name="B")])

    a = te.placeholder((8, 8), name="A")
    before = kernel(lambda i, j: a[j, i])
    assert marked(compared(before, kernel(lambda y, x: a[x, y]), view="dataflow")) == []
    [(mark, *_, was)] = marked(compared(before, kernel(lambda y, x: a[y, x]), view="dataflow"))
    assert (mark, was) == ("changed", "B[i, j] = A[j, i]")


def test_each_removed_operator_knows_what_took_its_place():
    def network(linear, activation, join):
        builder = Builder()
        last = builder.add("input", name="x")
        for layer in range(6):
            weight = builder.add("weight", name=f"w{layer}")
            last = builder.op(join, builder.op(activation, builder.op(linear, last, weight)), last)
        return builder.graph()

    before, after = network("dense", "relu", "add"), network("matmul", "gelu", "sum")
    step = steps((Step(before), Step(after)))[0]
    vertices = step.tabs[0].view_graph.vertices
    removed, added = ([v for v in vertices if v.mark == mark] for mark in ("removed", "added"))
    assert [vertex.replacement for vertex in removed] == added
    assert len(added) == 18
