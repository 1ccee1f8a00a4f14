"""A kernel's loops by name, and the iterations of one access when some of them are fixed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import prod
from typing import NamedTuple

from ...indexing import Access, Formula, Indexing, variables_in
from .colours import Colouring
from .formulas import Bound, as_bounds
from .kernels import is_drawable, missing_symbols, plain_name, require_symbols, sizes
from .reach import Space, spans

#: Enough values of a long loop to show its pattern, with a colour and a label for each.
SHORTENED = 32


class Choice(NamedTuple):
    """What one picture of accesses shows."""

    #: By name: the loops that have one value.
    fixed: Mapping[str, int]
    #: The names of the loops that colour it.
    colours: tuple[str, ...]
    #: The names of the loops of which only the first ``SHORTENED`` values are taken.
    shortened: tuple[str, ...] = ()


class Iterations(NamedTuple):
    """Those in which an access happens."""

    space: Space
    conditions: list[Bound]
    #: The number of the colour of each. Empty if it is not within all the loops that colour.
    owner: Formula
    doubt: str


class Nest:
    """Loops of one name count as one, as do the loops that are bound to one thread's index."""

    def __init__(self, kernel: Indexing, symbols: dict[str, int]) -> None:
        self.kernel, self.symbols = kernel, symbols
        drawn = [each for each in kernel.accesses if is_drawable(kernel.buffers[each.buffer])]
        buffers = [kernel.buffers[each] for each in dict.fromkeys(e.buffer for e in drawn)]
        require_symbols((size for each in buffers for size in each.shape), kernel, symbols)
        #: The values that each loop may take, by its position.
        self.ranges: dict[int, range] = {}
        for number in sorted({loop for access in drawn for loop in access.loops}):
            self.ranges[number] = self._range(number)
        self.accesses = [self._with_known_symbols(each) for each in drawn]

    def _range(self, number: int) -> range:
        loop = self.kernel.loops[number]
        bounds = [loop.value] if loop.value else [loop.start, loop.stop]
        require_symbols(bounds, self.kernel, self.symbols)
        used = set().union(*map(variables_in, bounds))
        outer = {f"v{at}": values for at, values in self.ranges.items() if f"v{at}" in used}
        found = spans(bounds, Space(outer, self.symbols))
        return found[0] if loop.value or not found[0] else range(found[0][0], found[1][-1])

    def _with_known_symbols(self, access: Access) -> Access:
        """An access that depends on a parameter with no value is not known."""

        def missing(*formulas: Formula) -> str:
            names = missing_symbols(formulas, self.kernel, self.symbols)
            return f"{names[0]}, which the option shapes can give" if names else ""

        if cause := missing(*access.indices, *access.place.values()):
            return replace(access, indices=(), place={}, doubt=f"the index depends on {cause}")
        if cause := missing(*access.conditions):
            known = tuple(each for each in access.conditions if not missing(each))
            return replace(access, conditions=known, doubt=f"a condition depends on {cause}")
        return access

    def shape(self, buffer: int) -> tuple[int, ...]:
        return sizes(self.kernel.buffers[buffer].shape, self.kernel, self.symbols)

    def name(self, loop: int) -> str:
        """What we call a loop. Empty if it has no name."""
        return self.kernel.loops[loop].thread or self.kernel.loops[loop].name

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for number in self.ranges:
            found.setdefault(plain_name(self.name(number)), []).append(number)
        for number in self.ranges:
            loop = self.kernel.loops[number]
            # A loop's own name stands for the thread's index that it is bound to.
            if loop.thread and loop.name != loop.thread:
                bound = found[plain_name(loop.thread)]
                found[plain_name(loop.name)] = [*found.get(plain_name(loop.name), []), *bound]
        found.pop("", None)
        return found

    def loops_named(self, name: str) -> Sequence[int]:
        return self._by_name.get(plain_name(name), ())

    def names(self) -> list[str]:
        return [name for name in dict.fromkeys(map(self.name, self.ranges)) if name]

    def values(self, name: str) -> range:
        """All that the loops of this name take."""
        ranges = [self.ranges[each] for each in self.loops_named(name) if self.ranges[each]]
        return (
            range(min(e.start for e in ranges), max(e.stop for e in ranges)) if ranges else range(0)
        )

    def colouring(self, choice: Choice) -> Colouring:
        return Colouring(choice.colours, [self.values_in(choice, name) for name in choice.colours])

    def values_in(self, choice: Choice, name: str) -> range:
        return self.values(name)[: SHORTENED if name in choice.shortened else None]

    def is_fixed(self, loop: int, fixed: Mapping[str, int]) -> bool:
        return any(loop in self.loops_named(name) for name in fixed)

    def free_loops(self, access: Access, fixed: Mapping[str, int]) -> Iterator[int]:
        """The named loops around an access that take several values, from the outermost."""
        for loop in access.loops:
            is_own = self.name(loop) and not self.kernel.loops[loop].value
            if is_own and len(self.ranges[loop]) > 1 and not self.is_fixed(loop, fixed):
                yield loop

    @cached_property
    def main(self) -> Access:
        """The last of the writes that run most often, which stands for the kernel's work."""

        def weight(access: Access) -> tuple[bool, int, int]:
            turns = prod(len(self.ranges[each]) for each in self.free_loops(access, {}))
            return access.use == "write", turns, -len(access.conditions)

        return max(reversed(self.accesses), key=weight)

    def in_flow_order(self) -> list[Access]:
        """The accesses by buffer: inputs and their copies as they are first used, outputs last."""
        last_write = {e.buffer: at for at, e in enumerate(self.accesses) if e.use == "write"}
        first = {e.buffer: at for at, e in reversed(list(enumerate(self.accesses)))}
        # An accumulator is set to zero before anything is read, but it comes after its inputs.
        place = first | last_write
        return sorted(self.accesses, key=lambda each: place[each.buffer])

    def iterations(self, access: Access, choice: Choice) -> Iterations:
        loops, doubt = self.kernel.loops, access.doubt
        ranges = {f"v{each}": self.ranges[each] for each in access.loops if not loops[each].value}
        values = dict(self.symbols)
        conditions = [bound for each in access.conditions for bound in as_bounds(each)]
        for name in (each for each in choice.shortened if each not in choice.fixed):
            for variable in ranges.keys() & {f"v{each}" for each in self.loops_named(name)}:
                stop = min(ranges[variable].stop, self.values_in(choice, name).stop)
                ranges[variable] = range(ranges[variable].start, stop)
        for name, number in choice.fixed.items():
            for loop in (each for each in access.loops if each in self.loops_named(name)):
                if loop in access.together:
                    doubt = (
                        doubt
                        or "threads touch these together, and TVM does not say which takes what"
                    )
                elif number in ranges.get(f"v{loop}", ()):
                    values[f"v{loop}"] = number
                    del ranges[f"v{loop}"]
                else:
                    conditions.append(Bound(self._value(loop), number, number))
        return Iterations(Space(ranges, values), conditions, self._owner(access, choice), doubt)

    def _value(self, loop: int) -> Formula:
        return self.kernel.loops[loop].value or f"v{loop}"

    def _owner(self, access: Access, choice: Choice) -> Formula:
        owner = "0" if choice.colours else ""
        for name in choice.colours:
            around = [each for each in access.loops if each in self.loops_named(name)]
            if not around or around[-1] in access.together:
                return ""
            values = self.values_in(choice, name)
            owner = f"({owner}) * {len(values)} + {self._value(around[-1])} - {values.start}"
        return owner
