"""The formula of each load in an assignment."""

from dataclasses import replace
from typing import NamedTuple

from ..algebra.formulas import (
    REDUCTIONS,
    UNDEFINED,
    Formula,
    Tensor,
    assuming,
    element,
    parts,
    placing,
)
from ..algebra.polynomials import ZERO, Index
from ..source.scalars import operator_name
from ..source.spaces import Assignment
from ..source.terms import Term
from .contents import Contents, is_own_pass
from .storage import Storage
from .translation import CannotFollowError, Translator

#: A deeper formula is kept as a tensor, and not copied into its readers, so that walks may recurse.
DEEPEST = 60


class EarlyRead(NamedTuple):
    """A load in loops that have not yet written its buffer. They may do so further down."""

    key: int
    loops: frozenset[int]
    #: None if they are not known.
    indices: tuple[Index, ...] | None


class Reader(Translator):
    """Makes the formulas of one assignment, from what the buffers hold before it."""

    def __init__(self, storage: Storage, store: Assignment) -> None:
        super().__init__(storage.indexer, self._read)
        self.storage, self.store = storage, store
        #: The conditions under which the assignment runs.
        self.tests: tuple[Index, ...] = ()
        self.early_reads: list[EarlyRead] = []

    def note(self, load: Term, indices: tuple[Index, ...] | None = None) -> None:
        held = self.storage.held(load.leaf)
        if loops := self.store.space.serial - held.enclosing:
            self.early_reads.append(EarlyRead(load.leaf.key, loops, indices))

    def _read(self, load: Term, args: list[Formula]) -> Formula:
        held = self.storage.held(load.leaf)
        given = [each.indices[0] if each.op == "position" else None for each in args]
        indices = self.storage.indices(load.leaf, given, held)
        self.note(load, indices)
        if indices is None:
            return self._gather(load, args, held) or self._unknown(load, args, held)
        if not self._is_ready(held, indices):
            return self._unknown(load, args, held)
        if not self._is_inlined(held, indices):
            return element(self.storage.tensor(held), indices)
        found = assuming(held.at(indices), self.tests)
        return self._unknown(load, args, held) if found is UNDEFINED else found

    def _is_ready(self, held: Contents, indices: tuple[Index, ...]) -> bool:
        """Whether the element has its final value by the time that the statement reads it."""
        space, axis = self.store.space, self.storage.indexer.axis
        around = {axis(each).atom for each in (*space.axes, *space.enclosing)}
        if held.reducing & space.serial or not held.outer_axes <= around:
            return False
        if held.is_unknown:
            return not held.enclosing & space.enclosing - space.units
        placed = placing(held.coordinates, indices)
        # A loop that a schedule has bound to a block's axes is in none of these indices.
        loops = space.serial & held.passes.keys() & space.axes.keys()
        return all(is_own_pass(axis(each), held.passes[each], placed) for each in loops)

    def _is_inlined(self, held: Contents, indices: tuple[Index, ...]) -> bool:
        """Whether a reader takes a buffer's formula into its own, as if there were no buffer."""
        formula, value = held.formula, self.store.value
        if formula.depth > DEEPEST and held.outer_axes:
            raise CannotFollowError
        if held.is_given or held.is_unknown or formula.depth > DEEPEST:
            return False
        if held.memory.is_cache or held.outer_axes or formula.op in {"position", "undefined"}:
            return True
        # `rfactor` leaves a part of a reduction to a statement that does nothing else.
        is_rest = self.store.target in value.args and all(each.op == "load" for each in value.args)
        if is_rest and formula.op == REDUCTIONS.get(operator_name(value.op)):
            return True
        if formula.op == "choice" and held.at(indices).op != "choice":
            return True
        return UNDEFINED in parts(formula) or (formula.is_reduction and held.covers_less(indices))

    def _gather(self, load: Term, args: list[Formula], held: Contents) -> Formula | None:
        """A read whose indices in some dimensions are data. None for any other."""
        storage = self.storage
        dimensions = tuple(at for at, each in enumerate(args) if each.op != "position")
        given = [ZERO if at in dimensions else each.indices[0] for at, each in enumerate(args)]
        if not dimensions or storage.indices(load.leaf, given, held) is None:
            return None
        if held.enclosing & self.store.space.serial or held.outer_axes:
            return None
        shape = storage.shape(load.leaf)
        table = storage.namer.values.reshaped(storage.tensor(held).value, shape, is_implied=True)
        found = element(Tensor(table, shape), given)
        return replace(
            found, op="take", args=tuple(args[at] for at in dimensions), detail=dimensions
        )

    def _unknown(self, load: Term, args: list[Formula], held: Contents) -> Formula:
        """A read of which we know only the tensors that it comes from, and what it varies with."""
        sources = (Formula("", tensor=Tensor(e, e.shape)) for e in self.storage.sources(held))
        loops = sorted(held.enclosing & self.store.space.axes.keys())
        indices = tuple(map(self.storage.indexer.axis, loops))
        return Formula("", (*sources, *args), indices, load.dtype)
