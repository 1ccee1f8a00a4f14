"""A residual block: it adds its input to what a branch makes of that input.

    skip(x) + branch(x)

The skip is ``x`` itself, or only fits ``x`` to the branch's size, width or scale. It has one layer
at most, and no activation. The branch must mix elements, so ``x + sin²(x)`` does not count.
"""

from itertools import takewhile

from ....operators import operator
from ..blocks import Block
from ..idiom import Mismatch, require
from ..operations import POOLS
from ..predicates import AFFINE
from .tracing import paths
from .tracing.axes import follow, labelled
from .tracing.site import Contents
from .tracing.tensors import Tensor


def check_residual(block: Block) -> str:
    is_pointwise = all(operator(name).pointwise or name in AFFINE for name in block.names)
    require(not is_pointwise, "it works on each element by itself, as an activation does")
    contents = Contents(block)
    for total in contents.last_first("add", "sum"):
        if len(terms := _terms(total, contents)) > 1:
            # Most skips are the input itself, and then the branch need not be walked.
            is_plain = any(each not in contents and not _may_move_elements(each) for each in terms)
            if is_plain or any(_is_skip(term, terms, contents) for term in terms):
                return ""
            break
    raise Mismatch("no term of its sum is its input")


def _may_move_elements(tensor: Tensor) -> bool:
    """Whether it rearranges its operand, or may be a roll: the pieces of one value, joined."""
    return paths.rearranges(tensor) or tensor.name == "concat"


def _terms(total: Tensor, contents: Contents) -> list[Tensor]:
    """The activations that a sum adds up, however its adds are nested."""
    if total.name == "sum":
        stack = paths.before(total.first_operand)
        return stack.data if stack.name == "concat" else []
    if len(total.data) < 2:
        return total.data
    inner = [each for each in total.data if each.name == "add" and each in contents]
    return [*total.data, *(term for each in inner if len(each.data) > 1 for term in each.data)]


def _is_skip(term: Tensor, terms: list[Tensor], contents: Contents) -> bool:
    """Whether one term of a sum only fits, to the others, a value that those come from."""
    # An inner add that has this term in it is no other term.
    others = (
        each for each in terms if each is not term and (each.name != "add" or term not in each.data)
    )
    branch = {tensor for each in others for tensor in contents.ancestors(each)}
    lineage = list(paths.lineage(term, _fits))
    skip = list(takewhile(lambda each: each not in branch, lineage))
    if len(skip) == len(lineage) or any(paths.signed(each)[0] < 0 for each in skip):
        return False
    layers = sum(map(paths.is_layer, skip))
    if not layers:
        return _keeps_places(term, lineage[len(skip)])
    # Two linear ways from one value are equals, as the two of a low-rank update are.
    return layers == 1 and not all(
        _fits(each) for each in branch if each in contents and each.is_data
    )


def _fits(tensor: Tensor) -> bool:
    resizes = tensor.name in POOLS or tensor.name == "upsample" or paths.rearranges(tensor)
    is_norm = tensor.operator.family == "norm"
    return resizes or is_norm or paths.is_layer(tensor) or paths.is_affine(tensor)


def _keeps_places(term: Tensor, x: Tensor) -> bool:
    """False for a skip that has the shape of ``x`` but is transposed, reversed or shuffled."""
    if term.shape != x.shape or term.shape is None:
        return True
    layout = labelled(term, map(str, range(len(term.shape))))
    trail = dict(follow(term, layout, lambda each: each is not x))
    is_reordered = any(
        each.name in ("slice", "take")
        and each.shape == x.shape == each.first_operand.shape
        and not paths.is_copy(each)
        for each in trail
        if each is not x
    )
    long = [axis for axis, size in enumerate(term.shape) if size != 1]
    return not is_reordered and all(trail.get(x, layout)[axis] == layout[axis] for axis in long)
