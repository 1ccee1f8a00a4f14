"""TE has no print of its own. Its text is that of the TIR which TVM makes of it."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from ...errors import RelayvizError
from ...graph import Graph, Node
from ..common.faults import cause
from ..common.quiet import captured_stderr
from ..tir import reader as tir
from ..tir.text import with_text as with_tir_text
from .reader import is_schedule, program_of
from .stages import results


def lowered(value: Any, *, flatten: bool = True) -> Any:
    """A module of one TIR function, whose parameters are the inputs and then the outputs.

    Without ``flatten``, a schedule's loops stay as written, and its tensors keep their rank.
    """
    import tvm
    from tvm import te

    program = program_of(value)
    states = program.states()
    inputs = [each.op for each in program.stages if each.is_placeholder and each.op not in states]
    # A schedule knows its outputs as the author wrote them, before `cache_write` and `rfactor`.
    outputs = list(value.outputs) if is_schedule(value) else program.outputs
    tensors = [each for op in dict.fromkeys([*inputs, *outputs]) for each in results(op)]
    with captured_stderr() as written:
        try:
            if is_schedule(value) or (states and hasattr(te, "create_schedule")):
                lower = tvm.lower if flatten else tvm.driver.build_module.schedule_to_module
                return lower(value if is_schedule(value) else te.create_schedule(outputs), tensors)
            return tvm.IRModule({"main": te.create_prim_func(tensors)})
        except Exception as error:
            raise RelayvizError(
                f"TVM cannot lower this to TIR: {cause(error, written())}"
            ) from None


def with_text(graph: Graph, value: Any) -> Graph:
    try:
        function = lowered(value)["main"]
    except RelayvizError as error:
        # A schedule at fault is still drawn, and says so.
        return replace(graph, text=f"# {error}")
    printed = with_tir_text(tir.read(function), function)
    stages = _first_of_each_name(printed.nodes)
    others: dict[tuple[str, str], list[tuple[int, ...]]] = defaultdict(list)
    for node in printed.views["schedule"].nodes:
        others[node.kind, _plain(node.name)].append(node.lines)

    def lines(node: Node) -> tuple[int, ...]:
        if node.kind in {"stage", "input"}:
            return stages.get(_plain(node.name), ())
        # Stages often have loops of one name, and lowering removes some.
        found = others["loop" if node.kind == "axis" else node.kind, _plain(node.name)]
        return found[0] if len(found) == 1 else ()

    def with_lines(view: Graph) -> Graph:
        counts = Counter((node.kind, node.name) for node in view.nodes)
        nodes = (
            replace(n, lines=lines(n)) if counts[n.kind, n.name] == 1 else n for n in view.nodes
        )
        return replace(view, nodes=tuple(nodes))

    views = {name: with_lines(view) for name, view in graph.views.items()}
    return replace(with_lines(graph), views=views, text=printed.text)


def _first_of_each_name(nodes: tuple[Node, ...]) -> dict[str, tuple[int, ...]]:
    """The lines of the first card of each name. Lowering may give its buffer to a later stage."""
    return {_plain(node.name): node.lines for node in reversed(nodes)}


def _plain(name: str) -> str:
    return re.sub(r"\W", "_", name)
