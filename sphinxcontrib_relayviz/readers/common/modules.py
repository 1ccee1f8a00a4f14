"""IRModules: their functions in a stable order, and which IR a value is written in."""

import importlib.util
import sys
from typing import Any

from .objects import class_name, variable_name


def has_relay() -> bool:
    return importlib.util.find_spec("tvm.relay") is not None


def is_module(value: Any) -> bool:
    tvm = sys.modules.get("tvm")
    return tvm is not None and isinstance(value, tvm.IRModule)


def definitions(value: Any) -> list[tuple[str, Any]]:
    """A module's functions with their names, `main` first. Any other value is one, named ""."""
    if not is_module(value):
        return [("", value)]
    named = [(variable_name(name), function) for name, function in value.functions.items()]
    return sorted(named, key=lambda each: (each[0] != "main", each[0]))


def shallow_copy(module: Any) -> Any:
    """A copy of a module to hand to a pass, since some passes change the one that they get."""
    import tvm

    if hasattr(module, "type_definitions"):
        parts = module.functions, module.type_definitions
        return tvm.IRModule(*parts, attrs=module.attrs, global_infos=module.global_infos)
    return module.clone()


def graph_ir(value: Any) -> str:
    """`relay` or `relax` for a module, function or expression of that IR; otherwise empty."""
    if is_module(value):
        return next(filter(None, (graph_ir(each) for _, each in definitions(value))), "")
    tvm = sys.modules.get("tvm")
    if tvm is None or class_name(value) in ("PrimFunc", "Op", "GlobalVar"):
        return ""
    if not hasattr(tvm.ir, "RelayExpr"):
        relax = sys.modules.get("tvm.relax")
        return "relax" if relax and isinstance(value, relax.Expr) and _is_relax(value) else ""
    if class_name(value) == "TupleWrapper":
        value = value.astuple()
    if not isinstance(value, tvm.ir.RelayExpr):
        return ""
    return "relax" if type(value).__module__.startswith("tvm.relax") else "relay"


def _is_relax(expr: Any) -> bool:
    """Whether an expression is Relax's. From 0.26, TIR's scalars and buffers share its classes."""
    value_type = getattr(expr, "ty", None)
    return class_name(value_type) not in ("PrimType", "PointerType", "BufferType")
