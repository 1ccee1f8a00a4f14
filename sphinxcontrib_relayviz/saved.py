"""The JSON form of a series of graphs. Users commit these files, so every format stays readable.

The annotations in ``graph.py`` say what a file may hold: a field that is added there, with a
default, is saved and checked with no change here.

This module runs in the model's interpreter too, so it uses the standard library alone.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from .errors import RelayvizError
from .graph import DEEPEST_TYPE, ELIDED, Graph, Series, Type
from .records import Convert, Decoder, Mismatch, as_data

FORMAT = 3
MARKER = "relayviz_graph"
_LARGEST_SIZE = 2**63 - 1


def dumps(series: Series) -> str:
    """One line of ASCII JSON, the same for equal graphs. Fields at their default are left out."""
    document = {MARKER: FORMAT, "steps": series}
    types: dict[int, dict[str, Any]] = {}

    def fields_of(record: Any) -> dict[str, Any]:
        if type(record) is not Type:
            return as_data(record)
        return types.get(id(record)) or types.setdefault(id(record), as_data(record))

    return json.dumps(document, default=fields_of, separators=(",", ":"), allow_nan=False)


def loads(text: str) -> Series:
    """Read a saved graph of any format up to ours, or raise RelayvizError with the cause."""
    try:
        document = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise RelayvizError(f"not valid JSON: {error}") from None
    if not isinstance(document, dict) or not isinstance(document.get(MARKER), int):
        raise RelayvizError(f'not a saved graph: it has no "{MARKER}" format number')
    if document[MARKER] > FORMAT:
        raise RelayvizError(
            f"saved in format {document[MARKER]}, but this sphinxcontrib-relayviz reads up to "
            f"format {FORMAT}. Upgrade it, or save the graph again."
        )
    decoder = Decoder({Graph: _checked_once, Type: _shared_types})
    try:
        series = decoder.decode(Series, document.get("steps"))
    except Mismatch as error:
        raise RelayvizError(f"damaged saved graph: steps{error.place}: {error.cause}") from None
    if not series:
        raise RelayvizError("damaged saved graph: it has no steps")
    return series


def _checked_once(decode: Convert) -> Convert:
    """Wrap a graph's decoder so that it checks references, and decodes a repeated graph once.

    Many passes change nothing, so neighbouring steps often hold the same graph.
    """
    last: tuple[Any, Graph] | None = None

    def graph_of(data: dict[str, Any]) -> Graph:
        nonlocal last
        if last is None or data != last[0]:
            last = data, decode(data)
            _check_references(last[1])
        return last[1]

    return graph_of


def _shared_types(decode: Convert) -> Convert:
    """Wrap a type's decoder so that equal types are decoded once. A graph has few types."""
    known: dict[str, Type] = {}

    def type_of(data: dict[str, Any]) -> Type:
        if "fields" in data:
            data = _without_deep_members(data, DEEPEST_TYPE)
        if (key := repr(data)) not in known:
            known[key] = decode(data)
            _check_sizes(known[key])
        return known[key]

    return type_of


def _check_sizes(type: Type) -> None:
    if any(isinstance(size, int) and abs(size) > _LARGEST_SIZE for size in type.shape or ()):
        raise Mismatch("a size is beyond the 64 bits that TVM has for one", ".shape")


def _without_deep_members(data: Any, depth: int) -> Any:
    """A type's JSON, with ``ELIDED`` for each tuple that lies ``depth`` tuples deep."""
    if not isinstance(data, dict) or not isinstance(data.get("fields"), list):
        return data
    if not depth:
        return as_data(ELIDED)
    return data | {"fields": [_without_deep_members(each, depth - 1) for each in data["fields"]]}


def check(graph: Graph) -> None:
    """Raise ValueError if one part of the graph refers to another that is not there."""
    _check_references(graph)
    for view in graph.views.values():
        check(view)


def _check_references(graph: Graph) -> None:
    """As ``check``, for the graph without its views."""

    def require(where: str, ids: Iterable[int | None], limit: int) -> None:
        for index in ids:
            if index is not None and not 0 <= index < limit:
                raise ValueError(f"{where} refers to {index}, which must be from 0 to {limit - 1}")

    for kernel in graph.indexing:
        kernel.check()
    functions = len(graph.functions)
    require("entries", graph.entries, functions)
    for name, matches in graph.matches.items():
        require(f"a match of {name}", (at for match in matches for at in match), len(graph.nodes))
    for index, node in enumerate(graph.nodes):
        require(f"an input of node {index}", node.inputs, index)
        require(f"the function of node {index}", (node.function, node.callee), functions)
        if node.roles and len(node.roles) != len(node.inputs):
            raise ValueError(f"node {index} needs one role for each input, or none")
        if node.writes or node.may_write or node.branches:
            require(f"a write of node {index}", (*node.writes, *node.may_write), len(node.inputs))
            require(f"a branch of node {index}", node.branches, index + 1)
        if node.effect in ("place", "view", "free") and not node.inputs:
            raise ValueError(f"node {index} needs an input for the effect {node.effect!r}")
    for index, function in enumerate(graph.functions):
        require(f"function {index}", (*function.params, function.result), len(graph.nodes))
        require(f"the parent of function {index}", (function.parent,), index)
        for limit, node in enumerate(function.operators, len(function.signature)):
            require(f"an operator of function {index}", node.inputs, limit)
