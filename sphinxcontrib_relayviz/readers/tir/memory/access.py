"""Which storage a piece of TIR reads and writes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ..syntax import ir
from . import calls
from .buffers import Buffers
from .calls import READ, UNKNOWN, WRITE


@dataclass
class Access:
    """The storage that some code touches, in order of appearance. The values mean nothing."""

    reads: dict[Any, None] = field(default_factory=dict)
    writes: dict[Any, None] = field(default_factory=dict)
    #: Storage whose address goes to an opaque call, which may read it, write it or do both.
    unknown: dict[Any, None] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.reads or self.writes or self.unknown)

    def add(self, key: Any, use: int) -> None:
        for bit, keys in ((READ, self.reads), (WRITE, self.writes), (UNKNOWN, self.unknown)):
            if use & bit:
                keys[key] = None

    def drop(self, key: Any) -> None:
        for keys in (self.reads, self.writes, self.unknown):
            keys.pop(key, None)

    def changed(self) -> dict[Any, None]:
        """What it writes or may write."""
        return self.writes | self.unknown


def statement_access(stmt: Any, buffers: Buffers) -> Access:
    """What a statement touches, without the statements within it."""
    access = Access()
    _add_statement(stmt, buffers, access)
    return access


def block_access(realize: Any, buffers: Buffers) -> Access:
    """What a block touches, apart from the storage that it allocates for itself."""
    block, found, access = realize.block, Access(), Access()
    within = list(ir.statements(realize))
    for stmt in within:
        _add_statement(stmt, buffers, found)
    for regions, use in ((block.reads, READ), (block.writes, WRITE)):
        for region in ir.members(regions):
            access.add(buffers.key(ir.target(region)), use)
    # A script that declares nothing gets every bare pointer as both read and written.
    tells = not all(key in access.reads and key in access.writes for key in found.unknown)
    for key in found.unknown:
        if not (tells and (key in access.reads or key in access.writes)):
            access.drop(key)
            access.unknown[key] = None
    access.reads |= found.reads
    access.writes |= found.writes
    for holder in (holder for stmt in within for holder in ir.allocated(stmt)):
        access.drop(buffers.storage(holder))
    return access


def _add_statement(stmt: Any, buffers: Buffers, access: Access) -> None:
    uses = [(expr, UNKNOWN if ir.kind(expr) != "Load" else READ) for expr in ir.operands(stmt)]
    match ir.kind(stmt):
        case "Store":
            access.writes[buffers.key(ir.target(stmt))] = None
        case "LetStmt" if stmt.var not in buffers.bound:
            uses = []
        case "TilePrimitiveCall":
            if tile := calls.tile_operands(stmt):
                written = WRITE | (READ if tile.accumulates else 0)
                uses = [(each, READ) for each in tile.operands]
                uses += ((each, written) for each in tile.results)
            # Such as the barrier that an asynchronous copy signals.
            uses += ((each, UNKNOWN) for each in stmt.config.values() if ir.kind(each) != "Load")
    _scan(uses, buffers, access)


def _scan(uses: Iterable[tuple[Any, int]], buffers: Buffers, access: Access) -> None:
    """Each expression comes with what is done to the memory that it names or points to."""
    seen = set()
    stack = list(uses)[::-1]
    while stack:
        expr, use = item = stack.pop()
        if not ir.is_object(expr) or item in seen:
            continue
        seen.add(item)
        match ir.kind(expr):
            case "Var" | "Buffer":
                if (key := buffers.storage(expr)) in buffers.declared:
                    access.add(key, use if ir.is_pointer(buffers.declared[key]) else READ)
                    for piece in (
                        each for each, pool in buffers.pool_of.items() if pool.same_as(key)
                    ):
                        access.add(buffers.storage(piece), use)
                elif expr in buffers.bound:
                    stack.append((buffers.bound[expr], READ))
                continue
            case "Load" | "Region":
                access.add(buffers.key(ir.target(expr)), use)
                inner = [(each, READ) for each in ir.operands(expr)]
            case "Call":
                inner = calls.arguments(expr, ir.called(expr), use)
            case _:
                inner = [(e, READ if ir.kind(e) == "Load" else use) for e in ir.operands(expr)]
        stack += reversed(inner)
