"""The stores of a TIR function, each with the loops, axes and conditions around it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ....common.vendor import vendor
from ...memory import calls
from ...memory.access import statement_access
from ...memory.buffers import Buffers
from ...syntax import captions, ir, threads
from .blocks import block_spaces
from .scalars import operator_name
from .spaces import Assignment, Space, new_loop
from .terms import Term, TermTable, loads, parts
from .tiles import TileLoops, for_all_threads, tensorized

_PLAIN = {"number", "variable", "load"}
#: A statement that is still to read, its space, and whether a choice has stood in for it.
_Pending = tuple[Any, Space, bool]


class AssignmentFinder:
    """Lists the assignments in statements."""

    def __init__(self, table: TermTable, buffers: Buffers) -> None:
        self.table, self.buffers = table, buffers
        #: For each statement whose calls may do more multiply-adds than we count: what it calls.
        self.hidden: dict[Any, str] = {}
        self._threads: dict[str, Term] = {}
        self._scope_ids: list[tuple[threads.ScopeIds, list[tuple[Term, Term]]]] = []
        #: The variables of the lets that read each buffer, and those that it has changed under.
        self._lets: dict[int, list[Any]] = {}
        self._outdated: set[Any] = set()

    def find(self, body: Any) -> Iterator[Assignment]:
        jumps = any(map(ir.is_jump, ir.statements(body)))
        stack = [(body, Space(doubt="a break or an early return" if jumps else ""), False)]
        while stack:
            stmt, space, is_covered = stack.pop()
            found, inner = self._read(stmt, space, is_covered)
            yield from (each._replace(is_followed=False) if is_covered else each for each in found)
            stack += reversed(inner)

    def _read(
        self, stmt: Any, space: Space, is_covered: bool
    ) -> tuple[list[Assignment], list[_Pending]]:
        """A statement's own assignments, and the statements within it."""
        name = ir.kind(stmt)
        if name == "BlockRealize":
            space, start = block_spaces(stmt, space, self.table)
            if found := tensorized(stmt, space, self.table):
                return found, []
            bodies = (stmt.block.init, start), (stmt.block.body, space)
            return [], [(*each, is_covered) for each in bodies if each[0] is not None]
        if captions.is_action(stmt):
            return self._action(stmt, space), []
        is_plain = name == "SeqStmt" or (name == "For" and ir.integer(stmt.extent) is not None)
        found = [] if is_plain else self._effects(stmt, space)
        if name == "IfThenElse" and not is_covered and (pair := self._as_choice(stmt)):
            found.append(Assignment(stmt, *pair, self._per(space, "thread"), is_counted=False))
            is_covered = True
        return found, [(*each, is_covered) for each in self._children(stmt, space)]

    def _children(self, stmt: Any, space: Space) -> list[tuple[Any, Space]]:
        table, inner = self.table, ir.substatements(stmt)
        match ir.kind(stmt):
            case "SeqStmt" if launch := vendor().launch(stmt):
                for thread in launch.threads:
                    axis = new_loop(table, thread.variable, None)
                    space = space.across(axis, table.term(thread.extent), thread.tag)
                inner = [launch.body]
            case "For":
                space = self._loop(stmt, space)
            case "AttrStmt" if ir.is_thread_launch(stmt):
                space = self._launch(stmt, space)
            case "While":
                space = space._replace(doubt="a while loop")
            case "IfThenElse":
                test = table.term(stmt.condition)
                tests = test, table.make("Not", test)
                return [(each, space.where(t)) for each, t in zip(inner, tests, strict=False)]
            case "LetStmt":
                table.bind(stmt.var, value := table.term(stmt.value))
                for load in loads(value):
                    self._lets.setdefault(load.leaf.key, []).append(stmt.var)
            case "ScopeIdDefStmt":
                ids = threads.scope_ids(stmt)
                axes = [new_loop(table, each, None) for each in ids.variables]
                extents = map(table.term, ids.extents)
                self._scope_ids.append((ids, list(zip(axes, extents, strict=False))))
        return [(each, space) for each in inner]

    def _loop(self, stmt: Any, space: Space) -> Space:
        table, step = self.table, ir.loop_step(stmt)
        extent = table.term(stmt.extent)
        if step is not None and ir.integer(step) != 1:
            padded = table.make("Add", extent, table.term(step - 1))
            extent = table.make("FloorDiv", padded, table.term(step))
        axis, thread = new_loop(table, stmt.loop_var, stmt.min, step), stmt.thread_binding
        if vendor().is_shared_loop(stmt):
            space = space.for_whole_cta()
        if thread is None:
            return space.within(axis, extent)
        return space.across(axis, extent, str(thread.thread_tag))

    def _launch(self, stmt: Any, space: Space) -> Space:
        tag = str(stmt.node.thread_tag) if stmt.attr_key == "thread_extent" else ""
        if tag in self._threads and self._threads[tag].leaf in space.axes:
            # Launched again within itself, it is the same thread.
            self.table.bind(stmt.node.var, self._threads[tag])
            return space
        axis = new_loop(self.table, stmt.node.var, None)
        if tag:
            self._threads[tag] = axis
        return space.across(axis, self.table.term(stmt.value), tag)

    def _action(self, stmt: Any, space: Space) -> list[Assignment]:
        if ir.kind(stmt) == "Store":
            store = self._store(stmt, space)
            terms = (each for term in (store.value, *store.target.args) for each in _within(term))
            is_plain = all(each.op in _PLAIN or operator_name(each.op) for each in terms)
            return [store] if is_plain else [*self._effects(stmt, space), store]
        if tile := calls.tile_of(stmt):
            shared = self._per(for_all_threads(space, tile), tile.scope)
            if found := TileLoops(stmt, shared, self.table).assignments(tile):
                return found
            if tile.name.startswith("gemm"):
                self.hidden[stmt] = tile.name
        return self._effects(stmt, space)

    def _store(self, stmt: Any, space: Space) -> Assignment:
        table, target = self.table, self._target(stmt)
        if table.lane.leaf in target.variables:
            lanes = ir.dtype(stmt.value).partition("x")[2]
            space = space.across(table.lane, table.number(int(lanes) if lanes.isdigit() else 1), "")
            space = space._replace(enclosing=space.enclosing - {table.lane.leaf})
        is_exact = not self._outdated or self._outdated.isdisjoint(ir.variables(stmt.value))
        self._outdated.update(self._lets.pop(target.leaf.key, ()))
        return Assignment(
            stmt, target, table.term(stmt.value), self._per(space, "thread"), is_exact
        )

    def _target(self, store: Any) -> Term:
        return self.table.load(ir.target(store), *map(self.table.term, ir.indices(store)))

    def _as_choice(self, stmt: Any) -> tuple[Term, Term] | None:
        """For branches on data that each store to one element: that element, and its value."""
        if ir.kind(stmt) == "Store":
            return self._target(stmt), self.table.term(stmt.value)
        if ir.kind(stmt) != "IfThenElse" or not (test := self.table.term(stmt.condition)).has_load:
            return None
        branches = [self._as_choice(each) for each in ir.substatements(stmt)]
        stores = [each for each in branches if each]
        if len(stores) < len(branches) or len({target for target, _ in stores}) > 1:
            return None
        target = stores[0][0]
        if len(stores) == 1 and target not in loads(test):
            return None
        values = [*(value for _, value in stores), target][:2]
        return target, self.table.operation("Select", test, *values)

    def _per(self, space: Space, scope: str) -> Space:
        """The space of a TIRx statement, which runs once for each thread, warp or CTA."""
        if not self._scope_ids:
            return space
        found = threads.instances([ids for ids, _ in self._scope_ids], scope)
        if found is None:
            return space._replace(doubt=space.doubt or "a number of threads that is not given")
        positions, share = found
        for axis, extent in (each for at in positions for each in self._scope_ids[at][1]):
            space = space.across(axis, extent, "")
        return space._replace(share=share)

    def _effects(self, stmt: Any, space: Space) -> list[Assignment]:
        """For each buffer that a statement's calls may write, an assignment of no known kind."""
        if ir.kind(stmt) != "TilePrimitiveCall" and not calls.calls_in(stmt):
            return []
        if name := calls.hidden_work(stmt):
            self.hidden[stmt] = name
        access = statement_access(stmt, self.buffers)
        changed = access.changed()
        if ir.kind(stmt) == "Store" and not access.unknown and len(changed) == 1:
            return []

        def whole(key: Any) -> Term:
            return self.table.load(self.buffers.declared[key])

        value = self.table.make("opaque", *map(whole, access.reads | access.unknown))
        return [Assignment(stmt, whole(key), value, space, is_exact=False) for key in changed]


def _within(root: Term) -> Iterator[Term]:
    """A term and all within it, indices too."""
    for term in parts(root):
        yield term
        if term.op == "load":
            yield from (each for index in term.args for each in _within(index))
