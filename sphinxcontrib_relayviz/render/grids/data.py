"""What the script needs to light a picture's cells. ``static/script/grid_model.js`` reads it."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import lru_cache
from operator import sub
from typing import Any

from ...views.grids.model import Elements, GridPicture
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
            "panels": [
                {
                    "x": x,
                    "y": y,
                    "columns": len(panel.columns),
                    "elements": _differences(panel.elements),
                }
                for panel, (x, y) in zip(grid.panels, origins, strict=True)
            ],
        }
        for grid, origins in zip(picture.grids, painting.origins, strict=True)
    ]
    data = {
        "cell": arranged.scale[:2],
        "stepped": picture.stepped,
        "owners": {number: name for each in tables.values() for number, name in each.names.items()},
        "tables": list(map(_table, tables.values())),
        "grids": grids,
    }
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def _table(elements: Elements) -> dict[str, Any]:
    return {
        "start": [each.start for each in elements.window.ranges],
        "sizes": elements.window.sizes,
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
