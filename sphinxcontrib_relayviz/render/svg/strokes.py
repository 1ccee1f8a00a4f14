"""Graphviz's drawing operations as SVG, for cards that ``relayviz_node_style`` has styled."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import Any

from ..dot.lettering import FONT
from ..layout.geometry import BACKSLASH, Geometry, number
from ..palette import MONOSPACE, SANS_SERIF

_DASHES = {"dashed": "5 3", "dotted": "1 3"}
_ANCHORS = {"l": "start", "c": "middle", "r": "end"}


@dataclass
class _Pen:
    """The state that Graphviz's operations change as they go."""

    ink: str = "#000000"
    fill: str = "none"
    width: float = 1.0
    dashes: str = "none"
    font: str = FONT
    size: float = 11.0
    #: Bit 0 is for bold, and bit 1 for italic.
    flags: int = 0

    def take(self, operation: dict[str, Any]) -> None:
        code = operation["op"]
        if code in ("c", "C"):
            colour = escape(str(operation.get("color") or operation["stops"][0]["color"]))
            setattr(self, "ink" if code == "c" else "fill", colour)
        elif code == "S" and operation["style"].startswith("setlinewidth("):
            self.width = float(operation["style"].removeprefix("setlinewidth(").rstrip(")"))
        elif code == "S":
            self.dashes = _DASHES.get(operation["style"], "none")
        elif code == "F":
            self.font, self.size = str(operation["face"]), float(operation["size"])
        elif code == "t":
            self.flags = int(operation["fontchar"])

    def paint(self, filled: bool) -> str:
        return (
            f'fill="{self.fill if filled else "none"}" stroke="{self.ink}" '
            f'stroke-width="{number(self.width)}" stroke-dasharray="{self.dashes}"'
        )

    def lettering(self) -> str:
        look = [f'fill="{self.ink}" font-size="{number(self.size)}"']
        if self.font != FONT:
            look.append(f'font-family="{escape(_font_family(self.font))}"')
        if self.flags & 1:
            look.append('font-weight="bold"')
        if self.flags & 2:
            look.append('font-style="italic"')
        return " ".join(look)


def strokes_svg(operations: list[dict[str, Any]], geometry: Geometry) -> Iterator[str]:
    pen = _Pen()
    for operation in operations:
        pen.take(operation)
        code = operation["op"]
        if code in ("e", "E"):
            x, y = map(number, geometry.point(*operation["rect"][:2]))
            rx, ry = (number(float(radius)) for radius in operation["rect"][2:])
            yield f'<ellipse cx="{x}" cy="{y}" rx="{rx}" ry="{ry}" {pen.paint(code == "E")}/>'
        elif code in ("b", "B", "p", "P", "L"):
            points = (geometry.point(*pair) for pair in operation["points"])
            first, *rest = (" ".join(map(number, point)) for point in points)
            path = f"M{first}{'C' if code in 'bB' else 'L'}{' '.join(rest)}"
            yield f'<path d="{path}{"Z" if code in "pP" else ""}" {pen.paint(code in "BP")}/>'
        elif code == "T":
            x, y = map(number, geometry.point(*operation["pt"]))
            text = escape(operation["text"].replace(BACKSLASH, "\\"))
            # Our rules for text would win over its attributes, and a strict policy drops a style.
            place = f'class="rv-{_ANCHORS[operation["align"]]}" x="{x}" y="{y}"'
            yield f"<text {place}><tspan {pen.lettering()}>{text}</tspan></text>"


def _font_family(fontname: str) -> str:
    """A Graphviz font name as CSS. The last fonts are for a reader who lacks the one asked for."""
    names = [each.strip().replace("'", "") for each in fontname.split(",")]
    fallback = MONOSPACE if re.search("mono|courier", fontname, re.IGNORECASE) else SANS_SERIF
    return ", ".join([*(f"'{name}'" for name in names), fallback])
