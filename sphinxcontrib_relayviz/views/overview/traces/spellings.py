"""Finds the norms, activations and softmaxes that a list of calls spells out."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ....operators import operator
from ....operators.expressions import Expression
from ....operators.matching import Match, general_match, matches
from .calls import Call

#: Every spelling of a definition has one of these, so calls that have none need no search.
TELLTALES = frozenset(
    {"multiply", "divide", "subtract", "power", "square", "reciprocal", "log", "log1p"}
    | {"where", "maximum", "minimum", "clip"}
)


class Spelling(NamedTuple):
    """Calls that together compute one definition."""

    #: Its neutral name.
    name: str
    #: Their positions in the list, in order.
    positions: tuple[int, ...]


def find_spellings(
    calls: Sequence[Call], accepts: Callable[[Spelling], bool] = lambda spelling: True
) -> list[Spelling]:
    """The largest spellings that are accepted. No two share a call."""
    return _Search(calls, accepts).spellings()


class _Search:
    def __init__(self, calls: Sequence[Call], accepts: Callable[[Spelling], bool]) -> None:
        self._calls, self._accepts = calls, accepts
        #: The call that first gives each expression: a cast hands on the one that it is given.
        self._maker: dict[Expression, int] = {}
        self._readers: dict[Expression, list[int]] = defaultdict(list)
        self._fed: set[Expression] = set()
        for position, call in enumerate(calls):
            for each in call.operands:
                if each.fed:
                    self._fed.add(each.expression)
                if each.expression is not call.result.expression:
                    self._readers[each.expression].append(position)
            if call.result.fed and call.result.expression.args:
                self._maker.setdefault(call.result.expression, position)
        self._spelling_at: dict[int, Spelling] = {}
        #: For the operand of a norm whose scale and shift are data, the kind that their axes show.
        self._kinds: dict[Expression, str] = {}

    def spellings(self) -> list[Spelling]:
        """Exact names go first, or a GELU that is then doubled would be just an activation."""
        for result, position in reversed(self._maker.items()):
            if position not in self._spelling_at:
                self._take_first(matches(result), result)
        for result, position in reversed(self._maker.items()):
            if position not in self._spelling_at and (match := general_match(result)):
                self._take_first([match], result)
        return list(dict.fromkeys(self._spelling_at.values()))

    def _take_first(self, candidates: Iterable[Match], result: Expression) -> None:
        for match in candidates:
            is_open = match.name == "layer_norm" and not match.parameters
            row = operator(self._kinds.get(match.operand, match.name) if is_open else match.name)
            if not self._fed.isdisjoint(match.parameters):
                # A scale with no shift may as well be a mask.
                if match.name == "instance_norm" and len(match.parameters) == 2:
                    self._kinds[match.operand] = match.name
            elif row.family in ("norm", "activation"):
                positions = sorted(self._maker[e] for e in match.inside if e in self._maker)
                spelling = Spelling(row.name, tuple(positions))
                if self._stands_alone(match, result, positions) and self._accepts(spelling):
                    self._spelling_at.update(dict.fromkeys(positions, spelling))
                    return

    def _stands_alone(self, match: Match, result: Expression, positions: list[int]) -> bool:
        """Whether only its result is used outside it, and it holds no norm that has a name."""
        own = set(positions)
        has_norm = any(operator(self._calls[at].node.op).family == "norm" for at in positions)
        # Only a group norm is spelled with a norm operator: an instance norm of its groups.
        if has_norm and match.name != "group_norm":
            return False
        held = {self._spelling_at[each] for each in positions if each in self._spelling_at}
        if any(operator(e.name).family == "norm" or not own.issuperset(e.positions) for e in held):
            return False
        return all(own.issuperset(self._readers[e]) for e in match.inside if e is not result)
