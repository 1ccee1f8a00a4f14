"""The option ``match``: a frame around each match of a pattern, with the pattern's name."""

from collections.abc import Iterator
from dataclasses import replace

from ....errors import Diagnostic
from ....graph import Function, Graph
from ..model import Region, Vertex, ViewGraph


def frame_matches(view_graph: ViewGraph, graph: Graph) -> Iterator[tuple[str, Diagnostic]]:
    """Marks and frames the matches of ``graph``. Gives a warning for each pattern that has none.

    Frames cannot overlap. The first pattern has the first claim, and of its matches the last,
    as in TVM's rewriters. A match that gets no frame is named on its cards.
    """
    by_position = {vertex.position: vertex for vertex in view_graph.vertices}
    framed: set[Vertex] = set()
    for name, matches in graph.matches.items():
        drawn = ([by_position[at] for at in match if at in by_position] for match in matches)
        if not (found := list(filter(None, drawn))):
            yield f"match {name}", Diagnostic("option", _no_match(name), option="match")
        for vertices in reversed(found):
            region = vertices[-1].region
            if all(each.region is region and each not in framed for each in vertices):
                frame = Region(Function(name, "match"), parent=region)
                framed.update(vertices)
                for vertex in vertices:
                    vertex.matched, vertex.region = True, frame
            else:
                for vertex in vertices:
                    _name_on_card(vertex, name, vertex in framed)


def _no_match(name: str) -> str:
    return f"{'the pattern' if name == 'match' else f'the pattern {name}'} matches nothing"


def _name_on_card(vertex: Vertex, name: str, is_framed: bool) -> None:
    note = f"{'also ' if is_framed else ''}in a match of {name}"
    vertex.matched = True
    if note not in vertex.node.notes:
        vertex.node = replace(vertex.node, notes=(*vertex.node.notes, note))
