"""TileLang. We know its classes by name, and leave importing it to the author's code."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from importlib import import_module
from typing import Any

from ...errors import RelayvizError
from ...indexing import ADDRESS, Axis, Buffer, Layout
from ..common.faults import cause
from ..common.vendor import Launch, Thread, Vendor, register_vendor
from ..grids.formulas import FormulaWriter, Unknown, flattened
from ..tir.memory import calls
from ..tir.memory.intrinsics import (
    ELEMENT,
    NOTHING,
    READ,
    UNKNOWN,
    UPDATE,
    WRITE,
    Intrinsic,
    register,
)
from ..tir.memory.tiles import Tile
from ..tir.memory.tvm_intrinsics import ARITHMETIC, NO_DATA, OPAQUE
from ..tir.syntax import ir
from ..tir.syntax.ir import Region

#: The name of the block that is the body of a ``T.Kernel``.
_KERNEL_BLOCK = "tilelang_root"
#: What a GPU gives a ``T.Kernel`` that does not say how many threads it wants.
_DEFAULT_THREADS = (128, 1, 1)
#: The attribute in which ``tilelang.compile`` looks for a function's settings.
_SETTINGS = "tilelang_pass_configs"
#: The ``ForKind`` of ``T.Parallel``.
_PARALLEL = 1


class TileLang(Vendor):
    package = "tilelang"
    pass_modules = ("tilelang.cuda.transform", "tilelang.transform")
    variable_scope = "local.var"
    has_undeclared_views = True
    breaks = ("loop_break",)

    def holds_kernel(self, value: Any) -> bool:
        return _is_instance(value, "JITImpl", "JITKernel", "AutoTuneImpl")

    def kernel_in(self, value: Any) -> Any:
        jit = value.jit_impl if _is_instance(value, "AutoTuneImpl") else value
        try:
            function = jit.prim_func if _is_instance(jit, "JITKernel") else jit.get_tir()
        except Exception as error:
            name = jit.func.__name__
            holder = name if jit is value else f"{name}.jit_impl"
            raise RelayvizError(
                f"{name} gives no kernel without arguments: {cause(error)}",
                remedy=f"Draw {holder}.get_tir(…), with its arguments and sizes.",
            ) from error
        if not jit.pass_configs:
            return function
        return function.with_attr(_SETTINGS, {**_settings(function), **jit.pass_configs})

    def is_layout(self, value: Any) -> bool:
        """A ``Fragment`` is a ``Layout`` with threads."""
        return _is_instance(value, "Layout")

    def read_layout(self, layout: Any, write: FormulaWriter) -> Buffer:
        """Its indices are flattened into one address, or register number."""
        shape, variables = write.all(layout.get_input_shape()), list(layout.get_forward_vars())
        # A fragment with replicas has their variable first.
        names = ["r0"] * (len(variables) - len(shape)) + [f"i{at}" for at in range(len(shape))]
        write.values.update(zip(variables, names, strict=True))
        address = flattened(write.all(layout.index), write.all(layout.get_output_shape()))
        if not _is_instance(layout, "Fragment"):
            return Buffer("", shape, Layout((Axis(ADDRESS, address),)))
        # TileLang numbers the threads of a block in one dimension.
        axes = Axis("thread", write(layout.thread), is_thread=True), Axis(ADDRESS, address)
        return Buffer("", shape, Layout(axes, replicas=(write(layout.replicate_size),)))

    def owns(self, function: Any) -> bool:
        return any(block.name_hint == _KERNEL_BLOCK for block in _blocks(function))

    def launch(self, stmt: Any) -> Launch | None:
        """``T.Kernel`` is a let for each index of a thread, and a block that has their extents."""
        *lets, body = ir.substatements(stmt)
        if not lets or ir.kind(body) != "BlockRealize" or not all(map(_is_thread_index, lets)):
            return None
        roots = (each for inner in ir.statements(body) for each in ir.operands(inner))
        used = set(ir.variables(*roots)).intersection(each.var for each in lets)
        extents = body.block.annotations.get("tl.launch_threads")
        if extents is None:
            # On a CPU it has no threads, so assume a GPU only if the body asks for their index.
            extents = _DEFAULT_THREADS if used else (1, 1, 1)
        threads = []
        for let in lets:
            at = int(let.value.args[0])
            if ir.integer(extents[at]) != 1 or let.var in used:
                threads.append(Thread(let, let.var, _number(extents[at]), f"threadIdx.{'xyz'[at]}"))
        return Launch(threads, body)

    def is_scope(self, block: Any) -> bool:
        """Its passes add more such blocks, as around each stage of a pipeline."""
        return not len(block.iter_vars) and not len(block.match_buffers)

    def is_shared_loop(self, loop: Any) -> bool:
        return int(loop.kind) == _PARALLEL

    def pipeline_stages(self, loop: Any) -> tuple[str, int] | None:
        found = (
            key for key in ("num_stages", "tl_pipelined_num_stages") if key in loop.annotations
        )
        return next(((key, int(loop.annotations[key])) for key in found), None)

    def layouts(self, function: Any, write: FormulaWriter) -> Mapping[Any, Layout | None]:
        """``LayoutInference`` chooses those of fragments, and of the shared tiles of operators."""
        tiles = filter(None, map(calls.tile_of, ir.statements(function.body)))
        regions = (each for tile in tiles for each in (*tile.operands, *tile.results))
        tiled = {each.buffer.data for each in regions if isinstance(each, Region)}
        found: dict[Any, Layout | None] = {}
        for block in _blocks(function):
            stated = block.annotations.get("layout_map") or {}
            given = {ir.storage(holder): layout for holder, layout in stated.items()}
            for buffer in block.alloc_buffers:
                scope, key = buffer.scope(), buffer.data
                if key in given:
                    found[key] = self._fitted(given[key], buffer, write)
                elif scope in ("local.fragment", "local.reducer") or (
                    scope.startswith("shared") and key in tiled
                ):
                    found[key] = None
        return found

    def _fitted(self, layout: Any, buffer: Any, write: FormulaWriter) -> Layout | None:
        """The layout as formulas. None if it is for another shape, such as that of a view."""
        try:
            read = self.read_layout(layout, write)
            return read.layout if read.shape == write.all(buffer.shape) else None
        except Unknown:
            return None

    def caveat(self, function: Any) -> str:
        if not any(map(calls.tile_of, ir.statements(function.body))):
            return ""
        return "TileLang has yet to give each thread its share of a tile, and to guard the edges."

    def pass_context(self, module: Any) -> AbstractContextManager[Any]:
        """The target that ``BindTarget`` has given the kernels, which passes take to be current."""
        attrs = (each.attrs for each in module.functions.values() if each.attrs)
        return next((each["target"] for each in attrs if "target" in each), nullcontext())

    def is_unlowered(self, function: Any) -> bool:
        return any(map(_is_thread_index, ir.statements(function.body)))

    def source(self, function: Any, target: Any) -> str:
        """As ``tilelang.compile`` lowers it, up to where that calls the device's compiler."""
        import tvm

        with tvm.transform.PassContext(opt_level=3, config=_settings(function)), target:
            return str(import_module("tilelang").lower(function, target=target).kernel_source)


def _is_instance(value: Any, *names: str) -> bool:
    return any(
        base.__name__ in names and base.__module__.startswith("tilelang.")
        for base in type(value).__mro__
    )


def _settings(function: Any) -> dict[str, Any]:
    return dict((function.attrs or {}).get(_SETTINGS, {}))


def _blocks(function: Any) -> Iterator[Any]:
    return (each.block for each in ir.statements(function.body) if ir.kind(each) == "BlockRealize")


def _is_call(expr: Any, *names: str) -> bool:
    return ir.kind(expr) == "Call" and ir.called(expr) in names


def _is_thread_index(stmt: Any) -> bool:
    return ir.kind(stmt) == "LetStmt" and _is_call(stmt.value, "launch_thread_idx")


def _number(value: Any) -> Any:
    """A Python number as one of TVM's expressions."""
    from tvm import tirx

    return tirx.const(value) if isinstance(value, int) else value


# Operators on tiles. Each function takes the call's arguments, with its regions as ours.


def _copy(args: list[Any], call: Any) -> Tile:
    source, result = args
    if (rows := call.annotations.get("gather4_rows")) is not None:
        # The region in global memory gives only the size of what is moved.
        source, result = (_whole(e.buffer) if e.buffer.scope() == "global" else e for e in args)
        return Tile("copy", [result], [source, *rows], doubt="it moves four chosen rows")
    sizes = ([size for size in each.extents if ir.integer(size) != 1] for each in args)
    doubt = "" if ir.equal(*sizes) else "the two sides of a copy differ in shape"
    return Tile("copy", [result], [source], doubt=doubt)


def _transpose(args: list[Any], call: Any) -> Tile:
    return Tile("copy", [args[1]], [args[0]], is_plain=False)


def _im2col(args: list[Any], call: Any) -> Tile:
    names = "nhw_step", "c_step", "kernel", "stride", "dilation", "pad"
    settings = tuple(zip(names, args[2:], strict=False))
    doubt = "im2col reads some windows of the image"
    return Tile("copy", [args[1]], [args[0]], settings=settings, doubt=doubt)


def _fill(args: list[Any], call: Any) -> Tile:
    return Tile("fill", [args[0]], [args[1]])


def _gemm(args: list[Any], call: Any) -> Tile:
    left, right, result, transpose_a, transpose_b = args[:5]
    # The scale factors of a block-scaled product come last.
    scales = [each for each in args[13:] if isinstance(each, Region)]
    name = "gemm_scaled" if scales else "gemm"
    return _product(Tile(name, [result], [left, right, *scales]), transpose_a, transpose_b, args[9])


def _sparse_gemm(args: list[Any], call: Any) -> Tile:
    """Its first factor holds two of each four values, and only those are multiplied."""
    left, positions, right, result, transpose_a, _, transpose_b = args[:7]
    tile = Tile("gemm_sparse", [result], [left, right, positions])
    return _product(tile, transpose_a, transpose_b, args[11])


def _product(tile: Tile, transpose_a: Any, transpose_b: Any, clear: Any) -> Tile:
    transposed = bool(ir.integer(transpose_a)), bool(ir.integer(transpose_b))
    flags = zip(("transpose_A", "transpose_B"), transposed, strict=True)
    settings: list[tuple[str, Any]] = [(name, True) for name, is_set in flags if is_set]
    if varies := ir.integer(clear) is None:
        settings.append(("clear_accum", clear))
    return tile._replace(
        accumulates=not ir.integer(clear),
        transposed=transposed,
        is_plain=tile.name == "gemm" and not varies,
        settings=settings,
    )


def _reduce(args: list[Any], call: Any) -> Tile:
    source, result, kind, axis, clear = args[:5]
    name = kind.value.removeprefix("abs")
    tile = Tile(name, [result], [source], not ir.integer(clear), title=f"reduce_{kind.value}")
    return tile._replace(axes=(int(axis),), is_plain=name == kind.value, settings=[("dim", axis)])


def _scan(args: list[Any], call: Any) -> Tile:
    source, result, axis, reverse = args
    settings = [("dim", axis), *([("reverse", True)] if ir.integer(reverse) else [])]
    return Tile("scan", [result], [source], settings=settings)


def _atomic(args: list[Any], call: Any) -> Tile:
    name = ir.called(call).replace("tileop.atomic", "atomic_")
    return Tile(name, [args[1]], [args[0]], accumulates=True, title=name)


def _start_reducer(args: list[Any], call: Any) -> Tile:
    return Tile("start", args[:1], args[1:])


def _finish_reducer(args: list[Any], call: Any) -> Tile:
    """Given one region, it combines the threads' partial results in place."""
    return Tile("finish", args[-1:], args[:1], title="finalize_reducer")


def _unknown(args: list[Any], call: Any) -> Tile:
    """An operator of which we know only what the masks of its regions declare."""
    masks = [ir.integer(e.args[1]) if _is_region(e) else READ for e in ir.operands(call)]
    results = [each for each, mask in zip(args, masks, strict=True) if mask != READ]
    operands = [each for each, mask in zip(args, masks, strict=True) if mask != WRITE]
    return Tile("unknown", results, operands, is_known=False)


def _is_region(expr: Any) -> bool:
    return _is_call(expr, "region", "tileop.region")


def _whole(buffer: Any) -> Region:
    return Region(buffer, (_number(0),) * len(buffer.shape), tuple(buffer.shape))


def _register_tiles(names: str, read: Callable[[list[Any], Any], Tile], *regions: int) -> None:
    """``regions`` are the positions of the arguments that must be regions for ``read`` to apply."""

    def argument(position: int, expr: Any) -> Any:
        if _is_region(expr):
            first, _, *extents = ir.operands(expr)
            return Region(ir.target(first), tuple(ir.indices(first)), tuple(extents))
        if position in regions and ir.kind(expr) == "Load":
            starts = tuple(ir.indices(expr))
            return Region(ir.target(expr), starts, (_number(1),) * len(starts))
        return ir.region(expr) if ir.kind(expr) == "Region" else expr

    def tile(call: Any) -> Tile | None:
        args = [argument(*each) for each in enumerate(ir.operands(call))]
        fits = all(at < len(args) and isinstance(args[at], Region) for at in regions)
        found = (read if fits else _unknown)(args, call)
        if not found.results:
            return None
        # Only the threads of a CTA together have a fragment or a shared tile.
        scopes = {each.buffer.scope() for each in args if isinstance(each, Region)}
        is_own = bool(scopes & {"local", "local.var"}) and not found.name.startswith("gemm")
        title = found.title or ir.called(call).removeprefix("tileop.")
        return found._replace(title=title, scope="thread" if is_own else "cta")

    register(" ".join(f"tl.tileop.{name}" for name in names.split()), replace(OPAQUE, tile=tile))


def _register(names: str, intrinsic: Intrinsic) -> None:
    register(" ".join(f"tl.{name}" for name in names.split()), intrinsic)


register_vendor(TileLang())

_register_tiles("*", _unknown)
_register_tiles("copy async_copy tma_copy", _copy, 0, 1)
_register_tiles("transpose", _transpose, 0, 1)
_register_tiles("im2col c2d_im2col", _im2col, 0, 1)
_register_tiles("fill", _fill, 0)
_register_tiles("gemm wgmma_gemm tcgen05_gemm", _gemm, 0, 1, 2)
_register_tiles("gemm_blockscaled tcgen05_gemm_blockscaled", _gemm, 0, 1, 2, 13, 14)
_register_tiles("gemm_sp wgmma_gemm_sp tcgen05_gemm_sp", _sparse_gemm, 0, 1, 2, 3)
_register_tiles("reduce", _reduce, 0, 1)
_register_tiles("cumsum cummax", _scan, 0, 1)
_register_tiles("atomicadd atomicmax atomicmin", _atomic, 0, 1)
_register_tiles("reducer_init", _start_reducer, 0)
_register_tiles("finalize_reducer finalize_reducer_v2", _finish_reducer, 0)

# Intrinsics. Where a use is UNKNOWN, the mask of the address says what it is.
_register("region tileop.region", Intrinsic(is_arithmetic=True, mask=1))
_register("access_ptr", Intrinsic(is_arithmetic=True, mask=2))
_register(
    """
    launch_thread_idx get_lane_idx get_warp_* block_rank_in_cluster tl_shuffle_elect activemask
    infinity __exp __exp10 __log __log2 __log10 __sin __cos __tan __ffs __fns ieee_* fast_rcp
    pow_of_int round_ties_away_from_zero max_nan min_nan abs2 add2 sub2 mul2 fma2 max2 min2 fma fmul
    pack_b16 pack_b8x4 shfl_* ballot* any_sync all_sync match_* syncthreads_* warp_reduce_* rng_*
    create_tma_descriptor create_tma_im2col_descriptor
    """,
    ARITHMETIC,
)
_register("initialize_*_descriptor", Intrinsic({0: WRITE | ELEMENT}))
_register(
    """
    loop_break sync_* cluster_* pdl_* mbarrier_* named_barrier_arrive ptx_arrive_cluster_barrier
    ptx_cp_async_barrier_noinc ptx_fence_barrier_init fence_proxy_async warpgroup_* wait_wgmma
    tma_store_arrive tma_store_wait tcgen05_mma_arrive tcgen05_*_thread_sync prefetch_*
    set_max_nreg no_set_max_nreg annotate_*_reg_* increase_descriptor_offset device_assert*
    ptx_init_tensor_memory ptx_deallocate_tensor_memory deallocate_tmem
    """,
    NO_DATA,
)
_register("__ldg ldg* lds* any_of all_of atomic_load_elem_op", Intrinsic())
_register("stg* sts* atomic_store_elem_op", Intrinsic({0: WRITE}))
_register("atomic_*_elem_op", Intrinsic({0: UPDATE}))
_register("atomic_add_elem_op atomic_add_ret_elem_op", Intrinsic({0: UPDATE}, addend=1))
_register("reducer_update", Intrinsic({0: UPDATE | ELEMENT}, addend=1))
_register("ptx_cp_async ptx_ldmatrix ptx_stmatrix", Intrinsic(OPAQUE.uses, "copy"))
_register("ptx_wgmma_*", Intrinsic(lambda args: {_last_pointer(args): UPDATE}, "product"))
_register("tma_load*", Intrinsic(lambda args: _tma_uses(args, READ), "copy"))
_register("tma_store", Intrinsic(lambda args: _tma_uses(args, WRITE), "copy"))


def _last_pointer(args: list[Any]) -> int:
    return max(at for at, each in enumerate(args) if ir.is_pointer(each) or _is_address(each))


def _is_address(expr: Any) -> bool:
    return _is_call(expr, "access_ptr", "tvm_access_ptr")


def _tma_uses(args: list[Any], of_descriptor: int) -> dict[int, int]:
    """A transfer has a descriptor first or else two addresses, then a barrier and coordinates."""
    uses = {at: UNKNOWN if _is_address(each) else NOTHING for at, each in enumerate(args)}
    return uses if _is_address(args[0]) else {**uses, 0: of_descriptor}
