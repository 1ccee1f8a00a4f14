"""The buffers of a TIR function, and which of them are views of the same storage."""

import math
from collections.abc import Iterable
from typing import Any

from ..syntax import ir
from ..syntax.names import NameTable
from .calls import points_to

#: The bits in one cell of a GPU's tensor memory, which is addressed by column.
_COLUMN_BITS = 32
_ANYWHERE = range(1 << 62)


class Buffers:
    """Knows each piece of storage by the first buffer declared on it, whatever views it has."""

    def __init__(self, parameters: Iterable[Any], body: Any) -> None:
        self.names = NameTable()
        #: The buffer, pointer or scalar parameter for each storage.
        self.declared: dict[Any, Any] = {}
        #: The storage that the function allocates for itself.
        self.local: set[Any] = set()
        #: The value of each ``let`` that is no view.
        self.bound: dict[Any, Any] = {}
        self._viewed: dict[Any, Any] = {}
        #: The pool that each piece of storage was carved out of, if any.
        self.pool_of: dict[Any, Any] = {}
        self._spans: dict[Any, list[tuple[Any, range]]] = {}
        self._renamed: dict[Any, str] = {}
        #: The storage of each parameter.
        self.parameters = [self.key(param) for param in parameters]
        for stmt in ir.statements(body):
            self._learn(stmt)

    def storage(self, holder: Any) -> Any:
        key = ir.storage(holder)
        return self._viewed.get(key, key)

    def key(self, holder: Any) -> Any:
        """The storage of a buffer, which is declared if it is new."""
        key = self.storage(holder)
        if key not in self.declared or (
            ir.is_buffer(holder) and not ir.is_buffer(self.declared[key])
        ):
            self.declared[key] = holder
            self.names.declare(holder, str(holder.name) or "buffer")
        return key

    def view_notes(self, statements: Iterable[Any]) -> list[str]:
        """Says what each view in the statements is a view of."""
        if not self._renamed:
            return []
        roots = [e for stmt in statements for e in (stmt, *ir.expressions(*ir.operands(stmt)))]
        used = (ir.target(e) if ir.kind(e) in {"Store", "Load", "Region"} else e for e in roots)
        return list(dict.fromkeys(self._renamed[each] for each in used if each in self._renamed))

    def _learn(self, stmt: Any) -> None:
        for holder in ir.allocated(stmt):
            self.local.add(self.key(holder))
        match ir.kind(stmt):
            case "BlockRealize":
                for match in ir.members(stmt.block.match_buffers):
                    self._add_view(match.buffer, self.key(ir.target(match.source)))
            case "DeclBuffer":
                self._declare(stmt.buffer, getattr(stmt, "data", None))
            case "LetStmt":
                if ir.is_pointer(stmt.var) and (key := self._pointee(stmt.value)) is not None:
                    self._viewed[stmt.var] = key
                else:
                    self.bound[stmt.var] = stmt.value
            case "Store":
                self.key(ir.target(stmt))

    def _declare(self, buffer: Any, data: Any) -> None:
        viewed = self._pointee(buffer if data is None else data)
        if viewed is not None and _is_pool(pool := self.declared[viewed]):
            viewed = self._overlapped(buffer, pool, _bits(buffer))
            self.pool_of.setdefault(self.storage(buffer) if viewed is None else viewed, pool)
        elif viewed is None and len(getattr(buffer, "allocated_addr", None) or ()):
            viewed = self._overlapped(buffer, str(buffer.scope()), _columns(buffer))
        if viewed is None:
            self.key(buffer)
        elif not ir.is_buffer(whole := self.declared[viewed]):
            self._viewed[ir.storage(buffer)] = viewed
            self.key(buffer)
        elif not whole.name and buffer.name:
            # A pool's nameless piece goes by the name of its first view.
            self._viewed[ir.storage(buffer)], self.declared[viewed] = viewed, buffer
            self.names.declare(buffer)
        else:
            self._add_view(buffer, viewed)
            if self.names[buffer] != self.names[whole]:
                self._renamed[buffer] = f"{self.names[buffer]} is a view of {self.names[whole]}"

    def _add_view(self, buffer: Any, key: Any) -> None:
        self._viewed[ir.storage(buffer)] = key
        self.names.declare_view(buffer, self.declared[key])

    def _pointee(self, pointer: Any) -> Any:
        """The storage that a pointer leads to; None if it is not known."""
        while (inner := points_to(pointer)) is not None:
            if ir.kind(pointer := inner) == "Load":
                return self.key(ir.target(pointer))
        is_known = ir.kind(pointer) in {"Var", "Buffer"} and self.storage(pointer) in self.declared
        return self.storage(pointer) if is_known else None

    def _overlapped(self, buffer: Any, arena: Any, span: range) -> Any:
        """The storage of earlier buffers in a pool, or in tensor memory, that share its span."""
        spans = self._spans.setdefault(arena, [])
        keys = [
            self.storage(other)
            for other, taken in spans
            if span.start < taken.stop and taken.start < span.stop
        ]
        spans.append((buffer, span))
        if not keys:
            self.local.add(self.storage(buffer))
            return None
        joined = set(keys)
        self._viewed |= {view: keys[0] for view, key in self._viewed.items() if key in joined}
        self._viewed |= dict.fromkeys(keys, keys[0])
        return keys[0]


def _is_pool(holder: Any) -> bool:
    """TIRx carves buffers out of dynamic shared memory, which it declares with no size."""
    return ir.is_buffer(holder) and [ir.integer(size) for size in holder.shape] == [0]


def _bits(buffer: Any) -> range:
    """Where a buffer lies in its pool."""
    start, sizes = ir.integer(buffer.elem_offset), [ir.integer(size) for size in buffer.shape]
    if start is None or None in sizes or len(buffer.strides):
        return _ANYWHERE
    width = _width(buffer)
    return range(start * width, (start + math.prod(filter(None, sizes))) * width)


def _columns(buffer: Any) -> range:
    """Where a buffer lies in a GPU's tensor memory."""
    start = ir.integer(buffer.allocated_addr[0])
    width = ir.integer(buffer.shape[-1]) if len(buffer.shape) == 2 else None
    if start is None or width is None:
        return _ANYWHERE
    return range(start, start + width * _width(buffer) // _COLUMN_BITS)


def _width(buffer: Any) -> int:
    import tvm

    dtype = tvm.DataType(str(buffer.dtype))
    return int(dtype.bits * dtype.lanes)
