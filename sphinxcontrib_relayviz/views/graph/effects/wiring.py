"""Gives each reader of a buffer its last writer as the operand, and keeps effects in order."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain
from operator import or_
from typing import NamedTuple

from ....graph import Type
from ..model import Operand, Region, Vertex
from . import AFTER, ALSO, INTO, data_operands
from .history import Branches, History
from .memory import Memory, Stretch, makes_closure, results_in_place
from .results import has_no_result, written_type


class Site(NamedTuple):
    """Where a vertex comes from in the graph."""

    #: For each operand, the position of the node's input that it is, or is a member of.
    inputs: Sequence[int] = ()
    branches: Branches = ()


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
            _mark_size_arithmetic(body)


def _mark_size_arithmetic(body: Sequence[Vertex]) -> None:
    """Relay works out the sizes of its allocations with kernels, which are bookkeeping too."""
    sizes: set[Vertex] = set()
    data: set[Vertex] = set()
    for vertex in reversed(body):
        node, result = vertex.node, vertex.type
        is_size = result and result.dtype.startswith("int") and len(result.shape or ()) < 2
        if (
            is_size
            and vertex in sizes
            and vertex not in data
            and node.kind == "op"
            and not node.effect
        ):
            vertex.node = node = replace(node, effect="shapes")
        if node.effect in ("allocate", "place") or (node.effect == "shapes" and vertex in sizes):
            sizes.update(s for _, s, _ in data_operands(vertex) if isinstance(s, Vertex))
        elif not node.is_bookkeeping:
            data.update(vertex.sources())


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
        self._history = History()
        self._times = self._history.times
        #: For each vertex, a bit for itself and for each that it already comes after.
        self._ancestors: dict[Vertex, int] = {}
        #: The same without bookkeeping: the overview hides that, so no real order may rest on it.
        self._real_ancestors: dict[Vertex, int] = {}

    def add(self, vertex: Vertex) -> None:
        node, site, history = vertex.node, self._sites[vertex], self._history
        history.begin(vertex, here := site.branches)
        given = list(vertex.operands)
        stretches = [self._memory.stretches(each) for each in given]
        sure = [at for at, origin in enumerate(site.inputs) if origin in node.writes]
        unsure = [at for at, origin in enumerate(site.inputs) if origin in node.may_write]
        self._memory.declare(vertex, {site.inputs[at]: given[at] for at in sure})
        own = [(*here, (vertex.position or 0, index)) for index in range(len(node.branches))]

        extra: list[Operand] = []
        before: list[Vertex] = []
        empty = {at for at in (*sure, *unsure) if history.is_empty(stretches[at], here)}
        for at, origin in enumerate(site.inputs):
            if node.effect == "free" or at in (*sure, *unsure):
                before += history.users(stretches[at], here)
            if at in empty:
                vertex.operands[at] = given[at]._replace(role=INTO)
            elif origin or node.effect not in ("free", "place"):
                # A branch's result is read at the end of that branch.
                where = own[origin - 1] if 0 < origin <= len(own) else here
                extra += self._read(vertex, at, stretches[at], where)
                before += history.last_doubts(stretches[at], where)

        # An `if` comes after the effects in its branches, and is the source of what they wrote.
        within = [write for branch in own for write in history.writes_in(branch)]
        extra += (Operand(ALSO, w.vertex, w.member) for w in within if history.outlives(w))
        impure = [each for branch in own for each in history.last_impure(branch, inherited=False)]
        if impure or node.effect == "impure" or node.may_write or node.kind == "output":
            before += [*impure, *history.last_impure(here)]
            history.add_impure(vertex)
        if node.kind == "output":
            before += history.writers_for_caller()
        self._link(vertex, extra, before)
        for at in empty if not node.is_bookkeeping else ():
            self._order_reuse(vertex, stretches[at], here)

        # An empty buffer can get its contents from nowhere else, however opaque the call.
        filled = sorted({*sure, *empty})
        members = self._results(vertex, [(given[at], site.inputs[at]) for at in filled])
        for at, member in zip(filled, members, strict=True):
            history.add_writes(vertex, stretches[at], member)
        history.add_writes(vertex, [each.stretch for each in within], "")
        history.add_uses(vertex, chain.from_iterable(stretches))
        history.add_doubts(vertex, (e for at in unsure if at not in empty for e in stretches[at]))
        # An impure closure may write into whatever it has captured.
        for operand in self._captured.get(vertex.opens, ()) if node.effect == "impure" else ():
            history.add_doubts(vertex, self._memory.stretches(operand))

    def _read(
        self, vertex: Vertex, at: int, stretches: list[Stretch], where: Branches
    ) -> list[Operand]:
        """Point the operand at its last writer, and return any others that it draws on."""
        operand = vertex.operands[at]
        source = operand.source
        since = -1
        if isinstance(source, Vertex) and source.node.kind != "weight":
            since = self._times.get(source, -1)
        if vertex.node.effect != "view" and self._history.is_empty(stretches, where):
            since = -1  # It reads whatever an earlier tensor left in the storage.
        writers: list[Operand] = []
        is_covered = False
        for stretch in stretches:
            for write in self._history.writes(stretch, where, since):
                writers.append(Operand(ALSO, write.vertex, write.member))
                if is_covered := write.stretch.covers(stretch):
                    break
        holds_several = isinstance(source, Vertex) and (
            source.node.kind in ("tuple", "if") or makes_closure(source.node)
        )
        if not writers or len(stretches) > 1 or holds_several:
            return writers
        vertex.operands[at] = writers[0]._replace(role=operand.role)
        matters = not source.node.is_bookkeeping if isinstance(source, Vertex) else not is_covered
        return writers[1:] + [operand._replace(role=ALSO)] * matters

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

    def _order_reuse(self, writer: Vertex, stretches: list[Stretch], where: Branches) -> None:
        """A tensor in used storage is placed once the earlier ones there are done with.

        The edge ends at the placing, so that the overview shows the model's dataflow alone.
        """
        implied = self._real_ancestors[writer]
        for stretch in stretches:
            place = stretch.made_by
            if place is None or place.node.effect != "place":
                continue
            for user in self._history.earlier_users(stretch, where):
                if not user.node.is_bookkeeping and not implied >> self._times[user] & 1:
                    place.operands.append(Operand(AFTER, user))
                    implied |= self._real_ancestors[user]

    def _joined(self, ancestors: dict[Vertex, int], vertex: Vertex) -> int:
        own = 1 << self._times[vertex]
        return reduce(or_, (ancestors.get(source, 0) for source in vertex.sources()), own)

    def _results(self, vertex: Vertex, written: list[tuple[Operand, int]]) -> list[str]:
        """Which member of its result each written operand, given with its input, becomes."""
        # A packed function is declared to return an Object, also when nothing comes of it.
        is_ignored = vertex not in self._used and vertex.type == Type("other", text="Object")
        if written and (is_ignored or has_no_result(vertex)) and not vertex.node.is_bookkeeping:
            vertex.type = written_type([operand for operand, _ in written])
            return [f".{index}" * (len(written) > 1) for index in range(len(written))]
        in_place = results_in_place(vertex.node)
        return [in_place.get(origin, "") for _, origin in written]
