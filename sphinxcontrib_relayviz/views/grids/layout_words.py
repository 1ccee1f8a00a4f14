"""What a layout's heading, cells and key say."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ...indexing import ADDRESS
from ..wording import count
from .banks import address_lines
from .colours import values_text
from .kernels import type_text
from .tiles import Tile, bits_of

#: What stands before an axis's value in a cell. Any other axis has its first letter.
_PREFIXES = {
    **dict.fromkeys(("tx", "tid_in_wg", "thread"), "T"),
    **dict.fromkeys(("warpid", "wid_in_wg"), "W"),
    **dict.fromkeys(("laneid", "TLane"), "L"),
    "wgid": "G",
    "TCol": "C",
}
#: What one value of an axis of threads is called.
_NOUNS = {
    **dict.fromkeys(("tx", "tid_in_wg", "thread"), "thread"),
    **dict.fromkeys(("warpid", "wid_in_wg"), "warp"),
    "laneid": "lane",
    "wgid": "warpgroup",
}


def description(tile: Tile) -> str:
    """Such as ``8×16, over 32 lanes, 4 each``."""
    parts = [type_text(tile.window.shape, tile.dtype, tile.buffer.scope)]
    if tile.has_banks and not bits_of(tile.dtype):
        parts.append(f"taken as {tile.bits}-bit elements")
    if tile.threads and tile.is_complete:
        parts += [f"over {_holders(tile)}", f"{_share(tile)} each"]
    if tile.replicas > 1:
        parts.append(f"{count(tile.replicas, 'replica')} of each element")
    return ", ".join([*parts, *(f"at {name}={value}" for name, value in tile.fixed.items())])


def _holders(tile: Tile) -> str:
    """Such as ``32 lanes of 4 warps``."""
    counted = []
    for name in reversed(tile.threads):
        number = len(set(tile.columns[name]))
        counted.append(count(number, _NOUNS[name]) if name in _NOUNS else f"{number} {name}")
    return " of ".join(counted)


def _share(tile: Tile) -> str:
    """How many elements one holder has."""
    held = set(zip(tile.rows(tile.threads), tile.elements, strict=True))
    shares = Counter(holder for holder, _ in held).values()
    least, most = min(shares), max(shares)
    return str(least) if least == most else f"{least} to {most}"


def place_text(names: Sequence[str], values: Sequence[int]) -> str:
    """Such as ``laneid=31 m=1``."""
    return " ".join(f"{name}={value}" for name, value in zip(names, values, strict=True))


def element_label(tile: Tile, element: int) -> tuple[str, ...]:
    """An element's index or, where that would be long, its position in row-major order."""
    index = ",".join(map(str, tile.window.index_of(element)))
    return (str(element) if _is_numbered(tile) else index,)


def _is_numbered(tile: Tile) -> bool:
    return tile.is_index_map and len(tile.dimensions) > 2 and tile.window.is_whole


def place_label(tile: Tile, places: Sequence[tuple[int, ...]], first: str) -> tuple[str, ...]:
    """The lines for a cell that these places hold: its value on ``first``, and then the rest."""
    if tile.has_banks and len(places) == 1:
        return address_lines(tile, places[0][0], places[0][0])
    texts = {
        name: _prefix(tile, name) + values_text(sorted(set(values)))
        for name, values in zip(tile.axes, zip(*places, strict=True), strict=True)
    }
    lines = texts.pop(first, ""), " ".join(texts.values())
    return tuple(filter(None, lines))


def _prefix(tile: Tile, name: str) -> str:
    """An axis's letter, or its whole name if another axis has that letter too."""
    if name == ADDRESS:
        return "r" if tile.threads else ""
    letters = [_PREFIXES.get(each, each[0]) for each in tile.axes]
    own = letters[tile.axes.index(name)]
    return own if letters.count(own) == 1 else name


def labels_key(tile: Tile) -> str:
    """What the labels in the cells mean."""
    if tile.is_index_map:
        own = "its position in row-major order" if _is_numbered(tile) else ",".join(tile.dimensions)
        return f"In each cell: {own}, before the map"
    if tile.axes == [ADDRESS]:
        return "In each cell: the address" + (", and b the bank" if tile.has_banks else "")
    meanings = []
    for name in tile.axes:
        meaning = f"the register, {name}" if name == ADDRESS and tile.threads else name
        meanings.append(f"{prefix} is {meaning}" if (prefix := _prefix(tile, name)) else meaning)
    return f"In each cell: {'; '.join(meanings)}"
