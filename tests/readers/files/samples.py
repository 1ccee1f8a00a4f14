"""Programs that every supported TVM can make, for one to print and another to read.

Run as a module, it writes their prints as JSON.
"""

import json

import tvm
from tvm import relax, te
from tvm.relax import op

from tests.readers.files.tvmscript_cases import bound, until
from tests.readers.te import te_programs
from tests.readers.te.te_programs import HAS_TE_SCHEDULES
from tests.readers.tir.tir_programs import for_gpu, fused, script, size


def lowered(kernels):
    """Flat loops over raw buffers, with threads launched."""
    homes = [tvm.tir] if HAS_TE_SCHEDULES else [tvm.s_tir, tvm.tirx]
    names = "LowerCrossThreadReduction LowerInitBlock PlanAndUpdateBufferAllocationLocation"
    names += " ConvertBlocksToOpaque CompactBufferAllocation UnifyThreadBinding LowerOpaqueBlock"
    for name in f"{names} FlattenBuffer VectorizeLoop".split():
        make = next(filter(None, (getattr(home.transform, name, None) for home in homes)))
        kernels = make()(kernels)
    return kernels


def dynamic_model():
    builder, n, m = relax.BlockBuilder(), size("n"), size("m")
    tensor = getattr(relax, "TensorStructInfo", None) or relax.TensorType
    shape = getattr(relax, "ShapeStructInfo", None) or relax.ShapeType
    anything = getattr(relax, "ObjectStructInfo", None) or relax.ObjectType
    x, sizes = relax.Var("x", tensor((n, 8), "float32")), relax.Var("sizes", shape([m]))
    cache = relax.Var("cache", anything())
    with builder.function("main", [x, sizes, cache]):
        with builder.dataflow():
            found = builder.emit(
                relax.call_dps_packed("look_up", (cache, x), tensor((m, 8), "float32"))
            )
            pure = builder.emit(
                op.call_pure_packed("scale", found, **typed(tensor((m, 8), "float32")))
            )
            first = builder.emit(op.strided_slice(pure, [1], [0], [4]))
            halves = builder.emit(op.split(first, 2, axis=1))
            distinct = builder.match_cast(op.unique(halves[0]), tensor((size("k"),), "float32"))
            result = builder.emit_output(op.astype(distinct, "float16"))
        builder.emit_func_output(result)
    return builder.get()


def typed(result):
    return {"sinfo_args" if hasattr(relax, "TensorStructInfo") else "ty_args": result}


def hand_written():
    body = """
        for i in T.parallel(4):
            with T.block("row"):
                v = T.axis.spatial(4, i)
                row = T.match_buffer(A[v, 0:8], (8,), "float32", offset_factor=1)
                T.block_attr({"note": 1})
                for j in T.serial(8, annotations={"pragma_unroll_explicit": 1}):
                    with T.block("cell"):
                        T.where(j < 7)
                        w = T.axis.spatial(8, j)
                        B[v, w] = T.if_then_else(w > 0, T.exp(row[w]), T.Cast("float32", w))
    """
    return script(
        body if HAS_TE_SCHEDULES else body.replace("T.block_attr", "T.sblock_attr"),
        A=(4, 8),
        B=(4, 8),
    )


def dense(x, w):
    return op.nn.relu(op.matmul(x, w))


def programs():
    n = size("n")
    return {
        "model": bound(),
        "legalized": until("LegalizeOps"),
        "fused": until("FuseTIR"),
        "planned": until("StaticPlanBlockMemory"),
        "function": until("LegalizeOps")["forward"],
        "dynamic": dynamic_model(),
        "scheduled": for_gpu(fused(dense, (1, n, 64), (64, 64))),
        "reduction": for_gpu(fused(op.nn.softmax, (n, 64))),
        "lowered": lowered(te_programs.gpu_mean_and_gradient().mod),
        "lowered reduction": lowered(for_gpu(fused(op.nn.softmax, (2, 64)))),
        "argmax": te.create_prim_func(te_programs.argmax()),
        "hand written": hand_written(),
    }


if __name__ == "__main__":
    print(json.dumps({name: each.script() for name, each in programs().items()}))
