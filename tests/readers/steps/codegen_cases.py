"""Generated code equals that of TVM's own build, wherever the author's passes stop."""

import re
from collections import Counter

import tvm
from tvm import relax, te
from tvm.relax import op

from sphinxcontrib_relayviz.readers.series import CodegenError, label_passes, read_series
from sphinxcontrib_relayviz.readers.steps.codegen import generate, keeping_history
from tests.readers.cases import raises
from tests.readers.te.te_programs import HAS_TE_SCHEDULES, tir
from tests.readers.tir.tir_programs import for_gpu, fused, module, script, tirx

GPU = "opencl" if HAS_TE_SCHEDULES else "nvidia/tesla-p100"
LOWERING = tvm.tir.transform if HAS_TE_SCHEDULES else tvm.s_tir.transform


def dense(x, w):
    return op.nn.relu(op.matmul(x, w))


def exported(kernels):
    (kernel,) = [each for each in kernels.functions.values() if isinstance(each, tir.PrimFunc)]
    return tvm.IRModule({"main": kernel.with_attr("global_symbol", "main")})


def device_source(built):
    def leaves(each):
        below = list(each.imported_modules if HAS_TE_SCHEDULES else each.imports)
        return [leaf for inner in below for leaf in leaves(inner)] or [each]

    read = "get_source" if HAS_TE_SCHEDULES else "inspect_source"
    return "\n".join(getattr(each, read)() for each in leaves(built))


def lines(source):
    return sorted(filter(None, source.split("\n")))


def differences(one, other):
    return [*(Counter(one) - Counter(other)), *(Counter(other) - Counter(one))][:6]


def ours(program, target):
    return lines("".join(each.text for each in generate(program, tvm.target.Target(target))))


def is_host_alone(module):
    """Whether the build has split off the device's kernel, and left it out of this module."""
    return (
        len(module.functions) == 1
        and '"main_kernel"' in module.script()
        and "main" in names(module)
    )


def names(module):
    return {each.name_hint for each in module.get_global_vars()}


def check_every_stop(kernel, target, **pipeline):
    """Stop after each pass of TVM's build that changes the kernel, as an author's code may."""
    stops = []

    @tvm.instrument.pass_instrument
    class Stops:
        def run_after_pass(self, mod, info):
            stops.append((str(info.name), dict(mod.functions.items())))

    with keeping_history():
        with tvm.transform.PassContext(instruments=[Stops()]):
            expected = lines(device_source(tvm.build(kernel, target=target, **pipeline)))
        seen = set()
        for name, functions in stops:
            stop = tvm.IRModule(functions)
            # SplitHostDevice runs ConvertSSA halfway through its work, where nobody can stop.
            if not functions or name.endswith("ConvertSSA") or stop.script() in seen:
                continue
            seen.add(stop.script())
            if target != "c" and is_host_alone(stop):
                with raises(CodegenError, "launches main_kernel, which is no longer|no kernels"):
                    ours(stop, target)
            else:
                assert not (wrong := differences(ours(stop, target), expected)), (name, wrong)
    assert len(seen) > 5


def staged_copy():
    body = """
        block = T.cta_id([1])
        thread = T.thread_id([32])
        tile = T.alloc_buffer((8, 32), "float32", scope="shared")
        Tx.cta.copy(tile, A)
        T.cuda.cta_sync()
        Tx.cta.copy(B, tile)
    """
    return tvm.IRModule({"main": tirx(body.replace("        ", ""), A=(8, 32), B=(8, 32))})


def case_every_stop_of_a_reduction_across_threads():
    check_every_stop(exported(for_gpu(fused(op.nn.softmax, (2, 64)))), GPU)


def case_every_stop_of_a_kernel_for_the_cpu():
    check_every_stop(exported(fused(op.nn.softmax, (4, 8))), "c")


def case_every_stop_of_tirx_or_te():
    if not HAS_TE_SCHEDULES:
        check_every_stop(staged_copy(), "cuda", pipeline="tirx")
        return
    x = te.placeholder((16, 16), name="x")
    y = te.compute((16, 16), lambda i, j: x[i, j] * x[i, j] + x[j, i], name="y")
    schedule = te.create_schedule(y.op)
    schedule[y].unroll(schedule[y].split(y.op.axis[1], 4)[1])
    built = tvm.build(schedule, [x, y], target="c", name="main")
    assert ours(schedule, "c") == lines(built.get_source())


def case_lowered_tirx_needs_no_history():
    if HAS_TE_SCHEDULES:
        lowered = tvm.lower(exported(fused(op.exp, (4,))))
        assert ours(lowered, "c") == lines(tvm.build(lowered, target="c").get_source())
        return
    bind = tvm.tirx.transform.BindTarget(tvm.target.Target("cuda", host="llvm"))
    lowered = tvm.tirx.transform.LowerTIRx()(bind(staged_copy()))
    assert ours(lowered, "cuda") == ours(staged_copy(), "cuda")
    assert any(re.search(r"__shared__.* tile\w*\[256\]", line) for line in ours(lowered, "cuda"))


def case_a_pass_of_the_authors_shows_in_the_source():
    def rename(mod):
        text = mod.script().replace("T.exp(", "T.tanh(")
        return tvm.script.from_source(text)

    @tvm.transform.module_pass(opt_level=0)
    def Rewrite(mod, context):
        return rename(mod)

    names = "PlanAndUpdateBufferAllocationLocation", "ConvertBlocksToOpaque", "LowerOpaqueBlock"
    passes = label_passes([*(getattr(LOWERING, name) for name in names), Rewrite])
    (code,) = read_series(exported(fused(op.exp, (4,))), passes=passes, codegen="c")[-1].generated
    assert "tanhf(" in code.text and "expf(" not in code.text


def case_passes_out_of_order_are_refused():
    kernel = exported(for_gpu(fused(dense, (64, 64), (64, 64))))
    names = "LowerInitBlock", "PlanAndUpdateBufferAllocationLocation", "ConvertBlocksToOpaque"
    passes = label_passes([getattr(LOWERING, name) for name in (*names, "LowerOpaqueBlock")])
    with raises(CodegenError, r"it was lowered without \w+, or in another order"):
        read_series(kernel, passes=passes, codegen=GPU)


def case_a_kernels_own_target_is_never_shown_as_another():
    body = """
        for i in T.thread_binding(8, thread="threadIdx.x"):
            B[i] = A[i]
    """
    kernel = script(body, A=(8,), B=(8,)).with_attr("target", tvm.target.Target("opencl", "llvm"))
    assert "__kernel" in read_series(kernel, codegen="opencl")[-1].generated[0].text
    with raises(CodegenError, "cannot compile main for c: its own target attribute is opencl"):
        read_series(kernel, codegen="c")


def case_relax_is_compiled_as_relax_build_compiles_it():
    target = "c" if HAS_TE_SCHEDULES else GPU
    model = module(lambda x: op.exp(op.reshape(op.tanh(x), (16,))), (4, 4))
    kernels = []

    @tvm.instrument.pass_instrument
    class Finished:
        def run_after_pass(self, mod, info):
            kernels.append((str(info.name), mod.clone() if not HAS_TE_SCHEDULES else mod))

    with tvm.transform.PassContext(instruments=[Finished()]):
        built = relax.build(model, target)
    expected = set(lines(device_source(built.mod)))
    stops = [mod for name, mod in kernels if name in ("LegalizeOps", "FuseTIR", "VMShapeLower")]
    for stop in (model, *stops):
        assert not (wrong := differences(set(ours(stop, target)), expected)), wrong
