"""Gives each reader of a buffer its last writer as the operand, and keeps effects in order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from ....graph import Type
from ..model import Operand, Region, Vertex
from . import AFTER, ALSO, INTO
from .memory import Extent, Memory, results_in_place
from .results import has_no_result, written_type

#: The branches that something is in, outermost first: the id of an `if`, and which of its own.
Branches = tuple[tuple[int, int], ...]


class Site(NamedTuple):
    """Where a vertex comes from in the graph."""

    #: For each operand, the position of the node's input that it is, or is a member of.
    inputs: Sequence[int] = ()
    branches: Branches = ()


class _Access(NamedTuple):
    vertex: Vertex
    extent: Extent
    #: For a write: the member of the vertex's result that holds what it wrote.
    member: str = ""


def wire_effects(vertices: Sequence[Vertex], sites: Mapping[Vertex, Site]) -> None:
    """The vertices are in program order, with the operands that the program gives them."""
    functions: dict[Region, list[Vertex]] = defaultdict(list)
    captured: dict[Region | None, list[Operand]] = defaultdict(list)
    for vertex in vertices:
        functions[home := vertex.region.outermost].append(vertex)
        for operand in vertex.operands if home.function.parent is not None else ():
            if isinstance(operand.source, Vertex) and operand.source.region.outermost is not home:
                captured[home].append(operand)
    for body in functions.values():
        if any(
            v.node.writes or v.node.may_write or v.node.effect not in ("", "view") for v in body
        ):
            wiring = _Wiring(body, sites, captured)
            for vertex in body:
                wiring.add(vertex)


class _Wiring:
    def __init__(
        self,
        body: Sequence[Vertex],
        sites: Mapping[Vertex, Site],
        captured: Mapping[Region | None, list[Operand]],
    ) -> None:
        self._sites, self._captured = sites, captured
        self._used = {each for v in body if v.node.effect != "free" for each in v.sources()}
        self._memory = Memory()
        self._times: dict[Vertex, int] = {}
        #: For each vertex, a bit for itself and for each that it already comes after.
        self._ancestors: dict[Vertex, int] = {}
        #: The same without bookkeeping: the overview hides that, so no real order may rest on it.
        self._real_ancestors: dict[Vertex, int] = {}
        # By the memory's owner. Each list is in program order.
        self._writes: dict[int, list[_Access]] = defaultdict(list)
        self._doubts: dict[int, list[_Access]] = defaultdict(list)
        self._uses: dict[int, list[_Access]] = defaultdict(list)
        self._impure: list[Vertex] = []
        #: The writes in each branch, which its `if` takes over.
        self._in_branch: dict[tuple[int, int], list[_Access]] = defaultdict(list)

    def add(self, vertex: Vertex) -> None:
        node, site = vertex.node, self._sites[vertex]
        self._times[vertex] = len(self._times)
        given = list(vertex.operands)
        extents = [self._memory.extents(each) for each in given]
        sure = [at for at, origin in enumerate(site.inputs) if origin in node.writes]
        unsure = [at for at, origin in enumerate(site.inputs) if origin in node.may_write]
        self._memory.declare(vertex, {site.inputs[at]: given[at] for at in sure})

        extra: list[Operand] = []
        before: list[Vertex] = []
        empty = {at for at in (*sure, *unsure) if self._is_empty(vertex, extents[at])}
        for at in range(len(given)):
            if node.effect == "free" or (at not in empty and at in (*sure, *unsure)):
                before += self._users(vertex, extents[at])
            if at in empty:
                vertex.operands[at] = given[at]._replace(role=INTO)
            elif node.effect not in ("free", "place"):
                extra += self._read(vertex, at, extents[at])
                before += self._last(self._doubts, vertex, extents[at])
        taken_over = self._join_branches(vertex, extra, before)
        if node.effect == "impure" or node.may_write or node.kind == "output":
            before += self._latest_impure(vertex)
            self._impure.append(vertex)
        if node.kind == "output":
            before += self._visible_outside()
        self._link(vertex, extra, before)

        for extent in (extent for each in extents for extent in each):
            self._uses[extent.owner].append(_Access(vertex, extent))
        # An empty buffer can get its contents from nowhere else, however opaque the call.
        filled = sorted({*sure, *empty})
        members = self._results(
            vertex, [given[at] for at in filled], [site.inputs[at] for at in filled]
        )
        for at, member in zip(filled, members, strict=True):
            taken_over += [_Access(vertex, extent, member) for extent in extents[at]]
        for write in taken_over:
            self._writes[write.extent.owner].append(write)
            if site.branches:
                self._in_branch[site.branches[-1]].append(write)
        for extent in (extent for at in unsure if at not in empty for extent in extents[at]):
            self._doubts[extent.owner].append(_Access(vertex, extent))
        # An impure closure may write into whatever it has captured.
        for operand in self._captured.get(vertex.opens, ()) if node.effect == "impure" else ():
            for extent in self._memory.extents(operand):
                self._doubts[extent.owner].append(_Access(vertex, extent))

    def _read(self, vertex: Vertex, at: int, extents: list[Extent]) -> list[Operand]:
        """Point the operand at its last writer, and return any others that it draws on."""
        operand = vertex.operands[at]
        source = operand.source
        since = -1
        if isinstance(source, Vertex) and source.node.kind != "weight":
            since = self._times.get(source, -1)
        if vertex.node.effect != "view" and self._is_empty(vertex, extents):
            since = -1  # It reads whatever an earlier tensor left in the storage.
        writers: list[Operand] = []
        is_covered = False
        for extent in extents:
            for write in self._since(self._writes, vertex, extent, since):
                writers.append(Operand(ALSO, write.vertex, write.member))
                if is_covered := write.extent.covers(extent):
                    break
        holds_several = isinstance(source, Vertex) and source.node.kind in ("tuple", "if")
        if not writers or len(extents) > 1 or holds_several:
            return writers
        vertex.operands[at] = writers[0]._replace(role=operand.role)
        matters = not source.node.is_bookkeeping if isinstance(source, Vertex) else not is_covered
        return writers[1:] + [operand._replace(role=ALSO)] * matters

    def _is_empty(self, vertex: Vertex, extents: list[Extent]) -> bool:
        return bool(extents) and all(
            each.made_by is not None
            and not any(self._since(self._writes, vertex, each, self._times[each.made_by]))
            for each in extents
        )

    def _since(
        self, accesses: dict[int, list[_Access]], vertex: Vertex, extent: Extent, time: int = -1
    ) -> Iterator[_Access]:
        """Those that touch the extent after that time and may run before the vertex, last first."""
        branches = self._sites[vertex].branches
        for access in reversed(accesses.get(extent.owner, ())):
            if self._times[access.vertex] <= time:
                return
            theirs = self._sites[access.vertex].branches
            # Once a branch has ended, its `if` stands for its writes.
            is_seen = accesses is not self._writes or branches[: len(theirs)] == theirs
            if is_seen and access.extent.overlaps(extent) and not _exclude(branches, theirs):
                yield access

    def _last(
        self, accesses: dict[int, list[_Access]], vertex: Vertex, extents: list[Extent]
    ) -> list[Vertex]:
        found = (next(self._since(accesses, vertex, extent), None) for extent in extents)
        return [access.vertex for access in found if access]

    def _users(self, vertex: Vertex, extents: list[Extent]) -> Iterator[Vertex]:
        """What has used the memory since it was last written, and so must be done with it."""
        for extent in extents:
            write = next(self._since(self._writes, vertex, extent), None)
            made = self._times[extent.made_by] if extent.made_by else -1
            time = self._times[write.vertex] - 1 if write and write.extent.covers(extent) else made
            for use in self._since(self._uses, vertex, extent, max(time, made)):
                if use.vertex.node.effect != "free":
                    yield use.vertex

    def _latest_impure(self, vertex: Vertex) -> list[Vertex]:
        branches = self._sites[vertex].branches
        for each in reversed(self._impure):
            theirs = self._sites[each].branches
            if branches[: len(theirs)] == theirs:
                return [each]
        return []

    def _join_branches(
        self, vertex: Vertex, extra: list[Operand], before: list[Vertex]
    ) -> list[_Access]:
        """An `if` comes after the effects in its branches, and is the source of what they wrote."""
        writes = []
        for index in range(len(vertex.node.branches)):
            branch = (vertex.position or 0, index)
            for write in self._in_branch.pop(branch, ()):
                extra.append(Operand(ALSO, write.vertex, write.member))
                if write.extent.made_by is None or branch not in self._branches(
                    write.extent.made_by
                ):
                    writes.append(_Access(vertex, write.extent))
            before += [each for each in self._impure if self._branches(each)[-1:] == (branch,)][-1:]
        if vertex.node.branches and any(each in self._impure for each in before):
            before += self._latest_impure(vertex)
            self._impure.append(vertex)
        return writes

    def _branches(self, vertex: Vertex) -> Branches:
        return self._sites[vertex].branches

    def _visible_outside(self) -> Iterator[Vertex]:
        """The writes into memory that the function did not make: its caller can see those."""
        for writes in self._writes.values():
            yield from (each.vertex for each in writes if each.extent.made_by is None)

    def _link(self, vertex: Vertex, extra: list[Operand], before: Iterable[Vertex]) -> None:
        """Add the operands that its other edges do not imply."""
        is_bookkeeping = vertex.node.is_bookkeeping
        known = self._ancestors if is_bookkeeping else self._real_ancestors
        implied = self._joined(known, vertex)
        ordered = sorted(set(before), key=self._times.__getitem__, reverse=True)
        after = (each for each in ordered if is_bookkeeping or not each.node.is_bookkeeping)
        for operand in [*extra, *(Operand(AFTER, each) for each in after)]:
            source = operand.source
            if not isinstance(source, Vertex) or source not in self._times:
                vertex.operands.append(operand)
            elif not implied >> self._times[source] & 1:
                vertex.operands.append(operand)
                implied |= known.get(source, 0)
        self._ancestors[vertex] = self._joined(self._ancestors, vertex)
        if not is_bookkeeping:
            self._real_ancestors[vertex] = implied

    def _joined(self, ancestors: dict[Vertex, int], vertex: Vertex) -> int:
        own = 1 << self._times[vertex]
        return reduce(or_, (ancestors.get(source, 0) for source in vertex.sources()), own)

    def _results(self, vertex: Vertex, written: list[Operand], inputs: list[int]) -> list[str]:
        """Which member of its result each written operand becomes."""
        # A packed function is declared to return an Object, also when nothing comes of it.
        is_ignored = vertex not in self._used and vertex.type == Type("other", text="Object")
        if written and (is_ignored or has_no_result(vertex)):
            vertex.type = written_type(written)
            return [f".{index}" * (len(written) > 1) for index in range(len(written))]
        in_place = results_in_place(vertex.node)
        return [in_place.get(each, "") for each in inputs]


def _exclude(one: Branches, other: Branches) -> bool:
    """Whether they are different branches of one `if`."""
    return any(a[0] == b[0] and a != b for a, b in zip(one, other, strict=False))
