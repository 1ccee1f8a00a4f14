"""Stage 2, how a model takes in a time step or a class: sinusoids, and norms that they steer."""

from ..blocks import Block
from ..flow import Flow
from ..idiom import Match, Mismatch, require
from ..operations import NORMS
from ..predicates import is_affine, is_light, is_plain

_LONGEST_SINUSOID = 6
_WAVES = frozenset({"sin", "cos", "concat"})


def find_sinusoid(flow: Flow, join: Block) -> Match:
    """The sine and cosine of one value, joined, with the scaling that makes the angles."""
    if join.names != {"concat"} or not (found := flow.dominator(join, is_light, _LONGEST_SINUSOID)):
        raise Mismatch("its pieces do not come from one value")
    angles, members = found
    names = {name for each in members if not is_affine(each) for name in each.names}
    require(names == _WAVES, "its pieces are not a sine and a cosine")
    if flow.is_private(angles, members) and len(flow.sources[angles]) == 1 and is_affine(angles):
        members += [angles, *flow.before(angles, is_affine)]
    return Match(members)


def find_adaptive_norm(flow: Flow, norm: Block) -> Match:
    """A norm whose scale and shift are both computed from one other value."""
    require(len(norm.names) == 1 and is_plain(norm), "it is not a norm alone")
    scaling = _step_after(flow, norm, "multiply")
    if not (shifting := scaling and _step_after(flow, scaling, "add")) or not scaling:
        raise Mismatch("no scale and shift follow it")
    scale, *prepared = _operand(flow, scaling, norm)
    shift, *more = _operand(flow, shifting, scaling)
    require(scale is shift, "its scale and shift come from different values")
    (name,) = norm.names
    return Match([norm, scaling, shifting, *prepared, *more], path=norm.path, subject=NORMS[name])


def _step_after(flow: Flow, block: Block, name: str) -> Block | None:
    user = flow.only_user(block)
    fits = user and user.names == {name} and is_plain(user) and len(flow.sources[user]) == 2
    return user if fits else None


def _operand(flow: Flow, step: Block, besides: Block) -> list[Block]:
    """Where the step's other operand comes from, then what prepares it, as in ``1 + scale``."""
    run = [next(source for source in flow.sources[step] if source is not besides)]
    while flow.only_user(run[0]) and is_affine(run[0]) and len(flow.sources[run[0]]) == 1:
        run.insert(0, flow.sources[run[0]][0])
    return run
