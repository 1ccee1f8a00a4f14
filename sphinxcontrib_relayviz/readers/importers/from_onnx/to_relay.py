"""ONNX nodes as Relay, through the converters of TVM's importer.

Those converters infer the types of their operands, each time from the model's inputs on. Here they
get typed variables in place of the operands, so an import takes time in proportion to the model.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from ....graph import Node
from ....private.tvm import ffi
from ....private.tvm_importers import OnnxConverters
from ...common.objects import class_name, dtype_name
from ...common.unimported import NOT_IMPORTED, encoded
from ...relay.inference import as_module, infer_types
from ..reasons import NotImported
from ..relax_builder import COMMON_DTYPE
from ..symbols import Symbols
from .folding import MOST_FOLDED
from .model import attribute, graphs_within, standard_operator, subgraphs
from .open_sizes import for_open_sizes, sizes_from_parameters
from .target import check_result
from .values import Operands, Value, constant, merged

#: The converters of Loop and Scan import a body whole, in time that grows with its square.
_LARGEST_BODY = 200
#: Their converters start from a constant key, so folding would leave one draw in their place.
_RANDOM = frozenset(
    [
        "RandomNormal",
        "RandomNormalLike",
        "RandomUniform",
        "RandomUniformLike",
        "Bernoulli",
        "Multinomial",
    ]
)


class RelayTarget:
    takes_any_rank = False
    ignored_attributes = frozenset({("BatchNormalization", "training_mode")})

    def __init__(self, symbols: Symbols) -> None:
        import tvm.relay

        self._tvm, self._relay, self._symbols = tvm, tvm.relay, symbols
        self._converters = OnnxConverters("relay")
        self._functions: dict[Any, Any] = {}
        #: Converted nodes, as typed functions of their operands. A model's layers are alike.
        self._converted: dict[tuple[object, ...], Any] = {}
        #: Gives a folded value its operators after all. The walk sets this.
        self.unfold: Callable[[Value], Value] = lambda value: value
        #: The parameters with open sizes, of the function that is being built.
        self._params: Sequence[Value] = ()

    def holds(self, dtype: str) -> bool:
        return bool(COMMON_DTYPE.fullmatch(dtype))

    def has(self, node: Any, opset: int) -> bool:
        return self._converters.find(node.op_type, opset) is not None

    def declare(self, name: str, value: Value) -> None:
        value.relay_type = self._type(value)
        value.expr = self._relay.Var(name, value.relay_type)

    def _type(self, value: Value) -> Any:
        if value.is_foreign:
            return self._relay.TupleType([])
        sizes = [size if isinstance(size, int) else self._relay.Any() for size in value.sizes]
        return self._relay.TensorType(sizes, value.dtype)

    def _expr(self, value: Value) -> Any:
        if value.expr is None and value.is_constant:
            value.expr = self._relay.Constant(self._tvm.nd.array(value.contents))
            value.relay_type = self._type(value)
        elif value.expr is None:  # Relay has no symbolic sizes, so a run must compute them.
            made = sizes_from_parameters(value, self._params) or self.unfold(value)
            value.expr, value.relay_type = self._expr(made), made.relay_type
        return value.expr

    def convert(
        self,
        node: Any,
        opset: int,
        operands: Operands,
        outer: Mapping[str, Value],
        expected: Sequence[Value],
    ) -> list[Value]:
        inner = (graph for _, each in subgraphs(node) for graph in graphs_within(each))
        if sum(len(graph.node) for graph in inner) > _LARGEST_BODY:
            raise NotImported("its converter would take too long on a body of this size")
        node, opset, operands = for_open_sizes(node, opset, operands, expected[0])
        given = [*operands, *outer.values()]
        actual = [leaf for each in given if each for leaf in self._variable_parts(each)]
        key = (
            *(opset, node.op_type, tuple(map(bool, node.output)), *outer),
            *(each.SerializeToString() for each in node.attribute),
            *(each and self._signature(each) for each in given),
        )
        if key not in self._converted:
            self._converted[key] = self._typed(node, opset, operands, outer)
        function = self._converted[key]
        result, result_type = self._applied(function, actual, node.name), function.ret_type
        is_whole = len(expected) == 1 and expected[0].container is not None
        made = [(result, result_type)] if is_whole else self._members(result, result_type)
        return [self._settled(*pair, value) for pair, value in zip(made, expected, strict=False)]

    def _signature(self, value: Value) -> object:
        """Equal for operands that a converter treats alike."""
        if value.is_constant and value.contents.size <= MOST_FOLDED:
            return value.dtype, value.contents.shape, value.contents.tobytes()
        if value.container is not None or class_name(value.expr) == "Constant":
            return value
        return value.dtype, tuple(map(self._symbols.size, ffi().members(value.relay_type.shape)))

    def _variable_parts(self, value: Value) -> list[Any]:
        """The expressions for which `_stand_in` makes variables, in its order."""
        if value.is_constant and value.contents.size <= MOST_FOLDED:
            return []
        expr = self._expr(value)
        parts = list(expr.fields) if class_name(expr) == "Tuple" else [expr]
        return [each for each in parts if class_name(each) != "Constant"]

    def _stand_in(self, expr: Any, relay_type: Any, params: list[Any], whole: bool = True) -> Any:
        if class_name(expr) == "Constant":
            return expr
        if class_name(expr) == "Tuple" and whole:  # The converters look into a sequence.
            pairs = zip(expr.fields, relay_type.fields, strict=True)
            return self._relay.Tuple([self._stand_in(*pair, params, False) for pair in pairs])
        params.append(self._relay.Var(f"operand{len(params)}", relay_type))
        return params[-1]

    def _typed(self, node: Any, opset: int, operands: Operands, outer: Mapping[str, Value]) -> Any:
        """What the converter makes of the node, as a typed function of the operands that vary."""
        relay, params = self._relay, list[Any]()

        def stand_in(value: Value) -> Any:
            return self._stand_in(self._expr(value), value.relay_type, params)

        inputs = [each and stand_in(each) for each in operands]
        around = {name: stand_in(each) for name, each in outer.items()}
        with self._tvm.transform.PassContext(config={"relay.frontend.fill_span": False}):
            body = self._part_of_shape(node, inputs, operands)
            if body is None:
                body = self._converters.to_relay(node, opset, inputs, around)
            body = body.astuple() if class_name(body) == "TupleWrapper" else body
            body = relay.Tuple(body) if isinstance(body, list | tuple) else body
            module = infer_types(as_module(relay.Function(params, body)))
            is_random = standard_operator(node) in _RANDOM
            if not is_random and not _is_large_filling(node, module["main"].ret_type):
                module = relay.transform.FoldConstant()(module)
            if any(name.startswith("dyn.") for name in relay.analysis.list_op_freqs(module)):
                module = relay.transform.DynamicToStatic()(module)
            function = infer_types(module)["main"]
        if len(function.params) != len(params):
            raise NotImported("its converter leaves a variable unbound")
        return function

    def _part_of_shape(self, node: Any, inputs: Sequence[Any], operands: Operands) -> Any:
        """A Shape with a start or an end, which its converter ignores if a size is open."""
        if standard_operator(node) != "Shape" or not node.attribute or not operands[0]:
            return None
        axes = range(len(operands[0].sizes))[attribute(node, "start") : attribute(node, "end")]
        whole = self._relay.shape_of(inputs[0], "int64")
        return self._relay.strided_slice(whole, [axes.start], [axes.stop])

    def _applied(self, function: Any, operands: Sequence[Any], path: str) -> Any:
        """The function's body on these operands, with a span on each call that names the node."""
        relay, identity, field, members = self._relay, ffi().identity, ffi().field, ffi().members
        span = relay.Span(relay.SourceName(path), 0, 0, 0, 0) if path else None
        bound = dict(zip(members(field(function, "params")), operands, strict=True))
        made = {identity(param): operand for param, operand in bound.items()}

        def copy(expr: Any) -> Any:
            if identity(expr) not in made:
                made[identity(expr)] = copy_anew(expr)
            return made[identity(expr)]

        def copy_anew(expr: Any) -> Any:
            match class_name(expr):
                case "Call":
                    op, args = (
                        field(expr, "op"),
                        [copy(each) for each in members(field(expr, "args"))],
                    )
                    return relay.Call(copy(op), args, field(expr, "attrs"), None, span)
                case "Tuple":
                    return relay.Tuple([copy(each) for each in expr.fields])
                case "TupleGetItem":
                    return relay.TupleGetItem(copy(expr.tuple_value), expr.index)
                case "Op" | "Constant":
                    return expr
            raise _HasScopes

        try:
            return copy(field(function, "body"))
        except (_HasScopes, RecursionError):
            # A copy, so that no other use of the function binds the same variables.
            fresh = self._tvm.ir.load_json(self._tvm.ir.save_json(function))
            return relay.bind(fresh.body, dict(zip(fresh.params, operands, strict=True)))

    def _members(self, expr: Any, relay_type: Any) -> list[tuple[Any, Any]]:
        if class_name(relay_type) != "TupleType":
            return [(expr, relay_type)]
        types = list(relay_type.fields)
        if class_name(expr) == "Tuple":
            return list(zip(expr.fields, types, strict=True))
        return [(self._relay.TupleGetItem(expr, at), each) for at, each in enumerate(types)]

    def _settled(self, expr: Any, relay_type: Any, expected: Value) -> Value:
        """The value of a result, with each size that either TVM or ONNX knows."""
        if expected.container is not None:
            return Value(container=expected.container, expr=expr, relay_type=relay_type)
        if class_name(relay_type) != "TensorType":
            raise NotImported("its converter gives no tensor")
        made = tuple(map(self._symbols.size, ffi().members(relay_type.shape)))
        dtype = dtype_name(relay_type.dtype)
        check_result(made, dtype, expected)
        is_small = class_name(expr) == "Constant" and math.prod(expr.data.shape) <= MOST_FOLDED
        if is_small and (array := expr.data.numpy()).dtype.name == dtype:
            return constant(array)
        is_alike = expected.shape is not None and len(made) == len(expected.shape)
        known = merged(expected.shape, made) if is_alike else made
        shape = tuple(self._symbols.unknown() if size is None else size for size in known or ())
        value = Value(dtype, shape, expr=expr, relay_type=relay_type)
        pairs = zip(shape, made, strict=True)
        has_lost_a_size = any(isinstance(ours, int) and theirs is None for ours, theirs in pairs)
        if has_lost_a_size and 0 not in shape:
            # Relay has no cast of a type, but a reshape can fix some sizes and copy the rest.
            sizes = [size if isinstance(size, int) else 0 for size in shape]
            value.expr, value.relay_type = self._relay.reshape(expr, sizes), self._type(value)
        return value

    def _packed(self, values: Sequence[Value]) -> tuple[Any, Any]:
        exprs, types = [self._expr(each) for each in values], [each.relay_type for each in values]
        if len(values) == 1:
            return exprs[0], types[0]
        return self._relay.Tuple(exprs), self._relay.TupleType(types)

    def _body(self, params: Sequence[Value], build: Callable[[], list[Value]]) -> tuple[Any, Any]:
        """The result of a function with these parameters, and its type."""
        outer, self._params = self._params, [each for each in params if each.is_open]
        try:
            return self._packed(build())
        finally:
            self._params = outer

    def choose(
        self,
        condition: Value,
        branches: Sequence[Callable[[], list[Value]]],
        expect: Callable[[], list[Value]],
    ) -> list[Value]:
        relay = self._relay
        (first, first_type), (second, second_type) = (self._packed(each()) for each in branches)
        expected, flag = expect(), self._expr(condition)
        if len(condition.relay_type.shape):
            flag = relay.take(flag, relay.const(0, "int64"))
        params = [relay.var("flag", shape=(), dtype="bool")]
        params += [relay.Var("branch", each) for each in (first_type, second_type)]
        result_type = infer_types(as_module(relay.Function(params, relay.If(*params))))[
            "main"
        ].ret_type
        result = relay.If(flag, first, second)
        made = [(result, result_type)] if len(expected) == 1 else self._members(result, result_type)
        return [self._settled(*pair, value) for pair, value in zip(made, expected, strict=True)]

    def unimported(
        self,
        path: str,
        card: Node,
        operands: Sequence[Value],
        functions: Sequence[Any],
        results: Sequence[Value],
    ) -> None:
        relay = self._relay
        types = [self._type(each) for each in results]
        whole = types[0] if len(types) == 1 else relay.TupleType(types)
        attrs = self._tvm.ir.make_node("DictAttrs", **{NOT_IMPORTED: encoded(card), "type": whole})
        span = relay.Span(relay.SourceName(path), 0, 0, 0, 0) if path else None
        inputs = relay.Tuple([*map(self._expr, operands), *functions])
        call = relay.Call(_opaque_operator(), [inputs], attrs, None, span)
        made = [(call, whole)] if len(types) == 1 else self._members(call, whole)
        for value, pair in zip(results, made, strict=True):
            value.expr, value.relay_type = pair

    def subgraph(
        self, name: str, params: Sequence[Value], build: Callable[[], list[Value]], has_if: bool
    ) -> Any:
        body, result_type = self._body(params, build)
        taken = {each.name_hint for each in self._functions} | {"main"}
        names = (name + (str(number) if number else "") for number in range(len(taken) + 1))
        variable = self._relay.GlobalVar(next(each for each in names if each not in taken))
        self._functions[variable] = self._relay.Function(
            [p.expr for p in params], body, result_type
        )
        return variable

    def module(
        self,
        params: Sequence[Value],
        build: Callable[[], list[Value]],
        has_if: bool,
        replaced: Sequence[Value],
        attrs: Mapping[str, Any],
    ) -> Any:
        body, _ = self._body(params, build)
        used = set(map(ffi().identity, self._relay.analysis.free_vars(body))) if replaced else set()
        kept = [p.expr for p in params if p not in replaced or ffi().identity(p.expr) in used]
        main = self._relay.Function(kept, body)
        for name, value in attrs.items():
            main = main.with_attr(name, value)
        return infer_types(
            self._tvm.IRModule({**self._functions, self._relay.GlobalVar("main"): main})
        )


class _HasScopes(Exception):
    """An expression holds a function, a `let` or an `if`, as that of a Loop does."""


def _is_large_filling(node: Any, result_type: Any) -> bool:
    """Whether folding the node would allocate a tensor that the file does not hold."""
    if standard_operator(node) not in ("ConstantOfShape", "Expand", "Tile", "Range"):
        return False
    sizes = [int(each) for each in result_type.shape if class_name(each) == "IntImm"]
    return math.prod(sizes) > MOST_FOLDED


@cache
def _opaque_operator() -> Any:
    """A Relay operator that takes one tuple of anything, and has the type that its call states."""
    from tvm import relay

    relay.op.op.register(NOT_IMPORTED, "A node of a model that TVM does not import.")
    op = relay.op.get(NOT_IMPORTED)
    op.set_num_inputs(1)
    op.add_argument("operands", "Tuple", "The node's operands.")
    op.add_type_rel(NOT_IMPORTED, lambda types, attrs: attrs["type"])
    op.set_attr("TOpIsStateful", True)
    return op
