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
_ASIDES = {
    "tvm.tir": " Schedules are in tvm.s_tir.",
    "tvm.s_tir": " Its meta_schedule and dlight are directly under tvm.",
    "tvm.nd": " For tvm.nd.array, write tvm.runtime.tensor.",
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
    other = (
        "0.25 or later (this package's extra [relax])"
        if old
        else "0.19 (this package's extra [relay])"
    )
    if name in moves and not (old and name == "tvm.runtime"):
        message = f"TVM {version} has no {name}: it was renamed, and here it is {moves[name]}"
        start = (
            f"Write {moves[name]}.{_ASIDES.get(name, '')} Or use an interpreter with TVM {other}"
        )
    elif not old and _REMOVED.fullmatch(name):
        message = f"TVM {version} has no {name}: it left after 0.19"
        start = f"Use an interpreter with TVM {other}"
    elif name.startswith("tvm.") and isinstance(error, ModuleNotFoundError):
        message = f"TVM {version} has no module {name}"
        start = "Check its spelling, or use an interpreter with the TVM that this code is for"
    else:
        return None
    remedy = f"{start}: name it in relayviz_environments, and choose it with :env:."
    return Diagnostic("exec", message, remedy, f"{start}: name it with --python.")


def _missing_name(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError):
        return error.name or ""
    if isinstance(error, ImportError):
        found = re.match(r"cannot import name '(\w+)'", str(error))
        return f"{error.name}.{found[1]}" if found else ""
    if isinstance(error, AttributeError):
        return f"{getattr(error.obj, '__name__', '')}.{error.name}"
    return ""
