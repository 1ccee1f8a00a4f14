"""The types that go into the subgraphs of ``If``, ``Loop`` and ``Scan``, and that come out of them.

onnx cannot infer these for one node alone: given a node with a subgraph, it may crash.
"""

from collections.abc import Sequence
from typing import Any

from .model import attribute, standard_operator
from .values import Operands, Value


def has_if(graph: Any) -> bool:
    """Whether the graph chooses among branches, which Relax cannot do in a dataflow block."""
    return any(standard_operator(node) == "If" for node in graph.node)


def either(first: Value, second: Value) -> Value:
    """What is known of a value that is one of these two."""
    if first.container is not None or second.container is not None:
        return Value(container=first.container or second.container)
    if first.is_guess or second.is_guess:
        return Value()
    if first.shape is None or second.shape is None or len(first.shape) != len(second.shape):
        return Value(first.dtype)
    pairs = zip(first.shape, second.shape, strict=True)
    return Value(first.dtype, tuple(a if a == b else None for a, b in pairs))


def body_inputs(node: Any, operands: Operands) -> list[Value]:
    """What the inputs of a Loop's or a Scan's body are in the first turn."""
    given = [each or Value() for each in operands]
    if standard_operator(node) == "Loop":
        return [Value("int64", ()), Value("bool", ()), *given[2:]]
    if scanned := _scanned(node, given):
        states = given[: len(given) - len(scanned)]
        return states + [Value(each.dtype, rest) for each, _, rest in scanned]
    return []


def flow_results(node: Any, operands: Operands, outputs: Sequence[Sequence[Value]]) -> list[Value]:
    """The node's results, from the ``outputs`` of each of its subgraphs. Empty if not known."""
    given, name = [each or Value() for each in operands], standard_operator(node)
    if name == "If":
        return [either(*pair) for pair in zip(*outputs, strict=False)]
    if name == "Loop" and outputs:
        return _turns(given[2:], outputs[0][1:], None, [])
    if outputs and (scanned := _scanned(node, given)):
        states = given[: len(given) - len(scanned)]
        return _turns(states, outputs[0], scanned[0][1], attribute(node, "scan_output_axes", []))
    return []


def _scanned(node: Any, given: list[Value]) -> list[tuple[Value, Any, Any]]:
    """Each operand that a Scan steps through, with the size of that axis and its other sizes."""
    count = attribute(node, "num_scan_inputs", 0) if standard_operator(node) == "Scan" else 0
    # Opset 8 has a batch axis too, and the lengths of the sequences as its first operand.
    if not 0 < count <= len(given) or len(attribute(node, "body").input) != len(given):
        return []
    found = []
    axes = attribute(node, "scan_input_axes") or [0] * count
    for value, axis in zip(given[-count:], axes, strict=False):
        rest = list(value.shape or ())
        is_known = -len(rest) <= axis < len(rest)
        found.append((value, rest.pop(axis), tuple(rest)) if is_known else (value, None, None))
    return found


def _turns(
    initial: Sequence[Value], outputs: Sequence[Value], turns: Any, axes: Sequence[int]
) -> list[Value]:
    """The last value of each state, and then each other output stacked over all turns."""
    results = [either(*pair) for pair in zip(initial, outputs, strict=False)]
    for position, value in enumerate(outputs[len(initial) :]):
        if value.is_guess or value.shape is None:
            results.append(Value())
            continue
        axis = axes[position] % (len(value.shape) + 1) if position < len(axes) else 0
        results.append(Value(value.dtype, (*value.shape[:axis], turns, *value.shape[axis:])))
    return results
