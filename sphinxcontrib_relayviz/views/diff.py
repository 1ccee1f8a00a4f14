"""Match two flows by structure, and mark what was added, removed and changed."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from operator import eq

from .families import order_matters
from .flow import Cell, Flow, Operand, Region
from .ordering import post_order

Key = Callable[[Cell], Hashable]
#: Whether so many old cells and so many new ones, all of one key, can be paired in order.
Sure = Callable[[int, int], bool]


def diff(before: Flow, after: Flow) -> Flow:
    """``after``, marked, with the removed cells of ``before`` put back. Takes over both."""
    matcher = _Matcher(before, after)
    matcher.run()
    successor, earlier = matcher.successor, matcher.earlier
    for cell in after.cells:
        if cell not in earlier:
            cell.mark = "added"
        elif _differs(earlier[cell], cell) or _rewired(earlier[cell], cell, successor, earlier):
            cell.mark, cell.was = "changed", earlier[cell]
    regions = _match_regions(before, after, successor)

    # Each removed cell goes after the last survivor that came before it.
    removed_after: dict[Cell | None, list[Cell]] = defaultdict(list)
    survivor = None
    for cell in before.cells:
        if cell in successor:
            survivor = successor[cell]
            # In a nest, an edge says where a card stands, and it stands in one place.
            if after.form != "nest":
                survivor.operands += [Operand("", s) for s in cell.sources() if s not in successor]
            continue
        cell.mark = "removed"
        cell.region = regions.get(cell.region, cell.region)
        cell.opens = cell.opens and regions.get(cell.opens, cell.opens)
        cell.operands = [
            Operand(role, successor.get(source, source) if isinstance(source, Cell) else source)
            for role, source, _ in cell.operands
        ]
        removed_after[survivor].append(cell)
    cells = removed_after[None]
    for cell in after.cells:
        cells += (cell, *removed_after[cell])
    return Flow(cells, after.form, successor)


def _identity(cell: Cell) -> Hashable:
    """What must be equal for two cells to be the same thing, changed or not."""
    node = cell.node
    kind = "input" if node.kind == "weight" else node.kind
    # An edge cannot pass between functions that stand apart, so neither may a match.
    home = cell.region.outermost
    return kind, node.op, node.label, home.function.kind == "tir", home.root or home.function.name


def _appearance(cell: Cell) -> Hashable:
    node = cell.node
    return _identity(cell), tuple(node.attrs.items()), node.type, node.value, node.notes


def _with_operands(cell: Cell) -> Hashable:
    name = cell.node.name if cell.node.kind in ("input", "weight") else ""
    return _appearance(cell), name, tuple((n.name, n.type, n.value) for _, n in cell.folded())


def _by_name(cell: Cell) -> Hashable:
    """A key for the cells that a name pins down, or None. Generated names would mislead."""
    node, function = cell.node, cell.region.outermost
    if node.kind in ("input", "weight", "output", "stage", "block", "definition"):
        return _identity(cell), node.name, function.root or function.function.name
    weights = tuple(weight.name for _, weight in cell.folded() if weight.kind == "weight")
    return (_identity(cell), weights) if weights else None


def _one_each(old: int, new: int) -> bool:
    return old == new == 1


def _differs(old: Cell, new: Cell) -> bool:
    if old.node.type is None or new.node.type is None:
        # A type that has only now been inferred is no change.
        looks_changed = (old.node.attrs, old.node.notes) != (new.node.attrs, new.node.notes)
    else:
        looks_changed = _appearance(old) != _appearance(new)
    old_values, new_values = (
        [node.value for _, node in cell.folded() if node.value is not None] for cell in (old, new)
    )
    return looks_changed or (len(old_values) == len(new_values) and old_values != new_values)


def _rewired(old: Cell, new: Cell, successor: dict[Cell, Cell], earlier: dict[Cell, Cell]) -> bool:
    """Whether it takes other operands, though none of them came or went."""
    had, has = [successor.get(source) for source in old.sources()], new.sources()
    if len(had) != len(has) or None in had or not all(source in earlier for source in has):
        return False
    return had != has if order_matters(new.node) else Counter(had) != Counter(has)


class _Matcher:
    """Pairs the surest cells first, and grows the match outwards along the edges."""

    def __init__(self, before: Flow, after: Flow) -> None:
        self.flows = before, after
        self.users = before.users() | after.users()
        self.sources = {cell: cell.sources() for cell in self.users}
        self.successor: dict[Cell, Cell] = {}
        self.earlier: dict[Cell, Cell] = {}

    def run(self) -> None:
        before, after = self.flows
        self._pair(before.cells, after.cells, _by_name, _one_each)
        # Where one of two equal branches was edited, only their far ends tell which.
        history = self._histories().get
        self._pair(before.cells, after.cells, history, eq)
        self._grow(_with_operands, eq)
        self._pair(before.cells, after.cells, history)
        for key in (_with_operands, _appearance, _identity):
            self._grow(key)
            self._pair_stranded(key)

    def _histories(self) -> dict[Cell, int]:
        """A number that two cells share if all that lies upstream of them is the same too."""
        numbers: dict[Hashable, int] = {}
        history: dict[Cell, int] = {}
        for cell in post_order(self.sources, self.sources):
            key = _with_operands(cell), tuple(history.get(s) for s in self.sources[cell])
            history[cell] = numbers.setdefault(key, len(numbers))
        return history

    def _pair_stranded(self, key: Key) -> None:
        """Cells cut off by changes on both sides still share their nearest matched ancestor."""
        before, after = self.flows
        anchor: dict[Cell, Cell | None] = {}
        distance: dict[Cell, int] = defaultdict(int)
        for cell in post_order(self.sources, self.sources):
            if self._matched(cell):
                anchor[cell] = self.successor.get(cell, cell)
            elif source := next(filter(anchor.get, self.sources[cell]), None):
                anchor[cell], distance[cell] = anchor[source], distance[source] + 1
        # As many on each side are the same ones, shifted. Otherwise one was replaced in place.
        self._pair(before.cells, after.cells, lambda c: (anchor.get(c), key(c)), eq)
        self._grow(key)
        self._pair(before.cells, after.cells, lambda c: (anchor.get(c), distance[c], key(c)))
        self._grow(key)
        self._pair(before.cells, after.cells, lambda c: (anchor.get(c), key(c)))
        self._grow(key)

    def _grow(self, key: Key, sure: Sure | None = None) -> None:
        pending = deque(self.successor)
        while pending:
            old = pending.popleft()
            new = self.successor[old]
            pending += self._pair(self.sources[old], self.sources[new], key, sure)
            pending += self._pair(self.users[old], self.users[new], key, sure)

    def _matched(self, cell: Cell) -> bool:
        return cell in self.successor or cell in self.earlier

    def _pair(
        self, olds: Iterable[Cell], news: Iterable[Cell], key: Key, sure: Sure | None = None
    ) -> list[Cell]:
        """Pair unmatched cells of equal key, in order. Returns the old cell of each new pair."""
        groups: dict[Hashable, tuple[list[Cell], list[Cell]]] = defaultdict(lambda: ([], []))
        for side, cells in enumerate((olds, news)):
            for cell in dict.fromkeys(cells):
                if not self._matched(cell) and (value := key(cell)) is not None:
                    groups[value][side].append(cell)
        paired = []
        for old_cells, new_cells in groups.values():
            if sure and not sure(len(old_cells), len(new_cells)):
                continue
            for old, new in zip(old_cells, new_cells, strict=False):
                self.successor[old], self.earlier[new] = new, old
                paired.append(old)
        return paired


def _match_regions(before: Flow, after: Flow, successor: dict[Cell, Cell]) -> dict[Region, Region]:
    """Pair the functions that hold the same cells, and mark the others."""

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
    for old_cell, new_cell in successor.items():
        for old in old_cell.region.lineage():
            for new in new_cell.region.lineage():
                if old not in matched and new not in taken and identity(old) == identity(new):
                    matched[old] = new
                    taken.add(new)
    for new in new_regions:
        new.mark = "" if new in taken else "added"
    for old in old_regions:
        old.mark = "removed"
        old.parent = old.parent and matched.get(old.parent, old.parent)
    return matched
