"""All that the viewer shows and searches. ``static/script/types.d.ts`` describes the table."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..graph.model import Vertex
from ..wording import (
    attribute_texts,
    named_value,
    ordinal,
    printable,
    title_of,
    type_text,
    value_text,
)
from .cards import operand_name, region_title
from .model import Card, Frame, SceneSet

#: Further rows of the details, each a name and a text, for a vertex or for those of a block.
Facts = Callable[[Sequence[Vertex]], Iterable[tuple[str, str]]]

_EFFECTS = {
    "allocate": "allocates memory",
    "place": "places a tensor in storage",
    "view": "shares its operand's memory",
    "free": "frees its operand",
    "shapes": "checks or computes shapes",
    "impure": "impure, so it keeps its order",
}


def table(
    scene_set: SceneSet,
    facts: Facts = lambda vertices: (),
    kernels: Mapping[Vertex, Sequence[str]] | None = None,
) -> dict[str, Any]:
    """The table of a scene set. ``kernels`` names the generated code of each vertex.

    Vertices that differ only in names share an entry of ``kinds``, which keeps pages small.
    """
    vertices, kinds = scene_set.vertices, dict[_Kind, int]()
    index = {vertex: at for at, vertex in enumerate(vertices)}
    columns = {
        "kind": [kinds.setdefault(_kind(each, facts), len(kinds)) for each in vertices],
        "name": [each.node.name for each in vertices],
        "scope": [printable(".".join(each.node.scope)) for each in vertices],
        "weights": [[printable(node.name) for _, node in each.folded()] for each in vertices],
        # As distances, which repeat from layer to layer and so pack well.
        "sources": [
            [
                at - index[source] if source in index else None
                for _, source, _ in each.operands
                if isinstance(source, Vertex)
            ]
            for at, each in enumerate(vertices)
        ],
    }
    return {
        "kinds": [kind.as_data() for kind in kinds],
        "vertices": columns,
        "blocks": _blocks(scene_set, facts),
        "replacements": {
            at: index[each.replacement]
            for at, each in enumerate(vertices)
            # One that was there before only read the removed vertex, and does none of its work.
            if each.replacement and each.replacement.mark == "added" and each.replacement in index
        },
        "kernels": {index[each]: names for each, names in (kernels or {}).items() if each in index},
    }


def _blocks(scene_set: SceneSet, facts: Facts) -> dict[str, dict[str, Any]]:
    """What is known of each block beyond its vertices, by its first vertex and its size."""
    parts: dict[tuple[int, int], Card | Frame | None] = {}
    for at, size, part in _runs(scene_set):
        parts[at, size] = parts.get((at, size)) or part
    blocks = {}
    for (at, size), part in parts.items():
        fields = {
            "title": printable(part.title) if part else "",
            "shown": printable(_other_words(part)) if isinstance(part, Card) else "",
            "name": printable(scene_set.unit_names.get((at, size), "")),
            "facts": _rows(facts(scene_set.vertices[at : at + size])),
        }
        if given := {name: value for name, value in fields.items() if value}:
            blocks[f"{at}:{size}"] = given
    return blocks


def _other_words(card: Card) -> str:
    """What a card says besides its title, its result and its marks."""
    lines = (text for text, kind in card.lines if kind in ("note", "caveat"))
    return " ; ".join(filter(None, (card.aside, *lines)))


def _runs(scene_set: SceneSet) -> Iterator[tuple[int, int, Card | Frame | None]]:
    """The first vertex, size and card of each block, and of each call that a card words anew.

    The units of a repeat have no card.
    """
    pending, seen = [(0, 0)], set()
    for number, base in pending:
        if (number, base) in seen:
            continue
        seen.add((number, base))
        scene = scene_set.scenes[number]
        parts: tuple[Card | Frame, ...] = (*scene.cards, *scene.groups)
        for part in parts:
            if part.extent is None:
                continue
            at, size, times, opens, function = part.extent
            is_block = function is None and (opens is not None or size * times > 1)
            if is_block or part.title != title_of(scene_set.vertices[base + at].node):
                twins = part.twins if isinstance(part, Card) else ()
                for start, length in ((at, size * times), *twins):
                    yield base + start, length, part
            starts = range(base + at, base + at + size * times, size)
            yield from ((start, size, None) for start in starts if times > 1)
            if opens is not None:
                pending += [
                    (opens, start) for start in (starts if function is None else [function])
                ]


class _Kind(NamedTuple):
    """All that the details say of a vertex, but for names."""

    title: str
    op: str
    type: str
    shown: str
    facts: tuple[tuple[str, str], ...]
    #: Each has a name, a text, and whether it is folded into the card.
    operands: tuple[tuple[str, str, bool], ...]
    #: Each has a name, a text, and whether it is at its default.
    attributes: tuple[tuple[str, str, bool], ...]

    def as_data(self) -> dict[str, Any]:
        return self._asdict() | {
            "facts": _rows(self.facts),
            "operands": [
                {"name": name, "text": text} | ({"folded": True} if folded else {})
                for name, text, folded in self.operands
            ],
            "attributes": [
                {"name": name, "text": text, "default": default}
                for name, text, default in self.attributes
            ],
        }


def _kind(vertex: Vertex, more: Facts) -> _Kind:
    node, attrs = vertex.node, vertex.node.attrs.items()
    return _Kind(
        title_of(node),
        node.op,
        type_text(vertex.type),
        ", ".join(attribute_texts(node, "")),
        (*_facts(vertex), *more([vertex])),
        tuple(_operands(vertex)),
        tuple([(name, value_text(value), name in node.defaults) for name, value in attrs]),
    )


def _facts(vertex: Vertex) -> Iterator[tuple[str, str]]:
    node, region = vertex.node, vertex.region
    if node.type is not vertex.type and node.type != vertex.type:
        yield "type", type_text(node.type)
    if node.not_imported:
        yield "not imported", node.not_imported
    if not region.root:
        around = (each for each in region.lineage() if not each.root)
        yield "in", " in ".join(region_title(each, whole=True) for each in around)
    if node.effect in _EFFECTS:
        yield "effect", _EFFECTS[node.effect]
    if node.writes:
        yield "writes", _inputs(node.writes)
    if node.may_write:
        yield "may write", _inputs(node.may_write)
    if node.dataflow_block:
        yield "dataflow block", str(node.dataflow_block)
    yield from _changes(vertex)
    for name, value in vertex.opens.function.attrs.items() if vertex.opens else ():
        yield f"function's {name}", named_value(name, value) or value_text(value)
    for note in node.notes:
        yield "", note


def _changes(vertex: Vertex) -> Iterator[tuple[str, str]]:
    """The rows that say what a step did to a vertex, and to the function that it is in."""
    if vertex.mark:
        yield "change", vertex.mark
    for text, tense in vertex.differences:
        yield tense, text
    for text, tense in vertex.region.differences:
        yield f"function {tense}", text


def _operands(vertex: Vertex) -> Iterator[tuple[str, str, bool]]:
    for position, (_, source, member) in enumerate(vertex.operands):
        name = operand_name(vertex, position)
        if isinstance(source, Vertex):
            yield name, f"{title_of(source.node)}{member} {type_text(source.type)}", False
        else:
            text = type_text(source.type) if source.value is None else value_text(source.value)
            yield name, text, True


def _inputs(positions: Sequence[int]) -> str:
    """By their places among the operands that TVM's own call has."""
    return ", ".join(f"{ordinal(position + 1)} argument" for position in positions)


def _rows(facts: Iterable[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"name": name, "text": text} for name, text in facts if text]
