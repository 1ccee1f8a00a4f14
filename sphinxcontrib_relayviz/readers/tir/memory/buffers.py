"""The buffers of a TIR function, and which of them are views of the same storage."""

import math
from collections.abc import Iterable
from typing import Any

from ...common.vendor import vendor
from ..syntax import ir
from ..syntax.names import NameTable
from . import calls
from .addresses import Addresses
from .intrinsics import NOTHING, TENSOR_MEMORY

#: The bits in one cell of a GPU's tensor memory, which is addressed by column.
_COLUMN_BITS = 32
#: Its lanes and columns.
_TENSOR_MEMORY_SHAPE = (128, 512)
_ANYWHERE = range(1 << 62)


class Buffers:
    """Knows each piece of storage by the first buffer declared on it, whatever views it has."""

    def __init__(
        self, parameters: Iterable[Any], body: Any, siblings: calls.Siblings = lambda name: None
    ) -> None:
        self.siblings = siblings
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
        self._pointers: dict[Any, Any] = {}
        self.addresses = Addresses(self)
        #: All of a GPU's tensor memory, if an instruction addresses it by number.
        self.tensor_memory: Any = None
        #: The storage of each parameter.
        self.parameters = [self.key(param) for param in parameters]
        for stmt in ir.statements(body):
            self._learn(stmt)
        if vendor().has_undeclared_views:
            self._declare_views(body)

    def storage(self, holder: Any) -> Any:
        """What identifies the memory of a buffer or a pointer, the same for all its views."""
        return self.resolved(ir.storage(holder))

    def resolved(self, key: Any) -> Any:
        """The storage that a key has become a part of, or else that key."""
        return self._viewed.get(key, key)

    def add_pointer(self, variable: Any, key: Any) -> None:
        """Note that a variable points into this storage."""
        self._viewed[variable] = key
        self._pointers[variable] = key
        self.bound.pop(variable, None)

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
        """A note for each view and pointer in the statements, which names its buffer."""
        if not self._renamed and not self._pointers:
            return []
        roots = [e for stmt in statements for e in (stmt, *ir.expressions(*ir.operands(stmt)))]
        used = (ir.target(e) if ir.kind(e) in {"Store", "Load", "Region"} else e for e in roots)
        return list(dict.fromkeys(filter(None, map(self._view_note, used))))

    def _view_note(self, holder: Any) -> str:
        if holder not in self._pointers:
            return self._renamed.get(holder, "")
        whole = self.names[self.declared[self.resolved(self._pointers[holder])]]
        return f"{holder.name} points into {whole}" if holder.name not in {"", whole} else ""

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
                    self.add_pointer(stmt.var, key)
                else:
                    self.bound[stmt.var] = stmt.value
            case "Store":
                self.addresses.learn_store(stmt)
            case "Evaluate" if ir.kind(stmt.value) == "Call":
                self.addresses.learn_call(stmt)
                uses = (use for _, use in calls.arguments(stmt.value, NOTHING))
                if self.tensor_memory is None and any(use & TENSOR_MEMORY for use in uses):
                    self._join_tensor_memory()

    def _declare_views(self, body: Any) -> None:
        """Declare each buffer that the body uses under another name than that of its storage."""
        roots = (
            e for stmt in ir.statements(body) for e in (stmt, *ir.expressions(*ir.operands(stmt)))
        )
        used = dict.fromkeys(ir.target(e) for e in roots if ir.kind(e) in {"Store", "Load"})
        for buffer in used:
            whole = self.declared.get(self.storage(buffer), buffer)
            if (
                ir.is_buffer(whole)
                and self.names[buffer] == self.names[whole]
                and buffer.name != whole.name
            ):
                self._declare(buffer, None)

    def _join_tensor_memory(self) -> None:
        """An address in tensor memory is only a number, so its buffers become one storage."""
        pieces = [buffer for buffer, _ in self._spans.get("tmem", ())]
        whole = pieces[0] if pieces else _whole_tensor_memory()
        self._overlapped(whole, "tmem", _ANYWHERE)
        self.tensor_memory = self.key(whole)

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
        """The storage that a pointer leads to. None if that is unknown, or one of several."""
        found = self.addresses.pointees(pointer)
        return found[0] if len(found) == 1 else None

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


def _whole_tensor_memory() -> Any:
    """A buffer that stands for tensor memory, in a kernel that declares none."""
    from tvm import tirx

    return tirx.decl_buffer(_TENSOR_MEMORY_SHAPE, "uint32", "tmem", scope="tmem")


def _is_pool(holder: Any) -> bool:
    """TIRx carves buffers out of dynamic shared memory, which it declares with no size."""
    return ir.is_buffer(holder) and [ir.integer(size) for size in holder.shape] == [0]


def _bits(buffer: Any) -> range:
    """The bits that a buffer takes up in its pool."""
    start, sizes = ir.integer(buffer.elem_offset), [ir.integer(size) for size in buffer.shape]
    if start is None or None in sizes or len(buffer.strides):
        return _ANYWHERE
    width = _width(buffer)
    return range(start * width, (start + math.prod(filter(None, sizes))) * width)


def _columns(buffer: Any) -> range:
    """The columns that a buffer takes up in a GPU's tensor memory."""
    start = ir.integer(buffer.allocated_addr[0])
    width = ir.integer(buffer.shape[-1]) if len(buffer.shape) == 2 else None
    if start is None or width is None:
        return _ANYWHERE
    return range(start, start + width * _width(buffer) // _COLUMN_BITS)


def _width(buffer: Any) -> int:
    import tvm

    dtype = tvm.DataType(str(buffer.dtype))
    return int(dtype.bits * dtype.lanes)
