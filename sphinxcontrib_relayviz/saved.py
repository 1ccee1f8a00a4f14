"""The JSON form of a series of graphs. Users commit these files, so every format stays readable.

This module runs in the model's interpreter too, so it uses the standard library alone.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from dataclasses import MISSING, fields
from functools import cache
from operator import attrgetter
from typing import Any

from .errors import RelayvizError
from .graph import (
    DEEPEST_TYPE,
    ELIDED,
    Function,
    GeneratedCode,
    Graph,
    KernelParameter,
    Node,
    Series,
    Step,
    Type,
    Value,
)

FORMAT = 2
MARKER = "relayviz_graph"

_types: dict[str, Type] = {}


def dumps(series: Series) -> str:
    """One line of ASCII JSON, the same for equal graphs. Fields at their default are left out."""
    document = {MARKER: FORMAT, "steps": series}
    types: dict[int, dict[str, Any]] = {}

    def as_data(record: Any) -> dict[str, Any]:
        if type(record) is not Type:
            return _given_fields(record)
        return types.get(id(record)) or types.setdefault(id(record), _given_fields(record))

    return json.dumps(document, default=as_data, separators=(",", ":"), allow_nan=False)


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
    last: tuple[Any, Graph] | None = None

    def parse_step(data: Any) -> Any:
        """Many passes change nothing, and their steps share one graph, which is parsed once."""
        nonlocal last
        if last and _mapping(data).get("graph") == last[0]:
            del data["graph"]
            return _build(Step, data, graph=last[1])
        step = _build(Step, data)
        check(step.graph)
        last = data["graph"], step.graph
        return step

    try:
        series = _each("steps", document.get("steps"), parse_step)
        if not series:
            raise ValueError("it has no steps")
    except (TypeError, ValueError, RecursionError) as error:
        raise RelayvizError(f"damaged saved graph: {error}") from None
    return series


def check(graph: Graph) -> None:
    """Raise ValueError if one part of the graph refers to another that is not there."""

    def require(where: str, ids: Iterable[int | None], limit: int) -> None:
        for index in ids:
            if index is not None and not 0 <= index < limit:
                raise ValueError(f"{where} refers to {index}, which must be from 0 to {limit - 1}")

    functions = len(graph.functions)
    require("entries", graph.entries, functions)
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
    for view in graph.views.values():
        check(view)


@cache
def _layout(record: type) -> tuple[list[str], list[Any], Callable[[Any], Any]]:
    """The names of its fields, their defaults, and a function that gives all their values."""
    names = [each.name for each in fields(record)]
    defaults = [
        each.default if each.default_factory is MISSING else each.default_factory()
        for each in fields(record)
    ]
    return names, defaults, attrgetter(*names)


def _given_fields(record: Any) -> dict[str, Any]:
    names, defaults, values = _layout(type(record))  # type: ignore[arg-type]
    return {
        name: value
        for name, default, value in zip(names, defaults, values(record), strict=True)
        if value is not default and value != default
    }


def _build(record: type, data: Any, **values: Any) -> Any:
    parsers = _PARSERS[record]
    for name, value in _mapping(data).items():
        if name not in parsers:
            raise ValueError(f"unknown field {name!r}")
        try:
            values[name] = parsers[name](value)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name}: {error}") from None
    return record(**values)


def _each(where: str, items: Any, parse: Callable[[Any], Any]) -> tuple[Any, ...]:
    parsed = []
    for index, item in enumerate(_sequence(items)):
        try:
            parsed.append(parse(item))
        except (TypeError, ValueError) as error:
            raise ValueError(f"{where}[{index}]: {error}") from None
    return tuple(parsed)


def _one_of(*types: type) -> Callable[[Any], Any]:
    def parse(value: Any) -> Any:
        if type(value) not in types:
            raise TypeError(f"expected {types[0].__name__}, not {type(value).__name__}")
        return value

    return parse


def _list_of(parse: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda items: tuple(map(parse, _sequence(items)))


def _optional(parse: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda value: None if value is None else parse(value)


def _records(record: type) -> Callable[[Any], Any]:
    return lambda items: _each("item", items, lambda data: _build(record, data))


def _type(data: Any, depth: int = 0) -> Any:
    """A graph has many nodes and few types, so each is checked and made once."""
    if "fields" in _mapping(data):
        if depth == DEEPEST_TYPE:
            return ELIDED
        members = _each("item", data["fields"], lambda member: _type(member, depth + 1))
        return _build(Type, {k: v for k, v in data.items() if k != "fields"}, fields=members)
    if (key := repr(data)) not in _types:
        _types[key] = _build(Type, data)
    return _types[key]


def _value(value: Any) -> Value:
    return tuple(map(_value, value)) if isinstance(value, list) else _scalar(value)


def _attributes(data: Any) -> dict[str, Value]:
    return {name: _value(value) for name, value in _mapping(data).items()}


_mapping, _sequence = _one_of(dict), _one_of(list)
_text, _number, _flag = _one_of(str), _one_of(int), _one_of(bool)
_scalar = _one_of(str, int, float, bool, type(None))

_PARSERS: dict[type, dict[str, Callable[[Any], Any]]] = {
    Step: {
        "graph": lambda data: _build(Graph, data),
        "label": _text,
        "unchanged": _flag,
        "generated": _records(GeneratedCode),
    },
    GeneratedCode: dict.fromkeys(("name", "language", "text"), _text),
    Graph: {
        **dict.fromkeys(("ir", "form", "text"), _text),
        "nodes": _records(Node),
        "functions": _records(Function),
        "entries": _list_of(_number),
        "views": lambda views: {name: _build(Graph, v) for name, v in _mapping(views).items()},
    },
    Function: {
        **dict.fromkeys(("name", "kind", "composite", "backend"), _text),
        **dict.fromkeys(("result", "parent"), _optional(_number)),
        **dict.fromkeys(("params", "lines"), _list_of(_number)),
        "library": _flag,
        "attrs": _attributes,
        "computes": _list_of(_text),
        "signature": _records(KernelParameter),
        "operators": _records(Node),
    },
    KernelParameter: {"name": _text, "type": _optional(_type), "use": _text},
    Node: {
        **dict.fromkeys(("kind", "op", "name", "label", "family", "uncounted", "effect"), _text),
        **dict.fromkeys(("roles", "defaults", "notes", "scope"), _list_of(_text)),
        **dict.fromkeys(("function", "dataflow_block", "content"), _number),
        **dict.fromkeys(("macs", "offset"), _one_of(int, str)),
        "callee": _optional(_number),
        **dict.fromkeys(("inputs", "lines", "writes", "may_write", "branches"), _list_of(_number)),
        "type": _optional(_type),
        "attrs": _attributes,
        "value": _value,
    },
    Type: {
        **dict.fromkeys(("kind", "dtype", "text", "placement"), _text),
        "shape": _optional(_list_of(_one_of(int, str))),
    },
}
