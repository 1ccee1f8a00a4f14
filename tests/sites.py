"""A Sphinx project in a folder, built by `sphinx-build` in a process of its own."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent, indent
from typing import NamedTuple

import pytest
from bs4 import BeautifulSoup

from sphinxcontrib_relayviz import readers, saved
from sphinxcontrib_relayviz.graph import Step
from tests.environments import NO_TVM

#: For tests of the build's workings: `chain("a", "b")` is a plain graph, made with no TVM.
PLAIN = f"""
relayviz_environments = {{"default": {NO_TVM!r}}}
relayviz_setup = '''
from sphinxcontrib_relayviz.graph import Function, Graph, Node
def chain(*ops):
    calls = [Node("op", op=str(op), inputs=(index,)) for index, op in enumerate(ops)]
    return Graph("test", (Node("input", name="x"), *calls), (Function("main", result=len(ops)),))
'''
"""


def directive(code="", argument="", **options):
    lines = [f":{name.replace('_', '-')}: {value}".rstrip() for name, value in options.items()]
    body = indent("\n".join([*lines, "", dedent(code).strip("\n")]), "   ")
    return f"{f'.. relay-graph:: {argument}'.rstrip()}\n{body.rstrip()}\n\n"


def program(name, what):
    return shutil.which(name) or pytest.skip(f"{what} is not installed: no {name} on PATH")


class Built(NamedTuple):
    status: int
    output: str
    #: Each is `file:line` from the source folder, and the message.
    warnings: list
    folder: Path

    def read(self, name):
        return (self.folder / name).read_text("utf-8")

    def soup(self, name="index.html"):
        return BeautifulSoup(self.read(name), "html.parser")

    def ops(self, name="index.html"):
        """For each figure, the operators on its cards."""
        figures = self.soup(name).select("figure.relay-graph")
        return [[card["data-op"] for card in each.select("[data-op]")] for each in figures]


class Site:
    def __init__(self, folder, conf=""):
        self.folder = Path(folder).resolve()
        self.source = self.folder / "docs"
        self.configure(conf)

    def configure(self, conf):
        start = 'project = "Test"\nversion = "1"\ncopyright = "2026"\nhtml_theme = "basic"\n'
        self.write("conf.py", f'{start}extensions = ["sphinxcontrib_relayviz"]\n{dedent(conf)}')

    def write(self, name, content):
        path = self.source / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def page(self, name, *parts):
        """Its title takes the first three lines."""
        toctree = "\n.. toctree::\n   :glob:\n   :hidden:\n\n   **\n" * (name == "index")
        others = any(p.stem != "index" for p in self.source.rglob("*.*") if p.suffix in _PAGES)
        return self.write(f"{name}.rst", f"Title\n=====\n\n{''.join(parts)}{toctree * others}")

    def save(self, name, value, params=None):
        self.write(name, saved.dumps((Step(readers.read(value, params)),)))
        return name

    def command(self, builder="html", *arguments, out="out", python=sys.executable):
        folders = [str(self.source), str(self.folder / out / builder)]
        doctrees = ["-d", str(self.folder / out / "doctrees")]
        return [
            python,
            "-m",
            "sphinx",
            "--no-color",
            "-b",
            builder,
            *doctrees,
            *arguments,
            *folders,
        ]

    def build(self, builder="html", *arguments, out="out", python=sys.executable, env=None):
        done = subprocess.run(
            self.command(builder, *arguments, out=out, python=python),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            # Where CI is set, Sphinx writes an escape code for progress despite --no-color.
            env=os.environ | {"NO_COLOR": "1"} | (env or {}),
            timeout=600,
        )
        errors = done.stderr.replace(f"{self.source}{os.sep}", "")
        _, *parts = re.split(r"^(?:(\S.*?): )?(?:WARNING|ERROR|CRITICAL): ", errors, flags=re.M)
        warnings = [(at, text.strip()) for at, text in zip(parts[::2], parts[1::2], strict=True)]
        return Built(done.returncode, done.stdout + errors, warnings, self.folder / out / builder)

    def clean_build(self, builder="html", *arguments, **options):
        """A build that must give no warning."""
        built = self.build(builder, *arguments, **options)
        assert (built.status, built.warnings) == (0, []), built.output
        return built


_PAGES = (".rst", ".md")
