"""TVMScript and its lines, on every TVM."""

import numpy
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

from sphinxcontrib_relayviz import readers
from sphinxcontrib_relayviz.readers.relax.text import with_text
from tests.readers.cases import only
from tests.readers.relax.relax_cases import build, exported, tensor


def printed(program):
    graph = with_text(readers.read(program), program)
    assert graph.text == program.script()
    return graph


def lines_of(graph, record):
    first, last = record.lines
    return [line.strip() for line in graph.text.split("\n")[first - 1 : last]]


def case_each_binding_has_its_line_before_and_after_lowering():
    module = exported()[0]
    fused = relax.get_pipeline("zero")(module)
    for program in (module, module["forward"], fused, relax.get_pipeline("default_build")(module)):
        graph = printed(program)
        calls = [
            node
            for node in graph.nodes
            if node.kind in ("op", "call") and graph.functions[node.function].kind != "tir"
        ]
        assert len({node.lines for node in calls}) == len(calls) >= 4
        for node in calls:
            (line,) = lines_of(graph, node)
            assert (node.label or node.op.rpartition(".")[2]) in line, (node, line)
        assert lines_of(graph, only(graph, name="conv.weight", kind="weight"))[0][:4] == "def "


def case_branches_local_functions_and_results():
    @I.ir_module
    class Module:
        @R.function
        def bare(only_one: R.Tensor((2,), "float32")):
            return only_one

        @R.function(pure=False)
        def main(x: R.Tensor((2,), "float32"), flag: R.Tensor((), "bool")):
            @R.function
            def inner(q: R.Tensor((2,), "float32")) -> R.Tensor((2,), "float32"):
                return R.tanh(q)

            if flag:  # noqa: SIM108
                z = R.exp(x)
            else:
                z = inner(x)
            _ = R.print(z, format="a  # b\n{}")
            return (z, x)

    graph = printed(Module)
    choice = lines_of(graph, only(graph, kind="if"))
    assert choice[0] == "if flag:" and "else:" in choice and "inner(x)" in "".join(choice[-2:])
    assert "R.exp(x)" in lines_of(graph, only(graph, op="relax.exp"))[0]
    assert lines_of(graph, only(graph, op="relax.print"))[0].startswith("R.print(")
    assert lines_of(graph, only(graph, kind="tuple")) == ["return (z, x)"]
    for name, function in (("q", "inner"), ("x", "main"), ("only_one", "bare")):
        parameter = only(graph, name=name)
        whole = lines_of(graph, graph.functions[parameter.function])
        assert lines_of(graph, parameter) == whole[:1]
        assert whole[0].startswith(f"def {function}(") and whole[-1].startswith("return ")


def case_weights_stay_out():
    x, weight = tensor("x", 9), relax.const(numpy.full(9, 1234.5, "float32"))
    for program in (build([x], lambda _: relax.op.add(x, weight)), relax.op.add(x, weight)):
        graph = printed(program)
        assert "1234" not in graph.text and len(graph.text) < 1000
        assert "R.add(x, metadata" in lines_of(graph, only(graph, op="relax.add"))[0]


def case_a_bare_expression_too_large_to_print_has_no_text():
    expr = tensor("x", 2)
    for _ in range(60):
        expr = relax.op.add(expr, expr)
    assert with_text(readers.read(expr), expr).text == ""
