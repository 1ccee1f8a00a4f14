"""Which storage a piece of TIR reads and writes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ..syntax import ir
from . import calls
from .buffers import Buffers
from .intrinsics import ELEMENT, NOTHING, READ, TENSOR_MEMORY, UNKNOWN, UPDATE, WRITE

#: An expression, and what is done to the memory that it names or points to.
_Use = tuple[Any, int]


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
        """The storage that the code writes or may write."""
        return self.writes | self.unknown


def statement_access(stmt: Any, buffers: Buffers) -> Access:
    """What a statement touches, without the statements within it."""
    scanner = _Scanner(buffers)
    scanner.add_statement(stmt)
    return scanner.access


def block_access(realize: Any, buffers: Buffers) -> Access:
    """What a block touches, apart from the storage that it allocates for itself."""
    block, scanner, access = realize.block, _Scanner(buffers), Access()
    within = list(ir.statements(realize))
    for stmt in within:
        scanner.add_statement(stmt)
    found = scanner.access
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


class _Scanner:
    """Collects what statements touch."""

    def __init__(self, buffers: Buffers) -> None:
        self.buffers, self.access = buffers, Access()

    def add_statement(self, stmt: Any) -> None:
        name, operands = ir.kind(stmt), ir.operands(stmt)
        if (holders := self.buffers.addresses.computed_by.get(stmt)) is not None:
            self._scan([(each, NOTHING) for each in operands], only_reads=True)
            self.access.writes |= dict.fromkeys(holders)
        elif name == "Store":
            self.access.writes[self.buffers.key(ir.target(stmt))] = None
            # An address that is stored for others to find may be used in any way.
            self._scan([(operands[0], UNKNOWN), *((each, NOTHING) for each in operands[1:])])
        elif name == "Evaluate" and calls.moves_no_data(operands[0]):
            return
        elif tile := calls.tile_of(stmt):
            written = UPDATE if tile.accumulates else WRITE
            self._scan([(each, READ) for each in (*tile.operands, *dict(tile.settings).values())])
            self._scan([(each, written) for each in tile.results])
        else:
            use = UNKNOWN if name == "TilePrimitiveCall" else NOTHING
            self._scan([(each, use) for each in operands])

    def _scan(self, uses: Iterable[_Use], only_reads: bool = False) -> None:
        """With ``only_reads``, the calls within count for what they read, and for no write."""
        seen = set()
        stack = [(expr, use, only_reads) for expr, use in uses][::-1]
        while stack:
            expr, use, only_reads = item = stack.pop()
            if not ir.is_object(expr) or item in seen:
                continue
            seen.add(item)
            if use & TENSOR_MEMORY:
                self.access.add(self.buffers.tensor_memory, use)
                continue
            if ir.kind(expr) == "Call":
                inner = calls.arguments_of_sibling(expr, self.buffers.siblings)
                inner = calls.arguments(expr, use) if inner is None else inner
                if only_reads:
                    inner = [(each, _as_read(used, use)) for each, used in inner]
            elif expr in self.buffers.bound:
                # The `let` has had its effects. What is left is where its value came from.
                inner, only_reads = [(self.buffers.bound[expr], use)], True
            else:
                inner = self._touch(expr, use)
            stack += ((each, used, only_reads) for each, used in reversed(inner))

    def _touch(self, expr: Any, use: int) -> list[_Use]:
        """Note what an expression that is no call touches itself, and return those within it."""
        name, buffers = ir.kind(expr), self.buffers
        if name in {"Var", "Buffer"}:
            if (key := buffers.storage(expr)) in buffers.declared:
                self._add(key, use if ir.is_pointer(buffers.declared[key]) else READ)
            return []
        if name not in {"Load", "Region"}:
            return [(each, use) for each in ir.operands(expr)]
        key = buffers.key(ir.target(expr))
        if name == "Region" or use & ELEMENT:
            self.access.add(key, use)
        else:
            self.access.add(key, READ)
            for pointee in buffers.addresses.held_in(expr):
                self._add(pointee, use)
        return [(each, NOTHING) for each in ir.operands(expr)]

    def _add(self, key: Any, use: int) -> None:
        """A pointer to a pool leads to each of its pieces."""
        self.access.add(key, use)
        for piece, pool in self.buffers.pool_of.items():
            if pool.same_as(key):
                self.access.add(self.buffers.storage(piece), use)


def _as_read(use: int, passed_on: int) -> int:
    """An argument's use without the call's own writes. The use of the call's value stays."""
    if use & ~ELEMENT == passed_on & ~ELEMENT:
        return use
    return use & ~(WRITE | UNKNOWN) | (READ if use & UNKNOWN else NOTHING)
