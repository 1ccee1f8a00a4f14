import numpy
import pytest
import tvm
from tvm import relay

from sphinxcontrib_relayviz import readers
from sphinxcontrib_relayviz.readers.relay.text import with_text
from tests.readers.cases import only
from tests.readers.relay.test_relay import MODELS, parse, typed


def printed(program):
    graph = with_text(readers.read(program), program)
    assert graph.text == program.astext(show_meta_data=False)
    return graph


def lines_of(graph, record):
    first, last = record.lines
    return [line.strip() for line in graph.text.split("\n")[first - 1 : last]]


@pytest.mark.parametrize(
    "make",
    [
        lambda: MODELS["resnet"](),
        lambda: MODELS["resnet"]().body,
        lambda: tvm.IRModule.from_expr(MODELS["resnet"]().body),
        lambda: MODELS["fused"](),
        lambda: relay.transform.ToANormalForm()(typed(MODELS["mlp"]())),
        lambda: MODELS["lstm"](),
    ],
    ids=["function", "expression", "untyped", "fused", "lets", "lstm"],
)
def test_each_operator_and_parameter_has_its_line(make):
    graph = printed(make())
    calls = [node for node in graph.nodes if node.kind == "op"]
    assert len({node.lines for node in calls}) == len(calls) > 5
    for node in graph.nodes:
        if node.kind in ("op", "input", "weight"):
            (line,) = lines_of(graph, node)
            assert (f"{node.op}(" if node.op else f"%{node.name}") in line


def test_branches_and_functions_have_their_ranges():
    graph = printed(
        parse("""
        def @twice(%v: float32) { add(%v, %v) }
        def @main(%x: float32, %c: bool) {
          let %f = fn (%y: float32) { tanh(exp(%y)) };
          if (%c) { %f(%x) } else { @twice(%x) }
        }""")
    )
    choice = lines_of(graph, only(graph, kind="if"))
    assert (choice[0], choice[2], choice[4], len(choice)) == ("if (%c) {", "} else {", "}", 5)
    main, twice, local = (lines_of(graph, each) for each in graph.functions)
    assert main[0].startswith("def @main(") and main[-1] == "}"
    assert twice[0].startswith("def @twice(") and len(twice) == 3
    assert "fn (%y" in local[0] and len(local) == 4


def test_the_text_holds_no_weights_or_addresses():
    x = relay.var("x", shape=(9,))
    module = typed(x + relay.const(numpy.full(9, 1234.5, "float32")))
    config = tvm.target.make_compilation_config(tvm.transform.PassContext(), "llvm")
    planned = typed(relay.transform.PlanDevices(config)(module))
    assert "Target(id=" in planned.astext(show_meta_data=False)
    text = with_text(readers.read(planned), planned).text
    assert (
        "add(%x, meta[" in text and "1234.5" not in text and "id=" not in text.replace("_id=", "")
    )
