import pytest

from sphinxcontrib_relayviz.readers.common.faults import SourceError
from sphinxcontrib_relayviz.readers.files.python_source import run_script
from tests.cli.calls import relayviz
from tests.environments import RELAX
from tests.readers import cases

test_tvmscript = cases.tests("readers.files.tvmscript_cases", ["relay", "tvm-0.26", "relax"])
test_releases = cases.tests("readers.files.release_cases", ["relay", "relax"])

SESSION = """\
Some prose, which isn't Python.

>>> def double(x):
...     return 2 * x
>>> double(2)
4
>>> double(
...     1 / {})
"""
PRINT = """\
# from tvm.script import relax as R

@R.function
def main(x: R.Tensor((2, 9), dtype="float32")) -> R.Tensor((2, 9), dtype="float32"):
    y: R.Tensor((2, 9), dtype="float32") = R.multiply(x, metadata["relax.expr.Constant"][0])
    return y
"""


def test_a_session_runs_without_its_prompts_and_output():
    assert run_script(SESSION.format(4), "session.py", {}) == 0.5


def test_a_session_keeps_its_line_numbers():
    with pytest.raises(ZeroDivisionError) as caught:
        run_script(SESSION.format(0), "session.py", {})
    assert caught.traceback[-1].lineno + 1 == 8


def test_prompts_in_a_docstring_stay_text():
    assert run_script('"""\n>>> 1 / 0\n"""\n2', "documented.py", {}) == 2


@pytest.mark.parametrize(
    ("code", "line", "message"),
    [
        ("x = 1\n%matplotlib inline", 2, "%matplotlib is a notebook's command"),
        ("%%time\nx = 1", 1, "%%time is a notebook's command"),
        ("if True:\n    !pip install onnx", 2, "!pip is a notebook's command"),
        (">>> x = 1\n>>> files = !ls", 2, "!ls is a notebook's command"),
        (">>> x = 1\n>>>y = 2", 2, "needs a space"),
    ],
)
def test_what_is_not_python(code, line, message):
    with pytest.raises(SourceError, match=message) as caught:
        run_script(code, "cell.py", {})
    assert caught.value.line == line


def test_other_syntax_errors_are_pythons_own():
    with pytest.raises(SyntaxError) as caught:
        run_script("x = 1\ny = x %\n", "cell.py", {})
    assert caught.value.lineno == 2


def test_a_print_without_its_constants_takes_no_passes(tmp_path):
    (file := tmp_path / "printed.py").write_text(PRINT, "utf-8")
    called = relayviz("render", file, "--passes", "LegalizeOps")
    assert called.status != 0 and "show_meta=True" in called.errors


def test_an_ill_formed_print_of_another_release_draws_with_its_note(tmp_path):
    text = """# from tvm.script import tir as T
# from tvm.script import relax as R
@R.function
def main(x: R.Tensor(("n",), "float32")):
    n = T.int64()
    with R.dataflow():
        y = R.exp(x)
    return y
"""
    (file := tmp_path / "old.py").write_text(text, "utf-8")
    called = relayviz("render", file, "--python", RELAX)
    assert called.status == 0 and "exp(" in called.out
    assert "ill formed: main uses y after a dataflow block" in called.out
