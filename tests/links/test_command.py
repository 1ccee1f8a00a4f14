"""The commands' output, exit status and writing."""

import os
import shutil
import subprocess

import pytest
import yaml

from sphinxcontrib_relayviz.cli import main
from tests.environments import NO_TVM, ROOT
from tests.links.projects import SITE, findings, links, project, snapshot

PAGES = dict.fromkeys(("one.rst", "two, 50%.rst"), "P\n=\n\nSee `a <@/guide.html>`_.\n")


@pytest.fixture
def docs(tmp_path):
    return project(tmp_path, PAGES)


def test_check_reports_and_fix_clears(docs):
    saved = snapshot(docs.parent)
    outcome = links("check", docs)
    assert outcome.status == 1
    assert outcome.out.startswith(
        f"one.rst:4:5: hard-coded link to {SITE}/guide.html [self-link]\n"
        "    replace with: :ref:`a <guide>`\n"
    )
    assert snapshot(docs.parent) == saved
    assert links("fix", docs).status == 0
    assert links("check", docs)[:2] == (0, "")


def test_json(docs):
    assert findings(docs)[0] == {
        "path": "one.rst",
        "line": 4,
        "column": 5,
        "kind": "self-link",
        "message": f"hard-coded link to {SITE}/guide.html",
        "url": f"{SITE}/guide.html",
        "original": f"`a <{SITE}/guide.html>`_",
        "replacement": ":ref:`a <guide>`",
        "suggestions": [],
        "level": "warning",
    }


def test_github(docs):
    assert links("check", docs, "--format", "github").out.splitlines()[1] == (
        "::warning file=two%2C 50%25.rst,line=4,col=5,title=self-link::"
        f"hard-coded link to {SITE}/guide.html%0Areplace with: :ref:`a <guide>`"
    )


def test_the_diff_is_what_fix_would_do(docs):
    saved = snapshot(docs)
    patch = links("fix", docs, "--diff").out
    assert snapshot(docs) == saved
    copy = shutil.copytree(docs, docs.parent / "copy")
    subprocess.run(["git", "apply"], input=patch.encode(), cwd=copy, check=True)
    links("fix", docs)
    assert snapshot(copy) == snapshot(docs) != saved


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--conf-dir", ".."], "there is no conf.py in .."),
        (["--conf-dir", "nowhere"], "nowhere is not a folder"),
        (["--base-url", "docs.example.org"], "not an http or https URL"),
        (["--docstrings", "no_such_package"], "no such folder, file or package"),
        (["--doctrees", "."], "holds no environment.pickle"),
        (["--inventory", "objects.inv"], "objects.inv is not a file"),
        (["--exclude", "."], "would exclude everything"),
    ],
)
def test_wrong_call(docs, options, message):
    outcome = links("fix", docs, *options)
    assert outcome.status == 2
    assert message in outcome.err


def test_conf_dir(docs):
    (docs.parent / "conf").mkdir()
    (docs / "conf.py").rename(docs.parent / "conf/conf.py")
    assert len(findings(docs, "--conf-dir", "../conf")) == 2


def test_no_base_url_is_said(docs):
    (docs / "conf.py").write_text("")
    assert "give --base-url" in links("check", docs).err


def test_a_broken_conf_py(docs):
    (docs / "conf.py").write_text("1 / 0")
    outcome = links("fix", docs)
    assert outcome.status == 1
    assert f'"{docs}/conf.py", line 1' in outcome.err


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_changes_nothing(docs, monkeypatch, failure):
    saved, replace = snapshot(docs), os.replace

    def fail_on_the_second(source, destination):
        if str(destination).endswith("50%.rst"):
            raise failure
        replace(source, destination)

    monkeypatch.setattr(os, "replace", fail_on_the_second)
    if isinstance(failure, OSError):
        assert "No space left on device. No file was changed." in links("fix", docs).err
    else:
        assert links("fix", docs).status == 130
    assert snapshot(docs) == saved


def test_a_file_edited_meanwhile_is_not_overwritten(docs):
    edit = f"open({str(docs / 'one.rst')!r}, 'a').write('More.')"
    with (docs / "conf.py").open("a") as conf:
        conf.write(
            f"\ndef setup(app): app.connect('missing-reference', lambda *_: {edit} and None)"
        )
    (docs / "one.rst").write_text((docs / "one.rst").read_text() + "\n:py:obj:`x`\n\n")
    assert "it was changed while relayviz was running" in links("fix", docs).err
    assert ":ref:" not in (docs / "two, 50%.rst").read_text()


def test_needs_neither_myst_nor_the_gallery(docs):
    command = [NO_TVM, "-m", "sphinxcontrib_relayviz", "links", "fix", docs]
    subprocess.run(command, check=True, capture_output=True)
    assert ":ref:`a <guide>`" in (docs / "one.rst").read_text()


def test_the_pre_commit_hooks(docs, monkeypatch):
    monkeypatch.chdir(docs.parent)
    check, fix = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert not check["pass_filenames"] and not fix["pass_filenames"]
    calls = ([*hook["entry"].split()[1:], *hook["args"]] for hook in (check, fix, check))
    assert list(map(main, calls)) == [1, 0, 0]
