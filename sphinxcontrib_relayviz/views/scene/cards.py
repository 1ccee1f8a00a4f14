"""What the card of a single vertex says, and the edges into it."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Sequence

from ...graph import DEEPEST_TYPE, Node, Type
from ...operators import LIFTED_REARRANGEMENTS
from ..families import FAMILIES, family_of, order_matters
from ..graph.effects import AFTER, ALSO, INTO
from ..graph.effects.results import has_no_result
from ..graph.model import Region, Vertex
from ..names import stem
from ..unimported import UNIMPORTED
from ..wording import (
    attribute_texts,
    count,
    ordinal,
    place_text,
    setting_text,
    short_name,
    some,
    title_of,
    type_text,
    value_text,
)
from .model import Card, Line

_ASIDE_WIDTH, _LINE_WIDTH = 34, 44
_MOST_OPERAND_LINES, _MOST_DIFFERENCE_LINES = 6, 4
#: Characters in a frame's title: fewer than the layout would cut it at.
_TITLE_WIDTH = 64
#: The families that give a kernel its colour, whatever else it does.
_HEAVY = ("linear", "norm", "activation", "reduce")
_GENERATED_NAME = re.compile(r"(lv|gv|x_?|_)?[\d_]*")


def vertex_card(vertex: Vertex, attrs: str, named: bool, summarised: bool = False) -> Card:
    """Without ``named`` it leaves names out, so as to stand for the same vertex of other blocks.

    A kernel that is ``summarised`` has what it computes as its title, in place of its name.
    """
    node, title = vertex.node, title_of(vertex.node)
    computes = _computes(vertex)
    summary = some([each or "…" for each in computes], 4) if any(computes) else ""
    is_told = all(each in title or each in LIFTED_REARRANGEMENTS for each in computes)
    if summarised := summarised and bool(summary):
        title = summary
    attributes = _wrap([*attribute_texts(node, attrs), *_callee_attributes(vertex, attrs)])
    beside = bool(attributes) and len(title) + len(attributes[0]) <= _ASIDE_WIDTH
    lines = [
        *map(Line, attributes[beside:]),
        *map(Line, node.notes),
        *map(Line, [summary] * (not summarised and not is_told)),
        *map(Line, _effect_notes(vertex)),
        *_operand_lines(vertex, named),
    ]
    name = vertex.name if named and _worth_showing(node, title) else ""
    shown = "" if node.effect and has_no_result(vertex) else type_text(vertex.type)
    if result := ": ".join(filter(None, (name, shown))):
        lines.append(Line(result, "type"))
    if node.not_imported:
        lines.append(Line("not imported", UNIMPORTED))
    lines += _difference_lines(vertex)
    aside = attributes[0] if beside else ""
    if node.label and (node.op or node.callee is not None) and not summarised:
        aside = ", ".join(filter(None, (short_name(node.op) or node.kind, aside)))
    return Card(
        node.kind,
        title,
        aside,
        tuple(lines),
        _family(node, computes),
        node.op if node.kind == "op" else "",
        states_of(vertex),
        backend=_backend(vertex),
    )


def _callee_attributes(vertex: Vertex, attrs: str) -> list[str]:
    """Those that ``attrs`` names of the function that it calls, unless its changes tell them."""
    given = vertex.opens.function.attrs if vertex.opens and attrs else {}
    names = [name for name in attrs.replace(",", " ").split() if name in given]
    told = {each.text for each in vertex.differences if each.tense == "now"}
    return [text for name in names if (text := setting_text(name, given[name])) not in told]


def _difference_lines(vertex: Vertex) -> list[Line]:
    """What a changed card has now, and what it was. The details have what does not fit."""
    lines = []
    for tense in ("now", "was") if vertex.differences else ():
        for text in _wrap([each.text for each in vertex.differences if each.tense == tense]):
            wrapped = textwrap.wrap(
                f"{tense} {text}",
                _LINE_WIDTH + len("was "),
                subsequent_indent="  ",
                break_long_words=False,
                break_on_hyphens=False,
                max_lines=_MOST_DIFFERENCE_LINES,
                placeholder=" …",
            )
            lines += [Line(each, "was") for each in wrapped]
    return lines[:_MOST_DIFFERENCE_LINES]


def _computes(vertex: Vertex) -> list[str]:
    """What a kernel does. Its reshapes and the like are left out, unless that is all."""
    names = list(dict.fromkeys(vertex.opens.function.computes)) if vertex.opens else []
    return [each for each in names if each not in LIFTED_REARRANGEMENTS] or names


def _family(node: Node, computes: Sequence[str]) -> str:
    if node.is_bookkeeping:
        return "plain"
    found = {family_of(Node("op", op=each)) for each in computes if each}
    return min(
        found, key=lambda each: (each not in _HEAVY, FAMILIES.index(each)), default=family_of(node)
    )


def _effect_notes(vertex: Vertex) -> list[str]:
    node = vertex.node
    if node.is_bookkeeping or node.kind not in ("op", "call"):
        return []
    filled = {
        place[0]
        for at, each in enumerate(vertex.operands)
        if each.role == INTO and (place := _place(vertex, at))
    }
    overwritten = [ordinal(at + 1) for at in node.writes if at not in filled]
    notes = [f"writes into {some(overwritten, 3)}"] if overwritten else []
    return notes + ["cannot tell what it writes"] * bool(node.may_write)


def _backend(vertex: Vertex) -> str:
    if vertex.node.kind == "definition":
        return str(vertex.node.attrs.get("backend", ""))
    return vertex.opens.function.backend if vertex.opens else ""


def states_of(vertex: Vertex) -> tuple[str, ...]:
    is_chosen = vertex.highlighted or vertex.focused or vertex.matched
    if not (is_chosen or vertex.holds or vertex.node.not_imported):
        return (vertex.mark,) if vertex.mark else ()
    flags = {
        "highlight": vertex.highlighted,
        "focus": vertex.focused,
        "match": vertex.matched,
        UNIMPORTED: bool(vertex.node.not_imported),
    }
    own = (vertex.mark, *(state for state, is_set in flags.items() if is_set))
    held = (state for state in vertex.holds if state != "differs" or not vertex.mark)
    return tuple(dict.fromkeys(filter(None, (*own, *held))))


def region_title(region: Region, whole: bool = False) -> str:
    """Unless it is wanted ``whole``, a long name is cut so as to leave room for its backend."""
    function = region.function
    generic = "fused" if function.kind == "fused" else "function"
    name = function.composite or function.name
    if function.backend:
        room = max(_TITLE_WIDTH - len(f" on {function.backend}"), 8)
        name = name if whole or len(name) <= room else f"{name[: room - 1]}…"
        return f"{name} on {function.backend}" if name else function.backend
    return name or generic


def operand_name(vertex: Vertex, position: int) -> str:
    """Its role, if no other operand has that, and otherwise where it stands: "2nd of 1st"."""
    role = vertex.operands[position].role
    if vertex.region.is_nest:
        return "inside"
    if role in (AFTER, ALSO) or (role and [each.role for each in vertex.operands].count(role) == 1):
        return role
    return place_text(_place(vertex, position), DEEPEST_TYPE)


def edge_label(vertex: Vertex, positions: Sequence[int], form: str) -> str:
    """The label of the one edge that brings these operands."""
    operands = [vertex.operands[position] for position in positions]
    members = some(list(dict.fromkeys(each.member for each in operands if each.member)), 3)
    own = [at for at in positions if vertex.operands[at].role not in (AFTER, ALSO, INTO)]
    if own:
        places = _places(vertex, own, form)
    else:
        places = INTO if any(each.role == INTO for each in operands) else operands[0].role
    if members and places.startswith("×"):
        return members
    return " → ".join(filter(None, (members, places)))


def _place(vertex: Vertex, position: int) -> tuple[int, ...]:
    return vertex.places[position] if position < len(vertex.places) else (position,)


def _places(vertex: Vertex, positions: Sequence[int], form: str) -> str:
    node = vertex.node
    roles = [role for at in positions if (role := vertex.operands[at].role)]
    if roles and (node.kind not in ("op", "call") or roles == ["callee"] or form != "dataflow"):
        return some(list(dict.fromkeys(roles)), 3)
    edges = [
        _place(vertex, position)
        for position, (role, source, _) in enumerate(vertex.operands)
        if isinstance(source, Vertex) and role not in (AFTER, ALSO, INTO, "callee")
    ]
    places = [place for at in positions if (place := _place(vertex, at))]
    if not order_matters(node) or edges == [(0,)]:
        return f"×{len(places)}" if len(places) > 1 else ""
    is_flat = all(len(place) == 1 for place in places)
    if is_flat and len(places) > 2 and places[-1][0] - places[0][0] == len(places) - 1:
        return f"{place_text(places[0])}–{place_text(places[-1])}"
    return some(list(map(place_text, places)), 3)


def _worth_showing(node: Node, title: str) -> bool:
    bare = node.name.rstrip("0123456789_")
    return not _GENERATED_NAME.fullmatch(node.name) and bare not in title


def _operand_lines(vertex: Vertex, named: bool) -> list[Line]:
    if vertex.node.effect == "shapes":
        return []  # Codes and error messages, which the details have.
    lines: list[Line] = []
    tensors: dict[tuple[str, str], list[str]] = defaultdict(list)
    for position, (_, source, _) in enumerate(vertex.operands):
        if not isinstance(source, Node) or _only_gives_shape(source, vertex):
            continue
        if source.value is not None and (
            len(value_text(source.value)) <= _ASIDE_WIDTH or not source.shape
        ):
            lines.append(Line(f"{operand_name(vertex, position)} = {value_text(source.value)}"))
        else:
            dtype = bool(vertex.type and vertex.type.dtype not in ("", source.dtype))
            dtype |= bool(source.type and source.type.placement)
            shape = type_text(source.type, dtype)
            if source.kind == "constant" and source.type == Type(dtype=source.dtype):
                shape = "of unknown shape"  # Its data were left out of a text.
            tensors[source.kind, shape].append(source.name * named)
    for (kind, shape), names in tensors.items():
        if len(names) == 1:
            text = f"{names[0] or kind} {shape}"
        else:
            several = count(len(names), kind) + (
                f" of {shape.removeprefix('of ')}" if shape else ""
            )
            text = ": ".join(filter(None, (stem(names), several)))
        lines.append(Line(text.strip(), "weight"))
    if (extra := len(lines) - _MOST_OPERAND_LINES) > 0:
        lines[_MOST_OPERAND_LINES - 1 :] = [Line(f"and {extra + 1} more", "weight")]
    return lines


def _only_gives_shape(operand: Node, vertex: Vertex) -> bool:
    given, result = operand.type, vertex.type
    return bool(given and result and given.kind == "shape" and given.shape == result.shape)


def _wrap(texts: Sequence[str]) -> list[str]:
    lines: list[str] = []
    for text in texts:
        if lines and len(lines[-1]) + len(text) + 2 <= _LINE_WIDTH:
            lines[-1] += f", {text}"
        else:
            lines.append(text)
    return lines
