"""An exception as its author needs it: the cause, their own line, and what to do."""

from __future__ import annotations

import errno
import re
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...errors import RelayvizError
from ...readers.common import faults
from ..states import relative
from .preload import Tvm
from .values import RaisedByOption

_LEFT_WITH_RELAY = re.compile(
    r"'tvm\.relay\b|name 'relay' from 'tvm'|'tvm' has no attribute 'relay'|'create_schedule'"
)
_NATIVE = re.compile(r"Traceback \(most recent|Stack trace:|Check failed: ")
_OTHER_INTERPRETER = "name an interpreter that has it in relayviz_environments"


@dataclass(frozen=True)
class ErrorContext:
    """Where it happened."""

    #: The files that hold the snippet and the setup code.
    file: str
    setup_file: str
    root: str
    tvm: Tvm
    is_authors: Callable[[str], bool]


def explain(error: BaseException, scene: ErrorContext) -> dict[str, Any]:
    option = ""
    if isinstance(error, RaisedByOption) and error.__cause__:
        option, error = str(error), error.__cause__
    places = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
    line = next((line for file, line in reversed(places) if file == scene.file), None)
    if isinstance(error, RelayvizError):
        line = line or getattr(error, "line", None)
    cause, advice = _diagnose(error, scene.tvm, [file for file, _ in places])
    return {
        "failure": cause,
        "advice": " ".join(filter(None, (_elsewhere(places, scene), advice))),
        "line": line,
        "option": option,
        "file": scene.file,
        # TVM's diagnostics have their cause and place either here, or only in what it printed.
        "diagnostic": f"{type(error).__name__}: {error}" if _is_diagnostic(error) else "",
    }


def _is_diagnostic(error: BaseException) -> bool:
    return _is_tvms(error) and "DiagnosticError" in f"{type(error).__name__}{error}"


def _is_tvms(error: BaseException) -> bool:
    is_native = any(isinstance(each, str) and _NATIVE.search(each) for each in error.args)
    return is_native or type(error).__module__.startswith("tvm")


def _elsewhere(places: list[tuple[str, int]], scene: ErrorContext) -> str:
    """The author's innermost line, where that is not in the snippet."""
    for file, line in reversed(places):
        if file == scene.file:
            break
        if file == scene.setup_file:
            return f"Raised at line {line} of relayviz_setup."
        if file.endswith(".py") and scene.is_authors(file):
            if file.startswith(scene.setup_file.removesuffix("setup.py")):
                return f"Raised at line {line} of an earlier :context: block."
            return f"Raised at {relative(file, scene.root)}:{line}."
    return ""


def _diagnose(error: BaseException, tvm: Tvm, files: list[str]) -> tuple[str, str]:
    if isinstance(error, RelayvizError):
        return str(error), ""
    cause = _summary(error)
    missing = (error.name or "") if isinstance(error, ModuleNotFoundError) else ""
    if not tvm.folder and missing.partition(".")[0] == "tvm":
        return f"TVM is not installed in {sys.executable}.", (
            "Install this package's extra [relay] or [relax], or "
            f'{_OTHER_INTERPRETER}. To build from a cache, set relayviz_execute = "cached".'
        )
    if tvm.folder and tvm.error and any(file.startswith(tvm.folder) for file in files):
        return f"TVM cannot be imported in {sys.executable}: {tvm.error}", (
            f"Mend that installation, or {_OTHER_INTERPRETER}."
        )
    is_lookup = isinstance(error, ImportError | AttributeError)
    if is_lookup and "tvm.relay" not in sys.modules and _LEFT_WITH_RELAY.search(cause):
        return f"TVM {tvm.version} has no Relay and no TE schedules: they left after 0.19.", (
            "Name an interpreter with TVM 0.19 (this package's extra [relay]) in "
            "relayviz_environments, and choose it with :env:."
        )
    if missing:
        return cause, f"Install it in {sys.executable}, or add its folder to sys.path in conf.py."
    if isinstance(error, SystemExit):
        return f"the block called exit({error.code!r}).", "Let it run to its end."
    if isinstance(error, EOFError) and "reading a line" in cause:
        return cause, "A block has no standard input to read."
    if isinstance(error, MemoryError):
        return cause, "Make the model smaller, or lower relayviz_jobs."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return cause, "Free some space on that disk."
    return cause, ""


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
