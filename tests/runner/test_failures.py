from pathlib import Path

import pytest

from sphinxcontrib_relayviz.runner import endings
from sphinxcontrib_relayviz.runner.jobs import Snippet
from tests.environments import RELAX, RELAY
from tests.runner.project import RELAY_CODE, name, outcome_of

FAULTS = [
    ("a = 1\n1 / 0", 2, "ZeroDivisionError: division by zero"),
    ("def f():\n    raise KeyError('k')\nf()", 2, "KeyError: 'k'"),
    ("a = 1\nb = (", 2, "SyntaxError: '(' was never closed"),
    ("def f(): f()\nf()", 1, "RecursionError"),
    ("import absent", 1, "add its folder to sys.path in conf.py"),
    ("\nimport tvm.relay", 2, "TVM is not installed in"),
    ("import sys\nsys.exit(0)", 2, "called exit(0)"),
    ("raise KeyboardInterrupt", 1, "KeyboardInterrupt"),
    ("import os\nos._exit(0)", None, "ended its process, with status 0"),
    ("import ctypes\nctypes.string_at(0)", 2, "crashed Python (SIGSEGV)"),
    ("import os\nos.write(2, b'bad heap\\n')\nos.abort()", 3, "It last printed: bad heap"),
    ("import os\nos.kill(os.getpid(), 9)", None, "most likely for lack of memory"),
    ("bytearray(2**60)", 1, "lower relayviz_jobs"),
    ("input()", 1, "no standard input"),
    ("raise ValueError('\\x1b[31m' + 'long\\n' * 10**5)", 1, "ValueError: long\nlong"),
    (Snippet("a = 1\nwhile True: pass", timeout=0.3), 2, "stopped after 0.3 s"),
    (Snippet("a = 1\nsum(range(10**15))", timeout=0.3), 2, "raise its :timeout:"),
]


def test_each_fault_has_a_short_message_and_harms_no_other_snippet(project, either_way):
    with project.runner() as runner:
        for snippet, line, words in FAULTS:
            failure = outcome_of(runner, project.job(snippet))
            assert words in failure.text()
            assert failure.line == line, failure
            assert len(failure.text()) < 400
        assert not project.entries()
        assert name(outcome_of(runner, project.job("card('fine')"))) == "fine"


def test_a_snippet_that_cannot_time_itself_out_is_stopped(run):
    failure = run(Snippet("import os, signal\nos.kill(os.getpid(), signal.SIGSTOP)", timeout=0.1))
    assert "stopped after 0.1 s" in failure.text()


def test_a_crash_keeps_the_snippets_before_it(run):
    good, crashed, skipped = run("card(1)", "import os\nos.abort()", "card(3)")
    assert (name(good), crashed.line) == ("1", 2)
    assert "earlier :context: block" in skipped.text()


def test_a_fault_outside_the_snippet_names_both_places(shared, run):
    shared.write("faulty.py", "def build():\n    return 1 / 0\n")
    failure = run("import faulty\n\nfaulty.build()")
    assert failure.line == 3
    assert failure.text() == "ZeroDivisionError: division by zero. Raised at faulty.py:2."
    assert "line 2 of relayviz_setup" in run("a = 1", setup="b = 1\n1 / 0").text()
    _, failure = run(Snippet("def f():\n    1 / 0", draw=False), "f()")
    assert "line 2 of an earlier :context: block" in failure.text()


def test_a_crash_in_a_file_with_accents_has_its_line(shared, run):
    assert run(Snippet(path=shared.write("é.py", "import os\n\nos.abort()"))).line == 3


def test_a_gigabyte_of_output_is_dropped(run):
    code = "import os\nfor _ in range(1024):\n    print('x' * 2**20)\n    os.write(1, b'x' * 2**20)"
    assert name(run(f"{code}\ncard('done')")) == "done"


@pytest.mark.parametrize(
    ("ending", "line"),
    [("mod = relay.transform.InferType()(tvm.IRModule.from_expr(bad))", 6), ("bad", None)],
)
def test_a_type_error_gives_the_cause_that_tvm_only_prints(run, ending, line):
    code = f"{RELAY_CODE}import tvm\nbad = x + relay.var('y', shape=(4, 5))\nprint('chatter')\n"
    failure = run(code + ending, python=RELAY)
    assert "Incompatible broadcast type" in failure.text()
    assert "chatter" not in failure.text()
    assert failure.line == line


def test_native_frames_are_left_out(run):
    failure = run("import tvm\ntvm.IRModule()['a']", python=RELAY)
    assert failure.text().startswith('ValueError: Cannot find global var "a"')
    assert "::" not in failure.text()


@pytest.mark.parametrize(
    "code",
    [
        "from tvm import relay",
        "from tvm.relay import testing",
        "import tvm; tvm.relay.var('x')",
        "from tvm import te; te.create_schedule([])",
    ],
)
def test_relay_code_on_a_tvm_without_relay(run, code):
    failure = run(code, python=RELAX)
    assert "has no Relay" in failure.text()
    assert ":env:" in failure.text()


def test_an_interpreter_that_does_not_start(project):
    broken = project.write("broken", "#!/bin/sh\necho 'no libpython' >&2\nexit 1\n")
    (project.root / "broken").chmod(0o755)
    with project.runner() as runner:
        for python, cause in ((broken, "no libpython"), (f"{broken}-not", "No such file")):
            for code in ("card(1)", "card(2)"):
                failure = outcome_of(runner, project.job(code, python=python, environment="old"))
                assert cause in failure.text()
                assert "relayviz_environments['old']" in failure.text()
    assert not project.started


def test_an_interpreter_that_never_answers(project, monkeypatch):
    monkeypatch.setattr("sphinxcontrib_relayviz.runner.protocol.STARTUP_SECONDS", 0.2)
    silent = project.write("silent", "#!/bin/sh\nsleep 600\n")
    (project.root / "silent").chmod(0o755)
    assert "was not ready after" in project.build(project.job("card(1)", python=silent)).text()


def test_a_tvm_that_cannot_be_imported(project):
    # The real package, without the libraries that it needs.
    (site,) = Path(RELAX).parent.parent.glob("lib/*/site-packages")
    (project.root / "tvm").symlink_to(site / "tvm")
    failure = project.build("import tvm", sys_path=[project.root])
    assert "TVM cannot be imported in" in failure.text()
    assert "tvm_ffi" in failure.text()


def ending(project, snippet, **reply):
    quiet = {"reports": [], "finished": False, "overdue": False, "output": "", "dump": ""}
    (fault,) = endings.results(project.job(snippet), quiet | {"file": "m.py", "status": 1} | reply)
    return fault


def test_a_crash_on_windows_is_no_ordinary_exit(project):
    assert "crashed Python (exception 0xC0000005)" in ending(project, "", status=0xC0000005).text()
    assert "ended its process, with status 3" in ending(project, "", status=3).text()
