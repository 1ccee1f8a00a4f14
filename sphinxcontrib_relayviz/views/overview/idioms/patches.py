"""A patch embedding: it cuts an input image into tiles, and makes a token of each.

    tokens = flatten(conv(image, window=p, stride=p))
    tokens = linear(rearrange(image, "c (h p) (w q) -> (h w) (c p q)"))

The positions that are added to the tokens, and a class token that is put first, belong to it.
"""

from ..blocks import Block
from ..idiom import Match, require
from ..predicates import is_affine, is_layer, is_plain
from ..role import Role
from .tracing import paths
from .tracing.attributes import attribute, channel_axis, shape_of
from .tracing.axes import follow, labelled, labels_of
from .tracing.site import Site
from .tracing.tensors import Tensor


def find_patch_embedding(site: Site, layer: Tensor) -> Match:
    flow, block = site.flow, site.holder(layer)
    require(is_layer(block) and paths.is_layer(layer), "it is no layer")
    require(flow.entries.issuperset(flow.sources[block]), "it does not read an input")
    members = [block, *flow.after(block, _marks_patches)]
    if layer.name == "conv":
        require(_windows_tile(layer, block), "its windows do not tile the image")
        require(_makes_a_sequence(members), "its result stays an image")
    else:
        require(_reads_tiles(layer), "its features are not the pixels of one tile")
    return Match(members, path=block.path)


def _marks_patches(block: Block) -> bool:
    """Whether it adds positions or puts a class token first, or both in one kernel."""
    return is_affine(block) or (is_plain(block) and block.names <= {"concat", "add"})


def _windows_tile(conv: Tensor, block: Block) -> bool:
    window = next((each.window for each in block.operations if each.name == "conv"), ())
    given, result = (
        [size for axis, size in enumerate(shape_of(each)) if axis not in (0, channel_axis(conv))]
        for each in (conv.data[0], conv)
    )
    padding = attribute(conv, "padding", "pads", "padding_before")
    dilation = attribute(conv, "dilation", "dilations")
    if (isinstance(padding, tuple) and any(padding)) or len(window) < 2 or set(window) == {1}:
        return False
    if isinstance(dilation, tuple) and set(dilation) != {1}:
        return False
    strides = attribute(conv, "strides", "stride")
    if (strides or window) != window or len(window) != len(given):
        return False
    # A kernel does not say its padding at the end, but a window there would be one more tile.
    sizes = [
        (size, tiles, whole)
        for size, tiles, whole in zip(window, result, given, strict=True)
        if isinstance(size, int) and isinstance(tiles, int) and isinstance(whole, int)
    ]
    is_known = bool(strides) or len(sizes) == len(window)
    return is_known and all(tiles == whole // size for size, tiles, whole in sizes)


def _makes_a_sequence(members: list[Block]) -> bool:
    """Whether one of their results has three axes: batch, tokens and features."""
    blocks = (
        part for member in members for each in member.walk() for part in (each, *each.attached)
    )
    types = (v.type for block in blocks if block.role <= Role.PLUMBING for v in block.vertices)
    return any(type and type.shape and len(type.shape) == 3 for type in types)


def _reads_tiles(linear: Tensor) -> bool:
    """Whether two axes of the input are each split into tiles, and the pixels within a tile."""
    (read,) = linear.data
    labels = [*["tile"] * (len(shape_of(read)) - 1), "pixel"]
    *_, (image, layout) = follow(read, labelled(read, labels), paths.rearranges)
    split = [axis for axis in layout if labels_of(f for f in axis if f.size != 1) == set(labels)]
    return not image.operands and len(split) >= 2 and all(a[-1].label == "pixel" for a in split)
