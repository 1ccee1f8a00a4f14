"""All that the viewer shows and searches of each cell, and a sentence on the whole."""

from __future__ import annotations

from collections import Counter
from typing import Any

from .atlas import Atlas
from .cards import region_title
from .flow import Cell, Flow
from .wording import count, ordinal, printable, some, title_of, type_text, value_text

_NOUNS = {"op": "operator", "loop": "loop", "stage": "stage", "block": "block"}
_NOUNS |= {"axis": "axis", "definition": "function", "call": "call", "statement": "statement"}


def table(atlas: Atlas) -> dict[str, Any]:
    """Cells that differ only in names share an entry of ``kinds``, which keeps pages small."""
    kinds: dict[tuple[Any, ...], int] = {}
    cells = []
    for cell in atlas.cells:
        names = [cell.node.name, *(printable(node.name) for _, node in cell.folded())]
        while names and not names[-1]:
            names.pop()
        cells.append([kinds.setdefault(_kind(cell), len(kinds)), *names])
    units = {f"{start}:{size}": name for (start, size), name in atlas.unit_names.items()}
    return {"kinds": list(kinds), "cells": cells, "units": units}


def _kind(cell: Cell) -> tuple[Any, ...]:
    """Title, operator, type, facts, attributes and operands. See ``describe`` in relayviz.js."""
    node = cell.node
    regions = [region_title(region) for region in cell.region.lineage() if not region.root]
    facts = (
        ("type", type_text(node.type)) if node.type != cell.type else None,
        ("in", " in ".join(regions)) if regions else None,
        ("change", cell.mark) if cell.mark else None,
        *(("", note) for note in node.notes),
    )
    attributes = (
        (name, value_text(value), int(name in node.defaults)) for name, value in node.attrs.items()
    )
    operands = []
    for position, (role, source, member) in enumerate(cell.operands):
        if isinstance(source, Cell):
            text = f"{title_of(source.node)}{member} {type_text(source.type)}"
        else:
            text = type_text(source.type) if source.value is None else value_text(source.value)
        operands.append((role or ordinal(position + 1), text, int(not isinstance(source, Cell))))
    title, result = title_of(node), type_text(cell.type)
    return title, node.op, result, tuple(filter(None, facts)), tuple(attributes), tuple(operands)


def tally(flow: Flow, noun: str = "") -> tuple[int, str]:
    """How many operators it has, or else how many of whatever it is made of."""
    # Relax keeps one copy of equal fused functions, which removes no work.
    calls = Counter(c.opens for c in flow.cells if c.opens and c.opens.function.kind == "fused")
    kinds: Counter[str | None] = Counter()
    for cell in flow.cells:
        kinds[_NOUNS.get(cell.node.kind)] += calls.get(cell.region.outermost, 1) if calls else 1
    noun = noun or next((noun for noun in _NOUNS.values() if kinds[noun]), "operator")
    return kinds[noun], noun


def describe(flow: Flow) -> str:
    """Such as "33 operators, 1×3×28×28 to 1×1000"."""
    inputs, outputs = (
        list(
            dict.fromkeys(
                type_text(cell.type, False)
                for cell in flow.cells
                if cell.node.kind == kind and cell.region.root and cell.type
            )
        )
        for kind in ("input", "output")
    )
    ends = f", {some(inputs, 3, ' and ')} to {some(outputs, 3, ' and ')}"
    return count(*tally(flow)) + (ends if inputs and outputs else "")
