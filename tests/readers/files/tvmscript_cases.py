"""Whatever TVM prints as TVMScript draws as the program does."""

import contextlib
import io
import re
import sys
from functools import cache

import numpy
import tvm
from tvm import relax
from tvm.relax.frontend import nn
from tvm.script import relax as R

from sphinxcontrib_relayviz.errors import RelayvizError
from sphinxcontrib_relayviz.readers import read
from sphinxcontrib_relayviz.readers.common.modules import has_relay
from sphinxcontrib_relayviz.readers.files.renames import missing_from_tvm
from sphinxcontrib_relayviz.readers.files.tvmscript_faults import faults_of
from tests.readers.cases import only, operands, operators, raises
from tests.readers.files.printing import pasted, wiring, zoo_module

LOWERING = ["LegalizeOps", "AnnotateTIROpPattern", "FuseOps", "FuseTIR", "ToNonDataflow"]
LOWERING += ["RemovePurityChecking", "CallTIRRewrite", "StaticPlanBlockMemory"]

TYPES = "sinfo_args" if hasattr(relax, "TensorStructInfo") else "ty_args"


class Net(nn.Module):
    def __init__(self):
        self.conv = nn.Conv2D(3, 4, 3, padding=1, bias=False)
        self.fc, self.norm = nn.Linear(16, 10), nn.LayerNorm(10)

    def forward(self, x):
        rows = nn.op.reshape(nn.op.relu(self.conv(x)), (x.shape[0], 4, 16))
        return self.norm(self.fc(rows))


@cache
def bound(*passes):
    """With a symbolic batch, and its weights as constants."""
    if passes:
        return getattr(relax.transform, passes[-1])()(bound(*passes[:-1]))
    module, params = Net().export_tvm({"forward": {"x": nn.spec.Tensor(["n", 3, 4, 4], "float32")}})
    generator = numpy.random.default_rng(0)
    data = {name: generator.random(tuple(map(int, p.shape)), "float32") for name, p in params}
    return relax.transform.BindParams("forward", data)(module)


def until(name):
    return bound(*LOWERING[: LOWERING.index(name) + 1])


def round_trip(program):
    graph = read(pasted(program.script()))
    assert wiring(graph) == wiring(read(program))
    return graph


def constants(graph):
    """The shapes of those whose data is not shown, in the order of their use."""
    used = (each for node in graph.nodes for each in operands(graph, node))
    return [each.shape for each in used if each.kind == "constant" and each.value is None]


def case_omitted_constants_have_what_type_can_be_known():
    graph = round_trip(bound())
    assert constants(graph) == [(4, 3, 3, 3), (10, 16), None, (10,), (10,)]
    assert operands(graph, only(graph, op="relax.add"))[1].dtype == "float32"


def case_kernels_tell_the_types_of_omitted_constants():
    assert constants(round_trip(until("FuseOps"))) == constants(read(until("FuseOps")))


def case_after_memory_is_planned():
    round_trip(until("StaticPlanBlockMemory"))


def case_a_function_without_its_module():
    for name in ("LegalizeOps", "FuseOps", "CallTIRRewrite"):
        round_trip(until(name)["forward"])


def case_a_kernel_without_its_module():
    round_trip(until("LegalizeOps")["matmul"])


def case_calls_that_tvms_parser_refuses_as_printed():
    builder = relax.BlockBuilder()
    x = relax.Var("x", R.Tensor((1, 4, 4, 4), "float32"))
    with builder.function("main", [x]):
        mask = relax.op.add(x, relax.const(-numpy.inf))
        padded = relax.op.nn.pad(relax.op.nn.attention(x, x, x, mask), [0, 0, 0, 0, 1, 1, 1, 1])
        builder.emit_func_output(builder.emit(relax.op.nonzero(padded)))
    graph = round_trip(builder.get())
    assert operands(graph, only(graph, op="relax.add"))[1].value == "-inf"


def case_the_zoos_llama():
    if not has_relay():  # The cache of TVM 0.19 has another interface.
        llama = zoo_module("llama").llama
        round_trip(llama("packed", layers=1))
        round_trip(llama("plain", layers=1, experts=2))


def case_as_show_prints_it():
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        bound().show()
    assert wiring(read(pasted(printed.getvalue()))) == wiring(read(bound()))


def case_in_colour_and_as_windows_saves_it():
    text = bound().script().replace("class", "\x1b[1;32mclass\x1b[0m").replace("\n", "\r\n")
    assert wiring(read(pasted(text.encode("utf-8-sig")))) == wiring(read(bound()))


def case_without_the_comments():
    text = re.sub(r"# from tvm\.script.*\n", "", bound().script())
    assert wiring(read(pasted(text))) == wiring(read(bound()))


def case_with_its_data():
    if tvm.__version__ < "0.26":  # Later ones crash in save_json with the current apache-tvm-ffi.
        assert constants(read(pasted(bound().script(show_meta=True)))) == constants(read(bound()))


def case_an_unused_import_of_another_release():
    text = """# from tvm.script import relax as R
# from tvm.script import gone as T
@R.function
def main(x: R.Tensor((2,), "float32")):
    return R.exp(x)
"""
    assert operators(read(pasted(text))) == ["relax.exp"]


def case_a_renamed_module_is_named_with_its_other_name():
    pairs = [("tvm.script.tir", "tvm.script.tirx"), ("tvm.tir", "tvm.tirx")]
    for old, new in pairs:
        absent, present = (new, old) if has_relay() else (old, new)
        exec(f"import {present}")
        for code in (f"import {absent}", "from {} import {}".format(*absent.rsplit(".", 1))):
            try:
                exec(code)
            except ImportError as error:
                fault = missing_from_tvm(error, tvm.__version__)
                assert fault.message.endswith(f"here it is called {present}"), (code, fault)
                assert fault.remedy.startswith("Use an interpreter with TVM")
            else:
                raise AssertionError(f"{absent} exists")


KERNEL = """{imports}
@T.prim_func{mark}
def copy{sizes}(A: T.Buffer((n, 4), "float32"), B: T.Buffer((n, 4), "float32")):
    T.func_attr({{"{dialect}.noalias": True}})
    held = T.{allocate}((n, 4))
    for i, j in T.grid(n, 4):
        with T.{block}("in"):
            vi, vj = T.axis.remap("SS", [i, j])
            held[vi, vj] = A[vi, vj]
    for i, j in T.grid(n, 4):
        with T.{block}("out"):
            vi, vj = T.axis.remap("SS", [i, j])
            B[vi, vj] = held[vi, vj]
"""


def case_each_releases_spelling_of_a_kernel():
    spellings = [
        ("tir", "", "block", "alloc_buffer"),
        ("tir", "", "sblock", "alloc_buffer"),
        ("tirx", "", "sblock", "sblock_alloc_buffer"),
        ("tirx", "(s_tir=True)", "sblock", "sblock_alloc_buffer"),
    ]
    for dialect, mark, block, allocate in spellings:
        line = f"from tvm.script import ir as I, {dialect} as T"
        for imports in (line, f"# from tvm.script import {dialect} as T", ""):
            words = {"dialect": dialect, "mark": mark, "block": block, "allocate": allocate}
            graph = read(pasted(KERNEL.format(imports=imports, sizes="[n]", **words)))
            assert [node.name for node in graph.nodes if node.kind == "block"] == ["in", "out"]
            assert [each.use for each in graph.functions[0].signature][:2] == ["read", "write"]
            assert f"{'tir' if has_relay() else 'tirx'}.noalias" in graph.functions[0].attrs


def case_what_this_release_lacks_is_named_at_its_line():
    other = "tirx" if has_relay() else "tir"
    text = f"from tvm.script import {other} as T\n@T.prim_func\ndef main():\n    T.made_up()\n"
    with raises(
        RelayvizError, r"for another release: TVM \S+ has no T.made_up. Use an interpreter"
    ):
        pasted(text)


def case_a_void_variable_that_a_dataflow_block_outputs():
    builder, x = relax.BlockBuilder(), relax.Var("x", R.Tensor((2,), "float32"))
    with builder.function("main", [x]):
        with builder.dataflow():
            y = builder.emit_output(relax.op.exp(x))
            builder.emit_output(R.call_pure_packed("check", y, **{TYPES: R.Tuple([])}))
        builder.emit_func_output(y)
    program = pasted(builder.get().script())
    assert wiring(read(program)) == wiring(read(builder.get()))
    assert notes_of(program) == ()


def case_a_function_whose_name_python_does_not_allow():
    builder, x = relax.BlockBuilder(), relax.Var("x", R.Tensor((2,), "float32"))
    with builder.function("main", [x]):
        builder.emit_func_output(builder.emit_te(lambda a: tvm.topi.exp(a), x))
    assert "def <lambda>(" in builder.get().script()
    assert [each.name for each in read(pasted(builder.get().script())).functions] == [
        "main",
        "_lambda_",
    ]


def case_a_packed_call_in_place():
    builder, cache = relax.BlockBuilder(), relax.Var("cache", R.Object())
    with builder.function("main", [cache]):
        arguments = {"inplace_indices": [0], TYPES: R.Object().asobject()}
        builder.emit_func_output(builder.emit(R.call_inplace_packed("append", cache, **arguments)))
    round_trip(builder.get())


def case_scalars_that_a_kernel_took_after_its_outputs():
    text = """# from tvm.script import tir as T
@I.ir_module
class Module:
    @T.prim_func(private=True)
    def shift(A: T.Buffer((2,), "int64"), B: T.Buffer((2,), "int64"), by: T.int64):
        for i in range(2):
            B[i] = A[i] + by
    @R.function
    def main(x: R.Tensor((2,), "int64"), sizes: R.Shape(["n"])):
        n = T.int64()
        cls = Module
        y = R.call_tir(cls.shift, (x,), out_sinfo=R.Tensor((2,), "int64"), tir_vars=R.shape([n]))
        return y
"""
    program = pasted(text)
    uses = {each.name: each.use for each in read(program).functions[1].signature}
    assert (uses["A"], uses["B"]) == ("read", "write") and notes_of(program) == ()


def case_an_operator_that_this_release_lacks_is_a_marked_card():
    program = printed("y: {0} = R.nn.made_up(x, axis=1)", "z: {0} = R.exp(y)", "return z")
    card = only(read(program), op="relax.nn.made_up")
    assert (card.shape, card.attrs) == ((2,), {"axis": 1}) and "no such" in card.not_imported
    assert operators(read(program)) == ["relax.nn.made_up", "relax.exp"]


def case_a_dtype_that_is_left_open_as_up_to_0_25():
    program = printed('y: {0} = R.matmul(x, R.eye(2), out_dtype="void")', "return y")
    assert notes_of(program) == ()


def printed(*lines):
    """A function of the vector `x`, whose type stands for `{0}` in the lines of its body."""
    body = "".join(f"    {line}\n" for line in lines)
    vector = 'R.Tensor((2,), dtype="float32")'
    header = f"# from tvm.script import relax as R\n@R.function\ndef main(x: {vector}) -> {vector}:"
    return pasted(f"{header}\n{body.format(vector)}")


def notes_of(program):
    return faults_of(program, vars(sys.modules["pasted"]))


def ill_formed(*lines):
    program = printed(*lines)
    return operators(read(program)), notes_of(program)


def case_an_ill_formed_print_draws_and_says_what_is_wrong():
    inner = ["with R.dataflow():", "    a = R.exp(x)", "    b = R.tanh(a)"]
    for end in (["    R.output(b)"], []):
        found, [fault] = ill_formed(*inner, *end, "return a")
        assert found == ["relax.exp", "relax.tanh"]
        assert fault.endswith("main uses a after a dataflow block that does not output it.")
    found, [fault] = ill_formed("lost: {0}", "return R.add(x, lost)")
    assert found == ["relax.add"] and fault.endswith("main uses lost before anything defines it.")
    found, [fault] = ill_formed("y: {0} = R.sum(x)", "return y")
    assert found == ["relax.sum"] and "R.sum(x" in fault


def case_a_well_formed_print_has_no_note():
    inner = ["with R.dataflow():", "    a = R.exp(x)", "    b = R.tanh(a)", "    R.output(b)"]
    assert ill_formed(*inner, "a = R.abs(b)", "return a")[1] == ()
