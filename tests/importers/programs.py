"""The zoo's torch models at a small size, each exported and imported once."""

from functools import cache

import torch

from sphinxcontrib_relayviz.readers import ImportSettings, imported
from tests.readers.files.printing import zoo_module

architectures = zoo_module("architectures")


@cache
def built(name):
    """The torch module, and its example inputs."""
    return architectures.MODELS[name](small=True)


@cache
def exported(name):
    with torch.no_grad():
        return torch.export.export(*built(name))


@cache
def in_relax(name):
    """The IRModule, and the names of its weights."""
    return imported(exported(name), ImportSettings())


def export_function(function, length, dynamic=False):
    """The program of a function of one vector, which is named `x`."""

    class Model(torch.nn.Module):
        def forward(self, x):
            return function(x)

    sizes = ({0: torch.export.Dim.AUTO},) if dynamic else None
    return torch.export.export(Model(), (torch.ones(length),), dynamic_shapes=sizes)
