"""A cache tells nothing of the machine that made it, and still knows when it is stale."""

import os
import stat

import pytest

from sphinxcontrib_relayviz.runner import local_inputs, states
from sphinxcontrib_relayviz.runner.jobs import Miss, Snippet
from tests.runner.project import install, name, python_of


@pytest.fixture
def another_host(tmp_path, monkeypatch):
    return lambda: monkeypatch.setenv("RELAYVIZ_LOCAL_CACHE", str(tmp_path / "another host"))


def test_entries_are_the_same_whatever_the_variables_and_outside_paths(project, monkeypatch):
    codes = [
        "import os\ncard(bool(os.environ['TOKEN']))",
        "import os\ncard(bool(dict(os.environ)))",
        "import os\ncard(open(os.environ['DATA']).read())",
        "import os\ncard(os.path.exists(f'{os.environ[\"TOKEN\"]}.onnx'))",
        "import os\ncard(open(os.path.realpath('link')).read())",
        "import zoo\ncard(zoo.N)",
        "card(bool(open('.env').read()))",
    ]
    entries = []
    for customer in ("acme", "globex"):
        data = project.write(f"../../{project.root.parent.name}-{customer}/zoo.py", "N = 1")
        project.write(".env", f"TOKEN={customer}")
        (project.root / "link").unlink(missing_ok=True)
        (project.root / "link").symlink_to(data)
        monkeypatch.setenv("TOKEN", customer)
        monkeypatch.setenv("DATA", data)
        outcomes = project.build_all(codes, sys_path=[os.path.dirname(data)])
        assert len(project.started) == len(codes)
        assert {each.origin for each in outcomes} == {""}
        entries.append(project.entries())
    assert entries[0] == entries[1]


def test_another_host_runs_such_a_block_again_or_accepts_it(project, monkeypatch, another_host):
    outside = project.write("../elsewhere/n", "1")
    codes = ["import os\ncard(os.environ['WIDTH'])", f"card(open({outside!r}).read())"]
    unset = "import os\ncard(os.environ.get('DEEP', 1))"
    monkeypatch.setenv("WIDTH", "1")
    project.build_all([*codes, unset])
    another_host()
    monkeypatch.setenv("WIDTH", "2")
    project.write(outside, "2")
    assert [*map(name, project.build_all([*codes, unset], mode="cached"))] == ["1", "1", "1"]
    assert [*map(name, project.build_all([*codes, unset]))] == ["2", "2", "1"]
    assert len(project.started) == len(codes)


def test_a_librarys_variable_on_another_host(project, site, monkeypatch, another_host):
    source = "import os\nN = os.getenv('HOME') and os.getenv('ZOO_SIZE', 'default')"
    install(site, "zoo", "1.0", source)
    project.write("v1", "")
    job = project.job("import zoo\nopen('v1')\ncard(len(zoo.N))", python=python_of(site))
    project.build(job)
    another_host()
    monkeypatch.setenv("HOME", "/nowhere")
    assert (name(project.build(job)), project.started) == ("7", [])
    for value in ("private", "1"):
        monkeypatch.setenv("ZOO_SIZE", value)
        assert name(project.build(job)) == str(len(value))
        assert b"private" not in b"".join(project.entries().values())
    monkeypatch.setenv("RELAYVIZ_LOCAL_CACHE", str(site / "a third host"))
    monkeypatch.setenv("ZOO_SIZE", "22")
    assert name(project.build(job, mode="cached")) == "1"
    project.write("v1", "edited")
    assert project.build(job, mode="cached") == Miss("is stale: v1 has changed")


def test_an_entry_from_a_colleague_is_not_taken_for_ours(project, monkeypatch, another_host):
    code, ours = "import os\ncard(os.environ['WIDTH'])", os.environ["RELAYVIZ_LOCAL_CACHE"]
    monkeypatch.setenv("WIDTH", "1")
    project.build(code)
    another_host()
    monkeypatch.setenv("WIDTH", "2")
    project.build(code)
    assert stat.S_IMODE(os.stat(os.environ["RELAYVIZ_LOCAL_CACHE"]).st_mode) == 0o700
    monkeypatch.setenv("RELAYVIZ_LOCAL_CACHE", ours)
    monkeypatch.setenv("WIDTH", "1")
    assert name(project.build(code)) == "1"


def test_the_repository_and_a_file_that_the_page_names_are_checked_on_any_host(
    project, another_host
):
    project.write("../.git/HEAD", "")
    project.write("../src/n", "1")
    script = project.write(f"../../{project.root.parent.name}-models/m.py", "card(1)")
    codes = ["card(open('../src/n').read())", Snippet(path=script)]
    project.build_all(codes)
    assert b"-models" not in b"".join(project.entries().values())
    another_host()
    project.write("../src/n", "2")
    project.write(script, "card(2)")
    stale = [Miss(f"is stale: {file} has changed") for file in ("../src/n", "m.py")]
    assert project.build_all(codes, mode="cached") == stale


def test_a_large_file_is_hashed_again_only_when_it_may_have_changed(project, monkeypatch):
    monkeypatch.setattr(local_inputs, "_SETTLED_SECONDS", -1)
    path = project.write("weights", bytes(5 << 20))
    local, first = local_inputs.LocalInputs(str(project.root), ()), states.content(path)
    assert local.content(path) == first
    monkeypatch.setattr(states, "content", lambda path: "read again")
    assert local.content(path) == first
    os.utime(path, (1, 1))
    assert local.content(path) == "read again"
