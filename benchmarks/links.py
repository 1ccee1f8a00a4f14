"""Time `relayviz links check` against Sphinx's own builds of the same tree.

    python -m benchmarks.links [SOURCEDIR [--conf-dir DIR] [--base-url URL]...]

With no folder, it generates projects. Give it a copy of your own: sphinx-build runs there, and
writes what it always does. Each command is a new process. Ratios are of CPU time.
"""

import argparse
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import NamedTuple

SITE = "https://docs.example.org"
WORDS = ("tensor", "pass", "module", "the", "of", "``lower``", "*fused*", "runs", "a", "kernel")
CONF = f"""
import os, sys
sys.path.insert(0, os.path.abspath("."))
extensions = ["sphinx.ext.autodoc"]
html_baseurl = "{SITE}"
"""


class Cost(NamedTuple):
    cpu: float
    megabytes: float


def generate(
    folder: Path, pages: int, *, linking: float = 1, refusing: float = 0, short: bool = False
) -> Path:
    """Pages of prose, lists and code, where each section documents a function through autodoc.

    The share `linking` has self-links: to a label, to a section that needs one and to an object,
    and one in a docstring. The share `refusing` has two more that cannot be converted, one of
    which only a trial can tell, and a dead link. A `short` page has one section and no prose.
    """
    chance, sections = random.Random(0), 1 if short else 4

    def prose(lines: int) -> str:
        return "\n".join(" ".join(chance.choices(WORDS, k=14)) for _ in range(lines))

    def section(page: int, number: int) -> str:
        body = f"{prose(6)}\n\n- {prose(1)}\n- {prose(1)}\n\n{prose(4)}\n\n"
        body += f".. code-block:: python\n\n   x = f({number})\n\n"
        body = "" if short else body
        return f"Part {number}\n------\n\n{body}.. autofunction:: kit.m{page}.f{number}\n\n"

    def link(url: str) -> str:
        return f"See `this <{SITE}/{url}>`__."

    (folder / "kit").mkdir(parents=True)
    (folder / "kit/__init__.py").touch()
    (folder / "conf.py").write_text(CONF)
    (folder / "index.rst").write_text("Home\n====\n\n.. toctree::\n   :glob:\n\n   p*\n")
    with_links = set(chance.sample(range(pages), round(pages * linking)))
    with_refusals = set(chance.sample(range(pages), round(pages * refusing)))
    for page in range(pages):
        text = f".. _page-{page}:\n\nA page\n======\n\n"
        text += "".join(section(page, number) for number in range(sections))
        docstrings = [prose(1) for _ in range(sections)]
        a, b, c = chance.choices(range(pages), k=3)
        if page in with_links:
            urls = (f"p{a}.html", f"p{b}.html#part-0", f"p{c}.html#kit.m{c}.f0")
            text += "\n".join(map(link, urls)) + "\n"
            docstrings[0] += f"\n\n    {link(urls[0])}"
        if page in with_refusals:
            text += f"\n`Notes <{SITE}/p{a}.html>`_ {link(f'p{b}-old.html')}\n\nNotes\n-----\n"
            text += f"\nOn {SITE}/p{c}.html\n{'-' * 60}\n"
        (folder / f"p{page}.rst").write_text(text)
        functions = (f'def f{n}(x, y=0):\n    """{d}\n    """\n' for n, d in enumerate(docstrings))
        (folder / f"kit/m{page}.py").write_text("".join(functions))
    return folder


def cost(module: str, *arguments: object) -> Cost:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        errors = process.stderr.read().decode() if process.stderr else ""
        _, status, usage = os.wait4(process.pid, 0)
    # `links check` ends with 1 both when it has findings and when it cannot read the project.
    if status and (module == "sphinx" or " finding" not in errors):
        sys.exit(f"{' '.join(command)} failed:\n{errors}")
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit)


class Commands:
    """Sphinx's and our commands on one project."""

    def __init__(self, source: Path, out: Path, conf: Path | None, options: Sequence[str]) -> None:
        self._out = out
        run_nothing = ("-Dplot_gallery=0", "-Drelayviz_execute=skip")
        self._sphinx = ("sphinx", "-q", *run_nothing, "-c", conf or source, source)
        self._check = ("links", "check", source, "--conf-dir", conf or source, *options)

    def check(self, *options: object) -> Cost:
        return cost("sphinxcontrib_relayviz", *self._check, *options)

    def against_dummy_build(self) -> tuple[Cost, Cost]:
        return self.check(), cost(*self._sphinx, self._out / "dummy", "-Eb", "dummy")

    def against_no_change_build(self) -> tuple[Cost, Cost]:
        html = (*self._sphinx, self._out / "html", "-d", self._out / "doctrees")
        cost(*html)
        # These are short, so the quickest of three counts.
        runs = [(self.check("--doctrees", self._out / "doctrees"), cost(*html)) for _ in range(3)]
        ours, theirs = map(min, zip(*runs, strict=True))
        return ours, theirs


def warning_share(source: Path, scratch: Path) -> float:
    """The part of a dummy build's CPU time that goes to the `relayviz.selflink` warning.

    It is timed within one build, as it is smaller than the difference between any two.
    """
    # Imported late, or its memory would count toward that of each command.
    from sphinx.application import Sphinx

    from sphinxcontrib_relayviz.ext import selflinks

    spent = []

    def connect_timed(event: str, handler: Callable[..., object], priority: int = 500) -> None:
        def timed(*arguments: object) -> object:
            start = time.process_time()
            result = handler(*arguments)
            spent.append(time.process_time() - start)
            return result

        app.connect(event, timed, priority)

    app = Sphinx(source, source, scratch / "out", scratch / "doctrees", "dummy", None, None, None)
    selflinks.setup(SimpleNamespace(connect=connect_timed))  # type: ignore[arg-type]
    start = time.process_time()
    app.build()
    return sum(spent) / (time.process_time() - start)


def report(title: str, one: Cost, other: Cost) -> None:
    print(
        f"{title:58}{one.cpu:7.1f} s /{other.cpu:6.1f} s ={one.cpu / other.cpu:6.2f}"
        f"{one.megabytes:7.0f} MB /{other.megabytes:5.0f} MB",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source_dir", nargs="?", type=Path, metavar="SOURCEDIR")
    parser.add_argument("--conf-dir", type=Path)
    parser.add_argument("--base-url", action="append", default=[])
    parser.add_argument("--pages", type=int, default=200, help="how many to generate")
    options = parser.parse_args()

    with TemporaryDirectory() as name:
        scratch, pages = Path(name), options.pages
        if options.source_dir:
            urls = [f"--base-url={url}" for url in options.base_url]
            own = Commands(options.source_dir, scratch, options.conf_dir, urls)
            report("check / dummy build", *own.against_dummy_build())
            report("check --doctrees / no-change build", *own.against_no_change_build())
            return

        def generated(name: str, pages: int, **shape: float) -> Commands:
            source = generate(scratch / name / "docs", pages, **shape)  # type: ignore[arg-type]
            return Commands(source, scratch / name, None, ["--docstrings=kit"])

        everywhere = generated("everywhere", pages).against_dummy_build()
        report("check / dummy build, links on every page", *everywhere)
        refusals = generated("refusals", pages, refusing=0.1).against_dummy_build()
        report("the same, with refusals on a tenth", *refusals)
        tenth = generated("tenth", pages, linking=0.1).against_no_change_build()
        report("check --doctrees / no-change build, links on a tenth", *tenth)
        small, large = (
            generated(f"short{number}", number, short=True, refusing=0.02).check()
            for number in (pages, 10 * pages)
        )
        report(f"check of {10 * pages} short pages / of {pages}", large, small)
        share = warning_share(generate(scratch / "warning", pages // 4), scratch / "warned")
        print(f"the self-link warning, links on every page: {share:.1%} of a dummy build")


if __name__ == "__main__":
    main()
