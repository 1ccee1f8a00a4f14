"""The files that `relayviz render` writes hold every step and every block."""

import re
import struct
from collections import Counter
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader

from sphinxcontrib_relayviz import readers, saved
from sphinxcontrib_relayviz.graph import Function, GeneratedCode, Graph, Node, Step
from sphinxcontrib_relayviz.render.layout.engine import Engine
from sphinxcontrib_relayviz.render.single_page.panels import (
    Captioned,
    SectionPictures,
    arrange,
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
    part = Captioned(["a " * 50], "", ["b " * 50])
    groups = [
        SectionPictures([[part] * len(step[:2]), [part] * len(step[2:3])], [part] * len(step[3:]))
        for step in steps
    ]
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


def test_a_host_with_no_fonts_gets_the_same_words_in_a_font_of_ours():
    Path("fonts.conf").write_text("<fontconfig><dir>none</dir></fontconfig>")
    file = save(Step(chain("θ_вход")))
    render(file, "-o", "out.pdf", env={"FONTCONFIG_FILE": str(Path("fonts.conf").resolve())})
    (page,) = PdfReader("out.pdf").pages
    assert "θ_вход" in page.extract_text()
    assert all("Roboto" in font["/BaseFont"] for font in fonts_of(page))


def fonts_of(page):
    fonts = [font.get_object() for font in page["/Resources"]["/Font"].values()]
    assert fonts
    return fonts


def test_the_spaces_on_a_card_outlast_the_browser():
    card = Node("op", op="loop", inputs=(0,), notes=("for i:", "        A[i] = 0"))
    file = save(Step(Graph("test", (Node("input", name="x"), card), (Function(result=1),))))
    render(file, "-o", "out.pdf")
    assert "        A[i] = 0" in PdfReader("out.pdf").pages[0].extract_text()


@pytest.mark.parametrize("suffix", ["svg", "dot", "txt"])
def test_with_no_blocks_no_card_has_the_number_of_one(stacked, suffix):
    def numbers(*options):
        render(stacked[0], "-o", f"out.{suffix}", "--detail", "overview", *options)
        text = Path(f"out.{suffix}").read_text("utf-8")
        return re.findall(r'class="rv-(?:number|toggle)|\[\d+\]', text)

    assert numbers() and not numbers("--blocks", "none")


@pytest.mark.parametrize("view", ["auto", "table", "text"])
def test_the_html_page_needs_no_other_file(view):
    render(save(Step(model("tanh")), Step(model("exp"), "Swap")), "-o", "m.html", "--view", view)
    page = BeautifulSoup(Path("m.html").read_text("utf-8"), "html.parser")
    assert not page.select("[src], link") and "url(http" not in page.style.text
    assert page.title.text == "m.json" and "exp" in page.select(".rv-sheet")[1].text
