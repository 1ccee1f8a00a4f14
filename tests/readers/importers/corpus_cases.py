"""The models and node tests that come with onnx, against what each file itself says."""

import random
from pathlib import Path

import onnx

from sphinxcontrib_relayviz.operators import operator
from sphinxcontrib_relayviz.readers import read
from sphinxcontrib_relayviz.readers.files.load import load
from sphinxcontrib_relayviz.views.graph.fold import fold
from tests.environments import ROOT

#: Later wheels have no files for the node tests, so both TVMs read those of Relay's environment.
(DATA,) = (ROOT / ".venv/relay").glob("lib/*/site-packages/onnx/backend/test/data")
SAMPLE = 120
#: Their results hold none of their operands' elements.
READ_ONLY_A_TYPE = ("Shape", "Size", "EyeLike", "RandomNormalLike", "RandomUniformLike")


def sources(graph, index):
    """The names of the parameters that a node depends on."""
    seen, pending = set(), [index]
    while pending:
        if (index := pending.pop()) not in seen:
            seen.add(index)
            pending += graph.nodes[index].inputs
    return {graph.nodes[each].name for each in seen}


def check_outputs(graph, model, name):
    """Each output has the rank and the sizes that the file declares, or says less."""
    result = graph.nodes[graph.functions[0].result]
    types = [result.type] if len(model.graph.output) == 1 else result.type.fields
    assert len(types) == len(model.graph.output), name
    for output, drawn in zip(model.graph.output, types, strict=True):
        if output.type.HasField("tensor_type"):
            declared = [dim.dim_value for dim in output.type.tensor_type.shape.dim]
            assert len(drawn.shape) == len(declared), name
            assert all(a in (b, "?") for a, b in zip(drawn.shape, declared, strict=True)), name


def case_the_light_models_lose_no_layer():
    files = sorted(Path(onnx.__file__).parent.glob("backend/test/data/light/*.onnx"))
    assert len(files) == 9
    for file in files:
        model, graph = onnx.load(file), read(load(file))
        assert not graph.importer, file.name
        check_outputs(graph, model, file.name)
        theirs = [operator(f"onnx.{node.op_type}").name for node in model.graph.node]
        ours = [operator(each.node.op).name for each in fold(graph).vertices if each.node.op]
        for layer in ("conv", "matmul", "batch_norm", "relu", "max pool", "concat"):
            assert ours.count(layer) == theirs.count(layer), (file.name, layer)


def case_a_sample_of_the_node_tests_lose_no_node():
    # An expanded test is a function's body, whose constants Relay takes seconds to compile.
    files = sorted(each for each in DATA.glob("node/*/model.onnx") if "expanded" not in str(each))
    for file in random.Random(0).sample(files, SAMPLE):
        name, model, graph = file.parent.name, onnx.load(file), read(load(file))
        (node,) = model.graph.node
        cards = [each.node for each in fold(graph).vertices]
        if graph.importer:
            assert any(card.not_imported and card.op.endswith(node.op_type) for card in cards), name
        if node.input and node.input[0] and node.op_type not in READ_ONLY_A_TYPE:
            assert node.input[0] in sources(graph, graph.functions[0].result), name
        # TVM pads the result of this one to the most boxes that it can select.
        if node.op_type != "NonMaxSuppression":
            check_outputs(graph, model, name)
