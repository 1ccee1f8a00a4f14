"""All that the viewer shows and searches of each vertex."""

import json
from typing import Any

from ..graph.model import Vertex
from ..wording import ordinal, printable, title_of, type_text, value_text
from .cards import region_title
from .model import SceneSet


def table(scene_set: SceneSet) -> dict[str, Any]:
    """Vertices that differ only in names share an entry of ``kinds``, which keeps pages small."""
    vertices, kinds = scene_set.vertices, dict[str, int]()
    columns = {
        "kind": [kinds.setdefault(json.dumps(_kind(each)), len(kinds)) for each in vertices],
        "name": [each.node.name for each in vertices],
        "weights": [[printable(node.name) for _, node in each.folded()] for each in vertices],
    }
    units = {f"{start}:{size}": name for (start, size), name in scene_set.unit_names.items()}
    return {"kinds": list(map(json.loads, kinds)), "vertices": columns, "units": units}


def _kind(vertex: Vertex) -> dict[str, Any]:
    node = vertex.node
    regions = [region_title(region) for region in vertex.region.lineage() if not region.root]
    own_type = type_text(node.type) if node.type != vertex.type else ""
    facts = [("type", own_type), ("in", " in ".join(regions)), ("change", vertex.mark)]
    facts += [("", note) for note in node.notes]
    operands = []
    for position, (role, source, member) in enumerate(vertex.operands):
        if isinstance(source, Vertex):
            text = f"{title_of(source.node)}{member} {type_text(source.type)}"
        else:
            text = type_text(source.type) if source.value is None else value_text(source.value)
        folded = {} if isinstance(source, Vertex) else {"folded": True}
        operands.append({"name": role or ordinal(position + 1), "text": text, **folded})
    return {
        "title": title_of(node),
        "op": node.op,
        "type": type_text(vertex.type),
        "facts": [{"name": name, "text": text} for name, text in facts if text],
        "attributes": [
            {"name": name, "text": value_text(value), "default": name in node.defaults}
            for name, value in node.attrs.items()
        ],
        "operands": operands,
    }
