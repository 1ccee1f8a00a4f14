import shutil
import subprocess
import sys
import venv
from dataclasses import replace
from pathlib import Path

import pytest

from sphinxcontrib_relayviz.cache.store import Store
from sphinxcontrib_relayviz.runner import Runner, installs
from sphinxcontrib_relayviz.runner.jobs import Job, Miss, Snippet
from tests.environments import ROOT, python
from tests.runner.project import SCRIPT, Project, name, operators, outcome_of

NOWHERE = "/no/such/python"


def test_a_hit_starts_nothing_and_imports_little(project):
    project.build("card(1)")
    check = """
import sys, threading
from tests.runner.project import Project, name
project = Project(sys.argv[1])
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and sys.exit("started a process"))
with project.runner() as runner:
    assert name(runner.submit(project.job("card(1)")).result(0)[0]) == "1"
    assert threading.active_count() == 1
assert not {"tvm", "sphinx", "sphinxcontrib_relayviz.readers"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", check, project.root], cwd=ROOT, check=True)


def test_always_runs_again(project):
    project.build("card(1)")
    assert name(project.build("card(1)", mode="always")) == "1"
    assert project.started


def test_what_is_part_of_the_key(project):
    job, keys = project.job("a = 1\ncard(a)"), project.runner().keys
    (snippet,) = job.snippets
    same = [
        replace(job, python=NOWHERE),
        project.job(replace(snippet, timeout=5)),
        project.job("\ufeffa = 1\r\ncard(a)\r\n"),
    ]
    assert {keys(each) for each in same} == {keys(job)}
    changes = [{"code": "b"}, {"var": "b"}, {"compare": "b"}, {"passes": "b"}, {"draw": False}]
    others = [project.job(replace(snippet, **change)) for change in changes]
    others += [replace(job, **{field: "b"}) for field in ("setup", "environment", "folder")]
    others += [project.job("earlier = 1", snippet), project.job("earlier = 2", snippet), job]
    assert len({keys(each)[-1] for each in others}) == len(others)


@pytest.mark.parametrize("mode", ["auto", "cached", "skip"])
def test_a_cache_serves_a_windows_checkout_in_another_folder(project, tmp_path, mode):
    project.write("helper.py", "N = 1\nM = 2\n")
    project.build(Snippet(path=project.write("net.py", "import helper\ncard(helper.M)\n")))
    shutil.copytree(project.root, tmp_path / "autre dépôt")
    for file in filter(Path.is_file, (tmp_path / "autre dépôt").rglob("*")):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    (tmp_path / "link").symlink_to(tmp_path / "autre dépôt")
    copy = Project(tmp_path / "link")
    assert name(copy.build(Snippet(path=str(tmp_path / "link/net.py")), mode=mode)) == "2"
    assert not copy.started


@pytest.mark.parametrize("mode", ["cached", "skip"])
def test_a_miss_starts_no_interpreter(project, mode):
    with project.runner(mode=mode) as runner:
        assert outcome_of(runner, project.job("card(1)")) == Miss("is not in the cache")
    assert not project.started


def test_upgrading_tvm_in_place_makes_entries_stale(project, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    site.rmdir()
    job = project.job(SCRIPT, python=str(tmp_path / "env/bin/python"))
    for version in ("0.25", "0.26"):
        site.unlink(missing_ok=True)
        site.symlink_to(next(Path(python(f"tvm-{version}")).parents[1].glob("lib/*/site-packages")))
        key = project.build(job).key
        assert project.started
        assert f'"version": "{version}' in project.store.read("graphs", key)
        project.build(job)
        assert not project.started

    # Nothing about a wrapper's place says where its TVM is.
    wrapper = project.write("wrapper", f'#!/bin/sh\nexec "{job.python}" "$@"\n')
    Path(wrapper).chmod(0o755)
    assert project.build(replace(job, python=wrapper)).key == key
    assert not project.started
    assert project.build(replace(job, python=NOWHERE), mode="cached").key == key


def test_an_edit_to_a_tvm_checkout_changes_its_stamp(project):
    origin = project.write("python/tvm/__init__.py", "")
    stamps = {installs.tvm_stamp(origin)}
    for file in ("python/tvm/relay/op.py", "build/libtvm.so"):
        project.write(file, "")
        stamps.add(installs.tvm_stamp(origin))
    assert len(stamps) == 3


def test_new_readers_make_entries_stale_only_where_they_can_run(project, monkeypatch):
    project.build("card(1)")
    monkeypatch.setattr(installs, "readers_stamp", lambda: "newer")
    assert name(project.build("card(1)", mode="cached")) == "1"
    project.build("card(1)")
    assert project.started


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda data: data[:100], "truncated"),
        (lambda data: data.replace(b'"name":"1"', b'"name":"2"'), "garbled"),
        (lambda data: data.replace(b"cache 1", b"cache 2"), "newer format 2"),
    ],
)
def test_a_damaged_entry_is_a_miss_and_is_made_again(project, damage, reason):
    entry = project.store.path("graphs", project.build("card(1)").key)
    whole = entry.read_bytes()
    entry.write_bytes(damage(whole))
    assert reason in project.build("card(1)", mode="cached").reason
    assert name(project.build("card(1)")) == "1"
    assert entry.read_bytes() == whole


@pytest.mark.parametrize("header", ["", "[]", '{"files": 3}', '{"modules": {"a": 1}}'])
def test_a_wrong_header_with_a_right_checksum_is_a_miss(project, header):
    (key,) = project.runner().keys(project.job("card(1)"))
    project.store.put("graphs", key, f"{header}\n")
    assert project.build("card(1)", mode="cached") == Miss("has a garbled cache entry")


def test_a_build_is_right_with_no_cache_or_one_that_cannot_be_written(project):
    with Runner(None, root=project.root) as runner:
        assert name(outcome_of(runner, project.job("card(1)"))) == "1"
    project.write("cache", "a file in the way")
    assert name(project.build("card(1)")) == "1"
    assert len(project.store.problems) == 1


@pytest.mark.parametrize("format", ["format1", "format2"])
def test_a_cache_of_each_format_opens(format):
    root = ROOT / "tests/fixtures" / format
    job = Job((Snippet(path=str(root / "model.py")),), str(root), NOWHERE)
    with Runner(Store(root / "cache"), root=root, mode="cached") as runner:
        assert operators(outcome_of(runner, job)) == ["nn.dense", "nn.relu"]
