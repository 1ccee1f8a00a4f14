"""Draw TVM programs in Sphinx, from the code that builds them. Imports neither Sphinx nor TVM."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.util.typing import ExtensionMetadata

    from .display.call import show, snapshot
    from .readers import register_reader
    from .views.overview.idiom import Mismatch
    from .views.overview.idioms.tracing.tensors import Tensor
    from .views.registry import register_idiom

__all__ = ["Mismatch", "Tensor", "register_idiom", "register_reader", "setup", "show", "snapshot"]
__version__ = "0.2.0"

_HOMES = {
    "show": ".display.call",
    "snapshot": ".display.call",
    "register_reader": ".readers",
    "register_idiom": ".views.registry",
    "Mismatch": ".views.overview.idiom",
    "Tensor": ".views.overview.idioms.tracing.tensors",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]


def _get_sg_image_scraper() -> Any:
    """What sphinx-gallery calls when ``image_scrapers`` names this package."""
    from .display.scraper import scrape

    return scrape


def setup(app: Sphinx) -> ExtensionMetadata:
    from . import ext

    ext.setup(app)
    return {
        "version": __version__,
        "env_version": 3,
        "parallel_read_safe": True,
        "parallel_write_safe": True,
    }
