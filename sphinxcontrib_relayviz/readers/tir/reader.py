"""Read a TIR function, a module of them, or a TIR schedule."""

from typing import Any

from ...graph import Graph, Node
from .dataflow import add_function
from .ir import kind
from .loops import schedule_view
from .origins import read_trace

__all__ = ["accepts", "add_function", "read", "schedule_view"]


def accepts(value: Any) -> bool:
    if not type(value).__module__.startswith("tvm."):
        return False
    if kind(value) == "IRModule":
        return {kind(function) for _, function in value.functions.items()} == {"PrimFunc"}
    return kind(value) == "PrimFunc" or _is_schedule(value)


def read(value: Any) -> Graph:
    trace = None
    if _is_schedule(value):
        value, trace = value.mod, read_trace(value)
    functions = _named_functions(value)
    nodes: list[Node] = []
    added = tuple(
        add_function(nodes, function, name, index)
        for index, (name, function) in enumerate(functions)
    )
    views = {"schedule": schedule_view(functions, trace)}
    return Graph("tir", tuple(nodes), added, tuple(range(len(added))), views=views)


def _is_schedule(value: Any) -> bool:
    # TE has a class of the same name.
    return kind(value) == "Schedule" and hasattr(type(value), "trace")


def _named_functions(value: Any) -> list[tuple[str, Any]]:
    if kind(value) == "PrimFunc":
        attrs = value.attrs
        named = attrs is not None and "global_symbol" in attrs
        return [(str(attrs["global_symbol"]) if named else "main", value)]
    functions = {str(name.name_hint): function for name, function in value.functions.items()}
    ordered = sorted(functions, key=lambda name: (name != "main", name))
    return [(name, functions[name]) for name in ordered if kind(functions[name]) == "PrimFunc"]
