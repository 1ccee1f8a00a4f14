"""Who reads and who writes each element of one buffer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from operator import mul
from typing import NamedTuple

from ...indexing import Access, Layout
from .formulas import Bound
from .nest import Choice, Nest
from .places import Places, places, replica_count
from .reach import MOST_POINTS, Reach, TooLarge, reach, spans
from .window import Window, is_small

#: An element's touches are a set of bits. These two come before those of the owners: it is
#: touched outside of the colouring loop; and it may be touched, which is not known.
UNOWNED, DOUBTFUL = 1, 2
FIRST_OWNER = 2


@dataclass(frozen=True, eq=False)
class Touches:
    """The touches of each element of a window. Equal ones are mostly the same object."""

    #: The distinct sets of bits, of which the first is empty, and each element's position in those.
    sets: tuple[int, ...]
    set_of: tuple[int, ...]

    def equals(self, other: Touches) -> bool:
        return (self.sets, self.set_of) == (other.sets, other.set_of)


class Footprint(NamedTuple):
    window: Window
    #: What would be drawn if there were room.
    wanted: Window
    #: By ``Access.use``, in the order of the first of each.
    touches: Mapping[str, Touches]
    #: Why some touches are not known, by use.
    doubts: Mapping[str, Sequence[str]]
    #: True if an access certainly lies outside of the buffer.
    is_out_of_bounds: bool


def hull(nest: Nest, accesses: Sequence[Access], choice: Choice) -> Window | None:
    """The box around all that some accesses of one buffer can touch. None if they touch nothing."""
    shape = nest.shape(accesses[0].buffer)
    if any(each.place for each in accesses) or is_small(shape):
        return Window.whole(shape)
    boxes = [
        [range(max(e.start, 0), min(e.stop, size)) for e, size in zip(found, shape, strict=True)]
        for each in accesses
        if each.indices and (found := spans(each.indices, nest.iterations(each, choice).space))
    ]
    if not (boxes := [box for box in boxes if all(box)]):
        return None
    sides = zip(*boxes, strict=True)
    return Window(
        shape, tuple(range(min(e.start for e in s), max(e.stop for e in s)) for s in sides)
    )


#: What is drawn of a large buffer of which no element is known to be touched.
_CORNER_CELLS, _CORNER_SIDE = 64, 8


def footprint(nest: Nest, buffer: int, choice: Choice, window: Window | None = None) -> Footprint:
    """Raises TooLarge."""
    accesses, shape = [each for each in nest.accesses if each.buffer == buffer], nest.shape(buffer)
    wanted = window or hull(nest, accesses, choice)
    wanted = wanted or Window.whole(shape).cropped(_CORNER_CELLS, _CORNER_SIDE)
    window = wanted.cropped()
    reached: dict[str, list[tuple[Reach | None, int, Places | None]]] = {}
    doubts: dict[str, list[str]] = {}
    for access in accesses:
        iterations = nest.iterations(access, choice)
        layout = nest.kernel.buffers[buffer].layout
        held = _places(nest, layout, window) if access.place and layout else None
        if held:
            indices = [Bound(access.place.get(name, "0"), None, None) for name in held.names]
        else:
            indices = [
                Bound(f"{index} - {values.start}", 0, len(values) - 1)
                for index, values in zip(access.indices, window.ranges, strict=False)
            ]
        found = reach(indices, iterations.conditions, iterations.owner or "0", iterations.space)
        flag = DOUBTFUL if iterations.doubt else 0 if iterations.owner else UNOWNED
        is_anywhere = found.owners and shape and not indices
        reached.setdefault(access.use, []).append((None if is_anywhere else found, flag, held))
        if iterations.doubt and found.owners:
            doubts.setdefault(access.use, []).append(iterations.doubt)
    touches = {use: _merged(tuple(dict.fromkeys(e)), window.sizes) for use, e in reached.items()}
    strays = any(_strays(nest, each, choice) for each in accesses)
    return Footprint(window, wanted, touches, doubts, strays)


def _places(nest: Nest, layout: Layout, window: Window) -> Places:
    if window.size * replica_count(layout, nest.symbols) > MOST_POINTS:
        raise TooLarge
    return places(layout, window, tuple(nest.symbols.items()))


def _strays(nest: Nest, access: Access, choice: Choice) -> bool:
    iterations = nest.iterations(access, choice)
    if iterations.doubt or not access.indices:
        return False
    outside = [
        bound
        for index, size, span in zip(
            access.indices,
            nest.shape(access.buffer),
            spans(access.indices, iterations.space),
            strict=True,
        )
        for bound in (Bound(index, None, -1), Bound(index, size, None))
        if span and (span[0] < 0 if bound.least is None else span[-1] >= size)
    ]
    return any(
        reach([], [e, *iterations.conditions], "0", iterations.space).owners for e in outside
    )


@lru_cache(maxsize=64)
def _merged(
    reached: tuple[tuple[Reach | None, int, Places | None], ...], sizes: tuple[int, ...]
) -> Touches:
    """Each entry is what an access reaches, or None for anything; its flag; and its layout."""
    strides = [prod(sizes[at + 1 :]) for at in range(len(sizes))]
    bits = [0] * prod(sizes)
    for found, flag, held in reached:
        if found is None:
            bits = [each | DOUBTFUL for each in bits]
            continue
        for point, owners in found.owners.items():
            elements = held.elements_at(point) if held else (sum(map(mul, point, strides)),)
            for element in elements:
                bits[element] |= flag or owners << FIRST_OWNER
    numbers = {each: number for number, each in enumerate(dict.fromkeys([0, *bits]))}
    return Touches(tuple(numbers), tuple(map(numbers.__getitem__, bits)))
