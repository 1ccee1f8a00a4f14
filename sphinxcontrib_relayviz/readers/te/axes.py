"""How the axes of each TE stage derive from one another."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...graph import Function, Graph, Node
from ..tir.loops.nest import Loop, pragma
from ..tir.syntax import formula, ir
from ..tir.syntax.names import NameTable
from . import definitions
from .relations import Relation, position, root_axes
from .stages import Program, Stage

#: By ``IterVar.iter_type``.
_MODES = {5: "unrolled", 6: "vectorized", 7: "parallel", 8: "tensorized"}


def read(program: Program) -> Graph:
    stages = [stage for stage in program.stages if not stage.is_placeholder] or program.stages
    nodes: list[Node] = []
    for index, stage in enumerate(stages):
        _add_stage(nodes, stage, program, index)
    functions = tuple(Function(program.names[stage.op]) for stage in stages)
    return Graph("te", tuple(nodes), functions, tuple(range(len(functions))), "relations")


def axis_loop(axis: Any, stage: Stage, program: Program, names: NameTable) -> Loop:
    """An axis, with what the schedule asks of it."""
    start, extent = program.bound(axis)
    plain = Loop(names[axis.var], start, extent, reduction=axis.iter_type == ir.REDUCTION)
    if (attrs := stage.axis_attrs.get(axis.var)) is None:
        return plain
    return replace(
        plain,
        thread=stage.thread(axis),
        mode=_MODES.get(attrs.iter_type, ""),
        remarks=tuple(_requests(attrs, names)),
    )


def _requests(attrs: Any, names: NameTable) -> Iterator[str]:
    if attrs.tensor_intrin is not None:
        yield f"with {attrs.tensor_intrin.name}"
    for key, value in zip(attrs.pragma_keys, attrs.pragma_values, strict=True):
        yield pragma(str(key.value), value)
    for tensor, offset in zip(attrs.prefetch_data, attrs.prefetch_offset, strict=True):
        yield f"prefetches {names[tensor]}, {formula.text(offset, names)} ahead"
    if attrs.dim_align_factor:
        yield f"stride aligned to {attrs.dim_align_factor}, offset {attrs.dim_align_offset}"


def _add_stage(nodes: list[Node], stage: Stage, program: Program, function: int) -> None:
    def add(card: Node, *inputs: int) -> int:
        nodes.append(replace(card, function=function, inputs=inputs, defaults=tuple(card.attrs)))
        return len(nodes) - 1

    names = definitions.axis_names(stage, program.names)
    if stage.is_placeholder:
        add(Node("input", name=names[stage.op], type=formula.tensor_type(stage.op.output(0))))
        return
    notes = [*definitions.definition(stage.op, names), *(["inlined"] if stage.inlined else [])]
    top = add(definitions.card(stage, program, notes))
    ids = {
        axis.var: add(_axis_card(axis, stage, program, names), top) for axis in root_axes(stage.op)
    }
    for relation in stage.relations:
        parents = [ids[axis.var] for axis in relation.sources]
        step = add(_relation_card(relation), *(parents or [top]))
        for axis in relation.products:
            ids[axis.var] = add(_axis_card(axis, stage, program, names), step)


def _axis_card(axis: Any, stage: Stage, program: Program, names: NameTable) -> Node:
    # Where an attached axis starts depends on another stage's loops, which the nest shows.
    described = axis_loop(axis, stage, program, names)
    if ir.integer(described.start) is None:
        described = replace(described, start=None)
    card = described.card(names)
    depth = None if stage.inlined else position(axis, stage.loops)
    place = () if depth is None else (f"loop {depth + 1} of {len(stage.loops)}",)
    family = "axis" if card.family == "loop" else card.family
    return replace(card, kind="axis", label=card.name, notes=card.notes + place, family=family)


def _relation_card(relation: Relation) -> Node:
    name, notes = relation.action, formula.wrap([relation.size])
    return Node("relation", name=name, label=name, notes=notes, family="relation")
