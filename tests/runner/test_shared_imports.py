"""What blocks import first is imported once, and no block can tell."""

from pathlib import Path

import pytest

from sphinxcontrib_relayviz.runner.jobs import Snippet
from tests.environments import RELAX
from tests.runner.project import SCRIPT, install, is_alive, name, operators, python_of

#: Each import of it adds a letter to a file.
COUNTED = """
import os
with open(os.environ["IMPORTS"], "a") as file:
    file.write(__name__[0])
import inspect
inspect.getsourcefile(compile("", "made_up.py", "exec"))  # As torch does: it reads nothing.
MODE, STATE = os.environ.get("MODE"), []
"""


@pytest.fixture
def imports(tmp_path, monkeypatch):
    monkeypatch.setenv("IMPORTS", str(tmp_path / "imports"))
    monkeypatch.setenv("RELAYVIZ_NO_FORK", "0")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    return tmp_path / "imports"


def build(project, site, codes, **options):
    return project.build_all([project.job(c, python=python_of(site)) for c in codes], **options)


def test_a_package_is_imported_once_and_jobs_stay_apart(project, site, imports):
    for module in ("arrays", "models"):
        install(site, module, "1.0", COUNTED)
    project.write("helper.py", "import arrays\nimport models\nmodels.STATE.append(0)")
    use = "arrays.STATE.append({0})\ncard((arrays.STATE, 'models' in __import__('sys').modules))"
    codes = [f"import arrays\n{use.format(1)}", f"import helper, arrays\n{use.format(2)}"]
    codes += [f"import arrays, models\n{use.format(3)}", f"import arrays\n{use.format(4)}"]
    codes += ["import sys\ncard('arrays' in sys.modules)"]
    shown = ["([1], False)", "([2], True)", "([3], True)", "([4], False)", "False"]
    assert [*map(name, build(project, site, codes))] == shown
    assert imports.read_text() == "am"
    install(site, "models", "2.0", COUNTED)
    build(project, site, codes)
    assert {job.snippets[0].code for job in project.started} == set(codes[1:3])
    project.write("arrays.py", "STATE = ['own']")
    assert name(build(project, site, codes)[0]) == "(['own', 1], False)"


def test_a_member_is_shared_from_the_second_job_that_takes_it(project, site, imports):
    install(site, "models", "1.0", COUNTED)
    # A package that loads a part only when it is asked for, as transformers does.
    lazy = "__path__ = []\ndef __getattr__(name):\n    if name != 'net': raise AttributeError(name)"
    install(site, "arrays", "1.0", f"{lazy}\n    import models\n    return models")
    use = "from arrays import net\nnet.STATE.append({})\ncard(net.STATE)"
    codes = [use.format(n) for n in range(4)]
    codes += ["import arrays, sys\ncard('models' in sys.modules)"]
    assert [*map(name, build(project, site, codes))] == ["[0]", "[1]", "[2]", "[3]", "False"]
    assert imports.read_text() == "mm"
    install(site, "models", "2.0", COUNTED)
    build(project, site, codes)
    assert {job.snippets[0].code for job in project.started} == set(codes[:4])


def test_no_process_outlives_the_build(project, site, imports):
    install(site, "arrays", "1.0", "import os\nIMPORTER = os.getpid()")
    (outcome,) = build(project, site, ["import arrays\ncard(arrays.IMPORTER)"])
    assert not is_alive(int(name(outcome)))


def test_entries_do_not_depend_on_sharing(project, site, imports, monkeypatch):
    install(site, "arrays", "1.0", f"{COUNTED}\nimport random\nrandom.random()")
    codes = [f"import arrays, random\ncard(random.random() + {n})" for n in range(2)]
    build(project, site, codes)
    shared = project.entries()
    monkeypatch.setenv("RELAYVIZ_NO_FORK", "1")
    build(project, site, codes, mode="always")
    assert (project.entries(), imports.read_text()) == (shared, "aaa")


def test_what_a_block_does_before_an_import_still_comes_first(project, site, imports):
    install(site, "arrays", "1.0", COUNTED)
    project.write("settings.py", "import os\nos.environ['MODE'] = 'b'")
    starts = ["os.environ['MODE'] = 'a'", "import settings", "os.environ.update(MODE='c')", ""]
    codes = [f"import os\n{start}\nimport arrays\ncard(arrays.MODE)" for start in starts]
    assert [*map(name, build(project, site, codes))] == ["a", "b", "c", "None"]


def test_a_package_that_a_fork_would_harm_is_imported_by_each_job(project, site, imports):
    sources = {
        "threads": "from concurrent.futures import ThreadPoolExecutor\n"
        "pool = ThreadPoolExecutor(1)\npool.submit(int)\nget = lambda: pool.submit(int).result()",
        "files": "file = open(__file__, 'rb', 0)\nget = lambda: file.read(4)",
        "folder": "import os\nfound = os.path.exists('n')\nget = lambda: found",
        "temporary": "import os, tempfile\nfolder = tempfile.TemporaryDirectory()\n"
        "get = lambda: os.mkdir(folder.name + '/new')",
    }
    project.write("n", "")
    for module, source in sources.items():
        install(site, module, "1.0", source)
    codes = [f"import {module}\ncard({module}.get())  # {n}" for module in sources for n in "12"]
    shown = [each for each in ("0", "b'file'", "True", "None") for _ in "12"]
    assert [*map(name, build(project, site, codes))] == shown


def test_an_import_that_fails_or_crashes_harms_no_other_job(project, site, imports):
    install(site, "broken", "1.0", "raise ImportError('no driver')")
    install(site, "crashing", "1.0", "import os\nos.abort()")
    failed, crashed, fine = build(project, site, ["\nimport broken", "import crashing", "card(1)"])
    assert (failed.text(), failed.line) == ("ImportError: no driver", 2)
    assert "crashed Python (SIGABRT)" in crashed.text()
    assert name(fine) == "1"


#: As a vendor's package does it.
CARRIER = "import sys\nsys.path.insert(0, __path__[0] + '/vendor')\nimport tvm"


def carried(package, source):
    return {f"{package}/vendor/tvm/__init__.py": source, f"{package}/vendor/tvm/ir/__init__.py": ""}


def test_a_carried_tvm_draws_with_or_without_an_import_of_its_carrier(project, site):
    (real,) = Path(RELAX).parent.parent.glob("lib/*/site-packages")
    source = f"import sys\nsys.path.insert(0, {str(real)!r})\nimport tvm"
    install(site, "kernels", "1.0", source, carried("kernels", ""))
    script = Snippet(path=project.write("print.py", SCRIPT))
    outcomes = build(project, site, [f"import kernels\n{SCRIPT}", script])
    assert [*map(operators, outcomes)] == [["relax.add"]] * 2


@pytest.mark.parametrize("is_installed", [True, False])
def test_a_carried_tvm_wins_over_an_installed_one_and_counts_in_staleness(
    project, site, imports, is_installed
):
    install(site, "tvm", "1.0", "NAME = 'stock'", {"tvm/ir/__init__.py": ""})
    codes = ["import kernels, tvm\ncard(tvm.NAME)", "import tvm\ncard(tvm.NAME)"]
    for version in "12":
        files = carried("kernels", f"NAME = {version}")
        if is_installed:
            install(site, "kernels", version, CARRIER, files)
        for file, text in () if is_installed else {"kernels/__init__.py": CARRIER, **files}.items():
            project.write(file, text)
        assert [*map(name, build(project, site, codes))] == [version, "stock"]
    assert len(project.started) == 1
    build(project, site, codes)
    assert not project.started
