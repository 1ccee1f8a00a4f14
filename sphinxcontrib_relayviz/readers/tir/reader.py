"""Read a TIR function, a module of them, or a TIR schedule."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ...graph import Function, Graph, KernelParameter, Node
from ..common.objects import function_attributes
from .kernel import kernel
from .loops.origins import TraceFacts, read_trace
from .loops.statements import read_nest
from .syntax.ir import kind


def accepts(value: Any) -> bool:
    if not type(value).__module__.startswith("tvm."):
        return False
    if kind(value) == "IRModule":
        return {kind(function) for _, function in value.functions.items()} == {"PrimFunc"}
    return kind(value) == "PrimFunc" or _is_schedule(value)


def read(value: Any) -> Graph:
    trace = read_trace(value) if _is_schedule(value) else None
    functions = named_functions(module_of(value))
    by_name = dict(functions)
    for function in by_name.values():
        kernel(function, by_name)
    nodes: list[Node] = []
    added = tuple(
        add_function(nodes, function, name, index)
        for index, (name, function) in enumerate(functions)
    )
    views = {"schedule": schedule_view(functions, trace)}
    return Graph("tir", tuple(nodes), added, tuple(range(len(added))), views=views)


def add_function(nodes: list[Node], prim_func: Any, name: str, index: int) -> Function:
    """Append the function's dataflow to ``nodes``, as function number ``index``.

    Its ``params`` leave out the buffers that it only fills, which make up its result.
    """
    found, first = kernel(prim_func), len(nodes)
    nodes += _moved(found.dataflow.nodes, first, index)
    return Function(
        name,
        "tir",
        tuple(first + each for each in found.dataflow.params),
        first + found.dataflow.result,
        attrs=function_attributes(prim_func),
        computes=found.lifted.computes,
        signature=found.signature,
        operators=found.lifted.operators,
    )


def signature(prim_func: Any) -> tuple[KernelParameter, ...]:
    """The function's parameters, and what it does with each."""
    return kernel(prim_func).signature


def schedule_view(named: Sequence[tuple[str, Any]], trace: TraceFacts | None = None) -> Graph:
    """The loop nests of the functions."""
    nodes: list[Node] = []
    for index, (_, function) in enumerate(named):
        found = kernel(function)
        nest = read_nest(function, found.buffers, trace) if trace else found.nest
        # A trace does not tell which function a block was inlined in.
        trace = trace and replace(trace, inlined=[])
        nodes += _moved(nest.nodes, len(nodes), index)
    functions = tuple(Function(name, "tir") for name, _ in named)
    return Graph("tir", tuple(nodes), functions, tuple(range(len(functions))), "nest")


def _moved(nodes: Iterable[Node], first: int, function: int) -> list[Node]:
    return [
        replace(node, function=function, inputs=tuple(first + each for each in node.inputs))
        for node in nodes
    ]


def _is_schedule(value: Any) -> bool:
    # TE has a class of the same name.
    return kind(value) == "Schedule" and hasattr(type(value), "trace")


def module_of(value: Any) -> Any:
    """A schedule's module; any other value as it is."""
    return value.mod if _is_schedule(value) else value


def named_functions(value: Any) -> list[tuple[str, Any]]:
    """A TIR function, or those of a module, with ``main`` first."""
    if kind(value) == "PrimFunc":
        attrs = value.attrs
        named = attrs is not None and "global_symbol" in attrs
        return [(str(attrs["global_symbol"]) if named else "main", value)]
    functions = {str(name.name_hint): function for name, function in value.functions.items()}
    ordered = sorted(functions, key=lambda name: (name != "main", name))
    return [(name, functions[name]) for name in ordered if kind(functions[name]) == "PrimFunc"]
