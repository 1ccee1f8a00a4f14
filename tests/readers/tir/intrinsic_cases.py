"""The direction of TVM's intrinsics, and addresses that are followed to their buffers."""

import tvm

from sphinxcontrib_relayviz.readers import read
from sphinxcontrib_relayviz.readers.tir.memory import intrinsics
from sphinxcontrib_relayviz.readers.tir.memory.tiles import Tile
from sphinxcontrib_relayviz.readers.tir.syntax import ir
from tests.readers.cases import only
from tests.readers.te.te_programs import HAS_TE_SCHEDULES, edges, tir, words
from tests.readers.tir.tir_programs import multiply_adds, script, uncounted, uses

NAMESPACE = "tir" if HAS_TE_SCHEDULES else "tirx"
transforms = tvm.tir.transform if HAS_TE_SCHEDULES else tvm.s_tir.transform


def is_intrinsic(name):
    """Relay's operators have no namespace. Later, all that is not Relax's belongs to kernels."""
    return name.startswith("tir.") if HAS_TE_SCHEDULES else not name.startswith("relax.")


def case_every_intrinsic_is_classed():
    names = [str(each) for each in tvm.ir.Op.list_op_names()]
    # TVM itself says what each tile primitive writes.
    own = [each for each in names if is_intrinsic(each) and ".tile." not in each]
    own = [each for each in own if ".acme." not in each]
    assert len(own) > 100
    assert [each for each in own if intrinsics.named(each) is None] == []
    assert intrinsics.named("tirx.ptx.no_such_instruction") is None


def case_an_asynchronous_copy_reads_its_source():
    body = """
        tx = T.launch_thread("threadIdx.x", 32)
        S = T.decl_buffer((32,), "float32", scope="shared")
        with T.attr("default", "async_scope", 1):
            S[tx] = A[tx]
        B[tx] = S[tx] * T.float32(2)
    """
    module = transforms.InjectPTXAsyncCopy()(tvm.IRModule({"main": script(body, A=(32,), B=(32,))}))
    graph = read(module)
    assert "cp_async" in words(only(graph, name="S"))[0]
    assert edges(graph) == {("A", "S"), ("S", "B")}
    assert (uses(graph), uncounted(graph)) == ({"A": "read", "B": "write"}, set())


def case_a_host_function_uses_its_buffers_as_the_kernel_that_it_launches_does():
    body = """
        tx = T.launch_thread("threadIdx.x", 4)
        B[tx] = A[tx]
        C[tx] = C[tx] + A[tx]
    """
    kernel, launches = script(body, A=(4,), B=(4,), C=(4,)), []

    @tvm.instrument.pass_instrument
    class Launches:
        def run_after_pass(self, module, info):
            if str(info.name).endswith(("SplitHostDevice", "LowerDeviceKernelLaunch")):
                launches.append(read(module))

    with tvm.transform.PassContext(instruments=[Launches()]):
        tvm.build(tvm.IRModule({"main": kernel}), target="opencl")
    host = launches[0]
    assert uses(host) == {"A": "read", "B": "write", "C": "update"}
    assert not any("cannot tell" in note for e in launches for n in e.nodes for note in n.notes)


def with_scalar(body, dtype="float32"):
    declared = f't = T.decl_buffer((1,), "{dtype}", scope="local")\nfor i in range(4):\n    '
    return read(script(declared + body.replace("\n", "\n    "), **dict.fromkeys("ABCD", (4,))))


def case_a_scalar_is_part_of_the_card_that_uses_it():
    graph = with_scalar("t[0] = A[i]\nB[i] = t[0] * t[0]\nt[0] = C[i]\nD[i] = t[0]")
    assert edges(graph) == {("A", "B"), ("C", "D")}
    assert [line.endswith("= A[i]") for line in words(only(graph, name="B"))] == [True, False]
    index = with_scalar("t[0] = 3 - i\nB[i] = A[t[0]]", "int32")
    assert edges(index) == {("A", "B")} and len(words(only(index, name="B"))) == 1


def case_a_scalar_loses_no_edge():
    guarded = with_scalar("t[0] = A[i]\nif i < 2:\n    t[0] = C[i]\nB[i] = t[0]")
    carried = with_scalar("B[i] = t[0] + A[i]\nt[0] = C[i]")
    assert edges(guarded) == edges(carried) == {("A", "B"), ("C", "B")}
    swapped = with_scalar("t[0] = A[i]\nA[i] = B[i]\nB[i] = t[0]")
    assert ("t", "B") in edges(swapped)


def case_a_vendor_adds_an_intrinsic():
    name = f"{NAMESPACE}.acme.dma"
    tvm.ir.register_op_attr(name, "TCallEffectKind", 3)
    call = f'T.evaluate(T.call_intrin("int32", "{name}", T.address_of(B[0]), T.address_of(A[0])))'
    before = read(script(call, A=(4,), B=(4,)))
    assert (uses(before), uncounted(before)) == (
        {"A": "unknown", "B": "unknown"},
        {"a call to acme.dma"},
    )
    intrinsics.register("acme.dma", intrinsics.Intrinsic({0: intrinsics.WRITE}, "copy"))
    after = read(script(call, A=(4,), B=(4,)))
    assert (uses(after), uncounted(after)) == ({"A": "read", "B": "write"}, set())


def case_a_vendor_adds_an_operator_on_tiles():
    def product(call):
        left, right, result = (
            ir.Region(ir.target(each), tuple(ir.indices(each)), (size, size)) for each in call.args
        )
        return Tile("gemm", [result], [left, right], accumulates=True, scope="cta")

    name, size = f"{NAMESPACE}.acme.gemm", tir.IntImm("int32", 4)
    tvm.ir.register_op_attr(name, "TCallEffectKind", 3)
    intrinsics.register(name, intrinsics.Intrinsic(tile=product))
    body = f"""
        for thread in T.thread_binding(32, thread="threadIdx.x"):
            for k in range(2):
                T.evaluate(T.call_intrin("int32", "{name}", A[0, 4 * k], B[4 * k, 0], C[0, 0]))
    """
    graph = read(script(body, A=(4, 8), B=(8, 4), C=(4, 4)))
    assert uses(graph) == {"A": "read", "B": "read", "C": "update"}
    assert (multiply_adds(graph), uncounted(graph)) == (4 * 4 * 8, set())
    assert graph.functions[0].computes == ("matmul", "add")
    assert words(only(graph, kind="statement"))[0].startswith("C[0:4, 0:4] = cta.gemm(A[0:4, ")
