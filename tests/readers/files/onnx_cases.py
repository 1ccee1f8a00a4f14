"""ONNX files, through Relay's importer or Relax's. test_files.py runs these."""

from pathlib import Path

import numpy
import onnx
from onnx import helper, numpy_helper

from sphinxcontrib_relayviz import readers
from sphinxcontrib_relayviz.readers.files import load as files
from tests.readers.cases import named, only, raises


def save(nodes, sizes, **weights):
    graph = helper.make_graph(
        nodes,
        "model",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, sizes)],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(value, name) for name, value in weights.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), "model.onnx")
    return "model.onnx"


def case_weights_keep_their_names_and_shapes_are_static():
    nodes = [
        helper.make_node("Conv", ["x", "stem.weight", "b"], ["features"], kernel_shape=[3, 3]),
        helper.make_node("Reshape", ["features", "shape"], ["y"]),
    ]
    weights = {"stem.weight": numpy.ones((4, 3, 3, 3), "float32"), "shape": numpy.array([1, -1])}
    weights["b"] = numpy.ones(4, "float32")
    graph = readers.read(files.load(save(nodes, [1, 3, 8, 8], **weights)))
    assert (named(graph, "input"), named(graph, "weight")) == ({"x"}, {"stem.weight", "b"})
    assert graph.nodes[graph.functions[0].result].shape == (1, 144)


def case_a_dynamic_batch():
    graph = readers.read(files.load(save([helper.make_node("Relu", ["x"], ["y"])], ["batch", 3])))
    assert only(graph, kind="op").shape in [("?", 3), ("batch", 3)]


def case_an_unsupported_operator_is_named():
    with raises(files.SourceError, "TVM cannot import model.onnx: .*Teleport"):
        files.load(save([helper.make_node("Teleport", ["x"], ["y"])], [1]))


def case_other_content():
    for content in (b"", b"version https://git-lfs.github.com/spec/v1\n"):
        Path("other.onnx").write_bytes(content)
        with raises(files.SourceError, "other.onnx.*ONNX"):
            files.load("other.onnx")
