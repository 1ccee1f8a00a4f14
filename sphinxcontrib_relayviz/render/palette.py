"""The light colours, for pictures outside a page. The style sheet is their one source."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from zlib import crc32

STATIC = Path(__file__).parent.parent / "static"
_BACKEND_COLOURS = 5


@cache
def _sections() -> tuple[dict[str, str], str]:
    css = (STATIC / "relayviz.css").read_text(encoding="utf-8")
    light = css[: css.index("/* Dark")]
    pictures = css[css.index("/* Pictures") : css.index("/* Figures")]
    return dict(re.findall(r"--rv-([\w-]+): ([^;]+);", light)), pictures


def colour(name: str) -> str:
    return _sections()[0][name]


@cache
def standalone_css() -> str:
    """The rules for pictures with no variables in them, which many SVG readers lack."""
    rules = re.sub(r"/\*.*?\*/", "", _sections()[1], flags=re.DOTALL)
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
