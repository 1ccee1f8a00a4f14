"""Text, pipelines and generated code for Relax, TIR and TE."""

import re

import tvm
from tvm import relax
from tvm.relax import op

from sphinxcontrib_relayviz.readers import read
from sphinxcontrib_relayviz.readers.series import CodegenError, PassError, label_passes, read_series
from tests.readers.cases import only, raises
from tests.readers.te import te_programs as programs
from tests.readers.tir.tir_programs import fused, module, script

ZERO = ["LegalizeOps", "AnnotateTIROpPattern", "FoldConstant", "FuseOps", "FuseTIR"]


def dense(x, w):
    return op.nn.relu(op.matmul(x, w))


def inner(*passes, **options):
    model = module(dense, (4, 4), (4, 4))
    return read_series(model, passes=label_passes(passes), inner_passes=True, **options)


def first_line(graph, node):
    return graph.text.split("\n")[node.lines[0] - 1].strip()


def case_each_pass_of_a_pipeline_is_a_step():
    series = inner(relax.get_pipeline("zero"))
    assert [step.label for step in series] == ["", *ZERO]
    assert series[3].unchanged and series[3].graph is series[2].graph
    assert series[-1].graph == read(relax.get_pipeline("zero")(module(dense, (4, 4), (4, 4))))


def case_a_function_keeps_its_own_context_and_work():
    enter = tvm.transform.PassContext.__enter__

    def lower(mod):
        with tvm.transform.PassContext(disabled_pass=["FuseOps"]):
            mod = relax.get_pipeline("zero")(mod)
        return mod.with_attr("lowered", 1)

    labels = [step.label for step in inner(lower)]
    assert labels == ["", *(name for name in ZERO if name != "FuseOps"), "lower"]
    assert tvm.transform.PassContext.__enter__ is enter


def case_passes_on_other_modules_are_no_steps():
    def aside(mod):
        relax.transform.DeadCodeElimination()(tvm.IRModule({"other": mod["main"]}))
        return mod

    assert [step.label for step in inner(aside, relax.transform.FuseTIR)] == [
        "",
        "aside",
        "FuseTIR",
    ]


def case_a_failure_names_the_inner_pass():
    @tvm.transform.module_pass(opt_level=0)
    def Broken(mod, context):
        raise ValueError("no room")

    with raises(PassError, r"the pass mine failed: .*no room \(in Broken\)"):
        inner(tvm.transform.Sequential([relax.transform.LegalizeOps(), Broken], name="mine"))


def case_kernels_have_their_lines_at_every_step():
    for step in inner(relax.get_pipeline("zero"), ir=True)[1:]:
        graph = step.graph
        for view in (graph, graph.views["schedule"]):
            blocks = [node for node in view.nodes if node.kind == "block"]
            assert len(blocks) == 2
            for node in blocks:
                assert first_line(graph, node).endswith(f'block("{node.name}"):')
                function = view.functions[node.function]
                assert first_line(graph, function).startswith(f"def {function.name}(")
                assert node.lines[1] <= function.lines[1]


def case_a_schedule_is_printed_as_tvm_prints_it():
    schedule = programs.gpu_mean_and_gradient()
    graph = read_series(schedule, ir=True)[0].graph
    assert graph.text == schedule.mod.script()
    for node in graph.views["schedule"].nodes:
        assert re.search(rf"\b{node.name}\b", first_line(graph, node)), node


def case_branches_have_their_own_lines():
    body = """
        for i, j in T.grid(2, 2):
            if A[i] < 0:
                B[i] = A[j]
            else:
                B[j] = A[i]
    """
    graph = read_series(script(body, A=(2,), B=(2,)), ir=True)[0].graph
    lines = [first_line(graph, node)[:6] for node in graph.views["schedule"].nodes]
    assert lines == ["for i,", "for i,", "if A[i", "B[i] =", "else:", "B[j] ="]


def case_te_has_the_text_of_its_tir():
    graph = read_series(programs.matmul_chain(), ir=True)[0].graph
    assert "def main(A" in graph.text
    for name in "PCD":
        assert first_line(graph, only(graph, name=name)).endswith(f'block("{name}"):')


def unscheduled_kernels():
    lowered = relax.transform.LegalizeOps()(module(dense, (4, 4), (4, 4)))
    return tvm.IRModule({name: lowered[name] for name in ("matmul", "relu")})


def case_generated_code_comes_kernel_by_kernel():
    program, code = read_series(unscheduled_kernels(), codegen="opencl")
    assert code.graph is program.graph and code.label == "opencl"
    assert [each.name for each in code.generated] == ["matmul", "relu"]
    assert all(f"void {each.name}_kernel" in each.text for each in code.generated)
    assert "fallback rule" in code.generated[0].text.split("\n")[0]
    # The product's result is the activation's operand, and as large as its result.
    matmul, relu = (each.buffer_sizes for each in code.generated)
    assert len(matmul) == 3 and relu == (matmul[-1],) * 2


def case_cuda_kernels_share_their_preamble():
    model = unscheduled_kernels()
    if programs.HAS_TE_SCHEDULES:
        assert read_series(model, codegen="nvidia/nvidia-a100") == read_series(model)
        return
    *kernels, preamble = read_series(model, codegen="nvidia/nvidia-a100")[-1].generated
    assert [each.name for each in (*kernels, preamble)] == ["matmul", "relu", "preamble"]
    assert all(each.text.split("\n")[1].startswith('extern "C" __global__') for each in kernels)
    assert "#include" in preamble.text and "__global__" not in preamble.text


def case_llvm_is_the_same_on_every_build():
    # Both are kept alive, so that they lie at other addresses.
    modules = [fused(op.exp, (4,)) for _ in range(2)]
    first, second = (read_series(each, codegen="llvm")[-1].generated for each in modules)
    assert first == second and first[0].language == "llvm"
    assert "define " in first[0].text and not re.search(r"0x[0-9a-f]{9}", first[0].text)


def case_faults_of_code_generation():
    (step,) = read_series(programs.matmul_chain(), codegen="vulkan")
    assert not step.generated
    with raises(CodegenError, "'cdua' is not a target.*This TVM has: c, llvm"):
        read_series(programs.matmul_chain(), codegen="cdua")
    with raises(CodegenError, "cannot compile main for c: its loops are bound to a GPU's threads"):
        read_series(programs.gpu_mean_and_gradient(), codegen="c")
    with raises(CodegenError, "only its graph"):
        read_series(read(programs.matmul_chain()), codegen="c")
