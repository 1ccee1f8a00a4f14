"""The shapes of results that depend on an operand's contents, where those are symbolic sizes.

ONNX's own inference takes only numbers for such an operand, and does no arithmetic on symbols.
"""

import operator
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

from ..symbols import Size, Symbols
from .folding import product
from .model import attribute, standard_operator
from .values import Operands, Shape, Value

#: As the end of a slice, this or more means "to the end". It is tf2onnx's number for that, and
#: other exporters write the largest integer.
_ENDLESS = 10**9
#: NumPy's own limit. A longer operand is no shape.
_HIGHEST_RANK = 64
_RANKS = {"Range": 1, "STFT": 4}


def result_shape(node: Any, operands: Operands, symbols: Symbols) -> Shape:
    """The shape of the node's first result, as far as a rule here tells."""
    name = standard_operator(node)
    if name in ("Squeeze", "Unsqueeze") or name.startswith("Reduce"):
        return _rank_by_axes(node, operands)
    if name not in _RULES:
        return None
    try:
        return _RULES[name](_Sizer(node, symbols), *operands)
    except (_Unknown, ArithmeticError, LookupError, TypeError, ValueError):
        return _rank_alone(name, operands)


def _rank_by_axes(node: Any, operands: Operands) -> Shape:
    """Where only a run tells which axes come or go, their number may still be known."""
    data, axes = (*operands, None, None)[:2]
    if not data or not axes or data.shape is None or axes.shape is None or axes.is_constant:
        return None
    count = axes.shape[0] if axes.shape else 1
    if node.op_type.startswith("Reduce") and attribute(node, "keepdims", 1):
        return (None,) * len(data.shape)
    if not isinstance(count, int) or not 0 < count <= _HIGHEST_RANK:
        return None
    return (None,) * (len(data.shape) + (count if node.op_type == "Unsqueeze" else -count))


def _rank_alone(name: str, operands: Operands) -> Shape:
    shapes = [each.shape if each else None for each in (*operands, None, None)]
    if name in _RANKS:
        return (None,) * _RANKS[name]
    if name not in ("Reshape", "ConstantOfShape", "Expand"):
        return None if shapes[0] is None else (None,) * len(shapes[0])
    target = shapes[name != "ConstantOfShape"]
    if not target or not isinstance(target[0], int) or target[0] > _HIGHEST_RANK:
        return None
    if name == "Expand":
        return None if shapes[0] is None else (None,) * max(target[0], len(shapes[0]))
    return (None,) * target[0]


class _Unknown(Exception):
    """An operand's shape or contents are not known."""


def _listed(value: Value | None) -> list[Size]:
    if value is None or value.contents is None:
        raise _Unknown
    return list(value.contents.reshape(-1).tolist())


def _shape(value: Value | None) -> list[Size]:
    if value is None or value.shape is None:
        raise _Unknown
    return list(value.sizes)


class _Sizer:
    def __init__(self, node: Any, symbols: Symbols) -> None:
        self.node, self.symbols, self.apply = node, symbols, symbols.apply

    def reshape(self, data: Value, target: Value) -> Shape:
        sizes = _listed(target)
        if not attribute(self.node, "allowzero"):
            sizes = [size or _shape(data)[axis] for axis, size in enumerate(sizes)]
        if -1 not in sizes:
            return tuple(sizes)
        rest = None if data.shape is None else self._quotient(_shape(data), sizes)
        return tuple(rest if size == -1 else size for size in sizes)

    def _quotient(self, whole: list[Size], target: list[Size]) -> Size:
        """The size that -1 stands for. TVM's simplifier would not cancel the common factors."""
        divisors = []
        for size in target:
            if size in whole:
                whole.remove(size)
            elif size != -1:
                divisors.append(size)
        total, divisor = product(whole, self.symbols), product(divisors, self.symbols)
        if divisor == 0:
            raise _Unknown
        return self.apply(operator.floordiv, total, divisor)

    def expand(self, data: Value, target: Value) -> Shape:
        def broadcast(own: Size, wanted: Size) -> Size | None:
            if own in (1, wanted) or wanted == 1:
                return wanted if own == 1 else own
            return own if isinstance(own, int) else wanted if isinstance(wanted, int) else None

        pairs = zip_longest(_shape(data)[::-1], _listed(target)[::-1], fillvalue=1)
        return tuple(broadcast(*pair) for pair in pairs)[::-1]

    def filled(self, shape: Value) -> Shape:
        return tuple(_listed(shape))

    def tile(self, data: Value, repeats: Value) -> Shape:
        pairs = zip(_shape(data), _listed(repeats), strict=True)
        return tuple(self.apply(operator.mul, *pair) for pair in pairs)

    def range(self, start: Value, limit: Value, delta: Value) -> Shape:
        if "int" not in start.dtype or _listed(delta) != [1] or limit.is_constant:
            raise _Unknown
        return (self.apply(operator.sub, _listed(limit)[0], _listed(start)[0]),)

    def pad(self, data: Value, pads: Value, _: Any = None, axes: Value | None = None) -> Shape:
        shape, widths = _shape(data), _listed(pads)
        padded = _listed(axes) if axes else range(len(shape))
        for axis, before, after in zip(padded, widths, widths[len(padded) :], strict=False):
            more = self.apply(operator.add, before, after)
            shape[int(axis)] = self.apply(operator.add, shape[int(axis)], more)
        return tuple(shape)

    def slice(
        self,
        data: Value,
        starts: Value,
        ends: Value,
        axes: Value | None = None,
        steps: Value | None = None,
    ) -> Shape:
        shape: list[Any] = _shape(data)
        sliced = _listed(axes) if axes else range(int(_shape(starts)[0]))
        for at, axis in enumerate(map(int, sliced)):
            if any(each and each.contents is None for each in (starts, ends, steps)):
                shape[axis] = None
                continue
            bounds = _listed(starts)[at], _listed(ends)[at], _listed(steps)[at] if steps else 1
            shape[axis] = self._length(shape[axis], *bounds)
        return tuple(shape)

    def _length(self, size: Size, start: Size, end: Size, step: Size) -> Size | None:
        """As TVM's importer does, this takes a symbolic bound to lie within the axis."""
        if all(isinstance(each, int) for each in (size, start, end, step)):
            return len(range(int(size))[int(start) : int(end) : int(step)])
        if step == -1 and start == -1 and isinstance(end, int) and end <= -_ENDLESS:
            return size
        if isinstance(start, int) and isinstance(end, int) and 0 <= start <= end < _ENDLESS:
            return None  # The smaller of the end and the size, which TVM works out.
        first, last = self._position(start, size), self._position(end, size)
        if first is None or last is None or not isinstance(step, int) or step < 1:
            return self.symbols.unknown()
        span = self.apply(operator.sub, last, first)
        # A slice such as `x[1:-1]` is taken to leave something. Any other may be empty.
        trims_ends = isinstance(first, int) and isinstance(end, int)
        if self.symbols.is_negative(span) is not False and (
            isinstance(span, int) or not trims_ends
        ):
            span = self.apply(self.symbols.tir.max, span, 0)
        return self.apply(operator.floordiv, self.apply(operator.add, span, step - 1), step)

    def _position(self, bound: Size, size: Size) -> Size | None:
        if isinstance(bound, int) and abs(bound) >= _ENDLESS:
            return size if bound > 0 else 0
        if isinstance(bound, int) and isinstance(size, int):
            return min(bound, size) if bound >= 0 else max(size + bound, 0)
        is_negative = self.symbols.is_negative(bound)
        if is_negative is None:
            return None
        return self.apply(operator.add, size, bound) if is_negative else bound

    def concat(self, *parts: Value) -> Shape:
        axis, shapes = attribute(self.node, "axis", 1), [_shape(each) for each in parts]
        shape = shapes[0]
        for other in shapes[1:]:
            shape[axis] = self.apply(operator.add, shape[axis], other[axis])
        return tuple(shape)

    def resize(self, data: Value, _: Any = None, scales: Any = None, sizes: Any = None) -> Shape:
        if attribute(self.node, "axes") or attribute(self.node, "keep_aspect_ratio_policy"):
            raise _Unknown
        if sizes:
            return tuple(_listed(sizes))
        factors = [float(each) for each in _listed(scales)]
        return tuple(
            self.apply(operator.mul, size, int(factor)) if factor.is_integer() else None
            for size, factor in zip(_shape(data), factors, strict=True)
        )

    def stft(self, signal: Value, step: Value, window: Any = None, length: Any = None) -> Shape:
        """torch exports a signal with no axis for its real part, which onnx's inference refuses."""
        batch, samples = _shape(signal)[:2]
        width = int(_listed(length)[0] if length else _shape(window)[0])
        steps = self.apply(
            operator.floordiv, self.apply(operator.sub, samples, width), _listed(step)[0]
        )
        bins = width // 2 + 1 if attribute(self.node, "onesided", 1) else width
        return batch, self.apply(operator.add, steps, 1), bins, 2


_RULES: dict[str, Callable[..., Shape]] = {
    "Reshape": _Sizer.reshape,
    "Expand": _Sizer.expand,
    "ConstantOfShape": _Sizer.filled,
    "Tile": _Sizer.tile,
    "Range": _Sizer.range,
    "Pad": _Sizer.pad,
    "Slice": _Sizer.slice,
    "STFT": _Sizer.stft,
    "Concat": _Sizer.concat,
    "Resize": _Sizer.resize,
}
