"""Follows addresses through pointer arithmetic, variables and descriptors to their buffers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..syntax import ir
from . import calls
from .intrinsics import WRITE

if TYPE_CHECKING:
    from .buffers import Buffers


class Addresses:
    """Knows which local variables hold an address, and of what."""

    def __init__(self, buffers: Buffers) -> None:
        self._buffers = buffers
        #: For each storage that holds addresses: the storage that they point into, each with
        #: the index at which it is held, or None if that varies.
        self.held: dict[Any, list[tuple[Any, int | None]]] = {}
        #: The statements that only work out an address, and the storage that they keep it in.
        self.computed_by: dict[Any, list[Any]] = {}

    def pointees(self, root: Any) -> list[Any]:
        """The storage that an expression may point into. Empty for a plain number."""
        buffers, found, seen = self._buffers, [], set()
        stack = [root]
        while stack:
            if not ir.is_object(expr := stack.pop()) or expr in seen:
                continue
            seen.add(expr)
            name = ir.kind(expr)
            if name in {"Var", "Buffer"}:
                key = buffers.storage(expr)
                if key in buffers.declared and ir.is_pointer(buffers.declared[key]):
                    found.append(key)
                stack.append(buffers.bound.get(expr))
            elif name == "Load":
                found += self.held_in(expr)
            elif (element := calls.addressed_element(expr)) is not None:
                found.append(buffers.key(ir.target(element)))
            elif name != "Call" or calls.effect_of(expr).is_arithmetic:
                stack += reversed(ir.operands(expr))
        return list(dict.fromkeys(map(buffers.resolved, found)))

    def held_in(self, load: Any) -> list[Any]:
        """The storage that a loaded number may point into."""
        if not (held := self.held.get(self._buffers.storage(ir.target(load)))):
            return []
        index = _constant_index(load)
        found = (key for key, at in held if index is None or at in (None, index))
        return list(map(self._buffers.resolved, found))

    def learn_store(self, store: Any) -> None:
        holder = ir.target(store)
        key = self._buffers.key(holder)
        if key in self._buffers.local and "float" not in str(holder.dtype):
            self._hold(store, [(key, _constant_index(store))], self.pointees(store.value))

    def learn_call(self, stmt: Any) -> None:
        """Note a call that puts an address into a register, a descriptor or a tensor map."""
        if not (effect := calls.effect_of(stmt.value)).is_arithmetic:
            return
        args = ir.operands(stmt.value)
        written = [at for at, use in effect.uses_of(args).items() if use & WRITE]
        sources = (each for at, each in enumerate(args) if at not in written)
        pointees = [key for each in sources for key in self.pointees(each)] if written else []
        holders: list[tuple[Any, int | None]] = []
        for each in (args[at] for at in written):
            if ir.kind(each) == "Load":
                holders.append((self._buffers.key(ir.target(each)), _constant_index(each)))
            elif found := self.pointees(each):
                holders += ((key, None) for key in found)
            elif pointees:
                # A tensor map has no buffer, so its handle stands for the tensor from now on.
                for handle in ir.variables(each):
                    self._buffers.add_pointer(handle, pointees[0])
                self.computed_by[stmt] = []
        self._hold(stmt, holders, pointees)

    def _hold(self, stmt: Any, holders: list[tuple[Any, int | None]], pointees: list[Any]) -> None:
        if holders and pointees:
            self.computed_by[stmt] = [key for key, _ in holders]
            for key, index in holders:
                self.held.setdefault(key, []).extend((each, index) for each in pointees)


def _constant_index(access: Any) -> int | None:
    indices = ir.indices(access)
    return ir.integer(indices[0]) if len(indices) == 1 else None
