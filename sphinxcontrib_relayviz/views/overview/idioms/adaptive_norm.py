"""A norm that another value steers, as a time step does in a diffusion model.

    norm(x) * scale(condition) + shift(condition)

``scale`` and ``shift`` are pieces of one layer's result, or a layer each. Either may have a
constant added, as in ``1 + scale``.
"""

from itertools import takewhile

from ..idiom import Match, Mismatch, require
from ..operations import NORMS
from .tracing import paths
from .tracing.site import Site
from .tracing.tensors import Tensor


def find_adaptive_norm(site: Site, result: Tensor) -> Match:
    for scaled, shift in paths.binary(result, "add"):
        for normed, scale in paths.binary(scaled, "multiply"):
            norm = site.block_of(paths.before(normed))
            if norm and len(norm.names) == 1 and norm.names <= NORMS.keys():
                return _match(
                    site, result, paths.before(scaled), paths.before(normed), scale, shift
                )
    raise Mismatch("it does not shift a scaled norm")


def _match(
    site: Site, result: Tensor, scaled: Tensor, normed: Tensor, scale: Tensor, shift: Tensor
) -> Match:
    require(scale.is_data and shift.is_data, "its scale and shift are not both computed")
    require(not paths.same(scale, shift), "its scale and shift are one value")
    norm = site.holder(normed)
    scales, shifts = _origins(scale), _origins(shift)
    require(set(scales) & set(shifts), "its scale and shift come from different values")
    own = {norm, *site.flow.sources[norm]}
    is_steered = own.isdisjoint(map(site.block_of, (*scales, *shifts)))
    require(is_steered, "its scale and shift come from the value that it normalises")
    offsets = [
        tensor
        for origins, others in ((scales, shifts), (shifts, scales))
        for tensor in takewhile(lambda each: each.operator.moves or paths.is_affine(each), origins)
        if tensor not in others and _is_offset(site, tensor)
    ]
    members = site.enclose_exactly(result, [scaled, *offsets, *site.tracer.inside(norm)])
    (name,) = norm.names
    return Match(members, path=norm.path, subject=NORMS[name])


def _origins(tensor: Tensor) -> list[Tensor]:
    """The chain of values that a scale or a shift is computed from, through one layer at most."""
    found: list[Tensor] = []
    for each in paths.lineage(tensor, lambda each: each.operator.family != "norm"):
        if paths.is_layer(each) and any(map(paths.is_layer, found)):
            break
        found.append(each)
    return found


def _is_offset(site: Site, tensor: Tensor) -> bool:
    """Whether it is a step such as ``1 + scale`` that nothing else needs, and no layer's bias."""
    block = site.block_of(tensor)
    return bool(
        block and not block.heavy and site.flow.only_user(block) and paths.is_affine(tensor)
    )
