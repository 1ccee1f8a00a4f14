"""TVMScript for a Relax graph, with the lines of each node and function."""

import re
from typing import Any

from ...graph import Graph
from ..common.modules import definitions
from ..common.objects import class_name
from ..common.quiet import captured_stderr
from ..common.text import MARK, MARKS, Lines, indent, with_lines
from ..common.walk import Visit
from .reader import RelaxWalk

#: A bare expression prints as one line that repeats whatever is shared. These limit its size.
_MOST_CALLS, _DEEPEST = 20_000, 500


def with_text(graph: Graph, program: Any) -> Graph:
    walk = _BindingWalk()
    walk.read(definitions(program))
    if _is_too_large(walk):
        return graph
    marks = {binding: MARK.format(index) for index, (binding, _) in enumerate(walk.bindings)}
    with captured_stderr():
        lines, marked = _unmarked(program.script(obj_to_annotate=marks))

    nodes: dict[int, Lines] = {}
    inside: dict[int, int] = {}
    for index, (_, made) in enumerate(walk.bindings):
        if (line := marked.get(index)) is not None:
            own = [each for each in made if each not in nodes]
            nodes |= dict.fromkeys(own, (line + 1, _end(lines, line) + 1))
            inside |= {walk.nodes[each].function: line for each in own[-1:]}
    functions: dict[int, Lines] = {}
    for index, function in enumerate(walk.functions):
        if function.result is None:
            continue
        if (start := _definition(lines, inside.get(index), function.name)) is not None:
            functions[index] = (start + 1, _end(lines, start) + 1)
            nodes |= dict.fromkeys(function.params, (start + 1, start + 1))
    # What no binding made is written in a `return`, or in a bare expression.
    last = max((at for at, line in enumerate(lines, 1) if line[:1] not in ("", "#")), default=1)
    for index, node in enumerate(walk.nodes):
        line = functions.get(node.function, (0, last))[1]
        nodes.setdefault(index, (line, line))
    return with_lines(graph, "\n".join(lines), walk.nodes, nodes, functions)


class _BindingWalk(RelaxWalk):
    """Notes which nodes each binding makes. It reads no kernels."""

    def __init__(self) -> None:
        super().__init__()
        #: Each comes after those that are written inside it.
        self.bindings: list[tuple[Any, range]] = []

    def read_definition(self, definition: Any, index: int) -> None:
        if class_name(definition) != "PrimFunc":
            super().read_definition(definition, index)

    def bind(self, binding: Any) -> Visit[None]:
        first = len(self.nodes)
        yield from super().bind(binding)
        if class_name(binding.value) != "Function":  # TVM cannot annotate those.
            self.bindings.append((binding, range(first, len(self.nodes))))


def _is_too_large(walk: _BindingWalk) -> bool:
    bound = {made[-1] for _, made in walk.bindings if made}
    sizes: list[int] = []
    depths: list[int] = []
    for node in walk.nodes:
        inline = [each for each in node.inputs if each not in bound]
        sizes.append(bool(inline) + sum(sizes[each] for each in inline))
        depths.append(1 + max((depths[each] for each in inline), default=0))
        if sizes[-1] > _MOST_CALLS or depths[-1] > _DEEPEST:
            return True
    return False


def _unmarked(script: str) -> tuple[list[str], dict[int, int]]:
    """The script's lines without our marks, and the line on which each binding starts, from 0."""
    lines: list[str] = []
    marked: dict[int, int] = {}
    for line in script.split("\n"):
        if mark := MARKS.search(line):
            marked.setdefault(int(mark[1]), len(lines))
            line = line[: mark.start()].removesuffix("# ").removesuffix("  ")
            if not line.strip():  # The mark of an `if` is a line of its own, above it.
                continue
        lines.append(line)
    return lines, marked


def _end(lines: list[str], start: int) -> int:
    """The last line of the statement that starts here."""
    end, depth = start, indent(lines[start])
    for at in range(start + 1, len(lines)):
        line = lines[at]
        if line.strip():
            if indent(line) <= depth and line[depth:] != "else:":
                break
            end = at
    return end


def _definition(lines: list[str], inside: int | None, name: str) -> int | None:
    """The line of the `def` around the line `inside` or, if that is None, of the one so named."""
    if inside is None:
        pattern = re.compile(rf" *def {re.escape(name) or '[^(]+'}\(")
        return next((at for at, line in enumerate(lines) if pattern.match(line)), None)
    depth = indent(lines[inside])
    for at in reversed(range(inside)):
        if lines[at].strip() and indent(lines[at]) < depth:
            depth = indent(lines[at])
            if lines[at].startswith("def ", depth):
                return at
    return None
