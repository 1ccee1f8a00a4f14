"""Which function a node belongs to when several use it, and which functions nothing calls."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...graph import Function, Node


def settle_owners(nodes: list[Node], functions: list[Function]) -> None:
    """Move each node and function literal out to the innermost function around all its uses.

    The walk leaves them where it first met them. Users come after what they use, so one pass
    from the end is enough.
    """
    if all(function.parent is None for function in functions):
        return
    returned_by: dict[int | None, list[int]] = {}
    for index, function in enumerate(functions):
        returned_by.setdefault(function.result, []).append(index)
    users: list[set[int]] = [set() for _ in nodes]

    for index in reversed(range(len(nodes))):
        node = nodes[index]
        owner = node.function
        if node.kind not in ("input", "weight"):
            for user in users[index].union(returned_by.get(index, ())) - {owner}:
                common = _innermost_common(functions, owner, user)
                owner = owner if common is None else common
        if owner != node.function:
            nodes[index] = replace(node, function=owner)
        for operand in node.inputs:
            users[operand].add(owner)
        if node.callee is not None and (parent := functions[node.callee].parent) is not None:
            common = _innermost_common(functions, parent, owner)
            if common != parent:
                functions[node.callee] = replace(functions[node.callee], parent=common)


def _innermost_common(functions: list[Function], left: int | None, right: int | None) -> int | None:
    while left != right and left is not None and right is not None:
        # A function comes after the one that it is written in.
        left, right = min(left, right), functions[max(left, right)].parent
    return left if left == right else None


def roots(nodes: Iterable[Node], functions: Sequence[Function]) -> tuple[int, ...]:
    """The author's functions that nothing calls. Of some that only call each other, the first."""
    tops: list[int] = []
    for index, function in enumerate(functions):
        tops.append(index if function.parent is None else tops[function.parent])
    callees: dict[int, set[int]] = {top: set() for top in tops}
    for node in nodes:
        if node.callee is not None and tops[node.callee] != tops[node.function]:
            callees[tops[node.function]].add(tops[node.callee])
    drawable = [top for top in callees if functions[top].kind not in ("tir", "extern")]
    authored = [top for top in drawable if not functions[top].library] or drawable or list(callees)
    called = {callee for top in authored for callee in callees[top]}
    found, reached = [], set()
    for top in sorted(authored, key=called.__contains__):
        if top not in reached:
            found.append(top)
            pending = [top]
            while pending:
                reached.add(current := pending.pop())
                pending += callees[current] - reached
    return tuple(sorted(found))
