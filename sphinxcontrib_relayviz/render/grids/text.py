"""A picture of grids as plain text, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator

from ...views.grids.model import MOST_LABELLED_CELLS, NO_ELEMENT, Grid, GridPicture, Paint, Panel
from ...views.wording import count
from .arrangement import facts_text, heading_lines, use_text

#: Of a large grid, more than this would not fit a terminal, or would bury what follows.
_MOST_ROWS, _MOST_COLUMNS, _MOST_PANELS = 32, 32, 2
_MOST_SHORT_COLUMNS = 64
_TEXTURES = {"": "", "unknown": "?", "padding": "-"}


def as_text(picture: GridPicture) -> str:
    loops = "".join(f"{' > ' if e.is_nested else '; '}{e.name} {e.text}" for e in picture.nest)
    paragraphs = [loops.lstrip(" >;"), *("\n".join(_grid(grid)) for grid in picture.grids)]
    paragraphs.append("\n".join(_keys(picture)))
    return "\n\n".join(filter(None, paragraphs))


def _grid(grid: Grid) -> Iterator[str]:
    facts = ", ".join([use_text(grid), *heading_lines(grid)]) if grid.use else facts_text(grid)
    yield f"{grid.title}: {facts}" if grid.title else facts
    if any(grid.axes):
        yield ", ".join(
            f"{n} {way}" for n, way in zip(grid.axes, ("down", "across"), strict=True) if n
        )
    panels = grid.panels[:_MOST_PANELS] if grid.size > MOST_LABELLED_CELLS else grid.panels
    for panel in panels:
        yield from _panel(grid, panel)
    if len(grid.panels) > len(panels):
        yield f"… and {count(len(grid.panels) - len(panels), 'more slice')}"
    yield from grid.notes


def _panel(grid: Grid, panel: Panel) -> Iterator[str]:
    width = len(panel.columns)
    is_small = grid.size <= MOST_LABELLED_CELLS
    columns = range(min(width, _MOST_SHORT_COLUMNS if is_small else _MOST_COLUMNS))
    rows = [["", *panel.columns[: len(columns)]]]
    for y, number in enumerate(panel.rows if is_small else panel.rows[:_MOST_ROWS]):
        cells = (y * width + x for x in columns if y * width + x < len(panel.paints))
        rows.append([number, *(_cell(grid, panel, at) for at in cells)])
    first = max(len(row[0]) for row in rows)
    size = max(len(cell) for row in rows for cell in row[1:])
    if panel.title:
        yield panel.title
    for at, (number, *texts) in enumerate(rows):
        cells_text = " ".join(each.rjust(size) for each in texts)
        yield f"{number:>{first}} {'|' if at else ' '} {cells_text}".rstrip()
    if (len(rows) - 1, len(columns)) != (len(panel.rows), width):
        yield f"… the first {len(rows) - 1}×{len(columns)} of {len(panel.rows)}×{width} cells"


def _cell(grid: Grid, panel: Panel, at: int) -> str:
    paint, element = grid.paints[panel.paints[at]], panel.elements[at]
    lines = grid.labels(element) if grid.labels and element != NO_ELEMENT else paint.lines
    text = ":".join(lines).replace(" ", ":").removesuffix("?")
    return text + _sign(paint, has_text=bool(text)) or "."


def _sign(paint: Paint, has_text: bool = False) -> str:
    """What stands for a paint's texture and mark, and for its colour if it has no text."""
    colour = "#" if paint.colour and not has_text else ""
    return colour + _TEXTURES[paint.texture] + ("~" if paint.is_changed else "")


def _keys(picture: GridPicture) -> Iterator[str]:
    said = [key.title for key in picture.keys if not key.entries]
    names = [key.title for key in picture.keys if key.entries and key.title]
    yield from said or ([f"In each cell: {', '.join(names)}"] if names else [])
    signs = [
        f"{_sign(look)} {text}"
        for key in picture.keys
        for look, text in key.entries
        if not key.title and text != "all of them"
    ]
    if signs:
        yield "; ".join(signs)
