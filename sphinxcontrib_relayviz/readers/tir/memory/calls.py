"""What a call does with the memory that its arguments lead to."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..syntax import ir
from . import ptx  # noqa: F401  Importing it registers PTX's instructions.
from .intrinsics import ELEMENT, NOTHING, READ, UNKNOWN, Intrinsic, intrinsic_of
from .tiles import Tile, primitive_name, read_primitive
from .tvm_intrinsics import NO_DATA, OPAQUE

#: From a name to the use that the module's function of that name makes of each parameter.
#: It gives None if the module has no such function.
Siblings = Callable[[str], Sequence[int] | None]


def effect_of(call: Any) -> Intrinsic:
    """What a call does. An intrinsic that nobody has registered may do anything."""
    return intrinsic_of(call) or OPAQUE


def moves_no_data(expr: Any) -> bool:
    """True for a call of a barrier, a fence, a hint or an allocator."""
    return ir.kind(expr) == "Call" and effect_of(expr) is NO_DATA


def tile_of(stmt: Any) -> Tile | None:
    """The tile operator that a statement is. None for any other, or if its effect is unknown."""
    if (name := ir.kind(stmt)) == "TilePrimitiveCall":
        return read_primitive(stmt)
    if name == "Evaluate" and ir.kind(call := stmt.value) == "Call":
        read = effect_of(call).tile
        return read(call) if read else None
    return None


def arguments(call: Any, use: int) -> list[tuple[Any, int]]:
    """Each argument of a call, and what is done with the memory that it points to.

    ``use`` is what is done through the call's own value, if that is an address.
    """
    args, name = ir.operands(call), ir.called(call)
    if name == "address_of":
        return [(args[0], use | ELEMENT)]
    if name == "tvm_access_ptr":
        mask = ir.integer(args[4]) or UNKNOWN
        return [(args[1], mask if use == UNKNOWN else use), (args[2], NOTHING), (args[3], NOTHING)]
    effect = effect_of(call)
    if effect.mask is not None:
        mask = ir.integer(args[effect.mask]) or UNKNOWN
        rest = ((each, NOTHING) for each in args[1:])
        return [(args[0], (mask if use == UNKNOWN else use) | ELEMENT), *rest]
    uses, others = effect.uses_of(args), use if effect.is_arithmetic else READ
    return [(each, uses.get(position, others)) for position, each in enumerate(args)]


def arguments_of_sibling(call: Any, siblings: Siblings) -> list[tuple[Any, int]] | None:
    """As `arguments`, for a call or a launch of another function of the module. Else None."""
    args, name = ir.operands(call), ir.called(call)
    if name in (*ir.CALLS_BY_NAME, "call_ffi_kernel"):
        name, args = str(getattr(args[0], "value", "")), args[1:]
    elif type(ir.field(call, "op")).__name__ != "GlobalVar":
        return None
    if (uses := siblings(name)) is None:
        return None
    # A launch ends in the numbers of blocks and threads.
    return [(each, uses[at] if at < len(uses) else NOTHING) for at, each in enumerate(args)]


def addressed_element(expr: Any) -> Any:
    """The ``A[i]`` of ``address_of(A[i])``, or of a vendor's call like it. Otherwise None."""
    if ir.kind(expr) != "Call":
        return None
    is_address = ir.called(expr) == "address_of" or effect_of(expr).mask is not None
    return expr.args[0] if is_address and ir.kind(expr.args[0]) == "Load" else None


def calls_in(stmt: Any) -> list[Any]:
    """The calls in a statement's own expressions, left to right."""
    return [each for each in ir.expressions(*ir.operands(stmt)) if ir.kind(each) == "Call"]


def hidden_work(stmt: Any) -> str:
    """The name of the first call in a statement whose multiply-adds we cannot count, if any."""
    if ir.kind(stmt) == "TilePrimitiveCall":
        return "" if read_primitive(stmt) else primitive_name(stmt)
    if tile := tile_of(stmt):
        return "" if tile.is_known else tile.title
    return first_uncounted(calls_in(stmt))


def first_uncounted(exprs: Iterable[Any]) -> str:
    """The name of the first call among some expressions whose multiply-adds we cannot count."""
    for call in (each for each in exprs if ir.kind(each) == "Call"):
        effect = effect_of(call)
        adds_product = effect.addend is not None and _has_product(call.args[effect.addend])
        if effect.is_opaque or effect.work == "product" or adds_product:
            return ir.callee_name(call)
    return ""


def _has_product(root: Any) -> bool:
    """Whether an expression multiplies two values that both come from memory."""
    products = (each for each in ir.expressions(root) if ir.kind(each) == "Mul")
    return any(
        all("Load" in map(ir.kind, ir.expressions(factor)) for factor in ir.operands(each))
        for each in products
    )
