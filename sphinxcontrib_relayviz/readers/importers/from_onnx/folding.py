"""Works out a model's shape arithmetic, so that TVM's converters get sizes in place of tensors.

Exporters compute a Reshape's target through Shape, Cast, Slice, Concat and the like. Each rule
here is that operator on small arrays, whose elements may be symbolic sizes.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from ..symbols import Size, Symbols
from .model import attribute, standard_operator
from .values import Operands, Value, constant, dtype_text

#: A larger result is data, and its operator is drawn.
MOST_FOLDED = 4096
_INDEX_DTYPES = ("int32", "int64")


class _Unknown(Exception):
    """The result depends on what the symbols are."""


def fold(node: Any, operands: Operands, symbols: Symbols) -> Value | None:
    """The node's one result with its contents, or None if only a run can tell those."""
    import numpy

    name = standard_operator(node)
    if name not in _RULES or len(node.output) != 1 or not operands or operands[0] is None:
        return None
    if name in ("Shape", "Size"):
        if operands[0].shape is None:
            return None
        arrays = [numpy.array(operands[0].shape, object)]
    else:
        arrays = [None if each is None else each.contents for each in operands]
        if any(
            o and (a is None or a.size > MOST_FOLDED) for a, o in zip(arrays, operands, strict=True)
        ):
            return None
    dtype = _result_dtype(node, operands)
    try:
        with numpy.errstate(all="raise"):
            result = numpy.asarray(_RULES[name](_Call(node, symbols, dtype), *arrays))
            if not any(isinstance(each, str) for each in result.flat):
                value = constant(result.astype(dtype))
                return value if value.dtype == dtype and result.size <= MOST_FOLDED else None
    except (_Unknown, ArithmeticError, LookupError, TypeError, ValueError):
        return None  # TVM gets the node, and says what is wrong with it.
    is_sizes = dtype in _INDEX_DTYPES and result.size <= MOST_FOLDED
    return Value(dtype, result.shape, contents=result.astype(object)) if is_sizes else None


def _result_dtype(node: Any, operands: Operands) -> str:
    match node.op_type:
        case "Shape" | "Size":
            return "int64"
        case "Equal" | "Not" | "Less" | "LessOrEqual" | "Greater" | "GreaterOrEqual":
            return "bool"
        case "Cast":
            return dtype_text(attribute(node, "to"))
        case "ConstantOfShape":
            filling = attribute(node, "value")
            return "float32" if filling is None else dtype_text(filling.data_type)
    typed = operands[-1 if node.op_type == "Where" else 0]
    return typed.dtype if typed else ""


class _Call:
    """One node's attributes, and a rule for each operator, whose arguments are its operands."""

    def __init__(self, node: Any, symbols: Symbols, dtype: str) -> None:
        self.attribute = partial(attribute, node)
        self.symbols, self.dtype = symbols, dtype

    def numbers(self, operand: Any, name: str) -> Any:
        """An operand that older opsets have as an attribute, as a list. None if it is absent."""
        if operand is not None and operand.dtype == object:
            raise _Unknown
        return self.attribute(name) if operand is None else operand.reshape(-1).tolist()

    def pairwise(self, function: Callable[[Any, Any], Any], *arrays: Any) -> Any:
        import numpy

        if self.attribute("axis") is not None:  # The broadcast of opsets before 7.
            raise _Unknown
        _refuse_large(numpy.broadcast_shapes(*(each.shape for each in arrays)))
        elementwise = numpy.frompyfunc(function, 2, 1)
        return numpy.array(reduce(elementwise, arrays), object)

    def arithmetic(self, *arrays: Any, function: Any, symbolic: Any = None) -> Any:
        def one(left: Any, right: Any) -> Any:
            if isinstance(left, str) or isinstance(right, str):
                on_sizes = getattr(self.symbols.tir, symbolic) if symbolic else function
                return self.symbols.apply(on_sizes, left, right)
            return function(left, right)

        return self.pairwise(one, *arrays)

    def divide(self, left: Any, right: Any) -> Any:
        def truncated(a: int, b: int) -> int:
            return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)

        function = truncated if "int" in self.dtype else operator.truediv
        return self.arithmetic(left, right, function=function, symbolic="floordiv")

    def remainder(self, left: Any, right: Any) -> Any:
        if self.attribute("fmod"):
            raise _Unknown
        return self.arithmetic(left, right, function=operator.mod)

    def negative(self, data: Any) -> Any:
        import numpy

        return self.arithmetic(data, numpy.array(-1), function=operator.mul)

    def on_numbers(self, *arrays: Any, function: str) -> Any:
        """One of NumPy's elementwise functions, by its name. It takes no symbolic sizes."""
        import numpy

        if any(each.dtype == object for each in arrays) or self.attribute("axis") is not None:
            raise _Unknown
        _refuse_large(numpy.broadcast_shapes(*(each.shape for each in arrays)))
        return getattr(numpy, function)(*arrays)

    def equal(self, left: Any, right: Any) -> Any:
        def one(a: Any, b: Any) -> bool:
            if a == b or not (isinstance(a, str) or isinstance(b, str)):
                return bool(a == b)
            # torch's `expand` asks whether each size is -1.
            if {self.symbols.is_negative(a), self.symbols.is_negative(b)} == {True, False}:
                return False
            raise _Unknown

        return self.pairwise(one, left, right)

    def shape(self, sizes: Any) -> Any:
        return sizes[self.attribute("start", 0) : self.attribute("end")]

    def product(self, sizes: Any) -> Any:
        import numpy

        return numpy.array(product(sizes.reshape(-1).tolist(), self.symbols), object)

    def reduce_product(self, data: Any, axes: Any = None) -> Any:
        if data.ndim != 1 or "int" not in self.dtype or self.attribute("noop_with_empty_axes"):
            raise _Unknown
        return self.product(data).reshape([1] if self.attribute("keepdims", 1) else [])

    def gather(self, data: Any, indices: Any) -> Any:
        import numpy

        _refuse_large((data.size, indices.size))
        return numpy.array(data.take(indices, self.attribute("axis", 0)), data.dtype)

    def slice(
        self, data: Any, starts: Any = None, ends: Any = None, axes: Any = None, steps: Any = None
    ) -> Any:
        starts, ends = self.numbers(starts, "starts"), self.numbers(ends, "ends")
        axes = self.numbers(axes, "axes") or range(len(starts))
        steps = self.numbers(steps, "steps") or [1] * len(starts)
        index = [slice(None)] * data.ndim
        for axis, *bounds in zip(axes, starts, ends, steps, strict=True):
            index[axis] = slice(*bounds)
        return data[tuple(index)]

    def concat(self, *arrays: Any) -> Any:
        import numpy

        return numpy.concatenate(arrays, self.attribute("axis", 1))

    def unsqueeze(self, data: Any, axes: Any = None) -> Any:
        import numpy

        return numpy.expand_dims(data, tuple(self.numbers(axes, "axes")))

    def squeeze(self, data: Any, axes: Any = None) -> Any:
        axes = self.numbers(axes, "axes")
        return data.squeeze(tuple(axes) if axes else None)

    def reshape(self, data: Any, target: Any = None) -> Any:
        sizes = self.numbers(target, "shape")
        copies = not self.attribute("allowzero")
        return data.reshape([data.shape[i] if copies and not s else s for i, s in enumerate(sizes)])

    def filled(self, shape: Any) -> Any:
        import numpy
        import onnx

        sizes, filling = self.numbers(shape, ""), self.attribute("value")
        if len(sizes) > 1 or math.prod(sizes) > MOST_FOLDED:  # A mask or a state, and no shape.
            raise _Unknown
        return numpy.full(
            sizes, 0 if filling is None else onnx.numpy_helper.to_array(filling).item()
        )

    def where(self, condition: Any, left: Any, right: Any) -> Any:
        import numpy

        _refuse_large(numpy.broadcast_shapes(condition.shape, left.shape, right.shape))
        return numpy.where(condition, left, right)


def product(sizes: Sequence[Size], symbols: Symbols) -> Size:
    """The product of sizes, with its number last, as in ``n * m * 64``."""
    number = math.prod(size for size in sizes if isinstance(size, int))
    factors: list[Size] = [size for size in sizes if isinstance(size, str)]
    return reduce(partial(symbols.apply, operator.mul), [*factors, number]) if factors else number


def _refuse_large(shape: Sequence[int]) -> None:
    if math.prod(shape) > MOST_FOLDED:
        raise _Unknown


_RULES: dict[str, Callable[..., Any]] = {
    "Shape": _Call.shape,
    "Size": _Call.product,
    "ReduceProd": _Call.reduce_product,
    "Identity": lambda call, data: data,
    "Cast": lambda call, data: data,
    "Gather": _Call.gather,
    "Slice": _Call.slice,
    "Concat": _Call.concat,
    "Unsqueeze": _Call.unsqueeze,
    "Squeeze": _Call.squeeze,
    "Reshape": _Call.reshape,
    "Transpose": lambda call, data: data.transpose(call.attribute("perm")),
    "ConstantOfShape": _Call.filled,
    "Add": partial(_Call.arithmetic, function=operator.add),
    "Sub": partial(_Call.arithmetic, function=operator.sub),
    "Mul": partial(_Call.arithmetic, function=operator.mul),
    "Max": partial(_Call.arithmetic, function=max, symbolic="max"),
    "Min": partial(_Call.arithmetic, function=min, symbolic="min"),
    "Div": _Call.divide,
    "Neg": _Call.negative,
    "Mod": _Call.remainder,
    "Equal": _Call.equal,
    "Not": lambda call, data: ~data,
    "Where": _Call.where,
    "Ceil": partial(_Call.on_numbers, function="ceil"),
    "Floor": partial(_Call.on_numbers, function="floor"),
    "Round": partial(_Call.on_numbers, function="rint"),
    "Abs": partial(_Call.on_numbers, function="abs"),
    "Less": partial(_Call.on_numbers, function="less"),
    "LessOrEqual": partial(_Call.on_numbers, function="less_equal"),
    "Greater": partial(_Call.on_numbers, function="greater"),
    "GreaterOrEqual": partial(_Call.on_numbers, function="greater_equal"),
    "And": partial(_Call.on_numbers, function="logical_and"),
    "Or": partial(_Call.on_numbers, function="logical_or"),
}
