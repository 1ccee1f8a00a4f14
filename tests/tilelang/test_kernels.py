"""TileLang's kernels, against arithmetic by hand, TileLang's own lowering, and runs on the CPU."""

import itertools
import runpy
from pathlib import Path

import pytest
import tilelang
import tilelang.language as T
import torch
from tilelang import tvm

from sphinxcontrib_relayviz import saved
from sphinxcontrib_relayviz.errors import RelayvizError
from sphinxcontrib_relayviz.readers import is_accessory, read
from sphinxcontrib_relayviz.readers.series import read_series
from tests.tilelang import kernels
from tests.views.grids.drawing import drawn, thread

MODELS = Path(__file__).parents[2] / "docs" / "models" / "tilelang"
SAVING = "in its folder, run: relayviz render attention.py -o attention.json"


def attention():
    return runpy.run_path(str(MODELS / "attention.py"))["attention"]


def cost(graph):
    """The multiply-adds, and the reasons why there may be more."""
    nodes = graph.nodes
    return sum(each.macs for each in nodes), {each.uncounted for each in nodes} - {""}


def uses(graph):
    return {each.name: each.use for each in graph.functions[0].signature}


def edges(graph):
    nodes = graph.nodes
    return {(nodes[at].name, node.name) for node in nodes for at in node.inputs if node.name}


def words(node):
    return " ".join(" ".join(node.notes).split())


def cards(graph):
    return [words(each) for each in graph.nodes if each.notes]


def one_block(body):
    """A kernel of one block, in which ``body`` is given two tensors and two shared tiles."""

    @T.prim_func
    def kernel(A: T.Tensor((16, 16), "float32"), B: T.Tensor((16, 16), "float32")):
        with T.Kernel(1, threads=32):
            first = T.alloc_shared((16, 16), "float32")
            second = T.alloc_shared((16, 16), "float32")
            body(A, B, first, second)

    return kernel


def test_a_product_flows_through_its_tiles():
    graph = read(kernels.product())
    assert uses(graph) == {"A": "read", "B": "read", "C": "write"}
    assert edges(graph) == {
        *(("A", "left"), ("B", "right"), ("left", "total"), ("right", "total")),
        *(("total", "total"), ("total", "C")),
    }
    assert cards(graph) == [
        "total = fill(0) in local.fragment memory",
        "left = copy(A[by * 64:by * 64 + 64, k * 32:k * 32 + 32]) in shared.dyn memory",
        "right = copy(B[k * 32:k * 32 + 32, bx * 64:bx * 64 + 64]) in shared.dyn memory",
        "total += gemm(left, right) in local.fragment memory",
        "C[by * 64:by * 64 + 64, bx * 64:bx * 64 + 64] = copy(total)",
    ]


def test_the_loops_show_the_launch_and_the_pipeline():
    loops = [each for each in read(attention()).views["schedule"].nodes if each.kind == "loop"]
    assert [(each.name, words(each)) for each in loops[:5]] == [
        ("bx", "in range(16), bound to blockIdx.x"),
        ("by", "in range(8), bound to blockIdx.y"),
        ("tx", "in range(128), bound to threadIdx.x they run each tile operator together"),
        ("k", "in range(16), pipelined 2 stages"),
        ("i", "in range(64), parallel divided among the threads"),
    ]
    serial = read(kernels.triangular_product()).views["schedule"].nodes
    assert [words(each) for each in serial if each.name == "k"] == ["in range(bx + 1)"]


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (kernels.product, 256 * 192 * 128),
        (lambda: kernels.product(threads=(32, 8)), 256 * 192 * 128),
        (lambda: kernels.product(threads=None), 256 * 192 * 128),
        (lambda: kernels.product(transpose_a=True), 256 * 192 * 128),
        (lambda: kernels.product(transpose_b=True), 256 * 192 * 128),
        (lambda: kernels.product(m=100), 128 * 192 * 128),
        (kernels.triangular_product, (1 + 2 + 3 + 4) * 64 * 32 * 64),
        (kernels.split_product, 64 * 64 * 128),
        (kernels.sparse_product, 16 * 32 * 128 // 2),
        (lambda: kernels.vector_product(by_hand=True), 128 * 48),
        (lambda: kernels.vector_product(by_hand=False), 128 * 48),
        (kernels.running_share, 0),
        (attention, 2 * 8 * 1024 * 1024 * 64),
    ],
)
def test_multiply_adds(make, expected):
    assert cost(read(make())) == (expected, set())


def test_a_symbolic_size_gives_a_formula():
    (formula,) = (each.macs for each in read(kernels.product(m=T.dynamic("m"))).nodes if each.macs)
    assert eval(formula, {"m": 256}) == 256 * 192 * 128


@pytest.mark.parametrize("transpose_b", [False, True])
def test_counts_and_directions_are_those_of_a_run(transpose_b):
    function = kernels.product_for_a_cpu(transpose_b)
    compiled = tilelang.compile(function, target="c", execution_backend="cython")
    shapes = {each.name: list(map(int, each.shape)) for each in function.buffer_map.values()}

    def run(**values):
        tensors = {name: torch.full(shapes[name], values.get(name, 1.0)) for name in uses(graph)}
        compiled(*tensors.values())
        return tensors

    graph = read(compiled)
    # With factors of one, each multiply-add raises the result by one.
    assert cost(graph) == (run(C=0.0)["C"].sum(), set())
    plain = run()
    written = [name for name, tensor in plain.items() if (tensor != 1).any()]
    for name, use in uses(graph).items():
        is_read = any((run(**{name: 2.0})[each] != plain[each]).any() for each in written)
        assert (is_read, name in written) == (use in ("read", "update"), use in ("write", "update"))


def test_an_accumulator_is_read_though_its_mask_says_only_written():
    graph = read(kernels.split_product())
    assert uses(graph)["C"] == "update"
    assert cards(graph)[-1].endswith("C += atomic_add(part)")
    assert "part = gemm(left, right)" in cards(graph)[-2]
    softmax = " ".join(cards(read(attention())))
    assert "peak = reduce_max(peak, scores, dim=1)" in softmax
    assert "total += reduce_sum(scores, dim=1)" in softmax
    assert "scores = gemm(queries, keys, transpose_B=True)" in softmax


def test_scans_reductions_and_transposes():
    assert [
        each.removesuffix(" in shared.dyn memory") for each in cards(read(kernels.running_share()))
    ][2:6] == [
        "largest = reduce_absmax(tile_frag, dim=1) in local.fragment memory",
        "tile = cumsum(tile, dim=1, reverse=True)",
        "tile[i, j] = tile[i, j] / largest[i]",
        "turned = transpose(tile)",
    ]


def test_only_a_loop_whose_passes_follow_each_other_carries_a_value():
    carried = {each.name for each in read(attention()).nodes if each.kind == "carried"}
    assert carried == {"earlier peak", "earlier total", "earlier mixed"}
    assert not any(each.kind == "carried" for each in read(kernels.running_share()).nodes)


@pytest.mark.parametrize("rows", [16, 8])
@pytest.mark.parametrize("by_loop", [False, True])
def test_a_tile_that_is_all_written_anew_is_not_carried(rows, by_loop):
    @T.macro
    def body(A, B, first, second):
        for _ in T.serial(4):
            if by_loop:
                for i, j in T.Parallel(rows, 16):
                    first[i, j] = 0
            else:
                T.clear(first[0:rows, :])
            T.copy(first, B)
            T.copy(A, first)

    assert any(each.kind == "carried" for each in read(one_block(body)).nodes) == (rows < 16)


def test_an_operator_that_we_do_not_know_says_so():
    tvm.ir.register_op_attr("tl.tileop.gemm_next", "TCallEffectKind", 3)
    Op = tvm.ir.Op

    @T.macro
    def body(A, B, first, second):
        T.call_intrin(
            "handle",
            Op.get("tl.tileop.gemm_next"),
            T.call_intrin("handle", Op.get("tl.region"), A[0, 0], 1, 8, 16),
            T.call_intrin("handle", Op.get("tl.region"), B[0, 0], 2, 16, 16),
        )

    graph = read(one_block(body))
    assert uses(graph) == {"A": "read", "B": "write"}
    assert cost(graph) == (0, {"a call to gemm_next"})
    assert cards(graph)[0].startswith("B = gemm_next(A[0:8, 0:16]) we do not know what gemm_next")
    assert "we do not know what gemm_next does" in drawn(one_block(body), view="access").text()


@pytest.mark.parametrize("is_product", [False, True])
def test_an_atomic_sum_of_products_makes_the_total_a_lower_bound(is_product):
    @T.macro
    def body(A, B, first, second):
        for i, j in T.Parallel(16, 16):
            T.atomic_add(B[i, 0], A[i, j] * (A[j, i] if is_product else 2))

    graph = read(one_block(body))
    assert uses(graph) == {"A": "read", "B": "update"}
    assert cost(graph) == (0, {"a call to atomic_add_elem_op"} if is_product else set())


def test_a_view_has_its_own_name():
    @T.macro
    def body(A, B, first, second):
        T.copy(A, first)
        tall = T.reshape(first, (32, 8))
        T.copy(tall[16:32, :], B[0:16, 0:8])

    graph = read(one_block(body))
    assert edges(graph) == {("A", "first"), ("first", "B")}
    assert cards(graph)[-1] == "B[0:16, 0:8] = copy(tall[16:32, 0:8]) tall is a view of first"


@tilelang.jit
def lazy(depth):
    return kernels.product(depth=depth)


@tilelang.jit
def eager(A, tile=8):
    n = T.const("n")
    A: T.Tensor((n,), "float32")
    B = T.empty((n,), "float32")
    with T.Kernel(n // tile, threads=32) as bx:
        T.copy(A[bx * tile : bx * tile + tile], B[bx * tile : bx * tile + tile])
    return B


def test_jit_functions():
    assert cost(read(lazy.get_tir(64))) == (256 * 192 * 64, set())
    assert uses(read(eager.get_tir(n=32))) == {"A": "read", "B": "write"}
    whole = tilelang.jit(kernels.product)
    assert is_accessory(whole) and read(whole) == read(kernels.product())
    for function, missing in ((lazy, "depth"), (eager, "`n`")):
        with pytest.raises(RelayvizError, match=rf"{missing}.*Draw \w+\.get_tir\(…\)"):
            read(function)


def test_the_access_view_shows_the_regions_and_leaves_threads_open():
    found = drawn(kernels.running_share(), view="access", at="bx=1")
    assert found.used("read", "X") == set(itertools.product(range(16, 32), range(16)))
    assert found.used("write", "Y") == set(itertools.product(range(16), range(16, 32)))
    assert not found.owners("X") and "has yet to give each thread its share" in found.text()


@pytest.mark.parametrize("by_hand", [False, True])
def test_an_element_has_a_thread_only_where_the_kernel_names_one(by_hand):
    owners = drawn(kernels.vector_product(by_hand), view="access").owners("Y")
    assert owners == ({(row,): {thread(row)} for row in range(64)} if by_hand else {})


def test_a_copy_between_unlike_shapes_is_in_doubt():
    @T.macro
    def body(A, B, first, second):
        T.copy(A[0:8, 0:8], first)

    assert "the two sides of a copy differ in shape" in drawn(one_block(body), view="access").text()


def test_the_saved_graph_of_the_manual_is_what_its_source_gives():
    expected = saved.loads((MODELS / "attention.json").read_text("utf-8"))
    assert read_series(attention(), indexing=True) == expected, SAVING
