"""Dead links are reported with their likeliest targets, and never converted."""

import subprocess
import zlib

import pytest

from tests.links.projects import findings, links, project, snapshot

SUGGESTED = {
    "guide.html#setting-it-up": 'guide#setting-up "Setting up"',
    "api.html#setting-up": 'guide#setting-up "Setting up"',
    "guides.html": 'guide "User guide"',
    "api/guide.html#setting-up": 'guide#setting-up "Setting up"',
    "first-steps.html": 'tour "A tour" (renamed in git)',
    "api.html#kit.passes.Pass.run": ":py:meth:`kit.Pass.run` (api)",
    "reference.html#kit.build": ":py:func:`kit.build` (api)",
    "api.html#kit.builds": ":py:func:`kit.build` (api)",
}
EXPLAINED = {
    "api.html#kit.Vanished": "kit.Vanished is documented nowhere: it was removed",
    "faq.html": "there is no page faq, which git shows as removed",
}


def git(folder, *arguments):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="module")
def docs(tmp_path_factory):
    urls = "".join(f"`a <@/{url}>`__\n" for url in (*SUGGESTED, *EXPLAINED))
    files = {"p.rst": f"P\n=\n\n{urls}", "first-steps.rst": "A tour\n======\n", "faq.rst": "Q\n=\n"}
    docs = project(tmp_path_factory.mktemp("dead"), files)
    git(docs.parent, "init")
    git(docs, "add", ".")
    for change in ("mv first-steps.rst intro.rst", "mv intro.rst tour.rst", "rm faq.rst"):
        git(docs, "commit", "-m", "A step")
        git(docs, *change.split())
    git(docs, "commit", "-m", "A step")
    return docs


@pytest.fixture(scope="module")
def reported(docs):
    return {each["url"].split("/", 3)[3]: each for each in findings(docs)}


@pytest.mark.parametrize("url", SUGGESTED)
def test_suggested(reported, url):
    assert (reported[url]["kind"], reported[url]["replacement"]) == ("dead-link", None)
    assert reported[url]["suggestions"][0] == SUGGESTED[url]


@pytest.mark.parametrize("url", EXPLAINED)
def test_explained(reported, url):
    assert EXPLAINED[url] in reported[url]["message"]


def test_never_guessed_at(docs):
    saved = snapshot(docs.parent)
    assert links("fix", docs).status == 1
    assert snapshot(docs.parent) == saved


def test_a_folder_that_another_tool_may_fill_fails_no_check(tmp_path):
    docs = project(tmp_path, {"p.rst": "P\n=\n\n`a <@/coverage/summary.html>`_\n"})
    outcome = links("check", docs)
    assert outcome.status == 0
    assert "[unknown-page]" in outcome.out


def test_an_inventory_stands_in_for_a_library_that_cannot_be_imported(tmp_path):
    header = "# Sphinx inventory version 2\n# Project: x\n# Version: 1\n# zlib\n"
    entries = "absent.Net py:class 1 net.html#$ -\nabsent.Net.fit py:method 1 net.html#$ -\n"
    (tmp_path / "objects.inv").write_bytes(header.encode() + zlib.compress(entries.encode()))
    files = {
        "net.rst": "Net\n===\n\n.. automodule:: absent\n   :members:\n",
        "p.rst": "P\n=\n\n`Net <@/net.html#absent.Net>`_ `b <@/old.html#absent.core.Net.fit>`_\n",
    }
    docs = project(tmp_path, files, extensions=["sphinx.ext.autodoc"])
    assert "--inventory" in findings(docs)[0]["message"]
    live, dead = findings(docs, "--inventory", tmp_path / "objects.inv")
    assert live["replacement"] == ":py:class:`~absent.Net`"
    assert dead["suggestions"] == [":py:meth:`absent.Net.fit` (net)"]
    assert "not a Sphinx inventory" in links("check", docs, "--inventory", "conf.py").err
