"""What the card of a single vertex says, and the edges into it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...graph import Node
from ..families import family_of, order_matters
from ..graph.model import Operand, Region, Vertex
from ..names import stem
from ..wording import (
    attribute_texts,
    count,
    ordinal,
    short_name,
    some,
    title_of,
    type_text,
    value_text,
)
from .model import Card, Line

_ASIDE_WIDTH, _LINE_WIDTH = 34, 44
_MOST_OPERAND_LINES = 6
_GENERATED_NAME = re.compile(r"(lv|gv|x_?|_)?[\d_]*")


def vertex_card(vertex: Vertex, attrs: str, named: bool) -> Card:
    """Without ``named`` it leaves names out, so as to stand for the same vertex of other blocks."""
    node, title = vertex.node, title_of(vertex.node)
    attributes = _wrap(attribute_texts(node, attrs))
    beside = bool(attributes) and len(title) + len(attributes[0]) <= _ASIDE_WIDTH
    lines = [
        *map(Line, attributes[beside:]),
        *map(Line, node.notes),
        *_operand_lines(vertex, named),
    ]
    name = vertex.name if named and _worth_showing(node, title) else ""
    if result := ": ".join(filter(None, (name, type_text(vertex.type)))):
        lines.append(Line(result, "type"))
    if vertex.was:
        differences = _wrap(_differences(vertex.was, vertex)) or _old_operands(vertex.was)
        lines += [Line(f"was {text}", "was") for text in differences[:3]]
    aside = attributes[0] if beside else ""
    if node.label and (node.op or node.callee is not None):
        aside = ", ".join(filter(None, (short_name(node.op) or node.kind, aside)))
    return Card(
        node.kind,
        title,
        aside,
        tuple(lines),
        family_of(node),
        node.op if node.kind == "op" else "",
        states_of(vertex),
        backend=_backend(vertex),
    )


def _backend(vertex: Vertex) -> str:
    if vertex.node.kind == "definition":
        return str(vertex.node.attrs.get("backend", ""))
    return vertex.opens.function.backend if vertex.opens else ""


def states_of(vertex: Vertex) -> tuple[str, ...]:
    if not (vertex.mark or vertex.highlighted or vertex.focused or vertex.holds):
        return ()
    own = (vertex.mark, "highlight" * vertex.highlighted, "focus" * vertex.focused)
    held = (state for state in vertex.holds if state != "differs" or not vertex.mark)
    return tuple(dict.fromkeys(filter(None, (*own, *held))))


def region_title(region: Region) -> str:
    function = region.function
    generic = "fused" if function.kind == "fused" else "function"
    name = function.composite or function.name
    if function.backend:
        return f"{name} on {function.backend}" if name else function.backend
    return name or generic


def edge_label(vertex: Vertex, positions: Sequence[int], form: str) -> str:
    """The label of the one edge that brings these operands."""
    operands = [vertex.operands[position] for position in positions]
    members = some(list(dict.fromkeys(each.member for each in operands if each.member)), 3)
    places = _places(vertex, positions, operands, form)
    if members and places.startswith("×"):
        return members
    return " → ".join(filter(None, (members, places)))


def _places(vertex: Vertex, positions: Sequence[int], operands: list[Operand], form: str) -> str:
    node = vertex.node
    roles = [each.role for each in operands if each.role]
    if roles and (node.kind not in ("op", "call") or roles == ["callee"] or form != "dataflow"):
        return some(list(dict.fromkeys(roles)), 3)
    # Edges from removed vertices are no operands of a vertex that is still there.
    first = int(vertex.operands[0].role == "callee")
    live = [
        position
        for position, (_, source, _) in enumerate(vertex.operands[first:], first)
        if isinstance(source, Vertex) and (source.mark != "removed" or vertex.mark == "removed")
    ]
    places = [at + 1 - first for at in positions if first <= at <= live[-1]] if live else []
    if not order_matters(node) or live == [first]:
        return f"×{len(places)}" if len(places) > 1 else ""
    if len(places) > 2 and places[-1] - places[0] == len(places) - 1:
        return f"{ordinal(places[0])}–{ordinal(places[-1])}"
    return some(list(map(ordinal, places)), 3)


def _worth_showing(node: Node, title: str) -> bool:
    bare = node.name.rstrip("0123456789_")
    return not _GENERATED_NAME.fullmatch(node.name) and bare not in title


def _operand_lines(vertex: Vertex, named: bool) -> list[Line]:
    lines: list[Line] = []
    tensors: dict[tuple[str, str], list[str]] = defaultdict(list)
    for position, (role, source, _) in enumerate(vertex.operands):
        if not isinstance(source, Node) or _only_gives_shape(source, vertex):
            continue
        if source.value is not None and (
            len(value_text(source.value)) <= _ASIDE_WIDTH or not source.shape
        ):
            place = role if role and vertex.node.roles.count(role) == 1 else ordinal(position + 1)
            lines.append(Line(f"{place} = {value_text(source.value)}"))
        else:
            dtype = bool(vertex.type and vertex.type.dtype not in ("", source.dtype))
            tensors[source.kind, type_text(source.type, dtype)].append(source.name * named)
    for (kind, shape), names in tensors.items():
        if len(names) == 1:
            text = f"{names[0] or kind} {shape}"
        else:
            several = count(len(names), kind) + (f" of {shape}" if shape else "")
            text = ": ".join(filter(None, (stem(names), several)))
        lines.append(Line(text.strip(), "weight"))
    if (extra := len(lines) - _MOST_OPERAND_LINES) > 0:
        lines[_MOST_OPERAND_LINES - 1 :] = [Line(f"and {extra + 1} more", "weight")]
    return lines


def _only_gives_shape(operand: Node, vertex: Vertex) -> bool:
    given, result = operand.type, vertex.type
    return bool(given and result and given.kind == "shape" and given.shape == result.shape)


def _differences(old: Vertex, new: Vertex) -> Iterator[str]:
    for name, value in old.node.attrs.items():
        if new.node.attrs.get(name) != value:
            yield f"{name}={value_text(value)}"
    values = [node.value for _, node in new.folded()]
    for _, node in old.folded():
        if node.value is not None and node.value not in values:
            yield value_text(node.value)
    yield from (note.strip() for note in old.node.notes if note not in new.node.notes)
    if old.type and old.type != new.type:
        yield type_text(old.type)


def _old_operands(old: Vertex) -> list[str]:
    titles = [title_of(source.node) for source in old.sources()]
    return [f"{title_of(old.node)}({some(titles, 3)})"] if titles else []


def _wrap(texts: Iterator[str] | Sequence[str]) -> list[str]:
    lines: list[str] = []
    for text in texts:
        if lines and len(lines[-1]) + len(text) + 2 <= _LINE_WIDTH:
            lines[-1] += f", {text}"
        else:
            lines.append(text)
    return lines
