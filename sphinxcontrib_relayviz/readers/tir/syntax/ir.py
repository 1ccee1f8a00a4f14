"""One way to take TIR's expressions and statements apart, on every TVM.

Its classes move between modules from release to release but keep their names, so we go by name.
Walks use a stack: generated programs are deeper than Python's recursion limit.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from ....private.tvm import ffi
from ...common.vendor import vendor

#: ``IterVar.iter_type`` of an axis that is reduced over.
REDUCTION = 2

#: The intrinsics whose first argument names the function that they call.
CALLS_BY_NAME = {
    *("call_extern", "call_pure_extern", "cuda.func_call", "cuda_func_call"),
    *("tvm_call_packed", "tvm_call_cpacked", "tvm_call_packed_lowered", "tvm_call_cpacked_lowered"),
}

_RENAMED = {
    "SBlock": "Block",
    "SBlockRealize": "BlockRealize",
    "SizeVar": "Var",
    "Bind": "LetStmt",
    "AllocateConst": "Allocate",
    **dict.fromkeys(("BufferLoad", "ProducerLoad", "TensorLoad"), "Load"),
    **dict.fromkeys(("BufferStore", "ProducerStore"), "Store"),
    **dict.fromkeys(("BufferRegion", "TensorRegion"), "Region"),
}

_BINARY = (
    *("Add", "Sub", "Mul", "Div", "Mod", "FloorDiv", "FloorMod", "Min", "Max"),
    *("EQ", "NE", "LT", "LE", "GT", "GE", "And", "Or"),
    *("LShift", "RShift", "BitwiseAnd", "BitwiseOr", "BitwiseXor"),
)
_OPERANDS = {
    **dict.fromkeys(_BINARY, ("a", "b")),
    **dict.fromkeys(("Not", "BitwiseNot"), ("a",)),
    **dict.fromkeys(("Cast", "Evaluate", "LetStmt", "Return"), ("value",)),
    **dict.fromkeys(("IfThenElse", "While", "AssertStmt"), ("condition",)),
    "Broadcast": ("value", "lanes"),
    "Select": ("condition", "true_value", "false_value"),
    "Ramp": ("base", "stride", "lanes"),
    "Let": ("value", "body"),
    "For": ("min", "extent"),
}
_WITH_BODY = {
    *("For", "While", "AttrStmt", "LetStmt", "AssertStmt"),
    *("Allocate", "DeclBuffer", "BufferRealize", "ProducerRealize"),
}


class Region(NamedTuple):
    """A box of a buffer's elements. The functions here take it as they do TVM's own regions."""

    buffer: Any
    starts: tuple[Any, ...]
    extents: tuple[Any, ...]

    def is_whole(self) -> bool:
        """Whether it is sure to cover its whole buffer."""
        from_zero = all(integer(each) == 0 for each in self.starts)
        return from_zero and equal(self.extents, members(self.buffer.shape))


def region(given: Any) -> Region:
    """One of TVM's regions, or of ours, as ours."""
    if isinstance(given, Region):
        return given
    spans = members(given.region)
    starts, extents = (tuple(field(each, end) for each in spans) for end in ("min", "extent"))
    return Region(target(given), starts, extents)


def kind(node: Any) -> str:
    """The name of a node's class. Where releases differ, it is one name for them all."""
    name = type(node).__name__
    if name == "Call" and called(node) == "tensor_load":
        return "Load"
    return _RENAMED.get(name, name)


def is_object(value: Any) -> bool:
    """False for the Python numbers, text and None that some calls have as arguments."""
    return not (value is None or isinstance(value, int | float | str))


def field(node: Any, name: str) -> Any:
    """A field of one of TVM's objects. On TVM 0.19 it is three times as quick as ``getattr``."""
    return ffi().field(node, name)


def members(array: Any) -> list[Any]:
    return ffi().members(array)


def called(call: Any) -> str:
    """The name of the intrinsic or function that a call calls, without its namespace."""
    op = field(call, "op")
    if type(op).__name__ == "GlobalVar":
        return str(op.name_hint)
    return str(field(op, "name")).split(".", 1)[-1] if type(op).__name__ == "Op" else "call"


def callee_name(call: Any) -> str:
    """The same as ``called``, but for ``call_extern("f", x)`` and its kin it is ``f``."""
    name = called(call)
    return str(getattr(call.args[0], "value", name)) if name in CALLS_BY_NAME else name


def dtype(expr: Any) -> str:
    return str(expr.dtype if hasattr(expr, "dtype") else getattr(expr.ty, "dtype", "handle"))


def integer(expr: Any) -> int | None:
    """The value of a constant integer; None for any other expression."""
    if isinstance(expr, int):
        return int(expr)
    return int(field(expr, "value")) if kind(expr) == "IntImm" else None


def target(access: Any) -> Any:
    """The buffer or tensor of a load, a store or a region."""
    name = type(access).__name__
    if name == "Call":
        return access.args[0]
    if name == "Region":
        return access.buffer
    if name.startswith("Producer"):
        return access.producer
    return field(access, "source" if name.startswith("Tensor") else "buffer")


def indices(access: Any) -> list[Any]:
    is_call = type(access).__name__ == "Call"
    return members(access.args)[1:] if is_call else members(field(access, "indices"))


def storage(holder: Any) -> Any:
    """What identifies the memory of a tensor, a buffer or a pointer, fit for a dictionary's key."""
    name = kind(holder)
    if name == "Tensor":
        # Comparing tensors of rank 0 is an error.
        return holder.op, int(holder.value_index)
    if name == "Call" and called(holder) == "buffer_data":
        return holder.args[0]
    return field(holder, "data") if name == "Buffer" else holder


def is_buffer(value: Any) -> bool:
    """True for a buffer. From 0.26 that is a variable, told from others by its type."""
    # Asked of the class: on TVM 0.19, a missing field is a slow native error.
    return kind(value) == "Buffer" or (
        hasattr(type(value), "ty") and kind(value.ty) == "BufferType"
    )


def is_scalar(holder: Any) -> bool:
    """True for a local buffer of one element in TIRx, which makes one of ``row: T.int32``."""
    if not hasattr(type(holder), "layout") or not is_buffer(holder):
        return False
    return [*map(integer, members(holder.shape))] == [1] and holder.scope() == "local"


def is_pointer(value: Any) -> bool:
    """True for a buffer, and for a variable that holds an address."""
    return is_buffer(value) or (kind(value) == "Var" and dtype(value) == "handle")


def operands(node: Any) -> list[Any]:
    """The expressions directly in an expression or a statement."""
    match name := kind(node):
        case "Load":
            return indices(node)
        case "Store":
            return [field(node, "value"), *indices(node)]
        case "Region":
            box = region(node)
            return [*box.starts, *box.extents]
        case "Call" | "TilePrimitiveCall":
            return members(field(node, "args"))
        case "Shuffle":
            return [*node.vectors, *node.indices]
        case "Reduce":
            return [*node.source, *node.init, node.condition]
        case "BlockRealize":
            return [*members(node.iter_values), node.predicate]
    return [field(node, each) for each in _OPERANDS.get(name, ())]


def expressions(*roots: Any) -> Iterator[Any]:
    """The roots and all expressions within them, left to right. A shared one comes once."""
    seen = set()
    stack = list(reversed(roots))
    while stack:
        expr = stack.pop()
        if is_object(expr) and expr not in seen:
            seen.add(expr)
            yield expr
            stack += reversed(operands(expr))


def variables(*roots: Any) -> list[Any]:
    return [expr for expr in expressions(*roots) if kind(expr) == "Var"]


def substatements(stmt: Any) -> list[Any]:
    """The statements directly in a statement, in program order."""
    match name := kind(stmt):
        case "SeqStmt":
            found = members(field(stmt, "seq"))
        case "IfThenElse":
            found = [stmt.then_case, stmt.else_case]
        case "BlockRealize":
            found = [field(field(stmt, "block"), part) for part in ("init", "body")]
        case _:
            found = [getattr(stmt, "body", None)] if name in _WITH_BODY else []
    return [each for each in found if each is not None]


def statements(root: Any) -> Iterator[Any]:
    """A statement and all within it, in program order."""
    stack = [root]
    while stack:
        stmt = stack.pop()
        yield stmt
        stack += reversed(substatements(stmt))


def allocated(stmt: Any) -> list[Any]:
    """The buffers or pointers that a statement allocates."""
    match kind(stmt):
        case "BlockRealize":
            return members(stmt.block.alloc_buffers)
        case "Allocate":
            return [stmt.buffer_var]
        case "AllocBuffer" | "BufferRealize":
            return [stmt.buffer]
    return []


def unwrapped(body: Any) -> tuple[list[Any], Any]:
    """A function's body without its root block, and the buffers which that block allocates."""
    if kind(body) == "BlockRealize" and body.block.name_hint == "root":
        return list(body.block.alloc_buffers), body.block.body
    return [], body


def equal(one: Sequence[Any], other: Sequence[Any]) -> bool:
    """True if two lists hold the same expressions, over the same variables."""
    pending = [(one, other)]
    while pending:
        lefts, rights = pending.pop()
        if len(lefts) != len(rights):
            return False
        for left, right in zip(lefts, rights, strict=True):
            if not left.same_as(right):
                if _head(left) != _head(right):
                    return False
                pending.append((operands(left), operands(right)))
    return True


def _head(expr: Any) -> set[Any]:
    """All that tells one expression from another, its operands aside. A set compares safely."""
    match name := kind(expr):
        case "Var":
            return {expr}
        case "Load":
            return {name, storage(target(expr))}
        case "IntImm" | "FloatImm" | "StringImm":
            return {name, expr.value}
    return {name, called(expr) if name == "Call" else dtype(expr)}


def parameters(function: Any) -> list[Any]:
    """A function's parameters: buffers where they stand for one, else variables."""
    buffers = getattr(function, "buffer_map", {})
    return [buffers[param] if param in buffers else param for param in function.params]  # noqa: SIM401


def is_thread_launch(stmt: Any) -> bool:
    return kind(stmt) == "AttrStmt" and stmt.attr_key in {"thread_extent", "virtual_thread"}


def is_jump(stmt: Any) -> bool:
    """True for a ``break``, a ``continue`` or a ``return``."""
    if kind(stmt) == "Evaluate" and kind(stmt.value) == "Call":
        jumps = "ret", "break_loop", "continue_loop", "thread_return", *vendor().breaks
        return called(stmt.value) in jumps
    return kind(stmt) in {"Break", "Continue", "Return"}


def loop_step(loop: Any) -> Any:
    """A loop's step. None stands for one, the only step that TVM 0.19 has."""
    return loop.step if hasattr(type(loop), "step") else None


def is_innermost_block(stmt: Any) -> bool:
    blocks = (each for each in statements(stmt) if kind(each) == "BlockRealize")
    return kind(stmt) == "BlockRealize" and len(list(islice(blocks, 2))) == 1
