"""The same diagram in each builder, from each kind of source."""

import re
import subprocess
import zipfile

import pytest
from pypdf import PdfReader
from tvm import relay
from tvm.relay import testing

from tests.sites import PLAIN, Site, directive, program

ODD = 'a"b\\N<i>&amp;[c]:d{e}%_$é'


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("book") / "mes modèles", "numfig = True\nauthor = 'A'")
    site.save("resnet.json", testing.resnet.get_net(1, 1000, 50))
    site.save("odd.json", relay.exp(relay.var(ODD, shape=(2,))))
    passes = "from tvm import relay\nrelay.var('x', shape=(2,)) * relay.exp(relay.const(1.0))"
    site.page(
        "part/models",
        directive(argument="/resnet.json", name="resnet", caption="A *deep* net"),
        directive(argument="/resnet.json", detail="ops", alt="Tall", width="100%", caption="Wide"),
        directive(passes, passes="FoldConstant, FoldConstant", caption="Folding"),
    )
    site.page("prose", "No diagram.\n")
    site.page(
        "index",
        "See :numref:`resnet`, :ref:`resnet` and :relay-node:`pool <resnet:nn.max_pool2d>`.\n\n",
        directive(argument="odd.json", width="50%", align="right", **{"class": "mine"}),
        directive(argument="odd.json", scale=200),
    )
    return site


@pytest.mark.parametrize(
    ("builder", "page"),
    [("html", "part/models.html"), ("dirhtml", "part/models/index.html"), ("singlehtml", "")],
)
def test_html_has_inline_svg_in_a_figure_that_references_reach(book, builder, page):
    built = book.clean_build(builder, "-n")
    index, models = built.soup(), built.soup(page or "index.html")
    figure = models.select_one("figure.relay-graph#resnet")
    assert figure.svg["viewbox"]
    assert re.fullmatch(r"\d+ operators, 1×3×224×224 to 1×1000", figure.svg["aria-label"])
    assert figure.figcaption.em.text == "deep"
    assert models.select_one("svg[aria-label=Tall]")
    links = index.select_one("p:-soup-contains('See')").select("a")
    assert [link.text for link in links] == ["Fig. 1", "A deep net", "pool"]
    assert all(models.find(id=link["href"].rpartition("#")[2]) for link in links)
    ids = [each["id"] for each in models.select("figure [id]")]
    assert len(ids) == len(set(ids))
    assert all(models.find(id=link["href"][1:]) for link in models.select("svg a"))


def test_figure_options_and_odd_names_in_html(book):
    built = book.clean_build()
    first, second = built.soup().select("figure.relay-graph")
    assert {"align-right", "mine"} <= set(first["class"])
    assert "width: 50%" in first["style"]
    assert second.svg["width"] == f"{2 * int(second.svg['viewbox'].split()[2])}px"
    assert first.select_one(".rv-input text").text == ODD
    assert "relayviz.js" in built.read("index.html")
    assert "relayviz." not in built.read("prose.html")
    assert "viewbox" not in built.read("searchindex.js").lower()


@pytest.mark.parametrize(("builder", "file"), [("text", "part/models.txt"), ("man", "test.1")])
def test_text_and_man_get_a_listing(book, builder, file):
    text = " ".join(book.clean_build(builder).read(file).split())
    assert "%0 = data 1×3×224×224 float32" in text
    assert "FoldConstant changed nothing" in text


def test_epub_passes_epubcheck(book):
    checker, java = program("epubcheck", "epubcheck"), program("java", "Java")
    book.clean_build("epub")
    path = book.folder / "out/epub/Test.epub"
    assert sum(name.endswith(".svg") for name in zipfile.ZipFile(path).namelist()) > 8
    # Debian's is a bare jar, which runs only where the kernel has been told how.
    command = [java, "-jar", checker] if zipfile.is_zipfile(checker) else [checker]
    done = subprocess.run([*command, "--failonwarnings", path], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_latex_gets_vector_pictures_that_fit_the_page(book):
    latexmk = program("latexmk", "LaTeX")
    folder = book.clean_build("latex").folder
    command = [latexmk, "-pdf", "-interaction=nonstopmode", "-halt-on-error", "test.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-3000:]
    log = (folder / "test.log").read_text("latin-1")
    assert not re.findall(r"Overfull.*|Float too large.*|.*undefined on input.*", log)
    pages = PdfReader(folder / "test.pdf").pages
    text = "".join(page.extract_text() for page in pages)
    assert ODD in text
    assert "[1] " in text
    assert not any(page.images for page in pages)


def test_myst_docstrings_and_files_as_people_save_them_give_the_same_diagram(plain):
    plain.configure(f"""{PLAIN}
import os, sys
sys.path.insert(0, os.path.abspath("."))
extensions += ["myst_parser", "sphinx.ext.autodoc"]
""")
    code = "def f():\n    return chain('é', 'b')\nf()"
    block = directive(code, highlight="b")
    rst = f"Title\n=====\n\n{block}"
    plain.write("lf.rst", rst)
    plain.write("windows.rst", "\ufeff" + rst.replace("\n", "\r\n"))
    plain.write("tabs.rst", rst.replace("       ", "\t\t").replace("   ", "\t"))
    fence = f"# Title\n\n```{{relay-graph}}\n:highlight: b\n\n{code}\n```\n"
    plain.write("fence.md", fence)
    plain.write("yaml.md", fence.replace(":highlight: b", "---\nhighlight: b\n---"))
    plain.write("crlf.md", "\ufeff" + fence.replace("    ", "\t").replace("\n", "\r\n"))
    plain.write("kit.py", f'def f():\n    """Does.\n\n{block}"""\n')
    plain.page("docstring", ".. autofunction:: kit.f\n")
    plain.write("model.py", "\ufeff" + code.replace("    ", "\t").replace("\n", "\r\n"))
    plain.page("file", directive(argument="model.py", highlight="b", include_source=""))
    plain.page("index")
    built = plain.clean_build()
    assert built.ops("lf.html") == [["é", "b"]]
    for page in ("windows", "tabs", "fence", "yaml", "crlf", "docstring", "file"):
        assert built.soup(f"{page}.html").figure == built.soup("lf.html").figure, page


def test_a_style_callback_paints_cards_and_a_change_to_it_shows(plain):
    plain.page("index", directive("chain('a', 'b')"))
    for colour in ("#ff0000", "#00ff00"):
        plain.configure(f"""{PLAIN}
def relayviz_node_style(node):
    if node.op == "b":
        return {{"fillcolor": {colour!r}, "shape": "ellipse", "tooltip": "<mine>"}}
""")
        soup = plain.clean_build().soup()
        assert soup.select_one("[data-op=b] ellipse")["fill"] == colour
        assert soup.select_one("[data-op=b] title").text == "<mine>"
        assert soup.select_one("[data-op=a] .rv-box")


def test_a_system_dot_can_stand_in(plain):
    plain.configure(f"{PLAIN}relayviz_dot = {program('dot', 'Graphviz')!r}")
    plain.page("index", directive("chain('a', 'b')"))
    assert plain.clean_build().ops() == [["a", "b"]]
    [picture] = plain.clean_build("latex").folder.glob("relayviz-*.pdf")
    assert PdfReader(picture).pages[0].extract_text().split()[:3] == ["x", "a", "b"]
