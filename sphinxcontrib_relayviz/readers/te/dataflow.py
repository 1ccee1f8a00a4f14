"""A TE program as dataflow: a card for each operation."""

from dataclasses import replace
from typing import Any

from ...graph import Function, Graph, Node, Type, Value
from ..tir.syntax import captions, formula, ir
from . import definitions
from .costs import multiply_adds
from .stages import Program, Stage, results


def read(program: Program) -> Graph:
    states = program.states()
    nodes: list[Node] = []
    ids: dict[Any, int] = {}
    costs = multiply_adds(program)
    for stage in program.stages:
        op, name = stage.op, program.names[stage.op]
        if op in states:
            notes = ("the scan's state",)
            card = Node("stage", name=name, label=name, notes=notes, family="memory")
        else:
            card = Node("input", name=name) if stage.is_placeholder else _card(stage, program)
        inputs = tuple(dict.fromkeys(ids[tensor.op] for tensor in op.input_tensors))
        type = formula.joint_type([formula.tensor_type(each) for each in results(op)])
        ids[op] = len(nodes)
        macs, uncounted = costs.get(op, (0, ""))
        nodes.append(replace(card, inputs=inputs, type=type, macs=macs, uncounted=uncounted))
    params = tuple(index for index, node in enumerate(nodes) if node.kind == "input")
    outputs = tuple(ids[op] for op in program.outputs)
    if len(outputs) == 1:
        return Graph("te", tuple(nodes), (Function("", params=params, result=outputs[0]),))
    fields = tuple(nodes[each].type or Type("tuple") for each in outputs)
    nodes.append(Node("tuple", inputs=outputs, type=Type("tuple", fields=fields)))
    return Graph("te", tuple(nodes), (Function("", params=params, result=len(nodes) - 1),))


def _card(stage: Stage, program: Program) -> Node:
    op, names = stage.op, definitions.axis_names(stage, program.names)
    notes = definitions.definition(op, names)
    swept = [op.scan_axis] if ir.kind(op) == "ScanOp" else list(getattr(op, "reduce_axis", ()))
    if swept:
        notes.append(formula.domains(swept, names))
    attrs: dict[str, Value] = {"tag": str(op.tag), "scope": stage.scope, "inlined": stage.inlined}
    if stage.inlined:
        notes.append("inlined")
    elif stage.host is not None and ir.kind(stage.host.op) != "ScanOp":
        attrs["compute_at"] = host = program.names[stage.host.op]
        notes.append(f"computed in {host}, at {stage.host_loop.var.name}")
    attrs = {name: value for name, value in attrs.items() if value}
    card = definitions.card(stage, program, [*notes, *captions.scope_notes([stage.scope])])
    return replace(card, attrs=attrs, defaults=tuple(attrs))
