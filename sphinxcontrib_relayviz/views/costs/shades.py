"""``color-by``: a card's shade says its share of a cost or of a metric."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from ..scene.model import Scene

#: The shares at which each darker shade starts.
_STEPS = (0.02, 0.1, 0.25, 0.5)


def shaded(scene: Scene, shares: Iterable[float]) -> Scene:
    """The scene with each card shaded by its share."""
    cards = (
        replace(card, family=_shade(share), swatches=()) if card.extent else card
        for card, share in zip(scene.cards, shares, strict=True)
    )
    return replace(scene, cards=tuple(cards))


def legend(noun: str) -> Sequence[tuple[str, str]]:
    """The keys of a ``Legend`` for the shades."""
    limits = [f"{step:.0%}" for step in _STEPS]
    middle = (f"{low[:-1]}–{high}" for low, high in pairwise(limits))
    words = ["none", f"under {limits[0]}", *middle, f"{limits[-1]} or more"]
    keys = ((f"shade-{shade}", text) for shade, text in enumerate(words))
    return [("", f"Share of each picture's {noun}"), *keys]


def _shade(share: float) -> str:
    return f"shade-{bisect_right(_STEPS, share) + 1 if share > 0 else 0}"
