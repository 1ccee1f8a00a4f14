import subprocess
import sys
from pathlib import Path

import pytest

from sphinxcontrib_relayviz import __version__
from sphinxcontrib_relayviz.cli import main
from sphinxcontrib_relayviz.options import VIEW_OPTIONS
from tests.environments import NO_TVM, ROOT


def test_the_script_and_the_module_are_one_program():
    for program in ([Path(NO_TVM).with_name("relayviz")], [NO_TVM, "-m", "sphinxcontrib_relayviz"]):
        said = subprocess.check_output([*program, "--version"], text=True)
        assert said == f"relayviz {__version__}\n"


@pytest.mark.parametrize("words", ["", "paint", "render", "cache", "cache prune", "links"])
def test_a_wrong_call_gets_the_usage(words, capsys):
    assert main(words.split()) == 2
    assert capsys.readouterr().err.startswith("usage: relayviz")


def test_help_has_every_view_option(capsys):
    assert main(["render", "--help"]) == 0
    said = "".join(capsys.readouterr().out.split())
    for name, option in VIEW_OPTIONS.items():
        assert f"--{name}" in said and "".join(option.help.split()) in said


@pytest.mark.parametrize("suffix", ["svg", "pdf", "txt"])
def test_render_imports_neither_sphinx_nor_tvm(suffix, tmp_path):
    code = (
        "import sys; from sphinxcontrib_relayviz.cli import main\n"
        "print(main(sys.argv[1:]), *sorted({'sphinx', 'docutils', 'tvm'} & set(sys.modules)))"
    )
    call = ["render", ROOT / "docs/models/dense.py", "-o", tmp_path / f"out.{suffix}"]
    assert subprocess.check_output([sys.executable, "-c", code, *call], text=True) == "0\n"
