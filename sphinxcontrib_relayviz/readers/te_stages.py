"""A TE program as a list of stages, whether it came with a schedule or not.

Tables know an axis by its variable, as TVM 0.27 cannot hash the axis itself.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import tir_nodes as ir
from .formula import Names
from .quiet import captured_stderr

#: ``Stage.attach_type``.
_AT_ROOT, _INLINE, _INLINED, _AT_LOOP, _IN_SCAN = range(1, 6)


@dataclass(eq=False)
class Stage:
    """An operation, and how it is scheduled."""

    op: Any
    #: The axes that it loops over, outermost first.
    loops: list[Any]
    #: TVM's splits and fuses, in the order in which they were made.
    relations: list[Any] = field(default_factory=list)
    #: TVM's ``IterVarAttr`` for each axis that has one.
    axis_attrs: dict[Any, Any] = field(default_factory=dict)
    scope: str = ""
    inlined: bool = False
    #: The stage in whose loop it is computed, and that loop.
    host: Stage | None = None
    host_loop: Any = None
    #: What else the schedule asks for, in words or as a heading with an expression.
    remarks: list[tuple[str, Sequence[Any]]] = field(default_factory=list)

    @property
    def is_placeholder(self) -> bool:
        return ir.kind(self.op) == "PlaceholderOp"


@dataclass
class Program:
    #: Producers come before their consumers.
    stages: list[Stage]
    outputs: list[Any]
    #: The start and extent of each axis, where they are not those that it was declared with.
    bounds: dict[Any, tuple[Any, Any]] = field(default_factory=dict)
    #: Why TVM cannot infer the bounds; empty if it can.
    fault: str = ""
    names: Names = field(default_factory=Names)

    def __post_init__(self) -> None:
        for stage in self.stages:
            name = self.names.declare(stage.op)
            for index, tensor in enumerate(tensors := results(stage.op)):
                self.names.assign(tensor, name if len(tensors) == 1 else f"{name}.v{index}")

    def bound(self, axis: Any) -> tuple[Any, Any]:
        """The axis's start and extent, or None twice."""
        if axis.var in self.bounds:
            return self.bounds[axis.var]
        return (None, None) if axis.dom is None else (axis.dom.min, axis.dom.extent)


def results(op: Any) -> list[Any]:
    return [op.output(index) for index in range(op.num_outputs)]


def root_axes(op: Any) -> list[Any]:
    """The axes that an operation loops over before any scheduling."""
    if ir.kind(op) == "ScanOp":
        return [op.scan_axis]
    return [*getattr(op, "axis", ()), *getattr(op, "reduce_axis", ())]


def position(axis: Any, axes: Iterable[Any]) -> int | None:
    """Where an axis is among others. ``in`` and ``index`` would build a comparison in TIR."""
    return next((index for index, each in enumerate(axes) if each.same_as(axis)), None)


def sources(relation: Any) -> list[Any]:
    """The axes that a relation replaces."""
    match ir.kind(relation):
        case "Fuse":
            return [relation.outer, relation.inner]
        case "Singleton":
            return []
        case "Split":
            return [relation.parent]
    return list(relation.original_variables)


def products(relation: Any) -> list[Any]:
    """The axes that a relation makes."""
    match ir.kind(relation):
        case "Fuse":
            return [relation.fused]
        case "Singleton":
            return [relation.iter]
        case "Split":
            return [relation.outer, relation.inner]
    return list(relation.transformed_variables)


def of_operations(operations: Sequence[Any]) -> Program:
    """The default schedule. As in a call to ``tvm.build``, the list may hold the inputs too."""
    from tvm import te

    listed = list(dict.fromkeys(operations))
    inputs = [op for op in listed if ir.kind(op) == "PlaceholderOp"]
    outputs = [op for op in listed if ir.kind(op) != "PlaceholderOp"]
    if outputs and hasattr(te, "create_schedule"):
        return of_schedule(te.create_schedule(outputs), inputs)
    ordered = _producers_first([*inputs, *outputs])
    program = Program([Stage(op, root_axes(op)) for op in ordered], outputs or inputs)
    for stage in program.stages:
        if ir.kind(stage.op) == "ScanOp":
            _enclose_steps(stage, program)
    return program


def of_schedule(schedule: Any, inputs: Sequence[Any] = ()) -> Program:
    """``inputs`` are placeholders to put first."""
    stages = {each: _stage(each) for each in schedule.stages}
    for scheduled, stage in stages.items():
        while scheduled.attach_type == _AT_ROOT and scheduled.group is not None:
            scheduled = scheduled.group
        stage.inlined = scheduled.attach_type in {_INLINE, _INLINED}
        if scheduled.attach_type in {_AT_LOOP, _IN_SCAN}:
            stage.host = host = stages.get(scheduled.attach_stage)
            if host is not None:
                at_loop = scheduled.attach_type == _AT_LOOP
                stage.host_loop = _heir(scheduled.attach_ivar, host) if at_loop else host.loops[-1]
    by_op = {op: Stage(op, []) for op in inputs} | {stage.op: stage for stage in stages.values()}
    # `cache_write` and `rfactor` give a stage a new operation.
    current = {each.origin_op: each.op for each in stages}
    program = Program(list(by_op.values()), [current[op] for op in schedule.outputs])
    _infer_bounds(schedule, program)
    return program


def _stage(scheduled: Any) -> Stage:
    stage = Stage(
        scheduled.op,
        list(scheduled.leaf_iter_vars),
        list(scheduled.relations),
        {axis.var: attrs for axis, attrs in scheduled.iter_var_attrs.items()},
        "" if scheduled.scope == "global" else str(scheduled.scope),
    )
    # Methods of the same names hide these fields.
    if threads := list(scheduled.__getattr__("env_threads")):
        stage.remarks.append(("launches", threads))
    if scheduled.__getattr__("double_buffer"):
        stage.remarks.append(("double buffered", ()))
    return stage


def _heir(axis: Any, stage: Stage) -> Any:
    """The loop that took the place of an axis which was split or fused after ``compute_at``."""
    for relation in stage.relations:
        if position(axis, sources(relation)) is not None:
            axis = products(relation)[-1]
    return axis


def _infer_bounds(schedule: Any, program: Program) -> None:
    import tvm

    try:
        with captured_stderr():
            # This makes a copy, which shares its axes with the original.
            normal = schedule.normalize()
            bounds = tvm.te.schedule.InferBound(normal)
    except tvm.TVMError as error:
        program.fault = _cause(error)
        return
    simplify, substitute = tvm.arith.Analyzer().simplify, tvm.tir.stmt_functor.substitute
    # The copy counts each loop from zero, in a variable of its own. Formulas use the author's.
    counters: dict[Any, Any] = {}
    for stage in reversed(list(normal.stages)):
        for axis in (each for each in stage.all_iter_vars if each in bounds):
            ends = bounds[axis].min, bounds[axis].extent
            start, extent = (simplify(substitute(end, counters)) for end in ends)
            program.bounds[axis.var] = start, extent
        for relation in stage.relations:
            if hasattr(relation, "rebased") and relation.parent.var in program.bounds:
                variable = relation.parent.var
                counters[relation.rebased.var] = variable - program.bounds[variable][0]


def _cause(error: Exception) -> str:
    """The first sentence of TVM's message, without its C++ frames or the objects that it prints."""
    message = re.split(r"\w*Error: ", str(error))[-1]
    message = re.sub(r"^Check failed: .*?(?: is false)? ?: ", "", message)
    message = re.sub(r"\b(?:stage|compute|placeholder|scan|extern)\(([^,()]+),.*", r"\1", message)
    return textwrap.shorten(re.sub(r"0x[0-9a-f]+", "", message.partition("\n")[0]), 200)


def _producers_first(operations: Iterable[Any]) -> list[Any]:
    ordered: dict[Any, None] = {}
    stack = [(op, False) for op in reversed(list(operations))]
    while stack:
        op, ready = stack.pop()
        if ready:
            ordered[op] = None
        elif op not in ordered:
            stack.append((op, True))
            stack += ((tensor.op, False) for tensor in reversed(list(op.input_tensors)))
    return list(ordered)


def _enclose_steps(scan: Stage, program: Program) -> None:
    """Put what depends on a scan's state inside its loop, one time step at once."""
    recurrent = {tensor.op for tensor in scan.op.state_placeholder}
    updates = {tensor.op for tensor in scan.op.update}
    needed = set(_producers_first(updates))
    for stage in program.stages:
        if stage.op in updates or (
            stage.op in needed and any(each.op in recurrent for each in stage.op.input_tensors)
        ):
            recurrent.add(stage.op)
            stage.host, stage.host_loop = scan, scan.op.scan_axis
            if stage.loops:
                program.bounds[stage.loops[0].var] = scan.op.scan_axis.var, 1
