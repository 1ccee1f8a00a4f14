"""Runs assignments on formulas in place of numbers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..algebra.axes import Change, inverted
from ..algebra.formulas import (
    REDUCTIONS,
    UNDEFINED,
    Formula,
    Reduced,
    assuming,
    choice,
    element,
    elementwise,
    is_identity,
    placing,
    reduction,
    with_axes,
)
from ..algebra.indices import conjuncts, substituted
from ..algebra.polynomials import ZERO, Atom, Index
from ..naming.convolutions import scattered
from ..source.rolling import rerolled
from ..source.spaces import Assignment
from ..source.terms import Term, loads
from ..values import unknown
from .contents import Contents, is_own_pass
from .extremes import arg_extreme
from .reading import DEEPEST, EarlyRead, Reader
from .reductions import Summed, accumulated, finer_axes, forwards, hidden_axes, with_start
from .storage import Storage
from .translation import CannotFollowError

#: A buffer that is written in more pieces than this is the remains of an unrolled loop. A list
#: of the operators for each piece would be true, and tell nothing.
_MOST_PIECES = 8


class _Write(NamedTuple):
    """Where an assignment writes: the contents before it, its indices, and its conditions."""

    store: Assignment
    before: Contents
    indices: tuple[Index, ...]
    tests: Sequence[Index]

    @property
    def axes(self) -> frozenset[Atom]:
        return frozenset().union(*(each.axes for each in self.indices))

    def changed(self, change: Change) -> "_Write":
        indices = tuple(substituted(each, change) for each in self.indices)
        tests = conjuncts(substituted(each, change) for each in self.tests)
        return self._replace(indices=indices, tests=tests)


class Executor:
    """Updates what each buffer holds, as assignments are run in order."""

    def __init__(self, storage: Storage, assignments: Sequence[Assignment]) -> None:
        self.storage, self.assignments = storage, assignments
        #: The loops that hand a value on from one pass to the next.
        self.carrying: set[int] = set()
        self._early_reads: dict[int, list[EarlyRead]] = defaultdict(list)
        self._axis = storage.indexer.axis

    def run(self) -> None:
        followed = (each for each in self.assignments if each.is_followed)
        for store in rerolled(followed, self.storage.table):
            reader = Reader(self.storage, store)
            try:
                is_known = store.is_exact and store.space.is_whole
                after = self._assign(store, reader) if is_known else None
            except CannotFollowError:
                after = None
            after = after or self._assign_unknown(store, reader)
            for read in reader.early_reads:
                self._early_reads[read.key].append(read)
            self._find_carrying_loops(store, after)
            self.storage.contents[store.target.leaf.key] = after

    def _assign(self, store: Assignment, reader: Reader) -> Contents | None:
        """What the target's buffer holds after an assignment. None if we cannot tell."""
        storage, memory = self.storage, store.target.leaf
        reader.tests = tests = conjuncts(storage.indexer.enter(store.space))
        given = [reader.index(each) for each in store.target.args]
        before = storage.contents.get(memory.key)
        indices = storage.indices(memory, given, before) if before else None
        if before is None or (indices is None and not before.is_given):
            # It is new, or its storage is used again for a buffer of another size or type.
            before = storage.empty(memory, given)
            indices = storage.indices(memory, given, before)
        if indices is None:
            return None
        write = _Write(store, before, indices, tests)
        if found := arg_extreme(store, self.assignments) or accumulated(store, storage.table):
            return self._accumulate(write, *found, reader.formula(found[1]))
        return self._overwrite(write, reader.formula(store.value))

    def _accumulate(self, write: _Write, op: str, term: Term, addend: Formula) -> Contents | None:
        store, before = write.store, write.before
        variables = self._reduced_variables(write, addend)
        change = finer_axes(write.indices)
        finer = write.changed(change)
        hidden = hidden_axes(change, finer.axes)
        cut = [each for each in store.space.axes if hidden and self._axis(each).atom in change]
        loops, reducer = self._with_loops([*variables, *cut]), REDUCTIONS.get(op, op)
        if (old := self._start(finer, op, loops)) is None:
            return None
        axes = (*(axis for each in variables if (axis := self._axis(each).atom)), *hidden)
        inner = [each for each in finer.tests if not each.axes.isdisjoint(axes)]
        summed = Summed(axes, with_axes(addend, change))
        is_fresh = op not in REDUCTIONS or is_identity(old, reducer, store.target.dtype)
        if not inner and op in REDUCTIONS:
            longer = with_start(summed, old, reducer)
            summed, is_fresh = forwards(longer or summed), is_fresh or longer is not None
        units = {e for e in term.variables.intersection(variables) if self._axis(e) == ZERO}
        detail = Reduced(store.origin, len(units), _unit_dimensions(term, units))
        total = reduction(reducer, summed.axes, inner, summed.addend, detail)
        outer = finer._replace(tests=[each for each in finer.tests if each not in inner])
        if after := self._overwrite(outer, total if is_fresh else elementwise(op, old, total)):
            return replace(after, started=before.started, reducing=loops, reducer=op)
        return self._scatter(write, addend) if is_fresh and op == "add" else None

    def _start(self, write: _Write, op: str, loops: frozenset[int]) -> Formula | None:
        """What an accumulation over these loops starts from. None if we cannot tell."""
        store, before, indices, tests = write
        unfinished = before.reducing & store.space.serial
        if before.is_unknown or (unfinished and (before.reducer != op or unfinished - loops)):
            return None
        old = assuming(before.at(indices), tests)
        if old.depth > DEEPEST and not before.outer_axes:
            old = element(self.storage.tensor(before), indices)
        return None if old is UNDEFINED or old.depth > DEEPEST else old

    def _reduced_variables(self, write: _Write, addend: Formula) -> list[int]:
        """The axes that an accumulation runs along: those that began after its buffer's start."""
        space, known = write.store.space, write.before.started | write.store.target.variables
        return [
            each
            for each in space.axes
            if each not in known and self._axis(each).atom not in write.axes
            if each not in space.threads or self._axis(each).atom in addend.free
        ]

    def _with_loops(self, variables: Iterable[int]) -> frozenset[int]:
        """Some axes, and the loops that blocks bind to them."""
        behind = self.storage.table.behind
        return frozenset().union(*({each, *behind.get(each, ())} for each in variables))

    def _scatter(self, write: _Write, addend: Formula) -> Contents | None:
        """An accumulation in which the iterations overlap, into a buffer of zeros."""
        store, before, indices, tests = write
        if not before.formula.is_constant:
            return None
        value = scattered(self.storage.namer, addend, indices, before.shape, tests)
        if value is None:
            return None
        loops = store.space.enclosing
        return replace(self.storage.holding(before.memory, value), enclosing=loops, reducing=loops)

    def _overwrite(self, write: _Write, value: Formula) -> Contents | None:
        space, before = write.store.space, write.before
        first = _first_passes(write)
        tests = [substituted(each, first) for each in write.tests]
        if (found := inverted(write.indices, tests, before.coordinates)) is None:
            return None
        change, reached = found
        value = with_axes(with_axes(value, first), change)
        # A parameter that is only partly written is the result of no operator.
        formula = choice(reached, value, UNDEFINED if before.is_given else before.formula)
        if _pieces(formula) > _MOST_PIECES:
            return None
        axes = {each: axis for each in space.axes if (axis := self._axis(each).atom)}
        skipped = {each for each in space.serial if axes.get(each) in first}
        return Contents(
            before.memory,
            before.shape,
            before.coordinates,
            formula,
            started=space.enclosing.union(space.axes) - skipped - _fixed_units(write.store),
            enclosing=space.enclosing,
            passes={each: change[axis] for each, axis in axes.items() if axis in change},
        )

    def _assign_unknown(self, store: Assignment, reader: Reader) -> Contents:
        storage, memory, inputs = self.storage, store.target.leaf, []
        pending = [load for each in (store.value, *store.target.args) for load in loads(each)]
        for load in pending:
            reader.note(load)
            inputs += storage.sources(storage.held(load.leaf))
            pending += [each for index in load.args for each in loads(index)]
        # It may write over only a part of what is there.
        if not (before := storage.held(memory)).is_given:
            inputs += storage.sources(before)
        value = unknown(inputs, storage.shape(memory), memory.dtype)
        value.is_stored = True
        after, loops = storage.holding(memory, value), store.space.enclosing
        return replace(after, started=loops, enclosing=loops, is_unknown=True)

    def _find_carrying_loops(self, store: Assignment, after: Contents) -> None:
        """Note the loops in which an earlier read gets what this store left in the last pass."""
        # A schedule's loops go through a block's elements once each.
        scheduled = self._with_loops(store.target.variables) - store.target.variables
        for _, loops, indices in self._early_reads.get(store.target.leaf.key, ()):
            placed = None
            if indices is not None and len(indices) == len(after.coordinates):
                placed = placing(after.coordinates, indices)
            for loop in loops & store.space.enclosing - scheduled:
                written_in = after.passes.get(loop)
                if not (
                    placed and written_in and is_own_pass(self._axis(loop), written_in, placed)
                ):
                    self.carrying.add(loop)


def _pieces(formula: Formula) -> int:
    """In how many parts a formula is given."""
    count = 0
    while formula.op == "choice":
        count, formula = count + 1, formula.args[1]
    return count


def _first_passes(write: _Write) -> Change:
    """The axes that a test such as ``k == 0`` or ``thread == 0`` holds at their start."""
    fixed = {}
    for atom in filter(None, (each.atom for each in write.tests)):
        if atom.op == ">=0" and (axis := (-atom.args[0]).atom) and axis not in write.axes:
            fixed[axis] = ZERO
    return fixed


def _fixed_units(store: Assignment) -> frozenset[int]:
    """The loops of one pass that a test names, as ``if k == 0`` does where a sum starts."""
    return store.space.units & frozenset().union(*(each.variables for each in store.space.guards))


def _unit_dimensions(addend: Term, units: set[int]) -> tuple[int, ...]:
    """The dimensions of an addend's largest load that are indexed by these axes of extent 1."""
    largest = max(loads(addend), key=lambda each: len(each.args), default=addend)
    indices = enumerate(largest.args if units else ())
    return tuple(at for at, each in indices if each.op == "variable" and each.leaf in units)
