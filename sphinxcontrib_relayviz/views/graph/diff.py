"""Match two view graphs by structure, and mark what was added, removed and changed."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from operator import eq

from ..families import order_matters
from ..ordering import post_order
from .model import Operand, Region, Vertex, ViewGraph

Key = Callable[[Vertex], Hashable]
#: Whether so many old vertices and so many new ones, all of one key, can be paired in order.
Counts = Callable[[int, int], bool]


def diff(before: ViewGraph, after: ViewGraph) -> ViewGraph:
    """``after``, marked, with the removed vertices of ``before`` put back. Alters both."""
    matcher = _Matcher(before, after)
    matcher.run()
    successor, earlier = matcher.successor, matcher.earlier
    for vertex in after.vertices:
        if vertex not in earlier:
            vertex.mark = "added"
        elif _differs(earlier[vertex], vertex) or _rewired(
            earlier[vertex], vertex, successor, earlier
        ):
            vertex.mark, vertex.was = "changed", earlier[vertex]
    regions = _match_regions(before, after, successor)

    # Each removed vertex goes after the last survivor that came before it.
    removed_after: dict[Vertex | None, list[Vertex]] = defaultdict(list)
    survivor = None
    for vertex in before.vertices:
        if vertex in successor:
            survivor = successor[vertex]
            # In a nest, an edge says where a card stands, and it stands in one place.
            if after.form != "nest":
                survivor.operands += [
                    Operand("", s) for s in vertex.sources() if s not in successor
                ]
            continue
        vertex.mark = "removed"
        vertex.region = regions.get(vertex.region, vertex.region)
        vertex.opens = vertex.opens and regions.get(vertex.opens, vertex.opens)
        vertex.operands = [
            Operand(role, successor.get(source, source) if isinstance(source, Vertex) else source)
            for role, source, _ in vertex.operands
        ]
        removed_after[survivor].append(vertex)
    vertices = removed_after[None]
    for vertex in after.vertices:
        vertices += (vertex, *removed_after[vertex])
    return ViewGraph(vertices, after.form, successor)


def _identity(vertex: Vertex) -> Hashable:
    """The key that two vertices must share to be paired at all."""
    node = vertex.node
    kind = "input" if node.kind == "weight" else node.kind
    # An edge cannot pass between functions that stand apart, so neither may a match.
    home = vertex.region.outermost
    return kind, node.op, node.label, home.function.kind == "tir", home.root or home.function.name


def _appearance(vertex: Vertex) -> Hashable:
    node = vertex.node
    return _identity(vertex), tuple(node.attrs.items()), node.type, node.value, node.notes


def _with_operands(vertex: Vertex) -> Hashable:
    name = vertex.node.name if vertex.node.kind in ("input", "weight") else ""
    return _appearance(vertex), name, tuple((n.name, n.type, n.value) for _, n in vertex.folded())


def _by_name(vertex: Vertex) -> Hashable:
    """A key from the names that the author gave, or None. Generated names would mislead."""
    node, function = vertex.node, vertex.region.outermost
    if node.kind in ("input", "weight", "output", "stage", "block", "definition"):
        return _identity(vertex), node.name, function.root or function.function.name
    weights = tuple(weight.name for _, weight in vertex.folded() if weight.kind == "weight")
    return (_identity(vertex), weights) if weights else None


def _one_each(old: int, new: int) -> bool:
    return old == new == 1


def _differs(old: Vertex, new: Vertex) -> bool:
    if old.node.type is None or new.node.type is None:
        # A type that has only now been inferred is no change.
        looks_changed = (old.node.attrs, old.node.notes) != (new.node.attrs, new.node.notes)
    else:
        looks_changed = _appearance(old) != _appearance(new)
    old_values, new_values = (
        [node.value for _, node in vertex.folded() if node.value is not None]
        for vertex in (old, new)
    )
    return looks_changed or (len(old_values) == len(new_values) and old_values != new_values)


def _rewired(
    old: Vertex, new: Vertex, successor: dict[Vertex, Vertex], earlier: dict[Vertex, Vertex]
) -> bool:
    """Whether it takes other operands, though none of them came or went."""
    had, has = [successor.get(source) for source in old.sources()], new.sources()
    if len(had) != len(has) or None in had or not all(source in earlier for source in has):
        return False
    return had != has if order_matters(new.node) else Counter(had) != Counter(has)


class _Matcher:
    """Pairs the surest vertices first, and grows the match outwards along the edges."""

    def __init__(self, before: ViewGraph, after: ViewGraph) -> None:
        self.view_graphs = before, after
        self.users = before.users() | after.users()
        self.sources = {vertex: vertex.sources() for vertex in self.users}
        self.successor: dict[Vertex, Vertex] = {}
        self.earlier: dict[Vertex, Vertex] = {}

    def run(self) -> None:
        before, after = self.view_graphs
        self._pair(before.vertices, after.vertices, _by_name, _one_each)
        # Where one of two equal branches was edited, only their far ends tell which.
        ancestry = self._ancestries().get
        self._pair(before.vertices, after.vertices, ancestry, eq)
        self._grow(_with_operands, eq)
        self._pair(before.vertices, after.vertices, ancestry)
        for key in (_with_operands, _appearance, _identity):
            self._grow(key)
            self._pair_by_ancestor(key)

    def _ancestries(self) -> dict[Vertex, int]:
        """A number that two vertices share if all that lies upstream of them is the same too."""
        numbers: dict[Hashable, int] = {}
        ancestry: dict[Vertex, int] = {}
        for vertex in post_order(self.sources, self.sources):
            key = _with_operands(vertex), tuple(ancestry.get(s) for s in self.sources[vertex])
            ancestry[vertex] = numbers.setdefault(key, len(numbers))
        return ancestry

    def _pair_by_ancestor(self, key: Key) -> None:
        """Pair the vertices that lie between two changes, by their nearest matched ancestor."""
        before, after = self.view_graphs
        anchor: dict[Vertex, Vertex | None] = {}
        distance: dict[Vertex, int] = defaultdict(int)
        for vertex in post_order(self.sources, self.sources):
            if self._matched(vertex):
                anchor[vertex] = self.successor.get(vertex, vertex)
            elif source := next(filter(anchor.get, self.sources[vertex]), None):
                anchor[vertex], distance[vertex] = anchor[source], distance[source] + 1
        # As many on each side are the same ones, shifted. Otherwise one was replaced in place.
        self._pair(before.vertices, after.vertices, lambda v: (anchor.get(v), key(v)), eq)
        self._grow(key)
        self._pair(before.vertices, after.vertices, lambda v: (anchor.get(v), distance[v], key(v)))
        self._grow(key)
        self._pair(before.vertices, after.vertices, lambda v: (anchor.get(v), key(v)))
        self._grow(key)

    def _grow(self, key: Key, when: Counts | None = None) -> None:
        pending = deque(self.successor)
        while pending:
            old = pending.popleft()
            new = self.successor[old]
            pending += self._pair(self.sources[old], self.sources[new], key, when)
            pending += self._pair(self.users[old], self.users[new], key, when)

    def _matched(self, vertex: Vertex) -> bool:
        return vertex in self.successor or vertex in self.earlier

    def _pair(
        self, olds: Iterable[Vertex], news: Iterable[Vertex], key: Key, when: Counts | None = None
    ) -> list[Vertex]:
        """Pair unmatched vertices of equal key, in order. Returns each new pair's old one."""
        groups: dict[Hashable, tuple[list[Vertex], list[Vertex]]] = defaultdict(lambda: ([], []))
        for side, vertices in enumerate((olds, news)):
            for vertex in dict.fromkeys(vertices):
                if not self._matched(vertex) and (value := key(vertex)) is not None:
                    groups[value][side].append(vertex)
        paired = []
        for old_vertices, new_vertices in groups.values():
            if when and not when(len(old_vertices), len(new_vertices)):
                continue
            for old, new in zip(old_vertices, new_vertices, strict=False):
                self.successor[old], self.earlier[new] = new, old
                paired.append(old)
        return paired


def _match_regions(
    before: ViewGraph, after: ViewGraph, successor: dict[Vertex, Vertex]
) -> dict[Region, Region]:
    """Pair the functions that hold the same vertices, and mark the others."""

    def identity(region: Region) -> Hashable:
        return region.root, region.function.kind, region.function.composite, region.function.backend

    old_regions, new_regions = before.regions(), after.regions()
    named = {(identity(new), new.function.name): new for new in new_regions if not new.parent}
    matched = {
        old: named[key]
        for old in old_regions
        if not old.parent
        and (old.root or old.function.name)
        and (key := (identity(old), old.function.name)) in named
    }
    taken = set(matched.values())
    for old_vertex, new_vertex in successor.items():
        for old in old_vertex.region.lineage():
            for new in new_vertex.region.lineage():
                if old not in matched and new not in taken and identity(old) == identity(new):
                    matched[old] = new
                    taken.add(new)
    for new in new_regions:
        new.mark = "" if new in taken else "added"
    for old in old_regions:
        old.mark = "removed"
        old.parent = old.parent and matched.get(old.parent, old.parent)
    return matched
