"""Each function's nodes in program order, with those of a branch inside their choice."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ...graph import Graph, Node

#: Calls within calls are followed this deep, which leaves Python's stack room.
DEEPEST_CALL = 100


class Choice(NamedTuple):
    """An ``if`` or a ``match``, of whose branches one runs."""

    node: int
    branches: list[list["int | Choice"]]


class FunctionBodies:
    """The ids of each function's nodes, in program order."""

    def __init__(self, graph: Graph) -> None:
        self._nodes = graph.nodes
        self.flat: dict[int, list[int]] = defaultdict(list)
        for index, node in enumerate(graph.nodes):
            self.flat[node.function].append(index)

    def nested(self, function: int) -> list[int | Choice]:
        """With the nodes of each branch inside their choice."""
        items: list[int | Choice] = []
        for index in self.flat[function]:
            shared: list[int | Choice] = []
            branches, end = [], index
            for start in reversed(self._nodes[index].branches):
                first = len(items)
                while first and id_of(items[first - 1]) >= start:
                    first -= 1
                own, others = self._apart(items[first:], end, index)
                branches.append(own)
                shared[:0], end = others, start
                del items[first:]
            items += [*shared, Choice(index, branches) if branches else index]
        return items

    def _apart(
        self, branch: list[int | Choice], end: int, choice: int
    ) -> tuple[list[int | Choice], list[int | Choice]]:
        """What only this branch needs, and what runs anyway: Relay puts that at its first use."""
        shared: set[int] = set()
        for item in reversed(branch):
            users = self._users[id_of(item)]
            if any(user in shared or (user >= end and user != choice) for user in users):
                shared.update(_ids_within(item))
        own = [item for item in branch if id_of(item) not in shared]
        return own, [item for item in branch if id_of(item) in shared]

    @cached_property
    def _users(self) -> dict[int, list[int]]:
        users = defaultdict(list)
        for index, node in enumerate(self._nodes):
            for source in node.inputs:
                users[source].append(index)
        return users


def _ids_within(item: int | Choice) -> Iterator[int]:
    yield id_of(item)
    for branch in item.branches if isinstance(item, Choice) else ():
        for inner in branch:
            yield from _ids_within(inner)


def id_of(item: int | Choice) -> int:
    return item if isinstance(item, int) else item.node


def runs_callee(node: Node) -> bool:
    return node.callee is not None and node.kind != "function" and not node.is_bookkeeping
