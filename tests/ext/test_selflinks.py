"""`relayviz.selflink` warnings in a build."""

import re
import subprocess
import sys

import pytest

from tests.links.projects import SITE, build, project, write

EXTENSIONS = [
    "sphinxcontrib_relayviz",
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx_gallery.gen_gallery",
]
CONF = """
import os, sys
sys.path.insert(0, os.path.abspath(".."))
sphinx_gallery_conf = {"examples_dirs": "../examples", "gallery_dirs": "auto"}
"""
PAGES = {
    "page.rst": """
        Page
        ====

        A paragraph whose
        second line has `a link <@/guide.html>`_, then
        Doc_, ``@/api.html``, `old <@/v1/guide.html>`_ and `C <@/doxygen/a.html>`_.

        .. _Doc: @/gone.html

        .. relayviz: ignore

        `kept <@/guide.html>`__

        .. include:: part.inc

        .. autofunction:: kit4.f
        """,
    "part.inc": "\n\nText\n`kit.Pass <@/api.html#kit.Pass>`_\n",
    "myst.md": "# M\n\nText\n[a](@/guide.html)\n",
}
OUTSIDE = {
    "examples/README.txt": "Gallery\n=======\n\n`a <@/guide.html>`_\n",
    "examples/demo.py": '"""\nT\n=\n"""\nx = 1  # @/guide.html\n\n# %%\n# Text\n# @/guide.html\n',
    "kit4.py": 'x = 1\n\n\ndef f():\n    """Summary.\n\n    `a <@/index.html>`_\n    """\n',
}
EVERY_PLACE = [
    "docs/myst.md:4",
    "docs/page.rst:5",
    "docs/page.rst:6",
    "docs/part.inc:2",
    "examples/README.txt:4",
    "examples/demo.py:9",
    "kit4.py:7",
]


@pytest.fixture
def docs(tmp_path):
    write(tmp_path, OUTSIDE)
    return project(tmp_path, PAGES, CONF, EXTENSIONS)


def places(docs, **options):
    warnings = build(docs, docs.parent / "out", "dummy", **options)
    pattern = re.escape(f"{docs.parent}/") + r"(\S+): WARNING: hard-coded link"
    return re.findall(pattern, "\n".join(warnings))


@pytest.mark.parametrize("parallel", [0, 2])
def test_every_build_warns_at_the_real_lines_until_they_are_mended(docs, parallel):
    assert places(docs, parallel=parallel) == EVERY_PLACE
    assert places(docs, parallel=parallel) == EVERY_PLACE
    write(docs, {"part.inc": "Mended.\n"})
    (docs / "myst.md").unlink()
    assert places(docs) == [each for each in EVERY_PLACE if not re.search("myst|part", each)]


def test_the_setting_replaces_html_baseurl(docs):
    write(docs, {"other.rst": "O\n=\n\n`a <https://example.net/d/guide.html>`_\n"})
    assert places(docs) == EVERY_PLACE
    overrides = {"relayviz_base_urls": ["https://example.net/d"]}
    assert places(docs, overrides=overrides) == ["docs/other.rst:4"]


def test_suppressed(docs):
    assert places(docs, overrides={"suppress_warnings": ["relayviz.selflink"]}) == []


def test_a_build_that_reads_nothing_loads_no_scanner(tmp_path):
    docs = project(tmp_path, {"p.rst": "P\n=\n\n@/gone.html\n"}, "", EXTENSIONS[:1])
    code = "import sys; from sphinx.cmd.build import main; main(sys.argv[1:]); print(*sys.modules)"
    arguments = ["-qb", "dummy", docs, tmp_path / "dummy"]
    command = [sys.executable, "-c", code, *arguments]
    first, run = (subprocess.run(command, capture_output=True, text=True) for _ in range(2))
    assert "relayviz.links.scan.rst" in first.stdout
    assert "there is no page gone" in run.stderr
    loaded = set(re.findall(r"relayviz\.links\.(\w+\.\w+)", run.stdout))
    assert loaded == {"site.redirects", "site.urls"}


def test_the_remedy_fits_where_the_link_comes_from(tmp_path):
    write(tmp_path, {"kit4.py": OUTSIDE["kit4.py"]})
    page = """
        P
        =

        :site:`guide.html`

        .. relayviz: ignore

        :site:`guide.html`

        `a <@/api.html>`_

        .. autofunction:: kit4.f
        """
    conf = CONF + f"extlinks = {{'site': ('{SITE}/%s', None)}}"
    docs = project(tmp_path, {"p.rst": page}, conf, [*EXTENSIONS[:3], "sphinx.ext.extlinks"])
    warnings = "\n".join(build(docs, tmp_path / "out", "dummy"))
    assert re.findall(r"([\w.]+:\d+): WARNING: hard-coded .*?; (a role|`.*?`)", warnings) == [
        ("p.rst:4", "a role"),
        ("p.rst:10", "`relayviz links check`"),
        ("kit4.py:7", "`relayviz links check --docstrings PACKAGE`"),
    ]
