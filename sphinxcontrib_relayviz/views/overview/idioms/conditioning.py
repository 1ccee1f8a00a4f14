"""Stage 2, how a model takes in a time step or a class: sinusoids, and norms that they steer."""

from ..blocks import Block
from ..flow import Flow
from ..operations import NORMS
from .formulas import is_affine, is_light, is_plain

_LONGEST_SINUSOID = 6
_WAVES = frozenset({"sin", "cos", "concat"})


def find_sinusoids(flow: Flow) -> Flow:
    """The sine and cosine of one value, joined, with the scaling that makes the angles."""
    flow = flow.copy()
    for join in flow:
        if join.names != {"concat"} or not (found := flow.knot(join, is_light, _LONGEST_SINUSOID)):
            continue
        angles, members = found
        if {name for each in members if not is_affine(each) for name in each.names} == _WAVES:
            is_own = flow.is_private(angles, members) and len(flow.sources[angles]) == 1
            if is_own and is_affine(angles):
                members += [angles, *flow.before(angles, is_affine)]
            flow.join("formula", members, "sinusoidal embedding")
    return flow


def find_adaptive_norms(flow: Flow) -> Flow:
    """A norm whose scale and shift are both computed from one other value."""
    flow = flow.copy()
    for norm in flow:
        if len(norm.names) != 1 or not norm.names <= NORMS.keys() or not is_plain(norm):
            continue
        scaling = _step_after(flow, norm, "multiply")
        if not (shifting := scaling and _step_after(flow, scaling, "add")) or not scaling:
            continue
        scale, *prepared = _operand(flow, scaling, norm)
        shift, *more = _operand(flow, shifting, scaling)
        if scale is shift:
            (name,) = norm.names
            members = [norm, scaling, shifting, *prepared, *more]
            block = flow.join("formula", members, f"adaptive {NORMS[name]}")
            block.path = norm.path
    return flow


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
