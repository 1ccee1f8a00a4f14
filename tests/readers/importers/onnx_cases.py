"""ONNX models, through Relay's importer or Relax's."""

import importlib
from pathlib import Path

import numpy
import onnx.parser
from onnx import helper, numpy_helper

from sphinxcontrib_relayviz.errors import OptionError, RelayvizError
from sphinxcontrib_relayviz.readers import ImportSettings, imported, read
from sphinxcontrib_relayviz.readers.common.modules import has_relay
from sphinxcontrib_relayviz.readers.files.load import load
from sphinxcontrib_relayviz.readers.files.relay_text import parse_relay
from sphinxcontrib_relayviz.readers.importers import onnx_operators
from sphinxcontrib_relayviz.readers.series import read_series, resolve_passes
from tests.readers.cases import named, only, operators, raises
from tests.readers.files.printing import pasted, wiring


def model(text, names=(), **weights):
    """From ONNX's own text. ``names`` are those of the nodes, and `_` in a weight's is a dot."""
    made = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 14, "my": 1]> {text}')
    for node, name in zip(made.graph.node, names, strict=False):
        node.name = name
    for node in made.graph.node:
        node.input[:] = [each.replace("_", ".") if each in weights else each for each in node.input]
    for name, value in weights.items():
        made.graph.initializer.append(numpy_helper.from_array(value, name.replace("_", ".")))
    return made


def ones(*shape, dtype="float32"):
    return numpy.ones(shape, dtype)


def stem():
    return model(
        """g (float[1, 3, 8, 8] x) => (float[1, 144] y) {
            c = Conv <kernel_shape = [3, 3]> (x, stem_weight, b)
            r = Relu(c)
            y = Reshape(r, shape) }""",
        ["/stem/conv/Conv", "/stem/act/Relu", "/Reshape"],
        stem_weight=ones(4, 3, 3, 3),
        b=ones(4),
        shape=numpy.array([1, -1]),
    )


def result(graph):
    return graph.nodes[graph.functions[0].result]


def shaped(source, shapes):
    return read(imported(source, ImportSettings(shapes)))


def bare_operators(graph):
    return [name.removeprefix("relax.") for name in operators(graph)]


def case_weights_keep_their_names_and_shapes_are_static():
    source = stem()
    onnx.save(source, "model.onnx")
    for graph in (read(load("model.onnx")), read(source)):
        assert (named(graph, "input"), named(graph, "weight")) == ({"x"}, {"stem.weight", "b"})
        assert result(graph).shape == (1, 144)
    assert source == stem()


def case_operators_have_the_scopes_of_their_nodes():
    scopes = [node.scope for node in read(stem()).nodes if node.kind == "op"]
    *convolution, activation, reshape = scopes
    assert len(convolution) >= 2 and set(convolution) == {("stem", "conv")}
    assert (activation, reshape) == (("stem", "act"), ())


def case_scopes_from_the_metadata_of_torchs_newer_exporter():
    source = model("g (float[2] x) => (float[2] y) { y = Relu(x) }", ["node_relu"])
    scopes = "['', 'layers.0', 'layers.0.act', 'relu']"
    source.graph.node[0].metadata_props.add(key="pkg.torch.onnx.name_scopes", value=scopes)
    assert only(read(source), kind="op").scope == ("layers", "0", "act")


def case_names_outlive_a_pass():
    value = imported(stem(), ImportSettings())
    passes = resolve_passes("FuseOps(2)" if has_relay() else "LegalizeOps", {}, value)
    graph = read_series(value, passes=passes)[-1].graph
    assert named(graph, "weight") >= {"stem.weight", "b"}
    assert ("stem", "act") in {node.scope for node in graph.nodes if node.kind == "op"}
    assert graph.functions[0].attrs["output_names"] == ("y",)


def case_the_print_of_an_import_draws_the_same():
    module, _ = imported(stem(), ImportSettings())
    again = parse_relay(str(module)) if has_relay() else pasted(module.script())
    assert wiring(read(again)) == wiring(read(module))
    if has_relay():  # Only its print has the spans.
        scopes = [[n.scope for n in read(each).nodes if n.kind == "op"] for each in (again, module)]
        assert scopes[0] == scopes[1]


def case_outputs_keep_their_names():
    graph = read(model("g (float[6] x) => (float[6] a, float[6] b) { a = Tanh(x) b = Exp(x) }"))
    assert graph.functions[0].attrs["output_names"] == ("a", "b")


def case_integer_weights_keep_their_names():
    source = model(
        """g (uint8[1, 2] x) => (int32[1, 3] y) {
            p = MatMulInteger(x, fc_weight)
            t = Gather(lookup_table, p)
            y = Pad(t, pads) }""",
        fc_weight=ones(2, 3, dtype="uint8"),
        lookup_table=ones(10, 1, 1, 1, dtype="int32"),
        pads=ones(10, dtype="int64"),
    )
    graph = read(source)
    assert named(graph, "weight") == {"fc.weight", "lookup.table"}
    assert result(graph).shape == (3, 5, 3, 3, 3)


def case_a_converter_that_needs_a_value_gets_that_one_alone():
    source = model(
        """g (float[1, 9] x) => (float[1, 9] y) {
            p = MatMul(x, fc_weight)
            k = ReduceMax <keepdims = 0> (counts)
            y = CumSum(p, k) }""",
        fc_weight=ones(9, 9),
        counts=ones(9, dtype="int64"),
    )
    if not has_relay():  # Relax's importer folds no reduction.
        source.graph.node[1].CopyFrom(helper.make_node("Gather", ["counts", "first"], ["k"]))
        source.graph.initializer.append(numpy_helper.from_array(numpy.array(0), "first"))
    graph = read(source)
    assert named(graph, "weight") == {"fc.weight"} and result(graph).attrs["axis"] == 1


def case_external_weights_are_never_read():
    onnx.save(stem(), "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    graph = read(load("m.onnx"))
    assert wiring(graph) == wiring(read(stem())) and result(graph).shape == (1, 144)

    huge = model("g (float[1, 65536] x) => (float[1, 65536] y) { y = MatMul(x, w) }")
    weight = huge.graph.initializer.add(name="w", data_type=1, dims=[65536, 65536], data_location=1)
    weight.external_data.add(key="location", value="m.data")  # Far too short to hold it.
    Path("huge.onnx").write_bytes(huge.SerializeToString())
    for _ in ("present", "absent"):
        assert only(read(load("huge.onnx")), kind="weight").shape == (65536, 65536)
        Path("m.data").unlink(missing_ok=True)


def case_an_external_constant_node_is_a_weight():
    source = model("g (float[4096, 2] x) => (float[4096, 2] y) { y = Add(x, table) }")
    value = numpy_helper.from_array(ones(4096, 2))
    source.graph.node.insert(0, helper.make_node("Constant", [], ["table"], value=value))
    onnx.save(source, "m.onnx", save_as_external_data=True, location="d", convert_attribute=True)
    Path("d").unlink()
    assert named(read(load("m.onnx")), "weight") == {"table"}


def case_an_unnamed_size_is_unknown():
    source = model("g (float[?, ?] x) => (float[?, ?] y) { y = Concat <axis = 0> (x, x) }")
    graph = read(source)
    assert only(graph, kind="input").shape == result(graph).shape == ("?", "?")


def case_shapes_fix_symbols_and_inputs():
    source = model(
        "g (float[n, past] x, float[n, new] z, float[n, all] m) => (float[n, all] y)"
        "{ c = Concat <axis = 1> (x, z) y = Add(c, m) }"
    )
    source.graph.input[2].type.tensor_type.shape.dim[1].dim_param = "past + new"
    for shapes in ("n=2, past=3, new=4", "x=2x3, new=4"):
        assert result(shaped(source, shapes)).shape == (2, 7)
    asked = []
    imported(source, ImportSettings("past=3, new=4", asked.append))
    assert asked == ["n=N"]
    for shapes, message in [
        ("batch=1", "no input or size named batch. Its inputs are x \\(n×past\\)"),
        ("x=2", "x is n×past, so it cannot be 2"),
        ("n=2x3", "n is one size"),
        ("n=1, x=2x3", "n cannot be both 1 and 2"),
    ]:
        with raises(OptionError, message):
            shaped(source, shapes)


def case_local_functions_are_inlined():
    source = model(
        """g (float[2] x) => (float[2] y) { h = my.Swish(x) y = my.Swish(h) }
        <domain: "my", opset_import: ["": 14]>
        Swish (v) => (r) { s = Sigmoid(v) r = Mul(v, s) }""",
        ["/first/Swish", "second"],
    )
    graph = read(source)
    assert bare_operators(graph) == ["sigmoid", "multiply"] * 2
    assert [n.scope for n in graph.nodes if n.kind == "op"] == [("first",)] * 2 + [("second",)] * 2


def case_branches_read_an_input():
    source = model(
        """g (bool flip, float[3] v) => (float[3] r) { r = If(flip) <
            then_branch = t () => (float[3] p) { p = Sin(v) },
            else_branch = e () => (float[3] q) { q = Cos(v) }> }"""
    )
    graph = read(source)
    assert bare_operators(graph) == ["sin", "cos"] and result(graph).kind == "if"


def case_an_unsupported_operator_is_named_with_its_node():
    source = model("g (float[2] x) => (float[2] y) { y = my.Teleport(x) }", ["/jump"])
    with raises(RelayvizError, r"lacks my.Teleport \(the node /jump\).* does not have Teleport"):
        read(source)


def case_the_other_importer_is_offered():
    operator, extra = ("AffineGrid", "relax") if has_relay() else ("LSTM", "relay")
    source = model(f"g (float[2] x) => (float[2] y) {{ y = {operator}(x, x) }}")
    with raises(RelayvizError, rf"the node that gives y.* has {operator}\. .*\[{extra}\]"):
        read(source)


def case_a_failing_node_is_named():
    source = model(
        "g (float[n, 3] x) => (float[n, 3] y) { r = Relu(x) y = Transpose <perm = [0, 5]> (r) }",
        ["fine", "/turn"],
    )
    with raises(RelayvizError, r"failed at Transpose \(the node /turn\).*:shapes: n=N"):
        read(source)


def case_the_table_of_operators_is_this_importers():
    if has_relay():
        frontend = importlib.import_module("tvm.relay.frontend.onnx")
        known = {*frontend._get_convert_map(21), *frontend._identity_list, "Constant"}
        assert known == onnx_operators.RELAY
    else:
        frontend = importlib.import_module("tvm.relax.frontend.onnx.onnx_frontend")
        assert {*frontend._get_convert_map(), "If", "Constant"} == onnx_operators.RELAX


def case_other_content():
    for content in (b"", b"version https://git-lfs.github.com/spec/v1\n"):
        Path("other.onnx").write_bytes(content)
        with raises(RelayvizError, "other.onnx.*ONNX"):
            load("other.onnx")
