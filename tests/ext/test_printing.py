"""Tabs, steps, text, costs and tables, in the builders that have no viewer."""

import re
import subprocess

import pytest
from pypdf import PdfReader

from sphinxcontrib_relayviz import saved
from sphinxcontrib_relayviz.graph import Function, GeneratedCode, Graph, Node, Step
from sphinxcontrib_relayviz.render.paper.choice import MOST_PAGES
from tests.ext.models import model
from tests.sites import PLAIN, Site, directive, program


def two_functions():
    nodes = (
        Node("input", name="x"),
        Node("op", op="exp", inputs=(0,)),
        Node("input", 1, name="y"),
        Node("op", 1, op="sqrt", inputs=(2,)),
    )
    functions = (
        Function("prefill", params=(0,), result=1),
        Function("δecode", params=(2,), result=3),
    )
    return Graph("relax", nodes, functions, entries=(0, 1))


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("book"), f"{PLAIN}author = 'A'\nnumfig = True")
    before, after = model("tanh"), model("sigmoid")
    code = (GeneratedCode("fused_kernel", "c", "int answer = 42;"),)
    steps = (
        Step(before),
        Step(before, "Idle", True),
        Step(after, "Swap"),
        Step(after, "c", True, code),
    )
    site.write("steps.json", saved.dumps(steps))
    site.write("model.json", saved.dumps((Step(before),)))
    site.write("tabs.json", saved.dumps((Step(two_functions()),)))
    site.page(
        "index",
        directive(argument="steps.json", ir="", caption="Stepwise"),
        directive(argument="model.json", costs="", color_by="macs", caption="Shaded"),
        directive(argument="model.json", view="table", caption="Tabled"),
        directive(argument="tabs.json", caption="Tabbed"),
    )
    return site


def assert_in_order(text, *phrases):
    rest = "".join(text.split())
    for phrase in phrases:
        _, found, rest = rest.partition("".join(phrase.split()))
        assert found, f"{phrase!r} is missing or out of order in {text}"


STEPS = "tanh", "%2 = tanh(%1);", "Idle changed nothing", "Swap", "sigmoid", "%2 = sigmoid(%1);"
CODE = "fused_kernel", "int answer = 42;"
COSTS = "2.05 k parameters", "Shaded", "Block", "Multiply-adds", "Tabled"


def pages_of(folder):
    command = [program("pdflatex", "LaTeX"), "-interaction=nonstopmode", "-halt-on-error", "test"]
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-3000:]
    assert not re.findall(
        r"Overfull.*|Float too large.*", (folder / "test.log").read_text("latin-1")
    )
    return [page.extract_text() for page in PdfReader(folder / "test.pdf").pages]


@pytest.mark.parametrize(("builder", "file"), [("text", "index.txt"), ("man", "test.1")])
def test_a_listing_has_all_of_it(book, builder, file):
    text = book.clean_build(builder).read(file).replace("\\-", "-")
    assert_in_order(text, *STEPS, *CODE, "■", *COSTS, "prefill", "exp(", "δecode", "sqrt(")


def test_a_pdf_has_all_of_it(book):
    text = "".join(pages_of(book.clean_build("latex").folder))
    assert_in_order(text, r"%\u03b8", *STEPS[1:], *CODE, *COSTS, "prefill", r"\u03b4ecode", "sqrt")


def test_an_epub_has_all_of_it(book):
    built = book.clean_build("epub")
    page = built.soup("index.xhtml")
    assert_in_order(page.text, *STEPS[1:4], STEPS[5], *CODE, *COSTS, "prefill", "δecode")
    assert page.select_one(".highlight-relay .nf").text == "@main"
    assert "sigmoid" in page.select_one(".highlight-diff .gi").text
    pictures = [built.read(image["src"]) for image in page.select("img")]
    assert_in_order("".join(pictures), ">tanh<", "sigmoid<", "rv-shade-5", "ultiply-adds", ">sqrt<")


def test_a_row_of_a_table_leads_to_a_picture_of_the_same_graph(book):
    page = book.clean_build().soup()
    _, shaded, table, _ = page.select("figure.relay-graph")
    links = table.select("table tbody a")
    assert any("dense" in link.text for link in links)
    assert all(shaded.find(id=link["href"][1:]) for link in links)


def test_a_pdf_is_bounded_keeps_its_figures_in_order_and_survives_any_failure(plain):
    plain.configure(f"{PLAIN}author = 'A'\nlatex_elements = {{'classoptions': ',oneside'}}")
    steps = (
        Step(model(*(f"{a}{b}" for b in "abcdefghijklmn")), f"To_{a}") for a in "pqrstuvwxyzPQRS"
    )
    plain.write("long.json", saved.dumps(tuple(steps)))
    plain.page(
        "index",
        directive("raise ValueError('θ 図')"),
        ".. raw:: latex\n\n   \\begin{figure}[p]\\rule{1cm}{7in}\\caption{Afloat}\\end{figure}\n\n",
        directive("chain('a')", caption="Short"),
        directive(argument="long.json", caption="Long", detail="ops"),
    )
    built = plain.build("latex")
    assert len(built.warnings) == 1
    pages = pages_of(built.folder)
    assert_in_order("".join(pages), "ValueError", "Afloat", "Short", "Long", "left out", "To_S")
    (start,) = (number for number, text in enumerate(pages) if "Long" in text)
    assert MOST_PAGES // 2 < len(pages[start + 1 :]) <= MOST_PAGES + 1
