"""What a TE stage says on a card."""

from typing import Any

from ...graph import Node
from ..tir.syntax import captions, formula, ir
from ..tir.syntax.formula import LOOSE, OR, PRODUCT, Part
from ..tir.syntax.names import NameTable
from .relations import root_axes
from .stages import Program, Stage, results


def card(stage: Stage, program: Program, notes: list[str]) -> Node:
    name = program.names[stage.op]
    return Node("stage", name=name, label=name, notes=formula.wrap(notes), family=_family(stage))


def is_kernel(op: Any) -> bool:
    """True for an operation whose body is statements: ``te.extern`` or a hybrid script."""
    return ir.kind(op) in {"ExternOp", "HybridOp"}


def kernel_names(op: Any, outer: NameTable) -> NameTable:
    """Call a kernel's buffers after the tensors that they hold."""
    names = NameTable(outer)
    if ir.kind(op) == "ExternOp":
        inner = [*op.input_placeholders, *op.output_placeholders]
        tensors = [*op.inputs, *results(op)]
    else:
        inner, tensors = list(op.outputs), results(op)
    for holder, tensor in zip(inner, tensors, strict=True):
        names.assign(holder, outer[tensor])
    return names


def definition(op: Any, names: NameTable) -> list[str]:
    """The lines of a card that say what an operation computes."""
    if is_kernel(op):
        return captions.kernel(op.body, kernel_names(op, names))
    tensors = results(op)
    if ir.kind(op) == "ScanOp":
        return [
            f"{names[result]}: {names[state]} starts as {names[init]}, steps by {names[update]}"
            for result, state, init, update in zip(
                tensors, op.state_placeholder, op.init, op.update, strict=True
            )
        ]
    if ir.kind(op) == "TensorComputeOp":
        return [f"{names[op]} = {op.intrin.name}({', '.join(names[each] for each in op.inputs)})"]
    axes = [axis.var for axis in op.axis]
    if ir.kind(op.body[0]) == "Reduce":
        name = names[tensors[0]] if len(tensors) == 1 else names[op]
        return _reduction(formula.element(name, axes), op.body[0], names)
    return [
        formula.line([*formula.element(names[tensor], axes), " = ", (value, LOOSE)], names)
        for tensor, value in zip(tensors, op.body, strict=True)
    ]


def axis_names(stage: Stage, outer: NameTable) -> NameTable:
    """Give each of a stage's axes a name that no other has."""
    names = NameTable(outer)
    made = (axis for relation in stage.relations for axis in relation.products)
    for axis in (*root_axes(stage.op), *made):
        names.declare(axis.var)
    return names


def _reduction(destination: list[Part], reduce: Any, names: NameTable) -> list[str]:
    combiner, sources = reduce.combiner, list(reduce.source)
    symbol = _symbol(combiner)
    parts = [*destination, " = ", formula.reduction(symbol or "reduce", reduce.axis, names)]
    parts += [(sources[0], PRODUCT)] if len(sources) == 1 else ["(", *formula.listed(sources), ")"]
    if ir.integer(reduce.condition) != 1:
        parts += [" where ", (reduce.condition, OR)]
    lines = [formula.line(parts, names)]
    starts = list(reduce.init)
    if not symbol:
        operands = NameTable()
        for side, variables in (("a", combiner.lhs), ("b", combiner.rhs)):
            for index, variable in enumerate(variables):
                operands.assign(variable, side if len(sources) == 1 else f"{side}{index}")
        lines.append(formula.line(["by a, b → ", *formula.listed(combiner.result)], operands))
        starts = starts or list(combiner.identity_element)
    if starts:
        lines.append(formula.line(["starting from ", *formula.listed(starts)], names))
    return lines


def reducer(combiner: Any, place: int = 0) -> str:
    """``Add``, ``Max`` or the like if that is all that combines this value; else empty."""
    result = combiner.result[place]
    is_plain = set(ir.operands(result)) == {combiner.lhs[place], combiner.rhs[place]}
    return ir.kind(result) if is_plain and ir.kind(result) in formula.REDUCERS else ""


def _symbol(combiner: Any) -> str:
    """The sign of a reduction, such as ``Σ``. Empty for a reducer of the author's own."""
    if len(combiner.result) != 1 or not (name := reducer(combiner)):
        return ""
    is_neutral = captions.is_identity(combiner.identity_element[0], name)
    return formula.REDUCERS[name] if is_neutral else ""


def _family(stage: Stage) -> str:
    op = stage.op
    if is_kernel(op) or ir.kind(op) == "TensorComputeOp":
        return "extern"
    if ir.kind(op) == "ScanOp" or ir.kind(op.body[0]) == "Reduce":
        return "reduce"
    return "memory" if stage.scope and ir.kind(op.body[0]) == "Load" else "compute"
