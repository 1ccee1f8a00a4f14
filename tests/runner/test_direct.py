import pytest

from sphinxcontrib_relayviz import saved
from sphinxcontrib_relayviz.graph import Graph, Node, Step
from sphinxcontrib_relayviz.runner.jobs import Snippet
from tests.runner.project import name

TEXT = saved.dumps((Step(Graph("test", (Node("input", name="é"),))),))


@pytest.mark.parametrize("mode", ["auto", "always", "cached", "skip"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_graph_needs_no_interpreter(project, mode, encoding):
    path = project.write("graph.json", f"{TEXT}\r\n".encode(encoding))
    job = project.job(Snippet(path=path), python="/no/such/python")
    assert name(project.build(job, mode=mode)) == "é"
    assert project.runner().keys(job) == ()


def test_a_saved_graph_inside_a_chain(project):
    job = project.job("a = card(1)", Snippet(path=project.write("graph.json", TEXT)), "a")
    assert list(map(name, project.build(job))) == ["1", "é", "1"]
    assert {f"{key}.txt" for key in project.runner().keys(job)} == set(project.entries())


@pytest.mark.parametrize(
    ("text", "words", "line"),
    [
        ("", "not valid JSON", 1),
        (f"\n{TEXT[:9]}", "not valid JSON", 2),
        (TEXT.replace(f":{saved.FORMAT},", ":99,"), "saved in format 99", None),
        (TEXT.replace("kind", "sort"), "damaged", None),
    ],
)
def test_a_damaged_saved_graph(project, text, words, line):
    failure = project.build(Snippet(path=project.write("graph.json", text)))
    assert words in failure.text()
    assert failure.line == line


def test_a_saved_graph_takes_no_passes(project):
    assert project.build(Snippet(path=project.write("g.json", TEXT), passes="A")).option == "passes"


def test_a_missing_file(project):
    assert "there is no file" in project.build(Snippet(path=str(project.root / "net.py"))).text()
    assert not project.started
