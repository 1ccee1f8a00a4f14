"""How a vertex or a function differs from its earlier self, in words."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise, zip_longest

from ....graph import Function, Node, Value
from ...wording import earlier_value_text, named_value, setting_text, some, title_of, type_text
from ..effects import AFTER, ALSO
from ..model import Difference, Operand, Region, Vertex, ViewGraph
from .matching import is_ordered
from .nests import enclosing


def function_differences(old: Function, new: Function) -> tuple[Difference, ...]:
    """A function's attributes are on no card, so a changed one is given with both its values."""
    changed = [name for name, value in old.attrs.items() if new.attrs.get(name, value) != value]
    now = (Difference(setting_text(name, new.attrs[name]), "now") for name in changed)
    return (*now, *_attribute_differences(old.attrs, new.attrs))


def _attribute_differences(
    old: Mapping[str, Value], new: Mapping[str, Value]
) -> Iterator[Difference]:
    for name, value in new.items():
        if name not in old:
            yield Difference(setting_text(name, value), "now")
    for name, value in old.items():
        if name not in new or new[name] != value:
            earlier = named_value(name, value) or earlier_value_text(value, new.get(name))
            yield Difference(f"{name}={earlier}")


class Differences:
    """Compares the pairs of a match. ``renamed`` has the new names of parameters."""

    def __init__(
        self,
        before: ViewGraph,
        after: ViewGraph,
        successor: Mapping[Vertex, Vertex],
        renamed: Mapping[str, str],
    ) -> None:
        self._successor, self._renamed = successor, renamed
        self._earlier = {new: old for old, new in successor.items()}
        self._is_nest = after.form == "nest"
        self._position = {vertex: index for index, vertex in enumerate(before.vertices)}
        survivors = [vertex for vertex in after.vertices if vertex in self._earlier]
        find = self._moves_among_siblings if self._is_nest else self._moved_block_bounds
        #: What each vertex was that can be told only by looking at others too.
        self._moves: dict[Vertex, list[str]] = defaultdict(list)
        for vertex, words in (*find(survivors), *_changed_sharing(successor)):
            self._moves[vertex].append(words)

    def of(self, new: Vertex) -> tuple[Difference, ...]:
        """Empty if it is as it was."""
        old = self._earlier[new]
        earlier = [
            *(self._nesting(old, new) if self._is_nest else self._operands(old, new)),
            *self._order(old, new),
            *self._moves.get(new, ()),
        ]
        found = [*_own_differences(old, new, self._is_nest), *map(Difference, earlier)]
        return tuple(dict.fromkeys(found))

    def _operands(self, old: Vertex, new: Vertex) -> Iterator[str]:
        had, has = _arguments(old), _arguments(new)
        if len(had) != len(has) or old.places != new.places:
            yield _call_text(old)
            return
        pairs = list(zip(had, has, strict=True))
        if not all(self._is_same_edge(*pair) for pair in pairs) and (
            is_ordered(new.node) or not self._is_reordering(pairs)
        ):
            yield _call_text(old)
        for (_, was, member), (_, now, new_member) in pairs:
            if not isinstance(was, Node) or not isinstance(now, Node):
                continue
            if member != new_member or not self._is_same_value(was, now):
                yield _value_text(was, member, now)

    def _order(self, old: Vertex, new: Vertex) -> Iterator[str]:
        """For a call with effects that follows other calls now, though none came or went."""
        had, has = _predecessors(old), _predecessors(new)
        if had == has or new.node.is_bookkeeping or new.node.kind == "output":
            return
        survive = all(v in self._successor for v in had) and all(v in self._earlier for v in has)
        if survive and {self._successor[each] for each in had} != set(has):
            titles = some([title_of(each.node) for each in had or has], 2)
            yield f"after {titles}" if had else f"not after {titles}"

    def _is_same_edge(self, was: Operand, now: Operand) -> bool:
        """An edge from an added or removed vertex shows its own change, and marks no user."""
        if isinstance(was.source, Vertex):
            if was.source not in self._successor:
                return True
            if self._successor[was.source] is now.source:
                return was.member == now.member
        if isinstance(now.source, Vertex):
            return now.source not in self._earlier
        return isinstance(was.source, Node)

    def _is_reordering(self, pairs: Sequence[tuple[Operand, Operand]]) -> bool:
        """Whether the same edges arrive in another order, which the card does not show."""
        had, has = Counter[tuple[object, str]](), Counter[tuple[object, str]]()
        for was, now in pairs:
            if not isinstance(was.source, Vertex) or not isinstance(now.source, Vertex):
                if not self._is_same_edge(was, now):
                    return False
                continue
            if was.source in self._successor:
                had[self._successor[was.source], was.member] += 1
            if now.source in self._earlier:
                has[now.source, now.member] += 1
        return had <= has or has <= had

    def _is_same_value(self, old: Node, new: Node) -> bool:
        # A constant's name is that of a variable, which passes renumber. They respell a weight's.
        names = (self._renamed.get(old.name, old.name), new.name) if new.kind == "weight" else ()
        return (
            (old.kind, old.value) == (new.kind, new.value)
            and len({re.sub(r"\W", "_", name) for name in names}) < 2
            and _same_data(old, new)
            and (old.type == new.type or None in (old.type, new.type))
        )

    def _nesting(self, old: Vertex, new: Vertex) -> Iterator[str]:
        """Loops that came or went around it are marked themselves, so only the others count."""
        had = {self._successor[each] for each in enclosing(old) if each in self._successor}
        has = {each for each in enclosing(new) if each in self._earlier}
        # A loop stays where it is when one from outside it changes places with one from inside.
        went_inside = all(new in enclosing(each) for each in had - has)
        came_outside = all(old in enclosing(self._earlier[each]) for each in has - had)
        if not (len(had) == len(has) and went_inside and came_outside):
            parent = next(enclosing(old), None)
            yield f"inside {title_of(parent.node)}" if parent else "outermost"

    def _moves_among_siblings(self, survivors: list[Vertex]) -> Iterator[tuple[Vertex, str]]:
        previous: dict[tuple[Vertex | None, ...], Vertex] = {}
        for new in survivors:
            old = self._earlier[new]
            parents = next(enclosing(old), None), next(enclosing(new), None)
            if (above := previous.get(parents)) and self._position[above] > self._position[old]:
                yield new, f"before {title_of(above.node)}"
            previous[parents] = old

    def _moved_block_bounds(self, survivors: list[Vertex]) -> Iterator[tuple[Vertex, str]]:
        inside: dict[tuple[Region, Region], list[Vertex]] = {}
        for new in survivors:
            old = self._earlier[new]
            was, now = old.node.dataflow_block, new.node.dataflow_block
            if was and now:
                inside.setdefault((old.region, new.region), []).append(new)
            elif was or now:
                yield new, "in a dataflow block" if was else "outside dataflow blocks"
        for vertices in inside.values():
            for first, second in pairwise(vertices):
                was_split = len({self._earlier[v].node.dataflow_block for v in (first, second)}) > 1
                if was_split != (first.node.dataflow_block != second.node.dataflow_block):
                    yield second, f"in {'another' if was_split else 'the same'} dataflow block"


def moved_parameters(successor: Mapping[Vertex, Vertex]) -> Iterator[tuple[Vertex, str]]:
    """The earlier self of each input that used to come before the one that it now follows."""
    places: dict[Region, list[tuple[int, int, Vertex]]] = {}
    for old, new in successor.items():
        had, has = old.region.function.params, new.region.function.params
        if new.node.kind == "input" and old.position in had and new.position in has:
            place = has.index(new.position), had.index(old.position), old
            places.setdefault(new.region, []).append(place)
    for inputs in places.values():
        for (_, first, above), (_, second, old) in pairwise(sorted(inputs)):
            if first > second:
                yield old, f"before {title_of(above.node)} among the parameters"


def _changed_sharing(successor: Mapping[Vertex, Vertex]) -> Iterator[tuple[Vertex, str]]:
    """Each vertex whose weight was tied to another's and is not now, or the other way round."""
    first_old: dict[int, tuple[Node, Vertex]] = {}
    first_new: dict[int, Node] = {}
    for old, new in sorted(successor.items(), key=lambda pair: pair[1].position or 0):
        had, has = old.folded(), new.folded()
        for (_, was), (_, now) in zip(had, has, strict=True) if len(had) == len(has) else ():
            # Where names or data tell two weights apart, the card says which it took.
            if was.name != now.name or now.value is not None or now.content or not now.shape:
                continue
            became, user = first_old.setdefault(id(was), (now, old))
            if became is not now:
                yield new, f"sharing {was.name or 'a constant'} with {title_of(user.node)}"
            elif first_new.setdefault(id(now), was) is not was:
                yield new, f"with its own {was.name or 'constant'}"


def _own_differences(old: Vertex, new: Vertex, is_nest: bool) -> Iterator[Difference]:
    was, now = old.node, new.node
    # A schedule renames a block's axes. Only in a nest do their names refer to anything.
    is_renamed = not is_nest and was.notes != now.notes and _formula(was) == _formula(now)
    notes = [] if is_renamed else _note_differences(was, now)
    # The notes of a loop or an allocation spell out its attributes.
    if not (notes and set(was.attrs) <= set(was.defaults)):
        yield from _attribute_differences(_settings(was), _settings(now))
    yield from notes
    if was.value != now.value or not _same_data(was, now):
        data = "other data" if was.value is None else earlier_value_text(was.value, now.value)
        yield Difference(data)
    # A type that has only now been inferred is no change.
    if was.type and now.type and was.type != now.type:
        yield Difference(type_text(old.type if old.type != new.type else was.type))


def _settings(node: Node) -> Mapping[str, Value]:
    """Its attributes, but for a loop's ``origin``: how it came about is no part of the program."""
    if node.kind != "loop":
        return node.attrs
    return {name: value for name, value in node.attrs.items() if name != "origin"}


def _note_differences(was: Node, now: Node) -> list[Difference]:
    """The notes that it lost or, if it lost none, those that it gained."""
    if was.notes == now.notes:
        return []
    had, has = _whole_notes(was), _whole_notes(now)
    lost = [Difference(note) for note in had if note not in has]
    gained = [Difference(note, "now") for note in has if note not in had]
    return lost or gained or ([] if had == has else [*map(Difference, had)])


def _whole_notes(node: Node) -> list[str]:
    """Its notes but for its origin. A reader wraps a long note by indenting its later lines."""
    notes = re.sub(r"\n +", " ", "\n".join(node.notes)).splitlines()
    return [note for note in notes if note != node.attrs.get("origin")]


def _formula(node: Node) -> list[str | int]:
    """The words and signs of its notes, with a number in place of each index variable."""
    text = " ".join(node.notes)
    indices = re.findall(r"[A-Za-z_]\w*\b(?![(\[])", " ".join(re.findall(r"\[[^]]*\]", text)))
    numbers = {name: number for number, name in enumerate(dict.fromkeys(indices))}
    return [numbers.get(token, token) for token in re.findall(r"\w+|\S", text)]


def _arguments(vertex: Vertex) -> list[Operand]:
    return [each for each in vertex.operands if each.role not in (AFTER, ALSO)]


def _predecessors(vertex: Vertex) -> list[Vertex]:
    """The vertices that it must follow, though it does not name them."""
    edges = (each for each in vertex.operands if each.role in (AFTER, ALSO))
    return [each.source for each in edges if isinstance(each.source, Vertex)]


def _same_data(old: Node, new: Node) -> bool:
    return old.content == new.content or not (old.content and new.content)


def _call_text(vertex: Vertex) -> str:
    operands = [
        title_of(each.source if isinstance(each.source, Node) else each.source.node) + each.member
        for each in _arguments(vertex)
    ]
    return f"{title_of(vertex.node)}({_nested(list(zip_longest(vertex.places, operands)))})"


def _nested(operands: Sequence[tuple[tuple[int, ...] | None, str]]) -> str:
    """Operands, each after its place, with brackets around the members of a tuple."""
    parts = []
    for _, run in groupby(operands, lambda each: each[0] and each[0][0]):
        members = [(place[1:] if place else None, text) for place, text in run]
        parts += [f"({_nested(members)})"] if members[0][0] else [text for _, text in members]
    return some(parts, 4)


def _value_text(old: Node, member: str, new: Node) -> str:
    """A weight or constant, with its type unless its name or value tells it from the new one."""
    if old.type == new.type and not _same_data(old, new):
        return f"another {old.kind}"
    name = f"{old.name or old.kind}{member}"
    if old.value is not None:
        name = earlier_value_text(old.value, None if old.value == new.value else new.value)
    return name if old.type == new.type else f"{name} {type_text(old.type)}".strip()
