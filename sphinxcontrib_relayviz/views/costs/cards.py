"""Puts costs on the cards and frames of finished scenes, as a line or as a shade."""

from dataclasses import replace

from ..graph.model import Vertex
from ..scene.model import Card, Extent, Frame, Line, Scene, SceneSet
from .amount import Amount
from .instances import scene_starts
from .program import NO_COST, Cost, ProgramCosts
from .shades import shaded
from .wording import brief, share

#: The costs that cards can be shaded by, each with its name in a legend.
COST_NOUNS = {"macs": "multiply-adds", "params": "parameters", "bytes": "result bytes"}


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
        """The scenes with lines of costs if asked, and shaded by the cost ``color_by`` if given."""
        scenes = list(self.scene_set.scenes)
        # Blocks that share a scene cost the same, so the first stands for them all.
        for number, (start, *_) in scene_starts(self.scene_set).items():
            if color_by:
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
            elif card.extent and (card.extent.times > 1 or card.twins) and texts[0]:
                each = brief(self.of(card.extent, start, one_unit=True))
                texts = [f"each: {each}", f"in all: {brief(self.in_all(card, start=start))}"]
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
        return shaded(scene, (share(amount, getattr(whole, measure)) for amount in amounts))

    def in_all(self, *cards: Card, start: int) -> Cost:
        """With what they stand for in the other units of the open repeats around them."""
        return self.costs.of(self.vertices(*cards, start=start))

    def vertices(self, *cards: Card, start: int) -> list[Vertex]:
        """Those of these cards, in all the units of the open repeats around them."""
        vertices = self.scene_set.vertices
        ranges = (each for card in cards for each in card.ranges())
        return [v for at, size in ranges for v in vertices[start + at : start + at + size]]
