"""What TIR's statements and blocks say on a card."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..memory import calls
from ..memory.tiles import Tile, primitive_name
from . import formula, ir, threads
from .formula import AND, ATOM, LOOSE, PRODUCT, Part
from .names import NameTable

#: The most statements on one card.
STATEMENTS = 5


class PlacedStatement(NamedTuple):
    """A statement, and what the statements around it decide."""

    stmt: Any
    names: NameTable
    #: The tests of the enclosing ``if`` statements, each with the outcome that leads here.
    guards: tuple[tuple[Any, bool], ...] = ()

    def children(self) -> list[PlacedStatement]:
        stmt, names, guards = self
        names, inner = declare(stmt, names), ir.substatements(stmt)
        if ir.kind(stmt) != "IfThenElse":
            return [PlacedStatement(each, names, guards) for each in inner]
        return [
            PlacedStatement(each, names, (*guards, (stmt.condition, each is inner[0])))
            for each in inner
        ]

    def walk(self) -> Iterator[PlacedStatement]:
        stack = [self]
        while stack:
            placed = stack.pop()
            stack += reversed(placed.children())
            yield placed


def declare(stmt: Any, names: NameTable) -> NameTable:
    """Name the variable that a statement brings in, and return the names that hold within it."""
    if ir.kind(stmt) == "For":
        names = NameTable(names)
        names.declare(stmt.loop_var)
    elif ir.is_thread_launch(stmt):
        names = NameTable(names)
        names.declare(stmt.node.var, str(stmt.node.var.name or stmt.node.thread_tag))
    elif ir.kind(stmt) == "LetStmt":
        # From 0.25 it has no body, and holds for the statements after it.
        names.declare(stmt.var)
    elif ir.kind(stmt) == "ScopeIdDefStmt":
        for variable in threads.scope_ids(stmt).variables:
            names.declare(variable)
    return names


def is_action(stmt: Any) -> bool:
    """True for a statement that does something itself, unlike a loop or a declaration."""
    if ir.kind(stmt) == "Evaluate":
        return ir.integer(stmt.value) is None
    return ir.kind(stmt) in {"Store", "TilePrimitiveCall", "Return", "Break", "Continue"}


def statement(placed: PlacedStatement) -> str:
    """The text of an action or a ``let``, after the conditions under which it runs."""
    return formula.line(_statement_parts(placed), placed.names).rstrip()


def in_full(stmts: Iterable[PlacedStatement]) -> tuple[str, ...]:
    """The actions and lets with nothing left out; empty if their summary leaves nothing out."""
    every = [each for each in stmts if is_action(each.stmt) or ir.kind(each.stmt) == "LetStmt"]
    lines = tuple(formula.full_line(_statement_parts(each), each.names) for each in every)
    is_cut = len(lines) > STATEMENTS or any(len(line) > formula.LIMIT for line in lines)
    return lines if is_cut else ()


def callee(stmt: Any) -> str:
    """The name of the tile operator, intrinsic or function that a statement calls first."""
    if tile := calls.tile_of(stmt):
        return tile.title or _tile_title(tile.name, tile.scope)
    if ir.kind(stmt) == "TilePrimitiveCall":
        return _tile_title(primitive_name(stmt), threads.executor(stmt))
    return next(map(ir.callee_name, calls.calls_in(stmt)), "call")


def _tile_title(name: str, scope: str) -> str:
    return name if scope == "thread" else f"{scope}.{name}"


def _tile_parts(stmt: Any, tile: Tile | None) -> list[Part]:
    """A tile operator as an assignment. TVM writes its result as its first argument."""
    if tile is None:
        return [callee(stmt), "(", *formula.listed(stmt.args), ")"]
    if tile.title:
        return _vendor_tile_parts(tile)
    operands = list(tile.operands)
    if operands and ir.kind(stmt) == "TilePrimitiveCall":
        # Its flags and axes are shown too, as they were written.
        operands = list(stmt.args)[len(tile.results) :]
    while operands and operands[-1] is None:
        operands.pop()
    return [*formula.listed(tile.results), f" = {callee(stmt)}(", *formula.listed(operands), ")"]


def _vendor_tile_parts(tile: Tile) -> list[Part]:
    """As in ``C += gemm(A[0:64, k], B, transpose_B=True)``. A whole buffer goes by its name."""
    adds = tile.accumulates and tile.name.startswith(("gemm", "sum", "atomic_add"))
    earlier = tile.results if tile.accumulates and not adds else ()
    results, operands = (
        formula.listed(map(_abridged, each)) for each in (tile.results, (*earlier, *tile.operands))
    )
    for name, value in tile.settings:
        operands += [f", {name}=", (value, LOOSE)]
    return [*results, " += " if adds else " = ", f"{tile.title}(", *operands, ")"]


def _abridged(operand: Any) -> Any:
    """The buffer of a region that covers all of it. Any other operand as it is."""
    return operand.buffer if isinstance(operand, ir.Region) and operand.is_whole() else operand


def tile_notes(stmt: Any) -> list[str]:
    """A warning for the card of a tile operator that we do not know. Else nothing."""
    tile = calls.tile_of(stmt)
    return [f"we do not know what {tile.title} computes"] if tile and not tile.is_known else []


def _statement_parts(placed: PlacedStatement) -> list[Part]:
    stmt, names, guards = placed
    parts: list[Part]
    match name := ir.kind(stmt):
        case "Store":
            added = _accumulated(stmt) if ir.kind(stmt.value) == "Add" else None
            sign, value = (" = ", stmt.value) if added is None else (" += ", added)
            parts = [*formula.accessed(stmt, names), sign, (value, LOOSE)]
        case "LetStmt":
            parts = [f"let {names[stmt.var]} = ", (stmt.value, LOOSE)]
        case "Evaluate" | "TilePrimitiveCall":
            tile = calls.tile_of(stmt)
            is_plain_call = name == "Evaluate" and tile is None
            parts = [(stmt.value, LOOSE)] if is_plain_call else _tile_parts(stmt, tile)
        case "IfThenElse" | "While" | "AssertStmt":
            parts = [(stmt.condition, LOOSE)]
        case _:
            parts = [f"{name.lower()} ", *formula.listed(ir.operands(stmt))]
    tests: list[Part] = []
    for test, holds in guards:
        tests += [
            " and " if tests else "if ",
            *([(test, AND)] if holds else ["not ", (test, ATOM)]),
        ]
    return [*tests, ": " if tests else "", *parts]


def summary(stmts: Iterable[PlacedStatement]) -> list[str]:
    """The first few actions and lets among the statements, and how many more there are."""
    every = [each for each in stmts if is_action(each.stmt) or ir.kind(each.stmt) == "LetStmt"]
    if len(every) <= STATEMENTS:
        return list(map(statement, every))
    shown = [each for each in every if is_action(each.stmt)][: STATEMENTS - 1]
    return [*map(statement, shown), f"… and {len(every) - len(shown)} more statements"]


def kernel(body: Any, names: NameTable) -> list[str]:
    """The summary of a hand-written body, and the threads that it launches."""
    launched = [
        f"{stmt.node.thread_tag or stmt.node.var.name} < {formula.text(stmt.value, names)}"
        for stmt in ir.statements(body)
        if ir.is_thread_launch(stmt)
    ]
    launches = ["over " + ", ".join(dict.fromkeys(launched))] if launched else []
    return [*summary(PlacedStatement(body, NameTable(names)).walk()), *launches]


def block_formula(block: Any, names: NameTable) -> list[str]:
    """A block's statements; for a plain reduction, one formula in place of start and update."""
    body = kernel(block.body, names)
    if block.init is None:
        return body
    init, update, axes = block.init, block.body, reduced_axes(block)
    if axes and ir.kind(init) == ir.kind(update) == "Store" and _starts_from_nothing(init, update):
        sign = formula.reduction(formula.REDUCERS[ir.kind(update.value)], axes, names)
        parts = [*formula.accessed(update, names), " = ", sign, (_accumulated(update), PRODUCT)]
        return [formula.line(parts, names)]
    return [
        *(f"init: {line}" for line in summary(PlacedStatement(init, NameTable(names)).walk())),
        *body,
    ]


def matches(block: Any, names: NameTable) -> list[str]:
    """The region that each of a block's own buffers stands for."""
    return [
        formula.line([f"{names[match.buffer]} is ", (match.source, LOOSE)], names)
        for match in ir.members(block.match_buffers)
    ]


def reduced_axes(block: Any) -> list[Any]:
    return [axis for axis in ir.members(block.iter_vars) if axis.iter_type == ir.REDUCTION]


def block_family(block: Any) -> str:
    if reduced_axes(block):
        return "reduce"
    within = list(ir.statements(block.body))
    loops = (ir.kind(stmt) == "For" or ir.is_thread_launch(stmt) for stmt in within)
    if not len(block.iter_vars) and any(loops) and "BlockRealize" not in map(ir.kind, within):
        # This is what becomes of `te.extern`.
        return "extern"
    return family([stmt for stmt in within if is_action(stmt)])


def family(actions: Sequence[Any]) -> str:
    """The colour of a card: ``memory`` for copies, ``extern`` if opaque calls do all the work."""
    tiles = {tile.name for tile in map(calls.tile_of, actions) if tile}
    if not all(tile.is_known for tile in map(calls.tile_of, actions) if tile):
        return "extern"
    if any(name.startswith("gemm") or name in {"sum", "max", "min"} for name in tiles):
        return "reduce"
    if tiles:
        return "memory" if tiles <= {"copy", "copy_async", "permute_layout"} else "compute"
    stores = [stmt for stmt in actions if ir.kind(stmt) == "Store"]
    if stores:
        return "memory" if all(map(_is_caching, stores)) else "compute"
    effects = [calls.effect_of(call) for stmt in actions for call in calls.calls_in(stmt)]
    if not effects or any(each.is_opaque for each in effects):
        return "extern"
    works = {each.work for each in effects}
    return "reduce" if "product" in works else "memory" if "copy" in works else "compute"


def scope(holder: Any) -> str:
    """Where a buffer or a pointer's memory is; empty for the default, global memory."""
    if ir.kind(holder) == "Tensor":
        return ""
    found = holder.scope() if ir.is_buffer(holder) else holder.type_annotation.storage_scope
    return "" if found == "global" else str(found)


def scope_notes(scopes: Iterable[str]) -> list[str]:
    return [f"in {each} memory" for each in dict.fromkeys(scopes) if each]


def _is_caching(store: Any) -> bool:
    if ir.kind(store.value) != "Load":
        return False
    return bool(scope(ir.target(store)) or scope(ir.target(store.value)))


def _accumulated(store: Any) -> Any:
    """The ``x`` of ``B[i] = B[i] + x``, under any binary operator; else None."""
    old = store.value.a
    return store.value.b if ir.kind(old) == "Load" and _same_element(old, store) else None


def _same_element(one: Any, other: Any) -> bool:
    return ir.storage(ir.target(one)) in {ir.storage(ir.target(other))} and ir.equal(
        ir.indices(one), ir.indices(other)
    )


def _starts_from_nothing(init: Any, update: Any) -> bool:
    """True if ``update`` reduces into the element that ``init`` sets to the identity."""
    reducer = ir.kind(update.value)
    if reducer not in formula.REDUCERS or _accumulated(update) is None:
        return False
    return _same_element(init, update) and is_identity(init.value, reducer)


def is_identity(value: Any, reducer: str) -> bool:
    """True for the constant that changes nothing under the reducer: 0 for ``Add``."""
    if ir.kind(value) not in {"IntImm", "FloatImm"}:
        return False
    start, dtype = value.value, ir.dtype(value)
    if reducer in {"Max", "Min"}:
        from tvm import te

        # Scripts write the limits rounded.
        limit = (te.min_value if reducer == "Max" else te.max_value)(dtype)
        edge = getattr(limit, "value", start)
        slack = abs(edge) * 1e-5
        return bool(start <= edge + slack if reducer == "Max" else start >= edge - slack)
    return bool(start == (reducer in {"Mul", "And"}))
