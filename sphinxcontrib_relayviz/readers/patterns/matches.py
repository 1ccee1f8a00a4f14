"""Where a program matches dataflow patterns, as TVM's own matchers find it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from ...errors import RelayvizError
from ...graph import Graph
from ...private.tvm import ffi
from ..common.faults import cause
from ..common.modules import definitions, graph_ir, is_module
from ..common.objects import class_name
from ..common.text import walked_ids
from ..common.walk import Walk
from ..relax.reader import RelaxWalk
from ..relay.inference import as_module, try_to_infer_types
from ..relay.reader import SketchWalk
from .reader import accepts

#: The patterns whose values are part of a match. The others only test what goes into it.
_MEMBERS = ("CallPattern", "TupleGetItemPattern", "IfPattern")


class MatchError(RelayvizError):
    def __init__(self, message: str) -> None:
        super().__init__(message, option="match")


def named_patterns(value: Any, written: str = "") -> dict[str, Any]:
    """The value of the option ``match`` as a dict. A lone pattern is named as it is ``written``."""
    if not isinstance(value, Mapping):
        value = {written if written.isidentifier() else "match": value}
    for name, pattern in value.items():
        if not accepts(pattern):
            raise MatchError(
                f"it takes a dataflow pattern, or a dict of them by name, not {class_name(pattern)}"
            )
        if not isinstance(name, str) or not name:
            raise MatchError(f"a pattern's name must be text, not {name!r}")
    if not value:
        raise MatchError("its dict has no pattern")
    return dict(value)


def with_matches(graph: Graph, program: Any, patterns: Mapping[str, Any]) -> Graph:
    """The graph of the program, with the nodes of each match of each pattern."""
    ir = graph_ir(program)
    for name, pattern in patterns.items():
        if (own := type(pattern).__module__.split(".")[1]) != ir:
            raise MatchError(f"{name} is a pattern of {own.title()}, and this is no such program")
    if ir == "relay":
        program = try_to_infer_types(as_module(program)) or as_module(program)
    walk = _RelayNodes(program) if ir == "relay" else _RelaxNodes()
    walk.read(definitions(program))
    if (ids := walked_ids(graph, walk.nodes)) is None:
        raise MatchError("the matches cannot be placed in this program's graph")
    find = _relay_matches if ir == "relay" else _relax_matches
    matches = {}
    for name, pattern in patterns.items():
        try:
            found = list(find(pattern, program))
        except Exception as error:
            raise MatchError(f"TVM cannot match {name}: {cause(error)}") from None
        nodes = ({ids[at] for expr in each for at in walk.nodes_of(expr)} for each in found)
        matches[name] = _largest([each for each in nodes if each])
    return replace(graph, matches=matches)


def _largest(matches: list[set[int]]) -> tuple[tuple[int, ...], ...]:
    """A pattern with an optional end also matches without it. Only the whole is of interest."""
    kept: list[set[int]] = []
    holding: dict[int, list[set[int]]] = {}
    for match in sorted(matches, key=len, reverse=True):
        if not any(match <= other for other in holding.get(min(match), ())):
            kept.append(match)
            for node in match:
                holding.setdefault(node, []).append(match)
    return tuple(sorted(tuple(sorted(each)) for each in kept))


def _relay_matches(pattern: Any, module: Any) -> Iterator[list[Any]]:
    """The expressions of each match that ``rewrite`` would replace."""
    from tvm.relay.dataflow_pattern import DFPatternCallback

    found = []

    def note(before: Any, after: Any, node_map: Any) -> Any:
        members = (each for part, each in node_map.items() if class_name(part) in _MEMBERS)
        if pattern.match(before):
            found.append([before, *(expr for each in members for expr in each)])
        return after

    callback = DFPatternCallback(rewrite_once=True)
    callback.pattern, callback.callback = pattern, note
    # The rewriter tries a pattern on operators too, and fails on asking for their types.
    while class_name(callback.pattern) in ("DataTypePattern", "ShapePattern", "TypePattern"):
        callback.pattern = callback.pattern.pattern
    for _, function in definitions(module):
        if class_name(function) == "Function":
            callback.rewrite(function)
    return iter(found)


def _relax_matches(pattern: Any, program: Any) -> Iterator[list[Any]]:
    """The expressions of each match that ends in the value of a binding."""
    from tvm.relax.analysis import get_var2val

    functions = [each for _, each in definitions(program) if class_name(each) == "Function"]
    if not functions and not is_module(program):
        raise ValueError("Relax matches the bindings of a function, and this is a bare expression")
    for function in functions:
        values = get_var2val(function)
        for variable, value in values.items():
            if class_name(value) in ("Var", "DataflowVar", "Function"):
                continue
            if (parts := pattern.extract_matched_expr(value, values)) is not None:
                members = (expr for part, expr in parts.items() if class_name(part) in _MEMBERS)
                yield [variable, *members]


class _NodesOfExpressions(Walk):
    """A walk that keeps which node each expression became, through all functions."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._made: dict[int, tuple[Any, int]] = {}

    def remember(self, expr: Any, node: int) -> int:
        self._made[ffi().identity(expr)] = expr, node
        return super().remember(expr, node)

    def nodes_of(self, expr: Any) -> list[int]:
        """Its node, if it has one."""
        made = self._made.get(ffi().identity(expr))
        return [made[1]] if made else []


class _RelayNodes(_NodesOfExpressions, SketchWalk):
    pass


class _RelaxNodes(_NodesOfExpressions, RelaxWalk):
    def read_definition(self, definition: Any, index: int) -> None:
        if class_name(definition) != "PrimFunc":
            super().read_definition(definition, index)
