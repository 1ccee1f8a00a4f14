"""The view ``access``: a kernel's buffers, coloured by what touches each element."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from ...errors import Diagnostic, OptionError
from ...indexing import Indexing
from ...shapes import parse_values
from ..wording import some
from .access_grids import AccessGrids
from .choice import choose
from .footprints import Footprint, footprint
from .kernels import colour_names, range_text, symbol_values
from .model import GridPicture, NestEntry
from .nest import SHORTENED, Choice, Nest
from .reach import TooLarge

if TYPE_CHECKING:
    from ...options import ViewOptions

_MOST_NAMED_LOOPS, _MOST_BUFFERS = 40, 16


class Accesses:
    """The picture of one kernel in one step. Raises OptionError."""

    def __init__(self, kernel: Indexing, options: ViewOptions) -> None:
        self.nest = nest = Nest(kernel, symbol_values(kernel, options.shapes))
        if not nest.accesses:
            raise OptionError(f"{kernel.name} reads and writes no buffer", "view")
        #: A warning for each name in the options that this kernel does not have.
        self.unmatched: dict[str, Diagnostic] = {}
        at = parse_values(options.at)
        fixed = {name: value for name, value in at.items() if self._has("at", name, value)}
        colours = [name for name in colour_names(options.color_by) if self._has("color-by", name)]
        self.choice = choose(nest, fixed, colours)
        self._grids = AccessGrids(nest, nest.colouring(self.choice))
        self._buffers = list(dict.fromkeys(each.buffer for each in nest.in_flow_order()))

    def _has(self, option: str, name: str, value: int | None = None) -> bool:
        values = self.nest.values(name)
        if not self.nest.loops_named(name):
            loops = some(self.nest.names(), _MOST_NAMED_LOOPS) or "none"
            message = f"{option} {name!r} is no loop of {self.nest.kernel.name}, which has {loops}"
        elif value is not None and value not in values:
            message = f"{option} {name}={value} is no iteration: {name} is {range_text(values)}"
        else:
            return True
        self.unmatched[f"{option} {name}"] = Diagnostic("option", message, option=option)
        return False

    @cached_property
    def footprints(self) -> dict[int, Footprint]:
        return self.footprints_at(self.choice)

    def footprints_at(self, choice: Choice) -> dict[int, Footprint]:
        return {each: footprint(self.nest, each, choice) for each in self._buffers[:_MOST_BUFFERS]}

    def summary(self) -> str:
        """What is fixed and what gives the colours, in the words of the options."""
        fixed = ", ".join(f"{name}={value}" for name, value in self.choice.fixed.items())
        colours = ", ".join(self.choice.colours)
        shortened = " and ".join(e for e in self.choice.shortened if e not in self.choice.fixed)
        parts = (
            f"at {fixed}" if fixed else "",
            f"for the first {SHORTENED} values of {shortened}" if shortened else "",
            f"coloured by {colours}" if colours else "",
        )
        text = ", ".join(filter(None, parts))
        return text[:1].upper() + text[1:]

    def notes(self) -> list[str]:
        names = [self.nest.kernel.buffers[each].name for each in self._buffers[_MOST_BUFFERS:]]
        left_out = f"Not drawn, for want of room: {some(names, 12)}." if names else ""
        return list(filter(None, (self.nest.kernel.note, left_out)))

    def changes_from(self, earlier: Accesses) -> dict[int, set[tuple[str, int]]]:
        """By buffer, the uses of its elements that have other owners than they had.

        Pictures that fix or colour by different loops show different things, and have no marks.
        """
        if self.choice != earlier.choice:
            return {}
        numbers = {earlier.nest.kernel.buffers[each].name: each for each in earlier._buffers}
        changes = {}
        for buffer, now in self.footprints.items():
            old = numbers.get(self.nest.kernel.buffers[buffer].name)
            if old is not None and earlier.nest.shape(old) == now.window.shape:
                try:
                    then = footprint(earlier.nest, old, earlier.choice, now.window)
                except TooLarge:
                    continue
                changes[buffer] = self._grids.differences(now, then, earlier._grids.colouring)
        return changes

    def picture(self, changes: Mapping[int, set[tuple[str, int]]]) -> GridPicture:
        return self.picture_at(self.choice, self.footprints, changes)

    def picture_at(
        self,
        choice: Choice,
        footprints: Mapping[int, Footprint],
        changes: Mapping[int, set[tuple[str, int]]],
    ) -> GridPicture:
        grids = [
            grid
            for buffer, each in footprints.items()
            for grid in self._grids.of(buffer, each, changes.get(buffer, set()))
        ]
        names = some([self.nest.kernel.buffers[each].name for each in footprints], 8)
        alt = f"The elements of {names} that {self.nest.kernel.name} touches. {self.summary()}"
        keys = self._grids.keys(grids)
        return GridPicture(
            alt.rstrip(". "), grids, keys, list(self._nest(choice)), ", ".join(choice.colours)
        )

    def _nest(self, choice: Choice) -> Iterator[NestEntry]:
        """The loops around the kernel's main statement, and any other that the choice names."""
        nest = self.nest
        chosen = {
            loop: name
            for name in (*choice.colours, *choice.fixed)
            for loop in nest.loops_named(name)
        }
        free = set(nest.free_loops(nest.main, {}))
        names = [chosen.get(e, nest.name(e)) for e in nest.main.loops if e in free or e in chosen]
        sizes = {nest.name(each): len(nest.ranges[each]) for each in free}
        for name in dict.fromkeys([*names, *choice.fixed, *choice.colours]):
            turns = len(nest.values(name))
            if name in choice.fixed:
                entry = NestEntry(name, f"= {choice.fixed[name]} of {turns}", "fixed")
            elif name in choice.colours:
                entry = NestEntry(name, f"×{turns}", "colours")
            else:
                entry = NestEntry(name, f"×{sizes[name]}", "free")
            yield entry._replace(is_nested=name in names)


def changes_text(changes: Mapping[int, set[tuple[str, int]]]) -> tuple[str, int]:
    """What the marks say in all, and how many elements have one."""
    number = sum(len({element for _, element in each}) for each in changes.values())
    if not changes:
        return "", 0
    return (
        "Marked elements have other owners than before"
        if number
        else "No element has another owner",
        number,
    )
