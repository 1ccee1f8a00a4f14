"""The buffers of a TIR function, and which of them a piece of code reads and writes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from . import ir
from .formula import NameTable

_READ, _WRITE = 1, 2


@dataclass
class Access:
    """Storage that is read and written, in order of appearance. The values mean nothing."""

    reads: dict[Any, None] = field(default_factory=dict)
    writes: dict[Any, None] = field(default_factory=dict)


class Buffers:
    """Knows each piece of storage by the first buffer declared on it, whatever views it has."""

    def __init__(self, function: Any) -> None:
        self.names = NameTable()
        #: The buffer, or the scalar parameter, for each storage.
        self.declared: dict[Any, Any] = {}
        #: The storage that the function allocates for itself.
        self.local: set[Any] = set()
        self._viewed: dict[Any, Any] = {}
        self._bound: dict[Any, list[Any]] = {}
        for param in ir.parameters(function):
            self._declare(param)
        for stmt in ir.statements(function.body):
            self._learn(stmt)

    def storage(self, holder: Any) -> Any:
        key = ir.storage(holder)
        return self._viewed.get(key, key)

    def access(self, stmts: Iterable[Any], context: Iterable[Any] = ()) -> Access:
        """What the statements touch, without those within them, and the ``context`` expressions."""
        access = Access()
        self._scan(context, access)
        for stmt in stmts:
            if ir.kind(stmt) == "BlockRealize":
                access.reads.update({self._key(ir.target(r)): None for r in stmt.block.reads})
                access.writes.update({self._key(ir.target(r)): None for r in stmt.block.writes})
            elif ir.kind(stmt) == "Store":
                access.writes[self._key(ir.target(stmt))] = None
            self._scan(ir.operands(stmt), access)
        return access

    def outside(self, block: Any, context: Iterable[Any]) -> Access:
        """What a block touches, apart from the storage that it allocates for itself."""
        within = list(ir.statements(block))
        access = self.access(within, context)
        for holder in (holder for stmt in within for holder in ir.allocated(stmt)):
            access.reads.pop(self.storage(holder), None)
            access.writes.pop(self.storage(holder), None)
        return access

    def _scan(self, roots: Iterable[Any], access: Access) -> None:
        pointers: dict[Any, None] = {}
        understood = set()
        for expr in ir.expressions(*roots):
            name = ir.called(expr) if ir.kind(expr) == "Call" else ir.kind(expr)
            if name == "tvm_access_ptr":
                key, mask = self.storage(expr.args[1]), ir.integer(expr.args[4]) or _READ | _WRITE
                understood.add(key)
                if key in self.declared and mask & _READ:
                    access.reads[key] = None
                if key in self.declared and mask & _WRITE:
                    access.writes[key] = None
            elif name == "address_of" and ir.kind(expr.args[0]) == "Load":
                pointers[self._key(ir.target(expr.args[0]))] = None
                understood.add(expr.args[0])
            elif name in {"BufferRegion", "TensorRegion"}:
                pointers[self._key(ir.target(expr))] = None
            elif name == "Load" and expr not in understood:
                access.reads[self._key(ir.target(expr))] = None
            elif name == "Var" and (key := self.storage(expr)) in self.declared:
                (pointers if ir.is_buffer(self.declared[key]) else access.reads)[key] = None
            elif name == "Var":
                access.reads.update(dict.fromkeys(self._bound.get(expr, ())))
        # TIR does not say what a call does with a bare pointer. By custom, its result comes last.
        unknown = [key for key in pointers if key not in understood and key not in access.writes]
        if unknown and not access.writes:
            access.writes[unknown.pop()] = None
        access.reads.update(dict.fromkeys(unknown))

    def _key(self, buffer: Any) -> Any:
        self._declare(buffer)
        return self.storage(buffer)

    def _declare(self, holder: Any) -> None:
        if (key := self.storage(holder)) not in self.declared or (
            ir.is_buffer(holder) and not ir.is_buffer(self.declared[key])
        ):
            self.declared[key] = holder
            self.names.declare(holder)

    def _learn(self, stmt: Any) -> None:
        for holder in ir.allocated(stmt):
            self.local.add(self._key(holder))
        match ir.kind(stmt):
            case "BlockRealize":
                for match in stmt.block.match_buffers:
                    self._viewed[ir.storage(match.buffer)] = self._key(ir.target(match.source))
            case "DeclBuffer":
                viewed = self.storage(getattr(stmt, "data", stmt.buffer))
                if viewed in self.declared and ir.is_buffer(self.declared[viewed]):
                    self._viewed[ir.storage(stmt.buffer)] = viewed
                    self.names.assign(stmt.buffer, self.names[self.declared[viewed]])
                else:
                    self._declare(stmt.buffer)
            case "LetStmt":
                self._bound[stmt.var] = list(self.access([stmt]).reads)
            case "Store":
                self._declare(ir.target(stmt))
