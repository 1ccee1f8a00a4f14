"""Layouts and kernels as plain data, for tests that need no TVM."""

from sphinxcontrib_relayviz import saved
from sphinxcontrib_relayviz.graph import Function, Graph, Step
from sphinxcontrib_relayviz.indexing import Access, Axis, Buffer, Indexing, Layout, Loop


def layout(lane="flat // 2", register="flat % 2", shape=(4, 8)):
    axes = Axis("laneid", lane, is_thread=True), Axis("m", register)
    tile = Buffer("", tuple(map(str, shape)), Layout(axes, "size"))
    return Graph("layout", (), indexing=(Indexing("", (tile,)),))


def product(tile=4, name="A"):
    """An 8×8 product in tiles."""
    names = "i_0", "j_0", "k_0", "i_1", "j_1", "k_1"
    loops = tuple(Loop(each, stop=str(tile if "1" in each else 8 // tile)) for each in names)
    i, j, k = (f"v{outer} * {tile} + v{outer + 3}" for outer in range(3))
    uses = (0, "read", (i, k)), (1, "read", (k, j)), (2, "read", (i, j)), (2, "write", (i, j))
    kernel = Indexing(
        "main",
        tuple(Buffer(each, ("8", "8"), dtype="float32") for each in (name, "B", "C")),
        loops,
        tuple(Access(buffer, use, tuple(range(6)), index) for buffer, use, index in uses),
    )
    return Graph("tir", (), (Function("main", "tir"),), indexing=(kernel,))


def as_file(graph):
    return saved.dumps((Step(graph),))
