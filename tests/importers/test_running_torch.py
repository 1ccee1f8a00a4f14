"""Blocks that use torch, whose readers are native and whose compiler follows our hooks."""

import sys

from tests.runner.project import Project, name, operators

SAVE = """
import safetensors.torch, torch
layer = torch.nn.Linear(2, {width})
torch.export.save(torch.export.export(layer, (torch.ones(2),)), "m.pt2")
torch.jit.save(torch.jit.script(layer), "m.pt")
safetensors.torch.save_file(layer.state_dict(), "m.safetensors")
card(layer.bias[0].item())
"""
LOADS = [
    "import torch\ncard(len(torch.export.load('m.pt2').state_dict['bias']))",
    "import torch\ncard(len(torch.jit.load('m.pt').bias))",
    "from safetensors import safe_open\nstem = 'm'\n"
    "card(len(safe_open(f'{stem}.safetensors', 'np').get_tensor('bias')))",
]
STRICT = """
import torch
class Net(torch.nn.Module):
    def forward(self, x):
        return torch.nn.functional.gelu(torch.add(x, x), approximate="none")
torch.export.export(Net(), (torch.ones(2),), strict=True)
"""


def test_torchs_files_count_and_its_blocks_are_otherwise_ordinary(tmp_path, monkeypatch):
    # torch sets this in our own process when an earlier test exports a model.
    monkeypatch.delenv("TORCHINDUCTOR_CACHE_DIR", raising=False)
    project = Project(tmp_path)
    jobs = [project.job(code, python=sys.executable) for code in (*LOADS, STRICT)]
    with project.runner(mode="always") as writer:
        for width in "34":
            save = project.job(SAVE.format(width=width), python=sys.executable)
            assert name(writer.submit(save).result()[0])
            *loaded, strict = project.build_all(jobs)
            assert [*map(name, loaded)] == [width] * len(LOADS)
    assert operators(strict) == ["relax.add", "relax.nn.gelu"]
    project.build_all([save, *jobs])
    assert not project.started
    assert strict.origin  # Nothing in it is of this machine.
