"""The feed-forward block of a transformer.

    MLP        down(activation(up(x)))
    gated MLP  down(activation(gate(x)) * up(x))

``gate`` and ``up`` may be the two halves of one layer. A norm or a depthwise convolution may stand
between the layers.
"""

from collections.abc import Sequence
from itertools import takewhile

from ....graph import ANY, Dim
from ....operators import operator
from ..blocks import Block
from ..flow import Flow
from ..idiom import Match, require
from ..operations import ACTIVATIONS, NORMS, PLUMBING, QUANTISING, Operation
from ..predicates import is_layer, is_light
from .tracing import paths
from .tracing.attributes import SUMMED, Product, shape_of
from .tracing.axes import follow, labelled, labels_of
from .tracing.site import Site
from .tracing.tensors import Tensor

_STATISTICS = frozenset({"mean", "sum", "variance"})
#: Operations between the layers that leave an activation what it is, unless they join two values.
_NEUTRAL = frozenset(
    {"linear", "depthwise conv", "add", "subtract", "multiply", "divide"} | PLUMBING | QUANTISING
)


def find_mlp(site: Site, down: Tensor) -> Match:
    flow, last = site.flow, site.holder(down)
    require(paths.is_layer(down) and is_layer(last), "it ends in no linear layer")
    require(not _is_activated(flow, last), "an activation follows its last layer")
    (hidden,) = down.data
    middle, ups = _middle(site, hidden)
    members = site.enclose(down, [*middle, *ups])
    earlier = sorted(set(members) - {last}, key=flow.rank.__getitem__)
    sources = {s for block in earlier for s in flow.sources[block] if s not in members}
    require(len(sources) == 1, "its first layers do not read one value")
    require(not _continues_a_chain(flow, *sources), "its layers end a longer chain of layers")
    _require_same_features(down, ups)
    is_gated = _is_gated(hidden, middle)
    operations = [each for block in earlier for each in block.operations]
    operations += takewhile(lambda each: each.name != "linear", last.operations)
    require(is_gated or _is_nonlinear(middle, operations), "it has no activation")
    widths = [_width_read(ups[0]), _width_read(down), shape_of(down)[-1]]
    require(is_gated or widths[0] == widths[-1], "it does not come back to the width that it had")
    has_widths = all(Product.of(each).left_axes[-1] == SUMMED for each in (*ups, down))
    has_widths &= all(Product.of(each).left.is_data for each in (*ups, down))
    words = (" → ".join(map(str, widths)) if has_widths else "", _activation(operations, is_gated))
    return Match(members, ", ".join(filter(None, words)), "gated-mlp" if is_gated else "")


def _width_read(layer: Tensor) -> Dim:
    """The last size of a layer's input. If Relay has lost that, the weight still has it."""
    if (width := shape_of(layer.data[0])[-1]) != ANY:
        return width
    weight, axes = next(side for side in Product.of(layer).sides() if not side[0].is_data)
    return shape_of(weight)[axes.index(SUMMED)] if axes.count(SUMMED) == 1 else ANY


def _middle(site: Site, hidden: Tensor) -> paths.Cone:
    """The operators between the layers, and the first layers."""

    def is_between(tensor: Tensor) -> bool:
        if tensor.name == "conv":
            return bool((block := site.block_of(tensor)) and "depthwise conv" in block.names)
        is_statistic = tensor.name in _STATISTICS and "int" not in tensor.dtype
        is_norm = tensor.operator.family == "norm" or is_statistic
        return (
            is_norm
            or tensor.name == "glu"
            or paths.is_pointwise(tensor)
            or paths.rearranges(tensor)
        )

    # A quantised layer may also sum its input, to take out the zero point of its weights.
    middle, sources = paths.cone(hidden, is_between, most_sources=4)
    ups = [each for each in sources if each.name != "sum"]
    are_linear = all(each.name == "matmul" and paths.is_layer(each) for each in ups)
    require(are_linear and len(ups) in (1, 2), "its last layer does not follow from one or two")
    require(all(is_layer(site.holder(each)) for each in ups), "its layers are fused together")
    return paths.Cone(middle, ups)


def _require_same_features(down: Tensor, ups: Sequence[Tensor]) -> None:
    """The last layer must sum over the features that the first ones make, token by token."""
    (hidden,) = down.data
    layout = labelled(hidden, dict(Product.of(down).sides())[hidden])
    layouts = dict(follow(hidden, layout, lambda tensor: tensor not in ups))
    for up in ups:
        require(up in layouts, "the shape changes between its layers")
        product = Product.of(up)
        made = "right" if product.left.is_data else "left"
        features = [
            a for a, part in zip(layouts[up], product.result_axes, strict=True) if part == made
        ]
        summed = labels_of(f for axis in features for f in axis if f.size != 1)
        require(summed <= {SUMMED}, "its last layer sums over another axis than the features")


def _is_gated(hidden: Tensor, middle: Sequence[Tensor]) -> bool:
    """Whether it is a product whose factors each come from one of two separate projections."""
    *_, top = paths.lineage(
        hidden, lambda t: t in middle and t.name != "glu" and not _is_activation(t)
    )
    if top.name == "glu":
        return True
    factors = paths.cone(top, lambda t: t in middle and (t.name == "multiply" or paths.is_copy(t)))
    projections: list[Tensor] = []
    for factor in factors.sources:
        first, *others = paths.cone(factor, lambda t: t in middle and not _selects(t)).sources
        if not all(paths.same(first, each) or each.name == "sum" for each in others):
            return False
        if not any(paths.same(first, each) for each in projections):
            projections.append(first)
    return len(projections) == 2


def _selects(tensor: Tensor) -> bool:
    return tensor.name in ("slice", "take") and not paths.is_copy(tensor)


def _is_activation(tensor: Tensor) -> bool:
    """Whether it is pointwise, and more than a sum, a scaling or part of quantising."""
    is_linear = paths.is_affine(tensor) or tensor.name in ("add", "subtract", "negative")
    return paths.is_pointwise(tensor) and not is_linear and not paths.is_copy(tensor)


def _is_nonlinear(middle: Sequence[Tensor], operations: Sequence[Operation]) -> bool:
    if any(tensor.name in _STATISTICS for tensor in middle):
        # The squares and roots of a norm that is written out are no activation.
        return any(each.name in ACTIVATIONS for each in operations)
    return any(map(_is_activation, middle))


def _activation(operations: Sequence[Operation], is_gated: bool) -> str:
    """The name of the activation, if the operations between the layers amount to one alone."""
    telling: list[str] = []
    for each in operations:
        if each.name in NORMS and telling:
            break  # What follows the activation and a norm is that norm's scale and shift.
        if each.joins or not (each.name in _NEUTRAL or each.name in NORMS or each.integer):
            telling.append(each.name)
    if is_gated and "multiply" in telling:
        telling.remove("multiply")
    is_named = len(telling) == 1 and telling != ["activation"]
    return ACTIVATIONS.get(telling[0], "") if is_named else ""


def _is_activated(flow: Flow, block: Block) -> bool:
    """Whether an activation follows the layer in this block, there or in the next one."""
    names = [each.name for each in block.operations]
    after = names[names.index("linear") :] if "linear" in names else names
    user = flow.only_user(block)
    if user and is_light(user) and len(flow.sources[user]) == 1:
        after += user.names
    return any(map(_activates, after))


def _activates(name: str) -> bool:
    return name in ACTIVATIONS or (name not in _NEUTRAL and operator(name).pointwise)


def _continues_a_chain(flow: Flow, source: Block) -> bool:
    """Whether the MLP's input is the activated result of a linear layer, and it alone reads it."""
    if source in flow.entries or not flow.only_user(source):
        return False
    run = [source] if source.heavy else [*flow.before(source, is_light), source]
    layer = source if source.heavy else flow.only_source(run[0])
    is_activated = any(_activates(name) for block in run for name in block.names)
    return bool(is_activated and layer and is_layer(layer) and "linear" in layer.names)
