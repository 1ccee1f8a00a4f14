"""The vertices that a selector matches."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain, combinations

from ....selector import Selector
from ..model import Region, Vertex


def select(selector: Selector, vertices: Sequence[Vertex]) -> list[Vertex]:
    matches = cache(lambda name: bool(selector.name.fullmatch(name)))
    named = [vertex for vertex in vertices if any(map(matches, names_of(vertex)))]
    # A module may have an operator's name, as BERT's `dense` has. Then the operator is meant.
    named = named or [vertex for vertex in vertices if any(map(matches, chain(*_scopes(vertex))))]
    found = [vertex for vertex in named if _passes_tests(selector, vertex)]
    if (nth := selector.nth) is None:
        return found
    # An index counts in the program as it is now.
    found = [vertex for vertex in found if vertex.mark != "removed"]
    return [found[nth]] if -len(found) <= nth < len(found) else []


def select_groups(selector: Selector, vertices: Sequence[Vertex]) -> list[list[Vertex]]:
    """What a selector names: single vertices or, failing those, whole functions or modules.

    Its index counts those groups.
    """
    found = select(selector._replace(nth=None), vertices)
    groups = [[v] for v in found if any(map(selector.name.fullmatch, _own_names(v)))]
    if not groups:
        members: dict[Hashable, list[Vertex]] = defaultdict(list)
        for vertex in found:
            members[_named_around(selector, vertex)].append(vertex)
        groups = list(members.values())
    if (nth := selector.nth) is None:
        return groups
    return [groups[nth]] if -len(groups) <= nth < len(groups) else []


def _named_around(selector: Selector, vertex: Vertex) -> Hashable:
    """The function or the outermost module that holds the vertex and has the selector's name."""
    for region in vertex.region.lineage():
        if any(map(selector.name.fullmatch, _function_names(region))):
            return region
    for scope in _scopes(vertex):
        for end in range(1, len(scope) + 1):
            if any(selector.name.fullmatch(".".join(scope[at:end])) for at in range(end)):
                return scope[:end]
    return vertex


def _passes_tests(selector: Selector, vertex: Vertex) -> bool:
    return all(
        (actual := _attribute(vertex, name)) is not None and _same(actual, wanted) == equal
        for name, wanted, equal in selector.tests
    )


def names_of(vertex: Vertex) -> Iterator[str]:
    """The names that select a vertex: of its operator, value, weights, functions and modules."""
    yield from _own_names(vertex)
    for region in vertex.region.lineage():
        yield from _function_names(region)
    for scope in _scopes(vertex):
        yield from _paths(scope)


def _own_names(vertex: Vertex) -> Iterator[str]:
    node = vertex.node
    if node.op:
        yield node.op
        yield (bare := node.op.removeprefix("relax."))
        yield bare.removeprefix("nn.")
    elif node.kind not in ("input", "weight"):
        yield node.kind
    yield from filter(None, (vertex.name, node.label))
    yield from (folded.name for _, folded in vertex.folded() if folded.name)


def _function_names(region: Region) -> Iterator[str]:
    if not region.root:
        function = region.function
        yield from filter(None, (function.name, function.composite, function.backend))


def _scopes(vertex: Vertex) -> list[tuple[str, ...]]:
    """Its own scope or, where the importer gave none, those of its weights."""
    own = vertex.node.scope
    return [own] if own else [folded.scope for _, folded in vertex.folded()]


@lru_cache(maxsize=4096)
def _paths(scope: tuple[str, ...]) -> list[str]:
    """Each run of two or more parts of a scope, with dots: ``layers.0``, ``0.mlp``."""
    ends = combinations(range(len(scope) + 1), 2)
    return [".".join(scope[start:end]) for start, end in ends if end - start > 1]


def _attribute(vertex: Vertex, name: str) -> str | None:
    if name in vertex.node.attrs:
        return str(vertex.node.attrs[name])
    if name in ("shape", "dtype") and vertex.type:
        return str(getattr(vertex.type, name))
    return None


def _same(actual: str, wanted: str) -> bool:
    """Compare as people write: ``3x3``, ``(3, 3)`` and ``3`` all stand for ``(3, 3)``."""
    have, want = _items(actual), _items(wanted)
    return have == want or (len(want) == 1 and set(have) == set(want))


def _items(text: str) -> list[str | float]:
    items: list[str | float] = []
    for word in re.split(r"""[\s,()\[\]'"×]+|(?<=\d)x(?=\d)""", text.lower()):
        try:
            items.append(float({"true": "1", "false": "0"}.get(word, word)))
        except ValueError:
            items += [word] if word else []
    return items
