"""A folder with a cache, and builds of it. Most tests draw a bare Graph, which needs no TVM."""

import os
import shutil
import time
from pathlib import Path
from typing import ClassVar

from sphinxcontrib_relayviz import saved
from sphinxcontrib_relayviz.cache.store import Store
from sphinxcontrib_relayviz.runner import Runner
from sphinxcontrib_relayviz.runner.jobs import Job, Snippet, Success
from tests.environments import NO_TVM

SETUP = """
from sphinxcontrib_relayviz.graph import Graph, Node
def card(name):
    return Graph("test", (Node("input", name=str(name)),))
"""
RELAY_CODE = "from tvm import relay\nx = relay.var('x', shape=(1, 3))\n"
SCRIPT = """\
from tvm.script import ir as I, relax as R
@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((2, 3), "float32")):
        y = R.add(x, x)
        return y
"""


class Project:
    #: The jobs that the latest build sent to a worker: conftest.py records them.
    started: ClassVar[list] = []

    def __init__(self, root):
        self.root = Path(root).resolve()
        self.root.mkdir(parents=True, exist_ok=True)
        self.store = Store(self.root / "cache")

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    def job(self, *snippets, **fields):
        snippets = tuple(Snippet(each) if isinstance(each, str) else each for each in snippets)
        return Job(
            snippets, **{"folder": str(self.root), "python": NO_TVM, "setup": SETUP, **fields}
        )

    def runner(self, **options):
        self.started.clear()
        return Runner(self.store, root=self.root, **options)

    def build(self, job, **options):
        """The outcome of a job of one snippet, or the outcomes of a chain."""
        with self.runner(**options) as runner:
            return outcome_of(runner, self.job(job) if isinstance(job, str | Snippet) else job)

    def build_all(self, jobs, **options):
        """The outcome of each job, all in one build."""
        with self.runner(**options) as runner:
            jobs = [self.job(job) if isinstance(job, str | Snippet) else job for job in jobs]
            for job in jobs:
                runner.hold(job)
            return [outcome_of(runner, job) for job in jobs]

    def entries(self):
        return {path.name: path.read_bytes() for path in self.store.root.glob("*/*.txt")}


def install(site, module, version, source, files=None):
    """Install or upgrade a made-up distribution: one module, or a package with more `files`."""
    for old in site.glob(f"{module}_models-*.dist-info"):
        shutil.rmtree(old)
    files = {f"{module}/__init__.py" if files else f"{module}.py": source, **(files or {})}
    files[f"{module}_models-{version}.dist-info/RECORD"] = "".join(f"{f},,\n" for f in files)
    for file, text in files.items():
        (site / file).parent.mkdir(parents=True, exist_ok=True)
        (site / file).write_text(text)


def python_of(site):
    return str(site.parents[2] / "bin/python")


def outcome_of(runner, job):
    outcomes = runner.submit(job).result(timeout=240)
    return outcomes[0] if len(outcomes) == 1 else outcomes


def series(outcome):
    assert isinstance(outcome, Success), outcome
    return saved.loads(outcome.saved)


def name(outcome):
    """What the snippet gave to `card`."""
    return series(outcome)[-1].graph.nodes[0].name


def operators(outcome, step=-1):
    return [node.op for node in series(outcome)[step].graph.nodes if node.kind == "op"]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(pid):
    try:
        os.kill(pid, 0)
        return not os.path.isdir("/proc") or ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except (ProcessLookupError, FileNotFoundError):
        return False
