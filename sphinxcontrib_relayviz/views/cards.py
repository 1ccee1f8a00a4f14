"""What the card of a single cell says, and the edges into it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..graph import Node
from .families import family_of, order_matters
from .flow import Cell, Operand, Region
from .naming import stem
from .scene import Card, Line
from .wording import (
    attribute_texts,
    count,
    ordinal,
    short_name,
    some,
    title_of,
    type_text,
    value_text,
)

_ASIDE_WIDTH, _LINE_WIDTH = 34, 44
_MOST_OPERAND_LINES = 6
_GENERATED_NAME = re.compile(r"(lv|gv|x_?|_)?[\d_]*")


def cell_card(cell: Cell, attrs: str, named: bool) -> Card:
    """Without ``named`` it leaves names out, so as to stand for the same cell of other blocks."""
    node, title = cell.node, title_of(cell.node)
    attributes = _wrap(attribute_texts(node, attrs))
    beside = bool(attributes) and len(title) + len(attributes[0]) <= _ASIDE_WIDTH
    lines = [
        *map(Line, attributes[beside:]),
        *map(Line, node.notes),
        *_operand_lines(cell, named),
    ]
    name = cell.name if named and _worth_showing(node, title) else ""
    if result := ": ".join(filter(None, (name, type_text(cell.type)))):
        lines.append(Line(result, "type"))
    if cell.was:
        differences = _wrap(_differences(cell.was, cell)) or _old_operands(cell.was)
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
        states_of(cell),
        backend=_backend(cell),
    )


def _backend(cell: Cell) -> str:
    if cell.node.kind == "definition":
        return str(cell.node.attrs.get("backend", ""))
    return cell.opens.function.backend if cell.opens else ""


def states_of(cell: Cell) -> tuple[str, ...]:
    if not (cell.mark or cell.highlighted or cell.focused or cell.holds):
        return ()
    own = (cell.mark, "highlight" * cell.highlighted, "focus" * cell.focused)
    held = (state for state in cell.holds if state != "differs" or not cell.mark)
    return tuple(dict.fromkeys(filter(None, (*own, *held))))


def region_title(region: Region) -> str:
    function = region.function
    generic = "fused" if function.kind == "fused" else "function"
    name = function.composite or function.name
    if function.backend:
        return f"{name} on {function.backend}" if name else function.backend
    return name or generic


def edge_label(cell: Cell, positions: Sequence[int], form: str) -> str:
    """The label of the one edge that brings these operands."""
    operands = [cell.operands[position] for position in positions]
    members = some(list(dict.fromkeys(each.member for each in operands if each.member)), 3)
    places = _places(cell, positions, operands, form)
    if members and places.startswith("×"):
        return members
    return " → ".join(filter(None, (members, places)))


def _places(cell: Cell, positions: Sequence[int], operands: list[Operand], form: str) -> str:
    node = cell.node
    roles = [each.role for each in operands if each.role]
    if roles and (node.kind not in ("op", "call") or roles == ["callee"] or form != "dataflow"):
        return some(list(dict.fromkeys(roles)), 3)
    # Edges from removed cells are no operands of a cell that is still there.
    first = int(cell.operands[0].role == "callee")
    live = [
        position
        for position, (_, source, _) in enumerate(cell.operands[first:], first)
        if isinstance(source, Cell) and (source.mark != "removed" or cell.mark == "removed")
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


def _operand_lines(cell: Cell, named: bool) -> list[Line]:
    lines: list[Line] = []
    tensors: dict[tuple[str, str], list[str]] = defaultdict(list)
    for position, (role, source, _) in enumerate(cell.operands):
        if not isinstance(source, Node) or _only_gives_shape(source, cell):
            continue
        if source.value is not None and (
            len(value_text(source.value)) <= _ASIDE_WIDTH or not source.shape
        ):
            place = role if role and cell.node.roles.count(role) == 1 else ordinal(position + 1)
            lines.append(Line(f"{place} = {value_text(source.value)}"))
        else:
            dtype = bool(cell.type and cell.type.dtype not in ("", source.dtype))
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


def _only_gives_shape(operand: Node, cell: Cell) -> bool:
    given, result = operand.type, cell.type
    return bool(given and result and given.kind == "shape" and given.shape == result.shape)


def _differences(old: Cell, new: Cell) -> Iterator[str]:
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


def _old_operands(old: Cell) -> list[str]:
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
