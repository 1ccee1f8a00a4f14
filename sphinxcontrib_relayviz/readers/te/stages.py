"""A TE program as a list of stages, whether it came with a schedule or not.

Tables know an axis by its variable, as TVM 0.27 cannot hash the axis itself.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..common.quiet import captured_stderr
from ..tir.syntax import ir
from ..tir.syntax.names import NameTable
from .relations import Relation, position, read_relations, root_axes, successor

#: ``Stage.attach_type``.
_AT_ROOT, _INLINE, _INLINED, _AT_LOOP, _IN_SCAN = range(1, 6)
#: A phrase of TVM's message for each common fault of a schedule, and what we say for it.
_FAULTS = {
    "Find loop in compute_at": "Stages are computed at each other's loops.",
    "cannot find the producer": "A stage is computed in a loop that lacks one of its consumers.",
}


@dataclass(eq=False)
class Stage:
    """An operation, and how it is scheduled."""

    op: Any
    #: The axes that it loops over, outermost first.
    loops: list[Any]
    #: The operation's name before scheduling, where that may differ.
    name: str = ""
    relations: list[Relation] = field(default_factory=list)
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

    def thread(self, axis: Any) -> str:
        """The thread that an axis is bound to, such as ``threadIdx.x``. Empty if it is not."""
        attrs = self.axis_attrs.get(axis.var)
        bound = None if attrs is None else attrs.bind_thread
        return "" if bound is None else str(bound.thread_tag)

    def hosts(self) -> Iterator[tuple[Stage, Any]]:
        """The stages around this one, from the inside out, each with the loop that holds it."""
        stage, seen = self, set()
        while stage.host is not None and stage not in seen:
            seen.add(stage)
            yield stage.host, stage.host_loop
            stage = stage.host


@dataclass
class Program:
    #: Producers come before their consumers.
    stages: list[Stage]
    outputs: list[Any]
    #: The start and extent of each axis, where they are not those that it was declared with.
    bounds: dict[Any, tuple[Any, Any]] = field(default_factory=dict)
    #: Why TVM cannot infer the bounds, in words that are fit to publish. Empty if it can.
    fault: str = ""
    names: NameTable = field(default_factory=NameTable)

    def __post_init__(self) -> None:
        for stage in self.stages:
            name = self.names.declare(stage.op, stage.name)
            for index, tensor in enumerate(tensors := results(stage.op)):
                self.names.assign(tensor, name if len(tensors) == 1 else f"{name}.v{index}")

    def states(self) -> set[Any]:
        """The placeholders that stand for the state of a scan."""
        scans = (stage.op for stage in self.stages if ir.kind(stage.op) == "ScanOp")
        return {tensor.op for scan in scans for tensor in scan.state_placeholder}

    def bound(self, axis: Any) -> tuple[Any, Any]:
        """The start and the extent of an axis. Both are None if it has no range."""
        if axis.var in self.bounds:
            return self.bounds[axis.var]
        return (None, None) if axis.dom is None else (axis.dom.min, axis.dom.extent)


def results(op: Any) -> list[Any]:
    return [op.output(index) for index in range(op.num_outputs)]


def of_operations(operations: Sequence[Any]) -> Program:
    """The default schedule. As in a call to ``tvm.build``, the list may hold the inputs too."""
    from tvm import te

    listed = list(dict.fromkeys(operations))
    inputs = [op for op in listed if ir.kind(op) == "PlaceholderOp"]
    outputs = [op for op in listed if ir.kind(op) != "PlaceholderOp"]
    if outputs and hasattr(te, "create_schedule"):
        return of_schedule(te.create_schedule(outputs), inputs)
    ordered = producers_first([*inputs, *outputs])
    program = Program([Stage(op, root_axes(op)) for op in ordered], outputs or inputs)
    for stage in program.stages:
        if ir.kind(stage.op) == "ScanOp":
            _enclose_steps(stage, program)
    return program


def of_schedule(schedule: Any, inputs: Sequence[Any] = ()) -> Program:
    """The stages of a schedule, after the placeholders in ``inputs``."""
    stages = {each: _stage(each) for each in schedule.stages}
    for scheduled, stage in stages.items():
        while scheduled.attach_type == _AT_ROOT and scheduled.group is not None:
            scheduled = scheduled.group
        stage.inlined = scheduled.attach_type in {_INLINE, _INLINED}
        if scheduled.attach_type == _AT_LOOP:
            stage.host = stages[scheduled.attach_stage]
            stage.host_loop = successor(scheduled.attach_ivar, stage.host.relations)
        elif scheduled.attach_type == _IN_SCAN:
            stage.host = stages[scheduled.attach_stage]
            stage.host_loop = stage.host.loops[-1]
    for scheduled, stage in stages.items():
        if not scheduled.scope and scheduled.attach_type not in {_IN_SCAN, _INLINE, _INLINED}:
            stage.scope = _implied_scope(stage)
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
        str(scheduled.origin_op.name),
        read_relations(scheduled),
        {axis.var: attrs for axis, attrs in scheduled.iter_var_attrs.items()},
        "" if scheduled.scope == "global" else str(scheduled.scope),
    )
    # Methods of the same names hide these fields.
    if threads := list(scheduled.__getattr__("env_threads")):
        stage.remarks.append(("launches", threads))
    if scheduled.__getattr__("double_buffer"):
        stage.remarks.append(("double buffered", ()))
    return stage


def _implied_scope(stage: Stage) -> str:
    """Where TVM puts a stage that names no scope: it belongs to the thread or block around it."""
    threads: set[str] = set()
    for host, loop in stage.hosts():
        depth = position(loop, host.loops) or 0
        threads.update(host.thread(axis).partition(".")[0] for axis in host.loops[: depth + 1])
    return "local" if threads - {"", "blockIdx"} else "shared" if "blockIdx" in threads else ""


def _infer_bounds(schedule: Any, program: Program) -> None:
    import tvm

    try:
        with captured_stderr():
            # This makes a copy, which shares its axes with the original.
            normal = schedule.normalize()
            bounds = tvm.te.schedule.InferBound(normal)
    except tvm.TVMError as error:
        program.fault = _fault_in_our_words(error)
        return
    simplify, substitute = tvm.arith.Analyzer().simplify, tvm.tir.stmt_functor.substitute
    # The copy counts each loop from zero, in a variable of its own. Formulas use the author's.
    counters: dict[Any, Any] = {}

    def restated(expr: Any) -> Any:
        used = {each: counters[each] for each in ir.variables(expr) if each in counters}
        return simplify(substitute(expr, used) if used else expr)

    for stage in reversed(list(normal.stages)):
        for axis in (each for each in stage.all_iter_vars if each in bounds):
            span = bounds[axis]
            program.bounds[axis.var] = restated(span.min), restated(span.extent)
        for relation in stage.relations:
            if hasattr(relation, "rebased") and relation.parent.var in program.bounds:
                variable = relation.parent.var
                counters[relation.rebased.var] = variable - program.bounds[variable][0]


def _fault_in_our_words(error: Exception) -> str:
    """The card is published, so it has nothing of TVM's message, which may quote anything."""
    known = (ours for tvms, ours in _FAULTS.items() if tvms in str(error))
    return next(known, f"It raises {type(error).__name__}. Call tvm.lower to read why.")


def producers_first(operations: Iterable[Any]) -> list[Any]:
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
    needed = set(producers_first(updates))
    for stage in program.stages:
        if stage.op in updates or (
            stage.op in needed and any(each.op in recurrent for each in stage.op.input_tensors)
        ):
            recurrent.add(stage.op)
            stage.host, stage.host_loop = scan, scan.op.scan_axis
            if stage.loops:
                program.bounds[stage.loops[0].var] = scan.op.scan_axis.var, 1
