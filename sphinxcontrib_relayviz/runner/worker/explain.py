"""An exception as its author needs it: the cause, their own line, and what to do."""

import errno
import re
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...errors import Diagnostic, RelayvizError, type_behind
from ...limits import OUT_OF_MEMORY
from ...readers.common import faults
from ...readers.files.renames import missing_from_tvm
from ..states import relative
from .preload import Tvm
from .values import RaisedByOption

_LEFT_WITH_RELAY = re.compile(
    r"'tvm\.relay\b|name 'relay' from 'tvm'|'tvm' has no attribute 'relay'|'create_schedule'"
)
_NATIVE = re.compile(r"Traceback \(most recent|Stack trace:|Check failed: ")


@dataclass(frozen=True)
class ErrorContext:
    """Where it happened."""

    #: The files that hold the snippet and the setup code.
    file: str
    setup_file: str
    root: str
    tvm: Tvm
    is_authors: Callable[[str], bool]


def explain(error: BaseException, context: ErrorContext) -> dict[str, Any]:
    option = ""
    if isinstance(error, RaisedByOption) and error.__cause__:
        option, error = str(error), error.__cause__
    places = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
    line = next((line for file, line in reversed(places) if file == context.file), None)
    fault = _diagnose(error, context.tvm, [file for file, _ in places])
    fault = fault._replace(subtype="exec", option=option or fault.option, line=line or fault.line)
    if raised := type_behind(error):
        culprit = f"its option {fault.option}" if fault.option else "its code"
        fault = fault._replace(public=f"{culprit} raised {raised}")
    return {
        "failure": fault,
        "elsewhere": _elsewhere(places, context),
        "file": context.file,
        # TVM's diagnostics have their cause and place either here, or only in what it printed.
        "tvm_diagnostic": f"{type(error).__name__}: {error}" if _is_diagnostic(error) else "",
    }


def _is_diagnostic(error: BaseException) -> bool:
    return _is_tvms(error) and "DiagnosticError" in f"{type(error).__name__}{error}"


def _is_tvms(error: BaseException) -> bool:
    is_native = any(isinstance(each, str) and _NATIVE.search(each) for each in error.args)
    return is_native or type(error).__module__.startswith("tvm")


def _elsewhere(places: list[tuple[str, int]], context: ErrorContext) -> str:
    """The author's innermost line, where that is not in the snippet."""
    for file, line in reversed(places):
        if file == context.file:
            break
        if file == context.setup_file:
            return f"Raised at line {line} of relayviz_setup."
        if file.endswith(".py") and context.is_authors(file):
            if file.startswith(context.setup_file.removesuffix("setup.py")):
                return f"Raised at line {line} of an earlier :context: block."
            return f"Raised at {relative(file, context.root)}:{line}."
    return ""


def _diagnose(error: BaseException, tvm: Tvm, files: list[str]) -> Diagnostic:
    if isinstance(error, RelayvizError):
        return error.diagnostic
    fault = partial(Diagnostic, "exec")
    cause = _summary(error)
    missing = (error.name or "") if isinstance(error, ModuleNotFoundError) else ""
    another = "or name an interpreter that has it"
    if not tvm.folder and missing.partition(".")[0] == "tvm":
        install = f"Install this package's extra [relay] or [relax], {another}"
        cached = 'To build from a cache, set relayviz_execute = "cached".'
        return fault(
            f"TVM is not installed in {sys.executable}",
            f"{install} in relayviz_environments. {cached}",
            f"{install} with --python.",
        )
    if tvm.folder and tvm.error and any(file.startswith(tvm.folder) for file in files):
        return fault(
            f"TVM cannot be imported in {sys.executable}: {tvm.error}",
            f"Mend that installation, {another} in relayviz_environments.",
            f"Mend that installation, {another} with --python.",
        )
    is_lookup = isinstance(error, ImportError | AttributeError)
    if is_lookup and "tvm.relay" not in sys.modules and _LEFT_WITH_RELAY.search(cause):
        name = "Name an interpreter with TVM 0.19 (this package's extra [relay])"
        return fault(
            f"TVM {tvm.version} has no Relay and no TE schedules: they left after 0.19",
            f"{name} in relayviz_environments, and choose it with :env:.",
            f"{name} with --python.",
        )
    if tvm.folder and (moved := missing_from_tvm(error, tvm.version)):
        return moved
    if missing:
        install = f"Install it in {sys.executable}, or add its folder to"
        return fault(cause, f"{install} sys.path in conf.py.", f"{install} PYTHONPATH.")
    if isinstance(error, NameError) and error.name == "get_ipython":
        return fault(cause, "This code runs as plain Python: remove the notebook's commands.")
    if isinstance(error, SystemExit):
        return fault(f"the code called exit({error.code!r})", "Let it run to its end.")
    if isinstance(error, EOFError) and "reading a line" in cause:
        return fault(cause, "The code has no standard input to read.")
    if isinstance(error, MemoryError):
        return fault(cause, *OUT_OF_MEMORY)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return fault(cause, "Free some space on that disk.")
    return fault(cause)


def _summary(error: BaseException) -> str:
    name = type(error).__name__
    try:
        if _is_tvms(error):
            text = faults.cause(error)
        else:
            text = error.msg if isinstance(error, SyntaxError) else str(error)
    except Exception:  # Its own `__str__` is broken.
        text = ""
    return f"{name}: {text.removeprefix(f'{name}: ')}" if text else name
