"""What a function has done to memory so far, as each of its branches sees it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..model import Vertex
from .memory import Stretch

#: The branches that something is in, outermost first: the id of an `if`, and which of its own.
Branches = tuple[tuple[int, int], ...]


class MemoryAccess(NamedTuple):
    vertex: Vertex
    stretch: Stretch
    #: For a write: the member of the vertex's result that holds what it wrote.
    member: str = ""


class History:
    def __init__(self) -> None:
        #: Each vertex's place in program order.
        self.times: dict[Vertex, int] = {}
        self._branches: dict[Vertex, Branches] = {}
        # By the memory's owner. Each list is in program order.
        self._writes: dict[int, list[MemoryAccess]] = defaultdict(list)
        self._doubts: dict[int, list[MemoryAccess]] = defaultdict(list)
        self._uses: dict[int, list[MemoryAccess]] = defaultdict(list)
        #: The offsets at which each piece of memory is used.
        self._starts: dict[int, set[float]] = defaultdict(set)
        self._writes_in: dict[Branches, list[MemoryAccess]] = defaultdict(list)
        self._last_impure: dict[Branches, Vertex] = {}

    def begin(self, vertex: Vertex, branches: Branches) -> None:
        self.times[vertex] = len(self.times)
        self._branches[vertex] = branches

    def add_writes(self, vertex: Vertex, stretches: Iterable[Stretch], member: str) -> None:
        for stretch in stretches:
            self._writes[stretch.owner].append(write := MemoryAccess(vertex, stretch, member))
            self._writes_in[self._branches[vertex]].append(write)

    def add_doubts(self, vertex: Vertex, stretches: Iterable[Stretch]) -> None:
        """It may have written into these."""
        for stretch in stretches:
            self._doubts[stretch.owner].append(MemoryAccess(vertex, stretch))

    def add_uses(self, vertex: Vertex, stretches: Iterable[Stretch]) -> None:
        for stretch in stretches if vertex.node.effect != "free" else ():
            self._uses[stretch.owner].append(MemoryAccess(vertex, stretch))
            self._starts[stretch.owner].add(stretch.start)

    def add_impure(self, vertex: Vertex) -> None:
        self._last_impure[self._branches[vertex]] = vertex

    def writes(self, stretch: Stretch, where: Branches, since: int = -1) -> Iterator[MemoryAccess]:
        """The last first. Once a branch has ended, its `if` stands for its writes."""
        for write in self._since(self._writes, stretch, where, since):
            theirs = self._branches[write.vertex]
            if where[: len(theirs)] == theirs:
                yield write

    def writes_in(self, branch: Branches) -> list[MemoryAccess]:
        return self._writes_in[branch][::-1]

    def outlives(self, write: MemoryAccess) -> bool:
        """Whether the memory was there before the branch that writes into it."""
        maker = write.stretch.made_by
        return maker is None or self._branches[maker] != self._branches[write.vertex]

    def writers_for_caller(self) -> Iterator[Vertex]:
        """Those that write into memory that the function did not make."""
        return (each.vertex for each in self._writes_in[()] if each.stretch.made_by is None)

    def is_empty(self, stretches: list[Stretch], where: Branches) -> bool:
        return bool(stretches) and all(
            each.made_by is not None and not any(self.writes(each, where, self.times[each.made_by]))
            for each in stretches
        )

    def last_doubts(self, stretches: list[Stretch], where: Branches) -> list[Vertex]:
        found = (next(self._since(self._doubts, each, where, -1), None) for each in stretches)
        return [doubt.vertex for doubt in found if doubt]

    def users(self, stretches: list[Stretch], where: Branches) -> Iterator[Vertex]:
        """What has used the memory since it was last written, and so must be done with it."""
        for stretch in stretches:
            since = self.times[stretch.made_by] if stretch.made_by else -1
            write = next(self.writes(stretch, where, since), None)
            if write and write.stretch.covers(stretch):
                since = self.times[write.vertex] - 1
            yield from (use.vertex for use in self._since(self._uses, stretch, where, since))

    def earlier_users(self, stretch: Stretch, where: Branches) -> Iterator[Vertex]:
        """What used the same bytes before a tensor was placed in them, the last first."""
        assert stretch.made_by
        placed = self.times[stretch.made_by]
        last = next(self.writes(stretch, where), None)
        # Tensors at one offset all overlap, so the last one's writer has waited for the others.
        is_enough = last and (last.stretch.covers(stretch) or len(self._starts[stretch.owner]) == 1)
        since = self.times[last.vertex] - 1 if last and is_enough else -1
        uses = self._since(self._uses, stretch, where, since)
        return (use.vertex for use in uses if self.times[use.vertex] < placed)

    def last_impure(self, where: Branches, inherited: bool = True) -> list[Vertex]:
        """In that branch or, if it has none and may inherit one, in those around it."""
        around = (where[:depth] for depth in range(len(where), -1, -1)) if inherited else [where]
        return [self._last_impure[each] for each in around if each in self._last_impure][:1]

    def _since(
        self, accesses: dict[int, list[MemoryAccess]], stretch: Stretch, where: Branches, time: int
    ) -> Iterator[MemoryAccess]:
        """Those that touch the stretch after that time, but for those of a branch not taken."""
        for access in reversed(accesses.get(stretch.owner, ())):
            if self.times[access.vertex] <= time:
                return
            pairs = zip(where, self._branches[access.vertex], strict=False)
            if access.stretch.overlaps(stretch) and not any(
                a[0] == b[0] and a != b for a, b in pairs
            ):
                yield access
