import runpy

from docutils import nodes
from sphinx.util.docutils import SphinxDirective
from sphinx_gallery.sorting import ExplicitOrder

from sphinxcontrib_relayviz import __version__

project = "sphinxcontrib-relayviz"
author = "The sphinxcontrib-relayviz authors"
copyright = f"2026, {author}"
version = release = __version__

extensions = ["sphinx_gallery.gen_gallery", "sphinxcontrib_relayviz"]
exclude_patterns = ["_build", "tutorials"]
numfig = True
numfig_format = {"code-block": "Listing %s.\N{NO-BREAK SPACE}"}  # furo drops a plain space.
# The zoo shows a model that TVM imports only in part, on purpose.
suppress_warnings = ["relayviz.import"]

html_theme = "furo"
html_title = "relayviz"

# Sphinx itself runs beside TVM 0.19, which has Relay. The Makefile sets up both environments.
relayviz_environments = {"relax": "../.venv/relax/bin/python"}
runpy.run_path("models/lora.py")  # The example of register_idiom.

sphinx_gallery_conf = {
    "examples_dirs": "tutorials",
    "gallery_dirs": "gallery",
    "filename_pattern": r"\.py$",
    "image_scrapers": ("matplotlib", "sphinxcontrib_relayviz"),
    "within_subsection_order": ExplicitOrder(
        [
            "first_model.py",
            "optimisation_passes.py",
            "partitioning.py",
            "scheduling_a_mean.py",
            "memory_bandwidth.py",
        ]
    ),
    "remove_config_comments": True,
    "write_computation_times": False,
    "min_reported_time": 60,
}


class Example(SphinxDirective):
    """Shows some reST and then its result, so that the two cannot differ."""

    has_content = True

    def run(self):
        # A reader with one TVM has no use for the option that chooses between this site's two.
        source = "\n".join(line for line in self.content if line.strip() != ":env: relax")
        return [nodes.literal_block(source, source, language="rst"), *self.parse_content_to_nodes()]


def setup(app):
    app.add_directive("example", Example)
