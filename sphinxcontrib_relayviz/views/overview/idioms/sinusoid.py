"""The sinusoidal embedding of a time step or a position.

angles = t * frequencies        one t, and many fixed frequencies
result = concat(sin(angles), cos(angles))        in either order
"""

from ..idiom import Match, Mismatch, require
from ..predicates import is_affine
from .tracing import paths
from .tracing.site import Site
from .tracing.tensors import Tensor


def find_sinusoid(site: Site, result: Tensor) -> Match:
    waves = [paths.before(each, paths.keeps_order) for each in result.operands]
    require(sorted(each.name for each in waves) == ["cos", "sin"], "it joins no sine and cosine")
    angles, others = (each.first_operand for each in waves)
    require(paths.same(angles, others), "its sine and cosine have different angles")
    scalings = [t for each in (angles, others) for t in paths.lineage(each, _scales) if _scales(t)]
    require(any(map(_spreads, scalings)), "its angles are not one value times fixed frequencies")
    try:
        members = site.enclose_exactly(result, [*waves, *scalings])
    except Mismatch:  # Others read the angles too.
        return Match(site.enclose_exactly(result, waves))
    first = min(members, key=site.flow.rank.__getitem__)
    return Match([*members, *site.flow.before(first, is_affine)])


def _scales(tensor: Tensor) -> bool:
    return paths.rescales(tensor) or paths.rearranges(tensor) or _spreads(tensor)


def _spreads(tensor: Tensor) -> bool:
    """Whether it is the outer product of an activation and a constant vector."""
    if tensor.name not in ("multiply", "divide", "matmul", "outer") or len(tensor.data) != 1:
        return False
    value = paths.before(tensor.data[0], lambda each: each.op == "broadcast_to")
    is_single = tensor.name == "outer" or (value.shape or (1,))[-1] == 1
    return is_single and bool(tensor.shape) and (tensor.shape or ())[-1] != 1
