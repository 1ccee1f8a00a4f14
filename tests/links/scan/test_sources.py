"""Where links are looked for, where labels go, and which bytes stay."""

import codecs
import stat

import pytest

from tests.links.projects import Fixed, findings, links, project, snapshot, text, write

LINK, ROLE = "`a <@/guide.html>`__", ":ref:`a <guide>`"


def page(body, title="Page"):
    return f"{title}\n{'=' * len(title)}\n\n{body}\n"


def test_includes(tmp_path):
    write(tmp_path, {"NEWS.txt": f"News\n----\n\n{LINK}\n", "sample.txt": f"{LINK}\n"})
    files = {
        "one.rst": page("Doc_\n\n.. include:: parts/urls.inc\n.. include:: ../NEWS.txt"),
        "two.rst": page("Doc_ `n <@/one.html#news>`_\n\n.. include:: /parts/urls.inc"),
        "code.rst": page(f"{LINK}\n\n.. include:: ../sample.txt\n   :literal:"),
        "parts/urls.inc": ".. _Doc: @/guide.html\n.. _Other: https://example.com\n",
    }
    fixed = Fixed(project(tmp_path, files), "--everywhere")
    assert fixed["../NEWS.txt"] == f".. _one-news:\n\nNews\n----\n\n{ROLE}\n"
    assert ":ref:`Doc <guide>` :ref:`n <one-news>`" in fixed["two.rst"]
    assert fixed["parts/urls.inc"] == ".. _Other: https://example.com\n"
    assert fixed["../sample.txt"] == text(f"{LINK}\n")
    assert fixed.outcome.status == 0
    fixed.assert_safe()


def test_includes_in_markdown(tmp_path):
    write(tmp_path, {"README.md": "## Start\n\n[a](@/guide.html)\n"})
    files = {"one.md": "# One\n\n[s](@/one.html#start)\n\n```{include} ../README.md\n```\n"}
    docs = project(tmp_path, files, extensions=["myst_parser"])
    [refused] = findings(docs)
    assert "needs a label in README.md, which the code host shows" in refused["message"]
    fixed = Fixed(docs, "--everywhere")
    assert fixed["../README.md"] == "(one-start)=\n## Start\n\n{ref}`a <guide>`\n"
    fixed.assert_safe()


def test_a_shared_include_takes_no_label(tmp_path):
    files = {name: page(".. include:: part.inc") for name in ("one.rst", "two.rst")}
    files |= {"part.inc": "Part\n----\n", "three.rst": page("`a <@/one.html#part>`_")}
    (finding,) = findings(project(tmp_path, files))
    assert "needs a label in part.inc, which pages share" in finding["message"]


def test_a_definition_in_conf_py_stays(tmp_path):
    conf = "rst_epilog = '.. _Doc: @/guide.html'"
    fixed = Fixed(project(tmp_path, {"one.rst": page("Doc_")}, conf))
    assert fixed["one.rst"] == page(":ref:`Doc <guide>`")
    fixed.assert_safe()


def test_markdown_that_sphinx_takes_for_rest_is_left(tmp_path):
    files = {"README.md": page("[a](@/guide.html)")}
    [found] = findings(project(tmp_path, files, "source_suffix = ['.rst', '.md']"))
    assert (found["kind"], found["level"], found["replacement"]) == (
        "unconvertible",
        "notice",
        None,
    )


MODULE = '''
    """A kit: {0}."""
    URL = "@/guide.html"  # `a <@/guide.html>`__


    class Shown:
        """Summary.
    {2}
        Parameters
        ----------
        x : int
            See {0} and {1}.
        """

        def _hidden(self):
            r"""No page shows {0}, \\ but it counts."""
            return """`a <@/guide.html>`__"""
    '''


@pytest.mark.parametrize("package", ["kit2", "../src/kit2"])
def test_docstrings(tmp_path, package):
    before = MODULE.format(LINK, "Doc_", "\n        .. _Doc: @/guide.html#setup\n")
    write(tmp_path, {"src/kit2/__init__.py": before})
    conf = "import os, sys; sys.path.insert(0, os.path.abspath('../src'))"
    files = {"auto.rst": page(".. automodule:: kit2\n   :members:")}
    docs = project(tmp_path, files, conf, ["sphinx.ext.autodoc", "sphinx.ext.napoleon"])
    assert findings(docs) == []
    fixed = Fixed(docs, "--docstrings", package, "--everywhere")
    assert fixed["../src/kit2/__init__.py"] == text(MODULE.format(ROLE, ":ref:`Doc <setup>`", ""))
    fixed.assert_safe()


def test_invalid_python_is_named_and_can_be_excluded(tmp_path):
    write(tmp_path, {"src/old.py": f'"""{LINK}"""\nprint "x"\n'})
    docs = project(tmp_path, {})
    outcome = links("check", docs, "--docstrings", "../src")
    assert outcome.status == 1
    assert "old.py:2: not valid Python" in outcome.err
    assert links("check", docs, "--docstrings", "../src", "--exclude", "old.py").status == 0


def test_exclude(tmp_path):
    names = ("kept.rst", "old/a.rst", "news-1.rst", "done.rst")
    files = {name: page(LINK) for name in names} | {"to.rst": page("`a <@/kept.html>`_")}
    docs = project(tmp_path, files)
    links("fix", docs, "--exclude", "kept.rst", "--exclude", docs / "old", "--exclude", "news-*")
    assert [name for name in names if ROLE in (docs / name).read_text()] == ["done.rst"]
    assert (docs / "kept.rst").read_text() == text(page(LINK))
    assert ":doc:`a </kept>`" in (docs / "to.rst").read_text()


def test_new_labels(tmp_path):
    files = {
        "dev/run.rst": "*******\nRuntime\n*******\n\nNotes\n-----\n\nNotes\n-----\n\n日本\n----\n",
        "taken.rst": page(".. _dev-run-notes:\n\nOther\n-----\n\n:ref:`x <dev-run>`"),
        "from.rst": page(
            "`a <@/dev/run.html>`_ `b <@/dev/run.html#notes>`_ `c <@/dev/run.html#id1>`_\n"
            "`d <@/dev/run.html#runtime>`_ `e <@/dev/run.html#id2>`_"
        ),
    }
    fixed = Fixed(project(tmp_path, files))
    assert fixed["dev/run.rst"] == (
        ".. _dev-run-page:\n\n*******\nRuntime\n*******\n\n"
        ".. _dev-run-notes-section:\n\nNotes\n-----\n\n"
        ".. _dev-run-notes-section-2:\n\nNotes\n-----\n\n"
        ".. _dev-run-section:\n\n日本\n----\n"
    )
    assert fixed["from.rst"].count("<dev-run-page>") == 2
    fixed.assert_safe()


def test_a_label_that_is_defined_twice_is_not_reused(tmp_path):
    files = {name: ".. _twice:\n\n" + page("Text.") for name in ("one.rst", "two.rst")}
    docs = project(tmp_path, files | {"from.rst": page("`a <@/two.html>`_")})
    links("fix", docs)
    assert ":ref:`a <two-page>`" in (docs / "from.rst").read_text()


def test_prefer_doc(tmp_path):
    files = {
        "a/one.rst": page("`a <@/guide.html>`_ `b <@/api.html#api>`_ `c <@/guide.html#setup>`_"),
        "a/two.md": "# Two\n\n[a](@/a/one.html) [*b*](@/guide.html)\n",
    }
    fixed = Fixed(project(tmp_path, files, extensions=["myst_parser"]), "--prefer", "doc")
    assert ":doc:`a </guide>` :doc:`b </api>` :ref:`c <setup>`" in fixed["a/one.rst"]
    assert "{doc}`a </a/one>` [*b*](/guide.rst)" in fixed["a/two.md"]
    fixed.assert_safe()


SAVED_AS = {
    "crlf": ("utf-8-sig", lambda content: content.replace("\n", "\r\n").encode()),
    "cr": ("utf-8-sig", lambda content: content.replace("\n", "\r").encode()),
    "bom": ("utf-8-sig", lambda content: codecs.BOM_UTF8 + content.encode()),
    "no-last-newline": ("utf-8-sig", lambda content: content.rstrip().encode()),
    "trailing-blanks": ("utf-8-sig", lambda content: content.replace(".\n", ". \t\n").encode()),
    "latin-1": ("latin-1", lambda content: content.encode("latin-1")),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_every_other_byte_stays(tmp_path, name):
    encoding, save = SAVED_AS[name]
    before = "Été\n===\n\nÀ `ç\nd <@/p.html>`_, Doc_.\n\n.. _Doc: @/p.html\n\nFin.\n"
    after = ".. _p-page:\n\nÉté\n===\n\nÀ :ref:`ç\nd <p-page>`, :ref:`Doc <p-page>`.\n\nFin.\n"
    docs = project(tmp_path, {"p.rst": save(text(before))}, f"source_encoding = '{encoding}'")
    (docs / "p.rst").chmod(0o751)
    saved = snapshot(tmp_path)
    links("fix", docs)
    assert snapshot(tmp_path) == saved | {"docs/p.rst": save(after)}
    assert stat.S_IMODE((docs / "p.rst").stat().st_mode) == 0o751


def test_a_symbolic_link_stays_one(tmp_path):
    write(tmp_path, {"CHANGES.rst": page(LINK)})
    docs = project(tmp_path, {})
    (docs / "changes.rst").symlink_to("../CHANGES.rst")
    links("fix", docs, "--everywhere")
    assert (docs / "changes.rst").is_symlink()
    assert (tmp_path / "CHANGES.rst").read_text() == page(ROLE)


def test_big_endian_text_stays_so(tmp_path):
    files = {"index.rst": page(f"{LINK}\n\n.. toctree::\n\n   guide"), "guide.rst": page("")}
    docs = project(tmp_path, files, "source_encoding = 'utf-16'")
    for file in docs.rglob("*.rst"):
        file.write_bytes(codecs.BOM_UTF16_BE + file.read_text("utf-8").encode("utf-16-be"))
    links("fix", docs)
    saved = (docs / "index.rst").read_bytes()
    assert saved.startswith(codecs.BOM_UTF16_BE)
    assert ":ref:" in saved.decode("utf-16")
