"""Whatever TVM prints as TVMScript draws as the program does."""

import contextlib
import io
import re
from functools import cache

import numpy
import tvm
from tvm import relax
from tvm.relax.frontend import nn
from tvm.script import relax as R

from sphinxcontrib_relayviz.readers import read
from sphinxcontrib_relayviz.readers.common.modules import has_relay
from sphinxcontrib_relayviz.readers.files.renames import missing_from_tvm
from tests.readers.cases import only, operands, operators
from tests.readers.files.printing import pasted, wiring, zoo_module

LOWERING = ["LegalizeOps", "AnnotateTIROpPattern", "FuseOps", "FuseTIR", "ToNonDataflow"]
LOWERING += ["RemovePurityChecking", "CallTIRRewrite", "StaticPlanBlockMemory"]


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
                assert f"Write {present}." in fault.remedy, (code, fault)
            else:
                raise AssertionError(f"{absent} exists")
