"""The small idioms: norms and activations that are written out, and whole layers."""

from collections.abc import Sequence
from dataclasses import replace

from ..blocks import Block
from ..flow import Flow
from ..operations import (
    ACTIVATIONS,
    CONVOLUTIONS,
    NORMS,
    WEIGHTED,
    Operation,
    signature,
)
from ..predicates import AFFINE, is_affine, is_layer, is_plain, is_quantiser
from .quantize import clips_to_a_type
from .written_out import is_safe_softmax, written_out

#: The most blocks between a fork and its join. A quantised layer that is lowered takes about 15.
_LONGEST_FORMULA = 20
#: A formula that forks has one of these: it is a quantised layer, or a softmax that avoids NaN.
_IN_FORKED_FORMULAS = WEIGHTED | {"where"}


def find_formulas(flow: Flow) -> Flow:
    """Each formula becomes a block that does one operation, as if the IR had an operator for it."""
    found = list(written_out(flow))
    if not found and _IN_FORKED_FORMULAS.isdisjoint(flow.names()):
        return flow
    flow = flow.copy()
    for members, operations in found:
        _join(flow, "formula", members, members[-1], operations)
    for join in flow:
        if len(flow.sources[join]) < 2 or not is_plain(join):
            continue
        if not (fork := flow.dominator(join, is_plain, _LONGEST_FORMULA)):
            continue
        members = fork[1]
        operations = [operation for member in members for operation in member.operations]
        if heavy := [member for member in members if member.heavy]:
            if _corrects_zero_points(operations):
                _join(flow, "layer", members, heavy[0], _weighted(heavy[0]))
        elif operations[-1].name == "where" and is_safe_softmax(flow, members):
            _join(flow, "formula", members, join, [operations[-1]._replace(name="softmax")])
    return flow


def find_linears(flow: Flow) -> Flow:
    """A weighted operator takes its bias and its rescaling, and a norm its scale and shift."""
    flow = flow.copy()
    for block in flow:
        if is_layer(block):
            before = flow.before(block, is_quantiser)
            if before and any(len(flow.sources[s]) > 1 for s in flow.sources[before[0]]):
                before = []  # They rescale the sum that they follow.
            _join(flow, "layer", [*before, block, *flow.after(block, is_affine)], block)
        elif block.names == {"round"} and is_plain(block):
            after = flow.after(block, lambda each: is_affine(each) or each.names == {"clip"})
            members = [*flow.before(block, is_affine), block, *after]
            if clips_to_a_type(members):
                operation = members[-1].operations[-1]._replace(name="quantize")
                _join(flow, "formula", members, block, [operation])
        elif _takes_affine(block) and len(flow.sources[block]) == 1:
            after = flow.after(block, is_affine)
            # A product with a mask, or any other data, is no part of the norm and keeps its word.
            with_data = [each for member in after for each in member.operations if each.joins]
            _join(flow, "formula", [block, *after], block, [*block.operations, *with_data])
    return flow


def find_layers(flow: Flow) -> Flow:
    """A weighted operator takes the norm and activation that follow it."""
    flow = flow.copy()
    for block in flow:
        layer = is_layer(block) and "embedding" not in block.names
        # A norm that is an idiom would lose its name in a layer.
        norm = is_plain(block) and block.names & NORMS.keys() and not block.idiom.id
        if not layer and not norm:
            continue
        members = [block]
        for each in flow.after(block, _may_follow):
            if each.names & NORMS.keys() and (not layer or _has(members, NORMS, ACTIVATIONS)):
                break
            members.append(each)
        # A layer norm with no activation after it starts the next block, or stands alone.
        while len(members) > 1 and members[-1].names & {"layer_norm", "rms_norm"}:
            members.pop()
        _join(flow, "layer", members, block)
    for block in flow:
        source = flow.only_source(block)
        if source and is_quantiser(block) and flow.only_user(source) and is_plain(source):
            _join(flow, "layer", [source, block], source)
    return flow


def _takes_affine(block: Block) -> bool:
    """Whether it is a norm whose scale and shift may be operators that follow it."""
    if block.kind == "formula":
        return block.operations[0].name in NORMS and block.names - NORMS.keys() <= AFFINE
    return is_plain(block) and block.names == {"batch_norm"}


def _may_follow(block: Block) -> bool:
    names = block.names
    telling = names & (NORMS.keys() | ACTIVATIONS.keys() | {"maximum", "minimum"})
    return is_quantiser(block) or (is_plain(block) and bool(telling) and names - telling <= AFFINE)


def _has(members: list[Block], *kinds: dict[str, str]) -> bool:
    return any(member.names & kind.keys() for member in members for kind in kinds)


def _weighted(block: Block) -> list[Operation]:
    return [operation for operation in block.operations if operation.name in WEIGHTED]


def _join(
    flow: Flow,
    kind: str,
    members: list[Block],
    principal: Block,
    operations: Sequence[Operation] | None = None,
) -> None:
    if len(members) < 2:
        return
    parts = [part for m in members for part in (m.parts if m.kind in ("layer", kind) else [m])]
    operations = operations or [each for member in members for each in member.operations]
    block = replace(
        Block.of(kind, parts),
        operations=operations,
        path=principal.path or next((member.path for member in members if member.path), ()),
        symbol=hash((*signature(operations), "")),
    )
    flow.merge(members, block)


def _corrects_zero_points(operations: list[Operation]) -> bool:
    """A lowered quantised layer also sums its input, to take out the weights' zero point."""
    heavy = [each for each in operations if each.name in CONVOLUTIONS | {"linear"}]
    others = {each.name for each in operations if each not in heavy} - AFFINE - {"clip"}
    sums = bool(others) and others <= {"sum", "average pool"}
    return len(heavy) == 1 and heavy[0].integer and sums
