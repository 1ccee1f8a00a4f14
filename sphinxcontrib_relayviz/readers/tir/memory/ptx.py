"""PTX's instructions, as TVM calls them.

From 0.27, TVM has a table of their operands, which tells the registers that each one writes. We
add what each does at an address. Earlier releases have an intrinsic of its own shape for each.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from ....private.tvm import PtxOperand, ptx_instruction, ptx_operands
from ..syntax import ir
from .intrinsics import (
    ELEMENT,
    NOTHING,
    READ,
    TENSOR_MEMORY,
    UPDATE,
    WRITE,
    Intrinsic,
    Uses,
    register,
    register_family,
)
from .tvm_intrinsics import ARITHMETIC, DESCRIBES, NO_DATA

#: What an instruction does at its first address, by the first words of its name. The longest
#: entry holds. Further addresses are read, barriers aside.
_AT_FIRST_ADDRESS = {
    start: use
    for use, starts in {
        READ: """ld ldu ldmatrix multimem_ld tcgen05_ld fabric_try_put fabric_try_red""",
        WRITE: """st stmatrix cp_async multimem_st multimem_cp_async tcgen05_st tcgen05_cp
            tensormap_cp fabric_try_get fabric_try_pullred
            clusterlaunchcontrol_try_cancel""",
        UPDATE: """atom red cp_reduce multimem_red multimem_cp_reduce tcgen05_mma tcgen05_shift
            tensormap_replace""",
        NOTHING: """mbarrier cp_async_mbarrier tcgen05_commit tcgen05_dealloc fence prefetch
            prefetchu cp_async_bulk_prefetch cp_async_bulk_tensor_prefetch applypriority
            createpolicy discard tcgen05_alloc""",
    }.items()
    for start in starts.split()
}
_PRODUCTS = ("mma", "wgmma", "tcgen05_mma", "dp2a", "dp4a")
_REGISTER_USES = {"r": READ, "w": WRITE | ELEMENT, "rw": UPDATE | ELEMENT}


def _from_table(op: str) -> Intrinsic | None:
    """An instruction of TVM's table. None if it has an address, and we do not know its use."""
    name = op.removeprefix("tirx.ptx.")
    if name == op or (slots := ptx_instruction(name)) is None:
        return None
    is_product = _first_words(name, _PRODUCTS) and any(slot.name[0] == "d" for slot in slots)
    if not any(slot.is_address for slot in slots):
        uses = partial(_operand_uses, name, NOTHING)
        return Intrinsic(uses, "product") if is_product else Intrinsic(uses, is_arithmetic=True)
    if not (start := _first_words(name, _AT_FIRST_ADDRESS)):
        return None
    use = _AT_FIRST_ADDRESS[start]
    if use == NOTHING and all(slot.direction == "r" for slot in slots):
        return NO_DATA
    work = "product" if is_product else "copy" if use in {READ, WRITE} else ""
    return Intrinsic(partial(_operand_uses, name, use), work)


def _first_words(name: str, starts: Any) -> str:
    """The longest of these that the name starts with, word for word. Empty if there is none."""
    return max((each for each in starts if f"{name}_".startswith(f"{each}_")), key=len, default="")


def _operand_uses(name: str, first_use: int, args: list[Any]) -> Uses:
    modifiers = [str(each.value) for each in args if ir.kind(each) == "StringImm"]
    operands = ptx_operands(name, modifiers)
    first = next((each for each in operands if each.is_address), None)
    return {
        position: _operand_use(each, first_use if each is first else READ)
        for position, each in enumerate(operands)
    }


def _operand_use(operand: PtxOperand, at_address: int) -> int:
    if not operand.is_address:
        return _REGISTER_USES[operand.direction]
    if operand.name == "mbar":
        return NOTHING
    return at_address | (TENSOR_MEMORY if operand.space == "tmem" else 0)


register_family(_from_table)
register("ptx.addr", ARITHMETIC)


# What follows is for TVM 0.19 to 0.26.


def _rest(first: int, use: int, others: Uses | None = None) -> Callable[[list[Any]], Uses]:
    """The uses of an instruction whose arguments from ``first`` on are all used alike."""
    return lambda args: {**dict.fromkeys(range(first, len(args)), use), **(others or {})}


def _load(args: list[Any]) -> Uses:
    """Any destinations come first. The last address among the arguments is the source."""
    addresses = [at for at, each in enumerate(args) if _is_address(each)]
    return dict.fromkeys(addresses[:-1], WRITE)


def _is_address(arg: Any) -> bool:
    return ir.kind(arg) != "StringImm" and (ir.is_buffer(arg) or ir.dtype(arg) == "handle")


def _arithmetic_in_place(args: list[Any]) -> Uses:
    """It returns its result, or takes a pointer to it first."""
    return {0: WRITE} if _is_address(args[0]) else {}


def _matrix_load(args: list[Any]) -> Uses:
    """0.19 has a destination, a source and their offsets. Later, the source comes first."""
    return {3: WRITE} if not _is_address(args[4]) else _rest(4, WRITE)(args)


def _matrix_product(args: list[Any]) -> Uses:
    """0.19 has three pointers with offsets. Later, counts of registers follow the types."""
    if ir.kind(args[6]) != "StringImm":
        return {10: UPDATE}
    return dict.fromkeys(range(12, 12 + (ir.integer(args[7]) or 0)), WRITE)


def _warpgroup_product_from_registers(args: list[Any]) -> Uses:
    """Its registers are those of the left factor, which has four, and then the sums."""
    return _rest(15, UPDATE | ELEMENT)(args)


register(
    """
    ptx.any_sync ptx.elect_sync ptx.exp2 ptx.rcp ptx.cvt ptx.max_f32 ptx.fns_b32 ptx.reduce3_*
    ptx.add_rn_f32_bf16 ptx.fetch_register ptx.mapa ptx.map_shared_rank
    """,
    ARITHMETIC,
)
register("ptx.add_f* ptx.sub_f* ptx.mul_f* ptx.fma_f*", Intrinsic(_arithmetic_in_place))
register("ptx.tcgen05_encode_* ptx.wgmma_encode_*", DESCRIBES)
register(
    """
    ptx.commit_group ptx.wait_group ptx.arrive_barrier* ptx.wait_barrier ptx.cp_async_barrier
    ptx.init_barrier_thread_count ptx.bar_arrive ptx.bar_sync ptx.barrier_* ptx.mbarrier_*
    ptx.fence* ptx.griddepcontrol_* ptx.setmaxnreg ptx.prefetch_tensormap
    ptx.cp_async_commit_group ptx.cp_async_wait_group ptx.cp_async_mbarrier_arrive*
    ptx.cp_async_bulk_commit_group ptx.cp_async_bulk_wait_group ptx.cp_async_bulk_tensor_prefetch
    ptx.cp_async_bulk_tensor_global_to_cluster_prefetch ptx.wgmma_commit_group ptx.wgmma_fence
    ptx.wgmma_noop_barrier ptx.wgmma_wait_group ptx.tcgen05_commit ptx.tcgen05_dealloc
    ptx.tcgen05_fence_* ptx.tcgen05_wait_* ptx.tcgen05_relinquish_alloc_permit ptx.tcgen05_alloc
    """,
    NO_DATA,
)
register(
    "ptx.ld ptx.ld_acquire ptx.ld_global_nc ptx.ld_mmio ptx.ld_relaxed ptx.ld_volatile",
    Intrinsic(_load, "copy"),
)
register("ptx.ld_global_acquire", Intrinsic({0: WRITE | ELEMENT}, "copy"))
register(
    """
    ptx.st ptx.st_mmio ptx.st_relaxed ptx.st_release ptx.st_volatile ptx.ldg32 ptx.cp_async
    ptx.cp_async_raw ptx.cp_async_bulk ptx.cp_async_bulk_s2g
    """,
    Intrinsic({0: WRITE}, "copy"),
)
register("ptx.st_bulk", Intrinsic({0: WRITE}, "fill"))
register("ptx.atom_scalar ptx.red_scalar", Intrinsic({0: UPDATE}))
register("ptx.clc_try_cancel", Intrinsic({0: WRITE, 1: NOTHING}))
register("ptx.clc_query_cancel", Intrinsic())
register(
    """
    ptx.cp_async_bulk_g2s_cluster ptx.cp_async_bulk_s2s_cluster
    ptx.cp_async_bulk_shared_to_cluster
    """,
    Intrinsic({0: WRITE, 3: NOTHING}, "copy"),
)
register("ptx.cp_async_bulk_g2s_cta", Intrinsic({0: WRITE, 5: NOTHING}, "copy"))
register(
    """
    ptx.cp_async_bulk_tensor_g2s_cta ptx.cp_async_bulk_tensor_g2s_cluster
    ptx.cp_async_bulk_tensor_global_to_cluster
    ptx.cp_async_bulk_tensor_tile_gather4_global_to_cluster
    """,
    Intrinsic({1: WRITE, 2: NOTHING}, "copy"),
)
register("ptx.cp_async_bulk_tensor_shared_to_global", Intrinsic({2: WRITE}, "copy"))
register("ptx.cp_async_bulk_tensor_shared_to_global_reduce", Intrinsic({2: UPDATE}))
register("ptx.ldmatrix", Intrinsic(_matrix_load, "copy"))
register("ptx.ldmatrix_legacy ptx_legacy.ldmatrix", Intrinsic({3: WRITE}, "copy"))
register("ptx.stmatrix", Intrinsic({5: WRITE}, "copy"))
register("ptx.mma", Intrinsic(_matrix_product, "product"))
register("ptx.mma_sp ptx.mma_legacy ptx_legacy.mma", Intrinsic({10: UPDATE}, "product"))
register("ptx.wgmma_mma_async_ss", Intrinsic(_rest(12, UPDATE | ELEMENT), "product"))
register("ptx.wgmma_mma_async_rs", Intrinsic(_warpgroup_product_from_registers, "product"))
register("ptx.tcgen05_mma ptx.tcgen05_mma_sp", Intrinsic({3: UPDATE | TENSOR_MEMORY}, "product"))
register(
    "ptx.tcgen05_mma_block_scale ptx.tcgen05_mma_sp_block_scale",
    Intrinsic({5: UPDATE | TENSOR_MEMORY}, "product"),
)
register("ptx.tcgen05_ld", Intrinsic(_rest(6, WRITE | ELEMENT, {0: READ | TENSOR_MEMORY}), "copy"))
register("ptx.tcgen05_st ptx.tcgen05_cp", Intrinsic({0: WRITE | TENSOR_MEMORY}, "copy"))
register("ptx.tcgen05_shift", Intrinsic({0: UPDATE | TENSOR_MEMORY}))
