"""Turns the terms of an assignment into indices and formulas."""

from collections.abc import Callable

from ..algebra.evaluation import as_dim, can_enumerate, evaluate, every_point
from ..algebra.formulas import Formula, choice, elementwise, position
from ..algebra.indices import applied, at_least_zero, highest
from ..algebra.polynomials import ONE, Index, as_index, in_order, new_axis, size
from ..source.scalars import operator_name
from ..source.spaces import Space
from ..source.terms import Term, TermTable


class CannotFollowError(Exception):
    """An assignment has a variable whose range we do not know, or is too large to follow."""


class Indexer:
    """Makes an index of each term that loads nothing."""

    def __init__(self, table: TermTable) -> None:
        self.table = table
        self._axes: dict[int, Index] = {}
        self._extents: dict[int, Term] = {}
        self._indices: dict[Term, Index] = {}

    def enter(self, space: Space) -> list[Index]:
        """Learn the axes of a space, and return the conditions on them."""
        tests = []
        for variable, term in space.axes.items():
            extent = self.index(term)
            if self._extents.get(variable) is not term:
                if variable in self._axes:
                    # The axis of a vector's lanes differs in length from store to store.
                    known = self._indices.items()
                    self._indices = {t: each for t, each in known if variable not in t.variables}
                self._extents[variable] = term
                self._axes[variable] = new_axis(_longest(extent))
            if extent.axes:
                tests.append(at_least_zero(extent - self._axes[variable] - 1))
        return [*tests, *map(self.index, space.guards)]

    def axis(self, variable: int) -> Index:
        """The index of a loop or an axis. It is 0 for one that runs once, or that we never met."""
        return self._axes.get(variable) or new_axis(ONE)

    def term(self, size: Index) -> Term:
        """A size as a term."""
        if size.number is not None:
            return self.table.number(size.number)
        known = (term for term, index in self._indices.items() if index == size)
        return next(known, None) or self.table.symbol(f"({as_dim(size)})")

    def index(self, term: Term) -> Index:
        if term not in self._indices:
            self._indices[term] = self._convert(term)
        return self._indices[term]

    def _convert(self, term: Term) -> Index:
        if term.op == "number":
            return as_index(term.leaf)
        if term.op == "variable" and (name := self.table.names[term.leaf]):
            return size(name)
        if term.op == "variable" and term.leaf in self._axes:
            return self._axes[term.leaf]
        if not term.args or term.op in {"load", "opaque"}:
            raise CannotFollowError
        return applied(_index_operation(term), *map(self.index, term.args))


def _index_operation(term: Term) -> str:
    return term.op if term.op != "Cast" else "float" if "float" in term.dtype else "int"


def _longest(extent: Index) -> Index:
    """The most passes of a loop whose length varies with the loops around it."""
    if not extent.axes:
        return extent
    if can_enumerate(axes := in_order(extent.axes)):
        return as_index(max(evaluate(extent, point) or 0 for point in every_point(axes)))
    if (found := highest(extent)) is None:
        raise CannotFollowError
    return found


class Translator:
    """Makes the formulas of one assignment. ``read`` gives that of a load, from its indices'."""

    def __init__(self, indexer: Indexer, read: Callable[[Term, list[Formula]], Formula]) -> None:
        self._indexer, self._load = indexer, read
        self._formulas: dict[Term, Formula] = {}

    def formula(self, term: Term) -> Formula:
        if term not in self._formulas:
            self._formulas[term] = self._convert(term)
        return self._formulas[term]

    def index(self, term: Term) -> Index | None:
        """A term as an index. It may load a variable that holds one. None if it needs data."""
        formula = self.formula(term)
        return formula.indices[0] if formula.op == "position" else None

    def _convert(self, term: Term) -> Formula:
        if not term.has_load:
            return position(self._indexer.index(term))
        args = [self.formula(each) for each in term.args]
        if term.op == "load":
            return self._load(term, args)
        name = operator_name(term.op)
        if name and all(each.op == "position" for each in args):
            return position(applied(_index_operation(term), *(each.indices[0] for each in args)))
        if name == "where" and args[0].op == "position":
            return choice(args[0].indices, *args[1:])
        if name == "astype" and args[0].dtype == term.dtype:
            return args[0]
        is_test = term.op in {"EQ", "NE", "LT", "LE", "GT", "GE"}
        return elementwise(name, *args, dtype="bool" if is_test else term.dtype)
