"""TVMScript for TIR functions, and the lines of each card in it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ...graph import Graph, Node
from ..common.quiet import captured_stderr
from ..common.text import MARK, MARKS, Lines, indent
from .kernel import Kernel, kernel
from .memory.tiles import primitive_name
from .reader import module_of, named_functions
from .syntax import ir

#: Weights that are linked into a function.
_CONSTANT_DATA = re.compile(r"(?<=T\.allocate_const\()\[[^]]{80,}\]")


def with_text(graph: Graph, program: Any) -> Graph:
    """A graph with the text of its TIR function, module or schedule, and its cards' lines."""
    with captured_stderr():
        script = module_of(program).script()
    text = _CONSTANT_DATA.sub("[...]", "".join(script))
    return with_kernel_lines(replace(graph, text=text), program)


def with_kernel_lines(graph: Graph, program: Any) -> Graph:
    """Give lines to the TIR functions of a graph that has its text, and to their cards."""
    if "schedule" not in graph.views or not graph.text:
        return graph
    lines, functions = graph.text.split("\n"), dict(named_functions(module_of(program)))
    starts = {
        found[1]: at
        for at, line in enumerate(lines)
        if (found := re.match(r" {0,4}def (\S+?)\(", line))
    }
    prints = {}
    for name, function in functions.items():
        start = next(iter(starts.values()), None) if len(starts) == 1 else starts.get(name)
        if start is not None:
            prints[name] = _KernelPrint(function, lines, start)
    nest = _with_lines(graph.views["schedule"], prints)
    return replace(_with_lines(graph, prints), views={**graph.views, "schedule": nest})


def _with_lines(graph: Graph, prints: dict[str, "_KernelPrint"]) -> Graph:
    members: dict[int, list[int]] = defaultdict(list)
    for index, node in enumerate(graph.nodes):
        members[node.function].append(index)
    nodes, functions = list(graph.nodes), list(graph.functions)
    for index, function in enumerate(graph.functions):
        if function.kind == "tir" and (printed := prints.get(function.name)):
            functions[index] = replace(function, lines=printed.whole)
            # What a trace says was inlined is no longer in the text.
            own = [each for each in members[index] if nodes[each].kind != "inlined"]
            cards = printed.cards([nodes[each] for each in own], graph.form)
            for each, lines in zip(own, cards, strict=True):
                nodes[each] = replace(nodes[each], lines=lines)
    return replace(graph, nodes=tuple(nodes), functions=tuple(functions))


class _KernelPrint:
    """Where one function's statements are in a text that holds it."""

    def __init__(self, function: Any, lines: Sequence[str], start: int) -> None:
        self._kernel: Kernel = kernel(function)
        self._lines = lines
        self.whole = start + 1, _end(lines, start) + 1
        # Attributes come first, and may differ from step to step, so count from the end.
        if self._kernel.lines_from_end is None:
            self._kernel.lines_from_end = _lines_from_end(self._kernel.function)
        self._from_end = self._kernel.lines_from_end

    def cards(self, nodes: Sequence[Node], form: str) -> Iterator[tuple[int, ...]]:
        view = self._kernel.nest if form == "nest" else self._kernel.dataflow
        # One statement object may stand in several places.
        turns: dict[Any, int] = defaultdict(int)
        around: list[tuple[int, ...]] = []
        for node, statements in zip(nodes, view.statements, strict=True):
            found = [span for each in statements if (span := self._statement(each, node, turns))]
            if found:
                lines: tuple[int, ...] = min(at for at, _ in found), max(at for _, at in found)
            elif node.kind == "input":
                lines = self._declaration(node) or (self.whole[0], self.whole[0])
            elif node.kind == "allocate":
                lines = self._declaration(node)
            elif node.kind == "loop" and node.inputs:
                # The loops of a `T.grid` share a line.
                lines = around[-1]
            else:
                lines = ()
            around.append(lines)
            yield lines

    def _statement(self, stmt: Any, card: Node, turns: dict[Any, int]) -> Lines | None:
        if card.kind == "control" and card.name in {"else", "init"}:
            return self._branch(stmt)
        if not (places := self._from_end.get(stmt)):
            return None
        start = self.whole[1] - 1 - places[min(turns[stmt], len(places) - 1)]
        turns[stmt] += 1
        return start + 1, _end(self._lines, start) + 1

    def _branch(self, body: Any) -> Lines | None:
        """The lines of an ``else`` or an ``init``, from the line that opens it."""
        places = (self._from_end[each][0] for each in ir.statements(body) if each in self._from_end)
        if (place := next(places, None)) is None:
            return None
        start = first = self.whole[1] - 1 - place
        while not self._lines[first].lstrip().startswith("elif ") and indent(
            self._lines[start]
        ) >= indent(self._lines[first]):
            start -= 1
        return start + 1, _end(self._lines, start) + 1

    def _declaration(self, card: Node) -> tuple[int, ...]:
        """The line that matches or allocates a buffer."""
        pattern = re.compile(rf" *{re.escape(re.sub(r'[^0-9A-Za-z_]', '_', card.name))}( =|:) T\.")
        first, last = self.whole
        found = (at + 1 for at in range(first, last) if pattern.match(self._lines[at]))
        return next(((at, at) for at in found), ())


def _lines_from_end(function: Any) -> dict[Any, list[int]]:
    """For each statement that TVM marks: how many lines come after its first, in each place."""
    statements = [each for each in ir.statements(function.body) if _takes_mark(each)]
    tiles = [each for each in ir.statements(function.body) if ir.kind(each) == "TilePrimitiveCall"]
    marks = {stmt: MARK.format(at) for at, stmt in enumerate(statements)}
    with captured_stderr():
        script = function.script(obj_to_annotate=marks)
    count, starts = 0, defaultdict(list)
    lines = script.split("\n")
    first = next(at for at, line in enumerate(lines) if line.startswith("def "))
    for line in lines[first : _end(lines, first) + 1]:
        for mark in MARKS.finditer(line):
            starts[statements[int(mark[1])]].append(count)
        # TVM puts no mark on a tile primitive, but prints them in order.
        if tiles and re.match(rf" *\w+\.\w+\.{primitive_name(tiles[0])}\(", line):
            starts[tiles.pop(0)].append(count)
        # The mark of a statement with a body is a line of its own, above it.
        count += MARKS.sub("", line).strip() != "#"
    return {stmt: [count - 1 - at for at in places] for stmt, places in starts.items()}


def _takes_mark(stmt: Any) -> bool:
    """A scalar is printed on one line with its first store, and two marks there are an error."""
    if ir.kind(stmt) == "AllocBuffer":
        return [ir.integer(size) for size in stmt.buffer.shape] != [1]
    return ir.kind(stmt) not in {"SeqStmt", "TilePrimitiveCall"}


def _end(lines: Sequence[str], start: int) -> int:
    """The last line of what is indented under this one."""
    end, depth = start, indent(lines[start])
    for at in range(start + 1, len(lines)):
        if lines[at].strip():
            if indent(lines[at]) <= depth:
                break
            end = at
    return end
