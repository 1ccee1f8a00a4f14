"""The table of idioms. Finders run in its order, so an idiom may be made of earlier ones."""

from ..idiom import Idiom, Trait
from ..operations import NORMS
from .conditioning import find_adaptive_norm, find_sinusoid
from .layers import find_attention, find_embedding, find_mlp, find_patch_embedding

_ATTENTION = Trait.ATTENTION | Trait.SUBLAYER

_ROWS = (
    Idiom("sinusoid", "sinusoidal embedding", find_sinusoid, kind="formula",
          anchors=frozenset({"concat"})),
    Idiom("adaptive-norm", "adaptive", find_adaptive_norm, kind="formula",
          anchors=frozenset(NORMS)),
    Idiom("embedding", "embedding", find_embedding, "linear", kind="embedding",
          anchors=frozenset({"embedding"})),
    Idiom("patch-embedding", "patch embedding", find_patch_embedding, "linear", kind="embedding",
          anchors=frozenset({"conv"})),
    Idiom("attention", "attention", find_attention, "block", _ATTENTION,
          anchors=frozenset({"softmax", "attention"})),
    Idiom("cross-attention", "cross-attention", None, "block", _ATTENTION | Trait.READS_CONTEXT),
    Idiom("mlp", "MLP", find_mlp, "linear", Trait.SUBLAYER, anchors=frozenset({"linear"})),
    Idiom("gated-mlp", "gated MLP", None, "linear", Trait.SUBLAYER),
    # Blocks that the stages of structure make.
    Idiom("sum", "sum"),
    Idiom("router", "router"),
    Idiom("experts", "experts"),
    Idiom("mixture-of-experts", "mixture of experts", traits=Trait.SUBLAYER),
    Idiom("recurrence", "recurrence", traits=Trait.STAYS_CLOSED),
    Idiom("squeeze-excite", "squeeze-excite"),
    Idiom("down", "down", traits=Trait.LEVEL | Trait.STAYS_CLOSED),
    Idiom("up", "up", traits=Trait.LEVEL | Trait.STAYS_CLOSED),
    # Values beside the main path.
    Idiom("rotary-table", "rotary table"),
    Idiom("positions", "positions"),
    Idiom("mask", "mask", traits=Trait.ON_SCORES),
    Idiom("position-bias", "position bias", traits=Trait.ON_SCORES),
    Idiom("attention-bias", "attention bias", traits=Trait.ON_SCORES),
)  # fmt: skip

IDIOMS = {idiom.id: idiom for idiom in _ROWS}
