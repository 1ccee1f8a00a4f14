"""The value of a small tensor. Larger ones are weights, whose data never enters a graph."""

import math
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from ...graph import Type, Value
from ...private.tvm import ffi, memory_identity
from .objects import dtype_name, plain

MOST_ELEMENTS = 8
#: The small tensors that `stand_in` has made up.
_made_up: set[Any] = set()


class _Contents:
    """Numbers tensors, so that those with equal data have equal numbers.

    Unlike a digest, the numbers are the same on every run of a model whose weights are random.
    """

    def __init__(self) -> None:
        # Holds on to the tensors, so that no address is used twice.
        self._by_memory: dict[Hashable, tuple[Any, int]] = {}
        self._by_hash: dict[int, int] = {}

    def number(self, tensor: Any) -> int:
        key = (memory_identity(tensor), tensor_type(tensor))
        if key not in self._by_memory:
            number = self._by_hash.setdefault(ffi().hash(tensor), len(self._by_hash) + 1)
            self._by_memory[key] = (tensor, number)
        return self._by_memory[key][1]


_contents: ContextVar[_Contents | None] = ContextVar("contents", default=None)


@contextmanager
def compared_constants() -> Iterator[None]:
    """Inside the `with`, each large constant that is read gets a `content` number."""
    token = _contents.set(_Contents())
    try:
        yield
    finally:
        _contents.reset(token)


def content_number(tensor: Any) -> int:
    contents = _contents.get()
    return 0 if contents is None else contents.number(tensor)


def tensor_type(tensor: Any) -> Type:
    return Type("tensor", tuple(map(int, tensor.shape)), dtype_name(tensor.dtype))


def tensor_value(tensor: Any) -> Value:
    """A number for a scalar, nested tuples for a small tensor, and otherwise None."""
    shape = tuple(tensor.shape)
    if math.prod(size or 1 for size in shape) > MOST_ELEMENTS or (_made_up and tensor in _made_up):
        return None
    try:
        array = tensor.numpy()
    except (TypeError, ValueError, RuntimeError):  # A dtype that numpy lacks.
        return None
    if dtype_name(tensor.dtype) == "bfloat16" and array.dtype.kind == "u":
        return None  # Raw bits, which would read as a wrong number.
    return _elements(array[()])


def stand_in(shape: Sequence[int], dtype: str) -> Any:
    """A Relay constant whose data was left out of a text."""
    import numpy
    from tvm import relay

    data = numpy.zeros(shape, dtype)
    if data.dtype.kind == "f":
        data[...] = math.nan  # What a pass computes from it must not look like a real value.
    constant = relay.const(data, dtype)
    if data.size <= MOST_ELEMENTS:
        _made_up.add(constant.data)
    return constant


def _elements(array: Any) -> Value:
    if array.ndim:
        return tuple(map(_elements, array))
    number = array.item()
    if isinstance(number, float) and math.isfinite(number):
        # The fewest digits that give the same number in its own dtype: 0.1, not 0.10000000149.
        shortened = (float(f"{number:.{digits}g}") for digits in range(1, 18))
        return next(each for each in shortened if _rounds_to(each, array))
    return plain(number)


def _rounds_to(candidate: float, element: Any) -> bool:
    import numpy

    with numpy.errstate(over="ignore"):
        return bool(element.dtype.type(candidate) == element)
