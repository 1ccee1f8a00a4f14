"""TE has no print of its own. Its text is that of the TIR which TVM makes of it."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from ...errors import RelayvizError, type_behind
from ...graph import Graph
from ..common.faults import cause
from ..common.quiet import captured_stderr
from ..tir import reader as tir
from ..tir.kernel import kernel
from ..tir.memory.access import statement_access
from ..tir.syntax import captions, ir
from ..tir.text import with_text as with_tir_text
from .reader import is_schedule, program_of
from .stages import Program, producers_first, results

#: A first and a last line, or nothing.
Lines = tuple[int, ...]

_NUMBERED = re.compile(r"stage(\d+)_")


def lowered(value: Any, *, flatten: bool = True) -> Any:
    """A module of one TIR function, whose parameters are the inputs and then the outputs.

    Without ``flatten``, a schedule's loops stay as written, and its tensors keep their rank.
    """
    import tvm
    from tvm import te

    schedule, tensors = _lowering_arguments(value)
    with captured_stderr() as written:
        try:
            if schedule is not None:
                lower = tvm.lower if flatten else tvm.driver.build_module.schedule_to_module
                return lower(schedule, tensors)
            return tvm.IRModule({"main": te.create_prim_func(tensors)})
        except Exception as error:
            raise RelayvizError(
                f"TVM cannot lower this to TIR: {cause(error, written())}"
            ) from None


def _lowering_arguments(value: Any) -> tuple[Any, list[Any]]:
    """The schedule to lower, or None where tensors need none, and the function's parameters."""
    from tvm import te

    program = program_of(value)
    states = program.states()
    inputs = [each.op for each in program.stages if each.is_placeholder and each.op not in states]
    # A schedule knows its outputs as the author wrote them, before `cache_write` and `rfactor`.
    outputs = list(value.outputs) if is_schedule(value) else program.outputs
    tensors = [each for op in dict.fromkeys([*inputs, *outputs]) for each in results(op)]
    if is_schedule(value):
        return value, tensors
    needs_schedule = states and hasattr(te, "create_schedule")
    return te.create_schedule(outputs) if needs_schedule else None, tensors


def with_text(graph: Graph, value: Any) -> Graph:
    try:
        function = lowered(value)["main"]
    except RelayvizError as error:
        # A schedule at fault is still drawn, and says so. The text is published, and TVM's message
        # may quote the author's data or paths.
        return replace(graph, text=f"# TVM cannot lower this to TIR ({type_behind(error)}).")
    printed, program = with_tir_text(tir.read(function), function), program_of(value)
    schedule, tensors = _lowering_arguments(value)
    if schedule is None:
        stages = _lines_of_blocks(printed, program, tensors)
    else:
        stages = _lines_of_statements(printed, function, program, schedule, tensors)
    inputs = (node for node in printed.nodes if node.kind == "input")
    for tensor, node in zip(tensors, inputs, strict=False):
        if ir.kind(tensor.op) == "PlaceholderOp":
            stages[program.names[tensor.op]] = node.lines
    others = _lines_by_name(printed.views["schedule"], program)

    def with_lines(view: Graph) -> Graph:
        counts = Counter((node.kind, node.name) for node in view.nodes)
        nodes = list(view.nodes)
        for position, node in enumerate(nodes):
            if node.kind in {"stage", "input"}:
                nodes[position] = replace(node, lines=stages.get(node.name, ()))
            elif counts[node.kind, node.name] == 1:
                key = "loop" if node.kind == "axis" else node.kind, _plain(node.name)
                nodes[position] = replace(node, lines=others.get(key, ()))
        return replace(view, nodes=tuple(nodes))

    views = {name: with_lines(view) for name, view in graph.views.items()}
    return replace(with_lines(graph), views=views, text=printed.text)


def _lines_by_name(nest: Graph, program: Program) -> dict[tuple[str, str], Lines]:
    """The lines of each loop and allocation whose name tells it from all others."""
    counts = Counter((node.kind, _plain(node.name)) for node in nest.nodes)
    names = Counter(str(stage.op.name) for stage in program.stages)
    shared = {program.names[each.op] for each in program.stages if names[str(each.op.name)] > 1}
    return {
        key: node.lines
        for node in nest.nodes
        if counts[key := (node.kind, _plain(node.name))] == 1 and node.name not in shared
    }


def _lines_of_blocks(printed: Graph, program: Program, tensors: list[Any]) -> dict[str, Lines]:
    """Each stage's lines, where TVM makes a block of each, producers first.

    TVM numbers the blocks that share a name, so within a name they pair off in order.
    """
    blocks = [node for node in printed.nodes if node.kind == "block"]
    found = {}
    for op in producers_first([each.op for each in tensors]):
        pattern = re.compile(rf"{re.escape(_plain(str(op.name)))}(_v\d+)?(_\d+)*")
        # Each result has a block of its own, unless one reduction or one call makes them all.
        is_apart = ir.kind(op) == "ComputeOp" and ir.kind(op.body[0]) != "Reduce"
        own = [each for each in blocks if pattern.fullmatch(_plain(each.name))]
        if ir.kind(op) != "PlaceholderOp" and own:
            own = own[: op.num_outputs if is_apart else 1]
            blocks = [each for each in blocks if each not in own]
            found[program.names[op]] = _span([each.lines for each in own])
    return found


def _lines_of_statements(
    printed: Graph, function: Any, program: Program, schedule: Any, tensors: list[Any]
) -> dict[str, Lines]:
    """Each stage's lines in a lowered schedule.

    Its buffers do not tell the stages apart: they may share names, and lowering gives one stage's
    memory to the next. So we lower a copy that has neither trouble, and pair the statements off.
    """
    twin = kernel(_lowered_apart(schedule, tensors, [stage.op for stage in program.stages]))
    cards = zip(printed.views["schedule"].nodes, kernel(function).nest.statements, strict=True)
    lines = [card.lines for card, stmts in cards if stmts and captions.is_action(stmts[0])]
    actions = list(filter(captions.is_action, ir.statements(twin.function.body)))
    if len(actions) != len(lines):
        return {}
    found = defaultdict(list)
    for stmt, span in zip(actions, lines, strict=True):
        access = statement_access(stmt, twin.buffers)
        names = (str(twin.buffers.declared[key].name) for key in access.changed())
        # An opaque call may write all that it is given, and is the work of the last such stage.
        if numbers := [int(match[1]) for each in names if (match := _NUMBERED.match(each))]:
            found[program.names[program.stages[max(numbers)].op]].append(span)
    return {name: _span(spans) for name, spans in found.items()}


def _lowered_apart(schedule: Any, tensors: list[Any], operations: list[Any]) -> Any:
    """The schedule's function, with the operations named by number, and no memory reused."""
    import tvm

    origins = {stage.op: stage.origin_op for stage in schedule.stages}
    numbered = [
        (at, each) for at, op in enumerate(operations) for each in (op, origins.get(op, op))
    ]
    # An operation's name cannot be changed, other than in its saved form.
    listed = tvm.runtime.convert([schedule, tensors, *(each for _, each in numbered)])
    saved = json.loads(tvm.ir.save_json(listed))
    places = saved["nodes"][saved["root"]]["data"][2:]
    for (number, _), place in zip(numbered, places, strict=True):
        saved["nodes"][place]["attrs"]["name"] = f"stage{number}_"
    schedule, tensors, *_ = tvm.ir.load_json(json.dumps(saved))
    with captured_stderr(), tvm.transform.PassContext(disabled_pass=["tir.StorageRewrite"]):
        return tvm.lower(schedule, list(tensors))["main"]


def _span(spans: list[Lines]) -> Lines:
    ends = [line for each in spans for line in each]
    return (min(ends), max(ends)) if ends else ()


def _plain(name: str) -> str:
    return re.sub(r"\W", "_", name)
