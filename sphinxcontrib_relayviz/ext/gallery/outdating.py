"""Has the gallery run again those cached tutorials that today's settings would draw otherwise.

The gallery itself hashes only a tutorial's script.
"""

import re
from pathlib import Path

from sphinx.application import Sphinx

from ...display import run
from ..diagrams.origins import script_of
from .capture import listed

_MAY_BE_CAPTURED = re.compile(r"(?<!\bplt)\.show\(|\btvm\b[\s\S]*\bprint\(")


def _outdate_tutorials(app: Sphinx) -> None:
    settings = run.current_run()
    if not settings or not (gallery := app.config.sphinx_gallery_conf)["plot_gallery"]:
        return
    for folder in listed(gallery["gallery_dirs"]):
        for checksum in Path(app.srcdir, folder).rglob("*.py.md5"):
            page = checksum.with_name(f"{checksum.name.removesuffix('.py.md5')}.rst")
            script = page.is_file() and script_of(app, page)
            # One that will not be run now would lose the output that it has.
            will_run = script and re.search(gallery["filename_pattern"], script)
            if will_run and _is_outdated(page.read_text("utf-8", "replace"), settings):
                checksum.unlink()


def _is_outdated(page: str, settings: run.GalleryRun) -> bool:
    if settings.scrapes and run.READ_WITH in page and settings.reading_comment() not in page:
        return True
    return settings.captures and run.CAPTURING not in page and bool(_MAY_BE_CAPTURED.search(page))


def setup(app: Sphinx) -> None:
    # After the run is announced, and before the gallery runs its scripts.
    app.connect("builder-inited", _outdate_tutorials, priority=450)
