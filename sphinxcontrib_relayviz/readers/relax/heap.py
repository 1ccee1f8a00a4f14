"""Symbolic sizes after `VMShapeLower`, which keeps them in the slots of a heap, not in types."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...graph import ANY, Dim, Graph, Node
from ..common.objects import without_types

#: The code that says that the number after it is a slot of the heap. `match_shape` stores into that
#: slot, and `make_shape` loads from it.
_SLOT = 1
_LOADS = ("vm.builtin.make_shape", "vm.builtin.make_prim_value")
#: The position of the shape among the operands of those that take one.
_SHAPE_OPERANDS = {
    "relax.vm.alloc_tensor": 2,
    "relax.memory.alloc_tensor": 2,
    "vm.builtin.reshape": 1,
}


def with_heap_sizes(graph: Graph, kernels: Mapping[str, Any]) -> Graph:
    """Put the symbols back into the types of shapes, and of the tensors that are made from them."""
    if not any(node.label in _LOADS for node in graph.nodes):
        return graph
    nodes = list(graph.nodes)
    heaps: dict[int, dict[Dim, Dim]] = {}
    for index, node in enumerate(nodes):
        name, shape = node.label or node.op, None
        if name == "vm.builtin.match_shape" and len(node.inputs) > 3:
            _store(nodes, node, heaps.setdefault(node.inputs[1], {}))
        elif name == "vm.builtin.make_shape" and node.inputs:
            slots, pairs = heaps.get(node.inputs[0], {}), _pairs(nodes, node.inputs[2:])
            shape = tuple(slots.get(size, ANY) if code == _SLOT else size for code, size in pairs)
        elif name == "vm.builtin.make_prim_value" and len(node.inputs) == 3:
            [(code, size)] = _pairs(nodes, node.inputs[1:])
            size = heaps.get(node.inputs[0], {}).get(size, ANY) if code == _SLOT else size
            nodes[index] = node if size == ANY else replace(node, value=size)
        elif node.effect == "shapes" and node.callee is not None and len(node.inputs) == 1:
            _compute(kernels[graph.functions[node.callee].name], heaps.get(node.inputs[0], {}))
        elif len(node.inputs) > _SHAPE_OPERANDS.get(name, len(node.inputs)):
            shape = nodes[node.inputs[_SHAPE_OPERANDS[name]]].shape
        elif node.kind == "tuple" and node.type and len(node.type.fields) == len(node.inputs):
            members = zip(node.inputs, node.type.fields, strict=True)
            fields = tuple(nodes[each].type or own for each, own in members)
            nodes[index] = replace(node, type=replace(node.type, fields=fields))
        elif node.kind == "if" and nodes[node.inputs[1]].shape == nodes[node.inputs[2]].shape:
            shape = nodes[node.inputs[1]].shape
        if shape and node.type and node.shape == (ANY,) * len(shape):
            nodes[index] = replace(node, type=replace(node.type, shape=shape))
    return replace(graph, nodes=tuple(nodes))


def _pairs(nodes: list[Node], operands: tuple[int, ...]) -> list[tuple[Dim, Dim]]:
    numbers = [value if isinstance(value := nodes[each].value, int) else ANY for each in operands]
    return list(zip(numbers[::2], numbers[1::2], strict=False))


def _store(nodes: list[Node], match: Node, slots: dict[Dim, Dim]) -> None:
    """Fill the slots in which a `match_shape` call keeps the sizes of its first operand."""
    pairs, shape = _pairs(nodes, match.inputs[3:-1]), nodes[match.inputs[0]].shape or ()
    for (code, slot), size in zip(pairs, shape, strict=False):
        if code == _SLOT:
            slots[slot] = size


def _compute(kernel: Any, slots: dict[Dim, Dim]) -> None:
    """Fill the slots that a shape kernel computes. It is a list of stores: `H[2] = H[0] * 4`."""

    def loaded(found: re.Match[str]) -> str:
        size = str(slots.get(int(found[1]), ANY))
        return size if size.isidentifier() else f"({size})"

    for slot, formula in re.findall(r"^ *H\[(\d+)\] = (.*)", without_types(kernel.script()), re.M):
        size = re.sub(r"\bH\[(\d+)\]", loaded, formula)
        slots[int(slot)] = ANY if ANY in size else size
