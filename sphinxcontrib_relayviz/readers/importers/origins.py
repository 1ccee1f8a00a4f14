"""Which node of the source model each Relax binding was made for."""

from collections.abc import Mapping
from typing import Any

from ..common.objects import variable_name
from ..relax.inference import stored_type


def with_origins(function: Any, paths: Mapping[str, str]) -> Any:
    """The function, with a span on each variable that names the node that it was made for.

    ``paths`` has that node's path, such as ``/fc/Gemm``, by the variable's name.
    The span is the variable's because that outlives LegalizeOps, and a call's does not.
    """
    from tvm import ir, relax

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
