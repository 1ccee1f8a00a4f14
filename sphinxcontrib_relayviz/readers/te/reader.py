"""Read TE tensors, or the schedule that TVM 0.19 makes for them."""

from dataclasses import replace
from typing import Any

from ...graph import Graph
from . import axes, dataflow, loops, stages


def accepts(value: Any) -> bool:
    """True for a tensor, an operation, a list of tensors or operations, or a schedule."""
    if is_schedule(value):
        return True
    members = _members(value)
    return bool(members) and all(_is_te(each, "Tensor", "Operation") for each in members)


def read(value: Any) -> Graph:
    program = program_of(value)
    views = {"schedule": loops.read(program), "itervars": axes.read(program)}
    return replace(dataflow.read(program), views=views)


def program_of(value: Any) -> stages.Program:
    if is_schedule(value):
        return stages.of_schedule(value)
    return stages.of_operations([e.op if _is_te(e, "Tensor") else e for e in _members(value)])


def is_schedule(value: Any) -> bool:
    return _is_te(value, "Schedule")


def _members(value: Any) -> list[Any]:
    is_array = type(value).__name__ == "Array" and type(value).__module__.startswith("tvm")
    return list(value) if is_array or isinstance(value, list | tuple) else [value]


def _is_te(value: Any, *classes: str) -> bool:
    # TIR has a Schedule too, and the runtime a Tensor.
    return any(
        base.__name__ in classes and base.__module__.startswith("tvm.te.")
        for base in type(value).__mro__
    )
