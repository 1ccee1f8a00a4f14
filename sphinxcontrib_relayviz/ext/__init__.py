"""All that knows Sphinx."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sphinx.application import Sphinx


def setup(app: Sphinx) -> None:
    from . import build, config, directive, gallery, notebooks, requests, role, selflinks, writers

    for feature in (
        config,
        requests,
        directive,
        role,
        build,
        writers,
        selflinks,
        gallery,
        notebooks,
    ):
        feature.setup(app)
