"""Relax modules and TVMScript kernels that build on every TVM."""

import textwrap
from importlib import import_module

import tvm
from tvm import relax

from tests.readers.te.te_programs import HAS_TE_SCHEDULES, tir

T = import_module("tvm.script.tir" if HAS_TE_SCHEDULES else "tvm.script.tirx")
dlight = import_module("tvm.dlight" if HAS_TE_SCHEDULES else "tvm.s_tir.dlight")


def size(name):
    return tir.Var(name, "int64")


def module(build, *shapes):
    """``main`` is ``build`` of tensors of these shapes. A shape may end in its dtype."""
    tensor = getattr(relax, "TensorStructInfo", None) or relax.TensorType
    types = [
        tensor(s[:-1], s[-1]) if isinstance(s[-1], str) else tensor(s, "float32") for s in shapes
    ]
    params = [relax.Var(f"x{index}", each) for index, each in enumerate(types)]
    builder = relax.BlockBuilder()
    with builder.function("main", params):
        with builder.dataflow():
            result = builder.emit_output(build(*params))
        builder.emit_func_output(result)
    return builder.get()


def fused(build, *shapes):
    names = "LegalizeOps", "AnnotateTIROpPattern", "FuseOps", "FuseTIR", "DeadCodeElimination"
    passes = [getattr(relax.transform, name)() for name in names]
    return tvm.transform.Sequential(passes)(module(build, *shapes))


def for_gpu(kernels):
    """As DLight schedules them. For tensor cores, it would first parse its many intrinsics."""
    names = "Matmul", "GEMV", "Reduction", "GeneralReduction", "Transpose", "Fallback"
    with tvm.target.Target("nvidia/tesla-p100"):
        return dlight.ApplyDefaultSchedule(*(getattr(dlight.gpu, n)() for n in names))(kernels)


def script(body, **shapes):
    """A function of float32 buffers, from a body in the spelling of TVM 0.19."""
    params = ", ".join(f'{name}: T.Buffer({shape}, "float32")' for name, shape in shapes.items())
    decorator = "@T.prim_func" if HAS_TE_SCHEDULES else "@T.prim_func(s_tir=True)"
    if not HAS_TE_SCHEDULES:
        body = body.replace("T.block(", "T.sblock(")
    body = textwrap.indent(textwrap.dedent(body), "    ")
    return tvm.script.from_source(f"{decorator}\ndef main({params}):\n{body}", {"T": T})


def tirx(body, names=None, **shapes):
    """The same for a TIRx kernel, in which ``Tx`` has the tile primitives."""
    params = ", ".join(f'{name}: T.Buffer({shape}, "float32")' for name, shape in shapes.items())
    body = textwrap.indent("T.device_entry()" + textwrap.dedent(body), "    ")
    return tvm.script.from_source(
        f"@T.prim_func\ndef main({params}):\n{body}", {"T": T, "Tx": T.tile, **(names or {})}
    )


def kernels(graph):
    return [function for function in graph.functions if function.kind == "tir"]


def uses(graph):
    return {each.name: each.use for each in graph.functions[0].signature}


def multiply_adds(graph, **sizes):
    return sum(eval(str(node.macs), {}, sizes) for node in graph.nodes)


def uncounted(graph):
    return {node.uncounted for node in graph.nodes} - {""}


def reaches(graph, source, buffer):
    """True if the last card to write the buffer has a path from the input of that name."""
    writers = [at for at, node in enumerate(graph.nodes) if buffer in node.attrs.get("writes", ())]
    pending, seen = writers[-1:], set()
    while pending:
        seen.add(at := pending.pop())
        pending += set(graph.nodes[at].inputs) - seen
    return any((graph.nodes[at].kind, graph.nodes[at].name) == ("input", source) for at in seen)
