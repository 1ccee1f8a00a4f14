"""What the script needs to light a picture's cells. ``static/script/grid-model.js`` reads it."""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import groupby
from operator import sub
from typing import Any

from ...views.grids.model import Elements, GridPicture
from .arrangement import Arrangement
from .svg import Painting


def script_data(picture: GridPicture, arranged: Arrangement, painting: Painting) -> str:
    """JSON. The grids of one layout share their table of elements."""
    tables = {id(grid.elements): grid.elements for grid in picture.grids}
    grids = [
        {
            "buffer": grid.buffer,
            "use": grid.use,
            "table": list(tables).index(id(grid.elements)),
            "unknown": [n for n, paint in enumerate(grid.paints) if grid.use and paint.texture],
            "panels": [
                {"x": x, "y": y, "columns": len(panel.columns), "elements": _runs(panel.elements)}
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
        "sets": list(map(_runs, elements.sets)),
        "setOf": _runs(elements.set_of),
        "details": {name: _runs(values) for name, values in elements.details.items()},
    }


def _runs(values: Sequence[int]) -> list[int]:
    """The differences between neighbours, from 0, as pairs of a difference and its repeats."""
    if isinstance(values, range):
        return [values.start, 1, values.step, len(values) - 1]
    steps = groupby(map(sub, values, [0, *values]))
    return [number for step, run in steps for number in (step, len(list(run)))]
