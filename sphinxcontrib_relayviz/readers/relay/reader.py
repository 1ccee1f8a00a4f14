"""Relay, which TVM had up to 0.19."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ...graph import Graph, Type
from ...private.tvm import checked_type
from ..common.faults import TypeFault
from ..common.modules import definitions, is_module
from ..common.objects import class_name, text, variable_name
from ..common.scopes import Scope, span_scope
from ..common.unimported import NOT_IMPORTED, described_node, with_source_types
from ..common.walk import Visit, Walk
from .inference import RelayInference, as_module, infer_types, is_typed

_KERNEL_CALLS = ("call_lowered", "vm.invoke_tvm_op")


def read(value: Any) -> Graph:
    module = as_module(value)
    if is_typed(module):
        walk = RelayWalk(module)
        graph = walk.read(definitions(module))
        # A rewritten function can keep its type, though its new nodes have none.
        if walk.all_typed:
            return with_source_types(_named_as(value, graph))
    try:
        typed = infer_types(module)
    except TypeFault:
        sketch = SketchWalk(module)
        graph = sketch.read(definitions(module))
        lacks_bodies = any(function.kind == "extern" for function in graph.functions)
        if sketch.inference.is_fully_annotated and not lacks_bodies:
            raise
        return _named_as(value, graph)
    return with_source_types(_named_as(value, RelayWalk(typed).read(definitions(typed))))


def count_operators(value: Any) -> int:
    """The number of calls in `main`, or 0 if TVM cannot count them.

    This takes a hundredth of the time of reading them, so a huge graph can be refused early.
    """
    from tvm import IRModule, relay

    name, main = definitions(value)[0]
    body = main.body if class_name(main) == "Function" else main
    # TVM's counter recurses at each let, and a long run of them would crash it.
    if name not in ("", "main") or class_name(body) not in ("Call", "Tuple", "TupleGetItem"):
        return 0
    module = IRModule({"main": relay.Function([], body)})
    return sum(map(int, relay.analysis.list_op_freqs(module).values()))


def _named_as(value: Any, graph: Graph) -> Graph:
    """The graph with its function unnamed, if `value` is no module: `main` was our own name."""
    if is_module(value):
        return graph
    return replace(graph, functions=(replace(graph.functions[0], name=""), *graph.functions[1:]))


class RelayWalk(Walk):
    ir = "relay"

    def __init__(self, module: Any) -> None:
        super().__init__()
        self.all_typed = True
        self._data_types = {variable_name(each) for each in module.get_global_type_vars()}

    def tvm_type(self, expr: Any) -> Any:
        checked = checked_type(expr)
        if checked is None and class_name(expr) in ("Var", "Call"):
            self.all_typed = False
        return checked

    def parameter_name(self, variable: Any) -> str:
        return text(self.field(self.field(variable, "vid"), "name_hint"))

    def is_expression(self, value: Any) -> bool:
        import tvm

        return isinstance(value, tvm.ir.RelayExpr)

    def read_definition(self, definition: Any, index: int) -> None:
        super().read_definition(definition, index)
        if self._is_from_prelude(self.functions[index].name):
            self.functions[index] = replace(self.functions[index], library=True)

    def visit_constant(self, constant: Any) -> int:
        return self.add_tensor(constant.data)

    def visit_call(self, call: Any) -> Visit[int]:
        target, arguments = self.field(call, "op"), self.members(self.field(call, "args"))
        scope = span_scope(self.field(call, "span"))
        if class_name(target) == "Op":
            name = self.operator(target).name
            if name == NOT_IMPORTED and (card := described_node(call.attrs)):
                operands = self.members(arguments[0].fields)
                return (yield from self.unimported_call(call, card, operands, scope=scope))
            if name in _KERNEL_CALLS:
                return (yield from self._kernel_call(call, target, arguments, scope))
            inputs = yield from self.each(arguments)
            return self.add_operator_call(call, target, inputs, scope=scope)
        if class_name(target) == "Constructor":
            inputs = yield from self.each(arguments)
            return self.add("constructor", call, label=text(target.name_hint), inputs=inputs)
        return (yield from self.function_call(call, target, arguments, scope=scope))

    def _kernel_call(self, call: Any, op: Any, arguments: list[Any], scope: Scope) -> Visit[int]:
        """Add a call to a lowered kernel.

        Its operands are the function, a tuple of inputs, and perhaps a tuple of outputs.
        """
        callee = yield from self.function_of(arguments[0])
        inputs: list[int] = [] if callee is not None else [(yield arguments[0])]
        for each in (yield from self.each(arguments[1:])):
            last = len(inputs)
            inputs += self.spread(each)
        writes = tuple(range(last, len(inputs))) if len(arguments) > 2 else ()
        fields = {"callee": callee, "roles": (), "writes": writes, "scope": scope}
        node = self.add_operator_call(call, op, tuple(inputs), **fields)
        # Its attributes only matter to the compiler, so the card leaves them out as it does
        # defaults.
        self.nodes[node] = replace(self.nodes[node], defaults=tuple(self.nodes[node].attrs))
        return node

    def visit_constructor(self, constructor: Any) -> int:
        return self.add("constructor", constructor, label=text(constructor.name_hint))

    def visit_let(self, let: Any) -> Visit[int]:
        variable, value = let.var, let.value
        yield from self.function_of(value, variable)
        bound = yield value
        name, value_type = variable_name(variable), self.bound_type(variable, value)
        named = self.add("var", variable, name=name, inputs=(bound,), type=value_type)
        self.remember(variable, named)
        return self.add("let", let, inputs=(named, (yield let.body)))

    def bound_type(self, variable: Any, value: Any) -> Type | None:
        return self.type_of(variable)

    def visit_match(self, match: Any) -> Visit[int]:
        data = yield match.data
        inputs, roles = [data], ["match"]
        starts = []
        for clause in self.members(match.clauses):
            starts.append(len(self.nodes))
            roles.append(self._bind_pattern(clause.lhs, data))
            inputs.append((yield clause.rhs))
        return self.add(
            "match", match, inputs=tuple(inputs), roles=tuple(roles), branches=tuple(starts)
        )

    def visit_refcreate(self, expr: Any) -> Visit[int]:
        return self.add("ref_create", expr, inputs=((yield expr.value),))

    def visit_refread(self, expr: Any) -> Visit[int]:
        return self.add("ref_read", expr, inputs=((yield expr.ref),), effect="impure")

    def visit_refwrite(self, expr: Any) -> Visit[int]:
        inputs = yield from self.each((expr.ref, expr.value))
        return self.add(
            "ref_write", expr, inputs=inputs, roles=("ref", "value"), effect="impure", writes=(0,)
        )

    def _bind_pattern(self, pattern: Any, data: int) -> str:
        """Add a node for each of the pattern's variables, and return its text."""
        kind = class_name(pattern)
        if kind == "PatternWildcard":
            return "_"
        if kind == "PatternVar":
            variable = pattern.var
            name = variable_name(variable)
            self.remember(variable, self.add("pattern", variable, name=name, inputs=(data,)))
            return name
        parts = ", ".join(self._bind_pattern(each, data) for each in pattern.patterns)
        if kind == "PatternTuple":
            return f"({parts})"
        return text(pattern.constructor.name_hint) + (f"({parts})" if parts else "")

    def _is_from_prelude(self, name: str) -> bool:
        if not {"List", "Option", "Tree"} <= self._data_types:
            return False
        # The functions on tensor arrays are made in Python, for each dtype and static shape.
        return name in _standard_names() or bool(
            re.match(r"(tensor|ta)_\w+_(u?int|float)\d+", name)
        )


class SketchWalk(RelayWalk):
    """Reads a module that TVM cannot type as a whole, inferring types call by call."""

    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self.inference = RelayInference()

    def tvm_type(self, expr: Any) -> Any:
        return self.inference.type_of(expr)

    def bound_type(self, variable: Any, value: Any) -> Type | None:
        return self.types.read(self.inference.bind(variable, value))


@cache
def _standard_names() -> frozenset[str]:
    from tvm import relay

    sources = (Path(relay.__file__).parent / "std").glob("*.rly")
    return frozenset(
        name for path in sources for name in re.findall(r"def @(\w+)", path.read_text("utf-8"))
    )
