"""The costs of exported models, against torch's own count."""

import pytest
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode
from tvm import relax
from tvm.relax.frontend.torch import from_exported_program

from tests.importers.programs import architectures, built, exported, in_relax
from tests.views.costs.counting import costs, macs


def torch_macs(name):
    module, inputs = built(name)
    # torch counts nothing for its fused attention on the CPU.
    with sdpa_kernel(SDPBackend.MATH), torch.no_grad(), FlopCounterMode(display=False) as counter:
        module(*inputs)
    return counter.get_total_flops() // 2


@pytest.mark.parametrize("name", architectures.MODELS)
def test_multiply_adds_before_and_after_lowering(name):
    module = in_relax(name)[0]
    found = [macs(module)]
    for step in (
        "DecomposeOpsForInference",
        "LegalizeOps",
        "AnnotateTIROpPattern",
        "FuseOps",
        "FuseTIR",
    ):
        module = getattr(relax.transform, step)()(module)
        found.append(macs(module))
    assert found == [torch_macs(name)] * len(found)


@pytest.mark.parametrize("name", ["gpt2", "vit", "whisper"])
def test_a_tied_parameter_counts_once(name):
    """These models have no buffers, which we count and torch does not."""
    elements = sum(each.numel() for each in built(name)[0].parameters())
    assert costs(exported(name)).whole.params.number == elements


def test_weights_bound_as_nameless_constants_count_the_same():
    named, nameless = in_relax("unet")[0], from_exported_program(exported("unet"))
    assert costs(nameless).whole[:3] == costs(named).whole[:3]
