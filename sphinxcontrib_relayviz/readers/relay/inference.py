"""Type inference for Relay: TVM's own where that works, and call by call for a sketch."""

from typing import Any

from ...private.tvm import checked_type, ffi
from ..common.faults import SourceSpan, TypeFault, cause, reported_span
from ..common.modules import definitions, is_module, shallow_copy
from ..common.objects import StructuralCache, class_name, text
from ..common.quiet import captured_stderr


def as_module(value: Any) -> Any:
    import tvm.relay

    if is_module(value):
        return value
    if class_name(value) == "TupleWrapper":
        value = value.astuple()
    if class_name(value) == "Function" and (free := tvm.relay.analysis.free_vars(value)):
        params = [*value.params, *free]
        value = tvm.relay.Function(params, value.body, None, value.type_params, value.attrs)
    return tvm.IRModule.from_expr(value)


def is_typed(module: Any) -> bool:
    functions = (each for _, each in definitions(module) if class_name(each) == "Function")
    return all(checked_type(function) is not None for function in functions)


def infer_types(module: Any) -> Any:
    """A typed copy of the module, or TypeFault with the cause. Prints nothing."""
    import tvm

    if _has_no_types(module):  # Nothing could come of it, and some operators crash TVM on it.
        raise TypeFault("no parameter has a type")
    # A context of our own keeps the author's instruments from seeing, or skipping, this pass.
    with captured_stderr() as written, tvm.transform.PassContext():
        try:
            return tvm.relay.transform.InferType()(shallow_copy(module))
        except Exception as error:  # TVM picks the class by the message's first word.
            report = written()
            raise TypeFault(cause(error, report), span=reported_span(report)) from None


def _has_no_types(module: Any) -> bool:
    return all(
        class_name(function) == "Function"
        and len(function.params)
        and all(_annotation(each) is None for each in function.params)
        for _, function in definitions(module)
    )


def try_to_infer_types(module: Any) -> Any:
    try:
        return infer_types(module)
    except TypeFault:
        return None


class RelayInference:
    """Infers each expression's type from its operands' types. Ask for the operands first."""

    def __init__(self) -> None:
        #: False once a parameter without a type has been met.
        self.is_fully_annotated = True
        self._identity = ffi().identity
        self._known: dict[int, tuple[Any, Any]] = {}
        self._result_type = StructuralCache(_result_type)

    def type_of(self, expr: Any) -> Any:
        return self._record(expr, checked_type(expr) or self._infer(expr))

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
                self.is_fully_annotated &= annotation is not None
                return annotation
            case "Tuple":
                fields = [self._lookup(each) for each in expr.fields]
                return None if any(each is None for each in fields) else relay.TupleType(fields)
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
        function = relay.Function(params, relay.Call(call.op, params, call.attrs))
        try:
            return self._result_type(function)
        except TypeFault as fault:
            if not all(map(_is_concrete, types)):
                return None
            at = call.span
            span = SourceSpan(at.line, at.column, at.end_line) if class_name(at) == "Span" else None
            raise TypeFault(fault.reason, text(call.op.name), span) from None


def _is_concrete(tvm_type: Any) -> bool:
    if class_name(tvm_type) == "TupleType":
        return all(map(_is_concrete, tvm_type.fields))
    return class_name(tvm_type) == "TensorType"


def _annotation(variable: Any) -> Any:
    annotation = variable.type_annotation
    return None if class_name(annotation) == "IncompleteType" else annotation


def _result_type(function: Any) -> Any:
    return infer_types(as_module(function))["main"].ret_type
