"""How a TIR function's loops came about: from a schedule's trace, or else from block bindings."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from ..syntax import ir


@dataclass
class TraceFacts:
    """What a schedule's trace says of its loops and blocks. A loop goes by its variable."""

    origins: dict[Any, str] = field(default_factory=dict)
    reordered: set[Any] = field(default_factory=set)
    #: For a block that was moved, the loop that it was moved into.
    attached: dict[Any, Any] = field(default_factory=dict)
    #: The names of the blocks that were inlined; empty where the trace never names one.
    inlined: list[str] = field(default_factory=list)


def read_trace(schedule: Any) -> TraceFacts:
    facts = TraceFacts()
    instructions = list(schedule.trace.insts) if schedule.trace is not None else []
    block_names: dict[Any, str] = {}
    for instruction in instructions:
        inputs, outputs = list(instruction.inputs), list(instruction.outputs)
        match str(instruction.kind.name):
            case "GetBlock" | "GetSBlock":
                block_names[outputs[0]] = str(instruction.attrs[0])
            case "ComputeInline" | "ReverseComputeInline":
                facts.inlined.append(block_names.get(inputs[0], ""))
            case "ComputeAt" | "ReverseComputeAt":
                block, loop = (_surviving(schedule, each) for each in inputs[:2])
                if block is not None and loop is not None:
                    facts.attached[block] = loop.loop_var
            case "Split" | "Fuse" | "LoopPartition" as action:
                for position, output in enumerate(outputs):
                    if (loop := _surviving(schedule, output)) is not None:
                        name = str(loop.loop_var.name)
                        facts.origins[loop.loop_var] = (
                            _fused(name, len(inputs))
                            if action == "Fuse"
                            else _piece(name, position, len(outputs), action)
                        )
    survivors = (_surviving(schedule, each) for each in _moved_loops(instructions))
    facts.reordered = {loop.loop_var for loop in survivors if loop is not None}
    return facts


def _moved_loops(instructions: list[Any]) -> set[Any]:
    """The loops to which a ``reorder`` gave another place.

    A trace has only the new order. The old one follows from where each loop came from: its place
    is the ``get_loops`` that found it, its position there, and its position in each later split.
    """
    places: dict[Any, tuple[int, ...]] = {}
    moved: set[Any] = set()
    for at, instruction in enumerate(instructions):
        inputs, outputs = list(instruction.inputs), list(instruction.outputs)
        action = str(instruction.kind.name)
        if action in ("GetLoops", "Split", "Fuse"):
            start = places.get(inputs[0], (at,))
            places.update({loop: (*start, position) for position, loop in enumerate(outputs)})
        elif action == "Reorder":
            before = [places.get(loop, (-1 - position,)) for position, loop in enumerate(inputs)]
            if len({place[0] for place in before}) > 1:
                # The places of loops that different calls found cannot be compared.
                moved.update(inputs)
                continue
            places.update(zip(inputs, sorted(before), strict=True))
            moved.update(x for x, place in zip(inputs, before, strict=True) if places[x] != place)
    return moved


def _surviving(schedule: Any, reference: Any) -> Any:
    """The loop or block that a step made; None if a later step replaced it."""
    try:
        return schedule.get(reference)
    except (RuntimeError, ValueError, IndexError):
        return None


def _piece(name: str, position: int, count: int, action: str) -> str:
    # The loop that was split is gone, but TVM names each piece after it.
    if action == "LoopPartition":
        return f"partition {position + 1} of {count}"
    whole = name.removesuffix(f"_{position}")
    part = ("outer", "inner")[position] if count == 2 else f"{position + 1} of {count}"
    return f"split from {whole} ({part})"


def _fused(name: str, count: int) -> str:
    parts = re.findall(r"[^_]+(?:_\d+|_init|_fused)*", name.removesuffix("_fused"))
    return f"fused from {', '.join(parts) if len(parts) == count else f'{count} loops'}"


def read_bindings(body: Any) -> tuple[dict[Any, str], set[Any]]:
    """What block bindings tell: each loop's share in a block's axes, and which loops reduce."""
    origins: dict[Any, str] = {}
    reducing = set()
    for stmt in ir.statements(body):
        if ir.kind(stmt) != "BlockRealize":
            continue
        fed = defaultdict(list)
        for axis, value in zip(stmt.block.iter_vars, stmt.iter_values, strict=True):
            loops = ir.variables(value)
            for loop in loops:
                fed[loop].append((str(axis.var.name), len(loops) == 1))
            if axis.iter_type == ir.REDUCTION:
                reducing.update(loops)
        for loop, axes in fed.items():
            listed = ", ".join(name for name, _ in axes)
            if not all(alone for _, alone in axes):
                origins[loop] = f"part of {listed}"
            elif len(axes) > 1:
                origins[loop] = f"covers {listed}"
    return origins, reducing
