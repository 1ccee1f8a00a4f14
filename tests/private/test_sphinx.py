"""Fails when Sphinx changes a private part that we use."""

import pickle
from contextlib import contextmanager

import pytest
from sphinx.util.docutils import docutils_namespace

from sphinxcontrib_relayviz.private.sphinx import HookedBuilder, HookedSphinx, set_in_conf


class Builder(HookedBuilder):
    def init(self):
        self.calls = []

    @contextmanager
    def reading(self, docname):
        self.calls.append(f"begin {docname}")
        yield
        self.calls.append(f"end {docname}")

    def saves(self, docname, doctree):
        self.calls.append(doctree.astext())
        return docname == "index"


class Application(HookedSphinx):
    def __init__(self, root, earlier=None):
        self.earlier = earlier
        folders = (root, root, root / "out", root / "doctrees")
        super().__init__(*folders, "dummy", {"project": "Overridden"}, None, None)

    def preload_builder(self, name):
        self.add_builder(Builder, override=True)

    def earlier_environment(self):
        if self.earlier:
            self.earlier.setup(self)
        return self.earlier


@pytest.fixture
def app(tmp_path):
    for name, text in {"conf.py": "project = 'Own'", "index.rst": "One", "z.rst": "Two"}.items():
        (tmp_path / name).write_text(text)
    with docutils_namespace():
        app = Application(tmp_path)
        app.builder.read()
        yield app


def test_sphinx_still_keeps_the_values_of_conf_py(app):
    assert app.config.project == "Overridden"
    assert set_in_conf(app.config, "project") == "Own"
    assert set_in_conf(app.config, "author") is None


def test_sphinx_still_reads_and_saves_through_the_methods_that_we_override(app):
    assert app.builder.calls == ["begin index", "One", "end index", "begin z", "Two", "end z"]
    assert [path.name for path in app.doctreedir.iterdir()] == ["index.doctree"]


def test_sphinx_still_takes_our_environment_and_does_not_read_its_pages_again(app):
    earlier = pickle.loads(pickle.dumps(app.env))
    again = Application(app.srcdir, earlier)
    assert again.env is earlier
    assert again.builder.read() == ["z"]  # whose doctree was not saved
