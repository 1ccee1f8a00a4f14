"""The points at which a block runs."""

import math
from collections import Counter
from typing import Any

from ...syntax import ir
from .spaces import Space, new_loop
from .terms import Term, TermTable


def block_spaces(realize: Any, around: Space, table: TermTable) -> tuple[Space, Space]:
    """The spaces of a block's body, and of its ``init``.

    Where a schedule has split, fused or moved the loops, they are those of the block's own axes,
    which TVM promises that the loops go through. Elsewhere they are the loops as written.
    """
    declared = ir.members(realize.block.iter_vars)
    table.matched.update(each.buffer for each in ir.members(realize.block.match_buffers))
    if ir.integer(realize.predicate) != 1:
        around = around.where(table.term(realize.predicate))
    if not declared:
        return around, around
    values = [table.term(each) for each in ir.members(realize.iter_values)]
    loops = [value.variables & around.axes.keys() for value in values]
    as_written = _as_written(declared, values, around)
    replaced = frozenset().union(
        *(e for e, kept in zip(loops, as_written, strict=True) if not kept)
    )
    axes = {axis: extent for axis, extent in around.axes.items() if axis not in replaced}
    own: dict[Term, Term] = {}
    reduced: set[int] = set()
    for axis, value, bound, is_kept in zip(declared, values, loops, as_written, strict=True):
        if is_kept:
            table.bind(axis.var, value)
        else:
            counter = new_loop(table, axis.var, axis.dom.min).leaf
            own[value], axes[counter] = table.term(axis.var), table.term(axis.dom.extent)
            table.behind[counter] = bound.union(*(table.behind.get(each, ()) for each in bound))
        if axis.iter_type == ir.REDUCTION:
            reduced.update(bound if is_kept else [counter])
    restated = [table.replaced(test, own) for test in around.guards]
    guards = tuple(test for test in restated if not test.variables & replaced)
    # An upper bound on the loops only undoes the rounding up of a split. Any other test is lost.
    is_lost = any(test.variables & replaced and test.op not in {"LT", "LE"} for test in restated)
    space = around._replace(
        axes=axes, guards=guards, loops=around, is_whole=around.is_whole and not is_lost
    )
    space = space._replace(unbound=frozenset(around.axes).difference(*loops))
    start = space._replace(guards=tuple(each for each in guards if not each.variables & reduced))
    before = reduced.union(*(table.behind.get(each, ()) for each in reduced))
    return space, start.without(frozenset(reduced))._replace(enclosing=space.enclosing - before)


def _as_written(declared: list[Any], values: list[Term], around: Space) -> list[bool]:
    """For each axis of a block, whether to take its binding as it is.

    That is so for a plain loop, and for loops that are too few to go through the whole axis.
    """
    uses = Counter(each for value in set(values) for each in value.variables)
    found = []
    for axis, value in zip(declared, values, strict=True):
        loops = value.variables & around.axes.keys()
        extents = [around.axes[each] for each in loops]
        is_short = all(each.op == "number" for each in extents) and math.prod(
            each.leaf for each in extents
        ) < (ir.integer(axis.dom.extent) or 0)
        is_alone = all(uses[each] == 1 for each in loops)
        found.append(not loops or (is_alone and (_is_plain_loop(value) or is_short)))
    return found


def _is_plain_loop(value: Term) -> bool:
    """True for a loop's counter, to which a loop that does not start at zero adds its start."""
    if value.op == "Add" and value.args[1].op == "number":
        value = value.args[0]
    return value.op == "variable"
