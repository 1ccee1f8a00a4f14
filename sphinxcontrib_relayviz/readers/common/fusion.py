"""Keeps scopes true through fusion, which drops importers' spans and merges equal functions."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from ...graph import Function, Graph, Node
from .scopes import Scope

#: A fused kernel belongs where its main work does, and not with the reshapes around that.
_MAIN_WORK = re.compile("matmul|dense|conv|attention|einsum|norm|softmax|pool|take")


def settle_scopes(nodes: list[Node], functions: Sequence[Function]) -> None:
    """Give a fused call the scope of its main operator, and clear scopes that would mislead.

    A function that is called several times has only the spans of its first use, so its nodes lose
    their scopes.
    """
    calls = Counter(node.callee for node in nodes if node.kind == "call")
    scoped: dict[int | None, list[Node]] = defaultdict(list)
    for index, node in enumerate(nodes):
        if node.scope and calls[node.function] > 1:
            nodes[index] = replace(node, scope=())
        elif node.scope:
            scoped[node.function].append(node)
    for index, node in enumerate(nodes if scoped else ()):
        is_bare = node.kind == "call" and not node.scope and node.callee in scoped
        if is_bare and node.callee is not None and functions[node.callee].kind == "fused":
            nodes[index] = replace(node, scope=_main_scope(scoped[node.callee]))


def carry_scopes(before: Graph, after: Graph) -> Graph:
    """`after`, in which each call with no scope has that of the same computation in `before`."""
    if not any(node.scope and node.kind in ("op", "call") for node in before.nodes):
        return after
    nodes = list(after.nodes)
    # FuseOps puts calls into a function, and FuseTIR makes a kernel of that name from it.
    for see_through in (False, True):
        numbers = _Numbering(see_through)
        known: dict[int, set[Scope]] = defaultdict(set)
        for index, ((number, _), *_) in numbers.calls(before):
            known[number].add(before.nodes[index].scope)
        for index, parts in numbers.calls(after):
            # Two modules may do the same to the same value, and then it is not clear whose it is.
            found = [
                replace(part, scope=scope)
                for number, part in parts
                if len(known[number]) == 1 and (scope := min(known[number]))
            ]
            if found and not nodes[index].scope:
                nodes[index] = replace(nodes[index], scope=_main_scope(found))
    return replace(after, nodes=tuple(nodes))


def _main_scope(parts: list[Node]) -> Scope:
    return next(
        (each for each in parts if _MAIN_WORK.search(each.label or each.op)), parts[0]
    ).scope


class _Numbering:
    """A number for each value, the same in any graph that computes it in the same way."""

    def __init__(self, see_through: bool) -> None:
        self._see_through = see_through
        self._numbers: dict[Hashable, int] = {}

    def calls(self, graph: Graph) -> Iterator[tuple[int, list[tuple[int, Node]]]]:
        """The id of each call in an entry function, with the numbered operators it stands for."""
        bodies: dict[int, list[int]] = defaultdict(list)
        for index, node in enumerate(graph.nodes):
            bodies[node.function].append(index)
        values: dict[int, int] = {}
        for index in (each for entry in graph.entries for each in bodies[entry]):
            node = graph.nodes[index]
            callee = None if node.callee is None else graph.functions[node.callee]
            inner, result = [index], index
            if self._see_through and callee and callee.kind == "fused" and node.kind == "call":
                arguments = (values.get(each, -1) for each in node.inputs)
                values.update(zip(callee.params, arguments, strict=False))
                inner = [each for each in bodies[node.callee or 0] if each not in callee.params]
                result = callee.result or 0
            for each in inner:
                values[each] = self._number(graph, graph.nodes[each], values)
            values[index] = values.get(result, -1)
            parts = [(values[each], graph.nodes[each]) for each in inner]
            if parts := [each for each in parts if each[1].kind in ("op", "call")]:
                yield index, parts

    def _number(self, graph: Graph, node: Node, values: dict[int, int]) -> int:
        if node.kind in ("input", "weight"):
            what: Hashable = (graph.functions[node.function].name, node.name)
        elif node.callee is not None:
            what = graph.functions[node.callee].name
        else:
            what = (node.label or node.op, node.value, node.content, node.attrs.get("index"))
        key = (what, tuple(values.get(each, -1) for each in node.inputs))
        return self._numbers.setdefault(key, len(self._numbers))
