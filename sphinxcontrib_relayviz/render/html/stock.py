"""The data that the script reads. ``static/script/types.d.ts`` describes it."""

import zlib
from base64 import b64encode
from collections.abc import Mapping, Sequence
from typing import Any

from ..compact import compact_json, with_member
from ..drawing import Drawing
from ..parts import Picture
from ..svg.markup import for_page
from .sheets import Sheet, numbered_bodies, step_summary


def step_outlines(drawing: Drawing, sheets: Sequence[Sheet]) -> list[dict[str, Any]]:
    """The steps that a reader can go to. Those that changed nothing join the one before."""
    outlines: list[dict[str, Any]] = []
    number = 0  # As the option `step` counts, with the passes that changed nothing.
    for step in drawing.steps:
        tabs = [
            {
                "label": sheet.tab.label,
                "sheet": sheet.number,
                "marked": any(sheet.tab.marks.values()),
            }
            for sheet in sheets
            if sheet.step is step
        ]
        if tabs:
            words = {"label": step.label, "summary": step_summary(step), "afterwards": ""}
            outlines.append({**words, "number": number, "tabs": tabs})
        else:
            outlines[-1]["afterwards"] = f"After this, {step.summary.rstrip('.')}."
        number += len(step.unchanged) or 1
    return outlines


def stock_of(drawing: Drawing, sheets: Sequence[Sheet], **markup: list[str]) -> str:
    """The JSON of what the script needs. It has no markup but what is given."""
    bodies, tables = numbered_bodies(drawing), dict[str, int]()
    data = [
        sheet.graph
        and {
            "pictures": [_picture(each, sheet.pictures, bodies) for each in sheet.pictures],
            "table": tables.setdefault(sheet.graph.details, len(tables)),
            "lines": sheet.text.lines if sheet.text else [],
            "earlier": sheet.graph.earlier,
        }
        for sheet in sheets
    ]
    # The tables are large, and are JSON already.
    return with_member(compact_json({"sheets": data, **markup}), "tables", f"[{','.join(tables)}]")


def packed(drawing: Drawing, sheets: Sequence[Sheet], links: Mapping[str, str]) -> str:
    """The stock with every picture and sheet in it, deflated, in base64."""
    bodies = [for_page(body, lambda _: "", links) for body in numbered_bodies(drawing)]
    canvas = '<div class="rv-canvas"></div>'
    markup = [sheet.html(canvas, sheet.listing) for sheet in sheets]
    stock = stock_of(drawing, sheets, bodies=bodies, markup=markup)
    return b64encode(zlib.compress(stock.encode())).decode()


def _picture(
    picture: Picture, pictures: Sequence[Picture], bodies: Mapping[str, int]
) -> dict[str, Any]:
    data: dict[str, Any] = {"body": bodies[picture.body]}
    if picture.loops is not None:
        base = pictures[picture.loops].base
        data["loops"] = {"picture": picture.loops, "base": base, "first": picture.loops_first}
    return data
