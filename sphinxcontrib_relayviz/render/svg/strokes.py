"""Graphviz's drawing operations as SVG, for cards that ``relayviz_node_style`` has styled."""

from collections.abc import Iterator
from html import escape
from typing import Any

from ..layout.geometry import BACKSLASH, Geometry, number

_DASHES = {"dashed": "5 3", "dotted": "1 3"}
_ANCHORS = {"l": "start", "c": "middle", "r": "end"}


def strokes_svg(operations: list[dict[str, Any]], geometry: Geometry) -> Iterator[str]:
    pen, fill, width, dashes, size, flags = "#000000", "none", 1.0, "none", 11.0, 0

    def points(pairs: list[list[float]]) -> list[str]:
        return [" ".join(map(number, geometry.point(*pair))) for pair in pairs]

    for operation in operations:
        code = operation["op"]
        paint = (
            f'fill="{fill if code.isupper() and code != "L" else "none"}" stroke="{pen}" '
            f'stroke-width="{number(width)}" stroke-dasharray="{dashes}"'
        )
        if code in ("c", "C"):
            colour = escape(str(operation.get("color") or operation["stops"][0]["color"]))
            pen, fill = (colour, fill) if code == "c" else (pen, colour)
        elif code == "S" and operation["style"].startswith("setlinewidth("):
            width = float(operation["style"].removeprefix("setlinewidth(").rstrip(")"))
        elif code == "S":
            dashes = _DASHES.get(operation["style"], "none")
        elif code == "F":
            size = float(operation["size"])
        elif code == "t":
            flags = int(operation["fontchar"])
        elif code in ("e", "E"):
            x, y = map(number, geometry.point(*operation["rect"][:2]))
            rx, ry = (number(float(radius)) for radius in operation["rect"][2:])
            yield f'<ellipse cx="{x}" cy="{y}" rx="{rx}" ry="{ry}" {paint}/>'
        elif code in ("b", "B", "p", "P", "L"):
            first, *rest = points(operation["points"])
            path = f"M{first}{'C' if code in 'bB' else 'L'}{' '.join(rest)}{'Z' * (code in 'pP')}"
            yield f'<path d="{path}" {paint}/>'
        elif code == "T":
            x, y = map(number, geometry.point(*operation["pt"]))
            anchor = _ANCHORS[operation["align"]]
            look = f'fill="{pen}" font-size="{number(size)}" text-anchor="{anchor}"'
            look += ' font-weight="bold"' * (flags & 1) + ' font-style="italic"' * (flags >> 1 & 1)
            text = escape(operation["text"].replace(BACKSLASH, "\\"))
            # Our rules for text would win over its attributes, and a strict policy drops a style.
            yield f'<text x="{x}" y="{y}"><tspan {look}>{text}</tspan></text>'
