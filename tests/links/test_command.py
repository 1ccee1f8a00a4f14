"""The commands' output, exit status and writing."""

import os
import re
import shutil
import subprocess

import pytest
import yaml
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from sphinxcontrib_relayviz.cli import main
from sphinxcontrib_relayviz.links.lint.findings import KINDS
from tests.environments import NO_TVM, ROOT
from tests.links.projects import SITE, findings, links, project, snapshot, write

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


def test_the_job_summary_has_every_finding_as_text(docs, monkeypatch):
    summary = docs.parent / "summary.md"
    summary.write_text("An earlier step.\n\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    write(docs, {"<b>|*x*.rst": "P\n=\n\n" + "`a <@/gone.html>`__\n" * 12})
    links("check", docs, "--format", "github", "--exclude", "one.rst")
    html = MarkdownIt().enable("table").render(summary.read_text())
    page = BeautifulSoup(html, "html.parser")
    rows = [[cell.text for cell in row("td")] for row in page.tbody("tr")]
    assert len(rows) == 13
    assert rows[0][:2] == ["<b>|*x*.rst:4", "dead-link"]
    assert rows[-1][2].endswith("replace with: :ref:`a <guide>`")
    assert page.p.text == "An earlier step."
    assert page.li.text == "Not examined, as excluded: one.rst."


def test_ignore(docs):
    write(docs, {"p.rst": "P\n=\n\n`a <@/gone.html>`_\n"})
    outcome = links("check", docs, "--ignore", "self-link")
    assert (outcome.status, outcome.out.count("[")) == (1, 1)
    assert outcome.err.startswith("1 finding (2 ignored)")
    assert links("fix", docs, "--ignore", "dead-link")[:2] == (0, "")


def test_every_kind_can_be_ignored_and_is_in_the_manual():
    table = (ROOT / "docs/links.rst").read_text("utf-8").partition("\nKind ")[2]
    assert sorted(re.findall(r"^``([a-z-]+)`` ", table.partition("\n\n")[0], re.M)) == sorted(KINDS)


def test_progress_is_shown_on_a_terminal_and_wiped(docs):
    ours, theirs = os.openpty()
    command = [NO_TVM, "-m", "sphinxcontrib_relayviz", "links", "check", docs]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs)
    shown = os.read(ours, 1 << 16).decode()
    for descriptor in (ours, theirs):
        os.close(descriptor)
    assert "\rreading pages: 1 of 5" in shown
    assert "\rverifying changes: 1 of 2" in shown
    assert re.search(r"\r +\r2 findings", shown)
    assert "\r" not in links("check", docs).err


def test_what_was_not_examined_is_named(tmp_path):
    conf = """
        import os, sys
        sys.path.insert(0, os.path.abspath(".."))
        for number in range(4):
            os.makedirs("made", exist_ok=True)
            open(f"made/{number}.rst", "w").write("Made\\n====\\n")
        source_suffix[".md"] = "restructuredtext"
        """
    files = {
        "marked.rst": ".. This file is auto-generated.\n\nM\n=\n\n`a <@/guide.html>`_\n",
        "odd.md": "O\n=\n",
        "p.rst": "P\n=\n\n.. automodule:: kit4\n.. automodule:: absent\n\n"
        ".. csv-table::\n   :file: rows.csv\n",
        "rows.csv": "`a <@/guide.html>`_\n",
        "../kit4.py": '"""A kit."""\n',
    }
    assert links(
        "check", project(tmp_path, files, conf, ["sphinx.ext.autodoc"])
    ).err.splitlines() == [
        "Not examined, as generated: 4 files in made/, marked.rst.",
        "Not examined, as in a format that relayviz cannot scan: odd.md.",
        "Not examined, as read by a directive other than include: rows.csv.",
        "Not examined: docstrings. Give --docstrings kit4.",
        "Sphinx cannot import absent, so links there may look dead. Install what is missing, or"
        " give --inventory.",
        "1 finding.",
    ]


@pytest.mark.parametrize(
    ("conf", "cause"),
    [
        ("import os\nimport absent", 'conf.py", line 2\n  ModuleNotFoundError'),
        ("extensions = ['absent']", "Could not import extension absent"),
        ("extensions = ['sphinx.ext.autosummary']", "absent"),
    ],
)
def test_a_failed_import_gets_a_few_lines_and_the_remedy(tmp_path, conf, cause):
    page = "P\n=\n\n.. autosummary::\n   :toctree: api\n\n   absent.Net.run\n"
    error = links("check", project(tmp_path, {"p.rst": page, "conf.py": conf})).err
    assert cause in error
    assert "Install what is missing" in error
    assert len(error.splitlines()) <= 4


def test_the_folder_of_conf_py_is_suggested(docs):
    assert "did you mean docs?" in links("check", docs.parent).err
    (docs / "pages").mkdir()
    assert "did you mean to add --conf-dir ..?" in links("check", docs / "pages").err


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
        (["--ignore", "dead"], "invalid choice"),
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
    assert "Traceback" not in outcome.err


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


@pytest.mark.parametrize(
    ("conf", "words"),
    [
        ("relayviz_base_urls = 3", "conf.py: relayviz_base_urls has 3, which is not a URL"),
        ("html_baseurl = 'http://[x'", "conf.py: html_baseurl has 'http://[x'"),
        ("extensions = ['sphinx_reredirects']; redirects = {'a': None}", "redirects has 'a': None"),
    ],
)
def test_a_setting_that_is_no_url(tmp_path, conf, words):
    outcome = links("check", project(tmp_path, {"p.rst": "P\n=\n\n`a <@/guide.html>`_\n"}, conf))
    assert (outcome.status, words in outcome.err) == (1, True)


def test_a_failure_in_an_extension_names_the_page(tmp_path):
    conf = "import copy\ndef setup(app): app.add_role('odd', copy.copy)"
    outcome = links("check", project(tmp_path, {"p.rst": ":odd:`x`\n"}, conf))
    assert f"Sphinx cannot read {tmp_path / 'docs/p.rst'}:\n  TypeError" in outcome.err
    assert "releases of Sphinx and its extensions" in outcome.err
