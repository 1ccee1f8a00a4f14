"""Logs why a finder gave up. ``relayviz render --explain`` prints this log."""

import logging

from ...graph.model import Vertex
from ...wording import title_of
from ..idiom import Idiom, Mismatch

LOGGER = logging.getLogger("sphinxcontrib_relayviz.idioms")


def note_mismatch(idiom: Idiom, vertex: Vertex | None, reason: Mismatch) -> None:
    """Log that the block that ends in ``vertex`` is not this idiom."""
    if vertex and reason.args and LOGGER.isEnabledFor(logging.DEBUG):
        node = vertex.node
        place = " ".join(filter(None, (title_of(node), node.name)))
        place += f" in {'.'.join(node.scope)}" if node.scope else ""
        LOGGER.debug("%s ends no %s: %s", place, idiom.title, reason, extra={"idiom": idiom.title})
