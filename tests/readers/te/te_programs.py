"""Small TE and TIR programs that build on every TVM, and ways to look at their graphs."""

import tvm
from tvm import te, topi
from tvm.script.ir_builder import IRBuilder

from sphinxcontrib_relayviz import readers, saved

HAS_TE_SCHEDULES = hasattr(te, "create_schedule")
if HAS_TE_SCHEDULES:
    from tvm import tir
    from tvm import tir as s_tir
    from tvm.script.ir_builder import tir as T
else:
    from tvm import s_tir
    from tvm import tirx as tir
    from tvm.script.ir_builder import tirx as T


def mean_and_gradient():
    X = te.placeholder((64, 128), name="X")
    dM = te.placeholder((64,), name="dM")
    k = te.reduce_axis((0, 128), "k")
    S = te.compute((64,), lambda i: te.sum(X[i, k], axis=k), name="S")
    M = te.compute((64,), lambda i: S[i] / 128, name="M")
    dX = te.compute((64, 128), lambda i, j: dM[i] / 128, name="dX")
    return [X, dM, M, dX]


def matmul_chain():
    A, B = te.placeholder((16, 32), name="A"), te.placeholder((32, 24), name="B")
    k = te.reduce_axis((0, 32), "k")
    P = te.compute((16, 32), lambda a, b: A[a, b] * 2, name="P")
    C = te.compute((16, 24), lambda i, j: te.sum(P[i, k] * B[k, j], axis=k), name="C")
    return [A, B, te.compute((16, 24), lambda y, x: C[y, x] + 1, name="D")]


def convolution_and_softmax():
    X, W = te.placeholder((2, 3, 8, 8), name="X"), te.placeholder((4, 3, 3, 3), name="W")
    return [X, W, topi.nn.softmax(topi.nn.conv2d_nchw(X, W, 1, 1, 1))]


def running_sum():
    X, state = te.placeholder((10, 4), name="X"), te.placeholder((10, 4), name="state")
    first = te.compute((1, 4), lambda t, i: X[0, i], name="first")
    step = te.compute((10, 4), lambda t, i: state[t - 1, i] + X[t, i], name="step")
    return [X, te.scan(first, step, state, inputs=[X], name="total")]


def scaled_copy():
    """A kernel whose two loop variables get one name from the builder."""

    def kernel(inputs, outputs):
        with (
            IRBuilder() as builder,
            T.thread_binding(0, 4, thread="blockIdx.x") as block,
            T.thread_binding(0, 256, thread="threadIdx.x") as thread,
        ):
            index = block * 256 + thread
            T.buffer_store(outputs[0], inputs[0][index] * 2.0, [index])
        return builder.get()

    X = te.placeholder((1024,), name="X")
    return [X, te.extern((1024,), [X], kernel, name="Y", dtype="float32")]


def packed_call():
    X = te.placeholder((4,), name="X")
    return [X, te.extern((4,), [X], lambda i, o: tir.call_packed("my.sort", i[0], o[0]), name="Y")]


def argmax():
    X = te.placeholder((4, 5), name="X")
    return [X, topi.argmax(X, 1)]


def block(schedule, name):
    return (getattr(schedule, "get_sblock", None) or schedule.get_block)(name)


def tir_schedule(tensors):
    return s_tir.Schedule(te.create_prim_func(tensors))


def gpu_mean_and_gradient():
    schedule = tir_schedule(mean_and_gradient())
    rows = schedule.split(schedule.get_loops(block(schedule, "M"))[0], [None, 32])
    cells = schedule.split(schedule.fuse(*schedule.get_loops(block(schedule, "dX"))), [None, 256])
    for outer, inner in (rows, cells):
        schedule.bind(outer, "blockIdx.x")
        schedule.bind(inner, "threadIdx.x")
    schedule.compute_at(block(schedule, "S"), rows[1])
    schedule.set_scope(block(schedule, "S"), 0, "local")
    return schedule


def samples():
    programs = convolution_and_softmax(), running_sum(), scaled_copy(), argmax()
    return [*programs, te.create_prim_func(argmax()), gpu_mean_and_gradient()]


def read(value):
    graph = (readers.te if readers.te.accepts(value) else readers.tir).read(value)
    for each in (graph, *graph.views.values()):
        saved.check(each)
    return graph


def words(node):
    """A card's notes, with wrapped lines joined again."""
    return "\n".join(node.notes).replace("\n  ", " ").splitlines()


def edges(graph):
    return {(graph.nodes[i].name, n.name) for n in graph.nodes if n.name for i in n.inputs}


def loops_around(nest, node):
    """Outermost first."""
    loops = []
    while node.inputs:
        node = nest.nodes[node.inputs[0]]
        loops[:0] = [node] * (node.kind == "loop")
    return loops


def traits(loop):
    """The extent if it is constant, and the thread or mode."""
    extent = loop.attrs["extent"] if isinstance(loop.attrs["extent"], int) else None
    return extent, loop.attrs.get("bind") or loop.attrs.get("mode", "")


def tvm_traits(loop):
    """The same for TVM's `For`."""
    extent = int(loop.extent) if isinstance(loop.extent, tir.IntImm) else None
    if loop.thread_binding is not None:
        return extent, loop.thread_binding.thread_tag
    modes = {
        tir.ForKind.PARALLEL: "parallel",
        tir.ForKind.VECTORIZED: "vectorized",
        tir.ForKind.UNROLLED: "unrolled",
    }
    return extent, modes.get(loop.kind, "")


def lowered(function):
    """Without blocks."""
    module = tvm.IRModule({"main": function})
    for name in (
        "LowerInitBlock",
        "PlanAndUpdateBufferAllocationLocation",
        "ConvertBlocksToOpaque",
        "CompactBufferAllocation",
        "LowerOpaqueBlock",
        "FlattenBuffer",
    ):
        module = (getattr(s_tir.transform, name, None) or getattr(tir.transform, name))()(module)
    return module["main"]
