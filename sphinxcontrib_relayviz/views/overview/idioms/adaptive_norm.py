"""A norm that another value steers, as a time step does in a diffusion model.

    norm(x) * scale(condition) + shift(condition)

``scale`` and ``shift`` are pieces of one layer's result, or a layer each. Either may have a
constant added, as in ``1 + scale``.
"""

from itertools import takewhile

from ..blocks import Block
from ..idiom import Match, Mismatch, require
from ..operations import NORMS
from .tracing import paths
from .tracing.site import Site
from .tracing.tensors import Tensor


def find_adaptive_norm(site: Site, result: Tensor) -> Match:
    for scaled, shift in paths.binary(result, "add"):
        for normed, scale in paths.binary(scaled, "multiply"):
            norm = site.block_of(paths.before(normed))
            if norm and not norm.names.isdisjoint(NORMS) and _has_statistics(site, normed, norm):
                offsets = _offsets(site, norm, normed, scale, shift)
                own = [each for each in offsets if _is_private(site, each, result)]
                return _match(site, norm, [result, paths.before(scaled), *own])
    raise Mismatch("it does not shift a scaled norm")


def _has_statistics(site: Site, normed: Tensor, norm: Block) -> bool:
    """Whether this is the norm's result, in a fused function that may also compute the scale."""
    inner = paths.cone(paths.before(normed), lambda each: site.block_of(each) is norm).inner
    return any(each.operator.family in ("norm", "reduce") for each in inner)


def _match(site: Site, norm: Block, own: list[Tensor]) -> Match:
    """``own`` are the operators besides the norm, with the last one first."""
    fused = sum(site.block_of(each) is norm for each in own)
    require(len(norm.operations) == 1 + fused and not norm.heavy, "its norm is fused with more")
    members = site.enclose_exactly(own[0], [*own, *site.tracer.inside(norm)])
    name = next(each.name for each in norm.operations if each.name in NORMS)
    return Match(members, path=norm.path, subject=NORMS[name])


def _offsets(site: Site, norm: Block, normed: Tensor, scale: Tensor, shift: Tensor) -> list[Tensor]:
    """Operators such as ``1 + scale``. Gives up unless another value steers scale and shift."""
    require(scale.is_data and shift.is_data, "its scale and shift are not both computed")
    require(not paths.same(scale, shift), "its scale and shift are one value")
    scales, shifts = _origins(scale), _origins(shift)
    require(set(scales) & set(shifts), "its scale and shift come from different values")
    sources = paths.cone(normed, lambda each: site.block_of(each) in (norm, None)).sources
    is_steered = {normed, *sources}.isdisjoint((*scales, *shifts))
    require(is_steered, "its scale and shift come from the value that it normalises")
    return [
        tensor
        for origins, others in ((scales, shifts), (shifts, scales))
        for tensor in takewhile(
            lambda each: paths.is_affine(each) or paths.rearranges(each), origins
        )
        if tensor not in others and paths.is_affine(tensor)
    ]


def _origins(tensor: Tensor) -> list[Tensor]:
    """The chain of values that a scale or a shift is computed from, through one layer at most."""
    found: list[Tensor] = []
    for each in paths.lineage(tensor, lambda each: each.operator.family != "norm"):
        found.append(each)
        if sum(map(paths.is_layer, found)) > 1:
            break
    return found


def _is_private(site: Site, offset: Tensor, result: Tensor) -> bool:
    """Whether nothing else needs an offset, and it is no layer's bias."""
    block = site.block_of(offset)
    if not block or block.heavy:
        return False
    return block is site.block_of(result) or bool(site.flow.only_user(block))
