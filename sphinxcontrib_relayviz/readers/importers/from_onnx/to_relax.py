"""ONNX nodes as Relax, through the converters of TVM's importer."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

from ....graph import Node
from ....private.tvm_importers import OnnxConverters
from ...common.objects import class_name
from ...relax.inference import is_scalar, stored_type
from ..reasons import NotImported
from ..relax_builder import RelaxBuilder
from ..symbols import Symbols
from .folding import MOST_FOLDED
from .model import standard_operator
from .target import check_result
from .values import Operands, Value, constant, merged

#: The positions of the operands that the converters take as symbolic shapes.
_SHAPE_OPERANDS = {
    "Reshape": (1,),
    "Expand": (1,),
    "ConstantOfShape": (0,),
    "Slice": (1, 2),
    "Resize": (3,),
}
#: TVM's converters stack these operands and reduce the stack, which reads as a concatenation.
_PAIRWISE = {"Sum": "add", "Mean": "add", "Max": "maximum", "Min": "minimum"}


class RelaxTarget:
    takes_any_rank = True
    ignored_attributes = frozenset({("IsInf", "detect_negative"), ("IsInf", "detect_positive")})

    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._builder = RelaxBuilder(symbols, prunes=True)
        self._relax = self._builder.relax
        self._converters = OnnxConverters("relax")

    def holds(self, dtype: str) -> bool:
        return self._builder.holds(dtype)

    def has(self, node: Any, opset: int) -> bool:
        return self._converters.find(node.op_type, opset) is not None

    def declare(self, name: str, value: Value) -> None:
        value.expr = self._relax.Var(name, self._type(value))

    def _type(self, value: Value) -> Any:
        if value.is_foreign:
            return self._builder.opaque_type()
        return self._builder.tensor_type(None if value.shape is None else value.sizes, value.dtype)

    def _expr(self, value: Value) -> Any:
        if value.expr is None and value.is_constant:
            value.expr = self._relax.const(value.contents, value.dtype)
        if value.expr is not None:
            return value.expr
        # It is made anew for each use, since an earlier one may lie in a branch or have failed.
        sizes = value.contents.reshape(-1).tolist()
        return self._builder.sizes_tensor(sizes, value.contents.shape, value.dtype)

    def convert(
        self,
        node: Any,
        opset: int,
        operands: Operands,
        outer: Mapping[str, Value],
        expected: Sequence[Value],
    ) -> list[Value]:
        builder = self._builder
        builder.path = node.name
        with builder.attempt():
            result = self._converted(node, opset, operands, expected[0])
            if not isinstance(result, self._relax.Expr | list | tuple):
                raise NotImported("Relax has no value for its result")
            result = builder.bound(
                self._relax.Tuple(result) if isinstance(result, list) else result
            )
            is_whole = len(expected) == 1 and expected[0].container is not None
            made = (
                builder.members(result)
                if builder.kind(result) == "Tuple" and not is_whole
                else [result]
            )
            return [self._settled(*pair) for pair in zip(made, expected, strict=False)]

    def _converted(self, node: Any, opset: int, operands: Operands, expected: Value) -> Any:
        name, given = standard_operator(node), [each for each in operands if each]
        are_sizes = all(each.contents is not None for each in given)
        if name == "Range" and are_sizes and any(each.is_symbolic for each in given):
            # TVM's converter would turn the sizes into tensors, and lose the result's length.
            bounds = (self._symbols.expression(each.contents.item()) for each in given)
            return self._relax.op.arange(*bounds, dtype=given[0].dtype)
        inputs = self._inputs(node, operands, expected)
        if name in _PAIRWISE:
            return self._pairwise(name, inputs, expected.dtype)
        return self._converters.to_relax(self._builder.builder, node, opset, inputs)

    def _inputs(self, node: Any, operands: Operands, result: Value) -> list[Any]:
        name = standard_operator(node)
        is_settled = result.shape is not None and None not in result.shape
        is_fixed = all(each is None or not (each.is_symbolic or each.is_open) for each in operands)

        data_shape = (operands[0].shape if operands and operands[0] else None) or ()

        def expr(position: int, value: Value) -> Any:
            if position not in _SHAPE_OPERANDS.get(name, ()) or value.contents is None or is_fixed:
                return self._expr(value)
            if name in ("Reshape", "Expand") and is_settled:
                # With its -1, 0 and 1 resolved, which the converters only do among numbers.
                return self._builder.shape_value(result.sizes)
            if value.is_constant:
                return self._expr(value)
            sizes = value.contents.reshape(-1).tolist()
            if name == "Resize" and sizes[:2] == list(data_shape[:2]):
                # Its converter drops the batch and the channels, but first needs them as numbers.
                sizes[:2] = 1, 1
            return self._builder.shape_value(sizes)

        return [value and expr(position, value) for position, value in enumerate(operands)]

    def _pairwise(self, name: str, inputs: list[Any], dtype: str) -> Any:
        function, bound = getattr(self._relax.op, _PAIRWISE[name]), self._builder.bound
        total = reduce(lambda left, right: bound(function(left, right)), inputs)
        if name != "Mean" or len(inputs) == 1:
            return total
        return self._relax.op.divide(total, self._relax.const(len(inputs), dtype))

    def _settled(self, expr: Any, expected: Value) -> Value:
        """The value of a result, with each size that either TVM or ONNX knows."""
        builder = self._builder
        if builder.kind(expr) == "Shape":
            expr = builder.bound(self._relax.op.shape_to_tensor(expr))
        if expected.container is not None:
            return Value(container=expected.container, expr=expr)
        if builder.kind(expr) != "Tensor" or is_scalar(expr):
            raise NotImported("its converter gives no tensor")
        made, dtype = builder.shape(expr), builder.dtype(expr) or expected.dtype
        check_result(made, dtype, expected)
        if class_name(expr).endswith("Const") or class_name(expr) == "Constant":
            data = expr.data if hasattr(expr, "data") else expr.value
            if data.numpy().size <= MOST_FOLDED and data.numpy().dtype.name == dtype:
                return constant(data.numpy())
        is_alike = made is None or expected.shape is None or len(made) == len(expected.shape)
        known = merged(expected.shape, made) if is_alike else made
        if known is None:
            return Value(dtype, expr=expr)
        shape = tuple(self._symbols.unknown() if size is None else size for size in known)
        if shape != made or dtype != builder.dtype(expr):
            expr = builder.sized(expr, shape, dtype)
        return Value(dtype, shape, expr=expr)

    def choose(
        self,
        condition: Value,
        branches: Sequence[Callable[[], list[Value]]],
        expect: Callable[[], list[Value]],
    ) -> list[Value]:
        builder = self._builder
        bodies = [builder.sequence(self._returning(each)) for each in branches]
        expected = expect()
        builder.path = ""
        with builder.attempt():
            result = builder.bound(self._relax.If(self._expr(condition), *bodies))
            made = [result] if len(expected) == 1 else builder.members(result)
            for expr, value in zip(made, expected, strict=True):
                if value.container is not None and class_name(stored_type(expr)) != "Tuple":
                    raise NotImported("Relax has no type for a sequence that a branch chooses")
            return [self._settled(*pair) for pair in zip(made, expected, strict=True)]

    def _returning(self, build: Callable[[], list[Value]]) -> Callable[[], list[Any]]:
        def expressions() -> list[Any]:
            values = build()
            self._builder.path = ""
            with self._builder.attempt():
                return [self._expr(each) for each in values]

        return expressions

    def unimported(
        self,
        path: str,
        card: Node,
        operands: Sequence[Value],
        functions: Sequence[Any],
        results: Sequence[Value],
    ) -> None:
        builder = self._builder
        builder.path = path
        types = [self._type(each) for each in results]
        with builder.attempt():
            inputs = [*map(self._expr, operands), *functions]
            call = builder.unimported(
                card, inputs, types[0] if len(types) == 1 else builder.tuple_type(types)
            )
            made = [call] if len(types) == 1 else builder.members(call)
            for value, expr in zip(results, made, strict=True):
                # The cast keeps the call alive where only its sizes are used.
                value.expr = (
                    builder.sized(expr, value.sizes, value.dtype)
                    if value.is_open and not value.is_foreign
                    else expr
                )

    def subgraph(
        self, name: str, params: Sequence[Value], build: Callable[[], list[Value]], has_if: bool
    ) -> Any:
        variables = [each.expr for each in params]
        function = self._builder.function(variables, self._returning(build), not has_if)
        return self._builder.add_function(name, function)

    def module(
        self,
        params: Sequence[Value],
        build: Callable[[], list[Value]],
        has_if: bool,
        replaced: Sequence[Value],
        attrs: Mapping[str, Any],
    ) -> Any:
        main = self._builder.function(
            [each.expr for each in params],
            self._returning(build),
            not has_if,
            lambda: [each.expr for each in replaced],
        )
        inputs = sum(each.stored is None for each in params)
        return self._builder.module(main, {"num_input": inputs, **attrs})
