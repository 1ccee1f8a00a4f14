"""Exported programs with nodes that TVM does not import, and with unusual inputs or outputs."""

import pytest
import torch
from torch import nn

from sphinxcontrib_relayviz.errors import OptionError
from sphinxcontrib_relayviz.readers import ImportSettings, imported, read
from tests.importers.programs import export_function
from tests.readers.cases import only, operands, operators


def test_an_operator_that_tvm_lacks_has_its_module_type_and_arguments():
    class Gamma(nn.Module):
        def forward(self, x):
            return torch.polygamma(2, x)

    program = torch.export.export(nn.Sequential(nn.ReLU(), Gamma(), nn.Tanh()), (torch.ones(2),))
    graph = read(program)
    card = only(graph, op="aten.polygamma")
    assert operators(graph) == ["relax.nn.relu", "aten.polygamma", "relax.tanh"]
    assert (card.scope, card.shape, card.attrs) == (("1",), (2,), {"n": 2})
    assert "no converter" in card.not_imported and graph.importer == "TVM 0.27"


@pytest.mark.parametrize(
    ("function", "op", "reason"),
    [
        (lambda x: torch.add(x, x.sin(), alpha=2), "aten.add", "ignores alpha"),
        (lambda x: torch.ops.aten.elu(x, 1, 2), "aten.elu", "ignores scale"),
        (lambda x: x.long() / 3, "aten.div", "gives int64, where the model has float32"),
        (lambda x: x + torch.randn_like(x), "aten.randn_like", "in place of the random numbers"),
    ],
)
def test_a_node_that_tvm_would_misread_is_marked(function, op, reason):
    assert reason in only(read(export_function(function, 4)), op=op).not_imported


def test_an_argument_at_its_default_is_no_misreading():
    graph = read(export_function(lambda x: torch.add(x, nn.functional.elu(x, 0.5), alpha=1), 4))
    assert not graph.importer


@pytest.mark.parametrize("inplace", [False, True])
def test_selu_keeps_its_scale_and_an_instance_norm_its_axes(inplace):
    layers = nn.Sequential(nn.InstanceNorm2d(3), nn.SELU(inplace)).eval()
    graph = read(torch.export.export(layers, (torch.ones(2, 3, 4, 4),)))
    assert operators(graph) == ["relax.nn.instance_norm", "relax.nn.selu"]
    assert only(graph, op="relax.nn.instance_norm").attrs["axes"] == (2, 3)


def test_complex_values_keep_their_operators_and_dtype():
    graph = read(
        export_function(
            lambda x: torch.stft(x, 16, center=False, return_complex=True).abs().exp(), 64
        )
    )
    assert operators(graph) == ["aten.stft", "aten.abs", "relax.exp"]
    card = only(graph, op="aten.stft")
    assert (card.dtype, card.shape, card.attrs["n_fft"]) == ("complex64", (9, 13), 16)
    assert "normalized" in card.defaults


def test_a_size_that_depends_on_the_data_is_unknown():
    graph = read(export_function(lambda x: x[x > 0].exp(), 5))
    assert only(graph, op="relax.exp").shape == ("?",)


def test_branches_and_loop_bodies_are_drawn():
    def forward(x):
        y = torch.cond(x.sum() > 0, lambda v: v.sin(), lambda v: v.digamma(), (x,))
        return torch.while_loop(lambda v: v.sum() < 9, lambda v: (v.exp(),), (y,))[0]

    graph = read(export_function(forward, 3))
    *functions, choice = operands(graph, only(graph, op="higher_order.while_loop"))
    assert [each.op for each in operands(graph, choice)[1:]] == ["relax.sin", "aten.digamma"]
    assert only(graph, op="relax.exp").function == functions[1].callee


def test_an_input_may_share_a_weights_name():
    class Gate(nn.Module):
        def __init__(self):
            super().__init__()
            self.scale = nn.Parameter(torch.ones(3))

        def forward(self, scale):
            return scale * self.scale

    graph = read(torch.export.export(Gate(), (torch.ones(2, 3),)))
    found = [(each.kind, each.name) for each in operands(graph, only(graph, kind="op"))]
    assert found == [("input", "scale"), ("weight", "scale")]


def test_the_keys_of_a_nested_output_label_nothing():
    program = export_function(lambda x: {"none": [], "both": [x.sin(), x.cos()]}, 3)
    assert "output_names" not in read(program).functions[0].attrs


def test_shapes_reach_derived_sizes_and_keep_to_their_range():
    class Join(nn.Module):
        def forward(self, x, y):
            return torch.cat([x, y]).exp()

    n = torch.export.Dim("n", min=3, max=9)
    sizes = ({0: 2 * n}, {0: n + 1})
    program = torch.export.export(Join(), (torch.ones(8), torch.ones(5)), dynamic_shapes=sizes)
    assert only(read(imported(program, ImportSettings("x=10"))), op="relax.exp").shape == (16,)
    for shapes, message in [
        ("x=20", "from 6 to 18, so it cannot be 20"),
        ("y=3", "from 4 to 10, so it cannot be 3"),
        ("x=7", r"2\*\w+ cannot be 7"),
        ("x=10, y=5", r"\w+ \+ 1 cannot be 5 with \w+=5"),
    ]:
        with pytest.raises(OptionError, match=message):
            imported(program, ImportSettings(shapes))


def test_a_size_with_no_stated_range_may_be_one():
    program = export_function(torch.exp, 4, dynamic=True)
    assert only(read(imported(program, ImportSettings("x=1"))), kind="op").shape == (1,)
