"""``:view: memory``. No TVM is needed."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sphinxcontrib_relayviz.errors import OptionError
from sphinxcontrib_relayviz.graph import Function, Graph, Node, Type
from sphinxcontrib_relayviz.render.parts import Chart, Note
from sphinxcontrib_relayviz.render.svg.markup import chart_svg, is_inert
from sphinxcontrib_relayviz.views.costs.program import ProgramCosts
from sphinxcontrib_relayviz.views.timeline.rows import MOST_BARS, MOST_ROWS
from tests.graphs import Builder, chain, drawn, listed
from tests.views.costs.test_pictures import layers


def tab(*graphs, **options):
    return drawn(*graphs, view="memory", **options).steps[0].tabs[0]


def svg_of(tab):
    (chart,) = tab.parts_of(Chart)
    assert is_inert(chart_svg(chart))
    return ElementTree.fromstring(chart_svg(chart))


def bars(tab):
    found = svg_of(tab).iterfind(".//*[@data-bytes]")
    return [tuple(int(bar.get(f"data-{n}")) for n in ("bytes", "from", "to")) for bar in found]


def highest(bars):
    starts = {first for _, first, _ in bars}
    return max(sum(size for size, first, last in bars if first <= at <= last) for at in starts)


def texts(tab):
    return ["".join(each.itertext()) for each in svg_of(tab).iterfind(".//{*}text")]


def notes(tab):
    return [note.text for note in tab.parts_of(Note)]


def test_a_skip_keeps_its_tensor_alive():
    builder = Builder()
    first = builder.op("exp", builder.add("input", name="x"), shape=(10,))
    wide = builder.op("tile", first, shape=(100,))
    builder.op("add", first, builder.op("sum", wide, shape=(1,)), shape=(10,))
    drawing = tab(builder.graph())
    assert bars(drawing) == [(40, 0, 3), (400, 1, 2), (4, 2, 3), (40, 3, 3)]
    assert "peak 444 B" in texts(drawing)
    darker = svg_of(drawing).iterfind(".//*[@class='rv-tensor rv-at-peak']")
    assert [bar.get("data-bytes") for bar in darker] == ["40", "400", "4"]


@st.composite
def programs(draw):
    """For each call: its result's elements, and which earlier values it reads. 0 is the input."""
    length = draw(st.integers(1, 60))
    return [
        (draw(st.integers(1, 500)), {at, *draw(st.lists(st.integers(0, at), max_size=2))})
        for at in range(length)
    ]


@given(programs())
@settings(max_examples=25, derandomize=True, deadline=None)
def test_the_peak_is_that_of_a_run_and_of_the_costs(program):
    builder = Builder()
    builder.add("input", name="x")
    for elements, operands in program:
        builder.op("add", *sorted(operands), shape=(elements,))
    held, peak = {}, 0
    for value, (elements, _) in enumerate(program, 1):
        held[value] = 4 * elements
        peak = max(peak, sum(held.values()))
        needed = set().union(*(operands for _, operands in program[value:]))
        held = {each: size for each, size in held.items() if each in needed}
    assert highest(bars(tab(builder.graph(), target="svg"))) == peak
    assert ProgramCosts(builder.graph(), (0,), {}).memory.peak.number == peak


def planned():
    """Three kernels in a row. The first and the last write into one storage."""
    builder, storages = Builder(), {}
    last = builder.add("input", name="x")
    for kernel, storage, elements in (("a", "one", 8), ("b", "two", 8), ("c", "one", 2)):
        if storage not in storages:
            size = builder.add("constant", value=32)
            fields = {"op": "memory.alloc_storage", "name": storage, "effect": "allocate"}
            builder.nodes.append(Node("op", inputs=(size,), type=Type("object"), **fields))
            storages[storage] = len(builder.nodes) - 1
        buffer = builder.op("alloc_tensor", storages[storage], effect="place", shape=(elements,))
        builder.nodes.append(Node("op", op=kernel, inputs=(last, buffer), writes=(1,)))
        last = buffer
    return replace(builder.graph(), functions=(Function("main", result=last),))


def test_planned_tensors_stand_in_their_storage():
    assert bars(tab(planned())) == [(32, 0, 1), (8, 2, 2), (32, 1, 2)]
    assert {"one  32 B", "two  32 B", "a, 32 B", "c, 8 B"} <= set(texts(tab(planned())))
    assert {"one █▒▒▒▒▒█▒▒ 32 B", "two ···█▒▒▒▒▒ 32 B"} <= set(listed(planned(), view="memory"))


def test_a_step_shows_what_it_saved():
    drawing = tab(layers(1, rows=4), layers(1))
    assert "peak 160 B, was 320 B" in texts(drawing)
    assert "320 B → 160 B at the peak" in notes(drawing)


def test_a_large_model_goes_by_blocks_and_keeps_its_peak():
    graph = layers(300)
    drawing = tab(graph)
    assert any("×300" in text for text in texts(drawing))
    assert len(bars(drawing)) <= MOST_BARS
    assert highest(bars(drawing)) == ProgramCosts(graph, (0,), {}).memory.peak.number
    left_out = re.search(r"left out for (\d+) small", " ".join(notes(drawing)))
    assert int(left_out[1]) + len(bars(drawing)) == 901


def test_more_live_tensors_than_bars_still_add_up():
    builder = Builder()
    x = builder.add("input", name="x")
    builder.op("concatenate", *(builder.op("exp", x, shape=(n,)) for n in range(1, 501)))
    drawing = tab(builder.graph(), target="text", detail="ops")
    assert highest(bars(drawing)) == 4 * sum(range(501)) + 16
    assert len(drawing.parts_of(Chart)[0].text.splitlines()) <= MOST_ROWS + 3


def test_what_is_live_inside_a_called_function_has_a_bar_at_the_peak():
    def tensor(elements):
        return Type("tensor", (elements,), "float32")

    nodes = (
        Node("input", 1, name="y", type=tensor(1)),
        Node("op", 1, "tile", inputs=(0,), type=tensor(50)),
        Node("op", 1, "sum", inputs=(1,), type=tensor(1)),
        Node("input", 0, name="x", type=tensor(1)),
        Node("call", 0, inputs=(3,), callee=1, type=tensor(1)),
    )
    functions = Function("main", params=(3,), result=4), Function("inner", params=(0,), result=2)
    drawing = tab(Graph("test", nodes, functions))
    assert bars(drawing) == [(4, 0, 0), (200, 0, 0)]
    assert "inside inner" in texts(drawing)


def test_symbols_are_drawn_as_one_until_they_are_given():
    assert "Drawn to scale at n = 1." in notes(tab(layers(1, rows="n")))
    assert highest(bars(tab(layers(1, rows="n"), shapes="n=3"))) == 240


def test_a_bar_names_the_vertex_of_its_card():
    drawing = tab(chain("exp", "tanh"))
    cells = [bar.get("data-cell") for bar in svg_of(drawing).iterfind(".//*[@data-bytes]")]
    assert (cells, bool(drawing.graph)) == (["1", "2"], True)
    assert not tab(chain("exp", "tanh"), target="svg").graph


def test_names_stay_text():
    assert "<b>&\"'" in texts(tab(chain("<b>&\"'")))


def test_a_function_with_no_tensors_says_so():
    assert notes(tab(chain())) == ["It makes no tensors."]


def test_loops_are_refused():
    with pytest.raises(OptionError, match="needs a Relay or Relax function"):
        tab(replace(chain("exp"), ir="te"))


def test_the_peak_is_a_lower_bound_beside_a_loop_that_was_not_imported():
    tensor = Type("tensor", (4,), "float32")
    nodes = (
        Node("input", 1, name="state", type=tensor),
        Node("op", 1, "exp", inputs=(0,), type=tensor),
        Node("input", name="x", type=tensor),
        Node("function", callee=1),
        Node("op", op="onnx.Loop", inputs=(2, 3), type=tensor, not_imported="no converter"),
    )
    graph = Graph(
        "test", nodes, (Function("main", result=4), Function("body", "function", (0,), 1))
    )
    peak = ProgramCosts(graph, [0], {}).memory.peak
    assert (peak.least, peak.number) == (16, None)
    assert peak.causes == ("the tensors inside onnx.Loop",)
