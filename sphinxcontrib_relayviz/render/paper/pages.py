"""How much of a book's pages pictures take. Lengths are in points."""

from collections.abc import Iterable, Iterator

Size = tuple[float, float]

#: The text of Sphinx's page, on letter paper. That of A4 is as large, within a few per cent.
_WIDTH, _HEIGHT = 468, 648
#: A PDF has a point for each pixel, and a browser's pixel is 3/4 of one. Blocks go smaller still.
PICTURE_SCALE, BLOCK_SCALE = 0.75, 0.6
#: Before those scales. A tall picture must leave room for its heading and its caption.
LARGEST_PICTURE, LARGEST_BLOCK = (604, 748), (720, 972)
#: A picture's heading or title, and the space around it.
_AROUND_PICTURE, _AROUND_BLOCK, _BETWEEN_BLOCKS = 50, 28, 12


def pages_taken(parts: Iterable[tuple[Size | None, list[Size]]]) -> float:
    """Each part is a picture, if it has one, and the blocks that follow it in rows."""
    full, used = 0, 0.0
    for height in (height for part in parts for height in _heights(*part)):
        if used + height > _HEIGHT:
            full, used = full + 1, 0
        used += height
    return full + used / _HEIGHT


def size_in_rows(sizes: Iterable[Size]) -> Size:
    """The size of pictures that stand side by side, as many in a row as a page has room for."""
    widest = height = filled = tallest = 0.0
    for width, each_height in sizes:
        if filled and filled + width > LARGEST_PICTURE[0]:
            height, filled, tallest = height + tallest, 0, 0
        filled, tallest = filled + width, max(tallest, each_height)
        widest = max(widest, filled)
    return widest, height + tallest


def shrinkage(size: Size, largest: Size) -> float:
    """The scale, 1 at most, at which a picture is no larger than ``largest``."""
    return 1 / max(1, size[0] / largest[0], size[1] / largest[1])


def _heights(picture: Size | None, blocks: list[Size]) -> Iterator[float]:
    if picture:
        yield _printed(picture, LARGEST_PICTURE, PICTURE_SCALE)[1] + _AROUND_PICTURE
    filled = tallest = 0.0
    for width, height in (_printed(block, LARGEST_BLOCK, BLOCK_SCALE) for block in blocks):
        if filled and filled + width > _WIDTH:
            yield tallest
            filled = tallest = 0
        filled, tallest = filled + width + _BETWEEN_BLOCKS, max(tallest, height + _AROUND_BLOCK)
    if filled:
        yield tallest


def _printed(size: Size, largest: Size, scale: float) -> Size:
    scale *= shrinkage(size, largest)
    return size[0] * scale, size[1] * scale
