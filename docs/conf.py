import os
import runpy
import shutil
import subprocess
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.util.docutils import SphinxDirective
from sphinx_gallery.sorting import ExplicitOrder

from sphinxcontrib_relayviz import __version__

project = "sphinxcontrib-relayviz"
author = "The sphinxcontrib-relayviz authors"
copyright = f"2026, {author}"
version = release = __version__

extensions = ["sphinx_gallery.gen_gallery", "sphinxcontrib_relayviz"]
exclude_patterns = ["_build", "samples", "tutorials"]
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


class Terminal(SphinxDirective):
    """Runs each line in a copy of a project in samples/, and shows what a terminal would.

    A command that does not end with the status in `:status:`, 0 by default, is an error.
    """

    required_arguments = 1
    has_content = True
    option_spec = {"status": directives.nonnegative_int, "language": directives.unchanged}  # noqa: RUF012

    def run(self):
        sample = Path(self.env.srcdir, "samples", self.arguments[0])
        for file in sample.rglob("*.*"):
            self.env.note_dependency(str(file))
        with TemporaryDirectory() as scratch:
            folder = shutil.copytree(sample, Path(scratch).resolve() / "project")
            text = "".join(f"$ {line}\n{self.output(line, folder)}" for line in self.content)
        language = self.options.get("language", "console")
        return [nodes.literal_block(text.rstrip(), text.rstrip(), language=language)]

    def output(self, command, folder):
        path = f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(
            f"exec 2>&1; {command}",
            shell=True,
            cwd=folder,
            env={**os.environ, "PATH": path, "NO_COLOR": "1"},
            capture_output=True,
            encoding="utf-8",
        )
        if done.returncode != self.options.get("status", 0):
            raise self.error(f"{command} ended with {done.returncode}:\n{done.stdout}")
        return done.stdout.replace(f"{folder}{os.sep}", "")


def setup(app):
    app.add_directive("example", Example)
    app.add_directive("terminal", Terminal)
