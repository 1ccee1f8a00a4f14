"""Type inference for Relay: TVM's own where that works, and call by call for a sketch."""

from __future__ import annotations

from typing import Any

from ..errors import RelayvizError
from .faults import cause
from .modules import definitions, is_module, shallow_copy
from .objects import StructuralCache, class_name, ffi
from .quiet import captured_stderr


def as_module(value: Any) -> Any:
    import tvm

    if is_module(value):
        return value
    if class_name(value) == "Function" and (free := tvm.relay.analysis.free_vars(value)):
        params = [*value.params, *free]
        value = tvm.relay.Function(params, value.body, None, value.type_params, value.attrs)
    return tvm.IRModule.from_expr(value)


def is_typed(module: Any) -> bool:
    functions = (each for _, each in definitions(module) if class_name(each) == "Function")
    return all(function._checked_type_ is not None for function in functions)


def infer_types(module: Any) -> Any:
    """A typed copy of the module, or RelayvizError with the cause. Prints nothing."""
    import tvm

    # A context of our own keeps the author's instruments from seeing, or skipping, this pass.
    with captured_stderr() as written, tvm.transform.PassContext():
        try:
            return tvm.relay.transform.InferType()(shallow_copy(module))
        except Exception as error:  # TVM picks the class by the message's first word.
            raise RelayvizError(f"type error: {cause(error, written())}") from None


def try_to_infer_types(module: Any) -> Any:
    try:
        return infer_types(module)
    except RelayvizError:
        return None


class LocalInference:
    """Types each expression from those of its operands, which must have been asked for first."""

    def __init__(self) -> None:
        #: False once a parameter without a type, or a function without a body, has been met.
        self.is_complete_program = True
        self._identity = ffi().identity
        self._known: dict[int, tuple[Any, Any]] = {}
        self._result_type = StructuralCache(_result_type)

    def type_of(self, expr: Any) -> Any:
        return self._record(expr, expr._checked_type_ or self._infer(expr))

    def bind(self, variable: Any, value: Any) -> Any:
        return self._record(variable, _annotation(variable) or self._lookup(value))

    def _record(self, expr: Any, tvm_type: Any) -> Any:
        self._known[self._identity(expr)] = (expr, tvm_type)
        return tvm_type

    def _lookup(self, expr: Any) -> Any:
        if class_name(expr) == "Constant":
            from tvm import relay

            return relay.TensorType(expr.data.shape, expr.data.dtype)
        return self._known.get(self._identity(expr), (None, None))[1]

    def _infer(self, expr: Any) -> Any:
        from tvm import relay

        match class_name(expr):
            case "Var":
                annotation = _annotation(expr)
                self.is_complete_program &= annotation is not None
                return annotation
            case "Tuple":
                fields = [self._lookup(each) for each in expr.fields]
                return None if None in fields else relay.TupleType(fields)
            case "TupleGetItem":
                source = self._lookup(expr.tuple_value)
                fields = list(source.fields) if class_name(source) == "TupleType" else []
                return fields[expr.index] if expr.index < len(fields) else None
            case "Let":
                return self._lookup(expr.body)
            case "If":
                return self._lookup(expr.true_branch) or self._lookup(expr.false_branch)
            case "Call" if class_name(expr.op) == "Op":
                return self._infer_call(expr)
        return None

    def _infer_call(self, call: Any) -> Any:
        from tvm import relay

        types = [self._lookup(each) for each in call.args]
        # From the data's type, many operators can work out that of their weights.
        if types and types[0] is None:
            return None
        params = [relay.Var("operand", each) for each in types]
        return self._result_type(relay.Function(params, relay.Call(call.op, params, call.attrs)))


def _annotation(variable: Any) -> Any:
    annotation = variable.type_annotation
    return None if class_name(annotation) == "IncompleteType" else annotation


def _result_type(function: Any) -> Any:
    typed = try_to_infer_types(as_module(function))
    return None if typed is None else typed["main"].ret_type
