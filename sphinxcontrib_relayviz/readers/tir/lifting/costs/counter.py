"""Finds the sums of products among a function's assignments, and counts their multiply-adds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from types import MappingProxyType
from typing import Any, NamedTuple

from .....graph import Dim
from ..source.spaces import Assignment
from ..source.terms import Term, TermTable, flattened, loads
from .factors import Factors
from .gaps import Gaps
from .points import Limit, Product, UncountableError, points, total
from .sums import addends, written_out


class _History(NamedTuple):
    """What counting needs to know of how a buffer got its contents."""

    #: The axes around the statement that started it afresh.
    axes: frozenset[int] = frozenset()
    #: The loops and axes with which it varies.
    depends: frozenset[int] = frozenset()
    #: For each dimension that is padded at its end, the size without the padding.
    sizes: Mapping[int, Term] = MappingProxyType({})
    #: True if it holds a constant, or a sum that started from one.
    is_sum: bool = False
    #: The assignment that gave it a single product, which may be the first term of a sum.
    first_term: Assignment | None = None


class Counter:
    """The multiply-adds of each statement or TE operation."""

    def __init__(self, table: TermTable) -> None:
        self.table = table
        self._products: dict[Any, list[Product]] = defaultdict(list)
        self._uncounted: dict[Any, str] = {}
        self._histories: dict[int, _History] = defaultdict(_History)
        #: The last assignment to each scalar variable, until a sum takes it.
        self._scalars: dict[Term, Assignment] = {}
        self._shared_loops: set[int] = set()
        self._factors, self._gaps = Factors(), Gaps()
        #: For each sum over data with gaps that we could not count: how often its loops run.
        self._with_zeros: dict[Any, Fraction] = {}

    def count(self, assignments: Sequence[Assignment], carrying: set[int]) -> None:
        """``carrying`` has the loops that hand a value on from one pass to the next."""
        bound = (
            each.space.enclosing - each.space.unbound for each in assignments if each.space.loops
        )
        self._shared_loops = set().union(*bound) - carrying
        for assignment in assignments:
            if assignment.is_counted:
                self._add(assignment)

    def set_count(self, origin: Any, count: Product) -> None:
        """Count a statement as its operator does, in place of by its loops."""
        if origin in self._with_zeros:
            # Data whose gaps were not recognised gives an operator with a stride of 1.
            if count.estimate() >= self._with_zeros[origin]:
                return
            self._uncounted.pop(origin, None)
        self._products[origin] = [count]

    def mark_uncounted(self, origin: Any, cause: str) -> None:
        self._uncounted[origin] = cause

    def take(self, origins: Iterable[Any]) -> tuple[Dim, str]:
        """The multiply-adds of some statements, and why there may be more. Each is given once."""
        origins = list(origins) if self._products or self._uncounted else []
        found = (product for each in origins for product in self._products.pop(each, ()))
        causes = [self._uncounted.pop(each) for each in origins if each in self._uncounted]
        return total(found, self.table), causes[0] if causes else ""

    def _add(self, store: Assignment) -> None:
        target, before = store.target, self._histories[store.target.leaf.key]
        sources = loads(store.value)
        used = store.value.variables | target.variables
        depends = used.union(
            *(self.table.behind.get(axis, ()) for axis in used),
            *(self._histories[each.leaf.key].depends for each in sources),
        )
        if self._add_products(store, before, depends):
            self._add_first_term(before.first_term, store)
            after = before._replace(sizes={}, first_term=None)
            self._factors.forget(target.leaf.key)
            self._gaps.forget(target.leaf.key)
        else:
            sizes = self._sizes(store, sources[0]) if len(sources) == 1 else {}
            first = store if len(sources) == 2 and self._factors.of(store.value) else None
            self._factors.note(store, sources)
            self._gaps.note(store, sources)
            after = _History(frozenset(store.space.axes), frozenset(), sizes, not sources, first)
        if not any(self._is_axis(each) for each in target.variables):
            self._scalars[target] = store
        self._histories[target.leaf.key] = after._replace(depends=depends)

    def _add_first_term(self, first: Assignment | None, rest: Assignment) -> None:
        """Count ``c = a[0] * b[0]`` where a loop goes on to add the other terms of that sum."""
        if first and (factors := self._factors.of(first.value)):
            buffers = [{load.leaf.key for load in loads(each.value)} for each in (first, rest)]
            if buffers[0] <= buffers[1]:
                self._add_product(first, factors, set(), set())

    def _is_axis(self, variable: int) -> bool:
        return not self.table.names[variable]

    def _add_products(self, store: Assignment, before: _History, depends: frozenset[int]) -> bool:
        """Count the products that an assignment sums. True if it adds them to a running sum."""
        terms = list(addends(store.value))
        others = [each for each in terms if store.target not in loads(each[0])]
        reduced = store.space.axes.keys() - store.target.variables - before.axes
        # With its loops unrolled, a reduction is a run of statements that follows a constant.
        is_unrolled = before.is_sum and any(term is store.target for term, _ in terms)
        is_running = 0 < len(others) < len(terms) and bool(reduced or is_unrolled)
        # `compute_at` may have a block compute the same thing again in each pass of its consumer.
        repeats = store.space.unbound & before.axes & self._shared_loops - depends
        for term, is_certain in others if is_running else written_out(others):
            if (scalar := self._scalars.pop(term, None)) and scalar.space.axes == store.space.axes:
                term = scalar.value
            factors = self._factors.of(term)
            if not (factors or (is_running and self._factors.is_stored_product(term, store))):
                continue
            if not is_certain:
                self._uncounted[store.origin] = "a choice between sums"
            elif is_running and self._gaps.are_in(store.value):
                self._add_product_with_gaps(store, factors)
            else:
                self._add_product(store, factors, set(repeats if is_running else ()), reduced)
        return is_running

    def _add_product_with_gaps(self, store: Assignment, factors: tuple[Term, Term] | None) -> None:
        if count := factors and self._gaps.transposed_count(store, factors):
            self._products[store.origin].append(count)
        else:
            self._uncounted[store.origin] = "a convolution over inserted zeros"
            self._with_zeros[store.origin] = Product().times(*store.space.axes.values()).estimate()

    def _add_product(
        self,
        store: Assignment,
        factors: tuple[Term, Term] | None,
        repeats: set[int],
        reduced: set[int],
    ) -> None:
        """Count each point of the assignment. It has no ``factors`` if it reads a product."""
        main = [max(loads(each), key=lambda load: len(load.variables)) for each in factors or ()]
        limits = [
            limit
            for load, other in zip(main, main[::-1], strict=True)
            for limit in self._limits(load, store.target.variables - other.variables, reduced)
        ]
        try:
            self._products[store.origin].append(points(store.space, limits, repeats, self.table))
        except UncountableError as error:
            self._uncounted[store.origin] = str(error)

    def _limits(self, load: Term, places: frozenset[int], taps: set[int]) -> Iterator[Limit]:
        """Where a factor's real data ends, since a split or a padding may round an axis up.

        The padding of a convolution's window is no such rounding: it counts.
        """
        sizes = self._histories[load.leaf.key].sizes
        for dimension, (index, size) in enumerate(zip(load.args, load.leaf.shape, strict=False)):
            if not (index.variables & places and index.variables & taps):
                yield self._undivided(index, sizes.get(dimension, size))

    def _undivided(self, index: Term, bound: Term) -> Limit:
        """The limit ``index < bound``, with ``k // 9 < 2`` spelled as ``k < 18``."""
        if index.op == "FloorDiv" and bound.op == index.args[1].op == "number":
            return Limit(index.args[0], self.table.number(bound.leaf * index.args[1].leaf))
        return Limit(index, bound)

    def _sizes(self, store: Assignment, load: Term) -> dict[int, Term]:
        """For a copy: the size of each dimension without the padding at its end."""
        target, value, sizes = store.target, store.value, {}
        if value.op == "Select" and not value.args[0].has_load and not value.args[2].has_load:
            for test in flattened(value.args[0], "And"):
                is_bound = test.op == "LT" and not test.args[1].variables & store.space.axes.keys()
                if is_bound and test.args[0] in target.args:
                    sizes[target.args.index(test.args[0])] = test.args[1]
        for dimension, size in self._histories[load.leaf.key].sizes.items():
            for place, index in enumerate(target.args):
                if dimension < len(load.args) and index.variables == load.args[dimension].variables:
                    sizes.setdefault(place, size)
        return sizes
