"""Editing our source, however deep in its folder, makes cached work stale."""

import shutil
import subprocess
import sys

import pytest

from tests.environments import ROOT

PRINT_STAMPS = """
from sphinxcontrib_relayviz.ext.diagrams.drawings import own_version
from sphinxcontrib_relayviz.runner.installs import readers_stamp
print(readers_stamp(), own_version())
"""


def stamps(folder):
    printed = subprocess.check_output([sys.executable, "-c", PRINT_STAMPS], cwd=folder, text=True)
    return dict(zip(("graphs", "drawings"), printed.split(), strict=True))


@pytest.mark.parametrize(
    ("file", "stale"),
    [
        ("readers/one/two/new.py", {"graphs"}),
        ("views/one/two/new.py", {"drawings"}),
        ("render/one/new.py", {"drawings"}),
        ("static/one/new.js", {"drawings"}),
        ("links/one/new.py", set()),
    ],
)
def test_a_file_in_a_subfolder_counts(tmp_path, file, stale):
    package = shutil.copytree(ROOT / "sphinxcontrib_relayviz", tmp_path / "sphinxcontrib_relayviz")
    (package / file).parent.mkdir(parents=True)
    (package / file).write_text("1\n")
    before = stamps(tmp_path)
    (package / file).write_text("2\n")
    assert {kind for kind, stamp in stamps(tmp_path).items() if stamp != before[kind]} == stale
