"""TileLang's own TVM is found with no setting, wherever a kernel is drawn."""

import subprocess
import sys

from sphinxcontrib_relayviz import show
from tests.tilelang import kernels
from tests.tilelang.test_kernels import MODELS


def test_the_directive(tmp_path):
    (tmp_path / "conf.py").write_text(
        'extensions = ["sphinxcontrib_relayviz"]\n'
        f'relayviz_environments = {{"tilelang": {sys.executable!r}}}\n'
    )
    (tmp_path / "attention.py").write_bytes((MODELS / "attention.py").read_bytes())
    (tmp_path / "index.rst").write_text(
        ".. relay-graph:: attention.py\n   :env: tilelang\n   :costs:\n   :ir:\n"
    )
    command = [sys.executable, "-m", "sphinx", "-W", "-q", "-b", "text", tmp_path, tmp_path / "out"]
    subprocess.run(command, check=True)
    page = (tmp_path / "out" / "index.txt").read_text("utf-8")
    assert "1.07 G multiply-adds" in page and "T.gemm(" in page


def test_show(capsys):
    show(kernels.product(), costs=True)
    printed = capsys.readouterr().out
    assert "total += gemm(left, right)" in printed and "6.29 M multiply-adds" in printed
