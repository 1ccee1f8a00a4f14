"""Time `relayviz links check` against Sphinx's own builds of the same tree.

    python -m benchmarks.links [SOURCEDIR [--conf-dir DIR] [--base-url URL]...]

With no folder, it generates a project. Give it a copy of your own: sphinx-build runs there, and
writes what it always does. Each command is a new process, and its quickest run counts.
"""

import argparse
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import NamedTuple

SITE = "https://docs.example.org"
WORDS = ("tensor", "pass", "module", "the", "of", "``lower``", "*fused*", "runs", "a", "kernel")
SECTIONS = 8


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def generate(folder: Path, pages: int, linking: float) -> None:
    """Pages of prose, lists, code and API entries. A share of them has three self-links each.

    The default share gives about as many links and changed files as TVM's docs have.
    """
    chance = random.Random(0)

    def prose(lines: int) -> str:
        return "\n".join(" ".join(chance.choices(WORDS, k=14)) for _ in range(lines))

    def section(page: int, number: int) -> str:
        return (
            f"Part {number}\n------\n\n{prose(6)}\n\n- {prose(1)}\n- {prose(1)}\n\n{prose(4)}\n\n"
            f".. code-block:: python\n\n   x = f({number})\n\n"
            f".. py:function:: kit.f{page}_{number}(x, y=0)\n\n   {prose(1)}\n\n"
        )

    folder.mkdir()
    (folder / "conf.py").write_text(f"html_baseurl = '{SITE}'\n")
    (folder / "index.rst").write_text("Home\n====\n\n.. toctree::\n   :glob:\n\n   p*\n")
    with_links = chance.sample(range(pages), round(pages * linking))
    for page in range(pages):
        text = f".. _page-{page}:\n\nA page\n======\n\n"
        text += "".join(section(page, number) for number in range(SECTIONS))
        if page in with_links:  # to a label, to a section that needs one, and to an object
            a, b, c = chance.choices(range(pages), k=3)
            urls = (f"p{a}.html", f"p{b}.html#part-3", f"p{c}.html#kit.f{c}_0")
            text += "".join(f"See `this <{SITE}/{url}>`__.\n" for url in urls)
        (folder / f"p{page}.rst").write_text(text)


def cost(module: str, *arguments: object) -> Cost:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        errors = process.stderr.read().decode() if process.stderr else ""
        _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    # `links check` ends with 1 both when it has findings and when it cannot read the project.
    if status and (module == "sphinx" or "finding" not in errors):
        sys.exit(f"{' '.join(command)} failed:\n{errors}")
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit)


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source_dir", nargs="?", type=Path, metavar="SOURCEDIR")
    parser.add_argument("--conf-dir", type=Path)
    parser.add_argument("--base-url", action="append", default=[])
    parser.add_argument("--pages", type=int, default=200, help="how many to generate")
    parser.add_argument("--linking", type=float, default=0.03, help="the share with self-links")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()

    with TemporaryDirectory() as name:
        scratch = Path(name)
        source = options.source_dir or scratch / "docs"
        if not options.source_dir:
            generate(source, options.pages, options.linking)
        conf = options.conf_dir or source
        run_nothing = ("-Dplot_gallery=0", "-Drelayviz_execute=skip")
        sphinx = ("sphinx", "-q", *run_nothing, "-c", conf, source)
        html = (*sphinx, scratch / "html", "-d", scratch / "doctrees")
        check = ("sphinxcontrib_relayviz", "links", "check", source, "--conf-dir", conf)
        check += tuple(f"--base-url={url}" for url in options.base_url)
        commands = {
            "dummy build": (*sphinx, scratch / "dummy", "-Eb", "dummy"),
            "links check": check,
            "no-change build": html,
            "links check --doctrees": (*check, "--doctrees", scratch / "doctrees"),
        }
        cost(*html)
        rounds = [[cost(*each) for each in commands.values()] for _ in range(options.runs)]
        share = None if options.source_dir else warning_share(source, scratch / "warning")

    best = [Cost(*map(min, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]
    print(f"{'':24}{'wall s':>8}{'CPU s':>8}{'MB':>6}")
    for title, each in zip(commands, best, strict=True):
        print(f"{title:24}{each.wall:8.2f}{each.cpu:8.2f}{each.megabytes:6.0f}")
    titles = list(commands)
    for row, target in ((1, 1.3), (3, 2)):
        ours, theirs = best[row], best[row - 1]
        print(
            f"{titles[row]} / {titles[row - 1]}: {ours.wall / theirs.wall:.2f} wall,"
            f" {ours.cpu / theirs.cpu:.2f} CPU (target: at most {target})"
        )
    if share is not None:
        print(f"the self-link warning: {share:.1%} of a dummy build's CPU time")


if __name__ == "__main__":
    main()
