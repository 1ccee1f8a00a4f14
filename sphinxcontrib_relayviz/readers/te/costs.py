"""The multiply-adds of each TE stage."""

from collections.abc import Iterator
from typing import Any

from ...graph import Dim
from ..tir.lifting.execution.executor import Executor
from ..tir.lifting.execution.storage import Storage
from ..tir.lifting.kernels import Lifted, counted
from ..tir.lifting.source.spaces import Assignment, Space, new_loop
from ..tir.lifting.source.terms import TermTable
from ..tir.memory import calls
from ..tir.memory.buffers import Buffers
from ..tir.syntax import ir
from .definitions import is_kernel, reducer
from .stages import Program, results


def multiply_adds(program: Program) -> dict[Any, tuple[Dim, str]]:
    """For each operation, the count and why there may be more. Its schedule changes neither."""
    table = TermTable()
    storage = Storage(table)
    scanned = {
        stage.op: host.op.scan_axis
        for stage in program.stages
        for host, _ in stage.hosts()
        if ir.kind(host.op) == "ScanOp"
    }
    costs = {}
    assignments: list[Assignment] = []
    for position, op in enumerate(stage.op for stage in program.stages):
        if ir.kind(op) == "ComputeOp":
            assignments += _assignments(op, scanned.get(op), table)
            continue
        for tensor in results(op):
            storage.add_input(table.memory(tensor), position)
        if is_kernel(op):
            costs[op] = _kernel_cost(op)
        elif ir.kind(op) == "TensorComputeOp":
            costs[op] = 0, f"a call to {op.intrin.name}"
    # Only by running them can we tell a transposed convolution, which counts in its own way.
    executor = Executor(storage, assignments)
    executor.run()
    for contents in list(storage.contents.values()):
        storage.tensor(contents)
    counter = counted(executor)
    for op in dict.fromkeys(each.origin for each in assignments):
        if name := calls.first_uncounted(ir.expressions(*op.body)):
            counter.mark_uncounted(op, f"a call to {name}")
        costs[op] = counter.take([op])
    return costs


def _assignments(op: Any, time: Any, table: TermTable) -> Iterator[Assignment]:
    """An operation's assignments. In a scan, ``time`` is the axis that limits its first one."""
    space = Space()
    for place, axis in enumerate(op.axis):
        extent = (axis if place or time is None else time).dom.extent
        space = space.within(new_loop(table, axis.var, axis.dom.min), table.term(extent))
    indices = [table.term(axis.var) for axis in op.axis]
    targets = [table.load(tensor, *indices) for tensor in results(op)]
    if ir.kind(body := op.body[0]) != "Reduce":
        for target, value in zip(targets, op.body, strict=True):
            yield Assignment(op, target, table.term(value), space)
        return
    inner = space
    for axis in body.axis:
        inner = inner.within(new_loop(table, axis.var, axis.dom.min), table.term(axis.dom.extent))
    if ir.integer(body.condition) != 1:
        inner = inner.where(table.term(body.condition))
    for place, (target, source) in enumerate(zip(targets, body.source, strict=True)):
        yield Assignment(op, target, table.term(body.combiner.identity_element[place]), space)
        value = table.make(reducer(body.combiner, place) or "opaque", target, table.term(source))
        yield Assignment(op, target, value, inner)


def _kernel_cost(op: Any) -> tuple[Dim, str]:
    is_extern = ir.kind(op) == "ExternOp"
    holders = [*op.input_placeholders, *op.output_placeholders] if is_extern else []
    return Lifted(holders, op.body, Buffers(holders, op.body)).cost(ir.statements(op.body))
