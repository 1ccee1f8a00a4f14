"""Chooses which loops to fix and which to colour by, so that a picture shows the tiling."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import prod

from ...errors import OptionError
from ...indexing import Access, variables_in
from .footprints import footprint, hull
from .nest import SHORTENED, Choice, Nest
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
    """The choice with one more loop fixed or shortened, if it needs that and can have it."""
    counts = {name: len(nest.values_in(choice, name)) for name in choice.colours}
    if prod(counts.values()) > _MOST_COLOURS:
        inward = _inward(nest, choice) if may_recolour else None
        return inward or _shortened(choice, max(counts, key=counts.__getitem__))
    for access in _too_wide(nest, choice):
        if smaller := _narrower(nest, access, choice, may_recolour):
            return smaller
    for buffer in dict.fromkeys(each.buffer for each in nest.accesses):
        try:
            footprint(nest, buffer, choice)
        except TooLarge:
            return _quicker(nest, buffer, choice)
    return None


def _shortened(choice: Choice, name: str) -> Choice:
    if name in choice.shortened:
        message = f"{', '.join(choice.colours)} have too many values to colour by"
        raise OptionError(message, "color-by", "Colour by fewer loops.")
    return choice._replace(shortened=(*choice.shortened, name))


def _too_wide(nest: Nest, choice: Choice) -> Iterator[Access]:
    for access in nest.accesses:
        try:
            window = hull(nest, [access], choice)
        except TooLarge:
            yield access
        else:
            if window and window.cropped(_LONGEST_SIDE**2, _LONGEST_SIDE) != window:
                yield access


def _narrower(nest: Nest, access: Access, choice: Choice, may_recolour: bool) -> Choice | None:
    """Fix the access's outermost loop. Its last is shortened, since one element shows nothing."""
    loops = list(nest.free_loops(access, choice.fixed))
    if not loops or nest.name(loops[0]).startswith("threadIdx"):
        return None
    name = nest.name(loops[0])
    is_colouring = nest.is_fixed(loops[0], dict.fromkeys(choice.colours, 0))
    if len(loops) == 1:
        is_long = len(nest.values_in(choice, name)) > SHORTENED
        return _shortened(choice, name) if may_recolour and is_long else None
    if not is_colouring:
        return _with_fixed(nest, choice, loops[0])
    return _inward(nest, choice) if may_recolour else None


def _inward(nest: Nest, choice: Choice) -> Choice | None:
    """Fix the outermost colouring loop, and colour by what is left or by the next loop in."""
    fixed = {**choice.fixed, **_first_values(nest, choice.colours[:1])}
    colours = choice.colours[1:] or tuple(map(nest.name, nest.free_loops(nest.main, fixed)))[:1]
    return choice._replace(fixed=fixed, colours=colours) if colours else None


def _quicker(nest: Nest, buffer: int, choice: Choice) -> Choice:
    """For a buffer with too many iterations: fix a loop that its accesses use, or shorten one."""
    taken = {**choice.fixed, **dict.fromkeys(choice.colours, 0)}
    for access in (each for each in nest.accesses if each.buffer == buffer):
        formulas = *access.indices, *access.place.values(), *access.conditions
        used = set().union(*map(_loops_in, formulas))
        for loop in (each for each in nest.free_loops(access, taken) if each in used):
            return _with_fixed(nest, choice, loop)
    for name in choice.colours:
        if len(nest.values_in(choice, name)) > SHORTENED:
            return _shortened(choice, name)
    message = f"too many iterations touch {nest.kernel.buffers[buffer].name} to follow"
    raise OptionError(message, "at", "Fix more loops with the option at.")


def _with_fixed(nest: Nest, choice: Choice, loop: int) -> Choice:
    return choice._replace(fixed={**choice.fixed, nest.name(loop): nest.ranges[loop].start})
