"""A sum of products: which operator it is, and its multiply-adds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from . import moves
from .assignments import Assignment
from .contents import BufferState
from .counting import Limit, Product, points
from .terms import Term, TermTable, loads


class Factor(NamedTuple):
    """One side of the product."""

    #: Its largest load, and what is known of that buffer, with what the product does to it.
    load: Term
    contents: BufferState


def operand(term: Term, held: Callable[[Term], BufferState], step: Assignment) -> Factor:
    load = max(loads(term), key=lambda each: len(each.variables))
    contents = held(load)
    contents = replace(
        contents,
        original=contents.original or load.leaf,
        is_dilated=contents.is_dilated or moves.is_dilation(term),
        is_flipped=contents.is_flipped or moves.is_flipped(load, step.space.axes),
    )
    return Factor(load, contents)


@dataclass
class Contraction:
    """``target += data * weight``, summed over the ``reduced`` axes."""

    step: Assignment
    data: Factor
    weight: Factor
    reduced: set[int]

    def __post_init__(self) -> None:
        if not self._sliding(self.data, self.weight) and self._sliding(self.weight, self.data):
            self.data, self.weight = self.weight, self.data
        self.sliding = self._sliding(self.data, self.weight)
        self.windows = self.sliding or self.data.contents.windows
        ranks = (len(_original(each)) for each in (self.data, self.weight))
        #: How many spatial dimensions it has as a convolution.
        self.dimensions = max(0, min(len(self.windows), min(ranks) - 2, 3))
        is_reversed = self.data.contents.is_dilated or self.weight.contents.is_flipped
        self.is_transposed = is_reversed and self.dimensions > 0

    def name(self) -> str:
        if self.dimensions:
            return f"conv{self.dimensions}d" + "_transpose" * self.is_transposed
        axes = self.step.space.axes
        # In flattened buffers, windows show only in that they overlap.
        loose = any(moves.overlaps(each.load, axes) for each in (self.data, self.weight))
        return "" if loose and not self.step.is_tiled else "matmul"

    def is_partial(self) -> bool:
        """True if it may leave a part of the sum to a later one."""
        shared = self.step.target.variables & self.data.load.variables & self.weight.load.variables
        indices = (*self.data.load.args, *self.weight.load.args)
        is_split = any(
            each.variables & shared and each.variables & self.reduced for each in indices
        )
        return is_split or self.step.target.leaf.is_cache or not self.reduced

    def multiply_adds(self, repeats: set[int], table: TermTable) -> Product:
        count = points(self.step.space, list(self._limits(table)), repeats, table)
        if not self.is_transposed:
            return count
        # Its loops also multiply the zeros that spread the input out. Each true element meets
        # the weights of its own channel.
        shape = _original(self.data)
        channel = len(shape) - 1 if 1 in self.windows else 1
        return Product().times(*shape[:channel], *shape[channel + 1 :], *_original(self.weight))

    def _limits(self, table: TermTable) -> Iterator[Limit]:
        """A split or a padding may round an axis up. No index goes beyond the real data."""
        for load, contents in (self.data, self.weight):
            for dimension, (index, size) in enumerate(
                zip(load.args, load.leaf.shape, strict=False)
            ):
                if load is not self.data.load or dimension not in self.sliding:
                    yield _undivided(Limit(index, contents.sizes.get(dimension, size)), table)

    def _sliding(self, one: Factor, other: Factor) -> tuple[int, ...]:
        places = self.step.target.variables & self.step.space.axes.keys() - other.load.variables
        return moves.windows(one.load, places, self.reduced & other.load.variables)


def _undivided(limit: Limit, table: TermTable) -> Limit:
    """``k // 9 < 2`` as ``k < 18``."""
    term, bound = limit
    if term.op == "FloorDiv" and bound.op == term.args[1].op == "number":
        return Limit(term.args[0], table.number(bound.leaf * term.args[1].leaf))
    return limit


def _original(factor: Factor) -> tuple[Term, ...]:
    return (factor.contents.original or factor.load.leaf).shape
