"""All that the viewer shows and searches. ``static/script/types.d.ts`` describes the table."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ...graph import Node
from ..graph.model import Vertex
from ..wording import attribute_texts, ordinal, printable, title_of, type_text, value_text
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


def table(scene_set: SceneSet, facts: Facts = lambda vertices: ()) -> dict[str, Any]:
    """Vertices that differ only in names share an entry of ``kinds``, which keeps pages small."""
    vertices, kinds = scene_set.vertices, dict[str, int]()
    index = {vertex: at for at, vertex in enumerate(vertices)}
    columns = {
        "kind": [kinds.setdefault(json.dumps(_kind(each, facts)), len(kinds)) for each in vertices],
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
    blocks: dict[str, dict[str, Any]] = {}
    for at, size, title in _blocks(scene_set):
        fields = {
            "title": printable(title),
            "name": printable(scene_set.unit_names.get((at, size), "")),
            "facts": _rows(facts(vertices[at : at + size])),
        }
        if given := {name: value for name, value in fields.items() if value}:
            blocks[f"{at}:{size}"] = given | blocks.get(f"{at}:{size}", {})
    return {"kinds": list(map(json.loads, kinds)), "vertices": columns, "blocks": blocks}


def _blocks(scene_set: SceneSet) -> Iterator[tuple[int, int, str]]:
    """The first vertex, size and title of every block. The units of a repeat have no title."""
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
            if opens is not None and function is not None:
                pending.append((opens, function))
            elif opens is not None or size * times > 1:
                yield base + at, size * times, part.title
                for start in range(base + at, base + at + size * times, size):
                    if times > 1:
                        yield start, size, ""
                    if opens is not None:
                        pending.append((opens, start))


def _kind(vertex: Vertex, more: Facts) -> dict[str, Any]:
    node = vertex.node
    regions = [
        region_title(region, whole=True) for region in vertex.region.lineage() if not region.root
    ]
    called = vertex.opens.function.attrs if vertex.opens else {}
    facts = [
        ("type", type_text(node.type) if node.type != vertex.type else ""),
        ("in", " in ".join(regions)),
        ("effect", _EFFECTS.get(node.effect, "")),
        ("writes", _inputs(node, node.writes)),
        ("may write", _inputs(node, node.may_write)),
        ("dataflow block", str(node.dataflow_block or "")),
        ("change", vertex.mark),
        *(("was", text) for text in vertex.differences),
        *(("function was", text) for text in vertex.region.differences),
        *((f"function's {name}", value_text(value)) for name, value in called.items()),
        *(("", note) for note in node.notes),
        *more([vertex]),
    ]
    return {
        "title": title_of(node),
        "op": node.op,
        "type": type_text(vertex.type),
        "shown": ", ".join(attribute_texts(node, "")),
        "facts": _rows(facts),
        "operands": list(_operands(vertex)),
        "attributes": [
            {"name": name, "text": value_text(value), "default": name in node.defaults}
            for name, value in node.attrs.items()
        ],
    }


def _operands(vertex: Vertex) -> Iterator[dict[str, Any]]:
    for position, (_, source, member) in enumerate(vertex.operands):
        name = operand_name(vertex, position)
        if isinstance(source, Vertex):
            text = f"{title_of(source.node)}{member} {type_text(source.type)}"
            yield {"name": name, "text": text}
        else:
            text = type_text(source.type) if source.value is None else value_text(source.value)
            yield {"name": name, "text": text, "folded": True}


def _inputs(node: Node, positions: Sequence[int]) -> str:
    """By their places among the operands that TVM's own call has."""
    return ", ".join(f"{ordinal(position + 1)} argument" for position in positions)


def _rows(facts: Iterable[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"name": name, "text": text} for name, text in facts if text]
