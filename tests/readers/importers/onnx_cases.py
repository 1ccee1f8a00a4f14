"""ONNX models, through Relay's importer or Relax's."""

import random
import re
from pathlib import Path

import numpy
import onnx.parser
import onnx.reference
from onnx import helper, numpy_helper

from sphinxcontrib_relayviz.errors import OptionError, RelayvizError
from sphinxcontrib_relayviz.readers import ImportSettings, imported, read
from sphinxcontrib_relayviz.readers.common.modules import has_relay
from sphinxcontrib_relayviz.readers.files.load import load
from sphinxcontrib_relayviz.readers.files.relay_text import parse_relay
from sphinxcontrib_relayviz.readers.series import read_series, resolve_passes
from tests.readers.cases import named, only, operators, raises
from tests.readers.files.printing import pasted, wiring


def model(text, names=(), opset=14, **weights):
    """From ONNX's own text. ``names`` are those of the nodes, and `_` in a weight's is a dot."""
    header = f'<ir_version: 8, opset_import: ["": {opset}, "my": 1, "com.microsoft": 1]>'
    made = onnx.parser.parse_model(f"{header} {text}")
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
    assert result(shaped(source, "m=2x7, past=3")).shape == (2, 7)
    assert only(shaped(source, "m=2x7, past=3"), name="z").shape == (2, 4)
    assert only(shaped(source, "n=2, past=0, new=4"), name="x").shape == (2, 0)
    for shapes, message in [
        ("batch=1", "no input or size named batch. Its inputs are x \\(n×past\\)"),
        ("x=2", "x is n×past, so it cannot be 2"),
        ("n=2x3", "n is one size"),
        ("m=2x8, past=3, new=4", r"past \+ new cannot be 8 with past=3, new=4"),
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


def case_other_content():
    for content in (b"", b"version https://git-lfs.github.com/spec/v1\n"):
        Path("other.onnx").write_bytes(content)
        with raises(RelayvizError, "other.onnx.*ONNX"):
            load("other.onnx")
    Path("other.onnx").write_bytes(stem().SerializeToString().replace(b"Relu", b"R\xfflu"))
    with raises(RelayvizError, "cannot read other.onnx as ONNX"):
        load("other.onnx")


def case_a_model_that_breaks_onnxs_rules_is_refused_in_one_line():
    turned = (
        "g (float[n, 3] x) => (float[n, 3] y) { r = Relu(x) y = Transpose <perm = [0, 5]> (r) }"
    )
    with raises(RelayvizError, r"no valid ONNX model: at Transpose \(the node /turn\): .*perm"):
        read(model(turned, ["fine", "/turn"]))
    with raises(RelayvizError, r"Relu \(the node that gives y\) reads lost, which no input"):
        read(model("g (float[2] x) => (float[2] y) { y = Relu(lost) }"))
    endless = """g (float[2] x) => (float[2] y) { y = my.Again(x) }
        <domain: "my", opset_import: ["my": 1]> Again (v) => (r) { r = my.Again(v) }"""
    with raises(RelayvizError, "its function Again calls itself"):
        read(model(endless))


def case_an_invalid_node_is_refused_whether_or_not_tvm_minds():
    for operands, call, fault in [
        ("float[2, 3] a, float[4, 3] b", "MatMul(r, b)", "operands of 2×3 and 4×3 do not fit"),
        ("float[n, 3] a, float[4, 3] b", "Gemm(r, b)", r"operands of \?×3 and 4×3 do not fit"),
        ("float[2, 3] a, float[2, 4] b", "Add(r, b)", "operands of 2×3 and 2×4 do not fit"),
        ("float[1, 3, 8] a, float[4, 2, 3] b", "Conv(r, b)", "of 1×3×8 and 4×2×3 do not fit"),
        ("float[2, 3] a", "Reshape(r, five)", "2×3 cannot be reshaped to 5"),
        ("float[2, 3] a", "Det(r)", "operands of 2×3 do not fit"),
        ("float[2] a", "Relu(r, a)", "has 2 operands, and can take 1"),
        ("float[2] a", "Concat(r, a)", "lacks the attribute axis"),
    ]:
        text = f"g ({operands}) => (float y) <int64[1] five = {{5}}> {{ r = Exp(a) y = {call} }}"
        with raises(RelayvizError, rf"no valid ONNX model: at {call.split('(')[0]} .*{fault}"):
            read(model(text))


def case_near_misses_of_invalid_nodes_are_imported():
    for operands, call, shape in [
        ("float[2, 3] a, float[4, 3] b", "Gemm <transB = 1> (a, b)", (2, 4)),
        ("float[3, 2] a, float[3, 4] b", "Gemm <transA = 1> (a, b)", (2, 4)),
        ("float[1, 4, 8] a, float[4, 2, 3] b", "Conv <group = 2> (a, b)", (1, 4, 6)),
    ]:
        graph = read(model(f"g ({operands}) => (float y) {{ y = {call} }}"))
        assert result(graph).shape == shape and not graph.importer


def case_a_clash_that_onnx_alone_cannot_show_is_marked_and_refuses_no_model():
    branch = """g (bool flip, float[2, 3] a, float[4, 3] b) => (float[2, 3] y) { y = If(flip) <
        then_branch = t () => (float[2, 3] p) { p = MatMul(a, b) },
        else_branch = e () => (float[2, 3] q) { q = Exp(a) }> }"""
    declared = """g (float[2] a, float[4, 3] b) => (float[2, 3] y) <float[2, 3] u> {
        u = my.Teleport(a) y = MatMul(u, b) }"""
    for text in (branch, declared):
        assert "2×3 and 4×3 do not fit" in only(read(model(text)), op="onnx.MatMul").not_imported


def case_nodes_may_come_in_any_order_but_not_in_a_circle():
    header = "g (float[2] x) => (float[2] y)"
    backwards = read(model(f"{header} {{ y = Exp(t) t = Tanh(x) }}"))
    assert bare_operators(backwards) == ["tanh", "exp"]
    with raises(RelayvizError, r"Exp \(the node that gives y\) depends on its own result"):
        read(model(f"{header} {{ y = Exp(t) t = Add(x, y) }}"))
    with raises(RelayvizError, "y is the result of two nodes"):
        read(model(f"{header} {{ y = Exp(x) y = Tanh(x) }}"))


def case_a_size_that_is_rounded_up_is_folded():
    source = model(
        """g (float[3, 4] x) => (float[2, 6] y) <float half = {1.5}, int64[1] rest = {-1}> {
            up = Ceil(half) rows = Cast <to = 7> (up) one = Reshape(rows, rest)
            target = Concat <axis = 0> (one, rest) y = Reshape(x, target) }"""
    )
    assert bare_operators(read(source)) == ["reshape"] and result(read(source)).shape == (2, 6)


def case_an_open_batch_leaves_the_other_sizes_known():
    for mode, pads in (("SAME_UPPER", (0, 0, 1, 1)), ("SAME_LOWER", (1, 1, 0, 0))):
        source = model(
            f"""g (float[n, 2, 8, 8] x) => (float[?, ?] y) <int64[2] flat = {{0, -1}}> {{
                c = Conv <auto_pad = "{mode}", strides = [2, 2]> (x, w) y = Reshape(c, flat) }}""",
            w=ones(3, 2, 3, 3),
        )
        graph = read(source)
        assert result(graph).shape[1:] == (48,) and not graph.importer
        if has_relay():  # Relax's converter pads with an operator of its own.
            assert only(graph, op="nn.conv2d").attrs["padding"] == pads


def case_a_reshape_to_several_open_sizes_keeps_its_fixed_one():
    source = model(
        """g (float[n, m, 4] x) => (float[?, ?, ?] y) <int64[2] rows = {-1, 4}> {
            flat = Reshape(x, rows) sizes = Shape(x) back = Reshape(flat, sizes) y = Exp(back) }"""
    )
    assert result(read(source)).shape[2] == 4


def case_a_size_that_an_input_has_is_read_off_that_input():
    source = model(
        """g (float[n, m] x) => (int64[?] y) <int64 zero = {0}, int64 one = {1}> {
            turned = Transpose(x) sizes = Shape(turned) last = Gather(sizes, zero)
            y = Range(zero, last, one) }"""
    )
    assert not {"transpose", "permute_dims"} & set(bare_operators(read(source)))
    if has_relay():
        from tvm import relay

        module, _ = imported(source, ImportSettings())
        run = relay.create_executor("vm", module).evaluate()
        assert run(ones(2, 5)).numpy().tolist() == [0, 1, 2, 3, 4]


def case_a_resize_to_fixed_sizes_with_an_open_batch():
    source = model(
        """g (float[n, 2, 4, 4] x) => (float[?, ?, ?, ?] y) <int64[2] image = {6, 6}> {
            first = Shape <end = 2> (x) all = Concat <axis = 0> (first, image)
            y = Resize(x, , , all) }""",
        opset=15,
    )
    assert not read(source).importer
    assert has_relay() or result(read(source)).shape == ("n", 2, 6, 6)


def case_a_name_that_an_exporter_made_up_for_a_size_is_not_shown():
    source = model("g (float[n, 3] x) => (float[n, 3] y) { y = Exp(x) }")
    source.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "p2o.DynamicDimension.0"
    assert result(read(source)).shape == ("?", 3)
    assert result(shaped(source, "x=5x3")).shape == (5, 3)


def case_a_functions_default_attributes_hold_through_nested_calls():
    source = model(
        """g (float[2] x) => (float[2] y) {
            a = my.Leak(x) b = my.Leak <slope = 0.5> (a) y = my.Outer(b) }
        <domain: "my", opset_import: ["": 16]>
        Leak <slope: float = 0.25> (v) => (r) { r = LeakyRelu <alpha: float = @slope> (v) }
        <domain: "my", opset_import: ["my": 1]>
        Outer <unset> (v) => (r) { r = my.Leak <slope: float = @unset> (v) }"""
    )
    slopes = [node.attrs["alpha"] for node in read(source).nodes if node.kind == "op"]
    assert slopes == [0.25, 0.5, 0.25]


def case_sibling_subgraphs_keep_their_own_weights():
    source = model(
        """g (bool flip, float[2, 9] x) => (float[2, 3] y) { y = If(flip) <
            then_branch = t () => (float[2, 3] p) { h = MatMul(x, w) p = MatMul(h, v) },
            else_branch = e () => (float[2, 3] p) { h = MatMul(x, w) p = MatMul(h, v) }> }"""
    )
    for branch, width in zip(source.graph.node[0].attribute, (4, 5), strict=True):
        stored = {"w": ones(9, width), "v": ones(width, 3)}
        branch.g.initializer.extend(map(numpy_helper.from_array, stored.values(), stored))
    weights = {node.name: node.shape for node in read(source).nodes if node.kind == "weight"}
    assert weights == {"w": (9, 4), "v": (4, 3), "w_1": (9, 5), "v_1": (5, 3)}


def case_a_sparse_initializer_is_a_weight_of_its_dense_shape():
    source = model("g (float[2, 9] x) => (float[2, 7] y) { y = MatMul(x, w) }")
    values, places = (
        numpy_helper.from_array(ones(1), "w"),
        numpy_helper.from_array(numpy.array([3])),
    )
    source.graph.sparse_initializer.append(helper.make_sparse_tensor(values, places, [9, 7]))
    assert only(read(source), kind="weight", name="w").shape == (9, 7)


def case_external_data_are_read_through_a_symlink_and_never_from_above():
    Path("model").mkdir()
    onnx.save(stem(), "model/m.onnx", save_as_external_data=True, location="d", size_threshold=0)
    Path("model/d").rename("blob")
    Path("model/d").symlink_to("../blob")
    assert result(read(load("model/m.onnx"))).shape == (1, 144)

    source = onnx.load("model/m.onnx", load_external_data=False)
    for location in ("../blob", str(Path("blob").resolve())):
        source.graph.initializer[-1].external_data[0].value = location
        Path("model/m.onnx").write_bytes(source.SerializeToString())
        assert "shape" in named(read(load("model/m.onnx")), "weight")


def case_sum_and_its_kin_are_drawn_in_pairs():
    for name, drawn in [("Sum", "add"), ("Max", "maximum"), ("Min", "minimum")]:
        text = f"g (float[2, 3] a, float[3] b) => (float[2, 3] y) {{ y = {name}(a, b, a) }}"
        assert bare_operators(read(model(text))) == [drawn] * 2


def case_shape_arithmetic_is_folded_through_casts():
    source = model(
        """g (float[n, 6, 4] x) => (float[n, 8, 3] y)
        <int64[1] zero = {0}, int64[1] one = {1}, int32[2] rest = {-1, 3}> {
            sizes = Shape(x)
            narrow = Cast <to = 6> (sizes)
            batch = Slice(narrow, zero, one)
            all = Concat <axis = 0> (batch, rest)
            wide = Cast <to = 7> (all)
            y = Reshape(x, wide) }"""
    )
    assert bare_operators(read(source)) == ["reshape"]
    assert result(read(source)).shape == ("?" if has_relay() else "n", 8, 3)
    assert result(shaped(source, "n=5")).shape == (5, 8, 3)


def case_an_old_broadcast_aligns_at_its_axis():
    # NumPy's rule would fit too, and add along the last axis.
    text = "g (float[2, 9, 9] x) => (float[2, 9, 9] y) { y = Add <broadcast = 1, axis = 1> (x, b) }"
    graph = read(model(text, opset=6, b=ones(9)))
    assert graph.nodes[result(graph).inputs[1]].shape == (9, 1)


def case_an_old_opset_is_brought_up_to_date():
    text = "g (float[4, 6] x) => (float[4, 2] y) { y = Slice <starts=[1], ends=[3], axes=[1]> (x) }"
    graph = read(model(text, opset=9))
    assert bare_operators(graph) == ["strided_slice"] and result(graph).shape == (4, 2)


def case_a_size_that_tvm_loses_does_not_stop_the_next_node():
    source = model(
        """g (float[n, 4, h, w] a, float[n, 4, i, j] b) => (float[n, 4, ?, ?] y)
        <float[4] twice = {1, 1, 2, 2}> { s = Add(a, b) y = Resize(s, , twice) }"""
    )
    graph = read(source)
    assert not graph.importer and result(graph).shape[1:] == (4, "?", "?")
    assert "match_cast" not in {node.kind for node in graph.nodes}


def case_sizes_that_only_a_run_tells_have_no_made_up_names():
    source = model(
        """g (int64 end) => (int64[?] y) <int64 zero = {0}, int64 one = {1}> {
            y = Range(zero, end, one) }"""
    )
    sizes = {size for node in read(source).nodes for size in node.shape or ()}
    assert {size for size in sizes if isinstance(size, str)} == {"?"}


def case_symbolic_sizes_agree_with_a_run():
    chance, length = random.Random(0), 48
    bounds = ["zero", "two", "back", "last", "before", "half", "minus"]
    for _ in range(25):
        start, end = chance.choice(bounds), chance.choice(bounds)
        source = model(
            f"""g (float[n, 4] x) => (float[?, ?] y)
            <int64[1] zero = {{0}}, int64[1] two = {{2}}, int64[1] back = {{-3}},
             int64[1] last = {{{2**63 - 1}}}, int64[1] before = {{{-(2**63)}}},
             int64[1] step = {{{chance.randint(1, 3)}}}, int64[2] pairs = {{-1, 2}}> {{
                sizes = Shape(x) rows = Gather(sizes, zero)
                half = Div(rows, two) minus = Neg(half)
                part = Slice(x, {start}, {end}, zero, step)
                both = Concat <axis = 0> (part, x)
                y = Reshape(both, pairs) }}"""
        )
        (ran,) = onnx.reference.ReferenceEvaluator(source).run(None, {"x": ones(length, 4)})
        assert result(shaped(source, f"n={length}")).shape == ran.shape, (start, end)
        rows, columns = result(read(source)).shape
        assert columns == 2 and (rows == "?" or eval(str(rows), {"n": length}) == len(ran)), rows


def case_noise_is_not_drawn_as_fixed_numbers():
    for noise in ("RandomNormal <shape = [3, 4]> ()", "RandomUniformLike (x)", "Bernoulli (x)"):
        graph = read(
            model(f"g (float[3, 4] x) => (float[3, 4] y) {{ n = {noise} y = Add(x, n) }}", opset=15)
        )
        assert any(re.search("(?i)random|bernoulli", each) for each in operators(graph)), noise
        assert not any(node.kind == "constant" and node.shape == (3, 4) for node in graph.nodes)
