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
