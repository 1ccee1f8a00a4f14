"""Types for Relax that no BlockBuilder has seen, such as a bare `relax.op.add(x, y)`."""

from typing import Any

from ...private.tvm import ffi, struct_info
from ..common.faults import TypeFault, cause
from ..common.objects import class_name, text
from ..common.quiet import captured_stderr


def stored_type(expr: Any) -> Any:
    """The type that TVM has stored on an expression, or None if it has not worked it out."""
    found = getattr(expr, "ty", None)
    if found is None:
        return struct_info(expr)
    return None if class_name(found) in ("Type", "MissingType") else found


def is_scalar(expr: Any) -> bool:
    """Whether this is one of TIR's scalars, which Relax holds with no PrimValue from 0.26 on."""
    return class_name(getattr(expr, "ty", None)) == "PrimType"


class RelaxInference:
    """Infers each expression's type from its operands' types. Ask for the operands first.

    TVM writes a type into the call that it normalises, so it is given a copy.
    """

    def __init__(self) -> None:
        self._identity = ffi().identity
        self._inferred: dict[int, tuple[Any, Any]] = {}

    def type_of(self, expr: Any) -> Any:
        found = stored_type(expr)
        if found is None:
            found = self._infer(expr)
            self._inferred[self._identity(expr)] = (expr, found)
        return found

    def bind(self, variable: Any, value: Any) -> None:
        if self._inferred:
            self._inferred[self._identity(variable)] = (variable, self._lookup(value))

    def _lookup(self, expr: Any) -> Any:
        found = stored_type(expr)
        if found is None:
            return self._inferred.get(self._identity(expr), (None, None))[1]
        return found

    def _stand_in(self, expr: Any) -> Any:
        from tvm import relax

        if class_name(expr) == "Tuple":
            fields = [self._stand_in(each) for each in expr.fields]
            return None if any(each is None for each in fields) else relax.Tuple(fields)
        found = self._lookup(expr)
        if found is None:
            return None
        is_leaf = class_name(expr) not in ("Call", "TupleGetItem", "If", "SeqExpr", "Function")
        return expr if is_leaf and stored_type(expr) is not None else relax.Var("operand", found)

    def _infer(self, expr: Any) -> Any:
        match class_name(expr):
            case "Tuple":
                copy = self._stand_in(expr)
                return None if copy is None else stored_type(copy)
            case "TupleGetItem":
                fields = list(getattr(self._lookup(expr.tuple_value), "fields", ()))
                return fields[expr.index] if expr.index < len(fields) else None
            case "Call":
                return self._infer_call(expr)
        return None

    def _infer_call(self, call: Any) -> Any:
        from tvm import relax

        is_operator = class_name(call.op) == "Op"
        target = call.op if is_operator else self._stand_in(call.op)
        operands = [self._stand_in(each) for each in call.args]
        if any(each is None for each in (target, *operands)):
            return None
        type_args = call.ty_args if hasattr(call, "ty_args") else call.sinfo_args
        with captured_stderr() as written:
            try:
                copy = relax.Call(target, operands, call.attrs, type_args)
                return stored_type(relax.BlockBuilder().normalize(copy))
            except Exception as error:
                operator = text(call.op.name) if is_operator else ""
                raise TypeFault(cause(error, written()), operator) from None
