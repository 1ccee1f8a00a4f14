"""A TIR function as dataflow: each block takes its input from the last to write that buffer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ....graph import Node, Type, Value
from ..lifting.kernels import Lifted
from ..memory.buffers import Buffers
from ..syntax import captions, formula, ir
from ..syntax.names import NameTable
from .wiring import Carried, Wired, wire
from .work import Work


class Dataflow(NamedTuple):
    """The cards of one function, numbered from zero."""

    nodes: list[Node]
    #: For each card, the statements that it stands for.
    statements: list[Sequence[Any]]
    #: The inputs. Buffers that the function only fills are left out: they make up its result.
    params: tuple[int, ...]
    result: int


def read_dataflow(
    buffers: Buffers,
    incoming: Sequence[Any],
    works: Sequence[Work],
    homes: dict[Any, tuple[Any, ...]],
    lifted: Lifted,
) -> Dataflow:
    wired, latest = wire(incoming, works, homes)
    nodes = [_card(each, buffers, lifted) for each in wired]
    statements = [_statements(each.what) for each in wired]
    feeds_back = {id(each.what.writer) for each in wired if isinstance(each.what, Carried)}
    used = {operand for node in nodes for operand in node.inputs}
    made = range(len(incoming), len(nodes))
    outputs = [latest[key] for key in buffers.parameters if latest.get(key, -1) in made]
    ends = (each for each in made if each not in used and id(wired[each].what) not in feeds_back)
    results = tuple(dict.fromkeys([*outputs, *ends]))
    if len(results) != 1:
        fields = tuple(nodes[each].type or Type("tuple") for each in results)
        nodes.append(Node("tuple", inputs=results, type=Type("tuple", fields=fields)))
        statements.append(())
    result = results[0] if len(results) == 1 else len(nodes) - 1
    return Dataflow(nodes, statements, tuple(range(len(incoming))), result)


def incoming(works: Sequence[Work], buffers: Buffers) -> list[Any]:
    """The storage whose contents come from outside: parameters first, in their order."""
    read_first: dict[Any, bool] = {}
    for work in works:
        starts_afresh = work.realize is not None and work.realize.block.init is not None
        for key in work.access.reads | work.access.unknown:
            read_first.setdefault(key, not (starts_afresh and key in work.access.writes))
        for key in work.access.writes:
            read_first.setdefault(key, False)
    outside = dict.fromkeys([*buffers.parameters, *read_first])
    return [key for key in outside if read_first.get(key, True) and key not in buffers.local]


def _statements(what: Any) -> Sequence[Any]:
    if not isinstance(what, Work):
        return ()
    return [each.stmt for each in what.statements] if what.realize is None else [what.realize]


def _card(wired: Wired, buffers: Buffers, lifted: Lifted) -> Node:
    what, names = wired.what, buffers.names
    if isinstance(what, Work):
        macs, uncounted = lifted.cost(e for stmt in _statements(what) for e in ir.statements(stmt))
        card, (_, inputs, may_write) = _work_card(what, buffers), wired
        return replace(card, macs=macs, uncounted=uncounted, inputs=inputs, may_write=may_write)
    if isinstance(what, Carried):
        holder = buffers.declared[what.storage]
        return Node(
            "carried",
            name=f"earlier {names[holder]}",
            label=f"earlier {names[holder]}",
            inputs=wired.inputs,
            type=_type(holder),
            notes=("as the loop's previous pass left it,", _headline(what.writer)),
            family="memory",
        )
    holder = buffers.declared[what]
    notes = captions.scope_notes([captions.scope(holder)]) if ir.is_buffer(holder) else []
    return Node("input", name=names[holder], type=_type(holder), notes=tuple(notes))


def _headline(work: Work) -> str:
    if work.realize is not None:
        return f"in block {work.realize.block.name_hint}"
    line = captions.statement(work.statements[-1])
    return f"by {line}" if len(line) < formula.WIDTH else "further down its body"


def _type(holder: Any) -> Type:
    if ir.is_buffer(holder):
        return formula.tensor_type(holder)
    return Type(shape=(), dtype=ir.dtype(holder))


def _work_card(work: Work, buffers: Buffers) -> Node:
    names, access = buffers.names, work.access
    read, written, unsure = (
        tuple(names[buffers.declared[key]] for key in keys)
        for keys in (access.reads, access.writes, access.unknown)
    )
    attrs: dict[str, Value] = {"reads": read, "writes": written}
    if work.realize is None:
        kind, name = "statement", ", ".join(written) or captions.callee(work.statements[-1].stmt)
        notes = captions.summary(work.statements) or [captions.statement(work.statements[0])]
        notes += captions.tile_notes(work.statements[-1].stmt)
        family = captions.family([each.stmt for each in work.statements])
        within = [each.stmt for each in work.statements]
    else:
        block = work.realize.block
        kind, name = "block", str(block.name_hint)
        notes, family = _block_notes(block, names), captions.block_family(block)
        within = list(ir.statements(work.realize))
    notes += buffers.view_notes(within)
    if family == "extern" and written:
        notes.append("writes " + ", ".join(written))
    if unsure:
        attrs["may read or write"] = unsure
        notes.append(f"may read or write {', '.join(unsure)}: we cannot tell which")
    holders = [buffers.declared[key] for key in access.writes]
    doubtful = [buffers.declared[key] for key in access.unknown]
    scopes = [captions.scope(buffer) for buffer in holders if ir.is_buffer(buffer)]
    if any(scopes):
        attrs["scope"] = next(filter(None, scopes))
    return Node(
        kind,
        name=name,
        label=name,
        type=formula.joint_type([_type(buffer) for buffer in holders or doubtful]),
        attrs=attrs,
        defaults=tuple(attrs),
        notes=formula.wrap((*notes, *captions.scope_notes(scopes))),
        family=family,
    )


def _block_notes(block: Any, outer: NameTable) -> list[str]:
    names = NameTable(outer)
    for axis in ir.members(block.iter_vars):
        # The prefix tells a block's axes from the loops around it, which this view leaves out.
        names.declare(axis.var, str(axis.var.name).removeprefix("v_"))
    axes = captions.reduced_axes(block)
    return [
        *captions.block_formula(block, names),
        *([formula.domains(axes, names)] if axes else []),
        *captions.matches(block, names),
    ]
