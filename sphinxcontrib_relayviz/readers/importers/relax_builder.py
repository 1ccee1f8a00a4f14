"""Builds a Relax module one source node at a time, so that a node that fails leaves no trace."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from ...graph import Node
from ...private.tvm import ffi
from ...private.tvm_importers import own_block
from ..common.objects import class_name, dimension, dtype_name, variable_name
from ..common.unimported import NOT_IMPORTED, RUN_TIME_SIZES, SIZED, encoded
from ..relax.inference import stored_type
from .origins import with_origins
from .symbols import Size, Symbols

#: The dtypes that every supported TVM can hold, and those that only the releases after Relay can.
COMMON_DTYPE = re.compile(r"bool|u?int(8|16|32|64)|float(16|32|64)|bfloat16")
_RELAX_DTYPE = re.compile(r"u?int4|float8_e(4m3fn|5m2)(uz|fnuz)?|float8_e8m0fnu|float4_e2m1fn")


class RelaxBuilder:
    """With ``prunes``, a function is left without the bindings that nothing uses."""

    def __init__(self, symbols: Symbols, prunes: bool = False) -> None:
        from tvm import relax

        self._prunes = prunes
        self.relax, self.symbols = relax, symbols
        self.builder = relax.BlockBuilder()
        #: The path of the source node that is being imported, such as ``/fc/Gemm``.
        self.path = ""
        self._paths: dict[str, str] = {}
        self._bindings: list[Any] = []
        self._is_dataflow = False
        #: The names of the casts that give no symbol its value, and so may be dropped.
        self._idle_casts: set[str] = set()
        self._cast_sizes: set[Size] = set()
        self._run_time_sizes: set[str] = set()

    def holds(self, dtype: str) -> bool:
        is_recent = self.symbols.tir.__name__ == "tvm.tirx"
        return bool(COMMON_DTYPE.fullmatch(dtype) or (is_recent and _RELAX_DTYPE.fullmatch(dtype)))

    def tensor_type(self, shape: Sequence[Size] | None, dtype: str) -> Any:
        sizes = None if shape is None else [self.symbols.expression(each) for each in shape]
        return type_class("Tensor")(sizes, dtype)

    def tuple_type(self, fields: Sequence[Any]) -> Any:
        return type_class("Tuple")(list(fields))

    def shape_type(self, sizes: Sequence[Size]) -> Any:
        return type_class("Shape")([self.symbols.expression(each) for each in sizes])

    def opaque_type(self) -> Any:
        return type_class("Any" if hasattr(self.relax, "AnyType") else "Object")()

    def kind(self, expr: Any) -> str:
        """``Tensor``, ``Tuple``, ``Shape`` or ``Prim``, among others."""
        return class_name(stored_type(expr)).removesuffix("StructInfo").removesuffix("Type")

    def dtype(self, tensor: Any) -> str:
        return dtype_name(stored_type(tensor).dtype)

    def shape(self, tensor: Any) -> tuple[Size | None, ...] | None:
        """None stands for a size that TVM does not know in our symbols, or for an unknown rank."""
        found = stored_type(tensor)
        if class_name(found.shape) == "ShapeExpr":
            return tuple(map(self.symbols.size, ffi().members(found.shape.values)))
        return None if found.ndim < 0 else (None,) * found.ndim

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Keep what is emitted within this, unless it raises."""
        with own_block(self.builder, self._is_dataflow) as bindings:
            yield
        self._bindings += bindings
        for cast in (each.var for each in bindings if class_name(each) == "MatchCast"):
            if self.kind(cast) == "Shape":
                sizes = (
                    each for each in stored_type(cast).values or () if not self.symbols.size(each)
                )
                self._run_time_sizes.update(
                    filter(str.isidentifier, map(str, map(dimension, sizes)))
                )
        for name in (variable_name(each.var) for each in bindings if self.path):
            if not name.startswith(SIZED):
                self._paths[name] = self.path

    def bound(self, expr: Any) -> Any:
        """A variable for a call, and anything that needs none as it is."""
        expr = self.builder.normalize(expr)
        return (
            self.builder.emit(expr) if class_name(expr) in ("Call", "TupleGetItem", "If") else expr
        )

    def members(self, expr: Any) -> list[Any]:
        if class_name(expr) == "Tuple":
            return [self.bound(each) for each in expr.fields]
        count = len(stored_type(expr).fields)
        return [self.bound(self.relax.TupleGetItem(expr, index)) for index in range(count)]

    def sized(self, tensor: Any, shape: Sequence[Size], dtype: str) -> Any:
        """The tensor with sizes that TVM did not work out, which may be new symbols."""
        cast = self.builder.match_cast(tensor, self.tensor_type(shape, dtype), SIZED)
        new = {size for size in shape if self.symbols.is_unknown(size)} - self._cast_sizes
        self._cast_sizes |= new
        if not new:
            self._idle_casts.add(variable_name(cast))
        return cast

    def sizes_tensor(self, sizes: Sequence[Size], shape: Sequence[int], dtype: str) -> Any:
        """A tensor of that shape and dtype, whose elements are these sizes."""
        tensor = self.bound(self.relax.op.shape_to_tensor(self.shape_value(sizes)))
        if len(shape) != 1:
            tensor = self.bound(self.relax.op.reshape(tensor, list(shape)))
        return tensor if dtype == "int64" else self.bound(self.relax.op.astype(tensor, dtype))

    def shape_value(self, sizes: Sequence[Size]) -> Any:
        return self.relax.ShapeExpr([self.symbols.expression(each) for each in sizes])

    def unimported(self, node: Node, operands: Sequence[Any], result_type: Any) -> Any:
        """Emit the opaque call that stands for a node that TVM does not import."""
        return self.bound(opaque_call(node, operands, result_type))

    def packed(self, results: Sequence[Any]) -> Any:
        return results[0] if len(results) == 1 else self.relax.Tuple(list(results))

    def sequence(
        self, build: Callable[[], Sequence[Any]], params: Sequence[Any] = (), dataflow: bool = False
    ) -> Any:
        """A branch or a function's body: what ``build`` emits, and then what it returns."""
        outer = self._bindings, self._is_dataflow, self.path
        self._bindings, self._is_dataflow = [], dataflow
        self.builder.begin_scope(list(params) or None)
        try:
            results = build()
            self.path = ""
            with self.attempt():
                result = self.packed(results)
                result = self.builder.emit_output(result) if dataflow else self.bound(result)
            block = self.relax.DataflowBlock if dataflow else self.relax.BindingBlock
            bindings = self._needed(self._bindings, result) if self._prunes else self._bindings
            body = self.relax.SeqExpr([block(bindings)], result)
        finally:
            self.builder.end_scope()
            self._bindings, self._is_dataflow, self.path = outer
        return body

    def _needed(self, bindings: list[Any], result: Any) -> list[Any]:
        """Without the bindings that only gave a shape which has since been folded."""
        analysis, identity = self.relax.analysis, ffi().identity
        used = set(map(identity, analysis.free_vars(result)))
        kept = []
        for binding in reversed(bindings):
            if class_name(binding) == "MatchCast":
                is_needed = variable_name(binding.var) not in self._idle_casts
            else:
                is_needed = identity(binding.var) not in used and not self._is_pure(binding.value)
            if is_needed or identity(binding.var) in used:
                kept.append(binding)
                used.update(map(identity, analysis.free_vars(binding.value)))
        return kept[::-1]

    def _is_pure(self, expr: Any) -> bool:
        return self._is_dataflow or not self.relax.analysis.contains_impure_call(expr)

    def function(
        self,
        params: Sequence[Any],
        build: Callable[[], Sequence[Any]],
        dataflow: bool,
        optional: Callable[[], Sequence[Any]] = tuple,
        constants: Mapping[Any, Any] | None = None,
    ) -> Any:
        """A function of what ``build`` emits and returns.

        ``optional`` gives the parameters to leave out unless the body uses them. ``constants``
        has the values of those that are only parameters while the converters run.
        """
        body = self.sequence(build, params, dataflow)
        if unused := set(map(ffi().identity, optional())):
            unused -= set(map(ffi().identity, self.relax.analysis.free_vars(body)))
            params = [each for each in params if ffi().identity(each) not in unused]
        self.builder.begin_scope(list(params))
        try:
            body = self.builder.normalize(body)
        finally:
            self.builder.end_scope()
        is_pure = dataflow or not self.relax.analysis.contains_impure_call(body)
        function = self.relax.Function(list(params), body, None, is_pure)
        return with_origins(function.bind_params(constants) if constants else function, self._paths)

    def add_function(self, name: str, function: Any) -> Any:
        """Put a subgraph's function in the module, and return its name there."""
        return self.builder.add_func(function, name)

    def module(self, main: Any, attrs: Mapping[str, Any]) -> Any:
        if self._run_time_sizes:
            attrs = {**attrs, RUN_TIME_SIZES: " ".join(sorted(self._run_time_sizes))}
        for name, value in {"global_symbol": "main", **attrs}.items():
            main = main.with_attr(name, value)
        self.builder.add_func(main, "main")
        return self.builder.get()


def type_class(kind: str) -> Any:
    """Relax's class for a kind of type, such as ``Tensor``. Up to TVM 0.25 it was a struct info."""
    from tvm import relax

    return getattr(relax, f"{kind}StructInfo", None) or getattr(relax, f"{kind}Type")


def opaque_call(node: Node, operands: Sequence[Any], result_type: Any) -> Any:
    """A call that the reader of Relax turns back into ``node``."""
    import tvm
    from tvm import relax

    key = "ir.DictAttrs" if hasattr(tvm.runtime.Object, "__chandle__") else "DictAttrs"
    attrs = tvm.ir.make_node(key, **{NOT_IMPORTED: encoded(node)})
    op = tvm.ir.Op.get("relax.call_pure_packed")
    return relax.Call(op, [relax.ExternFunc(node.op), *operands], attrs, [result_type])
