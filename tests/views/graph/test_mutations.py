"""A program is edited in one place, and the picture must have a mark there and nowhere else."""

import random
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pytest
import tvm
from tvm import relax, relay, te, tir

from sphinxcontrib_relayviz.options import ViewOptions
from sphinxcontrib_relayviz.readers.series import read_series
from sphinxcontrib_relayviz.render.pipeline import draw
from sphinxcontrib_relayviz.views.graph.steps import view_steps
from tests.graphs import ENGINE

SHAPE = (4, 4)
WEIGHTS = ("w0", "w1", "w2")
MARKS = ("added", "removed", "changed")


class Line(NamedTuple):
    """One call. An operand is an earlier line, a member of one, an input, a weight or a number."""

    op: str
    operands: tuple
    axis: int = 0
    dtype: str = "float32"


def recipe(rng):
    """Few kinds of operator, so that many lines look alike. Every value is used."""
    lines, values = [], ["x", "y"]
    for _ in range(rng.randint(4, 12)):
        op = rng.choice(["exp", "exp", "subtract", "scalar", "softmax", "weighted", "halves"])
        first, second = rng.choice(values[-3:]), rng.choice(values)
        if op == "halves":
            lines.append(Line("split", (first,)))
            lines.append(Line("concat", ((len(lines) - 1, 0), (len(lines) - 1, 1))))
        elif op == "scalar":
            lines.append(Line("subtract", (first, 1.0)))
        elif op == "weighted":
            lines.append(Line("weighted", (first, rng.choice(WEIGHTS))))
        else:
            lines.append(Line(op, (first, second) if op == "subtract" else (first,)))
        values.append(len(lines) - 1)
    used = {operand for line in lines for operand in line.operands if type(operand) is int}
    return lines, [value for value in values[2:] if value not in used]


def another_operator(line):
    return line.op == "exp" and line._replace(op="tanh")


def another_attribute(line):
    return line.op == "softmax" and line._replace(axis=1)


def operands_swapped(line):
    return line.op == "subtract" and line._replace(operands=line.operands[::-1])


def members_swapped(line):
    return line.op == "concat" and line._replace(operands=line.operands[::-1])


def another_number(line):
    return type(line.operands[-1]) is float and line._replace(operands=(line.operands[0], 2.0))


def another_weight(line):
    if line.op != "weighted":
        return None
    return line._replace(operands=(line.operands[0], WEIGHTS[WEIGHTS.index(line.operands[1]) - 1]))


def another_weight_type(line):
    return line.op == "weighted" and line._replace(dtype="float16")


class Relay:
    @staticmethod
    def variable(name, dtype):
        return relay.var(name, shape=SHAPE, dtype=dtype)

    def __init__(self, lines, results):
        variables = parameters(self.variable)
        values = []
        for line in lines:
            given = [operand(each, line, variables, values, relay) for each in line.operands]
            values.append(self.call(line, *given))
        self.program = relay.Function(
            list(variables.values()), relay.Tuple([values[each] for each in results])
        )
        calls = []
        relay.analysis.post_order_visit(self.program, calls.append)
        #: The lines in the order of their cards.
        self.order = [values.index(each) for each in calls if isinstance(each, relay.Call)]

    @staticmethod
    def call(line, first, second=None):
        match line.op:
            case "softmax":
                return relay.nn.softmax(first, line.axis)
            case "weighted":
                return relay.nn.dense(first, second, out_dtype="float32")
            case "split":
                return relay.split(first, 2).astuple()
            case "concat":
                return relay.concatenate([first, second], 0)
            case "subtract":
                return relay.subtract(first, second)
        return getattr(relay, line.op)(first)


class Relax:
    @staticmethod
    def variable(name, dtype):
        return relax.Var(name, relax.TensorStructInfo(SHAPE, dtype))

    def __init__(self, lines, results):
        variables, builder = parameters(self.variable), relax.BlockBuilder()
        values = []
        with builder.function("main", list(variables.values()), {"num_input": 2}):
            for line in lines:
                given = [operand(each, line, variables, values, relax) for each in line.operands]
                values.append(builder.emit(self.call(line, *given)))
            builder.emit_func_output([values[each] for each in results])
        self.program, self.order = builder.get(), list(range(len(lines)))

    @staticmethod
    def call(line, first, second=None):
        match line.op:
            case "softmax":
                return relax.op.nn.softmax(first, line.axis)
            case "weighted":
                return relax.op.matmul(first, second, out_dtype="float32")
            case "split":
                return relax.op.split(first, 2)
            case "concat":
                return relax.op.concat([first, second], 0)
            case "subtract":
                return relax.op.subtract(first, second)
        return getattr(relax.op, line.op)(first)


def parameters(variable):
    names = [(name, "float32") for name in ("x", "y", *WEIGHTS)]
    names += [(name, "float16") for name in WEIGHTS]
    return {
        (name, dtype): variable(name + "h" * (dtype == "float16"), dtype) for name, dtype in names
    }


def operand(given, line, variables, values, ir):
    match given:
        case str():
            return variables[given, line.dtype if given in WEIGHTS else "float32"]
        case float():
            return ir.const(np.float32(given))
        case (source, member):
            return ir.TupleGetItem(values[source], member)
    return values[given]


def drawn_changes(before, after):
    return draw(read_series(after, compare=before), ViewOptions(), "html", ENGINE).steps[0]


def cards_of(picture):
    """Each card's mark and title."""
    cards = []
    for group in ElementTree.fromstring(picture.body).iter():
        if "rv-card" in (classes := group.get("class", "").split()):
            mark = next((mark for mark in MARKS if f"rv-{mark}" in classes), "")
            cards.append((mark, group.find(".//{*}text").text))
    return cards


EDITS = [
    another_operator,
    another_attribute,
    operands_swapped,
    members_swapped,
    another_number,
    another_weight,
    another_weight_type,
]
SEEDS = 12


@pytest.mark.parametrize("ir", [Relay, Relax])
@pytest.mark.parametrize("edit", EDITS)
def test_one_edit_marks_one_card(edit, ir):
    rng, tried = random.Random(edit.__name__), 0
    while tried < SEEDS:
        lines, results = recipe(rng)
        if not (places := [at for at, line in enumerate(lines) if edit(line)]):
            continue
        at = rng.choice(places)
        before = ir(lines, results)
        after = ir([*lines[:at], edit(lines[at]), *lines[at + 1 :]], results)
        if tvm.ir.structural_equal(before.program, after.program):
            continue
        tried += 1
        weights = dict.fromkeys([*WEIGHTS, *(f"{name}h" for name in WEIGHTS)])
        series = read_series(after.program, compare=before.program, params=weights)
        vertices = next(view_steps(series, ViewOptions())).tabs[0].view_graph.vertices
        live = [each.mark for each in vertices if each.node.op and each.mark != "removed"]
        marked = {line: mark for line, mark in zip(after.order, live, strict=True) if mark}
        replaced = edit is another_operator
        assert marked == {at: "added" if replaced else "changed"}, (lines, results, at)
        assert sum(bool(each.mark) for each in vertices) == 1 + replaced


def elementwise(stages):
    tensors = [te.placeholder((32, 32), name="A")]
    for index in range(stages):
        last = tensors[-1]
        tensors.append(te.compute((32, 32), lambda i, j: last[i, j] * 2, name=f"S{index}"))  # noqa: B023
    return te.create_prim_func([tensors[0], tensors[-1]])


def calling(kernel):
    builder, x = relax.BlockBuilder(), relax.Var("x", relax.TensorStructInfo((32, 32), "float32"))
    with builder.function("main", [x]):
        edited, other = (
            builder.add_func(kernel, "edited"),
            builder.add_func(elementwise(1), "other"),
        )
        value = builder.emit(relax.call_tir(other, x, x.struct_info))
        builder.emit_func_output(builder.emit(relax.call_tir(edited, value, x.struct_info)))
    return builder.get()


LOOP_EDITS = {
    "parallel": (lambda schedule, i, j: schedule.parallel(i), [("changed", 0)]),
    "vectorize": (lambda schedule, i, j: schedule.vectorize(j), [("changed", 1)]),
    "annotate": (lambda schedule, i, j: schedule.annotate(j, "hint", 1), [("changed", 1)]),
    "reorder": (lambda schedule, i, j: schedule.reorder(j, i), [("changed", 0), ("changed", 1)]),
}


@pytest.mark.parametrize("stage", range(3))
@pytest.mark.parametrize("edit", LOOP_EDITS)
def test_an_edit_to_a_loop_marks_that_loop_and_the_call_of_its_kernel(edit, stage):
    apply, expected = LOOP_EDITS[edit]
    schedule = tir.Schedule(kernel := elementwise(3))
    apply(schedule, *schedule.get_loops(schedule.get_block(f"S{stage}")))
    pictures = drawn_changes(calling(kernel), calling(schedule.mod["main"])).tabs[0].pictures

    assert [(mark, title) for mark, title in cards_of(pictures[0]) if mark] == [
        ("changed", "edited")
    ]
    [dataflow] = [picture for picture in pictures if picture.loops_first]
    assert (dataflow.title, dataflow.changed) == ("edited", False)
    nest = [card for card in cards_of(pictures[dataflow.loops]) if "allocate" not in card[1]]
    found = [(mark, at) for at, (mark, _) in enumerate(nest) if mark]
    assert found == [(mark, 3 * stage + offset) for mark, offset in expected]
