"""What the card of a closed block says."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ....graph import Type
from ...families import FAMILIES, family_of, family_of_name
from ...graph.effects import AFTER
from ...graph.model import Vertex
from ...scene.cards import states_of, vertex_card
from ...scene.model import Card, Line
from ...wording import MARK_SIGNS, count, some, title_of, type_text
from ..blocks import Block, Path
from ..bodies import Bodies
from ..comparison.likeness import representative
from ..idiom import Trait
from ..operations import NORMS, WEIGHTED
from ..role import Role
from ..tree import Trees
from .caveats import Caveats
from .contents import contents, fused_functions, tables_of
from .titles import WORDED, Names, operation_words

_MOST_SWATCHES = 24
_LONGEST_NAME = 28


class Summaries:
    """Each method takes the blocks that one card stands for, and says what is true of them all."""

    def __init__(self, bodies: Bodies, trees: Trees, caveats: Caveats, attrs: str) -> None:
        self._users, self._caveats, self._attrs = bodies.users, caveats, attrs
        self._roles, self._edgeless = trees.roles, trees.edgeless

    def card(
        self, blocks: Sequence[Block], names: Names, withins: Sequence[Path], drawn: int
    ) -> Card:
        """It stands for the first ``drawn`` blocks. The rest are equal, and share its picture."""
        block = blocks[0]
        core = block.core or block
        if core.is_end:
            card = self._end_card(block)
        elif core.vertex and all((each.core or each).vertex for each in blocks):
            card = self._call_card([each.core or each for each in blocks])
        else:
            card = _merged([self._block_card(b, names, w) for b, w in _distinct(blocks, withins)])
        if not card.aside and not core.is_end and _has_weights(core):
            found = {names.name(each, within) for each, within in _distinct(blocks, withins)}
            name = found.pop() if len(found) == 1 else ""
            short = len(name) <= _LONGEST_NAME and _letters(name) not in _letters(card.title)
            card = replace(card, aside=name * short)
        if block.vertex and drawn == 1:
            return card
        blocks = blocks[:drawn]
        vertices = [vertex for each in blocks for vertex in each.vertices]
        marks = Counter(vertex.mark for vertex in vertices)
        lines = [line for line in card.lines if line.kind != "type" or core.is_end]
        if core.vertex and not core.is_end and len(tables := set(map(tables_of, blocks))) == 1:
            lines += [Line(f"embedding {table}") for table in tables if table and not core.heavy]
        results = {self._result(each) for each in blocks}
        if len(results) == 1 and (result := results.pop()) and not core.is_end:
            lines.append(Line(result, "type"))
        tally = "  ".join(f"{sign}{marks[m]}" for m, sign in MARK_SIGNS.items() if marks[m])
        if tally and not (block.vertex and marks[block.vertex.mark] == len(vertices)):
            lines = [*(line for line in lines if line.kind != "was"), Line(tally, "was")]
        looks = ("side",) * (block.kind == "side") + ("parallel",) * (block.kind == "parallel")
        return replace(card, lines=tuple(lines), states=(*_block_states(vertices, marks), *looks))

    def _end_card(self, block: Block) -> Card:
        ends = [each.vertex for each in block.walk() if each.vertex and each.is_end]
        card = vertex_card(ends[0], self._attrs, named=True)
        if len(ends) > 1:
            titles = list(dict.fromkeys(title_of(vertex.node) for vertex in ends))
            title = some(titles, 3) if len(titles) == len(ends) <= 3 else titles[0]
            title += f" … {titles[-1]}" * (len(ends) > 3 and len(titles) > 1)
            types = {type_text(vertex.type) for vertex in ends}
            result = Line(types.pop(), "type") if len(types) == 1 else Line("shapes vary", "caveat")
            aside = f"×{len(ends):,}" * (len(titles) < len(ends) or len(ends) > 3)
            card = Card(card.kind, title, aside, (result,) * bool(result.text))
        if block.role is Role.INCIDENTAL:
            readers = {user for vertex in ends for user in self._users[vertex]}
            card = replace(
                card,
                lines=(*card.lines, Line(f"read by {count(len(readers), 'operator')}", "caveat")),
            )
        return card

    def _call_card(self, calls: Sequence[Block]) -> Card:
        vertex = representative([block.vertices[0] for block in calls])
        card = vertex_card(vertex, self._attrs, named=False, summarised=True)
        distinct = {(*block.operations, title_of(block.vertices[0].node)): block for block in calls}
        main = distinct.values() if calls[0].role is Role.MAIN else ()
        words = {tuple(operation_words(block)) for block in main}
        lines = list(card.lines)
        first, *others = (
            (v.node.label, [node.type for _, node in v.folded()]) for b in calls for v in b.vertices
        )
        if any(each != first for each in others):
            lines = [line for line in lines if line.kind != "weight"]
        if len(words) == 1 and (said := words.pop())[0] != title_of(vertex.node):
            # Its title now says what its weights and its window would.
            plain = not self._attrs and not vertex.differences
            lines = [line for line in lines if not plain or line.kind in ("type", "was")]
            title, *more = said
            lines[:0] = [Line(" · ".join(more))] * bool(more)
            card = replace(card, title=title, aside=card.aside * (not plain))
        elif len(words) > 1:
            card = replace(card, title=calls[0].operations[0].name)
        # Its card has no edge from these.
        unseen = [
            s for s in vertex.sources() if self._roles.get(s) is Role.INCIDENTAL and not s.operands
        ]
        if settings := [title_of(s.node) for s in unseen if s.node.kind == "input"]:
            lines.insert(0, Line(f"reads {some(settings, 3)}", "weight"))
        return replace(card, lines=tuple(lines))

    def _block_card(self, block: Block, names: Names, within: Path) -> Card:
        core = block.core or block
        title = names.title(block, within)
        unit = block.parts[-1] if block.is_repeat else block
        aside = (
            f"×{len(block.parts):,}" if block.is_repeat else core.note * core.has(Trait.ATTENTION)
        )
        lines = [
            Line(text) for text in (contents(unit, title, block), fused_functions(unit)) if text
        ]
        lines += [Line(text, "caveat") for text in self._caveats.of(block)]
        if core.is_atom and core.region:
            aside = "fused"
        backends = {backend_of(vertex) for vertex in block.vertices}
        return Card(
            "repeat" if block.is_repeat else "block",
            title,
            aside,
            tuple(lines),
            _main_family(unit),
            swatches=() if (unit.core or unit).kind in WORDED or core.is_atom else _swatches(unit),
            backend=backends.pop() if len(backends) == 1 else "",
        )

    def _result(self, block: Block) -> str:
        """The type of what leaves it. Of two types, both; of more, none."""
        own, roles = set(block.vertices), self._roles
        # A block of the main path is not typed by a scale or a shape that also leaves it.
        least = max(block.role, Role.CONSTANT if block.kind == "side" else Role.PLUMBING)
        reading = max(block.role, Role.CONSTANT)
        types: list[Type | None] = []
        for vertex in block.vertices:
            if roles[vertex] > least or vertex in self._edgeless or vertex.type in types:
                continue
            if (vertex.mark == "removed") != (block.role is Role.REMOVED):
                continue
            outside = (
                u for u in self._users[vertex] if u not in own and roles.get(u, 0) <= reading
            )
            if any(not _only_waits(user, vertex) for user in outside):
                types.append(vertex.type)
        if len(types) > 2 or None in types:
            return ""
        same_dtype = len({type.dtype for type in types if type}) == 1
        return " and ".join(type_text(t, t is types[-1] or not same_dtype) for t in types)


def _only_waits(user: Vertex, source: Vertex) -> bool:
    return {role for role, operand, _ in user.operands if operand is source} == {AFTER}


def _distinct(blocks: Sequence[Block], withins: Sequence[Path]) -> Iterable[tuple[Block, Path]]:
    """Those of the blocks whose cards may differ."""
    seen: dict[object, list[object]] = defaultdict(list)
    for block, within in zip(blocks, withins, strict=True):
        alike = seen[block.path[len(within) :], len(block.vertices)]
        if block.operations not in alike:
            alike.append(block.operations)
            yield block, within


def _merged(cards: list[Card]) -> Card:
    first, *others = cards
    if not others:
        return first
    words = zip(*(card.title.split(" ") for card in cards), strict=False)
    shared = " ".join(each[0] if len(set(each)) == 1 else "*" for each in words)
    return replace(
        first,
        title=shared if shared.strip("* ") else "block",
        aside=first.aside * all(card.aside == first.aside for card in others),
        lines=tuple(line for line in first.lines if all(line in card.lines for card in others)),
        backend=first.backend * all(card.backend == first.backend for card in others),
    )


def backend_of(vertex: Vertex) -> str:
    return vertex.region.backend or (vertex.opens.function.backend if vertex.opens else "")


def states_within(vertices: Iterable[Vertex]) -> tuple[str, ...]:
    marked = (v for v in vertices if v.mark or v.highlighted or v.focused or v.matched or v.holds)
    found = {state for vertex in marked for state in states_of(vertex)}
    return tuple(sorted({"differs" if state in MARK_SIGNS else state for state in found}))


def _block_states(vertices: Sequence[Vertex], marks: Counter[str]) -> tuple[str, ...]:
    """A block that came, went or changed as a whole looks like a card that did."""
    whole = next((mark for mark in MARK_SIGNS if marks[mark] == len(vertices)), "differs")
    return tuple(whole if state == "differs" else state for state in states_within(vertices))


def _swatches(block: Block) -> tuple[str, ...]:
    """A dash for each operator in turn or, where they are many, each family's share."""
    calls = [each.vertex for each in block.walk() if each.vertex and each.role is block.role]
    families = [family_of_call(vertex) for vertex in calls]
    if len(families) <= _MOST_SWATCHES:
        return tuple(families) if len(families) > 1 else ()
    families.sort(key=FAMILIES.index)
    return tuple(families[i * len(families) // _MOST_SWATCHES] for i in range(_MOST_SWATCHES))


def _main_family(block: Block) -> str:
    core = block.core or block
    if core.idiom.family:
        return core.idiom.family
    if core.kind == "side":
        return "plain"
    if core.kind not in WORDED and not core.is_atom:
        return "block"
    if core.kind == "formula":
        return family_of_name(core.operations[0].name)
    families = [
        family_of_call(each.vertex)
        for each in core.walk()
        if each.vertex and each.role is core.role
    ]
    return next(
        (f for f in ("linear", "norm", "reduce", "activation") if f in families), families[0]
    )


def family_of_call(vertex: Vertex) -> str:
    return (
        vertex_card(vertex, "none", named=False).family if vertex.opens else family_of(vertex.node)
    )


def _has_weights(block: Block) -> bool:
    """Whether it is a layer or a norm, which the model's own name for it tells from the others."""
    names = block.names
    is_step = block.is_atom or block.kind in ("layer", "formula")
    return (
        is_step
        and not block.title
        and bool(names & WEIGHTED - {"embedding"} or names & NORMS.keys())
    )


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
