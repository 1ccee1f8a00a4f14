"""Turns scenes into pictures, and notes which of them an earlier picture has said already."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from math import ceil
from typing import Literal

from ...views.scene.model import MARK_SIGNS, Scene
from ...views.wording import printable
from ..dot.source import to_dot
from ..drawing import Picture
from ..layout.engine import LayoutGaveUp
from ..svg.picture import Anchors, to_svg
from ..text.listing import to_text
from .placing import Placer, gave_up

#: ``html``: SVG for the viewer. ``svg``: self-contained. ``dot``: for Graphviz to draw.
Target = Literal["html", "svg", "dot", "text"]

_CHANGES = frozenset({*MARK_SIGNS, "differs"})


class Painter:
    def __init__(self, target: Target, placer: Placer) -> None:
        self._target, self._placer = target, placer
        self._painted: dict[Hashable, Picture] = {}
        self._first_seen: dict[Hashable, tuple[int, ...]] = {}

    def picture(
        self, scene: Scene, title: str, alt: str, anchors: Anchors, place: tuple[int, ...]
    ) -> Picture:
        """``place`` is its step, tab and number. ``alt`` describes a picture with no title."""
        key = scene, title, title or alt
        if anchors and self._target == "html":
            picture = self._paint(*key, anchors)
        elif known := self._painted.get(key):
            picture = known
        else:
            picture = self._painted[key] = self._paint(*key, {})
        first = self._first_seen.setdefault(_content(scene), place)
        return picture if first == place else picture._replace(same_as=first)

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


def _content(scene: Scene) -> Hashable:
    """What a scene says, without the numbers that tie it to its own step."""
    cards = tuple(replace(card, extent=None) for card in scene.cards)
    return cards, scene.edges, tuple(replace(frame, extent=None) for frame in scene.groups)
