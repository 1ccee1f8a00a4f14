"""The stores of a TIR function, each with the loops, axes and conditions around it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..memory import calls
from ..memory.access import statement_access
from ..memory.buffers import Buffers
from ..memory.intrinsics import named
from ..syntax import captions, ir, threads
from .terms import Term, TermTable, extent_of, flattened, parts
from .tiles import region_load, tile_value
from .values import ELEMENTWISE

#: Calls that do no more than their arguments show.
_PLAIN = {*ELEMENTWISE, "number", "variable", "load", "opaque", "Shuffle", "reinterpret", "fma"}


@dataclass(frozen=True)
class Space:
    """The points at which a statement runs."""

    #: The extent of each variable, all of which count from zero.
    axes: Mapping[int, Term] = field(default_factory=dict)
    guards: tuple[Term, ...] = ()
    #: In a block, whose own axes are in ``axes``: the loops that are bound to them.
    loops: Space | None = None
    #: The axes that were around the block and are not bound to its own.
    unbound: frozenset[int] = frozenset()
    #: Why the points cannot be counted; empty if they can.
    doubt: str = ""

    def within(self, axis: Term, extent: Term) -> Space:
        doubt = self.doubt or ("a loop whose length depends on data" if extent.has_load else "")
        loops = self.loops and self.loops.within(axis, extent)
        return replace(self, axes={**self.axes, axis.leaf: extent}, loops=loops, doubt=doubt)

    def where(self, test: Term) -> Space:
        if test.has_load:
            return replace(self, doubt=self.doubt or "a branch that depends on data")
        return replace(self, guards=(*self.guards, *flattened(test, "And")))


@dataclass(frozen=True)
class Assignment:
    """``target = value`` at each point of a space."""

    #: The statement, or the TE operation, that it comes from.
    origin: Any
    #: A load of the element.
    target: Term
    value: Term
    space: Space
    #: True where each load is a whole tile, given by its last element.
    is_tiled: bool = False
    #: What it calls that may do any arithmetic.
    opaque: str = ""


def axis_term(table: TermTable, variable: Any, start: Any, step: Any = None) -> Term:
    """A counter from zero, in terms of which the variable is from now on."""
    value = counter = table.counter()
    if step is not None and ir.integer(step) != 1:
        value = table.make("Mul", value, table.term(step))
    if start is not None and ir.integer(start) != 0:
        value = table.make("Add", value, table.term(start))
    table.bind(variable, value)
    return counter


class AssignmentFinder:
    """Lists the assignments in statements."""

    def __init__(self, table: TermTable, buffers: Buffers) -> None:
        self.table, self.buffers = table, buffers
        self._threads: dict[str, Term] = {}
        self._scope_ids: list[tuple[threads.ScopeIds, list[tuple[Term, Term]]]] = []

    def find(self, body: Any) -> Iterator[Assignment]:
        jumps = any(map(ir.is_jump, ir.statements(body)))
        stack = [(body, Space(doubt="a break or an early return" if jumps else ""))]
        while stack:
            stmt, space = stack.pop()
            if captions.is_action(stmt):
                yield from self._actions(stmt, space)
            elif ir.kind(stmt) != "BlockRealize":
                if ir.kind(stmt) != "SeqStmt":
                    yield from self._opaque(stmt, space)
                stack += reversed(self._children(stmt, space))
            else:
                space, start = self._block_spaces(stmt, space)
                if tile := self._tensorized(stmt, space):
                    yield tile
                    continue
                stack.append((stmt.block.body, space))
                if stmt.block.init is not None:
                    stack.append((stmt.block.init, start))

    def _children(self, stmt: Any, space: Space) -> list[tuple[Any, Space]]:
        table, inner = self.table, ir.substatements(stmt)
        match ir.kind(stmt):
            case "For":
                extent, step = table.term(stmt.extent), ir.loop_step(stmt)
                if step is not None and ir.integer(step) != 1:
                    padded = table.make("Add", extent, table.term(step - 1))
                    extent = table.make("FloorDiv", padded, table.term(step))
                space = space.within(axis_term(table, stmt.loop_var, stmt.min, step), extent)
            case "AttrStmt" if ir.is_thread_launch(stmt):
                space = self._launch(stmt, space)
            case "While":
                space = replace(space, doubt="a while loop")
            case "IfThenElse":
                test = table.term(stmt.condition)
                tests = test, table.make("Not", test)
                return [(each, space.where(t)) for each, t in zip(inner, tests, strict=False)]
            case "LetStmt":
                table.bind(stmt.var, table.term(stmt.value))
            case "ScopeIdDefStmt":
                ids = threads.scope_ids(stmt)
                axes = [axis_term(table, each, None) for each in ids.variables]
                extents = map(table.term, ids.extents)
                self._scope_ids.append((ids, list(zip(axes, extents, strict=False))))
        return [(each, space) for each in inner]

    def _launch(self, stmt: Any, space: Space) -> Space:
        tag = str(stmt.node.thread_tag) if stmt.attr_key == "thread_extent" else ""
        if tag in self._threads and self._threads[tag].leaf in space.axes:
            # Launched again within itself, it is the same thread.
            self.table.bind(stmt.node.var, self._threads[tag])
            return space
        axis = axis_term(self.table, stmt.node.var, None)
        if tag:
            self._threads[tag] = axis
        return space.within(axis, self.table.term(stmt.value))

    def _block_spaces(self, realize: Any, around: Space) -> tuple[Space, Space]:
        """The points of a block's body, and those of its ``init``.

        They are those of its own axes, which splitting, fusing and moving its loops leave alone.
        """
        table, declared = self.table, ir.members(realize.block.iter_vars)
        if ir.integer(realize.predicate) != 1:
            around = around.where(table.term(realize.predicate))
        if not declared:
            return around, around
        values = [table.term(each) for each in ir.members(realize.iter_values)]
        bound = frozenset().union(*(value.variables for value in values))
        axes = {axis: extent for axis, extent in around.axes.items() if axis not in bound}
        unbound, spatial = frozenset(axes), dict(axes)
        own = {}
        for axis, value in zip(declared, values, strict=True):
            counter = axis_term(table, axis.var, axis.dom.min)
            if value.variables:
                own[value] = table.term(axis.var)
            axes[counter.leaf] = table.term(axis.dom.extent)
            table.behind[counter.leaf] = bound
            if axis.iter_type != ir.REDUCTION:
                spatial[counter.leaf] = axes[counter.leaf]
        restated = (table.replaced(test, own) for test in around.guards)
        guards = tuple(test for test in restated if not test.variables & bound & around.axes.keys())
        space = Space(axes, guards, around, unbound, around.doubt)
        return space, replace(space, axes=spatial)

    def _actions(self, stmt: Any, space: Space) -> Iterator[Assignment]:
        table = self.table
        if ir.kind(stmt) == "Store":
            indices = ir.indices(stmt)
            target = table.load(ir.target(stmt), *map(table.term, indices))
            if table.lane.leaf in target.variables:
                lanes = ir.dtype(stmt.value).partition("x")[2]
                space = space.within(table.lane, table.number(int(lanes) if lanes.isdigit() else 1))
            value, hidden = table.term(stmt.value), ""
            if unusual := [term for term in parts(value) if term.op not in _PLAIN]:
                yield from self._opaque(stmt, space)
                # An instruction such as a dot product takes two values, and adds to a third.
                combines = any(sum(each.has_load for each in term.args) > 1 for term in unusual)
                if combines and target in parts(value):
                    hidden = calls.hidden_work(stmt)
            yield Assignment(stmt, target, value, self._per(space, "thread"), opaque=hidden)
        elif ir.kind(stmt) == "TilePrimitiveCall" and (tile := tile_value(stmt, table)):
            yield Assignment(stmt, *tile, self._per(space, threads.executor(stmt)), is_tiled=True)
        else:
            yield from self._opaque(stmt, space)

    def _per(self, space: Space, scope: str) -> Space:
        """A TIRx statement runs once for each thread, warp or block of the kernel."""
        if not self._scope_ids:
            return space
        links = threads.instances([ids for ids, _ in self._scope_ids], scope)
        if links is None:
            return replace(space, doubt=space.doubt or "a number of threads that is not given")
        positions, factor = links
        for axis, extent in (each for at in positions for each in self._scope_ids[at][1]):
            space = space.within(axis, extent)
        return space.within(self.table.counter(), self.table.number(factor))

    def _opaque(self, stmt: Any, space: Space) -> Iterator[Assignment]:
        """For each buffer that a call may write, an assignment of no known kind."""
        called = calls.calls_in(stmt)
        if not called and ir.kind(stmt) != "TilePrimitiveCall":
            return
        access, table = statement_access(stmt, self.buffers), self.table
        name = calls.hidden_work(stmt)
        value = table.make("opaque", *self._loads(access.reads | access.unknown))
        for target in self._loads(access.changed()):
            if ir.kind(stmt) != "Store" or access.unknown or len(access.writes) > 1:
                yield Assignment(stmt, target, value, space, opaque=name)

    def _loads(self, keys: Mapping[Any, None]) -> list[Term]:
        return [self.table.load(self.buffers.declared[key]) for key in keys]

    def _tensorized(self, realize: Any, space: Space) -> Assignment | None:
        """What a block of intrinsics does, as its regions and the intrinsics tell."""
        block, table = realize.block, self.table
        if not len(block.match_buffers) or len(block.writes) != 1 or block.init is not None:
            return None
        if not ir.is_innermost_block(realize):
            return None
        roots = [each for stmt in ir.statements(block.body) for each in ir.operands(stmt)]
        names = {ir.called(each) for each in ir.expressions(*roots) if ir.kind(each) == "Call"}
        works = {found.work for name in names if (found := named(f"tir.{name}"))} - {""}
        target, result = region_load(block.writes[0], table)
        regions = [region_load(each, table) for each in block.reads]
        sources = [each for each in regions if each[0].leaf.key != target.leaf.key]
        loads = [load for load, _ in sources]
        if works == {"fill"} and not sources:
            value = table.number(0)
        elif works == {"copy"} and len(sources) == 1:
            value = loads[0]
        elif len(sources) == 2 and ("product" in works or _is_microkernel(block, names)):
            # The tiles have m·k, k·n and m·n elements.
            square = math.prod(map(extent_of, (*result, *sources[0][1], *sources[1][1])))
            if math.isqrt(square) ** 2 != square:
                return None
            product = table.make("product", *loads, table.number(math.isqrt(square)))
            value = table.make("Add", target, product)
        else:
            return None
        return Assignment(realize, target, value, space, is_tiled=True)


def _is_microkernel(block: Any, called: set[str]) -> bool:
    """True for what ``tensorize`` makes of a reduction, with code that TVM cannot see into."""
    return bool(captions.reduced_axes(block) and called - _PLAIN - {"if_then_else"})
