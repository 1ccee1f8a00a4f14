"""The hooks of cells: invisible squares with each one's index and owners."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf, prod
from typing import Literal, TypeAlias

from ...views.grids.model import NO_ELEMENT
from .arrangement import Arrangement, Placed
from .cells import Scale, quoted

#: Which grids have their hooks in the SVG itself. In a page, the script adds those of the others.
Hooked: TypeAlias = Literal["all", "those that are small", "none"]

#: Each hook lists its owners, which on a large buffer can outweigh the rest of the page. Windows on
#: buffers of more elements than this count as small only while their hooks take so many bytes.
_ALWAYS_SMALL, _MOST_BYTES = 128 * 128, 70_000


def hooks_of(arranged: Arrangement, hooked: Hooked) -> list[str]:
    """For each grid, the shapes of its hooks. Empty where they are left to the script."""
    if hooked == "none":
        return [""] * len(arranged.grids)
    found: list[str] = []
    room = inf if hooked == "all" else _MOST_BYTES
    for placed in arranged.grids:
        is_small = prod(placed.grid.elements.window.shape) <= _ALWAYS_SMALL
        found.append(_joined(_shapes(placed, arranged.scale), inf if is_small else room))
        room -= len(found[-1])
    return found


def _joined(pieces: Iterator[str], room: float) -> str:
    """All of the pieces, or nothing if they are longer than ``room``."""
    kept = []
    for piece in pieces:
        if (room := room - len(piece)) < 0:
            return ""
        kept.append(piece)
    return "".join(kept)


def _shapes(placed: Placed, scale: Scale) -> Iterator[str]:
    grid = placed.grid
    if grid.hooks is None:
        return
    given = [
        "".join(f' data-{name}="{quoted(value)}"' for name, value in each.items())
        for each in grid.hooks.attributes
    ]
    for panel, (left, top) in zip(grid.panels, placed.origins, strict=True):
        placing = f"translate({left} {top}) scale({scale.width} {scale.height})"
        yield f'<g class="rv-hooks" transform="{placing}">'
        for at, element in enumerate(panel.elements):
            if element != NO_ELEMENT:
                y, x = divmod(at, len(panel.columns))
                index = ",".join(map(str, grid.elements.window.index_of(element)))
                own = given[grid.hooks.of_element[element]]
                yield f'<path data-index="{index}"{own} d="M{x} {y}h1v1h-1z"/>'
        yield "</g>"
