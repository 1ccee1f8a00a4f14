"""One TIR function, read once however many calls, views and steps it is in."""

from collections.abc import Mapping
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any

from ...graph import KernelParameter
from ...private.tvm import ffi
from .dataflow.cards import Dataflow, incoming, read_dataflow
from .dataflow.variables import without_variables
from .dataflow.work import merged, works
from .lifting.kernels import Lifted
from .loops.nest import Nest
from .loops.statements import read_nest
from .memory.buffers import Buffers
from .memory.intrinsics import NOTHING, READ, UNKNOWN, UPDATE, WRITE
from .syntax import ir

#: The most kernels to remember.
_CAPACITY = 4096
_USES = {"": NOTHING, "read": READ, "write": WRITE, "update": UPDATE, "unknown": UNKNOWN}


class Kernel:
    """What is known of a TIR function. Each view is read when it is first asked for."""

    def __init__(self, function: Any, siblings: Mapping[str, Any]) -> None:
        # Holding it keeps TVM from changing it in place, and from using its address again.
        self.function = function
        self.buffers = Buffers(ir.parameters(function), function.body, partial(_uses_of, siblings))
        every, self._homes = works(function, self.buffers)
        self._works = merged(without_variables(every, self.buffers, self._homes))
        self._incoming = incoming(self._works, self.buffers)
        self.lifted = Lifted(ir.parameters(function), function.body, self.buffers)
        #: Where its statements are in its print, once that is asked for.
        self.lines_from_end: dict[Any, list[int]] | None = None

    @cached_property
    def dataflow(self) -> Dataflow:
        return read_dataflow(self.buffers, self._incoming, self._works, self._homes, self.lifted)

    @cached_property
    def nest(self) -> Nest:
        return read_nest(self.function, self.buffers)

    @cached_property
    def signature(self) -> tuple[KernelParameter, ...]:
        pairs = zip(self.buffers.parameters, self.lifted.parameters, strict=True)
        return tuple(KernelParameter(name, type, self._use(key)) for key, (name, type) in pairs)

    def _use(self, key: Any) -> str:
        accesses = [work.access for work in self._works]
        holder = self.buffers.declared[key]
        if any(key in each.writes for each in accesses):
            return "update" if key in set(self._incoming) else "write"
        # What is unpacked from a bare handle is no longer known to come from it.
        is_handle = ir.is_pointer(holder) and not ir.is_buffer(holder)
        if is_handle or any(key in each.unknown for each in accesses):
            return "unknown"
        return "read" if any(key in each.reads for each in accesses) else ""


_kernels: dict[tuple[int, ...], Kernel] = {}


def kernel(function: Any, siblings: Mapping[str, Any] = MappingProxyType({})) -> Kernel:
    """What is known of a function. One that a pass left alone, attributes aside, is not reread.

    ``siblings`` has the functions of its module, by name. They matter when it is first read.
    """
    key = tuple(map(ffi().identity, (function.body, *ir.parameters(function))))
    if key not in _kernels:
        if len(_kernels) >= _CAPACITY:
            forget_kernels()
        _kernels[key] = Kernel(function, siblings)
    return _kernels[key]


def _uses_of(functions: Mapping[str, Any], name: str) -> list[int] | None:
    """What the function of this name does with each parameter. None if there is none."""
    if name not in functions:
        return None
    # Without itself, so that a recursion ends in a call of which we cannot tell.
    others = {each: function for each, function in functions.items() if each != name}
    return [_USES[each.use] for each in kernel(functions[name], others).signature]


def forget_kernels() -> None:
    """Let go of the functions that have been read."""
    _kernels.clear()
