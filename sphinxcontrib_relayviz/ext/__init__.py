"""The Sphinx extension: its directive, role, settings and event handlers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..collector import collecting_seldom

if TYPE_CHECKING:
    from sphinx.application import Sphinx


@collecting_seldom()
def setup(app: Sphinx) -> None:
    from . import config, manifest, selflinks
    from .card_links import role
    from .diagrams import build, directive, requests, writers
    from .gallery import capture, notebooks, outdating
    from .gallery import pages as gallery

    for feature in (
        config,
        requests,
        directive,
        role,
        build,
        writers,
        manifest,
        selflinks,
        gallery,
        outdating,
        capture,
        notebooks,
    ):
        feature.setup(app)
