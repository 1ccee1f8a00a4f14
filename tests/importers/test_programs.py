"""What an ExportedProgram can hold, and the three ways to draw one."""

import pytest
import torch
from torch import nn

from sphinxcontrib_relayviz import show
from sphinxcontrib_relayviz.errors import OptionError, RelayvizError
from sphinxcontrib_relayviz.readers import ImportSettings, imported, read
from tests.cli.calls import render
from tests.readers.cases import named, only


class Stack(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(4, 4, bias=False) for _ in range(4))
        self.layers[3].weight = self.layers[0].weight
        self.register_buffer("offset", torch.ones(4))
        self.register_buffer("gain", torch.tensor(0.5), persistent=False)

    def forward(self, x, start):
        x = self.layers[0](x)
        for layer in self.layers[start:]:
            x = layer(x)
        return {"shifted": x + self.offset, "scaled": x * self.gain}


def export_stack():
    sizes = {"x": {0: torch.export.Dim("batch")}, "start": None}
    return torch.export.export(Stack(), (torch.zeros(2, 4), 2), dynamic_shapes=sizes)


@pytest.fixture(scope="module")
def program():
    return export_stack()


def test_names_are_kept_and_the_program_is_left_alone(program):
    before = str(program)
    graph = read(program)
    assert named(graph, "input") == {"x"}
    assert named(graph, "weight") == {"offset", *(f"layers.{i}.weight" for i in range(3))}
    assert only(graph, kind="constant", dtype="float32").value == 0.5
    assert graph.functions[0].attrs["output_names"] == ("shifted", "scaled")
    scopes = [node.scope for node in graph.nodes if node.op == "relax.matmul"]
    assert scopes == [("layers", "0"), ("layers", "2"), ("layers", "3")]
    assert str(program) == before


def test_on_the_meta_device():
    with torch.device("meta"):
        graph = read(export_stack())
    assert named(graph, "weight") == {"offset", "gain", *(f"layers.{i}.weight" for i in range(3))}


def test_shapes_fix_dynamic_sizes(program):
    assert only(read(imported(program, ImportSettings("x=7x4"))), op="relax.add").shape == (7, 4)
    with pytest.raises(OptionError, match=r"x was exported as \w+×4, so it cannot be 7×5"):
        imported(program, ImportSettings("x=7x5"))


def test_show_with_passes(program, capsys):
    show(program, shapes="x=7x4", passes="LegalizeOps")
    listing = capsys.readouterr().out
    assert "7×4" in listing and "layers.2.weight" in listing and "LegalizeOps" in listing


def test_a_saved_program_on_the_command_line(program, tmp_path):
    torch.export.save(program, tmp_path / "stack.pt2")
    listing = render(tmp_path / "stack.pt2", "--shapes", "x=7x4")
    assert "7×4" in listing and "layers.2.weight" in listing and "layers.3.weight" not in listing


def test_a_module_has_to_be_exported():
    with pytest.raises(RelayvizError, match=r"draw torch\.export\.export\("):
        read(Stack())
