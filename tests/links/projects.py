"""Write small Sphinx projects, run `relayviz links` on them, and see what a browser would."""

import io
import json
import shutil
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import dedent
from typing import NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

import pytest
from bs4 import BeautifulSoup, Comment, NavigableString
from sphinx.application import Sphinx
from sphinx.pycode import ModuleAnalyzer
from sphinx.util.docutils import docutils_namespace, patch_docutils

from sphinxcontrib_relayviz.cli import main

SITE = "https://docs.example.org"

TARGETS = {
    "index.rst": """
        Home
        ====

        .. toctree::
           :glob:

           **
        """,
    "guide.rst": """
        .. _guide:

        User guide
        ==========

        Welcome.

        .. _setup:

        Setting up
        ----------

        Text.

        .. _cafe:

        Café
        ----

        More.
        """,
    "api.rst": """
        API
        ===

        .. py:module:: kit

        .. py:class:: Pass

           .. py:method:: run()

           .. py:attribute:: level

        .. py:function:: build()

        .. py:exception:: Diagnostic

        .. glossary::

           tensor
              An array.
        """,
}


def text(template):
    """`template` without its margin, and with `@/` standing for the published site."""
    return dedent(template).lstrip("\n").replace("@/", f"{SITE}/")


def write(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else text(content).encode())
    return root


def project(root, files, conf="", extensions=()):
    """Write `files` and the pages of `TARGETS` into root/docs, and return that."""
    # Sphinx's default `source_suffix` would keep one test's suffixes for the next.
    settings = f"html_baseurl = '{SITE}/'\nsource_suffix = {{'.rst': 'restructuredtext'}}\n"
    settings += f"extensions = {list(extensions)}\n{dedent(conf)}"
    return write(root / "docs", {"conf.py": settings, **TARGETS, **files})


def git(folder, *arguments):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def notebook(*cells, metadata=None):
    """A notebook's bytes, as Jupyter saves them. A cell is Markdown, or a dictionary."""
    cells = [{"source": each} if isinstance(each, str) else each for each in cells]
    cells = [
        {"cell_type": "markdown", "id": f"c{number}", "metadata": {}}
        | cell
        | {"source": text(cell["source"]).splitlines(keepends=True)}
        for number, cell in enumerate(cells)
    ]
    content = {"cells": cells, "metadata": metadata or {}, "nbformat": 4, "nbformat_minor": 5}
    return (json.dumps(content, indent=1, ensure_ascii=False) + "\n").encode()


def snapshot(root):
    files = (path for path in root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def links(command, docs, *options):
    """Run `relayviz links COMMAND .` in the folder `docs`."""
    out, err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
        patch.chdir(docs)
        status = main(["links", command, ".", *map(str, options)])
    out.flush()
    return Outcome(status, out.buffer.getvalue().decode(errors="replace"), err.getvalue())


def findings(docs, *options):
    outcome = links("check", docs, "--format", "json", *options)
    assert outcome.out, outcome.err
    return json.loads(outcome.out)


def build(docs, out, builder="html", overrides=None, parallel=0):
    """Run Sphinx, and return its warnings."""
    warnings, path, modules = io.StringIO(), sys.path[:], set(sys.modules)
    try:
        with patch_docutils(docs), docutils_namespace():
            folders = (docs, docs, out / builder, out / "doctrees")
            Sphinx(*folders, builder, overrides, None, warnings, parallel=parallel).build()
    finally:
        sys.path[:] = path
        ModuleAnalyzer.cache.clear()
        for name in sys.modules.keys() - modules:
            if str(vars(sys.modules[name]).get("__file__")).startswith(str(docs.parent)):
                del sys.modules[name]
    return [
        line for line in warnings.getvalue().splitlines() if "WARNING" in line or "ERROR" in line
    ]


class Published:
    """A real HTML build, read with none of our code. A place is a count of visible characters.

    A link counts as one.
    """

    def __init__(self, docs):
        self.text, self.anchors, self._links, self._tops = {}, {}, {}, {}
        with TemporaryDirectory() as scratch:
            root = shutil.copytree(docs.parent, Path(scratch, "tree"), symlinks=True)
            bare = {"html_theme": "basic", "html_sidebars": {"**": []}, "html_permalinks": False}
            self.warnings = build(root / docs.name, Path(scratch), overrides=bare)
            for path in Path(scratch, "html").rglob("*.html"):
                if path.stem not in ("genindex", "py-modindex", "search", "sg_execution_times"):
                    self._read(path.relative_to(Path(scratch, "html")).as_posix(), path)

    def links(self, page):
        return [(text, self._destination(page, href)) for text, href in self._links[page]]

    def _read(self, page, path):
        html = path.read_text("utf-8").replace("’", "'")  # as code, an apostrophe stays straight
        body = BeautifulSoup(html, "html.parser").find(role="main")
        self._links[page] = [(a.get_text().split(), a["href"]) for a in body("a", href=True)]
        for link in body("a", href=True):
            link.string = "*"
        seen, self.anchors[page] = "", {}
        for node in body.descendants:
            if isinstance(node, NavigableString):
                seen += "" if isinstance(node, Comment) else "".join(node.split())
            elif node.get("id") == path.stem and node.name == "dt":  # what a stub is about
                self.anchors[page][node["id"]] = self._tops[page]
            elif node.get("id") and node.name != "a":
                self.anchors[page][node["id"]] = len(seen)
            elif node.name == "h1":
                self._tops.setdefault(page, len(seen))
        self.text[page] = body.get_text().split()

    def _destination(self, page, href):
        if href.startswith("#guide.html"):  # as MyST 4 garbles a relative link
            href = href[1:]
        url = urlsplit(urljoin(f"{SITE}/{page}", href))
        path = unquote(url.path).lstrip("/").removeprefix("en/latest/").removeprefix("stable/")
        names = (path, f"{path}index.html", f"{path.rstrip('/')}.html", f"{path}/index.html")
        found = next((name for name in names if name in self.anchors), None)
        if url.netloc != urlsplit(SITE).netloc or not found:
            return url.netloc, path, url.fragment
        place = self.anchors[found].get(unquote(url.fragment), url.fragment or 0)
        return found, 0 if place == self._tops.get(found) else place


def assert_same_for_readers(before, after):
    assert after.text.keys() == before.text.keys()
    for page in before.text:
        assert after.text[page] == before.text[page], page
        for (old, was), (new, now) in zip(before.links(page), after.links(page), strict=True):
            assert now == was, page
            assert new == old or (new and "example.org" in old[0]), (
                page
            )  # a bare URL becomes a title
        assert before.anchors[page].items() <= after.anchors[page].items(), page
    assert len(after.warnings) <= len(before.warnings), after.warnings


class Fixed:
    """A project before and after `links fix`."""

    def __init__(self, docs, *options):
        self.docs, self._options = docs, options
        self.saved, self.before = snapshot(docs.parent), Published(docs)
        self.outcome = links("fix", docs, *options)
        assert "Converted" in self.outcome.err, self.outcome.err

    def __getitem__(self, name):
        return (self.docs / name).read_bytes().decode()

    def assert_safe(self):
        """Readers get the same, no file came or went, and a second run changes nothing."""
        fixed = snapshot(self.docs.parent)
        assert fixed.keys() == self.saved.keys()
        assert fixed != self.saved
        assert_same_for_readers(self.before, Published(self.docs))
        assert "Converted 0 links" in links("fix", self.docs, *self._options).err
        assert snapshot(self.docs.parent) == fixed
