"""What a buffer holds at one point of a function."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..algebra.axes import Change, coefficients
from ..algebra.formulas import Formula, Tensor, placing, with_axes
from ..algebra.indices import floor_div, floor_mod, highest, is_within, substituted
from ..algebra.polynomials import ZERO, Atom, Index, as_index, divided, product
from ..source.terms import BufferFacts


@dataclass(eq=False)
class Contents:
    """The formula of a buffer's element at ``coordinates``.

    It may depend on loops too, as a cache does that is filled again in each pass. It then holds
    only within those loops.
    """

    memory: BufferFacts
    shape: tuple[Index, ...]
    coordinates: tuple[Index, ...]
    formula: Formula
    #: The loops and axes around the statement that started it afresh.
    started: frozenset[int] = frozenset()
    #: The loops around the last statement to write it.
    enclosing: frozenset[int] = frozenset()
    #: The loops over which it is being reduced. Within them, it is not finished.
    reducing: frozenset[int] = frozenset()
    #: The operation by which it is reduced.
    reducer: str = ""
    #: For each loop that fills it bit by bit: the pass that writes the element at ``coordinates``.
    passes: dict[int, Index] = field(default_factory=dict)
    #: The same as one tensor, once something has read it as that.
    tensor: Tensor | None = None
    is_given: bool = False
    is_unknown: bool = False

    @property
    def outer_axes(self) -> frozenset[Atom]:
        """The axes that it depends on, other than its own."""
        return self.formula.free.difference(*(each.axes for each in self.coordinates))

    def at(self, indices: Sequence[Index]) -> Formula:
        return with_axes(self.formula, placing(self.coordinates, indices))

    def covers_less(self, indices: Sequence[Index]) -> bool:
        """True for a read of a corner of it, as crops the padding that rounded its sizes up."""
        pairs = list(zip(indices, self.shape, strict=True))
        is_plain = all(not each.axes or each.atom for each in indices)
        return is_plain and any(e.atom and e.atom.extent != size for e, size in pairs)


def is_own_pass(loop: Index, written_in: Index, placed: Change) -> bool:
    """True if the element that is read is the one that this same pass of a loop writes."""
    return substituted(written_in, placed) == loop


def reindexed(
    indices: Sequence[Index], shape: Sequence[Index], wanted: Sequence[Index]
) -> tuple[Index, ...] | None:
    """The indices of the same element in a view of another shape. None if their sizes differ."""
    if tuple(shape) == tuple(wanted):
        return tuple(indices)
    if product(shape) != product(wanted):
        return None
    flat = ZERO
    for index, size in zip(indices, shape, strict=True):
        flat = flat * size + index
    exact: list[Index] = []
    rest = flat
    for size in reversed(wanted[1:]):
        exact.insert(0, floor_mod(rest, size))
        rest = floor_div(rest, size)
    exact = [rest, *exact][: len(wanted)]
    if all(coefficients(each) is not None for each in exact):
        return tuple(exact)
    return _by_strides(flat, wanted) or tuple(exact)


def _by_strides(flat: Index, shape: Sequence[Index]) -> tuple[Index, ...] | None:
    """A flat index, with each term in the dimension whose stride it is a multiple of.

    This is for indices that we cannot prove to lie within each dimension, such as those of a
    padded window. ``naming`` checks that they do, or that a test stops them.
    """
    if any(each.number is None for each in shape) or (offset := flat.offset().number) is None:
        return None
    if coefficients(flat) is not None and is_within(flat, product(shape)):
        return None
    indices: list[Index] = []
    rest = flat - offset
    for size in reversed(shape[1:]):
        rest, own = divided(rest, size)
        indices.insert(0, own)
    indices.insert(0, rest)
    sizes = [each.number for each in shape]
    reaches = [
        (highest(each) or as_index(size - 1)).number
        for each, size in zip(indices, sizes, strict=True)
    ]
    unlike = [at for at, size in enumerate(sizes) if reaches[at] != size - 1]
    for at in reversed(range(1, len(sizes))):
        # Of the offsets that give the same element, take one that leaves the outer dimensions
        # alone, or else the one that centres the window.
        carried = round((offset + (reaches[at] - sizes[at] + 1) / 2) / sizes[at])
        if unlike == [at] or coefficients(indices[at]) is None:
            carried = 0 if unlike == [at] else offset // sizes[at]
        indices[at], offset = indices[at] + offset - sizes[at] * carried, carried
    return indices[0] + offset, *indices[1:]
