"""Notebooks under myst-nb and nbsphinx, and their jupytext pairs."""

import json
import shutil

import jupytext
import pytest

from tests.links.projects import Fixed, findings, links, notebook, project

CODE = {"cell_type": "code", "source": "# [a](@/guide.html)", "outputs": [], "execution_count": 1}
# Cells before and after `links fix`.
CELLS = [
    ("# Walk", "# Walk"),
    ("## Café step", "(walk-cafe-step)=\n## Café step"),
    (
        'Say "é😀<" and [set up](@/guide.html#setup),\nthen [`Pass`](@/api.html#kit.Pass).\n',
        'Say "é😀<" and {ref}`set up <setup>`,\nthen {py:class}`~kit.Pass`.\n',
    ),
    (CODE, CODE),
    ("---\n\nSee [doc].\n\n---\n\nEnd.", "---\n\nSee {ref}`doc <guide>`.\n\n---\n\nEnd."),
    ("```\n[a](@/guide.html)\n```\n\n[doc]: @/guide.html", "```\n[a](@/guide.html)\n```"),
    ("A pasted NUL:\n\n\0\n\n[a](@/guide.html)", "A pasted NUL:\n\n\0\n\n{ref}`a <guide>`"),
    ("[two](@/walk.html#cafe-step)", "{ref}`two <walk-cafe-step>`"),
]


def resaved(content, **options):
    return json.dumps(json.loads(content), **options).encode()


def joined(content):
    book = json.loads(content)
    cells = [cell | {"source": "".join(cell["source"])} for cell in book["cells"]]
    return json.dumps(book | {"cells": cells}).encode()


SAVED_AS = {
    "walk": lambda content: content,
    "windows": lambda content: b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"),
    "ascii": lambda content: resaved(content, indent="\t").replace(b"<", b"\\u003c", 1),
    "compact": lambda content: resaved(content, separators=(",", ":"), sort_keys=True),
    "strings": joined,
}


def saved(name, stage):
    return SAVED_AS[name](
        notebook(*(pair[stage] for pair in CELLS)).replace(b"walk", name.encode())
    )


@pytest.fixture(scope="module")
def fixed(tmp_path_factory):
    files = {f"{name}.ipynb": saved(name, 0) for name in SAVED_AS}
    files["dead.ipynb"] = notebook("# Dead", CODE, 'Text.\n"é" [a](@/gone.html) {ref}`gide`')
    conf = "nb_execution_mode = 'off'"
    return Fixed(project(tmp_path_factory.mktemp("myst-nb"), files, conf, ["myst_nb"]))


@pytest.mark.parametrize("name", [name for name in SAVED_AS if name != "ascii"])
def test_cells_are_rewritten_and_every_other_byte_stays(fixed, name):
    assert fixed[f"{name}.ipynb"].encode() == saved(name, 1)


def test_new_text_is_escaped_as_its_cell_is(fixed):
    assert fixed["ascii.ipynb"].encode() == saved("ascii", 1).replace(b"<setup", b"\\u003csetup")


def test_a_finding_is_at_its_line_and_column_in_the_json(fixed):
    lines = fixed["dead.ipynb"].splitlines()
    found = {e["kind"]: lines[e["line"] - 1][e["column"] - 1 :] for e in findings(fixed.docs)}
    assert found["dead-link"].startswith("[a](https")
    assert found["undefined-label"].startswith("{ref}`gide`")


def test_safe(fixed):
    fixed.assert_safe()


def test_a_pair_stays_in_step_or_the_command_is_given(tmp_path):
    def book(formats):
        cells = ("# Book\n\n[doc]\n\n[doc]: @/guide.html", CODE, "## Part")
        kernel = {"name": "python3", "display_name": "Python", "language": "python"}
        return notebook(*cells, metadata={"jupytext": {"formats": formats}, "kernelspec": kernel})

    def as_text(content, format):
        return jupytext.writes(jupytext.reads(content.decode(), "ipynb"), format).encode()

    pair = book("ipynb,md:myst")
    files = {
        **{f"{name}.ipynb": pair for name in ("a", "b", "drifted")},
        **{f"{name}.md": as_text(pair, "md:myst") for name in ("a", "b")},
        "drifted.md": as_text(pair, "md:myst").replace(b"[doc]\n", b"See [doc]\n"),
        "script.ipynb": book("ipynb,py:percent"),
        "script.py": as_text(book("ipynb,py:percent"), "py:percent"),
        "far.ipynb": book("ipynb,../text//md"),
        "p.md": "# P\n\n[a](@/a.html#part) [b](@/b.html#part)\n",
    }
    conf = "exclude_patterns = ['a.md', 'b.ipynb', 'drifted.md']"
    docs = project(tmp_path, files, conf, ["myst_nb"])
    outcome = links("fix", docs)
    for name in "ab":
        content = (docs / f"{name}.ipynb").read_bytes()
        assert f"({name}-part)=".encode() in content
        assert b"{ref}`doc <guide>`" in content
        assert (docs / f"{name}.md").read_bytes() == as_text(content, "md:myst")
    assert outcome.status == 0
    assert [line.partition(" ")[2] for line in outcome.out.splitlines()] == [
        f"{other} is not in step with this notebook: run `jupytext --sync {name}.ipynb`"
        " [paired-notebook]"
        for name, other in [("drifted", "drifted.md"), ("far", "its pair"), ("script", "script.py")]
    ]
    assert (docs / "drifted.md").read_bytes() == files["drifted.md"]


needs_pandoc = pytest.mark.skipif(not shutil.which("pandoc"), reason="nbsphinx needs pandoc")


@needs_pandoc
def test_nbsphinx_gets_links_to_source_files(tmp_path):
    def book(markdown, rest):
        raw = {"cell_type": "raw", "metadata": {"raw_mimetype": "text/restructuredtext"}}
        return notebook(f"# Walk\n\n## First step\n\n{markdown}", raw | {"source": rest})

    before = (
        "[a](@/guide.html) [b](@/guide.html#setup) [c](@/api.html#kit.Pass.run)\n"
        "[d](@/sub/walk.html#First-step) <@/guide.html#cafe> [e](@/genindex.html)"
    )
    after = (
        "[a](../guide.rst) [b](../guide.rst#setting-up) [c](../api.rst#kit.Pass.run)\n"
        "[d](walk.ipynb#First-step) [Café](../guide.rst#id1) [e](@/genindex.html)"
    )
    files = {
        "sub/walk.ipynb": book(before, "`f <@/guide.html#setup>`__"),
        "p.rst": "P\n=\n\n`a <@/sub/walk.html#First-step>`__ `b <@/sub/walk.html>`__\n",
    }
    fixed = Fixed(project(tmp_path, files, "", ["nbsphinx"]))
    assert fixed["sub/walk.ipynb"].encode() == book(after, ":ref:`f <setup>`")
    assert fixed["p.rst"].endswith(":ref:`a </sub/walk.ipynb#first-step>` :doc:`b </sub/walk>`\n")
    assert "nbsphinx can only link to a page that has a source file" in fixed.outcome.out
    fixed.assert_safe()


@pytest.mark.parametrize("extension", ["myst_nb", pytest.param("nbsphinx", marks=needs_pandoc)])
def test_a_notebook_that_asks_to_be_run_is_not(tmp_path, extension):
    metadata = {
        "kernelspec": {"name": "python3", "display_name": "Python", "language": "python"},
        "mystnb": {"execution_mode": "force"},
        "nbsphinx": {"execute": "always"},
    }
    code = CODE | {"source": f"open({str(tmp_path / 'ran')!r}, 'w')"}
    files = {"p.ipynb": notebook("# P\n\n[a](@/gone.html)", code, metadata=metadata)}
    assert len(findings(project(tmp_path, files, "", [extension]))) == 1
    assert not (tmp_path / "ran").exists()
