import os
import sys
import sysconfig
import venv

import pytest

from sphinxcontrib_relayviz.errors import Diagnostic
from sphinxcontrib_relayviz.runner.jobs import Snippet
from tests.environments import EVERY_TVM, RELAY, python
from tests.runner.project import (
    RELAY_CODE,
    SCRIPT,
    Project,
    eventually,
    name,
    operators,
    outcome_of,
    series,
)


@pytest.mark.parametrize(
    ("snippet", "chosen"),
    [
        (Snippet("mod = card('mod')\nb = [card('var')]\ncard('last')", var="b[0]"), "var"),
        (Snippet("mod = card('mod')\ncard('last')"), "last"),
        (Snippet("a = card('a')\nmod = card('mod')\nprint(mod)"), "mod"),
        (Snippet("a = card('a')\nalias = a\nsize = 3"), "a"),
    ],
)
def test_the_value_is_chosen_in_order(run, snippet, chosen):
    assert name(run(snippet)) == chosen


@pytest.mark.parametrize(
    ("snippet", "drawn"),
    [
        (Snippet("later = IRModule.from_expr(relay.tanh(x))"), ["tanh"]),
        (Snippet("y = relay.tanh(x)"), ["tanh"]),
        (Snippet("later = IRModule.from_expr(relay.tanh(x))", passes="InferType"), ["tanh"]),
        (Snippet("size = 3"), ["exp"]),
        (Snippet("y = relay.log(x)\nmod['main'] = relay.Function([x], -y)"), ["log", "negative"]),
        (Snippet("earlier = IRModule.from_expr(relay.tanh(x))", compare="earlier"), ["exp"]),
        (Snippet("y = relay.tanh(x)", passes="InferType"), ["exp"]),
    ],
)
def test_an_earlier_snippets_mod_gives_way_to_a_new_program(run, snippet, drawn):
    first = f"{RELAY_CODE}from tvm import IRModule\nmod = IRModule.from_expr(relay.exp(x))"
    _, second = run(first, snippet, python=RELAY)
    assert operators(second) == drawn


def test_an_unclear_value_lists_the_candidates(run):
    assert "can be drawn: a, b. Name one with :var:" in run("a = card(1)\nb = card(2)").text()
    assert ":no-graph:" in run("size = 3").text()
    assert "type int" in run("3").text()


@pytest.mark.parametrize("option", ["var", "compare"])
@pytest.mark.parametrize("expression", ["nope", "size"])
def test_a_wrong_expression_blames_its_option(run, option, expression):
    failure = run(Snippet("size = 3\nnet = card(1)", **{option: expression}))
    assert (failure.option, failure.line) == (option, None)
    assert failure.text().endswith("These can be drawn: net.")


def test_a_chain_shares_its_names_and_runs_the_setup_once(run):
    first, second, third = run(
        Snippet("n += 1", draw=False),
        "a = card(n)",
        "n += 1\nb = card(n)",
        setup="    from sphinxcontrib_relayviz.graph import *\n"
        "    n, card = 10, lambda n: Graph('test', (Node('input', name=str(n)),))",
    )
    assert (first.saved, name(second), name(third)) == ("", "11", "12")


def test_a_chain_stops_at_an_exception_but_not_at_an_unclear_value(run):
    unclear, good, broken, skipped = run("a, b = card(1), card(2)", "b", "1 / 0", "a")
    assert isinstance(unclear, Diagnostic)
    assert name(good) == "2"
    assert "ZeroDivisionError" in broken.text()
    assert "an earlier :context: block" in skipped.text()


def test_jobs_share_no_state(run):
    run(Snippet("import json\njson.leak = 1", draw=False))
    assert name(run("import json\ncard(hasattr(json, 'leak'))")) == "False"


def test_a_snippet_runs_in_its_folder_and_imports_from_conf(project, either_way):
    project.write("guide é/size.txt", "é")
    project.write("../src/helper.py", "N = 7")
    code = "import helper\ncard(f\"{open('size.txt').read()}{helper.N}\")"
    job = project.job(code, folder=str(project.root / "guide é"))
    assert name(project.build(job, sys_path=["../src"])) == "é7"
    assert not list(project.root.parent.rglob("__pycache__"))


def test_a_file_runs_as_a_script(shared, run):
    shared.write("models/sibling.py", "WORD = 'é'")
    source = "\ufeffimport sibling\r\nif __name__ == '__main__':\r\n\tmod = card(sibling.WORD)\r\n"
    assert name(run(Snippet(path=shared.write("models/net.py", source)))) == "é"


def test_files_are_flushed_and_exit_handlers_run(shared, run):
    code = (
        "import atexit\nf = open('left', 'w')\nf.write('open')\natexit.register(open, 'bye', 'w')"
    )
    run(Snippet(code, draw=False))
    assert (shared.root / "left").read_text() == "open"
    assert (shared.root / "bye").exists()


def test_an_interpreter_sees_none_of_our_site_packages(project, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    code = f"import sys\ncard({sysconfig.get_path('purelib')!r} in sys.path)"
    job = project.job(code, python=str(tmp_path / "bare/bin/python"))
    assert name(project.build(job)) == "False"


def test_equal_jobs_run_once(project):
    with project.runner() as runner:
        futures = [runner.submit(project.job("card(1)")) for _ in range(3)]
        assert [name(future.result()[0]) for future in futures] == ["1"] * 3
    assert project.started == [project.job("card(1)")]


def test_jobs_are_bounded_and_the_longest_goes_first(project):
    wait = "import os, time\nwhile not os.path.exists('go'): time.sleep(0.01)\n"
    alone = "import os, time\nos.mkdir('busy')\ntime.sleep(0.05)\nos.rmdir('busy')\n"
    jobs = [project.job(f"{alone}card({'1' * size})") for size in (1, 30, 9)]
    with project.runner(jobs=1) as runner:
        runner.submit(project.job(Snippet(wait * 9, draw=False)))
        futures = [runner.submit(job) for job in jobs]
        project.write("go", "")
        assert [len(name(future.result()[0])) for future in futures] == [1, 30, 9]
    assert project.started[1:] == [jobs[1], jobs[2], jobs[0]]


def test_the_model_that_last_had_the_most_weights_goes_first(project):
    code = "from sphinxcontrib_relayviz.graph import Type\n"
    code += "Graph('test', (Node('weight', type=Type(shape=({}, 4096))),))"
    jobs = [project.job(code.format(rows)) for rows in (1000, 9000, 4000)]
    for job in jobs:
        project.build(job)
    wait = "import os, time\nwhile not os.path.exists('go'): time.sleep(0.01)"
    with project.runner(mode="always", jobs=1) as runner:
        runner.submit(project.job(Snippet(wait, draw=False)))
        eventually(lambda: project.started)
        futures = [runner.submit(job) for job in jobs]
        project.write("go", "")
        assert all(series(future.result()[0]) for future in futures)
    assert project.started[1:] == [jobs[1], jobs[2], jobs[0]]


@pytest.mark.parametrize("environment", EVERY_TVM)
def test_tvmscript_on_every_tvm(run, environment):
    outcomes = run(SCRIPT, SCRIPT.replace("add", "multiply"), python=python(environment))
    assert list(map(operators, outcomes)) == [["relax.add"], ["relax.multiply"]]
    failure = run(SCRIPT.replace("add", "matmul"), python=python(environment))
    assert failure.line == 6
    assert failure.text().startswith("Matmul requires")
    assert "block0.py" not in failure.text()


def test_params_beside_a_module_mark_its_weights(run):
    code = "from tvm.relay import testing\nmod, params = testing.mlp.get_workload(1)"
    outcome = run(code, python=RELAY)
    kinds = {node.name: node.kind for node in series(outcome)[0].graph.nodes}
    assert (kinds["data"], kinds["fc1_weight"]) == ("input", "weight")
    assert len(outcome.saved) < 10_000  # Its weights take 400 kB.


def test_passes_that_use_threads_work_in_one_job_after_another(project, monkeypatch):
    monkeypatch.setenv("TVM_NUM_THREADS", "2")
    with project.runner() as runner:
        for size in (64, 65):
            ones = f"relay.const([[1.0] * 64] * {size})"
            code = f"{RELAY_CODE}x + relay.sum(relay.exp({ones}))"
            job = project.job(Snippet(code, passes="FoldConstant"), python=RELAY)
            outcome = outcome_of(runner, job)
            assert operators(outcome, 0) == ["exp", "sum", "add"]
            assert operators(outcome, 1) == ["add"]


def test_compare_and_a_wrong_pass(run):
    outcome = run(Snippet(f"{RELAY_CODE}relay.exp(x)", compare="relay.abs(x)"), python=RELAY)
    assert (operators(outcome, 0), operators(outcome, 1)) == (["abs"], ["exp"])
    assert run(Snippet(f"{RELAY_CODE}x + x", passes="Nope"), python=RELAY).option == "passes"


def test_relay_text_and_tvms_json(shared, run):
    text = "def @main(%x: Tensor[(2), float32]) {\n  nn.relu(%x)\n}\n"
    path = shared.write("good.relay", text)
    assert operators(run(Snippet(path=path), python=RELAY)) == ["nn.relu"]
    assert (
        run(Snippet(path=shared.write("bad.relay", text.replace("relu", "no"))), python=RELAY).line
        == 2
    )
    save = f"{RELAY_CODE}import tvm\nopen('tvm.json', 'w').write(tvm.ir.save_json(relay.exp(x)))"
    run(Snippet(save, draw=False), python=RELAY)
    assert operators(run(Snippet(path=str(shared.root / "tvm.json")), python=RELAY)) == ["exp"]


def test_results_do_not_depend_on_forking_or_the_callers_settings(
    tmp_path, shared, run, monkeypatch
):
    code = (
        "import random, numpy as np\n"
        "card((random.random(), np.random.rand(), np.random.default_rng().random(), hash('a'),"
        " open(__file__).encoding))"
    )
    first = run(code, python=RELAY)
    entry = shared.store.path("graphs", first.key)
    for variable, value in {"RELAYVIZ_NO_FORK": "1", "PYTHONHASHSEED": "5", "LC_ALL": "C"}.items():
        monkeypatch.setenv(variable, value)
    other = Project(tmp_path / "elsewhere")
    assert other.build(other.job(code, python=RELAY)) == first
    assert other.entries() == {entry.name: entry.read_bytes()}
    assert os.fsencode(sys.prefix) not in entry.read_bytes()
