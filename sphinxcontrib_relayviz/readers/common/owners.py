"""Which function a node belongs to, when several use it."""

from dataclasses import replace

from ...graph import Function, Node


def settle_scopes(nodes: list[Node], functions: list[Function]) -> None:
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
        scope = node.function
        if node.kind not in ("input", "weight"):
            for user in users[index].union(returned_by.get(index, ())) - {scope}:
                common = _innermost_common(functions, scope, user)
                scope = scope if common is None else common
        if scope != node.function:
            nodes[index] = replace(node, function=scope)
        for operand in node.inputs:
            users[operand].add(scope)
        if node.callee is not None and (parent := functions[node.callee].parent) is not None:
            common = _innermost_common(functions, parent, scope)
            if common != parent:
                functions[node.callee] = replace(functions[node.callee], parent=common)


def _innermost_common(functions: list[Function], left: int | None, right: int | None) -> int | None:
    while left != right and left is not None and right is not None:
        # A function comes after the one that it is written in.
        left, right = min(left, right), functions[max(left, right)].parent
    return left if left == right else None
