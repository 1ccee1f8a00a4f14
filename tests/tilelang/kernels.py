"""TileLang kernels for the tests. Most are made by functions, whose arguments vary them."""

import tilelang.language as T


def product(m=256, n=192, depth=128, transpose_a=False, transpose_b=False, threads=128):
    left_tile, right_tile = (
        (32, 64) if transpose_a else (64, 32),
        (64, 32) if transpose_b else (32, 64),
    )

    @T.prim_func
    def product(
        A: T.Tensor((depth, m) if transpose_a else (m, depth), "float16"),
        B: T.Tensor((n, depth) if transpose_b else (depth, n), "float16"),
        C: T.Tensor((m, n), "float16"),
    ):
        with T.Kernel(T.ceildiv(n, 64), T.ceildiv(m, 64), threads=threads) as (bx, by):
            left = T.alloc_shared(left_tile, "float16")
            right = T.alloc_shared(right_tile, "float16")
            total = T.alloc_fragment((64, 64), "float32")
            T.clear(total)
            for k in T.Pipelined(depth // 32, num_stages=2):
                T.copy(A[k * 32, by * 64] if transpose_a else A[by * 64, k * 32], left)
                T.copy(B[bx * 64, k * 32] if transpose_b else B[k * 32, bx * 64], right)
                T.gemm(left, right, total, transpose_a, transpose_b)
            T.copy(total, C[by * 64, bx * 64])

    return product


def triangular_product():
    """Block row ``bx`` takes ``bx + 1`` tiles, as causal attention does."""

    @T.prim_func
    def triangular(
        A: T.Tensor((256, 256), "float16"),
        B: T.Tensor((256, 32), "float16"),
        C: T.Tensor((256, 32), "float32"),
    ):
        with T.Kernel(4, threads=128) as bx:
            left = T.alloc_shared((64, 64), "float16")
            right = T.alloc_shared((64, 32), "float16")
            total = T.alloc_fragment((64, 32), "float32")
            for k in T.serial(bx + 1):
                T.copy(A[bx * 64, k * 64], left)
                T.copy(B[k * 64, 0], right)
                T.gemm(left, right, total, clear_accum=k == 0)
            T.copy(total, C[bx * 64, 0])

    return triangular


def split_product():
    """Each block sums a part of the depth, and adds that to the result."""

    @T.prim_func
    def split(
        A: T.Tensor((64, 128), "float16"),
        B: T.Tensor((128, 64), "float16"),
        C: T.Tensor((64, 64), "float32"),
    ):
        with T.Kernel(4, threads=256) as bx:
            left = T.alloc_shared((64, 32), "float16")
            right = T.alloc_shared((32, 64), "float16")
            part = T.alloc_fragment((64, 64), "float32")
            T.copy(A[0, bx * 32], left)
            T.copy(B[bx * 32, 0], right)
            with T.ws(1):
                T.gemm(left, right, part, clear_accum=True)
                T.atomic_add(C, part)

    return split


def sparse_product():
    @T.prim_func
    def sparse(
        A: T.Tensor((16, 64), "float16"),
        E: T.Tensor((16, 8), "int16"),
        B: T.Tensor((128, 32), "float16"),
        C: T.Tensor((16, 32), "float32"),
    ):
        with T.Kernel(1, threads=32):
            values = T.alloc_shared((16, 64), "float16")
            places = T.alloc_shared((16, 8), "int16")
            right = T.alloc_shared((128, 32), "float16")
            total = T.alloc_fragment((16, 32), "float32")
            T.copy(A, values)
            T.copy(E, places)
            T.copy(B, right)
            T.clear(total)
            T.gemm_sp(values, places, right, total)
            T.copy(total, C)

    return sparse


def vector_product(by_hand):
    """Its rows are given to threads by hand, or by a parallel loop."""

    @T.prim_func
    def vector(
        A: T.Tensor((128, 48), "float32"),
        X: T.Tensor((48,), "float32"),
        Y: T.Tensor((128,), "float32"),
    ):
        with T.Kernel(2, threads=64 if by_hand else 32) as bx:
            if by_hand:
                row = bx * 64 + T.get_thread_binding()
                own = T.alloc_var("float32")
                own = 0
                for k in T.serial(48):
                    own += A[row, k] * X[k]
                Y[row] = own
            else:
                rows = T.alloc_fragment((64,), "float32")
                T.clear(rows)
                for k in T.serial(48):
                    for i in T.Parallel(64):
                        rows[i] += A[bx * 64 + i, k] * X[k]
                T.copy(rows, Y[bx * 64])

    return vector


def running_share():
    """Each element's running sum, as a share of the largest magnitude in its row."""

    @T.prim_func
    def running(X: T.Tensor((32, 16), "float32"), Y: T.Tensor((16, 32), "float32")):
        with T.Kernel(2, threads=32) as bx:
            tile = T.alloc_shared((16, 16), "float32")
            turned = T.alloc_shared((16, 16), "float32")
            largest = T.alloc_fragment((16,), "float32")
            T.copy(X[bx * 16, 0], tile)
            T.reduce_absmax(tile, largest, dim=1)
            T.cumsum(tile, dim=1, reverse=True)
            for i, j in T.Parallel(16, 16):
                tile[i, j] /= largest[i]
            T.transpose(tile, turned)
            T.copy(turned, Y[0, bx * 16])

    return running


def product_for_a_cpu(transpose_b):
    """It adds to ``C``, only writes ``Copy``, and leaves ``Spare`` alone."""

    @T.prim_func
    def on_cpu(
        A: T.Tensor((8, 12), "float32"),
        B: T.Tensor((6, 12) if transpose_b else (12, 6), "float32"),
        C: T.Tensor((8, 6), "float32"),
        Copy: T.Tensor((8, 6), "float32"),
        Spare: T.Tensor((2,), "float32"),
    ):
        with T.Kernel(2) as bx:
            left = T.alloc_local((4, 3), "float32")
            right = T.alloc_local((6, 3) if transpose_b else (3, 6), "float32")
            total = T.alloc_local((4, 6), "float32")
            T.copy(C[bx * 4, 0], total)
            for k in T.serial(4):
                T.copy(A[bx * 4, k * 3], left)
                T.copy(B[0, k * 3] if transpose_b else B[k * 3, 0], right)
                T.gemm(left, right, total, transpose_B=transpose_b)
            T.copy(total, C[bx * 4, 0])
            T.copy(total, Copy[bx * 4, 0])

    return on_cpu


def one_warp_product():
    """It is quick to lower, and its fragment is small enough for each cell to be drawn."""

    @T.prim_func
    def small(
        A: T.Tensor((16, 32), "float16"),
        B: T.Tensor((32, 16), "float16"),
        C: T.Tensor((16, 16), "float32"),
    ):
        with T.Kernel(1, threads=32):
            left = T.alloc_shared((16, 16), "float16")
            right = T.alloc_shared((16, 16), "float16")
            total = T.alloc_fragment((16, 16), "float32")
            T.clear(total)
            for k in T.Pipelined(2, num_stages=2):
                T.copy(A[0, k * 16], left)
                T.copy(B[k * 16, 0], right)
                T.gemm(left, right, total)
            T.copy(total, C)

    return small
