"""The files that `relayviz render` writes hold every step and every block."""

import json
import re
import struct
from collections import Counter
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader

from sphinxcontrib_relayviz import readers, saved
from sphinxcontrib_relayviz.graph import Function, GeneratedCode, Graph, Node, Step
from sphinxcontrib_relayviz.options import ViewOptions
from sphinxcontrib_relayviz.render.dot.source import dot_graph
from sphinxcontrib_relayviz.render.layout.engine import Engine
from sphinxcontrib_relayviz.render.paper.sections import sections
from sphinxcontrib_relayviz.render.pipeline import draw
from sphinxcontrib_relayviz.render.single_page.dot import printed_page
from sphinxcontrib_relayviz.render.single_page.panels import (
    Part,
    SectionParts,
    arrange,
    every_part,
    parts_of,
)
from tests.cli.calls import relayviz, render
from tests.environments import ROOT
from tests.ext.models import model

FIXTURES = ROOT / "tests/fixtures/format1"


def chain(*ops):
    calls = [Node("op", op=op, inputs=(index,)) for index, op in enumerate(ops)]
    return Graph("test", (Node("input", name="x"), *calls), (Function(result=len(ops)),))


def save(*steps):
    Path("m.json").write_text(saved.dumps(steps))
    return "m.json"


def words(suffix):
    """All the text in the output, without white space."""
    path = Path(f"out.{suffix}")
    if suffix == "pdf":
        (page,) = PdfReader(path).pages
        text = page.extract_text()
    elif suffix == "svg":
        text = "".join(ElementTree.parse(path).getroot().itertext())
    else:
        text = path.read_text("utf-8")
    return "".join(text.split())


def are_apart(a, b):
    return a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]


def png_size():
    return struct.unpack(">II", Path("out.png").read_bytes()[16:24])


@pytest.fixture
def stacked():
    """Three steps of sixty operators, each with a name of its own."""
    ops = [[f"{letter}{number:02}q" for number in range(60)] for letter in "abc"]
    labels = ("", "Second", "Third")
    return save(*map(Step, (chain(*each) for each in ops), labels)), ops


@pytest.mark.parametrize("suffix", ["svg", "pdf", "dot", "txt"])
def test_no_step_and_no_block_is_lost(stacked, suffix):
    file, ops = stacked
    expected = {op for step in ops for op in step} | {"Input", "Second", "Third"}
    render(file, "-o", f"out.{suffix}", "--detail", "overview")
    whole = words(suffix)
    assert {word for word in expected if word not in whole} == set()
    render(file, "-o", f"out.{suffix}", "--detail", "overview", "--no-blocks")
    overview = words(suffix)
    assert "Third" in overview and not all(op in overview for op in ops[0])


def test_the_svg_is_self_contained_and_has_tvms_operators():
    from tvm import relay
    from tvm.relay import testing

    module, params = testing.resnet.get_workload(num_layers=8, image_shape=(3, 28, 28))
    calls = []
    relay.analysis.post_order_visit(module["main"], calls.append)
    render(save(Step(readers.read(module, params))), "-o", "out.svg", "--detail", "ops")
    text = Path("out.svg").read_text("utf-8")
    cards = ElementTree.fromstring(text).iterfind(".//*[@data-op]")
    assert Counter(card.get("data-op") for card in cards) == Counter(
        call.op.name for call in calls if isinstance(call, relay.Call)
    )
    assert "<style>" in text and not re.search(r"var\(|url\(|href|<script|@import", text)


def test_the_dot_file_has_a_graph_for_each_step():
    render(FIXTURES / "partitioned.json", "-o", "out.dot", "--detail", "ops")
    graphs = re.split(r"^(?=digraph)", Path("out.dot").read_text("utf-8"), flags=re.M)[1:]
    with Engine() as engine:
        drawn = [engine.run(graph, "svg").decode() for graph in graphs]
    assert len(drawn) == 5 and "Input" in drawn[0] and "PartitionGraph" in drawn[4]


@pytest.mark.parametrize("direction", ["TB", "BT", "LR", "RL"])
def test_printed_pictures_are_moved_whole(direction):
    series = saved.loads((FIXTURES / "partitioned.json").read_text())
    with Engine() as engine:
        found = sections(draw(series, ViewOptions(direction=direction), "dot", engine), "all")
        parts = every_part([parts_of(section, "dot") for section in found])
        alone = [json.loads(engine.run(dot_graph(part.body), "json0")) for part in parts]
        page = json.loads(printed_page(found, "json0", engine)[0])

    def numbers(text):
        return [float(number) for number in re.findall(r"-?[\d.]+(?:e-?\d+)?", text)]

    def box(card):
        (x, y), width, height = numbers(card["pos"]), float(card["width"]), float(card["height"])
        return x - 36 * width, y - 36 * height, x + 36 * width, y + 36 * height

    def holds(outer, x, y, slack=0):
        return (
            outer[0] - slack <= x <= outer[2] + slack and outer[1] - slack <= y <= outer[3] + slack
        )

    parts = page["objects"]
    cards = [box(part) for part in parts if re.match(r"n\d", part["name"])]
    assert len(cards) == sum("pos" in part for each in alone for part in each["objects"])
    assert all(are_apart(*pair) for pair in combinations(cards, 2))
    assert len(page["edges"]) == sum(len(each.get("edges", ())) for each in alone)
    for edge in page["edges"]:
        assert holds(box(parts[edge["head"]]), *numbers(edge["pos"])[:2], slack=8)
    frames = [part for part in parts if part["name"].startswith("cluster")]
    assert frames
    for frame in frames:
        places = [frame["lp"], *(parts[index]["pos"] for index in frame["nodes"])]
        assert all(holds(numbers(frame["bb"]), *numbers(place)) for place in places)


def test_an_open_repeat_whose_input_forks_is_moved_whole():
    nodes = [Node("input", name="x")]
    for _ in range(12):
        for op in ("nn.relu", "tanh"):
            skip = len(nodes) - 1
            for each in ("nn.layer_norm", "nn.dense", op, "nn.dense"):
                nodes.append(Node("op", op=each, inputs=(len(nodes) - 1,)))
            nodes.append(Node("op", op="add", inputs=(len(nodes) - 1, skip)))
    graph = Graph("relay", tuple(nodes), (Function(result=len(nodes) - 1),))
    with Engine() as engine:
        found = sections(draw((Step(graph),), ViewOptions(), "dot", engine), "none")
        alone = json.loads(engine.run(dot_graph(found[0].picture), "json0"))
        page = json.loads(printed_page(found * 2, "json0", engine)[0])
    assert any(part.get("shape") == "point" for part in alone["objects"])
    assert len(page["edges"]) == 2 * len(alone["edges"])


def test_the_png_is_the_pdf_at_twice_the_size():
    for suffix in ("pdf", "png"):
        render(FIXTURES / "schedule.json", "-o", f"out.{suffix}", "--view", "schedule")
    box = PdfReader("out.pdf").pages[0].mediabox
    assert png_size() == pytest.approx((2 * box.width, 2 * box.height), abs=3)


def test_a_long_picture_is_shrunk_to_what_its_format_allows():
    file = save(Step(chain(*["exp"] * 1200)))
    called = relayviz("render", file, "-o", "out.png", "--detail", "ops")
    assert called.status == 0 and "too large for a PNG" in called.errors
    assert png_size()[1] == pytest.approx(32_000, abs=100)
    render(file, "-o", "out.pdf", "--detail", "ops")
    assert 13_000 < PdfReader("out.pdf").pages[0].mediabox.height <= 14_400


@pytest.mark.parametrize("suffix", ["svg", "pdf"])
def test_text_stays_text(suffix):
    odd = ['<b>&amp;"é\\N', '[pos="1,2"', "n1 -> n2", "subgraph cluster_0 {"]
    steps = [Step(chain(*odd), label) for label in ("", '<i a="b">&\\G')]
    render(save(*steps), "-o", f"out.{suffix}", "--blocks", "all")
    found = words(suffix)
    assert [found.count("".join(text.split())) for text in odd] == [2] * len(odd)
    assert '<ia="b">&\\G' in found


@pytest.mark.parametrize("suffix", ["svg", "pdf", "png", "dot"])
def test_two_runs_write_the_same_bytes(suffix):
    for seed in "12":
        render(
            FIXTURES / "partitioned.json", "-o", f"{seed}.{suffix}", env={"PYTHONHASHSEED": seed}
        )
    assert Path(f"1.{suffix}").read_bytes() == Path(f"2.{suffix}").read_bytes()


LENGTHS = st.integers(20, 3000)


@given(st.lists(st.lists(st.tuples(LENGTHS, LENGTHS), min_size=1, max_size=6), min_size=1))
def test_no_picture_covers_another(steps):
    part = Part(["a " * 50], "", ["b " * 50])
    groups = [SectionParts([part] * len(step[:2]), [part] * len(step[2:])) for step in steps]
    sizes = [size for step in steps for size in step]
    single_page = arrange(groups, sizes)
    boxes = [
        (p.x, p.y, p.x + p.inset[0] + width, p.y + p.inset[1] + height)
        for p, (width, height) in zip(single_page.panels, sizes, strict=True)
    ]
    assert all(
        min(box) > 0 and box[2] < single_page.width and box[3] < single_page.height for box in boxes
    )
    assert all(are_apart(*pair) for pair in combinations(boxes, 2))


@pytest.mark.parametrize("suffix", ["svg", "pdf", "dot", "txt"])
def test_text_code_costs_and_tables_are_in_the_file(suffix):
    before, after = model("tanh"), model("sigmoid")
    code = (GeneratedCode("kernel", "c", 'a[0] = b<c> & "\\N";'),)
    file = save(Step(before), Step(after, "Swap"), Step(after, "c", True, code))
    render(file, "-o", f"out.{suffix}", "--ir", "--costs", "--color-by", "macs")
    found = words(suffix)
    assert "%2=tanh(%1);" in found and "+%2=sigmoid(%1);" in found
    assert "2.05kparameters" in found and "under" in found
    assert suffix == "dot" or 'a[0]=b<c>&"\\N";' in found
    render(file, "-o", f"out.{suffix}", "--view", "table")
    assert words(suffix).count("Multiply-adds") == 2
