"""The pictures that a reader can step to, for each value of a fixed loop."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from .accesses import Accesses
from .model import GridPicture, ServedValues
from .reach import TooLarge
from .shifts import Shifts, shifts_of

#: A slider has no more positions than this that a hand or a key would ever reach.
_MOST_VALUES = 4096
#: A pattern takes milliseconds to draw, and its new cells add to the page. A diagram's fixed loops
#: share these limits, which keep that under a second and some tens of kB.
_MOST_PATTERNS, _MOST_NEW_CELLS = 96, 200_000


class LoopPicture(NamedTuple):
    """The picture at one value of a fixed loop, which may serve for others."""

    loop: str
    value: int
    picture: GridPicture


def loop_pictures(accesses: Accesses) -> Iterator[LoopPicture]:
    """For each fixed loop, pictures that serve an unbroken run of values around the drawn one."""
    loops = [name for name in accesses.choice.fixed if len(accesses.nest.values(name)) > 1]
    for name in loops:
        yield from _pictures(accesses, name, len(loops))


def _pictures(accesses: Accesses, name: str, sharing: int) -> Iterator[LoopPicture]:
    choice, footprints = accesses.choice, accesses.footprints
    values = _around(accesses.nest.values(name), choice.fixed[name])
    shifts = shifts_of(accesses.nest, choice, name, values, list(footprints))
    alike: dict[Hashable, list[int]] = {}
    for position, pattern in enumerate(shifts.patterns):
        alike.setdefault(pattern, []).append(position)
    seen = {touches for each in footprints.values() for touches in each.touches.values()}
    drawn: dict[int, GridPicture] = {}
    cells, stop = 0, len(values)
    for positions in alike.values():
        # The greatest value has the longest numbers, so its picture has room for the others'.
        last = max(positions, key=values.__getitem__)
        at_last = choice._replace(fixed={**choice.fixed, name: values[last]})
        try:
            if len(drawn) >= _MOST_PATTERNS // sharing or cells > _MOST_NEW_CELLS // sharing:
                raise TooLarge
            found = accesses.footprints_at(at_last)
        except TooLarge:
            stop = positions[0]
            break
        new = {touches for each in found.values() for touches in each.touches.values()} - seen
        seen |= new
        cells += sum(len(each.set_of) for each in new)
        drawn[last] = accesses.picture_at(at_last, found, {})
    for last, picture in drawn.items():
        positions = [each for each in alike[shifts.patterns[last]] if each < stop]
        served = _served(accesses, values, shifts, sorted(positions, key=values.__getitem__), last)
        yield LoopPicture(name, values[last], picture.serving(served))


def _around(values: range, drawn: int) -> list[int]:
    """The other values, in the order in which they are offered: those after ``drawn`` first."""
    after = range(drawn + 1, values.stop)[: _MOST_VALUES - 1]
    return [*after, *range(drawn - 1, values.start - 1, -1)[: _MOST_VALUES - 1 - len(after)]]


def _served(
    accesses: Accesses, values: Sequence[int], shifts: Shifts, positions: Sequence[int], own: int
) -> ServedValues:
    """``positions`` are among ``values``, and ``own`` is that of the picture itself."""
    buffers = accesses.nest.kernel.buffers
    moves = {
        buffers[buffer].name: [[each[at] - each[own] for at in positions] for each in origins]
        for buffer, origins in shifts.origins.items()
    }
    return ServedValues([values[at] for at in positions], moves)
