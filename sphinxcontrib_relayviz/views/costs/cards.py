"""Puts costs on the cards and frames of finished scenes, as a line or as a shade."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from ..scene.model import Card, Extent, Frame, Line, Scene, SceneSet
from .amount import Amount
from .program import NO_COST, Cost, ProgramCosts
from .wording import assumed_sizes, brief, share

#: The shares at which each darker shade starts.
_STEPS = (0.02, 0.1, 0.25, 0.5)
_NOUNS = {"macs": "multiply-adds", "params": "parameters", "bytes": "result bytes"}


def scene_starts(scene_set: SceneSet) -> dict[int, int]:
    """For each scene, where the vertices of one block that it shows start."""
    starts = {0: 0}
    pending = [0]
    for number in pending:
        for at, _, _, opens, base in scene_set.scenes[number].extents():
            if opens is not None and opens not in starts:
                starts[opens] = starts[number] + at if base is None else base
                pending.append(opens)
    return starts


class CardCosts:
    """The costs of what the cards of one scene set stand for."""

    def __init__(self, scene_set: SceneSet, costs: ProgramCosts) -> None:
        self.scene_set, self.costs = scene_set, costs

    def of(self, extent: Extent | None, start: int, *, one_unit: bool = False) -> Cost:
        if extent is None:
            return NO_COST
        first, size = start + extent.at, extent.size * (1 if one_unit else extent.times)
        return self.costs.of(self.scene_set.vertices[first : first + size])

    def annotated(self, lines: bool, color_by: str) -> SceneSet:
        scenes = list(self.scene_set.scenes)
        for number, start in scene_starts(self.scene_set).items():
            if color_by != "family":
                scenes[number] = self._shaded(scenes[number], start, color_by, number == 0)
            if lines:
                scenes[number] = self._with_lines(scenes[number], start)
        return replace(self.scene_set, scenes=scenes)

    def _with_lines(self, scene: Scene, start: int) -> Scene:
        def card(card: Card) -> Card:
            own = self.of(card.extent, start)
            texts = [brief(own)]
            if any(self.of(Extent(*twin), start) != own for twin in card.twins):
                texts = [f"in all: {brief(self.in_all(card, start=start))}"]  # The units differ.
            elif card.extent and card.extent.times > 1 and texts[0]:
                each = brief(self.of(card.extent, start, one_unit=True))
                texts = [f"each: {each}", f"in all: {texts[0]}"]
            elif card.units > 1 and texts[0]:
                texts = [f"in all: {texts[0]}"]
            return replace(card, lines=(*card.lines, *(Line(t, "cost") for t in texts if t)))

        def frame(frame: Frame) -> Frame:
            text = brief(self.of(frame.extent, start))
            return replace(frame, title=f"{frame.title} · in all: {text}") if text else frame

        return replace(
            scene, cards=tuple(map(card, scene.cards)), groups=tuple(map(frame, scene.groups))
        )

    def _shaded(self, scene: Scene, start: int, measure: str, is_first: bool) -> Scene:
        amounts: list[Amount] = [getattr(self.in_all(c, start=start), measure) for c in scene.cards]
        whole = self.costs.whole
        if not is_first:
            spans = [(start + e.at, start + e.at + e.size * e.times) for e in scene.extents()]
            first, last = min(span[0] for span in spans), max(span[1] for span in spans)
            whole = self.costs.of(self.scene_set.vertices[first:last])
        parts = (share(amount, getattr(whole, measure)) for amount in amounts)
        cards = (
            replace(card, family=_shade(part), swatches=()) if card.extent else card
            for card, part in zip(scene.cards, parts, strict=True)
        )
        return replace(scene, cards=tuple(cards))

    def in_all(self, *cards: Card, start: int) -> Cost:
        """With what they stand for in the other units of the open repeats around them."""
        vertices = self.scene_set.vertices
        ranges = (each for card in cards for each in _ranges(card))
        return self.costs.of(
            v for at, size in ranges for v in vertices[start + at : start + at + size]
        )


def _ranges(card: Card) -> list[tuple[int, int]]:
    extent = card.extent
    return [(extent.at, extent.size * extent.times), *card.twins] if extent else []


def legend(whole: Cost, measure: str) -> Sequence[tuple[str, str]]:
    title = f"Share of each picture's {_NOUNS[measure]}{assumed_sizes(getattr(whole, measure))}"
    limits = [f"{step:.0%}" for step in _STEPS]
    middle = (f"{low[:-1]}–{high}" for low, high in pairwise(limits))
    words = ["none", f"under {limits[0]}", *middle, f"{limits[-1]} or more"]
    return [("", title), *((f"shade-{shade}", text) for shade, text in enumerate(words))]


def _shade(part: float) -> str:
    return f"shade-{bisect_right(_STEPS, part) + 1 if part > 0 else 0}"
