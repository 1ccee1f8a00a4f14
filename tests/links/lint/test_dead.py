"""Dead links are reported with their likeliest targets, and never converted."""

import zlib

import pytest

from sphinxcontrib_relayviz.links.lint.similar import SimilarNames
from tests.links.projects import findings, git, links, project, snapshot, write

SUGGESTED = {
    "guide.html#setting-it-up": 'guide#setting-up "Setting up"',
    "api.html#setting-up": 'guide#setting-up "Setting up"',
    "guides.html": 'guide "User guide"',
    "api/guide.html#setting-up": 'guide#setting-up "Setting up"',
    "first-steps.html": 'tour "A tour" (renamed in git)',
    "api.html#kit.passes.Pass.run": ":py:meth:`kit.Pass.run` (api)",
    "reference.html#kit.build": ":py:func:`kit.build` (api)",
    "stubs/kit.old.build.html": ":py:func:`kit.build` (api)",
    "api.html#kit.builds": ":py:func:`kit.build` (api)",
}
EXPLAINED = {
    "api.html#kit.Vanished": "kit.Vanished is documented nowhere: it was removed",
    "_api/gone.html": "there is no page _api/gone",
    "faq.html": "there is no page faq, which git shows as removed",
}


@pytest.fixture(scope="module")
def docs(tmp_path_factory):
    urls = "".join(f"`a <@/{url}>`__\n" for url in (*SUGGESTED, *EXPLAINED))
    files = {"p.rst": f"P\n=\n\n{urls}", "first-steps.rst": "A tour\n======\n", "faq.rst": "Q\n=\n"}
    docs = project(tmp_path_factory.mktemp("dead"), files | {"_api/here.rst": "Here\n====\n"})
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


def test_a_bare_url_that_markdown_shows_as_text(tmp_path):
    body = "@/guide.html, @/gone.html and `@/code.html`.\n\n@/x.html <!-- relayviz: ignore -->"
    (finding,) = findings(project(tmp_path, {"p.md": f"# P\n\n{body}\n"}, "", ["myst_parser"]))
    assert (finding["kind"], finding["line"], finding["column"]) == ("dead-link", 3, 38)


def test_a_relative_link_that_works_on_only_one_of_its_pages(tmp_path):
    examples = {
        "README.txt": "Examples\n========\n",
        "more/README.txt": "More\n----\n\nSee `it <more/demo.html>`__.\n",
        "more/demo.py": '"""\nDemo\n====\n"""\n',
    }
    write(tmp_path / "examples", examples)
    conf = "sphinx_gallery_conf = {'examples_dirs': '../examples', 'gallery_dirs': 'auto'}"
    (finding,) = findings(project(tmp_path, {}, conf, ["sphinx_gallery.gen_gallery"]))
    assert finding["replacement"] == ":ref:`it <sphx_glr_auto_more_demo.py>`"


def test_a_relative_link_that_is_dead_on_one_page_and_has_two_targets(tmp_path):
    files = {f"{folder}/p.rst": "P\n=\n\n.. include:: /shared.inc\n" for folder in "abc"}
    files |= {f"{folder}/next.rst": "Next\n====\n" for folder in "ab"}
    (finding,) = findings(project(tmp_path, files | {"shared.inc": "`on <next.html>`__\n"}))
    assert "works on a/p, b/p, but is dead on c/p" in finding["message"]
    assert finding["suggestions"][0] == 'a cross-reference to a/next "Next"'


def test_similar_names_are_found_among_thousands():
    names = SimilarNames([*(f"page-{number}" for number in range(5000)), "quantisation"])
    for typo in ("kuantisation", "quantisatiom", "quantization"):
        assert names.close_to(typo) == ["quantisation"]


def test_an_anchor_in_raw_html_is_not_dead(tmp_path):
    urls = "".join(f"[a](@/p.html#{name})\n" for name in ("one", "two", "three", "four"))
    html = """<a name="one"></a> <b ID='two' data-id="four">b</b>\n\n<div class=x id=three></div>"""
    docs = project(tmp_path, {"p.md": f"# P\n\n{html}\n\n{urls}"}, "", ["myst_parser"])
    assert [each["kind"] for each in findings(docs)] == [*["unconvertible"] * 3, "dead-link"]


def test_a_section_on_another_page_is_suggested_by_its_real_anchor(tmp_path):
    files = {
        "p.rst": "P\n=\n\n`a <@/p.html#usage>`_\n",
        "q.rst": "Q\n=\n\n`Usage <https://example.com>`_\n\nUsage\n-----\n",
    }
    (finding,) = findings(project(tmp_path, files))
    assert finding["suggestions"] == ['q#id1 "Usage"']


def test_a_dead_link_that_an_option_or_a_substitution_makes(tmp_path):
    header = '---\nmyst:\n  substitutions:\n    k: "[s](@/gone.html)"\n---\n'
    image = "```{image} https://example.com/a.png\n:target: @/%s.html\n```\n"
    body = f"{header}# P\n\n{{{{k}}}} `@/code.html`\n\n{image % 'lost'}{image % 'guide'}"
    conf = "myst_enable_extensions = ['substitution']"
    found = findings(project(tmp_path, {"p.md": body}, conf, ["myst_parser"]))
    assert [(each["kind"], each["line"]) for each in found] == [("dead-link", 4), ("dead-link", 11)]


def test_a_folder_that_is_gone_from_a_generated_tree(tmp_path):
    conf = """
        import pathlib
        for name in ("_tree", "_tree/pots", "flat"):
            pathlib.Path(name).mkdir()
            pathlib.Path(name, "index.rst").write_text("Made\\n====\\n")
        """
    body = "P\n=\n\n`a <@/_tree/removed/Kettle.html>`__\n`b <@/flat/cpp/classes.html>`__\n"
    docs = project(tmp_path, {"p.rst": body, "../.gitignore": "_tree/\n"}, conf)
    git(tmp_path, "init")
    assert [each["kind"] for each in findings(docs)] == ["dead-link", "unknown-page"]


def test_a_dead_link_in_a_page_that_conf_py_copies_is_reported_in_the_original(tmp_path):
    write(tmp_path, {"lessons/one.rst": "One\n===\n\nSee @/guide.html and\n@/gone.html.\n"})
    docs = project(tmp_path, {}, "import shutil; shutil.copy('../lessons/one.rst', '.')")
    git(tmp_path, "init")
    git(tmp_path, "add", ".")
    [found] = findings(docs)
    assert found["path"].endswith("lessons/one.rst")
    assert (found["line"], found["kind"]) == (5, "dead-link")


def test_links_are_found_in_the_module_behind_the_one_that_exports_them(tmp_path):
    inner = '''
        def mix():
            """See `a <@/guide.html>`__."""
        def bake(): pass
        bake.__doc__ = "See `b <@/gone.html>`__."
        mix.__module__ = bake.__module__ = "kit7"
        '''
    write(tmp_path, {"kit7/__init__.py": "from .inner import *", "kit7/inner.py": inner})
    conf = "import os, sys; sys.path.insert(0, os.path.abspath('..'))"
    files = {"p.rst": "P\n=\n\n.. automodule:: kit7\n   :members:\n"}
    found = findings(project(tmp_path, files, conf, ["sphinx.ext.autodoc"]), "--docstrings", "kit7")
    assert [(each["path"][-8:], each["line"], each["kind"]) for each in found] == [
        ("inner.py", 2, "self-link"),
        ("inner.py", 4, "dead-link"),
    ]
