"""Cuts a TIR function into the pieces of work that its dataflow has a card for."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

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


class _Context(NamedTuple):
    #: What is read to decide whether and how often a statement runs.
    control: dict[Any, None]
    loops: tuple[Any, ...]


def works(function: Any, buffers: Buffers) -> tuple[list[Work], dict[Any, tuple[Any, ...]]]:
    """Each statement or block that moves data, and the loops around each allocation."""
    homes: dict[Any, tuple[Any, ...]] = {}
    return list(_each_work(function, buffers, homes)), homes


def _each_work(function: Any, buffers: Buffers, homes: dict[Any, Any]) -> Iterator[Work]:
    body = PlacedStatement(ir.unwrapped(function.body)[1], NameTable(buffers.names))
    stack = [(body, _Context(_exits(body, buffers), ()))]
    while stack:
        placed, (control, loops) = stack.pop()
        stmt = placed.stmt
        if ir.is_innermost_block(stmt) and not _holds_tiles(stmt):
            access = block_access(stmt, buffers)
            access.reads = control | access.reads
            yield Work([], access, loops, stmt)
            continue
        homes.update((buffers.storage(each), loops) for each in ir.allocated(stmt))
        access = statement_access(stmt, buffers)
        # A barrier or a return moves no data. A call in a `let` or a test may.
        if access.changed() or (access and captions.is_action(stmt)) or _calls_other_code(stmt):
            yield Work(
                [placed], Access(control | access.reads, access.writes, access.unknown), loops
            )
        if ir.kind(stmt) != "LetStmt":
            control = control | access.reads | access.unknown
        if ir.kind(stmt) == "While" or (ir.kind(stmt) == "For" and ir.integer(stmt.extent) != 1):
            loops = (*loops, stmt)
        stack += ((each, _Context(control, loops)) for each in reversed(placed.children()))


def _exits(body: PlacedStatement, buffers: Buffers) -> dict[Any, None]:
    """What is read to decide on a ``break`` or ``return``, which may stop any statement."""
    if not any(map(ir.is_jump, ir.statements(body.stmt))):
        return {}
    tests = (each for each in ir.statements(body.stmt) if ir.kind(each) == "IfThenElse")
    deciding = (each for each in tests if any(map(ir.is_jump, ir.statements(each))))
    return {key: None for each in deciding for key in statement_access(each, buffers).reads}


def _is_tile(work: Work) -> bool:
    return calls.tile_of(work.statements[-1].stmt) is not None


def _holds_tiles(realize: Any) -> bool:
    """True for a block with no axes that only wraps a kernel of tile operators."""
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
