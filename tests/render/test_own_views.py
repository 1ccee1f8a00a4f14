"""A view that is one line in ``OWN_VIEWS`` works in every output."""

from io import BytesIO
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from pypdf import PdfReader

from sphinxcontrib_relayviz.display.figure import Figure
from sphinxcontrib_relayviz.display.thumbnail import thumbnail
from sphinxcontrib_relayviz.errors import OptionError
from sphinxcontrib_relayviz.graph import Step
from sphinxcontrib_relayviz.options import ViewOptions
from sphinxcontrib_relayviz.render.drawing import Drawing
from sphinxcontrib_relayviz.render.html.viewer import to_html
from sphinxcontrib_relayviz.render.paper.sections import sections
from sphinxcontrib_relayviz.render.pipeline import draw
from sphinxcontrib_relayviz.render.pipeline.views import OWN_VIEWS
from sphinxcontrib_relayviz.render.single_page.dot import dot_graphs
from sphinxcontrib_relayviz.render.single_page.printed import pdf_page
from sphinxcontrib_relayviz.render.single_page.svg import svg_page
from sphinxcontrib_relayviz.render.text.whole import listing
from sphinxcontrib_relayviz.review.comparing import changed_steps, describe
from tests.graphs import ENGINE
from tests.render.bars import VIEW, bars

SERIES = Step(bars("a<b")), Step(bars("a<b"), "Idle", True), Step(bars("a<b", "c"), "Grow")


@pytest.fixture(autouse=True)
def plugged_in(monkeypatch):
    monkeypatch.setitem(OWN_VIEWS, "bars", VIEW)


def drawn(target, series=SERIES, **options):
    return draw(series, ViewOptions.parse(options), target, ENGINE)


def svg():
    return svg_page(sections(drawn("svg", ir=True), "auto"), "")


WORDS_OF = {
    "text": lambda: listing(drawn("text", ir=True)),
    "dot": lambda: dot_graphs(sections(drawn("dot", ir=True), "auto")).replace("&lt;", "<"),
    "svg": lambda: " ".join(ElementTree.fromstring(svg()).itertext()),
    "pdf": lambda: PdfReader(BytesIO(pdf_page(svg()))).pages[0].extract_text(),
    "html": lambda: BeautifulSoup(to_html(drawn("html", ir=True), "rv", {}), "html.parser").text,
}


@pytest.mark.parametrize("output", WORDS_OF)
def test_every_part_and_step_is_there(output):
    found = "".join(WORDS_OF[output]().split())
    form = "text" if output in ("text", "dot") else "svg"
    expected = [f"{form} of a<b", f"{form} of c", "Title of c", "Under the bars.", "Letters"]
    expected += ["Idle changed nothing", "Grow", "1 added", "bar c"]
    assert [each for each in expected if "".join(each.split()) not in found] == []


def test_it_comes_back_from_the_cache_unless_a_chart_holds_more_than_shapes():
    drawing = drawn("html")
    assert Drawing.loads(drawing.dumps(), "html") == drawing
    assert Drawing.loads(drawing.dumps().replace("<rect ", "<rect onclick='' "), "html") is None


def test_a_step_that_it_cannot_draw_says_why_and_fails_only_if_all_do():
    series = Step(bars()), Step(bars("a"), "Grow")
    assert listing(drawn("text", series)).startswith("Input\nIt has no bars.")
    with pytest.raises(OptionError, match="no bars"):
        drawn("text", series, step=0)


def test_a_book_leaves_out_the_charts_that_it_has_no_room_for():
    steps = tuple(Step(bars(*(f"{at}.{n}" for n in range(40))), f"To {at}") for at in range(30))
    found = sections(drawn("svg", steps), "auto", in_book=True)
    assert 10 < sum(each.note.startswith("Its pictures are left out") for each in found) < 28


def test_a_review_finds_the_step_that_differs():
    new = (*SERIES[:2], Step(bars("a<b", "d"), "Grow"))
    [change] = changed_steps(SERIES, new, ViewOptions())
    assert (change.label, change.text) == ("Grow", "2 bars (1 added)")
    assert not list(changed_steps(SERIES, new, ViewOptions(step="0")))
    assert describe(SERIES, ViewOptions()) == "a bar for a<b"


def test_a_thumbnail_is_its_first_chart():
    assert "svg of a&lt;b" in thumbnail(Figure(SERIES, {}), ENGINE)
