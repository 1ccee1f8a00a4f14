"""Text alone, charts and pictures in each kind of builder, those of other packages too."""

import re

import pytest
from pypdf import PdfReader

from sphinxcontrib_relayviz import saved
from sphinxcontrib_relayviz.graph import Step
from tests.environments import ROOT
from tests.ext.models import model
from tests.ext.test_printing import assert_in_order, pages_of
from tests.render.bars import bars
from tests.sites import PLAIN, Site, directive

CONF = f"""{PLAIN}
import sys
sys.path.append({str(ROOT)!r})
from sphinxcontrib_relayviz.render.pipeline.views import OWN_VIEWS
from tests.render.bars import VIEW
OWN_VIEWS["bars"] = VIEW
author, numfig = "A", True
rinoh_documents = [dict(doc="index", target="out")]
"""
EXCERPT = {"argument": "/steps.json", "view": "text", "step": "Swap", "start_at": "dense"}
CODE = "%1 = nn.dense(%0);\n%2 = sigmoid(%1);"


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("book"), CONF)
    site.write("steps.json", saved.dumps((Step(model("tanh")), Step(model("sigmoid"), "Swap"))))
    site.write("bars.json", saved.dumps((Step(bars("left", "right")),)))
    site.page(
        "part/page",
        "See :numref:`cut` and :ref:`this <bare>`.\n\n",
        directive(**EXCERPT, end_at="sigmoid", name="bare"),
        directive(**EXCERPT, end_before="}", name="cut", caption="Cut *short*"),
        directive(argument="/steps.json", step=0, detail="overview", caption="Drawn"),
        directive(argument="/steps.json", step=0, view="table", caption="Tabled"),
        directive(argument="/bars.json", caption="Charted"),
    )
    site.page("index")
    return site


def test_html_has_ordinary_code_blocks_and_a_viewer_for_charts(book):
    page = book.clean_build().soup("part/page.html")
    bare, cut = page.select("div.highlight-relay")
    assert bare.text.strip() == cut.text.strip() == CODE
    assert (bare["id"], bare.parent.name) == ("bare", "section")
    assert page.select_one("#cut > .code-block-caption").text.startswith("Listing 1 Cut short")
    assert [each["data-bar-name"] for each in page.select(".rv-charts g")] == ["left", "right"]


def test_latex(book):
    built = book.clean_build("latex")
    text = "".join(pages_of(built.folder))
    charts = "Title of left", "svg of left", "svg of right", "Under the bars.", "Charted"
    assert_in_order(text, CODE, "Listing 1.1: Cut short", CODE, "tanh", "Drawn", "Tabled", *charts)
    assert r"\label{\detokenize{part/page:bare}}" in built.read("test.tex")


def test_text(book):
    text = book.clean_build("text").read("part/page.txt")
    assert_in_order(text, CODE, "Cut *short*", CODE, "tanh(", "text of left", "Charted")


def test_markdown_gets_images_and_captions_and_no_latex(book):
    built = book.clean_build("markdown")
    text = built.read("part/page.md")
    assert f"```relay\n{CODE}\n```" in text
    assert_in_order(text, "Cut *short*", CODE, "![", "Drawn", "| Block", "Tabled", "![", "Charted")
    assert not re.search(r"\\[a-z]", text)
    images = [built.read(f"part/{uri}") for uri in re.findall(r"\]\((\S+\.svg)\)", text)]
    assert_in_order("".join(images), ">tanh<", "svg of left", "svg of right")


def test_rinohtype_gets_pictures(book):
    built = book.clean_build("rinoh")
    text = "".join(page.extract_text() for page in PdfReader(built.folder / "out.pdf").pages)
    assert_in_order(text, CODE, "2×64 float32", "Drawn", "Tabled", "svg of right", "Charted")
    assert "%0 = x" not in text and "begingroup" not in text


def test_drift_and_options_with_no_effect_are_warnings_in_every_build(plain):
    plain.configure(f"{PLAIN}relayviz_options = {{'costs': True}}")
    plain.write("m.json", saved.dumps((Step(model("tanh")),)))
    plain.page(
        "index",
        directive(argument="m.json", view="text", start_at="sigmoid"),
        directive("a = 1", no_graph="", ir=""),
        directive(argument="m.json", view="text", step="Fuse", caption="Lost"),
    )
    for built in (plain.build(), plain.build()):
        (first, gone), (second, idle), (_, lost) = built.warnings
        assert (first, second) == ("index.rst:4", "index.rst:10")
        assert "'sigmoid' matches no line" in gone and "ir has no effect with no-graph" in idle
        assert "there is no step 'Fuse'" in lost
    assert "could not be drawn" in built.soup().select_one(".literal-block-wrapper pre").text
