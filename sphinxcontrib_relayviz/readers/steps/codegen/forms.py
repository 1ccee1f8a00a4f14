"""How far a kernel has been lowered, as far as the kernel itself shows."""

from typing import Any

from ...common.objects import function_attributes
from ...tir.syntax import ir

_TIRX_STATEMENTS = frozenset({"ScopeIdDefStmt", "TilePrimitiveCall"})


def attribute(kernel: Any, name: str) -> Any:
    """A kernel's attribute, or None. Their namespace differs from release to release."""
    found = function_attributes(kernel)
    return next((value for key, value in found.items() if key.rpartition(".")[2] == name), None)


def is_unlowered(kernel: Any) -> bool:
    """Whether it has blocks or TIRx's own statements, which lowering is the first to remove."""
    return bool(_statement_kinds(kernel) & {"BlockRealize", *_TIRX_STATEMENTS})


def is_threaded(kernel: Any) -> bool:
    """Whether any of it is bound to a GPU's threads."""
    return any(map(_launches_threads, ir.statements(kernel.body)))


def needs_tirx_pipeline(kernel: Any) -> bool:
    """Whether it is a TIRx kernel, as written or after ``LowerTIRx``."""
    import tvm

    kinds = _statement_kinds(kernel)
    if kinds & _TIRX_STATEMENTS:
        return True
    if not hasattr(tvm, "tirx") or attribute(kernel, "s_tir") or "BlockRealize" in kinds:
        return False
    # The parser gives each buffer of a TIRx function a layout, and `LowerTIRx` takes it away.
    buffers = filter(ir.is_buffer, ir.parameters(kernel))
    return is_threaded(kernel) and all(each.layout is None for each in buffers)


def _statement_kinds(kernel: Any) -> set[str]:
    return set(map(ir.kind, ir.statements(kernel.body)))


def _launches_threads(stmt: Any) -> bool:
    if ir.kind(stmt) == "For":
        return stmt.thread_binding is not None and "Idx" in str(stmt.thread_binding.thread_tag)
    is_launch = ir.is_thread_launch(stmt) and stmt.attr_key == "thread_extent"
    return is_launch or ir.kind(stmt) == "ScopeIdDefStmt"
