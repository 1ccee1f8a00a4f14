"""What we keep of Graphviz's JSON: numbers, with y growing downwards as in SVG."""

import json
from functools import lru_cache
from typing import Any, NamedTuple

Point = tuple[float, float]
MARGIN = 8

#: Stands for a backslash, which some versions of Graphviz double in their JSON.
BACKSLASH = "\ue05c"


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Route(NamedTuple):
    #: A start, then three points for each cubic curve.
    points: list[Point]
    tip: Point | None
    label: Point | None


class Geometry:
    """Raises ValueError on text that is not the layout of a scene of ours."""

    def __init__(self, text: str) -> None:
        self.cards: dict[int, Box] = {}
        self.frames: dict[int, Box] = {}
        self.frame_titles: dict[int, Point] = {}
        self.routes: dict[int, Route] = {}
        #: Graphviz's own drawing operations, for the cards that an author has styled.
        self.strokes: dict[int, list[dict[str, Any]]] = {}
        try:
            self._read(json.loads(text, strict=False))
        except (LookupError, TypeError, AttributeError, OverflowError) as error:
            raise ValueError(f"not a layout: {error!r}") from None

    @classmethod
    def of(
        cls, width: int, height: int, cards: dict[int, Box], routes: dict[int, Route]
    ) -> "Geometry":
        """A layout that we made ourselves. It has no frames."""
        geometry = cls('{"bb": "0,0,0,0"}')
        geometry.width, geometry.height, geometry.cards, geometry.routes = (
            width,
            height,
            cards,
            routes,
        )
        return geometry

    def point(self, x: float, y: float) -> Point:
        return float(x) - self._left + MARGIN, self._top - float(y) + MARGIN

    def _read(self, graph: dict[str, Any]) -> None:
        self._left, bottom, right, self._top = map(float, graph["bb"].split(","))
        self.width = round(right - self._left) + 2 * MARGIN
        self.height = round(self._top - bottom) + 2 * MARGIN
        for each in graph.get("objects", ()):
            if each["name"].startswith("cluster_"):
                index = int(each["name"].removeprefix("cluster_"))
                left, bottom, right, top = map(float, each["bb"].split(","))
                self.frames[index] = Box(*self.point(left, top), right - left, top - bottom)
                self.frame_titles[index] = self._parse(each["lp"])
            elif not each["name"].startswith("f"):
                index = int(each["name"].removeprefix("n"))
                x, y = self._parse(each["pos"])
                width, height = (round(float(each[side]) * 72) for side in ("width", "height"))
                self.cards[index] = Box(x - width / 2, y - height / 2, width, height)
                self.strokes[index] = each.get("_draw_", []) + each.get("_ldraw_", [])
        routes = {each["id"]: self._route(each) for each in graph.get("edges", ())}
        for name, route in routes.items():
            # "e3f0" is edge 3, from fork 0 on. "f0" is the way to that fork.
            edge, _, fork = name.partition("f")
            if edge and fork and (trunk := routes[f"f{fork}"].points):
                joint = [trunk[-1], route.points[0]]
                route = route._replace(points=[*trunk, *joint, *route.points])
            if edge:
                self.routes[int(edge.removeprefix("e"))] = route

    def _route(self, edge: dict[str, Any]) -> Route:
        words = edge.get("pos", "").split(";")[0].split()
        label = edge.get("lp") or edge.get("head_lp")
        return Route(
            [self._parse(word) for word in words if word[0] not in "es"],
            next((self._parse(word[2:]) for word in words if word[0] == "e"), None),
            self._parse(label) if label else None,
        )

    def _parse(self, pair: str) -> Point:
        x, y = pair.split(",")
        return self.point(float(x), float(y))


@lru_cache(maxsize=8192)
def number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")
