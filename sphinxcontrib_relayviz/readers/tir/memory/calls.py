"""What TVM's intrinsics and TIRx's tile primitives do with the memory that they are given."""

from typing import Any, NamedTuple

from ..syntax import ir

#: What is done through a pointer. The first two are the bits of ``tvm_access_ptr``'s mask.
READ, WRITE, UNKNOWN = 1, 2, 4


class Intrinsic(NamedTuple):
    """An intrinsic whose effect is known. It reads every argument but the one that it writes."""

    #: ``fill``, ``copy``, ``product`` (a matrix product), or empty for any other.
    work: str
    writes: int | None = None
    accumulates: bool = False


INTRINSICS = {
    name: intrinsic
    for intrinsic, names in {
        Intrinsic("fill", 0): "tvm_fill_fragment make_filled_simdgroup_matrix"
        " cooperative_tensor_fill",
        Intrinsic("fill", 1): "mma_fill mma_fill_legacy",
        Intrinsic("copy", 0): "tvm_load_matrix_sync simdgroup_load cooperative_tensor_load"
        " ptx_cp_async ptx_cp_async_bulk ptx_ldg32",
        Intrinsic("copy", 1): "dma_copy",
        Intrinsic("copy", 2): "mma_store mma_store_legacy simdgroup_store cooperative_tensor_store",
        Intrinsic("copy", 3): "ptx_ldmatrix ptx_legacy.ldmatrix",
        Intrinsic("copy", 5): "tvm_store_matrix_sync",
        Intrinsic("product", 0): "tvm_mma_sync tvm_bmma_sync simdgroup_multiply_accumulate"
        " cooperative_tensor_multiply_accumulate",
        Intrinsic("product", 10, True): "ptx_mma ptx_mma_sp ptx_legacy.mma",
        Intrinsic("", 0, True): "atomic_add cuda.atomic_add cuda.atomic_cas",
        Intrinsic("", 0): "texture2d_store tvm_struct_set",
        Intrinsic(""): "texture2d_load prefetch isnullptr tvm_struct_get print_buffer"
        " buffer_offset",
    }.items()
    for name in names.split()
}
#: Calls that give another form of a pointer, and which argument that pointer is.
_POINTER_FORMS = {
    **dict.fromkeys(("address_of", "buffer_data", "reinterpret", "tvm_stack_make_array"), 0),
    **dict.fromkeys(("ptr_byte_offset", "handle_add_byte_offset"), 0),
    "tvm_access_ptr": 1,
}


class TileOperands(NamedTuple):
    """The arguments of a tile primitive, by what it does with them."""

    results: list[Any]
    #: The other arguments, without those that it ignores.
    operands: list[Any]
    #: True if it adds to what its result holds.
    accumulates: bool


def tile_name(stmt: Any) -> str:
    """``copy``, ``gemm``."""
    return ir.called(stmt).removeprefix("tile.")


def tile_operands(stmt: Any) -> TileOperands | None:
    """None for a primitive of which TVM does not say what it writes."""
    call = type(stmt).downcast(stmt)
    try:
        count = len(call.dsts)
    except NotImplementedError:
        return None
    args = list(stmt.args)
    operands = args[count:]
    if tile_name(stmt) == "zero":
        operands = []
    elif tile_name(stmt) == "gemm" and is_zero(call.beta):
        operands[2] = None
    return TileOperands(args[:count], operands, not is_zero(getattr(call, "accum", False)))


def is_zero(value: Any) -> bool:
    """True for a constant that is zero or false."""
    if ir.kind(value) in {"IntImm", "FloatImm"}:
        value = value.value
    return isinstance(value, int | float) and not value


def points_to(expr: Any) -> Any:
    """For a call that gives another form of a pointer: that pointer, buffer or element."""
    if ir.kind(expr) != "Call" or (name := ir.called(expr)) not in _POINTER_FORMS:
        return None
    inner = expr.args[_POINTER_FORMS[name]]
    # Under any other, a load is a number, even if that is then taken for an address.
    return inner if name == "address_of" or ir.kind(inner) != "Load" else None


def arguments(call: Any, name: str, use: int) -> list[tuple[Any, int]]:
    """Each argument of a call, and what is done with the memory that it leads to.

    ``use`` is what is done with the call's own value. A load stands for its element's address.
    """
    args = ir.operands(call)
    if name == "tvm_access_ptr":
        mask = ir.integer(args[4]) or UNKNOWN
        return [(args[1], mask if use == UNKNOWN else use), *((each, READ) for each in args[2:4])]
    if points_to(call) is not None:
        return [(each, READ if at else use) for at, each in enumerate(args)]
    if name in INTRINSICS:
        _, writes, accumulates = INTRINSICS[name]
        written = WRITE | (READ if accumulates else 0)
        return [(each, written if at == writes else READ) for at, each in enumerate(args)]
    if name == "tvm_thread_allreduce":
        count = ir.integer(args[0]) or 0
        results = range(count + 2, 2 * count + 2)
        return [(each, WRITE if at in results else READ) for at, each in enumerate(args)]
    # A PTX instruction names the registers that it writes as it does those that it reads.
    by_reference = name.startswith("ptx.") and ir.dtype(call) in {"", "void", "handle"}
    return [(each, UNKNOWN if by_reference or ir.kind(each) != "Load" else READ) for each in args]
