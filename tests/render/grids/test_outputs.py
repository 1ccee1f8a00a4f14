"""Grids from saved graphs, with no TVM: in files, in builders, and from a tampered cache."""

from dataclasses import replace

import pytest
from bs4 import BeautifulSoup
from pypdf import PdfReader

from sphinxcontrib_relayviz.errors import OptionError
from sphinxcontrib_relayviz.graph import Step
from sphinxcontrib_relayviz.options import ViewOptions, parse
from sphinxcontrib_relayviz.render.drawing import Drawing
from sphinxcontrib_relayviz.render.layout.engine import Engine
from sphinxcontrib_relayviz.render.pipeline import draw
from sphinxcontrib_relayviz.review.comparing import changed_steps
from tests.cli.calls import render
from tests.environments import NO_TVM
from tests.render.grids.samples import as_file, layout, product
from tests.sites import Site, directive


def drawing(graph, target="html", **options):
    with Engine() as engine:
        return draw((Step(graph),), ViewOptions(**options), target, engine)


def test_the_terminal_gets_a_plain_grid(tmp_path):
    (file := tmp_path / "tile.json").write_text(as_file(layout(shape=(2, 4))))
    printed = render(file, python=NO_TVM)
    assert "0 | L0:r0 L0:r1 L1:r0 L1:r1\n1 | L2:r0 L2:r1 L3:r0 L3:r1\n" in printed
    assert "3 | 1,2 1,3\n" in printed


def test_an_svg_file_has_the_hooks_and_a_pdf_has_the_words(tmp_path):
    (file := tmp_path / "product.json").write_text(as_file(product(name='<A & "é">')))
    for suffix in ("svg", "pdf"):
        render(file, "--view", "access", "--at", "i_0=1, j_0=0", "-o", tmp_path / f"out.{suffix}")
    soup = BeautifulSoup((tmp_path / "out.svg").read_text("utf-8"), "html.parser")
    cell = soup.find(attrs={"data-buffer": '<A & "é">'}).select_one('[data-index="5,6"]')
    assert (cell["data-owners"], cell["data-use"]) == ("k_0=1", "read")
    words = PdfReader(tmp_path / "out.pdf").pages[0].extract_text()
    assert '<A & "é">' in words and "read and written" in words


def test_builders_on_paper_have_the_grid_and_its_inverse(tmp_path):
    site = Site(tmp_path)
    site.write("tile.json", as_file(layout()))
    site.page("index", directive(argument="tile.json", shapes="2x16"))
    text = site.clean_build("text").read("index.txt")
    assert "2×16, over 16 lanes, 2 each" in text and "Thread by register" in text
    assert len(list(site.clean_build("latex").folder.glob("relayviz-*.pdf"))) == 2


def test_a_review_tells_what_moved_and_nothing_else():
    def changes(old, new, **options):
        return [e.text for e in changed_steps((Step(old),), (Step(new),), ViewOptions(**options))]

    assert changes(layout(), layout("flat % 16", "flat // 16")) == [
        "30 of 32 elements moved (30 changed)"
    ]
    assert changes(layout(), layout("flat >> 1", "flat & 1")) == []
    assert "other owners than before" in changes(product(), product(tile=2), view="access")[0]


@pytest.mark.parametrize(
    "formula",
    ["open('made', 'w')", "flat.__class__", "9 ** 9 ** 9", "'x' * flat", "flat //", "[1]"],
)
def test_a_saved_formula_can_only_do_arithmetic(formula):
    with pytest.raises(OptionError, match=r"not integer arithmetic|cannot be read"):
        drawing(layout(formula))


def test_a_division_by_zero_is_an_error_with_its_cause():
    with pytest.raises(OptionError, match=r"an index cannot be worked out: .*by zero"):
        drawing(layout("8 // flat"))


def test_a_cached_frame_is_held_to_the_same_shapes_as_its_chart():
    stored = drawing(product(), view="access").dumps()
    assert Drawing.loads(stored, "html").dumps() == stored
    before, found, after = stored.rpartition("<g transform")
    assert found and "frames" in before
    assert Drawing.loads(f"{before}<script></script>{found}{after}", "html") is None


def test_a_site_that_asks_for_a_view_of_cards_still_gets_a_layouts_grid():
    assert drawing(layout(), view="dataflow") == drawing(layout())


def test_a_graph_that_was_saved_without_indices_says_so():
    with pytest.raises(OptionError, match="saved without the indices"):
        drawing(replace(product(), indexing=()), view="access")


@pytest.mark.parametrize(
    ("option", "text"), [("at", "i"), ("at", "i=x"), ("at", "i=1, i=2"), ("dtype", "half")]
)
def test_a_wrong_option_is_named(option, text):
    (fault,) = parse({option: text}, "directive")[1]
    assert fault.option == option
