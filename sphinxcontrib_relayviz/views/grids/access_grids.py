"""The grids of one buffer's reads and writes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cache, reduce
from operator import or_
from typing import Literal, NamedTuple, TypeAlias

from .colours import EVERYONE, NO_OWNER, Colouring
from .footprints import DOUBTFUL, FIRST_OWNER, UNOWNED, Footprint, Touches
from .kernels import type_text
from .model import MOST_LABELLED_CELLS, Elements, Grid, Hooks, Key, Paint, panels_of
from .nest import Nest
from .reach import members

_Use: TypeAlias = Literal["read", "written", "read and written", "unknown"]
_WORDS: dict[str, _Use] = {"read": "read", "write": "written", "unknown": "unknown"}
_MAY_BE_TOUCHED = "may be touched"
_DOUBTS = {"read": "Reads are unknown", "write": "Writes are unknown", "unknown": "Unknown"}


class _Look(NamedTuple):
    """How one pattern of touches is shown. The frames of a loop mostly share theirs."""

    #: For each distinct set of touches.
    paints: tuple[Paint, ...]
    sets: tuple[tuple[int, ...], ...]
    remarks: tuple[str, ...]
    names: Mapping[int, str]
    reuse: str


class AccessGrids:
    """Makes the grids of one kernel's buffers, with one colouring."""

    def __init__(self, nest: Nest, colouring: Colouring) -> None:
        self._nest, self.colouring = nest, colouring
        self._paint, self._owners = cache(self._paint_of), cache(_owners_in)
        self._look, self._name = cache(self._look_of), cache(colouring.name_of)
        self._hooks = cache(self._hooks_of)

    def of(self, buffer: int, found: Footprint, changed: Set[tuple[str, int]]) -> Iterator[Grid]:
        """One grid, or two if its reads and its writes differ. The first has the hooks."""
        uses = {use: each for use, each in found.touches.items() if len(each.sets) > 1}
        uses = uses or dict(list(found.touches.items())[:1])
        groups = [[use] for use in uses]
        if "read" in uses and "write" in uses and uses["read"].equals(uses["write"]):
            groups = [["write", "read"], *([use] for use in uses if use == "unknown")]
        hooks = None
        if found.window.size <= MOST_LABELLED_CELLS:
            hooks = self._hooks(tuple(found.touches.items()), frozenset(e for _, e in changed))
        for group in groups:
            marked = {element for use, element in changed if use in group or use not in uses}
            yield self._grid(buffer, found, group, marked, hooks if group is groups[0] else None)

    def _grid(
        self,
        number: int,
        found: Footprint,
        uses: Sequence[str],
        changed: Set[int],
        hooks: Hooks | None,
    ) -> Grid:
        buffer, touches, window = (
            self._nest.kernel.buffers[number],
            found.touches[uses[0]],
            found.window,
        )
        look, numbers = self._look(touches), touches.set_of
        paints = list(look.paints)
        if changed:
            numbers = tuple(n + len(paints) * (at in changed) for at, n in enumerate(numbers))
            paints += [paint._replace(is_changed=True) for paint in paints]
        facts = [type_text(window.shape, buffer.dtype, buffer.scope), look.reuse]
        if buffer.scope == "local" and look.reuse.endswith("threads"):
            facts[-1] = "each thread has its own copy"
        return Grid(
            buffer.name,
            buffer.name,
            list(filter(None, facts)),
            panels_of(window, numbers),
            paints,
            Elements(window, look.names, look.sets, touches.set_of, remarks=look.remarks),
            hooks,
            use="read and written" if len(uses) == 2 else _WORDS[uses[0]],
            notes=list(_notes(found, uses)),
            panels_in_a_row=window.slices_in_a_row,
        )

    def _remark(self, bits: int) -> str:
        said = ((UNOWNED, self._unowned_words()), (DOUBTFUL, _MAY_BE_TOUCHED))
        return "; ".join(words for bit, words in said if bits & bit)

    def _unowned_words(self) -> str:
        names = ", ".join(self.colouring.names)
        return f"touched, but by no one {names}" if names else "touched"

    def _look_of(self, touches: Touches) -> _Look:
        sets = tuple(map(self._owners, touches.sets))
        return _Look(
            tuple(map(self._paint, touches.sets)),
            sets,
            tuple(map(self._remark, touches.sets)),
            {owner: self._name(owner) for owner in sorted(set().union(*sets))},
            self._reuse(touches),
        )

    def _paint_of(self, bits: int) -> Paint:
        texture: Literal["", "unknown"] = "unknown" if bits & DOUBTFUL else ""
        if owners := self._owners(bits):
            return self.colouring.paint(owners)._replace(texture=texture)
        if bits & UNOWNED:
            return Paint(NO_OWNER, lines=("",), texture=texture)
        return Paint(lines=("?",), texture=texture) if bits else Paint()

    def _reuse(self, touches: Touches) -> str:
        """How many owners share an element, if any do."""
        counts = sorted({len(self._owners(bits)) for bits in touches.sets} - {0})
        if len(touches.sets) == 1:
            return "not touched here"
        if counts in ([], [1]):
            return ""
        number = str(counts[0]) if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
        kinds = {self._nest.name(self._nest.loops_named(e)[0])[:-2] for e in self.colouring.names}
        nouns = {"threadIdx": "threads", "blockIdx": "blocks"}
        noun = nouns.get(kinds.pop(), "") if len(kinds) == 1 else ""
        return f"each by {number} {noun}" if noun else f"each in {number} iterations"

    def _hooks_of(self, uses: tuple[tuple[str, Touches], ...], changed: Set[int]) -> Hooks:
        """For the reads and the writes of one buffer together."""
        marks = (at in changed for at in range(len(uses[0][1].set_of)))
        rows = list(zip(marks, *(touches.set_of for _, touches in uses), strict=True))
        numbers = {row: number for number, row in enumerate(dict.fromkeys(rows))}
        attributes = [
            self._hook({u: e.sets[n] for (u, e), n in zip(uses, sets, strict=True)}, is_changed)
            for is_changed, *sets in numbers
        ]
        return Hooks(attributes, tuple(map(numbers.__getitem__, rows)))

    def _hook(self, bits: Mapping[str, int], is_changed: bool) -> dict[str, str]:
        """The attributes of an element that has these touches, by use."""
        every = reduce(or_, bits.values())
        given = {"owners": "; ".join(map(self._name, self._owners(every)))}
        if certain := [use for use in ("read", "write") if bits.get(use, 0) & ~DOUBTFUL]:
            given["use"] = " ".join(certain)
        flags = {"unknown": every & DOUBTFUL, "changed": is_changed}
        return given | {name: "" for name, is_set in flags.items() if is_set}

    def differences(
        self, now: Footprint, then: Footprint, before: Colouring
    ) -> set[tuple[str, int]]:
        """The uses of elements whose owners differ, in two footprints of one window."""

        def named(found: Footprint, use: str, colouring: Colouring) -> list[object]:
            if (touches := found.touches.get(use)) is None:
                return [(0, ())] * found.window.size
            sets = [
                (bits & (UNOWNED | DOUBTFUL), tuple(map(colouring.values_of, self._owners(bits))))
                for bits in touches.sets
            ]
            return list(map(sets.__getitem__, touches.set_of))

        return {
            (use, element)
            for use in {*now.touches, *then.touches}
            for element, (one, other) in enumerate(
                zip(named(now, use, self.colouring), named(then, use, before), strict=True)
            )
            if one != other
        }

    def keys(self, grids: Sequence[Grid]) -> list[Key]:
        paints = {
            grid.paints[n] for grid in grids for panel in grid.panels for n in set(panel.paints)
        }
        entries = [
            (Paint(EVERYONE), "all of them", any(each.lines == ("all",) for each in paints)),
            (Paint(NO_OWNER), self._unowned_words(), any(each.lines == ("",) for each in paints)),
            (Paint(texture="unknown"), _MAY_BE_TOUCHED, any(each.texture for each in paints)),
            (Paint(is_changed=True), "changed", any(each.is_changed for each in paints)),
        ]
        others = [(paint, words) for paint, words, is_used in entries if is_used]
        return [*self.colouring.keys(), *([Key("", others)] if others else [])]


def _owners_in(bits: int) -> tuple[int, ...]:
    return tuple(members(bits >> FIRST_OWNER))


def _notes(found: Footprint, uses: Sequence[str]) -> Iterator[str]:
    yield from found.window.crop_note(found.wanted)
    doubts = {doubt: use for use in uses for doubt in found.doubts.get(use, ())}
    for doubt, use in doubts.items():
        yield f"{_DOUBTS[use]}: {doubt}."
    if found.is_out_of_bounds:
        yield "Some accesses fall outside the buffer."
