"""Series to drawing: the one pipeline behind the directive, ``show()`` and ``relayviz render``."""

from .choice import MOST_CARDS
from .pictures import Target
from .renderer import StyleCallback, draw

__all__ = ["MOST_CARDS", "StyleCallback", "Target", "draw"]
