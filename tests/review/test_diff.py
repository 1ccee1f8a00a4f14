"""`relayviz diff`, on real builds."""

import json
import shutil
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from sphinxcontrib_relayviz import saved
from sphinxcontrib_relayviz.cache.keys import key_of
from sphinxcontrib_relayviz.cli import main
from sphinxcontrib_relayviz.graph import GeneratedCode, Step
from sphinxcontrib_relayviz.review.manifest import FILE_NAME, Diagram, Manifest
from tests.cli.calls import relayviz
from tests.environments import NO_TVM, ROOT
from tests.graphs import Builder, chain
from tests.sites import PLAIN, Site, directive

ODD = "<b>|`a`*@me"


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("review"), f"{PLAIN}\nrelayviz_manifest = True")
    model = "import helper\nchain(*helper.OPS)"
    site.write("helper.py", "OPS = 'exp', 'tanh', 'log'")
    site.page(
        "index",
        directive(model, name="net"),
        directive("chain('same')", caption="Before"),
        directive("chain('fails')"),
        directive("chain('a', 'b')"),
        directive("chain('gone')", name="gone"),
    )
    old = site.clean_build(out="old").folder
    site.write("helper.py", "OPS = 'exp', 'log'")
    site.page(
        "index",
        directive("chain('inserted')", name=ODD),
        "More prose.\n\n",
        directive(model, name="net"),
        directive("chain('same')", caption="After", width="50%"),
        directive("chain(fails)"),
        directive("chain('a', 'b')", direction="LR"),
    )
    new = site.build(out="new").folder
    shutil.rmtree(site.source)
    return old, new


def diff(capsys, *arguments):
    status = main(["diff", *map(str, arguments)])
    printed = capsys.readouterr()
    return status, printed.out or printed.err


def test_each_kind_of_change_with_no_tvm(builds):
    called = relayviz("diff", *builds, python=NO_TVM)
    assert (called.status, called.errors) == (1, "")
    assert called.out.splitlines() == [
        "index: diagram 4: began to fail: its code raised NameError",
        "index: net: changed: 3 → 2 operators (1 removed)",
        "index: diagram 5: changed: option direction: TB → LR",
        f"index: {ODD}: added: 1 operator",
        "index: gone: removed: 1 operator",
        "Diagrams: 1 began to fail, 2 changed, 1 added, 1 removed, 1 the same.",
    ]


def test_a_build_is_the_same_as_itself(builds, capsys):
    assert diff(capsys, builds[1], builds[1]) == (0, "Diagrams: 5 the same.\n")


def test_json_and_markdown_keep_names_as_text(builds, capsys):
    listed = json.loads(diff(capsys, *builds, "--format", "json")[1])
    assert [each["name"] for each in listed["diagrams"]] == ["", "net", "", ODD, "gone"]
    html = MarkdownIt().enable("table").render(diff(capsys, *builds, "--format", "markdown")[1])
    cells = BeautifulSoup(html, "html.parser").select("td:nth-child(2)")
    assert cells[3].text.replace("\N{ZERO WIDTH SPACE}", "") == ODD


def test_the_report_marks_the_changes_and_needs_no_other_file(builds, capsys, tmp_path):
    assert diff(capsys, *builds, "-o", tmp_path / "report")[0] == 1
    (file,) = (tmp_path / "report").iterdir()
    page = BeautifulSoup(file.read_text("utf-8"), "html.parser")
    assert [card["data-op"] for card in page.select("#d2 .rv-card.rv-removed")] == ["tanh"]
    assert ODD in page.select_one("#d4 h2").text
    assert not page.select("[src], link")
    assert page.select_one("#d1 h3").text == "As it was before it failed"
    assert [card["data-op"] for card in page.select("#d1 .rv-card[data-op]")] == ["fails"]


def test_the_report_replaces_no_builds_index(builds, capsys):
    status, said = diff(capsys, *builds, "-o", builds[1])
    assert (status, "holds a build" in said) == (2, True)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (None, f"has no {FILE_NAME}. Build that site again, with relayviz_manifest = True"),
        (lambda text: text[:200], "is damaged"),
        (lambda text: "[]", "is damaged"),
        (lambda text: text.replace("tanh", "sinh"), "does not have its hash"),
        (lambda text: text.replace('"page": "index"', '"page": 3'), "page: expected text"),
        (lambda text: text.replace('_manifest": 1', '_manifest": 2'), "reads up to format 1"),
    ],
)
def test_a_manifest_that_cannot_be_read(builds, capsys, tmp_path, damage, words):
    if damage:
        (tmp_path / FILE_NAME).write_text(damage((builds[0] / FILE_NAME).read_text()))
    status, said = diff(capsys, tmp_path, builds[1])
    assert (status, words in said, str(tmp_path) in said) == (2, True, True)


def written(folder, *steps, readers="", origin="", **options):
    text = saved.dumps(steps)
    diagram = Diagram("index", 1, "net", [], options, key_of(text), origin, "")
    folder.mkdir()
    (folder / FILE_NAME).write_text(Manifest(readers, [diagram], {key_of(text): text}).dumps())
    return folder


def dense(width):
    builder = Builder()
    data = builder.add("input", name="x", shape=(1000, 1000))
    weight = builder.add("weight", name="w", shape=(width, 1000))
    builder.op("nn.dense", data, weight, shape=(1000, width))
    return Step(builder.graph())


def test_the_line_says_what_the_costs_became(tmp_path, capsys):
    said = diff(capsys, written(tmp_path / "a", dense(1800)), written(tmp_path / "b", dense(900)))[
        1
    ]
    assert "1.8 → 0.9 M parameters; 1.8 → 0.9 G multiply-adds" in said


def test_a_change_in_a_later_step(tmp_path, capsys):
    old = written(tmp_path / "a", Step(chain("a", "b")), Step(chain("a"), "Prune"))
    new = written(tmp_path / "b", Step(chain("a", "b")), Step(chain("a", "c"), "Prune"))
    assert "changed: after Prune: 1 → 2 operators (1 added)" in diff(capsys, old, new)[1]


@pytest.mark.parametrize(("code", "status"), [("f();", 0), ("g();", 1)])
def test_generated_code_alone_changes_only_with_that_code(tmp_path, capsys, code, status):
    def build(name, code):
        graph = replace(chain(name), text=name)
        generated = Step(graph, "c", generated=(GeneratedCode("main", "c", code),))
        return written(tmp_path / name, Step(graph), generated, view="text")

    assert diff(capsys, build("a", "f();"), build("b", code))[0] == status


def test_a_change_outside_the_focus_is_none(tmp_path, capsys):
    old, new = (
        written(tmp_path / last, Step(chain(*"abcde", last)), focus="a", radius=1) for last in "xy"
    )
    assert diff(capsys, old, new)[0] == 0


@pytest.mark.parametrize(
    ("readers", "origin", "status"), [("2", "1", 0), ("2", "2", 1), ("1", "1", 1)]
)
def test_a_new_release_that_reads_more_changes_nothing(tmp_path, capsys, readers, origin, status):
    old = written(tmp_path / "a", Step(chain("a")), readers="1", origin="1")
    new = written(tmp_path / "b", Step(chain("b")), readers=readers, origin=origin)
    assert diff(capsys, old, new)[0] == status


def test_a_manifest_of_format_1_opens(builds, capsys):
    status, said = diff(capsys, ROOT / "tests/fixtures/manifest1", builds[0])
    assert (status, said) == (0, "Diagrams: 5 the same.\n")


def test_two_spellings_of_an_attribute_that_is_not_set(tmp_path, capsys):
    def build(name, value):
        builder = Builder()
        data = builder.add("input", name="x")
        builder.op("relax.matmul", data, attrs={"out_dtype": value}, defaults=("out_dtype",))
        return written(tmp_path / name, Step(builder.graph()))

    assert diff(capsys, build("a", ""), build("b", None))[0] == 0
