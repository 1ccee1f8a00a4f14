"""What the heading of a step says of its changes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ....graph import Graph
from ...wording import count, some
from ..counts import tally
from ..model import Vertex, ViewGraph

_MARKS = ("added", "removed", "changed")
_NOUNS = {"definition": "function", "allocate": "allocation", "op": "bookkeeping call"}
_SELF_EXPLAINING = frozenset({"input", "output", "weight", "constant", "call", "loop", "block"})


@dataclass
class Changes:
    """The size of a diff. ``before``, plus the added, less the removed, is ``after``."""

    noun: str
    before: int = 0
    after: int = 0
    #: How many of ``noun`` have each mark.
    marks: Counter[str] = field(default_factory=Counter)
    #: The marks on other cards, by noun and mark.
    others: Counter[tuple[str, str]] = field(default_factory=Counter)
    #: The same for functions, which are only told of where no card is marked.
    regrouping: Counter[tuple[str, str]] = field(default_factory=Counter)
    sentences: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.marks or self.others or self.regrouping or self.sentences)

    def text(self, cropped: bool) -> str:
        """Such as "1 input removed; 33 → 21 operators"."""
        told = self.others if self.marks or self.others else self.regrouping
        clauses = []
        for noun in dict.fromkeys(noun for noun, _ in told):
            (number, mark), *rest = [(told[noun, m], m) for each, m in told if each == noun]
            clauses += [f"{count(number, noun)} {mark}", *(f"{n:,} {m}" for n, m in rest)]
        sizes = f"{self.before:,} → {count(self.after, self.noun)}{' in the whole' * cropped}"
        sentences = self.sentences[:2]
        if len(self.sentences) > 2:
            sentences.append("Other functions' attributes differ too")
        if self.marks:
            # The numbers of the marks follow, and belong next to the sizes.
            return ". ".join([*sentences, "; ".join(filter(None, (", ".join(clauses), sizes)))])
        return ". ".join([", ".join([sizes, *clauses]), *sentences])


def changes_in(view_graph: ViewGraph) -> Changes:
    """Of a diff that is not cropped yet. A kernel counts by its calls, not by its cards."""
    vertices = [vertex for vertex in view_graph.vertices if not vertex.in_kernel]
    live = [vertex for vertex in vertices if vertex.mark != "removed"]
    after, noun = tally(ViewGraph(live))
    if not after:
        noun = tally(ViewGraph(vertices))[1]
    changes = Changes(noun, after=after)
    by_kind: dict[tuple[str, str], list[Vertex]] = {}
    for mark in _MARKS:
        for vertex in vertices:
            if vertex.mark == mark:
                by_kind.setdefault((vertex.node.kind, mark), []).append(vertex)
    for (kind, mark), marked in by_kind.items():
        counted = tally(ViewGraph(marked), noun)[0]
        changes.marks += Counter({mark: counted})
        other = kind if kind in _SELF_EXPLAINING else _NOUNS.get(kind, "other card")
        changes.others += Counter({(other, mark): len(marked) - counted})
    changes.before = after - changes.marks["added"] + changes.marks["removed"]
    for region in view_graph.regions():
        if region.root and region.differences:
            name = region.function.name or "The function"
            changes.sentences.append(f"{name}: {some(list(map(str, region.differences)), 3)}")
        elif region.mark in ("added", "changed"):
            changes.regrouping["function", region.mark] += 1
    changes.regrouping += Counter(
        {("function", "removed"): view_graph.dissolved, ("card", "regrouped"): view_graph.regrouped}
    )
    return changes


def total(parts: Sequence[Changes]) -> Changes:
    """Of the parts that count the same thing as the first one that has changes."""
    whole = Changes(next(filter(None, parts), parts[0]).noun)
    for part in parts:
        if part.noun == whole.noun:
            whole.before += part.before
            whole.after += part.after
            whole.marks += part.marks
            whole.others += part.others
            whole.regrouping += part.regrouping
            whole.sentences += part.sentences
    return whole


def undrawn_difference(before: Graph, after: Graph) -> str:
    """For programs that TVM finds unequal, though nothing is marked."""
    found = ", ".join(_functions_come_and_gone(before, after))
    return f"The programs differ in something that is not drawn{': ' * bool(found)}{found}"


def _functions_come_and_gone(before: Graph, after: Graph) -> Iterator[str]:
    old, new = (
        [each.name for each in graph.functions if each.name and each.parent is None]
        for graph in (before, after)
    )
    for mark, names, others in (("added", new, set(old)), ("removed", old, set(new))):
        if only := [name for name in names if name not in others]:
            yield f"{count(len(only), 'function')} {mark} ({some(only, 3)})"
