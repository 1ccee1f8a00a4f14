"""What verifying refuses, and how many readings that takes."""

from collections import Counter

from tests.links.projects import Fixed, findings, links, project, text, write

LINK = "`a <@/guide.html>`__"


def logging_reads(log):
    return f"""
        import os, sys
        sys.path.insert(0, os.path.abspath(".."))
        def note(app, name, text):
            with open({str(log)!r}, "a") as log:
                print(name, file=log)
        def setup(app):
            app.connect("source-read", note)
        """


def test_a_refusal_costs_no_reading_of_another_page(tmp_path):
    many = f"{LINK}\n" * 15
    files = {
        "fine.rst": f"P\n=\n\n{many}",
        "anchor.rst": f"P\n=\n\n{many}\n`Part <@/guide.html>`_\n\nPart\n----\n",
        "contents.rst": f"P\n=\n\n.. contents::\n\n{many}\nA {LINK}\n{'-' * 60}\n",
        "heading.rst": f"P\n=\n\n{many}\nOn @/api.html\n{'-' * 60}\n",
    }
    found = findings(project(tmp_path, files, logging_reads(tmp_path / "log")))
    assert Counter(each["kind"] for each in found) == {"self-link": 60, "unconvertible": 3}
    readings = Counter((tmp_path / "log").read_text().split())
    assert (readings["guide"], readings["fine"], readings["anchor"]) == (1, 2, 2)
    assert readings["heading"] == 3  # as saved, with all, and without the one to blame
    assert readings["contents"] <= 7  # twice as saved, once with all, and four times with a half


def test_only_the_page_that_shows_a_changed_docstring_is_read_again(tmp_path):
    module = f'def one():\n    """One.\n\n    {LINK}\n    """\ndef two():\n    """Two."""\n'
    write(tmp_path, {"kit5.py": module})
    files = {f"{name}.rst": f"P\n=\n\n.. autofunction:: kit5.{name}\n" for name in ("one", "two")}
    docs = project(tmp_path, files, logging_reads(tmp_path / "log"), ["sphinx.ext.autodoc"])
    assert [each["kind"] for each in findings(docs, "--docstrings", "kit5")] == ["self-link"]
    readings = Counter((tmp_path / "log").read_text().split())
    assert (readings["one"], readings["two"]) == (2, 1)


def test_lines_may_move_under_linkcode_but_not_under_a_listing(tmp_path):
    module = 'def f():\n    """See Doc_.\n\n    .. _Doc: @/guide.html\n    """\ndef g(): pass\n'
    write(tmp_path, {"kit6.py": module, "kit7.py": module.replace("See", "Read")})
    conf = """
        import inspect, os, sys
        sys.path.insert(0, os.path.abspath(".."))
        def linkcode_resolve(domain, info):
            found = getattr(sys.modules[info["module"]], info["fullname"])
            return f"https://code.example.org/#L{inspect.getsourcelines(found)[1]}"
        """
    files = {
        "p.rst": "P\n=\n\n.. automodule:: kit6\n   :members:\n   :undoc-members:\n",
        "q.rst": "Q\n=\n\n.. literalinclude:: ../kit7.py\n   :lines: 4-\n",
    }
    docs = project(tmp_path, files, conf, ["sphinx.ext.autodoc", "sphinx.ext.linkcode"])
    outcome = links("fix", docs, "--docstrings", "kit6", "--docstrings", "kit7", "--everywhere")
    assert ":ref:`Doc <guide>`" in (tmp_path / "kit6.py").read_text()
    assert "kit7.py:2:13: the link to" in outcome.out
    assert "the text of a page would change" in outcome.out


def test_a_markdown_link_in_rest_becomes_one_link(tmp_path):
    body = "Read [the guide](@/guide.html), [`Pass`](@/api.html#kit.Pass) or [1] (@/guide.html)."
    docs = project(tmp_path, {"p.rst": f"P\n=\n\n{body}\n"})
    assert links("fix", docs).status == 0
    assert (
        (docs / "p.rst")
        .read_text()
        .endswith("Read :ref:`the guide <guide>`, :py:class:`~kit.Pass` or [1] (:ref:`guide`).\n")
    )


def test_a_label_that_does_harm_takes_no_other_conversion_with_it(tmp_path):
    conf = """
        def setup(app):
            def spoil(app, name, text):
                text[0] = text[0].replace(".. _q-part:", "Spoilt.")
            app.connect("source-read", spoil)
        """
    files = {"p.rst": "P\n=\n\n`a <@/q.html#part>`__\n", "q.rst": f"Q\n=\n\n{LINK}\n\nPart\n----\n"}
    fixed = Fixed(project(tmp_path, files, conf))
    assert fixed["p.rst"] == text(files["p.rst"])
    assert fixed["q.rst"] == "Q\n=\n\n:ref:`a <guide>`\n\nPart\n----\n"
    assert fixed.outcome.out.startswith("p.rst:4:1: the link to")
