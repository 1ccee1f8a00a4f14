"""The elements that one statement reads and writes."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from ...indexing import Access, Formula, Loop
from ..common.vendor import vendor
from ..tir.memory import calls
from ..tir.memory.intrinsics import (
    ELEMENT,
    READ,
    TENSOR_MEMORY,
    UNKNOWN,
    UPDATE,
    WRITE,
    intrinsic_of,
)
from ..tir.memory.tiles import Tile, primitive_name
from ..tir.syntax import ir, threads
from .addresses import Addresses, Element, Pointer, width_of
from .formulas import LANE, FormulaWriter, Unknown, known, plus, substituted
from .instructions import ONE_ELEMENT, Extent, extents_of

_USES: dict[int, Literal["read", "write", "unknown"]] = {
    READ: "read",
    WRITE: "write",
    UNKNOWN: "unknown",
}


class Context(NamedTuple):
    """What encloses a statement. Its fields are those of ``Access``."""

    loops: tuple[int, ...] = ()
    conditions: tuple[Formula, ...] = ()
    doubt: str = ""
    together: tuple[int, ...] = ()

    def within(self, loop: int) -> "Context":
        return self._replace(loops=(*self.loops, loop))

    def given(self, condition: Formula | Unknown) -> "Context":
        if isinstance(condition, Unknown):
            return self.doubting(f"a condition depends on {condition}")
        is_new = condition != "1" and condition not in self.conditions
        return self._replace(conditions=(*self.conditions, condition)) if is_new else self

    def unless(self, condition: Formula | Unknown) -> "Context":
        return self.given(condition if isinstance(condition, Unknown) else f"(not {condition})")

    def doubting(self, doubt: str) -> "Context":
        return self._replace(doubt=self.doubt or doubt)


class Touches:
    """Collects the accesses of statements, and the loops that they stand in."""

    def __init__(self, write: FormulaWriter, addresses: Addresses) -> None:
        self.loops: list[Loop] = []
        self.accesses: dict[str, Access] = {}
        #: For each loop that counts threads, the scope that it counts: ``thread``, ``warp``.
        self.scopes: dict[int, str] = {}
        #: Whether a warp has moved rows together, of which single lanes gave the addresses.
        self.moves_rows = False
        self._write, self._addresses = write, addresses
        self._counters: dict[tuple[Formula, int], int] = {}

    def add_loop(self, loop: Loop) -> int:
        self.loops.append(loop)
        return len(self.loops) - 1

    def statement(self, stmt: Any, context: Context) -> None:
        """Add what a statement touches, without the statements within it."""
        if tile := calls.tile_of(stmt):
            self._tile(tile, context)
        elif ir.kind(stmt) == "TilePrimitiveCall":
            doubt = f"TVM does not say what {primitive_name(stmt)} writes"
            for each in (ir.region(e) for e in stmt.args if ir.kind(e) == "Region"):
                self._region(each, UNKNOWN, context.doubting(doubt))
        elif ir.kind(stmt) == "Store":
            self.expression(stmt.value, context)
            self._element(stmt, WRITE, context)
        else:
            for each in ir.operands(stmt):
                self.expression(each, context)

    def expression(self, root: Any, context: Context) -> None:
        pending, seen = [(root, context)], set()
        while pending:
            expr, context = item = pending.pop()
            if ir.is_object(expr) and item not in seen:
                seen.add(item)
                pending += reversed(list(self._visit(expr, context)))

    def _visit(self, expr: Any, context: Context) -> Iterator[tuple[Any, Context]]:
        """Add the accesses of this node itself, and give the expressions in it that are left."""
        kind, operands = ir.kind(expr), ir.operands(expr)
        name = ir.called(expr) if kind == "Call" else ""
        if kind == "Load":
            self._element(expr, READ, context)
        elif name == "if_then_else":
            condition = self._write.attempt(operands[0])
            contexts = context, context.given(condition), context.unless(condition)
            yield from zip(operands, contexts, strict=True)
        elif name in ("masked_load", "masked_store"):
            is_store = name == "masked_store"
            masked = context.given(self._write.attempt(operands[-1]))
            yield from ((each, context) for each in operands[1:])
            self._touch(
                operands[0], operands[1 + is_store : -1], WRITE if is_store else READ, masked
            )
        elif name == "address_of" or calls.addressed_element(expr) is not None:
            yield from ((each, context) for each in ir.operands(operands[0]))
        elif kind == "Call":
            yield from self._call(expr, context)
        else:
            if kind == "Let":
                self._write.bind(expr.var, expr.value)
            yield from ((each, context) for each in operands)

    def _element(self, access: Any, use: int, context: Context) -> None:
        """Add a load or a store, after the loads in its index."""
        indices = ir.indices(access)
        for index in indices:
            self.expression(index, context)
        # Up to TVM 0.25, a load or a store holds its own mask.
        if (mask := getattr(access, "predicate", None)) is not None:
            context = context.given(self._write.attempt(mask))
        self._touch(ir.target(access), indices, use, context)

    def _touch(self, buffer: Any, indices: Sequence[Any], use: int, context: Context) -> None:
        lanes = max((_lanes(each) for each in indices), default=1)
        if lanes == 0:
            context = context.doubting("the length of a vector depends on the machine")
            self._add(buffer, use, context, None)
        else:
            self._indexed(buffer, lambda: self._write.all(indices), use, context, lanes)

    def _indexed(
        self,
        buffer: Any,
        indices: Callable[[], Sequence[Formula]],
        use: int,
        context: Context,
        lanes: int = 1,
    ) -> None:
        if is_variable(buffer):
            return
        drawn = self._addresses.buffers[self._addresses.number(buffer)]
        # An element of a view may be several of the buffer's own.
        context, later = self._counting(context, width_of(buffer.dtype) // width_of(drawn.dtype))
        context, lane = self._counting(context, lanes)
        try:
            element = self._addresses.element(buffer, indices(), later)
        except Unknown as unknown:
            self._add(buffer, use, context._replace(doubt=f"the index depends on {unknown}"), None)
        else:
            self._add(buffer, use, context, element, lane)

    def _counting(self, context: Context, count: int | Formula) -> tuple[Context, Formula]:
        """The context within a nameless loop of so many turns, and that loop's variable."""
        if str(count) in ("0", "1"):
            return context, "0"
        key = str(count), len(context.loops)
        if key not in self._counters:
            self._counters[key] = self.add_loop(Loop("", stop=str(count)))
        variable = f"v{self._counters[key]}"
        context = context.within(self._counters[key])
        return context if str(count).isdecimal() else context.given(
            f"({variable} < {count})"
        ), variable

    def _add(
        self, buffer: Any, use: int, context: Context, element: Element | None, lane: Formula = "0"
    ) -> None:
        def in_lane(formula: Formula) -> Formula:
            return substituted(formula, {LANE: lane}) if LANE in formula else formula

        if is_variable(buffer):
            return
        number, indices, place = element or Element(self._addresses.number(buffer))
        for bit in (bit for bit in _USES if use & bit):
            access = Access(
                number,
                _USES[bit],
                context.loops,
                tuple(map(in_lane, indices)),
                {axis: in_lane(formula) for axis, formula in place.items()},
                tuple(map(in_lane, context.conditions)),
                context.doubt,
                context.together,
            )
            self.accesses.setdefault(repr(access), access)

    def _region(self, region: ir.Region, use: int, context: Context) -> None:
        offsets: list[Formula | Unknown] = []
        for size in map(self._write.attempt, region.extents):
            if isinstance(size, Unknown):
                offsets.append(size)
            else:
                context, offset = self._counting(context, size)
                offsets.append(offset)

        def indices() -> list[Formula]:
            pairs = zip(region.starts, offsets, strict=True)
            return [plus(self._write(start), known(offset)) for start, offset in pairs]

        self._indexed(region.buffer, indices, use, context)

    def _tile(self, tile: Tile, context: Context) -> None:
        doubt = tile.doubt if tile.is_known else f"we do not know what {tile.title} does"
        context = context.doubting(doubt)
        written = UPDATE if tile.accumulates else WRITE
        uses = [(e, READ) for e in tile.operands] + [(e, written) for e in tile.results]
        for operand, use in uses:
            if isinstance(operand, ir.Region):
                self._region(operand, use, self.shared(context, tile.scope))
            else:
                self.expression(operand, context)

    def shared(self, context: Context, scope: str) -> Context:
        """The context of work that the threads of one warp, block or other scope do together."""
        finer = (e for e in context.loops if threads.is_finer(self.scopes.get(e, "kernel"), scope))
        return context._replace(together=tuple(finer))

    def _call(self, call: Any, context: Context) -> Iterator[tuple[Any, Context]]:
        """Add what a call does through its arguments, and give those that it evaluates."""
        if intrinsic_of(call) is None and ir.kind(call.op) == "Op":
            # An intrinsic that we do not know may take an element for the start of a region.
            doubt = f"it is an operand of {ir.called(call)}, which is not known"
            for load in (e for e in ir.operands(call) if ir.is_object(e) and ir.kind(e) == "Load"):
                self._add(ir.target(load), UNKNOWN, context._replace(doubt=doubt), None)
        is_arithmetic = calls.effect_of(call).is_arithmetic
        uses, extents = enumerate(calls.arguments(call, READ)), extents_of(call)
        # An instruction names its result first, but reads before it writes.
        for position, (argument, use) in sorted(uses, key=lambda each: each[1][1] & WRITE):
            if use & ELEMENT and ir.kind(argument) == "Load":
                self._element(argument, use, context)
                continue
            if use & TENSOR_MEMORY:
                self._in_tensor_memory(use, context)
            elif use & WRITE or (use and not is_arithmetic):
                self._through_pointer(call, argument, extents.get(position), use, context)
            yield argument, context

    def _in_tensor_memory(self, use: int, context: Context) -> None:
        doubt = "an instruction addresses tensor memory by number"
        for buffer in self._addresses.in_tensor_memory():
            self._add(buffer, use, context._replace(doubt=doubt), None)

    def _through_pointer(
        self, call: Any, argument: Any, extent: Extent | None, use: int, context: Context
    ) -> None:
        if not (buffers := self._addresses.buffers_behind(argument)):
            return
        doubt = f"its address is given to {ir.callee_name(call)}"
        if ir.kind(argument) == "Call" and (
            ir.called(argument) == "tvm_access_ptr" or calls.effect_of(argument).mask is not None
        ):
            use = calls.arguments(argument, use)[0][1] & ~ELEMENT
        if self._addresses.is_matched(buffer := buffers[0]):
            # A tensor intrinsic works on the whole of the region that its block matches.
            whole = ir.Region(buffer, (0,) * len(buffer.shape), tuple(buffer.shape))
            self._region(
                whole, use, context if calls.effect_of(call).work else context.doubting(doubt)
            )
            return
        try:
            pointer = self._addresses.pointer(argument)
            if extent and (not extent.lanes or "laneid" in self._addresses.thread_axes):
                if extent.offset is not None:
                    pointer = self._addresses.moved(argument, extent.offset)
                bits = pointer.width if extent.bits == ONE_ELEMENT else extent.bits
                self._span(pointer, bits, use, self._where(extent, context))
                return
        except Unknown as unknown:
            if not calls.effect_of(call).is_opaque:
                doubt = f"the address depends on {unknown}"
        self._anywhere(argument, use, context, doubt)

    def _where(self, extent: Extent, context: Context) -> Context:
        """The context of the threads whose address an instruction uses."""
        if extent.condition is not None:
            context = context.given(self._write.attempt(extent.condition))
        if extent.lanes:
            self.moves_rows = True
            context = context.given(f"({self._addresses.thread_axes['laneid']} < {extent.lanes})")
        return context

    def _span(self, pointer: Pointer, bits: int, use: int, context: Context) -> None:
        if not is_variable(pointer.buffer):
            drawn = self._addresses.buffers[self._addresses.number(pointer.buffer)]
            context, later = self._counting(context, bits // width_of(drawn.dtype))
            self._add(pointer.buffer, use, context, self._addresses.element_at(pointer, later))

    def _anywhere(self, pointer: Any, use: int, context: Context, doubt: str) -> None:
        for buffer in self._addresses.buffers_behind(pointer):
            self._add(buffer, use, context._replace(doubt=doubt), None)


def is_variable(buffer: Any) -> bool:
    """True for a thread's own scalar, which TIRx keeps in a buffer of one element."""
    return all(ir.integer(size) == 1 for size in buffer.shape) and is_own(buffer)


def is_own(buffer: Any) -> bool:
    """True for a buffer of which each thread has its own."""
    return buffer.scope() in ("local", vendor().variable_scope)


def _lanes(index: Any) -> int:
    """The length of a vector; 0 if it is scalable."""
    _, _, lanes = ir.dtype(index).partition("x")
    return int(lanes) if lanes.isdecimal() else 0 if lanes else 1
