"""How many units a repeat had before a step that added or removed whole ones."""

from collections import Counter
from collections.abc import Iterable, Iterator

from ...graph.model import Vertex
from ..blocks import Block
from ..bodies import Bodies

_Operators = Counter[tuple[str, str]]


def earlier_units(repeat: Block, bodies: Bodies) -> int | None:
    """None if their number is the same, if the repeat is new, or if its marks are no whole units.

    The operators are counted, since a diff may match the first half of one unit with the second
    half of the next.
    """
    own = {vertex for vertex in repeat.vertices if vertex.mark != "removed"}
    added = _operators(vertex for vertex in own if vertex.mark == "added")
    pieces = list(_removed_pieces(repeat, own, bodies))
    if not added and not pieces:
        return None
    units = [_operators(own.intersection(unit.vertices)) for unit in repeat.parts]
    [(usual, _)] = Counter(frozenset(unit.items()) for unit in units).most_common(1)
    unit, types = Counter(dict(usual)), {vertex.type for vertex in own}
    gained, lost = _times(added, unit), 0
    for piece in pieces:
        # The same operators at other sizes were units of a neighbouring repeat.
        times = _times(_operators(piece), unit) if all(v.type in types for v in piece) else None
        if times is None and added and not set(repeat.vertices).isdisjoint(piece):
            return None  # What was added may be what this was rewritten to.
        lost += times or 0
    if gained is None or gained in (lost, len(repeat.parts)):
        return None
    return len(repeat.parts) - gained + lost


def _operators(vertices: Iterable[Vertex]) -> _Operators:
    """How often each operator occurs. A kernel's serial number makes no difference."""
    return Counter((each.node.op, each.node.label.rstrip("0123456789_")) for each in vertices)


def _times(operators: _Operators, unit: _Operators) -> int | None:
    """How many whole units these operators are. None if any is left over."""
    times = operators.total() // max(unit.total(), 1)
    return times if operators == Counter({key: n * times for key, n in unit.items()}) else None


def _removed_pieces(repeat: Block, own: set[Vertex], bodies: Bodies) -> Iterator[list[Vertex]]:
    """The connected sets of removed vertices that touch a repeat, or stood beside its units."""
    touching = [each for vertex in own for each in (*bodies.users[vertex], *vertex.lost)]
    if repeat.kind == "parallel":
        touching += [user for v in own for source in v.sources() for user in bodies.users[source]]
    seen: set[Vertex] = set()
    for start in touching:
        if start.mark != "removed" or start in seen:
            continue
        seen.add(start)
        piece = [start]
        for vertex in piece:
            around = dict.fromkeys((*vertex.sources(), *bodies.users[vertex]))
            more = [each for each in around if each.mark == "removed" and each not in seen]
            seen.update(more)
            piece += more
        yield piece
