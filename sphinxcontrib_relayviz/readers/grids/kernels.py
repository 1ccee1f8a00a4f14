"""Reads the buffers and accesses of one kernel."""

from typing import Any

from ...indexing import Access, Indexing
from ..common.objects import function_attributes
from ..common.quiet import captured_stderr
from ..common.vendor import vendor
from ..tir.syntax import ir
from .formulas import Unknown
from .touches import is_variable
from .walk import Walk

_ROWS_NOTE = (
    "A row of ldmatrix or stmatrix is drawn for the lane that gives its address, "
    "though other lanes hold its elements."
)


def read_kernel(name: str, kernel: Any) -> Indexing:
    walk = Walk()
    try:
        walk.function(kernel)
        for stmt in ir.statements(kernel.body):
            if ir.kind(stmt) in ("AllocBuffer", "DeclBuffer") and not is_variable(stmt.buffer):
                walk.addresses.number(stmt.buffer)
        buffers, accesses = tuple(walk.addresses.buffers), list(walk.touches.accesses.values())
        accesses, note = _shared_among_threads(kernel, walk, accesses)
    except Unknown as unknown:
        return Indexing(name, fault=f"its threads or buffers depend on {unknown}")
    except RecursionError:
        return Indexing(name, fault="its statements or indices are nested too deep to follow")
    loops, symbols = tuple(walk.touches.loops), tuple(walk.write.symbols)
    notes = note or vendor().caveat(kernel), _ROWS_NOTE if walk.touches.moves_rows else ""
    return Indexing(name, buffers, loops, tuple(accesses), symbols, " ".join(filter(None, notes)))


def _shared_among_threads(
    kernel: Any, walk: Walk, accesses: list[Access]
) -> tuple[list[Access], str]:
    """The accesses with each thread's share of the tile primitives, and a note on how we know it.

    A tile primitive names a region, and only lowering gives its elements to threads. A buffer
    that lowering hands to an opaque instruction keeps its regions, which say more than that.
    """
    shared = {each.buffer for each in accesses if each.together}
    has_primitives = any(ir.kind(e) == "TilePrimitiveCall" for e in ir.statements(kernel.body))
    if not (shared and has_primitives) or (found := _lowered_tirx(kernel)) is None:
        return accesses, ""
    walk.touches.accesses.clear()
    walk.function(found[0], is_lowered=True)
    after = list(walk.touches.accesses.values())
    doubts = {each.doubt for each in accesses} | {""}
    exact = shared & {e.buffer for e in after} - {e.buffer for e in after if e.doubt not in doubts}
    kept = [e for e in accesses if e.buffer not in exact] + [e for e in after if e.buffer in exact]
    order = list(dict.fromkeys(each.buffer for each in accesses))
    kept.sort(key=lambda each: order.index(each.buffer))
    note = f"Tile primitives are shared among threads as LowerTIRx does it for {found[1]}."
    return kept, note if exact else ""


def _lowered_tirx(kernel: Any) -> tuple[Any, str] | None:
    """The kernel after LowerTIRx, and the kind of its target. None if TVM cannot lower it."""
    import tvm

    with captured_stderr():
        try:
            has_target = "target" in function_attributes(kernel)
            target = kernel.attrs["target"] if has_target else tvm.target.Target("cuda", "llvm")
            module = tvm.IRModule({"main": kernel.with_attr("target", target)})
            return tvm.tirx.transform.LowerTIRx()(module)["main"], str(target.kind.name)
        except Exception:
            return None
