import tilelang.language as T

HEADS, LENGTH, WIDTH, TILE = 8, 1024, 64, 64
SHAPE = (HEADS, LENGTH, WIDTH)
# Each warp keeps whole rows, so the scores stay in its registers between the two products.
ROWS = T.GemmWarpPolicy.FullRow


@T.prim_func
def attention(
    Q: T.Tensor(SHAPE, "float16"),
    K: T.Tensor(SHAPE, "float16"),
    V: T.Tensor(SHAPE, "float16"),
    Out: T.Tensor(SHAPE, "float16"),
):
    with T.Kernel(LENGTH // TILE, HEADS, threads=128) as (bx, by):
        queries = T.alloc_shared((TILE, WIDTH), "float16")
        keys = T.alloc_shared((TILE, WIDTH), "float16")
        values = T.alloc_shared((TILE, WIDTH), "float16")
        scores = T.alloc_fragment((TILE, TILE), "float32")
        weights = T.alloc_fragment((TILE, TILE), "float16")
        mixed = T.alloc_fragment((TILE, WIDTH), "float32")
        peak = T.alloc_fragment((TILE,), "float32")
        old_peak = T.alloc_fragment((TILE,), "float32")
        total = T.alloc_fragment((TILE,), "float32")

        T.copy(Q[by, bx * TILE, 0], queries)
        T.fill(peak, -T.infinity("float32"))
        T.clear(total)
        T.clear(mixed)
        for k in T.Pipelined(LENGTH // TILE, num_stages=2):
            T.copy(K[by, k * TILE, 0], keys)
            T.gemm(queries, keys, scores, transpose_B=True, clear_accum=True, policy=ROWS)
            T.copy(peak, old_peak)
            T.reduce_max(scores, peak, dim=1, clear=False)
            for i, j in T.Parallel(TILE, TILE):
                scores[i, j] = T.exp((scores[i, j] - peak[i]) / WIDTH**0.5)
            # What has been summed so far was measured from the old peak.
            for i in T.Parallel(TILE):
                total[i] *= T.exp((old_peak[i] - peak[i]) / WIDTH**0.5)
            for i, j in T.Parallel(TILE, WIDTH):
                mixed[i, j] *= T.exp((old_peak[i] - peak[i]) / WIDTH**0.5)
            T.reduce_sum(scores, total, dim=1, clear=False)
            T.copy(scores, weights)
            T.copy(V[by, k * TILE, 0], values)
            T.gemm(weights, values, mixed, policy=ROWS)
        for i, j in T.Parallel(TILE, WIDTH):
            Out[by, bx * TILE + i, j] = mixed[i, j] / total[i]
