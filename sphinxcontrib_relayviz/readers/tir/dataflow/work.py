"""Cuts a TIR function into the pieces of work that its dataflow has a card for."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...common.vendor import vendor
from ..memory import calls
from ..memory.access import Access, block_access, statement_access
from ..memory.buffers import Buffers
from ..syntax import captions, ir
from ..syntax.captions import PlacedStatement
from ..syntax.names import NameTable


@dataclass
class Work:
    """An innermost block, or a run of statements outside any."""

    statements: list[PlacedStatement]
    access: Access
    #: The loops around it that may run more than once, outermost first.
    loops: tuple[Any, ...]
    realize: Any = None
    #: The storage of which it writes every element, with the conditions under which it does.
    overwrites: dict[Any, set[Any]] = field(default_factory=dict)


class _Context(NamedTuple):
    #: What is read to decide whether and how often a statement runs.
    control: dict[Any, None]
    loops: tuple[Any, ...]
    #: The loops around it whose passes a CTA's threads divide among them.
    shared: tuple[Any, ...] = ()


def works(function: Any, buffers: Buffers) -> tuple[list[Work], dict[Any, tuple[Any, ...]]]:
    """Each statement or block that moves data, and the loops around each allocation."""
    homes: dict[Any, tuple[Any, ...]] = {}
    return list(_each_work(function, buffers, homes)), homes


def _each_work(function: Any, buffers: Buffers, homes: dict[Any, Any]) -> Iterator[Work]:
    body = PlacedStatement(ir.unwrapped(function.body)[1], NameTable(buffers.names))
    stack = [(body, _Context(_exits(body, buffers), ()))]
    while stack:
        placed, (control, loops, shared) = stack.pop()
        stmt = placed.stmt
        if ir.is_innermost_block(stmt) and not _only_encloses(stmt):
            access = block_access(stmt, buffers)
            access.reads = control | access.reads
            yield Work([], access, loops, stmt)
            continue
        homes.update((buffers.storage(each), loops) for each in ir.allocated(stmt))
        access = statement_access(stmt, buffers)
        # A barrier or a return moves no data. A call in a `let` or a test may.
        if access.changed() or (access and captions.is_action(stmt)) or _calls_other_code(stmt):
            own = Access(control | access.reads, access.writes, access.unknown)
            whole = {
                buffers.key(each): set(placed.guards)
                for each in _overwritten(stmt, shared, buffers)
            }
            yield Work([placed], own, loops, overwrites=whole)
        if ir.kind(stmt) != "LetStmt":
            control = control | access.reads | access.unknown
        if _repeats(stmt):
            loops = (*loops, stmt)
        if ir.kind(stmt) == "For" and vendor().is_shared_loop(stmt):
            shared = (*shared, stmt)
        stack += ((each, _Context(control, loops, shared)) for each in reversed(placed.children()))


def _overwritten(stmt: Any, shared: tuple[Any, ...], buffers: Buffers) -> list[Any]:
    """The buffers that a tile operator, or a store in these shared loops, surely writes all of."""
    regions: list[ir.Region] = []
    if (tile := calls.tile_of(stmt)) and tile.is_known and not tile.doubt:
        regions = [each for each in tile.results if isinstance(each, ir.Region)]
    elif shared and ir.kind(stmt) == "Store":
        counters, starts, extents = zip(
            *((e.loop_var, e.min, e.extent) for e in shared), strict=True
        )
        if ir.equal(ir.indices(stmt), counters):
            regions = [ir.Region(ir.target(stmt), starts, extents)]
    # All of a view may be only a part of its storage.
    whole = (each.buffer for each in regions if each.is_whole())
    return [each for each in whole if buffers.declared[buffers.key(each)].same_as(each)]


def _repeats(stmt: Any) -> bool:
    """True for a loop whose passes follow one another. Those that threads run do not."""
    if ir.kind(stmt) != "For":
        return ir.kind(stmt) == "While"
    is_threaded = stmt.thread_binding is not None or vendor().is_shared_loop(stmt)
    return not is_threaded and ir.integer(stmt.extent) != 1


def _exits(body: PlacedStatement, buffers: Buffers) -> dict[Any, None]:
    """What is read to decide on a ``break`` or ``return``, which may stop any statement."""
    if not any(map(ir.is_jump, ir.statements(body.stmt))):
        return {}
    tests = (each for each in ir.statements(body.stmt) if ir.kind(each) == "IfThenElse")
    deciding = (each for each in tests if any(map(ir.is_jump, ir.statements(each))))
    return {key: None for each in deciding for key in statement_access(each, buffers).reads}


def _is_tile(work: Work) -> bool:
    return calls.tile_of(work.statements[-1].stmt) is not None


def _only_encloses(realize: Any) -> bool:
    """True for a block with no axes that wraps a kernel of tile operators, or a vendor's kernel."""
    if vendor().is_scope(realize.block):
        return True
    return not len(realize.block.iter_vars) and any(map(calls.tile_of, ir.statements(realize)))


def _calls_other_code(stmt: Any) -> bool:
    """True for a statement that needs a card for its caveat on the total, whatever it touches."""
    return ir.kind(stmt) not in {"SeqStmt", "For"} and bool(calls.hidden_work(stmt))


def merged(found: Iterable[Work]) -> list[Work]:
    """Join neighbouring statements that write the same buffers, such as an unrolled loop's."""
    joined: list[Work] = []
    for work in found:
        last = joined[-1] if joined else work
        is_loose = last is not work and last.realize is None and work.realize is None
        alike = (
            last.access.writes == work.access.writes and last.access.unknown == work.access.unknown
        )
        if is_loose and alike and not any(map(_is_tile, (last, work))):
            last.statements += work.statements
            last.access.reads |= {k: None for k in work.access.reads if k not in last.access.writes}
            last.loops = tuple(dict.fromkeys((*last.loops, *work.loops)))
        else:
            joined.append(work)
    return joined
