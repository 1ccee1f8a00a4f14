"""Turns the statements of an unrolled loop back into that loop."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from ..algebra.grids import as_grid
from .spaces import Assignment
from .terms import Term, TermTable, flattened


def rerolled(assignments: Iterable[Assignment], table: TermTable) -> Iterator[Assignment]:
    """The same assignments, with one for each run that differs only by even steps of its indices.

    The loops that it makes run in the order of the statements, so the result is the same.
    """
    for _, group in groupby(assignments, lambda each: (each.target.leaf, each.space)):
        run = list(group)
        if len(run) == 1 or not all(each.is_exact for each in run):
            yield from run
            continue
        split = [_Split(each, table) for each in run]
        for _, like in groupby(split, lambda each: each.form):
            yield from _rolled(list(like), table)


class _Split:
    """An assignment as a form, and the constant of each index in it."""

    def __init__(self, assignment: Assignment, table: TermTable) -> None:
        self.assignment, self._table = assignment, table
        self.constants: list[int] = []
        self._forms: dict[Term, Term] = {}
        self.form = self._form(assignment.target), self._form(assignment.value)

    def _form(self, term: Term) -> Term:
        """A term with a numbered gap for the constant of each of its loads' indices."""
        if term.has_load and term not in self._forms:
            convert = self._index if term.op == "load" else self._form
            args = [convert(each) for each in term.args]
            self._forms[term] = self._table.make(term.op, *args, leaf=term.leaf, dtype=term.dtype)
        return self._forms.get(term, term)

    def _index(self, index: Term) -> Term:
        form = self._table.make("gap", leaf=len(self.constants))
        addends = flattened(index, "Add")
        self.constants.append(sum(each.leaf for each in addends if each.op == "number"))
        for each in (each for each in addends if each.op != "number"):
            form = self._table.make("Add", form, each)
        return form


def _rolled(run: Sequence[_Split], table: TermTable) -> list[Assignment]:
    first = run[0]
    grid = as_grid([each.constants for each in run])
    if not grid:
        return [each.assignment for each in run]
    space, starts = first.assignment.space, [table.number(each) for each in first.constants]
    for count, steps in grid:
        axis = table.counter()
        space = space.within(axis, table.number(count))
        moves = (table.make("Mul", axis, table.number(each)) for each in steps)
        pairs = zip(starts, moves, steps, strict=True)
        starts = [table.make("Add", start, move) if step else start for start, move, step in pairs]
    filled = {table.make("gap", leaf=at): each for at, each in enumerate(starts)}
    target, value = (table.replaced(each, filled) for each in first.form)
    return [first.assignment._replace(target=target, value=value, space=space)]
