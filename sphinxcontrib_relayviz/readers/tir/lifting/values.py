"""The graph of whole tensors and operators that a kernel amounts to."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ....graph import Type
from .algebra.polynomials import Index


@dataclass(eq=False)
class TensorValue:
    """A tensor, and the operator that makes it. Operands broadcast as they do in NumPy."""

    #: ``parameter``, ``constant``, Relax's name for an operator, or empty for unknown work.
    op: str
    args: tuple[TensorValue, ...]
    shape: tuple[Index, ...]
    dtype: str
    #: Pairs of a name and a value, as Relax has them: ``(("axis", (1,)),)``.
    attrs: tuple[tuple[str, Any], ...] = ()
    #: A parameter's position, a constant's index, or what else tells it from its like.
    detail: Any = None
    #: The type of the first buffer to hold it, in the kernel's own words for the sizes.
    declared: Type | None = None
    #: True if a buffer holds it, and false if it is only a part of some expression.
    is_stored: bool = False
    #: True for a reshape that only lines an operand up with another, which no loop does.
    is_implied: bool = False

    def attr(self, name: str) -> Any:
        return dict(self.attrs).get(name)

    def without(self, *ops: str) -> TensorValue:
        """The value before any of these operators."""
        value = self
        while value.op in ops and value.args:
            value = value.args[0]
        return value


class ValueTable:
    """Makes equal values one object."""

    def __init__(self) -> None:
        self._values: dict[tuple[Any, ...], TensorValue] = {}

    def make(
        self,
        op: str,
        args: Sequence[TensorValue],
        shape: Sequence[Index],
        dtype: str = "",
        detail: Any = None,
        **attrs: Any,
    ) -> TensorValue:
        """Its element type is that of its first operand that has one, unless it is given."""
        dtype = dtype or next((each.dtype for each in args if each.dtype), "")
        key = op, tuple(args), tuple(shape), dtype, tuple(attrs.items()), detail
        if key not in self._values:
            self._values[key] = TensorValue(*key)
        return self._values[key]

    def reshaped(self, value: TensorValue, shape: Sequence[Index], is_implied: bool) -> TensorValue:
        """The same elements in another shape."""
        if value.shape == tuple(shape):
            return value
        source = value.args[0] if value.is_implied else value
        if source.shape == tuple(shape):
            return source
        count = len(self._values)
        found = self.make("reshape", [source], shape)
        found.is_implied = is_implied and (found.is_implied or len(self._values) > count)
        return found


def unknown(args: Iterable[TensorValue], shape: Sequence[Index], dtype: str) -> TensorValue:
    """Work of no known kind. Where it follows more of the same, the two are one."""
    sources = (each.args[0] if each.is_implied else each for each in args)
    inputs = (inner for each in sources for inner in ([each] if each.op else each.args))
    data = tuple(dict.fromkeys(each for each in inputs if each.op != "constant"))
    return TensorValue("", data, tuple(shape), dtype)
