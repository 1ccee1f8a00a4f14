"""Where each bar lies within its row. A bar's thickness is in proportion to its bytes."""

from typing import NamedTuple

from ...views.timeline.model import Bar, Row

#: In pixels: the thickness of the largest tensor or storage, and the least that can be seen.
THICKEST, THINNEST = 20, 3
#: A row whose bars pile up higher than this is squeezed.
_TALLEST_ROW = 90
_GAP = 1


class PlacedBar(NamedTuple):
    bar: Bar
    top: float
    thickness: float


class PackedRow(NamedTuple):
    bars: list[PlacedBar]
    #: Of the pile of bars, or of the storage.
    thickness: float


def packed(row: Row, most_bytes: int) -> PackedRow:
    """``most_bytes`` are those of the largest tensor or storage in the timeline."""
    scale = THICKEST / max(most_bytes, 1)
    return _in_storage(row, scale) if row.capacity else _piled(row.bars, scale)


def _in_storage(row: Row, scale: float) -> PackedRow:
    """Each bar lies at its offset. A small storage is magnified, so that its tensors show."""
    assert row.capacity
    thickness = max(row.capacity * scale, 2 * THINNEST)
    bars = []
    for bar in row.bars:
        own = min(max(bar.bytes / row.capacity * thickness, THINNEST), thickness)
        top = (bar.offset or 0) / row.capacity * thickness
        bars.append(PlacedBar(bar, min(top, thickness - own), own))
    return PackedRow(bars, thickness)


def _piled(bars: list[Bar], scale: float) -> PackedRow:
    """Each bar takes the highest place that is free for all its life."""
    placed: list[PlacedBar] = []
    for bar in bars:
        top, thickness = 0.0, max(bar.bytes * scale, THINNEST)
        others = (p for p in placed if p.bar.first <= bar.last and bar.first <= p.bar.last)
        for other in sorted(others, key=lambda each: each.top):
            if top + thickness + _GAP <= other.top:
                break
            top = max(top, other.top + other.thickness + _GAP)
        placed.append(PlacedBar(bar, top, thickness))
    height = max(each.top + each.thickness for each in placed)
    squeeze = min(_TALLEST_ROW / height, 1)
    squeezed = [PlacedBar(bar, top * squeeze, own * squeeze) for bar, top, own in placed]
    return PackedRow(squeezed, height * squeeze)
