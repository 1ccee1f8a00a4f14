"""`show()` in a notebook that is a page, and wherever a notebook's HTML is sanitised."""

import json
import subprocess
from base64 import b64decode
from xml.etree import ElementTree

import nbformat
import pytest
from bs4 import BeautifulSoup
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from pypdf import PdfReader

from tests.display.galleries import CHAIN
from tests.sites import Site, program

CELL = "show(chain('tanh', 'softmax'), compare=chain('tanh', 'sigmoid'), caption='A <b> *change*')"
MYST_NB = "nb_execution_mode = 'off'\nauthor = 'A'\nextensions += ['myst_nb']\n"


@pytest.fixture(scope="module")
def notebook():
    new = nbformat.v4
    cells = [new.new_markdown_cell("# Title"), new.new_code_cell(f"{CHAIN}{CELL}")]
    cells[1].metadata["tags"] = ["remove-input"]
    notebook = new.new_notebook(cells=cells)
    # With no folder to search, the kernel is that of this interpreter.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    return NotebookClient(notebook, km=manager, timeout=300).execute(cleanup_kc=True)


@pytest.fixture(scope="module")
def site(notebook, tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("notebook"), MYST_NB)
    site.write("index.ipynb", nbformat.writes(notebook))
    return site


def test_without_styles_and_scripts_there_is_a_picture_and_no_other_text(notebook):
    (output,) = notebook.cells[1].outputs
    assert b64decode(output.data["image/png"]).startswith(b"\x89PNG")
    html = output.data["text/html"]
    root = ElementTree.fromstring(f"<body>{html}</body>")
    assert b">softmax<" in b64decode(root.find(".//img").get("src").partition("base64,")[2])
    # The worst that a sanitiser does with a script is to show it.
    text = "".join(root.itertext())
    assert text.startswith("A <b> change") and len(text) < 200


def test_html_has_the_diagram_itself_and_its_cards_are_not_indexed(site):
    built = site.clean_build()
    assert set(built.ops()[0]) == {"tanh", "softmax", "sigmoid"}
    index = json.loads(built.read("searchindex.js").partition("(")[2].rpartition(")")[0])
    assert not [word for word in index["terms"] if "tanh" in word or "var" in word]


def test_epub_has_the_image_alone(site):
    page = site.clean_build("epub").read("index.xhtml")
    ElementTree.fromstring(page.encode())
    soup = BeautifulSoup(page, "html.parser")
    assert soup.select("img[src^='data:image/svg']") and not soup.select("script, svg")


def test_pdflatex_takes_it(site):
    folder = site.clean_build("latex").folder
    command = [program("pdflatex", "LaTeX"), "-interaction=nonstopmode", "-halt-on-error", "test"]
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-3000:]
    assert sum(len(page.images) for page in PdfReader(folder / "test.pdf").pages) == 1
