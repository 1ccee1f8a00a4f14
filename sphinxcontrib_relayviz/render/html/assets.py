"""The files that a page with diagrams needs."""

from ..palette import STATIC, variables_css


def assets() -> dict[str, str]:
    """The text of the style sheet and of the script, by their names under ``_static``."""
    return {
        "relayviz.css": variables_css() + _joined("picture.css", "viewer.css"),
        "relayviz.js": _joined("relayviz.js"),
    }


def _joined(*names: str) -> str:
    return "".join((STATIC / name).read_text("utf-8") for name in names)
