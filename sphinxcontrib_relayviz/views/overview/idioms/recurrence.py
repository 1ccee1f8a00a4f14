"""A recurrence that is unrolled, with the results of its iterations stacked.

    stateₜ = update(stateₜ₋₁, ...)
    result = stack(out(state₁), out(state₂), ...)

Every iteration is the same function, so layers with weights of their own are no recurrence.
"""

from collections import Counter
from itertools import pairwise

from ...wording import count
from ..blocks import Block, attends
from ..idiom import Mismatch, require
from ..operations import CONVOLUTIONS, POOLS
from .tracing import paths
from .tracing.site import Contents
from .tracing.tensors import Tensor, walk

#: So few results are plainer to read as what they are: a concatenation.
_FEWEST_ITERATIONS = 5


def check_recurrence(block: Block) -> str:
    is_stack = block.operations and block.operations[-1].name == "concat"
    require(is_stack and not attends(block), "it does not end in a stack of results")
    require(block.names.isdisjoint(CONVOLUTIONS | POOLS), "it is a stack of layers")
    contents = Contents(block)
    if (
        not (stack := next(contents.last_first("concat"), None))
        or len(stack.data) < _FEWEST_ITERATIONS
    ):
        raise Mismatch("it stacks too few results")
    iterations = _iterations(stack.data, contents)
    for earlier, iteration in pairwise(iterations):
        reads = (operand for tensor in iteration for operand in tensor.data)
        require(not earlier.isdisjoint(reads), "no state passes from one iteration to the next")
    # The first iteration may leave out a layer whose state is zero, or do work for all.
    layers = [t for iteration in iterations[1:] for t in iteration if paths.is_layer(t)]
    uses = Counter(
        paths.before(w, paths.rearranges) for t in layers for w in t.operands[:2] if w.is_constant
    )
    require(
        all(n >= len(iterations) - 1 for n in uses.values()),
        "its iterations have weights of their own",
    )
    return count(len(iterations), "step")


def _iterations(results: list[Tensor], contents: Contents) -> list[set[Tensor]]:
    """For each result, the operators that it needs and that no earlier result did."""
    seen: set[Tensor] = set()
    iterations = []
    for result in results:
        found = walk(result, lambda each: each in contents and each not in seen)
        iterations.append(
            {result, *(each for each in found if each in contents and each.is_data)} - seen
        )
        seen.update(iterations[-1])
    return iterations
