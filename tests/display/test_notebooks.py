"""The notebooks that readers download: their links, and their diagrams in a real kernel."""

import zlib
from zipfile import ZipFile

import nbformat
import pytest
from bs4 import BeautifulSoup
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

from tests.display.galleries import CHAIN

BASE = "https://docs.example.org/v1"
GUIDE = """:orphan:

.. _setup:

Set [it] up
===========

.. py:function:: kit.run()
"""
PROSE = """
    show(chain("a"), name="here", caption="A chain")

    # %%
    # See :ref:`setup`, :ref:`these
    # steps <setup>`, :doc:`/guide`, :py:func:`~kit.run`, :py:func:`kit.gone`,
    # :any:`here` and :ref:`far`. Not ``setup``, nor :samp:`setup`.
    #
    # .. code-block:: rst
    #
    #    :doc:`/guide`
    print(":ref:`setup`")
    """


def downloads(built, name):
    """The text of that notebook, and of its copy in each archive."""
    texts = [path.read_text("utf-8") for path in built.folder.glob(f"_downloads/*/{name}")]
    for path in built.folder.glob("_downloads/*/*.zip"):
        with ZipFile(path) as archive:
            texts += [archive.read(m).decode() for m in archive.namelist() if m.endswith(name)]
    return texts


@pytest.fixture
def linked(gallery):
    header = b"# Sphinx inventory version 2\n# Project: P\n# Version: 1\n# zlib\n"
    gallery.write("p.inv", header + zlib.compress(b"far std:label -1 far.html#$ Far away\n"))
    gallery.conf = """
        extensions += ["sphinx.ext.intersphinx"]
        intersphinx_mapping = {"p": ("https://p.example.org/", "p.inv")}
        """
    gallery.write("guide.rst", GUIDE)
    gallery.write("tutorials/more/GALLERY_HEADER.rst", "More\n====\n")
    gallery.tutorial("more/a", CHAIN, PROSE)
    return gallery


@pytest.mark.parametrize(
    ("builder", "setting", "page"),
    [
        ("html", f"html_baseurl = '{BASE}'", ".html"),
        ("dirhtml", f"relayviz_base_urls = ['{BASE}/']", "/"),
    ],
)
def test_roles_become_links_in_every_download(linked, builder, setting, page):
    linked.settle(linked.conf + setting)
    first, *others = downloads(linked.clean_build(builder), "a.ipynb")
    assert others == [first, first]
    notebook = nbformat.reads(first, 4)
    nbformat.validate(notebook)
    *_, prose, code = (cell.source for cell in notebook.cells)
    guide = f"{BASE}/guide{page}"
    assert " ".join(prose.split()) == (
        rf"See [Set \[it\] up]({guide}#setup), [these steps]({guide}#setup), "
        rf"[Set \[it\] up]({guide}), [`run()`]({guide}#kit.run), :py:func:`kit.gone`, "
        f"[A chain]({BASE}/auto/more/a{page}#here) and "
        "[Far away](https://p.example.org/far.html#far). Not ``setup``, nor :samp:`setup`. "
        "```rst :doc:`/guide` ```"
    )
    assert code == 'print(":ref:`setup`")'


def test_a_cached_notebook_follows_a_label_that_moves(linked):
    linked.settle(linked.conf)
    original = downloads(linked.clean_build(), "a.ipynb")
    assert original == [(linked.source / "auto/more/a.ipynb").read_text("utf-8")] * 3

    linked.settle(f"{linked.conf}html_baseurl = '{BASE}'")
    linked.clean_build()
    linked.write("guide.rst", ":orphan:\n\nGuide\n=====\n")
    linked.write("moved.rst", GUIDE)
    for _ in range(2):
        texts = downloads(linked.clean_build(), "a.ipynb")
        assert [f"[these steps]({BASE}/moved.html#setup)" in text for text in texts] == [True] * 3


def test_the_downloaded_notebook_draws_in_a_kernel(gallery, tab):
    gallery.tutorial(
        "a",
        """
        from tvm import relay
        from sphinxcontrib_relayviz import show

        x = relay.var("x", shape=(1, 4))
        show(relay.exp(x), name="same", caption="``exp`` of <x> & *more*")
        # %%
        for _ in range(2):
            show(relay.tanh(x), compare=relay.exp(x))
        # %%
        from tvm.relay import testing
        show(testing.resnet.get_net(1, 10, 18))
        """,
    )
    notebook = nbformat.reads(downloads(gallery.clean_build(), "a.ipynb")[0], 4)
    # With no folder to search, the kernel is that of this interpreter.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    NotebookClient(notebook, km=manager, timeout=300).execute(cleanup_kc=True)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.output_type for output in outputs] == ["display_data"] * 4
    assert "= exp(" in outputs[0].data["text/plain"]

    pages = [output.data["text/html"] for output in outputs]
    soup = BeautifulSoup("".join(pages), "html.parser")
    assert not soup.select("a")  # JupyterLab would try to open them as files.
    ids = [each["id"] for each in soup.select("[id]")]
    assert len(ids) == len(set(ids)) >= 3
    tab.set_content("".join(pages))
    assert tab.locator("figcaption").inner_html() == (
        "<code>exp</code> of &lt;x&gt; &amp; <em>more</em>"
    )
    assert tab.locator(".rv-live").count() == 4
    assert tab.locator(".rv-tabs").count() == 2
    tab.locator(".rv-repeat").first.click()
    assert tab.locator(".rv-panel").is_visible()

    # An output needs none of the others.
    tab.set_content(pages[2])
    card = tab.locator("[data-op=tanh]")
    assert card.locator(".rv-box").evaluate("box => getComputedStyle(box).fill") != "rgb(0, 0, 0)"
    card.click()
    assert "1×4 float32" in tab.locator(".rv-details").inner_text()
