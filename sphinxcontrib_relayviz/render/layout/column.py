"""Places a tangled scene in one column, with an arc for each skip. Graphviz is slow on those."""

from collections import Counter

from ...views.scene.model import Edge, Scene
from .geometry import MARGIN, Box, Geometry, Point, Route
from .metrics import card_size, label_size

_GAP, _ARROW = 20, 6
#: How far an arc stands off: at least, and for each card that it passes.
_NEAREST, _STEP = 16, 7
_MANY = 5


class Column:
    """Skips are on the right. The arcs of ports, inputs and what feeds many are on the left."""

    def __init__(self, scene: Scene, stretch: float = 1) -> None:
        self._scene = scene
        reading = Counter(edge.target for edge in scene.edges)
        feeding = Counter(edge.source for edge in scene.edges)
        self._shared = {
            card
            for card, edges in feeding.items()
            if not reading[card] or (reading[card] == 1 and edges >= _MANY)
        }

        #: An input that alone starts a branch stands right above it.
        starts = {
            edge.source: edge.target
            for edge in scene.edges
            if not reading[edge.source] and feeding[edge.source] == reading[edge.target] == 1
        }

        def level(card: int) -> tuple[int, float]:
            if scene.cards[card].kind == "port":
                return 1 if reading[card] else -1, card
            return 0, starts[card] - 0.5 if card in starts else card

        self._row = {
            card: row for row, card in enumerate(sorted(range(len(scene.cards)), key=level))
        }
        sizes = [card_size(card) for card in scene.cards]
        self._half = max(width for width, _ in sizes) * stretch / 2
        reach = {-1: 0.0, 1: 0.0}
        for edge in scene.edges:
            side = self._side(edge)
            reach[side] = max(reach[side], self._reach(edge), label_size(edge.label)[0])
        self._axis = MARGIN + reach[-1] + self._half
        self._boxes: dict[int, Box] = {}
        top = MARGIN
        for card in self._row:
            width, height = round(sizes[card][0] * stretch), sizes[card][1]
            self._boxes[card] = Box(self._axis - width / 2, top, width, height)
            top += height + _GAP
        self._size = round(self._axis + self._half + reach[1] + MARGIN), top - _GAP + MARGIN

    def geometry(self) -> Geometry:
        routes = {index: self._route(edge) for index, edge in enumerate(self._scene.edges)}
        return Geometry.of(*self._size, self._boxes, routes)

    def _side(self, edge: Edge) -> int:
        is_port = self._scene.cards[edge.target].kind == "port"
        return -1 if is_port or edge.source in self._shared else 1

    def _reach(self, edge: Edge) -> float:
        passed = abs(self._row[edge.target] - self._row[edge.source]) - 1
        return _NEAREST + _STEP * passed if passed else 0

    def _route(self, edge: Edge) -> Route:
        source, target, axis = self._boxes[edge.source], self._boxes[edge.target], self._axis
        half = label_size(edge.label)[0] / 2 if edge.label else 0
        if self._row[edge.target] == self._row[edge.source] + 1:
            start, end = (axis, source.y + source.height), (axis, target.y - _ARROW)
            label = axis + half, target.y - _GAP / 2
            return Route([start, start, end, end], (axis, target.y), label if half else None)
        side = self._side(edge)
        start = axis + side * source.width / 2, source.y + source.height * 0.7
        tip = axis + side * target.width / 2, target.y + target.height * 0.3
        # A cubic curve goes three quarters of the way to its control points.
        middle = (start[0] + tip[0]) / 2
        far = middle + (axis + side * (self._half + self._reach(edge)) - middle) / 0.75
        points = [start, (far, start[1]), (far, tip[1]), (tip[0] + side * _ARROW, tip[1])]
        return Route(points, tip, (tip[0] + side * half, tip[1] + 9) if half else None)

    def size(self, card: int) -> tuple[float, float]:
        return self._boxes[card][2:]

    def position(self, card: int) -> str:
        x, y, width, height = self._boxes[card]
        return self._point((x + width / 2, y + height / 2))

    def spline(self, edge: Edge) -> dict[str, str]:
        """The Graphviz attributes that put the edge and its label where they are in the column."""
        points, tip, label = self._route(edge)
        assert tip
        route = " ".join([f"e,{self._point(tip)}", *map(self._point, points)])
        return {"pos": route, "lp": self._point(label)} if label else {"pos": route}

    def _point(self, point: Point) -> str:
        return f"{point[0]:.1f},{self._size[1] - point[1]:.1f}"
