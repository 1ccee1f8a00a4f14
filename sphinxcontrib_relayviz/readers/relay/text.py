"""Relay's text for a graph, with the lines of each node and function."""

import re
from typing import Any

from ...graph import Graph
from ..common.modules import definitions
from ..common.objects import class_name
from ..common.text import MARK, MARKS, Lines, indent, with_lines
from ..common.walk import Visit
from .inference import as_module
from .reader import RelayWalk


def with_text(graph: Graph, program: Any) -> Graph:
    module = as_module(program)
    if class_name(program) == "TupleWrapper":
        program = program.astuple()
    walk = _MarkingWalk(module)
    walk.read(definitions(module))
    text = program.astext(show_meta_data=False)
    # Our marks displace TVM's comments on types, so the program is printed a second time for them.
    # Both prints have the same lines.
    lines = program.astext(show_meta_data=False, annotate=walk.mark).split("\n")

    nodes: dict[int, Lines] = {}
    functions: dict[int, Lines] = {}
    for at, line in enumerate(lines):
        closes = line.lstrip(" ").startswith(("}", ")"))
        for mark in MARKS.findall(line):
            found = functions if mark[0] == "f" else nodes
            found.setdefault(int(mark[1:]), ((_opening(lines, at) if closes else at) + 1, at + 1))
    functions |= _global_functions(lines, graph)
    for index, node in enumerate(walk.nodes):
        if node.kind == "let" and node.inputs[0] in nodes:
            nodes[index] = nodes[node.inputs[0]]
        elif node.kind == "function" and node.callee in functions and index not in nodes:
            nodes[index] = functions[node.callee]
    return with_lines(graph, text, walk.nodes, nodes, functions)


class _MarkingWalk(RelayWalk):
    """A walk that records the node or function of each expression. It reads no types."""

    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self._marks: dict[int, str] = {}

    def tvm_type(self, expr: Any) -> Any:
        return None

    def remember(self, expr: Any, node: int) -> int:
        # A global's name is written wherever it is used, and a `let` ends where its body does.
        if class_name(expr) not in ("Function", "GlobalVar", "Let"):
            self._marks.setdefault(self.identity(expr), f"n{node}")
        return super().remember(expr, node)

    def read_function(self, function: Any, index: int) -> Visit[int]:
        self._marks[self.identity(function)] = f"f{index}"
        return super().read_function(function, index)

    def mark(self, expr: Any) -> str:
        found = self._marks.get(self.identity(expr))
        return MARK.format(found) if found else ""


def _opening(lines: list[str], closing: int) -> int:
    depth = indent(lines[closing])
    above = (at for at in reversed(range(closing)) if indent(lines[at]) <= depth)
    return next((at for at in above if not lines[at].startswith("}", depth)), closing)


def _global_functions(lines: list[str], graph: Graph) -> dict[int, Lines]:
    ids = {each.name: index for index, each in enumerate(graph.functions) if each.parent is None}
    found = {}
    for at, line in enumerate(lines):
        if (name := re.match(r"def @(.+?)[(\[]", line)) and name[1] in ids:
            end = next((end for end in range(at, len(lines)) if lines[end][:1] == "}"), at)
            found[ids[name[1]]] = (at + 1, end + 1)
    return found
