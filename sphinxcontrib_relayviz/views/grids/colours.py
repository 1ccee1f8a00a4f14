"""Gives each thread, iteration or bank a hue and a shade, and a short name."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from math import prod

from .model import GREY, Colour, Key, Paint

HUES, SHADES = 8, 4
#: For what every owner touches, and for what is touched by no owner in particular.
EVERYONE, NO_OWNER = Colour(GREY, 1), Colour(GREY, 2)
_MIDDLE_SHADE = 1
#: The shade of each hue that stands for one owner. Hues that colour-blind readers confuse differ.
_SHADES_OF_HUES = (1, 2, 3, 1, 2, 1, 2, 3)


class Colouring:
    """Numbers the combinations of some axes' values in row-major order, and colours those.

    Neighbouring numbers always differ in shade, so a pattern survives a grey print. With several
    axes, the last gives the shade and the others the hue, unless there are hues enough for all.
    """

    def __init__(self, names: Sequence[str], values: Sequence[Sequence[int]]) -> None:
        self.names, self.values = tuple(names), tuple(values)
        self.count = prod(map(len, values))

    def values_of(self, owner: int) -> tuple[int, ...]:
        found = []
        for values in reversed(self.values):
            owner, position = divmod(owner, len(values))
            found.append(values[position])
        return tuple(reversed(found))

    def owner_of(self, values: Sequence[int]) -> int:
        owner = 0
        for value, every in zip(values, self.values, strict=True):
            owner = owner * len(every) + bisect_left(every, value)
        return owner

    def name_of(self, owner: int) -> str:
        """Such as ``threadIdx.y=1 threadIdx.x=3``."""
        return " ".join(f"{n}={v}" for n, v in zip(self.names, self.values_of(owner), strict=True))

    @property
    def _shades_last_axis(self) -> bool:
        return len(self.values) > 1 and self.count > HUES

    @cached_property
    def _per_hue(self) -> int:
        if self._shades_last_axis:
            return len(self.values[-1])
        return next((n for n in (1, 2, SHADES) if self.count <= n * HUES), -(-self.count // HUES))

    def colour(self, owner: int) -> Colour:
        hue, within = divmod(owner, self._per_hue)
        if self._per_hue > 2:
            return Colour(hue % HUES, within % SHADES)
        if self._per_hue == 2:
            return Colour(hue % HUES, 1 + 2 * within)
        return Colour(hue % HUES, _SHADES_OF_HUES[hue % HUES])

    def paint(self, owners: Sequence[int]) -> Paint:
        """For a cell with these owners, in order.

        Many owners get the hue or the shade that they share. Otherwise the first owner and the
        last get half of the cell each.
        """
        if len(owners) <= 2:
            colours = [self.colour(each) for each in owners]
            return Paint(colours[0], colours[1] if colours[1:] else None, (self.label(owners),))
        if len(owners) == self.count:
            return Paint(EVERYONE, lines=("all",))
        hues, shades = zip(*map(self.colour, owners), strict=True)
        if len(set(hues)) == 1:
            return Paint(Colour(hues[0], _MIDDLE_SHADE), lines=(self.label(owners),))
        if len(set(shades)) == 1:
            return Paint(Colour(GREY, shades[0]), lines=(self.label(owners),))
        return Paint(self.colour(owners[0]), self.colour(owners[-1]), (self.label(owners),))

    def label(self, owners: Sequence[int]) -> str:
        """Such as ``3``, ``0–15``, or ``2,*`` for every value of the second axis."""
        columns = [sorted(set(each)) for each in zip(*map(self.values_of, owners), strict=True)]
        if len(columns) == 1:
            return values_text(columns[0])
        if prod(map(len, columns)) != len(owners):
            return f"{self.label(owners[:1])}…"
        return ",".join(
            "*"
            if len(used) == len(every) > 1
            else values_text(used, "–" if used[-1] - used[0] == 1 else "/")
            for used, every in zip(columns, self.values, strict=True)
        )

    def keys(self) -> list[Key]:
        if not self.names:
            return []
        if self._shades_last_axis:
            return [self._hue_key(), self._shade_key()]
        if self.count <= HUES * SHADES:
            entries = [(Paint(self.colour(n)), self.label([n])) for n in range(self.count)]
            return [Key(", ".join(self.names), entries)]
        groups = (
            self.values[0][n : n + self._per_hue] for n in range(0, self.count, self._per_hue)
        )
        entries = [
            (Paint(Colour(h, _MIDDLE_SHADE)), f"{g[0]}–{g[-1]}") for h, g in enumerate(groups)
        ]
        return [Key(self.names[0], entries)]

    def _hue_key(self) -> Key:
        outer = Colouring(self.names[:-1], self.values[:-1])
        more = "…" if outer.count > HUES else ""
        entries = [
            (
                Paint(Colour(hue, _MIDDLE_SHADE)),
                outer.label([hue]) + (more if hue == HUES - 1 else ""),
            )
            for hue in range(min(outer.count, HUES))
        ]
        return Key(", ".join(outer.names), entries)

    def _shade_key(self) -> Key:
        values = self.values[-1]
        more = "…" if len(values) > SHADES else ""
        entries = [
            (Paint(Colour(GREY, self.colour(n).shade)), f"{value}{more if n == SHADES - 1 else ''}")
            for n, value in enumerate(values[:SHADES])
        ]
        return Key(self.names[-1], entries)


def values_text(values: Sequence[int], separator: str = ",") -> str:
    """Sorted values in a few characters: ``5``, ``5,9``, ``0–15``, ``1,17…``."""
    if len(values) <= 2:
        return separator.join(map(str, values))
    if values[-1] - values[0] == len(values) - 1:
        return f"{values[0]}–{values[-1]}"
    return f"{values[0]}{separator}{values[1]}…"
