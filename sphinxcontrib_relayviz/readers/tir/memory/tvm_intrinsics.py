"""The intrinsics of TVM 0.19 and 0.25 to 0.27, apart from PTX's instructions."""

from typing import Any

from ..syntax import ir
from .intrinsics import ELEMENT, NOTHING, UNKNOWN, UPDATE, WRITE, Intrinsic, Uses, register

ARITHMETIC = Intrinsic(is_arithmetic=True)
#: A barrier, a fence, a hint or a probe: no data moves, whatever addresses it is given.
NO_DATA = Intrinsic(lambda args: dict.fromkeys(range(len(args)), NOTHING))
#: It may do anything with any address that it is given.
OPAQUE = Intrinsic(lambda args: dict.fromkeys(range(len(args)), UNKNOWN), is_opaque=True)
#: It makes its first argument describe the memory that another points to.
DESCRIBES = Intrinsic({0: WRITE}, is_arithmetic=True)

_MATHEMATICS = """
    acos acosh asin asinh atan atan2 atanh ceil copysign cos cosh erf exp exp10 exp2 fabs floor
    fma fmod hypot ldexp log log10 log1p log2 nearbyint nextafter pow round rsqrt sin sinh sqrt
    tan tanh trunc
"""


def _all_reduce(args: list[Any]) -> Uses:
    """Its arguments are a count, that many values, a condition, and that many results."""
    count = ir.integer(args[0]) or 0
    return dict.fromkeys(range(count + 2, 2 * count + 2), WRITE | ELEMENT)


def _cached_load(args: list[Any]) -> Uses:
    """It returns what it loads, or has destinations before its last four arguments."""
    return dict.fromkeys(range(len(args) - 4), WRITE)


# Values and addresses.
register(_MATHEMATICS, ARITHMETIC)
# The C functions that those are lowered to, such as `expf`, `hexp` and `__expf`.
for _name in _MATHEMATICS.split():
    register(f"extern:{_name} extern:{_name}f extern:h{_name} extern:__{_name}f", ARITHMETIC)
register(
    """
    bitwise_and bitwise_not bitwise_or bitwise_xor shift_left shift_right clz ctpop popcount
    isfinite isinf isnan sigmoid q_multiply_shift q_multiply_shift_per_axis large_uint_imm
    if_then_else likely ignore_loop_partition filter selector reinterpret undef type_annotation
    vectorcombine vectorhigh vectorlow vscale get_active_lane_mask tvm_thread_invariant tvm_tuple
    buffer_data handle_add_byte_offset ptr_byte_offset tvm_stack_make_array tvm_stack_make_shape
    address_of tvm_access_ptr tensor_load
    tvm_warp_activemask tvm_warp_shuffle tvm_warp_shuffle_down tvm_warp_shuffle_up
    tvm_warp_shuffle_xor metal.simd_shuffle* webgpu.subgroup_shuffle* cuda.__activemask
    cuda.__shfl_* cuda.any_sync cuda.ballot_sync cuda.elect_sync cuda.warp_reduce
    cuda.reduce_add_sync_u32 cuda.reduce_min_sync_u32 cuda.syncthreads_and cuda.syncthreads_or
    cuda.bfloat1622float2 cuda.bfloat162float cuda.half2float cuda.float22bfloat162_rn*
    cuda.float2_x cuda.float2_y cuda.make_float2 cuda.float_as_uint cuda.uint_as_float
    cuda.fp8x4_e4m3_from_float4 cuda.fadd2_rn cuda.fmul2_rn cuda.fdividef cuda.ffs_u32
    cuda.hmax2 cuda.hmin2 cuda.clock64 cuda.mov_sreg cuda.thread_rank nvshmem.my_pe nvshmem.n_pes
    cuda.cvta_generic_to_shared cuda.smem_addr_from_uint64 cuda.get_tmem_addr
    cuda.sm100_2sm_leader_smem_addr cuda.sm100_tma_2sm_mbarrier_addr
    extern:tvm_builtin_pointer_offset extern:tvm_builtin_smem_desc_add_16B_offset
    """,
    ARITHMETIC,
)
register(
    """
    tensormap_encode_tiled cuda.runtime_instr_desc cuda.tcgen05_encode_* cuda.wgmma_encode_*
    """,
    DESCRIBES,
)
register(
    "extern:runtime.cuTensorMapEncodeTiled extern:smem_desc_make_lo_uniform*",
    Intrinsic({1: WRITE}, is_arithmetic=True),
)

# Control, allocation, synchronisation and profiling.
register(
    """
    ret break_loop continue_loop thread_return assume isnullptr buffer_offset prefetch
    tvm_throw_last_error tvm_check_return tvm_context_id tvm_static_handle tvm_thread_context
    tvm_kernel_replace_point tvm_stack_alloca nd_mem_alloc_with_scope lookup_param
    TVMBackendAllocWorkspace TVMBackendFreeWorkspace extern:__tvm_set_device
    tvm_storage_sync tvm_global_barrier_kinit create_barriers dma_start_group dma_end_group dma_wait
    cuda.cluster_sync cuda.cta_sync cuda.grid_sync cuda.warp_sync cuda.warpgroup_sync
    cuda.thread_fence cuda.nano_sleep cuda.mbarrier_wait* cuda.wgmma_noop_barrier
    cuda.trap_when_assert_failed nvshmem.barrier_all nvshmem.fence nvshmem.quiet
    start_profile_intrinsic end_profile_intrinsic cuda.iket_*
    """,
    NO_DATA,
)
register("timer_init_cuda", Intrinsic({0: WRITE, 1: WRITE, 2: WRITE}))
register("timer_finalize_cuda", Intrinsic({0: WRITE, 2: UPDATE}))
register("timer_start_cuda timer_end_cuda", Intrinsic({1: WRITE, 3: UPDATE}))

# Loads, stores and copies.
register(
    """
    masked_load texture2d_load tvm_struct_get anylist_getitem print_buffer cuda.printf
    nvshmem.wait_until
    """,
    Intrinsic(),
)
register("cuda.ldg", Intrinsic(_cached_load, "copy"))
register("cuda.wait_until", Intrinsic({0: WRITE | ELEMENT}))
register(
    """
    masked_store texture2d_store tvm_struct_set anylist_resetitem cuda.float22half2
    TVMBackendAnyListMoveFromPackedReturn nvshmem.signal_op
    """,
    Intrinsic({0: WRITE}),
)
register("cuda.half8tofloat8 cuda.float8tohalf8", Intrinsic({1: WRITE}))
register("extern:tvm_builtin_cast_*x2_*x2", Intrinsic({1: WRITE}))
register("TVMBackendAnyListSetPackedArg", Intrinsic({2: WRITE, 3: WRITE}))
register("atomic_add cuda.atomic_add cuda.atomic_cas", Intrinsic({0: UPDATE}))
register("tvm_thread_allreduce", Intrinsic(_all_reduce))
# Its last argument is scratch space, which holds nothing before or after.
register("cuda.cta_reduce", Intrinsic({3: NOTHING}))
register(
    "cuda.copy_bytes s_tir.cp_async_raw s_tir.ldg32 nvshmem.getmem_nbi* nvshmem.putmem_nbi*",
    Intrinsic({0: WRITE}, "copy"),
)
register("nvshmem.putmem_signal_nbi*", Intrinsic({0: WRITE, 3: WRITE}, "copy"))
register("dma_copy", Intrinsic({1: WRITE}, "copy"))

# Matrix units.
register(
    "tvm_fill_fragment make_filled_simdgroup_matrix cooperative_tensor_fill",
    Intrinsic({0: WRITE}, "fill"),
)
register("mma_fill mma_fill_legacy", Intrinsic({1: WRITE}, "fill"))
register(
    "tvm_load_matrix_sync simdgroup_load cooperative_tensor_load", Intrinsic({0: WRITE}, "copy")
)
register(
    "mma_store mma_store_legacy simdgroup_store cooperative_tensor_store",
    Intrinsic({2: WRITE}, "copy"),
)
register("tvm_store_matrix_sync", Intrinsic({5: WRITE}, "copy"))
register(
    """
    tvm_mma_sync tvm_bmma_sync simdgroup_multiply_accumulate
    cooperative_tensor_multiply_accumulate
    """,
    Intrinsic({0: WRITE}, "product"),
)
register("dp4a", Intrinsic(work="product"))

# Trainium's instructions name the elements that they write.
register("nki.load nki.store nki.tensor_copy", Intrinsic({0: WRITE | ELEMENT}, "copy"))
register("nki.matmul", Intrinsic({0: UPDATE | ELEMENT}, "product"))
register(
    """
    nki.activation nki.affine_select nki.identity nki.memset nki.reciprocal nki.tensorreduce
    nki.scalar_tensor_scalar nki.scalar_tensor_tensor nki.tensorscalar nki.tensortensor
    """,
    Intrinsic({0: WRITE | ELEMENT}),
)
register(
    "nki.activation_reduce nki.tensorscalar_reduce",
    Intrinsic({0: WRITE | ELEMENT, 1: WRITE | ELEMENT}),
)

# Calls of other code, of which TIR does not record what it does.
register(
    """
    call_extern call_llvm_intrin call_ffi_kernel cuda.func_call tvm_call_packed tvm_call_cpacked
    tvm_call_packed_lowered tvm_call_cpacked_lowered tvm_call_trace_packed
    tvm_call_trace_packed_lowered anylist_setitem_call_packed anylist_setitem_call_cpacked
    """,
    OPAQUE,
)
register(
    "call_pure_extern call_llvm_pure_intrin call_spirv_pure_glsl450", Intrinsic(is_opaque=True)
)
