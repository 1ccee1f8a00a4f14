"""Reading a project runs nothing, fetches nothing and writes nothing into it."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sphinxcontrib_relayviz.project.sandbox import read_project
from tests.links.projects import build, findings, links, project, snapshot, write

LINK = "`a <@/guide.html>`_"


def test_real_paths(tmp_path):
    docs = project(tmp_path, {})
    with read_project(docs) as app:
        assert app.env.found_docs == {"index", "guide", "api"}
        assert app.mirror.real(app.srcdir) == docs
    assert not app.srcdir.exists()


def test_what_a_build_generates_stays_out_of_the_tree(tmp_path):
    conf = """
        import os, sys
        sys.path.insert(0, os.path.abspath("../src"))
        for name in ("old.rst", "new.rst"):
            open(name, "w").write("Made\\n====\\n")
        """
    write(tmp_path, {"src/kit3.py": "def f(): pass"})
    files = {
        "p.rst": f"P\n=\n\n{LINK}\n\n.. autosummary::\n   :toctree: stubs\n\n   kit3.f\n",
        "old.rst": "Old\n===\n" + " " * 2**21,
    }
    docs = project(tmp_path, files, conf, ["sphinx.ext.autosummary"])
    saved = snapshot(tmp_path)
    assert len(findings(docs)) == 1
    assert snapshot(tmp_path) == saved


def test_no_label_goes_into_a_generated_page(tmp_path):
    conf = 'open("made.rst", "w").write("Made\\n====\\n\\nPart\\n----\\n")'
    files = {"p.rst": "P\n=\n\n`a <@/made.html>`_ `b <@/made.html#part>`_\n"}
    page, section = findings(project(tmp_path, files, conf))
    assert page["replacement"] == ":doc:`a </made>`"
    assert "needs a label, but is generated" in section["message"]


def test_no_model_or_plot_runs(tmp_path):
    code = f"   open({str(tmp_path / 'ran')!r}, 'w')\n\n"
    page = f"P\n=\n\n.. plot::\n\n{code}.. relay-graph::\n   :name: net\n   :caption: {LINK}\n\n"
    files = {"p.rst": page + code, "q.rst": "Q\n=\n\n`b <@/p.html#net>`_\n"}
    for ours in ([], ["sphinxcontrib_relayviz"]):
        docs = project(tmp_path, files, "", ["matplotlib.sphinxext.plot_directive", *ours])
        replacements = [each["replacement"] for each in findings(docs)]
        assert replacements == [":ref:`a <guide>`", ":ref:`b <net>`"]
        assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("ours", [[], ["sphinxcontrib_relayviz"]])
def test_diagrams_give_their_labels_and_leave_no_cache(tmp_path, ours):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    files = {
        "p.rst": f"P\n=\n\n.. relay-graph::\n   :name: My net\n   :caption: A net\n\n   {code}\n",
        "m.md": f"# M\n\n```{{relay-graph}}\n:name: quiet\n:no-graph:\n\n{code}\n```\n\n"
        "{relay-node}`my net:add` {ref}`my net` [a](@/p.html#my-net)\n",
        "q.rst": "Q\n=\n\n:relay-node:`it <my net:add>` :ref:`b <quiet>` `c <@/m.html#quiet>`_\n"
        ":ref:`d <loud>`\n",
    }
    conf = "relayviz_execute = 'always'\nrelayviz_cache_dir = '../cache'"
    docs = project(tmp_path, files, conf, ["myst_parser", *ours])
    saved = snapshot(tmp_path)
    assert [each["replacement"] or each["message"] for each in findings(docs)] == [
        "{ref}`a <my net>`",
        ":ref:`c <quiet>`",
        "there is no label loud",
    ]
    assert snapshot(tmp_path) == saved
    assert not (tmp_path / "cache").exists()


def test_no_network(tmp_path):
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        conf = f"""
            import contextlib, urllib.request
            url = "http://127.0.0.1:{server.server_port}/"
            intersphinx_mapping = {{"other": (url, None)}}
            with contextlib.suppress(OSError):
                urllib.request.urlopen(url)
            """
        files = {"p.rst": "P\n=\n\n:ref:`other:x` :ref:`elsewhere`\n"}
        (finding,) = findings(project(tmp_path, files, conf, ["sphinx.ext.intersphinx"]))
        server.shutdown()
    assert requests == []
    assert (finding["level"], finding["original"]) == ("notice", ":ref:`elsewhere`")


def test_doctrees_spare_the_pages_that_have_not_changed(tmp_path):
    conf = f"""
        def setup(app):
            log = {str(tmp_path / "read.log")!r}
            app.connect("source-read", lambda app, name, text: print(name, file=open(log, "a")))
        """
    docs = project(tmp_path, {"p.rst": "P\n=\n"}, conf)
    build(docs, tmp_path / "out")
    (tmp_path / "read.log").unlink()
    write(docs, {"p.rst": f"P\n=\n\n{LINK}\n"})
    assert len(findings(docs, "--doctrees", tmp_path / "out/doctrees")) == 1
    assert set((tmp_path / "read.log").read_text().split()) == {"p"}


def test_doctrees_of_a_build_with_other_options_or_damaged(tmp_path):
    docs = project(tmp_path, {"p.rst": f"P\n=\n\n|release| {LINK}\n"})
    build(docs, tmp_path / "out", overrides={"release": "2"})
    doctrees = tmp_path / "out/doctrees"
    assert findings(docs, "--doctrees", doctrees) == findings(docs)
    (doctrees / "environment.pickle").write_text("damaged")
    assert links("fix", docs, "--doctrees", doctrees).status == 0
    assert ":ref:`a <guide>`" in (docs / "p.rst").read_text()
