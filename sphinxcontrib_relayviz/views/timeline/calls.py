"""What a function's calls are named, and where they are in the graph's picture."""

from collections import defaultdict
from collections.abc import Iterator

from ...graph import Graph
from ..scene.model import Card, Scene, SceneSet
from ..wording import some, title_of

#: An unnamed fused function is named after so many of its operators.
_MOST_OPERATORS_NAMED = 3


class Calls:
    """Each method takes the id of a node."""

    def __init__(self, graph: Graph, scene_set: SceneSet) -> None:
        self._graph, self._scene = graph, scene_set.scenes[0]
        self._vertices: dict[int, int] = {}
        #: A function that is drawn in place of its call has no vertex for that call.
        self._last_in_function: dict[int, int] = {}
        for at, vertex in enumerate(scene_set.vertices):
            if vertex.position is not None:
                self._vertices[vertex.position] = at
                self._last_in_function[vertex.node.function] = at
        self._cards = dict(_cards_by_vertex(self._scene))
        self._operators: dict[int, list[str]] = defaultdict(list)
        for node in graph.nodes:
            if node.kind == "op":
                self._operators[node.function].append(title_of(node))

    def title(self, index: int) -> str:
        node = self._graph.nodes[index]
        if node.kind not in ("op", "call") or node.callee is None:
            return title_of(node)
        function = self._graph.functions[node.callee]
        operators = some(self._operators[node.callee], _MOST_OPERATORS_NAMED, " + ")
        return function.composite or function.name or operators or title_of(node)

    def vertex(self, index: int) -> int | None:
        """Its position among the picture's vertices. None if the picture is cropped without it."""
        callee = self._graph.nodes[index].callee
        inner = None if callee is None else self._last_in_function.get(callee)
        return self._vertices.get(index, inner)

    def card(self, index: int) -> int | None:
        """The number of the card that holds it in the first picture."""
        vertex = self.vertex(index)
        return None if vertex is None else self._cards.get(vertex)

    def card_title(self, card: int) -> str:
        return _titled(self._scene.cards[card])

    def block(self, index: int) -> tuple[tuple[str, int], str] | None:
        """The outermost frame or card that holds it: a key to tell it by, and its title."""
        if (card := self.card(index)) is None:
            return None
        if frames := self._scene.around(self._scene.cards[card].group):
            return ("frame", frames[0]), self._scene.groups[frames[0]].title
        return ("card", card), self.card_title(card)


def _cards_by_vertex(scene: Scene) -> Iterator[tuple[int, int]]:
    for number, card in enumerate(scene.cards):
        for at, size in card.ranges():
            yield from ((vertex, number) for vertex in range(at, at + size))


def _titled(card: Card) -> str:
    return f"{card.title} {card.aside}" if card.aside.startswith("×") else card.title
