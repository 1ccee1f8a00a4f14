"""The vertices that a selector matches."""

import re
from collections.abc import Iterator, Sequence

from ...selector import Selector
from .model import Vertex


def select(selector: Selector, vertices: Sequence[Vertex]) -> list[Vertex]:
    found = [vertex for vertex in vertices if _matches(selector, vertex)]
    if (nth := selector.nth) is None:
        return found
    # An index counts in the program as it is now.
    found = [vertex for vertex in found if vertex.mark != "removed"]
    return [found[nth]] if -len(found) <= nth < len(found) else []


def _matches(selector: Selector, vertex: Vertex) -> bool:
    return any(map(selector.name.fullmatch, names_of(vertex))) and all(
        (actual := _attribute(vertex, name)) is not None and _same(actual, wanted) == equal
        for name, wanted, equal in selector.tests
    )


def names_of(vertex: Vertex) -> Iterator[str]:
    """The names that select a vertex: of its operator, value, weights and functions."""
    node = vertex.node
    if node.op:
        yield node.op
        yield (bare := node.op.removeprefix("relax."))
        yield bare.removeprefix("nn.")
    elif node.kind not in ("input", "weight"):
        yield node.kind
    yield from filter(None, (vertex.name, node.label))
    yield from (folded.name for _, folded in vertex.folded() if folded.name)
    for region in vertex.region.lineage():
        if not region.root:
            function = region.function
            yield from filter(None, (function.name, function.composite, function.backend))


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
