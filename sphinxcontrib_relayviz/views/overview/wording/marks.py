"""How a block's card shows the marks of its vertices: what a pass changed, what is highlighted."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ...graph.model import Vertex
from ...scene.cards import states_of
from ...unimported import lacking_operators
from ...wording import MARK_SIGNS, some


def states_within(vertices: Iterable[Vertex]) -> tuple[str, ...]:
    """The states of a card that holds these vertices. Any change among them is ``differs``."""
    found = {state for vertex in vertices for state in states_of(vertex)}
    return tuple(sorted({"differs" if state in MARK_SIGNS else state for state in found}))


def block_states(vertices: Sequence[Vertex]) -> tuple[str, ...]:
    """As ``states_within``, but a block that came, went or changed whole looks like such a call."""
    marks = {vertex.mark for vertex in vertices}
    whole = marks.pop() if len(marks) == 1 and marks <= MARK_SIGNS.keys() else "differs"
    return tuple(whole if state == "differs" else state for state in states_within(vertices))


def tally(vertices: Sequence[Vertex]) -> str:
    """How many of these vertices were added, removed and changed, each with its sign."""
    marks = Counter(vertex.mark for vertex in vertices)
    return "  ".join(f"{sign}{marks[mark]}" for mark, sign in MARK_SIGNS.items() if marks[mark])


def lacking_text(vertices: Iterable[Vertex]) -> str:
    """Names the operators among these that TVM does not import. Empty if there are none."""
    names = list(lacking_operators(vertex.node for vertex in vertices))
    return f"not imported: {some(names, 2)}" if names else ""
