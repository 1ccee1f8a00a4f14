"""`show()` in a gallery, in every builder."""

import shutil
import subprocess

import pytest
from pypdf import PdfReader

from tests.display.galleries import CHAIN, Gallery, thumbnails
from tests.sites import program

API = """
.. py:function:: tvm.relay.nn.relu(data)

See :ref:`grown`, :numref:`grown` and :relay-node:`its card <grown:tanh>`.
"""
MODEL = '''
    import matplotlib.pyplot as plt
    import tvm
    from tvm import relay
    from sphinxcontrib_relayviz import show

    with open("runs.txt", "a") as runs:
        runs.write("run ")
    x = relay.var("x", shape=(1, 4))
    mod = tvm.IRModule.from_expr(relay.nn.relu(x))
    show(mod, class_=["wide", "pale"], alt="a <b> & c", width="300px", align="left")
    mod["main"] = relay.Function([x], relay.tanh(relay.nn.relu(x)))
    show(mod, name="grown", caption="""Café with *one*
        more""", compare=relay.nn.relu(x), highlight=("tanh",
        "nn.relu"))

    # %%
    # A plot
    plt.plot([1, 2])
    show(relay.exp(x) + relay.exp(x), passes=[relay.transform.EliminateCommonSubexpr()])

    # %%
    # .. relay-graph::
    #
    #    from tvm import relay
    #    relay.sigmoid(relay.var("y", shape=(2,)))
    '''


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    gallery = Gallery(tmp_path_factory.mktemp("book"), "numfig = True")
    gallery.tutorial("model", MODEL)
    gallery.write("index.rst", f"Title\n=====\n{API}\n.. toctree::\n\n   auto/index\n")
    gallery.html = gallery.clean_build()
    return gallery


def test_each_diagram_stands_once_after_its_cell_as_it_was_at_the_call(book):
    assert [set(ops) for ops in book.html.ops("auto/model.html")] == [
        {"nn.relu"},
        {"nn.relu", "tanh"},
        {"exp", "add"},
        {"sigmoid"},
    ]
    page = book.html.soup("auto/model.html")
    parts = page.select(".highlight-Python, figure, img.sphx-glr-single-img, .sphx-glr-script-out")
    assert [each.name for each in parts] == ["div", *["figure"] * 2, "div", "img", *["figure"] * 2]
    assert page.select_one("script[src*='relayviz.js']")


def test_options_labels_and_operator_links_reach_the_page(book):
    first, second, *_ = book.html.soup("auto/model.html").select("figure.relay-graph")
    assert {"wide", "pale", "align-left"} <= set(first["class"])
    assert (first.svg["aria-label"], first["style"]) == ("a <b> & c", "width: 300px")
    assert first.select_one("[data-op='nn.relu'] a")["href"] == "../index.html#tvm.relay.nn.relu"
    assert second.select_one(".caption-text").text == "Café with one more"
    assert [card["data-op"] for card in second.svg.select(".rv-added")] == ["tanh"]
    assert len(second.svg.select(".rv-highlight")) == 2
    links = book.html.soup().select("p > a[href^='auto/model.html#']")
    assert [link.text for link in links] == ["Café with one more", "Fig. 1", "its card"]
    assert second["id"] == "grown"
    assert second.find(id=links[2]["href"].partition("#")[2])


def test_the_first_diagram_is_the_thumbnail(book):
    (thumbnail,) = thumbnails(book.html)
    assert ">relu<" in thumbnail.read_text("utf-8")
    assert ">tanh<" not in thumbnail.read_text("utf-8")


def test_latex_is_built_from_the_gallery_that_html_cached(book):
    latexmk = program("latexmk", "LaTeX")
    folder = book.clean_build("latex", out="print").folder
    command = [latexmk, "-pdf", "-interaction=nonstopmode", "-halt-on-error", "test.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-3000:]
    text = "".join(page.extract_text() for page in PdfReader(folder / "test.pdf").pages)
    assert "1×4 float32" in text
    assert "EliminateCommonSubexpr: 3" in text
    assert (book.source / "tutorials/runs.txt").read_text() == "run "


def test_the_other_builders_draw_from_the_cached_gallery(gallery):
    """With no plot, since the gallery cannot write matplotlib's as text."""
    gallery.tutorial("a", CHAIN, "show(chain('tanh'))\n")
    gallery.clean_build()
    gallery.settle("relayviz_execute = 'cached'", plot_gallery=False)
    assert "= tanh(" in gallery.clean_build("text").read("auto/a.txt")
    assert gallery.clean_build("singlehtml").ops() == [["tanh"]]
    epub = gallery.build("epub")  # It warns of the downloads, which it cannot hold.
    image = epub.soup("auto/a.xhtml").select_one("figure.relay-graph img")
    assert ">tanh<" in epub.read(f"auto/{image['src']}")


def test_a_cached_gallery_can_move_to_another_folder(book, tmp_path):
    moved = Gallery(tmp_path)
    shutil.copytree(book.source, moved.source, dirs_exist_ok=True)
    assert moved.clean_build().ops("auto/model.html") == book.html.ops("auto/model.html")
    assert (moved.source / "tutorials/runs.txt").read_text() == "run "


def test_parallel_tutorials_keep_their_own_diagrams(gallery):
    gallery.settle(parallel=2)
    for name in "abc":
        gallery.tutorial(name, CHAIN, f"show(chain('{name}'))\n# %%\nshow(chain('{name}2'))\n")
    built = gallery.clean_build("html", "-j", "2")
    for name, thumbnail in zip("abc", thumbnails(built), strict=True):
        assert built.ops(f"auto/{name}.html") == [[name], [f"{name}2"]]
        assert f">{name}<" in thumbnail.read_text("utf-8")


def test_a_diagram_never_strays_into_another_tutorial(gallery):
    gallery.settle(
        expected_failing_examples=["tutorials/a.py"], within_subsection_order="FileNameSortKey"
    )
    defer = "# sphinx_gallery_defer_figures\n"
    gallery.tutorial("a", CHAIN, "show(chain('failed'))\n1 / 0\n")
    gallery.tutorial("b", CHAIN, f"show(chain('left'))\n{defer}")
    gallery.tutorial("c", CHAIN, f"show(chain('early'))\n{defer}# %%\nshow(chain('late'))\n")
    built = gallery.clean_build()
    assert [built.ops(f"auto/{name}.html") for name in "abc"] == [[], [], [["early"], ["late"]]]


def test_a_program_that_a_tutorial_starts_prints_its_listing(gallery):
    child = f"{CHAIN}show(chain('child'))"
    run = f"subprocess.check_output([sys.executable, '-c', {child!r}], text=True)"
    gallery.tutorial("a", f"import subprocess, sys\nprint({run})\n")
    assert "= child(" in gallery.clean_build().read("auto/a.html")


def test_thumbnail_numbers_count_diagrams_and_plots_alike(gallery):
    cells = """
        import matplotlib.pyplot as plt
        show(chain("one"))
        # %%
        plt.plot([1])
        # %%
        show(chain("three"))
        """
    for number in (2, 3):
        gallery.tutorial(
            f"t{number}", CHAIN, cells, f"# sphinx_gallery_thumbnail_number = {number}\n"
        )
    plot, diagram = thumbnails(gallery.clean_build())
    assert plot.suffix == ".png"
    assert ">three<" in diagram.read_text("utf-8")


def test_with_execution_off_names_still_resolve_and_a_later_run_draws(gallery):
    gallery.settle("numfig = True")
    gallery.tutorial(
        "a",
        CHAIN,
        """
        show(chain("one"), name="first", caption="The " + "first")
        show(chain("two"))

        # %%
        # See :ref:`first`, :numref:`last` and :relay-node:`a card <first:one>`.
        if True:
            show(chain("three"), name="last", caption="The last")
        """,
    )
    built = gallery.clean_build("html", "-D", "plot_gallery=0")
    figures = built.soup("auto/a.html").select("figure.relay-graph:has(.rv-placeholder)")
    assert [figure["id"] for figure in figures] == ["first", "last"]

    built = gallery.clean_build()
    assert built.ops("auto/a.html") == [["one"], ["two"], ["three"]]
    assert [each.suffix for each in thumbnails(built)] == [".svg"]
    # What has been run stays, when execution is off again.
    assert len(gallery.clean_build("html", "-D", "plot_gallery=0").ops("auto/a.html")) == 3


def test_the_projects_defaults_apply_unless_they_need_code(gallery):
    gallery.settle("relayviz_options = {'highlight': 'b', 'var': 'mod', 'context': True}")
    gallery.tutorial("a", CHAIN, "show(chain('a', 'b'))\nshow(chain('a', 'b'), highlight='a')\n")
    cards = gallery.clean_build().soup("auto/a.html").select(".rv-highlight")
    assert [card["data-op"] for card in cards] == ["b", "a"]


def test_a_cached_tutorial_runs_again_when_a_default_changes_what_it_saves(gallery):
    gallery.tutorial("a", CHAIN, "show(chain('exp'))\nopen('runs', 'a').write('.')\n")
    runs = gallery.source / "tutorials/runs"
    for defaults, expected in (({}, "."), ({"costs": True}, "."), ({"inner-passes": True}, "..")):
        gallery.settle(f"relayviz_options = {defaults}")
        gallery.clean_build()
        assert runs.read_text() == expected
