"""The buffers of a TIR function, and which of them are views of the same storage."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from . import ir
from .calls import POINTER_FORMS
from .formula import NameTable

#: The bits in one cell of a GPU's tensor memory, which is addressed by column.
_COLUMN_BITS = 32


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
        self._columns: dict[Any, range] = {}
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
            self.names.declare(holder)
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
        if viewed is None and len(getattr(buffer, "allocated_addr", None) or ()):
            viewed = self._overlapped(buffer)
        if viewed is not None and ir.is_buffer(self.declared[viewed]):
            self._add_view(buffer, viewed)
            name, whole = self.names[buffer], self.names[self.declared[viewed]]
            if name != whole:
                self._renamed[buffer] = f"{name} is a view of {whole}"
        else:
            if viewed is not None:
                self._viewed[ir.storage(buffer)] = viewed
            self.key(buffer)

    def _add_view(self, buffer: Any, key: Any) -> None:
        self._viewed[ir.storage(buffer)] = key
        self.names.declare_view(buffer, self.declared[key])

    def _pointee(self, pointer: Any) -> Any:
        """The storage that a pointer leads to; None if it is not known."""
        while ir.kind(pointer) == "Call" and ir.called(pointer) in POINTER_FORMS:
            pointer = pointer.args[POINTER_FORMS[ir.called(pointer)]]
        if ir.kind(pointer) == "Load":
            return self.key(ir.target(pointer))
        is_known = ir.kind(pointer) in {"Var", "Buffer"} and self.storage(pointer) in self.declared
        return self.storage(pointer) if is_known else None

    def _overlapped(self, buffer: Any) -> Any:
        """The storage of an earlier buffer in tensor memory that this one may overlap."""
        import tvm

        start = ir.integer(buffer.allocated_addr[0])
        width = ir.integer(buffer.shape[-1]) if len(buffer.shape) == 2 else None
        if start is None or width is None:
            own = range(1 << 32)
        else:
            own = range(start, start + width * tvm.DataType(buffer.dtype).bits // _COLUMN_BITS)
        for key, other in self._columns.items():
            is_alike = self.declared[key].scope() == buffer.scope()
            if is_alike and own.start < other.stop and other.start < own.stop:
                return key
        self._columns[self.storage(buffer)] = own
        return None
