"""Assignments, and the points at which they run."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from types import MappingProxyType
from typing import Any, NamedTuple

from ...syntax import ir
from .terms import Term, TermTable, flattened


class Space(NamedTuple):
    """The points at which a statement runs. An axis is known by the number of its variable."""

    #: The extent of each axis. All count from zero.
    axes: Mapping[int, Term] = MappingProxyType({})
    #: The conditions on the axes.
    guards: tuple[Term, ...] = ()
    #: The loops and threads that are around it in the program, whatever blocks make of them.
    enclosing: frozenset[int] = frozenset()
    #: The axes whose points run side by side, and not one after the other.
    threads: frozenset[int] = frozenset()
    #: The loops that run once.
    units: frozenset[int] = frozenset()
    #: The threads of one CTA, which carry out a tile operator of that scope together.
    cta_threads: frozenset[int] = frozenset()
    #: In a block, whose own axes are in ``axes``: the space of the loops that are bound to them.
    loops: Space | None = None
    #: The axes that were around the block and are not bound to its own.
    unbound: frozenset[int] = frozenset()
    #: How often it runs at each point. It is 1/32 where the axes count threads, and a warp runs it.
    share: Fraction = Fraction(1)
    #: False if the statement runs at only some of these points, and we cannot say which.
    is_whole: bool = True
    #: Why the points cannot be counted; empty if they can.
    doubt: str = ""

    @property
    def serial(self) -> frozenset[int]:
        """The enclosing loops whose passes run one after the other."""
        return self.enclosing - self.threads - self.units

    def within(self, axis: Term, extent: Term) -> Space:
        """This space with one more loop."""
        doubt = self.doubt or ("a loop whose length depends on data" if extent.has_load else "")
        return self._replace(
            axes={**self.axes, axis.leaf: extent},
            enclosing=self.enclosing | {axis.leaf},
            units=self.units | {axis.leaf} if extent.is_one else self.units,
            loops=self.loops and self.loops.within(axis, extent),
            doubt=doubt,
        )

    def across(self, axis: Term, extent: Term, thread: str) -> Space:
        """This space with one more axis of threads, such as ``threadIdx.x``."""
        in_cta = self.cta_threads | {axis.leaf} if "threadIdx" in thread else self.cta_threads
        inner = self.within(axis, extent)
        return inner._replace(threads=self.threads | {axis.leaf}, cta_threads=in_cta)

    def without(self, dropped: frozenset[int]) -> Space:
        axes = {axis: extent for axis, extent in self.axes.items() if axis not in dropped}
        return self._replace(axes=axes, loops=self.loops and self.loops.without(dropped))

    def for_whole_cta(self) -> Space:
        """The space of work that a CTA does once, however many of its threads take part."""
        threads = self.cta_threads
        guards = tuple(e for e in self.guards if not (e.variables and e.variables <= threads))
        return self.without(threads)._replace(guards=guards, cta_threads=frozenset())

    def where(self, test: Term) -> Space:
        if test.has_load:
            return self._replace(doubt=self.doubt or "a branch that depends on data")
        return self._replace(guards=(*self.guards, *flattened(test, "And")))


class Assignment(NamedTuple):
    """``target = value`` at each point of a space."""

    #: The statement, or the TE operation, that its multiply-adds are put down to.
    origin: Any
    #: A load of the element. With no indices, it stands for any part of the buffer.
    target: Term
    value: Term
    space: Space
    #: False where the value tells only what is read and multiplied, and not what is computed.
    is_exact: bool = True
    #: A branch on data is listed twice: its stores for their costs, and then one choice between
    #: them for what it computes.
    is_counted: bool = True
    is_followed: bool = True


def new_loop(table: TermTable, variable: Any, start: Any, step: Any = None) -> Term:
    """An axis that counts from zero. From now on, the variable is written in terms of it."""
    value = counter = table.counter()
    if step is not None and ir.integer(step) != 1:
        value = table.make("Mul", value, table.term(step))
    if start is not None and ir.integer(start) != 0:
        value = table.make("Add", value, table.term(start))
    table.bind(variable, value)
    return counter
