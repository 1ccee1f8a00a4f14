"""Where in the source model something came from: a Relax binding, or an importer's exception."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import Any

from ...private.tvm import ffi
from ..common.modules import definitions
from ..common.objects import class_name, text, variable_name
from ..relax.inference import stored_type
from ..relay.inference import as_module, try_to_infer_types


def with_origins(function: Any, results: Iterable[tuple[Any, str]]) -> Any:
    """The function, with a span on each variable that names the node that it was made for.

    ``results`` pairs what the importer made of each node with its path, such as ``/fc/Gemm``.
    The span is the variable's because that outlives LegalizeOps, and a call's does not.
    """
    from tvm import ir, relax

    paths = _binding_paths(function, results)

    def located(variable: Any) -> Any:
        name = variable_name(variable)
        if not (path := paths.get(name)):
            return variable
        span = ir.Span(ir.SourceName(path), 0, 0, 0, 0)
        made = type(variable)(name, stored_type(variable), span=span)
        # Up to TVM 0.25, a dataflow variable drops its span, so the path has to be its name.
        return made if made.span or "/" not in path else type(variable)(path, stored_type(variable))

    @relax.expr_functor.mutator
    class Locator(relax.PyExprMutator):  # type: ignore[misc]
        def visit_var_def_(self, variable: Any) -> Any:
            return located(variable)

        def visit_dataflow_var_def_(self, variable: Any) -> Any:
            return located(variable)

    return Locator().visit_expr(function)


def _binding_paths(function: Any, results: Iterable[tuple[Any, str]]) -> dict[str, str]:
    """By variable name. A binding that is no node's result belongs to the node that uses it."""
    from tvm import relax

    paths: dict[str | int, str] = {}
    for result, path in results:
        for expr in _members(result):
            paths.setdefault(_key(expr), path)  # Not that of a later node that only passes it on.
    found = {}
    for binding in reversed([each for block in function.body.blocks for each in block.bindings]):
        name, value = variable_name(binding.var), binding.value
        path = paths.get(ffi().identity(value), paths.get(name, ""))
        if path:
            found[name] = path
            for operand in relax.analysis.free_vars(value):
                paths.setdefault(_key(operand), path)
    return found


def _members(result: Any) -> Iterator[Any]:
    if isinstance(result, list | tuple) or class_name(result) == "Tuple":
        for member in getattr(result, "fields", result):
            yield from _members(member)
    if isinstance(result, ffi().object_class):
        yield result


def _key(expr: Any) -> str | int:
    """A variable goes by name, since binding weights makes new ones."""
    is_variable = class_name(expr) in ("Var", "DataflowVar")
    return variable_name(expr) if is_variable else ffi().identity(expr)


def ill_typed_origin(module: Any) -> str:
    """The name in the span of the first call in a Relay module that cannot be typed, if any."""
    from tvm import relay

    calls: list[Any] = []
    for _, function in definitions(module)[:1]:
        relay.analysis.post_order_visit(function, calls.append)
    calls = [each for each in calls if class_name(each) == "Call"]

    def is_ill_typed(last: int) -> bool:
        return try_to_infer_types(as_module(relay.Tuple(calls[: last + 1]))) is None

    first = bisect_left(range(len(calls)), True, key=is_ill_typed)
    span = calls[first].span if first < len(calls) else None
    return text(span.source_name.name) if span else ""
