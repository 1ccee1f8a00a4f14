"""Whatever a snippet learnt from, a change to it makes its graph stale."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from sphinxcontrib_relayviz.runner.jobs import Miss, Snippet
from tests.environments import NO_TVM
from tests.runner.project import install, name, python_of

TRY_IMPORT = "try:\n    from {} import N\nexcept ImportError:\n    N = 1\ncard(N)"


@pytest.mark.parametrize(
    ("code", "before", "after", "reason"),
    [
        (
            "from a import N\ncard(N)",
            {"a.py": "from b import N", "b.py": "N = 1"},
            {"b.py": "N = 2"},
            "b.py has changed",
        ),
        ("card(open('n').read())", {"n": "1"}, {"n": "2"}, "n has changed"),
        ("card(open('../n').read())", {"../n": "1"}, {"../n": "2"}, "../n has changed"),
        (
            "try: n = open('n').read()\nexcept OSError: n = 1\ncard(n)",
            {},
            {"n": "2"},
            "n has appeared",
        ),
        ("import os\ncard(1 + os.path.exists('n'))", {}, {"n": ""}, "n has appeared"),
        (
            "from pathlib import Path\ncard(1 + Path('n').is_file())",
            {},
            {"n": ""},
            "n has appeared",
        ),
        ("import glob\ncard(len(glob.glob('d/*')))", {"d/a": ""}, {"d/b": ""}, "d has changed"),
        (TRY_IMPORT.format("a"), {}, {"a.py": "N = 2"}, "'import a' finds another file"),
        (
            TRY_IMPORT.format("p.a"),
            {"p/__init__.py": ""},
            {"p/a.py": "N = 2"},
            "p/a.py has appeared",
        ),
        (
            TRY_IMPORT.format("a"),
            {"lib/a.py": "N = 1"},
            {"a.py": "N = 2"},
            "'import a' finds another file",
        ),
        (
            "import tempfile\ntempfile.TemporaryFile(dir='.')\ncard(open('n').read())",
            {"n": "1"},
            {"n": "2"},
            "n has changed",
        ),
        (
            "import glob\ncard(len(glob.glob('g/*/m.dat')))",
            {"g/a/m.dat": "", "g/b/other": ""},
            {"g/b/m.dat": ""},
            "g/b/m.dat has appeared",
        ),
        (
            "from pathlib import Path\ncard(len([*Path('g').glob('*/m.dat')]))",
            {"g/a/m.dat": "", "g/b/other": ""},
            {"g/b/m.dat": ""},
            "g/b/m.dat has appeared",
        ),
        (
            "import pkgutil\ncard(len([*pkgutil.iter_modules(['zoo'])]))",
            {"zoo/a.py": ""},
            {"zoo/b.py": ""},
            "zoo has changed",
        ),
        (
            "import configparser\ncard(1 + len(configparser.ConfigParser().read('../n.ini')))",
            {},
            {"../n.ini": ""},
            "../n.ini has appeared",
        ),
        (
            "import sys\nsys.path.append('../more')\n" + TRY_IMPORT.format("a"),
            {"../more/other.py": ""},
            {"../more/a.py": "N = 2"},
            "../more/a.py has appeared",
        ),
        ("import os\ncard(os.path.getsize('n'))", {"n": "a"}, {"n": "ab"}, "n has changed"),
        ("import os\ncard(os.stat('n').st_size)", {"n": "a"}, {"n": "ab"}, "n has changed"),
        (
            "from pathlib import Path\ncard(Path('n').stat().st_size)",
            {"n": "a"},
            {"n": "ab"},
            "n has changed",
        ),
        ("import os\ncard(1 + os.access('n', os.R_OK))", {}, {"n": ""}, "n has appeared"),
    ],
)
def test_a_change_to_what_a_snippet_read_makes_it_stale(project, code, before, after, reason):
    for file, text in before.items():
        project.write(file, text)
    assert name(project.build(code, sys_path=["lib"])) == "1"
    assert name(project.build(code, sys_path=["lib"], mode="cached")) == "1"
    for file, text in after.items():
        project.write(file, text)
    assert project.build(code, sys_path=["lib"], mode="cached") == Miss(f"is stale: {reason}")
    assert name(project.build(code, sys_path=["lib"])) == "2"


def test_a_helpers_bytecode_is_not_trusted(project):
    helper = project.write("helper.py", "N = 1")
    compile_it = [NO_TVM, "-m", "compileall", "--invalidation-mode=unchecked-hash", helper]
    subprocess.run(compile_it, check=True, capture_output=True)
    project.write("helper.py", "N = 2")
    assert name(project.build("from helper import N\ncard(N)")) == "2"


def test_what_a_snippet_wrote_or_the_system_holds_is_no_input(project):
    code = """
import os, pathlib, platform, tempfile, email.message
pathlib.Path("out").write_text("1")
with tempfile.TemporaryDirectory() as folder:
    os.mkdir(f"{folder}/sub")
    pathlib.Path(folder, "sub/file").write_text("2")
    n = open("out").read() + open(f"{folder}/sub/file").read().strip()
platform.system() == "Linux" and platform.freedesktop_os_release()
card(n)
"""
    outcome = project.build(code)
    assert name(outcome) == "12"
    header = project.store.read("graphs", outcome.key).partition("\n")[0]
    assert set(json.loads(header)) == {"readers", "tvm"}


def test_a_later_snippet_depends_on_what_an_earlier_one_read(project):
    project.write("n", "1")
    job = project.job("card(0)", Snippet("n = open('n').read()", draw=False), "card(n)")
    project.build(job)
    project.write("n", "2")
    first, *rest = project.build(job, mode="cached")
    assert (name(first), rest) == ("0", [Miss("is stale: n has changed")] * 2)
    assert name(project.build(job)[2]) == "2"


def test_cached_does_without_a_download_from_outside_the_project(project, tmp_path):
    code = f"card(open({project.write('../downloads/n', '1')!r}).read())"
    project.build(code)
    (tmp_path / "downloads/n").unlink()
    assert project.build(code, mode="cached") == Miss("is stale: ../downloads/n is missing")
    (tmp_path / "downloads").rmdir()
    assert name(project.build(code, mode="cached")) == "1"


def test_a_file_that_becomes_executable(project):
    path, code = project.write("n", ""), "import os\ncard(os.access('n', os.X_OK))"
    assert name(project.build(code)) == "False"
    os.chmod(path, 0o755)
    assert name(project.build(code)) == "True"


def test_the_parent_of_a_linked_folder_is_that_of_its_target(project):
    project.write("x", "beside the link")
    project.write("../real/x", "1")
    project.write("../real/sub/keep", "")
    (project.root / "link").symlink_to("../real/sub")
    code = "card(open('link/../x').read())"
    assert name(project.build(code)) == "1"
    project.write("x", "edited")
    assert name(project.build(code, mode="cached")) == "1"
    project.write("../real/x", "2")
    assert project.build(code, mode="cached") == Miss("is stale: link/../x has changed")


@pytest.mark.parametrize("path", ["Path('link')", "Path('link').resolve()"])
def test_a_link_that_gets_another_target(project, path):
    code = f"from pathlib import Path\ncard({path}.read_text())"
    for target in "12":
        project.write(target, target)
        (project.root / "link").unlink(missing_ok=True)
        (project.root / "link").symlink_to(target)
        assert name(project.build(code)) == target


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home/.data").mkdir(parents=True)
    return tmp_path / "home"


@pytest.mark.parametrize("opener", ["open", "tokenize.open"])
def test_a_file_that_is_hidden_in_the_home_folder(project, home, opener):
    code = f"import os, tokenize\ncard({opener}(os.path.expanduser('~/.data/n')).read())"
    for text in "12":
        (home / ".data/n").write_text(text)
        assert name(project.build(code)) == text
    (home / ".data/n").write_text("3")
    assert project.build(code, mode="cached") == Miss("is stale: ~/.data/n has changed")
    (home / ".data/n").unlink()
    assert name(project.build(code, mode="cached")) == "2"


def test_an_editable_install_inside_the_environment(project, site, tmp_path):
    (tmp_path / "env/src").mkdir()
    (site / "editable.pth").write_text(str(tmp_path / "env/src"))
    job = project.job("from zoo import N\ncard(N)", python=str(tmp_path / "env/bin/python"))
    for number in "12":
        (tmp_path / "env/src/zoo.py").write_text(f"N = {number}")
        assert name(project.build(job)) == number


def test_installing_or_upgrading_a_library(project, site, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    job = project.job(TRY_IMPORT.format("zoo"), python=str(tmp_path / "env/bin/python"))
    assert name(project.build(job)) == "1"
    install(site, "zoo", "1.0", "from layers import N")
    for version in "23":
        install(site, "layers", version, f"N = {version}")
        assert name(project.build(job)) == version
    install(site, "unrelated", "1.0", "")
    wrapper = Path(project.write("../wrapper", f'#!/bin/sh\nexec "{job.python}" "$@"\n'))
    wrapper.chmod(0o755)
    for python, mode in ((job.python, "auto"), (str(wrapper), "auto"), (NO_TVM, "cached")):
        assert name(project.build(project.job(*job.snippets, python=python), mode=mode)) == "3"
        assert not project.started


def test_a_librarys_files_in_the_home_folder_count_but_for_its_own_cache(project, site, home):
    source = "import os\nread = lambda name: open(os.path.expanduser('~/' + name)).read()\n"
    source += "read('.cache/fonts')\nSIZE = read('.hub')\nmodel = lambda: read('.cache/model')"
    install(site, "hub", "1.0", source)
    job = project.job("import hub\ncard(hub.SIZE + hub.model())", python=python_of(site))
    for file in (".hub", ".cache/model", ".cache/fonts"):
        project.write(home / file, "1")
    assert name(project.build(job)) == "11"
    for file, expected in ((".hub", "21"), (".cache/model", "22"), (".cache/fonts", "22")):
        project.write(home / file, "2")
        assert name(project.build(job)) == expected
    assert not project.started
    assert not re.search(rb"\.hub|\.cache", b"".join(project.entries().values()))
