"""ONNX models with nodes that TVM does not import."""

import math

import numpy

from sphinxcontrib_relayviz import saved
from sphinxcontrib_relayviz.errors import RelayvizError
from sphinxcontrib_relayviz.graph import Step
from sphinxcontrib_relayviz.readers import ImportSettings, imported, read
from sphinxcontrib_relayviz.readers.common.modules import has_relay
from sphinxcontrib_relayviz.readers.series import read_series, resolve_passes
from tests.readers.cases import named, only, operands, raises
from tests.readers.importers.onnx_cases import bare_operators, model, ones, result, stem


def marked(graph):
    return [node.op for node in graph.nodes if node.not_imported]


def spectrum():
    return model(
        """g (float[2, 40, 1] x) => (float[2, 9, 5, 2] y) <int64 hop = {4}> {
            t = Tanh(x) s = STFT <onesided = 1> (t, hop, stft_window) y = Abs(s) }""",
        ["/Tanh", "/stft/STFT", "/Abs"],
        opset=17,
        stft_window=numpy.hanning(9).astype("float32"),
    )


def case_a_node_that_tvm_lacks_has_its_name_type_operands_and_scope():
    graph = read(spectrum())
    card = only(graph, op="onnx.STFT")
    assert bare_operators(graph) == ["tanh", "onnx.STFT", "abs"] and marked(graph) == ["onnx.STFT"]
    assert (card.shape, card.dtype, card.scope) == ((2, 8, 5, 2), "float32", ("stft",))
    assert (card.attrs, card.defaults) == ({"onesided": 1}, ("onesided",))
    assert card.roles == ("signal", "frame_step", "window")
    assert operands(graph, card)[2].name == "stft.window" and "no converter" in card.not_imported
    assert graph.importer == ("TVM 0.19" if has_relay() else "TVM 0.27")
    assert saved.loads(saved.dumps((Step(graph),)))[0].graph == graph
    assert not read(stem()).importer


def case_a_converter_that_fails_gives_its_reason_and_leaves_nothing():
    source = model(
        """g (float[6] x, int64[2] parts) => (float[?] y) {
            a, b = Split(x, parts) y = Exp(b) }"""
    )
    graph = read(source)
    assert bare_operators(graph) == ["onnx.Split", "exp"] and result(graph).shape == ("?",)
    assert "Dynamic Split not yet supported" in only(graph, op="onnx.Split").not_imported


def case_a_converter_that_gives_a_wrong_shape_is_not_believed():
    # Relay's reads only the first of the axes, and Relax's ignores `output_shape`.
    source, reason = (
        (
            """g (float[2, 3, 4] x) => (float[2] y) <int64[2] axes = {1, 2}> {
                y = ReduceSum <keepdims = 0> (x, axes) }""",
            "gives 2×4, where the model has 2",
        )
        if has_relay()
        else (
            """g (float[1, 1, 3] x, float[1, 1, 3] w) => (float[1, 1, 8] y) {
                y = ConvTranspose <strides = [2], output_shape = [8]> (x, w) }""",
            "gives 1×1×7, where the model has 1×1×8",
        )
    )
    assert reason in result(read(model(source))).not_imported


def case_a_converter_that_ignores_an_attribute_is_not_believed():
    text = """g (float[2, 3] x, float[3] v) => (float[2, 3] y) {{
        y{} = BatchNormalization <training_mode = {}> (x, v, v, v, v) }}"""
    trained = read(model(text.format(", mean, spread", 1)))
    assert not read(model(text.format("", 0))).importer
    if has_relay():
        assert "ignores training_mode" in only(trained, op="onnx.BatchNormalization").not_imported
        return
    assert only(trained, op="relax.nn.batch_norm").attrs["training"]
    text = "g (float[3] x) => (bool[3] y) { y = IsInf <detect_negative = 0> (x) }"
    assert "ignores detect_negative" in result(read(model(text))).not_imported


def case_an_operator_of_another_domain_is_not_taken_for_onnxs():
    graph = read(model("g (float[2] x) => (float[2] y) { y = my.Relu <level = 0.1> (x) }"))
    assert (result(graph).op, result(graph).attrs) == ("my.Relu", {"level": 0.1})
    assert result(graph).shape == (2,)


def case_a_result_of_unknown_type_does_not_stop_later_nodes_and_is_not_made_up():
    source = model(
        """g (float[2, 9] x) => (float[2, 3] y) {
            u = my.Teleport(x) s = Softmax(u) y = MatMul(s, w) }""",
        w=ones(9, 3),
    )
    source.graph.output[0].type.tensor_type.ClearField("shape")
    graph = read(source)
    assert marked(graph) == ["my.Teleport"] and "nn.softmax" in bare_operators(graph)
    assert only(graph, op="my.Teleport").shape is None and result(graph).shape is None


def case_a_rank_is_taken_from_the_nodes_that_need_it():
    source = model(
        """g (float[5] x) => (float[1, 4, ?, ?] y) {
            u = my.Paint(x) r = Relu(u) y = Conv <kernel_shape = [3, 3]> (r, w) }""",
        w=ones(4, 2, 3, 3),
    )
    graph = read(source)
    assert marked(graph) == ["my.Paint"] and only(graph, op="my.Paint").shape == ("?",) * 4
    assert result(graph).shape == ("?", 4, "?", "?")


def case_onnx_runtimes_operators_have_types():
    source = model(
        """g (float[n, 5, 8] x) => (float[?, ?, ?] y) {
            p = com.microsoft.FusedMatMul <transB = 1> (x, w) y = Relu(p) }""",
        w=ones(3, 8),
    )
    assert result(read(source)).shape[1:] == (5, 3)


def case_onnx_runtimes_quantised_and_fused_operators_have_types():
    quantised = model(
        """g (uint8[2, 3, 4, 4] a, uint8[3, 1, 1] b, float s, uint8 z) => (uint8[?, ?, ?, ?] y) {
            t = com.microsoft.QLinearAdd(a, s, z, b, s, z, s, z)
            y = com.microsoft.QLinearGlobalAveragePool <channels_last = 0> (t, s, z, s, z) }"""
    )
    assert (result(read(quantised)).shape, result(read(quantised)).dtype) == ((2, 3, 1, 1), "uint8")
    fused = model(
        """g (int32[n, 5] ids) => (float[?, ?, ?] y) {
            e, lengths = com.microsoft.EmbedLayerNormalization(ids, , table, table, , v, v)
            y = com.microsoft.Attention <num_heads = 2> (e, w, b, lengths) }""",
        table=ones(20, 12),
        v=ones(12),
        w=ones(12, 36),
        b=ones(36),
    )
    assert result(read(fused)).shape[1:] == (5, 12)


def case_the_body_of_a_loop_is_drawn_with_what_it_reads_from_outside():
    source = model(
        """g (int64 steps, float[1, 9] x, float[1, 9] push) => (float[1, 9] y) {
            last = Loop(steps, , x) <body = b (int64 i, bool go, float[1, 9] h)
                => (bool more, float[1, 9] next) {
                more = Identity(go) p = MatMul(h, w) s = Add(p, push) next = Hardmax(s)
                unused = my.Probe(next) }>
            y = Relu(last) }""",
        w=ones(9, 9),
    )
    graph = read(source)
    loop = only(graph, op="onnx.Loop")
    *values, body = operands(graph, loop)
    assert [each.name for each in values] == ["steps", "x", "w", "push"]
    inside = [
        node.op.removeprefix("relax.") for node in graph.nodes if node.function == body.callee
    ]
    assert loop.roles[-1] == "body" and "add" in inside and named(graph, "weight") == {"w"}
    assert result(graph).op.endswith("nn.relu") and result(graph).shape == (1, 9)


def case_a_branch_holds_a_node_that_tvm_lacks():
    source = model(
        """g (bool flip, float[3, 3] v) => (float r) { r = If(flip) <
            then_branch = t () => (float p) { p = Det(v) },
            else_branch = e () => (float q) { q = ReduceMax <keepdims = 0> (v) }> }"""
    )
    graph = read(source)
    first, second = result(graph).branches
    assert first <= graph.nodes.index(only(graph, op="onnx.Det")) < second


def case_sequences_and_strings_keep_their_types():
    source = model(
        """g (seq(float[2]) all, int64 at, string[3] words) => (float[2] y, string[3] same) {
            one = SequenceAt(all, at) y = Exp(one) same = Identity(words) }"""
    )
    graph = read(source)
    assert only(graph, name="all").type.text == "Sequence[float32]"
    assert (only(graph, name="words").dtype, only(graph, name="words").shape) == ("string", (3,))
    assert marked(graph) == ["onnx.SequenceAt", "onnx.Identity"] and "exp" in bare_operators(graph)
    assert "input_types" not in graph.functions[0].attrs


def case_the_importer_gives_way_when_its_time_is_up():
    late = []
    graph = read(imported(stem(), ImportSettings("", -math.inf, lambda: late.append(True))))
    assert late
    assert marked(graph) == ["onnx.Conv", "onnx.Relu", "onnx.Reshape"]
    assert result(graph).shape == (1, 144) and "timeout" in result(graph).not_imported


def case_passes_and_codegen_refuse_and_the_text_is_shown():
    value = imported(spectrum(), ImportSettings())
    with raises(RelayvizError, r"does not import onnx.STFT. Leave out :passes:"):
        read_series(value, passes=resolve_passes("FoldConstant", {}, value))
    with raises(RelayvizError, r"does not import onnx.STFT. Leave out :codegen:"):
        read_series(value, codegen="c")
    (step,) = read_series(value, ir=True)
    line = only(step.graph, op="onnx.STFT").lines[-1]
    assert ("not_imported" if has_relay() else "onnx.STFT") in step.graph.text.split("\n")[line - 1]


def case_a_scan_stacks_what_its_body_gives():
    source = model(
        """g (float[3] first, float[7, 3] rows) => (float[?] last, float[?, ?] all) {
            last, all = Scan(first, rows) <num_scan_inputs = 1, scan_output_axes = [1],
                body = b (float[3] sum, float[3] row) => (float[3] next, float[3] seen) {
                    next = Add(sum, row) seen = Exp(next) unused = my.Probe(next) }> }"""
    )
    assert [each.shape for each in only(read(source), op="onnx.Scan").type.fields] == [(3,), (3, 7)]
