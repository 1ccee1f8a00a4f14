"""Where these two were."""

from ..paper.headings import legend
from .whole import listing

__all__ = ["legend", "listing"]
