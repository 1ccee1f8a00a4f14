"""Turns scenes into pictures, each distinct one once."""

from __future__ import annotations

from collections.abc import Hashable
from math import ceil

from ...views.scene.model import Scene
from ...views.wording import MARK_SIGNS, printable
from ..dot.source import to_dot
from ..drawing import Target
from ..layout.engine import LayoutGaveUp
from ..parts import Picture
from ..svg.picture import Anchors, to_svg
from ..text.listing import to_text
from .placing import Placer, gave_up

_CHANGES = frozenset({*MARK_SIGNS, "differs"})


class Painter:
    def __init__(self, target: Target, placer: Placer) -> None:
        self._target, self._placer = target, placer
        self._painted: dict[Hashable, Picture] = {}

    def picture(self, scene: Scene, title: str, alt: str, anchors: Anchors) -> Picture:
        """The scene in the form of the target. ``alt`` describes it if it has no title."""
        key = scene, title, title or alt
        if anchors and self._target == "html":
            return self._paint(*key, anchors)
        if not (picture := self._painted.get(key)):
            picture = self._painted[key] = self._paint(*key, {})
        return picture

    def _paint(self, scene: Scene, title: str, label: str, anchors: Anchors) -> Picture:
        marked = any(not _CHANGES.isdisjoint(card.states) for card in scene.cards)
        changed = marked or any(frame.mark for frame in scene.groups)
        if self._target == "text":
            return Picture(printable(title), to_text(scene), changed)
        placer = self._placer
        try:
            scene, geometry, hasty = placer.place(scene)
        except LayoutGaveUp as error:
            raise gave_up(f"{error}, even on an overview") from None
        if self._target == "dot":
            body = to_dot(
                scene, placer.direction, placer.tints, lettered=True, in_diff=marked, hasty=hasty
            )
        else:
            standalone = self._target == "svg"
            body = to_svg(
                scene,
                geometry,
                label,
                placer.tints,
                in_diff=marked,
                anchors=anchors,
                standalone=standalone,
            )
        size = ceil(geometry.width), ceil(geometry.height)
        return Picture(printable(title), body, changed, size=size)
