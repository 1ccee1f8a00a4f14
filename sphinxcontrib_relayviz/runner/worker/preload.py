"""Import TVM and other large packages, once for many jobs.

Nothing here may start their threads: a fork would hang.
"""

import gc
import importlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache

from ...readers.common.faults import cause
from ..installs import tvm_stamp
from .tracking import Tracker

#: What each of these loads on first use, which is imported along with it. The lists are the same
#: for every job, so that no snippet depends on which others ran before it.
_LAZY_PARTS = {
    "tvm": ("numpy.random", "tvm.relay", "tvm.relay.testing", "tvm.relax", "tvm.script.relax"),
    "torch.export": (
        "torch._dynamo",
        "torch.export._trace",
        "torch.export.pt2_archive._package",
        "torch._export.passes.replace_autocast_with_hop_pass",
        "torch._export.passes.replace_set_grad_with_hop_pass",
        "torch._functorch.partitioners",
        "torch._inductor.compiler_bisector",
        "torch._inductor.fx_passes.dedupe_symint_uses",
        "torch._inductor.sizevars",
        "torch.fx.experimental.validator",
        "tvm.relax.frontend.torch",
    ),
    "transformers": (
        "transformers.modeling_utils",
        "transformers.modeling_layers",
        "transformers.generation.utils",
    ),
}


@dataclass(frozen=True)
class Tvm:
    """The TVM of this process."""

    #: Empty if it has none.
    folder: str = ""
    version: str = ""
    #: Why it cannot be imported, if it cannot.
    error: str = ""


class Preloaded:
    """What this process has imported on behalf of the jobs that it will run or fork."""

    def __init__(self, root: str, sys_path: list[str], scratch: str, *, load_tvm: bool) -> None:
        """Without ``load_tvm``, the job's own imports will bring a TVM."""
        sys.path[:0] = sys_path
        spec = importlib.util.find_spec("tvm")
        origin = (spec and spec.origin) or ""
        #: That of the TVM which the interpreter finds by itself, as a build can check it.
        self.tvm_stamp = tvm_stamp(origin)
        self._error = ""
        self._done = {"tvm"}
        self.tracker = Tracker(root, scratch)
        before = set(sys.modules)
        self.has_own_tvm = bool(origin and load_tvm)
        if self.has_own_tvm:
            self.tracker.record.callers.tvm_folder = os.path.dirname(origin)
            try:
                with _for_good():
                    _import_with_parts("tvm")
            except Exception as fault:
                self._error = f"{type(fault).__name__}: {cause(fault)}"
        self.tracker.imports.note_loaded([name for name in sys.modules if name not in before])
        self.tracker.imports.packages()  # Their stamps are kept, so no fork has to make them.

    @property
    def tvm(self) -> Tvm:
        version = str(getattr(sys.modules.get("tvm"), "__version__", ""))
        return Tvm(self.tracker.record.callers.tvm_folder, version, self._error)

    def lacking(self, modules: Iterable[str]) -> Iterator[str]:
        """Those of ``Prelude.modules`` that are yet to be imported, or whose lazy parts are."""
        for name in modules:
            if name not in self._done and (not _is_imported(name) or name in _LAZY_PARTS):
                yield name

    def add(self, name: str) -> None:
        """Import a module, with the tracker watching. Raises whatever the import does."""
        self._done.add(name)
        self.tracker.install()
        with _for_good(), self.tracker.record.paused(False):
            _import_with_parts(name)
        self.tracker.imports.packages()
        fill_lazy_tables.cache_clear()


def _split(name: str) -> tuple[str, list[str]]:
    """For one of ``Prelude.modules``: the module, and the names that are taken from it."""
    module, _, members = name.partition(":")
    return module, members.split(",") if members else []


def _is_imported(name: str) -> bool:
    module, members = _split(name)
    present = getattr(sys.modules.get(module), "__dict__", ())
    return module in sys.modules and all(each in present for each in members)


def _import_with_parts(name: str) -> None:
    module, members = _split(name)
    __import__(module, fromlist=members)
    for part in _LAZY_PARTS.get(name, ()):
        with suppress(Exception):  # A snippet that needs the module meets the error itself.
            importlib.import_module(part)


@contextmanager
def _for_good() -> Iterator[None]:
    """A collection that visited the objects made here would have each fork copy their pages."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@cache
def fill_lazy_tables() -> None:
    """Each takes a tenth of a second or more, which every fork would otherwise spend again."""
    # The file of each module, which TVMScript needs.
    inspect.getmodule(_import_with_parts.__code__)
    # The native symbols, which TVM loads for its first error, even one that is caught.
    with suppress(Exception):
        sys.modules["tvm"].IRModule()["absent"]
    # The operators that torch can decompose, for each job that exports.
    if "torch.export._trace" in sys.modules:
        with suppress(Exception):
            sys.modules["torch.export"].default_decompositions()
    gc.freeze()
