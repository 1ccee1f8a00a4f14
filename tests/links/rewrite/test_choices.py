"""A conversion is never worse than the URL that it replaces."""

import os
import re

import pytest

from sphinxcontrib_relayviz.links.rewrite.label_names import label_stem
from tests.links.projects import SITE, Fixed, build, findings, git, links, notebook, project, write

LINK = "`a <@/guide.html>`__"


def page(body):
    return f"Page\n====\n\n{body}\n"


def replacements(docs, *options):
    return [each["replacement"] or each["kind"] for each in findings(docs, *options)]


@pytest.mark.parametrize(
    ("docname", "title", "expected"),
    [
        ("dev/runtime", "Packed functions", "dev-runtime-packed-functions"),
        ("export/export", "", "export"),
        ("user/export", "How to export", "user-how-to-export"),
        ("a/b/deploy/index", "Saving the model and loading it again", "b-deploy-saving-the-model"),
        ("faq", "Why does my model not converge?", "faq-model-not-converge"),
        ("faq", "Frequently asked questions about long names", "faq-frequently-asked-questions"),
        ("jit", "On-the-fly tracing of long Python loops", "jit-on-the-fly-tracing"),
        ("faq", "Which of the many options suits my model", "faq-many-options-suits-model"),
        (
            "how_to/optimize_operators_on_the_gpu_with_tensor_cores",
            "Use",
            "optimize-operators-on-the-gpu-use",
        ),
    ],
)
def test_new_labels_are_short_whole_words(docname, title, expected):
    assert label_stem(docname, title) == expected


@pytest.mark.parametrize("is_prefixed", [False, True])
def test_a_title_is_never_used_as_a_label(tmp_path, is_prefixed):
    files = {"p.rst": page("`a <@/q.html#hot-ovens>`__"), "q.rst": "Q\n=\n\nHot ovens\n---------\n"}
    conf = f"autosectionlabel_prefix_document = {is_prefixed}"
    docs = project(tmp_path, files, conf, ["sphinx.ext.autosectionlabel"])
    assert replacements(docs) == [":ref:`a <q-hot-ovens>`"]


@pytest.mark.parametrize(
    ("habit", "options", "role"),
    [
        (":doc:`api` :doc:`api` :ref:`guide` :ref:`setup` :ref:`cafe`", (), "doc"),
        (":doc:`api` :ref:`guide` :ref:`this <guide>`", (), "ref"),
        (":doc:`api`", ("--prefer", "ref"), "ref"),
    ],
)
def test_whole_pages_follow_the_projects_habit(tmp_path, habit, options, role):
    [written] = replacements(project(tmp_path, {"p.rst": page(f"{habit} {LINK}")}), *options)
    assert written.startswith(f":{role}:")


def test_a_numbered_heading_takes_a_label(tmp_path):
    body = "1. Not a heading\n   ----\n\n2. Bake\n-------\n\n`a <@/p.html#bake>`__"
    fixed = Fixed(project(tmp_path, {"p.rst": page(body)}))
    assert "\n.. _p-bake:\n\n2. Bake\n" in fixed["p.rst"]
    fixed.assert_safe()


def test_a_role_does_not_repeat_its_target(tmp_path):
    body = ".. option:: --fast\n\n`--fast <@/p.html#cmdoption-fast>`__"
    assert replacements(project(tmp_path, {"p.rst": page(body)})) == [":option:`--fast`"]


def test_no_first_label_goes_into_a_notebook_that_colab_opens(tmp_path):
    book = "# Book\n\n[Open](https://colab.research.google.com/github/kit)\n\n## Part"
    files = {"a.ipynb": notebook(book), "b.ipynb": notebook(f"(book)=\n{book}")}
    files["p.rst"] = page("`a <@/a.html>`__ `b <@/a.html#part>`__ `c <@/b.html#part>`__")
    docs = project(tmp_path, files, "", ["myst_nb"])
    assert replacements(docs) == [":doc:`a </a>`", "unconvertible", ":ref:`c <b-part>`"]


def test_prose_keeps_its_font(tmp_path):
    body = "`run it <@/api.html#kit.Pass.run>`__ `stir it <@/q.html#stir>`__"
    files = {
        "p.rst": page(body),
        "q.rst": page("Text.\n\n.. _stirring:\n\n.. py:function:: stir()"),
    }
    docs = project(tmp_path, files)
    assert replacements(docs) == [":ref:`stir it <stirring>`"]
    assert replacements(docs, "--everywhere")[0] == ":py:meth:`run it <kit.Pass.run>`"


def test_links_that_are_better_as_urls_are_checked_and_counted(tmp_path):
    both = "[a](@/guide.html) [b](@/gone.html)"
    badge = "[Open](https://colab.research.google.com/github/kit/book.ipynb)"
    module = f'def shown():\n    """{LINK}"""\ndef _other():\n    """See {LINK} @/lost.html"""\n'
    write(tmp_path, {"CHANGELOG.md": f"{both}\n", "kit8.py": module})
    files = {
        "changes.md": "# Changes\n\n```{include} ../CHANGELOG.md\n```\n",
        "changelog.rst": page(f"{LINK} @/ `the docs <@/>`__\n\n.. autofunction:: kit8.shown"),
        "colab.ipynb": notebook(f"# Book\n\n{badge} {both}"),
        "plain.ipynb": notebook("# Book\n\n[a](@/guide.html)"),
    }
    conf = "import os, sys; sys.path.insert(0, os.path.abspath('..'))\nnb_execution_mode = 'off'"
    docs = project(
        tmp_path, files, conf, ["myst_nb", "sphinx.ext.autodoc", "sphinxcontrib_relayviz"]
    )
    warned = [line for line in build(docs, tmp_path / "out", "dummy") if "links check" in line]
    assert sorted(re.search(r"(\w+)\.\w+:\d+:", line)[1] for line in warned) == [
        *("changelog", "changelog", "kit8", "kit8", "plain")
    ]
    outcome = links("fix", docs, "--docstrings", "kit8")
    assert "Converted 4 links" in outcome.err and outcome.out.count("[dead-link]") == 3
    assert (
        "1 in docstrings that no page shows; 1 in files that the code host shows too;"
        " 1 in notebooks that open in Colab; 1 stating an address."
    ) in outcome.err
    assert "Converted 4 links" in links("fix", docs, "--docstrings", "kit8", "--everywhere").err


@pytest.mark.parametrize(
    ("old", "expected"),
    [("old.html", ["/install/index"]), ("old/", ["/more/install"]), ("old", [])],
)
def test_a_redirect_is_followed_as_its_builder_writes_it(tmp_path, old, expected):
    files = {name: page("") for name in ("install/index.rst", "more/install.rst")}
    files["p.rst"] = page(f"`a <@/more/{old}>`__")
    docs = project(
        tmp_path, files, "redirects = {'more/old': '../install/'}", ["sphinx_reredirects"]
    )
    assert replacements(docs, "--prefer", "doc") == [f":doc:`a <{each}>`" for each in expected]


def test_a_heading_in_a_docstring_takes_a_label(tmp_path):
    write(tmp_path, {"kit9.py": '"""Kit.\n\nTimers\n------\n\nSet one.\n"""\n'})
    files = {"p.rst": page("`a <@/p.html#timers>`__\n\n.. automodule:: kit9")}
    conf = "import os, sys; sys.path.insert(0, os.path.abspath('..'))"
    docs = project(tmp_path, files, conf, ["sphinx.ext.autodoc"])
    assert re.search(
        "is in a docstring of .*kit9.py: give --docstrings", findings(docs)[0]["message"]
    )
    fixed = Fixed(docs, "--docstrings", "kit9")
    assert "\n.. _p-timers:\n\nTimers\n" in fixed["../kit9.py"]
    fixed.assert_safe()


def test_links_that_a_page_gets_from_a_string_in_code_are_reported_there(tmp_path):
    module = "def f(): pass\nf.__doc__ = 'See @/guide.html and ' + '@/guide.html#gone now'\n"
    write(tmp_path, {"kit10.py": f"from collections import Counter\n{module}"})
    files = {"p.rst": page(".. autofunction:: kit10.f\n.. autoclass:: kit10.Counter\n   :members:")}
    conf = "import os, sys; sys.path.insert(0, os.path.abspath('..'))"
    docs = project(tmp_path, files, conf, ["sphinx.ext.autodoc"])
    found = findings(docs, "--docstrings", "kit10")
    assert [(each["kind"], each["level"], each["line"]) for each in found] == [
        ("unconvertible", "notice", 3),
        ("dead-link", "warning", 3),
    ]
    assert "--docstrings" not in links("check", docs, "--docstrings", "kit10").err


def test_a_notebook_behind_an_nblink_is_converted(tmp_path):
    write(tmp_path, {"walk.ipynb": notebook("# Walk\n\n[a](@/guide.html) [b](@/gone.html)")})
    files = {"walk.nblink": '{"path": "../walk.ipynb"}'}
    docs = project(tmp_path, files, extensions=["nbsphinx", "nbsphinx_link"])
    assert replacements(docs) == ["[a](guide.rst)", "dead-link"]


def test_markdown_that_another_extension_reads_is_checked_but_not_converted(tmp_path):
    conf = """
        from sphinx.parsers import RSTParser
        class Parser(RSTParser):
            supported = ("markdown",)
        def setup(app):
            app.add_source_suffix(".md", "markdown")
            app.add_source_parser(Parser)
        """
    docs = project(tmp_path, {"p.md": page("@/guide.html @/gone.html")}, conf)
    assert replacements(docs) == ["unconvertible", "dead-link"]


def test_only_a_folder_that_nothing_fills_is_dead(tmp_path):
    paths = "javadoc/", "javadoc", "plots/", "plots/a.html", "old_notes/", "old_notes/plan.html"
    files = {"p.rst": page("\n".join(f"`a <@/{each}>`__" for each in paths))}
    files["Makefile"] = "html:\n\tcp -r ../figures _build/html/plots\n"
    assert replacements(project(tmp_path, files)) == ["unknown-page"] * 2 + ["dead-link"] * 2


def test_a_missing_include_is_not_called_generated(tmp_path):
    docs = project(tmp_path, {"p.md": "# P\n\n```{include} gone.inc\n```\n"}, "", ["myst_parser"])
    assert links("check", docs).err.splitlines()[0] == "Not examined, as missing: gone.inc."


def test_findings_are_where_fix_leaves_them(tmp_path):
    body = "Part\n----\n\n`a <@/p.html#part>`__ and `b <@/gone.html>`__\n\n`c <@/lost.html>`__"
    docs = project(tmp_path, {"p.rst": page(body)})
    places = re.findall(r"p\.rst:(\d+):(\d+): (\S+)", links("fix", docs).out)
    lines = (docs / "p.rst").read_text().splitlines()
    assert len(places) == 2
    for line, column, url in places:
        assert re.match(rf"`\w <{url}>", lines[int(line) - 1][int(column) - 1 :])


def test_annotations_have_their_paths_from_the_repositorys_root(tmp_path):
    docs = project(tmp_path, {"p.rst": page(LINK)})
    git(tmp_path, "init")
    assert links("check", docs, "--format", "github").out.startswith("::warning file=docs/p.rst,")


def test_a_project_is_read_with_no_symbolic_links(tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(1314, "A required privilege is not held by the client")

    write(tmp_path, {"parts/one.inc": f"{LINK}\n", "version.txt": "1.0"})
    files = {"p.rst": page(".. include:: ../parts/one.inc"), "beside_conf.py": ""}
    docs = project(tmp_path, files, "import beside_conf\nversion = open('../version.txt').read()")
    monkeypatch.setattr(os, "symlink", refuse)
    assert "Converted 1 link" in links("fix", docs).err
    assert SITE not in (tmp_path / "parts/one.inc").read_text()
