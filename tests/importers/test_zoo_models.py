"""Real architectures through the real importers, against torch's own account of them."""

import io
from collections import Counter

import onnx
import pytest
import torch
from tvm import relax
from tvm.relax.frontend.torch import from_exported_program

from sphinxcontrib_relayviz import saved
from sphinxcontrib_relayviz.readers import read
from tests.environments import ROOT
from tests.importers.programs import architectures, built, exported, in_relax
from tests.readers.cases import named, operators
from tests.readers.files.printing import pasted, wiring

every_model = pytest.mark.parametrize("name", architectures.MODELS)


@every_model
def test_weights_have_torchs_names_and_shapes(name):
    model, _ = built(name)
    # Tied weights are listed once, by their first name.
    expected = {path: tuple(each.shape) for path, each in model.named_parameters()}
    expected.update(
        (path, tuple(b.shape)) for path, b in model.named_buffers() if "running" in path
    )
    graph = read(in_relax(name))
    assert {node.name: node.shape for node in graph.nodes if node.kind == "weight"} == expected


@every_model
def test_scopes_are_torchs_modules(name):
    modules = dict(built(name)[0].named_modules())
    found = [node for node in read(in_relax(name)).nodes if node.kind == "op"]
    assert {".".join(node.scope) for node in found} <= modules.keys()
    for kinds, operator in [
        ((torch.nn.Conv2d,), "relax.nn.conv2d"),
        ((torch.nn.LayerNorm,), "relax.nn.layer_norm"),
    ]:
        expected = [path for path, module in modules.items() if isinstance(module, kinds)]
        scopes = [".".join(node.scope) for node in found if node.op == operator]
        assert sorted(scopes) == sorted(expected)


@every_model
def test_the_print_draws_the_same(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module, _ = in_relax(name)
    assert wiring(read(pasted(module.script()))) == wiring(read(module))


@every_model
def test_the_saved_graph_has_the_operators_that_the_importer_gives_today(name):
    (step,) = saved.loads((ROOT / f"docs/models/imported/{name}.json").read_text("utf-8"))
    assert set(operators(step.graph)) == set(operators(read(in_relax(name))))


def test_the_operators_are_those_of_tvms_own_import(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    theirs = from_exported_program(exported("unet"))
    graph = read(theirs)
    cards = [
        Counter((n.op, n.type) for n in g.nodes if n.op) for g in (graph, read(in_relax("unet")))
    ]
    assert cards[0] == cards[1]
    for module in (theirs, relax.get_pipeline("zero")(theirs)):
        assert wiring(read(pasted(module.script()))) == wiring(read(module))


def test_a_tied_embedding_has_both_its_users():
    graph = read(in_relax("gpt2"))
    (table,) = (i for i, node in enumerate(graph.nodes) if node.name == "transformer.wte.weight")
    users = [node.scope for node in graph.nodes if table in node.inputs]
    assert users == [("transformer", "wte"), ("lm_head",)]
    assert graph.functions[0].attrs["output_names"] == ("logits",)


def test_scopes_outlive_legalisation():
    module, _ = in_relax("unet")
    graph = read(relax.transform.LegalizeOps()(module))
    kernels = [node for node in graph.nodes if node.label.startswith("conv2d_transpose")]
    scopes = [node.scope for node in kernels if node.kind == "op"]
    assert scopes == [("decoder", "0", "upsample"), ("decoder", "1", "upsample")]


@pytest.mark.filterwarnings("ignore")
def test_onnx_as_torch_writes_it():
    model, inputs = built("vit")
    file = io.BytesIO()
    torch.onnx.export(model, inputs, file, dynamo=False, opset_version=17)
    graph = read(onnx.load_from_string(file.getvalue()))
    assert "vit.embeddings.cls_token" in named(graph, "weight")
    products = {".".join(node.scope) for node in graph.nodes if node.op == "relax.matmul"}
    assert products >= {f"vit.encoder.layer.{i}.attention.attention.query" for i in range(2)}
