"""Sphinx projects for the benchmarks, and the cost of building one in a new process."""

import compileall
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

# As pip does when it installs. An editable install may have no bytecode.
compileall.compile_dir(Path(__file__).parent.parent / "sphinxcontrib_relayviz", quiet=1)

_REPORT = """
import atexit, json, resource, sys

@atexit.register
def report():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # We import the pool only to start an interpreter, so without it no process loaded TVM.
    tvm = "tvm" in sys.modules or "sphinxcontrib_relayviz.runner.pool" in sys.modules
    print(json.dumps([peak / (2**20 if sys.platform == "darwin" else 2**10), tvm]))
"""
OURS = 'extensions = ["sphinxcontrib_relayviz"]\nrelayviz_cache_dir = "cache"\n'
#: What an author does without us.
RELAY_VIZ = """
from docutils.parsers.rst import Directive
from sphinx.ext.graphviz import graphviz

extensions = ["sphinx.ext.graphviz"]
graphviz_output_format = "svg"

class RelayGraph(Directive):
    has_content = True

    def run(self):
        from tvm.contrib import relay_viz

        names = {}
        exec("\\n".join(self.content), names)
        plotter, parser = relay_viz.DotPlotter(), relay_viz.DotVizParser()
        relay_viz.RelayVisualizer(names["mod"], names.get("params"), plotter, parser)
        return [graphviz(code=plotter._name_to_graph["main"].digraph.source, options={})]

def setup(app):
    app.add_directive("relay-graph", RelayGraph)
"""


class Cost(NamedTuple):
    seconds: float
    #: The peak of Sphinx's own process.
    megabytes: float
    loaded_tvm: bool


def directive(code: str, *options: str) -> str:
    return ".. relay-graph::\n" + indent("\n".join([*options, "", code]), "   ") + "\n\n"


class Site:
    def __init__(self, folder: Path, conf: str, pages: list[str], warns: str = "") -> None:
        """`warns` is what the build must say. With none, it must give no warning."""
        self.source, self.output, self.warns = folder / "docs", folder / "build", warns
        self.source.mkdir(parents=True)
        (self.source / "conf.py").write_text(conf + _REPORT)
        (self.source / "index.rst").write_text("Home\n====\n\n.. toctree::\n   :glob:\n\n   p*\n")
        for number, page in enumerate(pages):
            (self.source / f"p{number}.rst").write_text(f"Model\n=====\n\nSome prose.\n\n{page}")

    def build(self) -> Cost:
        command = [sys.executable, "-m", "sphinx", "-q", str(self.source), str(self.output)]
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if done.returncode or not (self.warns in done.stderr if self.warns else not done.stderr):
            sys.exit(f"{' '.join(command)} did not go as it should:\n{done.stderr}")
        return Cost(seconds, *json.loads(done.stdout.splitlines()[-1]))

    def cold(self) -> Cost:
        shutil.rmtree(self.source / "cache", ignore_errors=True)
        return self.restored()

    def restored(self) -> Cost:
        """As a fresh clone with only our cache put back."""
        shutil.rmtree(self.output, ignore_errors=True)
        return self.build()

    def edited(self) -> Cost:
        for page in self.source.glob("p*.rst"):
            page.write_text(page.read_text().replace("Some prose", "Some prose, edited"))
        return self.build()


def verdict(what: str, figure: float, relation: str, target: float, unit: str = "×") -> None:
    met = figure >= target if relation == "at least" else figure <= target
    print(f"{what:58}{figure:7.2f} {unit:3}{relation} {target:g}{'' if met else '   MISSED'}")
