"""The table of idioms.

To add one, write a file with its equation and its finder, and give it a row. Finders run in the
order of the rows, so an idiom may be made of earlier ones.
"""

from ..idiom import Idiom, Trait
from ..operations import NORMS
from .adaptive_norm import find_adaptive_norm
from .attention import find_attention
from .cells import check_gru_cell, check_lstm_cell
from .dense_block import check_dense_block
from .embedding import find_embedding, find_embedding_sum
from .experts import check_mixture
from .inverted_bottleneck import check_inverted_bottleneck
from .mlp import find_mlp
from .patches import find_patch_embedding
from .recurrence import check_recurrence
from .residual import check_residual
from .rotary import find_rotary
from .sinusoid import find_sinusoid
from .squeeze_excite import find_squeeze_excite
from .stacked_sum import find_stacked_sum

_ATTENTION = Trait.ATTENTION | Trait.SUBLAYER
_LEVEL = Trait.LEVEL | Trait.STAYS_CLOSED
_MIXTURE = Idiom(
    "mixture-of-experts", "mixture of experts", None, "", Trait.SUBLAYER, check=check_mixture
)

# fmt: off
#: Each is as good as one operator, and is found before any formula or layer can take it apart.
OF_OPERATORS = (
    Idiom("sum", "sum", find_stacked_sum, ends=("sum",), kind="formula"),
    Idiom("add", "add", kind="formula"),
    Idiom("fused-sum", "", kind="formula"),
    Idiom("rotary", "rotary embedding", find_rotary, ends=("add", "subtract", "concat"),
          needs=("concat",), kind="formula"),
)
#: These are made of norms, activations and layers with their biases.
OF_LAYERS = (
    Idiom("sinusoid", "sinusoidal embedding", find_sinusoid, ends=("concat",), needs=("sin",),
          kind="formula"),
    Idiom("adaptive-norm", "adaptive", find_adaptive_norm, ends=("add",), needs=tuple(NORMS),
          kind="formula"),
    Idiom("embedding", "embedding", find_embedding, "linear", ends=("embedding",),
          kind="embedding"),
    Idiom("patch-embedding", "patch embedding", find_patch_embedding, "linear",
          ends=("conv", "linear"), kind="embedding"),
    Idiom("embedding-sum", "embedding", find_embedding_sum, "linear", ends=("add",),
          needs=("embedding",), kind="embedding"),
    Idiom("attention", "attention", find_attention, "block", _ATTENTION,
          ends=("matmul", "einsum", "attention")),
    Idiom("cross-attention", "cross-attention", None, "block", _ATTENTION | Trait.READS_CONTEXT),
    Idiom("squeeze-excite", "squeeze-excite", find_squeeze_excite, "block", ends=("multiply",),
          needs=("mean", "sum", "global pool", "average pool")),
    Idiom("mlp", "MLP", find_mlp, "linear", Trait.SUBLAYER, ends=("linear",)),
    Idiom("gated-mlp", "gated MLP", None, "linear", Trait.SUBLAYER),
)
#: Branches that have just been joined are checked for these, whose traits later stages need.
OF_BRANCHES = (
    _MIXTURE,
    Idiom("recurrence", "recurrence", traits=Trait.STAYS_CLOSED, check=check_recurrence),
)
#: A block is checked for these only when it has to be put into words.
OF_FINISHED_BLOCKS = (
    _MIXTURE,  # Once its adds are fused into its experts, it is taken for a block with a skip.
    Idiom("lstm-cell", "LSTM cell", check=check_lstm_cell),
    Idiom("gru-cell", "GRU cell", check=check_gru_cell),
    Idiom("inverted-bottleneck", "inverted bottleneck", check=check_inverted_bottleneck),
    Idiom("dense-block", "dense block", check=check_dense_block, kind="branches"),
    # A repeat is titled as one of its units is.
    Idiom("dense-layers", "dense layer", check=check_dense_block, kind="sequence"),
    Idiom("residual", "residual block", check=check_residual, kind="residual"),
)
#: The stages of structure, and ``side_values.py``, give these by their ids.
_GIVEN = (
    Idiom("router", "router"),
    Idiom("experts", "experts"),
    Idiom("down", "down", traits=_LEVEL),
    Idiom("up", "up", traits=_LEVEL),
    Idiom("rotary-table", "rotary table"),
    Idiom("positions", "positions"),
    Idiom("mask", "mask"),
    Idiom("position-bias", "position bias"),
    Idiom("masked-position-bias", "position bias and mask"),
    Idiom("attention-bias", "attention bias"),
)
# fmt: on

IDIOMS = {
    idiom.id: idiom
    for idiom in (*OF_OPERATORS, *OF_LAYERS, *OF_BRANCHES, *OF_FINISHED_BLOCKS, *_GIVEN)
}
