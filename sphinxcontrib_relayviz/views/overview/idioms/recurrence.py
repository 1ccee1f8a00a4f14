"""A recurrence that is unrolled, with the results of its steps stacked.

    stateₜ = step(stateₜ₋₁, ...)
    result = stack(out(state₁), out(state₂), ...)

Every step is the same function, so layers with weights of their own are no recurrence.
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
_FEWEST_STEPS = 5


def check_recurrence(block: Block) -> str:
    is_stack = block.operations and block.operations[-1].name == "concat"
    require(is_stack and not attends(block), "it does not end in a stack of results")
    require(block.names.isdisjoint(CONVOLUTIONS | POOLS), "it is a stack of layers")
    contents = Contents(block)
    if not (stack := next(contents.last_first("concat"), None)) or len(stack.data) < _FEWEST_STEPS:
        raise Mismatch("it stacks too few results")
    steps = _steps(stack.data, contents)
    for earlier, step in pairwise(steps):
        reads = (operand for tensor in step for operand in tensor.data)
        require(not earlier.isdisjoint(reads), "no state passes from one step to the next")
    # The first step may leave out a layer whose state is zero, or do work for all.
    layers = [t for step in steps[1:] for t in step if paths.is_layer(t)]
    uses = Counter(
        paths.before(w, paths.rearranges) for t in layers for w in t.operands[:2] if w.is_constant
    )
    require(all(n >= len(steps) - 1 for n in uses.values()), "its steps have weights of their own")
    return count(len(steps), "step")


def _steps(results: list[Tensor], contents: Contents) -> list[set[Tensor]]:
    """For each result, the operators that it needs and that no earlier result did."""
    seen: set[Tensor] = set()
    steps = []
    for result in results:
        found = walk(result, lambda each: each in contents and each not in seen)
        steps.append(
            {result, *(each for each in found if each in contents and each.is_data)} - seen
        )
        seen.update(steps[-1])
    return steps
