"""Attention, with the layers that make its queries, keys and values, and the one that follows.

    scores = queries · keysᵀ        scaled, biased, masked or capped
    result = softmax(scores, over the keys) · values

One operator, or a library's call, may do all of that. In cross-attention the values come from
another stream than the queries. Heads are the part of a layer's features that the products batch
over, so a batch of images or of windows is not counted among them.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from ...wording import count
from ..blocks import Block
from ..flow import Flow
from ..idiom import Match, Mismatch, require
from ..predicates import is_affine, is_layer, is_light, is_plain
from .tracing import paths
from .tracing.attributes import (
    BATCH,
    LEFT,
    RIGHT,
    SUMMED,
    Product,
    attribute,
    axis_of,
    channel_axis,
    reduced_axes,
    shape_of,
)
from .tracing.axes import Layout, follow, labelled, labels_of, size_of
from .tracing.site import Site, may_be_taken
from .tracing.tensors import Tensor

#: The most blocks in one attention. With rotary embeddings and norms on queries and keys it has
#: about 30, and the limit keeps the search from taking in a long chain that leads to it.
_MOST_BLOCKS = 48
#: What may be done to scores on their way to the softmax, besides moving them about.
_ADJUSTMENTS = frozenset(
    {"add", "subtract", "where", "masked_fill", "tanh", "clip", "maximum", "minimum", "concat"}
)
_KEY, _FEATURE = "key", "feature"


class Attention(NamedTuple):
    """The landmarks of one attention. A single call is both ``scores`` and ``result``."""

    queries: Tensor
    values: Tensor
    scores: Tensor
    result: Tensor
    #: The operators between the two products.
    between: Collection[Tensor] = ()


def find_attention(site: Site, result: Tensor) -> Match:
    attention, flow = read_attention(result), site.flow
    scores, mix = site.holder(attention.scores), site.holder(result)
    found = flow.dominator(mix, _may_be_member, _MOST_BLOCKS)
    # Where scores and values read one value, its projection is the first thing to take in.
    members = _with_projections(flow, found[1] if found and scores in found[1] else [mix], scores)
    require(scores in members, "its scores are also read from outside")
    queries, values = (
        _stream(flow, site.blocks_before(each, (scores, mix)), members)
        for each in (attention.queries, attention.values)
    )
    is_cross = bool(queries and values) and queries.isdisjoint(values)
    output = _output_projection(flow, mix)
    layers = [t for b in (mix, *output) for t in site.tracer.inside(b) if paths.is_layer(t)]
    heads = _heads(attention, layers[-1] if layers else None)
    note = count(heads, "head") if heads > 1 else ""
    return Match([*members, *output], note, "cross-attention" if is_cross else "")


def read_attention(result: Tensor) -> Attention:
    """The attention that ends in this product, or that this call is."""
    if result.name != "matmul":
        return _read_call(result)
    product = Product.of(result)
    require(not (product.left.is_constant or product.right.is_constant), "it reads a weight")
    for (weights, axes), (values, _) in (product.sides(), product.sides()[::-1]):
        layout = labelled(weights, (_KEY if axis == SUMMED else "" for axis in axes))
        trail = list(follow(weights, layout, _reweighs))
        for tensor, layout in trail:
            if softmax := _softmax(tensor):
                logits, axis = softmax
                require(_key_axes(layout) == [axis], "its softmax is not over the keys")
                scores, queries, adjusted = _scores(logits, layout)
                return Attention(queries, values, scores, result, [*dict(trail), *adjusted])
    raise Mismatch("neither operand of its product comes from a softmax")


def _read_call(call: Tensor) -> Attention:
    """The attention of one operator. It takes queries, keys and values, or one tensor for all."""
    given = [each for each in call.operands if each.shape and not each.is_constant][:3]
    require(given, "it reads no tensor")
    # One tensor for all may be followed by a mask, lengths or a cache, which look unlike it.
    are_apart = len(given) == 3 and len({(each.dtype, len(shape_of(each))) for each in given}) == 1
    return Attention(given[0], given[2] if are_apart else given[0], call, call)


def _reweighs(tensor: Tensor) -> bool:
    """Whether it may stand between the softmax and the values, as a dropout or a mask does."""
    masks = tensor.name in ("where", "masked_fill")
    return masks or paths.rearranges(tensor) or paths.rescales(tensor)


def _softmax(tensor: Tensor) -> tuple[Tensor, int] | None:
    """The operand and the axis of a softmax, which may be written out as exp(x) / sum(exp(x))."""
    if tensor.name == "softmax":
        return tensor.first_operand, axis_of(tensor, len(shape_of(tensor)), -1)
    if tensor.name != "divide" or len(tensor.data) != 2:
        return None
    powers, divisor = paths.before(tensor.data[0]), tensor.data[1]
    total = paths.before(divisor, paths.keeps_order)
    if powers.name != "exp" or total.name != "sum" or not paths.same(total.first_operand, powers):
        return None
    axes = reduced_axes(total)
    kept = tuple(1 if axis in axes else size for axis, size in enumerate(shape_of(powers)))
    return (powers.first_operand, min(axes)) if len(axes) == 1 and divisor.shape == kept else None


def _key_axes(layout: Layout) -> list[int]:
    """The axes that run over the keys. Empty if one of them runs over something else too."""
    axes = [at for at, axis in enumerate(layout) if _KEY in labels_of(axis)]
    is_mixed = any(f.label != _KEY and f.size != 1 for at in axes for f in layout[at])
    return [] if is_mixed else axes


def _scores(logits: Tensor, layout: Layout) -> tuple[Tensor, Tensor, list[Tensor]]:
    """The product of queries and keys, the queries, and the operators that adjust the product."""

    def adjusts(tensor: Tensor) -> bool:
        return tensor.name in _ADJUSTMENTS or paths.rearranges(tensor) or paths.rescales(tensor)

    trail = dict(follow(logits, layout, adjusts))
    for tensor, found in trail.items():
        if tensor.name != "matmul":
            continue
        product = Product.of(tensor)
        keys = {product.result_axes[axis] for axis in _key_axes(found)}
        if keys in ({LEFT}, {RIGHT}) and not (
            product.left.is_constant or product.right.is_constant
        ):
            return tensor, product.left if keys == {RIGHT} else product.right, list(trail)
    raise Mismatch("its softmax does not read a product of queries and keys")


def _heads(attention: Attention, output: Tensor | None) -> int:
    """How many heads it has. 0 if the graph does not show that."""
    result = attention.result
    if isinstance(stated := attribute(result, "q_num_heads", "num_heads"), int):
        return stated
    with suppress(Mismatch):
        found = output and _heads_merged(result, output)
        return found or (
            _heads_split(attention) if result.name == "matmul" else _heads_axis(result)
        )
    return 0


def _keeps_axes(tensor: Tensor) -> bool:
    return paths.is_pointwise(tensor) or tensor.operator.moves or tensor.operator.family == "norm"


def _heads_merged(result: Tensor, output: Tensor) -> int:
    """The batch axes of the result that are merged into the features that ``output`` reads."""
    read, channels = output.data[0], channel_axis(output)
    labels = (_FEATURE if axis == channels else "" for axis in range(len(shape_of(read))))
    layout = dict(follow(read, labelled(read, labels), _keeps_axes)).get(result)
    if not layout:
        return 0
    if result.name != "matmul":
        return size_of(layout[:-1], _FEATURE) if labels_of(layout[-1]) == {_FEATURE} else 0
    parts = list(zip(Product.of(result).result_axes, layout, strict=True))
    matrix = [labels_of(f for f in axis if f.size != 1) for part, axis in parts if part != BATCH]
    # One head's features are one axis of its matrix. The others run over tokens alone.
    if [each for each in matrix if _FEATURE in each] != [{_FEATURE}]:
        return 0
    return size_of((axis for part, axis in parts if part == BATCH), _FEATURE)


def _heads_split(attention: Attention) -> int:
    """The batch axes of the queries that are split off the features of the layer before."""
    axes = dict(Product.of(attention.scores).sides())[attention.queries]
    for tensor, layout in follow(attention.queries, labelled(attention.queries, axes), _keeps_axes):
        if paths.is_layer(tensor):
            features = layout[channel_axis(tensor)]
            is_clear = len(labels_of(f for f in features if f.size != 1) - {BATCH}) == 1
            return size_of([features], BATCH) if is_clear else 0
    return 0


def _heads_axis(call: Tensor) -> int:
    """Relax's attention operator has its heads on the third of four axes."""
    shape = shape_of(call)
    has_them = call.node.op in ("relax.nn.attention", "relax.nn.attention_bias") and len(shape) == 4
    return shape[2] if has_them and isinstance(shape[2], int) else 0


def _may_be_member(block: Block) -> bool:
    return may_be_taken(block) and "embedding" not in block.names


def _output_projection(flow: Flow, mix: Block) -> list[Block]:
    """The layer that reads the attention's result, with the light blocks that lead to it."""
    run = flow.after(mix, is_light)
    user = flow.only_user(run[-1] if run else mix)
    is_projection = user and is_layer(user) and _may_be_member(user)
    return [*run, user] if user and is_projection and len(run) < _MOST_BLOCKS else []


def _with_projections(flow: Flow, core: list[Block], scores: Block) -> list[Block]:
    """The core and all that it alone reads, back to the layers for queries, keys and values."""
    members = dict.fromkeys(core)

    def is_wanted(block: Block) -> bool:
        if any(is_layer(user) for user in flow.users[block]):
            return is_affine(block) and len(flow.sources[block]) == 1
        return block is scores or (_may_be_member(block) and block.heavy <= 1)

    while len(members) < _MOST_BLOCKS and (found := flow.private_sources(members, is_wanted)):
        members.update(dict.fromkeys(found))
    return list(_from_projections_on(flow, members, core))


def _from_projections_on(
    flow: Flow, members: Collection[Block], core: Collection[Block]
) -> Iterator[Block]:
    """Light work with no projection before it is the model's own, and is left out."""
    kept: set[Block] = set()
    for block in sorted(members, key=flow.rank.__getitem__):
        quantises = is_affine(block) and any(map(is_layer, flow.users[block]))
        if block.heavy or quantises or block in core or not kept.isdisjoint(flow.sources[block]):
            kept.add(block)
            yield block


def _stream(flow: Flow, starts: list[Block], members: Collection[Block]) -> set[Block]:
    """The blocks outside the attention that ``starts`` come from, back to where branches meet."""
    reached = list(starts)
    for block in reached:
        if block in members:
            reached += (source for source in flow.sources[block] if source not in reached)
    # Keys may be shrunk, cached or projected for other layers too, and positions may be added.
    outside = [block for block in reached if block not in members]
    for block in outside:
        is_chain = block not in flow.entries and len(flow.sources[block]) == 1
        if is_chain and is_plain(block) and len(outside) < _MOST_BLOCKS:
            outside += flow.sources[block]
    return set(outside)
