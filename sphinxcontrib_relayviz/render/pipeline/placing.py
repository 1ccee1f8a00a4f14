"""Lays scenes out, each distinct one once, from the cache or else with Graphviz."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from ...cache.keys import key_of
from ...errors import Diagnostic
from ...views.scene.model import Scene
from ...views.scene.stubs import cut_long_edges
from ..compact import compact_json
from ..dot.source import dot_graph, to_dot
from ..layout.column import Column
from ..layout.engine import Engine, LayoutGaveUp
from ..layout.geometry import Geometry

if TYPE_CHECKING:
    from ...cache.store import Store

#: How many ranks the long edges of a picture may pass, in all, before the longest are cut.
_EDGE_ALLOWANCE = 600


class Placed(NamedTuple):
    #: The scene as it was laid out, with any stubs.
    scene: Scene
    geometry: Geometry
    hasty: bool


class Placer:
    def __init__(
        self, engine: Engine, store: Store | None, direction: str, tints: Mapping[str, str]
    ) -> None:
        self._engine, self._store = engine, store
        self.direction, self.tints = direction, tints
        self._placed: dict[Scene, Placed] = {}
        #: By their keys in the cache. Scenes that differ only in words of one size share a layout.
        self.geometries: dict[str, Geometry] = {}
        self.warnings: list[Diagnostic] = []

    def place(self, scene: Scene) -> Placed:
        """Lays a scene out, with its long edges cut if it must. Raises LayoutGaveUp."""
        if (placed := self._placed.get(scene)) is None:
            try:
                placed = self._lay_out(cut_long_edges(scene, _EDGE_ALLOWANCE), False)
            except LayoutGaveUp as error:
                placed = self._lay_out(cut_long_edges(scene, 0), True)
                self.warn_of(error, "every long edge is cut into stubs")
            self._placed[scene] = placed
        return placed

    def warn_of(self, error: LayoutGaveUp, instead: str) -> None:
        self.warnings.append(gave_up(f"{error}, so {instead}").diagnostic)

    def _lay_out(self, scene: Scene, hasty: bool) -> Placed:
        if scene.tangled:
            return Placed(scene, Column(scene).geometry(), hasty=False)
        source = dot_graph(to_dot(scene, self.direction, self.tints, lettered=False, hasty=hasty))
        format = "json" if any(card.style for card in scene.cards) else "json0"
        key = key_of(source, format, self._engine.version)
        if key not in self.geometries:
            self.geometries[key] = self._geometry(scene, source, format, key)
        return Placed(scene, self.geometries[key], hasty)

    def _geometry(self, scene: Scene, source: str, format: str, key: str) -> Geometry:
        # Graphviz letters styled cards, and it would be text from the cache that went in the page.
        store = self._store if format == "json0" else None
        if store and (text := store.get("layouts", key)):
            try:
                return _checked(Geometry(text), scene)
            except ValueError:
                pass
        text = self._engine.run(source, format).decode()
        if store:
            store.put("layouts", key, compact_json(json.loads(text, strict=False)))
        return Geometry(text)


def gave_up(message: str) -> LayoutGaveUp:
    return LayoutGaveUp(
        message,
        remedy="Draw less with the option focus or function, or raise relayviz_layout_timeout.",
        command_remedy="Draw less with --focus or --function, or raise --layout-timeout.",
    )


def _checked(geometry: Geometry, scene: Scene) -> Geometry:
    frames = set(range(len(scene.groups)))
    if set(geometry.cards) != set(range(len(scene.cards))) or not set(geometry.frames) <= frames:
        raise ValueError("it is the layout of another scene")
    return geometry
