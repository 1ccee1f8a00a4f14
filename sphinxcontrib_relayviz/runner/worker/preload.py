"""Import TVM, once for all the jobs. Nothing here may start its threads: a fork would hang."""

import gc
import importlib
import importlib.util
import inspect
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from ...readers.common.faults import cause
from ..installs import tvm_stamp

#: The same for every job, so that no snippet depends on which others ran before it.
_MODULES = ("numpy.random", "tvm.relay", "tvm.relay.testing", "tvm.relax", "tvm.script.relax")


@dataclass(frozen=True)
class Tvm:
    """The TVM of this interpreter."""

    #: Empty if it has none.
    folder: str
    version: str
    stamp: str
    #: Why it cannot be imported, if it cannot.
    error: str


def preload(sys_path: list[str]) -> Tvm:
    sys.path[:0] = sys_path
    spec = importlib.util.find_spec("tvm")
    origin = (spec and spec.origin) or ""
    version = error = ""
    gc.disable()
    try:
        version = str(getattr(importlib.import_module("tvm"), "__version__", ""))
    except Exception as fault:
        error = f"{type(fault).__name__}: {cause(fault)}"
    for name in () if error else _MODULES:
        with suppress(Exception):  # A snippet that needs the module meets the error itself.
            importlib.import_module(name)
    # A collection that visited these objects would make each fork copy their pages.
    gc.freeze()
    gc.enable()
    return Tvm(os.path.dirname(origin), version, tvm_stamp(origin), error)


@cache
def fill_lazy_tables() -> None:
    """Each takes a tenth of a second or more, which every fork would otherwise spend again."""
    # The file of each module, which TVMScript needs.
    inspect.getmodule(preload.__code__)
    # The native symbols, which TVM loads for its first error, even one that is caught.
    with suppress(Exception):
        sys.modules["tvm"].IRModule()["absent"]
    gc.freeze()
