"""Figures that are cut from one pipeline run it once, and come out as each would alone."""

from dataclasses import replace

from sphinxcontrib_relayviz.runner.jobs import Snippet
from tests.environments import RELAX
from tests.runner.project import SCRIPT, name, operators, series

#: The code and its pass each add a letter to a file.
COUNTED = f"""{SCRIPT}
def count(letter):
    with open("runs", "a") as file:
        file.write(letter)
def counted(module):
    count("p")
    return module
count("c")
print("made")
mod = Module
"""
PIPELINE = Snippet(COUNTED, passes="counted, LegalizeOps")


def test_variants_share_a_run_and_keep_their_own_entries(project):
    changes = [{"codegen": "c"}, {"ir": True}, {"whole": True}, {"indexing": True, "timeout": 99}]
    changes += [{"output": True, "draw": False}, {"codegen": "no such target"}]
    jobs = [project.job(replace(PIPELINE, **change), python=RELAX) for change in changes]
    *outcomes, failure = project.build_all(jobs)
    assert (project.root / "runs").read_text() == "cp"
    assert failure.option == "codegen"
    assert [each.output for each in outcomes] == ["", "", "", "", "made"]
    last_steps = [series(each)[-1] for each in outcomes[:3]]
    assert [(bool(s.generated), bool(s.graph.text)) for s in last_steps] == [(1, 0), (0, 1), (0, 0)]
    shared = project.entries()
    with project.runner(mode="always") as runner:
        assert [runner.submit(job).result()[0] for job in jobs[:-1]] == outcomes
    assert project.entries() == shared


def test_figures_of_a_chain_share_their_passes_until_more_code_runs(project):
    figure = Snippet(var="mod", passes=PIPELINE.passes)
    snippets = [
        Snippet(COUNTED, draw=False),
        figure,
        replace(figure, ir=True),
        "count('c')",
        figure,
    ]
    outcomes = project.build(project.job(*snippets, python=RELAX))
    assert (project.root / "runs").read_text() == "cpcp"
    assert operators(outcomes[1]) == operators(outcomes[2]) != ["relax.add"]


def test_code_that_fails_fails_each_variant_in_one_run(project):
    for code in ("1 / 0", "import os\nos.abort()"):
        first, second = project.build_all([Snippet(code), Snippet(code, ir=True)])
        assert first == second
        assert first.line == code.count("\n") + 1
        assert len(project.started) == 1


def test_a_variant_that_crashes_takes_no_other_with_it(project):
    code = """
import os
from sphinxcontrib_relayviz import register_reader
class Once:
    reads = 0
def read(value):
    Once.reads += 1
    return card("fine") if Once.reads == 1 else os.abort()
register_reader(Once, read)
Once()"""
    snippets = [Snippet(code), Snippet(code, ir=True), Snippet(code, ir=True, indexing=True)]
    first, crashed, last = project.build_all(snippets)
    assert (name(first), name(last)) == ("fine", "fine")
    assert "SIGABRT" in crashed.text()
