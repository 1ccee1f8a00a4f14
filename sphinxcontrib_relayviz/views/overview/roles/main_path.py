"""Finds the main path: all that follows a heavy operator, and what leads up to the first ones.

A mask also comes from an input and ends in a result. What tells it from the main path is that it
does no heavy work itself, and joins values that have been through some.
"""

from collections.abc import Sequence

from ...graph.model import SINKS, Vertex
from ..operations import PLUMBING, is_index
from .dependence import Dependence


def find_main_path(live: Sequence[Vertex], known: Dependence) -> set[Vertex]:
    """The vertices on the main path. ``live`` has those that count, each after its sources."""
    if not any(known.is_data.values()):
        return {vertex for vertex in live if not vertex.node.is_bookkeeping}
    return _Search(live, known).main_path()


class _Search:
    def __init__(self, live: Sequence[Vertex], known: Dependence) -> None:
        self._live, self._is_live, self._known = live, set(live), known
        #: The heavy vertices, and the data that is computed from them.
        self._after_heavy: set[Vertex] = set()
        #: For data before any heavy work: how many operators in a row have worked on it alone.
        self._run_lengths: dict[Vertex, int] = {}
        for vertex in live:
            self._note_progress(vertex)
        self._main = set(self._after_heavy)
        #: The results, and what goes into one with no tensor of data on the way.
        self._results: set[Vertex] = set()
        #: The data on the main path that reads nothing that has been through heavy work.
        self._leading: set[Vertex] = set()

    def main_path(self) -> set[Vertex]:
        for vertex in reversed(self._live):
            if not vertex.node.is_bookkeeping:
                self._decide_by_users(vertex)
        for vertex in self._live:
            # A branch with no weights, as a pool beside convolutions. Indices make masks instead.
            follows = not self._leading.isdisjoint(self._known.sources[vertex])
            if follows and self._is_early_data(vertex):
                self._main.add(vertex)
                self._leading.add(vertex)
        return self._main

    def _is_early_data(self, vertex: Vertex) -> bool:
        """Whether it is a tensor of real numbers from an input, before any heavy work."""
        is_early = self._known.is_data[vertex] and vertex not in self._after_heavy
        return is_early and not is_index(vertex.type)

    def _note_progress(self, vertex: Vertex) -> None:
        known, lengths = self._known, self._run_lengths
        sources = known.sources[vertex]
        follows = known.is_data[vertex] and not self._after_heavy.isdisjoint(sources)
        if follows or vertex in known.heavy:
            self._after_heavy.add(vertex)
        elif self._is_early_data(vertex):
            before = [lengths[s] for s in sources if s in lengths and len(known.users[s]) == 1]
            if before:
                lengths[vertex] = max(before) + (0 if known.names[vertex] <= PLUMBING else 1)
            elif vertex.is_input:
                lengths[vertex] = 0

    def _decide_by_users(self, vertex: Vertex) -> None:
        """Put a vertex on the main path or take it off, now that its users have been decided."""
        known, users = self._known, self._users(vertex)
        is_data, is_last = known.is_data[vertex], not known.users[vertex]
        ends_in_result = is_last or not self._results.isdisjoint(users)
        if vertex.node.kind in SINKS or (ends_in_result and not is_data):
            self._results.add(vertex)
            self._main.add(vertex)
        elif vertex.is_input and vertex.type and vertex.type.kind == "other" and users:
            return  # A handle, as of a cache, is no data.
        elif is_data and (ends_in_result or self._leads_in(vertex, users)):
            self._main.add(vertex)
        elif vertex not in known.heavy and self._main.isdisjoint(users):
            self._main.discard(vertex)
        if is_data and vertex in self._main and self._after_heavy.isdisjoint(known.sources[vertex]):
            self._leading.add(vertex)

    def _users(self, vertex: Vertex) -> list[Vertex]:
        users = [user for user in self._known.users[vertex] if user in self._is_live]
        if vertex.is_input and len(users) > 1:
            # A cache that is handed back as it came is none the more on the main path.
            return [user for user in users if user.node.kind not in SINKS]
        return users

    def _leads_in(self, vertex: Vertex, users: list[Vertex]) -> bool:
        """Whether it leads up to a first layer, or is a stream of its own that joins later."""
        if not self._leading.isdisjoint(users):
            return True
        joins_later = len(users) == 1 and users[0] in self._after_heavy
        return joins_later and self._run_lengths.get(vertex, 0) > 1
