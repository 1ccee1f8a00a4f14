"""DenseNet's block: each layer reads the block's input and the results of all layers before it.

    xₙ     = layerₙ(concat(x₀, x₁, ..., xₙ₋₁))
    result = concat(x₀, x₁, ..., xₙ)

It may be written as ``x = concat(x, layer(x))``, which makes it a repeat. A plain chain of
layers whose results are joined once, at the end, is no dense block.
"""

from itertools import pairwise

from ...wording import count
from ..blocks import Block
from ..idiom import require
from ..operations import CONVOLUTIONS
from .tracing import paths
from .tracing.site import Contents
from .tracing.tensors import Tensor, walk

#: With fewer layers it is any concatenation of a value with what is made of it.
_FEWEST_LAYERS = 3


def check_dense_block(block: Block) -> str:
    require("concat" in block.names and block.names & CONVOLUTIONS, "it joins no convolutions")
    contents = Contents(block)
    join = next(contents.last_first("concat"), None)
    pieces = _pieces(join, contents) if join else []
    require(len(pieces) > _FEWEST_LAYERS, "it joins too few results")
    needed = [_needed_for(piece, set(pieces), contents) for piece in pieces]
    # Each reads itself and all before it, in whichever order they are joined.
    reads = sorted((each.intersection(pieces) for each in needed), key=len)
    is_dense = len(reads[0]) == 1 and all(earlier < later for earlier, later in pairwise(reads))
    require(is_dense, "a layer does not read all before it")
    layers = set(filter(paths.is_layer, contents.last_first(*CONVOLUTIONS)))
    require(not layers.difference(*needed), "layers follow its join")
    return count(len(pieces) - 1, "layer")


def _needed_for(piece: Tensor, pieces: set[Tensor], contents: Contents) -> set[Tensor]:
    """A piece and all that it is computed from, back to other pieces."""
    return set(walk(piece, lambda each: each in contents and (each is piece or each not in pieces)))


def _pieces(join: Tensor, contents: Contents) -> list[Tensor]:
    """The values that a concatenation joins, which may be through other concatenations."""

    def only_joins(tensor: Tensor) -> bool:
        return paths.is_copy(tensor) or (tensor.name == "concat" and tensor in contents)

    return [each for each in walk(join, only_joins) if each.is_data and not only_joins(each)]
