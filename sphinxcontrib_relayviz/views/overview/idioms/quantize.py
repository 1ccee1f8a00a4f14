"""Quantisation that is written out.

    clip(round(x / scale) + zero point, low, high)

``low`` and ``high`` are the limits of an integer type. Any other rounding is no quantisation.
"""

from collections.abc import Sequence

from ..blocks import Block
from .tracing.attributes import clip_limits
from .tracing.site import Contents

#: The distance between the limits of each integer type. A symmetric range is one shorter.
_RANGES = frozenset(2**bits - gap for bits in (2, 3, 4, 5, 6, 7, 8, 16, 32) for gap in (1, 2))


def clips_to_a_type(blocks: Sequence[Block]) -> bool:
    """Whether these blocks, which round a value, keep it within the limits of an integer type."""
    limits = map(clip_limits, Contents(*blocks).last_first("clip"))
    return any(high - low in _RANGES for low, high in limits)
