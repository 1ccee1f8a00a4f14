"""What TVM renamed or removed between 0.19 and 0.25, for code that was written for the other."""

import re

from ...errors import Diagnostic
from ..common.modules import has_relay

#: From the name up to 0.19 to that from 0.25. A longer name comes before its prefix.
_RENAMED = {
    "tvm.script.tir": "tvm.script.tirx",
    "tvm.tir.schedule": "tvm.s_tir.schedule",
    "tvm.tir.Schedule": "tvm.s_tir.Schedule",
    "tvm.tir": "tvm.tirx",
    "tvm.meta_schedule": "tvm.s_tir.meta_schedule",
    "tvm.dlight": "tvm.s_tir.dlight",
    "tvm.nd": "tvm.runtime",
    "tvm._ffi": "tvm_ffi",
}
_REMOVED = re.compile(
    r"tvm\.(autotvm|auto_scheduler|micro|contrib\.(graph_executor|relay_viz|tedd))"
)


def missing_from_tvm(error: BaseException, version: str) -> Diagnostic | None:
    """For a failure to find a module of TVM's, or a name that is known to have moved."""
    name = _missing_name(error)
    old = has_relay()
    moves = (
        {new: was for was, new in _RENAMED.items()} | {"tvm.s_tir": "tvm.tir"} if old else _RENAMED
    )
    if name in moves and not (old and name == "tvm.runtime"):
        # More is sure to differ than this one name, so writing the new one is no remedy.
        return needing_another_tvm(f"TVM {version} has no {name}: here it is called {moves[name]}")
    if not old and _REMOVED.fullmatch(name):
        return needing_another_tvm(f"TVM {version} has no {name}: it left after 0.19")
    if name.startswith("tvm.") and isinstance(error, ModuleNotFoundError):
        advice = "Check its spelling, or use an interpreter with the TVM that this code is for"
        return _with_interpreter(f"TVM {version} has no module {name}", advice)
    return None


def needing_another_tvm(message: str) -> Diagnostic:
    """For code of the other side of the break between TVM 0.19 and 0.25."""
    other = "0.25 or later (this package's extra [relax])"
    other = other if has_relay() else "0.19 (this package's extra [relay])"
    return _with_interpreter(message, f"Use an interpreter with TVM {other}")


def _with_interpreter(message: str, advice: str) -> Diagnostic:
    remedy = f"{advice}: name it in relayviz_environments, and choose it with :env:."
    return Diagnostic("exec", message, remedy, f"{advice}: name it with --python.")


def _missing_name(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError):
        return error.name or ""
    if isinstance(error, ImportError):
        found = re.match(r"cannot import name '(\w+)'", str(error))
        return f"{error.name}.{found[1]}" if found else ""
    if isinstance(error, AttributeError):
        return f"{getattr(error.obj, '__name__', '')}.{error.name}"
    return ""
