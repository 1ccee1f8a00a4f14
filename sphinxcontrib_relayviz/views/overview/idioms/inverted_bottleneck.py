"""MobileNetV2's block: it widens, filters each channel alone, and narrows again.

    project(depthwise(expand(x)))

``expand`` and ``project`` are 1×1 convolutions. A squeeze-excite may follow the depthwise one.
"""

from ..blocks import Block
from ..idiom import require
from ..operations import HEAVY
from .tracing import paths
from .tracing.attributes import channel_axis, shape_of
from .tracing.site import Contents


def check_inverted_bottleneck(block: Block) -> str:
    require(block.heavy in (3, 5) and "depthwise conv" in block.names, "it has other layers")
    parts = [part for part in block.parts if (part.core or part).idiom.id != "squeeze-excite"]
    layers = [each for part in parts for each in part.operations if each.name in HEAVY]
    names = [each.name for each in layers]
    require(names == ["conv", "depthwise conv", "conv"], "its layers come in another order")
    require({*layers[0].window, *layers[2].window} == {1}, "its outer layers are not 1×1")
    contents = Contents(block)
    vertices = {vertex for part in parts for vertex in part.vertices}
    convolutions = [each for each in contents.last_first("conv") if each.vertex in vertices]
    require(len(convolutions) == len(layers), "its layers cannot be seen")
    project, depthwise, expand = convolutions
    is_chain = depthwise in contents.ancestors(project) and expand in contents.ancestors(depthwise)
    require(
        is_chain and all(map(paths.is_layer, convolutions)), "its layers do not follow one another"
    )
    # A gate may halve what the first layer gives, so the depthwise one's input is what counts.
    given, wide = (shape_of(each.data[0])[channel_axis(each)] for each in (expand, depthwise))
    narrow = shape_of(project)[channel_axis(project)]
    is_known = isinstance(given, int) and isinstance(wide, int) and isinstance(narrow, int)
    require(is_known and int(given) < int(wide) > int(narrow), "it is not widest in the middle")
    return ""
