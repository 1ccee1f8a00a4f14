"""Chooses which loops to fix and which to colour by, so that a picture shows the tiling."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import prod

from ...errors import OptionError
from ...indexing import Access, variables_in
from .footprints import footprint, hull
from .nest import Choice, Nest
from .reach import TooLarge

#: A tile with longer sides gets cells too small to tell apart beside its neighbours. We then fix
#: one more loop if there is one outside the colouring loop, and crop only if there is not.
_LONGEST_SIDE = 128
#: A colour is a bit in a number for each element, and that many bits are quick to work with.
_MOST_COLOURS = 1 << 16


def choose(nest: Nest, fixed: Mapping[str, int], colours: Sequence[str]) -> Choice:
    """The author's choice, completed. Once they choose anything, only size fixes further loops."""
    suggested = _for_threads(nest, fixed) or _for_serial_loops(nest, fixed)
    is_given = bool(fixed or colours)
    choice = Choice(fixed if is_given else suggested.fixed, tuple(colours) or suggested.colours)
    while smaller := _smaller(nest, choice, may_recolour=not colours):
        choice = smaller
    order = nest.names()
    ranked = {name: order.index(nest.name(nest.loops_named(name)[0])) for name in choice.fixed}
    return choice._replace(
        fixed={name: choice.fixed[name] for name in sorted(ranked, key=ranked.__getitem__)}
    )


def _for_threads(nest: Nest, fixed: Mapping[str, int]) -> Choice | None:
    """One block, for one turn of each loop that refills shared memory, coloured by thread."""
    free = {nest.name(e): e for access in nest.accesses for e in nest.free_loops(access, fixed)}
    threads = sorted((name for name in free if name.startswith("threadIdx")), reverse=True)
    blocks = sorted((name for name in free if name.startswith("blockIdx")), reverse=True)
    if not threads:
        return Choice({}, tuple(blocks)) if blocks and not fixed else None
    staging = [e for e in nest.free_loops(nest.main, fixed) if _refills_shared_memory(nest, e)]
    return Choice(_first_values(nest, [*blocks, *map(nest.name, staging)]), tuple(threads))


def _refills_shared_memory(nest: Nest, loop: int) -> bool:
    within = [
        each
        for each in nest.accesses
        if loop in each.loops and nest.kernel.buffers[each.buffer].scope.startswith("shared")
    ]
    written = {each.buffer for each in within if each.use == "write"}
    is_filled = any(each.use == "read" and each.buffer in written for each in within)
    return is_filled and not nest.kernel.loops[loop].thread


def _for_serial_loops(nest: Nest, fixed: Mapping[str, int]) -> Choice:
    """Follows the loops that pick a tile: those before the first inner part of a split.

    ======================  ==========  ============
    Nest                    Fixed       Colours
    ======================  ==========  ============
    ``i0 j0 k0 i1 j1 k1``   ``i0 j0``   ``k0``
    ``i0 j0 i1 j1``                     ``i0 j0``
    ``i j k``               ``i``       ``j``
    ======================  ==========  ============
    """
    loops = list(nest.free_loops(nest.main, fixed))
    sums = [_loops_in(index) & set(loops) for each in nest.accesses for index in each.indices]
    inner = {loop for used in sums for loop in used if loop != min(used)}
    outer = {loop for used in sums for loop in used if loop != max(used)}
    leading = loops[: next((at for at, loop in enumerate(loops) if loop in inner), len(loops))]
    written = (index for each in nest.accesses if each.use == "write" for index in each.indices)
    spatial = set().union(*map(_loops_in, written))
    if outer.isdisjoint(leading):
        position = max(len(loops) - 2, 0)
    else:
        position = next((at for at, loop in enumerate(leading) if loop not in spatial), -1)
    if position < 0:
        return Choice({}, tuple(nest.name(loop) for loop in leading if loop in outer)[-2:])
    names = list(map(nest.name, loops))
    return Choice(_first_values(nest, names[:position]), tuple(names[position : position + 1]))


def _loops_in(formula: str) -> set[int]:
    return {int(name[1:]) for name in variables_in(formula) if name.startswith("v")}


def _first_values(nest: Nest, names: Sequence[str]) -> dict[str, int]:
    return {name: nest.values(name).start for name in names}


def _smaller(nest: Nest, choice: Choice, may_recolour: bool) -> Choice | None:
    """The choice with one more loop fixed, if it needs that and can have it."""
    if prod(len(nest.values(name)) for name in choice.colours) > _MOST_COLOURS:
        if not (may_recolour and (inward := _inward(nest, choice))):
            return _without_colours(choice, may_recolour)
        return inward
    for access in _too_wide(nest, choice):
        if smaller := _outermost_fixed(nest, access, choice, may_recolour):
            return smaller
    for buffer in dict.fromkeys(each.buffer for each in nest.accesses):
        try:
            footprint(nest, buffer, choice)
        except TooLarge:
            return _any_fixed(nest, buffer, choice, may_recolour)
    return None


def _without_colours(choice: Choice, may_recolour: bool) -> Choice:
    if may_recolour:
        return choice._replace(colours=())
    names = ", ".join(choice.colours)
    message = f"{names} takes more than {_MOST_COLOURS:,} values, which is too many to colour by"
    raise OptionError(message, "color-by", "Colour by another loop, or split this one.")


def _too_wide(nest: Nest, choice: Choice) -> Iterator[Access]:
    for access in nest.accesses:
        try:
            window = hull(nest, [access], choice)
        except TooLarge:
            yield access
        else:
            if window and window.cropped(_LONGEST_SIDE**2, _LONGEST_SIDE) != window:
                yield access


def _outermost_fixed(
    nest: Nest, access: Access, choice: Choice, may_recolour: bool
) -> Choice | None:
    loop = next(nest.free_loops(access, choice.fixed), None)
    if loop is None:
        return None
    if not nest.is_fixed(loop, dict.fromkeys(choice.colours, 0)):
        return _with_fixed(nest, choice, loop)
    is_thread = nest.name(loop).startswith("threadIdx")
    return _inward(nest, choice) if may_recolour and not is_thread else None


def _inward(nest: Nest, choice: Choice) -> Choice | None:
    """Fix the outermost colouring loop, and colour by what is left or by the next loop in."""
    fixed = {**choice.fixed, **_first_values(nest, choice.colours[:1])}
    colours = choice.colours[1:] or tuple(map(nest.name, nest.free_loops(nest.main, fixed)))[:1]
    return Choice(fixed, colours) if colours else None


def _any_fixed(nest: Nest, buffer: int, choice: Choice, may_recolour: bool) -> Choice:
    taken = {**choice.fixed, **dict.fromkeys(choice.colours, 0)}
    for access in (each for each in nest.accesses if each.buffer == buffer):
        used = set().union(
            *map(_loops_in, (*access.indices, *access.place.values(), *access.conditions))
        )
        if (
            loop := next((e for e in nest.free_loops(access, taken) if e in used), None)
        ) is not None:
            return _with_fixed(nest, choice, loop)
    if may_recolour and choice.colours:
        return _inward(nest, choice) or choice._replace(colours=())
    name = nest.kernel.buffers[buffer].name
    raise OptionError(
        f"too many iterations touch {name} to follow", "at", "Fix more loops with at."
    )


def _with_fixed(nest: Nest, choice: Choice, loop: int) -> Choice:
    return choice._replace(fixed={**choice.fixed, nest.name(loop): nest.ranges[loop].start})
