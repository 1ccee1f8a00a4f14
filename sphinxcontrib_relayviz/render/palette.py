"""The colours, for a light page and for a dark one. No meaning rests on a hue alone."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from zlib import crc32

STATIC = Path(__file__).parent.parent / "static"
#: The first four have the widths that we measure with. Roboto comes with this package, for a PDF
#: or PNG on a host that has none of them, and is no wider.
SANS_SERIF = 'Helvetica, Arial, "Liberation Sans", "Nimbus Sans", Roboto, sans-serif'
#: The library that makes PDF and PNG files brings the first of these.
MONOSPACE = '"DejaVu Sans Mono", "Liberation Mono", Menlo, Consolas, "Courier New", monospace'
_BACKEND_COLOURS = 5

#: Each colour is a pair: for a light page, and for a dark one.
_INKS = {
    "paper": ("#ffffff", "#16191f"),
    "border": ("#d8dde5", "#363d49"),
    "text": ("#1b2230", "#eef1f6"),
    "muted": ("#4a5565", "#bcc5d3"),
    "edge": ("#7a8596", "#8792a4"),
    "accent": ("#1663c7", "#7db8ff"),
    "highlight": ("#c2187a", "#ff7ac2"),
}
#: A fill, then its outline.
_FILLS = {
    "plain": (("#ffffff", "#16191f"), ("#6b7687", "#9aa5b6")),
    "elementwise": (("#f1f3f6", "#272c35"), ("#98a2b3", "#737e90")),
    "linear": (("#dcedfb", "#15324b"), ("#2b83c6", "#56a7e4")),
    "norm": (("#fde8d9", "#432a18"), ("#d9712a", "#e58a4b")),
    "activation": (("#fdf6cd", "#3a3413"), ("#bd9a0b", "#d3b63b")),
    "reduce": (("#d8f3e8", "#12372d"), ("#149a73", "#3bbb94")),
    "layout": (("#f2eee6", "#312d25"), ("#a08f6c", "#a99a79")),
    "quantize": (("#fbe3ef", "#40233a"), ("#c465a0", "#d785b8")),
    "call": (("#daf4f7", "#12363c"), ("#1c96a6", "#45b7c6")),
    "control": (("#e9e8fb", "#292950"), ("#6a66cc", "#9591ee")),
    "block": (("#f0eafc", "#2d2547"), ("#8765cf", "#a88be8")),
    "frame": (("#f8f9fb", "#1c2028"), ("#c3cad5", "#4a5362")),
    "frame-repeat": (("#faf8fe", "#1d1c2a"), ("#b9a7e3", "#66579a")),
    "backend-1": (("#fff3dc", "#2f2614"), ("#c98500", "#e0a526")),
    "backend-2": (("#e4f6ec", "#142b24"), ("#0f8a63", "#3bbb94")),
    "backend-3": (("#fcebf4", "#30202c"), ("#b85690", "#d785b8")),
    "backend-4": (("#e6f3fc", "#162738"), ("#2b83c6", "#56a7e4")),
    "backend-5": (("#efebfc", "#24203a"), ("#7a5bc7", "#a88be8")),
    # Shares of a cost. They differ in lightness, so that no reader needs the hue.
    "shade-0": (("#ffffff", "#16191f"), ("#b4bcc9", "#566071")),
    "shade-1": (("#fff0c6", "#2a2518"), ("#c9ab62", "#7d6a3c")),
    "shade-2": (("#fedf94", "#44361a"), ("#c99a35", "#a3812f")),
    "shade-3": (("#fcc767", "#614716"), ("#c28112", "#c99626")),
    "shade-4": (("#f9ac48", "#7f540f"), ("#ad6205", "#eaa92e")),
    "shade-5": (("#ec8624", "#9c5a06"), ("#874000", "#ffc25e")),
    "added": (("#d5f3e5", "#103a2d"), ("#00795a", "#45d1a1")),
    "removed": (("#fde6dd", "#42241a"), ("#c04400", "#ff9366")),
    "changed": (("#dbeafd", "#163152"), ("#1663c7", "#7db8ff")),
}
#: The owners of a grid's cells. Neighbours stay apart for each kind of colour blindness, and all
#: are equally light, so that in grey only a cell's tone shows. A test simulates both.
_HUES = {
    "hue-0": ("#53a7f1", "#2f74b5"),
    "hue-1": ("#e28f00", "#a26307"),
    "hue-2": ("#25b78c", "#10805f"),
    "hue-3": ("#b8a200", "#807109"),
    "hue-4": ("#23b1c9", "#117c90"),
    "hue-5": ("#f78061", "#b95134"),
    "hue-6": ("#a294fb", "#6f62cd"),
    "hue-7": ("#f67c90", "#c04760"),
    "hue-grey": ("#98a2b3", "#667184"),
}
_COLOURS = _INKS | _HUES
for _name, (_fill, _line) in _FILLS.items():
    _COLOURS |= {_name: _fill, f"{_name}-line": _line}


def colour(name: str) -> str:
    """The colour on a light page."""
    return _COLOURS[name][0]


def variables_css() -> str:
    """The colours as CSS variables. They turn dark on a dark page, and stay light in print.

    The script sets ``data-rv-dark`` by the page's real colours. ``data-theme`` serves until it has
    run, and for readers without it. The system's preference alone says nothing, as many themes
    ignore it.
    """
    light = " ".join(f"--rv-{name}: {each};" for name, (each, _) in _COLOURS.items())
    dark = " ".join(f"--rv-{name}: {each};" for name, (_, each) in _COLOURS.items())
    dark += " --rv-scheme: dark;"
    pages = '[data-rv-dark], html[data-theme="dark"], body[data-theme="dark"]'
    return (
        f":where(:root) {{ --rv-font: {SANS_SERIF}; --rv-scheme: light; {light} }}\n"
        f"@media screen {{ :where({pages}) {{ {dark} }} }}\n"
        "@media screen and (prefers-color-scheme: dark) "
        f'{{ :where(body[data-theme="auto"]) {{ {dark} }} }}\n'
    )


def legend_css() -> str:
    """The swatch of each colour that a legend can name."""
    return "".join(
        f".rv-legend .rv-key-{name} b {{ background: var(--rv-{name}); "
        f"box-shadow: inset 0 0 0 1px var(--rv-{name}-line); }}\n"
        for name in _FILLS
    )


@cache
def chart_sheets() -> dict[str, str]:
    """The style sheet of each look of chart."""
    paths = sorted((STATIC / "charts").glob("*.css"))
    return {path.stem: path.read_text("utf-8") for path in paths}


@cache
def standalone_css(*looks: str) -> str:
    """The rules for pictures and for these looks of chart, as an SVG file needs them.

    Light colours stand for the variables, which many SVG readers lack.
    """
    sheets = (chart_sheets().get(look, "") for look in looks)
    rules = "".join(((STATIC / "picture.css").read_text("utf-8"), *sheets))
    rules = re.sub(r"/\*.*?\*/", "", rules, flags=re.DOTALL).replace("var(--rv-font)", SANS_SERIF)
    return " ".join(re.sub(r"var\(--rv-([\w-]+)\)", lambda m: colour(m[1]), rules).split())


def backend_tints(backends: set[str]) -> dict[str, str]:
    """A backend keeps its colour from one diagram to the next, unless another has taken it."""
    tints: dict[str, int] = {}
    for backend in sorted(backends - {""}):
        tint = crc32(backend.encode("utf-8", "replace")) % _BACKEND_COLOURS
        while tint in tints.values() and len(tints) < _BACKEND_COLOURS:
            tint = (tint + 1) % _BACKEND_COLOURS
        tints[backend] = tint
    return {backend: f"backend-{tint + 1}" for backend, tint in tints.items()}
