"""Tells ``show()`` that a gallery is running it.

The extension says so in an environment variable. Nothing else reaches the workers of a parallel
gallery, which never read conf.py.
"""

import json
import os
import sys
from typing import Any, NamedTuple

from ..options import read_options

_VARIABLE = "RELAYVIZ_GALLERY_RUN"

#: A comment that marks the page of each tutorial that ran while capturing was on.
CAPTURING = ".. RAN WITH relayviz_capture_show, FOR show() AND print()"
#: How ``GalleryRun.reading_comment`` starts.
READ_WITH = ".. READ WITH THESE OF relayviz_options"

NO_SCRAPER = (
    "show() printed a listing in place of a diagram. In conf.py, add 'sphinxcontrib_relayviz' "
    "to 'image_scrapers' in sphinx_gallery_conf."
)


class GalleryRun(NamedTuple):
    #: Whether our scraper is among the gallery's.
    scrapes: bool
    dot: str | None
    layout_timeout: float
    #: Those of ``relayviz_options`` that ``show()`` has too. It needs some to read a value.
    defaults: dict[str, Any]
    #: ``relayviz_capture_show``.
    captures: bool

    def reading_comment(self) -> str:
        """A comment for a tutorial's page, with the defaults that decide what ``show()`` saves."""
        asked = {name: value for name, value in read_options(self.defaults).items() if value}
        return f"{READ_WITH} {json.dumps(asked, sort_keys=True)}\n"


def begin(run: GalleryRun) -> None:
    os.environ[_VARIABLE] = json.dumps(run)


def end() -> None:
    os.environ.pop(_VARIABLE, None)


def current_run() -> GalleryRun | None:
    # A program that a tutorial starts has the variable too, but no gallery.
    text = os.environ.get(_VARIABLE) if "sphinx_gallery" in sys.modules else None
    return GalleryRun(*json.loads(text)) if text else None
