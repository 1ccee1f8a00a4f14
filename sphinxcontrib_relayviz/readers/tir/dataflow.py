"""A TIR function as dataflow: each block takes its input from the last to write that buffer."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...graph import Function, Node, Type, Value
from . import captions, formula, ir
from .buffers import Access, Buffers
from .captions import Placed
from .formula import NameTable


@dataclass
class _Work:
    """What one card stands for: an innermost block, or a run of statements outside any."""

    statements: list[Placed]
    access: Access
    block: Any = None


def add_function(nodes: list[Node], prim_func: Any, name: str, index: int) -> Function:
    """Append the function's dataflow to ``nodes``, as function number ``index``.

    Its ``params`` leave out the buffers that it only fills, which make up its result.
    """
    buffers = Buffers(prim_func)
    works = _merged(_works(prim_func, buffers))
    parameters = [buffers.storage(param) for param in ir.parameters(prim_func)]
    first = len(nodes)

    latest: dict[Any, int] = {}
    for key in _incoming(works, parameters, buffers):
        latest[key] = len(nodes)
        nodes.append(_input(buffers.declared[key], buffers.names, index))
    params = tuple(range(first, len(nodes)))

    for work in works:
        # A write may cover only part of a buffer, so it builds on the write before it.
        touched = (*work.access.reads, *work.access.writes)
        inputs = tuple(dict.fromkeys(latest[key] for key in touched if key in latest))
        latest.update(dict.fromkeys(work.access.writes, len(nodes)))
        nodes.append(_card(work, buffers, inputs, index))

    used = {operand for node in nodes[first:] for operand in node.inputs}
    made = range(first + len(params), len(nodes))
    outputs = [latest[key] for key in parameters if latest.get(key, -1) in made]
    results = tuple(dict.fromkeys([*outputs, *(each for each in made if each not in used)]))
    if len(results) == 1:
        return Function(name, "tir", params, results[0])
    fields = tuple(nodes[each].type or Type("tuple") for each in results)
    nodes.append(Node("tuple", index, inputs=results, type=Type("tuple", fields=fields)))
    return Function(name, "tir", params, len(nodes) - 1)


def _works(function: Any, buffers: Buffers) -> Iterator[_Work]:
    # With each statement go the expressions that decide whether and how often it runs.
    body = Placed(ir.unwrapped(function.body)[1], NameTable(buffers.names))
    stack: list[tuple[Placed, tuple[Any, ...]]] = [(body, ())]
    while stack:
        placed, control = stack.pop()
        stmt = placed.stmt
        if captions.is_action(stmt):
            access = buffers.access([stmt], control)
            # A barrier or a return moves no data.
            if ir.kind(stmt) == "Store" or buffers.access([stmt]) != Access():
                yield _Work([placed], access)
        elif ir.is_innermost_block(stmt):
            yield _Work([], buffers.outside(stmt, control), stmt.block)
        else:
            if ir.kind(stmt) != "LetStmt":
                control = (*control, *ir.operands(stmt))
            stack += ((each, control) for each in reversed(placed.children()))


def _merged(works: Iterator[_Work]) -> list[_Work]:
    """Join neighbouring statements that write the same buffers, such as an unrolled loop's."""
    merged: list[_Work] = []
    for work in works:
        last = merged[-1] if merged else None
        loose = last and last.block is None and work.block is None
        if last and loose and last.access.writes == work.access.writes:
            last.statements += work.statements
            last.access.reads |= {k: None for k in work.access.reads if k not in last.access.writes}
        else:
            merged.append(work)
    return merged


def _incoming(works: list[_Work], parameters: list[Any], buffers: Buffers) -> list[Any]:
    """The storage whose contents come from outside: parameters first, in their order."""
    read_first: dict[Any, bool] = {}
    for work in works:
        starts_afresh = work.block is not None and work.block.init is not None
        for key in work.access.reads:
            read_first.setdefault(key, not (starts_afresh and key in work.access.writes))
        for key in work.access.writes:
            read_first.setdefault(key, False)
    outside = dict.fromkeys([*parameters, *read_first])
    return [key for key in outside if read_first.get(key, True) and key not in buffers.local]


def _input(holder: Any, names: NameTable, function: int) -> Node:
    notes = captions.scope_notes([captions.scope(holder)]) if ir.is_buffer(holder) else []
    return Node("input", function, name=names[holder], type=_type(holder), notes=tuple(notes))


def _type(holder: Any) -> Type:
    if ir.is_buffer(holder):
        return formula.tensor_type(holder)
    return Type(shape=(), dtype=ir.dtype(holder))


def _card(work: _Work, buffers: Buffers, inputs: tuple[int, ...], function: int) -> Node:
    names = buffers.names
    read = [buffers.declared[key] for key in work.access.reads]
    written = [buffers.declared[key] for key in work.access.writes]
    attrs: dict[str, Value] = {
        "reads": tuple(names[buffer] for buffer in read),
        "writes": tuple(names[buffer] for buffer in written),
    }
    if work.block is None:
        kind, name = "statement", ", ".join(names[buffer] for buffer in written) or "call"
        notes = captions.summary(work.statements)
        family = captions.family([each.stmt for each in work.statements])
    else:
        kind, name = "block", str(work.block.name_hint)
        notes = _block_notes(work.block, names)
        family = captions.block_family(work.block)
    if family == "extern" and written:
        notes.append("writes " + ", ".join(names[buffer] for buffer in written))
    scopes = [captions.scope(buffer) for buffer in written if ir.is_buffer(buffer)]
    if any(scopes):
        attrs["scope"] = next(filter(None, scopes))
    return Node(
        kind,
        function,
        name=name,
        label=name,
        inputs=inputs,
        type=formula.joint_type([_type(buffer) for buffer in written]),
        attrs=attrs,
        defaults=tuple(attrs),
        notes=formula.wrap((*notes, *captions.scope_notes(scopes))),
        family=family,
    )


def _block_notes(block: Any, outer: NameTable) -> list[str]:
    names = NameTable(outer)
    for axis in block.iter_vars:
        # The prefix tells a block's axes from the loops around it, which this view leaves out.
        names.declare(axis.var, str(axis.var.name).removeprefix("v_"))
    axes = captions.reduced_axes(block)
    return [
        *captions.block_formula(block, names),
        *([formula.domains(axes, names)] if axes else []),
    ]
