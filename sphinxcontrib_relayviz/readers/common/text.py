"""What Relay and Relax share in finding each node's lines in TVM's print of the program."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...graph import Graph, Node

#: First and last line, from 1.
Lines = tuple[int, int]

#: Put into a print to show where a node is. No program has these private-use characters.
MARK = "\ue000{}\ue001"
MARKS = re.compile("\ue000(\\w+)\ue001")
_ADDRESS = re.compile(r"(?<=Target\()id=[0-9a-f]+, |(?<=[a-z])\(0x[0-9a-f]{10,}\)")


def indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def walked_ids(graph: Graph, walked: Sequence[Node]) -> list[int] | None:
    """The id in the graph of each node of a second walk, which left out the kernels.

    None if the two walks do not agree.
    """
    ids = [i for i, node in enumerate(graph.nodes) if graph.functions[node.function].kind != "tir"]
    return ids if [graph.nodes[each].op for each in ids] == [each.op for each in walked] else None


def with_lines(
    graph: Graph,
    text: str,
    walked: Sequence[Node],
    nodes: Mapping[int, Lines],
    functions: Mapping[int, Lines],
) -> Graph:
    """The graph with its text, and with the lines of each node and function in that text.

    ``nodes`` goes by position in ``walked``, which is a second reading of the graph that leaves out
    its kernels.
    """
    graph = replace(graph, text=_ADDRESS.sub("", text))
    if (ids := walked_ids(graph, walked)) is None:
        return graph  # No lines are better than wrong ones.
    placed, defined = list(graph.nodes), list(graph.functions)
    for position, lines in nodes.items():
        placed[ids[position]] = replace(placed[ids[position]], lines=lines)
    for index, lines in functions.items():
        defined[index] = replace(defined[index], lines=lines)
    return replace(graph, nodes=tuple(placed), functions=tuple(defined))
