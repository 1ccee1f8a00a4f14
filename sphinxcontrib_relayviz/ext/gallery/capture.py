"""Sphinx's side of ``relayviz_capture_show``. It uses only the gallery's documented settings."""

from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config

PACKAGE = "sphinxcontrib_relayviz"


def has_scraper(gallery: dict[str, Any]) -> bool:
    scrapers = listed(gallery.get("image_scrapers", ()))
    homes = (
        each if isinstance(each, str) else getattr(each, "__module__", "") for each in scrapers
    )
    return any(home.partition(".")[0] == PACKAGE for home in homes)


def listed(setting: Any) -> list[Any]:
    """A setting of the gallery's that may be one value or several."""
    return list(setting) if isinstance(setting, list | tuple) else [setting]


def _captures(config: Config) -> bool:
    return bool(config.relayviz_capture_show) and "sphinx_gallery_conf" in config


def _add_hooks(app: Sphinx, config: Config) -> None:
    """Add our scraper and our reset hook to the gallery's settings.

    They are given by name, so that a parallel gallery can send them to its workers.
    """
    if not _captures(config):
        return
    gallery = config.sphinx_gallery_conf
    if not has_scraper(gallery):
        gallery["image_scrapers"] = (*listed(gallery["image_scrapers"]), PACKAGE)
    begin = f"{PACKAGE}.display.capture.begin"
    gallery["reset_modules"] = (*listed(gallery["reset_modules"]), begin)
    if gallery["reset_modules_order"] == "after":
        gallery["reset_modules_order"] = "both"


def _end(app: Sphinx) -> None:
    if _captures(app.config):
        from ...display import capture

        capture.end()


def _drop_captured(app: Sphinx, docname: str, source: list[str]) -> None:
    """Remove captured diagrams from a cached tutorial's page, once capturing is off again."""
    if not app.config.relayviz_capture_show and ".. DRAWN BY TVM's" in source[0]:
        from ...display.scraper import CAPTURED

        source[0] = CAPTURED.sub(lambda match: "\n" * match[0].count("\n"), source[0])


def setup(app: Sphinx) -> None:
    app.connect("config-inited", _add_hooks)  # The gallery has filled in its defaults by now.
    app.connect("builder-inited", _end, priority=600)
    app.connect("source-read", _drop_captured)
