"""Pairs the vertices of two view graphs by structure."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from operator import eq

from ....graph import Node
from ...ordering import post_order
from ..effects import AFTER
from ..model import Vertex, ViewGraph
from .nests import match_loops

Key = Callable[[Vertex], Hashable]
#: Whether so many old vertices and so many new ones, all of one key, can be paired in order.
Counts = Callable[[int, int], bool]
#: A neighbour, and which operand the edge between the two is. Zero where order is of no account.
_Link = tuple[Vertex, int]

_NAMED_BY_THE_AUTHOR = frozenset({"input", "weight", "output", "stage", "block", "definition"})
#: Their edges only say what they read or call. Their notes have the rest.
_UNORDERED = frozenset({"stage", "block", "statement", "definition"})


def match(before: ViewGraph, after: ViewGraph) -> dict[Vertex, Vertex]:
    """What each vertex of ``before`` became, if it is still there."""
    successor = _Matcher(before, after).run()
    return match_loops(before, after, successor) if after.form == "nest" else successor


def is_ordered(node: Node) -> bool:
    """Whether it would be another program with the same operands in another order."""
    return node.kind not in _UNORDERED


def _identity(vertex: Vertex) -> Hashable:
    """The key that two vertices must share to be paired at all."""
    node = vertex.node
    kind = "input" if node.kind == "weight" else node.kind
    # An edge cannot pass between functions that stand apart, so neither may a match.
    home = vertex.region.outermost
    return kind, node.op, node.label, home.function.kind == "tir", home.root or home.function.name


def _appearance(vertex: Vertex) -> Hashable:
    node = vertex.node
    return tuple(node.attrs.items()), node.type, node.value, node.notes


def _held_operands(vertex: Vertex) -> Hashable:
    name = vertex.node.name if vertex.node.kind in ("input", "weight") else ""
    return name, *(
        each.member
        if isinstance(node := each.source, Vertex)
        else (node.name * (node.kind == "weight"), node.type, node.value, node.content, each.member)
        for each in vertex.operands
        if each.role != AFTER
    )


def _given_name(vertex: Vertex) -> Hashable:
    """A key from the names that the author gave, or None. Generated names would mislead."""
    node = vertex.node
    if node.kind in _NAMED_BY_THE_AUTHOR:
        return _identity(vertex), node.name
    weights = tuple(weight.name for _, weight in vertex.folded() if weight.kind == "weight")
    return (_identity(vertex), weights) if any(weights) else None


def _sources(vertex: Vertex) -> list[Vertex]:
    """Without the edges of mere order, which shift whenever a call with effects comes or goes."""
    return [s for role, s, _ in vertex.operands if isinstance(s, Vertex) and role != AFTER]


def _one_each(old: int, new: int) -> bool:
    return old == new == 1


def _numbered(vertices: Iterable[Vertex], key: Key) -> dict[Vertex, int]:
    """A number for each vertex, which those of equal key share."""
    numbers: dict[Hashable, int] = {}
    return {vertex: numbers.setdefault(key(vertex), len(numbers)) for vertex in vertices}


class _Matcher:
    """Pairs the surest vertices first, and grows the match outwards along the edges."""

    def __init__(self, before: ViewGraph, after: ViewGraph) -> None:
        self.before = before.vertices
        #: The vertices that may be unpaired yet.
        self.old, self.new = before.vertices, after.vertices
        self.sources = {vertex: _sources(vertex) for vertex in (*self.old, *self.new)}
        self.order = post_order(self.sources, self.sources)
        self.above: dict[Vertex, list[_Link]] = {}
        self.below: dict[Vertex, list[_Link]] = {vertex: [] for vertex in self.sources}
        for vertex, sources in self.sources.items():
            ordered = is_ordered(vertex.node)
            self.above[vertex] = [(each, at if ordered else 0) for at, each in enumerate(sources)]
            for source, position in self.above[vertex]:
                self.below[source].append((vertex, position))
        # From the loosest likeness to the closest.
        self.identity = _numbered(self.order, _identity)
        self.look = _numbered(self.order, lambda v: (self.identity[v], _appearance(v)))
        self.exact = _numbered(self.order, lambda v: (self.look[v], _held_operands(v)))
        self.successor: dict[Vertex, Vertex] = {}
        self.earlier: dict[Vertex, Vertex] = {}

    def run(self) -> dict[Vertex, Vertex]:
        upstream = self._summarise(self.order, self.above, self.exact)
        self._pair(self.old, self.new, _given_name, _one_each)
        self._pair(self.old, self.new, upstream.get, _one_each)
        self._grow(self.successor, self.exact.get, _one_each)
        if self._narrow():
            self._pair_the_rest(upstream)
        if len(self.successor) < len(self.before):
            self._keep_first_duplicates(upstream)
        return self.successor

    def _pair_the_rest(self, upstream: dict[Vertex, int]) -> None:
        # Equal branches are told apart by what they lead to.
        for seed in (upstream, self.exact):
            downstream = self._summarise(self.order[::-1], self.below, seed)
            self._pair_twins({v: (upstream[v], downstream[v]) for v in self.order}.get)
        self._pair(self.old, self.new, downstream.get, _one_each)
        self._grow(self.successor, self.exact.get, eq)
        self._pair_twins(upstream.get)
        for likeness in (self.exact, self.look, self.identity):
            if self._narrow():
                self._grow(self.successor, likeness.get)
                self._pair_by_ancestor(likeness.get)

    def _keep_first_duplicates(self, upstream: dict[Vertex, int]) -> None:
        """Where a pass merged equal computations, the first is the one that stays, as in TVM."""
        place = {vertex: at for at, vertex in enumerate(self.before)}
        kept: dict[int, list[Vertex]] = defaultdict(list)
        for old in self.successor:
            kept[upstream[old]].append(old)
        # Backwards, so that a whole duplicated branch changes over, from its end.
        for gone in (each for each in reversed(self.before) if each not in self.successor):
            uses = {(self.successor.get(user), at) for user, at in self.below[gone]}
            for old in kept.get(upstream[gone], ()):
                new = self.successor[old]
                if place[old] > place[gone] and not uses.isdisjoint(self.below[new]):
                    self.successor[gone], self.earlier[new] = self.successor.pop(old), gone
                    kept[upstream[gone]].remove(old)
                    kept[upstream[gone]].append(gone)
                    break

    def _narrow(self) -> bool:
        """Keep only the vertices that may still find a partner. False if there are none."""
        old = [vertex for vertex in self.old if vertex not in self.successor]
        new = [vertex for vertex in self.new if vertex not in self.earlier]
        shared = {self.identity[v] for v in old} & {self.identity[v] for v in new}
        self.old = [vertex for vertex in old if self.identity[vertex] in shared]
        self.new = [vertex for vertex in new if self.identity[vertex] in shared]
        return bool(shared)

    def _summarise(
        self, order: list[Vertex], links: dict[Vertex, list[_Link]], seed: dict[Vertex, int]
    ) -> dict[Vertex, int]:
        """A number that two vertices share if all that their links lead to is the same too."""
        numbers: dict[Hashable, int] = {}
        summary: dict[Vertex, int] = {}
        for vertex in order:
            beyond = sorted([(at, summary.get(near, -1)) for near, at in links[vertex]])
            summary[vertex] = numbers.setdefault((seed[vertex], *beyond), len(numbers))
        return summary

    def _pair_twins(self, key: Key) -> None:
        """Pair vertices of equal key one by one, so that each choice settles its whole branch."""
        candidates: dict[Hashable, deque[Vertex]] = defaultdict(deque)
        for new in self.new:
            if new not in self.earlier:
                candidates[key(new)].append(new)
        for old in self.old:
            if old in self.successor or not (twins := candidates.get(key(old))):
                continue
            while twins and twins[0] in self.earlier:
                twins.popleft()
            if twins:
                new = next((each for each in twins if self._fits(old, each)), twins[0])
                self.successor[old], self.earlier[new] = new, old
                self._grow([old], self.exact.get, _one_each)

    def _fits(self, old: Vertex, new: Vertex) -> bool:
        """Whether ``new`` is free, and has the neighbours of ``old`` that are paired so far."""
        return new not in self.earlier and all(
            {self.successor[near] for near, _ in links[old] if near in self.successor}
            == {near for near, _ in links[new] if near in self.earlier}
            for links in (self.above, self.below)
        )

    def _pair_by_ancestor(self, key: Key) -> None:
        """Pair the vertices that lie between two changes, by their nearest matched ancestor."""
        anchor: dict[Vertex, Vertex | None] = {}
        distance: dict[Vertex, int] = defaultdict(int)
        for vertex in self.order:
            if self._is_paired(vertex):
                anchor[vertex] = self.successor.get(vertex, vertex)
            elif source := next(filter(anchor.get, self.sources[vertex]), None):
                anchor[vertex], distance[vertex] = anchor[source], distance[source] + 1
        # As many on each side are the same ones, shifted. Otherwise one was replaced in place.
        stages: list[tuple[Key, Counts | None]] = [
            (lambda v: (anchor.get(v), key(v)), eq),
            (lambda v: (anchor.get(v), distance[v], key(v)), None),
            (lambda v: (anchor.get(v), key(v)), None),
        ]
        for stage, when in stages:
            self._grow(self._pair(self.old, self.new, stage, when), key)

    def _grow(self, starts: Iterable[Vertex], key: Key, when: Counts | None = None) -> None:
        """Pair the neighbours of pairs, from the old vertices ``starts`` outwards."""
        pending = deque(starts)
        while pending:
            old = pending.popleft()
            for links in (self.above, self.below):
                olds = {near: at for near, at in links[old] if near not in self.successor}
                if not olds:
                    continue
                news = dict(links[self.successor[old]])
                in_place = {near: (key(near), at) for near, at in (olds | news).items()}
                pending += self._pair(olds, news, in_place.get, when)
                if when is not _one_each:
                    pending += self._pair(olds, news, key, when)

    def _is_paired(self, vertex: Vertex) -> bool:
        return vertex in self.successor or vertex in self.earlier

    def _pair(
        self, olds: Iterable[Vertex], news: Iterable[Vertex], key: Key, when: Counts | None = None
    ) -> list[Vertex]:
        """Pair unmatched vertices of equal key, in order. Returns each new pair's old one."""
        groups: dict[Hashable, tuple[list[Vertex], list[Vertex]]] = defaultdict(lambda: ([], []))
        for side, vertices in enumerate((olds, news)):
            for vertex in vertices:
                if not self._is_paired(vertex) and (value := key(vertex)) is not None:
                    groups[value][side].append(vertex)
        paired = []
        for old_vertices, new_vertices in groups.values():
            if when and not when(len(old_vertices), len(new_vertices)):
                continue
            for old, new in zip(old_vertices, new_vertices, strict=False):
                self.successor[old], self.earlier[new] = new, old
                paired.append(old)
        return paired
