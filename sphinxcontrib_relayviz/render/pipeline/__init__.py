"""Series to drawing: the one pipeline behind the directive, ``show()`` and ``relayviz render``."""

from .choice import MOST_CARDS
from .renderer import draw
from .tabs import StyleCallback

__all__ = ["MOST_CARDS", "StyleCallback", "draw"]
