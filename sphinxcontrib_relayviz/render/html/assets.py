"""The files that a page with diagrams needs."""

from ..palette import STATIC


def assets() -> dict[str, str]:
    """The text of the style sheet and of the script, by their names under ``_static``."""
    return {name: (STATIC / name).read_text("utf-8") for name in ("relayviz.css", "relayviz.js")}
