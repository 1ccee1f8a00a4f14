"""The products that a statement sums, in forms other than ``target = target + a * b``."""

from collections import defaultdict
from collections.abc import Iterator

from ..source.terms import Term, loads


def unscaled(term: Term) -> Term:
    """A term without the casts and the constant factors around it."""
    while term.op in {"Cast", "Mul"} and len(data := [e for e in term.args if e.has_load]) == 1:
        term = data[0]
    return term


def addends(term: Term, is_certain: bool = True) -> Iterator[tuple[Term, bool]]:
    """Each term that a sum adds or subtracts, and whether it does so at every point."""
    term = unscaled(term)
    if term.op in {"Add", "Sub"}:
        for each in term.args:
            yield from addends(each, is_certain)
    elif term.op == "Select":
        options = [each for each in term.args[1:] if each.has_load]
        # What a test of the position leaves out is padding, which counts.
        is_padding = len(options) == 1 and not term.args[0].has_load
        for each in options:
            yield from addends(each, is_certain and is_padding)
    elif term.has_load:
        yield term, is_certain


def written_out(terms: list[tuple[Term, bool]]) -> list[tuple[Term, bool]]:
    """The addends that make up a dot product, as in ``a[0] * b[0] + a[1] * b[1]``."""
    by_buffers = defaultdict(list)
    for term, is_certain in terms:
        factors = list(map(unscaled, term.args)) if term.op == "Mul" else []
        if factors and all(map(_is_element, factors)):
            by_buffers[frozenset(each.leaf.key for each in factors)].append((term, is_certain))
    return [each for found in by_buffers.values() if len(found) > 1 for each in found]


def _is_element(term: Term) -> bool:
    return term.op == "load" and not any(map(loads, term.args))
