"""A sum that is written as a stack, as Relax imports ONNX's ``Sum``.

sum(stack(a, b, ...), over the new axis)  =  a + b + ...
"""

from ..idiom import Match, require
from .tracing import paths
from .tracing.attributes import axis_of, reduced_axes, shape_of
from .tracing.site import Site
from .tracing.tensors import Tensor


def find_stacked_sum(site: Site, total: Tensor) -> Match:
    stack = paths.before(total.operands[0])
    require(stack.name == "concat" and len(stack.operands) > 1, "it does not sum a stack")
    shape = shape_of(stack)
    axis = axis_of(stack, len(shape), 0)
    require(shape[axis] == len(stack.operands), "its terms are longer than one on that axis")
    require(reduced_axes(total) == {axis}, "it sums over another axis than the stack's")
    members = site.enclose_exactly(total, [stack])
    return Match(members, variant="add" if len(stack.operands) == 2 else "", operation="add")
