"""What the script needs to light a picture's cells. ``static/script/grid_model.js`` reads it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from operator import sub
from typing import Any

from ...views.grids.model import Elements, GridPicture, Hooks, Panel, ServedValues
from ..compact import compact_json
from .arrangement import Arrangement, use_text
from .svg import Painting


def script_data(picture: GridPicture, arranged: Arrangement, painting: Painting) -> str:
    """JSON. The grids of one layout share their table of elements."""
    tables = {id(grid.elements): grid.elements for grid in picture.grids}
    grids = [
        {
            "buffer": grid.buffer,
            "use": use_text(grid),
            "table": list(tables).index(id(grid.elements)),
            "panels": list(map(_panel, grid.panels, origins)),
            "hooks": _hooks(grid.hooks) if grid.hooks and not has_hooks else None,
        }
        for grid, origins, has_hooks in zip(
            picture.grids, painting.origins, painting.has_hooks, strict=True
        )
    ]
    data = {
        "cell": arranged.scale[:2],
        "stepped": picture.stepped,
        "owners": {number: name for each in tables.values() for number, name in each.names.items()},
        "tables": list(map(_table, tables.values())),
        "grids": grids,
        "serves": picture.serves and _served(picture.serves),
    }
    return compact_json(data)


def _panel(panel: Panel, origin: tuple[int, int]) -> dict[str, Any]:
    x, y = origin
    return {"x": x, "y": y, "columns": len(panel.columns), "elements": _differences(panel.elements)}


def _hooks(hooks: Hooks) -> dict[str, Any]:
    return {"attributes": hooks.attributes, "ofElement": _differences(hooks.of_element)}


def _served(served: ServedValues) -> dict[str, Any]:
    moves = {buffer: list(map(_differences, each)) for buffer, each in served.moves.items()}
    return {"values": _differences(served.values), "moves": moves}


def _table(elements: Elements) -> dict[str, Any]:
    return {
        "start": [each.start for each in elements.window.ranges],
        "sizes": elements.window.sizes,
        "shape": elements.window.shape,
        "plane": elements.window.plane,
        "sets": elements.sets,
        "remarks": elements.remarks if any(elements.remarks) else [],
        "setOf": _differences(elements.set_of),
        "details": {name: _differences(values) for name, values in elements.details.items()},
    }


def _differences(values: Sequence[int]) -> object:
    """Those between neighbours, from 0, which repeat and so deflate well. A range is its ends."""
    if isinstance(values, range):
        return {"start": values.start, "stop": values.stop}
    return _cached_differences(tuple(values))


@lru_cache(maxsize=32)
def _cached_differences(values: tuple[int, ...]) -> list[int]:
    return list(map(sub, values, (0, *values)))
