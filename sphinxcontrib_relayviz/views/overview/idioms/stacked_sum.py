"""A sum that is written as a stack, as Relax imports ONNX's ``Sum``.

sum(stack(a, b, ...), over the new axis)  =  a + b + ...
"""

from ..idiom import Match, require
from .tracing import paths
from .tracing.attributes import axis_of, reduced_axes, shape_of
from .tracing.site import Site
from .tracing.tensors import Tensor


def find_stacked_sum(site: Site, total: Tensor) -> Match:
    stack = paths.before(total.first_operand)
    require(stack.name == "concat" and len(stack.operands) > 1, "it does not sum a stack")
    shape = shape_of(stack)
    axis = axis_of(stack, len(shape), 0)
    require(shape[axis] == len(stack.operands), "its terms are longer than one on that axis")
    require(reduced_axes(total) == {axis}, "it sums over another axis than the stack's")
    members = site.enclose(total, [stack])
    # A fused function may compute the terms too. Then its operations are its words.
    done = [each for block in members[::-1] for each in block.operations]
    require([each.name for each in done[-2:]] == ["concat", "sum"], "it is fused with later work")
    *others, _, summed = done
    operations = [*others, summed._replace(name="add", given=summed.result, joins=True)]
    variant = "fused-sum" if others else "add" if len(stack.operands) == 2 else ""
    return Match(members, variant=variant, operations=operations)
