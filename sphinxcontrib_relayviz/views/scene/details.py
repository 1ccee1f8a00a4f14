"""All that the viewer shows and searches of each vertex."""

from __future__ import annotations

from typing import Any

from ..graph.model import Vertex
from ..wording import ordinal, printable, title_of, type_text, value_text
from .cards import region_title
from .model import SceneSet


def table(scene_set: SceneSet) -> dict[str, Any]:
    """Vertices that differ only in names share an entry of ``kinds``, which keeps pages small."""
    kinds: dict[tuple[Any, ...], int] = {}
    vertices = []
    for vertex in scene_set.vertices:
        names = [vertex.node.name, *(printable(node.name) for _, node in vertex.folded())]
        while names and not names[-1]:
            names.pop()
        vertices.append([kinds.setdefault(_kind(vertex), len(kinds)), *names])
    units = {f"{start}:{size}": name for (start, size), name in scene_set.unit_names.items()}
    return {"kinds": list(kinds), "cells": vertices, "units": units}


def _kind(vertex: Vertex) -> tuple[Any, ...]:
    """Title, operator, type, facts, attributes and operands. See ``describe`` in relayviz.js."""
    node = vertex.node
    regions = [region_title(region) for region in vertex.region.lineage() if not region.root]
    facts = (
        ("type", type_text(node.type)) if node.type != vertex.type else None,
        ("in", " in ".join(regions)) if regions else None,
        ("change", vertex.mark) if vertex.mark else None,
        *(("", note) for note in node.notes),
    )
    attributes = (
        (name, value_text(value), int(name in node.defaults)) for name, value in node.attrs.items()
    )
    operands = []
    for position, (role, source, member) in enumerate(vertex.operands):
        if isinstance(source, Vertex):
            text = f"{title_of(source.node)}{member} {type_text(source.type)}"
        else:
            text = type_text(source.type) if source.value is None else value_text(source.value)
        operands.append((role or ordinal(position + 1), text, int(not isinstance(source, Vertex))))
    title, result = title_of(node), type_text(vertex.type)
    return title, node.op, result, tuple(filter(None, facts)), tuple(attributes), tuple(operands)
