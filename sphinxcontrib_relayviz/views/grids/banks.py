"""What a layout of shared memory means for its banks."""

from collections import Counter
from collections.abc import Sequence

from ...indexing import ADDRESS
from .colours import values_text
from .tiles import BANKS, VECTOR_BITS, WORD_BITS, Tile

#: How many rows of a column are read at once: by ``ldmatrix``, and by a warp with a row per lane.
_READS = (8, 32)


def conflicts(tile: Tile) -> str:
    """A sentence on the worst conflict in reading down a column of the first slice."""
    window = tile.window
    if len(window.plane) < 2 or len(tile.elements) != window.size:
        return ""
    height, width = (window.sizes[at] for at in window.plane)
    words = [each * tile.bits // WORD_BITS for each in tile.columns[ADDRESS][: height * width]]
    columns = [words[column::width] for column in range(width)]
    ways = {n: max(_ways(each, n) for each in columns) for n in {min(n, height) for n in _READS}}
    if height == 1:
        return ""
    if max(ways.values()) == 1:
        return f"Reading {max(ways)} rows of a column at once has no bank conflict."
    few, *more = sorted(ways)
    rest = "".join(f"; {rows} rows, {_conflict(ways[rows])}" for rows in more)
    return f"Reading {few} rows of a column at once has {_conflict(ways[few])}{rest}."


def _ways(words: Sequence[int], rows: int) -> int:
    """The most different words in one bank, among any group of so many rows."""
    groups = (set(words[start : start + rows]) for start in range(0, len(words), rows))
    return max(max(Counter([word % BANKS for word in group]).values()) for group in groups)


def _conflict(ways: int) -> str:
    article = "an" if ways in (8, 11, 18) else "a"
    return "no bank conflict" if ways == 1 else f"{article} {ways}-way bank conflict"


def runs(values: Sequence[int | None], width: int, unit: int) -> list[range]:
    """Cut rows of cells into runs of consecutive values, which stay within aligned ``unit``s."""
    starts = [
        at
        for at, (before, each) in enumerate(zip([None, *values], values, strict=False))
        if at % width % unit == 0 or before is None or each != before + 1
    ]
    return list(map(range, starts, [*starts[1:], len(values)]))


def vector_length(tile: Tile) -> int:
    return max(VECTOR_BITS // tile.bits, 1)


def address_lines(tile: Tile, first: int, last: int) -> tuple[str, str]:
    """For a run of addresses: those, and their banks."""
    banks = range(first * tile.bits // WORD_BITS, ((last + 1) * tile.bits - 1) // WORD_BITS + 1)
    ends = dict.fromkeys((banks[0] % BANKS, banks[-1] % BANKS))
    return values_text(range(first, last + 1)), f"b{'–'.join(map(str, ends))}"
