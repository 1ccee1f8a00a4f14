"""Costs on cards, under pictures, in details and in tables. No TVM is needed."""

from dataclasses import replace

import pytest
from bs4 import BeautifulSoup

from sphinxcontrib_relayviz.graph import Function
from sphinxcontrib_relayviz.render.html.viewer import to_html
from tests.graphs import Builder, drawn, listed


def layers(count, rows=2, width=10):
    """Equal layers of `100 * rows` multiply-adds, then a head of `30 * rows`."""
    builder = Builder()
    last = builder.add("input", name="x", shape=(rows, width))
    for number in range(count):
        weight = builder.add("weight", name=f"w{number}", shape=(width, width))
        hidden = builder.op("nn.dense", last, weight, shape=(rows, width))
        hidden = builder.op("nn.relu", hidden, shape=(rows, width))
        last = builder.op("add", hidden, last, shape=(rows, width))
    head = builder.add("weight", name="head", shape=(3, width))
    builder.op("nn.dense", last, head, shape=(rows, 3))
    graph = builder.graph()
    return replace(graph, functions=(Function("main", params=(0,), result=len(graph.nodes) - 1),))


def part(drawing, kind):
    return next(each for each in drawing.steps[0].tabs[0].parts if each.kind == kind)


def note(drawing, role="totals"):
    notes = (each for each in drawing.steps[0].tabs[0].parts if each.kind == "note")
    return "".join(each.text for each in notes if each.role == role)


def test_cards_and_totals():
    lines = listed(layers(1), costs=True)
    assert "100 params, 200 MACs, 80 B" in next(line for line in lines if "w0" in line)
    assert lines[-1] == (
        "130 parameters (520 B), 260 multiply-adds. "
        "Peak of live intermediate tensors, in program order: 160 B."
    )


def test_a_repeat_counts_for_all_its_units():
    text = "\n".join(listed(layers(40), costs=True, detail="overview"))
    assert "in all: 4 k params, 8 k MACs" in text
    assert "4.03 k parameters" in text


@pytest.mark.parametrize("options", [{}, {"detail": "full"}, {"focus": "nn.relu[0]", "radius": 0}])
def test_the_first_svg_has_the_wholes_exact_totals(options):
    page = BeautifulSoup(to_html(drawn(layers(3), costs=True, **options), "p", {}), "html.parser")
    assert (page.svg["data-params"], page.svg["data-macs"]) == ("330", "660")


def test_the_details_always_have_exact_numbers_and_shares():
    drawing = drawn(layers(4, rows=1000))
    assert "100,000 (23.3%)" in part(drawing, "picture").details
    assert "MACs" not in part(drawing, "picture").pictures[0].body
    assert note(drawing) == ""


@pytest.mark.parametrize("shapes", ["batch=5", "x=5x10"])
def test_shapes_turn_a_formula_into_a_number(shapes):
    graph = layers(1, rows="batch")
    symbolic = drawn(graph, costs=True, target="text")
    assert part(symbolic, "picture").macs is None
    assert "130 × batch multiply-adds" in note(symbolic)
    drawing = drawn(graph, costs=True, shapes=shapes, target="text")
    assert (part(drawing, "picture").macs, drawing.warnings) == (650, [])


@pytest.mark.parametrize(
    ("shapes", "words"),
    [
        ("bach=5", "'bach' is no symbol or input of this program, which has batch"),
        ("x=5x9", "is 5×9, but that input is 5×10"),
    ],
)
def test_shapes_that_do_not_fit(shapes, words):
    (warning,) = drawn(layers(1, rows="batch"), costs=True, shapes=shapes, target="text").warnings
    assert (warning.option, words in warning.message) == ("shapes", True)


def test_a_step_says_what_moved():
    changes = drawn(layers(2), layers(1), costs=True, target="text")
    items = [each.text for each in changes.steps[0].tabs[0].parts[:4]]
    assert items[:2] == ["7 → 4 kernels", "230 → 130 parameters"]
    assert items[3] == "460 → 260 multiply-adds"
    page = BeautifulSoup(to_html(drawn(layers(2), layers(1), costs=True), "p", {}), "html.parser")
    assert page.select_one(".rv-items li").text == "7 → 4 kernels"
    assert part(changes, "picture").macs == 260


def test_shades_follow_the_share():
    drawing = drawn(layers(1), color_by="macs")
    page = BeautifulSoup(part(drawing, "picture").pictures[0].body, "html.parser")
    words = dict(part(drawing, "legend").keys)
    shades = [
        next(words[shade] for shade in words if shade and shade in " ".join(card["class"]))
        for card in page.select("[data-op]")
    ]
    assert shades == ["50% or more", "none", "none", "10–25%"]


def test_the_tables_rows_add_up():
    *rows, total = part(drawn(layers(9, rows=1), view="table", detail="overview"), "table").rows
    assert total.cells == ["Total", "", "930", "930", "100%"]
    assert sum(int(row.cells[3] or 0) for row in rows if row.depth == 0) == 930


def test_a_table_says_once_what_its_shares_assume():
    builder = Builder()
    x = builder.add("input", name="x", shape=("n", 4))
    scores = builder.op("nn.dense", x, x, shape=("n", "n"))
    y = builder.op("nn.dense", x, builder.add("weight", name="w", shape=(3, 4)), shape=("n", 3))
    builder.op("nn.sparse_dense", scores, y, shape=("n", 3))
    drawing = drawn(builder.graph(), view="table")
    rows = part(drawing, "table").rows
    assert [row.cells[4] for row in rows if row.cells[4]] == ["25%", "75%", "100%"]
    assert note(drawing) == "Shares are of the multiply-adds counted at n = 1."
    assert note(drawn(layers(2, rows="batch"), view="table")) == ""


def test_a_peak_that_is_only_a_bound_names_its_cause():
    builder = Builder()
    wide = builder.op("exp", builder.add("input", name="x", shape=(100,)), shape=(100,))
    small = builder.op("sum", wide, shape=(1,))
    builder.op("add", small, builder.add("input", name="y", shape=("n",)), shape=("n",))
    graph = builder.graph()
    totals = note(drawn(graph, costs=True, target="text"))
    assert totals.endswith("The peak depends on the sizes, which decide where it lies.")
    fixed = note(drawn(graph, costs=True, shapes="n=7", target="text"))
    assert fixed.endswith("in program order: 404 B.")
