"""A Sphinx project with a gallery, whose scripts are in `tutorials` and pages in `auto`."""

from textwrap import dedent

from tests.sites import Site

SCRAPERS = ("matplotlib", "sphinxcontrib_relayviz")

#: `chain("a", "b")` is a plain graph, for tests that need no TVM.
CHAIN = """\
from sphinxcontrib_relayviz import show
from sphinxcontrib_relayviz.graph import Function, Graph, Node
def chain(*ops):
    calls = [Node("op", op=op, inputs=(index,)) for index, op in enumerate(ops)]
    return Graph("test", (Node("input", name="x"), *calls), (Function("main", result=len(ops)),))
"""


class Gallery(Site):
    def __init__(self, folder, conf="", **settings):
        super().__init__(folder / "modèles")
        self.settle(conf, **settings)
        self.write("tutorials/GALLERY_HEADER.rst", "Tutorials\n=========\n")
        self.write("index.rst", "Title\n=====\n\n.. toctree::\n\n   auto/index\n")

    def settle(self, conf="", **settings):
        settings = {
            "examples_dirs": "tutorials",
            "gallery_dirs": "auto",
            "filename_pattern": ".",
            "image_scrapers": SCRAPERS,
            **settings,
        }
        self.configure(
            'extensions += ["sphinx_gallery.gen_gallery"]\nexclude_patterns = ["tutorials"]\n'
            f"sphinx_gallery_conf = {settings!r}\n{dedent(conf)}"
        )

    def tutorial(self, name, *parts):
        text = "".join(map(dedent, parts))
        return self.write(f"tutorials/{name}.py", f'"""\n{name}\n{"=" * 30}\n"""\n{text}')

    def place(self, name, text):
        """`file:line` of the one line in that file of the source folder that holds the text."""
        lines = (self.source / name).read_text("utf-8").splitlines()
        (number,) = (number for number, line in enumerate(lines, 1) if text in line)
        return f"{name}:{number}"


def thumbnails(built):
    """The file of each tutorial's thumbnail."""
    images = built.soup("auto/index.html").select(".sphx-glr-thumbcontainer img")
    return sorted((built.folder / "auto" / image["src"]).resolve() for image in images)
