"""Tells which terms are products of two tensors, also where a buffer holds the product."""

import math
from typing import NamedTuple

from ..source.spaces import Assignment
from ..source.terms import Term, extent_of, loads
from .points import step_of
from .sums import unscaled


class _Span(NamedTuple):
    """The strides within one dimension of a buffer that an axis goes through."""

    dimension: int
    least: int
    #: The first that it does not reach.
    end: float

    def meets(self, other: "_Span") -> bool:
        is_apart = self.end <= other.least or other.end <= self.least
        return self.dimension == other.dimension and not is_apart


class _Product(NamedTuple):
    """A buffer that holds the elementwise product of two tensors."""

    #: For each factor, where in the buffer it varies. Empty if that is not known.
    varying: tuple[list[_Span], ...]


class Factors:
    """Learns from a function's assignments, in their order."""

    def __init__(self) -> None:
        #: For a buffer that is a pointwise function of others, those from which it all starts.
        self._roots: dict[int, frozenset[int]] = {}
        self._products: dict[int, _Product] = {}

    def note(self, store: Assignment, sources: list[Term]) -> None:
        """Learn from an assignment that is no sum. ``sources`` are the loads in its value."""
        target, key = store.target, store.target.leaf.key
        product = self._product_in(store)
        # What is broadcast, such as a row's mean, makes no other tensor of it.
        whole = [each for each in sources if not each.variables < target.variables]
        is_pointwise = whole and all(each.args == target.args for each in whole)
        roots = frozenset().union(*map(self._roots_of, whole)) if is_pointwise else None
        self.forget(key)
        if roots:
            self._roots[key] = roots
        if product:
            self._products[key] = product

    def forget(self, key: int) -> None:
        self._roots.pop(key, None)
        self._products.pop(key, None)

    def of(self, addend: Term) -> tuple[Term, Term] | None:
        """The two tensors that an addend multiplies.

        None for one alone, and for two functions of the same element, as in ``x * sigmoid(x)``.
        """
        product = unscaled(addend)
        if product.op != "Mul":
            return None
        left, right = map(unscaled, product.args)
        return None if self._elements_in(left) == self._elements_in(right) else (left, right)

    def is_stored_product(self, addend: Term, store: Assignment) -> bool:
        """Whether an addend of a running sum reads a product that was stored before.

        Both its factors must vary along the sum, unlike an image and a scale for each channel.
        """
        if addend.op != "load" or not (product := self._products.get(addend.leaf.key)):
            return False
        if summed := _spans(addend, addend.variables - store.target.variables, store):
            return all(any(a.meets(b) for a in each for b in summed) for each in product.varying)
        # An unrolled sum has numbers in place of its axis.
        return addend.args != store.target.args

    def _roots_of(self, load: Term) -> frozenset[int]:
        return self._roots.get(load.leaf.key) or frozenset([load.leaf.key])

    def _elements_in(self, factor: Term) -> set[tuple[int, tuple[Term, ...]]]:
        """The buffer and indices of each element that it is a function of, but broadcast ones."""
        found = loads(factor)
        whole = (e for e in found if not any(e.variables < other.variables for other in found))
        return {(root, load.args) for load in whole for root in self._roots_of(load)}

    def _product_in(self, store: Assignment) -> _Product | None:
        value, indices = unscaled(store.value), store.target.args
        if value.op == "load" and (copied := self._products.get(value.leaf.key)):
            return copied if value.args == indices else _Product(())
        if not (factors := self.of(value)):
            return None
        varying = tuple(_spans(store.target, each.variables, store) for each in factors)
        return _Product(varying) if all(varying) else None


def _spans(element: Term, axes: frozenset[int], store: Assignment) -> list[_Span]:
    """Where in its buffer an element of the assignment moves with these axes."""
    spans = []
    for dimension, index in enumerate(element.args):
        for axis in index.variables & axes & store.space.axes.keys():
            stride = abs(step_of(index, axis) or 0)
            end = stride * extent_of(store.space.axes[axis]) if stride else math.inf
            spans.append(_Span(dimension, stride or 1, end))
    return spans
