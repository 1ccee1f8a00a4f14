"""A name must be given exactly where a run on TVM agrees with NumPy's account of that name."""

import random
from functools import partial
from typing import NamedTuple

import numpy as np

from sphinxcontrib_relayviz.readers import read
from sphinxcontrib_relayviz.views.overview.wording.titles import describe
from tests.views.overview.idioms import references, spellings
from tests.views.overview.idioms.builder import HAS_RELAY, Program, run
from tests.views.overview.models import tree


class Sizes(NamedTuple):
    batch: int
    tokens: int
    heads: int
    size: int
    hidden: int
    steps: int = 3

    @property
    def width(self):
        return self.heads * self.size


#: Where all sizes are equal, shapes tell nothing of axes.
SQUARE = Sizes(4, 4, 4, 4, 4)
#: Relax fuses the last add of this norm into the layer that makes its shift. No card can have that
#: add and not that layer, so the norm is drawn by its parts.
SPLIT_BY_FUSION = () if HAS_RELAY else [("adaptive_norm", "apart")]


def claims(module, weights, titles):
    """The titles among these that the overview gives to any block, each with its note."""
    blocks = tree(read(module, dict.fromkeys(weights))).walk()
    found = (
        (describe(block).replace("dense layer", "dense block"), block.note)
        for block in blocks
        if not (block.core or block).is_atom
    )
    return {", ".join(filter(None, each)) for each in found if each[0] in titles}


def faults(name, sizes, variants):
    write, truths = getattr(spellings, name), list(getattr(references, name)(sizes))
    titles = {claim.partition(",")[0] for claim, _ in truths}
    programs = [Program(partial(write, s=sizes, v=variant)) for variant in variants]
    verdicts = []
    for variant, program, result in zip(variants, programs, run(programs), strict=True):
        true = {
            claim
            for claim, expected in truths
            if expected.shape == result.shape and np.allclose(expected, result, 2e-3, 2e-4)
        }
        verdicts.append(bool(true))
        for form, module in program.forms():
            said = claims(module, program.weights, titles)
            if said != (set() if (name, variant) in SPLIT_BY_FUSION and "fused" in form else true):
                yield f"{variant}, {form}, {sizes}: says {sorted(said)}, not {sorted(true)}"
    assert any(verdicts) and not all(verdicts), "there must be right spellings and near misses"


def check(name, *variants, square=False):
    sizes = SQUARE if square else Sizes(*random.Random(name).sample([2, 3, 5, 6, 7], 5))
    found = list(faults(name, sizes, variants or getattr(spellings, name).variants))
    assert not found, "\n".join(found)


def case_attention():
    check("attention")


def case_attention_with_equal_sizes():
    check("attention", "plain", "keys first", "over heads", "turned after", square=True)


def case_mlp():
    check("mlp", square=True)


def case_rotary():
    check("rotary", square=True)


def case_squeeze_excite():
    check("squeeze_excite")


def case_residual():
    check("residual")


def case_cell():
    check("cell")


def case_adaptive_norm():
    check("adaptive_norm")


def case_sinusoid():
    check("sinusoid")


def case_patches():
    check("patches")


def case_stacked_sum():
    check("stacked_sum")


def case_experts():
    check("experts")


def case_mask():
    check("mask")


def case_inverted_bottleneck():
    check("inverted_bottleneck")


def case_dense_block():
    check("dense_block")
