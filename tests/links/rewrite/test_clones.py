"""`links fix` gives one result whatever an earlier build has left, which holds in a new clone."""

import random
import re
import shutil

import pytest

from tests.links.projects import (
    Published,
    assert_same_for_readers,
    build,
    findings,
    git,
    links,
    project,
    snapshot,
    write,
)

MODULE = '''
    """A kit."""
    def brew():
        """Brew."""
    def pour():
        """Pour."""
    class Pot:
        """A pot."""
        def fill(self):
            """Fill."""
    '''
NAMES = ["brew", "pour", "Pot", "Pot.fill"]
CONF = """
    import os, pathlib, sys
    sys.path.insert(0, os.path.abspath(".."))

    def generate(name, when):
        path, text = pathlib.Path("made", f"{{name}}.rst"), "Made\\n====\\n\\nPart\\n----\\n"
        path.parent.mkdir(exist_ok=True)
        old = path.read_text() if path.exists() else None
        if when == "always" or old is None or (when == "changed" and old != text):
            path.write_text(text)

    for name, when in {generators}.items():
        generate(name, when)
    autosummary_generate_overwrite = {overwrite}
    """


def version(chance, root, ignored):
    """Write the hand-written files of one version of a project."""
    # Only git can tell of a page that is written once, or is no longer generated.
    generators = {"a": "always", "b": "changed"}
    if ignored:
        generators |= dict.fromkeys(chance.sample("cde", 2), "missing")
    listed = "".join(f"   tea.{name}\n" for name in chance.sample(NAMES, 3))
    place = chance.choice(["stubs", "ref"])
    pages = [f"{folder}/tea.{name}" for folder in ("stubs", "ref") for name in NAMES]
    urls = [f"{page}.html{end}" for page in pages for end in ("", "#" + page.partition("/")[2])]
    urls += [f"made/{name}.html{end}" for name in "abcde" for end in ("", "#part")]
    urls += ["stubs/notes.html", "stubs/notes.html#part", "guide.html"]
    files = {
        "../tea.py": MODULE,
        "../.gitignore": "docs/made/\ndocs/*/tea.*\n" if ignored else "",
        "list.rst": f"List\n====\n\n.. autosummary::\n   :toctree: {place}\n\n{listed}",
        "index.rst": "Home\n====\n\n.. toctree::\n   :glob:\n\n   *\n   made/*\n   stubs/notes\n",
        "stubs/notes.rst": "Notes\n=====\n\nPart\n----\n",
        "links.rst": "Links\n=====\n\n" + "".join(f"`it <@/{url}>`__\n" for url in urls),
    }
    conf = CONF.format(generators=generators, overwrite=chance.choice([True, False]))
    return project(root, files, conf, ["sphinx.ext.autodoc", "sphinx.ext.autosummary"])


@pytest.mark.parametrize("seed", range(4))
def test_the_result_is_that_of_a_fresh_clone(tmp_path, seed):
    chance, ignored, used = random.Random(seed), seed % 2 == 0, tmp_path / "used"
    build(version(chance, used, ignored), tmp_path / "out", "dummy")
    state = chance.getstate()
    fresh = version(chance, tmp_path / "fresh", ignored)
    chance.setstate(state)
    docs = version(chance, used, ignored)
    build(docs, tmp_path / "out", "dummy")
    if ignored:
        for root in (used, fresh.parent):
            git(root, "init")
            git(root, "add", ".")
    before, written, leftovers = Published(fresh), snapshot(fresh.parent), snapshot(used)
    assert leftovers.keys() > written.keys()

    options = ["--doctrees", tmp_path / "out/doctrees"] * (seed > 1)
    assert links("fix", docs, *options).out == links("fix", fresh).out
    assert snapshot(used) == leftovers | snapshot(fresh.parent)
    assert snapshot(fresh.parent).keys() == written.keys()
    assert_same_for_readers(before, Published(fresh))
    # Refusing everything would be safe too.
    fixed = (fresh / "links.rst").read_text()
    assert len(re.findall(r":doc:`it </\w+/tea\.", fixed)) >= 6
    assert ":doc:`it </made/b>`" in fixed
    assert ":ref:`it <stubs-notes-part>`" in fixed


def test_a_page_that_a_step_before_sphinx_makes_is_not_called_dead(tmp_path):
    files = {
        "../.gitignore": "docs/early.rst\n",
        "early.rst": ".. _early:\n\nEarly\n=====\n\n`a <@/guide.html>`_\n",
        "p.rst": "P\n=\n\n`a <@/early.html>`_ :ref:`early`\n",
    }
    docs = project(tmp_path, files)
    git(tmp_path, "init")
    outcome = links("check", docs)
    assert (outcome.status, outcome.out.count("\n")) == (0, 1)
    assert "[unknown-page]" in outcome.out
    assert "ignored by git, or left by an earlier build: early.rst." in outcome.err


ASKING = {
    "toctree": {"list.rst": "L\n=\n\n.. toctree::\n   :hidden:\n\n   All <made/modules.rst>\n"},
    "myst": {"list.md": "# L\n\n```{toctree}\n/made/modules\n```\n"},
    "glob": {"list.rst": "L\n=\n\n.. toctree::\n   :glob:\n\n   made/mod*"},
    "root": {"index.rst": "H\n=\n\n.. toctree::\n\n   made/modules\n"},
}


@pytest.mark.parametrize("way", ASKING)
def test_an_ignored_page_that_the_project_asks_for_is_read_but_not_edited(tmp_path, way):
    urls = ("made/tea.html#tea.brew", "made/tea.html", "made/tea.html#part", "made/old.html")
    files = {
        "../.gitignore": "made/\n" + "index.rst\n" * (way == "root"),
        "index.rst": "Home\n====\n",
        "made/modules.rst": "M\n=\n\n.. toctree::\n\n   tea\n\nold\n",
        "made/tea.rst": "T\n=\n\n`a <@/guide.html>`_\n\nPart\n----\n\n.. py:function:: tea.brew\n",
        "made/old.rst": "Old\n===\n",
        "made/text.rst": "Included\n--------\n\n.. py:function:: tea.pour\n",
        "q.rst": "Q\n=\n\n.. include:: made/text.rst\n",
        "p.rst": "P\n=\n\n" + "".join(f"`a <@/{u}>`__\n" for u in (*urls, "q.html#tea.pour")),
    }
    docs = project(tmp_path, files | ASKING[way], extensions=["myst_parser"])
    git(tmp_path, "init")
    build(docs, tmp_path / "out", "dummy")
    made, found = snapshot(docs / "made"), findings(docs, "--everywhere")
    assert [each["replacement"] or each["kind"] for each in found] == [
        ":py:func:`a <tea.brew>`",
        ":doc:`a </made/tea>`",
        "unconvertible",
        "unknown-page",
        ":py:func:`a <tea.pour>`",
    ]
    assert findings(docs, "--everywhere", "--doctrees", tmp_path / "out/doctrees") == found
    assert "Converted 3 links" in links("fix", docs, "--everywhere").err
    assert snapshot(docs / "made") == made


def test_a_source_folder_that_git_ignores_as_a_whole_is_read(tmp_path):
    docs = project(tmp_path, {"../.gitignore": "docs/\n", "p.rst": "P\n=\n\n`a <@/guide.html>`_\n"})
    git(tmp_path, "init")
    assert [each["kind"] for each in findings(docs)] == ["self-link"]


def test_the_page_of_a_gallery_script_that_is_gone_is_dead(tmp_path):
    script = '"""\nDemo\n====\n"""\n'
    write(tmp_path / "examples", {"README.txt": "G\n=\n", "old.py": script, "new.py": script})
    conf = "sphinx_gallery_conf = {'examples_dirs': '../examples', 'gallery_dirs': 'auto'}"
    files = {"p.rst": "P\n=\n\n`a <@/auto/old.html>`__ `b <@/auto/new.html>`__\n"}
    docs = project(tmp_path, files, conf, ["sphinx_gallery.gen_gallery"])
    build(docs, tmp_path / "out", "dummy")
    (tmp_path / "examples/old.py").unlink()
    found = findings(docs)
    assert [each["kind"] for each in found] == ["dead-link", "self-link"]
    shutil.rmtree(docs / "auto")
    assert findings(docs) == found
