"""Relax, from TVM 0.19 to 0.27."""

import re
from dataclasses import replace
from typing import Any

from ...graph import Graph
from ...private.tvm import struct_info
from ..common.modules import definitions
from ..common.objects import class_name, dimension, plain, text, variable_name
from ..common.scopes import path_scope, span_scope
from ..common.unimported import SIZED, described_node, with_source_types
from ..common.walk import Visit, Walk
from ..tir import reader as tir
from .heap import with_heap_sizes
from .inference import RelaxInference, is_scalar, stored_type


def read(value: Any) -> Graph:
    named = definitions(value)
    graph = with_source_types(RelaxWalk().read(named))
    kernels = [(name, each) for name, each in named if class_name(each) == "PrimFunc"]
    graph = with_heap_sizes(graph, dict(kernels))
    return replace(graph, views={"schedule": tir.schedule_view(kernels)}) if kernels else graph


class RelaxWalk(Walk):
    ir = "relax"

    def __init__(self) -> None:
        super().__init__()
        self._inference = RelaxInference()

    def tvm_type(self, expr: Any) -> Any:
        return self._inference.type_of(expr)

    def is_expression(self, value: Any) -> bool:
        from tvm import relax

        return isinstance(value, relax.Expr)

    def read_definition(self, definition: Any, index: int) -> None:
        if class_name(definition) == "PrimFunc":
            name = self.functions[index].name
            self.functions[index] = tir.add_function(self.nodes, definition, name, index)
        else:
            super().read_definition(definition, index)

    def visit_seqexpr(self, sequence: Any) -> Visit[int]:
        outer = self.block
        for block in self.members(sequence.blocks):
            if class_name(block) == "DataflowBlock":
                self.blocks[self.current] += 1
                self.block = self.blocks[self.current]
            for binding in self.members(block.bindings):
                yield from self.bind(binding)
            self.block = outer
        return (yield sequence.body)

    def bind(self, binding: Any) -> Visit[None]:
        variable, value = binding.var, binding.value
        if (yield from self.function_of(value, variable)) is not None:
            return
        if class_name(value) == "Call":
            self.forget(value)  # One object that is bound twice is computed twice.
        first_new, is_cast = len(self.nodes), class_name(binding) == "MatchCast"
        name = variable_name(variable)
        # Up to TVM 0.25, a dataflow variable loses its span, so a path can only be its name.
        scope = span_scope(variable.span) or (path_scope(name) if "/" in name else ())
        named: dict[str, Any] = {"name": name, "scope": scope}
        if not is_cast and class_name(value) in ("Call", "TupleGetItem"):
            self.given[id(value)] = named  # Quicker than changing the node afterwards.
        node = yield value
        self.given.pop(id(value), None)
        if is_cast and name.startswith(SIZED):
            if not self.nodes[node].not_imported:
                self.nodes[node] = replace(self.nodes[node], type=self.type_of(variable))
        elif is_cast:
            node = self.add("match_cast", variable, inputs=(node,))
        if node >= first_new and not ((bound := self.nodes[node]).name and bound.type):
            fields = {} if bound.name else named
            self.nodes[node] = replace(bound, type=bound.type or self.type_of(variable), **fields)
        self._inference.bind(variable, value)
        self.remember(variable, node)

    def visit_call(self, call: Any) -> Visit[int]:
        target, arguments = call.op, self.members(call.args)
        if class_name(target) == "ExternFunc":
            return (yield from self._packed_call(call, text(target.global_symbol), arguments))
        if class_name(target) != "Op":
            effect = "" if getattr(stored_type(target), "purity", True) else "impure"
            return (yield from self.function_call(call, target, arguments, effect=effect))
        name = self.operator(target).name
        if name == "relax.call_pure_packed" and (card := described_node(call.attrs)):
            return (yield from self.unimported_call(call, card, arguments[1:]))
        if _CALLS.match(name) and arguments and (label := _symbol(arguments[0])):
            callee = yield from self.function_of(arguments[0])
            operands = arguments[1:]
            # Those that declare one operand for all arguments take them as a tuple.
            if operands and class_name(operands[0]) == "Tuple" and name not in _VARIADIC:
                operands[:1] = self.members(operands[0].fields)
            inputs = yield from self.each(operands)
            return self.add_operator_call(
                call, target, inputs, label=label, callee=callee, roles=()
            )
        if not name.startswith("relax.") and is_scalar(call):
            return self._add_scalar(call)
        return self.add_operator_call(call, target, (yield from self.each(arguments)))

    def _packed_call(self, call: Any, name: str, arguments: list[Any]) -> Visit[int]:
        fields: dict[str, Any] = {"op": "relax.call_packed", "label": name}
        # Up to TVM 0.25, the VM calls a kernel in this way if it takes sizes besides its tensors.
        if name == "vm.builtin.call_tir_dyn" and arguments and (kernel := _symbol(arguments[0])):
            callee = yield from self.function_of(arguments[0])
            fields, arguments = {"op": name, "label": kernel, "callee": callee}, arguments[1:]
        inputs = yield from self.each(arguments)
        return self.add("op", call, inputs=inputs, effect="impure", **fields)

    def visit_constant(self, constant: Any) -> int:
        """Add a constant. From TVM 0.27, numbers, strings and dtypes are constants too."""
        held = constant.data if hasattr(constant, "data") else constant.value
        if class_name(held) in ("NDArray", "Tensor"):
            return self.add_tensor(held, self.type_of(constant))
        return self._add_scalar(constant) if is_scalar(constant) else self.visit_stringimm(constant)

    def visit_stringimm(self, literal: Any) -> int:
        return self.add("constant", literal, value=plain(literal.value), type=None)

    visit_datatypeimm = visit_stringimm

    def visit_primvalue(self, literal: Any) -> int:
        return self.add("constant", literal, value=plain(literal.value))

    def visit_shapeexpr(self, shape: Any) -> int:
        return self.add("constant", shape, value=tuple(map(dimension, self.members(shape.values))))

    def visit_externfunc(self, function: Any) -> int:
        return self.add("constant", function, value=text(function.global_symbol), type=None)

    def visit_var(self, variable: Any) -> int:
        # From 0.26, a symbolic size is a variable like any other, which no binding defines.
        if is_scalar(variable) and struct_info(variable) is None:
            return self._add_scalar(variable)
        return super().visit_var(variable)

    def visit_unknown(self, expr: Any) -> Visit[int]:
        if is_scalar(expr):
            return self._add_scalar(expr)
        return (yield from super().visit_unknown(expr))

    def _add_scalar(self, expr: Any) -> int:
        return self.add("constant", expr, value=plain(expr))


_CALLS = re.compile(r"relax\.(dist\.|vm\.)?call_")
_VARIADIC = ("relax.call_pure_packed", "relax.call_inplace_packed")


def _symbol(function: Any) -> str:
    """The name of what an operator such as `call_tir` calls, if that is known before run time."""
    match class_name(function):
        case "GlobalVar":
            return variable_name(function)
        case "ExternFunc":
            return text(function.global_symbol)
        case "StringImm":
            return text(function.value)
    return ""
