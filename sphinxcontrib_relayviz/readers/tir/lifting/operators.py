"""A kernel's values as the list of graph operators in ``Function.operators``."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from ....graph import Node, Type
from ...common.objects import plain
from .idioms import Idiom, idiom
from .terms import BufferFacts, TermTable
from .values import TensorValue

#: The value and the buffer of each parameter that the kernel writes, by position.
Results = Mapping[int, tuple[TensorValue, BufferFacts]]


def operators(results: Results, parameters: int, table: TermTable) -> tuple[Node, ...]:
    """The operators that the results need, each after its operands."""
    filled: dict[TensorValue, list[int]] = defaultdict(list)
    for position, (value, memory) in results.items():
        filled[_as_result(value, memory)].append(position)
    idioms = _needed(list(filled))
    joined = _splits(idioms) | _statistics(idioms, filled)
    if joined:
        idioms = _needed([joined.get(each, each) for each in filled], idioms, joined)
    nodes: list[Node] = []
    ids: dict[TensorValue, int] = {}
    for value, (name, operands) in idioms.items():
        if name == "parameter":
            ids[value] = value.detail
            continue
        ids[value] = parameters + len(nodes)
        if name == "constant":
            is_number = value.detail != "varying" and value.detail[1]
            nodes.append(Node("constant", value=plain(value.detail[0]) if is_number else None))
            continue
        members = [each for each, whole in joined.items() if whole is value] or [value]
        positions = tuple(sorted(at for each in members for at in filled.get(each, ())))
        memories = [results[filled[e][0]][1] if e in filled else e.memory for e in members]
        types = [table.type(each) if each else Type() for each in memories]
        inputs = tuple(ids[joined.get(each, each)] for each in operands)
        node = Node("op", op=name, inputs=inputs, attrs={"results": positions} if positions else {})
        if len(types) > 1:
            node = replace(node, type=Type("tuple", fields=tuple(types)))
        nodes.append(replace(node, type=types[0]) if memories[0] and len(types) == 1 else node)
    return tuple(nodes)


def _as_result(value: TensorValue, memory: BufferFacts) -> TensorValue:
    """A result is always the work of some operator."""
    if value.op == "parameter":
        is_whole = value.elements() == memory.elements()
        return TensorValue("reshape" if is_whole else "", (value,))
    if value.op != "constant":
        return value
    if value.detail != "varying":
        return TensorValue("full", (value,))
    return TensorValue("arange" if len(memory.shape) == 1 else "")


def _needed(
    roots: list[TensorValue],
    known: Mapping[TensorValue, Idiom] | None = None,
    joined: Mapping[TensorValue, TensorValue] | None = None,
) -> dict[TensorValue, Idiom]:
    """The idiom of each value that the roots need, operands first."""
    known, joined = known or {}, joined or {}
    ordered: dict[TensorValue, Idiom] = {}
    stack: list[tuple[TensorValue, Idiom | None]] = [(each, None) for each in reversed(roots)]
    while stack:
        value, found = stack.pop()
        if found is not None:
            ordered[value] = found
        elif value not in ordered:
            found = known.get(value) or idiom(value)
            stack.append((value, found))
            stack += ((joined.get(each, each), None) for each in reversed(found.operands))
    return ordered


def _splits(idioms: dict[TensorValue, Idiom]) -> dict[TensorValue, TensorValue]:
    """For slices that together make up a tensor, the one that stands for their ``split``."""
    slices: dict[TensorValue, list[TensorValue]] = defaultdict(list)
    for value, (name, operands) in idioms.items():
        if name == "strided_slice":
            slices[operands[0]].append(value)
    joined = {}
    for whole, pieces in slices.items():
        sizes = (BufferFacts(0, each.detail[0], "", False).elements() for each in pieces)
        if len(pieces) > 1 and sum(sizes) == whole.elements():
            pieces.sort(key=lambda each: [at or 0 for at in each.detail[1]])
            idioms[pieces[0]] = Idiom("split", (whole,))
            joined.update(dict.fromkeys(pieces, pieces[0]))
    return joined


def _statistics(
    idioms: dict[TensorValue, Idiom], filled: Mapping[TensorValue, list[int]]
) -> dict[TensorValue, TensorValue]:
    """A kernel that is a batch norm also gives the running mean and variance."""
    results = list(filled)
    if len(results) != 3 or idioms[results[0]].name != "batch_norm":
        return {}
    name, operands = idioms[results[0]]
    for value in results[1:]:
        inputs = [each for each in _needed([value], idioms) if each.op == "parameter"]
        operands += tuple(each for each in inputs if each not in operands)
    idioms[results[0]] = Idiom(name, operands)
    return dict.fromkeys(results, results[0])
