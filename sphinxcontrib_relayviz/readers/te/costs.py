"""The multiply-adds of each TE stage."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...graph import Dim
from ..tir.lifting.assignments import Assignment, AssignmentFinder, Space, axis_term
from ..tir.lifting.lifter import Lifter
from ..tir.lifting.terms import TermTable
from ..tir.memory.buffers import Buffers
from ..tir.syntax import ir
from .definitions import is_kernel, reducer
from .stages import Program, results


def multiply_adds(program: Program) -> dict[Any, tuple[Dim, str]]:
    """For each operation, the count and why there may be more. Its schedule changes neither."""
    table = TermTable()
    lifter = Lifter(table)
    steps = {
        stage.op: host.op.scan_axis
        for stage in program.stages
        for host, _ in stage.hosts()
        if ir.kind(host.op) == "ScanOp"
    }
    costs = {}
    for position, op in enumerate(stage.op for stage in program.stages):
        if ir.kind(op) == "ComputeOp":
            for assignment in _assignments(op, steps.get(op), table):
                lifter.assign(assignment)
            costs[op] = lifter.take_cost([op])
            continue
        for tensor in results(op):
            lifter.add_parameter(table.memory(tensor), position)
        if is_kernel(op):
            costs[op] = _kernel_cost(op)
        elif ir.kind(op) == "TensorComputeOp":
            costs[op] = 0, f"a call to {op.intrin.name}"
    return costs


def _assignments(op: Any, time: Any, table: TermTable) -> Iterator[Assignment]:
    """``time`` is the axis of the scan that runs the operation, whose first axis it limits."""
    space = Space()
    for place, axis in enumerate(op.axis):
        extent = (axis if place or time is None else time).dom.extent
        space = space.within(axis_term(table, axis.var, axis.dom.min), table.term(extent))
    indices = [table.term(axis.var) for axis in op.axis]
    targets = [table.load(tensor, *indices) for tensor in results(op)]
    if ir.kind(body := op.body[0]) != "Reduce":
        for target, value in zip(targets, op.body, strict=True):
            yield Assignment(op, target, table.term(value), space)
        return
    inner = space
    for axis in body.axis:
        inner = inner.within(axis_term(table, axis.var, axis.dom.min), table.term(axis.dom.extent))
    if ir.integer(body.condition) != 1:
        inner = inner.where(table.term(body.condition))
    for place, (target, source) in enumerate(zip(targets, body.source, strict=True)):
        yield Assignment(op, target, table.number(0), space)
        value = table.make(reducer(body.combiner, place) or "opaque", target, table.term(source))
        yield Assignment(op, target, value, inner)


def _kernel_cost(op: Any) -> tuple[Dim, str]:
    is_extern = ir.kind(op) == "ExternOp"
    holders = [*op.input_placeholders, *op.output_placeholders] if is_extern else []
    buffers = Buffers(holders, op.body)
    lifter = Lifter(TermTable(buffers.storage))
    for position, holder in enumerate(holders):
        lifter.add_parameter(lifter.table.memory(holder), position)
    for assignment in AssignmentFinder(lifter.table, buffers).find(op.body):
        lifter.assign(replace(assignment, origin=op))
    return lifter.take_cost([op])
