"""`relayviz cache prune`, against the caches of real builds."""

import errno
import os
import shutil
from collections import Counter
from pathlib import Path

import pytest

from sphinxcontrib_relayviz.cache.keys import key_of
from sphinxcontrib_relayviz.cache.store import Store
from sphinxcontrib_relayviz.cli import main
from tests.cli.calls import relayviz
from tests.environments import NO_TVM, RELAX, ROOT
from tests.sites import PLAIN, Site, directive

CACHED = f'{PLAIN}relayviz_cache_dir = "cache"\n'
UNUSED = key_of("unused")


def files(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def kinds(folder):
    return Counter(name.partition("/")[0] for name in files(folder))


def prune(*arguments, python=NO_TVM):
    called = relayviz("cache", "prune", *arguments, python=python)
    assert called.status == 0, called.errors
    return called


def add_unused(cache):
    store = Store(Path(cache))
    store.put("graphs", UNUSED, "text")
    return store.path("graphs", UNUSED)


def assert_prunes_only_the_unused(site, cache="cache", *arguments, **options):
    """And that a build which may run nothing then gives the same pages."""
    cache = site.source / cache
    built, before = site.clean_build("html", *arguments), files(cache)
    assert set(kinds(cache)) == {"graphs", "drawings", "layouts"}
    add_unused(cache)
    prune(site.source, **options)
    assert files(cache) == before
    again = site.clean_build("html", "-D", "relayviz_execute=cached", *arguments, out="again")
    assert pages(again) == pages(built)
    return again


def pages(built):
    return {name: data for name, data in files(built.folder).items() if name.endswith(".html")}


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path / "projèct", CACHED)


def test_what_stays_is_what_a_fresh_build_of_each_target_makes(site):
    def write(word, direction):
        site.write("part/model.py", "import helper\nchain(helper.OP)")
        site.write("part/helper.py", "OP = 'helped'")
        site.write("saved.json", (ROOT / "tests/fixtures/format1/schedule.json").read_text())
        site.page(
            "part/page",
            directive(f"a = '{word}'", context="", no_graph=""),
            directive("chain(a, 'b')", context="", name="linked"),
            directive(argument="model.py"),
            directive(argument="/saved.json", view="schedule"),
        )
        turned = directive("chain('c', 'd', 'e')", direction=direction)
        site.page("index", turned, ":relay-node:`linked:b`\n")

    def build_all(*arguments, **options):
        builders = ("html", "latex", "epub", "text")
        return [site.clean_build(builder, *arguments, **options) for builder in builders]

    cache = site.source / "cache"
    site.page("gone", directive("chain('gone', 'for', 'good', 'now')"))
    write("old", "LR")
    build_all(out="old")
    (site.source / "gone.rst").unlink()
    write("new", "TB")
    html, *_ = build_all()
    before = files(cache)
    fresh = site.folder / "fresh"
    build_all("-D", f"relayviz_cache_dir={fresh}", out="fresh-out")

    listed = prune(site.source, "--dry-run")
    assert files(cache) == before
    unused = before.keys() - files(fresh).keys()
    assert set(listed.out.splitlines()) == {str(cache / name) for name in unused}
    assert {name.partition("/")[0] for name in unused} == {"graphs", "drawings", "layouts"}

    assert "3 graphs" in prune(site.source).errors
    assert files(cache) == files(fresh)
    again = site.clean_build("html", "-D", "relayviz_execute=cached", out="again", python=NO_TVM)
    # The figures alone, since that interpreter may have another Sphinx.
    for page in ("index.html", "part/page.html"):
        assert again.soup(page).select("figure") == html.soup(page).select("figure")
    assert again.ops("part/page.html")[0] == ["new", "b"]
    assert prune(site.source).errors.startswith("Nothing removed")


def test_it_runs_no_model_and_writes_nothing(site):
    site.configure(f'{CACHED}relayviz_execute = "always"')
    site.page("index", directive(f"open({str(site.folder / 'ran')!r}, 'w')\nchain('a')"))
    before = files(site.folder)
    assert prune(site.source).errors.startswith("There is no cache")
    assert files(site.folder) == before


def test_other_files_stay(site):
    site.page("index", "Text.\n")
    others = {
        "README.md": b"Ours.",
        "graphs/notes.txt": b"relayviz-cache 1\n",
        f"graphs/{key_of('foreign')}.txt": b"Not an entry.",
        f"graphs/{key_of('newer')}.txt": b"relayviz-cache 2\n",
    }
    for name, data in others.items():
        site.write(f"cache/{name}", data)
    add_unused(site.source / "cache")
    assert prune(site.source).errors.startswith("Removed 1 graph from")
    assert files(site.source / "cache") == others


def test_an_entry_that_cannot_be_removed_is_reported(site, monkeypatch, capsys):
    site.page("index", "Text.\n")
    unused, unlink = add_unused(site.source / "cache"), Path.unlink

    # Permissions do not hold for root, whom tests may run as.
    def refuse(path, **options):
        if path == unused:
            raise PermissionError(errno.EACCES, "Permission denied")
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", refuse)
    assert main(["cache", "prune", str(site.source)]) == 1
    said = capsys.readouterr().err
    assert f"cannot remove entries from {unused.parent}: Permission denied" in said


def test_a_stale_graph_stays(site):
    site.page("index", directive(argument="model.py"))
    site.write("model.py", "chain('a')")
    site.clean_build()
    site.write("model.py", "chain('b')")
    prune(site.source)
    assert kinds(site.source / "cache") == {"graphs": 1}


def test_a_conf_py_that_uses_its_own_path(site):
    conf = """
        import pathlib, sys
        here = pathlib.Path(__file__).resolve().parent
        sys.path.insert(0, str(here.parent / "library"))
        relayviz_setup += f"HERE = {str(here)!r}"
        relayviz_cache_dir = here.parent / ".cache"
    """
    site.configure(PLAIN + conf.replace("\n        ", "\n"))
    site.write("../library/ops.py", "OP = 'a'")
    site.page("index", directive("import ops\nchain(ops.OP)"))
    assert_prunes_only_the_unused(site, "../.cache")


def test_linked_folders_and_files(site):
    site.write("../common/model.py", "chain('a')")
    site.write("../common/page.rst", f"Page\n====\n\n{directive(argument='model.py')}")
    os.symlink("../common", site.source / "part")
    os.symlink("../common/model.py", site.source / "alias.py")
    site.page("index", directive(argument="alias.py"), ".. toctree::\n\n   part/page\n")
    assert_prunes_only_the_unused(site)


def test_the_layouts_of_styled_drawings_stay(site):
    site.configure(
        f"{CACHED}relayviz_node_style = 'looks.style'\nimport sys, os\nsys.path.append(os.getcwd())"
    )
    site.write("looks.py", "def style(node): return None")
    site.page("index", directive("chain('a')"))
    assert_prunes_only_the_unused(site)


def test_a_gallerys_pages_count(site):
    gallery = {
        "examples_dirs": "../examples",
        "gallery_dirs": "gallery",
        "image_scrapers": ("sphinxcontrib_relayviz",),
        "write_computation_times": False,
        "min_reported_time": 1e9,
    }
    site.configure(
        f"{CACHED}extensions += ['sphinx_gallery.gen_gallery']\nsphinx_gallery_conf = {gallery}"
    )
    site.write("../examples/GALLERY_HEADER.rst", "Examples\n========\n")
    text = directive("chain('in_text')")
    code = "from tvm import relay\nfrom sphinxcontrib_relayviz import show\n"
    site.write(
        "../examples/plot_a.py",
        f'"""\nA\n=\n\nText.\n\n{text}"""\n{code}show(relay.exp(relay.var("x", shape=(2,))))\n',
    )
    site.page("index", ".. toctree::\n\n   gallery/index\n")
    again = assert_prunes_only_the_unused(site, python=RELAX)
    assert again.ops("gallery/plot_a.html") == [["in_text"], ["exp"]]

    shutil.rmtree(site.source / "gallery")  # As in a fresh clone.
    prune(site.source, python=RELAX)
    assert kinds(site.source / "cache")["graphs"] == 1 and not (site.source / "gallery").exists()


@pytest.mark.parametrize(
    ("cache", "words"),
    [
        ("docs/_build/doctrees/relayviz-cache", "docs"),
        ("docs/_build/html/.doctrees/relayviz-cache", "docs"),
        ("build/doctrees/relayviz-cache", "source"),
        ("trees/relayviz-cache", "docs --doctrees trees"),
        ("kept", "docs --cache-dir kept"),
        ("settings/cache", "docs --conf-dir settings"),
    ],
)
def test_finding_the_cache(cache, words, tmp_path):
    site = Site(tmp_path)
    site.page("index", "Text.\n")
    shutil.copytree("docs", "source")
    site.write("../settings/conf.py", Path("docs/conf.py").read_text() + CACHED)
    unused = add_unused(cache)
    prune(*words.split())
    assert not unused.exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("absent", "absent is not a folder"),
        ("build", "name its folder with --conf-dir"),
        ("docs", "Name the doctree folder with --doctrees"),
    ],
)
def test_a_wrong_call(words, message, tmp_path):
    Site(tmp_path).page("index", "Text.\n")
    anothers = add_unused("build/doctrees/relayviz-cache")
    called = relayviz("cache", "prune", words)
    assert called.status == 2 and message in called.errors and anothers.exists()


@pytest.mark.parametrize(
    ("conf", "text", "message"),
    [
        ("if", "", "SyntaxError"),
        ("extensions += ['absent']", "", "absent"),
        ("extensions = []", "", "does not have sphinxcontrib_relayviz in its extensions"),
        ("relayviz_dot = 'absent'", directive(argument="saved.json"), "cannot run Graphviz"),
        ("", ".. include:: absent.inc\n", 'index.rst:4: Problems with "include"'),
        ("", ".. tabs::\n\n   Text.\n", 'index.rst:4: Unknown directive type "tabs"'),
        ("", directive("chain('a')", detial="ops"), "index.rst:4: relay-graph: unknown option"),
        ("", directive("chain('a')", env="other"), "index.rst:4: relay-graph: option env"),
        ("extensions += ['sphinx.ext.autodoc']", ".. automodule:: tvm\n", "No module named 'tvm'"),
    ],
)
def test_nothing_is_removed_unless_the_project_is_read_whole(site, conf, text, message):
    site.configure(CACHED + conf)
    site.page("index", text)
    site.write("saved.json", (ROOT / "tests/fixtures/format1/schedule.json").read_text())
    unused = add_unused(site.source / "cache")
    called = relayviz("cache", "prune", site.source, python=NO_TVM)
    assert called.status == 1 and unused.exists()
    assert message in called.errors and called.errors.endswith("Nothing was removed.\n")


def test_a_page_that_cannot_be_opened_stops_it_unless_it_is_excluded(site):
    site.page("index", "A :doc:`mere warning <absent>`, and an *unclosed star.\n")
    os.symlink("nowhere", site.source / "lost.rst")
    unused = add_unused(site.source / "cache")
    called = relayviz("cache", "prune", site.source)
    assert called.status == 1 and "lost.rst: No such file" in called.errors and unused.exists()
    site.configure(f"{CACHED}exclude_patterns = ['lost.*']")
    prune(site.source)
    assert not unused.exists()
