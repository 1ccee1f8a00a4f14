"""Places a loop nest as an indented outline, the way that programmers read one."""

from collections import defaultdict

from ...views.scene.model import Edge, Scene
from .metrics import card_size

_INDENT, _GAP, _STEM = 26, 7, 12


def nesting(scene: Scene) -> list[tuple[int, int]]:
    """Each card with its depth, from the top down."""
    parent = {edge.target: edge.source for edge in scene.edges}
    children: dict[int | None, list[int]] = defaultdict(list)
    for card in range(len(scene.cards)):
        children[parent.get(card)].append(card)
    depth: dict[int, int] = {}
    for start in (*children[None], *parent):
        pending = [(start, 0)]
        while pending:
            card, level = pending.pop()
            if card not in depth:
                depth[card] = level
                pending += [(child, level + 1) for child in reversed(children[card])]
    return list(depth.items())


class Outline:
    def __init__(self, scene: Scene, stretch: float) -> None:
        #: Left, top, width and height, with y growing upwards as in Graphviz.
        self._boxes: dict[int, tuple[int, int, int, int]] = {}
        top = 0
        for card, depth in nesting(scene):
            width, height = card_size(scene.cards[card])
            top -= _GAP if depth else 2 * _GAP
            self._boxes[card] = depth * _INDENT, top, round(width * stretch), height
            top -= height
        self._bottom = top

    def size(self, card: int) -> tuple[int, int]:
        return self._boxes[card][2:]

    def position(self, card: int) -> str:
        left, top, width, height = self._boxes[card]
        return self._point(left + width / 2, top - height / 2)

    def spline(self, edge: Edge) -> dict[str, str]:
        """The Graphviz attributes of an elbow."""
        left, top, _, height = self._boxes[edge.source]
        end, child_top, _, child_height = self._boxes[edge.target]
        x, y = left + _STEM, child_top - child_height / 2
        start, above, corner, beside = (x, top - height), (x, y + 6), (x, y), (x + 6, y)
        points = (start, start, above, above, corner, corner, beside, beside, (end, y), (end, y))
        return {"pos": " ".join(self._point(*point) for point in points), "arrowhead": "none"}

    def _point(self, x: float, y: float) -> str:
        return f"{x},{y - self._bottom}"
